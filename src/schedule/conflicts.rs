//! The pairs of accesses whose order a transformation must keep if it leaves their storage in place.

use crate::dataflow::Dataflow;
use crate::isl::{Aff, Dim, Map, Result};
use crate::scop::tree::Loop;
use crate::scop::{LoopId, ReferenceId, Scop, StatementId};

/// The most references to one array whose pairs are compared.
const MAX_REFERENCES: usize = 32;

/// Two references that touch one cell, one of them writing.
pub(super) struct Conflict {
    pub first: ReferenceId,
    pub second: ReferenceId,
    /// Iteration of the first -> iteration of the second, in the same iteration of the loops around the one asked for.
    pub pairs: Map,
}

impl Conflict {
    /// The pairs in which the second comes in a later iteration of the loop at `depth`.
    pub(super) fn carried(&self, depth: usize) -> Map {
        self.pairs.order_lt(Dim::In, depth, Dim::Out, depth)
    }
}

/// The conflicts in a loop, unless there are too many to compare. A scalar has none if no value of its passes from one
/// iteration to another, since each then gets its own.
pub(super) fn within(scop: &Scop, flow: &Dataflow, looped: &Loop) -> Option<Vec<Conflict>> {
    among(scop, flow, looped.source(), &looped.statements())
}

/// The conflicts that a loop of the input would have if it held only these statements.
pub(super) fn among(scop: &Scop, flow: &Dataflow, id: LoopId, statements: &[StatementId]) -> Option<Vec<Conflict>> {
    let (nesting, mut conflicts) = (&flow.nesting, Vec::new());
    let depth = nesting.loops[id].depth;
    for (array, references) in flow.written(&nesting.references_in(statements)) {
        let crosses = |&id: &ReferenceId| flow.edges_into(id).any(|edge| edge.is_carried_at(depth));
        if scop[array].rank() == 0 && flow.sinks[array.0].is_some() && !references.iter().any(crosses) {
            continue;
        }
        if references.len() > MAX_REFERENCES {
            return None;
        }
        for (&first, &second) in references.iter().flat_map(|it| references.iter().map(move |other| (it, other))) {
            let (a, b) = (&nesting.references[first], &nesting.references[second]);
            if (a.kind.writes() || b.kind.writes()) && a.may_meet(b) {
                conflicts.push(Conflict { first, second, pairs: a.cells.then(&b.cells.reverse()).equate_first(depth) });
            }
        }
    }
    Some(conflicts)
}

/// The least and the greatest value of `to - from` over `pairs`, each if it has a bound; nothing if there is no pair.
pub(super) fn distances(pairs: &Map, from: &Aff, to: &Aff) -> Result<Option<[Option<i64>; 2]>> {
    if pairs.is_empty()? {
        return Ok(None);
    }
    let values = pairs.apply_domain(&from.to_map()).then(&to.to_map()).wrap().flatten();
    let distances = values.apply(&Aff::variable(&values.space(), 1).sub(&Aff::variable(&values.space(), 0)).to_map());
    Ok(Some([distances.dim_min_value(0)?, distances.dim_max_value(0)?]))
}

/// The counter of the loop at `depth`, as a function of a reference's iteration.
pub(super) fn counter(flow: &Dataflow, id: ReferenceId, depth: usize) -> Aff {
    Aff::variable(&flow.nesting.references[id].cells.space().domain(), depth)
}
