//! Enabling transformations: rewrites of a region that make free loops of parts of serial ones, or of several nests.
//! The planner then sees an ordinary input, and its plan is kept if it beats that of the region as written.

mod chain;
mod delay;
mod diagonal;
mod editor;
mod nodes;
mod peel;
mod triangle;

use editor::{Editor, nonnegative};

use crate::dataflow::{Analysis, Edge};
use crate::isl::{Aff, Dim, Result};
use crate::scop::tree::{self, Loop, Node};
use crate::scop::{LoopId, ReferenceId, Rewriting, Scop};

/// The most statements of a nest that is rewritten. Each cut multiplies them.
const MAX_STATEMENTS: usize = 12;
/// A dependence that is longer than this spans several blocks of a rewritten loop.
const FAR: i64 = 256;

/// A rewritten region.
pub(super) struct Enabled {
    /// What the checker compares with the input.
    pub rewriting: Rewriting,
    /// The same without its copies of cells onto themselves.
    pub scop: Scop,
    /// For each of its loops, the loop of the input that it comes from.
    pub loops: Vec<Option<LoopId>>,
    /// For each of its outermost nodes, the position of the one that it comes from.
    pub nests: Vec<usize>,
    /// What was done to some loops of the input.
    pub words: Vec<(LoopId, String)>,
    /// The writes of the input whose values no longer pass through memory.
    pub cached: Vec<ReferenceId>,
}

/// The region with every rewrite that applies, if there is any.
pub(super) fn rewrite(analysis: &Analysis) -> Result<Option<Enabled>> {
    let mut editor = Editor::of(analysis);
    let (mut tree, mut nests) = (Vec::new(), Vec::new());
    let mut rest = analysis.original().tree();
    while let Some(nest) = rest.first() {
        let position = analysis.original().tree().len() - rest.len();
        if let Some((fused, count)) = chain::fuse(&mut editor, rest)? {
            tree.push(fused.into());
            nests.push(position);
            rest = &rest[count..];
            continue;
        }
        rest = &rest[1..];
        let nodes = std::slice::from_ref(nest);
        // Each part of a loop that ends on its data would have to know whether an earlier one has ended it.
        let is_plain = nest.statements().len() <= MAX_STATEMENTS && !tree::loops(nodes).iter().any(|it| it.has_exit());
        tree.extend(if is_plain { list(&mut editor, nodes)? } else { nodes.to_vec() });
        nests.resize(tree.len(), position);
    }
    Ok(editor.finish(tree, nests))
}

fn list(editor: &mut Editor, nodes: &[Node]) -> Result<Vec<Node>> {
    let mut rewritten = Vec::new();
    for node in nodes {
        let Node::Loop(looped) = node else {
            rewritten.push(node.clone());
            continue;
        };
        let rewrites = [delay::slide, triangle::block, diagonal::skew];
        match rewrites.iter().find_map(|rewrite| rewrite(editor, looped).transpose()).transpose()? {
            Some(blocks) => rewritten.push(blocks.into()),
            None => {
                let looped = looped.around(list(editor, &looped.body)?);
                let looped = nodes::split(editor, looped)?;
                rewritten.extend(peel::source(editor, looped)?);
            }
        }
    }
    Ok(rewritten)
}

/// The flows of values between the iterations of a loop of the input, each with its read.
fn carried<'a>(analysis: &'a Analysis, looped: &Loop) -> Vec<(ReferenceId, &'a Edge)> {
    let (flow, info) = (&analysis.flow, &analysis.flow.nesting.loops[looped.source()]);
    let edges = info.references.iter().flat_map(|read| flow.edges_into(read).map(move |edge| (read, edge)));
    edges.filter(|(_, edge)| edge.is_carried_at(info.depth)).collect()
}

/// Whether values certainly flow over more than [`FAR`] iterations of a loop, from one that an inner loop picks.
fn looks_far_back(editor: &Editor, looped: &Loop) -> Result<bool> {
    let depth = editor.depth(looped);
    for (_, edge) in carried(editor.analysis, looped).into_iter().filter(|(_, edge)| edge.certain) {
        let pairs = edge.relation.truncate(Dim::In, depth + 1).truncate(Dim::Out, depth + 1);
        let both = pairs.wrap().flatten();
        let distance = Aff::variable(&both.space(), depth).sub(&Aff::variable(&both.space(), 2 * depth + 1));
        if !pairs.is_single_valued()? && !both.is_disjoint(&nonnegative(&distance.add_constant((-FAR).into())))? {
            return Ok(true);
        }
    }
    Ok(false)
}
