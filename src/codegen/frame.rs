//! How values reach the functions that new code is moved into.
//!
//! Each version of a region becomes a *task*, a function that the runtime calls, and so does each loop of threads in it.
//! That keeps their scratch off the host function's stack, and their vectors and threads out of its code. All the tasks
//! of a region share one *frame*, with a slot for each value that one of them takes from outside.

use indexmap::{IndexMap, IndexSet};

use super::instance::fold;
use super::program::{accessed, number};
use super::{Loop, Mode, Node, Program, Value, Version};
use crate::arith::{BinaryOp, Type};
use crate::scop::{ArrayId, Expr, Kind, Step, Storage};

/// The inputs that hold the numbers of the first iteration that a task is to run, and of the one after its last.
pub(super) const FIRST: &str = "#first";
pub(super) const END: &str = "#end";

/// What a task takes from outside.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    /// The address of the scratch memory that all threads share. The runtime puts it first in the frame.
    Shared,
    Input(String, Type),
    Counter(usize),
    /// The address of an array.
    Base(ArrayId),
    /// The contents of a scalar that has no address.
    Scalar(ArrayId),
}

/// A function of generated code.
pub(super) struct Task {
    pub body: Vec<Node>,
    /// What it takes from the frame, and whether it changes that.
    pub takes: IndexMap<Slot, bool>,
    /// The arrays that it finds in scratch memory, with their offsets: in the shared memory if it is a whole version,
    /// and else in that of its thread.
    pub finds: Vec<(ArrayId, Value)>,
    /// Whether several threads run it at once. The scalars that it changes then stay in their slots.
    pub is_parallel: bool,
}

impl Task {
    pub(super) fn of_version(program: &Program, version: &Version) -> Task {
        Task::new(program, version, version.body.clone(), false)
    }

    /// The task that runs some iterations of a loop of threads.
    pub(super) fn of_loop(program: &Program, version: &Version, looped: &Loop) -> Task {
        let counter = |name: &str| {
            let iteration = Expr::Input(name.into(), Type::I64);
            let distance =
                if looped.step == 1 { iteration } else { number(looped.step).binary(BinaryOp::Mul, iteration) };
            if looped.first == number(0) { distance } else { looped.first.clone().binary(BinaryOp::Add, distance) }
        };
        let part = Loop { first: counter(FIRST), end: counter(END), mode: Mode::Serial, ..looped.clone() };
        Task::new(program, version, vec![part.into()], true)
    }

    fn new(program: &Program, version: &Version, body: Vec<Node>, is_parallel: bool) -> Task {
        let (mut own, mut takes, mut finds) = (IndexSet::new(), IndexMap::new(), Vec::new());
        for node in &body {
            node.visit(&mut |node| match node {
                Node::For(looped) => _ = own.insert(Slot::Counter(looped.counter)),
                Node::Declare(array, _) => own.extend([Slot::Base(*array), Slot::Scalar(*array)]),
                _ => {}
            });
        }
        let mut sizes = Vec::new();
        for (array, usage) in accessed(&body) {
            sizes.extend(&program.rows[array.0]);
            match version.heap.iter().find(|allocation| allocation.array == array) {
                Some(allocation) if allocation.is_own == is_parallel => {
                    sizes.push(&allocation.offset);
                    finds.push((array, allocation.offset.clone()));
                }
                Some(allocation) if allocation.is_own => {}
                _ => _ = takes.insert(slot_of(program, array), usage.stores),
            }
        }
        let mut note = |expr: &Value| match expr {
            Expr::Input(name, ty) if name != FIRST && name != END => {
                _ = takes.insert(Slot::Input(name.clone(), *ty), false)
            }
            Expr::Iterator(counter) => _ = takes.insert(Slot::Counter(*counter), false),
            _ => {}
        };
        sizes.into_iter().for_each(|size| size.visit(&mut note));
        body.iter().for_each(|node| node.visit_exprs(&mut note));
        takes.retain(|slot, _| !own.contains(slot));
        Task { body, takes, finds, is_parallel }
    }

