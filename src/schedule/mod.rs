//! Loop order, threads and vector lanes, from the true dependences alone.
//!
//! For each nest, the [planner](planner) tries the [transformations](transform) on every loop and keeps what the
//! [cost function](cost) finds cheapest at typical sizes. The result carries its costs as formulas, so generated code
//! decides again at the real sizes: among this plan, one with threads alone, and the original.

mod cost;
mod describe;
mod freedom;
mod planner;
mod sizes;
mod transform;

use cost::{Model, Profile};
use freedom::Freedom;
use indexmap::IndexMap;
use planner::Planner;
pub use sizes::analyse_for_speed;
use transform::Transformation;

use crate::Target;
use crate::contract::times::{self, Counters};
use crate::contract::{self, Schedule};
use crate::dataflow::Analysis;
use crate::isl;
use crate::scop::amount::{Amount, Estimate, Formula};
use crate::scop::tree::{self, Node, Span};
use crate::scop::{Embedding, LoopKind, ReferenceId, Remark, Scop, ScopArrayInfo, Semantics, StatementId, Threading};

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
    /// were forwarded.
    pub scop: Scop,
    /// For each of [`Analysis::loops`], what it became, such as `threads, 16 lanes`; empty if it is as before.
    pub loops: Vec<String>,
    /// One for each loop nest that was given up.
    pub remarks: Vec<Remark>,
}

/// A fast order for the region's statements. A nest where the cost model sees no gain keeps its own.
pub fn schedule(analysis: &Analysis, options: &Options) -> Schedule {
    let nests = Nests::of(analysis, options, Semantics::default());
    let plans: Vec<_> = nests.all().map(|nest| nests.plan(nest, nests.ladder()[0]).ok().flatten()).collect();
    nests.schedule(&plans).unwrap_or_else(|_| Schedule::of(analysis.original()))
}

/// [`schedule`], then [`contract`](crate::contract()), except that a nest whose storage does not fold keeps its order.
pub fn optimize(analysis: &Analysis, options: &Options) -> Optimized {
    optimize_in(analysis, options, &Embedding::default())
}

/// [`optimize`] for a region that stands in a program.
pub(crate) fn optimize_in(analysis: &Analysis, options: &Options, embedding: &Embedding) -> Optimized {
    let options = &Options { threads: options.threads && embedding.threading != Threading::InTeam, ..options.clone() };
    let (nests, original) = (Nests::of(analysis, options, embedding.semantics), analysis.original());
    let (mut scop, plans, remarks) = nests.version(nests.ladder(), &original.arrays);
    let mut nodes: Vec<_> = plans.into_iter().flatten().flat_map(|plan| plan.nodes).collect();
    // Lanes that sink need enough iterations to fill them, and room in the cache. Threads alone need neither.
    let sinks = |looped: &&tree::Loop| {
        let is_strips = matches!(looped.counter.span, Span::Strips(_));
        is_strips
            && tree::loops(&looped.body)
                .iter()
                .any(|inner| inner.counter.span == Span::Whole && inner.kind != LoopKind::Unrolled)
    };
    let is_sized_later = scop.estimate.as_ref().is_some_and(|estimate| !estimate.original.is_constant());
    let has_threads = |node: &Node| node.as_loop().is_none_or(|looped| looped.kind == LoopKind::Threads);
    let has_lanes = |looped: &&tree::Loop| looped.kind == LoopKind::Lanes && !looped.is_innermost() || sinks(looped);
    if embedding.threading == Threading::Shared {
        // The author's threads must stay, and are no gain.
        if !(scop.tree().iter().all(has_threads) && tree::loops(&nodes).iter().any(has_lanes)) {
            (scop, nodes) = (original.clone(), Vec::new());
        }
    } else if options.threads && is_sized_later && tree::loops(&nodes).iter().any(sinks) {
        let (alternative, ..) = nests.version(&[transform::IN_ORDER], &scop.arrays);
        scop.alternative = alternative.estimate.is_some().then(|| Box::new(alternative));
    }
    Optimized { scop, loops: describe::by_source(&nodes, analysis.flow.nesting.loops.len()), remarks }
}

/// What stands in the place of one outermost nest.
struct Plan {
    nodes: Vec<Node>,
    counters: IndexMap<StatementId, Counters>,
    forwards: Vec<ReferenceId>,
    /// The nest before fusion, which is what the cost function understands.
    costed: Vec<Node>,
    shareable: Amount,
}

/// The outermost nests of a region.
struct Nests<'a> {
    analysis: &'a Analysis,
    options: &'a Options,
    /// For each nest.
    models: Vec<isl::Result<Model<'a>>>,
    keeps_call_order: bool,
}

