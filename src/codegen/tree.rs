//! The loop tree of a region.
//!
//! Loops are made one at a time, with the loops around them as parameters. An iteration therefore stays in
//! one piece, as private storage and threads need, and the work grows linearly with the number of loops.

use indexmap::IndexMap;

use super::counter::Counter;
use super::index::{Sum, Translator, inside, loop_parameter};
use super::instance::Prepared;
use super::storage::Placement;
use super::{Loop, Mode, Node, Options, Value, work};
use crate::arith::Type;
use crate::isl::{self, AstExpr, AstNode, COUNTER, Dim, Id, Result, Set, syntax};
use crate::scop::frames::{Frames, LoopId};
use crate::scop::{Expr, LoopKind, Nest, Scop};

/// The most copies of an innermost loop; conditions that would need more stay inside it.
const MAX_VERSIONS: usize = 12;
const STEPS_PER_BUDGET: u64 = 10;

pub(super) struct Generator<'a> {
    scop: &'a Scop,
    frames: &'a Frames,
    placement: &'a Placement,
    options: &'a Options,
    translator: &'a mut Translator,
    prepared: IndexMap<usize, Prepared<'a>>,
    /// The iterations of each loop so far.
    values: IndexMap<LoopId, Set>,
    in_threads: bool,
}

/// One loop of the schedule, on its way to code.
struct Level<'a> {
    id: LoopId,
    depth: usize,
    body: &'a [Nest],
    kind: LoopKind,
    counter: Counter,
    /// Disjoint sets of iterations, each of which gets code of its own.
    versions: Vec<Set>,
    known: &'a Set,
}

impl<'a> Generator<'a> {
    pub(super) fn new(
        scop: &'a Scop,
        frames: &'a Frames,
        placement: &'a Placement,
        options: &'a Options,
        translator: &'a mut Translator,
    ) -> Self {
        let (prepared, values) = Default::default();
        Generator { scop, frames, placement, options, translator, prepared, values, in_threads: false }
    }

    /// The code of one outermost nest.
    pub(super) fn outermost(&mut self, nest: &Nest) -> Result<Vec<Node>> {
        let prepare =
            |id: usize| Ok((id, self.step(|| Prepared::new(&self.scop.statements[id], self.frames.frame(id)))?));
        self.prepared = nest.statements().into_iter().map(prepare).collect::<Result<_>>()?;
        self.sequence(std::slice::from_ref(nest), 0, &self.frames.facts)
    }

