//! The schedule tree as tables: which loops are around each statement, and which cells each iteration touches.
//!
//! An *iteration* of a statement is the vector of the counters of the loops around it. Its instances may be numbered
//! otherwise: in `for (k = n; k > 0; k--)`, the instance `S[k]` is the iteration `[-k]`. Passes work on iterations,
//! because "earlier" and "in the same pass of these loops" are then constraints on single dimensions.
//!
//! A *reference* is the part of an access that falls on one array.

use std::cell::OnceCell;

use super::tree::Node;
use super::{Access, AccessKind, ArrayId, LoopId, LoopKind, ReferenceId, References, Scop, Statement, StatementId};
use crate::isl::{Aff, Dim, Id, Map, Result, Set};

/// A loop of the schedule tree.
#[derive(Clone, Debug)]
pub(crate) struct LoopInfo {
    /// The number of loops around it, and so its position in an iteration.
    pub depth: usize,
    /// The dimension of time that holds its counter.
    pub dim: usize,
    pub kind: LoopKind,
    /// The statements in it, in order.
    pub statements: Vec<StatementId>,
    pub references: References,
    /// The cached result of [`Nesting::iterations`].
    iterations: OnceCell<Set>,
}

/// A statement that runs.
#[derive(Clone, Debug)]
pub(crate) struct StatementInfo {
    /// The loops around it, outermost first.
    pub loops: Vec<LoopId>,
    /// The iterations in which it runs.
    pub iterations: Set,
    pub references: References,
    /// Instance -> iteration, also for points outside the statement's domain.
    pub values: Map,
    /// The same, restricted to the domain where that is needed to make it one-to-one.
    pub iteration: Map,
    /// The statement's name, if its instances are numbered as its iterations are.
    plain: Option<Id>,
}

impl StatementInfo {
    /// The statement as if each of its iterators were a loop, outside any tree.
    pub(crate) fn of_iterators(statement: &Statement) -> StatementInfo {
        let iteration = Set::universe(&statement.domain.space()).identity().without_tuple(Dim::Out);
        let plain = Some(Id::new(&statement.name()));
        let (iterations, values) = (statement.domain.without_tuple(), iteration.clone());
        StatementInfo { loops: Vec::new(), iterations, references: References::default(), values, iteration, plain }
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

/// The part of one access that falls on one array.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub statement: StatementId,
    /// The access's position in its statement.
    pub access: usize,
    pub array: ArrayId,
    pub kind: AccessKind,
    /// Iteration -> cell, for the iterations that run.
    pub cells: Map,
    /// The subscripts that are constants.
    constants: Vec<Option<i64>>,
}

impl Reference {
    pub(crate) fn access_in<'a>(&self, scop: &'a Scop) -> &'a Access {
        &scop.statements[self.statement].accesses[self.access]
    }

    /// `false` only if no cell is accessed by both.
    pub(crate) fn may_meet(&self, other: &Reference) -> bool {
        self.constants.iter().zip(&other.constants).all(|pair| !matches!(pair, (Some(a), Some(b)) if a != b))
    }
}

/// The loops, statements and references of a region.
#[derive(Clone, Debug)]
pub(crate) struct Nesting {
    pub loops: Vec<LoopInfo>,
    pub references: Vec<Reference>,
    /// For each array, its references in order.
    pub references_of: Vec<Vec<ReferenceId>>,
    /// What is assumed of the parameters.
    pub facts: Set,
    statements: Vec<Option<StatementInfo>>,
}

impl Nesting {
    pub(crate) fn of(scop: &Scop, facts: Set) -> Result<Nesting> {
        let mut nesting = Nesting::without_references(scop, facts)?;
        for id in scop.tree().iter().flat_map(Node::statements) {
            nesting.add_references(scop, id)?;
        }
        let of = |id: &StatementId| nesting.statements[id.0].as_ref().map(|info| info.references).unwrap_or_default();
        for LoopInfo { statements, references, .. } in &mut nesting.loops {
            *references =
                References { start: of(&statements[0]).start, end: of(&statements[statements.len() - 1]).end };
        }
        Ok(nesting)
    }

