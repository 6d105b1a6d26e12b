//! Reads that take a value from where a plain copy took it, so that the copy needs no storage.

use super::buffer::Web;
use crate::dataflow::Dataflow;
use crate::isl::{Dim, Map};
use crate::scop::ReferenceId;
use crate::scop::draft::Draft;
use crate::scop::{ArrayId, Scop};

pub(super) struct Forwarding {
    write: ReferenceId,
    source: ArrayId,
    /// Iteration -> cell of the source.
    reads: Vec<(ReferenceId, Map)>,
}

impl Forwarding {
    /// For a web whose only write is that of a plain copy. The caller knows that its source does not change.
    pub(super) fn of(scop: &Scop, flow: &Dataflow, web: &Web) -> Option<Forwarding> {
        let nesting = &flow.nesting;
        let (writes, reads): (Vec<ReferenceId>, Vec<_>) =
            web.references.iter().partition(|&&reference| nesting.writes(reference));
        let (&[write], true) = (&writes[..], web.is_closed()) else { return None };
        let source = nesting.copy_source(write);
        let redirect = |&read: &ReferenceId| {
            let cells = Map::unite(flow.edges_into(read).map(|edge| edge.relation.then(&source.cells)))?;
            let access = nesting.references[read].access_in(scop);
            (access.dynamic.is_empty() && access.pieces.len() == 1)
                .then(|| (read, cells.truncate(Dim::In, nesting.around(read).len())))
        };
        Some(Forwarding { write, source: source.array, reads: reads.iter().map(redirect).collect::<Option<_>>()? })
    }

    pub(super) fn apply(&self, draft: &mut Draft, flow: &Dataflow) {
        let write = &flow.nesting.references[self.write];
        draft.access_mut(write).pieces.clear();
        for (read, cells) in &self.reads {
            let read = &flow.nesting.references[*read];
            draft.redirect(read, self.source, &flow.nesting.statement(read.statement).on_instances(cells));
        }
    }
}
