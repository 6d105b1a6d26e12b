//! A reader for each input format, and the extractor of regions from SSA that C and LLVM IR share.

mod accesses;
mod builder;
pub(crate) mod c;
mod descriptor;
mod error;
pub(crate) mod extract;
pub mod jscop;
pub(crate) mod llvm;
mod located;
mod notation;
pub mod ron;

pub use builder::Builder;
pub use error::InputError;
pub(crate) use error::unknown;
