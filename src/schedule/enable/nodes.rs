//! Node splitting: a load of an old value moves to the top of its loop, ahead of the store that is to overwrite it.
//!
//! In `for i { a[i] = b[i] * c[i]; b[i] = a[i] * a[i + 1]; }` the second statement needs the first, and must yet read
//! `a[i + 1]` before the first stores it. With `old = a[i + 1]` in front, every dependence points forward in the text.

use super::editor::Editor;
use crate::isl::{Dim, Result, Set};
use crate::schedule::conflicts;
use crate::scop::tree::{Loop, Node};
use crate::scop::{ReferenceId, Role};

pub(super) fn split(editor: &mut Editor, mut looped: Loop) -> Result<Loop> {
    let (scop, flow, depth) = (editor.analysis.original(), &editor.analysis.flow, editor.depth(&looped));
    let (nesting, own) = (&flow.nesting, flow.nesting.loops[looped.source()].references);
    let is_old = |read: ReferenceId| {
        let reference = &nesting.references[read];
        let is_inside = |edge: &crate::dataflow::Edge| edge.shared >= depth && own.contains(edge.source);
        !reference.kind.writes()
            && scop[reference.array].rank() > 0
            && flow.sinks[reference.array.0].is_some()
            && scop.statements[reference.statement].always_makes(reference.access)
            && reference.access_in(scop).pieces.len() == 1
            && !flow.edges_into(read).any(is_inside)
    };
    let follows_store = |read: ReferenceId| {
        flow.references_in(nesting.references[read].array, looped.source())
            .iter()
            .any(|&it| it < read && nesting.writes(it))
    };
    if !looped.is_innermost() || !own.iter().any(|read| follows_store(read) && is_old(read)) {
        return Ok(looped);
    }
    let mut reads = indexmap::IndexSet::new();
    for conflict in conflicts::within(scop, flow, &looped).unwrap_or_default() {
        if conflict.second < conflict.first && is_old(conflict.first) && !conflict.carried(depth).is_empty()? {
            reads.insert(conflict.first);
        }
    }
    for read in reads {
        let reference = &nesting.references[read];
        let name = format!("{}_old", scop[reference.array].name);
        let old = editor.draft.add_array(&name, reference.array, Vec::new(), 0);
        let iterations = &nesting.statement(reference.statement).iterations;
        let time = Set::universe(&iterations.space()).identity();
        let (from, to) = (reference.cells.gist_domain(iterations), time.truncate(Dim::Out, 0));
        let copy = editor.draft.add_copy(Role::CopyIn, iterations, &time, (reference.array, &from), (old, &to));
        editor.draft.redirect(reference, old, &nesting.statement(reference.statement).on_instances(&to));
        looped.body.insert(0, Node::Statement(copy));
        editor.words.push((looped.source(), "old values loaded first".into()));
    }
    Ok(looped)
}
