//! Estimates that depend on the sizes of a problem, such as the cycles that a loop takes.
//!
//! An amount is a polynomial in *factors*: trip counts, and minima, maxima and quotients of other amounts. The planner
//! compares amounts by their typical values. Generated code evaluates the same amounts at the sizes that it meets.

use std::iter::Sum;
use std::ops::{Add, Mul};
use std::rc::Rc;

use super::{ArrayId, Expr};
use crate::Target;

/// How many of the latest terms of a sum are searched for a like term. Like terms are near each other, and a search
/// of all would take quadratic time.
const RECENT_TERMS: usize = 32;

/// A number that is not negative.
#[derive(Clone, Debug, Default)]
pub(crate) struct Amount {
    /// Coefficients, each with the factors that it multiplies.
    pub terms: Vec<(f64, Vec<Rc<Factor>>)>,
}

/// A variable of an [`Amount`]. Two factors are the same only if they are one allocation.
#[derive(Debug)]
pub(crate) struct Factor {
    pub formula: Formula,
    /// The value that the planner assumes.
    typical: f64,
}

/// A whole number that is known at run time.
#[derive(Debug)]
pub(crate) enum Formula {
    /// A trip count: a name for it, and its value as an `I64` in terms of the region's parameters.
    Given(String, Expr<ArrayId>),
    /// The threads that are started for this many cycles of work.
    Team(Amount),
    /// 1 if the compiler leaves a loop scalar that passes a value from each iteration to the next, and else 0.
    ScalarRecurrences,
    /// An amount that is computed once, and not multiplied out.
    Whole(Amount),
    Binary(Operation, Amount, Amount),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Min,
    Max,
    /// The divisor is at least 1, and the result is rounded down.
    Quotient,
    /// How much larger the first is than the second, or 0.
    Excess,
    /// 1 if the first is the larger, and else 0.
    Above,
}

impl Operation {
    fn of(self, a: f64, b: f64) -> f64 {
        match self {
            Operation::Min => a.min(b),
            Operation::Max => a.max(b),
            Operation::Quotient => a / b,
            Operation::Excess => (a - b).max(0.0),
            Operation::Above => (a > b).into(),
        }
    }
}

/// What the planner expects of a result, in cycles.
#[derive(Clone, Debug)]
pub(crate) struct Estimate {
    /// The time of the input, as its compiler will build it.
    pub original: Amount,
    /// The time of the result, on the threads that it gets.
    pub time: Amount,
    /// The part of its work that threads can share.
    pub shareable: Amount,
    /// The processor that all this holds for.
    pub target: Target,
}

impl Amount {
    /// The amount that is one new factor.
    pub(crate) fn factor(formula: Formula, typical: f64) -> Amount {
        Amount { terms: vec![(1.0, vec![Rc::new(Factor { formula, typical })])] }
    }

    /// Its value at the sizes that the planner assumes.
    pub(crate) fn typical(&self) -> f64 {
        self.terms.iter().map(|(number, factors)| factors.iter().fold(*number, |all, each| all * each.typical)).sum()
    }

    /// Its value on one thread if every trip count is `trips`. `note` is called with each trip count.
    pub(crate) fn at(&self, trips: f64, note: &mut impl FnMut(&Expr<ArrayId>)) -> f64 {
        let mut value = |factor: &Rc<Factor>| match &factor.formula {
            Formula::Given(_, count) => {
                note(count);
                trips
            }
            Formula::Team(_) | Formula::ScalarRecurrences => 1.0,
            Formula::Whole(amount) => amount.at(trips, note),
            Formula::Binary(op, left, right) => op.of(left.at(trips, note), right.at(trips, note)),
        };
        self.terms.iter().map(|(number, factors)| factors.iter().fold(*number, |all, each| all * value(each))).sum()
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.terms.iter().all(|(_, factors)| factors.is_empty())
    }

    /// The amount as a single factor, so that products with it are not multiplied out.
    pub(crate) fn whole(self) -> Amount {
        let typical = self.typical();
        if self.terms.len() < 2 { self } else { Amount::factor(Formula::Whole(self), typical) }
    }

    /// `self op other`. If the result is not a constant, `typical` overrides the value that the planner assumes of it.
    pub(crate) fn combined(self, op: Operation, other: Amount, typical: Option<f64>) -> Amount {
        let (a, b) = (self.typical(), other.typical());
        let value = op.of(a, b);
        match op {
            _ if self.is_constant() && other.is_constant() => value.into(),
            Operation::Max | Operation::Excess if other.terms.is_empty() => self,
            Operation::Quotient if other.is_constant() => self * (1.0 / b),
            _ => Amount::factor(Formula::Binary(op, self, other), typical.unwrap_or(value)),
        }
    }

    pub(crate) fn min(self, other: impl Into<Amount>) -> Amount {
        self.combined(Operation::Min, other.into(), None)
    }

    pub(crate) fn max(self, other: impl Into<Amount>) -> Amount {
        self.combined(Operation::Max, other.into(), None)
    }

    /// See [`Operation::Quotient`].
    pub(crate) fn over(self, divisor: impl Into<Amount>) -> Amount {
        self.combined(Operation::Quotient, divisor.into(), None)
    }

    /// See [`Operation::Excess`].
    pub(crate) fn excess(self, other: impl Into<Amount>) -> Amount {
        self.combined(Operation::Excess, other.into(), None)
    }

    /// See [`Operation::Above`].
    pub(crate) fn above(self, other: impl Into<Amount>) -> Amount {
        self.combined(Operation::Above, other.into(), None)
    }

    /// The quotient by `size`, rounded up.
    pub(crate) fn groups(self, size: i64) -> Amount {
        let (typical, size) = ((self.typical() / size as f64).ceil(), size as f64);
        if self.is_constant() {
            return typical.into();
        }
        Amount::factor(Formula::Binary(Operation::Quotient, self + (size - 1.0), size.into()), typical)
    }

    fn add_term(&mut self, number: f64, factors: Vec<Rc<Factor>>) {
        let count = |list: &[Rc<Factor>], factor| list.iter().filter(|other| Rc::ptr_eq(other, factor)).count();
        let is_like = |own: &[Rc<Factor>]| {
            own.len() == factors.len() && factors.iter().all(|factor| count(own, factor) == count(&factors, factor))
        };
        match self.terms.iter_mut().rev().take(RECENT_TERMS).find(|term| is_like(&term.1)) {
            Some(term) => term.0 += number,
            None if number > 0.0 => self.terms.push((number, factors)),
            None => {}
        }
    }
}

impl From<f64> for Amount {
    fn from(number: f64) -> Amount {
        Amount { terms: Vec::from_iter((number > 0.0).then(|| (number, Vec::new()))) }
    }
}

impl<T: Into<Amount>> Add<T> for Amount {
    type Output = Amount;
    fn add(mut self, other: T) -> Amount {
        other.into().terms.into_iter().for_each(|(number, factors)| self.add_term(number, factors));
        self
    }
}

impl<T: Into<Amount>> Mul<T> for Amount {
    type Output = Amount;
    fn mul(self, other: T) -> Amount {
        let (other, mut product) = (other.into(), Amount::default());
        for (left, right) in self.terms.iter().flat_map(|left| other.terms.iter().map(move |right| (left, right))) {
            product.add_term(left.0 * right.0, [&left.1[..], &right.1[..]].concat());
        }
        product
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Amount>>(amounts: I) -> Amount {
        amounts.fold(Amount::default(), Add::add)
    }
}
