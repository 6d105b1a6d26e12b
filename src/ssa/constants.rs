//! Constant propagation, as a client of the propagator. It folds no floating-point arithmetic, whose result
//! depends on the rounding mode.

use super::{Lattice, Op, Value};
use crate::arith::{Constant, Type};

/// What is known of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    /// It is never computed.
    Never,
    /// It is always this.
    Constant(Constant),
    /// It may vary.
    Varying,
}

/// The lattice of [`Known`].
pub struct ConstantPropagation;

impl Lattice for ConstantPropagation {
    type Fact = Known;

    fn top(&self) -> Known {
        Known::Never
    }

    fn meet(&self, one: &Known, other: &Known) -> Known {
        match (*one, *other) {
            (Known::Never, fact) | (fact, Known::Never) => fact,
            (one, other) if one == other => one,
            _ => Known::Varying,
        }
    }

    fn transfer(&self, value: &Value, facts: &[Known]) -> Known {
        match value.op {
            Op::Constant(constant) => return Known::Constant(constant),
            Op::Select(condition, then, otherwise) => {
                let arm = |outcome, fact| if self.allows(&facts[condition.0], outcome) { fact } else { Known::Never };
                return self.meet(&arm(true, facts[then.0]), &arm(false, facts[otherwise.0]));
            }
            Op::Set(..) | Op::Unary(..) | Op::Binary(..) | Op::Convert(_) => {}
            _ => return Known::Varying,
        }
        let operands: Vec<_> = value.op.operands().iter().map(|operand| facts[operand.0]).collect();
        let exact = value.ty.filter(|&ty| !ty.is_float() && ty != Type::Ptr);
        let folded = match (&value.op, operands.as_slice(), exact) {
            _ if operands.contains(&Known::Never) => return Known::Never,
            (Op::Unary(op, _), [Known::Constant(a)], Some(_)) => Some(a.unary(*op)),
            (Op::Binary(op, ..), [Known::Constant(a), Known::Constant(b)], Some(_)) => a.binary(*op, *b),
            (_, [Known::Constant(a)], Some(ty)) => a.convert(ty),
            _ => None,
        };
        folded.map_or(Known::Varying, Known::Constant)
    }

    fn allows(&self, condition: &Known, outcome: bool) -> bool {
        match condition {
            Known::Never => false,
            Known::Constant(constant) => constant.is_true() == outcome,
            Known::Varying => true,
        }
    }
}
