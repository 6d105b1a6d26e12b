//! Memory SSA: all of memory as one variable, which every store and call defines.
//!
//! Definitions and phis are numbered in block order, after the state on entry, which is 0. Nothing here knows
//! which addresses may be equal: whoever walks says which definitions matter.

use std::collections::{BTreeMap, BTreeSet};

use super::{BlockId, Dominators, Function, Graph, Op, Provenance, ValueId};

/// A state of memory. The numbers in it are positions in [`MemorySsa::accesses`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MemoryAccess {
    /// The state in which the function is entered.
    Entry,
    /// The state that an instruction of a block leaves.
    Definition(BlockId, ValueId),
    /// The state at the start of a block, from that of each predecessor in block order.
    Phi(BlockId, Vec<(BlockId, usize)>),
}

/// The states of memory, and the one that each instruction finds.
pub struct MemorySsa {
    accesses: Vec<MemoryAccess>,
    before: BTreeMap<ValueId, usize>,
}

impl MemorySsa {
    /// Builds the memory SSA of `function`.
    pub fn new(function: &Function, graph: &Graph, dominators: &Dominators) -> MemorySsa {
        let writes = |value: &ValueId| {
            let op = &function[*value].op;
            op.destination().is_some() || matches!(op, Op::Call(..) | Op::Opaque { touches_memory: true, .. })
        };
        let blocks: BTreeSet<_> = graph.order().iter().copied().collect();
        let writers = blocks.iter().copied().filter(|&block| function[block].instructions.iter().any(writes));
        let joins = dominators.iterated_frontier(writers);

        let (mut accesses, mut firsts) = (vec![MemoryAccess::Entry], vec![0; graph.size()]);
        for &block in &blocks {
            firsts[block.0] = accesses.len();
            accesses.extend(joins.contains(&block).then(|| MemoryAccess::Phi(block, Vec::new())));
            let stores = function[block].instructions.iter().copied().filter(writes);
            accesses.extend(stores.map(|store| MemoryAccess::Definition(block, store)));
        }

        let (mut before, mut at_end) = (BTreeMap::new(), vec![0; graph.size()]);
        for &block in graph.order() {
            let (has_phi, first) = (joins.contains(&block), firsts[block.0]);
            let inherited = dominators.parent(block).map_or(0, |parent| at_end[parent.0]);
            let (mut state, mut next) = if has_phi { (first, first + 1) } else { (inherited, first) };
            for value in &function[block].instructions {
                if writes(value) || matches!(function[*value].op, Op::Load(_)) {
                    before.insert(*value, state);
                }
                if writes(value) {
                    (state, next) = (next, next + 1);
                }
            }
            at_end[block.0] = state;
        }
        for join in joins {
            let incoming = graph.predecessors(join).iter().map(|&block| (block, at_end[block.0])).collect();
            accesses[firsts[join.0]] = MemoryAccess::Phi(join, incoming);
        }
        MemorySsa { accesses, before }
    }

    /// Replaces each load of a global integer that directly follows a store to it by the stored value. The users of a
    /// random generator's new state then no longer read the global, which the next draw overwrites.
    pub(super) fn forward_global_stores(&self, function: &mut Function) {
        for (&load, &state) in &self.before {
            if let (&Op::Load(from), &MemoryAccess::Definition(block, store)) =
                (&function[load].op, &self.accesses[state])
                && let Op::Store { address, value } = function[store].op
                && address == from
                && function[address].op == Op::External(Provenance::Global)
                && function[load].ty.is_some_and(|ty| ty.is_integer() && function[value].ty == Some(ty))
                && function[block].instructions.contains(&load)
            {
                function[load].op = Op::Convert(value);
            }
        }
    }

    /// All states, by number.
    pub fn accesses(&self) -> &[MemoryAccess] {
        &self.accesses
    }

    /// The state that a load, a store or a call finds.
    pub fn before(&self, instruction: ValueId) -> Option<usize> {
        self.before.get(&instruction).copied()
    }

    /// An instruction that `clobbers`, and from which a path leads to `load` through blocks that are `inside`.
    /// The walk skips the states in `seen` and adds to them, so that walks for one address need not repeat work.
    pub fn clobber(
        &self,
        load: ValueId,
        inside: impl Fn(BlockId) -> bool,
        mut clobbers: impl FnMut(ValueId) -> bool,
        seen: &mut BTreeSet<usize>,
    ) -> Option<ValueId> {
        let mut work = Vec::from_iter(self.before(load));
        while let Some(state) = work.pop() {
            match &self.accesses[state] {
                _ if !seen.insert(state) => {}
                &MemoryAccess::Definition(block, store) if inside(block) && clobbers(store) => return Some(store),
                &MemoryAccess::Definition(block, store) if inside(block) => work.extend(self.before(store)),
                MemoryAccess::Phi(block, incoming) if inside(*block) => work.extend(incoming.iter().map(|edge| edge.1)),
                _ => {}
            }
        }
        None
    }
}
