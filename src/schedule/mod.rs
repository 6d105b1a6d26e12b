//! Loop order, threads and vector lanes, from the true dependences alone.
//!
//! For each nest, the planner tries the transformations on every loop and keeps what the
//! cost function finds cheapest at typical sizes. The result carries its costs as formulas, so generated code
//! decides again at the real sizes: among this plan, one with threads alone, and the original.

mod conflicts;
mod cost;
mod describe;
mod enable;
mod freedom;
mod nests;
mod planner;
mod sizes;
mod transform;

use std::rc::Rc;

use nests::Nests;
pub use sizes::analyse_for_speed;
use transform::{LADDER, Transformation};

use crate::Target;
use crate::contract::Schedule;
use crate::dataflow::{self, Analysis};
use crate::scop::tree::{self, Node, Span};
use crate::scop::{Embedding, LoopId, LoopKind, Remark, Scop, Semantics, Threading};

/// What the schedule may use.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether loops may be shared among threads.
    pub threads: bool,
    /// The processor to plan for.
    pub target: Target,
}

impl Default for Options {
    fn default() -> Options {
        Options { threads: true, target: Target::default() }
    }
}

/// A region that is rescheduled and folded.
#[derive(Clone, Debug)]
pub struct Optimized {
    /// The result. Its first arrays are those of the input, and so are its first statements, less the copies that
    /// were forwarded. Where a loop was cut, further statements hold the later parts of those.
    pub scop: Scop,
    /// For each of [`Analysis::loops`], what it became, such as `threads, 16 lanes`; empty if it is as before.
    pub loops: Vec<String>,
    /// One for each loop nest that was given up.
    pub remarks: Vec<Remark>,
}

/// A fast order for the region's statements. A nest where the cost model sees no gain keeps its own.
pub fn schedule(analysis: &Analysis, options: &Options) -> Schedule {
    let nests = Nests::of(analysis, options, Semantics::default(), &[]);
    let plans: Vec<_> = nests.all().map(|nest| nests.plan(nest, transform::ALL).ok().flatten()).collect();
    nests.schedule(&plans).unwrap_or_else(|_| Schedule::of(analysis.original()))
}

/// [`schedule`], then [`contract`](crate::contract()), except that a nest whose storage does not fold keeps its order.
pub fn optimize(analysis: &Analysis, options: &Options) -> Optimized {
    optimize_in(analysis, options, &Embedding::default(), Effort::Full)
}

/// How far the planner goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    Full,
    /// Only to loops that are free as a whole, whose code is the simplest to generate.
    Plain,
}

/// [`optimize`] for a region that stands in a program.
pub(crate) fn optimize_in(analysis: &Analysis, options: &Options, embedding: &Embedding, effort: Effort) -> Optimized {
    let options = &Options { threads: options.threads && embedding.threading != Threading::InTeam, ..options.clone() };
    let (nests, original) = (Nests::of(analysis, options, embedding.semantics, &[]), analysis.original());
    let ladder = if effort == Effort::Full { LADDER } else { &[transform::PLAIN, transform::IN_ORDER] };
    let (scop, nodes, remarks) = versions(&nests, ladder, options, embedding);
    let words = describe::words(&nodes);
    let (scop, words) = match embedding.threading {
        Threading::Shared if !keeps_threads_and_adds_lanes(&scop, &nodes) => (original.clone(), Vec::new()),
        Threading::Shared => (scop, words),
        _ if effort == Effort::Plain => (scop, words),
        _ => enabled(&nests, options, embedding, &scop).unwrap_or((scop, words)),
    };
    let remarks = if scop.rewriting.is_some() { Vec::new() } else { remarks };
    Optimized { scop, loops: describe::by_source(words, analysis.flow.nesting.loops.len()), remarks }
}

