//! The acyclic graph of one loop's body, or of a whole region, in which each inner loop is one node.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::area::Area;
use crate::ssa::{BlockId, LoopId, Op};

/// How many copies of a block one statement may hold, on average, where branches share their targets.
const MAX_COPIES: usize = 4;

/// How deep the branches of one statement may be nested.
const MAX_NESTING: usize = 32;

/// A node is named by its block, or by its loop's header. Back edges and exits lead to no node.
pub(super) struct Level<'a> {
    area: &'a Area<'a>,
    id: Option<LoopId>,
    /// In order; the first is the entry.
    pub nodes: Vec<BlockId>,
    /// Immediate post-dominators.
    joins: BTreeMap<BlockId, BlockId>,
}

impl<'a> Level<'a> {
    /// An exit counts as a path only if it leaves from a block that `is_test`. Any other clears the flags of
    /// what follows it, which can thus be laid out as if there were no such exit.
    pub fn new(area: &'a Area<'a>, id: Option<LoopId>, is_test: impl Fn(BlockId) -> bool) -> Level<'a> {
        let loops = &area.ssa.loops;
        let (first, mut rest) = match id {
            Some(id) => (loops[id].header, &loops.blocks(id)[1..]),
            None => (area.candidate.head, area.blocks.as_slice()),
        };
        let mut level = Level { area, id, nodes: vec![first], joins: BTreeMap::new() };
        while let Some(&node) = rest.first() {
            level.nodes.push(node);
            rest = &rest[loops.headed_by(node).map_or(1, |inner| loops.blocks(inner).len()).min(rest.len())..];
        }
        for &node in level.nodes.iter().rev() {
            let counts = |&target: &BlockId| id.is_none() || level.holds(target) || is_test(node);
            let targets = level
                .targets(node)
                .into_iter()
                .filter(counts)
                .map(|target| Some(target).filter(|&t| level.leads_to(t)));
            let join = targets.reduce(|one, other| {
                let (mut one, mut other) = (one?, other?);
                while one != other {
                    let earlier = if loops.position(one) < loops.position(other) { &mut one } else { &mut other };
                    *earlier = level.join(*earlier)?;
                }
                Some(one)
            });
            level.joins.extend(join.flatten().map(|join| (node, join)));
        }
        level
    }

    fn targets(&self, node: BlockId) -> Vec<BlockId> {
        match self.inner_loop(node) {
            Some(id) => self.area.ssa.loops[id].exits.iter().map(|exit| exit.1).collect(),
            None => self.area.ssa.successors(node),
        }
    }

    /// Whether a block is in this level, or in a loop inside it.
    pub fn holds(&self, block: BlockId) -> bool {
        self.id.map_or(self.area.contains(block), |id| self.area.ssa.loops.contains(id, block))
    }

    /// Whether an edge to `target` leads to a node.
    pub fn leads_to(&self, target: BlockId) -> bool {
        self.holds(target) && target != self.nodes[0]
    }

    /// The loop that a node stands for.
    pub fn inner_loop(&self, node: BlockId) -> Option<LoopId> {
        self.area.ssa.loops.headed_by(node).filter(|_| node != self.nodes[0])
    }

    /// The first node that every path from `node` comes to.
    pub fn join(&self, node: BlockId) -> Option<BlockId> {
        self.joins.get(&node).copied()
    }

    /// The blocks between a branch and its join, if one statement can hold them: they are entered only through the
    /// branch, and hold no loop, no exit from one, and nothing that stands for one.
    pub fn controlled(&self, branch: BlockId) -> Option<Vec<BlockId>> {
        let (ssa, join) = (self.area.ssa, self.join(branch));
        // Breadth first, to meet a loop soon if there is one.
        let (mut seen, mut work) = (BTreeSet::new(), VecDeque::from(ssa.successors(branch)));
        while let Some(block) = work.pop_front() {
            if self.id.is_some() && !self.holds(block) {
                return None;
            }
            if Some(block) != join && self.leads_to(block) && seen.insert(block) {
                let mut ops = ssa.function[block].instructions.iter().map(|&value| &ssa.function[value].op);
                let bulk = ops.any(|op| matches!(op, Op::Fill { .. } | Op::Copy { .. }));
                if bulk || self.inner_loop(block).is_some() || !ssa.dominators.dominates(branch, block) {
                    return None;
                }
                work.extend(ssa.successors(block));
            }
        }
        self.spend(branch, MAX_NESTING, &mut (MAX_COPIES * (seen.len() + 1)))?;
        Some(seen.into_iter().collect())
    }

    /// Takes one from `copies` for each block in the nested `if`s that spell out a branch.
    fn spend(&self, branch: BlockId, depth: usize, copies: &mut usize) -> Option<()> {
        for block in self.area.ssa.successors(branch).into_iter().flat_map(|target| self.arm(branch, target)) {
            *copies = copies.checked_sub(1)?;
            self.area.ssa.branch(block).map_or(Some(()), |_| self.spend(block, depth.checked_sub(1)?, copies))?;
        }
        Some(())
    }

    /// The blocks that every path from a branch's target to its join passes.
    pub fn arm(&self, branch: BlockId, target: BlockId) -> impl Iterator<Item = BlockId> {
        let chain = std::iter::successors(Some(target), |&block| self.join(block));
        chain.take_while(move |&block| Some(block) != self.join(branch) && self.leads_to(block))
    }
}
