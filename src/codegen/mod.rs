//! From a region to code: one loop tree, printed as C or as LLVM IR.

pub mod c;
pub mod llvm;
mod program;

pub use program::{Allocation, Loop, Mode, Node, Program, Setup, Value};
