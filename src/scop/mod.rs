//! Static control parts: arrays, statements, accesses and bodies. A [`Scop`] is valid by construction.

pub(crate) mod amount;
mod array;
mod body;
pub(crate) mod branch;
pub(crate) mod draft;
mod embedding;
mod exits;
pub(crate) mod extent;
mod ids;
mod names;
pub(crate) mod nesting;
mod remark;
mod statement;
pub(crate) mod tree;
mod validate;

use std::rc::Rc;

use indexmap::IndexMap;

pub use array::{ArrayId, Kind, ScopArrayInfo, Storage};
pub use body::{Body, Expr, Local, Place, Step};
pub use embedding::{Embedding, Entry, Extent, Region, Semantics, Source, Threading};
pub use ids::StatementId;
pub(crate) use ids::{LoopId, ReferenceId, References};
pub(crate) use names::{Names, identifier, is_identifier};
pub use remark::Remark;
pub use statement::{Access, AccessId, AccessKind, LoopKind, Piece, Role, Statement};
use tree::Node;
pub use validate::{Culprit, Invalid, MAX_DIMENSIONS, MAX_PARAMETERS, MAX_STATEMENTS};

use crate::arith::Type;
use crate::isl::{self, BasicSet, Set, Space};

/// The isl operations that validation may take for each statement and access.
const VALIDATION_BUDGET: u64 = 50_000;
/// The most disjuncts of the [facts](Scop::facts), since each one multiplies the disjuncts of every relation.
const MAX_FACT_CASES: usize = 4;

/// A named value that is fixed while the region runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// An identifier.
    pub name: String,
    /// Its type.
    pub ty: Type,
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
    tree: Vec<Node>,
    /// What the planner expects of it. Without this, its code runs whatever the sizes are.
    pub(crate) estimate: Option<amount::Estimate>,
    /// Another result for the same input, whose code runs where it is the faster. Its arrays start with these.
    pub(crate) alternative: Option<Box<Scop>>,
    /// What it was made from, if that is not its input itself.
    pub(crate) rewriting: Option<Rc<Rewriting>>,
}

/// A region that runs the instances of another in other loops or on other storage, and perhaps some of them twice.
#[derive(Debug)]
pub(crate) struct Rewriting {
    pub scop: Scop,
    /// For each statement, the one of the other region that it is a part of; `None` for an added copy.
    pub origins: Vec<Option<StatementId>>,
}

impl Scop {
    /// Validates `parts`, and pads short schedules with zeros.
    pub fn new(mut parts: Parts) -> Result<Scop, Invalid> {
        let size: usize = parts.statements.iter().map(|statement| 1 + statement.accesses.len()).sum();
        isl::attempt(VALIDATION_BUDGET * (100 + size as u64), || {
            validate::parts(&parts)?;
            parts.pad();
            let tree = Node::from_times(&parts.statements)?;
            let scop = Scop::assemble(parts, tree);
            validate::times(&scop)?;
            Ok(scop)
        })
    }

    /// The result of a pass, which is valid because its input was. Only debug builds validate it.
    pub(crate) fn derived(mut parts: Parts, tree: Vec<Node>) -> Scop {
        parts.pad();
        let scop = Scop::assemble(parts, tree);
        #[cfg(debug_assertions)]
        if let Err(invalid) = isl::unmetered(|| validate::parts(&scop.parts).and(validate::times(&scop))) {
            assert!(invalid.culprit == Culprit::Region, "a pass made an invalid region: {invalid}");
        }
        scop
    }

    fn assemble(parts: Parts, tree: Vec<Node>) -> Scop {
        let names = parts.arrays.iter().enumerate().map(|(id, array)| (array.name.clone(), ArrayId(id))).collect();
        Scop { tree, names, parts, estimate: None, alternative: None, rewriting: None }
    }

    /// The region with other statements, if they are valid in it.
    pub(crate) fn with_statements(&self, statements: Vec<Statement>) -> isl::Result<Scop> {
        Scop::new(Parts { statements, ..self.parts.clone() }).map_err(|invalid| isl::Error::Invalid(invalid.cause))
    }

    /// The region for fewer values of its parameters.
    pub(crate) fn narrowed(&self, context: Set) -> Scop {
        let mut scop = self.clone();
        scop.parts.context = context;
        scop
    }

    /// Forgets which loops of the input its loops come from, as for a schedule that a caller has made.
    pub(crate) fn without_sources(mut self) -> Scop {
        self.tree.iter_mut().for_each(|node| node.visit_mut(&mut |looped| looped.counter.sources.clear()));
        self
    }

    /// The region, followed by its alternatives.
    pub(crate) fn versions(&self) -> impl Iterator<Item = &Scop> {
        std::iter::successors(Some(self), |scop| scop.alternative.as_deref())
    }

    /// Whether the order of the math calls in a nest can decide what `errno` ends as, because they report different errors.
    pub(crate) fn orders_errno(&self, nest: &Node) -> bool {
        let called: Vec<_> = nest.statements().iter().flat_map(|&id| self.statements[id].calls()).collect();
        called.iter().any(|function| function.has_domain_errors())
            && called.iter().any(|function| function.has_range_errors())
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
    pub(crate) fn facts(&self) -> isl::Result<Set> {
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

    /// Its schedule tree. Statements that never run are not in it.
    pub(crate) fn tree(&self) -> &[Node] {
        &self.tree
    }
}

impl Parts {
    /// Gives all times the same number of dimensions.
    fn pad(&mut self) {
        let depth = self.statements.iter().map(Statement::depth).max().unwrap_or(0);
        self.statements.iter_mut().for_each(|statement| statement.pad(depth));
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
