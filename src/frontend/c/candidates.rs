//! The runs of statements that may become regions. Positions count from the function's first token.

use std::ops::Range;

use indexmap::IndexMap;

use super::lower::Run;
use super::tree::{Stmt, StmtKind};

fn run(first: &Stmt, last: &Stmt) -> Run {
    Run { tokens: first.tokens.start..last.tokens.end, last: last.tokens.start }
}

/// Adds every loop, each before those inside it. `do ... while (0)` is none.
pub fn loops(statement: &Stmt, found: &mut Vec<Run>) {
    if let StmtKind::Loop(looped) = &statement.kind
        && looped.test.as_integer() != Some(0)
    {
        found.push(run(statement, statement));
    }
    statement.lists().into_iter().flatten().for_each(|inner| loops(inner, found));
}

/// The statements that are exactly these tokens.
pub fn enclosed<'t>(statement: &'t Stmt, tokens: &Range<usize>) -> Option<&'t [Stmt]> {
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
pub fn pieces(statements: &[Stmt], last_mention: &IndexMap<&str, usize>) -> Vec<Run> {
    let (mut pieces, mut rest) = (Vec::new(), statements);
    while let Some(last) = rest.last() {
        let is_needed = |name: &String| last_mention.get(name.as_str()).is_some_and(|&token| token >= last.tokens.end);
        let cuts = |statement: &Stmt| matches!(&statement.kind, StmtKind::Declaration(_, names) if names.iter().any(is_needed));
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
