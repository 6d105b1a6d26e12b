//! The storage of one web, and the copies that join it to its array.
//!
//! Take a row `w[j]` that each iteration of `i` fills and uses, with `i` in strips of eight lanes. Its *scope* is the
//! loop over strips, and the *kept* loop is `i`. Each access is then a point (strip, `i`, `j`). Within one strip, `i`
//! stays in a window of eight values and `j` spans the row, so the buffer is `w_lanes[m][8]`: lanes come last, where
//! they are contiguous. A dimension that has one value within a scope is dropped.

use indexmap::IndexMap;

use super::copies::{Copies, Scope};
use super::order::Reordering;
use crate::dataflow::Crossing;
use crate::isl::{Aff, Dim, Map, PwAff, Result, Set};
use crate::scop::draft::{Draft, copy_nest};
use crate::scop::extent::{Axis, subscripted};
use crate::scop::nesting::Nesting;
use crate::scop::{ArrayId, LoopKind, Role, Scop};
use crate::scop::{LoopId, ReferenceId};

/// Accesses to one array that share their storage.
pub(super) struct Web {
    pub references: Vec<ReferenceId>,
    /// Each of its values is written and read within one iteration of this many outer old loops.
    pub keys: usize,
    /// The values that enter and leave it, for each iteration of those loops.
    pub crossing: Crossing,
    /// The number of new loops around its storage.
    pub scope: usize,
    /// The old loops whose iterations need cells of their own, and whether each has become lanes.
    pub kept: Vec<(usize, bool)>,
}

impl Web {
    /// Whether its values are all born and dead in it.
    pub(super) fn is_closed(&self) -> bool {
        self.crossing.entering.is_none() && self.crossing.escaping.is_none()
    }
}

/// A copy of the cells in `(iteration of the scope, buffer cell) -> cell of the array`.
type Copy = (Role, Map);

/// The arrays made so far, by home, scope and whether threads share the loops around them, each with the last
/// loop that used it. Buffers of one shape in different loops never hold values at once, and so share an array.
#[derive(Default)]
pub(super) struct Pool(IndexMap<(ArrayId, usize, bool), Vec<(ArrayId, LoopId)>>);

pub(super) struct Buffer {
    home: ArrayId,
    sizes: Vec<PwAff>,
    scope: usize,
    threaded: bool,
    place: Scope,
    /// Old iteration -> buffer cell.
    cells: Vec<(ReferenceId, Map)>,
    /// For each dimension of the array, its position in the buffer if it has one.
    positions: Vec<Option<usize>>,
    copies: Vec<Copy>,
    has_lanes: bool,
    tight: bool,
}

