//! Polynomials over the integers, in a normal form: equal sums of products compare equal.
//!
//! Nothing is interned, and terms are ordered by their structure, so a polynomial does not depend on what was
//! built before it. One that grows past a limit becomes [`Atom::Unknown`], which absorbs whatever it meets.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};
use std::rc::Rc;

use super::{LoopId, ValueId};
use crate::arith::{BinaryOp, Type};

/// The most terms and factors in a polynomial, nested ones included.
const MAX_SIZE: usize = 400;
/// Coefficients stay below this, so that 64-bit constants fit.
const MAX_COEFFICIENT: i128 = 1 << 80;

/// A factor. All are mathematical integers; a truth value is 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    /// A value that does not change in the part of the function that is looked at.
    Fixed(ValueId, Type),
    /// A value of which nothing is known.
    Value(ValueId, Type),
    /// How often a loop has gone back to its header since it was entered.
    Counter(LoopId),
    /// A dimension of an iteration space, for clients that have one.
    Iterator(usize),
    /// The value of a type that is congruent to the operand.
    Wrap(Type, Polynomial),
    /// `Div`, `Rem` or `FloorDiv` by a positive constant; `Min`, `Max`, `Lt`, `Le`, `Eq` or `Ne`.
    Binary(BinaryOp, Polynomial, Polynomial),
    /// A truth value and two alternatives.
    Select(Polynomial, Polynomial, Polynomial),
    /// Too large to keep.
    Unknown,
}

impl Atom {
    /// The polynomials in it.
    pub fn operands(&self) -> Vec<&Polynomial> {
        match self {
            Atom::Wrap(_, a) => vec![a],
            Atom::Binary(_, a, b) => vec![a, b],
            Atom::Select(a, b, c) => vec![a, b, c],
            _ => Vec::new(),
        }
    }

    /// The same operation on what `each` makes of its operands, simplified.
    pub fn map(&self, mut each: impl FnMut(&Polynomial) -> Polynomial) -> Polynomial {
        match self {
            Atom::Wrap(ty, a) => each(a).wrap(*ty),
            Atom::Binary(op, a, b) => each(a).binary(*op, &each(b)),
            Atom::Select(a, b, c) => each(a).select(&each(b), &each(c)),
            _ => self.clone().into(),
        }
    }
}

/// A sum of products of atoms, each with a coefficient that is not 0.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial {
    size: usize,
    terms: Rc<[(Vec<Atom>, i128)]>,
}

impl Polynomial {
    /// The sum of `terms`, each of which has its factors in order.
    pub fn sum(terms: impl IntoIterator<Item = (Vec<Atom>, i128)>) -> Polynomial {
        let mut sum = BTreeMap::<Vec<Atom>, i128>::new();
        for (factors, coefficient) in terms {
            if coefficient.unsigned_abs() >= MAX_COEFFICIENT as u128 || factors.contains(&Atom::Unknown) {
                return Polynomial::unknown();
            }
            *sum.entry(factors).or_default() += coefficient;
        }
        let terms: Rc<[_]> = sum.into_iter().filter(|&(_, coefficient)| coefficient != 0).collect();
        let atoms = terms.iter().flat_map(|(factors, _)| factors);
        let size = terms.len() + atoms.map(|a| 1 + a.operands().iter().map(|p| p.size).sum::<usize>()).sum::<usize>();
        if size > MAX_SIZE { Polynomial::unknown() } else { Polynomial { size, terms } }
    }

    fn unknown() -> Polynomial {
        Polynomial { size: MAX_SIZE, terms: Rc::new([(vec![Atom::Unknown], 1)]) }
    }

    /// Each product with its coefficient; the constant, if there is one, comes first.
    pub fn terms(&self) -> &[(Vec<Atom>, i128)] {
        &self.terms
    }

