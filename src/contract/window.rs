//! Storage for a scalar that carries values from one stage of a split loop to a later one.
//!
//! In `for i { right = f(i); u[i] -= right - left; left = right; }`, once `left = right` has a loop of its own in each
//! block, iteration `i` reads what `i - 1` wrote a whole stage earlier. So each write gets a *window* with a cell for
//! each iteration of a block, after a few for the last iterations of the block before:
//!
//! ```text
//! for blocks { left_window[0] = left_window[B]; for i { left_window[i + 1] = f(i); } for i { … left_window[i] … } }
//! ```
//!
//! No subscript needs a modulo. Reads of the value from before the loop stay on the scalar, and its last value is copied
//! back.

use super::buffer::Web;
use super::copies::{Copies, Scope};
use super::order::Reordering;
use crate::dataflow::{Dataflow, Edge, Sink};
use crate::isl::{Aff, Dim, Map, Result, Set};
use crate::scop::draft::{Draft, copy_nest};
use crate::scop::{AccessKind, ArrayId, LoopId, LoopKind, ReferenceId, Role, Scop};

/// The most iterations that a value may be carried.
const MAX_DISTANCE: i64 = 16;

pub(super) struct Windows {
    home: ArrayId,
    /// The number of loops around the loop over blocks, that loop, and the iterations of a block.
    depth: usize,
    blocks: LoopId,
    block: i64,
    windows: Vec<Window>,
    /// Old iteration -> the scalar, for the reads of its value from before.
    initial: Vec<(ReferenceId, Map)>,
}

/// The values of one write.
struct Window {
    /// How many iterations back the oldest is that a read needs.
    history: i64,
    /// Old iteration -> cell, for the write and its reads.
    cells: Vec<(ReferenceId, Map)>,
    /// The points (outer loops, block, cell) at which history is moved to the front.
    moved: Set,
    /// The points (outer loops, block, cell) at which the last value is copied back.
    last: Option<Set>,
}

impl Windows {
    /// The windows of a web, if it is of a scalar that one split loop carries exactly.
    pub(super) fn of(
        scop: &Scop,
        flow: &Dataflow,
        reordering: &Reordering,
        home: ArrayId,
        web: &Web,
    ) -> Result<Option<Windows>> {
        let (nesting, depth, references) = (&flow.nesting, reordering.depth, &web.references);
        let is_plain = |&id: &ReferenceId| {
            nesting.around(id).len() == depth + 1
                && nesting.references[id].kind != AccessKind::MayWrite
                && reordering.new_common_depth(references[0], id) > depth
                && flow.edges_into(id).all(|edge| edge.certain)
        };
        let split =
            reordering.blocks_of(references[0]).filter(|_| scop[home].rank() == 0 && references.iter().all(is_plain));
        let Some((block, number)) = split else { return Ok(None) };
        let is_inner = |edge: &&Edge| edge.shared >= depth && references.binary_search(&edge.source).is_ok();
        let (writes, reads): (Vec<ReferenceId>, Vec<_>) = references.iter().partition(|&&id| nesting.writes(id));
        // Old iteration -> its number in the loop, and -> the number of the first iteration of its block.
        let (own, start) = (number.to_map(), number.scale_down(block.into()).floor().scale(block.into()).to_map());
        let mut windows = Vec::new();
        for write in writes {
            let edges =
                reads.iter().flat_map(|&read| flow.edges_into(read).filter(is_inner).map(move |edge| (read, edge)));
            let mut sources: Vec<_> = edges
                .filter(|(_, edge)| edge.source == write)
                .map(|(read, edge)| (read, edge.relation.then(&own)))
                .collect();
            let mut history = 0;
            for (_, source) in &sources {
                match difference(&own, source).range().dim_max_value(0)? {
                    Some(distance @ 0..=MAX_DISTANCE) => history = history.max(distance),
                    _ => return Ok(None),
                }
            }
            let written = nesting.references[write].cells.domain();
            sources.push((write, own.intersect_domain(&written)));
            let shift = Aff::variable(&written.space().tuple(1), 0).add_constant(history.into()).to_map();
            let cell = |source: &Map| difference(source, &start).then(&shift).coalesce();
            let cells: Vec<_> = sources.iter().map(|(id, source)| (*id, cell(source))).collect();
            let points = |id: ReferenceId, cell: &Map| reordering.moved(id, depth + 1).flat_range_product(cell).range();
            let all = Set::unite(cells.iter().map(|(id, cell)| points(*id, cell))).expect("it has the write");
            let is_here = |sink: &Sink| sink.reference.is_some_and(|read| references.binary_search(&read).is_ok());
            let leaving = flow.sinks_at(write).flat_map(|sink| {
                sink.edges.iter().filter(move |edge| edge.source == write && !(is_here(sink) && edge.shared >= depth))
            });
            let last = Set::unite(leaving.map(|edge| edge.relation.range()));
            let last = last.map(|iterations| points(write, &cell(&own.intersect_domain(&iterations))));
            windows.push(Window {
                history,
                cells,
                moved: all.upper_bound(Dim::Out, depth + 1, (history - 1).into()),
                last,
            });
        }
        let mut initial = Vec::new();
        for read in reads {
            let served = Set::unite(flow.edges_into(read).filter(is_inner).map(|edge| edge.relation.domain()));
            let cells = &nesting.references[read].cells;
            let rest = served.map_or(cells.clone(), |served| cells.subtract_domain(&served).coalesce());
            initial.extend((!rest.is_empty()?).then_some((read, rest)));
        }
        Ok(Some(Windows { home, depth, blocks: reordering.new_loops(references[0])[depth], block, windows, initial }))
    }

