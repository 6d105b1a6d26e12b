//! Where each value is defined and used. Blocks that no path reaches are left out.

use super::{BlockId, Function, Graph, ValueId};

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
    /// Finds the definitions and uses in `function`.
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

    /// The users of a value in reverse postorder, each once.
    pub fn users(&self, value: ValueId) -> &[User] {
        &self.users[value.0]
    }
}
