//! The plain copies that cost more than they save.

use super::planner::Planner;
use super::profile::Stride;
use super::tree::{Node, Span};
use crate::scop::frames::{LoopId, SiteId};

/// A copy whose cells are read more often than this is kept: its target is compact and aligned.
const MAX_REUSE: f64 = 2.0;

/// The writes of the copies in `nodes` whose readers had better read the source.
pub(super) fn worthwhile(planner: &Planner, nodes: &[Node]) -> Vec<SiteId> {
    let (flow, profile, mut strips) = (planner.flow, &planner.profile, Vec::<LoopId>::new());
    nodes.iter().for_each(|node| {
        node.visit(&mut |looped| strips.extend(matches!(looped.span, Span::Strips(_)).then(|| looped.sources[0])))
    });
    let runs = |site| flow.frames.around(site).iter().map(|&id| profile.trips(id)).product::<f64>();
    let pays = |&statement: &usize| {
        let (source, loops) = (flow.frames.frame(statement).sites.start, &flow.frames.frame(statement).loops);
        // A copy that gathers what lies far apart is a packing.
        let near = |depth| profile.stride(source, depth) <= Stride::Unit;
        let contiguous =
            (0..loops.len()).all(|depth| near(depth) || !(depth + 1 == loops.len() || strips.contains(&loops[depth])));
        let reads: f64 = flow
            .sinks_at(source + 1)
            .filter_map(|sink| sink.site)
            .filter(|&read| profile.work.contains_key(&flow.frames.sites[read].statement))
            .map(runs)
            .sum();
        contiguous && reads <= MAX_REUSE * runs(source)
    };
    let is_copy = |&statement: &usize| {
        planner.scop.statements[statement].is_plain_copy() && flow.frames.frame(statement).sites.len() == 2
    };
    let writes = nodes
        .iter()
        .flat_map(Node::statements)
        .filter(is_copy)
        .filter(pays)
        .map(|id| flow.frames.frame(id).sites.start + 1);
    writes.filter(|&write| planner.scop[flow.frames.sites[write].array].rank() > 0).collect()
}
