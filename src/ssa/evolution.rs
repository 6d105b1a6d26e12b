//! Scalar evolution: each integer and pointer as a polynomial in the counters of the loops around it.
//!
//! The add-recurrence `{start, +, step}` of a loop is `start + step * counter`, wrapped unless its increments
//! promise otherwise. One pass in block order computes everything: a loop's header phis stand for themselves until
//! its last block is done, and are then solved. Queries change nothing, so their order cannot matter.

use std::collections::BTreeMap;

use super::{Analyses, Atom, BlockId, LoopId, Op, Polynomial, ValueId};
use crate::arith::{BinaryOp, Type};

/// How often the phis of one header are tried, since each may wait for another.
const ROUNDS: usize = 4;

/// The most back edges of a loop whose phis are solved by listing their values.
const MAX_LISTED: i128 = 6;

/// A header phi that grows by the same amount in each iteration.
#[derive(Clone, Debug)]
pub struct Recurrence {
    /// Congruent to its first value.
    pub start: Polynomial,
    /// Congruent to what an iteration adds.
    pub step: Polynomial,
}

/// A phi in the header of a loop.
struct HeaderPhi {
    value: ValueId,
    ty: Type,
    /// Its value in the first iteration.
    start: Polynomial,
    /// Its value in the next iteration, in terms of the header phis in this one.
    next: Polynomial,
}

impl HeaderPhi {
    fn atom(&self) -> Atom {
        Atom::Value(self.value, self.ty)
    }
}

/// The evolution of the values in some blocks of a function.
pub struct Evolution<'a> {
    ssa: &'a Analyses,
    given: &'a dyn Fn(ValueId) -> Option<Polynomial>,
    /// In terms of the header phis around each value.
    values: BTreeMap<ValueId, Polynomial>,
    /// For each header phi that is solved, its value in terms of counters.
    solutions: BTreeMap<ValueId, Polynomial>,
    recurrences: BTreeMap<ValueId, Recurrence>,
    /// How often each loop goes back to its header.
    counts: BTreeMap<LoopId, Polynomial>,
}

