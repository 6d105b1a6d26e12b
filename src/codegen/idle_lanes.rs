//! What an operation can do in a lane that its mask excludes, and forms of it that leave no trace there.

use super::Value;
use crate::arith::{BinaryOp, Constant, Type, UnaryOp};
use crate::scop::Expr;

/// Whether an operation on counters and sizes may be undefined in a lane that its mask excludes.
pub(super) fn can_be_undefined(expr: &Value) -> bool {
    match expr {
        Expr::Binary(BinaryOp::Shl | BinaryOp::Shr, _, count) => count.as_constant().is_none(),
        Expr::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..) | Expr::Unary(UnaryOp::Neg, _) => {
            expr.ty() == Type::I32
        }
        _ => can_trap(expr),
    }
}

/// Whether it is a division of integers that traps for some operands.
pub(super) fn can_trap(expr: &Value) -> bool {
    let Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) = expr else { return false };
    !divisor.ty().is_float()
        && divisor.as_constant().and_then(Constant::as_integer).is_none_or(|it| it == 0 || it == -1)
}

/// Whether an operation on floating-point operands can raise an exception.
pub(super) fn can_raise(expr: &Value) -> bool {
    !matches!(expr, Expr::Unary(..))
        && !matches!(expr, Expr::Call(function, _) if ["fabs", "copysign"].contains(&function.name()))
}

/// The result of a floating-point operation, if it is plainly exact for these operands. A product must be 0, so that it
/// is never replaced on its way into a sum, with which the compiler may have fused it.
pub(super) fn quiet_result(expr: &Value, operands: &[f64]) -> Option<f64> {
    match (expr, operands) {
        (Expr::Binary(op, ..), _) if op.is_comparison() => Some(0.0),
        (Expr::Binary(BinaryOp::Add, ..), &[a, b]) if a * b == 0.0 => Some(a + b),
        (Expr::Binary(BinaryOp::Sub, ..), &[a, b]) if a * b == 0.0 => Some(a - b),
        (Expr::Binary(BinaryOp::Mul, ..), &[a, b]) if a == 0.0 || b == 0.0 => Some(0.0),
        (Expr::Binary(BinaryOp::Div, ..), &[a, b]) if b == 1.0 || (a == 0.0 && b != 0.0) => Some(a),
        (Expr::Call(..), &[a, b, c]) if a == 0.0 || b == 0.0 => Some(c),
        (Expr::Call(..) | Expr::Convert(..), _) if operands.iter().all(|&operand| operand == 0.0) => Some(0.0),
        _ => None,
    }
}

/// An integer operation that is defined for any operands.
pub(super) fn wrapping(value: Value) -> Value {
    let (ty, bits) = (value.ty(), value.ty().with_sign(false));
    match value {
        Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), left, right) if ty.is_signed() => {
            left.convert(bits).binary(op, right.convert(bits)).convert(ty)
        }
        Expr::Binary(op @ (BinaryOp::Shl | BinaryOp::Shr), left, count) if count.as_constant().is_none() => {
            left.binary(op, count.binary(BinaryOp::And, Expr::integer(ty, 8 * i128::from(ty.bytes()) - 1)))
        }
        Expr::Unary(UnaryOp::Neg, operand) if ty.is_signed() => {
            wrapping(Expr::integer(ty, 0).binary(BinaryOp::Sub, *operand))
        }
        value => value,
    }
}
