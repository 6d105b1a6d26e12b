//! The dataflow of a whole region, and what it says about each loop.

use std::cell::RefCell;

use indexmap::IndexMap;

use super::search::{Edge, Sink};
use crate::isl::{Dim, Map, Result};
use crate::scop::nesting::Nesting;
use crate::scop::{ArrayId, LoopId, ReferenceId};

/// The sources of every read in a region.
#[derive(Clone, Debug)]
pub(crate) struct Dataflow {
    pub nesting: Nesting,
    /// For each array its sinks, unless it is never written or is to be left alone.
    pub sinks: Vec<Option<Vec<Sink>>>,
    /// For each reference, as positions among its array's sinks: its own if it reads, and else those that it reaches.
    sinks_at: Vec<Vec<usize>>,
    /// What [`Dataflow::may_reuse`] has answered. Contraction asks the same for each web of an array.
    reuses: RefCell<IndexMap<(Vec<ReferenceId>, usize), bool>>,
}

/// What the iterations of a loop pass to each other.
#[derive(Clone, Debug)]
pub(crate) enum Carried {
    /// No value. The iterations only reuse the cells of these arrays, which expansion separates.
    Reuse(Vec<ArrayId>),
    /// A value, from a write to a read: iteration of the read -> iteration of the write.
    Value { write: ReferenceId, read: ReferenceId, relation: Map, certain: bool },
    /// Reuse of an array that keeps its cells, because it was left alone or its last write is uncertain.
    Order(ArrayId),
}

/// The values of one array that flow into and out of a group of references, by iteration of the loops around it.
pub(crate) struct Crossing {
    /// Iteration -> cell that is read before it is written.
    pub entering: Option<Map>,
    /// Iteration -> cell whose value may be needed later.
    pub escaping: Option<Map>,
}

impl Dataflow {
    pub(super) fn new(nesting: Nesting, sinks: Vec<Option<Vec<Sink>>>) -> Dataflow {
        let mut sinks_at = vec![Vec::new(); nesting.references.len()];
        for (position, sink) in sinks.iter().flatten().flat_map(|sinks| sinks.iter().enumerate()) {
            for reference in sink.reference.into_iter().chain(sink.edges.iter().map(|edge| edge.source)) {
                sinks_at[reference.0].push(position);
            }
        }
        Dataflow { nesting, sinks, sinks_at, reuses: RefCell::default() }
    }

    /// The sink of a read, or the sinks that a write reaches.
    pub(crate) fn sinks_at(&self, reference: ReferenceId) -> impl Iterator<Item = &Sink> {
        let sinks = self.sinks[self.nesting.references[reference].array.0].as_deref().unwrap_or_default();
        self.sinks_at[reference.0].iter().map(move |&position| &sinks[position])
    }

    /// The edges into a reference; none for a write.
    pub(crate) fn edges_into(&self, reference: ReferenceId) -> impl Iterator<Item = &Edge> {
        let reads = !self.nesting.writes(reference);
        self.sinks_at(reference).take(usize::from(reads)).flat_map(|sink| &sink.edges)
    }

    /// The references of an array in a loop.
    pub(crate) fn references_in(&self, array: ArrayId, id: LoopId) -> &[ReferenceId] {
        self.nesting.loops[id].references.among(&self.nesting.references_of[array.0])
    }

    /// `references` by their array, for the arrays that one of them writes.
    pub(crate) fn written(&self, references: &[ReferenceId]) -> IndexMap<ArrayId, Vec<ReferenceId>> {
        let writes = references.iter().filter(|&&id| self.nesting.writes(id));
        let mut arrays: IndexMap<_, _> = writes.map(|&id| (self.nesting.references[id].array, Vec::new())).collect();
        for &id in references {
            arrays.entry(self.nesting.references[id].array).and_modify(|own| own.push(id));
        }
        arrays
    }

    /// What a loop would carry if it held only these of its references, which are in order.
    pub(crate) fn carried(&self, id: LoopId, among: &[ReferenceId]) -> Result<Carried> {
        let depth = self.nesting.loops[id].depth;
        let is_carried = |edge: &&Edge| edge.is_carried_at(depth) && among.binary_search(&edge.source).is_ok();
        for &read in among {
            if let Some(edge) = self.edges_into(read).find(is_carried) {
                let relation = edge.relation.truncate(Dim::In, self.nesting.around(read).len());
                return Ok(Carried::Value { write: edge.source, read, relation, certain: edge.certain });
            }
        }
        let mut reused = Vec::new();
        for (array, references) in self.written(among) {
            if !self.may_reuse(&references, depth)? {
                continue;
            }
            if self.sinks[array.0].is_none() || !self.escapes_are_certain(&references, depth + 1)? {
                return Ok(Carried::Order(array));
            }
            reused.push(array);
        }
        Ok(Carried::Reuse(reused))
    }

