//! Strip-mining, skewing and index-set splitting of a region.

use indexmap::IndexMap;

use super::Enabled;
use crate::dataflow::Analysis;
use crate::isl::{Aff, Dim, Id, Map, MultiAff, Result, Set};
use crate::scop::draft::{Draft, assign_times};
use crate::scop::tree::{Counter, Loop, Node};
use crate::scop::{LoopId, LoopKind, ReferenceId, Rewriting, Scop, Statement, StatementId};

/// A region under edit. The schedule of each statement holds just the counters of the loops around it.
pub(super) struct Editor<'a> {
    pub analysis: &'a Analysis,
    pub draft: Draft,
    /// For each statement, the one of the input that it is a part of.
    origins: IndexMap<StatementId, StatementId>,
    pub words: Vec<(LoopId, String)>,
    /// The copies that have come to move each cell onto itself.
    pub idle: Vec<StatementId>,
    /// See [`Enabled::cached`].
    pub cached: Vec<ReferenceId>,
}

impl<'a> Editor<'a> {
    pub(super) fn of(analysis: &'a Analysis) -> Editor<'a> {
        let (scop, nesting) = (analysis.original(), &analysis.flow.nesting);
        let mut draft = Draft::of(scop, &scop.arrays);
        let running = scop.tree().iter().flat_map(Node::statements);
        running.for_each(|id| draft.parts.statements[id].schedule = nesting.statement(id).values.clone());
        let origins = (0..scop.statements.len()).map(|id| (StatementId(id), StatementId(id))).collect();
        Editor { analysis, draft, origins, words: Vec::new(), idle: Vec::new(), cached: Vec::new() }
    }

    pub(super) fn depth(&self, looped: &Loop) -> usize {
        self.analysis.flow.nesting.loops[looped.source()].depth
    }

    /// Gives the statements of a loop a counter just outside it, which numbers its blocks of `size` iterations, and
    /// returns the loop of that counter with no body. Each block also repeats so many iterations before it and after it.
    pub(super) fn blocks(&mut self, looped: &Loop, size: i64, [before, after]: [i64; 2]) -> Loop {
        let (depth, name) = (self.depth(looped), format!("{}_block", looped.counter.name));
        for id in looped.statements() {
            let statement = &mut self.draft.parts.statements[id];
            let (last, tuple) = (statement.domain.dim(Dim::Out), Id::new(&statement.name()));
            let widened = |map: &Map| map.add_dims(Dim::In, 1).with_tuple(Dim::In, &tuple);
            statement.schedule =
                widened(&statement.schedule).insert_dims(Dim::Out, depth, 1).equate(Dim::In, last, Dim::Out, depth);
            let lane = lane(&statement.schedule.range(), depth, size);
            let within = nonnegative(&lane.add_constant(before.into()))
                .intersect(&nonnegative(&lane.neg().add_constant((size - 1 + after).into())));
            let domain = statement.domain.add_dims(Dim::Out, 1).with_tuple(&tuple);
            statement.domain = domain.intersect(&statement.schedule.intersect_range(&within).domain());
            let pieces = statement.accesses.iter_mut().flat_map(|access| &mut access.pieces);
            pieces.for_each(|piece| piece.relation = widened(&piece.relation));
        }
        let counter = Counter { sources: looped.counter.sources.clone(), ..Counter::named(&name) };
        Loop::new(counter, LoopKind::Serial, Vec::new())
    }

    /// Gives the statements of a loop other counters. `change` edits those of each, and must keep them one-to-one.
    pub(super) fn renumber(&mut self, looped: &Loop, change: impl Fn(&mut [Aff])) {
        for id in looped.statements() {
            let schedule = &mut self.draft.parts.statements[id].schedule;
            let space = schedule.space().range();
            let mut counters = Vec::from_iter((0..schedule.dim(Dim::Out)).map(|at| Aff::variable(&space, at)));
            change(&mut counters);
            *schedule = schedule.then(&MultiAff::of(&space, &counters).to_map());
        }
    }

    /// A copy of a loop for each of `parts`: sets of its iterations and those around it, which follow each other.
    pub(super) fn cut(&mut self, looped: Loop, parts: &[Set]) -> Result<Vec<Node>> {
        let (statements, node, mut nodes) = (looped.statements(), Node::from(looped), Vec::new());
        let wholes: Vec<_> = statements.iter().map(|&id| self.draft.parts.statements[id].clone()).collect();
        let mut is_kept = vec![false; statements.len()];
        for part in parts {
            let mut ids = IndexMap::new();
            for ((&id, whole), is_kept) in statements.iter().zip(&wholes).zip(&mut is_kept) {
                let iterations = part.add_dims(Dim::Out, whole.depth() - part.dim(Dim::Out));
                let domain = whole.domain.intersect(&whole.schedule.intersect_range(&iterations).domain());
                if domain.is_empty()? {
                    continue;
                }
                let piece = Statement { domain: domain.remove_redundancies().coalesce(), ..whole.clone() };
                // The first part keeps the statement's name and its place among the others.
                if std::mem::replace(is_kept, true) {
                    let added = self.draft.add_renamed(piece);
                    self.origins.extend(self.origins.get(&id).map(|&origin| (added, origin)));
                    ids.insert(id, added);
                } else {
                    self.draft.parts.statements[id] = piece;
                    ids.insert(id, id);
                }
            }
            nodes.extend(node.filtered(&|id| ids.get(&id).copied()));
        }
        Ok(nodes)
    }

    /// The region with this tree, unless nothing was edited.
    pub(super) fn finish(mut self, mut tree: Vec<Node>, nests: Vec<usize>) -> Option<Enabled> {
        if self.words.is_empty() {
            return None;
        }
        let (running, statements) =
            (Vec::from_iter(tree.iter().flat_map(Node::statements)), &mut self.draft.parts.statements);
        for (_, never) in statements.iter_mut().enumerate().filter(|(id, _)| !running.contains(&StatementId(*id))) {
            (never.schedule, never.loops) = (never.schedule.truncate(Dim::Out, 0), Vec::new());
        }
        assign_times(&mut tree, statements, &mut Vec::new());
        let origins = (0..statements.len()).map(|id| self.origins.get(&StatementId(id)).copied()).collect();
        let rewriting = Rewriting { scop: Scop::derived(self.draft.parts.clone(), tree.clone()), origins };
        self.draft.tree = tree;
        self.draft.remove(|id, _| self.idle.contains(&id));
        let mut loops = Vec::new();
        for node in &mut self.draft.tree {
            node.visit_mut(&mut |looped| {
                let sources = std::mem::replace(&mut looped.counter.sources, vec![LoopId(loops.len())]);
                loops.push(sources.first().copied());
            });
        }
        Some(Enabled { rewriting, scop: self.draft.finish(), loops, nests, words: self.words, cached: self.cached })
    }
}

/// The position of an iteration in its block, whose number is the counter at `depth` of `iterations`.
pub(super) fn lane(iterations: &Set, depth: usize, size: i64) -> Aff {
    let counter = |depth| Aff::variable(&iterations.space(), depth);
    counter(depth + 1).sub(&counter(depth).scale(size.into()))
}

pub(super) fn nonnegative(value: &Aff) -> Set {
    value.to_piecewise().nonneg_set()
}
