//! A small SSA form, and the classical analyses on it.

mod ir;

pub use ir::*;
