//! Faults in input files.

use std::ops::Range;

/// Why an input cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct InputError {
    /// The line at fault, from 1.
    pub line: u32,
    /// The bytes of the input that are at fault.
    pub span: Range<usize>,
    /// What is wrong.
    pub cause: String,
}

impl InputError {
    /// A fault in the bytes `span` of `text`.
    pub(crate) fn at(text: &str, span: Range<usize>, cause: impl Into<String>) -> InputError {
        let line = 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() as u32;
        InputError { line, span, cause: cause.into() }
    }

    /// A fault in a whole line of `text`.
    pub(crate) fn on_line(text: &str, line: u32, cause: impl Into<String>) -> InputError {
        let mut lines = text.split_inclusive('\n');
        let start = lines.by_ref().take(line.saturating_sub(1) as usize).map(str::len).sum();
        InputError::at(text, start..start + lines.next().map_or(0, |line| line.trim_end().len()), cause)
    }
}
