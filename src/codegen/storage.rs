//! Where scratch arrays live: small ones on the stack, in their scope, and the rest in memory from the runtime.

use indexmap::{IndexMap, IndexSet};

use super::estimate::{Estimator, balanced_sum};
use super::index::Translator;
use super::instance::fold;
use super::program::{accessed, number};
use super::{Allocation, Node, Value};
use crate::arith::{BinaryOp, Type};
use crate::isl::{Error, Result};
use crate::scop::nesting::Nesting;
use crate::scop::{ArrayId, Expr, LoopId, LoopKind, Scop, ScopArrayInfo, Storage, tree};

/// The largest array on the stack, and the most bytes of them all in one outermost loop or outside loops.
const STACK_ARRAY_BYTES: u64 = 8 << 10;
const STACK_BYTES: u64 = 64 << 10;

pub(super) struct Placement {
    /// By the loop whose iterations have them: the stack arrays and their cells.
    stack: IndexMap<Option<LoopId>, IndexMap<ArrayId, u64>>,
    /// The other arrays, and whether each thread has its own.
    heap: IndexMap<ArrayId, bool>,
    /// The loops whose iterations reuse one of those.
    heap_scopes: IndexSet<LoopId>,
}

/// The arrays that are not on the stack, laid out in memory.
pub(super) struct Heap {
    pub allocations: Vec<Allocation>,
    /// See [`Version::bytes`](super::Version::bytes).
    pub bytes: [Value; 2],
    /// The same as `F64`s, which cannot overflow. Only if these are small do the others mean anything.
    pub safe_bytes: [Value; 2],
}

impl Placement {
    /// `arrays` are those of `scop` as generated code stores them.
    pub(super) fn of(scop: &Scop, arrays: &[ScopArrayInfo], nesting: &Nesting, threads: bool) -> Result<Placement> {
        let mut placement = Placement { stack: IndexMap::new(), heap: IndexMap::new(), heap_scopes: IndexSet::new() };
        let mut used = IndexMap::<Option<LoopId>, u64>::new();
        let mut users = vec![Vec::new(); scop.arrays.len()];
        for id in scop.tree().iter().flat_map(tree::Node::statements) {
            scop.statements[id].pieces().for_each(|piece| users[piece.array.0].push(id));
        }
        for (id, array) in scop.arrays_by_id() {
            let Storage::Scratch { private } = array.storage else { continue };
            let scope = |&statement| {
                let around = &nesting.statement(statement).loops;
                &around[..around.partition_point(|&outer| nesting.loops[outer].dim < private)]
            };
            let scopes: IndexSet<&[LoopId]> = users[id.0].iter().map(scope).collect();
            let Some(first) = scopes.first() else { continue };
            let extents = array.sizes.iter().map(|size| size.as_ref().map_or(Ok(None), |size| size.as_constant()));
            let extents = extents.collect::<Result<Vec<_>>>()?;
            let cells =
                extents.iter().try_fold(1u64, |cells, extent| Some(cells.saturating_mul((*extent)?.max(1) as u64)));
            let bytes = cells.unwrap_or(0).saturating_mul(arrays[id.0].element.bytes());
            let total = used.entry(first.first().copied()).or_default();
            match cells.filter(|_| extents.is_empty() || (bytes <= STACK_ARRAY_BYTES && *total + bytes <= STACK_BYTES))
            {
                Some(cells) => {
                    *total += bytes;
                    for scope in scopes {
                        placement.stack.entry(scope.last().copied()).or_default().insert(id, cells);
                    }
                }
                None => {
                    let loops = || scopes.iter().flat_map(|scope| scope.iter().copied());
                    let is_own = threads && loops().any(|outer| nesting.loops[outer].kind == LoopKind::Threads);
                    placement.heap.insert(id, is_own);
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
            declared.extend(arrays.map(|(array, cells)| Node::Declare(array, cells)));
            declared.push(node);
        }
        declared
    }

    /// Lays the heap arrays out one after the other, or fails if they certainly take more than `most` bytes.
    pub(super) fn heap(
        &self,
        arrays: &[ScopArrayInfo],
        extent: impl Fn(&ScopArrayInfo, usize) -> Result<Value>,
        definitions: &mut Estimator,
        most: u64,
    ) -> Result<Heap> {
        let (mut allocations, mut bytes, mut certain) = (Vec::new(), [number(0), number(0)], 0.0);
        let mut safe_terms = [0, 1].map(|_| Vec::new());
        for (&id, &is_own) in &self.heap {
            let (array, kind) = (&arrays[id.0], usize::from(is_own));
            let (mut fixed, mut factors) = (array.element.bytes() as f64, Vec::new());
            for dim in 0..array.rank() {
                let size = extent(array, dim)?;
                match size.as_constant() {
                    Some(size) => fixed *= size.as_float().max(1.0),
                    None => factors.push(size.binary(BinaryOp::Max, number(1))),
                }
            }
            certain += fixed;
            let product = |ty| {
                let first = Expr::integer(ty, fixed as i128);
                factors.iter().fold(first, |product, factor| product.binary(BinaryOp::Mul, factor.clone().convert(ty)))
            };
            safe_terms[kind].push(product(Type::F64));
            allocations.push(Allocation { array: id, is_own, offset: bytes[kind].clone() });
            // A spare line keeps arrays of equal length from competing for the same sets of the cache.
            let line = |lines: i128| Expr::integer(Type::U64, lines * i128::from(Allocation::ALIGNMENT));
            let end = fold(bytes[kind].clone().convert(Type::U64).binary(BinaryOp::Add, product(Type::U64)));
            let end = fold(fold(end.binary(BinaryOp::Add, line(2))).binary(BinaryOp::And, line(-1)));
            bytes[kind] = definitions.define(&format!("{}_limit", array.name), end.convert(Type::I64));
        }
        if certain > most as f64 {
            return Err(Error::Invalid(format!(
                "its new arrays need at least {certain} bytes, and --max-memory allows {most}"
            )));
        }
        let safe_bytes =
            safe_terms.map(|terms| if terms.is_empty() { Expr::integer(Type::F64, 0) } else { balanced_sum(&terms) });
        Ok(Heap { allocations, bytes, safe_bytes })
    }
}

/// The extent of an array in one dimension, where `known` holds.
pub(super) fn extent(
    translator: &Translator,
    known: &crate::isl::Set,
    array: &ScopArrayInfo,
    dim: usize,
) -> Result<Value> {
    let unknown = || Error::Invalid(format!("the size of `{}` is not known", array.name));
    translator.piecewise(array.sizes[dim].as_ref().ok_or_else(unknown)?, known)
}
