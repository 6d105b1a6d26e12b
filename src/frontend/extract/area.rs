//! The blocks of a candidate, and whether a region may hold what is in them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Candidate, Named, Result, refuse};
use crate::ssa::{Analyses, BlockId, Op, Terminator, User, ValueId, VariableId};

/// The deepest nest of loops.
pub const MAX_DEPTH: usize = 16;

/// A candidate that has one entry and one exit, and only instructions that can be modelled.
pub(super) struct Area<'a> {
    pub ssa: &'a Analyses,
    pub candidate: &'a Candidate<'a>,
    /// In [order](crate::ssa::Loops::order).
    pub blocks: Vec<BlockId>,
    members: BTreeSet<BlockId>,
    /// The variables that it sets.
    pub written: BTreeSet<VariableId>,
    /// How often it makes each undefined, as a declaration or a lifetime marker does.
    pub declared: BTreeMap<VariableId, usize>,
}

impl<'a> Area<'a> {
    pub fn new(ssa: &'a Analyses, candidate: &'a Candidate<'a>) -> Result<Area<'a>> {
        let blocks = between(ssa, candidate.head, candidate.exit)?;
        let members = blocks.iter().copied().collect();
        let mut area = Area { ssa, candidate, blocks, members, written: BTreeSet::new(), declared: BTreeMap::new() };
        for value in area.instructions().collect::<Vec<_>>() {
            match &ssa.function[value].op {
                &Op::Set(variable, source) => {
                    area.written.insert(variable);
                    if ssa.function[source].op == Op::Undefined {
                        *area.declared.entry(variable).or_default() += 1;
                    }
                }
                Op::Opaque { operands, .. } if !operands.iter().all(|&saved| area.holds(saved)) => {
                    return refuse(area.line(value), "it frees stack space from before the region");
                }
                _ => {}
            }
        }
        for &block in &area.blocks {
            if ssa.loops.around(block).take_while(|&id| area.contains(ssa.loops[id].header)).nth(MAX_DEPTH).is_some() {
                return refuse(line_of(ssa, block), format!("loops are nested more than {MAX_DEPTH} deep"));
            }
        }
        Ok(area)
    }

    pub fn contains(&self, block: BlockId) -> bool {
        self.members.contains(&block)
    }

    /// Whether a value is one of its instructions.
    pub fn holds(&self, value: ValueId) -> bool {
        self.ssa.uses.block(value).is_some_and(|block| self.contains(block))
    }

    /// The instructions that can run, in order.
    pub fn instructions(&self) -> impl Iterator<Item = ValueId> {
        let running = self.blocks.iter().filter(|&&block| self.ssa.constants.runs(block));
        running.flat_map(|&block| self.ssa.function[block].instructions.iter().copied())
    }

    /// Whether an edge from this block belongs to the region.
    pub fn branches_from(&self, block: BlockId) -> bool {
        self.contains(block) || block == self.candidate.head
    }

    /// The users of a value that are not in the region.
    pub fn later_users(&self, value: ValueId) -> impl Iterator<Item = User> {
        self.ssa.uses.users(value).iter().copied().filter(|&user| !self.contains(self.ssa.uses.place(user)))
    }

    /// The line of an instruction, or else of its block.
    pub fn line(&self, value: ValueId) -> Option<u32> {
        self.ssa.function[value].line.or_else(|| line_of(self.ssa, self.ssa.uses.block(value)?))
    }

    /// How the host refers, on entry, to a value from before the region.
    pub fn name_of(&self, value: ValueId) -> Option<Named> {
        let Analyses { function, variables, dominators, .. } = self.ssa;
        let held = variables.owner(value).filter(|&id| variables.at_end(id, self.candidate.head, dominators) == value);
        let hosted = function[value].host.as_ref().map(|_| Named::Value(value));
        held.map(Named::Variable).into_iter().chain(hosted).find(|&name| (self.candidate.visible)(name))
    }
}

/// The first line that a block has.
pub(super) fn line_of(ssa: &Analyses, block: BlockId) -> Option<u32> {
    let block = &ssa.function[block];
    block.line.or_else(|| block.instructions.iter().find_map(|&value| ssa.function[value].line))
}

/// The blocks that follow `head` until `exit`, in order, if a region may hold them.
pub(super) fn between(ssa: &Analyses, head: BlockId, exit: BlockId) -> Result<Vec<BlockId>> {
    let (mut seen, mut work) = (BTreeSet::from([exit]), vec![head]);
    if !ssa.constants.runs(head) {
        return refuse(line_of(ssa, head), "it never runs");
    }
    while let Some(block) = work.pop() {
        let line = line_of(ssa, block);
        match &ssa.function[block].terminator {
            Terminator::Jump(_) | Terminator::Branch(..) => {}
            Terminator::Opaque { what, .. } => return refuse(line, format!("{what} cannot be modelled")),
            Terminator::Return(_) | Terminator::Unreachable => return refuse(line, "control leaves it early"),
        }
        for next in ssa.successors(block).into_iter().filter(|&next| next != exit) {
            let backward = ssa.loops.position(next) <= ssa.loops.position(block);
            if next == head || !ssa.dominators.dominates(head, next) {
                return refuse(line, "control leaves it early, or enters it from the side");
            } else if backward && !ssa.dominators.dominates(next, block) {
                return refuse(line, "a loop has two entries");
            } else if seen.insert(next) {
                admit(ssa, next)?;
                work.push(next);
            }
        }
    }
    seen.remove(&exit);
    for &block in &seen {
        if ssa.graph.predecessors(block).iter().any(|from| *from != head && !seen.contains(from)) {
            return refuse(line_of(ssa, block), "control enters it from the side");
        }
    }
    let mut blocks = Vec::from_iter(seen);
    blocks.sort_by_key(|&block| ssa.loops.position(block));
    Ok(blocks)
}

/// Whether a region may hold the instructions of a block.
pub(super) fn admit(ssa: &Analyses, block: BlockId) -> Result<()> {
    for &value in ssa.function[block].instructions.iter().filter(|_| ssa.constants.runs(block)) {
        let value = &ssa.function[value];
        let line = value.line.or_else(|| line_of(ssa, block));
        let untyped = value.op.operands().iter().any(|&operand| ssa.function[operand].ty.is_none());
        let yields = value.op.is_pure() || matches!(value.op, Op::Load(_) | Op::Phi(_));
        match &value.op {
            Op::Call(name, _) => return refuse(line, format!("the call of `{name}` may have side effects")),
            // These two bracket a variable-length array, which becomes scratch storage.
            Op::Opaque { what, .. } if what == "`llvm.stacksave`" || what == "`llvm.stackrestore`" => {}
            Op::Opaque { what, .. } => return refuse(line, format!("{what} cannot be modelled")),
            _ if untyped || yields && value.ty.is_none() => return refuse(line, "a type cannot be modelled"),
            _ => {}
        }
    }
    Ok(())
}
