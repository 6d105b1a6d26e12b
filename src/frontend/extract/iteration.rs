//! The iterations of one loop: its iterator, and the values of it that the exit tests let through.

use std::rc::Rc;

use super::area::line_of;
use super::assume::{Assume, Model};
use super::reach::{Axis, Reach};
use super::{Facts, Result, refuse};
use crate::arith::Type;
use crate::isl::{Aff, BasicSet, Dim, Map, MultiAff, Set};
use crate::ssa::{Analyses, Atom, BlockId, LoopId, Polynomial};

/// A loop whose iterator would have a larger step or coefficient is counted from 0.
const MAX_STEP: i128 = 1 << 14;

/// A branch out of a loop, which every iteration comes to unless an earlier one is taken.
pub(super) struct Test {
    pub block: BlockId,
    /// Where it may not be taken.
    pub stays: Set,
    /// Whether it is certainly not taken there.
    pub exact: bool,
    /// What must not wrap where it is evaluated.
    pub unwrapped: Vec<(Polynomial, Type)>,
}

pub(super) struct Iterations {
    /// The iterations that may start.
    pub started: Rc<Reach>,
    /// The iterations that may pass every test.
    pub completed: Set,
    pub tests: Vec<Test>,
    /// Whether it has an exit that is no exact test.
    pub ends_on_data: bool,
}

impl Iterations {
    /// Finds the iterations of a loop that is entered in `entry`.
    pub fn of(facts: &Facts, model: &mut Model, id: LoopId, entry: &Reach) -> Result<Iterations> {
        let (ssa, depth, context) = (facts.area.ssa, entry.axes.len(), model.context.clone());
        let line = line_of(ssa, ssa.loops[id].header);
        let (axis, start) = choose_axis(facts, model, id, entry)?;
        let span = Span::new(facts, model, entry, axis, &start)?;
        let Some(&(exit, _)) = ssa.exits(id).iter().find(|exit| !is_exact(&span.tests, exit.0)) else {
            let policy = Assume::IfPossible;
            return span.iterations(facts, model, policy)?.map_or_else(|| refuse(line, "a loop may never end"), Ok);
        };
        // Such a loop stays serial, so the loops inside it do better as regions of their own.
        if depth == 0 {
            let cause = "the outermost loop's exit depends on data, or is not affine in the iterators";
            return refuse(line_of(ssa, exit), cause);
        }
        model.context = context.clone();
        let counted = Span::new(facts, model, entry, Axis::counter(Some(id), depth), &0.into())?;
        if let Some(iterations) = counted.iterations(facts, model, Assume::IfOrdinary)? {
            return Ok(iterations);
        }
        model.context = context;
        let set =
            entry.set.add_dims(Dim::Out, 1).lower_bound(Dim::Out, depth, 0).intersect(&model.before_forever(depth)?);
        let all = entry.deeper(set.clone(), vec![Axis { endless: true, ..Axis::counter(Some(id), depth) }]);
        let unknown =
            |test: Test| Test { stays: Set::universe(&set.space()), exact: false, unwrapped: Vec::new(), ..test };
        Ok(Iterations::new(ssa, id, &all, [set.clone(), set.clone()], span.tests.into_iter().map(unknown).collect()))
    }

    fn new(ssa: &Analyses, id: LoopId, all: &Reach, [started, completed]: [Set; 2], tests: Vec<Test>) -> Iterations {
        let exits = ssa.exits(id);
        let ends_on_data = exits.iter().any(|exit| !is_exact(&tests, exit.0));
        let started = match ends_on_data && tests.len() == exits.len() {
            // That an iteration starts is one more condition, for which the counter stands.
            true => all.under(started, Atom::Counter(id).into()),
            false => all.with(started, !ends_on_data),
        };
        Iterations { started, completed, tests, ends_on_data }
    }

    /// Whether a block ends in an exact test.
    pub fn is_exact(&self, block: BlockId) -> bool {
        is_exact(&self.tests, block)
    }
}

fn is_exact(tests: &[Test], block: BlockId) -> bool {
    tests.iter().any(|test| test.block == block && test.exact)
}

/// The values of an axis from its start on, and the loop's tests on them.
struct Span {
    id: LoopId,
    step: i128,
    first: Set,
    all: Rc<Reach>,
    tests: Vec<Test>,
}

