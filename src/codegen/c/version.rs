//! One version of a region as C: its names, its guard, its storage and its loops.

use indexmap::{IndexMap, IndexSet};

use super::Surroundings;
use super::expression::{Code, Scope, Spelling, declaration, type_name};
use super::statement::{Lines, Printer};
use crate::arith::{BinaryOp, Type};
use crate::codegen::program::accessed;
use crate::codegen::{Allocation, Mode, Node, Program, Setup, Value};
use crate::scop::{ArrayId, Expr, Kind, Names, Role, Scop, Storage, is_identifier};

/// The words that no declaration may use: the keywords of C23 and GNU C, and macros that compilers predefine.
pub(super) const RESERVED: &str = "alignas alignof asm auto bool break case char const constexpr continue default \
    defined do double else enum extern false float for goto i386 if inline int linux long main nullptr register restrict \
    return short signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual union \
    unix unsigned void volatile while omp_get_max_threads omp_get_thread_num";

/// The identifiers in C text.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The identifier closest to `name` that is not reserved to the implementation.
pub(super) fn ordinary(name: &str) -> String {
    let reserved = name.strip_prefix('_').is_some_and(|rest| rest.starts_with(|c: char| c == '_' || c.is_uppercase()));
    if reserved { format!("v{name}") } else { name.to_owned() }
}

/// The arguments of a region that is a function of its own.
pub(super) struct Signature {
    pub inputs: IndexMap<String, Code>,
    /// Each points at an array's first cell.
    pub pointers: IndexMap<ArrayId, String>,
}

