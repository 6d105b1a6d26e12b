//! Runs a function on integers, before or after its variables are promoted.

use crate::arith::{BinaryOp, Constant};
use crate::ssa::{BlockId, Function, Op, Terminator, ValueId};
use fastrand::Rng;

const MAX_BLOCKS: usize = 150;

pub enum Event {
    /// Control passes from a block to the next.
    Edge(BlockId, BlockId),
    /// An instruction other than a phi has run.
    Ran(BlockId, ValueId),
}

/// Shows each event to `watch`, with the latest result of every value. Stops at undefined behaviour.
pub fn run(function: &Function, seed: u64, mut watch: impl FnMut(Event, &[Option<Constant>])) -> Option<()> {
    let mut rng = Rng::with_seed(seed);
    let first = |value: &crate::ssa::Value| match value.op {
        Op::Constant(constant) => Some(constant),
        Op::External(_) => Some(Constant::integer(value.ty?, rng.i128(-1..7))),
        _ => None,
    };
    let mut values: Vec<_> = function.values.iter().map(first).collect();
    let (mut variables, mut block) = (vec![None; function.variables.len()], BlockId(0));
    for _ in 0..MAX_BLOCKS {
        for &value in &function[block].instructions {
            values[value.0] = match function[value].op {
                Op::Phi(_) => continue,
                Op::Get(variable) => variables[variable.0],
                Op::Set(variable, source) => Some(*variables[variable.0].insert(values[source.0]?)),
                Op::Convert(a) => values[a.0]?.convert(function[value].ty?),
                Op::Unary(op, a) => Some(values[a.0]?.unary(op)),
                Op::Select(condition, a, b) => values[if values[condition.0]?.is_true() { a } else { b }.0],
                Op::Binary(op, promise, a, b) => Some(binary(op, promise.signed, values[a.0]?, values[b.0]?)?),
                ref op => panic!("{op:?}"),
            };
            watch(Event::Ran(block, value), &values);
        }
        let next = match function[block].terminator {
            Terminator::Jump(next) => next,
            Terminator::Branch(condition, then, _) if values[condition.0]?.is_true() => then,
            Terminator::Branch(_, _, otherwise) => otherwise,
            _ => return Some(()),
        };
        watch(Event::Edge(block, next), &values);
        let old = values.clone();
        for &phi in &function[next].instructions {
            if let Op::Phi(incoming) = &function[phi].op {
                values[phi.0] = old[incoming.iter().find(|edge| edge.0 == block).unwrap().1.0];
            }
        }
        block = next;
    }
    None
}

fn binary(op: BinaryOp, exact: bool, left: Constant, right: Constant) -> Option<Constant> {
    let (result, a, b) = (left.binary(op, right)?, left.as_integer()?, right.as_integer()?);
    let ideal = match op {
        BinaryOp::Add if exact => a + b,
        BinaryOp::Sub if exact => a - b,
        BinaryOp::Mul if exact => a * b,
        BinaryOp::Shl if exact => a << b,
        _ => return Some(result),
    };
    (result.as_integer() == Some(ideal)).then_some(result)
}
