//! The report for programs.

use indexmap::IndexMap;
use serde::Serialize;

use super::relation::{copied, pieces, prefix};
use super::verdict::verdict;
use super::{Outcome, size};
use crate::arith::Type;
use crate::expand::Freedom;
use crate::isl::Result;
use crate::scop::{AccessKind, Kind, LoopKind, Remark, Role, Storage};

#[derive(Serialize)]
struct Region<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<(u32, u32)>,
    changed: bool,
    parameters: Vec<&'a str>,
    context: String,
    arrays: Vec<Array<'a>>,
    statements: Vec<Statement>,
    copy_out: Vec<String>,
    loops: Vec<Loop<'a>>,
    remarks: &'a [Remark],
}

#[derive(Serialize)]
struct Array<'a> {
    name: &'a str,
    kind: Kind,
    element: Type,
    sizes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expands: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    private: Option<usize>,
}

#[derive(Serialize)]
struct Statement {
    name: String,
    domain: String,
    schedule: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    loops: Option<Vec<LoopKind>>,
    accesses: Vec<Access>,
}

#[derive(Serialize)]
struct Access {
    kind: AccessKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    original: Option<String>,
    relation: String,
}

#[derive(Serialize)]
struct Loop<'a> {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    depth: usize,
    statements: Vec<String>,
    freedom: &'static str,
    verdict: String,
    #[serde(skip_serializing_if = "str::is_empty")]
    became: &'a str,
}

/// One element of the `scops` list.
pub fn json(outcome: &Outcome) -> Result<serde_json::Value> {
    let (original, result, optimized) = (&outcome.region.scop, &outcome.result, outcome.is_optimized());
    let (facts, prefix) = (result.facts()?, prefix(result));
    let relation = |statement, access| -> Result<_> {
        Ok(format!("{prefix}{{ {} }}", pieces(statement, &facts, access)?.join("; ")))
    };
    let mut arrays = Vec::new();
    for array in &result.arrays {
        arrays.push(Array {
            name: &array.name,
            kind: array.kind,
            element: array.element,
            sizes: array.sizes.iter().map(size).collect::<Result<_>>()?,
            expands: array.expands.map(|home| result[home].name.as_str()),
            private: if let Storage::Scratch { private: private @ 1.. } = array.storage { Some(private) } else { None },
        });
    }
    let (mut statements, mut copy_out) = (Vec::new(), Vec::new());
    let sources: IndexMap<_, _> = original.statements.iter().map(|source| (source.name(), source)).collect();
    for statement in &result.statements {
        if statement.role == Role::CopyOut && !optimized {
            copy_out.push(copied(statement).text()?);
            continue;
        }
        let source = sources.get(&statement.name()).copied();
        let mut accesses = Vec::new();
        for (position, access) in statement.accesses.iter().enumerate() {
            let before = source.map(|source| relation(source, &source.accesses[position])).transpose()?;
            accesses.push(Access { kind: access.kind, original: before, relation: relation(statement, access)? });
        }
        let schedule = source.filter(|_| !optimized).unwrap_or(statement).schedule.text()?;
        let loops = optimized.then(|| statement.loops.clone());
        statements.push(Statement {
            name: statement.name(),
            domain: statement.domain.text()?,
            schedule,
            loops,
            accesses,
        });
    }
    let loops = outcome.loops().into_iter().map(|(report, became)| {
        Ok(Loop {
            line: original.statements[report.statements[0]].line,
            verdict: verdict(outcome, &report, became, &str::to_owned)?,
            statements: report.statements.iter().map(|&id| original.statements[id].name()).collect(),
            freedom: match report.freedom {
                Freedom::Parallel => "parallel",
                Freedom::Freed(_) => "freed",
                Freedom::Flow { .. } | Freedom::Order(_) => "serial",
                Freedom::Unknown => "unknown",
            },
            name: report.name,
            depth: report.depth,
            became,
        })
    });
    let region = Region {
        name: &result.name,
        lines: outcome.region.lines,
        changed: outcome.changed,
        parameters: result.parameters.iter().map(|parameter| parameter.name.as_str()).collect(),
        context: result.context.text()?,
        arrays,
        statements,
        copy_out,
        loops: loops.collect::<Result<_>>()?,
        remarks: &outcome.remarks,
    };
    Ok(serde_json::json!(region))
}
