//! Static control parts: arrays, statements, accesses and bodies. A [`Scop`] is valid by construction.

pub(crate) mod amount;
mod array;
mod body;
pub(crate) mod branch;
pub(crate) mod draft;
mod embedding;
pub(crate) mod extent;
mod ids;
mod names;
pub(crate) mod nesting;
mod statement;
pub(crate) mod tree;
mod validate;

pub use array::{ArrayId, Kind, ScopArrayInfo, Storage};
pub use body::{Body, Expr, Local, Place, Step};
pub use embedding::{Embedding, Entry, Extent, Region, Semantics, Source, Threading};
pub use ids::StatementId;
pub(crate) use ids::{LoopId, ReferenceId, References};
use indexmap::IndexMap;
pub(crate) use names::{Names, identifier, is_identifier};
pub use statement::{Access, AccessId, AccessKind, LoopKind, Piece, Role, Statement};
use tree::{Guard, Node};
pub use validate::{Culprit, Invalid, MAX_DIMENSIONS, MAX_PARAMETERS, MAX_STATEMENTS};

use std::collections::BTreeSet;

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
    tree: Vec<Node>,
    /// What the planner expects of it. Without this, its code runs whatever the sizes are.
    pub(crate) estimate: Option<amount::Estimate>,
    /// Another result for the same input, whose code runs where it is the faster. Its arrays start with these.
    pub(crate) alternative: Option<Box<Scop>>,
    /// What it was made from, if that is not its input itself.
    pub(crate) rewriting: Option<std::rc::Rc<Rewriting>>,
}

/// A region that runs the instances of another in the same order, in other loops or on other storage.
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
        crate::isl::attempt(VALIDATION_BUDGET * (100 + size as u64), || {
            validate::parts(&parts)?;
            parts.pad();
            let tree = Node::from_times(&parts.statements)?;
            let scop = Scop::assemble(parts, tree);
            validate::times(&scop)?;
            Ok(scop)
        })
    }

    /// For passes, whose results are valid because their input was. Debug builds make sure.
    pub(crate) fn derived(mut parts: Parts, tree: Vec<Node>) -> Scop {
        parts.pad();
        let scop = Scop::assemble(parts, tree);
        #[cfg(debug_assertions)]
        if let Err(invalid) = crate::isl::unmetered(|| validate::parts(&scop.parts).and(validate::times(&scop))) {
            assert!(invalid.culprit == Culprit::Region, "a pass made an invalid region: {invalid}");
        }
        scop
    }

    fn assemble(parts: Parts, tree: Vec<Node>) -> Scop {
        let names = parts.arrays.iter().enumerate().map(|(id, array)| (array.name.clone(), ArrayId(id))).collect();
        Scop { tree, names, parts, estimate: None, alternative: None, rewriting: None }
    }

    /// The region for fewer values of its parameters.
    pub(crate) fn narrowed(&self, context: Set) -> Scop {
        let mut scop = self.clone();
        scop.parts.context = context;
        scop
    }

    /// The region as a new order of another, none of whose loops it is known to keep.
    pub(crate) fn without_sources(mut self) -> Scop {
        self.tree.iter_mut().for_each(|node| node.visit_mut(&mut |looped| looped.counter.sources.clear()));
        self
    }

    /// Marks the loops that end when one of these [flags](Embedding::exits) is false. Each is the outermost loop whose
    /// first statement the flag guards. Returns whether each has a statement that can stand for it as its [`Guard`].
    pub(crate) fn mark_exits(&mut self, flags: &[ArrayId]) -> bool {
        let (statements, mut marked, mut is_complete) = (&self.parts.statements, BTreeSet::new(), true);
        let context = &self.parts.context;
        for node in &mut self.tree {
            node.visit_mut(&mut |looped| {
                let statement = looped.body[0].statements()[0];
                let is_exit = statements[statement].flag().is_some_and(|flag| flags.contains(&flag));
                if is_exit && marked.insert(statement) {
                    let around = |id: StatementId| {
                        let Statement { domain, schedule, .. } = &statements[id];
                        domain.intersect_params(context).apply(schedule).truncate(looped.dim)
                    };
                    let has_flag = |id: StatementId| statements[id].flag() == statements[statement].flag();
                    let widest = Guard::widest(&looped.statements(), has_flag, around);
                    is_complete &= widest.is_some();
                    looped.guard = Some(Guard { statement: widest.unwrap_or(statement), is_exit, sparse: 0 });
                }
            });
        }
        is_complete
    }

    /// Itself and its alternatives.
    pub(crate) fn versions(&self) -> impl Iterator<Item = &Scop> {
        std::iter::successors(Some(self), |scop| scop.alternative.as_deref())
    }

    /// Whether the order of the math calls in a nest can decide what `errno` ends as, because they report different errors.
    pub(crate) fn orders_errno(&self, nest: &Node) -> bool {
        const DOMAIN: &str = "sqrt sin cos tan asin acos acosh fmod remainder log log2 log10 log1p pow atanh tgamma";
        const RANGE: &str = "exp exp2 expm1 sinh cosh hypot erfc atan2 fdim log log2 log10 log1p pow atanh tgamma";
        let mut called = BTreeSet::new();
        for body in nest.statements().iter().flat_map(|&id| &self.statements[id].body) {
            body.visit_exprs(&mut |expr| {
                called.extend(if let Expr::Call(f, _) = expr { Some(f.name()) } else { None })
            });
        }
        [DOMAIN, RANGE].iter().all(|functions| functions.split(' ').any(|name| called.contains(name)))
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
