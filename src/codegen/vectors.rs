//! What compilers can turn into vector instructions, and how wide those vectors are.

use super::{Loop, Node, Value};
use crate::Target;
use crate::arith::{BinaryOp, Constant, Math, Type};
use crate::scop::Expr;

/// Whether all that a loop does has a vector form. `roots` says whether square roots have one.
pub(super) fn has_vector_form(looped: &Loop, roots: bool) -> bool {
    let mut has_form = true;
    for node in &looped.body {
        node.visit(&mut |node| has_form &= !matches!(node, Node::For(_)));
        node.visit_exprs(&mut |expr| match expr {
            Expr::Call(Math::SQRT, _) => has_form &= roots,
            Expr::Call(function, _) => has_form &= function.is_instruction() || function.is_extremum(),
            Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) if divisor.depends_on_data() => {
                has_form &= divisor.ty().is_float()
            }
            _ => {}
        });
    }
    has_form
}

/// The lanes of the vectors that suit a loop: as many of its widest data as fit, and no more than it has iterations.
pub(super) fn width(looped: &Loop, target: &Target) -> i64 {
    let mut bytes = 4;
    for node in &looped.body {
        node.visit_exprs(&mut |expr| {
            if expr.ty().is_float() || matches!(expr, Expr::Load(..)) {
                bytes = bytes.max(expr.ty().bytes());
            }
        });
    }
    let trips = super::frame::iterations(looped).as_constant().and_then(Constant::as_integer);
    trips.map_or(i64::MAX, |trips| 1 << trips.max(1).ilog2()).min(target.lanes(bytes))
}

/// A conversion of a 64-bit integer to `F64` as one of its two halves, since gcc has no other vector form of it before
/// AVX-512. Only the final sum rounds.
pub(super) fn in_halves(value: Value) -> Value {
    match value {
        Expr::Convert(Type::F64, whole) if matches!(whole.ty(), Type::I64 | Type::U64) && whole.depends_on_data() => {
            let (ty, half) = (whole.ty(), Type::I32.with_sign(whole.ty().is_signed()));
            let high = (*whole).clone().binary(BinaryOp::Shr, Expr::integer(ty, 32)).convert(half).convert(Type::F64);
            high.binary(BinaryOp::Mul, Expr::integer(Type::F64, 1 << 32))
                .binary(BinaryOp::Add, whole.convert(Type::U32).convert(Type::F64))
        }
        value => value,
    }
}
