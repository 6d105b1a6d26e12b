//! What both back ends print: plain structured code, with nothing left to decide.
//!
//! In its expressions `Iterator(k)` is the counter of the enclosing loop whose `counter` is `k`, and `Input` is a
//! parameter, an invariant, or a name that [`Setup`] defines.

use indexmap::IndexMap;

use crate::Vectors;
use crate::arith::{BinaryOp, Constant, Type};
use crate::scop::{ArrayId, Body, Expr, Place, ScopArrayInfo, Step};

/// An expression of generated code.
pub type Value = Expr<ArrayId>;

/// The new code of a region, with all that must be done before it may run.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Those of the input, then all new ones.
    pub arrays: Vec<ScopArrayInfo>,
    /// For each array, the `I64` extents of all its dimensions but the outermost. Cells are in row-major order.
    pub rows: Vec<Vec<Value>>,
    /// In order. Nothing here has an effect that the program can see.
    pub setup: Vec<Setup>,
    /// The first whose condition holds runs. If there is none, or no memory for it, the original code does.
    pub versions: Vec<Version>,
    /// The vectors that it was planned for.
    pub vectors: Option<Vectors>,
    /// Whether its math calls must set `errno`, but for those in [lanes](Mode::Lanes).
    pub sets_errno: bool,
    /// Whether it may use OpenMP's runtime.
    pub may_use_threads: bool,
}

/// One way to run a region.
#[derive(Clone, Debug)]
pub struct Version {
    /// A `Bool`.
    pub when: Value,
    /// An `I64`: how many threads it starts.
    pub threads: Value,
    /// Its arrays that are too large for the stack.
    pub heap: Vec<Allocation>,
    /// The bytes of those that all threads share, and of those that each has for itself, as `I64`s.
    pub bytes: [Value; 2],
    /// The code.
    pub body: Vec<Node>,
}

/// A step before the new code.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Setup {
    /// Names an expression of the host language.
    Host { name: String, ty: Type, text: String },
    /// Names a value.
    Let { name: String, value: Value },
    /// Names the contents of `address` if `when` holds, and else 0 without loading.
    Load { name: String, ty: Type, address: Value, when: Value },
    /// Names what the first local holds after `body`, which stores nothing.
    Run { name: String, body: Body<ArrayId> },
    /// Names, as an `I64`, the threads that are to be had for `cycles` of work if each needs the `least` cycles.
    Threads { name: String, cycles: Value, least: u64 },
    /// Names a `U64`: 1 if the compiler does not vectorize first-order recurrences, and else 0.
    ScalarRecurrences { name: String },
    /// Times both versions now and then, and lets the original code run if that has been the faster in this process.
    /// The runtime calls this a race. The `U64`s are the estimated cycles of the original and of the new code.
    TimedTrial { cycles: [Value; 2] },
    /// A [`Setup::Require`] that only tiny problems fail. They must reach the original code with little overhead.
    Large(Value),
    /// Unless this `Bool` holds, the original code runs.
    Require(Value),
}

impl Program {
    pub(super) fn has_timed_trial(&self) -> bool {
        self.setup.iter().any(|step| matches!(step, Setup::TimedTrial { .. }))
    }
}

impl Setup {
    /// The name that it defines.
    pub fn name(&self) -> Option<&String> {
        match self {
            Setup::Host { name, .. }
            | Setup::Let { name, .. }
            | Setup::Load { name, .. }
            | Setup::Run { name, .. }
            | Setup::ScalarRecurrences { name }
            | Setup::Threads { name, .. } => Some(name),
            Setup::TimedTrial { .. } | Setup::Large(_) | Setup::Require(_) => None,
        }
    }

    /// Visits every subexpression.
    pub fn visit_exprs<'a>(&'a self, visit: &mut impl FnMut(&'a Value)) {
        match self {
            Setup::Host { .. } | Setup::ScalarRecurrences { .. } => {}
            Setup::Let { value, .. }
            | Setup::Large(value)
            | Setup::Require(value)
            | Setup::Threads { cycles: value, .. } => value.visit(visit),
            Setup::Load { address, when, .. } => [address, when].into_iter().for_each(|value| value.visit(visit)),
            Setup::TimedTrial { cycles } => cycles.iter().for_each(|value| value.visit(visit)),
            Setup::Run { body, .. } => body.visit_exprs(visit),
        }
    }
}

