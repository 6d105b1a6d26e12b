//! Fusion of a loop that fills a temporary with the loop that uses it, so that the temporary shrinks.

use indexmap::IndexSet;

use super::tree::{Loop, Node, Span};
use crate::expand::dependence::Dataflow;
use crate::isl::{Dim, Result};
use crate::scop::frames::SiteId;
use crate::scop::{ArrayId, Scop};

/// `nodes` with every fusion that is legal and shrinks something.
pub(super) fn all(scop: &Scop, flow: &Dataflow, nodes: Vec<Node>) -> Result<Vec<Node>> {
    let fusion = Fusion { scop, flow };
    let mut fused = Vec::<Node>::new();
    for node in nodes {
        let Node::Loop(mut second) = node else {
            fused.push(node);
            continue;
        };
        // Statements may stand between the two, if they can go first.
        let is_filler = |node: &Node| !matches!(node, Node::Loop(looped) if !matches!(looped.span, Span::Strip(_)));
        let adjacent = matches!(second.span, Span::Strip(_));
        let position = fused.iter().rposition(|node| adjacent || !is_filler(node));
        if let Some(position) = position
            && let (earlier @ Node::Loop(first), between) = (&fused[position], &fused[position + 1..])
            && fusion.allows(first, &second)?
            && between.iter().all(|node| fusion.commute(earlier, node))
            && let Node::Loop(mut first) = fused.remove(position)
        {
            first.sources.extend(second.sources.iter().filter(|_| !adjacent));
            first.body.append(&mut second.body);
            second = first;
        }
        fused.push(Node::Loop(second));
    }
    let inside = |node| match node {
        Node::Loop(looped) => Ok(Node::Loop(Loop { body: all(scop, flow, looped.body)?, ..looped })),
        statement => Ok(statement),
    };
    fused.into_iter().map(inside).collect()
}

struct Fusion<'a> {
    scop: &'a Scop,
    flow: &'a Dataflow,
}

impl Fusion<'_> {
    fn sites(&self, nodes: &[Node]) -> Vec<SiteId> {
        let mut sites: Vec<_> =
            nodes.iter().flat_map(Node::statements).flat_map(|id| self.flow.frames.frame(id).sites.clone()).collect();
        sites.sort();
        sites
    }

    /// The arrays that both access and one writes.
    fn contested(&self, first: &[SiteId], second: &[SiteId]) -> IndexSet<ArrayId> {
        let arrays = |sites: &[SiteId], writes: bool| -> IndexSet<_> {
            sites
                .iter()
                .map(|&site| &self.flow.frames.sites[site])
                .filter(|site| !writes || site.kind.writes())
                .map(|site| site.array)
                .collect()
        };
        &(&arrays(first, true) & &arrays(second, false)) | &(&arrays(first, false) & &arrays(second, true))
    }

    fn commute(&self, first: &Node, second: &Node) -> bool {
        self.contested(&self.sites(std::slice::from_ref(first)), &self.sites(std::slice::from_ref(second))).is_empty()
    }

    fn allows(&self, first: &Loop, second: &Loop) -> Result<bool> {
        if (first.span, first.kind) != (second.span, second.kind) {
            return Ok(false);
        }
        if first.span != Span::Whole {
            // Two loops over the lanes of one strip, which have become neighbours.
            return Ok(matches!(first.span, Span::Strip(_))
                && first.sources == second.sources
                && first.kind.is_parallel());
        }
        let (frames, earlier, later) = (&self.flow.frames, self.sites(&first.body), self.sites(&second.body));
        let depth = frames.loops[first.sources[0]].depth;
        let passed = later
            .iter()
            .flat_map(|&read| self.flow.edges_into(read))
            .filter(|edge| earlier.binary_search(&edge.source).is_ok() && edge.shared == depth);
        let passed: IndexSet<_> = passed.map(|edge| frames.sites[edge.source].array).collect();
        if depth != frames.loops[second.sources[0]].depth || passed.iter().all(|&array| self.scop[array].live_out) {
            return Ok(false);
        }
        if !frames.iterations(first.sources[0]).is_equal(&frames.iterations(second.sources[0]))? {
            return Ok(false);
        }
        for array in self.contested(&earlier, &later) {
            let of = |sites: &[SiteId], writes: bool| {
                let chosen = sites
                    .iter()
                    .copied()
                    .filter(|&site| frames.sites[site].array == array && (!writes || frames.sites[site].kind.writes()));
                frames.footprint(chosen, depth + 1)
            };
            for (a, b) in [(of(&earlier, true), of(&later, false)), (of(&earlier, false), of(&later, true))] {
                let Some((a, b)) = a.zip(b) else { continue };
                let pairs = a.then(&b.reverse()).equate_first(depth);
                let must_coincide = first.kind.is_parallel() || (passed.contains(&array) && !self.scop[array].live_out);
                let forward = must_coincide && !pairs.order_lt(Dim::In, depth, Dim::Out, depth).is_empty()?;
                if forward || !pairs.order_gt(Dim::In, depth, Dim::Out, depth).is_empty()? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
