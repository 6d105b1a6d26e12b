//! The loops of a region, and each statement and access as seen from them.
//!
//! An *iteration* of a statement is the vector of the values of its enclosing loops, in an unnamed tuple. On
//! iterations, "earlier" and "in the same pass of these loops" are constraints on single dimensions.

use std::cell::OnceCell;
use std::ops::Range;

use super::{Access, AccessKind, ArrayId, LoopKind, Nest, Scop, Statement};
use crate::isl::{Aff, Dim, Id, Map, Result, Set};

/// A position in [`Frames::loops`].
pub(crate) type LoopId = usize;
/// A position in [`Frames::sites`].
pub(crate) type SiteId = usize;

#[derive(Clone, Debug)]
pub(crate) struct LoopInfo {
    /// The number of loops around it, and so its position in an iteration.
    pub depth: usize,
    /// Its schedule dimension.
    pub dim: usize,
    /// The statements in it, in order.
    pub statements: Vec<usize>,
    pub sites: Range<SiteId>,
    iterations: OnceCell<Set>,
}

/// A statement that runs.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    /// Outermost first.
    pub loops: Vec<LoopId>,
    pub iterations: Set,
    pub sites: Range<SiteId>,
    /// Instance -> iteration, for instances that do not exist too.
    pub values: Map,
    /// The same, on few enough of those that no two share an iteration.
    pub iteration: Map,
    /// The statement's name, if its iterators are its loops.
    plain: Option<Id>,
}

impl Frame {
    /// The statement as if each of its iterators were a loop, outside any nest.
    pub(crate) fn of_iterators(statement: &Statement) -> Frame {
        let iteration = Set::universe(&statement.domain.space()).identity().without_tuple(Dim::Out);
        let plain = Some(Id::new(&statement.name()));
        let (iterations, values) = (statement.domain.without_tuple(), iteration.clone());
        Frame { loops: Vec::new(), iterations, sites: 0..0, values, iteration, plain }
    }

    /// Whether the statement's iterators are its loops.
    pub(crate) fn is_plain(&self) -> bool {
        self.plain.is_some()
    }

    /// Turns a relation from instances into one from iterations.
    pub(crate) fn on_iterations(&self, relation: &Map) -> Map {
        if self.plain.is_some() { relation.without_tuple(Dim::In) } else { relation.apply_domain(&self.iteration) }
    }

    /// Turns a relation from iterations into one from instances.
    pub(crate) fn on_instances(&self, relation: &Map) -> Map {
        match &self.plain {
            Some(name) => relation.with_tuple(Dim::In, name),
            None => self.iteration.then(relation),
        }
    }
}

/// One piece of one access.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub statement: usize,
    pub access: usize,
    pub array: ArrayId,
    pub kind: AccessKind,
    /// Iteration -> cell, for the iterations that run.
    pub cells: Map,
    /// The subscripts that are constants.
    constants: Vec<Option<i64>>,
}