    /// The loops and the statements, as if they had no accesses.
    pub(crate) fn without_references(scop: &Scop, facts: Set) -> Result<Nesting> {
        let mut nesting = Nesting {
            loops: Vec::new(),
            references: Vec::new(),
            references_of: vec![Vec::new(); scop.arrays.len()],
            facts,
            statements: vec![None; scop.statements.len()],
        };
        nesting.add(scop, scop.tree(), &mut Vec::new())?;
        Ok(nesting)
    }

    fn add(&mut self, scop: &Scop, nodes: &[Node], around: &mut Vec<LoopId>) -> Result<()> {
        for node in nodes {
            match node {
                Node::Statement(id) => self.add_statement(scop, *id, around)?,
                Node::Loop(looped) => {
                    self.loops.push(LoopInfo {
                        depth: around.len(),
                        dim: looped.dim,
                        kind: looped.kind,
                        statements: looped.statements(),
                        references: References::default(),
                        iterations: OnceCell::new(),
                    });
                    around.push(LoopId(self.loops.len() - 1));
                    self.add(scop, &looped.body, around)?;
                    around.pop();
                }
            }
        }
        Ok(())
    }

    fn add_statement(&mut self, scop: &Scop, id: StatementId, around: &[LoopId]) -> Result<()> {
        let statement = &scop.statements[id];
        let iteration = self.counters(&statement.schedule, around);
        let domain = statement.domain.intersect_params(&self.facts);
        let identity = Map::universe(&iteration.space()).equate_first(around.len().min(domain.dim(Dim::Out)));
        let plain = domain.dim(Dim::Out) == around.len() && iteration.plain_is_equal(&identity)?;
        let iterations = if plain { domain.without_tuple() } else { domain.apply(&iteration) };
        let injective = plain || iteration.reverse().plain_is_single_valued()?;
        self.statements[id.0] = Some(StatementInfo {
            loops: around.to_vec(),
            iterations,
            references: References::default(),
            values: iteration.clone(),
            iteration: if injective { iteration } else { iteration.intersect_domain(&statement.domain) },
            plain: plain.then(|| Id::new(&statement.name())),
        });
        Ok(())
    }

    fn add_references(&mut self, scop: &Scop, id: StatementId) -> Result<()> {
        let (Some(info), start) = (&mut self.statements[id.0], self.references.len()) else { return Ok(()) };
        for (position, access) in scop.statements[id].accesses.iter().enumerate() {
            for piece in &access.pieces {
                let relation = &piece.relation;
                let constants = (0..relation.dim(Dim::Out)).map(|dim| relation.plain_fixed_value(Dim::Out, dim));
                self.references_of[piece.array.0].push(ReferenceId(self.references.len()));
                self.references.push(Reference {
                    statement: id,
                    access: position,
                    array: piece.array,
                    kind: access.kind,
                    cells: info.on_iterations(relation).intersect_domain(&info.iterations),
                    constants: constants.collect::<Result<_>>()?,
                });
            }
        }
        info.references = References { start: ReferenceId(start), end: ReferenceId(self.references.len()) };
        Ok(())
    }

    /// `time` with only the dimensions of these loops.
    fn counters(&self, time: &Map, loops: &[LoopId]) -> Map {
        let (mut values, mut end) = (time.clone(), time.dim(Dim::Out));
        for start in loops.iter().rev().map(|&outer| self.loops[outer].dim + 1).chain([0]) {
            values = values.project_out(Dim::Out, start, end.saturating_sub(start));
            end = start.saturating_sub(1);
        }
        values
    }

    /// The loops around a loop, outermost first.
    pub(crate) fn outside(&self, id: LoopId) -> &[LoopId] {
        &self.statement(self.loops[id].statements[0]).loops[..self.loops[id].depth]
    }

