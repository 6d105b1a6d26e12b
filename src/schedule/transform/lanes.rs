//! Vector lanes from a free loop.
//!
//! The loop is cut into strips, and the loop over one strip sinks to the innermost level. In
//! `for i { t = 0; for j { t = t * x[i] + a[j]; } }` the recurrence on `t` then runs for a strip of `i` at once:
//!
//! ```text
//! for strips of i { for lanes { t = 0; } for j { for lanes { t = t * x[i] + a[j]; } } }
//! ```
//!
//! With short strips that makes vector code of recurrences, and with long ones it is interchange and tiling.

use indexmap::IndexMap;

use crate::schedule::conflicts::{self, Conflict};
use crate::schedule::cost::{Model, Stride};
use crate::schedule::planner::{MARGIN, Planner};
use crate::scop::tree::{self, Guard, Loop, Node, Packing, Span};
use crate::scop::{AccessKind, ArrayId, LoopId, LoopKind, ReferenceId, StatementId};

const WIDTHS: [i64; 5] = [8, 16, 32, 64, 256];
/// The most copies of a statement that unrolling inside the lanes may make.
const MAX_COPIES: i64 = 9;
/// The most statement instances in a body that is unrolled whole, however many copies that makes.
const MAX_STRAIGHT_LINE: f64 = 128.0;
/// How often, on average, a cell must be used for packing to pay, if it is only read and if it is written.
const PACKING_REUSE: [f64; 2] = [1.9, 2.5];
/// The least rows, and uses of each, for which contiguous lanes are packed too.
const PANEL: f64 = 24.0;
/// The iterations of an inner loop that one pass of the lanes takes at once, where that saves loads and stores.
const JAM: i64 = 4;

/// An innermost loop as lanes, where it is.
pub(super) fn innermost(planner: &Planner, looped: &Loop, _threads: bool) -> Vec<Vec<Node>> {
    let has_branch = looped.statements().iter().any(|&id| planner.model.scop.statements[id].has_costly_branch());
    let applies = looped.is_innermost() && !has_branch && planner.model.freedom.private(looped).is_some();
    Vec::from_iter(applies.then(|| vec![Loop { kind: LoopKind::Lanes, ..looped.clone() }.into()]))
}

/// A loop as strips of each width.
pub(super) fn sink(planner: &Planner, looped: &Loop, threads: bool) -> Vec<Vec<Node>> {
    let model = planner.model;
    let Some(private) = model.freedom.private(looped).filter(|_| !model.freedom.keeps_call_order) else {
        return Vec::new();
    };
    // Blocks are as large as the cache allows, so several of them do not fit.
    let is_block = |node: &Node| node.as_loop().is_some_and(|inner| model.profile.trips[&inner.source()].is_block);
    if looped.body.len() > 1
        && looped.body.iter().all(is_block)
        && model.flow.nesting.outside(looped.source()).is_empty()
    {
        return Vec::new();
    }
    let needs_strips = |&id: &StatementId| needs_own_loop(model, id) || model.profile.has_root(id);
    if looped.is_innermost() && !threads && !looped.statements().iter().any(needs_strips) {
        return Vec::new();
    }
    let (packings, trips) = (packings(model, looped, &private), model.profile.trips[&looped.source()].bound);
    let (short, long) = WIDTHS.split_at(WIDTHS.len() - 1);
    let widths = if looped.is_innermost() {
        long
    } else if walks_columns(model, looped) {
        &WIDTHS[..]
    } else {
        short
    };
    let mut widths: Vec<_> = widths.iter().map(|&width| trips.map_or(width, |trips| width.min(trips.max(1)))).collect();
    widths.dedup();
    let unrolls_all = instances(model, &looped.body).is_some_and(|count| count <= MAX_STRAIGHT_LINE);
    let kind = if threads { LoopKind::Threads } else { LoopKind::Serial };
    let offer = |width| {
        let sinking = Sinking { model, looped, width, unrolls_all, packings: &packings };
        vec![sinking.strips(kind, sinking.list(&looped.body)).into()]
    };
    widths.into_iter().map(offer).collect()
}

/// Whether a statement has a costly branch, which generated code can then pass by, or a call, which would keep the other
/// statements of its loop scalar.
pub(super) fn needs_own_loop(model: &Model, id: StatementId) -> bool {
    model.scop.statements[id].has_costly_branch() || model.profile.has_calls(id)
}

/// Whether an inner loop jumps between the rows of an array that this one walks along. Only that calls for long strips.
fn walks_columns(model: &Model, looped: &Loop) -> bool {
    let (nesting, profile) = (&model.flow.nesting, &model.profile);
    let depth = nesting.loops[looped.source()].depth;
    nesting.references_in(&looped.statements()).into_iter().any(|id| {
        profile.stride(id, depth) == Stride::Unit
            && (depth + 1..nesting.around(id).len()).any(|inner| profile.stride(id, inner) == Stride::Far)
    })
}

