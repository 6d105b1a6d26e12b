//! The control-flow graph. Blocks that no path reaches are left out.

use indexmap::IndexSet;

use super::{BlockId, Function};

/// The edges between the blocks of a function.
pub struct Graph {
    successors: Vec<Vec<BlockId>>,
    predecessors: Vec<Vec<BlockId>>,
    order: Vec<BlockId>,
}

impl Graph {
    /// The graph of `function`.
    pub fn new(function: &Function) -> Graph {
        Graph::of(function.blocks.iter().map(|block| block.terminator.targets()).collect())
    }

    /// The graph that has these successors for each block, and is entered at block 0.
    pub fn of(mut successors: Vec<Vec<BlockId>>) -> Graph {
        for targets in &mut successors {
            *targets = IndexSet::<_>::from_iter(targets.drain(..)).into_iter().collect();
        }
        let mut reached = vec![false; successors.len()];
        let (mut order, mut path) = (Vec::new(), vec![(BlockId(0), successors[0].iter().rev())]);
        reached[0] = true;
        while let Some((block, rest)) = path.last_mut() {
            if let Some(&next) = rest.find(|next| !reached[next.0]) {
                reached[next.0] = true;
                path.push((next, successors[next.0].iter().rev()));
            } else {
                order.push(*block);
                path.pop();
            }
        }
        order.reverse();
        let mut predecessors = vec![Vec::new(); successors.len()];
        for (block, targets) in successors.iter().enumerate().filter(|&(block, _)| reached[block]) {
            targets.iter().for_each(|target| predecessors[target.0].push(BlockId(block)));
        }
        Graph { successors, predecessors, order }
    }

    /// The number of blocks, reachable or not.
    pub fn size(&self) -> usize {
        self.successors.len()
    }

    /// The successors of a block in the order of its terminator, each once.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block.0]
    }

    /// The reachable predecessors of a block in block order, each once.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.0]
    }

    /// The reachable blocks in reverse postorder; the first target of a branch comes before the second.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }
}
