//! The LLVM back end.

use super::Program;
use crate::scop::Scop;

/// One region to print as a function of its own.
pub struct Standalone<'a> {
    /// The function's symbol.
    pub symbol: &'a str,
    /// The input and its code.
    pub original: (&'a Scop, &'a Program),
    /// The result and its code. Its first arrays are those of the input.
    pub result: (&'a Scop, &'a Program),
}

/// A module with one function for each region.
pub fn module(_regions: &[Standalone], _threads: bool) -> String {
    todo!()
}
