//! Replacement of ranges of bytes in a file.

use std::ops::Range;

/// Bytes of a file, and the text that replaces them.
pub(super) type Splice = (Range<usize>, String);

/// The bytes in `range` after the `splices`, which all lie in it. Insertions at one position keep their order.
pub(super) fn spliced(bytes: &[u8], range: Range<usize>, splices: &mut [Splice]) -> Vec<u8> {
    splices.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut output, mut copied) = (Vec::new(), range.start);
    for (span, text) in splices {
        output.extend(&bytes[copied..span.start]);
        output.extend(text.as_bytes());
        copied = span.end;
    }
    output.extend(&bytes[copied..range.end]);
    output
}
