//! What LLVM is told about loops and accesses: which arrays are apart, and which loops may run in lanes.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::builder::{Builder, Name};
use super::code::{Code, Item, NodeId};
use crate::codegen::program::Use;
use crate::codegen::{Loop, Mode, Node};
use crate::scop::ArrayId;
use crate::ssa::{BlockId, ValueId};

/// Alias scopes grow with the square of the arrays in a loop nest; a nest with more than this gets none.
const MAX_SCOPES: usize = 64;

/// The hints that hold where code is being generated.
#[derive(Default)]
pub(super) struct Hints {
    /// For each array of the current nest: its scope, and the scopes that it does not overlap.
    scopes: Option<BTreeMap<ArrayId, [NodeId; 2]>>,
    /// The accesses of the nearest lane loop.
    group: Option<NodeId>,
}

/// A loop that is being generated.
pub(super) struct Entered {
    is_outermost: bool,
    outer_group: Option<NodeId>,
    properties: Vec<NodeId>,
}

impl Hints {
    /// `arrays` are those of the loop.
    pub fn enter(&mut self, builder: &mut Builder, looped: &Loop, arrays: &IndexMap<ArrayId, Use>) -> Entered {
        let mut entered = Entered { is_outermost: self.scopes.is_none(), outer_group: self.group, properties: vec![] };
        self.scopes.get_or_insert_with(|| scopes(builder, arrays));
        let Mode::Lanes(width) = looped.mode else { return entered };
        let mut shares_stack = false;
        looped
            .body
            .iter()
            .for_each(|node| node.visit(&mut |node| shares_stack |= matches!(node, Node::Declare(_, 2..))));
        if !shares_stack {
            let code = &mut builder.code;
            let group = *self.group.insert(code.distinct_node([]));
            entered.properties.push(property(code, "parallel_accesses", Some(Item::Node(group))));
            // A width overrules LLVM's own estimate. Unlike `vectorize.enable`, it draws no warning where it fails.
            let width = width.map(|width| property(code, "vectorize.width", Some(Item::Text(format!("i32 {width}")))));
            entered.properties.extend(width);
        }
        entered
    }

    /// `last` is the block that goes back.
    pub fn leave(&mut self, builder: &mut Builder, entered: Entered, last: BlockId) {
        self.group = entered.outer_group;
        if entered.is_outermost {
            self.scopes = None;
        }
        if !entered.properties.is_empty() {
            let node = builder.code.identity(entered.properties);
            builder.code.loops.insert(last, node);
        }
    }

    pub fn in_lanes(&self) -> bool {
        self.group.is_some()
    }

    /// Annotates a load or a store of `array`.
    pub fn describe(&self, builder: &mut Builder, access: ValueId, array: ArrayId) {
        let scopes = self.scopes.as_ref().and_then(|scopes| scopes.get(&array));
        let scopes = scopes.into_iter().flat_map(|&[own, apart]| [("alias.scope", own), ("noalias", apart)]);
        builder
            .code
            .attached
            .insert(access, scopes.chain(self.group.map(|group| ("llvm.access.group", group))).collect());
    }
}

fn property(code: &mut Code, name: &str, value: Option<Item>) -> NodeId {
    code.node(std::iter::once(Item::Text(format!("!\"llvm.loop.{name}\""))).chain(value))
}

/// Declares a scope for each array in memory, which holds for one run of a nest. Arrays that are only read may
/// overlap each other.
fn scopes(builder: &mut Builder, arrays: &IndexMap<ArrayId, Use>) -> BTreeMap<ArrayId, [NodeId; 2]> {
    let arrays: Vec<_> = arrays.iter().filter(|(array, _)| builder.get(&Name::Base(**array)).is_some()).collect();
    if !(2..=MAX_SCOPES).contains(&arrays.len()) {
        return BTreeMap::new();
    }
    let domain = builder.code.identity([]);
    let scopes: Vec<_> = arrays.iter().map(|_| builder.code.identity([domain])).collect();
    let mut lists = BTreeMap::new();
    for (own, &(&array, usage)) in arrays.iter().enumerate() {
        let apart = (0..arrays.len()).filter(|&other| other != own && (usage.stores || arrays[other].1.stores));
        let apart = builder.code.node(apart.map(|other| Item::Node(scopes[other])));
        let own = builder.code.node([Item::Node(scopes[own])]);
        let declaration = builder.call("llvm.experimental.noalias.scope.decl", &[], None);
        builder.code.attached.insert(declaration, vec![(Code::ARGUMENT, own)]);
        lists.insert(array, [own, apart]);
    }
    lists
}
