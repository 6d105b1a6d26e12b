//! Accesses stay in bounds, and parallel loops have no race.
//!
//! Both are tests of emptiness. If `S[i, j]` writes `t[j]`, the instances that touch one cell are `S[i, j] -> S[i', j]`.
//! A parallel `i` leaves the pairs with `i != i'` unordered. The two relations intersect, so that loop has a race. A
//! parallel `j` leaves only pairs with `j != j'` unordered, and has none.

use super::Fault;
use super::version::{Footprint, Version};
use super::witness::{Proof, refute, tuple};
use crate::isl::{Dim, Map, Set};
use crate::scop::{ArrayId, ScopArrayInfo};

/// The result touches only cells that exist, and writes to no array of the program that the original only reads.
pub(super) fn bounds(before: &Version, after: &Version) -> Proof {
    for (id, array) in after.scop.arrays_by_id() {
        let declared = array.cells(&after.context.space(), 0..array.rank()).without_tuple();
        let is_new = id.0 >= before.scop.arrays.len();
        let originals = if is_new { Vec::new() } else { before.footprints_in(id) };
        let is_constant = !is_new && !originals.iter().any(|footprint| footprint.kind.writes());
        for footprint in after.footprints_in(id) {
            let mut outside = match array.sizes.iter().all(Option::is_some) {
                true => footprint.subscripts.subtract_range(&declared),
                false => footprint.subscripts.clone(),
            };
            // What the original touches exists. Its own access is the likeliest to cover this one.
            let counterpart =
                after.counterparts[footprint.access.statement].map(|id| footprint.access.in_statement(id));
            let own = originals.iter().filter(|original| Some(original.access) == counterpart);
            for original in own.chain(&originals) {
                if outside.is_empty()? {
                    break;
                }
                outside = outside.subtract_range(&original.subscripts.range());
            }
            if !outside.is_empty()? {
                outside = outside.subtract_range(&rows_between(array, &originals, &declared));
            }
            let refute_cells = |cells: &Map, why: &str| {
                refute(after.scop, &cells.wrap(), Fault::OutOfBounds, |at| {
                    let cell = tuple(&array.name, &at[cells.dim(Dim::In)..]);
                    format!("{} {} {cell}, {why}", after.instance(footprint.access, at), verb(footprint))
                })
            };
            if is_constant && footprint.kind.writes() {
                refute_cells(&footprint.subscripts, "in an array that the original never writes")?;
            }
            refute_cells(&outside, "which is out of bounds")?;
        }
    }
    Ok(())
}

/// In an array that lacks only its outermost extent: the cells that lie in memory between two that are touched.
fn rows_between(array: &ScopArrayInfo, touches: &[&Footprint], declared: &Set) -> Set {
    let none = Set::empty(&declared.space());
    if array.sizes.iter().skip(1).any(Option::is_none) {
        return none;
    }
    let touched = touches.iter().fold(none, |cells, touch| cells.union(&touch.subscripts.range())).intersect(declared);
    let earlier = Map::lex_lt(&declared.space());
    touched.apply(&earlier).intersect(&touched.apply(&earlier.reverse())).intersect(declared)
}

fn verb(footprint: &Footprint) -> &'static str {
    if footprint.kind.writes() { "writes" } else { "reads" }
}

/// No two unordered instances touch one cell with a write.
pub(super) fn races(version: &Version) -> Proof {
    let is_parallel = |footprint: &Footprint| version.statement(footprint.access).loops.iter().any(|l| l.is_parallel());
    for array in (0..version.scop.arrays.len()).map(ArrayId) {
        for phase in version.footprints_in(array).chunk_by(|a, b| a.phase == b.phase) {
            for (position, a) in phase.iter().enumerate() {
                for b in &phase[..=position] {
                    if (a.kind.writes() || b.kind.writes()) && (is_parallel(a) || is_parallel(b)) {
                        race(version, a, b)?;
                    }
                }
            }
        }
    }
    Ok(())
}

fn race(version: &Version, a: &Footprint, b: &Footprint) -> Proof {
    let kinds = version.statement(a.access).loops.iter().zip(&version.statement(b.access).loops);
    let conflicts = a.cell.then(&b.cell.reverse());
    for (dim, (kind, other_kind)) in kinds.enumerate() {
        if kind.is_parallel() || other_kind.is_parallel() {
            let (first, second) = (a.time.truncate(Dim::Out, dim + 1), b.time.truncate(Dim::Out, dim + 1));
            let together = Map::universe(&first.space().range().to(&second.space().range())).equate_first(dim);
            let apart =
                together.order_lt(Dim::In, dim, Dim::Out, dim).union(&together.order_gt(Dim::In, dim, Dim::Out, dim));
            let unordered = first.then(&apart).then(&second.reverse());
            refute(version.scop, &conflicts.intersect(&unordered).wrap(), Fault::Race, |at| {
                format!(
                    "{} {} a cell of `{}` that {} {}, and schedule dimension {dim} runs them in parallel",
                    version.instance(a.access, at),
                    verb(a),
                    version.scop[a.array].name,
                    version.instance(b.access, &at[conflicts.dim(Dim::In)..]),
                    verb(b),
                )
            })?;
        }
        let positions = (a.time.plain_fixed_value(Dim::Out, dim)?, b.time.plain_fixed_value(Dim::Out, dim)?);
        if matches!(positions, (Some(first), Some(second)) if first != second) {
            break;
        }
    }
    Ok(())
}
