//! The LLVM back end. The block generator turns a [`Program`] into SSA, and the printer turns that into text.

mod builder;
mod code;
mod generator;
mod hints;
mod hosted;
mod instruction;
mod printer;
mod runtime;
mod task;
mod version;

use builder::{Builder, Name};
pub(super) use code::Code;
use generator::Generator;
pub(crate) use hosted::{Departure, Hosted};
pub(crate) use printer::{Context, Printer, Surroundings};
pub use runtime::RECORD_WORDS;
pub(crate) use runtime::RUNTIME;

use super::standalone::Standalone;
use crate::arith::Type;
use crate::codegen::{Program, Setup};
use crate::scop::{Expr, Kind};
use crate::ssa::{Op, Terminator};

const PREFETCH: &str = "llvm.prefetch.p0";
const LIFETIME_START: &str = "llvm.lifetime.start.p0";
const LIFETIME_END: &str = "llvm.lifetime.end.p0";

/// A module with the [`standalone`] function of each symbol.
pub(super) fn module(functions: Vec<(String, Code)>) -> String {
    let surroundings = Surroundings { triple: runtime::HOST, ..Surroundings::default() };
    let mut printer = Printer::new(&surroundings, 0);
    let mut text = String::new();
    for (symbol, mut code) in functions {
        code.function.name.clone_from(&symbol);
        text += &printer.function(&code, &Context { symbols: &symbol, ..Context::default() });
        text.push('\n');
    }
    text + printer.finish().trim_start()
}

pub(super) fn standalone(&Standalone { input, original, result }: &Standalone) -> Code {
    let mut builder = Builder::new("", "guard");
    for scalar in input.parameters.iter().chain(&input.invariants) {
        let value = builder.argument(&scalar.name, scalar.ty);
        builder.set(Name::Input(scalar.name.clone()), value);
    }
    let mut addresses = Vec::new();
    for (array, info) in input.arrays_by_id() {
        let address = builder.argument(&format!("{}.address", info.name), Type::Ptr);
        let (name, value) = match info.kind {
            Kind::Array => (Name::Base(array), address),
            _ => (Name::Scalar(array), builder.load(address, info.element).1),
        };
        builder.set(name, value);
        addresses.push(address);
    }
    let (merged, fallback) = (version::merged(input), builder.add_block("original"));
    let never = Program {
        setup: vec![Setup::Require(Expr::Constant(false.into()))],
        arrays: input.arrays.clone(),
        ..Program::default()
    };
    let new = Generator::new(&mut builder, result.unwrap_or(&never)).guarded(fallback, &merged);
    builder.block = fallback;
    let old = Generator::new(&mut builder, original).in_place(&merged);

    // Which version ran is kept in memory, so that the merge block holds merge phis alone.
    let status = builder.alloca(Type::I32, 1);
    for (ending, ran) in [(&old, 0), (&new, 1)] {
        builder.block = ending.block;
        let ran = builder.integer(Type::I32, ran);
        builder.store(status, ran);
    }
    for (phi, array) in version::merge(&mut builder, &input.arrays, &merged, &[old], &new).into_iter().zip(merged) {
        builder.store(addresses[array.0], phi);
    }
    let status = builder.append(Op::Load(status), Type::I32);
    builder.end(Terminator::Return(Some(status)));
    builder.code
}
