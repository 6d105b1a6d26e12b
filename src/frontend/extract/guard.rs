//! What must hold of memory: where the entry may load, and which ranges must not overlap.

use super::address::Root;
use super::aliases::{Aliases, typed};
use super::arrays::{Arrays, Footprint, View};
use super::assume::{Assume, Model};
use super::control::Control;
use super::inputs::split_pointer;
use super::rows::unsafe_tables;
use super::{Facts, Result, Stop, refuse};
use crate::arith::gcd;
use crate::isl::{Dim, Set};
use crate::scop::{ArrayId, Entry, Extent, Source, Storage};
use crate::ssa::{Analyses, Atom, Op, Polynomial, Provenance, ValueId};

/// The most pairs of ranges that a guard compares.
const MAX_PAIRS: usize = 2000;

/// Lets the entry load each fixed value only for parameters with which the original code loads it.
pub(super) fn place_loads(facts: &Facts, model: &mut Model, control: &Control) -> Result<()> {
    let (ssa, space) = (facts.area.ssa, model.inputs.space.clone());
    let defined = |entry: &Entry| {
        if let Entry::Define { name, .. } = entry { model.inputs.parameters.get_index_of(name) } else { None }
    };
    let parameters: Vec<_> = model.inputs.entry.iter().map(defined).collect();
    let without_later = |set: &Set, position: usize| {
        parameters[position..]
            .iter()
            .flatten()
            .fold(set.align_params(&space), |set, &later| set.eliminate(Dim::Param, later, 1))
    };
    let (mut placed, mut moving) = (Vec::new(), Vec::new());
    for (leader, position) in model.inputs.loads.clone() {
        if pointer_of(facts, leader).is_some_and(|(base, bytes)| bytes.terms().is_empty() && is_object(ssa, base)) {
            continue;
        }
        let loads = facts.fixed.loads(leader);
        let reaches: Vec<_> = loads.iter().filter_map(|&load| control.reaches.get(&ssa.uses.block(load)?)).collect();
        let mut when = Set::empty(&space);
        for runs in
            reaches.iter().filter_map(|reach| reach.surely()).map(|set| model.for_any_forever(&set).params().coalesce())
        {
            if without_later(&runs, position).is_subset(&runs)? && !runs.is_subset(&when)? {
                when = when.union(&without_later(&runs, position)).coalesce();
            }
        }
        for reach in reaches {
            let elsewhere = reach.set.subtract(&reach.set.intersect_params(&when));
            if !model.exclude(&elsewhere, &reach.set, Assume::IfOrdinary)? {
                moving.extend(&loads);
                break;
            }
        }
        placed.push((position, when));
    }
    // The domains hold only within the context, which is tested later.
    for (position, condition) in placed {
        if let Entry::Define { source: Source::Load { when, .. }, .. } = &mut model.inputs.entry[position] {
            *when = condition.intersect(&without_later(&model.context, position)).coalesce().drop_unused_params();
        }
    }
    if moving.is_empty() { Ok(()) } else { Err(Stop::Moving(moving)) }
}

/// The base and offset of a fixed load's address.
fn pointer_of(facts: &Facts, load: ValueId) -> Option<(ValueId, Polynomial)> {
    let Op::Load(address) = facts.area.ssa.function[load].op else { return None };
    split_pointer(&facts.evolution.at(address, facts.area.candidate.head))
}

/// Whether a pointer is the start of a variable.
fn is_object(ssa: &Analyses, pointer: ValueId) -> bool {
    matches!(ssa.function[pointer].op, Op::Alloca { .. } | Op::External(Provenance::Global))
}

