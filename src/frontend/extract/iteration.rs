//! The iterations of one loop: its iterator, and the values of it that the exit tests let through.

use std::rc::Rc;

use super::area::line_of;
use super::assume::{Leave, Model};
use super::reach::{Axis, Reach};
use super::{Facts, Result, refuse};
use crate::arith::Type;
use crate::isl::{Aff, BasicSet, Dim, Map, MultiAff, Set};
use crate::ssa::{Atom, BlockId, LoopId, Polynomial};

/// A loop whose iterator would have a larger step or coefficient is counted from 0.
const MAX_STEP: i128 = 1 << 14;

/// A branch out of a loop, which every iteration comes to unless an earlier one is taken.
pub(super) struct Test {
    pub block: BlockId,
    /// Where it is not taken.
    pub stays: Set,
    /// What must not wrap where it is evaluated.
    pub unwrapped: Vec<(Polynomial, Type)>,
}

pub(super) struct Iterations {
    /// Those that start.
    pub started: Rc<Reach>,
    /// Those that pass every test.
    pub completed: Rc<Reach>,
    pub tests: Vec<Test>,
}

impl Iterations {
    /// Those of a loop that is entered in `entry`.
    pub fn of(facts: &Facts, model: &mut Model, id: LoopId, entry: &Reach) -> Result<Iterations> {
        let (ssa, depth) = (facts.area.ssa, entry.axes.len());
        let (looped, line) = (&ssa.loops[id], line_of(ssa, ssa.loops[id].header));
        let (axis, start) = choose_axis(facts, model, id, entry)?;
        let step = axis.step;
        let distance = model.inputs.affine(&(&(&Atom::Iterator(depth).into() - &start) * step.signum()), depth + 1)?;
        let Some(distance) = distance else { return refuse(line, "a loop's start is not affine") };
        let (entered, nothing) = (entry.set.add_dims(Dim::Out, 1), distance.scale(0));
        let first = entered.intersect(&distance.eq_set(&nothing));
        let mut span = entered.intersect(&distance.nonneg_set());
        if step.abs() > 1 {
            span = span.intersect(&distance.modulo(step.abs()).eq_set(&nothing));
        }
        let span = Reach::new(span, [entry.axes.clone(), vec![axis]].concat(), entry.certain);

        let (mut tests, mut stays) = (Vec::new(), Set::universe(&span.set.space()));
        for &(block, after) in &looped.exits {
            let line = line_of(ssa, block);
            let always = looped.latches.iter().all(|&latch| ssa.dominators.dominates(block, latch));
            let (true, Some((condition, then, _))) =
                (always && ssa.loops.innermost(block) == Some(id), ssa.branch(block))
            else {
                return refuse(line, "a loop is left early, from a nested branch or loop");
            };
            let span = span.with(span.set.clone(), true);
            model.deferred = Some(Vec::new());
            let condition = facts.formula(condition, &span);
            let condition = model.condition(&if then == after { condition.negated() } else { condition }, &span)?;
            let unwrapped = model.deferred.take().unwrap_or_default();
            let outcomes = model.inputs.outcomes(&condition, depth + 1)?;
            if !outcomes.exact {
                return refuse(line, "a loop's exit depends on data, or is not affine in the iterators");
            }
            tests.push(Test { block, stays: outcomes.holds, unwrapped });
            stays = stays.intersect(&tests[tests.len() - 1].stays);
        }

        // A loop that tests at the bottom is one that tests at the top, if it would pass before its first iteration.
        let at_top =
            tests.first().is_some_and(|test| test.block == looped.header && !looped.latches.contains(&test.block));
        let (passed_before, leave) =
            (shift(&stays, step), if facts.area.candidate.is_c { Leave::Proof } else { Leave::Ordinary });
        let (started, completed) = if !at_top && model.exclude(&first.subtract(&passed_before), &first, leave)? {
            let started = finite(model, &prefix(&first, &span.set, &passed_before, step)?, line)?;
            (started.clone(), started.intersect(&stays))
        } else {
            let completed = finite(model, &prefix(&first, &span.set, &stays, step)?, line)?;
            let started = first.union(&shift(&completed, step));
            (if at_top { started } else { started.coalesce() }, completed)
        };
        Ok(Iterations { started: span.with(started, true), completed: span.with(completed, true), tests })
    }
}