/// The best result with its alternative, the planned nests in it, and the remarks on the others.
fn versions(
    nests: &Nests,
    ladder: &[&[Transformation]],
    options: &Options,
    embedding: &Embedding,
) -> (Scop, Vec<Node>, Vec<Remark>) {
    let (mut scop, plans, remarks) = nests.version(ladder, &nests.analysis.original().arrays);
    let nodes: Vec<_> = plans.into_iter().flatten().flat_map(|plan| plan.nodes).collect();
    // Lanes that sink need enough iterations to fill them, and room in the cache. Threads alone need neither.
    let is_sized_later = scop.estimate.as_ref().is_some_and(|estimate| !estimate.original.is_constant());
    let may_share = options.threads && embedding.threading != Threading::Shared;
    if may_share && is_sized_later && tree::loops(&nodes).into_iter().any(sinks) {
        let plainer: &[&[Transformation]] =
            if nodes.iter().any(is_split) { &[transform::UNSUNK, transform::IN_ORDER] } else { &[transform::IN_ORDER] };
        let (alternative, ..) = nests.version(plainer, &scop.arrays);
        scop.alternative = alternative.estimate.is_some().then(|| Box::new(alternative));
    }
    (scop, nodes, remarks)
}

/// The result for the region after its [enabling transformations](enable), if that is faster than the `plain` one.
fn enabled(
    nests: &Nests,
    options: &Options,
    embedding: &Embedding,
    plain: &Scop,
) -> Option<(Scop, Vec<(LoopId, String)>)> {
    let analysis = nests.analysis;
    let rewritten =
        analysis.budget.attempt(analysis.flow.nesting.references.len(), || enable::rewrite(analysis)).ok()??;
    let keep = analysis.left_alone.iter().filter_map(|remark| remark.array.clone()).collect();
    let again =
        dataflow::analyse(&rewritten.scop, &dataflow::Options { keep, only: Vec::new(), budget: analysis.budget });
    let (again, sizes) = (again.ok()?, Vec::from_iter(rewritten.nests.iter().map(|&nest| nests.sizes(nest))));
    let renewed = Nests::of(&again, options, embedding.semantics, &sizes);
    let (mut scop, nodes, _) = versions(&renewed, LADDER, options, embedding);
    // A rewrite may be all that its compiler needs.
    scop.estimate.get_or_insert_with(|| renewed.unplanned());
    let (original, traffic) = (nests.unplanned().original, nests.round_trips(&rewritten.cached));
    let least =
        plain.estimate.as_ref().map_or(original.typical(), |estimate| estimate.time.typical()) + traffic.typical();
    let original = original + traffic;
    if scop.estimate.as_ref()?.time.typical() * planner::MARGIN > least {
        return None;
    }
    let (rewriting, mut version) = (Rc::new(rewritten.rewriting), Some(&mut scop));
    while let Some(each) = version {
        each.rewriting = Some(rewriting.clone());
        each.estimate.as_mut()?.original = original.clone();
        version = each.alternative.as_deref_mut();
    }
    let planned = describe::words(&nodes).into_iter().filter_map(|(id, word)| Some((rewritten.loops[id.0]?, word)));
    Some((scop, rewritten.words.into_iter().chain(planned).collect()))
}

/// Whether a nest is a serial loop over blocks, whose stages may have threads.
fn is_split(nest: &Node) -> bool {
    nest.as_loop()
        .is_some_and(|blocks| blocks.kind == LoopKind::Serial && matches!(blocks.counter.span, Span::Strips(_)))
}

/// Whether a loop is over strips that have sunk into a loop of the input.
fn sinks(looped: &tree::Loop) -> bool {
    let is_around = |inner: &&tree::Loop| inner.counter.span == Span::Whole && inner.kind != LoopKind::Unrolled;
    matches!(looped.counter.span, Span::Strips(_)) && tree::loops(&looped.body).iter().any(is_around)
}

/// Whether a result gains anything over the threads that the author has given to its outermost loops.
fn keeps_threads_and_adds_lanes(scop: &Scop, planned: &[Node]) -> bool {
    let has_threads = |node: &Node| {
        let loops = tree::loops(std::slice::from_ref(node));
        // The stages of a split loop have the threads in its place.
        let is_outermost = |it: &&&tree::Loop| it.counter.sources == loops[0].counter.sources;
        loops.is_empty() || loops.iter().filter(is_outermost).any(|it| it.kind == LoopKind::Threads)
    };
    let has_lanes = |looped: &tree::Loop| looped.kind == LoopKind::Lanes && !looped.is_innermost() || sinks(looped);
    scop.tree().iter().all(has_threads) && tree::loops(planned).into_iter().any(has_lanes)
}
