//! Regions from SSA, for C and LLVM IR alike.

use crate::scop::{ArrayId, Region, Remark};
use crate::ssa::{Analyses, BlockId, ValueId, VariableId};

/// Something that the host language has a name for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    /// A variable, by its name.
    Variable(VariableId),
    /// A value, by its [`host`](crate::ssa::Value::host).
    Value(ValueId),
}

/// A part of a function with one entry and one exit.
pub struct Candidate<'a> {
    /// The region starts with this block's terminator; the block's instructions come before it.
    pub head: BlockId,
    /// The first block after the region.
    pub exit: BlockId,
    /// Whether a name means the same thing at the end of `head`. A variable for which it does not, and which
    /// the region uses, is declared in the region.
    pub visible: &'a dyn Fn(Named) -> bool,
    /// Whether C's rules hold: each subscript stays within its own extent, and types separate objects.
    pub is_c: bool,
}

/// The memory behind an `Array` of the program.
#[derive(Clone, Debug)]
pub struct Memory {
    /// The array.
    pub array: ArrayId,
    /// The pointer that is its base.
    pub pointer: Named,
    /// The stride of each dimension, outermost first, as in the `Offset`s of an access.
    pub strides: Vec<ValueId>,
}

/// A region and its place in the function.
#[derive(Clone, Debug)]
pub struct Extracted {
    /// The region, named after the function.
    pub region: Region,
    /// See [`Candidate::head`].
    pub head: BlockId,
    /// See [`Candidate::exit`].
    pub exit: BlockId,
    /// The blocks in between, without those that never return.
    pub blocks: Vec<BlockId>,
    /// The arrays whose shape is that of the `Offset`s that lead to their cells.
    pub shaped: Vec<Memory>,
    /// Each `Value` array that stands for an instruction that is used after the region, and each `ExitPHI`
    /// array, with its instruction or phi.
    pub results: Vec<(ArrayId, ValueId)>,
}

/// Models one candidate within `budget` isl operations (0 for no limit), or gives the line and the cause.
pub fn extract(_ssa: &Analyses, _candidate: &Candidate, _budget: u64) -> Result<Extracted, Remark> {
    Err(Remark::at(None, "not implemented"))
}

/// The maximal regions of a function in which every value has a host name, in order, and a remark for each loop
/// that is in none.
pub fn detect(_ssa: &Analyses, _budget: u64) -> (Vec<Extracted>, Vec<Remark>) {
    (Vec::new(), Vec::new())
}
