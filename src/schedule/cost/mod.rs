//! The one cost function: the cycles that a schedule tree takes, as an [`Amount`] in the sizes of the problem.
//!
//! It is applied to the input too, as its compiler will build it. A loop takes the longer of two times: that of the
//! instructions in it, and that of the recurrence which its iterations wait for. In
//! `for i { for j { t = t * x + a[j]; } }` each `j` waits six cycles to do the work of one. With 32 lanes of `i` inside
//! `j`, one such wait serves 32 iterations.
//!
//! A loop over strips multiplies nothing by itself: the loop over one strip, further in, counts all the iterations of
//! its source. In between, the strips are *open*, and what is paid once for each strip is multiplied by their number.

mod compiler;
mod kernel;
mod profile;
mod trips;
mod work;

use std::cell::RefCell;

pub(super) use compiler::Vectorized;
use indexmap::{IndexMap, IndexSet};
pub(super) use profile::{Profile, Stride};
pub(super) use trips::Sizes;

use super::freedom::Freedom;
use crate::Target;
use crate::dataflow::Dataflow;
use crate::scop::amount::{Amount, Operation};
use crate::scop::tree::{self, Loop, Node, Span};
use crate::scop::{LoopId, LoopKind, ReferenceId, Scop, Semantics, StatementId};

/// The part of a job's overhead that is paid even if it turns out too small to share.
const OFFER: f64 = 0.01;
/// How much of the shorter of two things that can go on at once, such as work and the wait for a recurrence, is hidden.
const OVERLAP: f64 = 0.6;
/// What storing a lane to a cell of its own costs, as a multiple of loading one.
const SCATTER: f64 = 1.8;
/// How much longer the slowest lane stays in a loop that ends on data than the average one, each time that their
/// number doubles.
const DIVERGENCE: f64 = 0.12;
/// How much more such a loop of lanes is charged, because its time depends on data that the planner cannot see.
const DOUBT: f64 = 1.2;

/// The fewest cells that make a sweep.
const SWEEP: f64 = 32.0;
/// The time of sweeps in time tiles, as a multiple of that without: if they fit in the cache anyway, and if not.
const TIME_TILES: [f64; 2] = [1.1, 0.75];

pub(super) struct Model<'a> {
    pub scop: &'a Scop,
    pub flow: &'a Dataflow,
    pub target: &'a Target,
    pub semantics: Semantics,
    pub profile: Profile,
    pub freedom: Freedom<'a>,
    /// What is known of innermost loops, by their statements.
    pub vectorized: RefCell<IndexMap<Vec<StatementId>, Vectorized>>,
    /// 1 if the compiler leaves [recurrences](Vectorized::Recurrences) scalar, as the planner assumes, and else 0.
    pub older_compiler: Amount,
}

/// What a node inherits from the loops around it.
#[derive(Clone)]
struct Place<'p> {
    /// The number of threads.
    team: &'p Amount,
    /// The open strips of each source.
    open: IndexMap<LoopId, Amount>,
    /// The innermost loop around it.
    parent: Option<LoopId>,
    /// The storage of the strips whose lanes have sunk to here.
    layout: Option<&'p Layout>,
    /// Into how many jobs the loops around cut the work of a loop of threads, and the most threads that one can use.
    fronts: Option<[Amount; 2]>,
    /// Whether the parent is a skewed loop, so that a loop over rows inside it walks along a diagonal.
    is_skewed: bool,
}

/// The references whose storage has the lanes of a loop as its last dimension.
struct Layout {
    lanes: LoopId,
    width: i64,
    references: IndexSet<ReferenceId>,
    /// What each byte of that storage costs more for being beyond the first cache.
    byte_cost: Amount,
}

impl<'p> Place<'p> {
    fn outermost(team: &'p Amount) -> Place<'p> {
        Place { team, open: IndexMap::new(), parent: None, layout: None, fronts: None, is_skewed: false }
    }

    /// `cycles` once for each of the open strips.
    fn per_strip(&self, cycles: impl Into<Amount>) -> Amount {
        self.open.values().fold(cycles.into(), |all, strips| all * strips.clone())
    }
}

impl Model<'_> {
    /// The cycles of one run of `nodes` on a team of so many threads.
    pub(super) fn cycles(&self, nodes: &[Node], team: &Amount) -> Amount {
        self.list(nodes, &Place::outermost(team))
    }

    /// What the planner compares.
    pub(super) fn typical(&self, nodes: &[Node]) -> f64 {
        self.cycles(nodes, &self.target.threads.into()).typical()
    }

