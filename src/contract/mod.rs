//! Folds expanded storage back to what a schedule needs (after Lefebvre and Feautrier, "Automatic storage
//! management for parallel programs", 1998).
//!
//! Take `for i { t = 0; for j { t += A[i][j]; } B[i] = t; }`, with `i` cut into strips of eight lanes that sink into `j`.
//!
//! 1. Only the *parts* of the region whose order changed are looked at (`order.rs`). Here that is the whole nest.
//! 2. An array stays in place if the schedule keeps the order of all accesses to each cell. `A` and `B` do. `t` does not,
//!    because eight iterations of `i` now take turns at it.
//! 3. The references to `t` that values connect form a *web* (`part.rs`), which gets a buffer. No value leaves a strip, so
//!    each strip has its own.
//! 4. The buffer gets a dimension for each loop whose iterations now overlap, and for each subscript that still varies
//!    (`buffer.rs`). That gives `t_lanes[8]`.
//! 5. Values that come from outside a web are copied in, and those that are needed later are copied out (`copies.rs`).

mod buffer;
mod copies;
mod forward;
mod order;
mod part;
pub(crate) mod times;
mod window;

use buffer::Pool;
use copies::Copies;
use indexmap::IndexMap;
use order::Reordering;
use part::{Part, Storage};
use times::Counters;

use crate::dataflow::Analysis;
use crate::isl::{self, Dim, Map};
use crate::scop::draft::{Draft, assign_times, with_constant};
use crate::scop::nesting::Nesting;
use crate::scop::tree::{self, Node, Packing};
use crate::scop::{Invalid, LoopKind, Parts, ReferenceId, Role, Scop, ScopArrayInfo, StatementId};

/// A new order for the statements of a region.
#[derive(Clone, Debug)]
pub struct Schedule {
    times: Vec<(Map, Vec<LoopKind>)>,
    /// Known if the planner made the schedule.
    planned: Option<Planned>,
}

/// What the planner says beyond the times.
#[derive(Clone, Debug)]
struct Planned {
    tree: Vec<Node>,
    counters: IndexMap<StatementId, Counters>,
    /// The writes of the plain copies that are not worth making, in order.
    forwards: Vec<ReferenceId>,
}

impl Schedule {
    /// The order that `scop` has.
    pub fn of(scop: &Scop) -> Schedule {
        let times = scop.statements.iter().map(|statement| (statement.schedule.clone(), statement.loops.clone()));
        Schedule { times: times.collect(), planned: None }
    }

    /// Gives the statement at `position` a new time, and says how each dimension of that runs.
    ///
    /// # Panics
    /// If there is no such statement.
    pub fn set(&mut self, position: usize, time: Map, loops: &[LoopKind]) {
        self.times[position] = (time, loops.to_vec());
        self.planned = None;
    }

    /// The order of a planned tree.
    pub(crate) fn of_tree(
        scop: &Scop,
        mut tree: Vec<Node>,
        counters: IndexMap<StatementId, Counters>,
        mut forwards: Vec<ReferenceId>,
    ) -> Schedule {
        let mut statements = scop.statements.clone();
        counters.iter().for_each(|(&id, counters)| statements[id].schedule = counters.relation.clone());
        assign_times(&mut tree, &mut statements, &mut Vec::new());
        forwards.sort();
        let times = statements.into_iter().map(|statement| (statement.schedule, statement.loops)).collect();
        Schedule { times, planned: Some(Planned { tree, counters, forwards }) }
    }

    /// `scop` with these times for its first statements.
    fn applied_to(&self, scop: &Scop) -> Parts {
        let mut parts = Parts::clone(scop);
        for (statement, (time, loops)) in parts.statements.iter_mut().zip(&self.times) {
            (statement.schedule, statement.loops) = (time.clone(), loops.clone());
        }
        parts
    }

    /// The same with no accesses, as a region whose tree is the new one.
    fn timing(&self, scop: &Scop) -> Result<Scop, Invalid> {
        let mut parts = self.applied_to(scop);
        for statement in &mut parts.statements {
            (statement.accesses, statement.body) = (Vec::new(), None);
        }
        match &self.planned {
            Some(planned) => Ok(Scop::derived(parts, planned.tree.clone())),
            None => Ok(Scop::new(parts)?.without_sources()),
        }
    }
}

/// Why a schedule cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ContractError {
    /// It does not give each instance a time of its own.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// It breaks a dependence that expansion did not remove.
    #[error("the schedule breaks a dependence from `{first}` to `{second}` on `{array}`")]
    Illegal {
        /// The array, as the input names it.
        array: String,
        /// The statement that must come first.
        first: String,
        /// The statement that depends on it.
        second: String,
    },
    /// isl failed, or its budget ran out.
    #[error(transparent)]
    Isl(#[from] isl::Error),
}

