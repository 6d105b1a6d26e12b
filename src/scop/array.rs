//! Arrays, and scalars as arrays of rank 0.

use serde::{Deserialize, Serialize};

use crate::arith::Type;
use crate::isl::{Aff, Dim, Id, PwAff, Set, Space};

/// An array's position in its region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArrayId(pub usize);

/// What an array models.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// Memory.
    #[default]
    Array,
    /// A scalar that has no address.
    Value,
    /// The incoming value of a phi inside the region.
    #[serde(rename = "PHI", alias = "Phi")]
    Phi,
    /// The incoming value of a phi in the exit block.
    #[serde(rename = "ExitPHI", alias = "ExitPhi")]
    ExitPhi,
}

/// Who provides an array's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The surrounding program, through the array's base.
    Program,
    /// Generated code. The cells start undefined and are dead after the region.
    Scratch {
        /// Each value of this many leading schedule dimensions has cells of its own.
        private: usize,
    },
}

/// An array. Its identity is its base and its kind.
#[derive(Clone, Debug)]
pub struct ScopArrayInfo {
    /// An identifier; it names the tuple in access relations.
    pub name: String,
    /// The program value behind the array.
    pub base: String,
    /// What it models.
    pub kind: Kind,
    /// The type of its cells.
    pub element: Type,
    /// The extents as functions of the parameters, outermost first; `None` where one is not known.
    /// The extent of a scratch array is meaningful wherever the array is accessed.
    pub sizes: Vec<Option<PwAff>>,
    /// Whether code after the region may read it.
    pub live_out: bool,
    /// Who provides the cells.
    pub storage: Storage,
    /// The array whose values it holds, if a pass made it.
    pub expands: Option<ArrayId>,
    /// Whether the program moves its cells as bytes, so that they may be unaligned and of any other type.
    pub untyped: bool,
    /// How many leading subscripts each pick a pointer from a table: 1 for the rows of a `double **`. The base points
    /// at the first table, and the last pointer at the cell whose other subscripts are all 0.
    pub tables: usize,
}

impl ScopArrayInfo {
    /// An array of the program that is its own base, and live unless it is a PHI.
    pub fn new(name: &str, kind: Kind, element: Type, sizes: Vec<Option<PwAff>>) -> ScopArrayInfo {
        let (name, base, live_out) = (name.to_owned(), name.to_owned(), kind != Kind::Phi);
        let (storage, expands, untyped, tables) = (Storage::Program, None, false, 0);
        ScopArrayInfo { name, base, kind, element, sizes, live_out, storage, expands, untyped, tables }
    }

    /// The number of subscripts.
    pub fn rank(&self) -> usize {
        self.sizes.len()
    }

    /// The space of its cells, over the parameters of `parameters`.
    pub fn space(&self, parameters: &Space) -> Space {
        parameters.params().add_named_tuple(&Id::new(&self.name), self.rank())
    }

    /// The cells whose subscripts in `dims` lie within the known extents.
    pub fn cells(&self, parameters: &Space, dims: impl IntoIterator<Item = usize>) -> Set {
        let space = self.space(parameters);
        dims.into_iter().fold(Set::universe(&space), |cells, dim| match &self.sizes[dim] {
            Some(size) => cells
                .lower_bound(Dim::Out, dim, 0)
                .intersect(&Aff::variable(&space, dim).to_piecewise().lt_set(&size.insert_domain(&space))),
            None => cells,
        })
    }
}
