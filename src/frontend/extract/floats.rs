//! Whole numbers between which a floating-point value lies, for subscripts such as `(int)fmin(fmax(x, 0), n - 1)`.
//!
//! Rounding never moves a result past a number that the type holds exactly, so such bounds survive every operation. They
//! say nothing of a NaN, whose conversion to an integer is undefined.

use super::Facts;
use super::inputs::is_fixed;
use super::reach::Reach;
use crate::arith::BinaryOp::{self, Add, Ge, Gt, Le, Lt, Max, Min, Mul, Sub};
use crate::arith::{Type, UnaryOp};
use crate::ssa::{Atom, BlockId, Op, Polynomial, ValueId};

/// The most values that one question looks at.
const MAX_VALUES: usize = 64;
/// A `float` holds every integer up to this one.
const EXACT_IN_FLOAT: i128 = 1 << 24;
/// The functions whose results are not negative, and those that round to a whole number.
const NATURAL: [&str; 5] = ["sqrt", "fabs", "exp", "exp2", "hypot"];
const ROUNDING: [&str; 6] = ["floor", "ceil", "trunc", "round", "rint", "nearbyint"];

/// What is known of an integer that is converted from floating point.
#[derive(Default)]
pub(super) struct Truncation {
    /// Truth values.
    pub facts: Vec<Polynomial>,
    /// The facts hold if none of these fixed polynomials is negative.
    pub margins: Vec<Polynomial>,
}

impl Truncation {
    pub fn of(facts: &Facts, atom: &Atom, reach: &Reach) -> Truncation {
        let function = &facts.area.ssa.function;
        let &Atom::Value(value, ty) = atom else { return Truncation::default() };
        let operand = match function[value].op {
            Op::Convert(operand) if ty.is_integer() && function[operand].ty.is_some_and(Type::is_float) => operand,
            _ => return Truncation::default(),
        };
        let mut search = Search { facts, reach, room: MAX_VALUES, margins: Vec::new() };
        let Interval { ends: [least, greatest], is_open, .. } = search.interval(operand, &reach.conditions);
        let own = Polynomial::from(atom.clone());
        // The conversion rounds toward 0.
        let greatest = greatest.map(|end| if is_open { (&end + -1).binary(Max, &0.into()) } else { end });
        let facts = [least.map(|end| end.binary(Le, &own)), greatest.map(|end| own.binary(Le, &end))];
        Truncation { facts: facts.into_iter().flatten().collect(), margins: search.margins }
    }
}

#[derive(Clone, Default)]
struct Interval {
    /// The lower and the upper one, each fixed.
    ends: [Option<Polynomial>; 2],
    /// Whether the value stays below the upper end.
    is_open: bool,
    /// Whether it is certainly no NaN.
    is_number: bool,
}

impl Interval {
    fn between(least: Option<Polynomial>, greatest: Option<Polynomial>) -> Interval {
        Interval { ends: [least, greatest], ..Interval::default() }
    }

    fn is_natural(&self) -> bool {
        self.ends[0].as_ref().is_some_and(|least| least.range().0 >= 0)
    }

    /// `op` on an end of each.
    fn combine(&self, end: usize, op: BinaryOp, other: &Interval, other_end: usize) -> Option<Polynomial> {
        let (one, other) = self.ends[end].as_ref().zip(other.ends[other_end].as_ref())?;
        Some(match op {
            Add => one + other,
            Sub => one - other,
            Mul => one * other,
            _ => one.binary(op, other),
        })
    }

    fn union(&self, other: &Interval) -> Interval {
        let ends = [self.combine(0, Min, other, 0), self.combine(1, Max, other, 1)];
        Interval { ends, is_open: self.is_open && other.is_open, is_number: self.is_number && other.is_number }
    }
}

struct Search<'a> {
    facts: &'a Facts<'a>,
    reach: &'a Reach,
    room: usize,
    margins: Vec<Polynomial>,
}

