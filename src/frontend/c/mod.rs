//! The C front end.

use crate::scop::{ArrayId, Body, Input, ScopArrayInfo};

/// The names that the body of a statement may mention; an earlier field hides a later one.
pub struct BodyScope<'a> {
    /// Each is a `long`.
    pub iterators: &'a [String],
    /// The parameters.
    pub inputs: &'a [Input],
    /// Finds an array or scalar by its name.
    pub array: &'a dyn Fn(&str) -> Option<(ArrayId, &'a ScopArrayInfo)>,
}

/// Parses and types C statements that hold no loop. A compound assignment loads its place and then stores to it.
/// The error is the cause.
pub fn parse_body(_text: &str, _scope: &BodyScope) -> Result<Body<ArrayId>, String> {
    todo!()
}
