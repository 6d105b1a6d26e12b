//! Instructions as expressions.

use crate::arith::{BinaryOp, Constant, Type, UnaryOp};
use crate::scop::Expr;
use crate::ssa::Op;

/// The zero of any type.
pub(super) fn zero<T>(ty: Type) -> Expr<T> {
    Expr::Constant(Constant::from_bits(ty, 0))
}

/// A pure instruction of type `ty` on its `operands`. If it is `speculative`, the result is defined for all
/// operands, and is the instruction's wherever that is defined.
pub(super) fn operation<T: Clone>(op: &Op, ty: Type, operands: Vec<Expr<T>>, speculative: bool) -> Expr<T> {
    use BinaryOp::*;
    if let Op::Math(function, _) = op {
        return Expr::Call(*function, operands);
    }
    let mut operands = operands.into_iter();
    let mut next = || operands.next().unwrap_or(zero(ty));
    let (first, second, third) = (next(), next(), next());
    let wrapping = |op, left: Expr<T>, right: Expr<T>| {
        let bits = left.ty().with_sign(false);
        let ty = left.ty();
        left.convert(bits).binary(op, right.convert(bits)).convert(ty)
    };
    match *op {
        Op::Unary(UnaryOp::Neg, _) if ty.is_signed() => wrapping(Sub, zero(ty), first),
        Op::Unary(op, _) => Expr::Unary(op, Box::new(first)),
        Op::Binary(op @ (Shl | Shr), ..) => {
            let count = second.convert(ty);
            let mask = Expr::integer(ty, 8 * i128::from(ty.bytes()) - 1);
            let count = if speculative { count.binary(And, mask) } else { count };
            if op == Shl { wrapping(Shl, first, count) } else { first.binary(Shr, count) }
        }
        Op::Binary(op @ (Add | Sub | Mul), promise, ..) if ty.is_signed() && (speculative || !promise.signed) => {
            wrapping(op, first, second)
        }
        Op::Binary(op @ (Div | Rem | FloorDiv), ..) if speculative && ty.is_integer() => {
            let is = |operand: &Expr<T>, value| operand.clone().binary(Eq, Expr::integer(ty, value));
            let overflows = is(&first, ty.range().0).binary(And, is(&second, -1));
            let traps = if ty.is_signed() { is(&second, 0).binary(Or, overflows) } else { is(&second, 0) };
            traps.select(zero(ty), first.binary(op, second))
        }
        Op::Binary(op, ..) => first.binary(op, second),
        Op::Convert(_) if speculative && first.ty().is_float() && ty.is_integer() => {
            let bound = |value: i128| Expr::integer(first.ty(), value);
            let least = first.clone().binary(Ge, bound(ty.range().0));
            let above = first.clone().binary(Gt, bound(ty.range().0 - 1)).binary(Or, least);
            above.binary(And, first.clone().binary(Lt, bound(ty.range().1 + 1))).select(first.convert(ty), zero(ty))
        }
        Op::Select(..) => first.select(second, third),
        Op::Offset { .. } => Expr::Offset(Box::new(first), Box::new(wrapping(Mul, second, third))),
        _ => first.convert(ty),
    }
}
