//! Static control parts: arrays, statements, accesses and bodies. A [`Scop`] is valid by construction.

mod array;
mod body;
mod embedding;
pub(crate) mod extent;
pub(crate) mod frames;
mod names;
mod nest;
mod statement;
mod validate;

pub use array::{ArrayId, Kind, ScopArrayInfo, Storage};
pub use body::{Body, Expr, Local, Place, Step};
pub use embedding::{Embedding, Entry, Extent, Region, Semantics, Source, Threading};
use indexmap::IndexMap;
pub(crate) use names::{Names, identifier, is_identifier};
pub(crate) use nest::Nest;
pub use statement::{Access, AccessId, AccessKind, LoopKind, Piece, Role, Statement};
pub use validate::{Culprit, Invalid, MAX_DIMENSIONS, MAX_PARAMETERS, MAX_STATEMENTS};

use crate::arith::Type;
use crate::isl::{BasicSet, Set, Space};

/// The isl operations that validation may take for each statement and access.
const VALIDATION_BUDGET: u64 = 50_000;
/// Every relation of a pass would be multiplied by the cases of the context.
const MAX_FACT_CASES: usize = 4;

/// A named value that is fixed while the region runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// An identifier.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// Why something was left alone, or what was assumed.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Remark {
    /// The array that it concerns.
    pub array: Option<String>,
    /// The line of the input that it concerns, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// What happened and why.
    pub message: String,
}

impl Remark {
    pub(crate) fn at(line: Option<u32>, message: impl Into<String>) -> Remark {
        Remark { array: None, line, message: message.into() }
    }
}

/// The contents of a region before validation.
#[derive(Clone, Debug)]
pub struct Parts {
    /// Any text.
    pub name: String,
    /// The integers that sets and maps may mention.
    pub parameters: Vec<Input>,
    /// Further values that bodies may mention.
    pub invariants: Vec<Input>,
    /// The parameter values for which the model holds.
    pub context: Set,
    /// In the order that all output follows.
    pub arrays: Vec<ScopArrayInfo>,
    /// In the order that all output follows; their schedules give the order of execution.
    pub statements: Vec<Statement>,
}

/// A valid region.
#[derive(Clone, Debug)]
pub struct Scop {
    parts: Parts,
    names: IndexMap<String, ArrayId>,
    nest: Vec<Nest>,
}

impl Scop {
    /// Validates `parts`, and pads short schedules with zeros.
    pub fn new(parts: Parts) -> Result<Scop, Invalid> {
        let size: usize = parts.statements.iter().map(|statement| 1 + statement.accesses.len()).sum();
        crate::isl::attempt(VALIDATION_BUDGET * (100 + size as u64), || {
            validate::parts(&parts)?;
            let scop = Scop::assemble(parts)?;
            validate::times(&scop)?;
            Ok(scop)
        })
    }

    /// For passes, whose results are valid because their input was. Debug builds make sure.
    pub(crate) fn derived(parts: Parts) -> crate::isl::Result<Scop> {
        let scop = Scop::assemble(parts)?;
        #[cfg(debug_assertions)]
        if let Err(invalid) = crate::isl::attempt(0, || validate::parts(&scop.parts).and(validate::times(&scop))) {
            assert!(invalid.culprit == Culprit::Region, "a pass made an invalid region: {invalid}");
        }
        Ok(scop)
    }

    fn assemble(mut parts: Parts) -> crate::isl::Result<Scop> {
        let depth = parts.statements.iter().map(Statement::depth).max().unwrap_or(0);
        parts.statements.iter_mut().for_each(|statement| statement.pad(depth));
        let names = parts.arrays.iter().enumerate().map(|(id, array)| (array.name.clone(), ArrayId(id))).collect();
        Ok(Scop { nest: Nest::of(&parts.statements)?, names, parts })
    }

    /// The array with this name.
    pub fn find_array(&self, name: &str) -> Option<ArrayId> {
        self.names.get(name).copied()
    }

    /// The arrays with their ids, in insertion order.
    pub fn arrays_by_id(&self) -> impl Iterator<Item = (ArrayId, &ScopArrayInfo)> {
        self.parts.arrays.iter().enumerate().map(|(id, array)| (ArrayId(id), array))
    }

    /// For each array, whether a statement may write it.
    pub fn written(&self) -> Vec<bool> {
        let mut written = vec![false; self.arrays.len()];
        let writes = self.statements.iter().flat_map(|s| &s.accesses).filter(|access| access.kind.writes());
        writes.flat_map(|access| &access.pieces).for_each(|piece| written[piece.array.0] = true);
        written
    }

    /// The context without its large constants, such as the ranges of types: they slow isl and simplify nothing.
    pub(crate) fn facts(&self) -> crate::isl::Result<Set> {
        let space = self.context.space();
        let mut facts = Set::empty(&space);
        for disjunct in self.context.remove_divs().disjuncts()? {
            let mut kept = BasicSet::universe(&space);
            for constraint in disjunct.constraints()? {
                if constraint.expression().constant_term()?.is_some_and(|constant| constant.abs() < 1 << 24) {
                    kept = kept.add_constraint(&constraint);
                }
            }
            facts = facts.union(&kept.to_set());
        }
        let facts = facts.coalesce();
        let facts = if facts.disjunct_count() > MAX_FACT_CASES { facts.simple_hull().to_set() } else { facts };
        Ok(facts.align_params(&self.parameter_space()))
    }

    /// The space of all parameters, in order.
    pub fn parameter_space(&self) -> Space {
        Space::parameters(self.parameters.iter().map(|parameter| parameter.name.as_str()))
    }

    /// The loops that the schedules describe. Statements that never run are not in it.
    pub(crate) fn nest(&self) -> &[Nest] {
        &self.nest
    }
}

/// The parts can be read, and never changed.
impl std::ops::Deref for Scop {
    type Target = Parts;
    fn deref(&self) -> &Parts {
        &self.parts
    }
}

impl std::ops::Index<ArrayId> for Scop {
    type Output = ScopArrayInfo;
    fn index(&self, id: ArrayId) -> &ScopArrayInfo {
        &self.parts.arrays[id.0]
    }
}
