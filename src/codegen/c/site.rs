//! What stands in a region's own function: the guard, and the call of the version that it chooses.

use indexmap::{IndexMap, IndexSet};

use super::Surroundings;
use super::expression::{Code, Scope, declaration};
use super::names::{ordinary, reserved, words};
use super::statement::{Lines, Printer};
use super::task::{Tasks, extension};
use crate::arith::Type;
use crate::codegen::frame::{Slot, Task};
use crate::codegen::{Program, Setup, Value};
use crate::scop::{ArrayId, Expr, Kind, is_identifier};

/// The arguments of a region that is a function of its own.
#[derive(Default)]
pub(super) struct Signature {
    pub inputs: IndexMap<String, Code>,
    /// Each points at an array's first cell.
    pub pointers: IndexMap<ArrayId, String>,
}

/// Writes the guard of `program` and its call, which sets `done` if it has run. Returns the functions that it needs.
pub(super) fn write(
    program: &Program,
    host: &Surroundings,
    signature: &Signature,
    done: &str,
    lines: &mut Lines,
) -> String {
    let (mut tasks, mut names) = (Tasks::new(program, &host.symbol), reserved());
    names.fresh(done);
    let mut fresh = |wanted: &str| names.fresh_beside(&ordinary(wanted), &host.taken);
    let base = |array: &ArrayId| (!signature.pointers.contains_key(array)).then(|| &program.arrays[array.0].base);
    let given = tasks.frame.given.iter().filter_map(|slot| match slot {
        Slot::Input(name, _) => Some(name),
        Slot::Base(array) => base(array),
        _ => None,
    });
    let used = used_inputs(program, given.cloned().collect());
    let (mut scope, mut setup) = (Scope { inputs: signature.inputs.clone(), ..Scope::default() }, Vec::new());
    for step in program.setup.iter().filter(|step| step.name().is_none_or(|name| used.contains(name))) {
        match step {
            Setup::Host { name, ty, text } if is_identifier(text) => {
                scope
                    .inputs
                    .insert(name.clone(), if *ty == Type::Ptr { Code::cast(*ty, text) } else { Code::atom(text) });
            }
            _ => {
                let name = step.name().map(|name| (name, fresh(name)));
                scope.inputs.extend(name.iter().map(|(name, spelled)| ((*name).clone(), Code::atom(spelled))));
                setup.push((step, name.map(|(_, spelled)| spelled).unwrap_or_default()));
            }
        }
    }
    let frame = fresh("frame");
    let mentioned: IndexSet<String> =
        scope.inputs.values().flat_map(|code| words(code.as_str())).map(str::to_owned).collect();
    let is_free = |name: &str| !host.taken.contains(name) && !mentioned.contains(name) && !names.contains(name);
    let mut printer = Printer::new(scope, std::mem::take(lines), &program.arrays, &is_free);

    let open = guard(&mut printer, host, &setup, extension(program.vectors).map(|it| it[1]));
    let (scope, mut own) = (printer.scope, printer.lines);
    let scalar = |array: &ArrayId| {
        signature.pointers.get(array).map_or(program.arrays[array.0].base.clone(), |pointer| format!("*{pointer}"))
    };
    own.line(format!("struct {} {frame};", host.symbol));
    own.line(format!("__builtin_memset(&{frame}, 0, sizeof {frame});"));
    for slot in &tasks.frame.given {
        let value = match slot {
            Slot::Input(name, ty) => scope.text(&Expr::Input(name.clone(), *ty)),
            Slot::Base(array) => {
                let pointer = base(array).map(|base| scope.operand(&Expr::Input(base.clone(), Type::Ptr)));
                format!("(void *){}", pointer.as_ref().unwrap_or_else(|| &signature.pointers[array]))
            }
            Slot::Scalar(array) => pointer_cast(program, *array) + &scalar(array),
            Slot::Shared | Slot::Counter(_) => continue,
        };
        own.line(format!("{frame}.{} = {value};", tasks.name(slot)));
    }
    for (position, version) in program.versions.iter().enumerate() {
        let task = tasks.define(version, &Task::of_version(program, version));
        let [threads, shared, private] =
            [&version.threads, &version.bytes[0], &version.bytes[1]].map(|it| scope.text(it));
        let is_last = version.when == Expr::Constant(true.into());
        let test = if is_last { String::new() } else { format!("if ({}) ", scope.text(&version.when)) };
        own.line(format!(
            "{}{test}{done} = scop_run({task}, &{frame}, {threads}, {shared}, {private});",
            if position > 0 { "else " } else { "" }
        ));
        if is_last {
            break;
        }
    }
    for array in tasks.frame.results.iter().filter(|array| program.arrays[array.0].kind != Kind::Array) {
        own.line(format!(
            "if ({done}) {} = {}{frame}.{};",
            scalar(array),
            pointer_cast(program, *array),
            tasks.name(&Slot::Scalar(*array))
        ));
    }
    (0..open).for_each(|_| own.close());
    *lines = own;
    tasks.finish()
}

