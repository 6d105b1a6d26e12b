//! Which loops may run their iterations at once.
//!
//! A loop is *free* if no value flows between its iterations, and each can cheaply have its own copy of the arrays that
//! they reuse. Those are its *private* arrays. A loop that holds only some statements of its source may be free though
//! the source is not.

use std::cell::RefCell;

use indexmap::IndexMap;

use crate::dataflow::{Carried, Dataflow};
use crate::isl::Result;
use crate::scop::tree::Loop;
use crate::scop::{ArrayId, LoopId, ReferenceId, StatementId};

type Answers = IndexMap<(LoopId, Vec<StatementId>), Option<Vec<ArrayId>>>;

pub(super) struct Freedom<'a> {
    flow: &'a Dataflow,
    /// Whether math calls must keep their order on each thread, because it decides what `errno` ends as.
    pub keeps_call_order: bool,
    known: RefCell<Answers>,
}

impl<'a> Freedom<'a> {
    pub(super) fn new(flow: &'a Dataflow, keeps_call_order: bool) -> Freedom<'a> {
        Freedom { flow, keeps_call_order, known: RefCell::default() }
    }

    /// The private arrays of a loop, if it is free.
    pub(super) fn private(&self, looped: &Loop) -> Option<Vec<ArrayId>> {
        if looped.has_exit() { None } else { self.among(looped.source(), looped.statements()) }
    }

    /// The private arrays of a loop of the input, if it would be free with only these statements. A failure of isl ends
    /// the enclosing attempt.
    pub(super) fn among(&self, id: LoopId, mut statements: Vec<StatementId>) -> Option<Vec<ArrayId>> {
        statements.sort();
        let key = (id, statements);
        if let Some(known) = self.known.borrow().get(&key) {
            return known.clone();
        }
        let answer = self.find(id, &self.flow.nesting.references_in(&key.1)).ok().flatten();
        self.known.borrow_mut().insert(key, answer.clone());
        answer
    }

    fn find(&self, id: LoopId, references: &[ReferenceId]) -> Result<Option<Vec<ArrayId>>> {
        let Carried::Reuse(arrays) = self.flow.carried(id, references)? else { return Ok(None) };
        let info = &self.flow.nesting.loops[id];
        for &array in &arrays {
            // What one stage of a split loop hands to another gets a cell for each iteration anyway.
            let all = self.flow.references_in(array, id);
            let is_handed_on = || all.iter().any(|other| references.binary_search(other).is_err());
            if !self.flow.is_cheap_to_separate(all, info.depth)? && !is_handed_on() {
                return Ok(None);
            }
        }
        Ok((!self.shares_with_free_loop(id, &arrays)).then_some(arrays))
    }

    /// Whether a value of `arrays` passes between a loop and the rest of a free loop around it. Their storage then
    /// belongs to that outer loop, and the iterations of this one share it.
    fn shares_with_free_loop(&self, id: LoopId, arrays: &[ArrayId]) -> bool {
        let (flow, loops) = (self.flow, &self.flow.nesting.loops);
        let is_free =
            |&&outer: &&LoopId| !arrays.is_empty() && self.among(outer, loops[outer].statements.clone()).is_some();
        let Some(&outer) = flow.nesting.outside(id).iter().find(is_free) else { return false };
        let crosses = |&read: &ReferenceId| {
            flow.edges_into(read).any(|edge| {
                (loops[id].references.contains(read) || loops[id].references.contains(edge.source))
                    && (loops[outer].depth..=loops[id].depth).contains(&edge.shared)
                    && loops[outer].references.contains(edge.source)
            })
        };
        arrays.iter().flat_map(|&array| flow.references_in(array, outer)).any(crosses)
    }
}
