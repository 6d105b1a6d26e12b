//! The frame and the [tasks](crate::codegen::frame) of a region as C at file scope.
//!
//! A task is two functions. The one that the runtime calls unpacks the frame, and passes it on to the one with the
//! loops as `restrict` parameters, which is how compilers learn what the guard has shown: that the arrays are apart.

use indexmap::IndexMap;

use super::expression::{Code, Scope, declaration, type_name};
use super::names::{ordinary, reserved};
use super::statement::{Lines, Printer};
use crate::Vectors;
use crate::arith::Type;
use crate::codegen::frame::{END, FIRST, Frame, Slot, Task, iterations};
use crate::codegen::{Loop, Program, Value, Version};
use crate::scop::{ArrayId, Names};

/// The parameters that the runtime gives a task, after its frame.
const PARAMETERS: &str = "long first, long end, char *memory, struct scop_team *team";

pub(super) struct Tasks<'a> {
    program: &'a Program,
    pub frame: Frame,
    /// What the names at file scope start with, and the tag of the frame.
    pub symbol: &'a str,
    /// What each slot is called, as a field and as a parameter. Arrays that have no slot are named here too.
    names: IndexMap<Slot, String>,
    taken: Names,
    /// The definitions so far, each before its users.
    text: String,
    count: usize,
}

/// The macros of `spelling.h` for these vectors: the attribute that enables them, and the test that they exist.
pub(super) fn extension(vectors: Option<Vectors>) -> Option<[&'static str; 2]> {
    match vectors? {
        Vectors::Avx2 => Some(["SCOP_AVX2", "SCOP_HAS_AVX2"]),
        Vectors::Avx512 => Some(["SCOP_AVX512", "SCOP_HAS_AVX512"]),
        Vectors::Sse2 | Vectors::Neon => None,
    }
}