impl<'a> Nests<'a> {
    fn of(analysis: &'a Analysis, options: &'a Options, semantics: Semantics) -> Nests<'a> {
        let (scop, flow, target) = (analysis.original(), &analysis.flow, &options.target);
        let keeps_call_order = semantics.sets_errno && scop.orders_errno();
        let model = |nest| {
            let profile = analysis.budget.attempt(size(analysis, nest), || Profile::of(scop, flow, nest))?;
            Ok(Model { scop, flow, target, semantics, profile, freedom: Freedom::new(flow, keeps_call_order) })
        };
        Nests { analysis, options, models: scop.tree().iter().map(model).collect(), keeps_call_order }
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.models.len()
    }

    fn input(&self, nest: usize) -> &'a [Node] {
        &self.analysis.original().tree()[nest..=nest]
    }

    /// The sets of transformations to try in turn, until the storage of a plan folds.
    fn ladder(&self) -> &'static [&'static [Transformation]] {
        if self.keeps_call_order {
            &[transform::IN_ORDER]
        } else {
            &[transform::ALL, transform::CAUTIOUS, transform::PLAIN, transform::IN_ORDER]
        }
    }

    /// The best plan for a nest, if any is better than the nest as it is.
    fn plan(&self, nest: usize, transformations: &[Transformation]) -> isl::Result<Option<Plan>> {
        let _span = tracing::info_span!("schedule").entered();
        let (model, input) = (self.models[nest].as_ref().map_err(Clone::clone)?, self.input(nest));
        self.analysis.budget.attempt(size(self.analysis, &input[0]), || {
            let mut costed = Planner::new(model, transformations).best(input, self.options.threads);
            if model.typical(&costed) * planner::MARGIN > model.typical(input) {
                return Ok(None);
            }
            let shareable = model.note_jobs(&mut costed, &IndexMap::new());
            let nodes = transform::fuse::all(model.scop, model.flow, costed.clone())?;
            let (counters, forwards) =
                (times::counters(&model.flow.nesting, &nodes)?, transform::forward::worthwhile(model, &nodes));
            Ok(Some(Plan { nodes, counters, forwards, costed, shareable }))
        })
    }

    fn schedule(&self, plans: &[Option<Plan>]) -> isl::Result<Schedule> {
        let (mut tree, mut counters, mut forwards) = (Vec::new(), IndexMap::new(), Vec::new());
        for (nest, plan) in plans.iter().enumerate() {
            tree.extend_from_slice(plan.as_ref().map_or(self.input(nest), |plan| &plan.nodes));
            forwards.extend(plan.iter().flat_map(|plan| &plan.forwards));
            counters.extend(match plan {
                Some(plan) => plan.counters.clone(),
                None => times::counters(&self.analysis.flow.nesting, self.input(nest))?,
            });
        }
        Ok(Schedule::of_tree(self.analysis.original(), tree, counters, forwards))
    }

    /// Plans and folds every nest, each with the first set of transformations in `ladder` that works for it. The new
    /// arrays follow `arrays`.
    fn version(
        &self,
        ladder: &[&[Transformation]],
        arrays: &[ScopArrayInfo],
    ) -> (Scop, Vec<Option<Plan>>, Vec<Remark>) {
        let (original, mut rungs) = (self.analysis.original(), vec![0; self.models.len()]);
        let mut causes = IndexMap::new();
        let mut next_plan = |nest: usize, causes: &mut IndexMap<usize, isl::Error>| {
            rungs[nest] += 1;
            let planned = self.plan(nest, ladder.get(rungs[nest] - 1)?);
            planned.map_err(|cause| causes.insert(nest, cause)).ok()?
        };
        let mut plans: Vec<_> = self.all().map(|nest| next_plan(nest, &mut causes)).collect();
        let mut folded = None;
        while folded.is_none() && plans.iter().any(Option::is_some) {
            let attempt =
                self.schedule(&plans).map_err(Into::into).and_then(|it| contract::fold(self.analysis, &it, arrays));
            let planned = self.all().filter(|&nest| plans[nest].is_some());
            let refused: Vec<_> = match attempt {
                Ok(Ok(scop)) => {
                    folded = Some(scop);
                    break;
                }
                Ok(Err(refusals)) => {
                    let cause = |nest: usize| {
                        let counters = &plans[nest].as_ref()?.counters;
                        Some((nest, refusals.iter().find(|refusal| counters.contains_key(&refusal.0))?.1.clone()))
                    };
                    planned.filter_map(cause).collect()
                }
                Err(invalid) => planned.map(|nest| (nest, isl::Error::Invalid(invalid.cause.clone()))).collect(),
            };
            if refused.is_empty() {
                plans.fill_with(|| None);
            }
            for (nest, cause) in refused {
                causes.insert(nest, cause);
                plans[nest] = next_plan(nest, &mut causes);
            }
        }
        let remark = |(nest, cause): (usize, isl::Error)| {
            let line = original.statements[self.input(nest)[0].statements()[0]].line;
            plans[nest].is_none().then(|| Remark::at(line, format!("this loop nest keeps its order: {cause}")))
        };
        let remarks = causes.into_iter().filter_map(remark).collect();
        let Some(mut scop) = folded else { return (original.clone(), plans, remarks) };
        scop.estimate = Some(self.estimate(&plans));
        (scop, plans, remarks)
    }

    fn estimate(&self, plans: &[Option<Plan>]) -> Estimate {
        let shareable: Amount = plans.iter().flatten().map(|plan| plan.shareable.clone()).sum();
        let team = Amount::factor(Formula::Team(shareable.clone()), self.options.target.threads);
        let (mut original, mut time) = (Amount::default(), Amount::from(self.options.target.entry));
        for (nest, model) in self.all().filter_map(|nest| Some((nest, self.models[nest].as_ref().ok()?))) {
            let before = model.cycles(self.input(nest), &1.0.into());
            time = time
                + plans[nest]
                    .as_ref()
                    .map_or(before.clone(), |plan| model.cycles(&plan.costed, &team) * planner::MARGIN);
            original = original + before;
        }
        Estimate { original, time, shareable, target: self.options.target.clone() }
    }
}

/// The references in a nest, by which its budget grows.
fn size(analysis: &Analysis, nest: &Node) -> usize {
    nest.statements().iter().map(|&id| analysis.flow.nesting.statement(id).references.len()).sum()
}
