//! From a schedule tree to loops.
//!
//! Loops are made one at a time, with the loops around them as parameters. An iteration therefore stays in
//! one piece, as private storage and threads need, and the work grows linearly with the number of loops.

use indexmap::IndexMap;

use super::estimate::Estimator;
use super::index::{Sum, Translator, inside, loop_parameter};
use super::instance::Prepared;
use super::program::number;
use super::storage::Placement;
use super::{Loop, Mode, Node, Program, Value, merge};
use crate::arith::Type;
use crate::isl::{self, AstExpr, AstNode, Budget, COUNTER, Dim, Id, Result, Set, syntax};
use crate::scop::nesting::Nesting;
use crate::scop::tree::{self, Span};
use crate::scop::{AccessKind, ArrayId, Expr, Kind, LoopId, LoopKind, Scop, ScopArrayInfo, StatementId, Storage};

/// The most copies of an innermost loop; conditions that would need more stay inside it.
const MAX_VERSIONS: usize = 12;
const STEPS_PER_BUDGET: u64 = 10;

/// What the versions of a region build together.
pub(super) struct Parts<'a, 'o> {
    pub translator: &'a mut Translator,
    pub estimator: &'a mut Estimator<'o>,
    pub program: &'a mut Program,
}

pub(super) struct Generator<'a, 'o> {
    pub scop: &'a Scop,
    pub nesting: &'a Nesting,
    placement: &'a Placement,
    budget: Budget,
    pub parts: Parts<'a, 'o>,
    pub prepared: IndexMap<StatementId, Prepared<'a>>,
    /// The iterations of each loop so far, as parameters.
    values: IndexMap<LoopId, Set>,
    pub state: State,
    /// Whether square roots may note an error and leave `errno` for later, since no other error can come between.
    pub defers_errno: bool,
    /// See [`predicate::Surroundings`].
    pub overwritten: Vec<bool>,
}

/// What the code that is being generated lies in.
#[derive(Clone, Copy)]
pub(super) struct State {
    /// Whether a loop may still get threads.
    threads: bool,
    /// Whether the nest has time tiles.
    in_fronts: bool,
    /// See [`predicate::Surroundings`].
    pub some_lane: Option<ArrayId>,
    pub negative_roots: Option<ArrayId>,
    /// If the code is for one lane of a strip: the strip's source, and the counter that holds the lane.
    pub one_lane: Option<(LoopId, usize)>,
}

/// One loop of the schedule, on its way to code.
pub(super) struct Level<'a> {
    pub id: LoopId,
    pub depth: usize,
    pub looped: &'a tree::Loop,
    pub kind: LoopKind,
    /// Disjoint sets of iterations, each of which gets code of its own.
    pub versions: Vec<Set>,
    pub known: &'a Set,
}

/// The code of `scop`, whose loops may have `threads`.
pub(super) fn generate<'a>(
    scop: &'a Scop,
    nesting: &'a Nesting,
    placement: &'a Placement,
    budget: Budget,
    threads: bool,
    parts: Parts<'a, '_>,
) -> Result<Vec<Node>> {
    let state = State { threads, in_fronts: false, some_lane: None, negative_roots: None, one_lane: None };
    let (prepared, values, defers_errno) = (IndexMap::new(), IndexMap::new(), false);
    let mut overwritten: Vec<_> =
        scop.arrays.iter().map(|array| array.storage != Storage::Program && array.element != Type::Bool).collect();
    let doubtful = scop.statements.iter().flat_map(|it| &it.accesses).filter(|it| it.kind == AccessKind::MayWrite);
    doubtful.flat_map(|access| &access.pieces).for_each(|piece| overwritten[piece.array.0] = false);
    let mut generator =
        Generator { scop, overwritten, nesting, placement, budget, parts, prepared, values, state, defers_errno };
    let mut nodes = Vec::new();
    for nest in scop.tree() {
        let accesses = nest.statements().iter().map(|&id| scop.statements[id].pieces().count()).sum();
        nodes.extend(
            budget.with_parameters(scop.parameters.len()).times(3).attempt(accesses, || generator.outermost(nest))?,
        );
    }
    Ok(declared_once(nodes))
}

impl Generator<'_, '_> {
    fn outermost(&mut self, nest: &tree::Node) -> Result<Vec<Node>> {
        let prepare =
            |id| Ok((id, self.step(|| Prepared::new(&self.scop.statements[id], self.nesting.statement(id)))?));
        self.prepared = nest.statements().into_iter().map(prepare).collect::<Result<_>>()?;
        self.state.in_fronts = false;
        self.defers_errno = !self.scop.orders_errno(nest);
        self.sequence(std::slice::from_ref(nest), 0, &self.nesting.facts)
    }

