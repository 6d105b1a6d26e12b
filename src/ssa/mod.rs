//! A small SSA form, and the classical analyses on it.
//!
//! Each analysis is a finished value that is built from a [`Function`] and the analyses that it names.
//! [`Analyses`] builds them all, except [`Evolution`], whose answers depend on what is taken as fixed.

mod constants;
mod dominators;
mod evolution;
mod graph;
mod ir;
mod loops;
mod memory;
mod objects;
mod polynomial;
mod print;
mod propagate;
mod symbolic;
#[cfg(test)]
mod tests;
mod uses;
mod variables;

use std::collections::BTreeMap;
use std::sync::OnceLock;

pub use constants::{ConstantPropagation, Known};
pub use dominators::Dominators;
pub use evolution::Evolution;
pub use graph::Graph;
pub use ir::*;
pub use loops::{LoopId, Loops};
pub use memory::{MemoryAccess, MemorySsa};
pub use objects::Object;
pub use polynomial::{Atom, Polynomial};
pub use propagate::{Lattice, Propagation};
pub use uses::{User, Uses};
pub use variables::Variables;

use crate::arith::Constant;

/// The most edges that a [fork](Analyses::fork) tells apart.
const MAX_EDGES: usize = 16;

/// Predecessors of a block, each with the value that arrives from it.
pub type Edges<T> = Vec<(BlockId, T)>;

/// A function and its analyses.
pub struct Analyses {
    /// The function with phis for its variables. Every id of the original keeps its meaning.
    pub function: Function,
    /// Its edges.
    pub graph: Graph,
    /// Its dominator tree.
    pub dominators: Dominators,
    /// Its loops.
    pub loops: Loops,
    /// What became of its variables.
    pub variables: Variables,
    /// Where each value is defined and used.
    pub uses: Uses,
    /// The values that are constant, and the blocks that can run.
    pub constants: Propagation<Known>,
    /// The stores that each load may see.
    pub memory: MemorySsa,
    /// The [accessors](Self::accessors()) of each local or exclusive object, found when they are first asked for.
    accessors: BTreeMap<ValueId, OnceLock<Option<Vec<ValueId>>>>,
}

impl Analyses {
    /// Runs every analysis that concerns the whole function, which has at least one block.
    pub fn new(mut function: Function) -> Analyses {
        let graph = Graph::new(&function);
        let dominators = Dominators::new(&graph);
        let loops = Loops::new(&function, &graph, &dominators);
        let variables = Variables::promote(&mut function, &graph, &dominators);
        let memory = MemorySsa::new(&function, &graph, &dominators);
        memory.forward_global_stores(&mut function);
        let uses = Uses::new(&function, &graph);
        let constants = Propagation::new(&function, &uses, &ConstantPropagation);
        let accessors = BTreeMap::new();
        let ssa = Analyses { function, graph, dominators, loops, variables, uses, constants, memory, accessors };
        Analyses { accessors: ssa.private_objects(), ..ssa }
    }

    /// The constant that a value is whenever it is computed.
    pub fn constant(&self, value: ValueId) -> Option<Constant> {
        if let Known::Constant(constant) = self.constants[value] { Some(constant) } else { None }
    }

    /// Where control goes after a block, unless the program [aborts](Loops::abort).
    pub fn successors(&self, block: BlockId) -> Vec<BlockId> {
        let abort = self.loops.abort(block);
        self.graph.successors(block).iter().copied().filter(|&next| Some(next) != abort).collect()
    }

    /// The [exits](Loop::exits) of a loop, without those from blocks that never run.
    pub fn exits(&self, id: LoopId) -> Vec<(BlockId, BlockId)> {
        self.loops[id].exits.iter().copied().filter(|&(from, _)| self.constants.runs(from)).collect()
    }

    /// The condition and targets of a block that has two [successors](Self::successors).
    pub fn branch(&self, block: BlockId) -> Option<(ValueId, BlockId, BlockId)> {
        match self.function[block].terminator {
            Terminator::Branch(condition, then, otherwise)
                if then != otherwise && self.loops.abort(block).is_none() =>
            {
                Some((condition, then, otherwise))
            }
            _ => None,
        }
    }

    /// The condition that tells edges into `join` apart, with those that follow when it holds and when it fails.
    pub fn fork<T: Clone>(&self, join: BlockId, edges: &[(BlockId, T)]) -> Option<(ValueId, [Edges<T>; 2])> {
        let sources = Some(edges).filter(|edges| edges.len() <= MAX_EDGES)?.iter().map(|edge| edge.0);
        let tree = &self.dominators;
        let fork = sources.reduce(|one, other| tree.common(one, other))?;
        let (condition, then, otherwise) = self.branch(fork)?;
        let sides: [Vec<_>; 2] = [then, otherwise].map(|target| {
            let mut entries = self.graph.predecessors(target).iter();
            let owned = target != join && entries.all(|&from| from == fork || tree.dominates(target, from));
            let follows = |from| if from == fork { target == join } else { owned && tree.dominates(target, from) };
            edges.iter().filter(|edge| follows(edge.0)).cloned().collect()
        });
        let repeats = self.loops.innermost(fork).is_some_and(|id| !self.loops.contains(id, join));
        let parted = sides.iter().all(|side| !side.is_empty()) && sides[0].len() + sides[1].len() == edges.len();
        (parted && !repeats).then_some((condition, sides))
    }

    /// The phis of a block with what they take from each predecessor.
    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = (ValueId, &[(BlockId, ValueId)])> {
        self.function[block].instructions.iter().filter_map(|&value| match &self.function[value].op {
            Op::Phi(incoming) => Some((value, incoming.as_slice())),
            _ => None,
        })
    }
}
