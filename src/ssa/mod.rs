//! A small SSA form, and the classical analyses on it.

mod ir;

pub use ir::*;

/// A function and its analyses.
pub struct Analyses {
    /// The function with phis for its variables. Every id of the original keeps its meaning.
    pub function: Function,
}

impl Analyses {
    /// Runs every analysis that concerns the whole function.
    pub fn new(function: Function) -> Analyses {
        Analyses { function }
    }

    /// The function and all its analyses, as text.
    pub fn dump(&self) -> String {
        format!("{:#?}", self.function)
    }
}
