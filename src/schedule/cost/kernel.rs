//! The cycles of a *kernel*: a loop that is innermost once its short constant loops are written out.

use indexmap::IndexSet;

use super::profile::Movement;
use super::{Model, OVERLAP, Place, SCATTER, Stride, Vectorized};
use crate::scop::amount::{Amount, Operation};
use crate::scop::tree::{Loop, Node, Span};
use crate::scop::{LoopId, LoopKind, ReferenceId, StatementId};

/// The most statement instances that a compiler makes by unrolling without being asked.
const COMPILER_UNROLLS: f64 = 24.0;

/// The most cells in a row that the prefetcher steps over.
const SHORT_ROW: i64 = 64;
/// The most cells in a row that compilers treat as the fields of a record.
const RECORD: i64 = 4;
/// The trips from which the planner charges a loop in strips in full for its last, ragged one.
const LONG: f64 = 256.0;

pub(super) struct Kernel<'k> {
    looped: &'k Loop,
    /// In order, each with the written-out loops around it and their trip counts.
    statements: Vec<(StatementId, Vec<(LoopId, f64)>)>,
}

/// One reference of a kernel.
struct Traffic {
    id: ReferenceId,
    /// How often it is made in one iteration.
    count: f64,
    stride: Stride,
    /// Whether its storage is new, and laid out by the lanes.
    is_laid_out: bool,
    /// Whether it is of a scalar that goes from one stage of an outer loop to another, through a large buffer.
    is_handed_on: bool,
    bytes: f64,
}

