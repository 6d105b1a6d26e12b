//! What instructions make of polynomials. Every rule here is exact: none assumes that nothing wraps, unless the
//! instruction promises it.

use super::{Atom, Function, Op, Polynomial, ValueId};
use crate::arith::{BinaryOp, Constant, Type, UnaryOp, gcd};

/// No loop runs this often, and no address is this high.
const OUT_OF_REACH: i128 = 1 << 57;

impl Atom {
    /// The least and the greatest value that it may have.
    fn range(&self) -> (i128, i128) {
        let either = |a: (i128, i128), b: (i128, i128)| (a.0.min(b.0), a.1.max(b.1));
        match self {
            Atom::Fixed(_, Type::Ptr) | Atom::Value(_, Type::Ptr) | Atom::Counter(_) => (0, OUT_OF_REACH),
            Atom::Fixed(_, ty) | Atom::Value(_, ty) | Atom::Wrap(ty, _) => ty.range(),
            Atom::Iterator(_) | Atom::Unknown => (-i128::MAX, i128::MAX),
            Atom::Select(_, then, otherwise) => either(then.range(), otherwise.range()),
            Atom::Binary(op, a, b) => match (op, a.range(), b.range()) {
                (BinaryOp::Div, a, b) => (a.0 / b.0, a.1 / b.0),
                (BinaryOp::FloorDiv, a, b) => (a.0.div_euclid(b.0), a.1.div_euclid(b.0)),
                (BinaryOp::Rem, a, b) => (a.0.clamp(1 - b.0, 0), a.1.clamp(0, b.0 - 1)),
                (BinaryOp::Min, a, b) => (a.0.min(b.0), a.1.min(b.1)),
                (BinaryOp::Max, a, b) => (a.0.max(b.0), a.1.max(b.1)),
                _ => (0, 1),
            },
        }
    }
}

