//! Refuses to write over the input, or over a header that it includes.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use crate::failure::Failure;

/// Fails if one of `outputs` is `input` or a prerequisite of the `make` rule, under whatever name.
pub fn refuse(outputs: &[&Path], input: &Path, rule: &[u8]) -> Result<(), Failure> {
    for input in std::iter::once(input.to_owned()).chain(prerequisites(rule)) {
        if let Some(output) = outputs.iter().find(|output| replaces(output, &input)) {
            let (output, input) = (output.display(), input.display());
            return Err(Failure::usage(format!("writing {output} would replace the input {input}")));
        }
    }
    Ok(())
}

fn replaces(output: &Path, input: &Path) -> bool {
    output.is_file() && input.is_file() && same_file::is_same_file(output, input).unwrap_or(false)
}

/// The files that a rule for `make` depends on, as `cc -M` writes it.
fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let (mut words, mut word, mut rest) = (Vec::new(), Vec::new(), rule);
    while let [first, after @ ..] = rest {
        rest = after;
        match (first, after) {
            (b'\\', [escaped @ (b' ' | b'#'), after @ ..]) | (b'$', [escaped @ b'$', after @ ..]) => {
                word.push(*escaped);
                rest = after;
            }
            (b'\\', [b'\n', ..]) | (b' ' | b'\n', _) => words.push(std::mem::take(&mut word)),
            _ => word.push(*first),
        }
    }
    words.push(word);
    // The first word is the target.
    words.into_iter().skip(1).filter(|word| !word.is_empty()).map(|word| OsString::from_vec(word).into()).collect()
}
