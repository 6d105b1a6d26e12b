//! The expansion of a whole region.

use super::dataflow;
use super::dependence::Dataflow;
use super::draft::{Draft, with_constant};
use super::maximal::{Plan, Planner};
use crate::isl::{self, Budget, Dim, Map, Set};
use crate::scop::frames::{Frames, SiteId};
use crate::scop::{ArrayId, Remark, Role, Scop};

/// What to expand, and how hard to try.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names of the arrays to expand; all if empty.
    pub only: Vec<String>,
    /// The names of arrays to leave alone.
    pub keep: Vec<String>,
    /// The work that each array may take.
    pub budget: Budget,
}

/// A region and its maximal expansion.
#[derive(Clone, Debug)]
pub struct Expansion {
    /// The expanded region. Its first arrays and statements are those of the input, with the same accesses on
    /// new cells; then come the new arrays, and the statements that copy live values back.
    pub scop: Scop,
    /// One for each array that is written and was not fully expanded.
    pub remarks: Vec<Remark>,
    pub(crate) original: Scop,
    pub(crate) flow: Dataflow,
    pub(crate) budget: Budget,
}

impl Expansion {
    /// Whether the flow of values through the named array is known.
    pub(crate) fn is_analysed(&self, array: &str) -> bool {
        self.original.find_array(array).is_some_and(|id| self.flow.sinks[id.0].is_some())
    }

    /// The input.
    pub fn original(&self) -> &Scop {
        &self.original
    }
}

/// Gives each value that `scop` writes a cell of its own, as far as its reads can be told apart statically.
/// An array on which isl fails or passes the budget stays as it is, with a remark.
pub fn expand(scop: &Scop, options: &Options) -> isl::Result<Expansion> {
    let _span = tracing::info_span!("expand").entered();
    let frames = isl::attempt(0, || Frames::of(scop, scop.facts()?))?;
    let budget = options.budget.with_parameters(scop.parameters.len());
    let mut planner = Planner::new(scop, &frames);
    let mut draft = Draft::of(scop);
    let (mut remarks, mut all_sinks, mut copies) = (Vec::new(), Vec::new(), Vec::new());
    for (id, array) in scop.arrays_by_id() {
        let sites = &frames.sites_of[id.0];
        let Some(&write) = sites.iter().find(|&&site| frames.sites[site].kind.writes()) else {
            all_sinks.push(None);
            continue;
        };
        let mut remark = |site: SiteId, message: String| {
            let line = scop.statements[frames.sites[site].statement].line;
            remarks.push(Remark { array: Some(array.name.clone()), line, message });
        };
        if options.keep.contains(&array.name) || !(options.only.is_empty() || options.only.contains(&array.name)) {
            remark(write, "not expanded, as asked".into());
            all_sinks.push(None);
            continue;
        }
        let sinks = tracing::debug_span!("dataflow", array = array.name)
            .in_scope(|| budget.attempt(sites.len(), || dataflow::sinks(&frames, id, array.live_out)));
        let plan = sinks
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|sinks| budget.attempt(sites.len(), || planner.plan(id, sinks)));
        let statement = |site: SiteId| scop.statements[frames.sites[site].statement].name();
        match &plan {
            Err(error) => remark(write, format!("not expanded: {error}")),
            Ok(Plan { in_place: Some(site), .. }) => remark(
                *site,
                format!(
                    "{} still writes in place: which write a read sees depends on data, and it may be one from \
                     any iteration or from before the region",
                    statement(*site)
                ),
            ),
            Ok(Plan { shared: Some(site), .. }) => remark(
                *site,
                format!(
                    "partly expanded: which write a read sees depends on data, so {} shares its cells with other writes",
                    statement(*site)
                ),
            ),
            Ok(_) => {}
        }
        if let Ok(plan) = plan {
            copies.extend(apply(&mut draft, scop, &frames, id, plan));
        }
        all_sinks.push(sinks.ok());
    }
    let expanded = isl::attempt(0, || {
        copy_out(&mut draft, copies)?;
        draft.finish()
    })?;
    let flow = Dataflow::new(frames, all_sinks);
    Ok(Expansion { scop: expanded, remarks, original: scop.clone(), flow, budget })
}

/// The last values of `home` that `scratch` holds: cell of `home` -> cell of `scratch`.
struct LastValues {
    home: ArrayId,
    scratch: ArrayId,
    cells: Map,
}

/// Adds the plan's arrays and redirects the accesses to `home`.
fn apply(draft: &mut Draft, scop: &Scop, frames: &Frames, home: ArrayId, plan: Plan) -> Vec<LastValues> {
    let mut order: Vec<_> = plan.arrays.into_iter().enumerate().collect();
    order.sort_by_key(|(_, array)| (frames.sites[array.owner].statement, array.owner));
    let mut ids = vec![home; order.len()];
    for (position, array) in order {
        let name =
            format!("{}_{}_expanded", scop[home].name, scop.statements[frames.sites[array.owner].statement].name());
        ids[position] = draft.add_array(&name, home, array.sizes, 0);
    }
    let array = |target: Option<usize>| target.map_or(home, |position| ids[position]);
    for (site, pieces) in &plan.sites {
        let site = &frames.sites[*site];
        let frame = frames.frame(site.statement);
        let pieces: Vec<_> =
            pieces.iter().map(|(target, cell)| draft.piece(array(*target), &frame.on_instances(cell))).collect();
        // A copy of the array puts its own dimensions in front.
        let added = pieces.first().map_or(0, |piece| piece.relation.dim(Dim::Out).saturating_sub(scop[home].rank()));
        let access = &mut draft.parts.statements[site.statement].accesses[site.access];
        if pieces.is_empty() && !access.dynamic.is_empty() {
            continue;
        }
        access.dynamic.iter_mut().for_each(|dim| *dim += added);
        access.pieces.retain(|piece| piece.array != home);
        access.pieces.extend(pieces);
    }
    let mut last: Vec<_> =
        plan.copy_out.into_iter().map(|(target, cells)| LastValues { home, scratch: array(target), cells }).collect();
    last.sort_by_key(|values| values.scratch);
    last
}

/// Adds a statement for each of `copies`, after all others.
fn copy_out(draft: &mut Draft, copies: Vec<LastValues>) -> isl::Result<()> {
    if copies.is_empty() {
        return Ok(());
    }
    let mut last = Some(0);
    for statement in &draft.parts.statements {
        let position =
            if statement.depth() == 0 { Some(0) } else { statement.schedule.plain_fixed_value(Dim::Out, 0)? };
        last = last.zip(position).map(|(last, position)| last.max(position)).filter(|&last| last < i32::MAX.into());
    }
    if last.is_none() {
        for statement in &mut draft.parts.statements {
            statement.schedule = with_constant(&statement.schedule, 0, 0);
            statement.loops.insert(0, Default::default());
        }
    }
    for (copy, position) in copies.iter().zip(last.unwrap_or(0) + 1..) {
        let points = copy.cells.domain().coalesce();
        let same = Set::universe(&points.space()).identity();
        draft.add_copy(
            Role::CopyOut,
            &points,
            &with_constant(&same, 0, position),
            (copy.scratch, &copy.cells),
            (copy.home, &same),
        );
    }
    Ok(())
}
