//! A sliding window in the place of an array whose cells all move along by one in each iteration.
//!
//! In `for i { for k { d[k] = d[k - 1]; } d[0] = in[i]; for k { sum += w[k] * d[k]; } }` each value is copied from cell to
//! cell, and so every `i` waits for the one before. The values can stay where they are if the subscripts move instead:
//!
//! ```text
//! for blocks { copy d to line; for i in the block { line[i + last] = in[i]; for k { … line[i + last - k] } } copy back }
//! ```

use super::editor::{Editor, lane};
use crate::dataflow::Dataflow;
use crate::isl::{Aff, Dim, Map, Result, Set};
use crate::scop::draft::copy_nest;
use crate::scop::extent::Axis;
use crate::scop::tree::{Loop, Node};
use crate::scop::{ArrayId, LoopKind, ReferenceId, Role, StatementId};

/// Enough work for several threads, in a line that stays in the second cache.
const BLOCK: i64 = 16_384;

/// A loop that moves each cell of an array to its neighbour.
struct Shift {
    copy: StatementId,
    write: ReferenceId,
    array: ArrayId,
    /// What is added to a value's subscript: 1 or -1.
    step: i64,
}

pub(super) fn slide(editor: &mut Editor, looped: &Loop) -> Result<Option<Loop>> {
    for inner in looped.body.iter().filter_map(Node::as_loop) {
        if let Some(shift) = Shift::of(editor, inner)?
            && shift.is_exact(editor, looped)?
        {
            return shift.apply(editor, looped).map(Some);
        }
    }
    Ok(None)
}

impl Shift {
    fn of(editor: &Editor, inner: &Loop) -> Result<Option<Shift>> {
        let (scop, nesting) = (editor.analysis.original(), &editor.analysis.flow.nesting);
        let [Node::Statement(copy)] = inner.body[..] else { return Ok(None) };
        let Some([read, write]) = nesting.copy_references(scop, copy) else { return Ok(None) };
        let (from, to) = (&nesting.references[read], &nesting.references[write]);
        if from.array != to.array || scop[to.array].rank() != 1 || editor.analysis.flow.sinks[to.array.0].is_none() {
            return Ok(None);
        }
        let moves = from.cells.reverse().then(&to.cells).wrap().flatten();
        let distance = Aff::variable(&moves.space(), 1).sub(&Aff::variable(&moves.space(), 0));
        let step = moves.apply(&distance.to_map()).plain_fixed_value(Dim::Out, 0)?.filter(|step| step.abs() == 1);
        Ok(step.map(|step| Shift { copy, write, array: to.array, step }))
    }

    /// Iteration -> the cell of a reference, less the way that all values have come by then. `count` is the number of
    /// shifts before that iteration.
    fn slot(&self, flow: &Dataflow, id: ReferenceId, count: &Aff) -> Map {
        let cells = &flow.nesting.references[id].cells;
        let count = count.add_dims(Dim::In, cells.dim(Dim::In) - count.dim(Dim::In));
        self.position(&count.add_constant((id >= self.write).into()).to_map(), cells)
    }

    /// From two functions with one domain: the first, less the second times the step.
    fn position(&self, count: &Map, cells: &Map) -> Map {
        let both = count.flat_range_product(cells);
        let output = |position| Aff::variable(&both.space().range(), position);
        both.then(&output(0).sub(&output(1).scale(self.step.into())).to_map())
    }

