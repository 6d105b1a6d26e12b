//! The plain copies that cost more than they save.

use crate::schedule::cost::{Model, Stride};
use crate::scop::tree::{self, Node, Span};
use crate::scop::{ReferenceId, StatementId};

/// A copy whose cells are read more often than this is kept: its target is compact and aligned.
const MAX_REUSE: f64 = 2.0;

/// The writes of the copies in `nodes` whose readers had better read the source.
pub(in crate::schedule) fn worthwhile(model: &Model, nodes: &[Node]) -> Vec<ReferenceId> {
    let (flow, nesting, statements) =
        (model.flow, &model.flow.nesting, Vec::from_iter(nodes.iter().flat_map(Node::statements)));
    let strips = tree::loops(nodes).into_iter().filter(|looped| matches!(looped.counter.span, Span::Strips(_)));
    let strips: Vec<_> = strips.map(|looped| looped.source()).collect();
    let own = nesting.references_in(&statements);
    let runs = |id| model.profile.uses_and_cells(flow, id, 0)[0].typical();
    let write_if_it_pays = |&statement: &StatementId| {
        let info = nesting.statement(statement);
        let [source, write] = nesting.copy_references(model.scop, statement)?;
        // A copy that gathers what lies far apart is a packing.
        let gathers = |(depth, id)| {
            model.profile.stride(source, depth) > Stride::Unit && (depth + 1 == info.loops.len() || strips.contains(id))
        };
        let readers =
            flow.sinks_at(write).filter_map(|sink| sink.reference).filter(|read| own.binary_search(read).is_ok());
        let pays =
            !info.loops.iter().enumerate().any(gathers) && readers.map(runs).sum::<f64>() <= MAX_REUSE * runs(source);
        (pays && model.scop[nesting.references[write].array].rank() > 0).then_some(write)
    };
    statements.iter().filter_map(write_if_it_pays).collect()
}
