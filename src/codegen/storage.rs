//! Where scratch arrays live: small ones on the stack, in their scope, and the rest on the heap.

use indexmap::{IndexMap, IndexSet};

use super::Node;
use super::program::accessed;
use crate::isl::Result;
use crate::scop::frames::{Frames, LoopId};
use crate::scop::{ArrayId, LoopKind, Nest, Scop, Storage};

/// The largest array on the stack, and the most bytes of them all in one outermost loop or outside loops.
const STACK_ARRAY_BYTES: u64 = 8 << 10;
const STACK_BYTES: u64 = 64 << 10;

pub(super) struct Placement {
    /// By the loop whose iterations have them: the stack arrays and their extents.
    stack: IndexMap<Option<LoopId>, IndexMap<ArrayId, Vec<u64>>>,
    /// The heap arrays, and whether each thread has its own.
    pub heap: IndexMap<ArrayId, bool>,
    /// The loops whose iterations reuse a heap array.
    heap_scopes: IndexSet<LoopId>,
}

impl Placement {
    pub(super) fn of(scop: &Scop, frames: &Frames, threads: bool) -> Result<Placement> {
        let mut placement = Placement { stack: IndexMap::new(), heap: IndexMap::new(), heap_scopes: IndexSet::new() };
        let mut used = IndexMap::<Option<LoopId>, u64>::new();
        let mut users = vec![Vec::new(); scop.arrays.len()];
        for id in scop.nest().iter().flat_map(Nest::statements) {
            scop.statements[id].pieces().for_each(|piece| users[piece.array.0].push(id));
        }
        for (id, array) in scop.arrays_by_id() {
            let Storage::Scratch { private } = array.storage else { continue };
            let scope = |&statement| {
                let around = &frames.frame(statement).loops;
                &around[..around.partition_point(|&outer| frames.loops[outer].dim < private)]
            };
            let scopes: IndexSet<&[LoopId]> = users[id.0].iter().map(scope).collect();
            let Some(first) = scopes.first() else { continue };
            let extents = array.sizes.iter().map(|size| size.as_ref().map_or(Ok(None), |size| size.as_constant()));
            let extents: Option<Vec<u64>> =
                extents.collect::<Result<Vec<_>>>()?.into_iter().map(|size| Some(size?.max(1) as u64)).collect();
            let bytes =
                extents.iter().flatten().fold(array.element.bytes(), |bytes, &extent| bytes.saturating_mul(extent));
            let total = used.entry(first.first().copied()).or_default();
            match extents
                .filter(|extents| extents.is_empty() || (bytes <= STACK_ARRAY_BYTES && *total + bytes <= STACK_BYTES))
            {
                Some(extents) => {
                    *total += bytes;
                    for scope in scopes {
                        placement.stack.entry(scope.last().copied()).or_default().insert(id, extents.clone());
                    }
                }
                None => {
                    let loops = || scopes.iter().flat_map(|scope| scope.iter().copied());
                    placement
                        .heap
                        .insert(id, threads && loops().any(|outer| frames.kind(scop, outer) == LoopKind::Threads));
                    placement.heap_scopes.extend(loops());
                }
            }
        }
        Ok(placement)
    }

    pub(super) fn has_heap_inside(&self, id: LoopId) -> bool {
        self.heap_scopes.contains(&id)
    }

    /// `nodes`, one iteration of `scope`, with each of its stack arrays declared before the first use.
    pub(super) fn declare(&self, scope: Option<LoopId>, nodes: Vec<Node>) -> Vec<Node> {
        let Some(mut pending) = self.stack.get(&scope).cloned() else { return nodes };
        let mut declared = Vec::new();
        for node in nodes {
            let arrays = accessed([&node]).into_keys().filter_map(|array| pending.swap_remove_entry(&array));
            declared.extend(arrays.map(|(array, extents)| Node::Declare(array, extents)));
            declared.push(node);
        }
        declared
    }
}
