//! What became of each region, for people and for programs.

pub mod html;
mod json;
mod relation;
mod ron;
mod size;
mod text;
mod verdict;

pub use json::json;
pub use ron::ron;
pub use size::{bytes, size};
pub use text::text;

use std::borrow::Cow;

use crate::expand::{self, Analysis, LoopReport};
use crate::isl::Result;
use crate::scop::{Region, Remark, Scop, ScopArrayInfo};

/// All that is known about one region.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The input.
    pub region: Region,
    /// Its maximal expansion, or under `-O` that rescheduled and folded.
    pub result: Scop,
    /// What was left alone, and why.
    pub remarks: Vec<Remark>,
    /// Whether the emitted code differs from the input.
    pub changed: bool,
    pub(crate) analysis: Analysis,
    /// What `-O` made of each loop.
    pub(crate) became: Option<Vec<String>>,
}

impl Outcome {
    fn is_optimized(&self) -> bool {
        self.became.is_some()
    }

    /// The arrays that `result` adds to those of the input.
    fn added<'a>(&self, result: &'a Scop) -> &'a [ScopArrayInfo] {
        &result.arrays[self.region.scop.arrays.len()..]
    }

    /// The maximal expansion, which under `-O` is computed only here.
    fn maximal(&self) -> Result<Cow<'_, Scop>> {
        Ok(if self.is_optimized() {
            Cow::Owned(expand::expanded(&self.analysis)?.0)
        } else {
            Cow::Borrowed(&self.result)
        })
    }

    /// Each loop of the input, with what `-O` made of it.
    pub fn loops(&self) -> Vec<(LoopReport, &str)> {
        let became = |id: usize| self.became.as_ref().map_or("", |became| &became[id]);
        self.analysis.loops().into_iter().enumerate().map(|(id, report)| (report, became(id))).collect()
    }
}