/// The statement instances in `nodes`, if all their loops have constant bounds.
fn instances(model: &Model, nodes: &[Node]) -> Option<f64> {
    let each = |node: &Node| match node.as_loop() {
        None => Some(1.0),
        Some(inner) => {
            let bound = model.profile.trips[&inner.source()].bound?;
            Some(
                if inner.has_exit() { bound as f64 } else { model.trips(inner.source()).typical() }
                    * instances(model, &inner.body)?,
            )
        }
    };
    nodes.iter().map(each).sum()
}

/// The arrays whose lanes lie far apart and whose cells are used again and again.
fn packings(model: &Model, looped: &Loop, private: &[ArrayId]) -> Vec<Packing> {
    let (flow, nesting, lanes) = (model.flow, &model.flow.nesting, looped.source());
    let (depth, mut candidates) = (nesting.loops[lanes].depth, IndexMap::<ArrayId, Vec<ReferenceId>>::new());
    let own = nesting.references_in(&looped.statements());
    for &id in &own {
        let array = nesting.references[id].array;
        let is_scattered = match model.profile.stride(id, depth) {
            // The lanes of a diagonal would each need a whole matrix, unless each has one cell there.
            Stride::Far if is_result(model, id, lanes) => true,
            Stride::Far => nesting
                .subscripts(model.scop, id)
                .is_ok_and(|subscripts| subscripts.iter().filter(|it| it.may_depend_on(depth)).count() < 2),
            // Short pieces of many rows compete for the same sets of the cache.
            Stride::Unit => {
                let [uses, cells] = model.profile.uses_and_cells(flow, id, depth + 1).map(|it| it.typical());
                cells >= PANEL
                    && uses >= PANEL * cells
                    && model.scop[array].rank() > 1
                    && (depth + 1..nesting.around(id).len()).any(|inner| model.profile.stride(id, inner) == Stride::Far)
            }
            Stride::Invariant | Stride::Random => false,
        };
        if is_scattered && !private.contains(&array) {
            candidates.entry(array).or_default().push(id);
        }
    }
    let pays = |(array, references): &(ArrayId, Vec<ReferenceId>)| {
        let kind = |&id: &ReferenceId| nesting.references[id].kind;
        let all: Vec<_> = own.iter().copied().filter(|&id| nesting.references[id].array == *array).collect();
        let is_private = |&outer| {
            model.freedom.among(outer, nesting.loops[outer].statements.clone()).is_some_and(|own| own.contains(array))
        };
        let [is_changed, written] = [&all, references].map(|some| some.iter().any(|id| kind(id).writes()));
        // The others must not miss a value that is still in the buffer.
        let is_apart = |id: &ReferenceId| {
            let cells = |some: &[ReferenceId]| nesting.footprint(some.iter().copied(), depth + 1);
            let is_elsewhere =
                || cells(&[*id]).zip(cells(references)).is_some_and(|(a, b)| a.is_disjoint(&b) == Ok(true));
            if references.contains(id) || kind(id).writes() {
                return references.contains(id) || is_elsewhere();
            }
            flow.edges_into(*id).all(|edge| edge.shared <= depth || !references.contains(&edge.source))
        };
        let is_exact =
            flow.sinks[array.0].is_some() && all.iter().all(|id| is_apart(id) && kind(id) != AccessKind::MayWrite);
        // A compiler loads a cell once for all its uses in one body.
        let mut distinct = references.clone();
        distinct.dedup_by(|a, b| nesting.around(*a) == nesting.around(*b) && kind(a) == kind(b));
        let counts =
            distinct.iter().map(|&id| model.profile.uses_and_cells(flow, id, depth + 1).map(|it| it.typical()));
        let (uses, cells) = counts.fold((0.0, 0.0), |all, [uses, cells]| (all.0 + uses, cells.max(all.1)));
        !nesting.outside(lanes).iter().any(is_private)
            && !references.iter().all(|&id| model.profile.is_masked(id))
            && (is_exact || !is_changed)
            && uses >= PACKING_REUSE[usize::from(written)] * cells * if written { 2.0 } else { 1.0 }
    };
    candidates.into_iter().filter(pays).map(|(_, references)| Packing { lanes, references }).collect()
}

/// Whether a reference touches the one cell of its array that an iteration of the loop `lanes` writes.
fn is_result(model: &Model, id: ReferenceId, lanes: LoopId) -> bool {
    let nesting = &model.flow.nesting;
    let (loops, all) = (nesting.loops[lanes].depth + 1, model.flow.references_in(nesting.references[id].array, lanes));
    let written = nesting.footprint(all.iter().copied().filter(|&other| nesting.writes(other)), loops);
    written
        .zip(nesting.footprint([id], loops))
        .is_some_and(|(written, own)| own.is_subset(&written) == Ok(true) && written.is_single_valued() == Ok(true))
}