impl<'a> Evolution<'a> {
    /// Analyses `blocks`, which are in [order](super::Loops::order) and hold no part of a loop without the rest.
    /// `given` says what it can of values from elsewhere, and of those that are not arithmetic.
    pub fn new(
        ssa: &'a Analyses,
        blocks: &[BlockId],
        given: &'a dyn Fn(ValueId) -> Option<Polynomial>,
    ) -> Evolution<'a> {
        let (values, solutions, recurrences, counts) = Default::default();
        let mut evolution = Evolution { ssa, given, values, solutions, recurrences, counts };
        let mut open = Vec::new();
        for &block in blocks {
            open.extend(ssa.loops.headed_by(block));
            for &value in &ssa.function[block].instructions {
                if let Some(known) = evolution.evaluate(value, block) {
                    evolution.values.insert(value, known);
                }
            }
            while let Some(id) = open.pop_if(|id| ssa.loops.blocks(*id).last() == Some(&block)) {
                evolution.solve(id);
            }
        }
        for (phi, _) in blocks.iter().flat_map(|&block| ssa.phis(block)) {
            if let Some(solution) = evolution.solutions.get(&phi) {
                evolution.solutions.insert(phi, evolution.closed(solution));
            }
        }
        evolution
    }

    fn evaluate(&self, value: ValueId, block: BlockId) -> Option<Polynomial> {
        match &self.ssa.function[value].op {
            _ if self.ssa.constant(value).is_some() || self.ssa.function[value].ty.is_none_or(Type::is_float) => None,
            Op::Phi(_) if self.ssa.loops.headed_by(block).is_some() => None,
            Op::Phi(incoming) => self.choice(block, incoming),
            _ => Polynomial::of(&self.ssa.function, value, &mut |operand| self.open(operand, block)),
        }
    }

    /// A value as `block` sees it, in terms of the header phis around that block.
    fn open(&self, value: ValueId, block: BlockId) -> Polynomial {
        let Some(ty) = self.ssa.function[value].ty.filter(|ty| !ty.is_float()) else { return Atom::Unknown.into() };
        let known = match self.ssa.constant(value).and_then(|constant| constant.as_integer()) {
            Some(constant) => Some(constant.into()),
            None => self.values.get(&value).cloned().or_else(|| (self.given)(value)),
        };
        let known = known.unwrap_or_else(|| Atom::Value(value, ty).into());
        let loops = &self.ssa.loops;
        let left = self.ssa.uses.block(value).into_iter().flat_map(|home| loops.around(home));
        left.take_while(|&id| !loops.contains(id, block)).fold(known, |inside, id| match self.counts.get(&id) {
            Some(count) => at_iteration(&self.solved_in(id, &inside), id, count),
            None => inside,
        })
    }

    /// The value that arrives at `join`, as a choice by the branches that tell the `incoming` edges apart.
    fn choice(&self, join: BlockId, incoming: &[(BlockId, ValueId)]) -> Option<Polynomial> {
        let taken = incoming.iter().filter(|(from, _)| self.ssa.constants.is_taken(*from, join));
        let edges: Vec<_> = taken.map(|&(from, value)| (from, self.open(value, join))).collect();
        self.choose(join, &edges).filter(|chosen| chosen.as_atom() != Some(&Atom::Unknown))
    }

    fn choose(&self, join: BlockId, edges: &[(BlockId, Polynomial)]) -> Option<Polynomial> {
        let (_, first) = edges.first()?;
        if edges.iter().all(|(_, value)| value == first) {
            return Some(first.clone());
        }
        let (condition, [then, otherwise]) = self.ssa.fork(join, edges)?;
        Some(self.open(condition, join).select(&self.choose(join, &then)?, &self.choose(join, &otherwise)?))
    }

    /// Solves the header phis of a loop whose blocks are all evaluated, and then counts its iterations.
    fn solve(&mut self, id: LoopId) {
        let phis = self.header_phis(id);
        self.solve_swaps(id, &phis);
        let mut waiting = Vec::from_iter(&phis);
        for _ in 0..ROUNDS {
            waiting.retain(|phi| {
                let known = self.solutions.get(&phi.value).cloned();
                let solution = known.or_else(|| self.solve_phi(id, phi));
                solution.map(|solution| self.solutions.insert(phi.value, solution)).is_none()
            });
        }
        let Some(count) = self.count(id) else { return };
        if let Some(last @ 1..=MAX_LISTED) = count.as_constant() {
            for phi in phis.iter().filter(|phi| !self.recurrences.contains_key(&phi.value)) {
                let next = self.with_other_phis_solved(id, phi.value, &phi.next);
                let solution = solve_by_listing(id, phi.atom(), &phi.start, &next, last);
                self.solutions.extend(solution.map(|solution| (phi.value, solution)));
            }
        }
        self.counts.insert(id, count);
    }

    /// The integer and pointer phis of a loop's header whose incoming values are known.
    fn header_phis(&self, id: LoopId) -> Vec<HeaderPhi> {
        let (header, facts) = (self.ssa.loops[id].header, self.facts_on_back_edges(id));
        let describe = |(value, incoming): (ValueId, &[(BlockId, ValueId)])| {
            let ty = self.ssa.function[value].ty.filter(|ty| !ty.is_float())?;
            let (back, entering): (Vec<_>, Vec<_>) =
                incoming.iter().partition(|edge| self.ssa.loops.contains(id, edge.0));
            let (start, next) = (self.choice(header, &entering)?, self.choice(header, &back)?);
            Some(HeaderPhi { value, ty, start, next: next.substitute(&|atom| facts.get(atom).cloned()) })
        };
        self.ssa.phis(header).filter_map(describe).collect()
    }

    /// Solves the pairs of phis that exchange their values in each iteration, as the two buffers of a stencil do.
    fn solve_swaps(&mut self, id: LoopId, phis: &[HeaderPhi]) {
        let by_name: BTreeMap<Polynomial, _> = phis.iter().map(|phi| (phi.atom().into(), phi)).collect();
        let parity = Polynomial::from(Atom::Counter(id)).binary(BinaryOp::Rem, &2.into());
        for (name, phi) in &by_name {
            if let Some(other) = by_name.get(&phi.next).filter(|other| other.next == *name && phi.next != *name) {
                self.solutions.insert(phi.value, parity.select(&other.start, &phi.start));
            }
        }
    }

    /// What the exit tests say of truth values whenever a loop goes back to its header.
    fn facts_on_back_edges(&self, id: LoopId) -> BTreeMap<Atom, Polynomial> {
        let (mut known, exits) = (BTreeMap::new(), self.ssa.loops[id].exits.iter());
        for fact in exits.filter_map(|&exit| self.stays(id, exit)).flat_map(|stays| stays.conjuncts()) {
            if let Some(Atom::Binary(BinaryOp::Ne, left, right)) = fact.as_atom() {
                // The unsigned difference is at least 1 here, so a saturating decrement is exact.
                let positive = (left - right).wrap(Type::U64);
                known.extend(positive.binary(BinaryOp::Max, &1.into()).as_atom().map(|atom| (atom.clone(), positive)));
            }
            known.extend(fact.negated().as_atom().map(|atom| (atom.clone(), 0.into())));
            known.extend(fact.as_atom().map(|atom| (atom.clone(), 1.into())));
        }
        known
    }

    /// The condition under which an exit is not taken, if every iteration that goes back has tested it.
    fn stays(&self, id: LoopId, (test, after): (BlockId, BlockId)) -> Option<Polynomial> {
        let ssa = self.ssa;
        let always = ssa.loops[id].latches.iter().all(|&latch| ssa.dominators.dominates(test, latch));
        let (condition, then, _) = ssa.branch(test).filter(|_| always && ssa.loops.innermost(test) == Some(id))?;
        let condition = self.open(condition, test);
        Some(if then == after { condition.negated() } else { condition })
    }

    /// The value of a header phi in terms of counters, given the phis that are solved so far.
    fn solve_phi(&mut self, id: LoopId, phi: &HeaderPhi) -> Option<Polynomial> {
        let (ty, start, next) = (phi.ty, &phi.start, &self.solved_in(id, &phi.next));
        let (own, counter) = (Polynomial::from(phi.atom()), Polynomial::from(Atom::Counter(id)));
        let wrap = match next.as_atom() {
            Some(&Atom::Wrap(narrow, _)) if narrow == ty || start.fits(narrow) => Some(narrow),
            _ => Some(ty).filter(|ty| ty.is_integer() && self.varies(id, &(next - &own))),
        };
        let bare = |value: &Polynomial| wrap.map_or_else(|| value.clone(), |ty| value.unwrapped(ty));
        let wrapped = |sum: Polynomial| wrap.map_or_else(|| sum.clone(), |ty| sum.wrap(ty));
        let step = &bare(next) - &own;
        if !self.varies(id, &step) {
            let sum = &bare(start) + &(&step * &counter);
            self.recurrences.insert(phi.value, Recurrence { start: bare(start), step });
            return Some(wrapped(sum));
        }
        // A step that grows evenly, as for an index into a packed triangle, adds `k * (k - 1) / 2` times its growth.
        let (growth, first) = step.divide(&counter);
        if !self.varies(id, &growth) && !self.varies(id, &first) {
            let half = counter.binary(BinaryOp::FloorDiv, &2.into());
            let triangle = &half * &(&(&(&counter - &half) * 2) + -1);
            return Some(wrapped(&(&bare(start) + &(&first * &counter)) + &(&growth * &triangle)));
        }
        // Otherwise the phi may just hold what the previous iteration computed from the counter.
        if next.any(&mut |atom| *atom != Atom::Counter(id) && self.changes(id, atom)) {
            return None;
        }
        let earlier = next.substitute(&|atom| (*atom == Atom::Counter(id)).then(|| &counter + -1));
        let seamless =
            !earlier.any(&mut |atom| !atom.operands().is_empty()) && at_iteration(&earlier, id, &0.into()) == *start;
        Some(if seamless { earlier } else { counter.binary(BinaryOp::Eq, &0.into()).select(start, &earlier) })
    }

    /// Whether an atom may differ between the iterations of a loop.
    fn changes(&self, id: LoopId, atom: &Atom) -> bool {
        let loops = &self.ssa.loops;
        match *atom {
            Atom::Value(value, _) => self.ssa.uses.block(value).is_some_and(|block| loops.contains(id, block)),
            Atom::Counter(inner) => loops.contains(id, loops[inner].header),
            _ => *atom == Atom::Unknown,
        }
    }

    fn varies(&self, id: LoopId, value: &Polynomial) -> bool {
        value.any(&mut |atom| self.changes(id, atom))
    }

    /// `value` with the solved header phis of one loop replaced by their solutions.
    fn solved_in(&self, id: LoopId, value: &Polynomial) -> Polynomial {
        let header = Some(self.ssa.loops[id].header);
        value.substitute(&|atom| match atom {
            Atom::Value(phi, _) if self.ssa.uses.block(*phi) == header => self.solutions.get(phi).cloned(),
            _ => None,
        })
    }

    /// Like [`Self::solved_in`], but the phi `own` is left as it is.
    fn with_other_phis_solved(&self, id: LoopId, own: ValueId, value: &Polynomial) -> Polynomial {
        value.substitute(&|atom| {
            matches!(atom, Atom::Value(phi, _) if *phi != own).then(|| self.solved_in(id, &atom.clone().into()))
        })
    }

    /// `value` with all solved header phis replaced by their solutions.
    fn closed(&self, value: &Polynomial) -> Polynomial {
        value.substitute(&|atom| if let Atom::Value(phi, _) = atom { self.solutions.get(phi).cloned() } else { None })
    }

    /// The last value of the counter of a loop with one exit, which every iteration tests.
    fn count(&self, id: LoopId) -> Option<Polynomial> {
        let &[exit] = self.ssa.loops[id].exits.as_slice() else { return None };
        let conditions = self.solved_in(id, &self.stays(id, exit)?).conjuncts();
        let counts: Vec<_> = conditions
            .iter()
            .map(|condition| self.first_failure(id, condition, conditions.len() == 1))
            .collect::<Option<_>>()?;
        counts
            .into_iter()
            .reduce(|one, other| one.binary(BinaryOp::Min, &other))
            .filter(|count| !self.varies(id, count))
    }

    /// The first value of a loop's counter at which `condition` is false. If it is the `only` one that ends the loop, it
    /// is taken to fail at some point.
    fn first_failure(&self, id: LoopId, condition: &Polynomial, only: bool) -> Option<Polynomial> {
        let (counter, zero) = ([Atom::Counter(id)], Polynomial::from(0));
        let line = |value: &Polynomial| {
            let (first, slope) = (value.filter(|factors, _| factors != counter), value.coefficient(&counter));
            (!self.varies(id, &first)).then_some((first, slope))
        };
        // A value that moves by one toward a bound of its own type passes it before it wraps, or else never.
        let toward = |side: &Polynomial, bound: &Polynomial, direction: i128| {
            let Atom::Wrap(ty, inner) = side.as_atom()? else { return None };
            let (first, _) =
                line(inner).filter(|line| line.1 == direction && bound.fits(*ty) && !self.varies(id, bound))?;
            Some((first.wrap(*ty), direction))
        };
        match condition.as_atom()? {
            Atom::Binary(BinaryOp::Ne, a, b) => match (a - b).as_atom() {
                Some(Atom::Wrap(ty, inner)) => {
                    let (first, slope) = line(inner).filter(|line| line.1.abs() == 1)?;
                    Some((&first * -slope).wrap(ty.with_sign(false)))
                }
                _ => {
                    let (first, slope) = line(&(a - b)).filter(|line| line.1 != 0)?;
                    Some((&first * -slope.signum()).binary(BinaryOp::FloorDiv, &slope.abs().into()))
                }
            },
            Atom::Binary(op @ (BinaryOp::Lt | BinaryOp::Le), a, b) => {
                let strict = *op == BinaryOp::Lt;
                let low = line(a).or_else(|| toward(a, b, 1).filter(|_| strict || only))?;
                let high = line(b).or_else(|| toward(b, a, -1).filter(|_| strict || only))?;
                let speed = Some(low.1 - high.1).filter(|&speed| speed > 0)?;
                let room = &(&high.0 - &low.0) + (speed - i128::from(strict));
                Some(room.binary(BinaryOp::FloorDiv, &speed.into()).binary(BinaryOp::Max, &zero))
            }
            _ => None,
        }
    }

    /// A value as `block` sees it: after a loop, that is its exit value. Where that is not known, the counter of a
    /// loop that does not hold `block` stands for its last value.
    pub fn at(&self, value: ValueId, block: BlockId) -> Polynomial {
        self.closed(&self.open(value, block))
    }

    /// The value that arrives at `join` along one of these edges, if the branches before it tell which.
    pub fn merged(&self, join: BlockId, incoming: &[(BlockId, ValueId)]) -> Option<Polynomial> {
        self.choice(join, incoming).map(|value| self.closed(&value))
    }

    /// The add-recurrence that a header phi is.
    pub fn recurrence(&self, phi: ValueId) -> Option<Recurrence> {
        let Recurrence { start, step } = self.recurrences.get(&phi)?;
        Some(Recurrence { start: self.closed(start), step: self.closed(step) })
    }

    /// How often a loop goes back to its header, if it ends.
    pub fn back_edges(&self, id: LoopId) -> Option<Polynomial> {
        self.counts.get(&id).map(|count| self.closed(count))
    }

    /// Whether a value is computed from a header phi of a loop that holds it.
    pub fn depends_on(&self, value: ValueId, phi: ValueId) -> bool {
        let open = self.ssa.uses.block(value).map(|block| self.open(value, block));
        open.is_some_and(|open| open.any(&mut |atom| matches!(atom, Atom::Value(other, _) if *other == phi)))
    }
}

