//! The edges between blocks, and between values and their users. Blocks that no path reaches are left out.

use super::{BlockId, Function, ValueId};

/// The control-flow graph.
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
            *targets = targets.drain(..).collect::<indexmap::IndexSet<_>>().into_iter().collect();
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

    /// In the order of the terminator, each once.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block.0]
    }

    /// In block order, each once.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.0]
    }

    /// The reachable blocks in reverse postorder; the first target of a branch comes before the second.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }
}

/// Something that has operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum User {
    /// An instruction.
    Instruction(ValueId),
    /// The end of a block.
    Terminator(BlockId),
}

/// Definitions and uses.
pub struct Uses {
    blocks: Vec<Option<BlockId>>,
    users: Vec<Vec<User>>,
}

impl Uses {
    /// Those of `function`.
    pub fn new(function: &Function, graph: &Graph) -> Uses {
        let (mut blocks, mut users) = (vec![None; function.values.len()], vec![Vec::new(); function.values.len()]);
        for &block in graph.order() {
            for &value in &function[block].instructions {
                blocks[value.0] = Some(block);
                function[value].op.operands().iter().for_each(|used| users[used.0].push(User::Instruction(value)));
            }
            function[block].terminator.operands().iter().for_each(|used| users[used.0].push(User::Terminator(block)));
        }
        users.iter_mut().for_each(Vec::dedup);
        Uses { blocks, users }
    }

    /// The block that holds an instruction.
    pub fn block(&self, value: ValueId) -> Option<BlockId> {
        self.blocks[value.0]
    }

    /// The block that holds a user.
    pub fn place(&self, user: User) -> BlockId {
        match user {
            User::Instruction(value) => self.blocks[value.0].expect("every user is in a block"),
            User::Terminator(block) => block,
        }
    }

    /// In reverse postorder, each once.
    pub fn users(&self, value: ValueId) -> &[User] {
        &self.users[value.0]
    }
}
