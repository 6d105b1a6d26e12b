//! Several rows of a sweep at once, each a little behind the one above.
//!
//! In `for y { for x { g[y][x] = f(g[y - 1][x], g[y][x - 1]); } }` both loops carry values, and each cell waits for
//! the one before. The cells on a line `x + y = wave` do not wait for each other, so the processor can overlap them:
//!
//! ```text
//! for strips of y { for wave { unrolled over the strip { x = wave - y; … } } }
//! ```

use crate::isl::{Aff, Dim, Result};
use crate::schedule::cost::Model;
use crate::schedule::planner::Planner;
use crate::scop::tree::{Loop, Node, Span};
use crate::scop::{LoopKind, ReferenceId};

const ROWS: [i64; 2] = [4, 8];
/// How far behind the row above a row may have to stay.
const LAGS: [i64; 3] = [1, 2, 3];
/// The most references whose pairs are compared.
const MAX_REFERENCES: usize = 32;

pub(super) fn skew(planner: &Planner, rows: &Loop, _threads: bool) -> Vec<Vec<Node>> {
    let model = planner.model;
    let [Node::Loop(columns)] = &rows.body[..] else { return Vec::new() };
    let is_serial = |looped: &Loop| !looped.has_exit() && model.freedom.private(looped).is_none();
    if !(columns.is_innermost() && is_serial(rows) && is_serial(columns)) {
        return Vec::new();
    }
    let Some(lag) = LAGS.into_iter().find(|&lag| keeps_order(model, rows, lag) == Ok(true)) else { return Vec::new() };
    let offer = |count| {
        let mut wave =
            columns.around(vec![rows.over(Span::Strip(count), LoopKind::Unrolled, columns.body.clone()).into()]);
        wave.counter.skew = vec![(model.flow.nesting.loops[rows.source()].depth, lag)];
        (wave.counter.name, wave.counter.descends) = ("wave".into(), false);
        vec![rows.over(Span::Strips(count), LoopKind::Serial, vec![wave.into()]).into()]
    };
    ROWS.map(offer).into()
}

/// Whether all that a later row does to a cell comes in a later wave than what an earlier row does to it. Scalars are
/// left out if no value of theirs passes between rows, since each row then gets its own.
fn keeps_order(model: &Model, rows: &Loop, lag: i64) -> Result<bool> {
    let (flow, nesting) = (model.flow, &model.flow.nesting);
    let depth = nesting.loops[rows.source()].depth;
    for (array, references) in flow.written(&nesting.references_in(&rows.statements())) {
        let crosses_rows = |&id: &ReferenceId| flow.edges_into(id).any(|edge| edge.carried && edge.shared == depth);
        if model.scop[array].rank() == 0 && !references.iter().any(crosses_rows) {
            continue;
        }
        if references.len() > MAX_REFERENCES {
            return Ok(false);
        }
        for (&first, &second) in
            references.iter().flat_map(|first| references.iter().map(move |second| (first, second)))
        {
            if !(nesting.writes(first) || nesting.writes(second)) {
                continue;
            }
            let (earlier, later) = (&nesting.references[first].cells, &nesting.references[second].cells);
            let pairs = earlier.then(&later.reverse()).equate_first(depth).order_lt(Dim::In, depth, Dim::Out, depth);
            let space = earlier.space().domain();
            let wave = Aff::variable(&space, depth + 1).add(&Aff::variable(&space, depth).scale(lag.into())).to_map();
            if !pairs.is_subset(&wave.lex_lt_map(&wave))? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
