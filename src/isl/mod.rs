//! The safe face of isl, and the only `unsafe` in the crate.
//!
//! Each thread has one isl context at a time, and no object can leave its thread. Operations borrow their operands and
//! chain freely: when one fails, its result is *poisoned*, as is everything computed from it, and the first
//! question put to a poisoned object returns the [`Error`]. [`attempt`] bounds the work of a computation and
//! discards its result if anything in it failed.
//!
//! Each method has the contract of the isl function that its documentation names, which isl's manual gives. Some take
//! a shortcut on small operands, which the checker switches off.
#![allow(unsafe_code)]

#[macro_use]
mod binding;
mod affine;
mod ast;
mod budget;
mod context;
mod faults;
mod flow;
mod foreign;
mod fourier_motzkin;
mod matrix;
mod points;
mod reader;
mod relation;
mod shortcuts;
pub(crate) mod syntax;
#[cfg(test)]
mod tests;

use scop_expand_isl as _;

pub(crate) use affine::Linear;
pub use affine::{Aff, MultiAff, PwAff, PwMultiAff};
pub(crate) use ast::{AstExpr, AstNode, AstOp, COUNTER};
pub(crate) use budget::unmetered;
pub use budget::{Budget, attempt};
pub(crate) use context::afresh;
pub use context::{Error, Result, version};
pub(crate) use reader::is_keyword;
pub use relation::{BasicSet, Constraint, Dim, Id, Map, Set, Space, UnionMap};
pub(crate) use shortcuts::without_shortcuts;
