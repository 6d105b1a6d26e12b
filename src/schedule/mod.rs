//! Loop order, parallel loops and vector lanes, from the true dependences alone.
//!
//! One transformation does most of the work: a loop that carries no value is cut into strips, and the loop over
//! one strip sinks to the innermost level, where it becomes the lanes of a vector. With short strips that turns
//! recurrences into vector code, and with long ones it is interchange and tiling. A cost model picks the loop.

mod cost;
mod forward;
mod fuse;
mod lanes;
mod planner;
mod profile;
mod sizes;
mod tree;

use planner::Planner;
pub use sizes::analyse_for_speed;
use tree::Node;

use crate::expand::{self, Analysis, Schedule};
use crate::isl;
use crate::scop::frames::SiteId;
use crate::scop::{Remark, Scop};

/// What the schedule may use.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether loops may be shared among threads.
    pub threads: bool,
    /// The processor to plan for.
    pub target: crate::Target,
}

impl Default for Options {
    fn default() -> Options {
        Options { threads: true, target: Default::default() }
    }
}

/// A region that is rescheduled and folded.
#[derive(Clone, Debug)]
pub struct Optimized {
    /// The result. Its first arrays are those of the input, and so are its first statements, less the copies that
    /// were forwarded.
    pub scop: Scop,
    /// For each of [`Analysis::loops`], what it became, such as `threads, 16 lanes`; empty if it is as before.
    pub loops: Vec<String>,
    /// One for each loop nest that was given up.
    pub remarks: Vec<Remark>,
}

/// A fast order for the region's statements. A nest where the cost model sees no gain keeps its own.
pub fn schedule(analysis: &Analysis, options: &Options) -> Schedule {
    Plan::of(analysis, options).schedule()
}

/// [`schedule`], then [`contract`](expand::contract), except that a nest whose storage does not fold keeps its order.
pub fn optimize(analysis: &Analysis, options: &Options) -> Optimized {
    let mut plan = Plan::of(analysis, options);
    let scop = loop {
        let refusals = match expand::fold(analysis, &plan.schedule()) {
            Ok(Ok(scop)) => break scop,
            Ok(Err(refusals)) => refusals,
            Err(error) => (0..analysis.original().statements.len()).map(|id| (id, error.clone())).collect(),
        };
        if refusals.iter().filter(|(statement, cause)| plan.give_up(*statement, cause)).count() == 0 {
            plan.nests.fill_with(|| None);
            break analysis.original().clone();
        }
    };
    Optimized { scop, loops: plan.descriptions(), remarks: plan.remarks }
}

/// The new shape of one outermost nest, and the time and loop kinds of each of its statements.
struct Rescheduled {
    nodes: Vec<Node>,
    times: Vec<tree::Time>,
    forwards: Vec<SiteId>,
}

struct Plan<'a> {
    analysis: &'a Analysis,
    /// For each outermost nest.
    nests: Vec<Option<Rescheduled>>,
    remarks: Vec<Remark>,
}

impl<'a> Plan<'a> {
    fn of(analysis: &'a Analysis, options: &Options) -> Plan<'a> {
        let _span = tracing::info_span!("schedule").entered();
        let (scop, frames) = (analysis.original(), &analysis.flow.frames);
        let mut plan = Plan { analysis, nests: Vec::new(), remarks: Vec::new() };
        for nest in scop.nest() {
            let statements = nest.statements();
            let size = statements.iter().map(|&id| frames.frame(id).sites.len()).sum();
            let planned = analysis.budget.attempt(size, || {
                let mut planner = Planner::new(scop, &analysis.flow, options);
                let Some(nodes) = planner.plan(nest)? else { return Ok(None) };
                Ok(Some(Rescheduled {
                    times: tree::times(frames, &nodes)?,
                    forwards: forward::worthwhile(&planner, &nodes),
                    nodes,
                }))
            });
            plan.nests.push(planned.unwrap_or_else(|cause| {
                plan.remarks.push(remark(scop, statements[0], &cause));
                None
            }));
        }
        plan
    }

    /// Leaves the nest of `statement` as it was; `false` if it already is.
    fn give_up(&mut self, statement: usize, cause: &isl::Error) -> bool {
        let holds = |nest: &&mut Option<Rescheduled>| {
            nest.as_ref().is_some_and(|nest| nest.times.iter().any(|time| time.statement == statement))
        };
        let found = self.nests.iter_mut().find(holds).and_then(Option::take).is_some();
        self.remarks.extend(found.then(|| remark(self.analysis.original(), statement, cause)));
        found
    }

    fn schedule(&self) -> Schedule {
        let (scop, frames) = (self.analysis.original(), &self.analysis.flow.frames);
        let (mut schedule, mut position) = (Schedule::of(scop), 0);
        for (nest, rescheduled) in scop.nest().iter().zip(&self.nests) {
            let unchanged;
            let (times, count) = match rescheduled {
                Some(Rescheduled { nodes, times, forwards }) => {
                    schedule.forwards.extend(forwards);
                    nodes.iter().for_each(|node| {
                        node.visit(&mut |looped| schedule.packings.extend(looped.packings.iter().cloned()))
                    });
                    (times, nodes.len())
                }
                None => {
                    unchanged = tree::unchanged(frames, nest);
                    (&unchanged, 1)
                }
            };
            times.iter().for_each(|time| time.enter(frames, position, &mut schedule));
            position += count;
        }
        schedule.forwards.sort();
        schedule.packings.sort_by_key(|packing| packing.sites[0]);
        schedule
    }

    fn descriptions(&self) -> Vec<String> {
        let mut words = vec![Vec::new(); self.analysis.flow.frames.loops.len()];
        for node in self.nests.iter().flatten().flat_map(|nest| &nest.nodes) {
            node.visit(&mut |looped| {
                for (word, &source) in
                    looped.description().iter().flat_map(|word| looped.sources.iter().map(move |source| (word, source)))
                {
                    if !words[source].contains(word) {
                        words[source].push(word.clone());
                    }
                }
            });
        }
        words.iter().map(|words| words.join(", ")).collect()
    }
}

fn remark(scop: &Scop, statement: usize, cause: &isl::Error) -> Remark {
    Remark::at(scop.statements[statement].line, format!("this loop nest keeps its order: {cause}"))
}
