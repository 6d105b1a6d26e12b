//! What must hold of memory: where the entry may load, and which ranges must not overlap.

use std::collections::BTreeMap;

use super::arrays::{Arrays, View};
use super::assume::{Leave, Model};
use super::control::Control;
use super::inputs::{Inputs, split_pointer};
use super::{Facts, Result, Stop, refuse};
use crate::arith::Type;
use crate::isl::{Dim, Set};
use crate::scop::{ArrayId, Entry, Extent, Source, Storage};
use crate::ssa::{Analyses, Object, Op, Polynomial, Provenance, ValueId};

/// The most pairs of ranges that a guard compares.
const MAX_PAIRS: usize = 2000;

/// Lets the entry load each fixed value only for parameters with which the original code loads it.
pub(super) fn place_loads(facts: &Facts, model: &mut Model, control: &Control) -> Result<()> {
    let (ssa, space) = (facts.area.ssa, model.inputs.space());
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
        for runs in reaches.iter().filter(|reach| reach.certain).map(|reach| reach.set.params().coalesce()) {
            if without_later(&runs, position).is_subset(&runs)? && !runs.is_subset(&when)? {
                when = when.union(&without_later(&runs, position)).coalesce();
            }
        }
        for reach in reaches {
            let elsewhere = reach.set.subtract(&reach.set.intersect_params(&when));
            if !model.exclude(&elsewhere, &reach.set, Leave::Ordinary)? {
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
pub(super) fn overlaps(facts: &Facts, inputs: &Inputs, arrays: &Arrays) -> Result<Vec<(Extent, Extent)>> {
    let mut aliases = Aliases { ssa: facts.area.ssa, origins: BTreeMap::new(), escapes: BTreeMap::new() };
    let (mut pairs, is_c) = (Vec::new(), facts.area.candidate.is_c);
    let views: Vec<_> = arrays
        .views
        .iter()
        .zip(&arrays.infos)
        .enumerate()
        .map(|(id, (view, info))| (ArrayId(id), view, info))
        .collect();
    for &(id, view, info) in views.iter().filter(|(_, view, _)| view.written) {
        let scratch = info.storage != Storage::Program;
        for &(other_id, other, other_info) in
            views.iter().filter(|(other_id, other, _)| !other.written || *other_id > id)
        {
            let (sizes, names) =
                ([info, other_info].map(|info| info.element.bytes().into()), [&info.name, &other_info.name]);
            if view.base == other.base {
                match interleaving(view, other, sizes) {
                    Some(true) => continue,
                    None if !scratch => {}
                    _ => return refuse(other.line, format!("`{}` is accessed with two types", names[0])),
                }
            } else if !aliases.may_alias(view.base, other.base) {
                continue;
            }
            if view.bounded && other.bounded {
                pairs.push((Extent::Array(id.min(other_id)), Extent::Array(id.max(other_id))));
            } else if !(is_c && view.base != other.base && are_incompatible(info.element, other_info.element)) {
                let cause = format!(
                    "`{}` may overlap `{}`, and a subscript that depends on data has no bound",
                    names[0], names[1]
                );
                return refuse(if view.bounded { other.line } else { view.line }, cause);
            }
        }
        for &(load, position) in inputs.loads.iter().filter(|_| !scratch) {
            let Entry::Define { source: Source::Load { address, .. }, ty, .. } = &inputs.entry[position] else {
                continue;
            };
            let base = pointer_of(facts, load).map(|(base, _)| base);
            if base.is_some_and(|base| !aliases.may_alias(view.base, base)) {
                continue;
            } else if view.bounded {
                pairs.push((Extent::Array(id), Extent::Bytes(address.clone(), ty.bytes())));
            } else if !(is_c && are_incompatible(info.element, *ty)) {
                return Err(Stop::Moving(facts.fixed.loads(load)));
            }
        }
        if pairs.len() > MAX_PAIRS {
            return refuse(None, format!("more than {MAX_PAIRS} pairs of arrays may overlap"));
        }
    }
    Ok(pairs)
}

/// Whether C forbids reading an object of one type as the other.
fn are_incompatible(one: Type, other: Type) -> bool {
    let class = |ty: Type| if ty.is_integer() { ty.with_sign(true) } else { ty };
    class(one) != class(other) && one.bytes() > 1 && other.bytes() > 1
}

/// For two views of one base: whether they are different fields of its elements, or evidently share bytes.
/// `None` if only a test can tell.
fn interleaving(one: &View, other: &View, sizes: [i128; 2]) -> Option<bool> {
    let terms = one.offsets.iter().chain(&other.offsets).flat_map(|offset| offset.terms());
    let period = terms.filter(|term| !term.0.is_empty()).fold(0, |period, term| gcd(period, term.1.abs()));
    let starts = |view: &View| {
        view.offsets.iter().map(|offset| offset.coefficient(&[])).collect::<std::collections::BTreeSet<_>>()
    };
    let (first, second) = (starts(one), starts(other));
    let gaps = || first.iter().flat_map(|a| second.iter().map(move |b| b - a));
    let clear = |gap: i128| gap >= sizes[0] || -gap >= sizes[1];
    match gaps().all(|gap| {
        if period == 0 { clear(gap) } else { clear(gap.rem_euclid(period)) && clear(gap.rem_euclid(period) - period) }
    }) {
        true => Some(true),
        false => gaps().any(|gap| !clear(gap)).then_some(false),
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

struct Aliases<'a> {
    ssa: &'a Analyses,
    origins: BTreeMap<ValueId, Vec<ValueId>>,
    escapes: BTreeMap<ValueId, bool>,
}

impl Aliases<'_> {
    fn may_alias(&mut self, one: ValueId, other: ValueId) -> bool {
        let ssa = self.ssa;
        let [ones, others] =
            [one, other].map(|base| self.origins.entry(base).or_insert_with(|| ssa.origins(base)).clone());
        ones.iter().any(|&a| others.iter().any(|&b| a == b || !(self.excludes(a, b) || self.excludes(b, a))))
    }

    /// Whether what `own` points into cannot be reached from another origin.
    fn excludes(&mut self, own: ValueId, other: ValueId) -> bool {
        let ssa = self.ssa;
        match (ssa.object(own), ssa.object(other)) {
            (Object::Local | Object::External(Provenance::Exclusive), Object::Unknown) => {
                !*self.escapes.entry(own).or_insert_with(|| ssa.accessors(own).is_none())
            }
            (Object::Local | Object::External(Provenance::Exclusive), _) => true,
            (own, other) => own == other && own == Object::External(Provenance::Global),
        }
    }
}
