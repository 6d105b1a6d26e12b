//! The sources of reads in one version, by isl's dataflow analysis, followed through copies.
//!
//! Take `S[i]: t = f(i)`, `C[i]: u = t` and `R[i]: g(u)`, where the other version has no `C`. isl finds that `R[i]` reads
//! from `C[i]`, and `C[i]` from `S[i]`. Composing the two gives `R[i] -> S[i]`, which both versions can be compared on.

use std::collections::{BTreeMap, BTreeSet};

use super::version::{AccessRef, Footprint, Version, unnamed};
use super::witness::{Failure, Proof};
use crate::isl::{self, Dim, Id, Map, Set, UnionMap};
use crate::scop::{AccessKind, ArrayId, Piece, Storage};

/// A value may pass through each copy this many times on average. Past that, the number of copies on its way
/// probably grows with the parameters, and no relation describes it.
const MAX_PASSES: usize = 4;

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// A scratch cell that nothing has written. The relation has no outputs.
    Undefined,
    /// The contents of an array before the region. The relation gives the cell.
    Initial(ArrayId),
    /// A write. The relation gives its instance.
    Write(AccessRef),
}

/// For each origin that occurs, the relation from reading events to it.
#[derive(Clone, Default)]
pub(super) struct Sources(pub BTreeMap<Origin, Map>);

impl Sources {
    fn add(&mut self, origin: Origin, relation: Map) -> isl::Result<()> {
        if !relation.is_empty()? {
            let all = self.0.get(&origin).map_or_else(|| relation.clone(), |known| known.union(&relation));
            self.0.insert(origin, all);
        }
        Ok(())
    }
}

/// An access as isl's analysis takes it. Each event is followed by its time, which turns the divisions of strips
/// and lanes into plain equalities. With those left implicit, the `lexmax` of isl 0.27 can lose solutions.
struct TimedAccess {
    /// The dimensions of the event alone.
    dims: usize,
    cell: Map,
    time: Map,
}

impl TimedAccess {
    /// `epoch` is put in front of the time: 0 for the region, and 1 for the code after it.
    fn new(name: &str, cell: &Map, time: &Map, epoch: i128) -> TimedAccess {
        let (name, dims) = (Id::new(name), cell.dim(Dim::In));
        let cell = time.domain_map().then(cell).flatten_domain().detect_equalities();
        let time = Set::universe(&cell.space().domain()).identity().project_out(Dim::Out, 0, dims);
        let time = time.insert_dims(Dim::Out, 0, 1).fix(Dim::Out, 0, epoch);
        TimedAccess { dims, cell: cell.with_tuple(Dim::In, &name), time: time.with_tuple(Dim::In, &name) }
    }
}

/// Finds the sources of reads in one version. Its results name writes as the original does.
pub(super) struct Dataflow<'a> {
    version: &'a Version<'a>,
    /// For each array, its writes by phase.
    writes: Vec<Vec<(&'a Footprint, TimedAccess)>>,
    /// For each dimension of the time of a [`TimedAccess`], whether it is a loop of some statement.
    varies: Vec<bool>,
    /// What each copy reads directly, by statement.
    copied: BTreeMap<usize, Sources>,
}

impl<'a> Dataflow<'a> {
    pub fn new(version: &'a Version<'a>) -> Self {
        let writes = |(id, _)| {
            let writes = version.footprints_in(id).into_iter().filter(|write| write.kind.writes()).zip(0..);
            writes
                .map(|(write, k)| (write, TimedAccess::new(&format!("write{k}"), &write.cell, &write.time, 0)))
                .collect()
        };
        let statements = &version.scop.statements;
        let is_loop =
            |dim| statements.iter().any(|it| !matches!(it.schedule.plain_fixed_value(Dim::Out, dim), Ok(Some(_))));
        let loops = (0..statements.first().map_or(0, |statement| statement.depth())).map(is_loop);
        let varies = [false].into_iter().chain(loops).chain([false]).collect();
        Dataflow { version, writes: version.scop.arrays_by_id().map(writes).collect(), varies, copied: BTreeMap::new() }
    }

    pub fn is_written(&self, array: ArrayId) -> bool {
        !self.writes[array.0].is_empty()
    }

    /// The sources of a read.
    pub fn of_read(&mut self, access: AccessRef) -> Proof<Sources> {
        let direct = self.direct(access)?;
        self.through_copies(direct)
    }

