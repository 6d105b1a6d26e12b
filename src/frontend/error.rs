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

    /// A fault at a line and a column in characters, both from 1.
    pub(super) fn at_column(text: &str, line: usize, column: usize, cause: impl Into<String>) -> InputError {
        let start = line_start(text, line);
        let at =
            text[start..].char_indices().nth(column.saturating_sub(1)).map_or(text.len(), |(offset, _)| start + offset);
        InputError::at(text, at..at, cause)
    }

    /// A fault in a whole line of `text`.
    pub(crate) fn on_line(text: &str, line: u32, cause: impl Into<String>) -> InputError {
        let start = line_start(text, line as usize);
        let length = text[start..].lines().next().map_or(0, |line| line.trim_end().len());
        InputError::at(text, start..start + length, cause)
    }
}

/// The byte at which a line starts, counted from line 1. It is the end of the text if there is no such line.
fn line_start(text: &str, line: usize) -> usize {
    text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum()
}

/// The message that `name` is not among `known`. It suggests the closest of those, if one is close.
pub(crate) fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> String {
    let scored = known
        .into_iter()
        .map(|known| (strsim::osa_distance(&name.to_lowercase(), &known.as_ref().to_lowercase()), known));
    match scored.min_by_key(|(distance, _)| *distance).filter(|(distance, _)| *distance <= name.len().div_ceil(3)) {
        Some((_, close)) => format!("unknown {what} `{}`; did you mean `{}`?", name.escape_debug(), close.as_ref()),
        None => format!("unknown {what} `{}`", name.escape_debug()),
    }
}
