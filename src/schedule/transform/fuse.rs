//! Fusion of a loop that fills a temporary with the loop that uses it, so that the temporary shrinks.

use indexmap::IndexSet;

use crate::dataflow::{Carried, Dataflow};
use crate::isl::{Dim, Result};
use crate::schedule::cost::Model;
use crate::scop::ReferenceId;
use crate::scop::tree::{Loop, Node, Span};
use crate::scop::{ArrayId, Scop};

/// `nodes` with every fusion that is legal and shrinks something.
pub(in crate::schedule) fn all(model: &Model, nodes: Vec<Node>) -> Result<Vec<Node>> {
    let fusion = Fusion { scop: model.scop, flow: model.flow, model };
    let mut fused = Vec::<Node>::new();
    for node in nodes {
        let Node::Loop(mut second) = node else {
            fused.push(node);
            continue;
        };
        // Statements may stand between the two, if they can go first.
        let is_filler =
            |node: &Node| !matches!(node, Node::Loop(looped) if !matches!(looped.counter.span, Span::Strip(_)));
        let adjacent = matches!(second.counter.span, Span::Strip(_));
        let position = fused.iter().rposition(|node| adjacent || !is_filler(node));
        if let Some(position) = position
            && let (earlier @ Node::Loop(first), between) = (&fused[position], &fused[position + 1..])
            && fusion.allows(first, &second)?
            && between.iter().all(|node| fusion.commute(earlier, node))
            && let Node::Loop(mut first) = fused.remove(position)
        {
            first.counter.sources.extend(second.counter.sources.iter().filter(|_| !adjacent));
            first.cycles = first.cycles.take().zip(second.cycles.take()).map(|(own, added)| own + added);
            first.body.append(&mut second.body);
            second = first;
        }
        fused.push(Node::Loop(second));
    }
    let inside = |node| match node {
        Node::Loop(looped) => Ok(Loop { body: all(model, looped.body)?, ..*looped }.into()),
        statement => Ok(statement),
    };
    fused.into_iter().map(inside).collect()
}

struct Fusion<'a> {
    scop: &'a Scop,
    flow: &'a Dataflow,
    model: &'a Model<'a>,
}

impl Fusion<'_> {
    fn references(&self, nodes: &[Node]) -> Vec<ReferenceId> {
        self.flow.nesting.references_in(&Vec::from_iter(nodes.iter().flat_map(Node::statements)))
    }

    /// The arrays that both access and one writes.
    fn contested(&self, first: &[ReferenceId], second: &[ReferenceId]) -> IndexSet<ArrayId> {
        let arrays = |references: &[ReferenceId], writes: bool| -> IndexSet<_> {
            references
                .iter()
                .map(|&reference| &self.flow.nesting.references[reference])
                .filter(|reference| !writes || reference.kind.writes())
                .map(|reference| reference.array)
                .collect()
        };
        &(&arrays(first, true) & &arrays(second, false)) | &(&arrays(first, false) & &arrays(second, true))
    }

    fn commute(&self, first: &Node, second: &Node) -> bool {
        self.contested(&self.references(std::slice::from_ref(first)), &self.references(std::slice::from_ref(second)))
            .is_empty()
    }

    /// Whether an iteration of `second` needs what an earlier one of `first` leaves or has yet to read, as a stage of a
    /// split loop may.
    fn carries(&self, first: &Loop, second: &Loop) -> bool {
        let (id, statements) = (first.source(), [first.statements(), second.statements()].concat());
        let references = self.flow.nesting.references_in(&statements);
        let is_private = |&array: &ArrayId| self.scop[array].rank() == 0 || !self.scop[array].live_out;
        !matches!(self.flow.carried(id, &references), Ok(Carried::Reuse(arrays)) if arrays.iter().all(is_private))
    }

    fn allows(&self, first: &Loop, second: &Loop) -> Result<bool> {
        let is_plain = |looped: &Loop| looped.guard.is_none() && looped.counter.numbers.is_none();
        if (first.counter.span, first.kind) != (second.counter.span, second.kind)
            || !is_plain(first)
            || !is_plain(second)
        {
            return Ok(false);
        }
        if first.counter.span != Span::Whole {
            // Two loops over the lanes of one strip, which have become neighbours.
            return Ok(matches!(first.counter.span, Span::Strip(_))
                && first.counter.sources == second.counter.sources
                && first.kind.is_parallel()
                && ![first, second]
                    .iter()
                    .flat_map(|it| it.statements())
                    .any(|id| super::lanes::needs_own_loop(self.model, id))
                && !self.carries(first, second));
        }
        let (nesting, earlier, later) =
            (&self.flow.nesting, self.references(&first.body), self.references(&second.body));
        let depth = nesting.loops[first.source()].depth;
        let passed = later
            .iter()
            .flat_map(|&read| self.flow.edges_into(read))
            .filter(|edge| earlier.binary_search(&edge.source).is_ok() && edge.shared == depth);
        let passed: IndexSet<_> = passed.map(|edge| nesting.references[edge.source].array).collect();
        if depth != nesting.loops[second.source()].depth || passed.iter().all(|&array| self.scop[array].live_out) {
            return Ok(false);
        }
        if !nesting.iterations(first.source()).is_equal(&nesting.iterations(second.source()))? {
            return Ok(false);
        }
        for array in self.contested(&earlier, &later) {
            let of = |references: &[ReferenceId], writes: bool| {
                let chosen = references.iter().copied().filter(|&reference| {
                    nesting.references[reference].array == array && (!writes || nesting.writes(reference))
                });
                nesting.footprint(chosen, depth + 1)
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
