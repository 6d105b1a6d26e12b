//! Reads that take a value from where a plain copy took it, so that the copy needs no storage.

use super::buffer::Web;
use crate::expand::dependence::Dataflow;
use crate::expand::draft::Draft;
use crate::isl::{Dim, Map};
use crate::scop::frames::SiteId;
use crate::scop::{ArrayId, Scop};

pub(super) struct Forwarding {
    write: SiteId,
    source: ArrayId,
    /// Iteration -> cell of the source.
    reads: Vec<(SiteId, Map)>,
}

impl Forwarding {
    /// For a web whose only write is that of a plain copy. The caller knows that its source does not change.
    pub(super) fn of(scop: &Scop, flow: &Dataflow, web: &Web) -> Option<Forwarding> {
        let frames = &flow.frames;
        let (writes, reads): (Vec<SiteId>, Vec<_>) =
            web.sites.iter().partition(|&&site| frames.sites[site].kind.writes());
        let (&[write], true) = (&writes[..], web.is_closed()) else { return None };
        let source = &frames.sites[write - 1];
        let redirect = |&read: &SiteId| {
            let cells = Map::unite(flow.edges_into(read).map(|edge| edge.relation.then(&source.cells)))?;
            let access = frames.sites[read].access_in(scop);
            (access.dynamic.is_empty() && access.pieces.len() == 1)
                .then(|| (read, cells.truncate(Dim::In, frames.around(read).len())))
        };
        Some(Forwarding { write, source: source.array, reads: reads.iter().map(redirect).collect::<Option<_>>()? })
    }

    pub(super) fn apply(&self, draft: &mut Draft, flow: &Dataflow) {
        let write = &flow.frames.sites[self.write];
        draft.parts.statements[write.statement].accesses[write.access].pieces.clear();
        for (read, cells) in &self.reads {
            let read = &flow.frames.sites[*read];
            let piece = draft.piece(self.source, &flow.frames.frame(read.statement).on_instances(cells));
            draft.parts.statements[read.statement].accesses[read.access].pieces = vec![piece];
        }
    }
}
