//! What became of each region, for people and for programs.

mod html;
mod json;
mod relation;
mod ron;
mod size;
mod text;

pub use html::html;
pub use json::json;
pub use ron::ron;
pub use size::{bytes, size};
pub use text::text;

use crate::expand::{Expansion, LoopReport};
pub use crate::schedule::Optimized;
use crate::scop::{Region, Remark, Scop};

/// All that is known about one region.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The input.
    pub region: Region,
    /// Its maximal expansion.
    pub expansion: Expansion,
    /// The expansion rescheduled and folded, under `-O`.
    pub optimized: Option<Optimized>,
    /// What was left alone, and why.
    pub remarks: Vec<Remark>,
}

impl Outcome {
    /// The last region of the pipeline.
    pub fn result(&self) -> &Scop {
        self.optimized.as_ref().map_or(&self.expansion.scop, |optimized| &optimized.scop)
    }

    /// Whether the result differs from the input.
    pub fn is_changed(&self) -> bool {
        self.result().arrays.len() > self.region.scop.arrays.len()
            || self.optimized.iter().flat_map(|o| &o.loops).any(|became| !became.is_empty())
    }

    /// Each loop of the input, with what `-O` made of it.
    pub fn loops(&self) -> Vec<(LoopReport, &str)> {
        let became = |id: usize| self.optimized.as_ref().map_or("", |optimized| &optimized.loops[id]);
        self.expansion.loops().into_iter().enumerate().map(|(id, report)| (report, became(id))).collect()
    }
}
