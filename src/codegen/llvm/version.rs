//! What stands in a region's own function: the guard, the call of a version, the way to the original, and the merge.
//!
//! ```text
//! guard ──▶ call the first version that pays ──▶ merge
//!   └─────────────┴──▶ original ───────────────────┘
//! ```

use super::builder::{Builder, Name};
use super::generator::Generator;
use super::runtime::{CHOOSE, FINISH, RECORD, THREADS};
use crate::arith::Type;
use crate::codegen::{Setup, Value};
use crate::scop::{ArrayId, Kind, Scop, ScopArrayInfo, Storage};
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
    /// Generates the whole program, up to where it may go on to the merge block. If no version runs, it goes to
    /// `fallback`. The builder's names are left as they were.
    pub fn guarded(mut self, fallback: BlockId, merged: &[ArrayId]) -> Ending {
        let mark = self.builder.mark();
        self.builder.code.has_timed_trial = self.program.has_timed_trial();
        self.setup(Some(fallback));
        self.run(fallback);
        self.ending(mark, merged)
    }

    /// The same for a program that tests nothing, with its loops in this very function.
    pub fn in_place(mut self, merged: &[ArrayId]) -> Ending {
        let mark = self.builder.mark();
        self.setup(None);
        self.nodes(&self.program.versions[0].body);
        self.ending(mark, merged)
    }

    fn ending(mut self, mark: usize, merged: &[ArrayId]) -> Ending {
        let values =
            merged.iter().map(|&id| self.variable(&Name::Scalar(id), self.program.arrays[id.0].element)).collect();
        self.builder.undo(mark);
        Ending { block: self.builder.block, values }
    }

    /// Goes to `fallback` if the runtime says that the original is to run.
    fn timed_trial(&mut self, cycles: &[Value; 2], fallback: BlockId) {
        let ([old, new], record) =
            (cycles.each_ref().map(|it| self.value(it)), self.builder.external(RECORD, Type::Ptr));
        let answer = self.builder.call(CHOOSE, &[record, old, new], Type::I32);
        let is_new = self.builder.convert(answer, Type::Bool);
        self.builder.require(is_new, "guard", fallback);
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
                        this.builder.load_unaligned(address, *ty)
                    });
                    (name, value)
                }
                Setup::Run { name, body } => (name, self.procedure(body)),
                Setup::ScalarRecurrences { name } => (name, self.builder.integer(Type::U64, 0)),
                Setup::Threads { name, cycles, least } => {
                    let arguments = [self.value(cycles), self.builder.integer(Type::U64, *least)];
                    (name, self.builder.call(THREADS, &arguments, Type::I64))
                }
                Setup::TimedTrial { cycles } => {
                    fallback.into_iter().for_each(|fallback| self.timed_trial(cycles, fallback));
                    continue;
                }
                Setup::Large(condition) | Setup::Require(condition) => {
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
        for (id, array) in self.program.arrays.iter().enumerate().filter(|(_, array)| array.storage == Storage::Program)
        {
            let (scalar, base) = (Name::Scalar(ArrayId(id)), Name::Base(ArrayId(id)));
            if array.kind != Kind::Array {
                let incoming = self.variable(&scalar, array.element);
                self.builder.set(scalar, incoming);
            } else if self.builder.get(&base).is_none() {
                self.builder.set(base, self.builder.get(&Name::Input(array.base.clone())));
            }
        }
    }
}

/// Adds the merge block, and in it one phi for each of `merged`. `original` has an ending for each edge on which the
/// original code comes there; the values on those are the original's own, never those of a merge phi.
pub(super) fn merge(
    builder: &mut Builder,
    arrays: &[ScopArrayInfo],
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
        let phi = builder.append(Op::Phi(incoming), arrays[array.0].element);
        builder.named(phi, &format!("{}.merge", arrays[array.0].name))
    };
    let phis = merged.iter().enumerate().map(phi).collect();
    if builder.code.has_timed_trial {
        let record = builder.external(RECORD, Type::Ptr);
        builder.call(FINISH, &[record], None);
    }
    phis
}
