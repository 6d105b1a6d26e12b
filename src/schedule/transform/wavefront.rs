//! Several rows of a sweep at once, each a little behind the one above.
//!
//! In `for y { for x { g[y][x] = f(g[y - 1][x], g[y][x - 1]); } }` both loops carry values, and each cell waits for
//! the one before. The cells on a line `x + y = wave` do not wait for each other, so the processor can overlap them:
//!
//! ```text
//! for strips of y { for wave { unrolled over the strip { x = wave - y; … } } }
//! ```
//!
//! If the sweep keeps one rolling row, the cells of a wave are neighbours, and a long strip becomes vector code. A
//! statement before or after the inner loop counts as one more iteration of it.

use indexmap::IndexMap;

use crate::isl::{Aff, Dim, Map, Result};
use crate::schedule::conflicts::{self, Conflict};
use crate::schedule::cost::{Model, Stride};
use crate::schedule::planner::Planner;
use crate::scop::tree::{Loop, Node, Numbers, Span};
use crate::scop::{LoopKind, ReferenceId, StatementId};

const UNROLLED_ROWS: [i64; 2] = [4, 8];
/// Enough that the stores of one wave have reached the cache before the next loads them at another alignment.
const VECTOR_ROWS: i64 = 512;
/// How far behind the row above a row may have to stay.
const LAGS: [i64; 3] = [1, 2, 3];

type Waves = IndexMap<StatementId, Aff>;

pub(super) fn skew(planner: &Planner, rows: &Loop, _threads: bool) -> Vec<Vec<Node>> {
    offers(planner.model, rows).ok().flatten().unwrap_or_default()
}

fn offers(model: &Model, rows: &Loop) -> Result<Option<Vec<Vec<Node>>>> {
    let is_serial = |looped: &Loop| !looped.has_exit() && model.freedom.private(looped).is_none();
    let [columns] = Vec::from_iter(rows.body.iter().filter_map(Node::as_loop))[..] else { return Ok(None) };
    if model.freedom.keeps_call_order
        || model.profile.trips[&rows.source()].is_block
        || !(columns.is_innermost() && is_serial(rows) && is_serial(columns))
    {
        return Ok(None);
    }
    let (Some(conflicts), Some(places)) =
        (conflicts::within(model.scop, model.flow, rows), places(model, rows, columns)?)
    else {
        return Ok(None);
    };
    let depth = model.flow.nesting.loops[rows.source()].depth;
    let waves = |lag: i64| -> Waves {
        let wave = |place: &Aff| place.add(&Aff::variable(&place.to_map().space().domain(), depth).scale(lag.into()));
        places.iter().map(|(&id, place)| (id, wave(place))).collect()
    };
    let offer = |lag, count, kind| {
        let runs = rows.body.chunk_by(|a, b| a.as_loop().is_none() && b.as_loop().is_none());
        let strip = |run: &[Node]| match run {
            [Node::Loop(columns)] => {
                Loop { is_forward: true, ..rows.over(Span::Strip(count), kind, columns.body.clone()) }
            }
            _ => rows.over(Span::Strip(count), LoopKind::Serial, run.to_vec()),
        };
        // Of the rows in one wave, the first has come farthest.
        let mut wave = columns.around(runs.rev().map(|run| strip(run).into()).collect());
        (wave.counter.name, wave.counter.descends) = ("wave".into(), false);
        wave.counter.numbers = Some(Numbers::new(waves(lag)));
        vec![rows.over(Span::Strips(count), LoopKind::Serial, vec![wave.into()]).into()]
    };
    let mut offers = Vec::new();
    for lag in LAGS {
        let Some(ties) = ties(model, &conflicts, &waves(lag), depth)? else { continue };
        let is_inside = |id: ReferenceId| model.flow.nesting.loops[columns.source()].references.contains(id);
        let ties = Vec::from_iter(ties.into_iter().filter(|tie| is_inside(tie.first) && is_inside(tie.second)));
        if ties.is_empty() && model.recurrence(columns) > 0.0 {
            offers.extend(UNROLLED_ROWS.map(|count| offer(lag, count, LoopKind::Unrolled)));
        }
        // Compilers vectorize a loop whose dependences all point forward in its text.
        if lag == 1 && has_contiguous_waves(model, columns) && ties.iter().all(|tie| tie.first < tie.second) {
            offers.push(offer(lag, VECTOR_ROWS, if ties.is_empty() { LoopKind::Lanes } else { LoopKind::Serial }));
        }
        if ties.is_empty() {
            break;
        }
    }
    Ok(Some(offers))
}

/// Whether each array moves with one of the two loops at most, and then from cell to cell. An input that moves with the
/// rows may skip cells; one that moves with the columns is walked backward, and gcc has no vector code for that.
fn has_contiguous_waves(model: &Model, columns: &Loop) -> bool {
    let info = &model.flow.nesting.loops[columns.source()];
    info.references.iter().all(|id| {
        let [down, along] = [info.depth - 1, info.depth].map(|depth| model.profile.stride(id, depth));
        let is_input =
            model.flow.sinks[model.flow.nesting.references[id].array.0].is_none() && !model.flow.nesting.writes(id);
        down.min(along) == Stride::Invariant
            && along <= Stride::Unit
            && down <= if is_input { Stride::Far } else { Stride::Unit }
    })
}

/// For each statement, the value of the inner counter at which it runs, unless the inner loop has several forms.
fn places(model: &Model, rows: &Loop, columns: &Loop) -> Result<Option<Waves>> {
    let (nesting, mut places) = (&model.flow.nesting, Waves::new());
    let (depth, iterations) = (nesting.loops[columns.source()].depth, nesting.iterations(columns.source()));
    let by_row = Map::from_domain(&iterations).move_dims(Dim::Out, 0, Dim::In, depth, 1);
    let mut is_before = true;
    for node in &rows.body {
        let Node::Statement(id) = node else {
            places.extend(node.statements().into_iter().map(|id| (id, Aff::variable(&iterations.space(), depth))));
            is_before = false;
            continue;
        };
        let (end, beyond) = if is_before { (by_row.lexmin(), -1) } else { (by_row.lexmax(), 1) };
        let [(_, end)] = &end.to_function().coalesce().pieces()?[..] else { return Ok(None) };
        places.insert(*id, end.at(0).add_constant(beyond));
    }
    Ok(Some(places))
}

/// The conflicts between rows that can fall in one wave, if none would have its order reversed.
fn ties<'c>(
    model: &Model,
    conflicts: &'c [Conflict],
    waves: &Waves,
    depth: usize,
) -> Result<Option<Vec<&'c Conflict>>> {
    let (wave, mut ties) = (|id: ReferenceId| &waves[&model.flow.nesting.references[id].statement], Vec::new());
    for conflict in conflicts {
        match conflicts::distances(&conflict.carried(depth), wave(conflict.first), wave(conflict.second))? {
            None | Some([Some(1..), _]) => {}
            Some([Some(0), _]) => ties.push(conflict),
            Some(_) => return Ok(None),
        }
    }
    Ok(Some(ties))
}
