//! The [tasks](crate::codegen::frame) of a region as internal functions, and the calls that run them.
//!
//! The frame is an array of eight-byte slots.

use super::builder::{Builder, Name};
use super::generator::Generator;
use super::runtime::{RUN, SHARE};
use crate::arith::Type;
use crate::codegen::frame::{END, FIRST, Frame, Slot, Task, iterations};
use crate::codegen::{Loop, Value, Version};
use crate::ssa::{BlockId, Terminator, ValueId};

/// What the runtime gives a task, and what that passes on to it.
#[derive(Clone, Copy)]
pub(super) struct Arguments {
    frame: ValueId,
    memory: ValueId,
    team: ValueId,
}

impl Generator<'_> {
    /// Runs the first version whose condition holds, or goes to `fallback`.
    pub fn run(&mut self, fallback: BlockId) {
        let layout = Frame::of(self.program);
        let frame = self.builder.alloca(Type::I64, layout.slots.len() as u64);
        layout.given.iter().for_each(|slot| self.put(&layout, frame, slot));
        let ran = self.first_that_runs(&layout, frame, &self.program.versions);
        self.builder.require(ran, "expanded", fallback);
        layout.results.iter().for_each(|&array| self.take(&layout, frame, &Slot::Scalar(array)));
    }

    fn first_that_runs(&mut self, layout: &Frame, frame: ValueId, versions: &[Version]) -> ValueId {
        let Some((version, rest)) = versions.split_first() else { return self.builder.integer(Type::Bool, 0) };
        let when = self.value(&version.when);
        self.choose(when, |this, is_chosen| {
            if !is_chosen {
                return this.first_that_runs(layout, frame, rest);
            }
            let task = this.define(layout, version, &Task::of_version(this.program, version));
            let [threads, shared, own] =
                [&version.threads, &version.bytes[0], &version.bytes[1]].map(|it| this.value(it));
            let ran = this.builder.call(RUN, &[task, frame, threads, shared, own], Type::I32);
            this.builder.convert(ran, Type::Bool)
        })
    }

    /// Runs a loop of threads from the task of its version.
    pub fn share(
        &mut self,
        version: &Version,
        Arguments { frame, memory, team }: Arguments,
        looped: &Loop,
        cycles: &Value,
    ) {
        let (layout, task) = (Frame::of(self.program), Task::of_loop(self.program, version, looped));
        task.handed_over().for_each(|slot| self.put(&layout, frame, slot));
        let (function, count, cycles) =
            (self.define(&layout, version, &task), self.value(&iterations(looped)), self.value(cycles));
        self.builder.call(SHARE, &[function, frame, count, cycles, memory, team], None);
        task.results().for_each(|array| self.take(&layout, frame, &Slot::Scalar(array)));
    }

    /// Adds the function of a task to those of this one, and returns its address.
    fn define(&mut self, layout: &Frame, version: &Version, task: &Task) -> ValueId {
        let own = &self.builder.code;
        let parent = if own.function.name.starts_with('.') { &own.function.name } else { "" };
        let symbol = format!("{parent}.task{}", own.outlined.len());
        let mut builder = Builder::new(&symbol, "start");
        let frame = builder.argument("frame", Type::Ptr);
        for (name, input) in [("first", FIRST), ("end", END)] {
            let value = builder.argument(name, Type::I64);
            builder.set(Name::Input(input.into()), value);
        }
        let [memory, team] = ["memory", "team"].map(|name| builder.argument(name, Type::Ptr));
        let mut inner = Generator::new(&mut builder, self.program);
        inner.task = (!task.is_parallel).then_some((version, Arguments { frame, memory, team }));
        for (slot, &changes) in &task.takes {
            match slot {
                Slot::Scalar(array) if changes && task.is_parallel => {
                    let address = inner.slot(layout, frame, slot);
                    inner.builder.set(Name::Base(*array), address);
                }
                _ => inner.take(layout, frame, slot),
            }
        }
        for (array, offset) in &task.finds {
            let start = if task.is_parallel { memory } else { inner.builder.load(frame, Type::Ptr).1 };
            let offset = inner.value(offset);
            let base = inner.builder.offset(start, offset, 1, true);
            inner.builder.set(Name::Base(*array), base);
        }
        inner.nodes(&task.body);
        task.results().filter(|_| !task.is_parallel).for_each(|array| inner.put(layout, frame, &Slot::Scalar(array)));
        builder.end(Terminator::Return(None));
        let nested = std::mem::take(&mut builder.code.outlined);
        self.builder.code.outlined.extend(nested.into_iter().chain([builder.code]));
        self.builder.external(&symbol, Type::Ptr)
    }

    fn slot(&mut self, layout: &Frame, frame: ValueId, slot: &Slot) -> ValueId {
        let position = layout.slots.get_index_of(slot).expect("the frame has a slot for all that a task takes");
        let position = self.builder.integer(Type::I64, position as u64);
        self.builder.offset(frame, position, 8, true)
    }

    /// The name and the type of what a slot holds.
    fn contents(&self, slot: &Slot) -> (Name, Type) {
        match slot {
            Slot::Shared => unreachable!("the runtime fills it"),
            Slot::Input(name, ty) => (Name::Input(name.clone()), *ty),
            Slot::Counter(counter) => (Name::Counter(*counter), Type::I64),
            Slot::Base(array) => (Name::Base(*array), Type::Ptr),
            Slot::Scalar(array) => (Name::Scalar(*array), self.program.arrays[array.0].element),
        }
    }

    fn put(&mut self, layout: &Frame, frame: ValueId, slot: &Slot) {
        let (name, ty) = self.contents(slot);
        let (address, value) = (self.slot(layout, frame, slot), self.variable(&name, ty));
        let value = self.builder.convert(value, ty);
        self.builder.store(address, value);
    }

    fn take(&mut self, layout: &Frame, frame: ValueId, slot: &Slot) {
        let ((name, ty), address) = (self.contents(slot), self.slot(layout, frame, slot));
        let value = self.builder.load(address, ty).1;
        self.builder.set(name, value);
    }
}
