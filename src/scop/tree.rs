//! The schedule tree: the loops of a region and the order of what is in them.
//!
//! A list of nodes runs in order. The input `for i { S; for j { T } }`, once its outer loop has been cut into strips of
//! eight that threads share, and the loop over one strip has sunk inward as vector lanes, is this tree:
//!
//! ```text
//! i: Strips(8), Threads
//!     i: Strip(8), Lanes
//!         S
//!     j: Whole, Serial
//!         i: Strip(8), Lanes
//!             T
//! ```
//!
//! Inputs state their order as maps from instances to times, which [`Node::from_times`] reads once. From then on passes
//! make trees from trees, and the times follow from the tree.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;

use super::amount::Amount;
use super::{LoopId, LoopKind, ReferenceId, Statement, StatementId};
use crate::isl::{Aff, Dim, Result, Set};

/// A node of the schedule tree.
#[derive(Clone, Debug)]
pub(crate) enum Node {
    Statement(StatementId),
    Loop(Box<Loop>),
}

/// A loop of the schedule tree.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub counter: Counter,
    pub kind: LoopKind,
    pub body: Vec<Node>,
    /// The dimension of its statements' times that holds its counter.
    pub dim: usize,
    pub guard: Option<Guard>,
    /// The arrays that each strip copies into a buffer whose last dimension is the lanes.
    pub packings: Vec<Packing>,
    /// For a loop of threads: the cycles of one run of it on one thread.
    pub cycles: Option<Amount>,
    /// For a loop whose iterations each run one tile of the sweeps in it: the tiles of a sweep.
    pub tiles: Option<Amount>,
    /// Whether all the dependences that it carries are lexically forward, so that compilers vectorize it as it is.
    pub is_forward: bool,
}

/// What a loop counts, in terms of the input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Counter {
    /// The iterator of the input that it steps.
    pub name: String,
    /// Whether it holds that iterator's negative, as it does if the source counts down.
    pub descends: bool,
    /// The loop of the input, or several of one depth that are fused. Empty if it comes from none.
    pub sources: Vec<LoopId>,
    /// What it steps through, if not the source's own counter.
    pub numbers: Option<Numbers>,
    pub span: Span,
}

/// For each statement in a loop, the loop's counter as a function of the statement's iteration in the input.
#[derive(Clone, Debug)]
pub(crate) struct Numbers(pub Rc<IndexMap<StatementId, Aff>>);

impl Numbers {
    pub(crate) fn new(functions: IndexMap<StatementId, Aff>) -> Numbers {
        Numbers(Rc::new(functions))
    }
}

impl PartialEq for Numbers {
    fn eq(&self, other: &Numbers) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// Which iterations of its source a loop steps through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Span {
    /// All of them.
    Whole,
    /// One for each strip of this many.
    Strips(i64),
    /// The iterations of one strip of this many.
    Strip(i64),
}

/// Marks a loop that has nothing left to do once a flag is false.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Guard {
    /// A statement in the loop that the flag [guards](Statement::guard), and that is the [widest](Guard::widest).
    pub statement: StatementId,
    /// Whether the loop itself clears the flag, and so ends on its data.
    pub is_exit: bool,
    /// For a loop with lanes inside it: with at most this many active lanes, scalar code is faster than vector code.
    pub sparse: i64,
}

impl Guard {
    /// The first of a loop's statements that `has_flag` and runs in every execution of the loop, so that its cell of the
    /// flag is the loop's. `around` gives the iterations of the outer loops in which a statement runs.
    pub(crate) fn widest(
        statements: &[StatementId],
        has_flag: impl Fn(StatementId) -> bool,
        around: impl Fn(StatementId) -> Set,
    ) -> Option<StatementId> {
        let all: Vec<_> = statements.iter().map(|&id| around(id)).collect();
        let covers = |own| all.iter().all(|other| other.is_subset(own) == Ok(true));
        statements.iter().zip(&all).find(|&(&id, own)| has_flag(id) && covers(own)).map(|(&id, _)| id)
    }
}

/// References that are to go through a buffer with the lanes of a loop last, though they could stay in place.
#[derive(Clone, Debug)]
pub(crate) struct Packing {
    pub lanes: LoopId,
    /// All of one array. No other reference in the loop writes that array, or reads what these write there.
    pub references: Vec<ReferenceId>,
}

impl Counter {
    /// A counter that comes from no loop of the input.
    pub(crate) fn named(name: &str) -> Counter {
        Counter { name: name.into(), descends: false, sources: Vec::new(), numbers: None, span: Span::Whole }
    }

    /// Reads the name and the direction off the first statement whose iterators a dimension of time follows.
    fn of_time(statements: &[Statement], group: &[StatementId], dim: usize) -> Result<Counter> {
        for statement in group.iter().map(|id| &statements[id.0]) {
            let (value, names) = (statement.schedule.output(dim), statement.iterators());
            let Some(position) = (0..names.len()).rfind(|&at| value.involves_dims(Dim::In, at, 1) == Ok(true)) else {
                continue;
            };
            let mut descends = false;
            if let Some([equation]) = value.wrap().flatten().plain_constraints()?.as_deref() {
                let factor = |at| equation.expression().coefficient(Dim::In, at).map(|it| it.map(i64::signum));
                descends = factor(position)? == factor(names.len())?;
            }
            return Ok(Counter { descends, ..Counter::named(&names[position]) });
        }
        Ok(Counter::named(&format!("loop{dim}")))
    }
}

