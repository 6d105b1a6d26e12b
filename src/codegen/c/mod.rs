//! The C back end: C99 for an LP64 target, with no header.

mod expression;
mod hoist;
mod statement;
mod version;

use std::sync::Arc;

pub(crate) use expression::declaration;
use expression::{Code, Scope, Spelling};
use indexmap::{IndexMap, IndexSet};
use statement::{Lines, Printer};
use version::{RESERVED, Signature, ordinary, words};

use super::Program;
use super::program::Standalone;
use crate::arith::Type;
use crate::scop::{ArrayId, Body, Names, Scop};

/// What the C around a region offers to the code that replaces it.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// Every identifier and macro name that new declarations must avoid.
    pub taken: Arc<IndexSet<String>>,
    /// The arrays that an lvalue with their model's element type and shape stands for: `a` where `a[i][j]` is
    /// the cell, `g->total` for rank 0. Other arrays are indexed flat, from their base.
    pub shaped: IndexMap<ArrayId, String>,
    /// Further C conditions, without which the original code runs.
    pub conditions: Vec<String>,
    /// What each line starts with.
    pub indent: String,
    /// What the names of its functions at file scope start with. It differs from region to region of one file.
    pub symbol: String,
}

/// The text of a new version. Each part is whole lines, or empty.
pub struct Versioned {
    /// What the functions need. It goes once at the top of the file, and is the same for all regions that have it.
    pub runtime: &'static str,
    /// Static functions, which go before the function that holds the region.
    pub functions: String,
    /// What goes before the original statements, which become the fallback.
    pub before: String,
    /// What goes after them, and ends one compound statement.
    pub after: String,
}

/// The text of a version that stands beside the original statements.
pub fn versioned(scop: &Scop, program: &Program, surroundings: &Surroundings) -> Versioned {
    let done = Names::default().fresh_beside("expanded", &surroundings.taken);
    let mut lines = Lines { text: String::new(), indent: surroundings.indent.clone() };
    lines.open("");
    lines.line(format!("int {done} = 0;"));
    let mut lines = version::write(scop, program, surroundings, None, Some(&done), lines);
    lines.open(&format!("if (!{done})"));
    let before = std::mem::take(&mut lines.text);
    lines.close();
    lines.close();
    Versioned { runtime: "", functions: String::new(), before, after: lines.text }
}

/// A file with the [`function`] of each symbol.
pub(super) fn file(functions: &[(String, String)]) -> String {
    let mut symbols: Names = words(RESERVED).map(str::to_owned).collect();
    let define = |(symbol, rest): &(String, String)| {
        let symbol = symbols.fresh(&ordinary(symbol));
        format!("/* Returns 1 if the new version ran, and 0 if the original did. */\nint {symbol}{rest}")
    };
    functions.iter().map(define).collect::<Vec<_>>().join("\n")
}

/// What follows the name of a region's function.
pub(super) fn function(Standalone { original, result }: &Standalone) -> String {
    let (mut names, mut host) = (words(RESERVED).map(str::to_owned).collect::<Names>(), Surroundings::default());
    let (mut inputs, mut parameters) = (IndexMap::new(), Vec::new());
    let mut declare = |wanted: &str, declared: &dyn Fn(&str) -> String| {
        let name = names.fresh(&ordinary(wanted));
        parameters.push(declared(&name));
        Arc::make_mut(&mut host.taken).insert(name.clone());
        name
    };
    for input in original.0.parameters.iter().chain(&original.0.invariants) {
        inputs.insert(input.name.clone(), Code::atom(declare(&input.name, &|name| declaration(input.ty, name))));
    }
    let written = original.0.written();
    let pointer = |(id, array): (ArrayId, &crate::scop::ScopArrayInfo)| {
        let qualifier = if written[id.0] || array.element == Type::Ptr { "" } else { "const " };
        (
            id,
            declare(&array.name, &|name| {
                qualifier.to_owned() + &declaration(array.element, &format!("*restrict {name}"))
            }),
        )
    };
    let pointers = original.0.arrays_by_id().map(pointer).collect();
    let (signature, arguments) = (Signature { inputs, pointers }, host.taken.clone());
    let [expanded, ran] = ["expanded", "ran"].map(|name| names.fresh(name));
    Arc::make_mut(&mut host.taken).extend([expanded.clone(), ran.clone()]);

    let mut lines = Lines { text: String::new(), indent: "  ".into() };
    if !result.1.never_runs() {
        lines.line(format!("int {expanded} = 0;"));
        lines.open("");
        lines = version::write(result.0, result.1, &host, Some(&signature), Some(&expanded), lines);
        lines.close();
        lines.line(format!("if ({expanded}) return 1;"));
    }
    // The original too can fail, if it has scratch arrays on the heap.
    let ran = Some(ran.as_str()).filter(|_| !original.1.heap.is_empty());
    ran.iter().for_each(|ran| lines.line(format!("int {ran} = 0;")));
    let mut lines = version::write(original.0, original.1, &host, Some(&signature), ran, lines);
    lines.line(ran.map_or("return 0;".into(), |ran| format!("return {ran} ? 0 : -1;")));

    let used: IndexSet<_> = words(&lines.text).collect();
    let idle: String = arguments
        .iter()
        .filter(|name| !used.contains(name.as_str()))
        .map(|name| format!("  (void){name};\n"))
        .collect();
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    format!("({parameters}) {{\n{idle}{}}}\n", lines.text)
}

/// One statement's body on one line, as the RON format holds it: all names are as given, and parameters are `long`s.
pub(crate) fn body(scop: &Scop, iterators: &[String], body: &Body<ArrayId>) -> String {
    let parameter = |input: &crate::scop::Input| {
        if input.ty == Type::I64 { Code::atom(&input.name) } else { Code::cast(input.ty, &input.name) }
    };
    let parameters = scop.parameters.iter().map(|input| (input.name.clone(), parameter(input)));
    let scope = Scope {
        inputs: parameters
            .chain(scop.invariants.iter().map(|input| (input.name.clone(), Code::atom(&input.name))))
            .collect(),
        arrays: scop.arrays.iter().map(|array| Spelling { text: array.name.clone(), shaped: true }).collect(),
        counters: iterators.iter().cloned().enumerate().collect(),
        ..Scope::default()
    };
    let inputs: IndexSet<_> = scope.inputs.keys().cloned().collect();
    let is_free = |name: &str| {
        scop.find_array(name).is_none() && !inputs.contains(name) && words(RESERVED).all(|word| word != name)
    };
    let mut printer = Printer::new(scope, Lines::default(), scop, &is_free, String::new());
    printer.body(body);
    printer.lines.text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}