impl Polynomial {
    /// Bounds on its value, from the types alone.
    pub fn range(&self) -> (i128, i128) {
        const FAR: i128 = 1 << 110;
        let times = |a: (i128, i128), b: (i128, i128)| {
            let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)];
            let corners = corners.map(|(a, b)| a.saturating_mul(b).clamp(-FAR, FAR));
            corners.into_iter().fold((FAR, -FAR), |(least, greatest), c| (least.min(c), greatest.max(c)))
        };
        let products =
            self.terms().iter().map(|(factors, scale)| factors.iter().map(Atom::range).fold((*scale, *scale), times));
        products.fold((0, 0), |sum, term| (sum.0 + term.0, sum.1 + term.1))
    }

    /// Whether the types show that it is a value of `ty`.
    pub fn fits(&self, ty: Type) -> bool {
        ty.holds(self.range())
    }

    /// A polynomial that is congruent to this one in the width of `ty`, without the wraps that do not change it there.
    pub fn unwrapped(&self, ty: Type) -> Polynomial {
        let bare = self.map(|atom| match atom {
            Atom::Wrap(wide, inner) if wide.bytes() >= ty.bytes() => inner.clone(),
            _ => atom.clone().into(),
        });
        let least = |scale| Constant::integer(ty.with_sign(true), scale).as_integer().unwrap_or(scale);
        Polynomial::sum(bare.terms().iter().map(|(factors, scale)| (factors.clone(), least(*scale))))
    }

    /// The value of the integer type `ty` that is congruent to it.
    pub fn wrap(&self, ty: Type) -> Polynomial {
        if self.fits(ty) {
            return self.clone();
        }
        let bare = self.unwrapped(ty);
        match bare.as_constant().and_then(|constant| Constant::integer(ty, constant).as_integer()) {
            Some(constant) => constant.into(),
            None if bare.fits(ty) => bare,
            None => Atom::Wrap(ty, bare).into(),
        }
    }

    /// One of the operations of [`Atom::Binary`], or `Gt` or `Ge`.
    pub fn binary(&self, op: BinaryOp, other: &Polynomial) -> Polynomial {
        use BinaryOp::*;
        let atom = |op, a: &Polynomial, b: &Polynomial| Polynomial::from(Atom::Binary(op, a.clone(), b.clone()));
        let (least, greatest) = (self - other).range();
        match op {
            Gt => other.binary(Lt, self),
            Ge => other.binary(Le, self),
            Div | FloorDiv | Rem => match (op, self.as_constant(), other.as_constant(), self.divide_exactly(other)) {
                (Rem, .., Some(_)) => 0.into(),
                (.., Some(quotient)) => quotient,
                (Div, Some(a), Some(b), _) => (a / b).into(),
                (Rem, Some(a), Some(b), _) => (a % b).into(),
                (_, Some(a), Some(b), _) => a.div_euclid(b).into(),
                _ => atom(op, self, other),
            },
            Min | Max if greatest <= 0 || least >= 0 => {
                if (greatest <= 0) == (op == Min) { self } else { other }.clone()
            }
            Min | Max => atom(op, self.min(other), self.max(other)),
            Lt if greatest < 0 || least >= 0 => i128::from(greatest < 0).into(),
            Le if greatest <= 0 || least > 0 => i128::from(greatest <= 0).into(),
            Eq | Ne if least > 0 || greatest < 0 || least == greatest => i128::from((least == 0) == (op == Eq)).into(),
            Eq | Ne if other.as_constant() == Some(0) && self.fits(Type::Bool) => {
                if op == Ne {
                    self.clone()
                } else {
                    self.negated()
                }
            }
            _ => atom(op, self, other),
        }
    }

    /// The opposite of a truth value.
    pub fn negated(&self) -> Polynomial {
        match self.as_atom() {
            Some(Atom::Binary(BinaryOp::Lt, a, b)) => b.binary(BinaryOp::Le, a),
            Some(Atom::Binary(BinaryOp::Le, a, b)) => b.binary(BinaryOp::Lt, a),
            Some(Atom::Binary(BinaryOp::Eq, a, b)) => a.binary(BinaryOp::Ne, b),
            Some(Atom::Binary(BinaryOp::Ne, a, b)) => a.binary(BinaryOp::Eq, b),
            Some(Atom::Select(condition, a, b)) => condition.select(&a.negated(), &b.negated()),
            _ => &-self + 1,
        }
    }

    /// Truth values that all hold exactly if this one does.
    pub fn conjuncts(&self) -> Vec<Polynomial> {
        match self.as_atom() {
            Some(Atom::Select(a, b, never)) if never.terms().is_empty() => [a.conjuncts(), b.conjuncts()].concat(),
            Some(Atom::Select(a, never, b)) if never.terms().is_empty() => {
                [a.negated().conjuncts(), b.conjuncts()].concat()
            }
            _ => vec![self.clone()],
        }
    }

    /// `self ? then : otherwise`, for a truth value. Terms and factors that both share stay outside, where a
    /// recurrence or a stride can find them.
    pub fn select(&self, then: &Polynomial, otherwise: &Polynomial) -> Polynomial {
        match (self.as_constant(), then.as_constant(), otherwise.as_constant()) {
            (Some(holds), ..) => return if holds != 0 { then } else { otherwise }.clone(),
            (_, Some(1), Some(0)) => return self.clone(),
            (_, Some(0), Some(1)) => return self.negated(),
            _ if then == otherwise => return then.clone(),
            _ => {}
        }
        let shared =
            |a: &Polynomial, b: &Polynomial| a.filter(|term, scale| !term.is_empty() && b.coefficient(term) == scale);
        let (common, unit) =
            (shared(then, otherwise), gcd(then.terms().iter().chain(otherwise.terms()).map(|term| term.1.abs())));
        if unit > 1 && common.terms().is_empty() {
            return &self.select(&then.divide(&unit.into()).0, &otherwise.divide(&unit.into()).0) * unit;
        }
        let logical = then.fits(Type::Bool) && otherwise.fits(Type::Bool);
        if !(logical || common.terms().is_empty()) {
            return &common + &self.select(&(then - &common), &(otherwise - &common));
        }
        for arm in [then, otherwise] {
            if let Some(&Atom::Wrap(ty, _)) = arm.as_atom() {
                let (a, b) = (then.unwrapped(ty), otherwise.unwrapped(ty));
                if then.fits(ty) && otherwise.fits(ty) && !shared(&a, &b).terms().is_empty() {
                    return self.select(&a, &b).wrap(ty);
                }
            }
        }
        Atom::Select(self.clone(), then.clone(), otherwise.clone()).into()
    }

    /// The result of a pure instruction on integers and pointers, if it can be put in terms of its operands.
    pub fn of(
        function: &Function,
        value: ValueId,
        operand: &mut dyn FnMut(ValueId) -> Polynomial,
    ) -> Option<Polynomial> {
        let (op, ty) = (&function[value].op, function[value].ty.filter(|ty| !ty.is_float())?);
        if !op.is_pure() || op.operands().iter().any(|&used| function[used].ty.is_none_or(Type::is_float)) {
            return None;
        }
        // Whether a pointer is null says nothing of iterations.
        let is_null =
            |&used: &ValueId| function[used].ty == Some(Type::Ptr) && matches!(function[used].op, Op::Constant(_));
        if op.operands().iter().any(is_null) {
            return None;
        }
        let result = match *op {
            Op::Set(_, a) => operand(a),
            Op::Convert(a) if function[a].ty == Some(ty) => operand(a),
            Op::Convert(a) if ty == Type::Bool && function[a].ty == Some(Type::Ptr) => return None,
            Op::Convert(a) if ty == Type::Bool => operand(a).binary(BinaryOp::Ne, &0.into()),
            Op::Convert(a) if function[a].ty.is_some_and(|from| ty.holds(from.range())) && ty != Type::Ptr => {
                operand(a)
            }
            Op::Convert(a) if ty != Type::Ptr => operand(a).wrap(ty),
            Op::Unary(UnaryOp::Not, a) if ty == Type::Bool => operand(a).negated(),
            Op::Unary(op, a) if ty.is_integer() => (&-&operand(a) + -i128::from(op == UnaryOp::Not)).wrap(ty),
            Op::Select(condition, a, b) => {
                // A choice between two objects is a pointer of its own.
                let (a, b) = (operand(a), operand(b));
                let is_pointer = |atom: &Atom| matches!(atom, Atom::Fixed(_, Type::Ptr) | Atom::Value(_, Type::Ptr));
                let related = ty != Type::Ptr || !(&a - &b).atoms().any(is_pointer);
                related.then(|| operand(condition).select(&a, &b))?
            }
            Op::Offset { base, index, stride, .. } => {
                &operand(base) + &(&operand(index) * &operand(stride)).unwrapped(Type::I64)
            }
            Op::Binary(op, promise, a, b) => {
                let ty = function[a].ty?;
                let exact = if ty.is_signed() { promise.signed } else { promise.unsigned };
                arithmetic(op, ty, exact, &operand(a), &operand(b))?
            }
            _ => return None,
        };
        (result.as_atom() != Some(&Atom::Unknown)).then_some(result)
    }
}