    /// The same for one `part` of what a loop over strips is to hold, on one thread.
    pub(super) fn typical_in_strips(&self, strips: &Loop, width: i64, part: &Loop) -> f64 {
        self.in_strips(strips, width, &[part.clone().into()], &Place::outermost(&1.0.into())).typical()
    }

    pub(super) fn trips(&self, id: LoopId) -> Amount {
        self.profile.trips[&id].count.clone()
    }

    /// Notes on each loop of threads in `nodes` the cycles of one run, and returns those of all the runs that are long
    /// enough to share. `runs` is how often the nodes run, for each source of the loops around them.
    pub(super) fn note_jobs(&self, nodes: &mut [Node], runs: &IndexMap<LoopId, Amount>) -> Amount {
        let each = |node: &mut Node| {
            let Node::Loop(looped) = node else { return Amount::default() };
            let (source, mut runs) = (looped.source(), runs.clone());
            if looped.kind != LoopKind::Threads {
                runs.insert(source, self.iterations(looped));
                return self.note_jobs(&mut looped.body, &runs);
            }
            let all = self.cycles(&[Node::Loop(looped.clone())], &1.0.into()).whole();
            let job = runs.swap_remove(&source).map_or(all.clone(), |blocks| all.clone().over(blocks));
            looped.cycles = Some(job.clone());
            runs.into_values().fold(all * job.above(2.0 * self.target.job), |all, runs| all * runs)
        };
        nodes.iter_mut().map(each).sum()
    }

    fn iterations(&self, looped: &Loop) -> Amount {
        match (&looped.tiles, looped.counter.span) {
            // The last block of steps starts when the first has moved on by as many tiles as there are blocks.
            (Some(tiles), _) => {
                looped.body.iter().filter_map(Node::as_loop).fold(tiles.clone(), |all, it| all + self.iterations(it))
            }
            (_, Span::Strips(width)) => self.trips(looped.source()).groups(width),
            _ => self.trips(looped.source()),
        }
    }

    /// Whether all the iterations of a loop write the same cells, and those are many.
    pub(super) fn sweeps_again(&self, looped: &Loop) -> bool {
        let (nesting, info) = (&self.flow.nesting, &self.flow.nesting.loops[looped.source()]);
        let writes = || info.references.iter().filter(|&id| nesting.writes(id));
        writes().all(|id| self.profile.stride(id, info.depth) == Stride::Invariant)
            && writes().any(|id| self.profile.uses_and_cells(self.flow, id, info.depth + 1)[1].typical() >= SWEEP)
    }

    /// The cycles that the values of a write take on their way to memory and back, if it is in this nest.
    pub(super) fn round_trip(&self, write: ReferenceId) -> Option<Amount> {
        self.profile.movements.get(&write)?;
        let size = self.scop[self.flow.nesting.references[write].array].element.bytes() as f64;
        let bytes = self.profile.uses_and_cells(self.flow, write, 0)[1].clone() * size;
        // Sizes that are not known may well be large.
        let typical = (!bytes.is_constant()).then_some(1.0);
        Some(
            bytes.clone().combined(Operation::Above, self.target.cache_bytes[1].into(), typical)
                * bytes
                * self.target.round_trip,
        )
    }

    /// The cycles of a loop over the fronts of time tiles. Sweeps that do not fit in the cache gain from the tiles.
    fn tiled_in_time(&self, fronts: &Loop, tiles: &Amount, place: &Place) -> Amount {
        let (nesting, info) = (&self.flow.nesting, &self.flow.nesting.loops[fronts.source()]);
        let bytes = |references: &Vec<ReferenceId>| {
            let size = self.scop[nesting.references[references[0]].array].element.bytes() as f64;
            self.profile.uses_and_cells(self.flow, references[0], info.depth + 1)[1].clone() * size
        };
        let swept: Amount = self.flow.written(&Vec::from_iter(info.references.iter())).values().map(bytes).sum();
        // Sizes that are not known may well be large.
        let typical = (!swept.is_constant()).then_some(0.0);
        let fits = Amount::from(self.target.scratch_bytes as f64).combined(Operation::Above, swept, typical);
        let has_blocks = fronts.body[0].as_loop().is_some_and(|steps| steps.counter.span != Span::Whole);
        let fits = if has_blocks { fits } else { 1.0.into() };
        let inner = Place { fronts: Some([self.iterations(fronts), tiles.clone()]), ..place.clone() };
        self.list(&fronts.body, &inner).whole() * (fits * (TIME_TILES[0] - TIME_TILES[1]) + TIME_TILES[1])
    }

