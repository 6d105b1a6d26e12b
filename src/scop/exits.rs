//! Loops that end on their data.

use std::collections::BTreeSet;

use super::tree::Guard;
use super::{ArrayId, Parts, Scop, Statement, StatementId};

impl Scop {
    /// Marks the loops that end when one of these [flags](super::Embedding::exits) is false. Each is the outermost loop
    /// whose first statement the flag guards. Returns whether each has a statement that can serve as its [`Guard`].
    pub(crate) fn mark_exits(&mut self, flags: &[ArrayId]) -> bool {
        let Parts { statements, context, .. } = &self.parts;
        let (mut marked, mut is_complete) = (BTreeSet::new(), true);
        for node in &mut self.tree {
            node.visit_mut(&mut |looped| {
                let first = looped.body[0].statements()[0];
                let flag = statements[first].flag();
                if flag.is_some_and(|flag| flags.contains(&flag)) && marked.insert(first) {
                    let around = |id: StatementId| {
                        let Statement { domain, schedule, .. } = &statements[id];
                        domain.intersect_params(context).apply(schedule).truncate(looped.dim)
                    };
                    let widest = Guard::widest(&looped.statements(), |id| statements[id].flag() == flag, around);
                    is_complete &= widest.is_some();
                    looped.guard = Some(Guard { statement: widest.unwrap_or(first), is_exit: true, sparse: 0 });
                }
            });
        }
        is_complete
    }
}
