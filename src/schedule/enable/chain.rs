//! Fusion of nests that hand whole arrays to each other, though each needs only a few rows of the last.
//!
//! In `for y { blur[y] = f(in[y]); } for y { out[y] = g(blur[y - 1], blur[y + 1]); }` the rows are cut into blocks, and
//! each block computes all that it needs, so that rows at its edges are computed twice (Ragan-Kelley et al. 2013):
//!
//! ```text
//! for blocks { for y in the block, and one row either side { blur[y] = … } for y in the block { out[y] = … } }
//! ```
//!
//! The loop over blocks is free, and contraction gives each block a few rows of `blur`, which stay in the cache.

use super::editor::Editor;
use crate::dataflow::{Carried, Dataflow};
use crate::isl::{Dim, Result};
use crate::schedule::conflicts;
use crate::scop::tree::{Loop, Node};
use crate::scop::{AccessKind, ReferenceId, References};

/// The iterations of a block, if each is a cell, a row, and anything larger.
const BLOCKS: [i64; 3] = [2048, 24, 8];
/// The most nests and statements in a chain.
const MAX_NESTS: usize = 8;
const MAX_STATEMENTS: usize = 32;

/// The nests that `nodes` start with as one, and how many they are.
pub(super) fn fuse(editor: &mut Editor, nodes: &[Node]) -> Result<Option<(Loop, usize)>> {
    let flow = &editor.analysis.flow;
    let mut nests = Vec::new();
    for nest in nodes.iter().map_while(Node::as_loop).take(MAX_NESTS) {
        nests.push(nest);
        if !leaves_only_temporaries(editor, nest) {
            break;
        }
    }
    let statements: Vec<_> = nests.iter().flat_map(|nest| nest.statements()).collect();
    let orders_errno =
        || editor.analysis.original().orders_errno(&nests[0].around(nodes[..nests.len()].to_vec()).into());
    if nests.len() < 2 || statements.len() > MAX_STATEMENTS || orders_errno() {
        return Ok(None);
    }
    let depth = statements.iter().map(|&id| flow.nesting.statement(id).loops.len()).max().unwrap_or(1);
    let size = BLOCKS[depth.min(BLOCKS.len()) - 1];
    let is_thin = |margins: &Vec<[i64; 2]>| margins.iter().all(|[before, after]| 2 * (before + after) <= size);
    let Some(margins) = margins(flow, &nests)?.filter(is_thin) else { return Ok(None) };
    let mut blocks: Vec<_> =
        nests.iter().zip(margins).map(|(nest, margins)| editor.blocks(nest, size, margins)).collect();
    for nest in &nests {
        editor.words.push((nest.source(), format!("fused in blocks of {size}")));
    }
    let temporaries = nests[..nests.len() - 1].iter().flat_map(|nest| references(flow, nest).iter());
    editor.cached.extend(temporaries.filter(|&id| flow.nesting.writes(id)));
    Ok(blocks.pop().map(|blocks| (blocks.around(nodes[..nests.len()].to_vec()), nests.len())))
}

fn references(flow: &Dataflow, nest: &Loop) -> References {
    flow.nesting.loops[nest.source()].references
}

/// Whether all that a nest writes is dead after the region, and is written for certain.
fn leaves_only_temporaries(editor: &Editor, nest: &Loop) -> bool {
    let (scop, flow) = (editor.analysis.original(), &editor.analysis.flow);
    let is_temporary = |id: ReferenceId| {
        let reference = &flow.nesting.references[id];
        reference.kind == AccessKind::Write
            && !scop[reference.array].live_out
            && flow.sinks[reference.array.0].is_some()
    };
    references(flow, nest).iter().filter(|&id| flow.nesting.writes(id)).all(is_temporary)
}

/// For each nest, the iterations before a block and after it that the later nests need; `None` unless the blocks would
/// be independent.
fn margins(flow: &Dataflow, nests: &[&Loop]) -> Result<Option<Vec<[i64; 2]>>> {
    let (nesting, last) = (&flow.nesting, nests.len() - 1);
    let nest_of = |id: ReferenceId| nests.iter().position(|nest| references(flow, nest).contains(id));
    let all: Vec<_> = nests.iter().flat_map(|nest| references(flow, nest).iter()).collect();
    let written = flow.written(&all);
    let (mut margins, mut is_needed) = (vec![[0, 0]; nests.len()], vec![false; last]);
    for (position, nest) in nests.iter().enumerate().rev() {
        let own = Vec::from_iter(references(flow, nest).iter());
        if nest.has_exit() || !matches!(flow.carried(nest.source(), &own)?, Carried::Reuse(_)) {
            return Ok(None);
        }
        for id in own {
            let Some(sharers) = written.get(&nesting.references[id].array) else { continue };
            // What only the last nest touches stays where it is. All else must get its values from within the chain.
            if sharers.iter().all(|&other| nest_of(other) == Some(last)) {
                continue;
            }
            let stays_inside = |sink: &crate::dataflow::Sink| {
                sink.initial.is_none()
                    && sink.reference.and_then(nest_of).is_some()
                    && sink.edges.iter().all(|edge| nest_of(edge.source).is_some())
            };
            if flow.sinks[nesting.references[id].array.0].is_none() || !flow.sinks_at(id).all(stays_inside) {
                return Ok(None);
            }
            for edge in flow.edges_into(id).filter(|edge| edge.shared == 0) {
                let source = nest_of(edge.source).expect("it stays inside");
                let pairs = edge.relation.truncate(Dim::In, nesting.around(id).len());
                let [from, to] = [id, edge.source].map(|it| conflicts::counter(flow, it, 0));
                let (Some([Some(least), Some(most)]), true) =
                    (conflicts::distances(&pairs, &from, &to)?, edge.certain && source < position)
                else {
                    return Ok(None);
                };
                let ([before, after], known) = (margins[position], margins[source]);
                margins[source] = [known[0].max(before - least), known[1].max(after + most)];
                is_needed[source] = true;
            }
        }
    }
    Ok(is_needed.iter().all(|&needed| needed).then_some(margins))
}
