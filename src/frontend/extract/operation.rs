//! Instructions as expressions.
//!
//! Clang fuses a product with the sum that uses it directly within one expression of C. To round as the source does,
//! such a product is part of its sum here, and [`tidy`](super::tidy) keeps every other product out of sums.

use super::area::Area;
use crate::arith::{BinaryOp, Constant, Type, UnaryOp};
use crate::scop::Expr;
use crate::ssa::{Op, ValueId};

impl Area<'_> {
    /// Whether an instruction is a call of `<math.h>` that may change `errno`.
    pub fn sets_errno(&self, value: ValueId) -> bool {
        let Op::Math(function, arguments) = &self.ssa.function[value].op else { return false };
        let constants: Option<Vec<_>> = arguments.iter().map(|&argument| self.ssa.constant(argument)).collect();
        let ordinary = |constants: Vec<_>| (1e-30..1e30).contains(&function.evaluate(&constants).as_float().abs());
        self.candidate.semantics.sets_errno && function.may_set_errno() && !constants.is_some_and(ordinary)
    }

    /// Whether an instruction may be computed anywhere, or not at all.
    pub fn is_pure(&self, value: ValueId) -> bool {
        self.ssa.function[value].op.is_pure() && !self.sets_errno(value)
    }

    /// Whether the source spells a value with constants alone.
    pub fn is_literal(&self, value: ValueId) -> bool {
        match self.ssa.function[value].op {
            Op::Constant(_) => true,
            Op::Convert(operand) => self.ssa.variables.owner(value).is_none() && self.is_literal(operand),
            _ => false,
        }
    }

    /// Whether a value is a floating-point product, or the negation of one, that has no other use.
    fn is_product(&self, value: ValueId) -> bool {
        let ssa = self.ssa;
        ssa.uses.users(value).len() == 1
            && ssa.variables.owner(value).is_none()
            && match ssa.function[value].op {
                Op::Binary(BinaryOp::Mul, ..) => true,
                Op::Unary(UnaryOp::Neg, operand) => self.is_product(operand),
                Op::Convert(operand) => ssa.function[operand].ty == ssa.function[value].ty && self.is_product(operand),
                _ => false,
            }
    }

    /// The direct operands of an instruction, each with whether it is part of the same expression.
    fn parts(&self, value: ValueId, inside: bool) -> impl Iterator<Item = (ValueId, bool)> {
        let instruction = &self.ssa.function[value];
        let fuses = match instruction.op {
            Op::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => {
                self.candidate.is_c && instruction.ty.is_some_and(Type::is_float)
            }
            Op::Binary(..) => false,
            _ => inside,
        };
        instruction.op.operands().into_iter().map(move |operand| (operand, fuses && self.is_product(operand)))
    }

    /// The values that the [expression](Self::operation) of a pure instruction is made from, in order.
    pub fn operands(&self, value: ValueId) -> Vec<ValueId> {
        self.leaves(value, false)
    }

    fn leaves(&self, value: ValueId, inside: bool) -> Vec<ValueId> {
        let each = |(operand, fused)| if fused { self.leaves(operand, true) } else { vec![operand] };
        self.parts(value, inside).flat_map(each).collect()
    }

    /// A pure instruction on its [operands](Self::operands). If it is `speculative`, the result is defined for all
    /// operands, and is the instruction's wherever that is defined.
    pub fn operation<T: Clone>(&self, value: ValueId, operands: Vec<Expr<T>>, speculative: bool) -> Expr<T> {
        self.tree(value, false, &mut operands.into_iter(), speculative)
    }

    fn tree<T: Clone>(
        &self,
        value: ValueId,
        inside: bool,
        leaves: &mut dyn Iterator<Item = Expr<T>>,
        speculative: bool,
    ) -> Expr<T> {
        let each =
            |(operand, fused)| if fused { Some(self.tree(operand, true, leaves, speculative)) } else { leaves.next() };
        let (instruction, operands) = (&self.ssa.function[value], self.parts(value, inside).filter_map(each).collect());
        operation(&instruction.op, instruction.ty.unwrap_or(Type::U8), operands, speculative)
    }
}

/// The zero of any type.
pub(super) fn zero<T>(ty: Type) -> Expr<T> {
    Expr::Constant(Constant::from_bits(ty, 0))
}

/// An operation that wraps if it is on integers, whatever their sign.
pub(super) fn wrapping<T>(op: BinaryOp, left: Expr<T>, right: Expr<T>) -> Expr<T> {
    let ty = left.ty();
    let bits = if ty.is_float() { ty } else { ty.with_sign(false) };
    left.convert(bits).binary(op, right.convert(bits)).convert(ty)
}

fn operation<T: Clone>(op: &Op, ty: Type, operands: Vec<Expr<T>>, speculative: bool) -> Expr<T> {
    use BinaryOp::*;
    if let Op::Math(function, _) = op {
        return Expr::Call(*function, operands);
    }
    let mut operands = operands.into_iter();
    let mut next = || operands.next().unwrap_or(zero(ty));
    let (first, second, third) = (next(), next(), next());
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
