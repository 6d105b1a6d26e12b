//! Where a region stands in the text of its file.

use std::ops::Range;

use indexmap::IndexMap;

use super::assumptions::{Assumptions, Footprint};
use super::source::Source;
use super::unit::Unit;
use crate::scop::ArrayId;

/// A region's place in a C file.
#[derive(Clone, Debug)]
pub struct Site {
    /// Its statements, with the pragmas that belong to the first.
    pub(crate) bytes: Range<usize>,
    pub(crate) assumptions: Assumptions,
    /// The lvalues that have the shape of the model's arrays.
    pub(crate) shaped: IndexMap<ArrayId, String>,
}

impl Site {
    /// The site of these tokens of the unit, or why text cannot be put around them.
    pub(super) fn of(unit: &Unit, footprint: &Footprint, tokens: &Range<usize>) -> Result<Site, &'static str> {
        let source = &unit.source;
        let (Some(&first), Some(&last)) = (unit.starts.get(&tokens.start), unit.ends.get(&tokens.end)) else {
            return Err("it starts or ends inside a macro or an included file");
        };
        let written = with_hints(source, first)..last + 1;
        if written.is_empty() || !is_in_one_branch(source, written.clone()) {
            return Err("it starts and ends in different branches of an `#if`");
        }
        let assumptions = footprint.assumptions(tokens.start);
        let is_tested = |name: &str| assumptions.defined.iter().any(|(tested, _)| tested == name);
        for position in written.clone() {
            match source.directive(position)[..] {
                ["include", ..] => return Err("it holds an `#include`"),
                ["define" | "undef", name, ..] if is_tested(name) => {
                    return Err("it changes a macro that an `#if` tests");
                }
                _ => {}
            }
        }
        let bytes = source.tokens[written.start].span.start..source.tokens[last].span.end;
        Ok(Site { bytes, assumptions, shaped: IndexMap::new() })
    }
}

/// Moves a start back over pragmas such as `GCC ivdep`, which a loop must follow, and over the `#if`s around them.
fn with_hints(source: &Source, first: usize) -> usize {
    let is_hint = |&position: &usize| match source.directive(position)[..] {
        ["pragma", "scop" | "endscop" | "STDC", ..] | ["pragma", _, "diagnostic", ..] => false,
        ["pragma", ..] => true,
        _ => false,
    };
    let Some(hint) = source.directives_before(first).filter(is_hint).last() else { return first };
    let closed = source.around(hint).take_while(|conditional| conditional.tokens.end <= first);
    let only_directives = |start: &usize| source.directives_before(first).any(|directive| directive == *start);
    closed.map(|conditional| conditional.tokens.start).take_while(only_directives).last().unwrap_or(hint)
}

fn is_in_one_branch(source: &Source, mut tokens: Range<usize>) -> bool {
    let step = |depth: usize, position| match source.directive(position).first().copied().unwrap_or_default() {
        "if" | "ifdef" | "ifndef" => Some(depth + 1),
        "endif" => depth.checked_sub(1),
        name => Some(depth).filter(|&depth| depth > 0 || !name.starts_with("el")),
    };
    tokens.try_fold(0, step) == Some(0)
}
