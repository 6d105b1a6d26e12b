//! Small `switch`es as chains of branches. Compilers make them of `if (i == 0) ... else if (i == 1) ...`.

use crate::arith::{BinaryOp, Type};
use crate::ssa::{BlockId, Function, NoWrap, Op, Terminator, ValueId};

/// A `switch` with more cases stays opaque.
const MAX_CASES: usize = 8;

/// What an opaque terminator is called whose operands are a value and its cases, and whose targets are the default
/// and the block for each case.
pub(crate) const SWITCH: &str = "`switch`";

/// The function with a branch for each case. The blocks that this takes come after all others.
pub(super) fn without_switches(function: &Function) -> Function {
    let mut lowered = function.clone();
    for (id, block) in function.blocks.iter().enumerate() {
        if let Terminator::Opaque { what, operands, targets } = &block.terminator
            && let [value, cases @ ..] = &operands[..]
            && what == SWITCH
            && (1..=MAX_CASES).contains(&cases.len())
            && function[*value].ty.is_some_and(Type::is_integer)
        {
            lower(&mut lowered, BlockId(id), *value, cases, targets);
        }
    }
    lowered
}

fn lower(function: &mut Function, block: BlockId, value: ValueId, cases: &[ValueId], targets: &[BlockId]) {
    let (name, line) = (function[block].name.clone(), function[block].line);
    let mut chain = vec![block];
    chain.extend(cases[1..].iter().map(|_| function.add_block(&name)));
    for (position, &case) in cases.iter().enumerate() {
        let (here, next) = (chain[position], *chain.get(position + 1).unwrap_or(&targets[0]));
        let test = function.append(here, Op::Binary(BinaryOp::Eq, NoWrap::default(), value, case), Some(Type::Bool));
        (function[here].terminator, function[here].line) =
            (Terminator::Branch(test, targets[position + 1], next), line);
        function[test].line = line;
    }
    for &target in targets {
        let leads_there = |from: &BlockId| function[*from].terminator.targets().contains(&target);
        let sources: Vec<_> = chain.iter().copied().filter(leads_there).collect();
        for phi in function[target].instructions.clone() {
            let Op::Phi(incoming) = &mut function[phi].op else { break };
            if let Some(&(_, value)) = incoming.iter().find(|(from, _)| *from == block) {
                incoming.retain(|(from, _)| !chain.contains(from));
                incoming.extend(sources.iter().map(|&from| (from, value)));
            }
        }
    }
}
