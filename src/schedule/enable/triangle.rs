//! Blocks of a loop whose iterations look back at all the earlier ones, as in a triangular solve or a factorization.
//!
//! In `for i { for j < i { x[i] -= L[i][j] * x[j]; } }` each `i` needs the one before, but only at its very end. So `i`
//! is cut into blocks, and `j` where the block starts:
//!
//! ```text
//! for blocks { for i in the block { for j < start { … } for start <= j < i { … } } }
//! ```
//!
//! The first inner loop has nearly all the work, and nothing in it waits for another `i` of the same block.

use super::editor::{Editor, nonnegative};
use crate::isl::{Aff, Result, Set};
use crate::scop::tree::{self, Loop, Node};

/// Enough for several threads with vectors of their own. The serial work grows with its square.
const BLOCK: i64 = 128;

pub(super) fn block(editor: &mut Editor, looped: &Loop) -> Result<Option<Loop>> {
    let (depth, mut is_triangular) = (editor.depth(looped), false);
    for inner in tree::loops(&looped.body) {
        is_triangular = is_triangular || stays_behind(editor, inner, depth)?;
    }
    if !is_triangular || !super::looks_far_back(editor, looped)? {
        return Ok(None);
    }
    editor.words.push((looped.source(), format!("blocks of {BLOCK}")));
    let blocks = editor.blocks(looped, BLOCK, [0, 0]);
    let body = cut_at_start(editor, &looped.body, depth)?;
    Ok(Some(blocks.around(vec![looped.around(body).into()])))
}

/// Whether the counter of a loop grows with the one at `depth`, and never passes it.
fn stays_behind(editor: &Editor, looped: &Loop, depth: usize) -> Result<bool> {
    let iterations = editor.analysis.flow.nesting.iterations(looped.source());
    let [outer, own] = [depth, editor.depth(looped)].map(|depth| Aff::variable(&iterations.space(), depth));
    Ok(iterations.is_subset(&nonnegative(&outer.sub(&own)))? && !iterations.is_product(editor.depth(looped))?)
}

/// `nodes`, with each loop that stays behind the one in blocks cut where the block starts.
fn cut_at_start(editor: &mut Editor, nodes: &[Node], depth: usize) -> Result<Vec<Node>> {
    let mut cut = Vec::new();
    for node in nodes {
        let Node::Loop(looped) = node else {
            cut.push(node.clone());
            continue;
        };
        let inner = looped.around(cut_at_start(editor, &looped.body, depth)?);
        if !stays_behind(editor, looped, depth)? {
            cut.push(inner.into());
            continue;
        }
        // The loop over blocks has moved all the others inward.
        let own = editor.depth(looped) + 1;
        let space = editor.analysis.flow.nesting.facts.space().tuple(own + 1);
        let within = nonnegative(&Aff::variable(&space, own).sub(&Aff::variable(&space, depth).scale(BLOCK.into())));
        cut.extend(editor.cut(inner, &[Set::complement(&within), within])?);
    }
    Ok(cut)
}