impl Loop {
    pub(crate) fn new(counter: Counter, kind: LoopKind, body: Vec<Node>) -> Loop {
        Loop {
            counter,
            kind,
            body,
            dim: 0,
            guard: None,
            packings: Vec::new(),
            cycles: None,
            tiles: None,
            is_forward: false,
        }
    }

    /// The same loop around another body.
    pub(crate) fn around(&self, body: Vec<Node>) -> Loop {
        let Loop { counter, packings, cycles, tiles, .. } = self;
        let (counter, packings, cycles, tiles) = (counter.clone(), packings.clone(), cycles.clone(), tiles.clone());
        Loop { counter, body, packings, cycles, tiles, ..*self }
    }

    /// A plain loop over other iterations of the same source.
    pub(crate) fn over(&self, span: Span, kind: LoopKind, body: Vec<Node>) -> Loop {
        Loop::new(Counter { span, ..self.counter.clone() }, kind, body)
    }

    /// The loop of the input that it comes from.
    pub(crate) fn source(&self) -> LoopId {
        self.counter.sources[0]
    }

    pub(crate) fn statements(&self) -> Vec<StatementId> {
        self.body.iter().flat_map(Node::statements).collect()
    }

    pub(crate) fn is_innermost(&self) -> bool {
        self.body.iter().all(|node| node.as_loop().is_none())
    }

    /// Whether it ends on its data.
    pub(crate) fn has_exit(&self) -> bool {
        self.guard.is_some_and(|guard| guard.is_exit)
    }
}

impl From<Loop> for Node {
    fn from(looped: Loop) -> Node {
        Node::Loop(Box::new(looped))
    }
}

impl Node {
    /// The tree behind the times of `statements`, less those that never run. A dimension that is constant in all the
    /// statements of a group orders them, and any other is a loop. Each loop is its own source.
    pub(super) fn from_times(statements: &[Statement]) -> Result<Vec<Node>> {
        let mut running = Vec::new();
        for (id, statement) in statements.iter().enumerate() {
            running.extend((!statement.domain.is_empty()?).then_some(StatementId(id)));
        }
        let (mut tree, mut count) = (Node::from_dim(statements, running, 0)?, 0);
        for node in &mut tree {
            node.visit_mut(&mut |looped| {
                looped.counter.sources = vec![LoopId(count)];
                count += 1;
            });
        }
        Ok(tree)
    }

    fn from_dim(statements: &[Statement], group: Vec<StatementId>, dim: usize) -> Result<Vec<Node>> {
        if group.first().is_none_or(|first| dim == statements[first.0].depth()) {
            return Ok(group.into_iter().map(Node::Statement).collect());
        }
        let mut by_position = BTreeMap::<i64, Vec<StatementId>>::new();
        for &id in &group {
            let Some(position) = statements[id.0].schedule.plain_fixed_value(Dim::Out, dim)? else {
                // The loop runs as the most cautious of its statements asks.
                let kind = group.iter().map(|id| statements[id.0].loops[dim]).min().unwrap_or_default();
                let counter = Counter::of_time(statements, &group, dim)?;
                let body = Node::from_dim(statements, group, dim + 1)?;
                return Ok(vec![Loop { dim, ..Loop::new(counter, kind, body) }.into()]);
            };
            by_position.entry(position).or_default().push(id);
        }
        let mut nodes = Vec::new();
        for part in by_position.into_values() {
            nodes.extend(Node::from_dim(statements, part, dim + 1)?);
        }
        Ok(nodes)
    }

    pub(crate) fn as_loop(&self) -> Option<&Loop> {
        if let Node::Loop(looped) = self { Some(looped) } else { None }
    }

    /// The statements in it, in order.
    pub(crate) fn statements(&self) -> Vec<StatementId> {
        match self {
            Node::Statement(id) => vec![*id],
            Node::Loop(looped) => looped.statements(),
        }
    }

    /// The node with only the statements that `keep` gives a new id, unless there are none.
    pub(crate) fn filtered(&self, keep: &impl Fn(StatementId) -> Option<StatementId>) -> Option<Node> {
        let looped = match self {
            Node::Statement(id) => return keep(*id).map(Node::Statement),
            Node::Loop(looped) => looped,
        };
        let body: Vec<_> = looped.body.iter().filter_map(|node| node.filtered(keep)).collect();
        let guard = looped.guard.and_then(|guard| Some(Guard { statement: keep(guard.statement)?, ..guard }));
        (!body.is_empty()).then(|| Loop { guard, ..looped.around(body) }.into())
    }

    /// Visits each loop before those inside it.
    pub(crate) fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Loop)) {
        if let Node::Loop(looped) = self {
            visit(looped);
            looped.body.iter().for_each(|node| node.visit(visit));
        }
    }

    /// See [`Node::visit`].
    pub(crate) fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Loop)) {
        if let Node::Loop(looped) = self {
            visit(looped);
            looped.body.iter_mut().for_each(|node| node.visit_mut(visit));
        }
    }
}

/// All the loops in `nodes`, each before those inside it.
pub(crate) fn loops(nodes: &[Node]) -> Vec<&Loop> {
    let mut loops = Vec::new();
    nodes.iter().for_each(|node| node.visit(&mut |looped| loops.push(looped)));
    loops
}
