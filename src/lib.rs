//! Removes false dependences from loop nests by maximal static expansion, finds a fast schedule for what is left,
//! and folds the storage back to what that schedule needs.
//!
//! ```
//! use scop_expand::codegen::{self, Language};
//! use scop_expand::{Builder, Kind, Type, check, expand, schedule};
//!
//! // for (i = 0; i < N; i++) { t = 0; for (j = 0; j < N; j++) t += A[i][j]; sums[i] = t; }
//! let mut region = Builder::new("row_sums", &["N"])?;
//! region.array("A", Type::F64, &["N", "N"])?;
//! region.array("sums", Type::F64, &["N"])?;
//! region.scalar("t", Kind::Value, Type::F64).live_out = false;
//! region.statement("{ start[i] : 0 <= i < N }", "{ start[i] -> [i, 0] }", "t = 0;")?;
//! region.statement("{ add[i, j] : 0 <= i, j < N }", "{ add[i, j] -> [i, 1, j] }", "t += A[i][j];")?;
//! region.statement("{ end[i] : 0 <= i < N }", "{ end[i] -> [i, 2] }", "sums[i] = t;")?;
//! let scop = region.finish()?;
//!
//! // Every value of `t` gets a cell, which frees the loop over i.
//! let expansion = expand(&scop, &Default::default())?;
//! assert!(expansion.scop.find_array("t_add_expanded").is_some());
//!
//! // Under a schedule with threads and lanes, eight cells for each thread are enough.
//! let options = schedule::Options { target: "x86-64-v3".parse()?, ..Default::default() };
//! let fast = schedule::optimize(&expansion, &options);
//! assert_eq!(fast.loops[0], "threads, 8 lanes");
//!
//! check::check(&scop, &fast.scop, &Default::default())?;
//! let code = codegen::functions(&[(&scop, &fast.scop)], Language::C, &Default::default())?;
//! assert!(code.text.contains("double t_lanes[8]"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A pass takes a valid [`Scop`] and returns a new one. To bring a schedule of your own, fill in a [`Schedule`]
//! and call [`contract`]; `examples/interchange.rs` does. [`pipeline::run`] is the whole command as a function.
//!
//! The library prints nothing. Regions hold isl objects, which stay on the thread that made them.

pub mod arith;
pub mod check;
pub mod codegen;
mod contract;
mod dataflow;
pub mod expand;
pub mod frontend;
pub mod isl;
pub mod launcher;
pub mod pipeline;
pub mod report;
pub mod rewrite;
pub mod schedule;
pub mod scop;
mod ssa;
mod target;
mod workers;

pub use arith::Type;
pub use contract::{ContractError, Schedule, contract};
pub use expand::{Analysis, Expansion, expand};
pub use frontend::Builder;
pub use scop::{Kind, LoopKind, Scop};
pub use target::{Target, UnknownTarget, Vectors};
