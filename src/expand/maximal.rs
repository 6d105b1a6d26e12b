//! Maximal static expansion of one array (Feautrier, "Array expansion", 1988).
//!
//! Each write gets a cell for each of its iterations, each read follows its sources there, and the last value
//! of each live cell is copied back. In `for i { S: t = A[i]; T: B[i] = t; }` both accesses to `t` become
//! `t_S_expanded[i]`, and `t_S_expanded[N - 1]` is copied to `t`.

use indexmap::IndexMap;

use super::groups::{self, Sharing};
use crate::dataflow::Sink;
use crate::isl::{Dim, Id, Map, PwAff, Result, Set};
use crate::scop::extent::Layout;
use crate::scop::nesting::Nesting;
use crate::scop::{ArrayId, Kind, ReferenceId, Scop};

/// How many earlier domains a new one is compared with.
const RECENT_LAYOUTS: usize = 16;

/// The array itself (`None`), or a position in [`Plan::arrays`].
pub(super) type Target = Option<usize>;
/// Relations to unnamed cells, by the array that they fall on.
pub(super) type Pieces = Vec<(Target, Map)>;

/// A new array.
pub(super) struct NewArray {
    /// The access that it is named after and ordered by.
    pub owner: ReferenceId,
    pub sizes: Vec<PwAff>,
}

/// What becomes of one array.
#[derive(Default)]
pub(super) struct Plan {
    pub arrays: Vec<NewArray>,
    /// Iteration -> cell.
    pub references: IndexMap<ReferenceId, Pieces>,
    /// Original cell -> the cell that holds its last value.
    pub copy_out: Pieces,
    /// The first write that shares its cells with another.
    pub shared: Option<ReferenceId>,
    /// The first write that stays in place.
    pub in_place: Option<ReferenceId>,
}

