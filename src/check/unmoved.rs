//! A short proof for the arrays that stay in place.
//!
//! If both versions make the same accesses to an array, and every two that touch one cell, one of them writing, keep
//! their order, then each read has the same sources in the same order. That takes only tests of emptiness.

use super::version::{Footprint, Version};
use crate::isl::{Dim, Map, Result};
use crate::scop::{ArrayId, Storage};

/// Whether this proof succeeds for an array of the original. If not, its sources may still be the same.
pub(super) fn keeps_sources(before: &Version, after: &Version, array: ArrayId) -> Result<bool> {
    let (old, new) = (before.footprints_in(array), after.footprints_in(array));
    if old.len() != new.len() || before.scop[array].storage != Storage::Program {
        return Ok(false);
    }
    let mut twins = Vec::new();
    for new in new {
        let Some(statement) = after.counterparts[new.access.statement] else { return Ok(false) };
        let access = new.access.in_statement(statement);
        let mut old = before.footprints_of(access).filter(|old| old.array == array);
        match (old.next(), old.next()) {
            (Some(old), None) if old.cell.is_equal(&new.cell)? => twins.push([old, new]),
            _ => return Ok(false),
        }
    }
    for first in &twins {
        for second in twins.iter().filter(|second| first[0].kind.writes() || second[0].kind.writes()) {
            if swaps(first, second)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Whether `first` touches a cell before `second` does in the original, and not in the result.
fn swaps([old_first, new_first]: &[&Footprint; 2], [old_second, new_second]: &[&Footprint; 2]) -> Result<bool> {
    if old_first.phase > old_second.phase || new_first.phase < new_second.phase {
        return Ok(false);
    }
    let conflicts = old_first.cell.then(&old_second.cell.reverse());
    if conflicts.is_empty()? {
        return Ok(false);
    }
    let ordered = conflicts.intersect(&earlier(old_first, old_second, false)?);
    Ok(!ordered.is_empty()? && !ordered.intersect(&earlier(new_second, new_first, true)?.reverse()).is_empty()?)
}

/// Event of `a` -> the events of `b` that run later, or also at the same time if `or_at_once` is set.
fn earlier(a: &Footprint, b: &Footprint, or_at_once: bool) -> Result<Map> {
    let times = a.time.space().range();
    let (mut less, mut tied) = (Map::empty(&times.to(&times)), Map::universe(&times.to(&times)));
    for dim in 0..a.time.dim(Dim::Out) {
        // A dimension that is constant in both decides at once, or not at all.
        match (a.time.plain_fixed_value(Dim::Out, dim)?, b.time.plain_fixed_value(Dim::Out, dim)?) {
            (Some(first), Some(second)) if first == second => {}
            (Some(first), Some(second)) => {
                return Ok(a.time.then(&if first < second { less.union(&tied) } else { less }).then(&b.time.reverse()));
            }
            _ => {
                less = less.union(&tied.order_lt(Dim::In, dim, Dim::Out, dim));
                tied = tied.equate(Dim::In, dim, Dim::Out, dim);
            }
        }
    }
    Ok(a.time.then(&if or_at_once { less.union(&tied) } else { less }).then(&b.time.reverse()))
}