/// A header phi as a choice by the counter, up to its `last` value, if each iteration adds a constant of its own. A
/// pointer that walks through a small triangle is then affine, piece by piece.
fn solve_by_listing(id: LoopId, phi: Atom, start: &Polynomial, next: &Polynomial, last: i128) -> Option<Polynomial> {
    let (wrap, bare) = match (next.as_atom(), &phi) {
        (Some(Atom::Wrap(ty, inner)), Atom::Value(_, own)) if ty == own => (Some(*ty), inner),
        _ => (None, next),
    };
    let (step, counter) = (bare - &phi.into(), Polynomial::from(Atom::Counter(id)));
    let mut offsets = vec![0];
    for iteration in 0..last {
        offsets.push(offsets[offsets.len() - 1] + at_iteration(&step, id, &iteration.into()).as_constant()?);
    }
    let earlier = |later: Polynomial, (iteration, &offset): (usize, &i128)| {
        counter.binary(BinaryOp::Le, &(iteration as i128).into()).select(&offset.into(), &later)
    };
    let greatest = offsets.pop()?.into();
    let sum = start + &offsets.iter().enumerate().rev().fold(greatest, earlier);
    Some(wrap.map_or_else(|| sum.clone(), |ty| sum.wrap(ty)))
}

fn at_iteration(value: &Polynomial, id: LoopId, iteration: &Polynomial) -> Polynomial {
    value.substitute(&|atom| (*atom == Atom::Counter(id)).then(|| iteration.clone()))
}
