//! The reader of textual LLVM IR. It models the instructions that regions may hold, and of all others only the
//! values that they mention and the blocks that they lead to.

mod aggregates;
mod calls;
mod debug;
mod function;
pub(crate) mod lexer;
mod module;
mod operations;
mod pairs;
mod syntax;
mod tbaa;
mod types;
mod verify;
mod view;

pub(crate) use function::Translation;
pub(crate) use module::{Outline, Symbol};
pub(crate) use syntax::{Instruction, Syntax};
pub(crate) use verify::{Definitions, all_well_formed};
pub(crate) use view::{Exceptions, Substitute, View};

use super::InputError;
use crate::ssa::Graph;

/// The text of a module, with a `?` for each byte that is not UTF-8, so that positions are those of `bytes`.
pub(crate) fn text(bytes: &[u8]) -> Result<String, InputError> {
    if bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b") {
        let cause = "this is LLVM bitcode; disassemble it with `llvm-dis FILE.bc -o FILE.ll`";
        return Err(InputError { line: 1, span: 0..0, cause: cause.to_owned() });
    }
    let pieces = bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), &"???"[..chunk.invalid().len()]]);
    Ok(pieces.collect())
}

/// Reads a function, and makes sure that one with a loop is well formed.
pub(crate) fn read(outline: &Outline, syntax: &Syntax) -> Result<Translation, InputError> {
    let mut translation = function::translate(outline, syntax)?;
    let graph = Graph::new(&translation.function);
    translation.has_loop = verify::has_cycle(&graph);
    if !translation.has_loop {
        translation.obstacle = Some("it has no loop".to_owned());
    } else if outline.types.foreign {
        translation.obstacle = Some("the target is not little-endian with 64-bit addresses".to_owned());
    }
    if translation.obstacle.is_none() {
        verify::well_formed(syntax)?;
    }
    Ok(translation)
}
