//! Dataflow, maximal static expansion, and the contraction that folds expanded storage back.

pub(crate) mod dataflow;
pub(crate) mod dependence;
mod draft;
mod groups;
mod loops;
mod maximal;
mod pass;

pub use loops::{Freedom, LoopReport};
pub use pass::{Expansion, Options, expand};

/// A new order.
#[derive(Clone, Debug)]
pub struct Schedule;

/// Keeps the maximal expansion.
pub fn contract(expansion: &Expansion, _: &Schedule) -> crate::isl::Result<Expansion> {
    Ok(expansion.clone())
}