    /// The scalars that it changes.
    pub(super) fn results(&self) -> impl Iterator<Item = ArrayId> {
        self.takes.iter().filter_map(|(slot, &changes)| match slot {
            Slot::Scalar(array) if changes => Some(*array),
            _ => None,
        })
    }

    /// What must be put in the frame before it runs as a loop of threads. Inputs are there already.
    pub(super) fn handed_over(&self) -> impl Iterator<Item = &Slot> {
        self.takes.keys().filter(|slot| !matches!(slot, Slot::Input(..)))
    }
}

pub(super) fn slot_of(program: &Program, id: ArrayId) -> Slot {
    let array = &program.arrays[id.0];
    let is_scalar = array.rank() == 0 && (array.kind != Kind::Array || array.storage != Storage::Program);
    if is_scalar { Slot::Scalar(id) } else { Slot::Base(id) }
}

/// The iterations of a loop that counts up, as an `I64` that is not positive if there are none.
pub(super) fn iterations(looped: &Loop) -> Value {
    let length = if looped.first == number(0) {
        looped.end.clone()
    } else {
        looped.end.clone().binary(BinaryOp::Sub, looped.first.clone())
    };
    if looped.step == 1 {
        return fold(length);
    }
    length.binary(BinaryOp::Add, number(looped.step - 1)).binary(BinaryOp::Div, number(looped.step))
}

/// The frame of a region.
pub(super) struct Frame {
    pub slots: IndexSet<Slot>,
    /// The slots that the host fills before any version runs.
    pub given: IndexSet<Slot>,
    /// The host's scalars that it takes back afterwards.
    pub results: IndexSet<ArrayId>,
}

impl Frame {
    pub(super) fn of(program: &Program) -> Frame {
        let mut frame = Frame { slots: [Slot::Shared].into(), given: IndexSet::new(), results: IndexSet::new() };
        let mut tasks = Vec::new();
        for version in &program.versions {
            tasks.push(Task::of_version(program, version));
            for node in &version.body {
                node.visit(&mut |node| {
                    if let Node::For(looped) = node
                        && matches!(looped.mode, Mode::Threads(_))
                    {
                        tasks.push(Task::of_loop(program, version, looped));
                    }
                });
            }
        }
        for task in &tasks {
            frame.slots.extend(task.takes.keys().cloned());
            frame
                .given
                .extend(task.takes.keys().filter(|slot| !task.is_parallel || matches!(slot, Slot::Input(..))).cloned());
            frame.results.extend(task.results().filter(|array| program.arrays[array.0].live_out));
        }
        // A variable that new code sets before it needs it may have no value yet, and must not be read.
        let needs = |array: ArrayId, version: &Version| {
            let mut is_set = false;
            reads_unset(&version.body, array, &mut is_set) || (!is_set && frame.results.contains(&array))
        };
        let is_needed = |slot: &Slot| match slot {
            Slot::Scalar(array) => program.versions.iter().any(|version| needs(*array, version)),
            _ => true,
        };
        frame.given = frame.given.iter().filter(|slot| is_needed(slot)).cloned().collect();
        frame
    }
}

/// Whether `nodes` may load a scalar before they store it. `is_set` says whether it has been stored for certain.
fn reads_unset(nodes: &[Node], scalar: ArrayId, is_set: &mut bool) -> bool {
    let loads = |value: &Value| value.any(|expr| matches!(expr, Expr::Load(place, _) if place.target == scalar));
    nodes.iter().any(|node| match node {
        _ if *is_set => false,
        Node::For(looped) => {
            looped.condition.as_ref().is_some_and(loads) || reads_unset(&looped.body, scalar, &mut false)
        }
        Node::If(_, then, otherwise) => [then, otherwise].iter().any(|nodes| reads_unset(nodes, scalar, &mut false)),
        Node::Instance(body) => body.steps.iter().any(|step| {
            let mut reads = false;
            step.visit(&mut |step| reads |= !*is_set && step.operands().into_iter().any(loads));
            *is_set |= matches!(step, Step::Store(place, _) if place.target == scalar);
            reads
        }),
        Node::Declare(..) | Node::Prefetch(..) => false,
    })
}
