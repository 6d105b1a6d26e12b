//! The dominator tree and its frontiers. A block that no path reaches dominates nothing, and nothing dominates it.

use std::collections::BTreeSet;
use std::ops::Range;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{BlockId, Graph};

/// A block dominates those that cannot be reached without passing it, itself included.
pub struct Dominators {
    parents: Vec<Option<BlockId>>,
    preorder: Vec<BlockId>,
    /// Each block's subtree, as positions in the preorder.
    subtrees: Vec<Range<usize>>,
    frontiers: Vec<Vec<BlockId>>,
}

impl Dominators {
    /// Finds the dominators and the dominance frontiers of `graph`.
    pub fn new(graph: &Graph) -> Dominators {
        let mut edges = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = (0..graph.size()).map(|_| edges.add_node(())).collect();
        for &block in graph.order() {
            edges.extend_with_edges(graph.successors(block).iter().map(|next| (nodes[block.0], nodes[next.0])));
        }
        let tree = simple_fast(&edges, nodes[0]);
        let parents: Vec<_> = nodes.iter().map(|&n| tree.immediate_dominator(n).map(|p| BlockId(p.index()))).collect();

        // A parent comes before its children in reverse postorder.
        let mut sizes = vec![1; graph.size()];
        for block in graph.order().iter().rev() {
            if let Some(parent) = parents[block.0] {
                sizes[parent.0] += sizes[block.0];
            }
        }
        let (mut subtrees, mut preorder) = (vec![0..0; graph.size()], graph.order().to_vec());
        for &block in graph.order() {
            let start = parents[block.0].map_or(0, |parent| subtrees[parent.0].end);
            if let Some(parent) = parents[block.0] {
                subtrees[parent.0].end += sizes[block.0];
            }
            (subtrees[block.0], preorder[start]) = (start..start + 1, block);
        }

        // A join is in the frontier of each block from a predecessor up to the join's own dominator, that one excluded.
        let mut frontiers = vec![Vec::new(); graph.size()];
        for &join in graph.order() {
            for &predecessor in graph.predecessors(join) {
                let mut runner = Some(predecessor);
                while let Some(block) =
                    runner.filter(|b| runner != parents[join.0] && frontiers[b.0].last() != Some(&join))
                {
                    frontiers[block.0].push(join);
                    runner = parents[block.0];
                }
            }
        }
        Dominators { parents, preorder, subtrees, frontiers }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.parents[block.0]
    }

    /// Whether every path to `below` passes `above`.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        !self.subtrees[below.0].is_empty() && self.subtrees[above.0].contains(&self.subtrees[below.0].start)
    }

    /// How many blocks a block dominates.
    pub fn descendants(&self, block: BlockId) -> usize {
        self.subtrees[block.0].len()
    }

    /// The nearest block that dominates both, which are reachable.
    pub fn common(&self, one: BlockId, other: BlockId) -> BlockId {
        let mut ancestors = std::iter::successors(Some(one), |&block| self.parent(block));
        ancestors.find(|&above| self.dominates(above, other)).unwrap_or(BlockId(0))
    }

    /// The reachable blocks, each followed at once by those that it dominates.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    /// A block's position in the [preorder](Self::preorder).
    pub fn position(&self, block: BlockId) -> usize {
        self.subtrees[block.0].start
    }

    /// The blocks that need a phi for something that is defined in `blocks`, in block order (Cytron et al. 1991).
    pub fn iterated_frontier(&self, blocks: impl IntoIterator<Item = BlockId>) -> BTreeSet<BlockId> {
        let (mut joins, mut work) = (BTreeSet::new(), Vec::from_iter(blocks));
        while let Some(block) = work.pop() {
            work.extend(self.frontiers[block.0].iter().filter(|&&join| joins.insert(join)));
        }
        joins
    }
}