    /// The values that the counters of a loop and of those around it take.
    pub(crate) fn iterations(&self, id: LoopId) -> Set {
        let LoopInfo { depth, statements, iterations, .. } = &self.loops[id];
        if let Some(known) = iterations.get() {
            return known.clone();
        }
        let mut own: Vec<_> = statements.iter().map(|&statement| &self.statement(statement).iterations).collect();
        own.dedup_by(|a, b| a.plain_is_equal(b) == Ok(true));
        let all = Set::unite(own.iter().map(|own| own.truncate(depth + 1))).expect("a loop holds a statement");
        // A set that a spent budget has poisoned is not kept.
        if all.plain_is_universe().is_ok() { iterations.get_or_init(|| all).clone() } else { all }
    }

    /// A reference's subscripts as functions of its iteration; of a piecewise function, the first piece. Those that
    /// depend on data are left out. The list is empty if the other subscripts do not pick a single cell.
    pub(crate) fn subscripts(&self, scop: &Scop, id: ReferenceId) -> Result<Vec<Aff>> {
        let (reference, access) = (&self.references[id], self.references[id].access_in(scop));
        let piece = access.pieces.iter().find(|piece| piece.array == reference.array);
        let Some(piece) = piece.filter(|_| scop[reference.array].rank() > 0) else { return Ok(Vec::new()) };
        let relation = self.statement(reference.statement).on_iterations(&access.fixed(piece));
        let pieces = if relation.is_single_valued()? { relation.to_function().pieces()? } else { Vec::new() };
        Ok(pieces.first().map_or(Vec::new(), |(_, cell)| cell.outputs()))
    }

    /// The read and the write of a statement that runs, if it is a plain copy with one reference for each.
    pub(crate) fn copy_references(&self, scop: &Scop, id: StatementId) -> Option<[ReferenceId; 2]> {
        let pair = Vec::from_iter(self.statement(id).references.iter()).try_into().ok();
        pair.filter(|_| scop.statements[id].is_plain_copy())
    }

    /// The read that goes with a `write` from [`Nesting::copy_references`].
    pub(crate) fn copy_source(&self, write: ReferenceId) -> &Reference {
        &self.references[write.0 - 1]
    }

    /// What is known of a statement, unless it never runs.
    pub(crate) fn get(&self, id: StatementId) -> Option<&StatementInfo> {
        self.statements[id.0].as_ref()
    }

    /// What is known of a statement that runs.
    pub(crate) fn statement(&self, id: StatementId) -> &StatementInfo {
        self.get(id).expect("loops and references hold only statements that run")
    }

    /// The references of some statements, in order.
    pub(crate) fn references_in(&self, statements: &[StatementId]) -> Vec<ReferenceId> {
        let mut all: Vec<_> = statements.iter().flat_map(|&id| self.statement(id).references.iter()).collect();
        all.sort();
        all
    }

    pub(crate) fn writes(&self, id: ReferenceId) -> bool {
        self.references[id].kind.writes()
    }

    /// The references that may write an array, in order.
    pub(crate) fn writes_to(&self, array: ArrayId) -> impl Iterator<Item = ReferenceId> {
        self.references_of[array.0].iter().copied().filter(|&id| self.writes(id))
    }

    /// The first reference that may write an array.
    pub(crate) fn first_write(&self, array: ArrayId) -> Option<ReferenceId> {
        self.writes_to(array).next()
    }

    /// The loops around a reference.
    pub(crate) fn around(&self, id: ReferenceId) -> &[LoopId] {
        &self.statement(self.references[id].statement).loops
    }

    /// The number of loops around both references.
    pub(crate) fn common_depth(&self, a: ReferenceId, b: ReferenceId) -> usize {
        self.around(a).iter().zip(self.around(b)).take_while(|(a, b)| a == b).count()
    }

    /// The dimensions of an array in which some subscript depends on data.
    pub(crate) fn dynamic_dims(&self, scop: &Scop, array: ArrayId) -> Vec<usize> {
        self.references_of[array.0]
            .iter()
            .flat_map(|&id| &self.references[id].access_in(scop).dynamic)
            .copied()
            .collect()
    }

    /// Iteration of the outer `depth` loops -> the cells that some of `references` touch in it.
    pub(crate) fn footprint(&self, references: impl IntoIterator<Item = ReferenceId>, depth: usize) -> Option<Map> {
        Map::unite(references.into_iter().map(|id| self.references[id].cells.truncate(Dim::In, depth)))
    }
}