impl Span {
    fn new(facts: &Facts, model: &mut Model, entry: &Reach, axis: Axis, start: &Polynomial) -> Result<Span> {
        let (ssa, depth, step) = (facts.area.ssa, entry.axes.len(), axis.step);
        let id = axis.id.expect("the axis is a loop's");
        let looped = &ssa.loops[id];
        let distance = model.inputs.affine(&(&(&Atom::Iterator(depth).into() - start) * step.signum()), depth + 1)?;
        let Some(distance) = distance else {
            return refuse(line_of(ssa, looped.header), "a loop's start is not affine");
        };
        let (entered, nothing) = (entry.set.add_dims(Dim::Out, 1), distance.scale(0));
        let first = entered.intersect(&distance.eq_set(&nothing));
        let mut all = entered.intersect(&distance.nonneg_set());
        if step.abs() > 1 {
            all = all.intersect(&distance.modulo(step.abs()).eq_set(&nothing));
        }
        let (all, mut tests) = (entry.deeper(all, vec![axis]), Vec::new());
        for (block, after) in ssa.exits(id) {
            let always = looped.latches.iter().all(|&latch| ssa.dominators.dominates(block, latch));
            let alone = looped.parent.is_none_or(|outer| depth == 0 || ssa.loops.contains(outer, after));
            let (true, Some((condition, then, _))) =
                (always && ssa.loops.innermost(block) == Some(id), ssa.branch(block))
            else {
                continue;
            };
            let all = all.with(all.set.clone(), true);
            model.deferred = Some(Vec::new());
            let condition = facts.formula(condition, &all);
            let condition = model.condition(&if then == after { condition.negated() } else { condition }, &all)?;
            let unwrapped = model.deferred.take().unwrap_or_default();
            let outcomes = model.inputs.outcomes(&condition, depth + 1)?;
            let unwrapped = if outcomes.holds.plain_is_universe()? && !outcomes.exact { Vec::new() } else { unwrapped };
            tests.push(Test { block, stays: outcomes.holds, exact: outcomes.exact && alone, unwrapped });
        }
        Ok(Span { id, step, first, all, tests })
    }

    /// The iterations that pass the tests, or `None` if they have no end even under what `policy` allows assuming.
    fn iterations(self, facts: &Facts, model: &mut Model, policy: Assume) -> Result<Option<Iterations>> {
        let Span { id, step, first, all, tests } = self;
        let (ssa, everywhere) = (facts.area.ssa, Set::universe(&all.set.space()));
        let stays = tests.iter().fold(everywhere, |stays, test| stays.intersect(&test.stays));
        // A loop that tests at the bottom is one that tests at the top, if it would pass before its first iteration.
        let looped = &ssa.loops[id];
        let at_top =
            tests.first().is_some_and(|test| test.block == looped.header && !looped.latches.contains(&test.block));
        let (passed_before, rotation) =
            (shift(&stays, step), if facts.area.candidate.is_c { Assume::Never } else { Assume::IfOrdinary });
        let rotated = !at_top && model.exclude(&first.subtract(&passed_before), &first, rotation)?;
        let passing = prefix(&first, &all.set, if rotated { &passed_before } else { &stays }, step)?;
        let Some(passing) = finite(model, &passing, policy)? else { return Ok(None) };
        let (started, completed) = if rotated {
            (passing.clone(), passing.intersect(&stays))
        } else {
            let started = first.union(&shift(&passing, step));
            (if at_top { started } else { started.coalesce() }, passing)
        };
        Ok(Some(Iterations::new(ssa, id, &all, [started, completed], tests)))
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
            return Ok((Axis { id: Some(id), name, start, step, endless: false }, simple));
        }
    }
    Ok((Axis::counter(Some(id), depth), 0.into()))
}

/// `set`, moved along its last dimension.
pub(super) fn shift(set: &Set, by: i128) -> Set {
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
fn finite(model: &mut Model, iterations: &Set, policy: Assume) -> Result<Option<Set>> {
    let mut bounded = Set::empty(&iterations.space());
    for part in iterations.disjuncts()?.iter().map(|part| part.to_set()) {
        if part.is_bounded()? {
            bounded = bounded.union(&part);
        } else if !model.exclude(&part, iterations, policy)? {
            return Ok(None);
        }
    }
    Ok(Some(bounded.remove_redundancies()))
}
