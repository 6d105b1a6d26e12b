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

/// A string of the input, with the text that spells it.
#[derive(Clone, Debug)]
pub(super) struct Spelled<'a> {
    pub value: String,
    pub spelling: &'a str,
}

impl Spelled<'_> {
    /// Its bytes in `text`, of which its spelling is a part.
    pub(super) fn span(&self, text: &str) -> Range<usize> {
        let spelling = self.spelling.trim();
        let start = spelling.as_ptr().addr() - text.as_ptr().addr();
        start..start + spelling.len()
    }

    pub(super) fn line(&self, text: &str, lines: &[usize]) -> u32 {
        lines.partition_point(|&start| start <= self.span(text).start) as u32
    }
}

/// Where each line of `text` starts.
pub(super) fn line_starts(text: &str) -> Vec<usize> {
    std::iter::once(0).chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect()
}

/// A fault at a line and a column in characters, both from 1.
pub(super) fn at_column(text: &str, line: usize, column: usize, cause: impl Into<String>) -> InputError {
    let start = line_starts(text).get(line.saturating_sub(1)).copied().unwrap_or(text.len());
    let at =
        text[start..].char_indices().nth(column.saturating_sub(1)).map_or(text.len(), |(offset, _)| start + offset);
    InputError::at(text, at..at, cause)
}