    /// Whether each iteration certainly writes the same cells, reads no others, and finds each value in its slot.
    fn is_exact(&self, editor: &Editor, looped: &Loop) -> Result<bool> {
        let (scop, flow, depth) = (editor.analysis.original(), &editor.analysis.flow, editor.depth(looped));
        let (nesting, references) = (&flow.nesting, flow.references_in(self.array, looped.source()));
        let is_plain = |&id: &ReferenceId| {
            let reference = &nesting.references[id];
            scop.statements[reference.statement].always_makes(reference.access)
                && reference.access_in(scop).pieces.len() == 1
        };
        let iterations = nesting.iterations(looped.source());
        if !references.iter().all(is_plain) || iterations.stride(depth)?.unwrap_or(1) > 1 {
            return Ok(false);
        }
        let cells = |chosen: &dyn Fn(ReferenceId) -> bool| {
            nesting.footprint(references.iter().copied().filter(|&id| chosen(id)), depth + 1)
        };
        let [Some(all), Some(written), Some(shifted)] =
            [cells(&|_| true), cells(&|id| nesting.writes(id)), cells(&|id| id == self.write)]
        else {
            return Ok(false);
        };
        let later = cells(&|id| id > self.write && nesting.writes(id));
        if !Map::between(&iterations, &all.range()).is_subset(&written)?
            || !shifted.is_equal(&Map::between(&iterations, &shifted.range()))?
            || later.map_or(Ok(false), |later| later.is_disjoint(&shifted).map(|apart| !apart))?
        {
            return Ok(false);
        }
        let count = Aff::variable(&iterations.space(), depth);
        for &read in references.iter().filter(|&&id| !nesting.writes(id)) {
            let own = self.slot(flow, read, &count);
            let mut served = Set::empty(&own.space().domain());
            for edge in flow.edges_into(read).filter(|edge| references.binary_search(&edge.source).is_ok()) {
                let relation = edge.relation.truncate(Dim::In, nesting.around(read).len());
                if edge.shared >= depth && !relation.then(&self.slot(flow, edge.source, &count)).is_subset(&own)? {
                    return Ok(false);
                }
                served = if edge.shared > depth { served.union(&relation.domain()) } else { served };
            }
            // A value from an earlier iteration may come through the array, which knows nothing of this one's shift.
            if read > self.write && !own.domain().is_subset(&served)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn apply(&self, editor: &mut Editor, looped: &Loop) -> Result<Loop> {
        let (flow, depth) = (&editor.analysis.flow, editor.depth(looped));
        let (nesting, references) = (&flow.nesting, flow.references_in(self.array, looped.source()));
        let cells = |chosen: &dyn Fn(ReferenceId) -> bool| {
            nesting.footprint(references.iter().copied().filter(|&id| chosen(id)), depth + 1)
        };
        let all = cells(&|_| true).expect("the shift is among them");
        let axis = Axis::of(&all.range(), 0)?;
        let size = axis.last.sub(&axis.first).add_constant((BLOCK + 1).into());
        let name = format!("{}_line", editor.draft.parts.arrays[self.array.0].name);
        let line = editor.draft.add_array(&name, self.array, vec![size], 0);
        let slots = nesting.facts.space().tuple(1);
        let origin = if self.step > 0 { axis.last } else { axis.first.neg() };
        let from_zero = Aff::variable(&slots, 0).to_piecewise().add(&origin.insert_domain(&slots)).to_map();

        // (outer loops, block, iteration) -> its position in the block
        let iterations = nesting.iterations(looped.source()).add_dims(Dim::Out, 1);
        let count = lane(&iterations, depth, BLOCK);
        let blocks = editor.blocks(looped, BLOCK, [0, 0]);
        let mut running = Set::empty(&iterations.space());
        for &id in references {
            let (reference, statements) = (&nesting.references[id], &editor.draft.parts.statements);
            let counters = statements[reference.statement].schedule.truncate(Dim::Out, depth + 2);
            running = running.union(&statements[reference.statement].domain.apply(&counters)).coalesce();
            let shifts = counters.then(&count.add_constant((id >= self.write).into()).to_map());
            let old = &statements[reference.statement].accesses[reference.access].pieces[0].relation;
            let slot = self.position(&shifts, &old.without_tuple(Dim::Out)).then(&from_zero);
            editor.draft.redirect(reference, line, &slot);
        }

        let in_block = Map::from_domain(&running).move_dims(Dim::Out, 0, Dim::In, depth + 1, 1);
        // The points are (outer loops, block, iteration, cell). A copy outside the loop leaves out the iteration.
        let mut copy = |role, edge: &Map, cells: &Map, shifts: i128, is_inside: bool| {
            let iteration = Set::universe(&edge.space().domain()).identity().flat_range_product(edge);
            let cells = iteration.project_out(Dim::Out, depth, 1).then(&cells.without_tuple(Dim::Out));
            let points = if is_inside { cells.apply_domain(&iteration) } else { cells }.wrap().flatten().coalesce();
            let (time, last) = (Set::universe(&points.space()).identity(), points.dim(Dim::Out) - 1);
            let count = time.truncate(Dim::Out, depth + 1).then(&iteration).then(&count.add_constant(shifts).to_map());
            let (cell, slot) = (time.output(last), self.position(&count, &time.output(last)).then(&from_zero));
            let (own, other) = ((line, &slot.coalesce()), (self.array, &cell));
            let (from, to) = if role == Role::CopyIn { (other, own) } else { (own, other) };
            copy_nest(editor.draft.add_copy(role, &points, &time, from, to), last..last + 1, LoopKind::Serial)
        };
        let (first, last, mut inner) = (in_block.lexmin(), in_block.lexmax(), looped.clone());
        let late = cells(&|id| id >= self.write && nesting.writes(id)).expect("the shift is among them");
        let early = all.subtract(&late).coalesce();
        if !early.is_empty()? {
            // The shift leaves these cells as they are, and takes over their slots.
            let shift = inner.body.iter().position(|node| node.statements() == [self.copy]).unwrap_or(0);
            inner.body.insert(shift, copy(Role::CopyOut, &last, &early, 0, true));
        }
        let entering = flow.crossing(references, depth + 1).entering;
        let mut body = Vec::from_iter(entering.map(|cells| copy(Role::CopyIn, &first, &cells, 0, false)));
        body.extend([inner.into(), copy(Role::CopyOut, &last, &late, 1, false)]);
        editor.idle.push(self.copy);
        editor.words.push((
            looped.source(),
            format!("a sliding window over `{}`", editor.analysis.original()[self.array].name),
        ));
        Ok(blocks.around(body))
    }
}
