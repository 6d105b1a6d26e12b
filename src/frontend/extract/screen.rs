//! Quick looks at a candidate, which refuse it before any work on a model.

use std::collections::BTreeSet;

use super::area::{Area, line_of};
use super::{Result, refuse};
use crate::arith::{BinaryOp, Math, Type};
use crate::ssa::{BlockId, Op, ValueId};

/// The operations from which a single loop is worth a model, whatever they are.
const LONG_BODY: usize = 8;

/// Refuses a floating-point sum or product over a loop that the compiler is told to vectorize. LLVM then computes
/// it in parts, and new code could not give the same bits.
pub(super) fn refuse_vectorized_reductions(area: &Area) -> Result<()> {
    let ssa = area.ssa;
    let forced = area.blocks.iter().filter(|&&block| ssa.function[block].forces_vectors);
    for id in forced.filter_map(|&block| ssa.loops.innermost(block)) {
        let header = ssa.loops[id].header;
        if area.candidate.semantics.reassociates || !area.contains(header) {
            continue;
        }
        let carried = ssa.phis(header).map(|(phi, _)| phi).filter(|&phi| is_float(area, phi));
        let mut copies: BTreeSet<_> = carried.collect();
        for &value in ssa.loops.blocks(id).iter().flat_map(|&block| &ssa.function[block].instructions) {
            match &ssa.function[value].op {
                op if !op.operands().iter().any(|operand| copies.contains(operand)) => {}
                Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..) | Op::Math(Math::MUL_ADD, _) => {
                    return refuse(area.line(value), "a pragma lets the compiler regroup this floating-point sum");
                }
                Op::Convert(_) | Op::Set(..) | Op::Phi(_) | Op::Select(..) => _ = copies.insert(value),
                _ => {}
            }
        }
    }
    Ok(())
}

/// Refuses loops that only copy or fill, and single loops that the compiler serves as well as new code would.
pub(super) fn skip_plain_loops(area: &Area, has_threads: bool) -> Result<()> {
    let (ssa, steering) = (area.ssa, steering(area));
    let depth = |block: BlockId| ssa.loops.around(block).take_while(|&id| area.contains(ssa.loops[id].header)).count();
    let in_loops = area.instructions().filter(|&value| ssa.uses.block(value).is_some_and(|block| depth(block) > 0));
    let (mut operations, mut has_floats, mut is_costly) = (0, false, false);
    for value in in_loops.filter(|value| !steering.contains(value)) {
        match ssa.function[value].op {
            Op::Math(..) => (has_floats, is_costly) = (true, true),
            Op::Binary(op, _, left, _) if is_float(area, left) => {
                (has_floats, is_costly) = (true, is_costly || op == BinaryOp::Div)
            }
            Op::Binary(op, _, left, right) => {
                let may_count = op.is_comparison() || matches!(op, BinaryOp::Add | BinaryOp::Sub);
                if may_count && !is_loaded(area, left) && !is_loaded(area, right) {
                    continue;
                }
            }
            _ => continue,
        }
        operations += 1;
    }
    let is_promising = match area.blocks.iter().any(|&block| depth(block) > 1) {
        true => operations > 0,
        false if has_floats => has_threads || is_costly || operations >= LONG_BODY,
        false => has_threads && operations >= LONG_BODY,
    };
    let first = area.blocks.iter().find_map(|&block| line_of(ssa, block));
    if is_promising { Ok(()) } else { refuse(first, "it computes too little to gain") }
}

/// The integers that go into addresses, lengths and the exits of loops.
fn steering(area: &Area) -> BTreeSet<ValueId> {
    let (ssa, mut found) = (area.ssa, BTreeSet::new());
    let exits = area.blocks.iter().filter_map(|&block| ssa.loops.headed_by(block)).flat_map(|id| ssa.exits(id));
    let mut work: Vec<_> = exits.filter_map(|(test, _)| Some(ssa.branch(test)?.0)).collect();
    for value in area.instructions() {
        match ssa.function[value].op {
            Op::Offset { index, stride, .. } => work.extend([index, stride]),
            Op::Fill { bytes, .. } | Op::Copy { bytes, .. } => work.push(bytes),
            _ => {}
        }
    }
    while let Some(value) = work.pop() {
        let op = &ssa.function[value].op;
        if (op.is_pure() || matches!(op, Op::Phi(_)))
            && area.holds(value)
            && !is_float(area, value)
            && found.insert(value)
        {
            work.extend(op.operands());
        }
    }
    found
}

fn is_float(area: &Area, value: ValueId) -> bool {
    area.ssa.function[value].ty.is_some_and(Type::is_float)
}

/// Whether the region loads a value, or one of which it is a copy.
fn is_loaded(area: &Area, mut value: ValueId) -> bool {
    while let Op::Convert(source) | Op::Set(_, source) = area.ssa.function[value].op {
        value = source;
    }
    area.holds(value) && matches!(area.ssa.function[value].op, Op::Load(_))
}
