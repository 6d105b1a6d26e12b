//! The range of an integer that depends on data, from the code that computes it.
//!
//! Each unknown value becomes one more dimension of the iteration space. Its type, its operation and the conditions
//! around the use constrain it. For the phis of a loop, simple comparisons are guessed and those that an iteration
//! does not preserve are struck out (Flanagan and Leino 2001). So after
//!
//! ```text
//! low = 0, high = size - 1;
//! while (high - low > 1) { middle = (low + high) / 2; if (...) high = middle; else low = middle; }
//! ```
//!
//! either nothing has changed or `0 <= low < high <= size - 1`, and `low` lies between 0 and `max(0, size - 2)`.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::affine::has_products;
use super::assume::{Assume, Model};
use super::control::Control;
use super::floats::Truncation;
use super::inputs::has_data;
use super::iteration::shift;
use super::reach::{Axis, Reach};
use super::{Facts, Result};
use crate::arith::BinaryOp;
use crate::isl::{Dim, Map, Set};
use crate::ssa::{Atom, LoopId, Op, Polynomial};

/// The most unknown values in one question.
const MAX_UNKNOWNS: usize = 10;
/// The most phis of one loop that are compared with each other.
const MAX_PHIS: usize = 3;
/// The most cases in a bound.
const MAX_PIECES: usize = 3;
/// A bound with a larger constant only restates a type.
const MAX_CONSTANT: i128 = 1 << 24;

/// The least and the greatest value of `formula` in `reach`, in terms of iterators and fixed values.
pub(super) fn of(
    facts: &Facts,
    control: &Control,
    model: &mut Model,
    formula: &Polynomial,
    reach: &Reach,
) -> Result<Option<[Polynomial; 2]>> {
    let formula = formula
        .substitute(&|atom| if let Atom::Value(value, _) = atom { Some(facts.formula(*value, reach)) } else { None });
    let mut state = State::new(facts, control, reach);
    let (mut wanted, mut conditions) = (unknowns(&formula), Vec::new());
    for condition in reach.conditions.iter().flat_map(Polynomial::conjuncts).filter(is_test) {
        if !unknowns(&condition).is_disjoint(&wanted) {
            wanted.extend(unknowns(&condition));
            conditions.push(condition);
        }
    }
    let loops: BTreeSet<_> = wanted.iter().filter_map(|atom| loop_of(facts, atom)).collect();
    let is_bare = |atom: &Atom| {
        matches!(atom, Atom::Value(..))
            && axioms(facts, atom, reach).is_empty()
            && Truncation::of(facts, atom, reach).facts.is_empty()
    };
    if wanted.len() > MAX_UNKNOWNS
        || loops.is_empty() && conditions.is_empty() && formula.as_atom().is_some_and(is_bare)
    {
        return Ok(None);
    }
    for id in loops {
        if let Some(invariant) = Invariant::of(facts, control, model, id, &wanted)? {
            state.assume_invariant(model, &invariant)?;
        }
    }
    for condition in &conditions {
        state.assume(model, condition)?;
    }
    let lifted = state.lift(model, &formula)?;
    let (depth, all) = (reach.axes.len(), state.reach.axes.len());
    let Some(function) = model.inputs.affine(&lifted, all)? else { return Ok(None) };
    let values = function.to_map().intersect_domain(&state.reach.set).project_out(Dim::In, depth, all - depth);
    let values = values.wrap().remove_divs().coalesce().intersect_params(&model.known()).unwrap();
    let Some(least) = bound(model, &values.lexmin(), BinaryOp::Min)? else { return Ok(None) };
    let Some(greatest) = bound(model, &values.lexmax(), BinaryOp::Max)? else { return Ok(None) };
    Ok(Some([model.simplify(&least, reach)?, model.simplify(&greatest, reach)?]))
}

/// A bare counter among the conditions only marks that its loop still runs, and says nothing of its value.
fn is_test(condition: &Polynomial) -> bool {
    !matches!(condition.as_atom(), Some(Atom::Counter(_)))
}

