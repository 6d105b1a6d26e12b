//! The expansion of a whole region.

use super::maximal::{Plan, Planner};
use crate::dataflow::{Analysis, Options, analyse, remark};
use crate::isl::{self, Dim, Map, Set};
use crate::scop::draft::{Draft, copy_nest, with_constant};
use crate::scop::nesting::Nesting;
use crate::scop::{ArrayId, LoopKind, ReferenceId, Remark, Role, Scop};

/// A region's maximal expansion. It stands for its [`Analysis`] wherever one is asked for.
#[derive(Clone, Debug)]
pub struct Expansion {
    /// The expanded region. Its first arrays and statements are those of the input, with the same accesses on
    /// new cells; then come the new arrays, and the statements that copy live values back.
    pub scop: Scop,
    /// One for each array that is written and was not fully expanded.
    pub remarks: Vec<Remark>,
    /// What it was made from.
    pub analysis: Analysis,
}

impl std::ops::Deref for Expansion {
    type Target = Analysis;
    fn deref(&self) -> &Analysis {
        &self.analysis
    }
}

/// Gives each value that `scop` writes a cell of its own, as far as its reads can be told apart statically.
/// An array on which isl fails or passes the budget stays as it is, with a remark.
pub fn expand(scop: &Scop, options: &Options) -> isl::Result<Expansion> {
    let analysis = analyse(scop, options)?;
    let (scop, remarks) = expanded(&analysis)?;
    Ok(Expansion { scop, remarks, analysis })
}

/// The maximal expansion and its remarks.
pub(crate) fn expanded(analysis: &Analysis) -> isl::Result<(Scop, Vec<Remark>)> {
    let _span = tracing::info_span!("expand").entered();
    let (scop, nesting) = (analysis.original(), &analysis.flow.nesting);
    let (mut planner, mut draft) = (Planner::new(scop, nesting), Draft::of(scop, &scop.arrays));
    let (mut remarks, mut copies) = (analysis.left_alone.clone(), Vec::new());
    for (id, _) in scop.arrays_by_id() {
        let Some((sinks, write)) = analysis.flow.sinks[id.0].as_ref().zip(nesting.first_write(id)) else { continue };
        let plan = analysis.budget.attempt(nesting.references_of[id.0].len(), || planner.plan(id, sinks));
        let shortfall = match &plan {
            Ok(plan) => shortfall(scop, nesting, plan),
            Err(error) => Some((write, format!("not expanded: {error}"))),
        };
        remarks.extend(shortfall.map(|(reference, message)| remark(scop, nesting, reference, message)));
        copies.extend(plan.into_iter().flat_map(|plan| apply(&mut draft, scop, nesting, id, plan)));
    }
    remarks.sort_by_key(|remark| remark.array.as_ref().and_then(|array| scop.find_array(array)));
    let expanded = isl::attempt(0, || {
        copy_out(&mut draft, copies)?;
        Ok::<_, isl::Error>(draft.finish())
    })?;
    Ok((expanded, remarks))
}

/// The first write that gets no cells of its own, and why.
fn shortfall(scop: &Scop, nesting: &Nesting, plan: &Plan) -> Option<(ReferenceId, String)> {
    const CAUSE: &str = "which write a read sees depends on data";
    let reference = plan.in_place.or(plan.shared)?;
    let statement = scop.statements[nesting.references[reference].statement].name();
    let message = match plan.in_place {
        Some(_) => format!(
            "{statement} still writes in place: {CAUSE}, and it may be one from any iteration or from before the region"
        ),
        None => format!("partly expanded: {CAUSE}, so {statement} shares its cells with other writes"),
    };
    Some((reference, message))
}

/// The last values of `home` that `scratch` holds: cell of `home` -> cell of `scratch`.
struct LastValues {
    home: ArrayId,
    scratch: ArrayId,
    cells: Map,
}

/// Adds the plan's arrays and redirects the accesses to `home`.
fn apply(draft: &mut Draft, scop: &Scop, nesting: &Nesting, home: ArrayId, plan: Plan) -> Vec<LastValues> {
    let mut order: Vec<_> = plan.arrays.into_iter().enumerate().collect();
    order.sort_by_key(|(_, array)| (nesting.references[array.owner].statement, array.owner));
    let mut ids = vec![home; order.len()];
    for (position, array) in order {
        let name = format!(
            "{}_{}_expanded",
            scop[home].name,
            scop.statements[nesting.references[array.owner].statement].name()
        );
        ids[position] = draft.add_array(&name, home, array.sizes, 0);
    }
    let array = |target: Option<usize>| target.map_or(home, |position| ids[position]);
    for (reference, pieces) in &plan.references {
        let reference = &nesting.references[*reference];
        let info = nesting.statement(reference.statement);
        let pieces: Vec<_> =
            pieces.iter().map(|(target, cell)| draft.piece(array(*target), &info.on_instances(cell))).collect();
        // A copy of the array puts its own dimensions in front.
        let added = pieces.first().map_or(0, |piece| piece.relation.dim(Dim::Out).saturating_sub(scop[home].rank()));
        let access = draft.access_mut(reference);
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
    // The position of the last nest, if the first dimension of every time is a small constant.
    let mut last = Some(0);
    for statement in &draft.parts.statements {
        let position =
            if statement.depth() == 0 { Some(0) } else { statement.schedule.plain_fixed_value(Dim::Out, 0)? };
        last = last.zip(position).map(|(last, position)| last.max(position)).filter(|&last| last < i32::MAX.into());
    }
    if last.is_none() {
        // A new first dimension puts the whole region at position 0.
        for statement in &mut draft.parts.statements {
            statement.schedule = with_constant(&statement.schedule, 0, 0);
            statement.loops.insert(0, LoopKind::Serial);
        }
        draft.tree.iter_mut().for_each(|node| node.visit_mut(&mut |looped| looped.dim += 1));
    }
    for (copy, position) in copies.iter().zip(last.unwrap_or(0) + 1..) {
        let points = copy.cells.domain().coalesce();
        let same = Set::universe(&points.space()).identity();
        let statement = draft.add_copy(
            Role::CopyOut,
            &points,
            &with_constant(&same, 0, position),
            (copy.scratch, &copy.cells),
            (copy.home, &same),
        );
        draft.tree.push(copy_nest(statement, 1..1 + points.dim(Dim::Out), LoopKind::Serial));
    }
    Ok(())
}