impl Site {
    pub(crate) fn access_in<'a>(&self, scop: &'a Scop) -> &'a Access {
        &scop.statements[self.statement].accesses[self.access]
    }

    /// `false` only if no cell is accessed by both.
    pub(crate) fn may_meet(&self, other: &Site) -> bool {
        self.constants.iter().zip(&other.constants).all(|pair| !matches!(pair, (Some(a), Some(b)) if a != b))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Frames {
    /// Each before those inside it.
    pub loops: Vec<LoopInfo>,
    /// In the order of the program text.
    pub sites: Vec<Site>,
    /// For each array, its sites.
    pub sites_of: Vec<Vec<SiteId>>,
    /// What is assumed of the parameters.
    pub facts: Set,
    frames: Vec<Option<Frame>>,
}

impl Frames {
    pub(crate) fn of(scop: &Scop, facts: Set) -> Result<Frames> {
        let mut frames = Frames::without_sites(scop, facts)?;
        for id in scop.nest().iter().flat_map(Nest::statements) {
            frames.add_sites(scop, id)?;
        }
        let sites = |statement: usize| frames.frames[statement].as_ref().map_or(0..0, |frame| frame.sites.clone());
        for LoopInfo { statements, sites: own, .. } in &mut frames.loops {
            *own = sites(statements[0]).start..sites(statements[statements.len() - 1]).end;
        }
        Ok(frames)
    }

    /// The loops and the statements, as if they had no accesses.
    pub(crate) fn without_sites(scop: &Scop, facts: Set) -> Result<Frames> {
        let mut frames = Frames {
            loops: Vec::new(),
            sites: Vec::new(),
            sites_of: vec![Vec::new(); scop.arrays.len()],
            facts,
            frames: vec![None; scop.statements.len()],
        };
        frames.add(scop, scop.nest(), &mut Vec::new())?;
        Ok(frames)
    }

    fn add(&mut self, scop: &Scop, nests: &[Nest], around: &mut Vec<LoopId>) -> Result<()> {
        for nest in nests {
            match nest {
                Nest::Statement(id) => self.add_statement(scop, *id, around)?,
                Nest::Loop { dim, body } => {
                    let (depth, statements) = (around.len(), nest.statements());
                    around.push(self.loops.len());
                    self.loops.push(LoopInfo {
                        depth,
                        dim: *dim,
                        statements,
                        sites: 0..0,
                        iterations: OnceCell::new(),
                    });
                    self.add(scop, body, around)?;
                    around.pop();
                }
            }
        }
        Ok(())
    }

    fn add_statement(&mut self, scop: &Scop, id: usize, around: &[LoopId]) -> Result<()> {
        let statement = &scop.statements[id];
        let iteration = self.loop_values(&statement.schedule, around);
        let domain = statement.domain.intersect_params(&self.facts);
        let identity = Map::universe(&iteration.space()).equate_first(around.len().min(domain.dim(Dim::Out)));
        let plain = domain.dim(Dim::Out) == around.len() && iteration.plain_is_equal(&identity)?;
        let iterations = if plain { domain.without_tuple() } else { domain.apply(&iteration) };
        let injective = plain || iteration.reverse().plain_is_single_valued()?;
        self.frames[id] = Some(Frame {
            loops: around.to_vec(),
            iterations,
            sites: 0..0,
            values: iteration.clone(),
            iteration: if injective { iteration } else { iteration.intersect_domain(&statement.domain) },
            plain: plain.then(|| Id::new(&statement.name())),
        });
        Ok(())
    }

    fn add_sites(&mut self, scop: &Scop, id: usize) -> Result<()> {
        let (Some(frame), first) = (&mut self.frames[id], self.sites.len()) else { return Ok(()) };
        for (position, access) in scop.statements[id].accesses.iter().enumerate() {
            for piece in &access.pieces {
                let relation = &piece.relation;
                let constants = (0..relation.dim(Dim::Out)).map(|dim| relation.plain_fixed_value(Dim::Out, dim));
                self.sites_of[piece.array.0].push(self.sites.len());
                self.sites.push(Site {
                    statement: id,
                    access: position,
                    array: piece.array,
                    kind: access.kind,
                    cells: frame.on_iterations(relation).intersect_domain(&frame.iterations),
                    constants: constants.collect::<Result<_>>()?,
                });
            }
        }
        frame.sites = first..self.sites.len();
        Ok(())
    }

    /// `schedule` with only the dimensions of these loops.
    fn loop_values(&self, schedule: &Map, loops: &[LoopId]) -> Map {
        let (mut values, mut end) = (schedule.clone(), schedule.dim(Dim::Out));
        for start in loops.iter().rev().map(|&outer| self.loops[outer].dim + 1).chain([0]) {
            values = values.project_out(Dim::Out, start, end.saturating_sub(start));
            end = start.saturating_sub(1);
        }
        values
    }

    /// A loop and all those inside it.
    pub(crate) fn inside(&self, id: LoopId) -> Range<LoopId> {
        id..id + 1 + self.loops[id + 1..].iter().take_while(|inner| inner.depth > self.loops[id].depth).count()
    }

    /// The values of a loop and of those around it.
    pub(crate) fn iterations(&self, id: LoopId) -> Set {
        let LoopInfo { depth, statements, iterations, .. } = &self.loops[id];
        if let Some(known) = iterations.get() {
            return known.clone();
        }
        let mut own: Vec<_> = statements.iter().map(|&statement| &self.frame(statement).iterations).collect();
        own.dedup_by(|a, b| a.plain_is_equal(b) == Ok(true));
        let all = Set::unite(own.iter().map(|own| own.truncate(depth + 1))).expect("a loop holds a statement");
        // A set that a spent budget has poisoned is not kept.
        if all.plain_is_universe().is_ok() { iterations.get_or_init(|| all).clone() } else { all }
    }

    /// A site's subscripts as functions of its iteration, in its first case; none if it touches several cells.
    pub(crate) fn subscripts(&self, scop: &Scop, site: SiteId) -> Result<Vec<Aff>> {
        let site = &self.sites[site];
        let piece = site.access_in(scop).pieces.iter().find(|piece| piece.array == site.array);
        let Some(piece) = piece.filter(|_| scop[site.array].rank() > 0) else { return Ok(Vec::new()) };
        let relation = self.frame(site.statement).on_iterations(&piece.relation);
        let pieces = if relation.is_single_valued()? { relation.to_function().pieces()? } else { Vec::new() };
        Ok(pieces.first().map_or(Vec::new(), |(_, cell)| cell.outputs()))
    }

    /// The frame of a statement, unless it never runs.
    pub(crate) fn get(&self, statement: usize) -> Option<&Frame> {
        self.frames[statement].as_ref()
    }

    /// The frame of a statement that runs.
    pub(crate) fn frame(&self, statement: usize) -> &Frame {
        self.get(statement).expect("loops and sites hold only statements that run")
    }

    /// How a loop runs: the most cautious of the kinds that its statements ask for.
    pub(crate) fn kind(&self, scop: &Scop, id: LoopId) -> LoopKind {
        let LoopInfo { dim, statements, .. } = &self.loops[id];
        statements.iter().map(|&statement| scop.statements[statement].loops[*dim]).min().unwrap_or_default()
    }

    /// The first site that may write an array.
    pub(crate) fn first_write(&self, array: ArrayId) -> Option<SiteId> {
        self.sites_of[array.0].iter().copied().find(|&site| self.sites[site].kind.writes())
    }

    /// The loops around a site.
    pub(crate) fn around(&self, site: SiteId) -> &[LoopId] {
        &self.frame(self.sites[site].statement).loops
    }

    /// The number of loops around both sites.
    pub(crate) fn common_depth(&self, a: SiteId, b: SiteId) -> usize {
        self.around(a).iter().zip(self.around(b)).take_while(|(a, b)| a == b).count()
    }

    /// The dimensions of an array in which some subscript depends on data.
    pub(crate) fn dynamic_dims(&self, scop: &Scop, array: ArrayId) -> Vec<usize> {
        self.sites_of[array.0].iter().flat_map(|&site| &self.sites[site].access_in(scop).dynamic).copied().collect()
    }

    /// The union of the sites' relations, from the first `depth` loops alone.
    pub(crate) fn footprint(&self, sites: impl IntoIterator<Item = SiteId>, depth: usize) -> Option<Map> {
        Map::unite(sites.into_iter().map(|site| self.sites[site].cells.truncate(Dim::In, depth)))
    }
}

/// The part of a sorted list of sites that lies in `range`.
pub(crate) fn within<'a>(sites: &'a [SiteId], range: &Range<SiteId>) -> &'a [SiteId] {
    &sites[sites.partition_point(|&site| site < range.start)..sites.partition_point(|&site| site < range.end)]
}
