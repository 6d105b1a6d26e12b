//! How a region stands in the C or LLVM function that it was found in.

use super::{ArrayId, Body, Expr, Scop};
use crate::arith::Type;
use crate::isl::Set;

/// Where a value comes from when the region is entered. Its expressions mention only earlier definitions.
#[derive(Clone, Debug)]
pub enum Source {
    /// An expression in the host language, with no side effect: `n` in C, `%n` in LLVM IR.
    Host(String),
    /// A computation that cannot trap.
    Computed(Expr<ArrayId>),
    /// What the first local holds after code that may loop and read memory, but stores nothing.
    Procedure(Body<ArrayId>),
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
    /// The pairs that the model takes to be disjoint, though the program does not promise it. If an array with
    /// [`tables`](super::ScopArrayInfo::tables) is paired with itself, its rows are apart from each other and from
    /// those tables.
    pub disjoint: Vec<(Extent, Extent)>,
    /// The values that scalars hold on entry, where the host has no variable for them.
    pub incoming: Vec<(ArrayId, Expr<ArrayId>)>,
    /// The `Bool` scalars that end the loops whose end depends on data. Each is set before its loop and only cleared
    /// inside it. The loop's first statement is guarded by it, and once it is false further iterations do nothing.
    pub exits: Vec<ArrayId>,
    /// What the build lets new code do.
    pub semantics: Semantics,
    /// What the author's own OpenMP directives ask of new code.
    pub threading: Threading,
    /// Whether the author can state facts with `#pragma scop`, as in C.
    pub has_pragmas: bool,
}

/// The rules of the language that a compiler's flags change. The default is right under any flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Semantics {
    /// Signed overflow may wrap, as under `-fwrapv`.
    pub wraps: bool,
    /// Objects of different types are apart, as under `-fstrict-aliasing`.
    pub types_separate: bool,
    /// The functions of `<math.h>` set `errno`, as without `-fno-math-errno`.
    pub sets_errno: bool,
    /// The compiler may regroup floating-point sums, as under `-fassociative-math`.
    pub reassociates: bool,
}

impl Default for Semantics {
    fn default() -> Semantics {
        Semantics { wraps: true, types_separate: false, sets_errno: true, reassociates: false }
    }
}

/// Where a region stands among the OpenMP directives of its program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Threading {
    /// No directive concerns it.
    #[default]
    Serial,
    /// The original shares its outermost loop among threads, so new code must do so too, and be faster than that.
    Shared,
    /// Each thread of a team runs it, so new code starts no threads.
    InTeam,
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
