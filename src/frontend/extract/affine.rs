//! Polynomials as isl functions and sets. The translation is exact, and assumes nothing.

use std::collections::BTreeSet;

use super::Result;
use super::inputs::{Inputs, has_data, is_fixed};
use crate::arith::{BinaryOp, Type};
use crate::isl::{Aff, Dim, Id, Linear, PwAff, Set, Space};
use crate::ssa::{Atom, Polynomial};

/// The most cases in a function or a condition; one with more counts as depending on data.
pub(super) const MAX_CASES: usize = 8;
/// Likewise for the divisions in it.
const MAX_DIVISIONS: usize = 4;

/// Likewise for a constant in it, since generated code counts in 64 bits.
pub(super) const MAX_COEFFICIENT: i128 = 1 << 61;

/// Where a condition may hold and where it may fail; they overlap unless it is `exact`.
pub(super) struct Outcomes {
    pub holds: Set,
    pub fails: Set,
    pub exact: bool,
}

impl Outcomes {
    pub fn unknown(space: &Space) -> Outcomes {
        Outcomes { holds: Set::universe(space), fails: Set::universe(space), exact: false }
    }
}

impl Inputs<'_> {
    /// A polynomial as a function of `depth` iterators, if it is quasi-affine. A product of fixed values becomes a
    /// parameter of its own.
    pub fn affine(&mut self, formula: &Polynomial, depth: usize) -> Result<Option<PwAff>> {
        let mut divisions = BTreeSet::new();
        let curved = formula.any(&mut |atom| {
            if matches!(atom, Atom::Wrap(..) | Atom::Binary(BinaryOp::Div | BinaryOp::Rem | BinaryOp::FloorDiv, ..)) {
                divisions.insert(atom.clone());
            }
            matches!(atom, Atom::Wrap(ty, operand) if ty.bytes() >= 4 || !is_fixed(operand) && mentions_parameters(operand))
        });
        let huge = formula.terms().iter().any(|term| term.1.abs() > MAX_COEFFICIENT);
        if curved
            || huge
            || divisions.iter().any(is_costly)
            || divisions.len() > MAX_DIVISIONS
            || has_data(formula)
            || has_products(formula)
        {
            return Ok(None);
        }
        let pointers = formula.filter(|factors, _| matches!(factors, [Atom::Fixed(_, Type::Ptr)]));
        let (mut iterators, mut parameters, mut others) = (Vec::new(), Vec::new(), Vec::new());
        if let Some((_, scale)) = pointers.terms().first() {
            let distance = pointers.divide_exactly(&(*scale).into());
            let Some(distance) = distance.filter(|d| d.terms().iter().map(|term| term.1).eq([1, -1])) else {
                return Ok(None);
            };
            parameters.push((self.parameter(&distance)?, *scale));
        }
        for (factors, scale) in (formula - &pointers).terms() {
            match factors.as_slice() {
                [] => {}
                [Atom::Iterator(position)] => iterators.push((*position, *scale)),
                [atom @ Atom::Wrap(_, operand)] if is_fixed(operand) => {
                    parameters.push((self.parameter(&atom.clone().into())?, *scale))
                }
                [atom] if !atom.operands().is_empty() => match self.compound(atom, depth)? {
                    Some(function) => others.push(function.scale(*scale)),
                    None => return Ok(None),
                },
                _ => parameters.push((self.parameter(&Polynomial::sum([(factors.clone(), 1)]))?, *scale)),
            }
        }
        let space = self.space.tuple(depth);
        let iterators = iterators.into_iter().map(|(position, scale)| Aff::variable(&space, position).scale(scale));
        let parameters = parameters.iter().map(|(name, scale)| Aff::parameter(&space, &Id::new(name)).scale(*scale));
        let linear =
            iterators.chain(parameters).fold(Aff::constant(&space, formula.coefficient(&[])), |a, b| a.add(&b));
        Ok(others.iter().try_fold(linear.to_piecewise(), |sum, other| {
            Some(sum.add(other)).filter(|sum| sum.piece_count() <= MAX_CASES)
        }))
    }

    /// A polynomial in fixed atoms as a function of the parameters.
    pub fn size(&mut self, formula: &Polynomial) -> Result<Option<PwAff>> {
        let function = if is_fixed(formula) { self.affine(formula, 0)? } else { None };
        Ok(function.map(|function| function.project_domain_on_params()))
    }

    fn compound(&mut self, atom: &Atom, depth: usize) -> Result<Option<PwAff>> {
        let mut operands = Vec::new();
        for operand in atom.operands().into_iter().skip(usize::from(matches!(atom, Atom::Select(..)))) {
            let Some(function) = self.affine(operand, depth)? else { return Ok(None) };
            operands.push(function);
        }
        Ok(match (atom, operands.as_slice()) {
            (Atom::Wrap(ty, _), [a]) => {
                let (least, greatest) = ty.range();
                Some(a.add_constant(-least).modulo(greatest - least + 1).add_constant(least))
            }
            (Atom::Binary(BinaryOp::FloorDiv, _, divisor), [a, _]) => {
                divisor.as_constant().map(|d| a.scale_down(d).floor())
            }
            (Atom::Binary(BinaryOp::Div, ..), [a, b]) => Some(a.truncating_div(b)),
            (Atom::Binary(BinaryOp::Rem, ..), [a, b]) => Some(a.truncating_rem(b)),
            (Atom::Binary(BinaryOp::Min, ..), [a, b]) => Some(a.min(b)),
            (Atom::Binary(BinaryOp::Max, ..), [a, b]) => Some(a.max(b)),
            (Atom::Select(condition, ..), [a, b]) => Some(self.outcomes(condition, depth)?)
                .filter(|outcomes| outcomes.exact)
                .map(|outcomes| a.intersect_domain(&outcomes.holds).union_add(&b.intersect_domain(&outcomes.fails))),
            _ => Some(self.outcomes(&atom.clone().into(), depth)?).filter(|o| o.exact).map(|o| o.holds.indicator()),
        })
    }

    /// The outcomes of a truth value over `depth` iterators.
    pub fn outcomes(&mut self, condition: &Polynomial, depth: usize) -> Result<Outcomes> {
        let (op, difference) = match condition.as_atom() {
            Some(Atom::Binary(op, left, right)) if op.is_comparison() => (*op, right - left),
            Some(Atom::Select(test, then, otherwise)) => {
                let (test, then) = (self.outcomes(test, depth)?, self.outcomes(then, depth)?);
                let otherwise = self.outcomes(otherwise, depth)?;
                let either = |a: &Set, b: &Set| test.holds.intersect(a).union(&test.fails.intersect(b)).coalesce();
                let (holds, fails) = (either(&then.holds, &otherwise.holds), either(&then.fails, &otherwise.fails));
                let simple = holds.disjunct_count().max(fails.disjunct_count()) <= MAX_CASES;
                let exact = test.exact && then.exact && otherwise.exact;
                return Ok(if simple { Outcomes { holds, fails, exact } } else { Outcomes::unknown(&holds.space()) });
            }
            _ => (BinaryOp::Lt, condition.clone()),
        };
        let Some(gap) = self.affine(&difference, depth)? else {
            return Ok(Outcomes::unknown(&self.space.tuple(depth)));
        };
        let equal = || gap.eq_set(&gap.scale(0));
        let (holds, fails) = match op {
            BinaryOp::Lt => (gap.add_constant(-1).nonneg_set(), gap.neg().nonneg_set()),
            BinaryOp::Le => (gap.nonneg_set(), gap.neg().add_constant(-1).nonneg_set()),
            BinaryOp::Eq => (equal(), gap.non_zero_set()),
            _ => (gap.non_zero_set(), equal()),
        };
        Ok(Outcomes { holds, fails, exact: true })
    }

    /// The formulas of the parameters that a set constrains.
    pub fn mentioned(&self, set: &Set) -> Result<Vec<Polynomial>> {
        let (set, mut formulas) = (set.align_params(&self.space), Vec::new());
        for (position, (_, formula)) in self.parameters.values().enumerate() {
            formulas.extend(set.involves_dims(Dim::Param, position, 1)?.then(|| formula.clone()));
        }
        Ok(formulas)
    }

    /// An affine function of iterators and parameters as a polynomial, unless it divides.
    pub fn polynomial(&self, function: &Aff) -> Result<Option<Polynomial>> {
        let Some(Linear { constant, terms }) = function.linear()? else { return Ok(None) };
        let mut sum = Polynomial::from(i128::from(constant));
        for position in 0..function.dim(Dim::In) {
            let Some(scale) = function.coefficient(Dim::In, position)? else { return Ok(None) };
            sum = &sum + &(&Polynomial::from(Atom::Iterator(position)) * i128::from(scale));
        }
        Ok(terms
            .iter()
            .filter(|(_, scale)| *scale != 0)
            .try_fold(sum, |sum, (name, scale)| Some(&sum + &(&self.parameters.get(name)?.1 * i128::from(*scale)))))
    }
}