    fn list(&self, nodes: &[Node], place: &Place) -> Amount {
        let each = |node: &Node| match node {
            Node::Statement(id) => place.per_strip(self.lone_statement(*id)),
            Node::Loop(looped) if let Some(tiles) = &looped.tiles => self.tiled_in_time(looped, tiles, place),
            Node::Loop(looped) if looped.kind == LoopKind::Threads => self.shared(looped, place),
            Node::Loop(looped) => self.on_one_thread(looped, place),
        };
        nodes.iter().map(each).sum()
    }

    fn shared(&self, looped: &Loop, place: &Place) -> Amount {
        let alone = self.on_one_thread(looped, place);
        if place.team.is_constant() && place.team.typical() == 1.0 {
            return alone;
        }
        let (alone, mut iterations, mut jobs) =
            (alone.whole(), self.iterations(looped), place.per_strip(self.target.job));
        if let Some([fronts, tiles]) = place.fronts.clone() {
            (iterations, jobs) = (iterations.min(tiles), jobs * fronts);
        }
        // Sizes that are not known may well be large enough for all the threads.
        let typical = (!iterations.is_constant()).then_some(place.team.typical());
        let busy = place.team.clone().combined(Operation::Min, iterations, typical);
        let further = self.target.thread_yield;
        let divided = (alone.clone() * 10.0).over(busy * (10.0 * further) + 10.0 * (1.0 - further));
        // A job that is too small runs on one thread, so the planner charges only for offering it to the team.
        let typical =
            (!alone.is_constant()).then(|| divided.typical() + (jobs.typical() * OFFER).min(alone.typical() / 2.0));
        alone.combined(Operation::Min, divided + jobs, typical)
    }

    fn on_one_thread(&self, looped: &Loop, place: &Place) -> Amount {
        let (source, mut inner) = (looped.source(), place.clone());
        let trips = self.trips(source);
        if let Span::Strips(width) = looped.counter.span {
            return self.in_strips(looped, width, &looped.body, place);
        }
        let entries = place.per_strip(1.0);
        inner.open.shift_remove(&source);
        (inner.parent, inner.is_skewed) = (Some(source), looped.counter.numbers.is_some());
        if let Some(kernel) = self.kernel(looped) {
            return self.kernel_cycles(&kernel, place, &inner);
        }
        let [step, entry] = self.target.loop_overhead;
        let lanes_inside = place.layout.is_some_and(|layout| inner.open.contains_key(&layout.lanes));
        let wait = match self.recurrence(looped) {
            latency if latency > 0.0 && lanes_inside => latency + self.target.forwarding,
            latency => latency,
        };
        // Between two passes of the lanes, a loop that ends on its data counts those that are left.
        let step = if lanes_inside && looped.has_exit() { step + self.target.misprediction / 2.0 } else { step };
        let work = self.list(&looped.body, &inner) + inner.per_strip(step);
        let iteration = if lanes_inside && wait > 0.0 {
            let both = work.whole();
            both.clone().max(inner.per_strip(wait)) * OVERLAP + (both + inner.per_strip(wait)) * (1.0 - OVERLAP)
        } else {
            work.max(inner.per_strip(wait))
        };
        let share = match place.layout {
            Some(layout) if looped.has_exit() && lanes_inside => {
                DOUBT * (1.0 + DIVERGENCE * (layout.width as f64).log2())
            }
            _ => self.share_that_runs(looped),
        };
        iteration * trips * share + entries * entry
    }

    /// The cycles of `nodes` in a loop over strips, whose own body decides the layout of its storage.
    fn in_strips(&self, strips: &Loop, width: i64, nodes: &[Node], place: &Place) -> Amount {
        let (trips, mut inner) = (self.trips(strips.source()), place.clone());
        inner.open.insert(strips.source(), trips.clone().groups(width));
        let Some((layout, packing)) = self.layout(strips, width) else {
            return self.list(nodes, &Place { parent: Some(strips.source()), ..inner });
        };
        self.list(nodes, &Place { layout: Some(&layout), ..inner }) + packing * trips
    }

    /// What each of so many `bytes` costs more for not fitting in the caches from this `level` on.
    fn byte_cost(&self, bytes: Amount, level: usize) -> Amount {
        let levels = self.target.cache_bytes.iter().zip(self.target.byte_beyond_cache).skip(level);
        // Generated code tests the real size, so the planner needs only a reason to prefer the smaller of two.
        let chance = |capacity: f64| (0.25 + (bytes.typical() / capacity).log2() / 8.0).clamp(0.0, 1.0);
        let exceeds = |capacity: f64| bytes.clone().combined(Operation::Above, capacity.into(), Some(chance(capacity)));
        levels.map(|(&capacity, cost)| exceeds(capacity) * cost).sum()
    }

