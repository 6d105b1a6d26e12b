//! The flow of values through a whole region, which expansion and scheduling both start from.

use super::dataflow;
use super::dependence::Dataflow;
use crate::isl::{self, Budget};
use crate::scop::frames::{Frames, SiteId};
use crate::scop::{Remark, Scop};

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
    pub(crate) original: Scop,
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
    let frames = isl::attempt(0, || Frames::of(scop, scop.facts()?))?;
    let (budget, mut left_alone) = (options.budget.with_parameters(scop.parameters.len()), Vec::new());
    let sinks = scop.arrays_by_id().map(|(id, array)| {
        let write = frames.first_write(id)?;
        if options.keep.contains(&array.name) || !(options.only.is_empty() || options.only.contains(&array.name)) {
            left_alone.push(remark(scop, &frames, write, "not expanded, as asked".into()));
            return None;
        }
        let _span = tracing::debug_span!("dataflow", array = array.name).entered();
        let sinks = budget.attempt(frames.sites_of[id.0].len(), || dataflow::sinks(&frames, id, array.live_out));
        sinks.map_err(|error| left_alone.push(remark(scop, &frames, write, format!("not expanded: {error}")))).ok()
    });
    let sinks = sinks.collect();
    Ok(Analysis { left_alone, original: scop.clone(), flow: Dataflow::new(frames, sinks), budget })
}

/// A remark about the array of `site`, at its line.
pub(super) fn remark(scop: &Scop, frames: &Frames, site: SiteId, message: String) -> Remark {
    let site = &frames.sites[site];
    Remark { array: Some(scop[site.array].name.clone()), line: scop.statements[site.statement].line, message }
}
