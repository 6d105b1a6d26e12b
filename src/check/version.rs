//! One version of a region as the proof sees it: who touches which cell, and when.
//!
//! An *event* is a statement instance followed by the values of an access's data-dependent subscripts. The two
//! versions have the same events, though at other cells and times. All tuples here are unnamed.

use super::witness::{Proof, tuple};
use crate::isl::{self, Dim, Map, Set};
use crate::scop::{Access, AccessKind, ArrayId, Piece, Scop, Statement, Storage};

/// Names one access of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct AccessRef {
    /// The statement's position in the region.
    pub statement: usize,
    /// The access's position in the statement.
    pub position: usize,
}

impl AccessRef {
    /// The access at the same position of another statement.
    pub fn in_statement(self, statement: usize) -> AccessRef {
        AccessRef { statement, ..self }
    }
}

/// The cells that an access touches in one array, and when.
pub(super) struct Footprint {
    pub access: AccessRef,
    pub kind: AccessKind,
    pub array: ArrayId,
    /// Event -> subscripts.
    pub subscripts: Map,
    /// Event -> cell: the subscripts, then the times that tell apart the copies of a private array.
    pub cell: Map,
    /// Event -> the statement's time, then the access's position.
    pub time: Map,
    /// The position of its outermost loop nest. Everything in a lower phase runs earlier.
    pub phase: i64,
}

/// The original or the result, with the footprints of all its accesses.
pub(super) struct Version<'a> {
    pub scop: &'a Scop,
    /// The parameter values that the proof covers.
    pub context: &'a Set,
    /// For each statement, the original's statement that it is; `None` for a copy that only this version has.
    pub counterparts: Vec<Option<usize>>,
    /// For each statement, its footprints.
    footprints: Vec<Vec<Footprint>>,
    /// For each array, positions in `footprints`, by phase.
    by_array: Vec<Vec<(usize, usize)>>,
}

impl<'a> Version<'a> {
    /// The original and the result.
    pub fn pair(original: &'a Scop, result: &'a Scop, counterparts: &[Option<usize>]) -> Proof<(Self, Self)> {
        let mut kept = vec![None; original.statements.len()];
        counterparts.iter().flatten().for_each(|&id| kept[id] = Some(id));
        let before = Version::new(original, original, &result.context, kept)?;
        Ok((before, Version::new(result, original, &result.context, counterparts.to_vec())?))
    }

    fn new(scop: &'a Scop, original: &Scop, context: &'a Set, counterparts: Vec<Option<usize>>) -> isl::Result<Self> {
        let phases = phases(scop)?;
        let mut footprints = Vec::new();
        let mut by_array = vec![Vec::new(); scop.arrays.len()];
        for (id, statement) in scop.statements.iter().enumerate() {
            let counterpart = counterparts[id].map_or(statement, |counterpart| &original.statements[counterpart]);
            let instances = statement.domain.intersect_params(context);
            let mut own = Vec::new();
            for (position, access) in statement.accesses.iter().enumerate() {
                let events = events(original, &counterpart.accesses[position], &instances);
                let time = access_time(statement, position).add_dims(Dim::In, access.dynamic.len());
                for piece in &access.pieces {
                    let subscripts = subscripts(access, piece, &instances).intersect_domain(&events);
                    if subscripts.is_empty()? {
                        continue;
                    }
                    let cell = match scop[piece.array].storage {
                        Storage::Scratch { private } => {
                            subscripts.flat_range_product(&time.truncate(Dim::Out, private.min(statement.depth())))
                        }
                        Storage::Program => subscripts.clone(),
                    };
                    by_array[piece.array.0].push((id, own.len()));
                    let this = AccessRef { statement: id, position };
                    let (kind, array, phase) = (access.kind, piece.array, phases[id]);
                    own.push(Footprint { access: this, kind, array, subscripts, cell, time: time.clone(), phase });
                }
            }
            footprints.push(own);
        }
        by_array.iter_mut().for_each(|list| list.sort_by_key(|&(id, _)| phases[id]));
        Ok(Version { scop, context, counterparts, footprints, by_array })
    }

    /// The footprints in an array, by phase.
    pub fn footprints_in(&self, array: ArrayId) -> Vec<&Footprint> {
        self.by_array[array.0].iter().map(|&(id, at)| &self.footprints[id][at]).collect()
    }

    /// The footprints of an access, one for each array that it touches.
    pub fn footprints_of(&self, access: AccessRef) -> impl Iterator<Item = &Footprint> {
        self.footprints[access.statement].iter().filter(move |footprint| footprint.access == access)
    }

    pub fn statement(&self, access: AccessRef) -> &Statement {
        &self.scop.statements[access.statement]
    }

    /// The instance with which the event `at` starts, as text.
    pub fn instance(&self, access: AccessRef, at: &[i64]) -> String {
        let statement = self.statement(access);
        tuple(&statement.name(), &at[..statement.domain.dim(Dim::Out)])
    }
}

/// Instance -> its time, followed by the position of one of its accesses.
pub(super) fn access_time(statement: &Statement, position: usize) -> Map {
    unnamed(&statement.schedule).add_dims(Dim::Out, 1).fix(Dim::Out, statement.depth(), position as i128)
}

pub(super) fn unnamed(map: &Map) -> Map {
    map.without_tuple(Dim::In).without_tuple(Dim::Out)
}

/// The first dimension of each schedule if it is constant in all, and else zeros.
fn phases(scop: &Scop) -> isl::Result<Vec<i64>> {
    let first = |statement: &Statement| match statement.loops.first() {
        Some(kind) if !kind.is_parallel() => statement.schedule.plain_fixed_value(Dim::Out, 0),
        _ => Ok(None),
    };
    let constants: Option<Vec<i64>> = scop.statements.iter().map(first).collect::<isl::Result<_>>()?;
    Ok(constants.unwrap_or_else(|| vec![0; scop.statements.len()]))
}

/// Extends the inputs of instance -> cell with the cell's subscripts in `dynamic`.
fn with_dynamic_subscripts(relation: &Map, dynamic: &[usize]) -> Map {
    let (iterators, extended) = (relation.dim(Dim::In), unnamed(relation).add_dims(Dim::In, dynamic.len()));
    dynamic.iter().enumerate().fold(extended, |map, (k, &dim)| map.equate(Dim::In, iterators + k, Dim::Out, dim))
}

/// The events that may happen in an access of the original, whose data keeps subscripts within the relation and
/// the array. They may start with instances that do not exist.
fn events(original: &Scop, access: &Access, instances: &Set) -> Set {
    match access.pieces.as_slice() {
        [piece] if !access.dynamic.is_empty() => {
            let inside = original[piece.array].cells(&instances.space(), access.dynamic.iter().copied());
            with_dynamic_subscripts(&piece.relation.intersect_range(&inside), &access.dynamic).domain()
        }
        _ => Set::universe(&instances.space().tuple(instances.dim(Dim::Out))),
    }
}

/// Event -> subscripts. Generated code takes data-dependent subscripts from the body, whatever the relation says.
fn subscripts(access: &Access, piece: &Piece, instances: &Set) -> Map {
    let free = |map: Map, &dim: &usize| map.project_out(Dim::Out, dim, 1).insert_dims(Dim::Out, dim, 1);
    with_dynamic_subscripts(
        &access.dynamic.iter().fold(piece.relation.intersect_domain(instances), free),
        &access.dynamic,
    )
}