/// The least or the greatest of the cases of a function.
fn bound(model: &Model, function: &Map, op: BinaryOp) -> Result<Option<Polynomial>> {
    let mut cases = BTreeSet::new();
    for (_, piece) in function.to_function().coalesce().pieces()? {
        match model.inputs.polynomial(&piece.at(0))? {
            Some(case) if case.terms().iter().all(|term| term.1.abs() < MAX_CONSTANT) => cases.insert(case),
            _ => return Ok(None),
        };
    }
    Ok(Some(cases)
        .filter(|cases| cases.len() <= MAX_PIECES)
        .and_then(|cases| cases.into_iter().reduce(|one, other| one.binary(op, &other))))
}

fn unknowns(formula: &Polynomial) -> BTreeSet<Atom> {
    let mut atoms = BTreeSet::new();
    formula.any(&mut |atom| {
        atoms.extend(matches!(atom, Atom::Value(..) | Atom::Counter(_)).then(|| atom.clone()));
        false
    });
    atoms
}

/// The loop of the region that an atom is a header phi of.
fn loop_of(facts: &Facts, atom: &Atom) -> Option<LoopId> {
    let (ssa, &Atom::Value(value, ty)) = (facts.area.ssa, atom) else { return None };
    let is_phi = ty.is_integer() && facts.area.holds(value) && matches!(ssa.function[value].op, Op::Phi(_));
    ssa.loops.headed_by(ssa.uses.block(value).filter(|_| is_phi)?)
}

