//! Time tiling: several steps of a time loop at once, each a few rows behind the one before.
//!
//! In `for t { for y { b[y] = f(a[y - 1], a[y + 1]); } for y { a[y] = b[y]; } }` a row needs only its neighbours from the
//! step before. So the rows are cut into tiles whose edges lean back with `t`, and the steps into blocks:
//!
//! ```text
//! for front { threads over blocks of t { for t in the block { for y in one tile { … } for y in that tile { … } } } }
//! ```
//!
//! A tile stays in the cache for all the steps of a block. Each block is one tile behind the block before, so they can run
//! on different threads, even if the rows of one step cannot.

use indexmap::IndexMap;

use crate::contract::times::numbering;
use crate::dataflow::Crossing;
use crate::isl::{Aff, Dim, Result};
use crate::schedule::conflicts;
use crate::schedule::cost::Model;
use crate::schedule::planner::Planner;
use crate::scop::tree::{self, Counter, Loop, Node, Numbers, Span};
use crate::scop::{ArrayId, LoopId, LoopKind, ReferenceId, StatementId};

/// The positions in a tile and the steps in a block, if a position is a cell, a row, and anything larger.
const TILES: [[i64; 2]; 3] = [[4096, 8], [16, 4], [2, 2]];
/// The farthest that a sweep may have to stay behind another.
const MAX_REACH: i64 = 8;
/// The most statements in a time loop whose conflicts are compared.
const MAX_STATEMENTS: usize = 24;

pub(super) fn tile_time(planner: &Planner, time: &Loop, threads: bool) -> Vec<Vec<Node>> {
    let (model, inner) = (planner.model, tree::loops(&time.body));
    let is_whole = time.statements().len() == model.flow.nesting.loops[time.source()].statements.len();
    // Under a free loop the arrays are small, and the threads have work already.
    let is_serial = |&id: &LoopId| model.freedom.among(id, model.flow.nesting.loops[id].statements.clone()).is_none();
    let applies = is_whole
        && !model.freedom.keeps_call_order
        && model.flow.nesting.outside(time.source()).iter().all(is_serial)
        && !inner.is_empty()
        && time.statements().len() <= MAX_STATEMENTS
        && !inner
            .iter()
            .chain([&time])
            .any(|looped| looped.has_exit() || model.profile.trips[&looped.source()].is_block)
        && model.sweeps_again(time)
        && model.freedom.private(time).is_none()
        && !time.statements().into_iter().any(|id| divides_sizes(model, id));
    Vec::from_iter(applies.then(|| offer(planner, time, threads).ok().flatten()).flatten().map(|it| vec![it.into()]))
}

/// Whether the bounds or subscripts of a statement hold a quotient of parameters. The loop over fronts leaves quotients out
/// of its bounds, so with a size such as `n % 1000000` it would run through a great many empty fronts.
fn divides_sizes(model: &Model, id: StatementId) -> bool {
    let nesting = &model.flow.nesting;
    nesting.statement(id).references.iter().any(|reference| {
        let points = nesting.references[reference].cells.wrap().flatten();
        points.remove_divs_involving(Dim::Out, 0, points.dim(Dim::Out)).involves_locals() != Ok(false)
    })
}

fn offer(planner: &Planner, time: &Loop, threads: bool) -> Result<Option<Loop>> {
    let (model, nesting, body) = (planner.model, &planner.model.flow.nesting, planner.best(&time.body, false));
    let depth = nesting.loops[time.source()].depth;
    let deepest = time.statements().iter().map(|&id| nesting.statement(id).loops.len()).max().unwrap_or(0);
    // A sweep that is already in strips keeps them whole.
    let strips = match &body[..] {
        [Node::Loop(sweep)] => {
            if let Span::Strips(width) = sweep.counter.span {
                Some((sweep.source(), width))
            } else {
                None
            }
        }
        _ => None,
    };
    let (positions, [tile, block], unit) = match strips {
        Some((source, width)) => {
            (Some(vec![numbering(nesting, source)?.scale_down(width.into()).floor()]), [1, 1], width)
        }
        None if body.iter().filter_map(Node::as_loop).any(|it| it.counter.span != Span::Whole) => (None, [1, 1], 1),
        None => {
            let each = time.body.iter().map(|sweep| position(model, time, sweep));
            (each.collect::<Result<_>>()?, TILES[(deepest - depth - 2).min(TILES.len() - 1)], 1)
        }
    };
    let Some(positions) = positions else { return Ok(None) };
    let Some((shifts, lag)) = lags(model, time, &positions)? else { return Ok(None) };

    let (step, mut fronts) = (numbering(nesting, time.source())?, IndexMap::new());
    for ((sweep, position), shift) in time.body.iter().zip(&positions).zip(shifts) {
        for id in sweep.statements() {
            let [step, position] = [&step, position].map(|it| widened(it, nesting.statement(id).loops.len()));
            let leaning = position.add(&step.scale(lag.into())).add_constant(shift.into());
            fronts.insert(id, leaning.scale_down(tile.into()).floor().add(&step.scale_down(block.into()).floor()));
        }
    }
    let kind = if threads { LoopKind::Threads } else { LoopKind::Serial };
    let steps = match block {
        1 => Loop { kind, ..time.around(body) },
        _ => time.over(Span::Strips(block), kind, vec![time.over(Span::Strip(block), LoopKind::Serial, body).into()]),
    };
    let sweeps = time.body.iter().filter_map(Node::as_loop).map(|sweep| model.trips(sweep.source()));
    let tiles = sweeps.max_by(|a, b| a.typical().total_cmp(&b.typical())).unwrap_or_default().groups(tile * unit);
    let counter =
        Counter { sources: vec![time.source()], numbers: Some(Numbers::new(fronts)), ..Counter::named("front") };
    Ok(Some(Loop { tiles: Some(tiles), ..Loop::new(counter, LoopKind::Serial, vec![steps.into()]) }))
}

