//! Where a region stands in the text of its file.

use std::ops::Range;

use super::assumptions::Assumptions;
use super::lex::{self, Kind, Token};
use super::openmp::Construct;
use super::pragma::Pragma;
use super::source::Source;
use super::types::spellings;
use super::typing::Share;
use super::unit::Unit;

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
    pub(crate) block: Option<ThreadBlock>,
}

/// A loop under `omp for`, of which the region is the part that one thread runs; see [`Share`].
#[derive(Clone, Debug)]
pub struct ThreadBlock {
    /// The text from `for` to the closing parenthesis.
    pub header: String,
    /// The byte after that text.
    pub header_end: usize,
    pub counter: String,
    /// The C name of the counter's type.
    pub ty: &'static str,
    pub step: i128,
    pub bounds: [String; 2],
}

impl ThreadBlock {
    /// `tokens` are those of the loop's header in the unit.
    pub(super) fn of(unit: &Unit, tokens: Range<usize>, share: &Share) -> Result<ThreadBlock, &'static str> {
        let (source, hidden) = (&unit.source, "a macro or a directive hides the header of its loop");
        let (&first, &last) = unit.starts.get(&tokens.start).zip(unit.ends.get(&tokens.end)).ok_or(hidden)?;
        let first = (first..last).find(|&at| source.tokens[at].text(&source.text) == "for").ok_or(hidden)?;
        let written = &source.tokens[first..=last];
        if lex::after_group(&source.tokens, first + 1) != last + 1
            || written.iter().any(|token| token.kind == Kind::Directive)
        {
            return Err(hidden);
        }
        let spaced = |pair: &[Token]| {
            [if pair[0].span.end < pair[1].span.start { " " } else { "" }, pair[1].text(&source.text)].concat()
        };
        let header = written.windows(2).map(spaced).fold("for".to_owned(), |text, next| text + &next);
        let Share { counter, ty, step, bounds, .. } = share.clone();
        Ok(ThreadBlock {
            header,
            header_end: source.tokens[last].span.end,
            counter,
            ty: spellings(ty)[0],
            step,
            bounds,
        })
    }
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
    let bytes = source.tokens[written.start].span.start..source.tokens[last].span.end;
    // The directive of a loop stays with the loop, and any other governs new code too.
    let is_misplaced = |pragma: &Pragma| {
        let is_inside = pragma.origin.file == 0 && pragma.origin.line >= source.line(bytes.start);
        Construct::of(pragma).is_some_and(|construct| construct.is_loop() != is_inside)
    };
    if unit.pragmas_in(tokens.start..tokens.start + 1).iter().any(is_misplaced) {
        return Err("a macro or an `#if` ties it to an OpenMP directive");
    }
    Ok(bytes)
}

/// Moves a start back over pragmas such as `GCC ivdep`, which a loop must follow, and over the `#if`s around them.
fn with_hints(source: &Source, first: usize) -> usize {
    let is_hint = |&position: &usize| match source.directive(position)[..] {
        ["pragma", "scop", "private", ..] => true,
        ["pragma", "scop" | "endscop" | "STDC", ..] | ["pragma", _, "diagnostic", ..] => false,
        ["pragma", "omp", ref words @ ..] => words.iter().take(2).any(|word| ["for", "simd", "unroll"].contains(word)),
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
