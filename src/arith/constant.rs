//! Scalar values, and what each operation makes of them.

use super::{BinaryOp, Type, UnaryOp};

/// A value of a [`Type`]. Two constants are equal when their bits are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constant {
    ty: Type,
    /// An integer extended to 64 bits by its signedness, or the bits of a float in its own width.
    bits: u64,
}

impl Constant {
    /// `value` converted to `ty` as C would: wrapped, rounded, or compared with zero.
    pub fn integer(ty: Type, value: i128) -> Constant {
        let unused = 128 - 8 * ty.bytes();
        let bits = match ty {
            Type::F32 => (value as f32).to_bits().into(),
            Type::F64 => (value as f64).to_bits(),
            Type::Bool => (value != 0).into(),
            _ if ty.is_signed() => (value << unused >> unused) as u64,
            _ => ((value as u128) << unused >> unused) as u64,
        };
        Constant { ty, bits }
    }

    /// `value` rounded to `F32` if that is `ty`, and otherwise an `F64`.
    pub fn float(ty: Type, value: f64) -> Constant {
        match ty {
            Type::F32 => Constant { ty, bits: (value as f32).to_bits().into() },
            _ => Constant { ty: Type::F64, bits: value.to_bits() },
        }
    }

    /// The value whose representation in memory is the low bytes of `bits`.
    pub fn from_bits(ty: Type, bits: u64) -> Constant {
        match ty {
            Type::F32 => Constant { ty, bits: bits & u64::from(u32::MAX) },
            Type::F64 => Constant { ty, bits },
            _ => Constant::integer(ty, bits.into()),
        }
    }

    /// Its type.
    pub fn ty(self) -> Type {
        self.ty
    }

    /// Its representation, in the low bytes.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The value, unless it is a float.
    pub fn as_integer(self) -> Option<i128> {
        (!self.ty.is_float()).then(|| if self.ty.is_signed() { (self.bits as i64).into() } else { self.bits.into() })
    }

    /// The value, or the nearest `f64`.
    pub fn as_float(self) -> f64 {
        match (self.as_integer(), self.ty) {
            (Some(integer), _) => integer as f64,
            (None, Type::F32) => f32::from_bits(self.bits as u32).into(),
            (None, _) => f64::from_bits(self.bits),
        }
    }

    /// Whether it differs from zero.
    pub fn is_true(self) -> bool {
        self.as_float() != 0.0
    }

    /// C's conversion; `None` for a float outside the range of an integer type.
    pub fn convert(self, to: Type) -> Option<Constant> {
        match self.as_integer() {
            Some(integer) => Some(Constant::integer(to, integer)),
            None if to.is_float() => Some(Constant::float(to, self.as_float())),
            None if to == Type::Bool => Some(self.is_true().into()),
            None => {
                let whole = self.as_float() as i128;
                (!self.as_float().is_nan() && to.holds((whole, whole))).then(|| Constant::integer(to, whole))
            }
        }
    }

    /// The result of `op`. Overflow wraps.
    pub fn unary(self, op: UnaryOp) -> Constant {
        match (op, self.as_integer()) {
            (UnaryOp::Not, _) if self.ty == Type::Bool => (!self.is_true()).into(),
            (UnaryOp::Not, _) => Constant::from_bits(self.ty, !self.bits),
            (UnaryOp::Neg, Some(integer)) => Constant::integer(self.ty, -integer),
            (UnaryOp::Neg, None) => Constant::from_bits(self.ty, self.bits ^ 1 << (8 * self.ty.bytes() - 1)),
        }
    }

    /// The result of `op`. Overflow wraps; `None` for a division that traps or an over-long shift.
    pub fn binary(self, op: BinaryOp, other: Constant) -> Option<Constant> {
        use BinaryOp::*;
        let (Some(a), Some(b)) = (self.as_integer(), other.as_integer()) else {
            // An `f64` has enough digits that rounding twice gives the `f32` result of these four operations.
            let (a, b) = (self.as_float(), other.as_float());
            let value = match op {
                Add => a + b,
                Sub => a - b,
                Mul => a * b,
                Div => a / b,
                _ => return compare(op, a, b),
            };
            return Some(Constant::float(self.ty, value));
        };
        let value = match op {
            Div | Rem | FloorDiv if b == 0 || a / b > self.ty.range().1 => return None,
            Shl | Shr if !(0..8 * i128::from(self.ty.bytes())).contains(&b) => return None,
            Add => a + b,
            Sub => a - b,
            Mul => a.wrapping_mul(b),
            Div => a / b,
            Rem => a % b,
            FloorDiv => a.div_euclid(b),
            Shl => a << b,
            Shr => a >> b,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Min => a.min(b),
            Max => a.max(b),
            _ => return compare(op, a, b),
        };
        Some(Constant::integer(self.ty, value))
    }
}

fn compare<T: PartialOrd>(op: BinaryOp, a: T, b: T) -> Option<Constant> {
    let holds = match op {
        BinaryOp::Eq => a == b,
        BinaryOp::Ne => a != b,
        BinaryOp::Lt => a < b,
        BinaryOp::Le => a <= b,
        BinaryOp::Gt => a > b,
        BinaryOp::Ge => a >= b,
        _ => return None,
    };
    Some(holds.into())
}

impl From<bool> for Constant {
    fn from(value: bool) -> Constant {
        Constant::integer(Type::Bool, value.into())
    }
}
