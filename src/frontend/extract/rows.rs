//! Arrays whose rows are reached through tables of pointers, as in `double **a`.
//!
//! The model treats `a[i][j]` as a cell of an ordinary array. The guard walks the tables to test that the rows are
//! apart. It covers the box around the entries that statements use, so all of that box must be safe to load. A table
//! that is only read needs no walk if the language keeps it apart from all that is written.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::arrays::Arrays;
use super::assume::{Assume, Model};
use super::control::Control;
use super::reach::Reach;
use super::shape::Site;
use super::sites::Groups;
use super::{Facts, Result, Stop};
use crate::isl::{Dim, Map, Set};
use crate::ssa::{Op, ValueId};

/// Makes the model treat a row such as `a[0]` as a part of its table's array, and not as another array that overlaps
/// it.
pub(super) fn join_fixed_rows(facts: &Facts, groups: &Groups) -> Result<()> {
    let ssa = facts.area.ssa;
    let is_table = |base| groups.keys().any(|root| root.tables > 0 && root.base == base);
    let is_row = |&base: &ValueId| match ssa.function[base].op {
        Op::Load(entry) => facts.area.holds(base) && facts.roots(entry).into_iter().any(is_table),
        _ => false,
    };
    let moving: Vec<_> =
        groups.keys().map(|root| root.base).filter(is_row).flat_map(|row| facts.fixed.loads(row)).collect();
    if moving.is_empty() { Ok(()) } else { Err(Stop::Moving(moving)) }
}

/// The positions of the views whose tables the guard must not walk, as it would load entries that might not exist.
pub(super) fn unsafe_tables(
    facts: &Facts,
    model: &mut Model,
    control: &Control,
    arrays: &Arrays,
) -> Result<BTreeSet<usize>> {
    let mut found = BTreeSet::new();
    for (id, view) in arrays.views.iter().enumerate().filter(|(_, view)| view.root.tables > 0) {
        let (mut used, mut loaded) = (Vec::new(), Vec::new());
        for site in &view.sites {
            used.push(entries(model, site, &site.usage.reach.set)?);
            let last = site.address.lookups.last().and_then(|lookup| facts.area.ssa.uses.block(lookup.load));
            // The load may be outside some loops around the access, whose iterators it then does not use.
            let is_around =
                |reach: &&Rc<Reach>| reach.axes.iter().all(|axis| axis.id.is_some_and(|id| site.usage.reach.is_in(id)));
            for reach in
                last.map(|block| &control.reaches[&block]).filter(is_around).into_iter().chain([&site.usage.reach])
            {
                if let Some(set) = reach.surely() {
                    let set =
                        model.for_any_forever(&set).add_dims(Dim::Out, site.usage.reach.axes.len() - reach.axes.len());
                    loaded.push(entries(model, site, &set)?);
                }
            }
        }
        let Some(used) = Set::unite(used).map(|used| around(&model.for_any_forever(&used))) else { continue };
        // What lies between two entries of one table is in that table too.
        let loaded = Set::unite(loaded).map(|loaded| if view.root.tables == 1 { around(&loaded) } else { loaded });
        let doubtful = loaded.map_or(used.clone(), |loaded| used.subtract(&loaded));
        if !model.exclude(&doubtful, &used, Assume::IfOrdinary)? {
            found.insert(id);
        }
    }
    Ok(found)
}

/// The subscripts of the tables that a site uses in these iterations.
fn entries(model: &mut Model, site: &Site, iterations: &Set) -> Result<Set> {
    let mut relation = Map::from_domain(iterations);
    for lookup in &site.address.lookups {
        let subscript = model.inputs.affine(&lookup.offset, site.usage.reach.axes.len())?;
        relation = relation.flat_range_product(&subscript.expect("a site's lookups are affine").to_map());
    }
    Ok(relation.range())
}

/// The least box that holds a set.
fn around(set: &Set) -> Set {
    let (all, mut points) = (Map::universe(&set.space().to(&set.space())), Set::universe(&set.space()));
    for dim in 0..set.dim(Dim::Out) {
        let above = all.subtract(&all.order_gt(Dim::In, dim, Dim::Out, dim));
        points = points.intersect(&set.apply(&above)).intersect(&set.apply(&above.reverse())).coalesce();
    }
    points
}
