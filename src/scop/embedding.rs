//! How a region stands in the C or LLVM function that it was found in.

use super::{ArrayId, Expr, Scop};
use crate::arith::Type;
use crate::isl::Set;

/// Where a value comes from when the region is entered. Its expressions mention only earlier definitions.
#[derive(Clone, Debug)]
pub enum Source {
    /// An expression in the host language, with no side effect: `n` in C, `%n` in LLVM IR.
    Host(String),
    /// A computation that cannot trap.
    Computed(Expr<ArrayId>),
    /// Memory that the region does not change.
    Load {
        /// A `Ptr`.
        address: Expr<ArrayId>,
        /// The values of earlier parameters for which the original code loads it too. Elsewhere it is not
        /// loaded, and counts as 0.
        when: Set,
    },
}

/// One step on the way into a region.
#[derive(Clone, Debug)]
pub enum Entry {
    /// Defines a parameter, an invariant or the base of an array.
    Define {
        /// An identifier.
        name: String,
        /// Its type.
        ty: Type,
        /// Its value.
        source: Source,
    },
    /// Unless this `Bool` holds, the original code runs.
    Require(Expr<ArrayId>),
}

/// A range of memory.
#[derive(Clone, Debug)]
pub enum Extent {
    /// The cells of an array that the region accesses.
    Array(ArrayId),
    /// This many bytes at a `Ptr`.
    Bytes(Expr<ArrayId>, u64),
}

/// What generated code must compute and test before it may stand in for the original.
///
/// An `Array` of the program has as its base the name of a `Ptr` that [`entry`](Self::entry) defines, which
/// points at the cell whose subscripts are all 0. The base of a scalar is the host's own name for it.
#[derive(Clone, Debug, Default)]
pub struct Embedding {
    /// In order. The region's context is tested after the last.
    pub entry: Vec<Entry>,
    /// The pairs that the model takes to be disjoint, though the program does not promise it.
    pub disjoint: Vec<(Extent, Extent)>,
    /// The values that scalars hold on entry, where the host has no variable for them.
    pub incoming: Vec<(ArrayId, Expr<ArrayId>)>,
}

/// A region of an input file.
#[derive(Clone, Debug)]
pub struct Region {
    /// Its model.
    pub scop: Scop,
    /// Its place in the program; empty for RON and JSCoP.
    pub embedding: Embedding,
    /// Its first and last line in the file, from 1.
    pub lines: Option<(u32, u32)>,
}
