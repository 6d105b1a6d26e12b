//! Diagonals of a table in which each cell looks back along its whole row and column, as in parsing or RNA folding.
//!
//! In `for i down { for j > i { for i <= k < j { t[i][j] = max(t[i][j], t[i][k] + t[k + 1][j]); } } }` all three loops
//! carry values, but the cells of one diagonal do not wait for each other. So the rows are cut into blocks, and skewed:
//!
//! ```text
//! for blocks { for wave { for i in the block { j = wave + i; for 0 <= m < wave { k = i + m; … } } } }
//! ```
//!
//! The loop over `i` is now free. The innermost loop counts from its start, so that all lanes make the same trips.

use super::editor::Editor;
use crate::dataflow::Sink;
use crate::isl::{Aff, Dim, Map, Result};
use crate::schedule::conflicts;
use crate::scop::ArrayId;
use crate::scop::tree::{Counter, Loop, Node};

/// The rows of a block: enough for several threads with vectors of their own.
const BLOCK: i64 = 128;

pub(super) fn skew(editor: &mut Editor, rows: &Loop) -> Result<Option<Loop>> {
    let [Node::Loop(columns)] = &rows.body[..] else { return Ok(None) };
    if columns.is_innermost()
        || !(super::looks_far_back(editor, rows)? && super::looks_far_back(editor, columns)?)
        || !has_free_diagonals(editor, rows)?
    {
        return Ok(None);
    }
    let depth = editor.depth(rows);
    for inner in columns.body.iter().filter_map(Node::as_loop) {
        let slopes = slopes_of_start(editor, inner)?;
        editor.renumber(inner, |counters| {
            for (outer, slope) in (depth..).zip(slopes) {
                counters[depth + 2] = counters[depth + 2].sub(&counters[outer].scale(slope.into()));
            }
        });
    }
    editor.words.push((rows.source(), format!("diagonals of {BLOCK}")));
    let blocks = editor.blocks(rows, BLOCK, [0, 0]);
    editor.renumber(rows, |counters| {
        counters[depth + 2] = counters[depth + 2].add(&counters[depth + 1]);
        counters.swap(depth + 1, depth + 2);
    });
    let mut waves = columns.around(vec![rows.around(columns.body.clone()).into()]);
    waves.counter = Counter { sources: waves.counter.sources, ..Counter::named("wave") };
    Ok(Some(blocks.around(vec![waves.into()])))
}

/// Whether the cells of the table may be computed diagonal by diagonal, with all storage staying where it is.
fn has_free_diagonals(editor: &Editor, rows: &Loop) -> Result<bool> {
    let (scop, flow, depth) = (editor.analysis.original(), &editor.analysis.flow, editor.depth(rows));
    // The conflicts leave out scalars, so each value of one must stay within the work for one cell.
    let stays = |sink: &Sink| sink.initial.is_none() && sink.edges.iter().all(|edge| edge.shared >= depth + 2);
    let is_own = |array: &ArrayId| {
        scop[*array].rank() > 0 || flow.sinks[array.0].as_ref().is_some_and(|sinks| sinks.iter().all(stays))
    };
    let references = flow.nesting.references_in(&rows.statements());
    if scop.orders_errno(&rows.clone().into()) || !flow.written(&references).keys().all(is_own) {
        return Ok(false);
    }
    let Some(conflicts) = conflicts::within(scop, flow, rows) else { return Ok(false) };
    for conflict in conflicts {
        let wave = |id| conflicts::counter(flow, id, depth).add(&conflicts::counter(flow, id, depth + 1));
        let distances = conflicts::distances(&conflict.carried(depth), &wave(conflict.first), &wave(conflict.second))?;
        if !matches!(distances, None | Some([Some(1..), _])) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// How far the start of a loop moves with each of the two loops around it.
fn slopes_of_start(editor: &Editor, looped: &Loop) -> Result<[i64; 2]> {
    let (depth, iterations) = (editor.depth(looped), editor.analysis.flow.nesting.iterations(looped.source()));
    let starts = Map::from_domain(&iterations).move_dims(Dim::Out, 0, Dim::In, depth, 1).lexmin();
    let [(_, start)] = &starts.to_function().coalesce().pieces()?[..] else { return Ok([0, 0]) };
    let slope = |outer| Aff::coefficient(&start.at(0), Dim::In, outer).map(Option::unwrap_or_default);
    Ok([slope(depth - 2)?, slope(depth - 1)?])
}