    /// One statement or one loop gets a small budget of its own: where isl's numbers grow, a single operation
    /// takes hundreds of times as long, and the budget of a whole nest would last for minutes.
    pub(super) fn step<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        isl::attempt(self.budget.0.div_ceil(STEPS_PER_BUDGET), work)
    }

    /// Adds scratch storage that the region's model does not have.
    pub(super) fn variable(&mut self, name: &str, ty: Type, cells: Option<i64>) -> ArrayId {
        let size = |cells: i64| Some(isl::Aff::constant(&self.scop.parameter_space(), cells.into()).to_piecewise());
        let array = ScopArrayInfo::new(
            &self.parts.estimator.names.fresh(name),
            Kind::Array,
            ty,
            cells.map(size).into_iter().collect(),
        );
        self.parts.program.arrays.push(ScopArrayInfo {
            storage: Storage::Scratch { private: 1 },
            live_out: false,
            ..array
        });
        ArrayId(self.parts.program.arrays.len() - 1)
    }

    fn sequence(&mut self, list: &[tree::Node], depth: usize, known: &Set) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        for node in list {
            match node {
                tree::Node::Statement(id) => {
                    nodes.extend(
                        self.step(|| self.prepared[id].code(self.parts.translator, &self.parts.program.arrays, known))?,
                    );
                }
                tree::Node::Loop(looped) => nodes.extend(self.level(looped, depth, known)?),
            }
        }
        Ok(tidy(nodes))
    }

    fn level(&mut self, looped: &tree::Loop, depth: usize, known: &Set) -> Result<Vec<Node>> {
        let statements = looped.statements();
        let id = self.nesting.statement(statements[0]).loops[depth];
        let kind = match looped.kind {
            LoopKind::Threads if !self.state.threads => LoopKind::Serial,
            LoopKind::Lanes if self.placement.has_heap_inside(id) => LoopKind::Serial,
            kind => kind,
        };
        self.state.in_fronts |= looped.tiles.is_some();
        let values = self.values.entry(id).or_insert_with(|| {
            // A few empty tiles cost less than the exact bounds of those that lean.
            let is_loose = self.state.in_fronts
                && (looped.tiles.is_some()
                    || matches!(looped.counter.span, Span::Strips(_))
                    || kind == LoopKind::Threads);
            let exact = self.nesting.iterations(id);
            inside(&if is_loose { exact.remove_divs().coalesce() } else { exact }, depth + 1).params()
        });
        let all = values.intersect(known).coalesce();
        if all.is_empty()? {
            return Ok(Vec::new());
        }
        if let Some((_, lane)) =
            self.state.one_lane.filter(|(source, _)| looped.counter.sources.first() == Some(source))
        {
            self.parts.translator.bind(&loop_parameter(depth), Sum::atom(Expr::Iterator(lane), f64::from(u16::MAX)));
            let runs = self.parts.translator.test(&all, known)?.unwrap_or(Expr::Constant(true.into()));
            let body = self.sequence(&looped.body, depth + 1, &all)?;
            return Ok(Node::branch(runs, self.placement.declare(Some(id), body), Vec::new()));
        }
        let versions = if looped.is_innermost() && kind != LoopKind::Threads {
            self.versions(all, &statements)?
        } else if looped.counter.span == Span::Whole
            && kind == LoopKind::Serial
            && looped.guard.is_none()
            && let Some(full) = self.full_strips(looped, depth, &all)?
            && full.involves_dims(Dim::Param, full.find_parameter(&loop_parameter(depth)), 1)?
        {
            all.split_at(&full).into()
        } else {
            vec![all]
        };
        let values = |iterations: &Set| {
            let position = iterations.find_parameter(&loop_parameter(depth));
            iterations.from_params().move_dims(Dim::Out, 0, Dim::Param, position, 1)
        };
        let ast = self.step(|| syntax::scan(&versions.iter().map(values).collect::<Vec<_>>(), known))?;
        self.convert(&ast, &Level { id, depth, looped, kind, versions, known }, false)
    }

    /// Splits the iterations of an innermost loop until no statement has a condition left in any part.
    fn versions(&self, all: Set, statements: &[StatementId]) -> Result<Vec<Set>> {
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
                    let [within, without] = version.split_at(&condition);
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
                    let condition = self.parts.translator.condition(condition)?;
                    let (then, otherwise) =
                        (self.convert(then, level, looped)?, self.convert(otherwise, level, looped)?);
                    nodes.extend(Node::branch(condition, then, otherwise));
                }
                AstNode::For { first, end, step, body } => nodes.extend(self.counted(first, end, *step, body, level)?),
                AstNode::Visit { part, value } => {
                    let (version, own) = (&level.versions[*part], loop_parameter(level.depth));
                    self.parts.translator.bind(&own, self.parts.translator.sum(value, 1)?);
                    let peeled = syntax::equation(&own, value, &version.space()).map(|it| version.intersect(&it));
                    let iteration = self.iteration(level, peeled.as_ref().unwrap_or(version))?;
                    if looped || level.kind != LoopKind::Threads {
                        nodes.extend(iteration);
                    } else {
                        // Storage for each thread exists only inside a loop of threads.
                        let mode = Mode::Threads(Expr::integer(Type::U64, 0));
                        nodes.push(Loop::new(level.depth, "once", [number(0), number(1)], mode, iteration).into());
                    }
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
        let (counter, translator) = (&level.looped.counter, &mut *self.parts.translator);
        let sign = if counter.descends && counter.span == Span::Whole && !level.kind.is_parallel() { -1 } else { 1 };
        let (first, end, name) = (translator.sum(first, sign)?, translator.sum(end, sign)?, Id::new(COUNTER));
        if let (LoopKind::Unrolled, Some(first), Some(end)) = (level.kind, first.as_constant(), end.as_constant()) {
            let mut nodes = Vec::new();
            for value in (first * sign..end * sign).step_by(step as usize) {
                self.parts.translator.bind(&name, Sum::constant(value));
                nodes.extend(self.convert(body, level, true)?);
            }
            return Ok(nodes);
        }
        let value =
            Sum::atom(Expr::Iterator(level.depth), first.magnitude().max(end.magnitude()) + step as f64).times(sign);
        let bounds = [translator.value(&first), translator.value(&end)];
        let mut iteration = |this: &mut Self| {
            this.parts.translator.bind(&name, value.clone());
            this.convert(body, level, true)
        };
        let name = counter.name.clone()
            + match counter.span {
                Span::Whole => "",
                Span::Strips(_) => "_strip",
                Span::Strip(_) => "_lane",
            };
        let mut looped =
            Loop { step: step * sign as i64, ..Loop::new(level.depth, &name, bounds, Mode::Serial, Vec::new()) };
        if let Some(guard) = level.looped.guard {
            return self.while_loop(looped, guard, level, &mut iteration);
        }
        looped.body = iteration(self)?;
        let is_scratch = |flag: &Value| match flag {
            Expr::Load(place, _) => self.parts.program.arrays[place.target.0].storage != Storage::Program,
            _ => false,
        };
        let (flag, mut looped) = merge::without_common_flag(&looped)
            .filter(|(flag, _)| level.kind != LoopKind::Unrolled && is_scratch(flag))
            .unwrap_or((Expr::Constant(true.into()), looped));
        let nodes = match level.kind {
            _ if looped.body.is_empty() => Vec::new(),
            LoopKind::Threads => {
                looped.mode = Mode::Threads(self.parts.estimator.job(level.looped.cycles.as_ref()));
                vec![looped.into()]
            }
            LoopKind::Lanes => self.in_lanes(looped, matches!(counter.span, Span::Strip(_))),
            LoopKind::Serial | LoopKind::Unrolled => vec![looped.into()],
        };
        Ok(Node::branch(flag, nodes, Vec::new()))
    }

    /// One iteration. A strip whose lanes are all in use gets a copy in which their number is a constant.
    fn iteration(&mut self, level: &Level, known: &Set) -> Result<Vec<Node>> {
        let (depth, counter, outer) = (level.depth + 1, self.parts.translator.bound(&Id::new(COUNTER)), self.state);
        self.state.threads &= level.kind != LoopKind::Threads;
        let is_strips = matches!(level.looped.counter.span, Span::Strips(_));
        let full = if is_strips { self.full_strips(level.looped, level.depth, known)? } else { None };
        let roots = self.roots_of_strip(level);
        self.state.negative_roots = roots.map(|roots| roots.0).or(outer.negative_roots);
        let mut version = |known: &Set| -> Result<Vec<Node>> {
            self.state.some_lane = outer.some_lane;
            let nodes = if known.is_empty()? { Vec::new() } else { self.sequence(&level.looped.body, depth, known)? };
            Ok(merge::guarded_runs(self.placement.declare(Some(level.id), nodes), &self.parts.program.arrays))
        };
        let mut nodes = match full {
            None => version(known)?,
            Some(full) => {
                let (whole, partial) =
                    (version(&known.intersect(&full).coalesce())?, version(&known.subtract(&full).coalesce())?);
                match self.parts.translator.test(&full, known)? {
                    Some(test) => Node::branch(test, whole, partial),
                    None => whole,
                }
            }
        };
        nodes = self.reporting_roots(nodes, roots, depth);
        self.state = State { some_lane: self.state.some_lane, ..outer };
        self.parts.translator.bind(&Id::new(COUNTER), counter);
        Ok(nodes)
    }

    /// The iterations of a loop in which the strips that become lanes or are unrolled further in are full, if they are
    /// in some of those that are `known` to run and not in all.
    fn full_strips(&self, looped: &tree::Loop, depth: usize, known: &Set) -> Result<Option<Set>> {
        let inside_it = tree::loops(&looped.body);
        let is_cut_outside = |strip: &tree::Loop, width| {
            let cuts = |it: &&tree::Loop| {
                it.counter.span == Span::Strips(width) && it.counter.sources == strip.counter.sources
            };
            !inside_it.iter().any(cuts)
        };
        let strips = inside_it.iter().filter_map(|strip| match strip.counter.span {
            Span::Strip(width) if strip.kind != LoopKind::Serial && is_cut_outside(strip, width) => {
                Some((*strip, width))
            }
            _ => None,
        });
        let strips = Vec::from_iter(strips);
        let is_own = |strip: &(&tree::Loop, i64)| {
            looped.counter.span == Span::Whole
                || (looped.counter.span, looped.counter.sources.first())
                    == (Span::Strips(strip.1), strip.0.counter.sources.first())
        };
        // The deepest statement has most of the work.
        let statements = strips.iter().filter(|it| is_own(it)).flat_map(|strip| strip.0.statements());
        let statements = statements.filter(|&id| self.scop.statements[id].role == crate::scop::Role::Source);
        let Some(statement) = statements.rev().max_by_key(|&id| self.nesting.statement(id).loops.len()) else {
            return Ok(None);
        };
        let (info, depth) = (self.nesting.statement(statement), depth + 1);
        let around = Vec::from_iter(strips.iter().filter(|strip| strip.0.statements().contains(&statement)));
        let started = inside(&info.iterations.truncate(depth), depth).params();
        let with_corners = |strips: &[&(&tree::Loop, i64)]| {
            let mut corners = vec![info.iterations.clone()];
            for &(strip, width) in strips {
                let lane = info.loops.iter().position(|&id| self.nesting.loops[id].dim == strip.dim).unwrap_or(depth);
                let ends = |corner: &Set| [0, width - 1].map(|end| corner.fix(Dim::Out, lane, end.into()));
                corners = corners.iter().flat_map(ends).collect();
            }
            let all = corners.iter().map(|corner| corner.truncate(depth)).reduce(|all, one| all.intersect(&one));
            inside(&all.expect("there is a corner"), depth).params().gist_params(&started)
        };
        let mut full = with_corners(&around);
        if around.len() > 1 && full.is_disjoint(known)? {
            full = with_corners(&Vec::from_iter(around.iter().copied().filter(|it| is_own(it))));
        }
        Ok((!full.is_disjoint(known)? && !known.is_subset(&full)?).then_some(full))
    }
}

/// Joins neighbours under one condition, and drops a declaration that the list already has.
fn tidy(nodes: Vec<Node>) -> Vec<Node> {
    let mut tidied = Vec::new();
    for node in declared_once(nodes) {
        match (tidied.last_mut(), node) {
            (Some(Node::If(test, then, otherwise)), Node::If(same, more, others))
                if *test == same && !same.depends_on_data() =>
            {
                for (list, added) in [(then, more), (otherwise, others)] {
                    *list = tidy(std::mem::take(list).into_iter().chain(added).collect());
                }
            }
            (_, node) => tidied.push(node),
        }
    }
    tidied
}

/// Loops may share a buffer, and the declaration in a loop of one iteration ends up in the list around it.
fn declared_once(mut nodes: Vec<Node>) -> Vec<Node> {
    let mut declared = indexmap::IndexSet::new();
    nodes.retain(|node| !matches!(node, Node::Declare(array, _) if !declared.insert(*array)));
    nodes
}