    /// Whether each iteration of the loop at `depth` can have its own copy of what `references` touch, without all
    /// copies being kept until the loop ends: no iteration reads an old value from a cell that another leaves a new one in.
    pub(crate) fn is_cheap_to_separate(&self, references: &[ReferenceId], depth: usize) -> Result<bool> {
        match self.crossing(references, depth + 1) {
            Crossing { entering: Some(entering), escaping: Some(escaping) } => {
                entering.truncate(Dim::In, depth).is_disjoint(&escaping.truncate(Dim::In, depth))
            }
            _ => Ok(true),
        }
    }

    /// Whether two iterations of the loop at `depth` may touch one cell through `references`, one of them writing.
    pub(crate) fn may_reuse(&self, references: &[ReferenceId], depth: usize) -> Result<bool> {
        let key = (references.to_vec(), depth);
        if let Some(&known) = self.reuses.borrow().get(&key) {
            return Ok(known);
        }
        let answer = self.find_reuse(references, depth)?;
        self.reuses.borrow_mut().insert(key, answer);
        Ok(answer)
    }

    fn find_reuse(&self, references: &[ReferenceId], depth: usize) -> Result<bool> {
        let nesting = &self.nesting;
        if nesting.references[references[0]].cells.dim(Dim::Out) == 0 {
            return Ok(true);
        }
        let writes = references.iter().copied().filter(|&reference| nesting.writes(reference));
        let Some(written) = nesting.footprint(writes, depth + 1) else { return Ok(false) };
        if meet_across(&written, &written, depth)? {
            return Ok(true);
        }
        // A read of what its own iteration wrote is covered by the test above.
        let local = |reference| {
            let is_own = |edge: &Edge| edge.shared > depth && references.binary_search(&edge.source).is_ok();
            self.sinks_at(reference).any(|sink| sink.initial.is_none() && sink.edges.iter().all(is_own))
        };
        let reads = references.iter().copied().filter(|&reference| !nesting.writes(reference) && !local(reference));
        nesting.footprint(reads, depth + 1).map_or(Ok(false), |read| meet_across(&written, &read, depth))
    }

    /// The edges into `sink` that leave an iteration of the outer `depth` loops from one of `references`.
    fn leaving<'a>(sink: &'a Sink, references: &'a [ReferenceId], depth: usize) -> impl Iterator<Item = &'a Edge> {
        let inside = sink.reference.is_some_and(|reference| references.binary_search(&reference).is_ok());
        sink.edges
            .iter()
            .filter(move |edge| references.binary_search(&edge.source).is_ok() && !(inside && edge.shared >= depth))
    }

    /// The sinks that the writes among `references` reach, each once.
    fn reached<'a>(&'a self, references: &[ReferenceId]) -> Vec<&'a Sink> {
        let writes = references.iter().filter(|&&reference| self.nesting.writes(reference));
        let mut sinks: Vec<_> = writes.flat_map(|&reference| self.sinks_at(reference)).collect();
        sinks.sort_by_key(|sink| sink.reference);
        sinks.dedup_by_key(|sink| sink.reference);
        sinks
    }

    /// Whether each may-write whose value leaves an iteration follows a certain write in that iteration.
    pub(crate) fn escapes_are_certain(&self, references: &[ReferenceId], depth: usize) -> Result<bool> {
        for sink in self.reached(references) {
            let sources = |certain| {
                let edges = Self::leaving(sink, references, depth).filter(|edge| edge.certain == certain);
                Map::unite(edges.map(|edge| edge.relation.truncate(Dim::Out, depth)))
            };
            if let Some(possible) = sources(false)
                && !sources(true).map_or(Ok(false), |certain| possible.is_subset(&certain))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// What flows into and out of `references`, all of one array, in an iteration of the `depth` loops around them.
    pub(crate) fn crossing(&self, references: &[ReferenceId], depth: usize) -> Crossing {
        let mut entering = Vec::new();
        for &read in references.iter().filter(|&&reference| !self.nesting.writes(reference)) {
            let Some(sink) = self.sinks_at(read).next() else {
                entering.push(self.nesting.references[read].cells.clone());
                continue;
            };
            let outside =
                |edge: &&Edge| edge.certain && (edge.shared < depth || references.binary_search(&edge.source).is_err());
            let points =
                sink.edges.iter().filter(outside).map(|edge| edge.relation.domain()).chain(sink.initial.clone());
            entering.extend(points.map(|points| sink.cells.intersect_domain(&points)));
        }
        let escaping = self.reached(references).into_iter().flat_map(|sink| {
            let edges = Self::leaving(sink, references, depth);
            edges.map(|edge| edge.relation.truncate(Dim::Out, depth).reverse().then(&sink.cells))
        });
        Crossing {
            entering: Map::unite(entering.iter().map(|cells| cells.truncate(Dim::In, depth))),
            escaping: Map::unite(escaping),
        }
    }
}

/// Whether `a` and `b`, from iterations to cells, meet in different iterations of the loop at `depth`.
fn meet_across(a: &Map, b: &Map, depth: usize) -> Result<bool> {
    let pairs = a.then(&b.reverse()).equate_first(depth);
    Ok(!pairs.order_lt(Dim::In, depth, Dim::Out, depth).is_empty()?
        || !pairs.order_gt(Dim::In, depth, Dim::Out, depth).is_empty()?)
}