    /// The factors of all its terms, without the atoms inside them.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.terms.iter().flat_map(|(factors, _)| factors)
    }

    /// The sum of the terms that `keep` accepts.
    pub fn filter(&self, mut keep: impl FnMut(&[Atom], i128) -> bool) -> Polynomial {
        Polynomial::sum(self.terms.iter().filter(|(factors, coefficient)| keep(factors, *coefficient)).cloned())
    }

    /// The coefficient of a product; that of no factors is the constant term.
    pub fn coefficient(&self, factors: &[Atom]) -> i128 {
        self.terms.iter().find(|term| term.0 == factors).map_or(0, |term| term.1)
    }

    /// The constant that it is.
    pub fn as_constant(&self) -> Option<i128> {
        self.terms.iter().all(|(factors, _)| factors.is_empty()).then(|| self.coefficient(&[]))
    }

    /// The atom that it is.
    pub fn as_atom(&self) -> Option<&Atom> {
        match &*self.terms {
            [(factors, 1)] if factors.len() == 1 => factors.first(),
            _ => None,
        }
    }

    /// The most factors in one term.
    pub fn degree(&self) -> usize {
        self.terms.iter().map(|(factors, _)| factors.len()).max().unwrap_or(0)
    }

    /// Whether `test` accepts an atom, at any depth.
    pub fn any(&self, test: &mut impl FnMut(&Atom) -> bool) -> bool {
        self.atoms().any(|atom| test(atom) || atom.operands().iter().any(|operand| operand.any(test)))
    }

    /// The polynomial with what `each` makes of its own atoms; those inside them are left to `each`.
    pub fn map(&self, mut each: impl FnMut(&Atom) -> Polynomial) -> Polynomial {
        if let Some(atom) = self.as_atom() {
            return each(atom);
        }
        let mut terms = Vec::new();
        for (factors, coefficient) in self.terms.iter() {
            let product = factors.iter().fold(Polynomial::from(*coefficient), |product, atom| &product * &each(atom));
            terms.extend_from_slice(&product.terms);
        }
        Polynomial::sum(terms)
    }

    /// The polynomial with each atom, at any depth, for which `replace` has something else.
    pub fn substitute(&self, replace: &impl Fn(&Atom) -> Option<Polynomial>) -> Polynomial {
        if !self.any(&mut |atom| replace(atom).is_some()) {
            return self.clone();
        }
        self.map(|atom| replace(atom).unwrap_or_else(|| atom.map(|operand| operand.substitute(replace))))
    }

    /// The greatest term, by degree and then by factors.
    pub fn leading(&self) -> Option<&(Vec<Atom>, i128)> {
        self.terms.iter().max_by_key(|(factors, _)| (factors.len(), factors))
    }

    /// A quotient and a remainder, no term of which is a multiple of the divisor's [leading](Self::leading) term.
    pub fn divide(&self, divisor: &Polynomial) -> (Polynomial, Polynomial) {
        let (mut quotient, mut rest) = (Polynomial::from(0), self.clone());
        let Some((lead, scale)) = divisor.leading() else { return (quotient, rest) };
        let cofactor = |(factors, coefficient): &(Vec<Atom>, i128)| {
            let mut wanted = lead.iter().peekable();
            let others: Vec<_> = factors.iter().filter(|atom| wanted.next_if_eq(atom).is_none()).cloned().collect();
            (wanted.peek().is_none() && coefficient / scale != 0).then(|| (others, coefficient / scale))
        };
        while rest.as_atom() != Some(&Atom::Unknown) {
            let step = Polynomial::sum(rest.terms.iter().filter_map(cofactor));
            if step.terms.is_empty() {
                break;
            }
            (quotient, rest) = (&quotient + &step, &rest - &(&step * divisor));
        }
        (quotient, rest)
    }

    /// The quotient, if nothing remains.
    pub fn divide_exactly(&self, divisor: &Polynomial) -> Option<Polynomial> {
        let (quotient, rest) = self.divide(divisor);
        rest.terms.is_empty().then_some(quotient)
    }
}

impl From<i128> for Polynomial {
    fn from(constant: i128) -> Polynomial {
        Polynomial::sum([(Vec::new(), constant)])
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Polynomial {
        Polynomial::sum([(vec![atom], 1)])
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;
    fn add(self, other: &Polynomial) -> Polynomial {
        Polynomial::sum(self.terms.iter().chain(other.terms.iter()).cloned())
    }
}

impl Add<i128> for &Polynomial {
    type Output = Polynomial;
    fn add(self, constant: i128) -> Polynomial {
        self + &Polynomial::from(constant)
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;
    fn sub(self, other: &Polynomial) -> Polynomial {
        self + &-other
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;
    fn neg(self) -> Polynomial {
        self * -1
    }
}

impl Mul<i128> for &Polynomial {
    type Output = Polynomial;
    fn mul(self, factor: i128) -> Polynomial {
        Polynomial::sum(self.terms.iter().map(|(factors, scale)| (factors.clone(), scale.saturating_mul(factor))))
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;
    fn mul(self, other: &Polynomial) -> Polynomial {
        let product = |left: &(Vec<Atom>, i128), right: &(Vec<Atom>, i128)| {
            let mut factors = [left.0.as_slice(), &right.0].concat();
            factors.sort();
            (factors, left.1.saturating_mul(right.1))
        };
        Polynomial::sum(self.terms.iter().flat_map(|left| other.terms.iter().map(move |right| product(left, right))))
    }
}
