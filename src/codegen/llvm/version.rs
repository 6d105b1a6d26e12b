//! The frame around a new version: guard, storage, the way to the original, and the merge block.
//!
//! ```text
//! guard ──▶ allocate ──▶ new version ──▶ free ──▶ merge
//!   └───────────┴─ free ──▶ original ───────────────┘
//! ```

use super::builder::{Builder, Name};
use super::generator::Generator;
use super::{ALLOCATE, FREE, MAX_THREADS};
use crate::arith::{BinaryOp, Type};
use crate::codegen::{Allocation, Setup};
use crate::scop::{ArrayId, Kind, Scop, Storage};
use crate::ssa::{BlockId, Op, Terminator, ValueId};

/// The scalars that get a merge phi, in insertion order: each written, live Value and each ExitPHI.
pub(super) fn merged(input: &Scop) -> Vec<ArrayId> {
    let written = input.written();
    let is_merged = |id: &ArrayId| match input[*id].kind {
        Kind::Value => input[*id].live_out && written[id.0],
        Kind::ExitPhi => true,
        Kind::Array | Kind::Phi => false,
    };
    input.arrays_by_id().map(|(id, _)| id).filter(is_merged).collect()
}

/// The end of a version: its last block, and what it leaves in the scalars that are merged.
pub(super) struct Ending {
    pub block: BlockId,
    pub values: Vec<ValueId>,
}

impl Generator<'_> {
    /// Generates the whole program, up to where it may go on to the merge block. If its guard fails, it goes to
    /// `fallback`; without one, nothing is tested. The builder's names are left as they were.
    pub fn version(mut self, fallback: Option<BlockId>, merged: &[ArrayId]) -> Ending {
        let mark = self.builder.mark();
        self.setup(fallback);
        for (array, info) in self.scop.arrays_by_id().filter(|(_, info)| info.storage == Storage::Program) {
            if info.kind != Kind::Array {
                let incoming = self.variable(&Name::Scalar(array), info.element);
                self.builder.set(Name::Scalar(array), incoming);
            } else if self.builder.get(&Name::Base(array)).is_none() {
                self.builder.set(Name::Base(array), self.builder.get(&Name::Input(info.base.clone())));
            }
        }
        let heap: Vec<_> = self.program.heap.iter().map(|allocation| self.allocate(allocation)).collect();
        if let (Some(fallback), false) = (fallback, heap.is_empty()) {
            self.require_memory(&heap, fallback);
        }
        self.nodes(&self.program.body);
        self.free(&heap);
        let values = merged.iter().map(|&id| self.variable(&Name::Scalar(id), self.scop[id].element)).collect();
        self.builder.undo(mark);
        Ending { block: self.builder.block, values }
    }

    /// The setup runs for any input, so its arithmetic may wrap, and what it gets may be poison.
    fn setup(&mut self, fallback: Option<BlockId>) {
        self.builder.exact = false;
        for step in &self.program.setup {
            let (name, value) = match step {
                Setup::Host { name, ty, text } => (name, self.builder.external(text, *ty)),
                Setup::Let { name, value } => (name, self.value(value)),
                Setup::Load { name, ty, address, when } => {
                    let when = self.value(when);
                    let value = self.choose(when, |this, loads| {
                        let Some(address) = loads.then(|| this.value(address)) else {
                            return this.builder.integer(*ty, 0);
                        };
                        this.builder.load(address, *ty).1
                    });
                    (name, value)
                }
                Setup::Run { name, body } => (name, self.procedure(body)),
                Setup::Threads { name } => {
                    let threads = self.builder.call(MAX_THREADS, &[], Type::I32);
                    (name, self.builder.convert(threads, Type::I64))
                }
                Setup::Require(condition) => {
                    if let Some(fallback) = fallback {
                        let holds = self.value(condition);
                        self.builder.require(holds, "guard", fallback);
                    }
                    continue;
                }
            };
            let is_constant = matches!(self.builder.code.function[value].op, Op::Constant(_));
            let value = if is_constant { value } else { self.builder.freeze(value) };
            self.builder.named(value, name);
            self.builder.set(Name::Input(name.clone()), value);
        }
        self.builder.exact = true;
    }

    fn allocate(&mut self, Allocation { array, bytes, per_thread }: &Allocation) -> ValueId {
        let mut bytes = self.value(bytes);
        if let Some(threads) = per_thread {
            self.builder.set(Name::Stride(*array), bytes);
            let threads = self.variable(&Name::Input(threads.clone()), Type::I64);
            bytes = self.binary(BinaryOp::Mul, bytes, threads);
        }
        // A request for no bytes may fail.
        let alignment = self.builder.integer(Type::I64, Allocation::ALIGNMENT);
        let bytes = self.binary(BinaryOp::Max, bytes, alignment);
        let base = self.builder.call(ALLOCATE, &[alignment, bytes], Type::Ptr);
        self.builder.set(Name::Base(*array), base);
        self.builder.named(base, &self.scop[*array].name)
    }

    fn require_memory(&mut self, heap: &[ValueId], fallback: BlockId) {
        let (start, failed) = (self.builder.block, self.builder.add_block("no.memory"));
        self.builder.block = failed;
        self.free(heap);
        self.builder.end(Terminator::Jump(fallback));
        self.builder.block = start;
        let (null, mut all) = (self.builder.integer(Type::Ptr, 0), self.builder.integer(Type::Bool, 1));
        for &base in heap {
            let exists = self.binary(BinaryOp::Ne, base, null);
            all = self.binary(BinaryOp::And, all, exists);
        }
        self.builder.require(all, "expanded", failed);
    }

    fn free(&mut self, heap: &[ValueId]) {
        for &base in heap {
            self.builder.call(FREE, &[base], None);
        }
    }
}

/// Adds the merge block, and in it one phi for each of `merged`. `original` has an ending for each edge on which the
/// original code comes there; the values on those are the original's own, never those of a merge phi.
pub(super) fn merge(
    builder: &mut Builder,
    scop: &Scop,
    merged: &[ArrayId],
    original: &[Ending],
    new: &Ending,
) -> Vec<ValueId> {
    builder.block = builder.add_block("join");
    let endings = || original.iter().chain([new]);
    for ending in endings() {
        builder.code.function[ending.block].terminator = Terminator::Jump(builder.block);
    }
    let phi = |(position, &array): (usize, &ArrayId)| {
        let incoming = endings().map(|ending| (ending.block, ending.values[position])).collect();
        let phi = builder.append(Op::Phi(incoming), scop[array].element);
        builder.named(phi, &format!("{}.merge", scop[array].name))
    };
    merged.iter().enumerate().map(phi).collect()
}
