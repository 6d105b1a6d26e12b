//! The loop tree that both back ends print: plain structured code, with no isl left in it.
//!
//! In its expressions `Iterator(k)` is the counter of the enclosing loop whose `counter` is `k`, and `Input` is a
//! parameter, an invariant, or a name that [`Setup`] defines.

use indexmap::IndexMap;

use crate::arith::{BinaryOp, Constant, Type};
use crate::scop::{ArrayId, Body, Expr, Place, Scop, Step};

/// An expression of generated code.
pub type Value = Expr<ArrayId>;

/// One version of a region, with all that must be done before it may run.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// In order. Nothing here has a side effect.
    pub setup: Vec<Setup>,
    /// Made after the setup, and freed on every path. If one fails, the original code runs.
    pub heap: Vec<Allocation>,
    /// For each array, the `I64` extents of all its dimensions but the outermost. Cells are in row-major order.
    pub rows: Vec<Vec<Value>>,
    /// The code.
    pub body: Vec<Node>,
}

impl Program {
    /// The program of a result for which there is no code, so that the original always runs.
    pub(super) fn never() -> Program {
        Program { setup: vec![Setup::Require(Expr::Constant(false.into()))], ..Program::default() }
    }

    pub(super) fn never_runs(&self) -> bool {
        self.setup.iter().any(|step| matches!(step, Setup::Require(Expr::Constant(holds)) if !holds.is_true()))
    }
}

/// The position of a cell among all, given the extents of all dimensions but the outermost.
pub(super) fn row_major(subscripts: &[Value], rows: &[Value]) -> Value {
    let (zero, mut subscripts) = (Expr::integer(Type::I64, 0), subscripts.iter().cloned());
    let first = subscripts.next().unwrap_or(zero.clone());
    subscripts.zip(rows).fold(first, |outer, (subscript, row)| {
        let start = match outer.as_constant().and_then(Constant::as_integer) {
            Some(0) => return subscript,
            Some(1) => row.clone(),
            _ => outer.binary(BinaryOp::Mul, row.clone()),
        };
        if subscript == zero { start } else { start.binary(BinaryOp::Add, subscript) }
    })
}

/// One region to print as a function of its own.
pub(super) struct Standalone<'a> {
    /// The input and its code.
    pub original: (&'a Scop, &'a Program),
    /// The result and its code. Its first arrays are those of the input.
    pub result: (&'a Scop, &'a Program),
}

/// A step before the new version.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Setup {
    /// Names an expression of the host language.
    Host { name: String, ty: Type, text: String },
    /// Names a value.
    Let { name: String, value: Value },
    /// Names the contents of `address` if `when` holds, and else 0 without loading.
    Load { name: String, ty: Type, address: Value, when: Value },
    /// Names what the first local holds after `body`, which stores nothing.
    Run { name: String, body: Body<ArrayId> },
    /// Names the most threads that a parallel loop can get, as an `I64`.
    Threads { name: String },
    /// Unless this `Bool` holds, the original code runs.
    Require(Value),
}

impl Setup {
    /// The name that it defines.
    pub fn name(&self) -> Option<&String> {
        match self {
            Setup::Host { name, .. }
            | Setup::Let { name, .. }
            | Setup::Load { name, .. }
            | Setup::Threads { name }
            | Setup::Run { name, .. } => Some(name),
            Setup::Require(_) => None,
        }
    }
}

/// Scratch storage on the heap, aligned to [`Allocation::ALIGNMENT`].
#[derive(Clone, Debug)]
pub struct Allocation {
    /// The array that lives there.
    pub array: ArrayId,
    /// An `I64` and a multiple of the alignment.
    pub bytes: Value,
    /// The name from [`Setup::Threads`], if each thread has `bytes` of its own, at its number times `bytes`.
    /// Such an array is accessed only inside parallel loops.
    pub per_thread: Option<String>,
}

impl Allocation {
    /// A cache line.
    pub const ALIGNMENT: u64 = 64;
}

/// A statement of generated code.
#[derive(Clone, Debug)]
pub enum Node {
    /// A counted loop.
    For(Box<Loop>),
    /// Takes the first list if a `Bool` holds, and else the second.
    If(Value, Vec<Node>, Vec<Node>),
    /// Puts a small scratch array of these extents on the stack, for the rest of the enclosing list.
    /// One array may be declared in several places.
    Declare(ArrayId, Vec<u64>),
    /// One statement instance. Its places list all subscripts, as `I64`s.
    Instance(Body<ArrayId>),
    /// Asks the cache for what lies this many bytes past a cell, and need not exist. It changes no result.
    Prefetch(Place<ArrayId>, Value),
}

/// `for (counter = first; counter < end; counter += step)`, in `I64`s that do not overflow.
#[derive(Clone, Debug)]
pub struct Loop {
    /// Differs from that of every enclosing loop.
    pub counter: usize,
    /// A name for the counter, which may clash with others.
    pub name: String,
    /// The first value.
    pub first: Value,
    /// The bound, which is not reached.
    pub end: Value,
    /// Not 0. A negative step counts down while `counter > end`; only serial loops do.
    pub step: i64,
    /// How it runs.
    pub mode: Mode,
    /// One iteration.
    pub body: Vec<Node>,
}

/// How a loop runs.
#[derive(Clone, Debug)]
pub enum Mode {
    /// In order.
    Serial,
    /// In the lanes of a vector: no iteration touches what another writes.
    Lanes,
    /// Shared among threads. Never nested in another such loop.
    Threads {
        /// A `Bool`: whether there is enough work to wake the threads.
        worthwhile: Value,
        /// Whether iterations differ in cost, so that threads should take turns and not one block each.
        uneven: bool,
    },
}

impl Node {
    /// Visits the node, then the nodes inside it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        match self {
            Node::For(looped) => looped.body.iter().for_each(|node| node.visit(visit)),
            Node::If(_, then, otherwise) => then.iter().chain(otherwise).for_each(|node| node.visit(visit)),
            Node::Declare(..) | Node::Instance(_) | Node::Prefetch(..) => {}
        }
    }

    /// Visits every subexpression in and below the node.
    pub fn visit_exprs<'a>(&'a self, visit: &mut impl FnMut(&'a Value)) {
        self.visit(&mut |node| match node {
            Node::For(looped) => {
                [&looped.first, &looped.end].into_iter().for_each(|bound| bound.visit(visit));
                if let Mode::Threads { worthwhile, .. } = &looped.mode {
                    worthwhile.visit(visit);
                }
            }
            Node::If(condition, ..) => condition.visit(visit),
            Node::Declare(..) => {}
            Node::Instance(body) => body.visit_exprs(visit),
            Node::Prefetch(place, bytes) => place.subscripts.iter().chain([bytes]).for_each(|value| value.visit(visit)),
        });
    }
}

/// What some code does with an array.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    pub loads: bool,
    pub stores: bool,
}

/// The arrays that the instances in and below `nodes` access.
pub(super) fn accessed<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> IndexMap<ArrayId, Use> {
    let mut arrays = IndexMap::<ArrayId, Use>::new();
    for node in nodes {
        node.visit(&mut |node| {
            let Node::Instance(body) = node else { return };
            body.visit_steps(&mut |step| {
                if let Step::Store(place, _) = step {
                    arrays.entry(place.target).or_default().stores = true;
                }
            });
            body.visit_exprs(&mut |expr| {
                if let Expr::Load(place, _) = expr {
                    arrays.entry(place.target).or_default().loads = true;
                }
            });
        });
    }
    arrays
}
