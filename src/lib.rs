//! Maximal static expansion.
pub mod arith;
pub mod check;
pub mod codegen;
pub mod frontend;
pub mod isl;
pub mod rewrite;
pub mod scop;
pub mod ssa;