impl Search<'_> {
    /// The interval of a value where the `conditions` hold.
    fn interval(&mut self, value: ValueId, conditions: &[Polynomial]) -> Interval {
        let Some(room) = self.room.checked_sub(1) else { return Interval::default() };
        self.room = room;
        let value = self.source(value);
        let mut interval = self.by_operation(value, conditions);
        if self.facts.area.ssa.function[value].ty == Some(Type::F32) {
            for end in &mut interval.ends {
                end.take_if(|end| end.as_constant().is_some_and(|it| it.abs() > EXACT_IN_FLOAT));
                self.margins.extend(end.iter().flat_map(|end| [end + EXACT_IN_FLOAT, &-end + EXACT_IN_FLOAT]));
            }
        }
        conditions.iter().flat_map(Polynomial::conjuncts).for_each(|test| self.narrow(&mut interval, value, &test));
        interval
    }

    /// The value of which one is a copy, perhaps in a wider type.
    fn source(&self, mut value: ValueId) -> ValueId {
        let function = &self.facts.area.ssa.function;
        while let Op::Set(_, source) | Op::Convert(source) = function[value].op
            && (function[source].ty == function[value].ty || function[source].ty == Some(Type::F32))
            && self.facts.area.holds(value)
        {
            value = source;
        }
        value
    }

    /// Applies a condition, if it compares the value.
    fn narrow(&mut self, interval: &mut Interval, value: ValueId, condition: &Polynomial) {
        let (test, holds) = match (condition.as_atom(), condition.negated().as_atom()) {
            (Some(&Atom::Value(test, _)), _) => (test, true),
            (_, Some(&Atom::Value(test, _))) => (test, false),
            _ => return,
        };
        let Op::Binary(op @ (Lt | Le | Gt | Ge), _, left, right) = self.facts.area.ssa.function[test].op else {
            return;
        };
        let Some(side) = [left, right].iter().position(|&operand| self.source(operand) == value) else { return };
        let other = self.interval([right, left][side], &[]);
        let end = usize::from((matches!(op, Lt | Le) == (side == 0)) == holds);
        if other.ends[end].is_some() && (holds || other.is_number) {
            interval.ends[end].clone_from(&other.ends[end]);
            interval.is_open = if end == 1 { matches!(op, Lt | Gt) == holds } else { interval.is_open };
        }
    }

    fn by_operation(&mut self, value: ValueId, conditions: &[Polynomial]) -> Interval {
        let (area, ssa) = (self.facts.area, self.facts.area.ssa);
        if let Some(constant) = ssa.constant(value).map(|it| it.as_float()).filter(|it| it.abs() < 1e9) {
            let ends = [constant.floor(), constant.ceil()].map(|end| Some((end as i128).into()));
            return Interval { ends, is_open: false, is_number: true };
        }
        let natural = || Interval::between(Some(0.into()), None);
        match &ssa.function[value].op {
            &Op::Convert(whole) if ssa.function[whole].ty.is_some_and(|ty| ty.is_integer() && ty.bytes() <= 4) => {
                let formula = self.facts.formula(whole, self.reach);
                let least = (formula.range().0 >= 0).then(|| 0.into());
                let ends = if is_fixed(&formula) { [Some(formula.clone()), Some(formula)] } else { [least, None] };
                Interval { ends, is_open: false, is_number: true }
            }
            _ if !area.holds(value) => Interval::default(),
            &Op::Convert(wide) if ssa.function[wide].ty == Some(Type::F64) => {
                Interval { is_open: false, ..self.interval(wide, conditions) }
            }
            &Op::Unary(UnaryOp::Neg, operand) => {
                let [least, greatest] = self.interval(operand, conditions).ends.map(|end| end.map(|end| -&end));
                Interval::between(greatest, least)
            }
            &Op::Binary(Mul, _, left, right) if self.source(left) == self.source(right) => natural(),
            &Op::Binary(op @ (Add | Sub | Mul), _, left, right) => {
                let (a, b) = (self.interval(left, conditions), self.interval(right, conditions));
                let is_bounded = |it: &Interval| it.is_number && it.ends.iter().all(Option::is_some);
                let is_small = |it: &Interval| {
                    it.ends[1].as_ref().and_then(Polynomial::as_constant).is_some_and(|it| it < 1 << 16)
                };
                let ends = match op {
                    Add => [a.combine(0, Add, &b, 0), a.combine(1, Add, &b, 1)],
                    Sub => [a.combine(0, Sub, &b, 1), a.combine(1, Sub, &b, 0)],
                    _ if !a.is_natural() || !b.is_natural() => [None, None],
                    _ => [Some(0.into()), a.combine(1, Mul, &b, 1).filter(|_| is_small(&a) || is_small(&b))],
                };
                let is_exact = |end: &Polynomial| end.range().0 > -(1 << 53) && end.range().1 < 1 << 53;
                let is_number = op != Mul && is_bounded(&a) && is_bounded(&b);
                Interval { ends: ends.map(|end| end.filter(is_exact)), is_open: false, is_number }
            }
            Op::Math(function, _) if NATURAL.contains(&function.name()) => natural(),
            Op::Math(function, arguments) if ROUNDING.contains(&function.name()) => {
                let interval = self.interval(arguments[0], conditions);
                Interval { is_open: interval.is_open && function.name() == "floor", ..interval }
            }
            Op::Math(function, arguments) if function.is_extremum() => {
                let both = [0, 1].map(|position| self.interval(arguments[position], conditions));
                let (end, mut interval) = (usize::from(function.name() == "fmin"), both[0].union(&both[1]));
                // A NaN loses to the other operand, so only a number limits the result.
                if let Some(limit) = both.iter().rfind(|it| it.is_number && it.ends[end].is_some()) {
                    interval.ends[end].clone_from(&limit.ends[end]);
                    (interval.is_number, interval.is_open) = (true, false);
                }
                interval
            }
            &Op::Select(test, then, otherwise) => {
                let [holds, fails] = self.sides(test, conditions);
                self.interval(then, &holds).union(&self.interval(otherwise, &fails))
            }
            Op::Phi(edges) => match ssa.uses.block(value).filter(|&join| ssa.loops.headed_by(join).is_none()) {
                Some(join) => self.merged(join, edges, conditions),
                None => Interval::default(),
            },
            _ => Interval::default(),
        }
    }

    fn merged(&mut self, join: BlockId, edges: &[(BlockId, ValueId)], conditions: &[Polynomial]) -> Interval {
        if let &[(_, value)] = edges {
            return self.interval(value, conditions);
        }
        let Some((test, [then, otherwise])) = self.facts.area.ssa.fork(join, edges) else { return Interval::default() };
        let [holds, fails] = self.sides(test, conditions);
        self.merged(join, &then, &holds).union(&self.merged(join, &otherwise, &fails))
    }

    /// The `conditions` with a test that holds, and with the same test failing.
    fn sides(&self, test: ValueId, conditions: &[Polynomial]) -> [Vec<Polynomial>; 2] {
        let holds = self.facts.formula(test, self.reach);
        [holds.clone(), holds.negated()].map(|outcome| [conditions, &[outcome]].concat())
    }
}
