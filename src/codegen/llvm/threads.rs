//! Parallel loops, as functions that the OpenMP runtime calls.
//!
//! What the loop needs is stored in a frame of eight-byte slots. `share(frame, thread, threads)` runs one thread's
//! iterations. Each thread of the team calls it through `worker(frame)`; for little work it is called directly.

use indexmap::IndexSet;

use super::builder::{self, Builder, Name};
use super::code::Code;
use super::generator::Generator;
use super::{PARALLEL, TEAM_SIZE, THREAD_NUMBER};
use crate::arith::BinaryOp::{Add, Div, Max, Min, Mul, Sub};
use crate::arith::Type;
use crate::codegen::program::accessed;
use crate::codegen::{Loop, Value};
use crate::scop::Expr;
use crate::ssa::{Op, Terminator, ValueId};

/// A value that the loop takes from the code around it.
struct Capture {
    name: Name,
    value: ValueId,
    /// Whether it is a scalar that some iteration writes, and which lives in its slot meanwhile.
    shared: bool,
}

fn slot(builder: &mut Builder, frame: ValueId, position: usize) -> ValueId {
    let position = builder.integer(Type::I64, position as u64);
    builder.offset(frame, position, 8, true)
}

impl Generator<'_> {
    pub fn parallel(&mut self, looped: &Loop, worthwhile: &Value, uneven: bool) {
        let (captures, number) = (self.captures(looped), self.builder.code.outlined.len() / 2);
        let (share, worker) = (format!(".share{number}"), format!(".worker{number}"));
        let outlined = [self.share(&share, looped, uneven, &captures), team_member(&worker, &share)];
        self.builder.code.outlined.extend(outlined);

        let frame = self.builder.alloca(Type::I64, captures.len() as u64);
        for (position, capture) in captures.iter().enumerate() {
            let slot = slot(self.builder, frame, position);
            self.builder.store(slot, capture.value);
        }
        let worthwhile = self.value(worthwhile);
        builder::branch(self, worthwhile, |Generator { builder, .. }, on_team| {
            if on_team {
                let (worker, default) = (builder.external(&worker, Type::Ptr), builder.integer(Type::I32, 0));
                builder.call(PARALLEL, &[worker, frame, default, default], None);
            } else {
                let (thread, threads) = (builder.integer(Type::I64, 0), builder.integer(Type::I64, 1));
                builder.call(&share, &[frame, thread, threads], None);
            }
        });
        for (position, capture) in captures.into_iter().enumerate().filter(|(_, capture)| capture.shared) {
            let slot = slot(self.builder, frame, position);
            let (_, value) = self.builder.load(slot, self.builder.ty(capture.value));
            self.builder.set(capture.name, value);
        }
    }

    fn captures(&self, looped: &Loop) -> Vec<Capture> {
        let (arrays, mut names) = (accessed(&looped.body), IndexSet::new());
        let mut note = |expr: &Value| match expr {
            Expr::Input(name, _) => names.extend([Name::Input(name.clone())]),
            Expr::Iterator(counter) => names.extend([Name::Counter(*counter)]),
            _ => {}
        };
        let rows = arrays.keys().flat_map(|array| &self.program.rows[array.0]);
        rows.chain([&looped.first, &looped.end]).for_each(|expr| expr.visit(&mut note));
        looped.body.iter().for_each(|node| node.visit_exprs(&mut note));
        names.extend(arrays.keys().flat_map(|&array| [Name::Base, Name::Stride, Name::Scalar].map(|name| name(array))));
        let capture = |name: Name| {
            let shared = matches!(name, Name::Scalar(array) if arrays[&array].stores);
            Some(Capture { value: self.builder.get(&name)?, name, shared })
        };
        names.into_iter().filter_map(capture).collect()
    }

    fn share(&self, symbol: &str, looped: &Loop, uneven: bool, captures: &[Capture]) -> Code {
        let mut builder = Builder::new(symbol, "start");
        let frame = builder.argument("frame", Type::Ptr);
        let [thread, threads] = ["thread", "threads"].map(|name| builder.argument(name, Type::I64));
        for (position, capture) in captures.iter().enumerate() {
            let slot = slot(&mut builder, frame, position);
            let (name, value) = match (capture.name.clone(), &self.builder.code.function[capture.value].op) {
                (Name::Scalar(array), _) if capture.shared => (Name::Base(array), slot),
                (name, Op::Constant(constant)) => (name, builder.constant(*constant)),
                (name, _) => (name, builder.load(slot, self.builder.ty(capture.value)).1),
            };
            if let Name::Stride(array) = name {
                let (first, skipped) = (builder.get(&Name::Base(array)), builder.binary(Mul, thread, value));
                let own = builder.offset(first.expect("it is captured before its stride"), skipped, 1, true);
                builder.set(Name::Base(array), own);
            }
            builder.set(name, value);
        }
        let mut inner = Generator::new(&mut builder, self.scop, self.program);
        let bounds = inner.own_bounds(looped, uneven, thread, threads);
        inner.counted(looped, bounds);
        builder.end(Terminator::Return(None));
        builder.code
    }

    /// The first value, the bound and the step of one thread: every `threads`th iteration, or one block of them.
    fn own_bounds(&mut self, looped: &Loop, uneven: bool, thread: ValueId, threads: ValueId) -> [ValueId; 3] {
        let (first, end) = (self.value(&looped.first), self.value(&looped.end));
        let [step, zero, one] = [looped.step, 0, 1].map(|value| self.builder.integer(Type::I64, value));
        let round = self.binary(Mul, step, threads);
        let block = if uneven {
            step
        } else {
            let (length, padding) = (self.binary(Sub, end, first), self.binary(Sub, round, one));
            let length = self.binary(Max, length, zero);
            let padded = self.binary(Add, length, padding);
            let rounds = self.binary(Div, padded, round);
            self.binary(Mul, rounds, step)
        };
        let skipped = self.binary(Mul, thread, block);
        let first = self.binary(Add, first, skipped);
        if uneven {
            return [first, end, round];
        }
        let next = self.binary(Add, first, block);
        [first, self.binary(Min, next, end), step]
    }
}

fn team_member(symbol: &str, share: &str) -> Code {
    let mut builder = Builder::new(symbol, "start");
    let frame = builder.argument("frame", Type::Ptr);
    let [thread, threads] = [THREAD_NUMBER, TEAM_SIZE].map(|query| {
        let answer = builder.call(query, &[], Type::I32);
        builder.convert(answer, Type::I64)
    });
    builder.call(share, &[frame, thread, threads], None);
    builder.end(Terminator::Return(None));
    builder.code
}