fn widened(function: &Aff, dims: usize) -> Aff {
    function.add_dims(Dim::In, dims - function.dim(Dim::In))
}

/// Whether an array has fewer dimensions than the sweeps, and none of its values outlives a step. Contraction then gives
/// each step its own.
fn is_row_buffer(model: &Model, time: &Loop, array: ArrayId) -> bool {
    let (flow, nesting) = (model.flow, &model.flow.nesting);
    let (depth, references) = (nesting.loops[time.source()].depth, flow.references_in(array, time.source()));
    references.iter().any(|&id| nesting.writes(id) && nesting.around(id).len() > depth + 1 + model.scop[array].rank())
        && flow.sinks[array.0].is_some()
        && matches!(flow.crossing(references, depth + 1), Crossing { entering: None, escaping: None })
}

/// Where in its arrays a sweep is: at its counter, or at the first subscript of its first write if that is constant. One
/// that writes only row buffers is where it reads.
fn position(model: &Model, time: &Loop, sweep: &Node) -> Result<Option<Aff>> {
    let (nesting, depth) = (&model.flow.nesting, model.flow.nesting.loops[time.source()].depth);
    let mut arrays = nesting.references_in(&sweep.statements());
    arrays.retain(|&id| model.scop[nesting.references[id].array].rank() > 0);
    let is_shared = |id: &&ReferenceId| !is_row_buffer(model, time, nesting.references[**id].array);
    let write = arrays.iter().filter(is_shared).min_by_key(|&&id| !nesting.writes(id)).copied();
    let row = write
        .filter(|_| arrays.iter().any(|&id| nesting.writes(id)))
        .map(|write| nesting.subscripts(model.scop, write))
        .transpose()?
        .and_then(|it| it.into_iter().next());
    let space = |dims| nesting.facts.space().tuple(dims);
    Ok(match (row.filter(|row| row.involves_dims(Dim::In, 0, row.dim(Dim::In)) == Ok(false)), sweep) {
        (Some(row), _) => Some(widened(
            &row.project_domain_on_params().to_piecewise().insert_domain(&space(depth + 1)).pieces()?[0].1,
            depth + 1,
        )),
        (None, Node::Loop(_)) => Some(Aff::variable(&space(depth + 2), depth + 1)),
        (None, Node::Statement(_)) => None,
    })
}

/// How far each sweep must stay behind the first, and each step behind the one before.
fn lags(model: &Model, time: &Loop, positions: &[Aff]) -> Result<Option<(Vec<i64>, i64)>> {
    let (flow, nesting) = (model.flow, &model.flow.nesting);
    let Some(conflicts) = conflicts::within(model.scop, flow, time) else { return Ok(None) };
    let (depth, sweeps) = (nesting.loops[time.source()].depth, Vec::from_iter(time.body.iter().map(Node::statements)));
    let sweep =
        |id: ReferenceId| sweeps.iter().position(|it| it.contains(&nesting.references[id].statement)).unwrap_or(0);
    let position = |id: ReferenceId| widened(&positions[sweep(id)], nesting.around(id).len());
    // (is carried, later sweep, earlier sweep, how far the later must stay behind)
    let mut needs = Vec::new();
    let mut buffers = Vec::from_iter(flow.written(&nesting.references_in(&time.statements())).into_keys());
    buffers.retain(|&array| model.scop[array].rank() > 0 && is_row_buffer(model, time, array));
    for conflict in &conflicts {
        let (first, second) = (sweep(conflict.first), sweep(conflict.second));
        let together = (first < second).then(|| (false, conflict.pairs.equate(Dim::In, depth, Dim::Out, depth)));
        let is_shared = !buffers.contains(&nesting.references[conflict.first].array);
        for (is_carried, pairs) in together.into_iter().chain(is_shared.then(|| (true, conflict.carried(depth)))) {
            match conflicts::distances(&pairs, &position(conflict.first), &position(conflict.second))? {
                None => {}
                Some([Some(least), _]) if least >= -MAX_REACH => needs.push((is_carried, second, first, -least)),
                Some(_) => return Ok(None),
            }
        }
    }
    needs.sort_unstable();
    let (mut shifts, mut lag) = (vec![0; sweeps.len()], 0);
    for (is_carried, second, first, need) in needs {
        if is_carried {
            lag = lag.max(shifts[first] + need - shifts[second]);
        } else {
            shifts[second] = shifts[second].max(shifts[first] + need);
        }
    }
    Ok(Some((shifts, lag)))
}
