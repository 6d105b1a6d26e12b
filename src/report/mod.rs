//! What became of each region, for people and for programs.

pub mod html;
mod json;
mod relation;
mod ron;
mod size;
mod text;

pub use json::json;
pub use ron::ron;
pub use size::{bytes, size};
pub use text::text;

use std::borrow::Cow;

use crate::expand::{self, Analysis, LoopReport};
use crate::isl::Result;
use crate::schedule;
use crate::scop::{Region, Remark, Scop};

/// All that is known about one region.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The input.
    pub region: Region,
    /// Its maximal expansion, or under `-O` that rescheduled and folded.
    pub result: Scop,
    /// What was left alone, and why.
    pub remarks: Vec<Remark>,
    analysis: Analysis,
    /// What `-O` made of each loop.
    became: Option<Vec<String>>,
}

impl Outcome {
    /// Expands a region, or optimizes it if there are options for that.
    pub fn new(region: Region, expand: &expand::Options, optimize: Option<&schedule::Options>) -> Result<Outcome> {
        let Some(optimize) = optimize else {
            let expand::Expansion { scop, remarks, analysis } = expand::expand(&region.scop, expand)?;
            return Ok(Outcome { region, result: scop, remarks, analysis, became: None });
        };
        let analysis = schedule::analyse_for_speed(&region.scop, expand)?;
        let schedule::Optimized { scop, loops, remarks } = schedule::optimize(&analysis, optimize);
        let remarks = [analysis.left_alone.clone(), remarks].concat();
        Ok(Outcome { region, result: scop, remarks, analysis, became: Some(loops) })
    }

    /// Whether the result differs from the input.
    pub fn is_changed(&self) -> bool {
        self.result.arrays.len() > self.region.scop.arrays.len()
            || self.became.iter().flatten().any(|became| !became.is_empty())
    }

    fn is_optimized(&self) -> bool {
        self.became.is_some()
    }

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