    /// Moving one element between a vector and a row of its own, when so many rows are walked at once.
    fn across_rows(&self, rows: f64) -> f64 {
        self.target.lane_access * (rows / self.target.streams).max(1.0).sqrt()
    }

    /// How often a loop runs at all: less than always if it is under a condition on data.
    fn share_that_runs(&self, looped: &Loop) -> f64 {
        let (first, nesting) = (looped.body[0].statements()[0], &self.flow.nesting);
        let Some(flag) = self.scop.statements[first].flag() else { return 1.0 };
        let inside = self.flow.references_in(flag, looped.source());
        let sources = |read| self.flow.edges_into(read).map(|edge| edge.source);
        let beside = |id: ReferenceId| nesting.statement(nesting.references[id].statement).references.iter();
        let is_condition = |read: ReferenceId| {
            let clears_itself = |write: ReferenceId| {
                self.scop.statements[nesting.references[write].statement].flag() == Some(nesting.references[read].array)
            };
            !nesting.writes(read) && !sources(read).any(clears_itself)
        };
        // A flag that the loop clears says that it has not ended. It starts as a copy of the flag around the loop.
        let reads = nesting.statement(first).references.iter().filter(|id| inside.contains(id));
        let mut starts = reads.flat_map(sources).filter(|write| !inside.contains(write));
        let is_conditional =
            inside.iter().all(|&id| !nesting.writes(id)) || starts.any(|start| beside(start).any(is_condition));
        let is_outermost = looped.body[0].as_loop().is_none_or(|inner| inner.counter.span != Span::Whole);
        if is_conditional && is_outermost { work::TAKEN } else { 1.0 }
    }

    /// The cycles that each iteration of a loop waits for the one before.
    pub(super) fn recurrence(&self, looped: &Loop) -> f64 {
        if looped.kind.is_parallel() || looped.is_forward {
            return 0.0;
        }
        let depth = self.flow.nesting.loops[looped.source()].depth;
        let own = work::recurrence(self.scop, self.flow, self.target, &looped.statements(), depth);
        // A wave also waits for the row above, through memory.
        if looped.counter.numbers.is_some() { own + 2.0 * self.target.forwarding } else { own }
    }

    /// The storage of a loop over strips whose lanes sink, and the cycles of packing for one lane.
    fn layout(&self, strips: &Loop, width: i64) -> Option<(Layout, Amount)> {
        let (lanes, nesting) = (strips.source(), &self.flow.nesting);
        let is_tile = |inner: &&Loop| inner.source() == lanes && inner.kind == LoopKind::Unrolled;
        let private = self.freedom.private(strips).filter(|_| !tree::loops(&strips.body).iter().any(is_tile))?;
        let cells = |references: &[ReferenceId]| {
            let each =
                references.iter().map(|&id| self.profile.uses_and_cells(self.flow, id, nesting.loops[lanes].depth + 1));
            each.map(|[_, cells]| cells).max_by(|a, b| a.typical().total_cmp(&b.typical())).unwrap_or_default()
        };
        let copies =
            |references: &[ReferenceId]| 1.0 + SCATTER * f64::from(references.iter().any(|&id| nesting.writes(id)));
        let packed = strips.packings.iter().map(|packing| &packing.references[..]);
        let buffers: Vec<_> =
            private.iter().map(|&array| self.flow.references_in(array, lanes)).chain(packed.clone()).collect();
        let size =
            |references: &[ReferenceId]| self.scop[nesting.references[references[0]].array].element.bytes() as f64;
        let bytes: Amount =
            buffers.iter().map(|references| cells(references) * (size(references) * width as f64)).sum();
        let byte_cost = self.byte_cost(bytes, 0);
        // References with other constant subscripts, such as the entries of a small matrix, have cells of their own.
        let all_cells = |references: &[ReferenceId]| {
            let mut fields = IndexMap::<_, Vec<_>>::new();
            references.iter().for_each(|id| fields.entry(&self.profile.movements[id].constants).or_default().push(*id));
            fields.values().map(|field| cells(field)).sum::<Amount>()
        };
        let packing = packed
            .map(|references| all_cells(references) * (copies(references) * self.across_rows(width as f64)))
            .sum();
        Some((Layout { lanes, width, references: buffers.concat().into_iter().collect(), byte_cost }, packing))
    }
}
