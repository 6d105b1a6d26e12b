//! Choices that are a minimum or a maximum, such as the `n > 0 ? n : 0` that flang writes for each extent.
//!
//! The extractor takes a choice from before a region for a parameter of its own, and so would not know that two extents
//! are related.

use crate::arith::{BinaryOp, Type};
use crate::frontend::llvm::operations::{integer, wrapping};
use crate::ssa::{Function, Op, ValueId};

/// Turns each `a > b ? a : b` on integers into a maximum, and likewise for the other comparisons.
pub(super) fn recognize(function: &mut Function) {
    for choice in (0..function.values.len()).map(ValueId) {
        if let Some(extreme) = as_extreme(function, choice) {
            function[choice].op = extreme;
        }
    }
}

fn as_extreme(function: &Function, choice: ValueId) -> Option<Op> {
    use BinaryOp::{Ge, Gt, Le, Lt, Max, Min};
    let Op::Select(condition, then, otherwise) = function[choice].op else { return None };
    let (greater, smaller) = match function[condition].op {
        Op::Binary(Gt | Ge, _, left, right) => (left, right),
        Op::Binary(Lt | Le, _, left, right) => (right, left),
        _ => return None,
    };
    function[choice].ty.filter(|&ty| Type::is_integer(ty) && function[greater].ty == Some(ty))?;
    let same = |a, b| a == b || integer(function, a).is_some_and(|a| Some(a) == integer(function, b));
    // Where the condition holds, the maximum of its two sides is the greater one.
    let is_greater = |value: ValueId| match function[value].op {
        Op::Binary(Max, _, a, b) if same(a, greater) && same(b, smaller) => true,
        _ => same(value, greater),
    };
    let op = if is_greater(then) && same(otherwise, smaller) {
        Max
    } else if same(then, smaller) && same(otherwise, greater) {
        Min
    } else {
        return None;
    };
    Some(wrapping(op, greater, smaller))
}
