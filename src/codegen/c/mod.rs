//! The C back end.

use indexmap::{IndexMap, IndexSet};

use super::Program;
use crate::scop::{ArrayId, Scop};

/// What the C around a region offers to the code that replaces it.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// Every identifier and macro name that new declarations must avoid.
    pub taken: IndexSet<String>,
    /// The arrays that an lvalue with their model's element type and shape stands for: `a` where `a[i][j]` is
    /// the cell, `g->total` for rank 0. Other arrays are indexed flat, from their base.
    pub shaped: IndexMap<ArrayId, String>,
    /// Further C conditions, without which the original code runs.
    pub conditions: Vec<String>,
    /// What each line starts with.
    pub indent: String,
}

/// The lines that go before and after the original statements, which become the fallback. Together they form
/// one compound statement, and each ends in a line feed.
pub fn versioned(_scop: &Scop, _program: &Program, _surroundings: &Surroundings) -> (String, String) {
    todo!()
}