/// `a op b` on operands of type `ty`; `exact` if overflow is undefined.
fn arithmetic(op: BinaryOp, ty: Type, exact: bool, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
    use BinaryOp::*;
    let wrapped = |result: Polynomial| if exact { result } else { result.wrap(ty) };
    let power = b.as_constant().filter(|shift| (0..8 * i128::from(ty.bytes())).contains(shift)).map(|shift| 1 << shift);
    let wraps = |side: &Polynomial| matches!(side.as_atom(), Some(Atom::Wrap(wide, _)) if wide.bytes() >= ty.bytes());
    Some(match (op, b.as_constant()) {
        (And, _) if ty == Type::Bool => a.select(b, &0.into()),
        (Or, _) if ty == Type::Bool => a.select(&1.into(), b),
        (Xor, _) if ty == Type::Bool => a.select(&b.negated(), b),
        (Eq | Ne, _) if wraps(a) || wraps(b) => (a - b).wrap(ty.with_sign(true)).binary(op, &0.into()),
        (Min | Max | Eq | Ne | Lt | Le | Gt | Ge, _) => a.binary(op, b),
        _ if !ty.is_integer() => return None,
        (Add, _) => wrapped(a + b),
        (Sub, _) => wrapped(a - b),
        (Mul, _) => wrapped(a * b),
        (Shl, _) => wrapped(a * power?),
        (Shr, _) => shifted_back(a, power?).unwrap_or(a.binary(FloorDiv, &power?.into())),
        (Div | Rem | FloorDiv, Some(1..)) => a.binary(op, b),
        (Div, Some(divisor)) if divisor < 0 => -&a.binary(Div, &(-divisor).into()),
        (Xor, Some(-1)) => &-a + -1,
        (And, Some(mask)) => masked(a, mask)?,
        _ => return None,
    })
}

/// `shifted / power`, if `shifted` is a shift to the left that keeps 8, 16 or 32 low bits. `(x << 32) >> 32` extends
/// the sign of those bits, and `(x << 32) >> 29` also multiplies them by 8.
fn shifted_back(shifted: &Polynomial, power: i128) -> Option<Polynomial> {
    let Atom::Wrap(wide, inner) = shifted.as_atom()? else { return None };
    [Type::U8, Type::U16, Type::U32].into_iter().filter(|ty| ty.bytes() < wide.bytes()).find_map(|narrow| {
        let unit = Some(1 << (8 * (wide.bytes() - narrow.bytes()))).filter(|&unit| unit >= power)?;
        Some(&inner.divide_exactly(&unit.into())?.wrap(narrow.with_sign(wide.is_signed())) * (unit / power))
    })
}

/// `value & mask`, if the mask is one run of ones.
fn masked(value: &Polynomial, mask: i128) -> Option<Polynomial> {
    let low = mask.isolate_lowest_one();
    let high = mask + low;
    let rounded = |value: &Polynomial, unit: i128| &value.binary(BinaryOp::FloorDiv, &unit.into()) * unit;
    let kept = match [Type::U8, Type::U16, Type::U32].into_iter().find(|ty| ty.range().1 + 1 == high) {
        _ if mask == 0 || high < 0 || high.count_ones() > 1 => return None,
        _ if high == 0 => value.clone(),
        Some(ty) => value.wrap(ty),
        None => value - &rounded(value, high),
    };
    Some(rounded(&kept, low))
}
