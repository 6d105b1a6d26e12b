//! Proves that a transformed region computes what its original does, then runs both.
//!
//! The checker knows nothing of how the result was made, and shares no logic with the passes: it takes its dataflow
//! from isl, and switches off the shortcuts that stand in for isl elsewhere. So it checks an embedder's own schedule or
//! storage mapping just as well.
//!
//! # What a result may change
//!
//! - Its first arrays are the original's; further ones are [scratch](crate::scop::Storage::Scratch).
//! - It has the original's statements, with the same domains, bodies and kinds of access, but any schedules and any
//!   relations. A plain copy may be missing in whole or in part, if its readers read what it read.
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
//!
//! # What is not proved
//!
//! The proof is about the model. It trusts that the original's accesses describe its bodies, that the cells which the
//! original touches exist, and that subscripts from data stay in bounds. It does not see the source text, the guard or
//! the printed code; [`premises`] lists what it leaves to the guard. Where data can make a body skip a write that is
//! marked as certain, the [`Verdict`] says so, and only the interpreter tests that the cell's value is then not used.

mod affine;
mod flow;
mod instances;
mod interpret;
mod premises;
mod rewriting;
mod safety;
mod shape;
mod sources;
mod trace;
mod trials;
mod unmoved;
mod verdict;
mod version;
mod witness;

pub use interpret::{Data, Memory, Stop, interpret};
pub use premises::premises;
pub use trace::{CellAccess, Instance, trace};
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
    /// The isl operations that the whole proof may take, for every hundred accesses of the result; 0 means no limit.
    pub budget: u64,
}

impl Default for Options {
    /// The budget lasts for a second or two.
    fn default() -> Options {
        Options { sizes: Vec::new(), budget: 5_000_000 }
    }
}

/// Proves `result` against `original`, then interprets both.
pub fn check(original: &Scop, result: &Scop, options: &Options) -> Result<Verdict, Counterexample> {
    let unproved = prove(original, result, options.budget)?;
    let assumption = shape::skippable_write(original)
        .map(|name| format!("where `{name}` or another statement skips a certain write, the cell's value is not used"));
    let _span = tracing::info_span!("interpret").entered();
    Ok(match isl::without_shortcuts(|| trials::run(original, result, &options.sizes))? {
        Ok(runs) => Verdict { unproved, assumption, runs, not_run: None },
        Err(reason) => Verdict { unproved, assumption, runs: Vec::new(), not_run: Some(reason) },
    })
}

/// The proof alone. Returns why it could not be finished, if so; `budget` is that of [`Options`].
pub fn prove(original: &Scop, result: &Scop, budget: u64) -> Result<Option<String>, Counterexample> {
    let _span = tracing::info_span!("prove").entered();
    let step = |original: &Scop, result: &Scop, copy_dims: &[usize]| {
        let counterparts = shape::counterparts(original, result)?;
        let (before, after) = Version::pair(original, result, &counterparts)?;
        safety::bounds(&before, &after)?;
        safety::races(&after)?;
        sources::compare(&before, &after, copy_dims)
    };
    let steps = || {
        let Some(first) = &result.rewriting else { return step(original, result, &[]) };
        let (cut, copy_dims) = rewriting::cut_alike(original, first)?;
        step(&cut, &first.scop, &copy_dims)?;
        step(&rewriting::without_self_copies(&first.scop)?, result, &[])
    };
    match isl::without_shortcuts(|| isl::attempt(scaled(budget, result), steps)) {
        Ok(()) => Ok(None),
        Err(Failure::Undecided(reason)) => Ok(Some(reason)),
        Err(Failure::Wrong(counterexample)) => Err(counterexample),
    }
}

/// `budget` once for every hundred accesses of `scop`, and once for the rest.
fn scaled(budget: u64, scop: &Scop) -> u64 {
    let accesses: usize = scop.statements.iter().map(|statement| statement.pieces().count()).sum();
    budget.saturating_mul(1 + accesses as u64 / 100)
}