    /// One statement or one loop gets a small budget of its own: where isl's numbers grow, a single operation
    /// takes hundreds of times as long, and the budget of a whole nest would last for minutes.
    fn step<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        isl::attempt(self.options.budget.0.div_ceil(STEPS_PER_BUDGET), work)
    }

    fn sequence(&mut self, nests: &[Nest], depth: usize, known: &Set) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        for nest in nests {
            match nest {
                Nest::Statement(id) => nodes.extend(self.step(|| self.prepared[id].code(self.translator, known))?),
                Nest::Loop { body, .. } => nodes.extend(self.level(nest, body, depth, known)?),
            }
        }
        Ok(tidy(nodes))
    }

    fn level(&mut self, nest: &Nest, body: &[Nest], depth: usize, known: &Set) -> Result<Vec<Node>> {
        let statements = nest.statements();
        let id = self.frames.frame(statements[0]).loops[depth];
        let kind = match self.frames.kind(self.scop, id) {
            LoopKind::Threads if self.in_threads || !self.options.threads => LoopKind::Serial,
            LoopKind::Lanes if self.placement.has_heap_inside(id) => LoopKind::Serial,
            kind => kind,
        };
        let values = self.values.entry(id).or_insert_with(|| inside(&self.frames.iterations(id), depth + 1).params());
        let all = values.intersect(known).coalesce();
        if all.is_empty()? {
            return Ok(Vec::new());
        }
        let innermost = body.iter().all(|nest| matches!(nest, Nest::Statement(_)));
        let versions =
            if innermost && kind != LoopKind::Threads { self.versions(all, &statements)? } else { vec![all] };
        let values = |iterations: &Set| {
            let position = iterations.find_parameter(&loop_parameter(depth));
            iterations.from_params().move_dims(Dim::Out, 0, Dim::Param, position, 1)
        };
        let ast = self.step(|| syntax::scan(&versions.iter().map(values).collect::<Vec<_>>(), known))?;
        let counter = Counter::of(self.scop, self.frames, &self.prepared, &statements, depth)?;
        self.convert(&ast, &Level { id, depth, body, kind, counter, versions, known }, false)
    }

    /// Splits the iterations of an innermost loop until no statement has a condition left in any part.
    fn versions(&self, all: Set, statements: &[usize]) -> Result<Vec<Set>> {
        let (mut versions, mut seen) = (vec![all], Vec::<Set>::new());
        for condition in statements.iter().flat_map(|id| self.prepared[id].conditions()) {
            if seen.iter().rev().take(MAX_VERSIONS).any(|other| other.plain_is_equal(&condition) == Ok(true)) {
                continue;
            }
            for position in 0..versions.len() {
                let version = &versions[position];
                if versions.len() < MAX_VERSIONS
                    && !version.is_subset(&condition)?
                    && !version.is_disjoint(&condition)?
                {
                    let (within, without) =
                        (version.intersect(&condition).coalesce(), version.subtract(&condition).coalesce());
                    versions[position] = within;
                    versions.push(without);
                }
            }
            seen.push(condition);
        }
        Ok(versions)
    }

    /// `looped` says whether isl's nodes lie inside its loop; an iteration that it peels off does not.
    fn convert(&mut self, ast: &[AstNode], level: &Level, looped: bool) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        for node in ast {
            match node {
                AstNode::If { condition, then, otherwise } => {
                    let condition = self.translator.condition(condition)?;
                    let (then, otherwise) =
                        (self.convert(then, level, looped)?, self.convert(otherwise, level, looped)?);
                    nodes.extend(branch(condition, then, otherwise));
                }
                AstNode::For { first, end, step, body } => nodes.extend(self.counted(first, end, *step, body, level)?),
                AstNode::Visit { part, value } => {
                    let (version, own) = (&level.versions[*part], loop_parameter(level.depth));
                    self.translator.bind(&own, self.translator.sum(value, 1)?);
                    let peeled = syntax::equation(&own, value, &version.space()).map(|it| version.intersect(&it));
                    let iteration = self.iteration(level, peeled.as_ref().unwrap_or(version))?;
                    if looped || level.kind != LoopKind::Threads {
                        nodes.extend(iteration);
                        continue;
                    }
                    // Storage for each thread exists only inside a parallel loop.
                    let [first, end] = [0, 1].map(|bound| Expr::integer(Type::I64, bound));
                    let mode = Mode::Threads { worthwhile: Expr::Constant(false.into()), uneven: false };
                    nodes.push(Node::For(Box::new(Loop {
                        counter: level.depth,
                        name: "once".into(),
                        first,
                        end,
                        step: 1,
                        mode,
                        body: iteration,
                    })));
                }
            }
        }
        Ok(tidy(nodes))
    }

    fn counted(
        &mut self,
        first: &AstExpr,
        end: &AstExpr,
        step: i64,
        body: &[AstNode],
        level: &Level,
    ) -> Result<Vec<Node>> {
        let sign = if level.counter.counts_down && !level.kind.is_parallel() { -1 } else { 1 };
        let first = self.translator.sum(first, sign)?;
        let end = self.translator.sum(end, sign)?;
        let name = Id::new(COUNTER);
        if let (LoopKind::Unrolled, Some(first), Some(end)) = (level.kind, first.as_constant(), end.as_constant()) {
            let mut nodes = Vec::new();
            for value in (first * sign..end * sign).step_by(step as usize) {
                self.translator.bind(&name, Sum::constant(value));
                nodes.extend(self.convert(body, level, true)?);
            }
            return Ok(nodes);
        }
        let mode = match level.kind {
            LoopKind::Threads => {
                work::threads(self.scop, self.frames, level.id, self.translator, level.known, self.options)?
            }
            LoopKind::Lanes => Mode::Lanes,
            _ => Mode::Serial,
        };
        let counter = Sum::atom(Expr::Iterator(level.depth), first.magnitude().max(end.magnitude()) + step as f64);
        self.translator.bind(&name, counter.times(sign));
        let (first, end) = (self.translator.value(&first), self.translator.value(&end));
        let body = self.convert(body, level, true)?;
        let name = level
            .counter
            .name
            .clone()
            .unwrap_or_else(|| if level.kind == LoopKind::Lanes { "lane" } else { "cell" }.into());
        let looped = Loop { counter: level.depth, name, first, end, step: step * sign as i64, mode, body };
        Ok(if looped.body.is_empty() { Vec::new() } else { vec![super::lanes::prepared(self.scop, looped)] })
    }

    /// One iteration. A strip whose lanes are all in use gets a copy in which their number is a constant.
    fn iteration(&mut self, level: &Level, known: &Set) -> Result<Vec<Node>> {
        let (depth, counter) = (level.depth + 1, self.translator.bound(&Id::new(COUNTER)));
        let outer = self.in_threads;
        self.in_threads |= level.kind == LoopKind::Threads;
        let full = level.counter.lanes.map(|(statement, lane, width)| {
            let iterations = &self.frames.frame(statement).iterations;
            let with = |value: i64| iterations.fix(Dim::Out, lane, value.into()).truncate(depth);
            let started = inside(&iterations.truncate(depth), depth).params();
            inside(&with(0).intersect(&with(width - 1)), depth).params().gist_params(&started)
        });
        let mut version = |known: &Set| -> Result<Vec<Node>> {
            let nodes = if known.is_empty()? { Vec::new() } else { self.sequence(level.body, depth, known)? };
            Ok(self.placement.declare(Some(level.id), nodes))
        };
        let nodes = match full {
            None => version(known)?,
            Some(full) => {
                let (whole, partial) =
                    (version(&known.intersect(&full).coalesce())?, version(&known.subtract(&full).coalesce())?);
                match self.translator.test(&full, known)? {
                    Some(test) => branch(test, whole, partial),
                    None => whole,
                }
            }
        };
        self.in_threads = outer;
        self.translator.bind(&Id::new(COUNTER), counter);
        Ok(nodes)
    }
}

/// An `If`, unless its condition is a constant or it has nothing to do.
pub(super) fn branch(condition: Value, then: Vec<Node>, otherwise: Vec<Node>) -> Vec<Node> {
    match condition.as_constant() {
        Some(holds) => {
            if holds.is_true() {
                then
            } else {
                otherwise
            }
        }
        None if then.is_empty() && otherwise.is_empty() => Vec::new(),
        None => vec![Node::If(condition, then, otherwise)],
    }
}

/// Joins neighbours under one condition, and drops a declaration that the list already has.
fn tidy(nodes: Vec<Node>) -> Vec<Node> {
    let (mut tidied, mut declared) = (Vec::new(), indexmap::IndexSet::new());
    for node in nodes {
        match (tidied.last_mut(), node) {
            (_, Node::Declare(array, _)) if !declared.insert(array) => {}
            (Some(Node::If(test, then, otherwise)), Node::If(same, more, others)) if *test == same => {
                for (list, added) in [(then, more), (otherwise, others)] {
                    *list = tidy(std::mem::take(list).into_iter().chain(added).collect());
                }
            }
            (_, node) => tidied.push(node),
        }
    }
    tidied
}