/// Writes `program`, which sets `done`, if there is one, when it has run.
pub(super) fn write(
    scop: &Scop,
    program: &Program,
    host: &Surroundings,
    signature: Option<&Signature>,
    done: Option<&str>,
    lines: Lines,
) -> Lines {
    let mut names: Names = words(RESERVED).chain(done).map(str::to_owned).collect();
    let mut fresh = |wanted: &str| names.fresh_beside(&ordinary(wanted), &host.taken);
    let accessed: IndexSet<_> = accessed(&program.body).into_keys().collect();
    // The scalars of the host that change on the way, so that expressions with them mean something else later.
    let written = scop.written();
    let changing: IndexSet<&str> = scop
        .arrays_by_id()
        .filter(|(id, array)| array.kind != Kind::Array && array.storage == Storage::Program && written[id.0])
        .map(|(_, array)| array.base.as_str())
        .collect();
    let is_stable = |text: &str| words(text).all(|word| !changing.contains(word));
    // The host's names that the new code mentions, which no counter may hide.
    let mut mentioned: IndexSet<String> = words(RESERVED).map(str::to_owned).collect();

    // A function of its own has no header, whatever its arguments are called.
    let no_header = IndexSet::new();
    let declared = if signature.is_some() { &no_header } else { &host.taken };
    let inputs = signature.map(|signature| signature.inputs.clone()).unwrap_or_default();
    let mut scope = Scope {
        inputs,
        rows: &program.rows,
        tables: scop.arrays.iter().map(|array| array.tables).collect(),
        declared: Some(declared),
        ..Scope::default()
    };
    let mut pointers = Vec::new();
    for (id, array) in scop.arrays_by_id() {
        let given = host.shaped.get(&id).filter(|text| array.kind != Kind::Array || is_stable(text));
        let spelling = match (array.storage, given, signature.and_then(|signature| signature.pointers.get(&id))) {
            _ if !accessed.contains(&id) => Spelling::default(),
            (Storage::Scratch { .. }, ..) => {
                Spelling { text: fresh(&array.name), shaped: program.heap.iter().all(|heap| heap.array != id) }
            }
            (_, Some(text), _) => Spelling { text: text.clone(), shaped: true },
            (_, _, Some(text)) => Spelling { text: text.clone(), shaped: false },
            _ if array.kind != Kind::Array => Spelling { text: array.base.clone(), shaped: true },
            _ => {
                pointers.push(id);
                Spelling { text: fresh(&format!("{}_cells", array.name)), shaped: false }
            }
        };
        mentioned.extend(words(&spelling.text).map(str::to_owned));
        scope.arrays.push(spelling);
    }

    let used = used_inputs(program, &accessed, pointers.iter().map(|&id| &scop[id].base));
    let mut setup = Vec::new();
    for step in program.setup.iter().filter(|step| step.name().is_none_or(|name| used.contains(name))) {
        match step {
            Setup::Host { name, ty, text } if is_identifier(text) && is_stable(text) => {
                mentioned.insert(text.clone());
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
    mentioned.extend(scope.inputs.values().flat_map(|code| words(code.as_str())).map(str::to_owned));

    let helpers = [(BinaryOp::Min, "MIN"), (BinaryOp::Max, "MAX"), (BinaryOp::FloorDiv, "FLOOR_DIV")];
    scope.macros = helpers.into_iter().map(|(op, name)| (op, fresh(name))).collect();
    let [directive, thread, threads] = ["PRAGMA", "THREAD", "THREADS"].map(&mut fresh);
    let blocks: Vec<_> = program.heap.iter().map(|heap| fresh(&format!("{}_block", scop[heap.array].name))).collect();
    let iterators: IndexSet<_> =
        scop.statements.iter().filter(|s| s.role == Role::Source).flat_map(|s| s.iterators()).collect();
    // A counter takes the name of the variable that it stands in for, unless the new code needs that too.
    let is_free = |name: &str| {
        let clashes = host.taken.contains(name) && (signature.is_some() || !iterators.contains(name));
        !clashes && !mentioned.contains(name) && !names.contains(name) && ordinary(name) == name
    };
    let Lines { text: before, indent } = lines;
    let lines = Lines { text: String::new(), indent };
    let mut printer = Printer::new(scope, lines, scop, &is_free, directive);

    let mut open = guard(&mut printer, &host.conditions, &setup, &threads);
    for &id in &pointers {
        let (array, base) = (&scop[id], printer.scope.operand(&Expr::Input(scop[id].base.clone(), Type::Ptr)));
        let declared =
            declaration(array.element, &format!("{}{}", "*".repeat(1 + array.tables), printer.scope.arrays[id.0].text));
        printer.lines.line(format!("{declared} = (void *){base};"));
    }
    allocate(&mut printer, &program.heap, &blocks, &thread);
    printer.nodes(&program.body);
    done.iter().for_each(|done| printer.lines.line(format!("{done} = 1;")));
    if !blocks.is_empty() {
        printer.lines.close();
        blocks.iter().for_each(|block| printer.lines.line(format!("__builtin_free({block});")));
    }
    while open > 0 {
        printer.lines.close();
        open -= 1;
    }
    let (define, undefine) = macros(&printer, program, &thread, &threads);
    Lines { text: before + &define + &printer.lines.text + &undefine, indent: printer.lines.indent }
}

/// The inputs that the program's code and tests depend on.
fn used_inputs<'a>(
    program: &'a Program,
    accessed: &IndexSet<ArrayId>,
    bases: impl Iterator<Item = &'a String>,
) -> IndexSet<&'a String> {
    fn note<'a>(used: &mut IndexSet<&'a String>, expr: &'a Value) {
        if let Expr::Input(name, _) = expr {
            used.insert(name);
        }
    }
    let mut used: IndexSet<_> = bases.chain(program.heap.iter().flat_map(|heap| &heap.per_thread)).collect();
    program.body.iter().for_each(|node| node.visit_exprs(&mut |expr| note(&mut used, expr)));
    let sizes =
        program.heap.iter().map(|heap| &heap.bytes).chain(accessed.iter().flat_map(|array| &program.rows[array.0]));
    sizes.for_each(|size| size.visit(&mut |expr| note(&mut used, expr)));
    for step in program.setup.iter().rev() {
        let operands = match step {
            _ if step.name().is_some_and(|name| !used.contains(name)) => Vec::new(),
            Setup::Let { value, .. } | Setup::Require(value) => vec![value],
            Setup::Load { address, when, .. } => vec![address, when],
            Setup::Run { body, .. } => {
                body.visit_exprs(&mut |expr| note(&mut used, expr));
                Vec::new()
            }
            Setup::Host { .. } | Setup::Threads { .. } => Vec::new(),
        };
        operands.into_iter().for_each(|operand| operand.visit(&mut |expr| note(&mut used, expr)));
    }
    used
}

