//! Plans each outermost nest of a region, and finds the storage for all the plans together.

use indexmap::IndexMap;

use super::Options;
use super::cost::{Model, Profile, Sizes};
use super::freedom::Freedom;
use super::planner::{self, Planner};
use super::transform::{self, Transformation};
use crate::contract::times::{self, Counters};
use crate::contract::{self, Schedule};
use crate::dataflow::Analysis;
use crate::isl;
use crate::scop::amount::{Amount, Estimate, Formula};
use crate::scop::tree::Node;
use crate::scop::{ReferenceId, Remark, Scop, ScopArrayInfo, Semantics, StatementId};

/// What stands in the place of one outermost nest.
pub(super) struct Plan {
    pub nodes: Vec<Node>,
    counters: IndexMap<StatementId, Counters>,
    forwards: Vec<ReferenceId>,
    /// The nest before fusion, which is what the cost function understands.
    costed: Vec<Node>,
    shareable: Amount,
}

/// The outermost nests of a region.
pub(super) struct Nests<'a> {
    pub analysis: &'a Analysis,
    options: &'a Options,
    /// For each nest.
    models: Vec<isl::Result<Model<'a>>>,
}

impl<'a> Nests<'a> {
    /// `known` holds the sizes to assume in each nest, as far as there are any.
    pub(super) fn of(analysis: &'a Analysis, options: &'a Options, semantics: Semantics, known: &[Sizes]) -> Nests<'a> {
        let (scop, flow, target) = (analysis.original(), &analysis.flow, &options.target);
        let older_compiler = Amount::factor(Formula::ScalarRecurrences, 1.0);
        let model = |(position, nest): (usize, &Node)| {
            let sizes = known.get(position).cloned().unwrap_or_else(|| vec![None; scop.parameters.len()]);
            let profile = analysis.budget.attempt(size(analysis, nest), || Profile::of(scop, flow, nest, sizes))?;
            let freedom = Freedom::new(flow, semantics.sets_errno && scop.orders_errno(nest));
            let (vectorized, older_compiler) = (Default::default(), older_compiler.clone());
            Ok(Model { scop, flow, target, semantics, profile, freedom, vectorized, older_compiler })
        };
        Nests { analysis, options, models: scop.tree().iter().enumerate().map(model).collect() }
    }

    pub(super) fn all(&self) -> std::ops::Range<usize> {
        0..self.models.len()
    }

    /// The sizes that the planner assumes in a nest.
    pub(super) fn sizes(&self, nest: usize) -> Sizes {
        let unknown = |_| vec![None; self.analysis.original().parameters.len()];
        self.models[nest].as_ref().map_or_else(unknown, |model| model.profile.sizes.clone())
    }

    fn input(&self, nest: usize) -> &'a [Node] {
        &self.analysis.original().tree()[nest..=nest]
    }

    /// The best plan for a nest, if any is better than the nest as it is.
    pub(super) fn plan(&self, nest: usize, transformations: &[Transformation]) -> isl::Result<Option<Plan>> {
        let _span = tracing::info_span!("schedule").entered();
        let (model, input) = (self.models[nest].as_ref().map_err(Clone::clone)?, self.input(nest));

        self.analysis.budget.attempt(size(self.analysis, &input[0]), || {
            let mut costed = Planner::new(model, transformations).best(input, self.options.threads);
            if model.typical(&costed) * planner::MARGIN > model.typical(input) {
                return Ok(None);
            }
            let shareable = model.note_jobs(&mut costed, &IndexMap::new());
            let nodes = if model.freedom.keeps_call_order {
                costed.clone()
            } else {
                transform::fuse::all(model, costed.clone())?
            };
            let (counters, forwards) =
                (times::counters(&model.flow.nesting, &nodes)?, transform::forward::worthwhile(model, &nodes));
            Ok(Some(Plan { nodes, counters, forwards, costed, shareable }))
        })
    }

    pub(super) fn schedule(&self, plans: &[Option<Plan>]) -> isl::Result<Schedule> {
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
    pub(super) fn version(
        &self,
        ladder: &[&[Transformation]],
        arrays: &[ScopArrayInfo],
    ) -> (Scop, Vec<Option<Plan>>, Vec<Remark>) {
        let (original, mut rungs) = (self.analysis.original(), vec![0; self.models.len()]);
        let mut causes = IndexMap::new();
        let mut next_plan = |nest: usize, causes: &mut IndexMap<usize, isl::Error>| loop {
            // A nest that has exhausted the budget once would do so again, unless it keeps its order.
            let is_exhausted = causes.get(&nest) == Some(&isl::Error::Budget);
            rungs[nest] = if is_exhausted { ladder.len().max(rungs[nest] + 1) } else { rungs[nest] + 1 };
            match self.plan(nest, ladder.get(rungs[nest] - 1)?) {
                Ok(plan) => return plan,
                Err(cause) => _ = causes.insert(nest, cause),
            }
        };
        let mut plans: Vec<_> = self.all().map(|nest| next_plan(nest, &mut causes)).collect();
        let mut folded = None;
        while plans.iter().any(Option::is_some) {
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

    /// The cycles that the values of these writes take on their way to memory and back.
    pub(super) fn round_trips(&self, writes: &[ReferenceId]) -> Amount {
        let models = || self.models.iter().flatten();
        writes.iter().filter_map(|&write| models().find_map(|model| model.round_trip(write))).sum()
    }

    /// The estimate for the region as it is.
    pub(super) fn unplanned(&self) -> Estimate {
        self.estimate(&Vec::from_iter(self.all().map(|_| None)))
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
