//! Folds expanded storage back to what a schedule needs (after Lefebvre and Feautrier, "Automatic storage
//! management for parallel programs", 1998).
//!
//! Only the *parts* of a region whose order changed are looked at. In a part, an array goes back in place if
//! the schedule keeps the order of all accesses to each cell. If not, each *web* of it, a set of accesses that
//! values connect, gets a buffer: local to the innermost loop that no value leaves, with a dimension for each
//! loop whose iterations now overlap, and for each subscript that still varies there.

mod buffer;
mod forward;
mod order;
mod part;
mod timeline;

use buffer::Pool;
use indexmap::IndexMap;
use order::Reordering;
use part::Part;
use timeline::Timeline;

use super::Analysis;
use super::draft::{Draft, with_constant};
use crate::isl::{self, Aff, Map};
use crate::scop::frames::{Frames, LoopId, SiteId};
use crate::scop::{ArrayId, Invalid, LoopKind, Parts, Role, Scop};

/// A new order for the statements of a region.
#[derive(Clone, Debug)]
pub struct Schedule {
    times: Vec<(Map, Vec<LoopKind>)>,
    /// Where it is known, a statement's time as functions of its old iteration, which are slow to get from the map.
    pub(crate) functions: IndexMap<usize, Vec<Aff>>,
    /// In the order of their sites.
    pub(crate) packings: Vec<Packing>,
    /// The writes of the plain copies that are not worth making, in order.
    pub(crate) forwards: Vec<SiteId>,
}

/// Accesses that are to go through a buffer with the lanes of a loop last, though they could stay in place.
#[derive(Clone, Debug)]
pub(crate) struct Packing {
    pub lanes: LoopId,
    /// All of one array. If one writes, they are all of that array's in the loop.
    pub sites: Vec<SiteId>,
}

impl Schedule {
    /// The order that `scop` has.
    pub fn of(scop: &Scop) -> Schedule {
        let times = scop.statements.iter().map(|statement| (statement.schedule.clone(), statement.loops.clone()));
        Schedule { times: times.collect(), functions: IndexMap::new(), packings: Vec::new(), forwards: Vec::new() }
    }

    /// Gives the statement at `position` a new time, and says how each dimension of that runs.
    ///
    /// # Panics
    /// If there is no such statement.
    pub fn set(&mut self, position: usize, time: Map, loops: &[LoopKind]) {
        self.times[position] = (time, loops.to_vec());
        self.functions.swap_remove(&position);
    }

    /// `scop` with these times for its first statements.
    fn applied_to(&self, scop: &Scop) -> Parts {
        let mut parts = Parts::clone(scop);
        for (statement, (time, loops)) in parts.statements.iter_mut().zip(&self.times) {
            (statement.schedule, statement.loops) = (time.clone(), loops.clone());
        }
        parts
    }

    /// The same with no accesses.
    fn timing(&self, scop: &Scop) -> Parts {
        let mut parts = self.applied_to(scop);
        for statement in &mut parts.statements {
            (statement.accesses, statement.body) = (Vec::new(), None);
        }
        parts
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
    Scop::new(schedule.timing(&analysis.original))?;
    match fold(analysis, schedule)? {
        Ok(folded) => Ok(folded),
        Err(_) => maximal(analysis, schedule),
    }
}

/// A statement of a part that cannot be folded, and why.
pub(crate) type Refusal = (usize, isl::Error);

/// The folded region, or all that stands in its way. `schedule` gives each instance a time of its own.
pub(crate) fn fold(analysis: &Analysis, schedule: &Schedule) -> isl::Result<Result<Scop, Vec<Refusal>>> {
    let _span = tracing::info_span!("contract").entered();
    let (scop, flow) = (&analysis.original, &analysis.flow);
    isl::attempt(0, || {
        let timed = Scop::derived(schedule.timing(scop))?;
        let after = Frames::without_sites(&timed, flow.frames.facts.clone())?;
        let (mut draft, mut timeline, mut refusals) = (Draft::of(scop), Timeline::default(), Vec::new());
        let mut pool = Pool::default();
        for reordering in Reordering::all((scop, &flow.frames), (&timed, &after), &schedule.functions)? {
            let size = reordering.sites.len();
            let part = Part { scop, flow, reordering: &reordering, schedule };
            match analysis.budget.attempt(size, || part.storage()) {
                Ok((buffers, forwardings)) => {
                    forwardings.iter().for_each(|forwarding| forwarding.apply(&mut draft, flow));
                    buffers.iter().for_each(|buffer| buffer.apply(&mut draft, &mut pool, &mut timeline, &flow.frames));
                }
                Err(cause) => refusals.push((reordering.statements[0], cause)),
            }
        }
        if !refusals.is_empty() {
            return Ok(Err(refusals));
        }
        timeline.assign(&mut draft.parts.statements, &timed, &after);
        // A copy whose readers all go to its source has nothing left to do.
        let mut originals = scop.statements.iter();
        draft.parts.statements.retain(|new| {
            originals.next().is_none_or(|old| !old.is_plain_copy() || !new.accesses[1].pieces.is_empty())
        });
        Ok(Ok(draft.finish()?))
    })
}

/// The maximal expansion under `schedule`, if that keeps the order of the accesses to each of its cells.
fn maximal(analysis: &Analysis, schedule: &Schedule) -> Result<Scop, ContractError> {
    let scop = &super::expanded(analysis)?.0;
    let mut parts = schedule.applied_to(scop);
    for statement in &mut parts.statements {
        statement.schedule = with_constant(&statement.schedule, 0, (statement.role == Role::CopyOut).into());
        statement.loops.insert(0, LoopKind::Serial);
    }
    let result = Scop::new(parts)?;
    let size = scop.statements.iter().map(|statement| statement.accesses.len()).sum();
    let broken = analysis.budget.times(10).attempt(size, || {
        let (before, after) = (Frames::of(scop, scop.facts()?)?, Frames::of(&result, scop.facts()?)?);
        for reordering in Reordering::all((scop, &before), (&result, &after), &IndexMap::new())? {
            for sites in before.sites_of.iter().map(|sites| crate::scop::frames::within(sites, &reordering.sites)) {
                if let Some(pair) = reordering.broken(sites, reordering.depth.., reordering.depth, |_| Ok(true))? {
                    return Ok(Some(pair.map(|site| before.sites[site].clone())));
                }
            }
        }
        Ok(None)
    })?;
    let Some([first, second]) = broken else { return Ok(result) };
    let home: ArrayId = scop[first.array].expands.unwrap_or(first.array);
    let [first, second] = [first, second].map(|site| scop.statements[site.statement].name());
    Err(ContractError::Illegal { array: scop[home].name.clone(), first, second })
}
