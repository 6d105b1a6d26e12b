//! A reader for each input format, and the extractor of regions from SSA that C and LLVM IR share.

pub mod c;
mod error;
pub mod extract;
pub mod llvm;

pub use error::InputError;
