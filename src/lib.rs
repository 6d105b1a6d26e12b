//! Maximal static expansion.
pub mod arith;
pub mod check;
pub mod codegen;
pub mod expand;
pub mod frontend;
pub mod isl;
pub mod pipeline;
pub mod report;
pub mod rewrite;
pub mod schedule;
pub mod scop;
pub mod ssa;
