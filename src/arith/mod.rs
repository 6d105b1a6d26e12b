//! Scalar types, constants and operations: the vocabulary that SSA, statement bodies and generated code share.

mod constant;
mod math;

use std::ops::Rem;

pub use constant::Constant;
pub use math::Math;
use serde::{Deserialize, Serialize};

/// The type of a scalar or of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Type {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    /// 0 or 1, stored in one byte.
    Bool,
    /// A 64-bit address.
    Ptr,
}

impl Type {
    /// The size in memory.
    pub fn bytes(self) -> u64 {
        use Type::*;
        match self {
            I8 | U8 | Bool => 1,
            I16 | U16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 | Ptr => 8,
        }
    }

    /// Whether it is `F32` or `F64`.
    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// Whether it is a signed or unsigned integer; `Bool` and `Ptr` are not.
    pub fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Type::Bool | Type::Ptr)
    }

    /// The integer type of the same size with the given signedness.
    pub fn with_sign(self, signed: bool) -> Type {
        use Type::*;
        let types = if signed { [I8, I16, I32, I64] } else { [U8, U16, U32, U64] };
        types[self.bytes().ilog2() as usize]
    }

    /// Whether both are integer types, and `other` has all the values of this one.
    pub fn widens_to(self, other: Type) -> bool {
        self.is_integer() && other.is_integer() && other.holds(self.range())
    }

    /// Whether a type that is not a float has all the values from `least` to `greatest`.
    pub(crate) fn holds(self, (least, greatest): (i128, i128)) -> bool {
        self.range().0 <= least && greatest <= self.range().1
    }

    /// The least and the greatest value of a type that is not a float.
    pub fn range(self) -> (i128, i128) {
        let bits = if self == Type::Bool { 1 } else { 8 * self.bytes() };
        if self.is_signed() { (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
    }
}

/// An operation whose result has the type of its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UnaryOp {
    /// `-x`.
    Neg,
    /// `~x`, or `!x` on a `Bool`.
    Not,
}

/// An operation on two operands of one type, with the meaning that it has in C, but no promotion.
/// Unsigned arithmetic wraps. Signed overflow, division by zero and over-long shifts are undefined.
/// A comparison gives a `Bool`; with a NaN only `Ne` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    /// Integers only, as are all from here to `Max`; `And`, `Or` and `Xor` also take `Bool`s.
    Rem,
    /// Rounds down; the divisor is positive.
    FloorDiv,
    Shl,
    Shr,
    And,
    Or,
    Xor,
    Min,
    Max,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    /// Whether the result is a `Bool` whatever the operands are.
    pub fn is_comparison(self) -> bool {
        self >= BinaryOp::Eq
    }
}

/// The greatest common divisor of numbers that are not negative. It is 0 if they all are.
pub(crate) fn gcd<T: Copy + Default + PartialEq + Rem<Output = T>>(numbers: impl IntoIterator<Item = T>) -> T {
    numbers.into_iter().fold(T::default(), |mut one, mut other| {
        while other != T::default() {
            (one, other) = (other, one % other);
        }
        one
    })
}
