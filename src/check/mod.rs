//! Proves that a transformed region computes what its original does, then runs both.

mod verdict;

pub use verdict::{Counterexample, Fault, Sizes, Verdict};

use crate::scop::Scop;

/// How to check.
#[derive(Clone, Debug)]
pub struct Options {
    /// Parameter values for the interpreter. Names that the region does not have are ignored.
    pub sizes: Vec<(String, i64)>,
    /// The most isl operations for one step of the proof; 0 means no limit.
    pub budget: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options { sizes: Vec::new(), budget: 20_000_000 }
    }
}

/// Checks `result` against `original`.
pub fn check(_original: &Scop, _result: &Scop, _options: &Options) -> Result<Verdict, Counterexample> {
    let reason = Some("the checker is not written yet".to_owned());
    Ok(Verdict { unproved: reason.clone(), runs: Vec::new(), not_run: reason })
}
