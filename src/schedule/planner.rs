//! The search: for each loop, the cheapest of what the transformations make of it.

use std::cell::RefCell;

use indexmap::IndexMap;

use super::cost::Model;
use super::transform::Transformation;
use crate::scop::tree::{Loop, Node};
use crate::scop::{LoopId, StatementId};

/// How much faster than the loop as it is a candidate must look before it is trusted.
pub(super) const MARGIN: f64 = 1.15;

/// How much faster than an earlier offer a later one must look. The earlier are the simpler and the narrower.
const TIE: f64 = 1.04;

/// A loop of the input or a part of one, and whether threads are still to be had there.
type Question = (LoopId, Vec<StatementId>, bool);

pub(super) struct Planner<'a> {
    pub model: &'a Model<'a>,
    transformations: &'a [Transformation],
    known: RefCell<IndexMap<Question, Vec<Node>>>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(model: &'a Model<'a>, transformations: &'a [Transformation]) -> Planner<'a> {
        Planner { model, transformations, known: RefCell::default() }
    }

    /// The best form of each of `nodes`, which are as in the input. No loop around them has threads if `threads` is set.
    pub(super) fn best(&self, nodes: &[Node], threads: bool) -> Vec<Node> {
        let each =
            |node: &Node| node.as_loop().map_or_else(|| vec![node.clone()], |looped| self.best_loop(looped, threads));
        nodes.iter().flat_map(each).collect()
    }

    /// The loop where it is, around the best form of its body.
    pub(super) fn in_place(&self, looped: &Loop, threads: bool) -> Loop {
        looped.around(self.best(&looped.body, threads))
    }

    fn best_loop(&self, looped: &Loop, threads: bool) -> Vec<Node> {
        let question = (looped.source(), looped.statements(), threads);
        if let Some(known) = self.known.borrow().get(&question) {
            return known.clone();
        }
        let mut best = vec![self.in_place(looped, threads).into()];
        let mut least = self.model.typical(&best).min(self.model.typical(&[looped.clone().into()]) / MARGIN);
        for candidate in self.transformations.iter().flat_map(|transform| transform(self, looped, threads)) {
            let cycles = self.model.typical(&candidate);
            tracing::debug!(cycles = cycles.round(), least = least.round(), plan = ?super::describe::outline(&candidate));
            if cycles < least {
                (best, least) = (candidate, cycles / TIE);
            }
        }
        self.known.borrow_mut().insert(question, best.clone());
        best
    }
}