/// What a remainder or a mask says of its result, where polynomials cannot express the operation.
fn axioms(facts: &Facts, atom: &Atom, reach: &Reach) -> Vec<Polynomial> {
    use BinaryOp::{And, Le, Lt, Rem};
    let &Atom::Value(value, ty) = atom else { return Vec::new() };
    let (own, zero) = (Polynomial::from(atom.clone()), Polynomial::from(0));
    let implies = |premise: Polynomial, conclusion: Polynomial| premise.select(&conclusion, &1.into());
    let both = |one: Polynomial, other: Polynomial| one.select(&other, &zero);
    match facts.area.ssa.function[value].op {
        Op::Binary(Rem, _, dividend, divisor) => {
            let [dividend, divisor] = [dividend, divisor].map(|operand| facts.formula(operand, reach));
            let size = divisor.binary(BinaryOp::Max, &-&divisor);
            let sign = ty.is_signed().then(|| implies(zero.binary(Le, &dividend), zero.binary(Le, &own)));
            [own.binary(Lt, &size), (-&size).binary(Lt, &own)].into_iter().chain(sign).collect()
        }
        Op::Binary(And, _, one, other) if ty.is_integer() => {
            let masks =
                [one, other].map(|operand| facts.formula(operand, reach)).into_iter().filter(|mask| !has_data(mask));
            masks
                .map(|mask| implies(zero.binary(Le, &mask), both(zero.binary(Le, &own), own.binary(Le, &mask))))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// What holds at the header of a loop: all of `first`, or else all of `later`.
struct Invariant {
    first: Vec<Polynomial>,
    later: Vec<Polynomial>,
}

impl Invariant {
    /// For the phis of a loop that are among `wanted`, and those that they depend on.
    fn of(
        facts: &Facts,
        control: &Control,
        model: &mut Model,
        id: LoopId,
        wanted: &BTreeSet<Atom>,
    ) -> Result<Option<Invariant>> {
        use BinaryOp::{Eq, Le, Lt};
        let (ssa, counter) = (facts.area.ssa, Polynomial::from(Atom::Counter(id)));
        let (header, &[latch]) = (ssa.loops[id].header, ssa.loops[id].latches.as_slice()) else { return Ok(None) };
        let Some(reach) = control.reaches.get(&latch) else { return Ok(None) };
        let (mut starts, mut steps) = (BTreeMap::new(), BTreeMap::from([(Atom::Counter(id), &counter + 1)]));
        let mut work: Vec<_> = wanted.iter().cloned().collect();
        while let Some(atom) = work.pop() {
            let Atom::Value(phi, _) = atom else { continue };
            if loop_of(facts, &atom) != Some(id) || starts.contains_key(&atom) || starts.len() == MAX_PHIS {
                continue;
            }
            let (back, entering): (Vec<_>, Vec<_>) = facts.area.incoming(phi).iter().partition(|edge| edge.0 == latch);
            let Some(start) = facts.evolution.merged(header, &entering) else { continue };
            let next = facts.evolution.at(back[0].1, latch);
            work.extend(unknowns(&next));
            starts.insert(atom.clone(), start);
            steps.insert(atom, next);
        }
        let mut invariant = Invariant { first: vec![counter.binary(Eq, &0.into())], later: Vec::new() };
        for (atom, start) in &starts {
            let own = Polynomial::from(atom.clone());
            invariant.first.push(own.binary(Eq, start));
            invariant.later.extend([own.binary(Le, &(start + &counter)), Polynomial::from(0).binary(Le, &own)]);
            for (other, other_start) in &starts {
                let sum = &own + &other.clone().into();
                invariant.later.extend((other < atom).then(|| sum.binary(Le, &(start + other_start))));
                invariant.later.extend([own.binary(Le, other_start), other_start.binary(Le, &own)]);
                invariant.later.extend(
                    [Lt, Le].into_iter().filter(|_| other != atom).map(|op| own.binary(op, &other.clone().into())),
                );
            }
        }
        let last_test = ssa.branch(latch).map(|(condition, then, _)| {
            let holds = facts.formula(condition, reach);
            if then == header { holds } else { holds.negated() }
        });
        let is_relevant = |condition: &Polynomial| unknowns(condition).iter().any(|atom| starts.contains_key(atom));
        let conditions: Vec<_> = reach
            .conditions
            .iter()
            .chain(&last_test)
            .flat_map(Polynomial::conjuncts)
            .filter(is_test)
            .filter(is_relevant)
            .collect();
        let context = model.context.clone();
        loop {
            let (mut state, mut kept) = (State::new(facts, control, reach), Vec::new());
            state.assume_invariant(model, &invariant)?;
            conditions.iter().try_for_each(|condition| state.assume(model, condition))?;
            let mut lifted = BTreeMap::new();
            for (atom, next) in &steps {
                lifted.insert(atom, state.lift(model, next)?);
            }
            for guess in &invariant.later {
                let after = guess.substitute(&|atom| lifted.get(atom).cloned());
                if state.implies(model, &after)? {
                    kept.push(guess.clone());
                }
            }
            if kept.len() == invariant.later.len() {
                return Ok(Some(invariant));
            }
            (invariant.later, model.context) = (kept, context.clone());
        }
    }
}

/// A point of the region, with a further dimension for each unknown.
struct State<'a> {
    facts: &'a Facts<'a>,
    control: &'a Control,
    origin: &'a Reach,
    reach: Rc<Reach>,
    dimensions: BTreeMap<Atom, usize>,
}

impl<'a> State<'a> {
    fn new(facts: &'a Facts<'a>, control: &'a Control, origin: &'a Reach) -> State<'a> {
        State { facts, control, origin, reach: origin.with(origin.set.clone(), true), dimensions: BTreeMap::new() }
    }

    /// Gives an atom a dimension, unless it has one.
    fn declare(&mut self, model: &mut Model, atom: &Atom) -> Result<()> {
        let depth = self.reach.axes.len();
        if self.dimensions.contains_key(atom) || self.dimensions.len() > 2 * MAX_UNKNOWNS {
            return Ok(());
        }
        let (least, greatest) = Polynomial::from(atom.clone()).range();
        let set = self.reach.set.add_dims(Dim::Out, 1).lower_bound(Dim::Out, depth, least).upper_bound(
            Dim::Out,
            depth,
            greatest,
        );
        let set = self.last_iterations(atom).iter().fold(set, |set, last| set.intersect(last));
        self.reach = self.reach.deeper(set, vec![Axis::counter(None, depth)]);
        self.dimensions.insert(atom.clone(), depth);
        let Truncation { facts, margins } = Truncation::of(self.facts, atom, self.origin);
        margins.iter().filter(|_| !facts.is_empty()).try_for_each(|margin| model.inputs.require(margin))?;
        axioms(self.facts, atom, self.origin).iter().chain(&facts).try_for_each(|axiom| self.assume(model, axiom))
    }

    /// For the counter of a loop that is over, as the next dimension: it is 0, or else some iteration of that loop.
    fn last_iterations(&self, atom: &Atom) -> Option<Set> {
        let &Atom::Counter(id) = atom else { return None };
        let header = self.control.reaches.get(&self.facts.area.ssa.loops[id].header)?;
        let ((own, outer), depth) = (header.axes.split_last()?, self.reach.axes.len());
        let is_shared = outer.iter().all(|axis| axis.id.is_some_and(|id| self.origin.is_in(id)));
        let start = own.start.as_constant().filter(|_| is_shared && !own.endless && own.step == 1)?;
        let values = Map::from_domain(&shift(&header.set, -start)).move_dims(Dim::Out, 0, Dim::In, outer.len(), 1);
        let values = values.add_dims(Dim::In, depth - outer.len()).wrap().flatten();
        Some(values.union(&Set::universe(&values.space()).fix(Dim::Out, depth, 0)))
    }

    fn replace(&mut self, model: &mut Model, formula: &Polynomial, atoms: BTreeSet<Atom>) -> Result<Polynomial> {
        atoms.iter().try_for_each(|atom| self.declare(model, atom))?;
        let dimension = |atom: &Atom| self.dimensions.get(atom).filter(|_| atoms.contains(atom)).copied();
        Ok(formula.substitute(&|atom| dimension(atom).map(|position| Atom::Iterator(position).into())))
    }

    /// A formula in terms of dimensions. What may wrap is one more unknown.
    fn lift(&mut self, model: &mut Model, formula: &Polynomial) -> Result<Polynomial> {
        let formula = self.origin.localize(formula);
        let lifted = self.replace(model, &formula, unknowns(&formula))?;
        // To bound a product takes tests on entry, which the wide range of an unknown would make fail.
        if has_products(&lifted) {
            return Ok(Atom::Unknown.into());
        }
        let (simple, mut wraps) = (model.condition(&lifted, &self.reach)?, BTreeSet::new());
        simple.any(&mut |atom| {
            wraps.extend(matches!(atom, Atom::Wrap(..)).then(|| atom.clone()));
            false
        });
        self.replace(model, &simple, wraps)
    }

    fn assume(&mut self, model: &mut Model, condition: &Polynomial) -> Result<()> {
        self.assume_any(model, &[std::slice::from_ref(condition)])
    }

    fn assume_invariant(&mut self, model: &mut Model, invariant: &Invariant) -> Result<()> {
        self.assume_any(model, &[&invariant.first, &invariant.later])
    }

    /// Keeps the points at which all conditions of some list may hold.
    fn assume_any(&mut self, model: &mut Model, lists: &[&[Polynomial]]) -> Result<()> {
        let lift = |list: &&[Polynomial]| list.iter().map(|condition| self.lift(model, condition)).collect();
        let lists: Vec<Vec<_>> = lists.iter().map(lift).collect::<Result<_>>()?;
        let mut any = Set::empty(&self.reach.set.space());
        for list in lists {
            let mut all = self.reach.set.clone();
            for condition in list {
                all = all.intersect(&model.inputs.outcomes(&condition, self.reach.axes.len())?.holds);
            }
            any = any.union(&all);
        }
        self.reach = self.reach.with(any.coalesce(), true);
        Ok(())
    }

    fn implies(&mut self, model: &mut Model, condition: &Polynomial) -> Result<bool> {
        let lifted = self.lift(model, condition)?;
        let fails = model.inputs.outcomes(&lifted, self.reach.axes.len())?.fails;
        model.exclude(&fails, &self.reach.set, Assume::Never)
    }
}
