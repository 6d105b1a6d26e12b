//! Peeling of the one iteration that all the others wait for.
//!
//! In `for j { d[i][j] = min(d[i][j], d[i][k] + d[k][j]); }` only the iteration `j = k` writes what others read. The loops
//! over `j < k` and over `j > k` are free.

use super::editor::Editor;
use crate::isl::{Dim, Map, Result, Set};
use crate::scop::tree::{Loop, Node};

/// A loop of fewer iterations has too little to share.
const LEAST_TRIPS: i64 = 16;

pub(super) fn source(editor: &mut Editor, looped: Loop) -> Result<Vec<Node>> {
    let Some(parts) = parts(editor, &looped)? else { return Ok(vec![looped.into()]) };
    editor.words.push((looped.source(), "peeled".into()));
    editor.cut(looped, &parts)
}

/// The iterations before the only one that values flow from, that one, and the rest.
fn parts(editor: &Editor, looped: &Loop) -> Result<Option<[Set; 3]>> {
    let (depth, mut only) = (editor.depth(looped), None::<Map>);
    let by_outer = |iterations: &Set| Map::from_domain(iterations).move_dims(Dim::Out, 0, Dim::In, depth, 1);
    for (_, edge) in super::carried(editor.analysis, looped) {
        let sources = by_outer(&edge.relation.range().truncate(depth + 1));
        let all = only.map_or(sources.clone(), |known| known.union(&sources).coalesce());
        if !all.is_single_valued()? {
            return Ok(None);
        }
        only = Some(all);
    }
    let Some(only) = only else { return Ok(None) };
    let iterations = editor.analysis.flow.nesting.iterations(looped.source());
    let is_short = by_outer(&iterations).window(0)?.is_some_and(|(_, trips)| trips < LEAST_TRIPS);
    let pieces = only.to_function().coalesce().pieces()?;
    let ([(_, function)], false) = (&pieces[..], is_short) else { return Ok(None) };
    let peeled = function.at(0).add_dims(Dim::In, 1).to_piecewise();
    let counter = crate::isl::Aff::variable(&iterations.space(), depth).to_piecewise();
    Ok(Some([counter.lt_set(&peeled), counter.eq_set(&peeled), peeled.lt_set(&counter)]))
}
