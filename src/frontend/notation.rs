//! Text in isl's notation, with errors that name a cause.

use std::str::FromStr;

use indexmap::IndexSet;

use crate::isl;
use crate::scop::{Culprit, Invalid, identifier};

/// The isl operations that one set, map or body may take to read.
pub(super) const READING_BUDGET: u64 = 1_000_000;

/// Reads an isl object. isl says no more than "syntax error", so the commonest cause is found here.
pub(super) fn parse<T: FromStr<Err = isl::Error>>(text: &str, what: &str, culprit: Culprit) -> Result<T, Invalid> {
    isl::attempt(READING_BUDGET, || text.parse()).map_err(|error| {
        let words = |text| {
            str::split(text, |c: char| !c.is_alphanumeric() && c != '_')
                .map(|word| word.trim_start_matches(char::is_numeric))
        };
        let (declared, used) = text.split_once(if what == "size" { '{' } else { ':' }).unwrap_or((text, ""));
        let known: IndexSet<&str> = words(declared).collect();
        let undeclared = words(used).find(|&word| identifier(word) == word && !known.contains(word));
        let cause = match undeclared.filter(|_| !used.contains("exists") && error != isl::Error::Budget) {
            Some(word) => format!("`{word}` is neither an iterator nor a parameter"),
            None => format!("not an affine {what} in isl's notation: {error}"),
        };
        Invalid { culprit, cause }
    })
}
