//! The C back end: C99 for an LP64 target, with no header.

mod expression;
mod names;
mod site;
mod statement;
mod task;

use std::sync::Arc;

pub(crate) use expression::declaration;
use expression::{Code, Scope, Spelling};
use indexmap::IndexSet;
use names::{ordinary, reserved, words};
use site::Signature;
use statement::{Lines, Printer};

use super::Program;
use super::standalone::Standalone;
use crate::arith::Type;
use crate::scop::{ArrayId, Body, Names, Scop};

/// What stands for a region's symbol in a [`Function`] until it has one. No name of a program can hold it.
const SYMBOL: &str = "scop_$";

macro_rules! runtime {
    ($first:literal) => {
        concat!($first, include_str!("../runtime/runtime.h"), include_str!("../runtime/spelling.h"))
    };
}

pub(crate) fn runtime(may_use_threads: bool) -> &'static str {
    if may_use_threads { runtime!("") } else { runtime!("#define SCOP_SERIAL\n") }
}

/// What the C around a region offers to the code that replaces it.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// Every identifier and macro name that new declarations must avoid.
    pub taken: Arc<IndexSet<String>>,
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
    /// What goes after them.
    pub after: String,
    /// What goes after that, once the region's work is done. It ends one compound statement.
    pub end: String,
}

/// The text of a version that stands beside the original statements.
pub fn versioned(program: &Program, surroundings: &Surroundings) -> Versioned {
    let done = Names::default().fresh_beside("expanded", &surroundings.taken);
    let mut lines = Lines { text: String::new(), indent: surroundings.indent.clone() };
    lines.open("");
    lines.open("");
    lines.line(format!("int {done} = 0;"));
    lines.line("SCOP_QUIET");
    lines.open("");
    let functions = site::write(program, surroundings, &Signature::default(), &done, &mut lines);
    lines.close();
    lines.line("SCOP_LOUD");
    lines.open(&format!("if (!{done})"));
    let before = std::mem::take(&mut lines.text);
    lines.close();
    lines.close();
    let after = std::mem::take(&mut lines.text);
    if program.has_timed_trial() {
        lines.line(format!("scop_finish(&{});", record(&surroundings.symbol)));
    }
    lines.close();
    Versioned { runtime: runtime(program.may_use_threads), functions, before, after, end: lines.text }
}

/// The name of the record of timed trials for the region with this symbol.
fn record(symbol: &str) -> String {
    format!("{symbol}_record")
}

/// A region as a function that has no symbol yet.
pub(super) struct Function {
    /// What it needs at file scope.
    tasks: String,
    /// From the parameter list on.
    rest: String,
    may_use_threads: bool,
}

/// A file with the function of each symbol.
pub(super) fn file(functions: &[(String, Function)]) -> String {
    let mut symbols = reserved();
    let define = |(symbol, Function { tasks, rest, .. }): &(String, Function)| {
        let symbol = symbols.fresh(&ordinary(symbol));
        let text =
            format!("{tasks}/* Returns 1 if the new version ran, and 0 if the original did. */\nint {symbol}{rest}");
        text.replace(SYMBOL, &format!("scop_of_{symbol}"))
    };
    let runtime = functions
        .iter()
        .any(|it| !it.1.tasks.is_empty() || it.1.rest.contains("SCOP_"))
        .then(|| runtime(functions.iter().any(|it| it.1.may_use_threads)).to_owned());
    runtime.into_iter().chain(functions.iter().map(define)).collect::<Vec<_>>().join("\n")
}

pub(super) fn function(&Standalone { input, original, result }: &Standalone) -> Function {
    let (mut names, mut host) = (reserved(), Surroundings { symbol: SYMBOL.into(), ..Surroundings::default() });
    let (mut signature, mut parameters) = (Signature::default(), Vec::new());
    let mut declare = |wanted: &str, declared: &dyn Fn(&str) -> String| {
        let name = names.fresh(&ordinary(wanted));
        parameters.push(declared(&name));
        Arc::make_mut(&mut host.taken).insert(name.clone());
        name
    };
    for scalar in input.parameters.iter().chain(&input.invariants) {
        let name = declare(&scalar.name, &|name| declaration(scalar.ty, name));
        signature.inputs.insert(scalar.name.clone(), Code::atom(name));
    }
    for ((id, array), is_written) in input.arrays_by_id().zip(input.written()) {
        let qualifier = if is_written || array.element == Type::Ptr || array.tables > 0 { "" } else { "const " };
        let stars = "*".repeat(array.tables);
        let declared =
            |name: &str| qualifier.to_owned() + &declaration(array.element, &format!("{stars}*restrict {name}"));
        signature.pointers.insert(id, declare(&array.name, &declared));
    }
    let (arguments, done) = (host.taken.clone(), names.fresh("expanded"));
    Arc::make_mut(&mut host.taken).insert(done.clone());

    let (mut lines, mut tasks) = (Lines { text: String::new(), indent: "  ".into() }, String::new());
    let is_in_place = original.arrays.iter().all(|array| array.storage == crate::scop::Storage::Program);
    if result.is_some() || !is_in_place {
        lines.line(format!("int {done} = 0;"));
    }
    // The original too needs the runtime, and can fail, if it has scratch arrays.
    for (program, status) in result.map(|it| (it, 1)).into_iter().chain((!is_in_place).then_some((original, 0))) {
        host.symbol = format!("{SYMBOL}{}", if status == 0 { "_original" } else { "" });
        lines.open("");
        tasks += &site::write(program, &host, &signature, &done, &mut lines);
        lines.close();
        lines.line(format!("if ({done}) return {status};"));
    }
    let (mut scope, is_free) =
        (Scope { inputs: signature.inputs.clone(), ..Scope::of(original) }, |name: &str| !names.contains(name));
    for (id, pointer) in &signature.pointers {
        scope.arrays[id.0] = Spelling { text: pointer.clone(), is_in_memory: true, ..scope.arrays[id.0] };
    }
    let mut printer = Printer::new(scope, lines, &original.arrays, &is_free);
    if is_in_place {
        printer.code(&original.versions[0].body);
    }
    printer.lines.line(if is_in_place { "return 0;" } else { "return -1;" });

    let used: IndexSet<_> = words(&printer.lines.text).collect();
    let idle: String = arguments
        .iter()
        .filter(|name| !used.contains(name.as_str()))
        .map(|name| format!("  (void){name};\n"))
        .collect();
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    let rest = format!("({parameters}) {{\n{idle}{}}}\n", printer.lines.text);
    Function { tasks, rest, may_use_threads: result.is_some_and(|program| program.may_use_threads) }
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
        arrays: scop
            .arrays
            .iter()
            .map(|array| Spelling { text: array.name.clone(), separate: array.rank(), is_in_memory: false })
            .collect(),
        is_plain: true,
        counters: iterators.iter().cloned().enumerate().collect(),
        ..Scope::default()
    };
    let inputs: IndexSet<_> = scope.inputs.keys().cloned().collect();
    let reserved = reserved();
    let is_free = |name: &str| scop.find_array(name).is_none() && !inputs.contains(name) && !reserved.contains(name);
    let mut printer = Printer::new(scope, Lines::default(), &scop.arrays, &is_free);
    printer.body(body);
    printer.lines.text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}
