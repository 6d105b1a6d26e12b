//! The runs of statements that may become regions. Positions count from the function's first token.

use std::ops::Range;

use indexmap::IndexMap;

use super::function::Function;
use super::lex::Kind;
use super::lower::Run;
use super::openmp::{self, Construct};
use super::pragma::Pragma;
use super::tree::{Stmt, StmtKind};
use super::typing::Environment;
use crate::scop::Remark;

const UNKNOWN_PRAGMA: &str = "code that has an OpenMP or OpenACC pragma of this kind is left alone";

/// The candidates in the body of a function, each before those inside it. They are all its loops, unless the file marks
/// its regions. A marked region that gives no candidate adds a remark.
pub fn runs(function: &Function, body: &Stmt, remarks: &mut Vec<Remark>) -> Vec<Run> {
    let (unit, first, mut all_loops) = (&function.file.unit, function.tokens.start, Vec::new());
    loops(body, &mut all_loops);
    if !function.file.is_marked {
        return all_loops;
    }
    let mut runs = Vec::new();
    let mut remark = |pragma: &Pragma, message: &str| remarks.push(Remark::at(Some(pragma.origin.line), message));
    let words = function.tokens.clone().filter(|&token| unit.tokens[token].kind == Kind::Word);
    let last_mention: IndexMap<_, _> = words.map(|token| (unit.word(token), token - first)).collect();
    let mut markers = function.pragmas(body.tokens.clone()).iter().filter(|pragma| pragma.is_marker()).peekable();
    while let Some(start) = markers.next() {
        let Some(end) = markers.next_if(|end| start.is("scop") && end.is("endscop")) else {
            let missing = if start.is("scop") { "endscop` after" } else { "scop` before" };
            remark(start, &format!("`#pragma {}` has no `#pragma {missing} it", start.words[0]));
            continue;
        };
        let tokens = start.token - first..end.token - first;
        let has_threads = function.pragmas(tokens.clone()).iter().any(openmp::is_binding);
        match enclosed(body, &tokens).map(|found| pieces(found, &last_mention)) {
            // No region reaches across the border of a construct.
            Some(_) if has_threads => {
                runs.extend(all_loops.iter().filter(|run| tokens.contains(&run.tokens.start)).cloned())
            }
            Some(pieces) if !pieces.is_empty() => runs.extend(pieces),
            None if !tokens.is_empty() && function.pragmas(0..tokens.end).iter().any(is_unknown) => {
                remark(start, UNKNOWN_PRAGMA)
            }
            None if !tokens.is_empty() => remark(start, "the pragmas do not enclose whole statements of one block"),
            _ => remark(start, "the pragmas enclose no loop"),
        }
    }
    runs
}

/// A remark for each directive in the body of a function that is not understood, and so hides the code under it.
pub fn unknown_directives(function: &Function, body: &Stmt) -> Vec<Remark> {
    let unknown = function.pragmas(body.tokens.clone()).iter().filter(|pragma| is_unknown(pragma));
    unknown.map(|pragma| Remark::at(Some(pragma.origin.line), UNKNOWN_PRAGMA)).collect()
}

fn is_unknown(pragma: &Pragma) -> bool {
    Construct::of(pragma) == Some(Construct::Unknown)
}

fn run(first: &Stmt, last: &Stmt) -> Run {
    Run { tokens: first.tokens.start..last.tokens.end, last: last.tokens.start }
}

/// Adds every loop, each before those inside it. `do ... while (0)` does not count as a loop.
fn loops(statement: &Stmt, found: &mut Vec<Run>) {
    if let StmtKind::Loop(looped) = &statement.kind
        && looped.test.as_integer() != Some(0)
    {
        found.push(run(statement, statement));
    }
    statement.lists().into_iter().flatten().for_each(|inner| loops(inner, found));
}

/// The statements that are exactly these tokens.
fn enclosed<'t>(statement: &'t Stmt, tokens: &Range<usize>) -> Option<&'t [Stmt]> {
    statement.lists().into_iter().find_map(|list| {
        let first = list.partition_point(|inner| inner.tokens.end <= tokens.start);
        let end = list.partition_point(|inner| inner.tokens.start < tokens.end);
        match list.get(first..end)? {
            [construct @ Stmt { kind: StmtKind::Construct(..), .. }] => enclosed(construct, tokens),
            found @ [first, ..] if (first.tokens.start..found.last()?.tokens.end) == *tokens => Some(found),
            [only] => enclosed(only, tokens),
            _ => None,
        }
    })
}

/// New code goes in a block of its own, so a declaration that later code needs must stay outside. This cuts
/// `statements` at those, and if it does, keeps the pieces that hold a loop.
fn pieces(statements: &[Stmt], last_mention: &IndexMap<&str, usize>) -> Vec<Run> {
    let (mut pieces, mut rest) = (Vec::new(), statements);
    while let Some(last) = rest.last() {
        let is_needed = |name: &String| last_mention.get(name.as_str()).is_some_and(|&token| token >= last.tokens.end);
        let cuts = |statement: &Stmt| match &statement.kind {
            StmtKind::Declaration(_, names) => names.iter().any(is_needed),
            _ => false,
        };
        let cut = rest.iter().rposition(cuts);
        let (piece, mut inside) = (&rest[cut.map_or(0, |cut| cut + 1)..], Vec::new());
        piece.iter().for_each(|statement| loops(statement, &mut inside));
        if piece.len() == statements.len() || !inside.is_empty() {
            pieces.push(run(&piece[0], last));
        }
        rest = &rest[..cut.unwrap_or(0)];
    }
    pieces.reverse();
    pieces
}