/// Prints the setup, and returns how many blocks it opened.
fn guard(printer: &mut Printer, conditions: &[String], setup: &[(&Setup, String)], threads: &str) -> usize {
    let (mut pending, mut open) = (conditions.to_vec(), 0);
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
            Setup::Threads { .. } => (Type::I64, threads.to_owned()),
            Setup::Load { ty, address, when, .. } => {
                // `void *` and `char *` may alias any pointer.
                let loaded = format!(
                    "*({} *){}",
                    if *ty == Type::Ptr { "void *" } else { type_name(*ty) },
                    scope.operand(address)
                );
                let always = when.as_constant().is_some_and(|holds| holds.is_true());
                (*ty, if always { loaded } else { format!("({}) ? {loaded} : 0", scope.text(when)) })
            }
        };
        test(&mut printer.lines, &mut pending);
        printer.lines.line(format!("{} = {value};", declaration(ty, name)));
    }
    test(&mut printer.lines, &mut pending);
    open
}

/// Allocates, and opens the block that runs if all went well.
fn allocate(printer: &mut Printer, heap: &[Allocation], blocks: &[String], thread: &str) {
    let line = Allocation::ALIGNMENT;
    for (allocation, block) in heap.iter().zip(blocks) {
        let copies = allocation.per_thread.iter().map(|name| Expr::Input(name.clone(), Type::I64));
        let bytes = copies.fold(allocation.bytes.clone(), |bytes, copies| copies.binary(BinaryOp::Mul, bytes));
        let bytes = printer.scope.text(&bytes.binary(BinaryOp::Add, Expr::integer(Type::I64, line.into())));
        printer.lines.line(format!("char *{block} = __builtin_malloc({bytes});"));
    }
    if !heap.is_empty() {
        printer.lines.open(&format!("if ({})", blocks.join(" && ")));
    }
    for (Allocation { array, bytes, per_thread }, block) in heap.iter().zip(blocks) {
        let Some(name) = Some(&printer.scope.arrays[array.0].text).filter(|name| !name.is_empty()) else { continue };
        let start = format!(
            "{} = (void *)({block} + -(unsigned long){block} % {line}",
            declaration(printer.elements[array.0], &format!("*restrict {name}"))
        );
        match per_thread {
            Some(_) => {
                drop(printer.slices.insert(*array, format!("{start} + {thread} * {});", printer.scope.operand(bytes))))
            }
            None => printer.lines.line(format!("{start});")),
        }
    }
}

/// The directives that define the macros which the code used, and those that remove them.
fn macros(printer: &Printer, program: &Program, thread: &str, threads: &str) -> (String, String) {
    let (mut define, mut names) = (String::new(), Vec::new());
    for (op, name) in printer.scope.macros.iter().filter(|(op, _)| printer.scope.used_macros.borrow().contains(*op)) {
        let meaning = match op {
            BinaryOp::Min => "(a) < (b) ? (a) : (b)",
            BinaryOp::Max => "(a) > (b) ? (a) : (b)",
            _ => "((a) - ((a) % (b) + (b)) % (b)) / (b)",
        };
        define += &format!("#define {name}(a, b) ({meaning})\n");
        names.push(name.as_str());
    }
    let mut parallel = false;
    program.body.iter().for_each(|node| {
        node.visit(&mut |node| parallel |= matches!(node, Node::For(l) if !matches!(l.mode, Mode::Serial)))
    });
    let (directive, sliced) = (&printer.directive, program.heap.iter().any(|heap| heap.per_thread.is_some()));
    if parallel || sliced {
        let (mut with, mut without) =
            (format!("#define {directive}(text) _Pragma(#text)\n"), format!("#define {directive}(text)\n"));
        names.push(directive);
        if sliced {
            with +=
                &format!("{}extern int omp_get_max_threads(void), omp_get_thread_num(void);\n", printer.lines.indent);
            with += &format!("#define {threads} omp_get_max_threads()\n#define {thread} omp_get_thread_num()\n");
            without += &format!("#define {threads} 1\n#define {thread} 0\n");
            names.extend([threads, thread]);
        }
        define += &format!("#ifdef _OPENMP\n{with}#else\n{without}#endif\n");
    }
    (define, names.iter().map(|name| format!("#undef {name}\n")).collect())
}
