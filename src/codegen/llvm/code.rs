//! SSA with what LLVM needs beyond it: metadata, and the functions that parallel loops become.

use std::collections::{BTreeMap, BTreeSet};

use crate::ssa::{BlockId, Function, ValueId};

/// A position in [`Code::nodes`].
#[derive(Clone, Copy, Debug)]
pub(super) struct NodeId(pub usize);

/// An operand of a node of metadata.
#[derive(Clone, Debug)]
pub(super) enum Item {
    Text(String),
    Node(NodeId),
}

#[derive(Debug)]
pub(super) struct Metadata {
    pub distinct: bool,
    pub items: Vec<Item>,
}

/// A function, or the part of one that is generated.
///
/// Block 0 holds every `Alloca` and nothing else. An `External` is printed as its host text; the host name of an
/// instruction is a hint. A `Convert` to the operand's own type is a `freeze`.
#[derive(Debug, Default)]
pub(crate) struct Code {
    pub(super) function: Function,
    /// The `External`s that are its arguments.
    pub(super) arguments: Vec<ValueId>,
    pub(super) nodes: Vec<Metadata>,
    /// The metadata of instructions, by kind. For a call, the kind [`Code::ARGUMENT`] is an argument.
    pub(super) attached: BTreeMap<ValueId, Vec<(&'static str, NodeId)>>,
    /// The loads and stores whose addresses may have any alignment.
    pub(super) unaligned: BTreeSet<ValueId>,
    /// The metadata of loops, by their last block.
    pub(super) loops: BTreeMap<BlockId, NodeId>,
    /// The functions that only this one uses. Their names, and the names that refer to them, start with a dot.
    pub(super) outlined: Vec<Code>,
    /// Whether it needs a record of timed trials.
    pub(super) has_timed_trial: bool,
}

impl Code {
    pub(super) const ARGUMENT: &str = "metadata";

    pub(super) fn node(&mut self, items: impl IntoIterator<Item = Item>) -> NodeId {
        self.nodes.push(Metadata { distinct: false, items: items.into_iter().collect() });
        NodeId(self.nodes.len() - 1)
    }

    pub(super) fn distinct_node(&mut self, items: impl IntoIterator<Item = Item>) -> NodeId {
        let node = self.node(items);
        self.nodes[node.0].distinct = true;
        node
    }

    /// A node whose first operand is the node itself, as those of loops and alias scopes are.
    pub(super) fn identity(&mut self, items: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.distinct_node(std::iter::once(NodeId(self.nodes.len())).chain(items).map(Item::Node))
    }
}
