//! The SSA analyses, each against a slow and obvious twin or against execution.

mod evolution;
mod graphs;
mod machine;
mod memory;
mod programs;
mod propagation;
