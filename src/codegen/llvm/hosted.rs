//! A new version that stands beside a region's original code, inside a function that somebody else wrote.

use super::builder::Builder;
use super::generator::Generator;
use super::printer::{Context, Names};
use super::runtime::Runtime;
use super::version::{self, Ending};
use super::{Code, Printer};
use crate::codegen::Program;
use crate::scop::{ArrayId, Scop};
use crate::ssa::{BlockId, Op, ValueId};

/// An edge on which the original code leaves its region.
#[derive(Clone)]
pub(crate) struct Departure {
    /// The label of its block without the `%`; `None` for the block that the fallback starts with.
    pub block: Option<String>,
    /// The text of the value that each merged scalar has there.
    pub values: Vec<String>,
}

/// Guard, new version and merge block.
pub(crate) struct Hosted {
    code: Code,
    /// The blocks that the host has.
    theirs: Vec<BlockId>,
    fallback: BlockId,
    join: BlockId,
    phis: Vec<ValueId>,
}

impl Hosted {
    /// The code of `program`, with a merge phi for each of `merged`.
    pub fn new(result: &Scop, program: &Program, merged: &[ArrayId], departures: &[Departure]) -> Hosted {
        let mut builder = Builder::new("", "guard");
        let fallback = builder.add_block("original");
        let new = Generator::new(&mut builder, program).guarded(fallback, merged);
        let ending = |departure: &Departure| {
            let block = departure.block.as_ref().map_or(fallback, |name| builder.add_block(&format!("%{name}")));
            let values = departure.values.iter().zip(merged);
            Ending { block, values: values.map(|(text, &id)| builder.external(text, result[id].element)).collect() }
        };
        let original: Vec<_> = departures.iter().map(ending).collect();
        let phis = version::merge(&mut builder, &program.arrays, merged, &original, &new);
        let theirs = original.iter().map(|ending| ending.block).chain([fallback]).collect();
        Hosted { join: builder.block, code: builder.code, theirs, fallback, phis }
    }

    fn names<'a>(&'a self, context: &'a Context) -> Names<'a> {
        Names { function: &self.code.function, context }
    }

    /// The block that must hold the first terminator of the original code.
    pub fn fallback(&self, context: &Context) -> String {
        self.names(context).block(self.fallback)
    }

    /// The merge block, which the original code must go to in place of its exit.
    pub fn join(&self, context: &Context) -> String {
        self.names(context).block(self.join)
    }

    /// The merge phi of the scalar at this position.
    pub fn phi(&self, position: usize, context: &Context) -> String {
        self.names(context).value(self.phis[position])
    }

    /// How many nodes of metadata it prints.
    pub fn nodes(&self) -> u64 {
        self.code.outlined.iter().chain([&self.code]).map(|code| code.nodes.len() as u64).sum()
    }

    /// Whether it calls the runtime, which may allocate and start threads.
    pub fn calls_runtime(&self) -> bool {
        self.code
            .function
            .values
            .iter()
            .any(|value| matches!(&value.op, Op::Call(symbol, _) if Runtime::defining(symbol).is_some()))
    }

    /// The lines for the host's entry block, and the text that goes before the region's first terminator.
    pub fn print(&self, printer: &mut Printer, context: &Context, exit: &str) -> (String, String) {
        let mut body = printer.body(&self.code, context);
        let stack = body.instructions(BlockId(0));
        let mut text = format!("br label {}\n", body.names.block(BlockId(1)));
        let blocks = (1..self.code.function.blocks.len()).map(BlockId);
        for block in blocks.filter(|block| *block != self.join && !self.theirs.contains(block)) {
            text += &body.block(block);
        }
        let (join, phis, fallback) = (body.label(self.join), body.instructions(self.join), body.label(self.fallback));
        (stack, format!("{text}{join}{phis}  br label {exit}\n{fallback}  "))
    }
}