impl Model<'_> {
    pub(super) fn kernel<'k>(&self, looped: &'k Loop) -> Option<Kernel<'k>> {
        let mut kernel = Kernel { looped, statements: Vec::new() };
        let is_asked = self.write_out(&looped.body, &[], &mut kernel)?;
        (is_asked || kernel.instances().map(|(_, copies)| copies).sum::<f64>() <= COMPILER_UNROLLS).then_some(kernel)
    }

    /// Adds the statements in `nodes`. Returns whether all the loops there are marked to be unrolled.
    fn write_out(&self, nodes: &[Node], around: &[(LoopId, f64)], kernel: &mut Kernel) -> Option<bool> {
        let mut is_asked = true;
        for node in nodes {
            let inner = match node {
                Node::Statement(id) => {
                    kernel.statements.push((*id, around.to_vec()));
                    continue;
                }
                Node::Loop(inner) => inner,
            };
            let trips = &self.profile.trips[&inner.source()];
            let copies = match (inner.kind, inner.counter.span) {
                (LoopKind::Unrolled, Span::Strip(width)) => width as f64,
                (LoopKind::Unrolled, _) => trips.count.typical(),
                // A statement at the edge of a wave runs once for each row, which is next to nothing.
                (LoopKind::Serial, Span::Strip(_)) if kernel.looped.counter.numbers.is_some() && !inner.is_forward => {
                    continue;
                }
                (LoopKind::Serial, Span::Whole) if trips.bound.is_some() && !inner.has_exit() => trips.count.typical(),
                _ => return None,
            };
            let around = [around, &[(inner.source(), copies)]].concat();
            is_asked &= self.write_out(&inner.body, &around, kernel)? && inner.kind == LoopKind::Unrolled;
        }
        Some(is_asked)
    }

    /// A statement that is in no kernel.
    pub(super) fn lone_statement(&self, id: StatementId) -> f64 {
        let references = self.flow.nesting.statement(id).references.iter();
        let in_memory = references.filter(|&id| self.scop[self.flow.nesting.references[id].array].rank() > 0);
        self.profile.work[&id].scalar(self.target).iter().sum::<f64>()
            + in_memory.count() as f64 * self.target.access[0]
    }

    /// `outside` is the kernel's place, and `inside` that of its body.
    pub(super) fn kernel_cycles(&self, kernel: &Kernel, outside: &Place, inside: &Place) -> Amount {
        let (looped, target, mut inside) = (kernel.looped, self.target, inside.clone());
        let (trips, traffic) = (self.trips(looped.source()), self.traffic(kernel, outside));
        // A strip of another loop that is written out here stands for all of that loop's iterations.
        let mut repeats = Amount::from(1.0);
        for (source, copies) in kernel.statements.iter().flat_map(|(_, around)| around) {
            if inside.open.shift_remove(source).is_some() {
                repeats = repeats * self.trips(*source) * (1.0 / copies);
            }
        }
        let (repeats, entries) = (inside.per_strip(repeats), outside.per_strip(1.0));
        let beyond_cache = self.beyond_cache(&traffic, outside);
        let scalar = self.scalar_iteration(kernel, &traffic);
        let vector = self
            .lanes_of(kernel)
            .map(|(lanes, how)| (lanes, how, self.vector_iteration(kernel, &traffic, lanes, outside)));
        // A statement at the edge of a wave runs in one of its rows at most.
        let depth = self.flow.nesting.loops[looped.source()].depth;
        if outside.is_skewed && self.flow.nesting.statement(kernel.statements[0].0).loops.len() == depth + 1 {
            return entries * target.loop_overhead[0];
        }
        let cycles = match vector {
            Some((lanes, how, vector)) if looped.kind == LoopKind::Lanes || vector < scalar => {
                // The last iterations do not fill a vector, and the last strip is of no constant length.
                let is_even = trips.is_constant() && trips.typical() % lanes == 0.0;
                let ragged = trips.clone().min(lanes.min(8.0) / 2.0) * scalar + target.ragged_loop;
                // Under a triangular loop the lanes start elsewhere in each pass, so they wait for the stores of the last one.
                let is_shifting = outside.parent.is_some_and(|parent| {
                    self.flow.nesting.loops[parent].depth > depth && !self.profile.trips[&parent].is_rectangular
                });
                let ragged = if is_shifting { ragged * 2.0 + 4.0 * target.forwarding } else { ragged };
                // An inner loop that is cut into strips may well be longer than it is taken to be.
                let is_cut =
                    matches!(looped.counter.span, Span::Strip(_)) && !trips.is_constant() && outside.layout.is_some();
                let ragged = if is_cut {
                    ragged.clone().combined(
                        Operation::Max,
                        1.0.into(),
                        Some(ragged.typical() * trips.typical().clamp(1.0, LONG) / LONG),
                    )
                } else {
                    ragged
                };
                let missed = if how == Vectorized::Recurrences {
                    self.older_compiler.clone() * (scalar - vector)
                } else {
                    Amount::default()
                };
                (beyond_cache + vector + missed) * trips + if is_even { Amount::default() } else { ragged }
            }
            _ => {
                let instructions: f64 =
                    kernel.instances().map(|(id, copies)| copies * (self.profile.work[&id].instructions() + 1.0)).sum();
                // The end of a loop on data is not foreseen, so the next run of it cannot start early.
                let (overlap, exit) =
                    if looped.has_exit() { (0.0, target.misprediction) } else { (target.window / instructions, 0.0) };
                let waiting = trips.clone().excess(overlap) * self.recurrence(looped);
                ((beyond_cache + scalar) * trips).max(waiting) + exit
            }
        };
        let is_constant = looped.counter.span != Span::Whole || self.trips(looped.source()).is_constant();
        let entry = self.new_rows(kernel, &traffic, outside) + if is_constant { 0.0 } else { target.loop_overhead[1] };
        cycles * repeats * self.share_that_runs(looped) + entries * entry
    }

    fn traffic(&self, kernel: &Kernel, place: &Place) -> Vec<Traffic> {
        let (nesting, source) = (&self.flow.nesting, kernel.looped.source());
        let (depth, own) = (nesting.loops[source].depth, nesting.references_in(&kernel.looped.statements()));
        // A value that goes to or comes from another loop in the same iteration of this one needs a cell for each.
        let leaves = |id: ReferenceId| {
            let is_elsewhere = |other: ReferenceId| own.binary_search(&other).is_err();
            let is_within = |edge: &&crate::dataflow::Edge| edge.shared + usize::from(edge.carried) > depth;
            self.flow.sinks_at(id).any(|sink| {
                let mut edges = sink.edges.iter().filter(is_within);
                edges.any(|edge| {
                    if edge.source == id {
                        sink.reference.is_some_and(is_elsewhere)
                    } else {
                        !nesting.writes(id) && is_elsewhere(edge.source)
                    }
                })
            })
        };
        let is_new =
            |id: &ReferenceId| self.profile.movements[id].repeats.is_none_or(|it| own.binary_search(&it).is_err());
        let mut all = Vec::new();
        for (statement, around) in &kernel.statements {
            for id in nesting.statement(*statement).references.iter().filter(is_new) {
                let is_diagonal =
                    kernel.looped.counter.numbers.is_some() && self.profile.stride(id, depth) != Stride::Invariant;
                let moves = |inner: &LoopId| {
                    is_diagonal || self.profile.stride(id, nesting.loops[*inner].depth) != Stride::Invariant
                };
                let layout = place.layout.filter(|layout| layout.references.contains(&id));
                let array = &self.scop[nesting.references[id].array];
                let columns = (place.is_skewed && nesting.around(id).len() > depth + 1)
                    .then(|| self.profile.stride(id, depth + 1));
                let own = match (self.profile.stride(id, depth), columns) {
                    (Stride::Unit, Some(Stride::Unit)) => Stride::Far,
                    (Stride::Invariant, Some(_)) if array.rank() == 0 && nesting.writes(id) => Stride::Unit,
                    (own, columns) => own.max(columns.unwrap_or(own)),
                };
                let stride = match (own, layout) {
                    (Stride::Random, _) => Stride::Random,
                    (Stride::Invariant, _) if leaves(id) => Stride::Unit,
                    (Stride::Invariant, _) if array.rank() == 0 => Stride::Invariant,
                    (_, Some(layout)) if layout.lanes == source => Stride::Unit,
                    (Stride::Unit, Some(_)) => Stride::Far,
                    (stride, _) => stride,
                };
                let count = around.iter().filter(|(inner, _)| moves(inner)).map(|(_, copies)| copies).product();
                all.push(Traffic {
                    id,
                    count,
                    stride,
                    is_laid_out: layout.is_some(),
                    is_handed_on: array.rank() == 0 && kernel.looped.counter.span == Span::Whole && leaves(id),
                    bytes: array.element.bytes() as f64,
                });
            }
        }
        all
    }

    /// What one iteration pays for data that it uses again, but that does not stay in the first cache until then.
    fn beyond_cache(&self, traffic: &[Traffic], place: &Place) -> Amount {
        let nesting = &self.flow.nesting;
        let stays = |id| {
            place.parent.is_some_and(|parent| self.profile.stride(id, nesting.loops[parent].depth) == Stride::Invariant)
        };
        let (mut all, mut swept) = (Amount::default(), IndexSet::new());
        for it in traffic.iter().filter(|it| it.stride != Stride::Invariant) {
            if it.is_handed_on {
                all = all + it.count * self.target.miss / 2.0;
            } else if let Some(layout) = place.layout.filter(|_| it.is_laid_out) {
                all = all + layout.byte_cost.clone() * if stays(it.id) { 0.0 } else { it.count * it.bytes };
            } else if it.stride == Stride::Unit && swept.insert(nesting.references[it.id].array) {
                let again = (0..nesting.around(it.id).len())
                    .rfind(|&depth| self.profile.stride(it.id, depth) == Stride::Invariant);
                let cells = again.map(|depth| self.profile.uses_and_cells(self.flow, it.id, depth + 1)[1].clone());
                all = all
                    + cells
                        .map_or(Amount::default(), |cells| self.byte_cost(cells * it.bytes, 1) * (it.count * it.bytes));
            }
        }
        all
    }

    fn scalar_iteration(&self, kernel: &Kernel, traffic: &[Traffic]) -> f64 {
        let is_long = self.trips(kernel.looped.source()).typical() > 2.0 * self.target.streams;
        let access = |it: &Traffic| match it.stride {
            Stride::Invariant => 0.0,
            Stride::Far
                if is_long
                    && kernel.statements.iter().all(|(_, around)| around.is_empty())
                    && self.is_row_apart(it.id, kernel) =>
            {
                self.target.miss
            }
            _ => self.target.access[0],
        };
        let memory: f64 = traffic.iter().map(|it| it.count * access(it)).sum();
        let [divider, arithmetic] = kernel.total(|id| self.profile.work[&id].scalar(self.target));
        divider.max(arithmetic + memory + self.target.loop_overhead[0])
    }

    /// Whether a reference that moves far misses the cache: it goes to another row, and rows are too long for the
    /// processor to fetch them ahead.
    fn is_row_apart(&self, id: ReferenceId, kernel: &Kernel) -> bool {
        kernel.looped.counter.span == Span::Whole && self.leaves_rows_longer_than(SHORT_ROW, id, kernel)
    }

    /// Whether it moves over every second cell or the like, which compilers load as whole vectors and shuffle.
    fn is_interleaved(&self, id: ReferenceId, kernel: &Kernel) -> bool {
        !self.leaves_rows_longer_than(RECORD, id, kernel)
            && !self.profile.movements[&id].changes_plane[self.flow.nesting.loops[kernel.looped.source()].depth]
    }

    fn leaves_rows_longer_than(&self, most: i64, id: ReferenceId, kernel: &Kernel) -> bool {
        let sizes = &self.scop[self.flow.nesting.references[id].array].sizes;
        let is_short =
            |size: &crate::isl::PwAff| size.as_constant().is_ok_and(|cells| cells.is_some_and(|cells| cells <= most));
        self.profile.movements[&id].changes_row[self.flow.nesting.loops[kernel.looped.source()].depth]
            && !sizes[sizes.len() - 1].as_ref().is_some_and(is_short)
    }

    /// The lanes of its vectors, if it is marked for them or its compiler finds them.
    fn lanes_of(&self, kernel: &Kernel) -> Option<(f64, Vectorized)> {
        let (looped, work) = (kernel.looped, || kernel.instances().map(|(id, _)| &self.profile.work[&id]));
        let keeps_roots = self.semantics.sets_errno
            && (looped.kind != LoopKind::Lanes || looped.counter.span == Span::Whole || self.freedom.keeps_call_order);
        if looped.has_exit() || work().any(|work| work.has_calls() || (keeps_roots && work.has_root)) {
            return None;
        }
        let lanes = |bytes: Option<u64>| {
            let width = if let Span::Strip(width) = looped.counter.span { width } else { i64::MAX };
            let bound = self.profile.trips[&looped.source()].bound.unwrap_or(i64::MAX);
            Some(self.target.lanes(bytes?).min(1 << width.min(bound).max(1).ilog2()) as f64)
        };
        let is_simple =
            |private: Vec<_>| private.iter().all(|&array| self.scop[array].rank() == 0 || !looped.is_innermost());
        let how = match () {
            () if looped.counter.numbers.is_some() => Vectorized::Never,
            () if looped.kind == LoopKind::Lanes || looped.is_forward => Vectorized::Forward,
            () if self.freedom.private(looped).is_some_and(is_simple) => Vectorized::Forward,
            () => self.vectorized(looped.source(), looped.statements()),
        };
        let bytes = match how {
            Vectorized::Never => None,
            // Compilers have special instructions for sums of narrow integers.
            Vectorized::Reductions => work().map(|work| work.bytes[0]).min(),
            Vectorized::Forward | Vectorized::Recurrences => work().map(|work| work.bytes[1]).max(),
        };
        Some((lanes(bytes)?, how))
    }

    fn vector_iteration(&self, kernel: &Kernel, traffic: &[Traffic], lanes: f64, place: &Place) -> f64 {
        let (target, nesting) = (self.target, &self.flow.nesting);
        let width = if let Span::Strip(width) = kernel.looped.counter.span { width as f64 } else { lanes };
        let along = |id| place.parent.map(|parent| self.profile.stride(id, nesting.loops[parent].depth));
        let is_sunk = place.layout.is_some_and(|layout| layout.lanes == kernel.looped.source());
        // In `a[i + k][…]` each lane comes to a row just after its neighbour, who has brought it into the cache.
        let shares_rows = |id| {
            let Movement { changes_row, changes_plane, .. } = &self.profile.movements[&id];
            let picks_row = |source: LoopId| {
                changes_row[nesting.loops[source].depth] && !changes_plane[nesting.loops[source].depth]
            };
            picks_row(kernel.looped.source()) && place.parent.is_some_and(picks_row)
        };
        let stays = |it: &&Traffic| is_sunk && it.stride == Stride::Unit && along(it.id) == Some(Stride::Invariant);
        // A sum counts twice, as a load and a store, and a quarter of the registers hold what is being computed.
        let wanted = traffic.iter().filter(stays).map(|it| it.count).sum::<f64>() * width / lanes;
        let spilled = (2.0 * (1.0 - 1.5 * target.vector_registers as f64 / wanted)).clamp(0.0, 1.0);
        let is_uniform =
            |id| self.profile.is_uniform(self.scop, self.flow, id, nesting.loops[kernel.looped.source()].depth);
        let no_vectors = || 1.2 * self.scalar_iteration(kernel, traffic) + target.lane_access;
        let mut memory = 0.0;
        for it in traffic {
            let statement = nesting.references[it.id].statement;
            let is_unswitched = || is_uniform(statement) && self.scop.statements[statement].guard().is_none();
            let is_masked = self.profile.is_masked(it.id)
                && !is_unswitched()
                && !it.is_laid_out
                && self.scop[nesting.references[it.id].array].rank() > 0;
            // Stores that are scattered have no vector form, and each row of a table takes a load of its own.
            let tables = self.scop[nesting.references[it.id].array].tables.min(1) as f64;
            let apart = tables + if nesting.writes(it.id) { SCATTER } else { 1.0 };
            memory += it.count
                * match it.stride {
                    // Compilers make no vector code of these.
                    Stride::Random if nesting.writes(it.id) && self.profile.is_masked(it.id) => return no_vectors(),
                    Stride::Far | Stride::Random
                        if is_masked
                            && (nesting.writes(it.id) || self.scop[nesting.references[it.id].array].tables > 1) =>
                    {
                        return no_vectors();
                    }
                    Stride::Unit | Stride::Far | Stride::Random if is_masked && !target.has_masks => {
                        return 1.2 * self.scalar_iteration(kernel, traffic);
                    }
                    Stride::Far | Stride::Random if is_masked => 2.0 * target.lane_access,
                    // Lanes blend what they store to a temporary, where a compiler must store under a mask.
                    Stride::Unit
                        if is_masked
                            && nesting.writes(it.id)
                            && (kernel.looped.kind != LoopKind::Lanes
                                || self.scop[nesting.references[it.id].array].live_out) =>
                    {
                        target.masked_store / lanes
                    }
                    Stride::Invariant if is_sunk => target.access[0] / width,
                    Stride::Invariant => 0.0,
                    Stride::Unit if stays(&it) => spilled * target.access[1] / lanes,
                    Stride::Unit => target.access[1] / lanes,
                    Stride::Far if is_sunk && shares_rows(it.id) => apart * target.lane_access,
                    Stride::Far if is_sunk && along(it.id) == Some(Stride::Far) => target.miss,
                    Stride::Far if is_sunk && along(it.id) == Some(Stride::Unit) => apart * self.across_rows(width),
                    Stride::Far if self.is_row_apart(it.id, kernel) && kernel.looped.is_innermost() => target.miss,
                    Stride::Far if self.is_interleaved(it.id, kernel) => target.lane_access / 2.0,
                    Stride::Far => apart * target.lane_access,
                    Stride::Random => 1.5 * target.lane_access,
                };
        }
        // Vector arithmetic and memory have units of their own, which work side by side as far as they can.
        let [divider, arithmetic] = kernel.total(|id| self.profile.work[&id].vector(target, lanes, is_uniform(id)));
        divider.max(arithmetic + memory - OVERLAP * arithmetic.min(memory) + target.loop_overhead[0] / lanes)
    }

    /// What a strip pays for the rows that it jumps to each time round the loop outside.
    fn new_rows(&self, kernel: &Kernel, traffic: &[Traffic], place: &Place) -> f64 {
        let Some(parent) = place.parent.filter(|_| kernel.looped.counter.span != Span::Whole) else { return 0.0 };
        let jumps = |it: &&Traffic| {
            let along = self.profile.stride(it.id, self.flow.nesting.loops[parent].depth);
            let [uses, cells] = self.profile.uses_and_cells(
                self.flow,
                it.id,
                self.flow.nesting.loops[kernel.looped.source()].depth + 1,
            );
            it.stride == Stride::Unit && !it.is_laid_out && along == Stride::Far && uses.typical() == cells.typical()
        };
        let sunk = self.flow.nesting.loops[parent].depth > self.flow.nesting.loops[kernel.looped.source()].depth;
        traffic.iter().filter(jumps).filter(|_| sunk).map(|it| it.count * self.target.new_row).sum()
    }
}

impl Kernel<'_> {
    /// Each statement, with its instances in one iteration.
    fn instances(&self) -> impl Iterator<Item = (StatementId, f64)> {
        self.statements.iter().map(|(id, around)| (*id, around.iter().map(|(_, copies)| copies).product()))
    }

    /// The cycles of one iteration's arithmetic: of the divider, which works beside all else, and of the rest.
    fn total(&self, work: impl Fn(StatementId) -> [f64; 2]) -> [f64; 2] {
        [0, 1].map(|unit| self.instances().map(|(id, copies)| copies * work(id)[unit]).sum())
    }
}
