//! Proves that a transformed region computes what its original does, then runs both.
//!
//! The checker knows nothing of how the result was made, and shares no logic with the passes: it takes its dataflow
//! from isl. So it checks an embedder's own schedule or storage mapping just as well.
//!
//! # What a result may change
//!
//! - Its first arrays are the original's; further ones are [scratch](crate::scop::Storage::Scratch).
//! - It has the original's statements, with the same domains, bodies and kinds of access, but any schedules and any
//!   relations. A plain copy may be missing, if its readers read what it read.
//! - It may add plain copies, whose [role](crate::scop::Role) says so.
//!
//! # What is proved
//!
//! The *sources* of a read are the last write to its cell that must happen, or else the cell's first contents, and
//! the may-writes since. Values flow through added and missing copies, which are never sources themselves. For all
//! parameter values in the result's context:
//!
//! 1. Every access is in bounds.
//! 2. No two unordered instances touch one cell with a write, so any order that the result allows is as good as
//!    the sequential one.
//! 3. Every read, and every live cell at the end, has the same sources in the same order.
//!
//! By induction over the original's order, each instance then computes the same values. Each value of a
//! data-dependent subscript is proved apart. Where an access that has no body spans several cells, nothing says
//! which new cell stands for which old one, so their sources are compared together.

mod affine;
mod flow;
mod instances;
mod interpret;
mod safety;
mod shape;
mod sources;
mod trace;
mod trials;
mod verdict;
mod version;
mod witness;

pub use interpret::{Data, Memory, Stop, interpret};
pub use trace::{Instance, Touch, trace};
pub use trials::nearest_sizes;
pub use verdict::{Counterexample, Fault, Sizes, Verdict};

use crate::isl;
use crate::scop::Scop;
use version::Version;
use witness::Failure;

/// How to check.
#[derive(Clone, Debug)]
pub struct Options {
    /// Parameter values for the interpreter. Names that the region does not have are ignored.
    pub sizes: Vec<(String, i64)>,
    /// The most isl operations for one step of the proof, such as the sources of one read; 0 means no limit.
    pub budget: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options { sizes: Vec::new(), budget: 20_000_000 }
    }
}

/// Proves `result` against `original`, then interprets both.
pub fn check(original: &Scop, result: &Scop, options: &Options) -> Result<Verdict, Counterexample> {
    let unproved = prove(original, result, options.budget)?;
    let _span = tracing::info_span!("interpret").entered();
    Ok(match trials::run(original, result, &options.sizes)? {
        Ok(runs) => Verdict { unproved, runs, not_run: None },
        Err(reason) => Verdict { unproved, runs: Vec::new(), not_run: Some(reason) },
    })
}

/// The proof alone. Returns why it could not be finished, if so; `budget` is that of [`Options`].
pub fn prove(original: &Scop, result: &Scop, budget: u64) -> Result<Option<String>, Counterexample> {
    let _span = tracing::info_span!("prove").entered();
    let steps = || {
        let twins = isl::attempt(0, || shape::twins(original, result))?;
        let (before, after) = isl::attempt(0, || Version::pair(original, result, &twins))?;
        safety::bounds(&before, &after, budget)?;
        safety::races(&after, budget)?;
        sources::compare(&before, &after, budget)
    };
    match steps() {
        Ok(()) => Ok(None),
        Err(Failure::Undecided(reason)) => Ok(Some(reason)),
        Err(Failure::Wrong(counterexample)) => Err(counterexample),
    }
}