impl Buffer {
    pub(super) fn of(
        scop: &Scop,
        nesting: &Nesting,
        reordering: &Reordering,
        home: ArrayId,
        web: Web,
    ) -> Result<Buffer> {
        let Web { references, scope, kept, .. } = &web;
        // A point is (iteration of the scope, kept loops, cell of the array).
        let to_points = |moved: &Map, cells: &Map| {
            let iterations = Set::universe(&cells.space().domain());
            let keys = kept.iter().map(|&(key, _)| Aff::variable(&iterations.space(), key).to_piecewise());
            moved.flat_range_product(&subscripted(&iterations, keys)).flat_range_product(cells)
        };
        let accessed: Vec<_> = references
            .iter()
            .map(|&reference| to_points(&reordering.moved(reference, *scope), &nesting.references[reference].cells))
            .collect();
        let points = Set::unite(accessed.iter().map(Map::range)).expect("a web has a reference");
        let (first_cell, dynamic) = (scope + kept.len(), nesting.dynamic_dims(scop, home));
        let (mut axes, mut tight) = (Vec::new(), true);
        for dim in *scope..points.dim(Dim::Out) {
            let lanes = kept.get(dim - scope).is_some_and(|&(_, lanes)| lanes);
            let coordinate = Aff::variable(&points.space(), dim);
            let unshifted = dim >= first_cell && dynamic.contains(&(dim - first_cell));
            let given = dim.min(first_cell);
            let others = Map::from_domain(&points.truncate(dim + 1))
                .move_dims(Dim::Out, 0, Dim::In, dim, 1)
                .truncate(Dim::In, given);
            match if unshifted { None } else { others.window(0)? } {
                Some((_, 1)) => {}
                Some((start, size)) => {
                    let start = start.add_dims(Dim::In, points.dim(Dim::Out) - given).to_piecewise();
                    let size = Aff::constant(&points.space().params(), size.into()).to_piecewise();
                    axes.push((lanes, dim, coordinate.to_piecewise().sub(&start), size));
                }
                None => {
                    let axis = if unshifted { Axis::unshifted(&points, dim)? } else { Axis::of(&points, dim)? };
                    for &reference in references.iter().filter(|_| !kept.is_empty()) {
                        tight &= nesting.references[reference].access_in(scop).dynamic.is_empty();
                        let subscript =
                            nesting.subscripts(scop, reference)?.into_iter().nth(dim.wrapping_sub(first_cell));
                        let moves = |&(key, _): &(usize, bool)| {
                            subscript.as_ref().is_none_or(|subscript| subscript.may_depend_on(key))
                        };
                        tight &= !kept.iter().any(moves);
                    }
                    axes.push((lanes, dim, axis.subscript(&coordinate), axis.size));
                }
            }
        }
        axes.sort_by_key(|&(lanes, ..)| lanes);
        let layout = subscripted(&points, axes.iter().map(|(.., subscript, _)| subscript.clone()));
        let located = Set::universe(&points.space()).identity().truncate(Dim::Out, *scope).flat_range_product(&layout);
        let to_home = Set::universe(&points.space()).identity().project_out(Dim::Out, 0, first_cell);
        let copy = |role, cells: &Option<Map>| {
            let cells = cells.as_ref()?;
            let points = to_points(&reordering.moved_outer(references[0], &cells.domain(), *scope), cells).range();
            Some((role, located.intersect_domain(&points).reverse().then(&to_home).detect_equalities().coalesce()))
        };
        Ok(Buffer {
            home,
            scope: *scope,
            threaded: (0..*scope).any(|depth| reordering.kind(references[0], depth) == LoopKind::Threads),
            place: match scope.checked_sub(1).filter(|&depth| depth >= reordering.depth) {
                Some(depth) => Scope::Inside(reordering.new_loops(references[0])[depth]),
                None => Scope::Around {
                    depth: *scope,
                    first: reordering.statements[0],
                    last: reordering.statements[reordering.statements.len() - 1],
                },
            },
            cells: references
                .iter()
                .zip(&accessed)
                .map(|(&reference, points)| (reference, points.then(&layout)))
                .collect(),
            positions: (first_cell..points.dim(Dim::Out))
                .map(|dim| axes.iter().position(|axis| axis.1 == dim))
                .collect(),
            copies: copy(Role::CopyIn, &web.crossing.entering)
                .into_iter()
                .chain(copy(Role::CopyOut, &web.crossing.escaping))
                .collect(),
            has_lanes: axes.last().is_some_and(|axis| axis.0),
            sizes: axes.into_iter().map(|(.., size)| size).collect(),
            tight,
        })
    }

    /// Whether it holds only cells that are used. It does not if a subscript that moves with a kept loop got an extent
    /// that spans all of that loop's iterations.
    pub(super) fn is_tight(&self) -> bool {
        self.tight
    }

    /// A new array for it, or one of the same shape that an earlier loop has finished with.
    fn array(&self, draft: &mut Draft, pool: &mut Pool) -> ArrayId {
        let name =
            format!("{}_{}", draft.parts.arrays[self.home.0].name, if self.has_lanes { "lanes" } else { "local" });
        let Scope::Inside(here) = self.place else {
            return draft.add_array(&name, self.home, self.sizes.clone(), 2 * self.scope);
        };
        let made = pool.0.entry((self.home, self.scope, self.threaded)).or_default();
        let fits = |&(array, user): &(ArrayId, LoopId)| {
            let sizes = &draft.parts.arrays[array.0].sizes;
            let same = |(a, b): (&PwAff, &PwAff)| a.plain_is_equal(b) == Ok(true);
            user < here && sizes.len() == self.sizes.len() && sizes.iter().flatten().zip(&self.sizes).all(same)
        };
        let array = match made.iter().position(fits) {
            Some(position) => made.remove(position).0,
            None => draft.add_array(&name, self.home, self.sizes.clone(), 2 * self.scope),
        };
        made.push((array, here));
        array
    }

    pub(super) fn apply(&self, draft: &mut Draft, pool: &mut Pool, copies: &mut Copies, nesting: &Nesting) {
        let array = self.array(draft, pool);
        for (reference, cell) in &self.cells {
            let reference = &nesting.references[*reference];
            let piece = draft.piece(array, &nesting.statement(reference.statement).on_instances(cell));
            let access = draft.access_mut(reference);
            access.pieces.retain(|other| other.array != self.home);
            access.pieces.push(piece);
            access.dynamic = access.dynamic.iter().filter_map(|&dim| self.positions[dim]).collect();
        }
        for (role, home) in &self.copies {
            let points = home.domain();
            let loops = Set::universe(&points.space()).identity();
            let (own, other) = ((array, &loops.project_out(Dim::Out, 0, self.scope)), (self.home, home));
            let (from, to) = if *role == Role::CopyIn { (other, own) } else { (own, other) };
            let copy = draft.add_copy(*role, &points, &loops, from, to);
            let last = if self.has_lanes { LoopKind::Lanes } else { LoopKind::Serial };
            copies.add(self.place, *role, copy_nest(copy, self.scope..points.dim(Dim::Out), last));
        }
    }
}