/// The pairs of ranges, one of them written, that nothing but a test keeps apart.
pub(super) fn overlaps(
    facts: &Facts,
    model: &mut Model,
    control: &Control,
    arrays: &Arrays,
    aliases: &mut Aliases,
) -> Result<Vec<(Extent, Extent)>> {
    let (mut pairs, top) = (Vec::new(), &control.units[0].reach);
    let untestable = unsafe_tables(facts, model, control, arrays)?;
    let is_testable = |id: usize| arrays.views[id].bounded && !untestable.contains(&id);
    let refuse_table = |id: usize| {
        let cause =
            format!("the guard would load row pointers of `{}` that the loops may not load", arrays.infos[id].name);
        refuse(arrays.views[id].line, cause)
    };
    let views = || arrays.views.iter().zip(&arrays.infos).enumerate();
    for (id, (view, info)) in views().filter(|(_, (view, _))| view.written) {
        if untestable.contains(&id) {
            return refuse_table(id);
        }
        // The rows of a table are tested against each other, and against the table.
        pairs.extend((view.root.tables > 0).then_some((Extent::Array(ArrayId(id)), Extent::Array(ArrayId(id)))));
        for (other_id, (other, other_info)) in views().filter(|(other_id, (other, _))| !other.written || *other_id > id)
        {
            let (name, related) = (&info.name, view.root == other.root);
            let is_changed_table = |table: &View, rows: &View| {
                table.written && table.root.base == rows.root.base && table.root.tables < rows.root.tables
            };
            if is_changed_table(view, other) || is_changed_table(other, view) {
                return refuse(
                    view.line,
                    format!("the table of pointers `{}` changes", model.inputs.hint(view.root.base)),
                );
            }
            let apart = match related {
                true if view.root.tables > 0 => Some(false),
                true => are_apart(model, &view.accesses, &other.accesses)?,
                false => {
                    let [own, others] = [view, other].map(|view| [view.root, Root::plain(view.root.base)]);
                    own.iter().all(|&a| others.iter().all(|&b| !aliases.may_alias(a, b))).then_some(true)
                }
            };
            match apart {
                Some(true) => {}
                None if is_testable(id) && is_testable(other_id) && info.storage == Storage::Program => {
                    pairs.push((Extent::Array(ArrayId(id.min(other_id))), Extent::Array(ArrayId(id.max(other_id)))));
                }
                _ if related => return refuse(other.line, format!("`{name}` is accessed with two types")),
                _ if aliases.assume_separate((view, info), (other, other_info)) => {}
                _ if untestable.contains(&other_id) => return refuse_table(other_id),
                _ => {
                    let cause =
                        format!("`{name}` may overlap `{}`, and a subscript of one has no bound", other_info.name);
                    let cause = if facts.area.candidate.is_c {
                        format!("{cause}; if they are apart, declare `{name}` with `restrict`")
                    } else {
                        cause
                    };
                    return refuse(if view.bounded { other.line } else { view.line }, cause);
                }
            }
        }
        for (load, position) in model.inputs.loads.clone().into_iter().filter(|_| info.storage == Storage::Program) {
            let Entry::Define { source: Source::Load { address, .. }, ty, .. } = model.inputs.entry[position].clone()
            else {
                continue;
            };
            let apart = match pointer_of(facts, load) {
                Some((base, offset)) if view.root == Root::plain(base) => are_apart(
                    model,
                    &view.accesses,
                    &[Footprint { offset, bytes: ty.bytes().into(), reach: top.clone(), writes: false }],
                )?,
                pointer => {
                    pointer.is_some_and(|(base, _)| !aliases.may_alias(view.root, Root::plain(base))).then_some(true)
                }
            };
            match apart {
                Some(true) => {}
                None if view.bounded => pairs.push((Extent::Array(ArrayId(id)), Extent::Bytes(address, ty.bytes()))),
                None if aliases.are_separate(typed(info), Some(ty)) => {}
                _ => return Err(Stop::Moving(facts.fixed.loads(load))),
            }
        }
        if pairs.len() > MAX_PAIRS {
            return refuse(None, format!("more than {MAX_PAIRS} pairs of arrays may overlap"));
        }
    }
    Ok(pairs)
}

/// For two lists of accesses to one base, such as the fields of a struct: whether, as far as can be assumed, no byte
/// that one writes is touched by the other. `None` if only a test of addresses can tell.
fn are_apart(model: &mut Model, ones: &[Footprint], others: &[Footprint]) -> Result<Option<bool>> {
    let mut answer = Some(true);
    for (one, other) in ones.iter().flat_map(|one| others.iter().map(move |other| (one, other))) {
        let terms = one.offset.terms().iter().chain(other.offset.terms());
        let period = gcd(terms.filter(|term| !term.0.is_empty()).map(|term| term.1.abs()));
        let gap = other.offset.coefficient(&[]) - one.offset.coefficient(&[]);
        let gaps = if period == 0 { [gap; 2] } else { [gap.rem_euclid(period), gap.rem_euclid(period) - period] };
        if !(one.writes || other.writes) || gaps.iter().all(|&gap| gap >= one.bytes || -gap >= other.bytes) {
            continue;
        }
        let (Some(first), Some(second)) = (bytes_of(model, one)?, bytes_of(model, other)?) else {
            answer = None;
            continue;
        };
        let both = first.params().intersect(&second.params());
        if !model.exclude(&first.intersect(&second).params(), &both, Assume::IfPossible)? {
            return Ok(Some(false));
        }
    }
    Ok(answer)
}

/// The offsets of the bytes that an access may touch, if they are affine.
fn bytes_of(model: &mut Model, access: &Footprint) -> Result<Option<Set>> {
    let depth = access.reach.axes.len();
    let byte = model.inputs.affine(&(&access.offset + &Atom::Iterator(depth).into()), depth + 1)?;
    let touched = access.reach.set.add_dims(Dim::Out, 1).lower_bound(Dim::Out, depth, 0).upper_bound(
        Dim::Out,
        depth,
        access.bytes - 1,
    );
    Ok(byte.map(|byte| touched.apply(&byte.to_map())))
}
