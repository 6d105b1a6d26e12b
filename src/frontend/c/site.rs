//! Where a region stands in the text of its file.

use std::ops::Range;

use indexmap::IndexMap;

use super::assumptions::Assumptions;
use super::lex::Kind;
use super::pragma::Pragma;
use super::source::Source;
use super::unit::Unit;
use crate::scop::ArrayId;

/// A region's place in a C file.
#[derive(Clone, Debug)]
pub struct Site {
    /// Its statements, with the pragmas that belong to the first.
    pub(crate) bytes: Range<usize>,
    /// Its first token in the unit.
    pub(crate) token: usize,
    pub(crate) function: FunctionStart,
    /// What the names that it adds to the file start with. No other name does.
    pub(crate) symbol: String,
    pub(crate) assumptions: Assumptions,
    /// The lvalues that have the shape of the model's arrays.
    pub(crate) shaped: IndexMap<ArrayId, String>,
}

/// The place before a function, its attributes and its pragmas.
#[derive(Clone, Copy, Debug)]
pub struct FunctionStart {
    pub byte: usize,
    /// The function's first token in the unit.
    pub token: usize,
}

impl FunctionStart {
    /// `None` if the function starts inside a macro or an included file.
    pub(super) fn of(unit: &Unit, token: usize) -> Option<FunctionStart> {
        let (source, mut first) = (&unit.source, *unit.starts.get(&token)?);
        // What follows the last declaration belongs to this one, even in a branch that this build skips.
        let is_code = |&position: &usize| source.tokens[position].kind != Kind::Directive;
        let ends_item = |&position: &usize| source.tokens[position].is(b';') || source.tokens[position].is(b'}');
        let previous_end = unit.ends.get(&token).map_or(0, |&end| end + 1);
        let own = (previous_end..first).rev().take_while(|position| !ends_item(position));
        let pragmas = unit.pragmas_in(token..token + 1).iter().filter(|pragma| pragma.describes_function());
        let lines = pragmas.map(|Pragma { origin, .. }| source.on_lines(origin.line, origin.line).start);
        let is_in_branch = |position: &usize| source.around(*position).any(|branch| branch.tokens.end <= first);
        first = own.filter(is_code).filter(is_in_branch).chain(lines).fold(first, usize::min);
        let closed = source.around(first).take_while(|conditional| conditional.tokens.end <= unit.starts[&token]);
        let opening = closed.last().map_or(first, |conditional| conditional.tokens.start);
        Some(FunctionStart { byte: source.tokens[opening].span.start, token })
    }
}

/// The bytes of these tokens of the unit, or why text cannot be put around them.
pub(super) fn bytes(unit: &Unit, tokens: &Range<usize>) -> Result<Range<usize>, &'static str> {
    let source = &unit.source;
    let (Some(&first), Some(&last)) = (unit.starts.get(&tokens.start), unit.ends.get(&tokens.end)) else {
        return Err("it starts or ends inside a macro or an included file");
    };
    let written = with_hints(source, first)..last + 1;
    if written.is_empty() || !is_in_one_branch(source, written.clone()) {
        return Err("it starts and ends in different branches of an `#if`");
    }
    if written.clone().any(|position| source.directive(position).first() == Some(&"include")) {
        return Err("it holds an `#include`");
    }
    Ok(source.tokens[written.start].span.start..source.tokens[last].span.end)
}

/// Moves a start back over pragmas such as `GCC ivdep`, which a loop must follow, and over the `#if`s around them.
fn with_hints(source: &Source, first: usize) -> usize {
    let is_hint = |&position: &usize| match source.directive(position)[..] {
        ["pragma", "scop", "private", ..] => true,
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