/// Whether each product in a polynomial is fixed as a whole.
pub(super) fn is_linear(formula: &Polynomial) -> bool {
    is_fixed(&formula.filter(|factors, _| factors.len() > 1))
}

/// Whether something that moves is multiplied by something else, at any depth.
pub(super) fn has_products(formula: &Polynomial) -> bool {
    !is_linear(formula) || formula.any(&mut |atom| atom.operands().into_iter().any(|operand| !is_linear(operand)))
}

fn mentions_parameters(formula: &Polynomial) -> bool {
    formula.any(&mut |atom| matches!(atom, Atom::Fixed(..)))
}

/// Whether an atom scatters the iterations over many classes, as `5 * i % 128` does. A few of these in one set make
/// isl very slow, and they rarely leave a loop free.
fn is_costly(division: &Atom) -> bool {
    let (dividend, divisor) = match division {
        Atom::Wrap(ty, operand) => (operand, ty.range().1),
        Atom::Binary(_, dividend, divisor) => (dividend, divisor.as_constant().unwrap_or(1)),
        _ => return false,
    };
    let scatters = |(factors, scale): &(Vec<Atom>, i128)| {
        factors.iter().any(|atom| !is_fixed(&atom.clone().into())) && scale.abs() > 1 && divisor % scale != 0
    };
    divisor > 8 && dividend.terms().iter().any(scatters)
}
