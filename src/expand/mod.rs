//! Dataflow, maximal static expansion, and the contraction that folds expanded storage back.

mod analysis;
mod contract;
pub(crate) mod dataflow;
pub(crate) mod dependence;
mod draft;
mod groups;
mod loops;
mod maximal;
mod pass;

pub use analysis::{Analysis, Options, analyse};
pub use contract::{ContractError, Schedule, contract};
pub(crate) use contract::{Packing, fold};
pub use loops::{Freedom, LoopReport};
pub(crate) use pass::expanded;
pub use pass::{Expansion, expand};