/// Plans the expansion of one array after another.
pub(super) struct Planner<'a> {
    scop: &'a Scop,
    nesting: &'a Nesting,
    /// The domains seen so far, without their names: neighbouring statements tend to share one.
    layouts: Vec<(Set, Layout)>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(scop: &'a Scop, nesting: &'a Nesting) -> Planner<'a> {
        Planner { scop, nesting, layouts: Vec::new() }
    }

    pub(super) fn plan(&mut self, array: ArrayId, sinks: &[Sink]) -> Result<Plan> {
        let nesting = self.nesting;
        let writes: Vec<_> = nesting.writes_to(array).collect();
        let sharing = groups::of(self.scop, nesting, sinks, &writes)?;
        let by_reader = match self.scop[array].kind == Kind::Phi && sharing.is_empty() {
            true => self.by_reader(sinks, &writes)?,
            false => None,
        };
        let mut plan = match by_reader {
            Some(plan) => plan,
            None => self.by_writer(&writes, &sharing)?,
        };
        for sink in sinks {
            let mut pieces = Pieces::new();
            for edge in sink.edges.iter().filter(|edge| edge.certain) {
                for (target, cell) in &plan.references[&edge.source] {
                    let cell = edge.relation.then(cell);
                    if plan.references[&edge.source].len() == 1 || !cell.is_empty()? {
                        pieces.push((*target, cell));
                    }
                }
            }
            let Some(read) = sink.reference else {
                plan.copy_out = merged(pieces.into_iter().filter(|(target, _)| target.is_some()));
                continue;
            };
            let initial = sink.initial.iter().map(|points| sink.cells.intersect_domain(points).without_tuple(Dim::Out));
            let pieces = initial.map(|cells| (None, cells)).chain(pieces);
            let loops = nesting.around(read).len();
            plan.references.insert(read, merged(pieces.map(|(target, cell)| (target, cell.truncate(Dim::In, loops)))));
        }
        Ok(plan)
    }

    /// A cell for each instance of the reference's statement, laid out by its iterators.
    fn layout(&mut self, reference: ReferenceId) -> Result<Layout> {
        let statement = self.nesting.references[reference].statement;
        let domain = self.scop.statements[statement].domain.without_tuple();
        let known =
            self.layouts.iter().rev().take(RECENT_LAYOUTS).find(|(other, _)| other.plain_is_equal(&domain) == Ok(true));
        let layout = match known {
            Some((_, layout)) => layout.clone(),
            None => {
                let layout = Layout::of(&domain)?;
                // An error here keeps a poisoned map out of the list.
                layout.cell.plain_is_single_valued()?;
                self.layouts.push((domain, layout.clone()));
                layout
            }
        };
        let cell = layout.cell.with_tuple(Dim::In, &Id::new(&self.scop.statements[statement].name()));
        Ok(Layout { cell: self.nesting.statement(statement).on_iterations(&cell), ..layout })
    }

    /// A cell for each instance that writes, or for each group of those that must share one.
    fn by_writer(&mut self, writes: &[ReferenceId], sharing: &IndexMap<ReferenceId, Sharing>) -> Result<Plan> {
        let nesting = self.nesting;
        let mut plan = Plan::default();
        let mut owned = IndexMap::<ReferenceId, Layout>::new();
        for &write in writes {
            let cells = &nesting.references[write].cells;
            let (mut in_place, mut pieces) = (None, Vec::new());
            match sharing.get(&write) {
                None => {
                    let layout = self.layout(write)?;
                    let whole = &nesting.statement(nesting.references[write].statement).iterations;
                    let written = cells.domain();
                    let cell = if written.plain_is_equal(whole)? {
                        layout.cell.clone()
                    } else {
                        layout.cell.intersect_domain(&written)
                    };
                    pieces.push((owned.insert_full(write, layout).0, cell));
                }
                Some(Sharing::InPlace) => in_place = Some(cells.clone()),
                Some(Sharing::Exact { in_place: staying, leaders }) => {
                    in_place = (!staying.is_empty()?).then(|| cells.intersect_domain(staying));
                    for (leader, first) in leaders {
                        if !first.is_empty()? {
                            let layout = self.layout(*leader)?;
                            let cell = first.then(&layout.cell).coalesce();
                            pieces.push((owned.insert_full(*leader, layout).0, cell));
                        }
                    }
                }
                Some(Sharing::Outer { references, depth }) => {
                    let position = match owned.get_index_of(&references[0]) {
                        Some(position) => position,
                        None => owned.insert_full(references[0], self.copies(references, *depth)?).0,
                    };
                    let outer = cells.domain().identity().truncate(Dim::Out, *depth);
                    pieces.push((position, outer.flat_range_product(cells).then(&owned[position].cell)));
                }
            }
            plan.shared = plan.shared.or(sharing.contains_key(&write).then_some(write));
            plan.in_place = plan.in_place.or(in_place.as_ref().map(|_| write));
            let in_place = in_place.map(|cells| (None, cells.without_tuple(Dim::Out)));
            plan.references.insert(
                write,
                in_place.into_iter().chain(pieces.into_iter().map(|(new, cell)| (Some(new), cell))).collect(),
            );
        }
        plan.arrays = owned.into_iter().map(|(owner, layout)| NewArray { owner, sizes: layout.sizes }).collect();
        Ok(plan)
    }

    /// A copy of the array for each iteration of the outer `depth` loops: (iteration, cell) -> new cell.
    fn copies(&self, references: &[ReferenceId], depth: usize) -> Result<Layout> {
        let written = self.nesting.footprint(references.iter().copied(), depth).expect("a group has a write");
        let dynamic = self.nesting.dynamic_dims(self.scop, self.nesting.references[references[0]].array);
        Layout::keeping(&written.wrap().flatten(), |dim| dim >= depth && dynamic.contains(&(dim - depth)))
    }

    /// A cell for each instance that reads, unless some write reaches two.
    fn by_reader(&mut self, sinks: &[Sink], writes: &[ReferenceId]) -> Result<Option<Plan>> {
        let nesting = self.nesting;
        let mut plan =
            Plan { references: writes.iter().map(|&write| (write, Vec::new())).collect(), ..Plan::default() };
        let mut previous = None;
        for (read, sink) in
            sinks.iter().filter(|sink| !sink.edges.is_empty()).filter_map(|sink| Some((sink.reference?, sink)))
        {
            let layout = self.layout(read)?;
            // The reads of one instance share a cell until it writes.
            let reader = Some((nesting.references[read].statement, writes.partition_point(|&write| write < read)));
            if std::mem::replace(&mut previous, reader) != reader {
                plan.arrays.push(NewArray { owner: read, sizes: layout.sizes });
            }
            for edge in &sink.edges {
                plan.references[&edge.source]
                    .push((Some(plan.arrays.len() - 1), edge.relation.reverse().then(&layout.cell)));
            }
        }
        for pieces in plan.references.values_mut() {
            *pieces = merged(pieces.drain(..));
            for (position, (_, cell)) in pieces.iter().enumerate() {
                let mut once = cell.is_single_valued()?;
                for (_, other) in &pieces[..position] {
                    once &= cell.domain().is_disjoint(&other.domain())?;
                }
                if !once {
                    return Ok(None);
                }
            }
        }
        Ok(Some(plan))
    }
}

/// One piece for each target.
fn merged(pieces: impl IntoIterator<Item = (Target, Map)>) -> Pieces {
    let mut by_target = IndexMap::<Target, Vec<Map>>::new();
    pieces.into_iter().for_each(|(target, cell)| by_target.entry(target).or_default().push(cell));
    by_target.into_iter().filter_map(|(target, cells)| Some((target, Map::unite(cells)?))).collect()
}
