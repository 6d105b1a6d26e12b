//! Strings of a RON or JSON file that remember where they stand, so that errors and statements can name their line.

use std::ops::Range;

use super::InputError;

/// A string of the input.
pub(super) struct Located<'a> {
    pub value: String,
    /// The slice of the input that spells it, with its quotes and escapes.
    pub spelling: &'a str,
}

/// The text of an input file. Each [`Located`] that is passed to it must have been read from that text.
pub(super) struct Locator<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Locator<'a> {
        let later_lines = text.match_indices('\n').map(|(end, _)| end + 1);
        Locator { text, line_starts: std::iter::once(0).chain(later_lines).collect() }
    }

    /// The line on which a string starts, from 1.
    pub fn line(&self, string: &Located) -> u32 {
        let first = self.span(string).start;
        self.line_starts.partition_point(|&start| start <= first) as u32
    }

    /// An error that points at a string.
    pub fn error(&self, string: &Located, cause: String) -> InputError {
        InputError::at(self.text, self.span(string), cause)
    }

    fn span(&self, string: &Located) -> Range<usize> {
        let spelling = string.spelling.trim();
        let start = spelling.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + spelling.len()
    }
}