impl<'a> Tasks<'a> {
    pub(super) fn new(program: &'a Program, symbol: &'a str) -> Tasks<'a> {
        let (frame, mut taken) = (Frame::of(program), reserved());
        ["frame", "data", "first", "end", "memory", "team"].iter().for_each(|name| _ = taken.fresh(name));
        let arrays = (0..program.arrays.len()).map(|id| crate::codegen::frame::slot_of(program, ArrayId(id)));
        let mut names = IndexMap::new();
        for slot in arrays.chain(frame.slots.iter().cloned()) {
            let wanted = match &slot {
                Slot::Shared => "shared".into(),
                Slot::Input(name, _) => name.clone(),
                Slot::Counter(depth) => format!("counter{depth}"),
                Slot::Base(array) | Slot::Scalar(array) => program.arrays[array.0].name.clone(),
            };
            names.entry(slot).or_insert_with(|| taken.fresh(&ordinary(&wanted)));
        }
        Tasks { program, frame, symbol, names, taken, text: String::new(), count: 0 }
    }

    pub(super) fn name(&self, slot: &Slot) -> &str {
        &self.names[slot]
    }

    /// The type of the cells of an array, followed by a space or a star.
    fn cell_type(&self, array: ArrayId) -> String {
        let info = &self.program.arrays[array.0];
        let element =
            if info.untyped { format!("{}_{:?} ", self.symbol, info.element) } else { declaration(info.element, "") };
        element + &"*".repeat(info.tables)
    }

    fn declared(&self, slot: &Slot, qualifier: &str) -> String {
        let name = self.name(slot);
        match slot {
            Slot::Shared => declaration(Type::Ptr, name),
            Slot::Input(_, ty) => declaration(*ty, name),
            Slot::Counter(_) => declaration(Type::I64, name),
            Slot::Base(array) => format!("{}*{qualifier}{name}", self.cell_type(*array)),
            Slot::Scalar(array) => declaration(self.program.arrays[array.0].element, name),
        }
    }

    /// All the definitions.
    pub(super) fn finish(self) -> String {
        let mut lines = Lines::default();
        lines.line("SCOP_QUIET");
        let untyped = self.program.arrays.iter().filter(|array| array.untyped).map(|array| array.element);
        for ty in std::collections::BTreeSet::from_iter(untyped) {
            lines.line(format!("typedef {} __attribute__((__aligned__(1))) {}_{ty:?};", type_name(ty), self.symbol));
        }
        if self.program.has_timed_trial() {
            lines.line(format!("__extension__ static __thread struct scop_record {};", super::record(self.symbol)));
        }
        lines.open(&format!("struct {}", self.symbol));
        self.frame.slots.iter().for_each(|slot| lines.line(self.declared(slot, "") + ";"));
        format!("{}}};\n{}SCOP_LOUD\n", lines.text, self.text)
    }

    /// Defines the functions of a task, and returns the name that the runtime is to call.
    pub(super) fn define(&mut self, version: &Version, task: &Task) -> String {
        self.count += 1;
        let (program, name) = (self.program, format!("{}_task{}", self.symbol, self.count));
        let own = if task.is_parallel {
            ["long first, long end", "first, end"]
        } else {
            ["char *memory, struct scop_team *team", "memory, team"]
        };
        let mut scope = Scope { has_own_names: true, ..Scope::of(program) };
        scope.inputs.extend([(FIRST, "first"), (END, "end")].map(|(input, name)| (input.to_owned(), Code::atom(name))));
        for (slot, name) in &self.names {
            match slot {
                Slot::Shared => {}
                Slot::Input(input, _) => _ = scope.inputs.insert(input.clone(), Code::atom(name)),
                Slot::Counter(counter) => {
                    scope.counters.extend(task.takes.contains_key(slot).then(|| (*counter, name.clone())))
                }
                Slot::Base(array) | Slot::Scalar(array) => scope.arrays[array.0].text.clone_from(name),
            }
        }
        let (mut parameters, mut arguments, mut after) =
            (vec![format!("struct {} *frame, {}", self.symbol, own[0])], Vec::new(), Vec::new());
        let mut lines = Lines { text: String::new(), indent: "  ".into() };
        lines.line("SCOP_UNFUSED");
        for (slot, &changes) in &task.takes {
            let field = format!("frame->{}", self.name(slot));
            match slot {
                Slot::Scalar(array) if changes && task.is_parallel => scope.arrays[array.0].text = field,
                _ => {
                    parameters.push(self.declared(slot, "__restrict "));
                    after.extend(
                        (changes && matches!(slot, Slot::Scalar(_))).then(|| format!("{field} = {};", self.name(slot))),
                    );
                    arguments.push(field);
                }
            }
        }
        let field = |input: &String, ty| {
            (input.clone(), Code::atom(format!("frame->{}", self.name(&Slot::Input(input.clone(), ty)))))
        };
        let inputs = self
            .frame
            .slots
            .iter()
            .filter_map(|slot| if let Slot::Input(input, ty) = slot { Some(field(input, *ty)) } else { None });
        let outside = Scope { inputs: inputs.collect(), ..Scope::default() };
        for (array, offset) in &task.finds {
            parameters.push(self.declared(&Slot::Base(*array), "__restrict "));
            arguments.push(format!(
                "(void *)({} + {})",
                if task.is_parallel { "memory" } else { "frame->shared" },
                outside.operand(offset)
            ));
        }
        let taken = self.taken.clone();
        let is_free = |name: &str| !taken.contains(name);
        let mut printer = Printer::new(scope, lines, &program.arrays, &is_free);
        let mut share = |scope: &Scope, looped: &Loop, cycles: &Value| self.share(version, scope, looped, cycles);
        printer.share = Some(&mut share);
        printer.code(&task.body);
        after.iter().for_each(|line| printer.lines.line(line));
        let (body, vectors) =
            (printer.lines.text, extension(program.vectors).map_or(String::new(), |it| format!(" {}", it[0])));
        let arguments: String = arguments.iter().map(|argument| format!(", {argument}")).collect();
        self.text += &format!(
            "static SCOP_FUNCTION{vectors} void {name}_loops({}) {{\n{body}}}\n\
             static void {name}(void *data, {PARAMETERS}) {{\n  struct {} *frame = (struct {1} *)data;\n  \
             {name}_loops(frame, {2}{arguments});\n}}\n",
            parameters.join(", "),
            self.symbol,
            own[1],
        );
        name
    }

    /// The lines that run a loop of threads.
    fn share(&mut self, version: &Version, scope: &Scope, looped: &Loop, cycles: &Value) -> Vec<String> {
        let task = Task::of_loop(self.program, version, looped);
        let (name, mut lines) = (self.define(version, &task), Vec::new());
        for slot in task.handed_over() {
            let value = if let Slot::Counter(counter) = slot { &scope.counters[counter] } else { self.name(slot) };
            lines.push(format!("frame->{} = {value};", self.name(slot)));
        }
        lines.push(format!(
            "scop_share({name}, frame, {}, {}, memory, team);",
            scope.text(&iterations(looped)),
            scope.text(cycles)
        ));
        lines.extend(task.results().map(|array| format!("{0} = frame->{0};", self.name(&Slot::Scalar(array)))));
        lines
    }
}
