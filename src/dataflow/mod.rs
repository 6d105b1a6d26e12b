//! The flow of values through a whole region, which expansion and scheduling both start from.

mod dependence;
mod loops;
mod search;
mod zeros;

pub(crate) use dependence::{Carried, Crossing, Dataflow};
pub use loops::{Freedom, LoopReport};
pub(crate) use search::{Edge, Sink};

use crate::isl::{self, Budget};
use crate::scop::nesting::Nesting;
use crate::scop::{ReferenceId, Remark, Scop};

/// What to expand, and how hard to try.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names of the arrays to expand; all if empty.
    pub only: Vec<String>,
    /// The names of arrays to leave alone.
    pub keep: Vec<String>,
    /// The work that each array may take.
    pub budget: Budget,
}

/// A region and its dataflow.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// One for each array that is written and keeps its cells, because it was not analysed.
    pub left_alone: Vec<Remark>,
    original: Scop,
    pub(crate) flow: Dataflow,
    pub(crate) budget: Budget,
}

impl Analysis {
    /// The region.
    pub fn original(&self) -> &Scop {
        &self.original
    }
}

/// Finds the write that each read of `scop` sees. An array on which isl fails or passes the budget is left alone.
pub fn analyse(scop: &Scop, options: &Options) -> isl::Result<Analysis> {
    let _span = tracing::info_span!("analyse").entered();
    let nesting = isl::attempt(0, || Nesting::of(scop, scop.facts()?))?;
    let (budget, mut left_alone) = (options.budget.with_parameters(scop.parameters.len()), Vec::new());
    let sinks = scop.arrays_by_id().map(|(id, array)| {
        let write = nesting.first_write(id)?;
        if options.keep.contains(&array.name) || !(options.only.is_empty() || options.only.contains(&array.name)) {
            left_alone.push(remark(scop, &nesting, write, "not expanded, as asked".into()));
            return None;
        }
        let _span = tracing::debug_span!("dataflow", array = array.name).entered();
        let sinks = budget.attempt(nesting.references_of[id.0].len(), || search::sinks(&nesting, id, array.live_out));
        sinks.map_err(|error| left_alone.push(remark(scop, &nesting, write, format!("not expanded: {error}")))).ok()
    });
    let sinks = sinks.collect();
    Ok(Analysis { left_alone, original: scop.clone(), flow: Dataflow::new(nesting, sinks), budget })
}

/// A remark about the array of `reference`, at its line.
pub(crate) fn remark(scop: &Scop, nesting: &Nesting, reference: ReferenceId, message: String) -> Remark {
    let reference = &nesting.references[reference];
    Remark { array: Some(scop[reference.array].name.clone()), line: scop.statements[reference.statement].line, message }
}