struct Sinking<'a> {
    model: &'a Model<'a>,
    looped: &'a Loop,
    width: i64,
    /// Whether the body is small enough to become straight-line code.
    unrolls_all: bool,
    packings: &'a [Packing],
}

impl Sinking<'_> {
    fn strips(&self, kind: LoopKind, body: Vec<Node>) -> Loop {
        Loop { packings: self.packings.to_vec(), ..self.looped.over(Span::Strips(self.width), kind, body) }
    }

    fn strip(&self, kind: LoopKind, body: Vec<Node>) -> Loop {
        self.looped.over(Span::Strip(self.width), kind, body)
    }

    /// A list of the body, with a loop of lanes around each run of statements and short loops.
    fn list(&self, nodes: &[Node]) -> Vec<Node> {
        let is_plain = |node: &Node| match node {
            Node::Statement(id) => !needs_own_loop(self.model, *id),
            Node::Loop(inner) => self.is_unrolled(inner),
        };
        // Generated code can count the lanes that have a flag only between two loops of lanes.
        let needs_count = |a: &Node, b: &Node| {
            let is_set_here = |&flag: &ArrayId| {
                nodes.iter().any(|node| matches!(node, Node::Statement(id) if self.writes(*id, flag)))
            };
            self.flag_of_shared_loads(b)
                .filter(is_set_here)
                .is_some_and(|flag| self.flag_of_shared_loads(a) != Some(flag))
        };
        let runs = nodes.chunk_by(|a, b| is_plain(a) && is_plain(b) && !needs_count(a, b));
        let each = |run: &[Node]| match run {
            [Node::Loop(inner)] if !self.is_unrolled(inner) => self.inner_loop(inner).into(),
            _ => {
                let mut body = run.to_vec();
                body.iter_mut().for_each(|node| node.visit_mut(&mut |short| short.kind = LoopKind::Unrolled));
                self.strip(LoopKind::Lanes, body).into()
            }
        };
        runs.map(each).collect()
    }

    /// The flag under which a node loads a cell of an array that is the same for all lanes.
    fn flag_of_shared_loads(&self, node: &Node) -> Option<ArrayId> {
        let Model { scop, flow, profile, .. } = self.model;
        let depth = flow.nesting.loops[self.looped.source()].depth;
        let is_shared = |id: ReferenceId| {
            let array = flow.nesting.references[id].array;
            scop[array].rank() > 0
                && profile.stride(id, depth) == Stride::Invariant
                && flow.nesting.first_write(array).is_none()
        };
        let loads = |id: &StatementId| flow.nesting.statement(*id).references.iter().any(is_shared);
        node.statements().into_iter().filter(loads).find_map(|id| scop.statements[id].flag())
    }

    fn writes(&self, id: StatementId, array: ArrayId) -> bool {
        let nesting = &self.model.flow.nesting;
        nesting.statement(id).references.iter().any(|it| nesting.writes(it) && nesting.references[it].array == array)
    }

    /// Whether a loop becomes straight-line code inside the lanes.
    fn is_unrolled(&self, looped: &Loop) -> bool {
        self.model.profile.trips[&looped.source()].is_rectangular
            && self.copies(looped).is_some()
            && !looped.statements().iter().any(|&id| self.model.scop.statements[id].has_heavy_branch())
    }

    /// The copies of each statement that unrolling a loop makes, if that is few.
    fn copies(&self, looped: &Loop) -> Option<i64> {
        let mut inner = looped.body.iter().filter_map(Node::as_loop);
        let inner = inner.try_fold(1, |most, inner| Some(self.copies(inner)?.max(most)))?;
        let copies = self.model.profile.trips[&looped.source()].bound?.checked_mul(inner)?;
        (copies <= MAX_COPIES || self.unrolls_all && !looped.has_exit()).then_some(copies)
    }

    /// The lanes go inside a loop, unless it runs faster for one lane after the other.
    fn inner_loop(&self, inner: &Loop) -> Loop {
        let mut sunk = self.jammed(inner.around(self.list(&inner.body)));
        let is_free = inner.is_innermost() && self.model.freedom.private(inner).is_some();
        let own = Loop { kind: if is_free { LoopKind::Lanes } else { inner.kind }, ..inner.clone() };
        let apart = self.strip(LoopKind::Serial, vec![own.into()]);
        let guard = inner.guard.or_else(|| self.common_guard(inner));
        let strips = self.strips(LoopKind::Serial, self.looped.body.clone());
        let cycles = |part: &Loop| self.model.typical_in_strips(&strips, self.width, part);
        if !inner.is_innermost() && guard.is_none() {
            let tiled = self.tiled(inner, &sunk).or_else(|| self.interchanged(inner));
            return tiled.filter(|tiled| cycles(tiled) * MARGIN < cycles(&sunk)).unwrap_or(sunk);
        }
        let (together, one_by_one) = (cycles(&sunk), cycles(&apart));
        tracing::debug!(together, one_by_one, lanes = self.width, inner = inner.counter.name);
        let sparse = ((self.width as f64 * together / one_by_one) as i64).min(self.width / 8);
        sunk.guard = guard.map(|guard| Guard { sparse, ..guard });
        if together <= one_by_one { sunk } else { apart }
    }

    /// A free loop inside the lanes, as `sunk`, with a few of its iterations at once. Their sums then fill the registers,
    /// and share what they load.
    fn tiled(&self, inner: &Loop, sunk: &Loop) -> Option<Loop> {
        let mut loops = tree::loops(&sunk.body).into_iter();
        let is_plain =
            loops.all(|it| it.guard.is_none() && (it.counter.span == Span::Whole || it.kind == LoopKind::Lanes));
        self.model.freedom.private(inner).filter(|_| is_plain)?;
        Some(Self::in_tiles(inner, sunk.body.clone()))
    }

    /// The same for the free loop in `for k { for j { c[j] += … } }`, which first moves outside.
    fn interchanged(&self, outer: &Loop) -> Option<Loop> {
        let (model, flow) = (self.model, self.model.flow);
        let [Node::Loop(inner)] = &outer.body[..] else { return None };
        let depth = flow.nesting.loops[outer.source()].depth;
        let stays_in_column = |conflict: &Conflict| {
            let [from, to] = [conflict.first, conflict.second].map(|id| conflicts::counter(flow, id, depth + 1));
            matches!(conflicts::distances(&conflict.pairs, &from, &to), Ok(None | Some([Some(0), Some(0)])))
        };
        let applies = inner.is_innermost()
            && inner.guard.is_none()
            && !self.is_unrolled(inner)
            && conflicts::within(model.scop, flow, outer)?.iter().all(stays_in_column);
        applies.then(|| Self::in_tiles(inner, vec![outer.around(self.list(&inner.body)).into()]))
    }

    /// A loop over tiles of `inner` around `body`, each of whose loops of lanes takes a whole tile.
    fn in_tiles(inner: &Loop, body: Vec<Node>) -> Loop {
        let mut tiled = inner.over(Span::Strips(JAM), LoopKind::Serial, body);
        for node in &mut tiled.body {
            node.visit_mut(&mut |lanes| {
                if lanes.kind == LoopKind::Lanes {
                    lanes.body =
                        vec![inner.over(Span::Strip(JAM), LoopKind::Unrolled, std::mem::take(&mut lanes.body)).into()];
                }
            });
        }
        tiled
    }

    /// The guard of a loop whose statements all do nothing without one flag, which the loop does not change.
    fn common_guard(&self, inner: &Loop) -> Option<Guard> {
        let (statements, model) = (inner.statements(), self.model);
        let flag = model.scop.statements[statements[0]].flag()?;
        let is_constant =
            model.flow.references_in(flag, inner.source()).iter().all(|&id| !model.flow.nesting.writes(id));
        let guards_all = statements.iter().all(|&id| model.scop.statements[id].flag() == Some(flag));
        let nesting = &model.flow.nesting;
        let around = |id| nesting.statement(id).iterations.truncate(nesting.loops[inner.source()].depth);
        let statement = (is_constant && guards_all).then(|| Guard::widest(&statements, |_| true, around))??;
        Some(Guard { statement, is_exit: false, sparse: 0 })
    }

    /// Lanes too long for registers would load and store their sums in every step of a reduction, so take several.
    fn jammed(&self, mut looped: Loop) -> Loop {
        let (flow, id) = (self.model.flow, looped.source());
        let depth = flow.nesting.loops[id].depth;
        let sums = |read: ReferenceId| {
            flow.edges_into(read).any(|edge| edge.is_carried_at(depth))
                && self.model.profile.stride(read, depth) == Stride::Invariant
        };
        let applies = self.width == WIDTHS[WIDTHS.len() - 1]
            && looped
                .statements()
                .iter()
                .all(|&id| self.model.scop.statements[id].guard().is_none() && !needs_own_loop(self.model, id))
            && flow.nesting.references_in(&looped.statements()).into_iter().any(sums);
        let steps = looped.over(Span::Strip(JAM), LoopKind::Unrolled, Vec::new());
        if let [Node::Loop(lanes)] = &mut looped.body[..]
            && applies
            && lanes.kind == LoopKind::Lanes
            && lanes.body.len() <= 2
        {
            lanes.body = vec![steps.around(std::mem::take(&mut lanes.body)).into()];
            looped.counter.span = Span::Strips(JAM);
        }
        looped
    }
}
