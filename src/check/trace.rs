//! Which cells each instance of a region may touch, at one size. It needs no bodies.

use std::collections::BTreeMap;

use super::instances::{ParameterValues, in_order};
use super::{Sizes, Stop};
use crate::isl::{self, Dim};
use crate::scop::{AccessKind, ArrayId, Scop, Storage};

/// A statement instance.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The statement's position in the region.
    pub statement: usize,
    /// The values of its iterators.
    pub coordinates: Vec<i64>,
    /// Its time.
    pub time: Vec<i64>,
    /// By access, then by cell.
    pub touches: Vec<CellAccess>,
}

/// A cell that an access may touch.
#[derive(Clone, Debug)]
pub struct CellAccess {
    /// The access's position in the statement.
    pub access: usize,
    /// What it does.
    pub kind: AccessKind,
    /// The array.
    pub array: ArrayId,
    /// The subscripts, followed for a private array by the leading times that tell its copies apart.
    pub cell: Vec<i64>,
}

/// The instances of `scop` in sequential order, unless there are more than `limit` of them, or of the cells that
/// the instances of one access touch.
pub fn trace(scop: &Scop, sizes: &Sizes, limit: usize) -> Result<Vec<Instance>, Stop> {
    isl::attempt(super::interpret::budget(scop, limit), || {
        let fixed = ParameterValues::new(sizes);
        let instances = in_order(scop, &fixed, limit)?;
        let mut touches = vec![BTreeMap::<Vec<i64>, Vec<CellAccess>>::new(); scop.statements.len()];
        for (statement, touches) in scop.statements.iter().zip(&mut touches) {
            for (position, access) in statement.accesses.iter().enumerate() {
                for piece in &access.pieces {
                    let array = &scop[piece.array];
                    let inside = array.cells(&statement.domain.space(), access.dynamic.iter().copied());
                    let mut relation = piece.relation.intersect_domain(&statement.domain).intersect_range(&inside);
                    if let Storage::Scratch { private } = array.storage {
                        relation = relation.flat_range_product(&statement.schedule.truncate(Dim::Out, private));
                    }
                    let mut pairs = fixed.map(&relation).wrap().points(limit)?.ok_or(Stop::TooLarge(limit))?;
                    pairs.sort();
                    for mut instance in pairs {
                        let cell = instance.split_off(relation.dim(Dim::In));
                        let touch = CellAccess { access: position, kind: access.kind, array: piece.array, cell };
                        touches.entry(instance).or_default().push(touch);
                    }
                }
            }
        }
        let complete = instances.into_iter().map(|timed| Instance {
            touches: touches[timed.statement].remove(&timed.coordinates).unwrap_or_default(),
            statement: timed.statement,
            coordinates: timed.coordinates,
            time: timed.time,
        });
        Ok(complete.collect())
    })
}