/// The variable that the loop's test counts, or else a counter from 0; and its start, simplified.
fn choose_axis(facts: &Facts, model: &mut Model, id: LoopId, entry: &Reach) -> Result<(Axis, Polynomial)> {
    let (ssa, depth) = (facts.area.ssa, entry.axes.len());
    let conditions: Vec<_> = ssa.loops[id].exits.iter().filter_map(|&(block, _)| ssa.branch(block)).collect();
    for (phi, _) in ssa.phis(ssa.loops[id].header) {
        let (Some(recurrence), Some(ty)) = (facts.evolution.recurrence(phi), ssa.function[phi].ty) else { continue };
        let limit = if facts.area.candidate.is_c { MAX_STEP } else { 1 };
        let Some(step) = recurrence.step.as_constant().filter(|step| (1..=limit).contains(&step.abs())) else {
            continue;
        };
        if !ty.is_integer() || !conditions.iter().any(|&(condition, ..)| facts.evolution.depends_on(condition, phi)) {
            continue;
        }
        let start = entry.localize(&recurrence.start);
        let modest =
            |(factors, scale): &(Vec<Atom>, i128)| scale.abs() <= if factors.is_empty() { 1 << 30 } else { MAX_STEP };
        let simple = model.simplify(&start, entry)?;
        if start.terms().iter().all(modest) && model.inputs.affine(&simple, depth)?.is_some() {
            let name = ssa.variables.owner(phi).map(|variable| ssa.function[variable].name.trim_start_matches('%'));
            let name = name.map_or(format!("i{depth}"), str::to_owned);
            return Ok((Axis { id: Some(id), name, start, step }, simple));
        }
    }
    Ok((Axis { id: Some(id), name: format!("i{depth}"), start: 0.into(), step: 1 }, 0.into()))
}

/// `set`, moved along its last dimension.
fn shift(set: &Set, by: i128) -> Set {
    let (space, last) = (set.space(), set.dim(Dim::Out).saturating_sub(1));
    let back = |dim| Aff::variable(&space, dim).add_constant(if dim == last { -by } else { 0 });
    set.preimage(&MultiAff::of(&space, &(0..=last).map(back).collect::<Vec<_>>()))
}

/// The points of `span`, which starts at `first`, up to which `stays` holds without a gap, along the last dimension.
fn prefix(first: &Set, span: &Set, stays: &Set, step: i128) -> Result<Set> {
    let is_unbroken = |stays: &Set| span.intersect(&shift(stays, -step)).is_subset(stays);
    // Of the two sides of `i != n`, a loop that starts on one never gets to the other.
    if let [one, other] = &stays.disjuncts()?.iter().map(BasicSet::to_set).collect::<Vec<_>>()[..] {
        for (near, far) in [(one, other), (other, one)] {
            if first.is_disjoint(far)? && shift(near, step).is_disjoint(far)? && is_unbroken(near)? {
                return Ok(span.intersect(near).coalesce());
            }
        }
    }
    if is_unbroken(stays)? {
        return Ok(span.intersect(stays).coalesce());
    }
    let (space, last) = (span.space(), span.dim(Dim::Out).saturating_sub(1));
    let same = Map::universe(&space.to(&space)).equate_first(last);
    let earlier = if step > 0 {
        same.order_gt(Dim::In, last, Dim::Out, last)
    } else {
        same.order_lt(Dim::In, last, Dim::Out, last)
    };
    Ok(span.subtract(&span.subtract(stays).apply(&same.subtract(&earlier))).coalesce())
}

/// The iterations of a loop, on the assumption that it ends.
fn finite(model: &mut Model, iterations: &Set, line: Option<u32>) -> Result<Set> {
    let mut bounded = Set::empty(&iterations.space());
    for part in iterations.disjuncts()?.iter().map(|part| part.to_set()) {
        if part.is_bounded()? {
            bounded = bounded.union(&part);
        } else if !model.exclude(&part, iterations, Leave::Possible)? {
            return refuse(line, "a loop may never end");
        }
    }
    Ok(bounded.remove_redundancies())
}