/// The expanded region under `schedule`, in as little storage as is found. The schedule needs to respect only
/// the flow of values; where no folding suits it, the result is the maximal expansion.
pub fn contract(analysis: &Analysis, schedule: &Schedule) -> Result<Scop, ContractError> {
    match fold(analysis, schedule, &analysis.original().arrays)? {
        Ok(folded) => Ok(folded),
        Err(_) => maximal(analysis, schedule),
    }
}

/// A statement of a part that cannot be folded, and why.
pub(crate) type Refusal = (StatementId, isl::Error);

/// The folded region, or all that stands in its way. Its new arrays follow `arrays`, which start with the input's.
pub(crate) fn fold(
    analysis: &Analysis,
    schedule: &Schedule,
    arrays: &[ScopArrayInfo],
) -> Result<Result<Scop, Vec<Refusal>>, Invalid> {
    let _span = tracing::info_span!("contract").entered();
    let (scop, flow) = (analysis.original(), &analysis.flow);
    let (timed, planned) = (schedule.timing(scop)?, schedule.planned.as_ref());
    let forwards = planned.map_or(&[][..], |planned| &planned.forwards);
    let mut packings: Vec<&Packing> = tree::loops(timed.tree()).iter().flat_map(|looped| &looped.packings).collect();
    packings.sort_by_key(|packing| packing.references[0]);
    isl::attempt(0, || {
        let after = Nesting::without_references(&timed, flow.nesting.facts.clone())?;
        let (mut draft, mut copies, mut pool) = (Draft::of(scop, arrays), Copies::default(), Pool::default());
        let mut refusals = Vec::new();
        for reordering in Reordering::all((scop, &flow.nesting), (&timed, &after), planned.map(|it| &it.counters))? {
            let from = |start| packings.partition_point(|packing| packing.references[0] < start);
            let packings = &packings[from(reordering.references.start)..from(reordering.references.end)];
            let part = Part { scop, flow, reordering: &reordering, packings, forwards };
            match analysis.budget.attempt(reordering.references.len(), || part.storage()) {
                Ok(Storage { buffers, windows, forwardings }) => {
                    windows.iter().for_each(|windows| windows.apply(&mut draft, &mut copies, flow));
                    forwardings.iter().for_each(|forwarding| forwarding.apply(&mut draft, flow));
                    buffers.iter().for_each(|buffer| buffer.apply(&mut draft, &mut pool, &mut copies, &flow.nesting));
                }
                Err(cause) => refusals.push((reordering.statements[0], cause)),
            }
        }
        if !refusals.is_empty() {
            return Ok(Err(refusals));
        }
        for (id, statement) in draft.parts.statements.iter_mut().enumerate().take(scop.statements.len()) {
            let never = || statement.schedule.truncate(Dim::Out, 0);
            statement.schedule = after.get(StatementId(id)).map_or_else(never, |info| info.values.clone());
            statement.loops.clear();
        }
        draft.tree = copies.among(timed.tree(), 0, &after);
        assign_times(&mut draft.tree, &mut draft.parts.statements, &mut Vec::new());
        // A copy whose readers all go to its source has nothing left to do.
        draft.remove(|id, new| {
            scop.statements.get(id.0).is_some_and(|old| old.is_plain_copy() && new.accesses[1].pieces.is_empty())
        });
        Ok(Ok(draft.finish()))
    })
}

/// The maximal expansion under `schedule`, if that keeps the order of the accesses to each of its cells.
fn maximal(analysis: &Analysis, schedule: &Schedule) -> Result<Scop, ContractError> {
    let scop = &crate::expand::expanded(analysis)?.0;
    let mut parts = schedule.applied_to(scop);
    for statement in &mut parts.statements {
        statement.schedule = with_constant(&statement.schedule, 0, (statement.role == Role::CopyOut).into());
        statement.loops.insert(0, LoopKind::Serial);
    }
    let result = Scop::new(parts)?.without_sources();
    let size = scop.statements.iter().map(|statement| statement.accesses.len()).sum();
    let broken = analysis.budget.times(10).attempt(size, || {
        let (before, after) = (Nesting::of(scop, scop.facts()?)?, Nesting::of(&result, scop.facts()?)?);
        for reordering in Reordering::all((scop, &before), (&result, &after), None)? {
            for references in before.references_of.iter().map(|all| reordering.references.among(all)) {
                if let Some(pair) = reordering.broken(references, reordering.depth.., reordering.depth, |_| Ok(true))? {
                    return Ok(Some(pair.map(|id| before.references[id].clone())));
                }
            }
        }
        Ok(None)
    })?;
    let Some([first, second]) = broken else { return Ok(result) };
    let home = scop[first.array].expands.unwrap_or(first.array);
    let [first, second] = [first, second].map(|reference| scop.statements[reference.statement].name());
    Err(ContractError::Illegal { array: scop[home].name.clone(), first, second })
}