/// A pointer of the host may point at any type.
fn pointer_cast(program: &Program, scalar: ArrayId) -> String {
    if program.arrays[scalar.0].element == Type::Ptr { "(void *)" } else { "" }.into()
}

/// `used` with the inputs that the choice of a version and the tests depend on.
fn used_inputs(program: &Program, mut used: IndexSet<String>) -> IndexSet<String> {
    fn note(used: &mut IndexSet<String>, expr: &Value) {
        if let Expr::Input(name, _) = expr {
            used.insert(name.clone());
        }
    }
    for version in &program.versions {
        let values = [&version.when, &version.threads].into_iter().chain(&version.bytes);
        values.for_each(|value| value.visit(&mut |expr| note(&mut used, expr)));
    }
    for step in program.setup.iter().rev() {
        if step.name().is_none_or(|name| used.contains(name)) {
            step.visit_exprs(&mut |expr| note(&mut used, expr));
        }
    }
    used
}

/// Prints the setup between the host's tests and the `last` one, and returns how many blocks it opened.
fn guard(printer: &mut Printer, host: &Surroundings, setup: &[(&Setup, String)], last: Option<&str>) -> usize {
    let (mut open, mut pending) = (0, host.conditions.clone());
    let mut test = |lines: &mut Lines, pending: &mut Vec<String>| {
        let bracket = |test: &String| {
            if pending.len() > 1 && test.contains(['|', '?']) { format!("({test})") } else { test.clone() }
        };
        if !pending.is_empty() {
            let tests: Vec<_> = pending.iter().map(bracket).collect();
            lines.open(&format!("if ({})", tests.join(&format!(" &&\n{}    ", lines.indent))));
            pending.clear();
            open += 1;
        }
    };
    for (step, name) in setup {
        let scope = &printer.scope;
        let (ty, value) = match step {
            Setup::TimedTrial { cycles } => {
                let [old, new] = cycles.each_ref().map(|it| scope.text(it));
                pending.push(format!("scop_choose(&{}, {old}, {new})", super::record(&host.symbol)));
                continue;
            }
            Setup::Large(condition) => {
                pending.push(format!("__builtin_expect({}, 0)", scope.text(condition)));
                continue;
            }
            Setup::Require(condition) => {
                pending.push(scope.text(condition));
                continue;
            }
            Setup::Run { body, .. } => {
                test(&mut printer.lines, &mut pending);
                printer.procedure(name, body);
                continue;
            }
            Setup::Host { ty: Type::Ptr, text, .. } => (Type::Ptr, Code::cast(Type::Ptr, text).as_str().to_owned()),
            Setup::Host { ty, text, .. } => (*ty, text.clone()),
            Setup::Let { value, .. } => (value.ty(), scope.text(value)),
            Setup::ScalarRecurrences { .. } => (Type::U64, "SCOP_SCALAR_RECURRENCES".into()),
            Setup::Threads { cycles, least, .. } => {
                (Type::I64, format!("scop_threads({}, {least})", scope.text(cycles)))
            }
            Setup::Load { ty, address, when, .. } => {
                let loaded = Expr::Deref(Box::new(address.clone()), *ty);
                let is_certain = *when == Expr::Constant(true.into());
                (*ty, scope.text(&if is_certain { loaded } else { when.clone().select(loaded, Expr::integer(*ty, 0)) }))
            }
        };
        test(&mut printer.lines, &mut pending);
        printer.lines.line(format!("{} = {value};", declaration(ty, name)));
    }
    pending.extend(last.map(str::to_owned));
    test(&mut printer.lines, &mut pending);
    open
}
