//! The reports that `scop-cc` writes during a build, and their summary.

mod report;
mod summary;

pub use report::{FileReport, Finding};
pub use summary::{Summary, SummaryError};