    pub(super) fn apply(&self, draft: &mut Draft, copies: &mut Copies, flow: &Dataflow) {
        let place = |draft: &mut Draft, array, id: ReferenceId, cell: Option<&Map>| {
            let reference = &flow.nesting.references[id];
            let piece =
                cell.map(|cell| draft.piece(array, &flow.nesting.statement(reference.statement).on_instances(cell)));
            let pieces = &mut draft.access_mut(reference).pieces;
            match (pieces.iter().position(|known| known.array == array), piece) {
                (Some(at), Some(piece)) => pieces[at].relation = pieces[at].relation.union(&piece.relation),
                (None, Some(piece)) => pieces.push(piece),
                (at, None) => at.into_iter().for_each(|at| _ = pieces.remove(at)),
            }
        };
        self.windows.iter().flat_map(|window| &window.cells).for_each(|(id, _)| place(draft, self.home, *id, None));
        for (read, cells) in &self.initial {
            place(draft, self.home, *read, None);
            place(draft, self.home, *read, Some(cells));
        }
        for Window { history, cells, moved, last } in &self.windows {
            let size = Aff::constant(&moved.space().params(), (self.block + history).into()).to_piecewise();
            let array = draft.add_array(
                &format!("{}_window", draft.parts.arrays[self.home.0].name),
                self.home,
                vec![size],
                2 * self.depth,
            );
            cells.iter().for_each(|(id, cell)| place(draft, array, *id, Some(cell)));
            let time = Set::universe(&moved.space()).identity();
            let cell = |shift: i64| Aff::variable(&moved.space(), self.depth + 1).add_constant(shift.into()).to_map();
            let mut copy = |role, points: &Set, from: &Map, to: (ArrayId, &Map)| {
                let statement = draft.add_copy(role, points, &time, (array, from), to);
                copies.add(
                    Scope::Inside(self.blocks),
                    role,
                    copy_nest(statement, self.depth + 1..self.depth + 2, LoopKind::Serial),
                );
            };
            if moved.is_empty() == Ok(false) {
                copy(Role::CopyIn, moved, &cell(self.block), (array, &cell(0)));
            }
            last.iter()
                .for_each(|points| copy(Role::CopyOut, points, &cell(0), (self.home, &time.truncate(Dim::Out, 0))));
        }
    }
}

/// The difference of two functions with one output each.
fn difference(left: &Map, right: &Map) -> Map {
    let both = left.flat_range_product(right);
    let output = |position| Aff::variable(&both.space().range(), position);
    both.then(&output(0).sub(&output(1)).to_map())
}
