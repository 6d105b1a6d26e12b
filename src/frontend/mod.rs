//! A reader for each input format, and the extractor of regions from SSA that C and LLVM IR share.

mod accesses;
mod builder;
pub(crate) mod c;
mod error;
pub(crate) mod extract;
pub mod jscop;
pub(crate) mod llvm;
mod notation;
pub mod ron;

pub use builder::Builder;
pub use error::InputError;

/// The complaint that `name` is not among `known`, with the closest of those.
pub(crate) fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> String {
    let scored = known
        .into_iter()
        .map(|known| (strsim::osa_distance(&name.to_lowercase(), &known.as_ref().to_lowercase()), known));
    match scored.min_by_key(|(distance, _)| *distance).filter(|(distance, _)| *distance <= name.len().div_ceil(3)) {
        Some((_, close)) => format!("unknown {what} `{}`; did you mean `{}`?", name.escape_debug(), close.as_ref()),
        None => format!("unknown {what} `{}`", name.escape_debug()),
    }
}
