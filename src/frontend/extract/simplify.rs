//! Polynomials with as few wraps, choices and signs as the iterations and the assumptions allow.

use std::collections::BTreeMap;

use super::Result;
use super::affine::Outcomes;
use super::assume::{Leave, Model};
use super::inputs::{has_data, is_fixed};
use super::reach::Reach;
use crate::arith::BinaryOp;
use crate::ssa::{Atom, Polynomial};

impl Model<'_> {
    /// Like [`simplify`](Self::simplify) for a truth value, whose outcome is left open.
    pub fn condition(&mut self, condition: &Polynomial, reach: &Reach) -> Result<Polynomial> {
        match condition.as_atom() {
            Some(Atom::Binary(op, left, right)) if op.is_comparison() => {
                Ok(self.simplify(left, reach)?.binary(*op, &self.simplify(right, reach)?))
            }
            _ => self.simplify(condition, reach),
        }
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
        let innermost = Atom::Iterator(reach.axes.len().wrapping_sub(1));
        Ok(match rebuilt.as_atom().filter(|_| !has_data(&rebuilt)) {
            Some(&Atom::Wrap(ty, ref value)) => {
                if let Some(deferred) = self.deferred.as_mut().filter(|_| value.any(&mut |atom| *atom == innermost)) {
                    deferred.push((value.clone(), ty));
                    return Ok(value.clone());
                }
                let leave = if ty.bytes() >= 4 { Leave::Ordinary } else { Leave::Proof };
                if self.fits(value, ty, reach, leave)? { value.clone() } else { rebuilt }
            }
            Some(Atom::Binary(op @ (BinaryOp::Min | BinaryOp::Max), a, b)) => {
                let (if_less, if_greater) = if *op == BinaryOp::Min { (a, b) } else { (b, a) };
                match () {
                    () if self.is_natural(&(b - a), reach, Leave::Proof)? => if_less.clone(),
                    () if self.is_natural(&(a - b), reach, Leave::Proof)? => if_greater.clone(),
                    () => rebuilt,
                }
            }
            Some(Atom::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), a, b))
                if self.is_natural(a, reach, Leave::Proof)? =>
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
        if self.exclude(&fails, &reach.set, Leave::Proof)? {
            return self.simplify(arms[0], reach);
        } else if self.exclude(&holds, &reach.set, Leave::Proof)? {
            return self.simplify(arms[1], reach);
        }
        let sides = [holds, fails].map(|outcome| reach.with(reach.set.intersect(&outcome), true));
        let arms = [self.simplify(arms[0], &sides[0])?, self.simplify(arms[1], &sides[1])?];
        // One arm serves for both if it has the other's value on the other's side.
        let gap = &arms[0] - &arms[1];
        for (side, other) in sides.iter().zip(arms.iter().rev()).filter(|_| gap.as_constant().is_none()) {
            if self.within(&gap, &1.into(), side, Leave::Proof)? {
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
        if self.exclude(&fails, &reach.set, Leave::Ordinary)? { self.simplify(usual, reach) } else { Ok(factor) }
    }
}
