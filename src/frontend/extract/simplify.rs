//! Polynomials with as few wraps, choices and signs as the iterations and the assumptions allow.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Result;
use super::affine::{MAX_CASES, Outcomes, has_products, is_linear};
use super::assume::{Assume, Model};
use super::inputs::{has_data, is_fixed};
use super::reach::Reach;
use crate::arith::{BinaryOp, Type};
use crate::isl::Set;
use crate::ssa::{Atom, Polynomial};

impl Model<'_> {
    /// Where a truth value may hold and where it may fail, and whether that is all there is to know.
    pub fn sides(&mut self, condition: &Polynomial, reach: &Reach) -> Result<([Rc<Reach>; 2], bool)> {
        let on_data =
            |[holds, fails]: [Set; 2]| [reach.under(holds, condition.clone()), reach.under(fails, condition.negated())];
        let condition = self.condition(condition, reach)?;
        let Outcomes { holds, fails, exact } = self.inputs.outcomes(&condition, reach.axes.len())?;
        let narrow = |outcome: &Set| {
            Ok::<_, crate::isl::Error>(match outcome.plain_is_universe()? {
                true => reach.set.clone(),
                false => reach.set.intersect(outcome).coalesce(),
            })
        };
        let sets = [narrow(&holds)?, narrow(&fails)?];
        if sets.iter().any(|set| set.disjunct_count() > MAX_CASES) {
            return Ok((on_data([reach.set.clone(), reach.set.clone()]), false));
        }
        Ok((if exact { sets.map(|set| reach.with(set, true)) } else { on_data(sets) }, exact))
    }

    /// Like [`simplify`](Self::simplify) for a truth value, whose outcome is left open.
    pub fn condition(&mut self, condition: &Polynomial, reach: &Reach) -> Result<Polynomial> {
        match condition.as_atom() {
            Some(Atom::Binary(op, left, right)) if op.is_comparison() => {
                // A loop that counts down while it is below a bound is meant to wrap.
                let falls = |value: &Polynomial| {
                    reach.axes.last().is_some_and(|axis| value.coefficient(&[reach.innermost()]) * axis.step < 0)
                };
                let left = match left.as_atom() {
                    Some(Atom::Wrap(ty, value)) if self.deferred.is_some() && !ty.is_signed() && falls(value) => {
                        self.simplify(value, reach)?.wrap(*ty)
                    }
                    _ => self.simplify(left, reach)?,
                };
                let sides = [left, self.simplify(right, reach)?];
                Ok(self.by_sign(*op, &sides, reach)?.unwrap_or_else(|| sides[0].binary(*op, &sides[1])))
            }
            _ => self.simplify(condition, reach),
        }
    }

    /// An unsigned comparison of what may be negative, as in the range check `(size_t)(i - 1) < n`, in signed terms.
    fn by_sign(&mut self, op: BinaryOp, sides: &[Polynomial; 2], reach: &Reach) -> Result<Option<Polynomial>> {
        let wrapped = |side: &Polynomial| match side.as_atom() {
            Some(&Atom::Wrap(ty @ (Type::U32 | Type::U64), _)) => Some(ty),
            _ => side.as_constant().filter(|&constant| constant > Type::I64.range().1).map(|_| Type::U64),
        };
        let Some(ty) = sides.iter().find_map(wrapped).map(|ty| ty.with_sign(true)) else { return Ok(None) };
        let [left, right] = sides
            .each_ref()
            .map(|side| if wrapped(side) == Some(ty.with_sign(false)) { side.unwrapped(ty) } else { side.clone() });
        for (signed, side) in [&left, &right].into_iter().zip(sides) {
            let natural = signed != side || self.is_natural(side, reach, Assume::Never)?;
            if !natural || !is_linear(signed) || !self.fits(signed, ty, reach, Assume::IfOrdinary)? {
                return Ok(None);
            }
        }
        let high =
            |signed: &Polynomial, side| if signed == side { 0.into() } else { signed.binary(BinaryOp::Lt, &0.into()) };
        let (same, apart) = (left.binary(op, &right), |a: i128, b: i128| Polynomial::from(a).binary(op, &b.into()));
        let (left_high, right_high) = (high(&left, &sides[0]), high(&right, &sides[1]));
        Ok(Some(left_high.select(&right_high.select(&same, &apart(1, 0)), &right_high.select(&apart(0, 1), &same))))
    }

    /// A polynomial that equals `formula` throughout `reach`, with as few wraps, choices and signs as may be.
    pub fn simplify(&mut self, formula: &Polynomial, reach: &Reach) -> Result<Polynomial> {
        let mut results = BTreeMap::new();
        for (factors, _) in formula.terms() {
            for atom in factors.iter().filter(|atom| !atom.operands().is_empty()) {
                let cached = reach.simplified.borrow().get(atom).cloned();
                let mut result = cached.map_or_else(|| self.simplify_atom(atom, reach), Ok)?;
                if factors.len() > 1 && is_fixed(&result) {
                    result = self.usual_case(result, reach)?;
                }
                reach.simplified.borrow_mut().insert(atom.clone(), result.clone());
                results.insert(atom, result);
            }
        }
        Ok(formula.map(|atom| results.get(atom).cloned().unwrap_or_else(|| atom.clone().into())))
    }

    fn simplify_atom(&mut self, atom: &Atom, reach: &Reach) -> Result<Polynomial> {
        match atom {
            Atom::Select(condition, then, otherwise) => return self.choice(condition, [then, otherwise], reach),
            Atom::Binary(op, ..) if op.is_comparison() => {
                return self.choice(&atom.clone().into(), [&1.into(), &0.into()], reach);
            }
            _ => {}
        }
        let operands = atom.operands().into_iter().map(|operand| self.simplify(operand, reach));
        let mut operands = operands.collect::<Result<Vec<_>>>()?.into_iter();
        let rebuilt = atom.map(|own| operands.next().unwrap_or(own.clone()));

        Ok(match rebuilt.as_atom().filter(|_| !has_data(&rebuilt)) {
            Some(&Atom::Wrap(ty, ref value)) => {
                let policy = if ty.bytes() >= 4 { Assume::IfOrdinary } else { Assume::Never };
                let choice = value.terms().iter().find_map(|(factors, scale)| match factors.as_slice() {
                    [atom @ Atom::Select(test, then, otherwise)] if has_products(&atom.clone().into()) => {
                        let rest = value - &(&Polynomial::from(atom.clone()) * *scale);
                        Some((test, [then, otherwise].map(|arm| (&rest + &(arm * *scale)).wrap(ty))))
                    }
                    _ => None,
                });
                match choice {
                    // Products have bounds only on each side of a choice.
                    Some((test, [then, otherwise])) => self.choice(test, [&then, &otherwise], reach)?,
                    None if self.fits(value, ty, reach, policy)? => value.clone(),
                    None => rebuilt,
                }
            }
            Some(Atom::Binary(op @ (BinaryOp::Min | BinaryOp::Max), a, b)) => {
                let (if_less, if_greater) = if *op == BinaryOp::Min { (a, b) } else { (b, a) };
                match () {
                    () if self.is_natural(&(b - a), reach, Assume::Never)? => if_less.clone(),
                    () if self.is_natural(&(a - b), reach, Assume::Never)? => if_greater.clone(),
                    () => rebuilt,
                }
            }
            Some(Atom::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), a, b))
                if self.is_natural(a, reach, Assume::Never)? =>
            {
                let quotient = a.binary(BinaryOp::FloorDiv, b);
                if *op == BinaryOp::Div { quotient } else { a - &(&quotient * b) }
            }
            _ => rebuilt,
        })
    }

    fn choice(&mut self, condition: &Polynomial, arms: [&Polynomial; 2], reach: &Reach) -> Result<Polynomial> {
        let condition = self.condition(condition, reach)?;
        let Outcomes { holds, fails, .. } = self.inputs.outcomes(&condition, reach.axes.len())?;
        if self.exclude(&fails, &reach.set, Assume::Never)? {
            return self.simplify(arms[0], reach);
        } else if self.exclude(&holds, &reach.set, Assume::Never)? {
            return self.simplify(arms[1], reach);
        }
        let sides = [holds, fails].map(|outcome| reach.with(reach.set.intersect(&outcome), true));
        let arms = [self.simplify(arms[0], &sides[0])?, self.simplify(arms[1], &sides[1])?];
        // One arm serves for both if it has the other's value on the other's side.
        let gap = &arms[0] - &arms[1];
        for (side, other) in sides.iter().zip(arms.iter().rev()).filter(|_| gap.as_constant().is_none()) {
            if self.within(&gap, &1.into(), side, Assume::Never)? {
                return Ok(other.clone());
            }
        }
        Ok(condition.select(&arms[0], &arms[1]))
    }

    /// A factor such as the trip count `max(m, 0)` as what it is for ordinary sizes, so that it matches the stride `m`.
    fn usual_case(&mut self, factor: Polynomial, reach: &Reach) -> Result<Polynomial> {
        let constant = |value: &Polynomial| value.as_constant().is_some();
        let (condition, usual) = match factor.as_atom() {
            Some(Atom::Binary(BinaryOp::Max, a, b)) if constant(a) => (a.binary(BinaryOp::Le, b), b),
            Some(Atom::Select(condition, a, b)) if constant(b) => (condition.clone(), a),
            Some(Atom::Select(condition, a, b)) if constant(a) => (condition.negated(), b),
            _ => return Ok(factor),
        };
        let fails = self.inputs.outcomes(&condition, reach.axes.len())?.fails;
        // No size is negative in a run worth speeding up, so that is assumed outright and the context stays convex.
        let is_size = matches!(factor.as_atom(), Some(Atom::Binary(..)));
        let domain = if is_size { Set::universe(&reach.set.space()) } else { reach.set.clone() };
        if self.exclude(&fails, &domain, Assume::IfOrdinary)? { self.simplify(usual, reach) } else { Ok(factor) }
    }
}
