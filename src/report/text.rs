//! The report for people.

use super::relation::{copied, pieces, unbraced};
use super::verdict::verdict;
use super::{Outcome, bytes, size};
use crate::codegen::c::declaration;
use crate::isl::Result;
use crate::scop::{AccessKind, Remark, Role, Scop, ScopArrayInfo, Storage};

/// The new arrays, the rewritten accesses, the loops and the remarks of one region.
pub fn text(outcome: &Outcome) -> Result<String> {
    let original = &outcome.region.scop;
    let lines = outcome.region.lines.map(|(first, last)| format!(", lines {first} to {last}")).unwrap_or_default();
    let mut report = format!("Region {}{lines}\n", original.name.escape_debug());
    let mut section = |title: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            report += &format!("\n{title}\n");
            report.extend(lines.iter().map(|line| format!("  {line}\n")));
        }
    };
    section("New arrays", arrays(outcome)?);
    section("Accesses", accesses(original, &outcome.result)?);
    section("Loops", loops(outcome)?);
    section("Extra bytes", totals(outcome)?);
    section("Remarks", outcome.remarks.iter().map(Remark::to_string).collect());
    Ok(report)
}

fn arrays(outcome: &Outcome) -> Result<Vec<String>> {
    let line = |array: &ScopArrayInfo| {
        let extents =
            array.sizes.iter().map(|extent| Ok(format!("[{}]", size(extent)?))).collect::<Result<String>>()?;
        let home = array.expands.map_or("", |home| &outcome.region.scop[home].name);
        let private = if array.storage == (Storage::Scratch { private: 0 }) { "" } else { ", private" };
        let declared = declaration(array.element, &array.name);
        Ok(format!("{declared}{extents};  // {} bytes for {home}{private}", bytes([array])?))
    };
    outcome.added(&outcome.result).iter().map(line).collect()
}

fn accesses(original: &Scop, result: &Scop) -> Result<Vec<String>> {
    let (facts, mut lines) = (result.facts()?, Vec::new());
    let mut add = |verb: &str, pieces: &[String]| {
        let verbs = std::iter::once(verb).chain(std::iter::repeat(""));
        lines.extend(
            verbs
                .zip(pieces.iter().flat_map(|piece| piece.split("; ")))
                .map(|(verb, piece)| format!("{verb:9} {piece}")),
        );
    };
    for statement in &result.statements {
        if statement.role != Role::Source {
            let verb = if statement.role == Role::CopyIn { "copy in" } else { "copy out" };
            add(verb, &[unbraced(&copied(statement).gist_params(&facts).text()?).to_owned()]);
            continue;
        }
        for access in &statement.accesses {
            let verb = match access.kind {
                AccessKind::Read => "read",
                AccessKind::Write => "write",
                AccessKind::MayWrite => "may write",
            };
            if access.pieces.iter().any(|piece| piece.array.0 >= original.arrays.len()) {
                add(verb, &pieces(statement, &facts, access)?);
            }
        }
    }
    Ok(lines)
}

fn loops(outcome: &Outcome) -> Result<Vec<String>> {
    let (scop, mut lines) = (&outcome.region.scop, Vec::new());
    for (report, became) in outcome.loops() {
        let verdict = verdict(outcome, &report, became, &str::to_owned)?;
        let (indent, first) = ("  ".repeat(report.depth), scop.statements[report.statements[0]].name());
        let became = if became.is_empty() { String::new() } else { format!(" => {became}") };
        lines.push(format!("{indent}{} (at {first}): {verdict}{became}", report.name));
    }
    Ok(lines)
}

fn totals(outcome: &Outcome) -> Result<Vec<String>> {
    let mut lines = vec![format!("maximal: {}", bytes(outcome.added(&*outcome.maximal()?))?)];
    if outcome.is_optimized() {
        lines.push(format!("folded:  {} for each thread", bytes(outcome.added(&outcome.result))?));
    }
    Ok(lines)
}
