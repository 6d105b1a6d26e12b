//! Natural loops, and the branches that abort the program. A cycle with two entries is no loop.

use super::{BlockId, Dominators, Function, Graph, Terminator};

/// A position in [`Loops`]; an inner loop comes before those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId(pub usize);

/// The blocks that reach a back edge without passing its target.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Where every iteration starts.
    pub header: BlockId,
    /// The loop around it.
    pub parent: Option<LoopId>,
    /// The blocks that go back to the header.
    pub latches: Vec<BlockId>,
    /// The edges that leave it and do not abort, in [order](Loops::order).
    pub exits: Vec<(BlockId, BlockId)>,
}

/// The forest of loops.
pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<Option<LoopId>>,
    order: Vec<BlockId>,
    positions: Vec<usize>,
    /// For each loop, the position after its last block.
    ends: Vec<usize>,
    /// For each block, its [target that aborts](Self::abort).
    aborts: Vec<Option<BlockId>>,
    reducible: bool,
}

impl Loops {
    /// Finds the loops of `function`.
    pub fn new(function: &Function, graph: &Graph, dominators: &Dominators) -> Loops {
        let (mut loops, mut innermost) = (Vec::<Loop>::new(), vec![None; graph.size()]);
        for &header in graph.order().iter().rev() {
            let back = |block: &BlockId| dominators.dominates(header, *block);
            let latches: Vec<_> = graph.predecessors(header).iter().copied().filter(back).collect();
            if latches.is_empty() {
                continue;
            }
            let (id, mut work) = (LoopId(loops.len()), latches.clone());
            loops.push(Loop { header, parent: None, latches, exits: Vec::new() });
            innermost[header.0] = Some(id);
            while let Some(block) = work.pop() {
                match std::iter::successors(innermost[block.0], |inner| loops[inner.0].parent).last() {
                    None => {
                        innermost[block.0] = Some(id);
                        work.extend(graph.predecessors(block));
                    }
                    Some(inner) if inner != id => {
                        loops[inner.0].parent = Some(id);
                        work.extend(graph.predecessors(loops[inner.0].header));
                    }
                    Some(_) => {}
                }
            }
        }
        let mut forest = Loops {
            order: graph.order().to_vec(),
            positions: vec![usize::MAX; graph.size()],
            ends: vec![0; loops.len()],
            aborts: vec![None; graph.size()],
            reducible: true,
            loops,
            innermost,
        };
        forest.arrange(graph);
        forest.find_exits(function, graph);
        let orderly = |from, to| forest.position(from) < forest.position(to) || dominators.dominates(to, from);
        forest.reducible = graph.order().iter().all(|&from| graph.successors(from).iter().all(|&to| orderly(from, to)));
        forest
    }

    /// Gives each loop a range of positions that starts at its header's turn in reverse postorder.
    fn arrange(&mut self, graph: &Graph) {
        let mut sizes = vec![0; self.loops.len()];
        graph.order().iter().filter_map(|&block| self.innermost(block)).for_each(|id| sizes[id.0] += 1);
        for (id, looped) in self.loops.iter().enumerate() {
            if let Some(parent) = looped.parent {
                sizes[parent.0] += sizes[id];
            }
        }
        let mut top = 0;
        for &block in graph.order() {
            let mut take = |ends: &mut [usize], within: Option<LoopId>, count: usize| {
                let next = within.map_or(&mut top, |id| &mut ends[id.0]);
                *next += count;
                *next - count
            };
            if let Some(id) = self.headed_by(block) {
                self.ends[id.0] = take(&mut self.ends, self.loops[id.0].parent, sizes[id.0]);
            }
            let position = take(&mut self.ends, self.innermost[block.0], 1);
            (self.positions[block.0], self.order[position]) = (position, block);
        }
    }

    /// Finds the branches that abort, and the other edges that leave each loop.
    fn find_exits(&mut self, function: &Function, graph: &Graph) {
        // A block is fatal if the function can neither return nor loop from it.
        let mut fatal = vec![false; graph.size()];
        for &block in graph.order().iter().rev() {
            let is_fatal = |target: &BlockId| fatal[target.0];
            fatal[block.0] = match &function[block].terminator {
                Terminator::Return(_) => false,
                // A call that can only unwind.
                Terminator::Opaque { targets, .. } => targets.len() == 2 && is_fatal(&targets[0]),
                _ => graph.successors(block).iter().all(is_fatal),
            };
        }
        for block in self.order.clone() {
            if let Terminator::Branch(_, then, otherwise) = function[block].terminator {
                let targets = [then, otherwise].into_iter();
                self.aborts[block.0] = targets.filter(|_| !fatal[block.0]).find(|target| fatal[target.0]);
            }
            for &target in graph.successors(block) {
                let left: Vec<_> = self.around(block).take_while(|&id| !self.contains(id, target)).collect();
                left.into_iter().for_each(|id| self.loops[id.0].exits.push((block, target)));
            }
        }
        // A program may end after a loop. So if all the exits of a loop seem to abort, one is taken as its normal end.
        for looped in &self.loops {
            if looped.exits.iter().all(|&(from, to)| self.aborts[from.0] == Some(to)) {
                let at_latch = looped.exits.iter().find(|(from, _)| looped.latches.contains(from));
                if let Some((from, _)) = at_latch.or(looped.exits.first()) {
                    self.aborts[from.0] = None;
                }
            }
        }
        for looped in &mut self.loops {
            looped.exits.retain(|&(from, to)| self.aborts[from.0] != Some(to));
        }
    }

    /// Whether every cycle is a loop.
    pub fn is_reducible(&self) -> bool {
        self.reducible
    }

    /// The innermost loop that holds a block.
    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block.0]
    }

    /// The loops that hold a block, from the inside out.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(block), |&id| self[id].parent)
    }

    /// The loop whose header a block is.
    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost(block).filter(|&id| self[id].header == block)
    }

    /// Whether a loop, or one inside it, holds a block.
    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        (self.position(self[id].header)..self.ends[id.0]).contains(&self.position(block))
    }

    /// The blocks of a loop, in order.
    pub fn blocks(&self, id: LoopId) -> &[BlockId] {
        &self.order[self.position(self[id].header)..self.ends[id.0]]
    }

    /// The reachable blocks, with those of each loop together. Where every cycle is a loop, only back edges go
    /// against this order.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// A block's position in the [order](Self::order).
    pub fn position(&self, block: BlockId) -> usize {
        self.positions[block.0]
    }

    /// The one target of a branch from which the function can neither return nor loop, such as a failed bounds check.
    pub fn abort(&self, block: BlockId) -> Option<BlockId> {
        self.aborts[block.0]
    }
}

impl std::ops::Index<LoopId> for Loops {
    type Output = Loop;
    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.0]
    }
}