    /// The sources of the cells of an array after the region.
    pub fn of_final(&mut self, array: ArrayId) -> Proof<Sources> {
        let space = self.version.context.space().tuple(self.version.scop[array].rank());
        let cells = Set::universe(&space).intersect_params(self.version.context);
        let depth = self.version.scop.statements.first().map_or(0, |statement| statement.depth()) + 1;
        let time = (0..depth).fold(Map::from_domain(&cells).add_dims(Dim::Out, depth), |m, k| m.fix(Dim::Out, k, 0));
        let mut direct = Sources::default();
        self.search(array, &TimedAccess::new("read", &cells.identity(), &time, 1), i64::MAX, &mut direct)?;
        self.through_copies(direct)
    }

    /// The sources of a read, with writes named as in this version.
    fn direct(&self, access: AccessRef) -> isl::Result<Sources> {
        let mut sources = Sources::default();
        for read in self.version.footprints_of(access) {
            self.search(read.array, &TimedAccess::new("read", &read.cell, &read.time, 0), read.phase, &mut sources)?;
        }
        Ok(sources)
    }

    /// Looks back from `phase`, one phase at a time, until a must-write covers all that `read` reads.
    fn search(&self, array: ArrayId, read: &TimedAccess, phase: i64, sources: &mut Sources) -> isl::Result<()> {
        let writes = &self.writes[array.0];
        let earlier = &writes[..writes.partition_point(|(write, _)| write.phase <= phase)];
        let mut uncovered = read.cell.clone();
        for writes in earlier.chunk_by(|a, b| a.0.phase == b.0.phase).rev() {
            let none = UnionMap::empty(&uncovered.space().params());
            let (mut must, mut may, mut times) = (none.clone(), none, read.time.to_union());
            for (write, timed) in writes {
                let kind = if write.kind == AccessKind::Write { &mut must } else { &mut may };
                *kind = kind.add(&timed.cell);
                times = times.add(&timed.time);
            }
            let [flows, rest] = uncovered.to_union().dataflow(&must, &may, &times, &self.varies);
            for (write, timed) in writes {
                let space = Map::universe(&timed.cell.space()).then(&Map::universe(&uncovered.space()).reverse());
                let flow = unnamed(&flows.extract(&space.space()).reverse()).truncate(Dim::In, read.dims);
                let iterators = self.version.statement(write.access).domain.dim(Dim::Out);
                sources.add(Origin::Write(write.access), flow.truncate(Dim::Out, iterators).coalesce())?;
            }
            uncovered = rest.extract(&uncovered.space()).coalesce();
            if uncovered.is_empty()? {
                return Ok(());
            }
        }
        let uncovered = uncovered.without_tuple(Dim::In).truncate(Dim::In, read.dims);
        match self.version.scop[array].storage {
            Storage::Program => sources.add(Origin::Initial(array), uncovered),
            Storage::Scratch { .. } => sources.add(Origin::Undefined, uncovered.truncate(Dim::Out, 0)),
        }
    }

    /// Replaces each source that is an added or missing copy by the sources of that copy, until none is left.
    fn through_copies(&mut self, mut pending: Sources) -> Proof<Sources> {
        let (mut sources, mut hops) = (Sources::default(), 0);
        let mut met = BTreeSet::new();
        while !pending.0.is_empty() {
            for (origin, relation) in std::mem::take(&mut pending.0) {
                match origin {
                    Origin::Write(access) => match self.version.counterparts[access.statement] {
                        Some(counterpart) => sources.add(Origin::Write(access.in_statement(counterpart)), relation)?,
                        None => {
                            met.insert(access.statement);
                            for (origin, onward) in &self.copied(access.statement)?.0 {
                                pending.add(*origin, relation.then(onward).coalesce())?;
                            }
                        }
                    },
                    _ => sources.add(origin, relation)?,
                }
            }
            hops += 1;
            if hops > MAX_PASSES * met.len() + 1 {
                return Err(Failure::Undecided("a value passes through the same copies again and again".into()));
            }
        }
        Ok(sources)
    }

    /// What the instances of a copy read directly. One whose read has no relation stores an undefined value.
    fn copied(&mut self, id: usize) -> isl::Result<&Sources> {
        if !self.copied.contains_key(&id) {
            let (mut sources, statement) =
                (self.direct(AccessRef { statement: id, position: 0 })?, &self.version.scop.statements[id]);
            let subtract = |rest: Set, piece: &Piece| rest.subtract(&piece.relation.domain());
            let unread = statement.accesses[0].pieces.iter().fold(statement.domain.clone(), subtract);
            sources.add(Origin::Undefined, Map::from_domain(&unread.without_tuple()))?;
            self.copied.insert(id, sources);
        }
        Ok(&self.copied[&id])
    }
}
