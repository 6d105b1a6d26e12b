//! Ways out of a nest of loops that only bad data takes, as in `if (gap == 0) return -1;`.
//!
//! Compilers send such a `return` through the ends of the loops around it, with flags that say to go on leaving. The view
//! shows a branch to a block that never returns instead. The guard of a region then tests that no iteration takes it.

use std::collections::{BTreeMap, BTreeSet};

use super::Substitute;
use crate::arith::Constant;
use crate::ssa::{Analyses, BlockId, Function, Graph, LoopId, Op, Terminator, ValueId};

/// The most blocks between a branch and the end of the function.
const MAX_WAY: usize = 24;

/// Cuts off each way out, except those whose conditions are to be `kept`.
pub(super) fn make_aborts(function: &mut Function, kept: &BTreeSet<ValueId>) -> Vec<Substitute> {
    if !function.values.iter().any(|value| value.ty.is_some_and(|ty| ty.is_float())) {
        return Vec::new();
    }
    let (ssa, mut substitutes) = (Analyses::new(function.clone()), Vec::new());
    for &block in ssa.loops.order() {
        let Some((nest, (condition, then, otherwise))) = ssa.loops.around(block).last().zip(ssa.branch(block)) else {
            continue;
        };
        let leaves = |&(target, outcome): &(BlockId, bool)| only_returns(&ssa, (block, target), (condition, outcome));
        if !kept.contains(&condition)
            && !ssa.loops[nest].latches.contains(&block)
            && tests_data(&ssa, condition, nest)
            && let Some((_, outcome)) = [(then, true), (otherwise, false)].into_iter().find(leaves)
        {
            let abort = function.add_block("abort");
            let (then, otherwise) = if outcome { (abort, otherwise) } else { (then, abort) };
            function[block].terminator = Terminator::Branch(condition, then, otherwise);
            settle(function, ssa.loops.blocks(nest), block, (condition, !outcome), &ssa);
            let blocks = vec![block, ssa.loops[nest].header];
            substitutes.push((nest, Substitute { value: condition, blocks, needs_guard: true }));
        }
    }
    let nests: BTreeSet<_> = substitutes.iter().map(|(nest, _)| *nest).collect();
    nests.into_iter().for_each(|nest| fold(function, ssa.loops.blocks(nest)));
    substitutes.into_iter().map(|(_, substitute)| substitute).collect()
}

/// Whether a condition compares what the nest loads, computes in floating point or allocates.
fn tests_data(ssa: &Analyses, condition: ValueId, nest: LoopId) -> bool {
    let is_inside = |value| ssa.uses.block(value).is_some_and(|block| ssa.loops.contains(nest, block));
    let is_data = |operand: ValueId| match &ssa.function[operand] {
        value if matches!(value.op, Op::Load(_) | Op::Call(..)) || value.ty.is_some_and(|ty| ty.is_float()) => true,
        value => value.op.is_pure() && value.op.operands().iter().any(|&it| matches!(ssa.function[it].op, Op::Load(_))),
    };
    let op = &ssa.function[condition].op;
    let negated = if let Op::Unary(_, operand) = op { &ssa.function[*operand].op } else { op };
    is_inside(condition) && negated.is_pure() && negated.operands().into_iter().any(is_data)
}

/// Whether the function certainly returns after an edge, with no further iteration of any loop.
fn only_returns(
    ssa: &Analyses,
    (mut from, mut block): (BlockId, BlockId),
    (condition, outcome): (ValueId, bool),
) -> bool {
    let (function, mut known) = (&ssa.function, BTreeMap::from([(condition, Constant::from(outcome))]));
    for _ in 0..MAX_WAY {
        if ssa.loops.headed_by(block).is_some() {
            return false;
        }
        for &value in &function[block].instructions {
            let result = evaluate(function, value, |it| it == from, |it| known.get(&it).copied());
            known.extend(result.map(|result| (value, result)));
        }
        let next = match &function[block].terminator {
            Terminator::Return(_) => return true,
            terminator => target(terminator, |it| known.get(&it).copied().or_else(|| ssa.constant(it))),
        };
        let Some(next) = next else { return false };
        (from, block) = (block, next);
    }
    false
}

/// The constant that an instruction gives, if its block is entered only from those that `may_precede` it.
fn evaluate(
    function: &Function,
    value: ValueId,
    may_precede: impl Fn(BlockId) -> bool,
    known: impl Fn(ValueId) -> Option<Constant>,
) -> Option<Constant> {
    let of = |operand: ValueId| {
        if let Op::Constant(constant) = function[operand].op { Some(constant) } else { known(operand) }
    };
    match function[value].op {
        Op::Phi(ref edges) => {
            let all = edges.iter().filter(|edge| may_precede(edge.0)).map(|edge| of(edge.1));
            all.reduce(|one, other| one.filter(|_| one == other))?
        }
        Op::Select(test, then, otherwise) => of(if of(test)?.is_true() { then } else { otherwise }),
        Op::Convert(operand) => of(operand)?.convert(function[value].ty?),
        Op::Unary(op, operand) => Some(of(operand)?.unary(op)),
        Op::Binary(op, _, left, right) => of(left)?.binary(op, of(right)?),
        _ => None,
    }
}

/// The only block that a terminator can go to.
fn target(terminator: &Terminator, known: impl Fn(ValueId) -> Option<Constant>) -> Option<BlockId> {
    match *terminator {
        Terminator::Jump(next) => Some(next),
        Terminator::Branch(test, then, otherwise) => Some(if known(test)?.is_true() { then } else { otherwise }),
        _ => None,
    }
}

/// Puts the one outcome that a branch has left in the place of its condition, in the blocks of `nest` that follow it.
fn settle(
    function: &mut Function,
    nest: &[BlockId],
    branch: BlockId,
    (condition, outcome): (ValueId, bool),
    ssa: &Analyses,
) {
    let constant = function.constant(outcome.into());
    let follows = |block: BlockId| ssa.dominators.dominates(branch, block);
    for &block in nest {
        for value in function[block].instructions.clone() {
            match &mut function[value].op {
                Op::Phi(edges) => edges
                    .iter_mut()
                    .filter(|edge| edge.1 == condition && follows(edge.0))
                    .for_each(|it| it.1 = constant),
                op if block != branch && follows(block) => {
                    *op = op.map_operands(|operand| if operand == condition { constant } else { operand })
                }
                _ => {}
            }
        }
    }
}

/// Takes the choices that are now made out of a nest, and the edges that are gone out of all phis.
fn fold(function: &mut Function, nest: &[BlockId]) {
    let mut known = BTreeMap::new();
    for &block in nest {
        let graph = Graph::new(function);
        for value in function[block].instructions.clone() {
            let result =
                evaluate(function, value, |it| graph.predecessors(block).contains(&it), |it| known.get(&it).copied());
            known.extend(result.map(|result| (value, result)));
            if let Op::Select(test, then, otherwise) = function[value].op
                && let Some(test) =
                    if let Op::Constant(it) = function[test].op { Some(it) } else { known.get(&test).copied() }
            {
                function[value].op = Op::Convert(if test.is_true() { then } else { otherwise });
            }
        }
        if let Some(next) = target(&function[block].terminator, |it| known.get(&it).copied()) {
            function[block].terminator = Terminator::Jump(next);
        }
    }
    let graph = Graph::new(function);
    for &block in graph.order() {
        for value in function[block].instructions.clone() {
            if let Op::Phi(edges) = &mut function[value].op {
                edges.retain(|edge| graph.predecessors(block).contains(&edge.0));
            }
        }
    }
}