/// An array in a version's scratch memory.
#[derive(Clone, Debug)]
pub struct Allocation {
    /// The array.
    pub array: ArrayId,
    /// Whether each thread has its own. Such an array is accessed only inside loops of threads.
    pub is_own: bool,
    /// An `I64` and a multiple of [`Allocation::ALIGNMENT`]: where it starts in that kind of memory.
    pub offset: Value,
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
    /// Puts a small scratch array of this many cells on the stack, for the rest of the enclosing list.
    /// One array may be declared in several places.
    Declare(ArrayId, u64),
    /// One statement instance. Its places list all subscripts, as `I64`s.
    Instance(Body<ArrayId>),
    /// Asks the cache for what lies this many bytes past a cell, and need not exist. It changes no result.
    Prefetch(Place<ArrayId>, Value),
}

/// `for (counter = first; counter < end && condition; counter += step)`, in `I64`s that do not overflow.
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
    /// A `Bool` that is tested before each iteration of a serial loop.
    pub condition: Option<Value>,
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
    /// In the lanes of a vector, of which the plan has so many: no iteration touches what another writes.
    Lanes(Option<i64>),
    /// In any grouping: it only adds integers to one scalar.
    Sum,
    /// Shared among threads, if its cycles, a `U64`, are enough. Never nested in another such loop.
    Threads(Value),
}

impl Loop {
    /// A loop in steps of 1.
    pub(super) fn new(counter: usize, name: &str, [first, end]: [Value; 2], mode: Mode, body: Vec<Node>) -> Loop {
        Loop { counter, name: name.into(), first, end, step: 1, condition: None, mode, body }
    }
}

impl From<Loop> for Node {
    fn from(looped: Loop) -> Node {
        Node::For(Box::new(looped))
    }
}

impl Node {
    /// An instance that only stores `value`.
    pub(super) fn store(target: ArrayId, subscripts: Vec<Value>, value: Value) -> Node {
        Node::Instance(Body { locals: Vec::new(), steps: vec![Step::Store(Place { target, subscripts }, value)] })
    }

    /// An `If`, unless its condition is a constant or it has nothing to do.
    pub(super) fn branch(condition: Value, then: Vec<Node>, otherwise: Vec<Node>) -> Vec<Node> {
        match condition.as_constant().map(Constant::is_true) {
            Some(true) => then,
            Some(false) => otherwise,
            None if then.is_empty() && otherwise.is_empty() => Vec::new(),
            None => vec![Node::If(condition, then, otherwise)],
        }
    }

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
                let cycles = if let Mode::Threads(cycles) = &looped.mode { Some(cycles) } else { None };
                let own = [&looped.first, &looped.end].into_iter().chain(&looped.condition).chain(cycles);
                own.for_each(|value| value.visit(visit));
            }
            Node::If(condition, ..) => condition.visit(visit),
            Node::Declare(..) => {}
            Node::Instance(body) => body.visit_exprs(visit),
            Node::Prefetch(place, bytes) => place.subscripts.iter().chain([bytes]).for_each(|value| value.visit(visit)),
        });
    }
}

/// An `I64`.
pub(super) fn number(value: impl Into<i128>) -> Value {
    Expr::integer(Type::I64, value.into())
}

/// The position of a cell among all, given the extents of all dimensions but the outermost.
pub(super) fn row_major(subscripts: &[Value], rows: &[Value]) -> Value {
    let mut subscripts = subscripts.iter().cloned();
    let first = subscripts.next().unwrap_or(number(0));
    subscripts.zip(rows).fold(first, |outer, (subscript, row)| {
        let start = match outer.as_constant().and_then(Constant::as_integer) {
            Some(0) => return subscript,
            Some(1) => row.clone(),
            _ => outer.binary(BinaryOp::Mul, row.clone()),
        };
        if subscript == number(0) { start } else { start.binary(BinaryOp::Add, subscript) }
    })
}

/// What some code does with an array.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    pub loads: bool,
    pub stores: bool,
}

/// The arrays that are accessed in and below `nodes`.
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
        });
        node.visit_exprs(&mut |expr| {
            if let Expr::Load(place, _) = expr {
                arrays.entry(place.target).or_default().loads = true;
            }
        });
    }
    arrays
}

/// Whether anything in or below `nodes` stores to an array.
pub(super) fn stores<'a>(nodes: impl IntoIterator<Item = &'a Node>, array: ArrayId) -> bool {
    accessed(nodes).get(&array).is_some_and(|usage| usage.stores)
}
