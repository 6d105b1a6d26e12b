//! `switch`, `goto` and labels, as branches.

use indexmap::IndexMap;

use super::Lowerer;
use crate::arith::BinaryOp;
use crate::frontend::c::tree::{Case, Expr, Stmt};
use crate::ssa::{BlockId, Terminator, ValueId};

/// The most targets of a `switch` that has a model.
const MAX_CASES: usize = 64;

/// The jumps whose targets are not made yet, and the targets that wait for jumps.
#[derive(Default)]
pub(super) struct Jumps {
    pub breaks: Vec<BlockId>,
    pub continues: Vec<BlockId>,
    /// Each target of the open switches, with its labels.
    cases: Vec<(BlockId, Vec<Case>)>,
    pub gotos: Vec<(BlockId, String)>,
    pub labels: IndexMap<String, BlockId>,
}

impl Lowerer<'_> {
    /// Leads the `goto`s of a function to their labels.
    pub(super) fn resolve_gotos(&mut self) {
        let Jumps { gotos, labels, .. } = std::mem::take(&mut self.jumps);
        for (from, label) in gotos {
            self.function[from].terminator =
                labels.get(&label).copied().map_or(Terminator::Unreachable, Terminator::Jump);
        }
    }

    /// Starts the target of a `case`. Labels that follow each other share one.
    pub(super) fn case(&mut self, label: Case) {
        let is_empty = self.function[self.block].instructions.is_empty();
        match self.jumps.cases.last_mut().filter(|(block, _)| *block == self.block && is_empty) {
            Some((_, labels)) => labels.push(label),
            None => {
                self.next_block("case");
                self.jumps.cases.push((self.block, vec![label]));
            }
        }
    }

    /// A `switch` is a chain of tests, one for each target.
    pub(super) fn switch(&mut self, value: &Expr, body: &Stmt) {
        let (outer_breaks, outer_cases, line) = (self.jumps.breaks.len(), self.jumps.cases.len(), self.line);
        let (value, mut fork) = (self.whole(value), self.new_block("dead"));
        self.statement(body);
        self.next_block("done");
        let (done, breaks) = (self.block, self.jumps.breaks.split_off(outer_breaks));
        self.join(breaks);
        let cases = self.jumps.cases.split_off(outer_cases);
        if cases.len() > MAX_CASES || cases.iter().any(|(_, labels)| labels.contains(&Case::Unknown)) {
            let what =
                format!("a `switch` with more than {MAX_CASES} cases, or with one whose value is not understood,");
            let targets = cases.iter().map(|case| case.0).chain([done]).collect();
            self.function[fork].terminator = Terminator::Opaque { what, operands: vec![value], targets };
            return;
        }
        let default = cases.iter().find(|(_, labels)| labels.contains(&Case::Default)).map_or(done, |case| case.0);
        self.line = line;
        for (target, labels) in cases.iter().filter(|case| case.0 != default) {
            self.block = fork;
            let tests: Vec<_> = labels.iter().filter_map(|label| self.matches(value, label)).collect();
            let Some(test) = tests.into_iter().reduce(|one, other| self.test(BinaryOp::Or, one, other)) else {
                continue;
            };
            let from = self.new_block("test");
            fork = self.block;
            self.function[from].terminator = Terminator::Branch(test, *target, fork);
        }
        self.function[fork].terminator = Terminator::Jump(default);
        self.block = done;
    }

    /// The test that `value` selects a label. `default` has none.
    fn matches(&mut self, value: ValueId, label: &Case) -> Option<ValueId> {
        let &Case::Between(low, high) = label else { return None };
        let [first, last] = [low, high].map(|constant| self.function.constant(constant));
        if low == high {
            return Some(self.test(BinaryOp::Eq, value, first));
        }
        let [above, below] = [self.test(BinaryOp::Ge, value, first), self.test(BinaryOp::Le, value, last)];
        Some(self.test(BinaryOp::And, above, below))
    }
}
