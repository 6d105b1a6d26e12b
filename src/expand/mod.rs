//! Maximal static expansion: a cell of its own for each value, as far as the reads can be told apart.

mod groups;
mod maximal;
mod pass;

pub(crate) use pass::expanded;
pub use pass::{Expansion, expand};

pub use crate::dataflow::{Analysis, Freedom, LoopReport, Options, analyse};
