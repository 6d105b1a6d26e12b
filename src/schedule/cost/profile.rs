//! What the cost function knows about the loops, statements and references of one nest of the input.

use indexmap::IndexMap;

use super::trips::{Sizes, Trips};
use super::work::Work;
use crate::dataflow::Dataflow;
use crate::isl::{Aff, Dim, Result};
use crate::scop::amount::Amount;
use crate::scop::tree::{self, Node};
use crate::scop::{AccessId, Expr, LoopId, ReferenceId, Scop, Statement, StatementId, Step};

/// How many earlier references a new one is compared with.
const RECENT: usize = 12;

/// How a reference moves when one loop takes a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::schedule) enum Stride {
    Invariant,
    /// To the neighbouring cell.
    Unit,
    /// To another row, or far along its own.
    Far,
    /// Wherever the data says.
    Random,
}

pub(super) struct Movement {
    /// For each loop around the reference.
    strides: Vec<Stride>,
    /// For each of those loops, whether a subscript before the last moves.
    pub changes_row: Vec<bool>,
    /// The same for one before the last two.
    pub changes_plane: Vec<bool>,
    /// Each subscript that is a constant, as those that pick a field of a record are.
    pub constants: Vec<Option<i64>>,
    /// A reference shortly before it in the same loop that touches the same cell, which is then in a register.
    pub repeats: Option<ReferenceId>,
    /// Whether data decides if it is made.
    pub is_masked: bool,
}

#[derive(Default)]
pub(in crate::schedule) struct Profile {
    pub(super) work: IndexMap<StatementId, Work>,
    pub(super) movements: IndexMap<ReferenceId, Movement>,
    pub trips: IndexMap<LoopId, Trips>,
    pub sizes: Sizes,
}

impl Profile {
    pub(in crate::schedule) fn of(scop: &Scop, flow: &Dataflow, nest: &Node, sizes: Sizes) -> Result<Profile> {
        let (nesting, mut profile) = (&flow.nesting, Profile { sizes, ..Profile::default() });
        for looped in tree::loops(std::slice::from_ref(nest)) {
            let trips = Trips::of(scop, nesting, looped, &profile.trips, &mut profile.sizes)?;
            profile.trips.insert(looped.source(), trips);
        }
        for id in nest.statements() {
            profile.work.insert(id, Work::of(scop, &scop.statements[id]));
            for reference in nesting.statement(id).references.iter() {
                profile.movements.insert(reference, profile.movement(scop, flow, reference)?);
            }
        }
        Ok(profile)
    }

    fn movement(&self, scop: &Scop, flow: &Dataflow, id: ReferenceId) -> Result<Movement> {
        let (nesting, reference) = (&flow.nesting, &flow.nesting.references[id]);
        let (statement, access) = (&scop.statements[reference.statement], reference.access_in(scop));
        let (subscripts, dynamic) = (nesting.subscripts(scop, id)?, dynamic_subscripts(statement, reference.access));
        let ends_affine = !access.dynamic.contains(&scop[reference.array].rank().wrapping_sub(1));
        let stride = |(depth, around): (usize, &LoopId)| {
            let moves = |subscript: &Aff| subscript.involves_dims(Dim::In, depth, 1) != Ok(false);
            Ok(match subscripts.iter().position(moves) {
                _ if dynamic.iter().any(|it| self.varies(flow, reference.statement, it, depth)) => Stride::Random,
                None => Stride::Invariant,
                Some(dim) if dim + 1 == subscripts.len() && ends_affine => {
                    let factor = subscripts[dim].coefficient(Dim::In, depth)?.unwrap_or(0);
                    if factor.saturating_mul(self.trips[around].step).abs() == 1 { Stride::Unit } else { Stride::Far }
                }
                Some(_) => Stride::Far,
            })
        };
        let all = &nesting.references_of[reference.array.0];
        let is_same = |&&earlier: &&ReferenceId| {
            let other = &nesting.references[earlier];
            nesting.around(earlier) == nesting.around(id) && other.cells.plain_is_equal(&reference.cells) == Ok(true)
        };
        let mut earlier = all[..all.partition_point(|&other| other < id)].iter().rev().take(RECENT);
        let rows = &subscripts[..subscripts.len().saturating_sub(usize::from(ends_affine))];
        let changes = |some: &[Aff]| {
            let moves = |depth| some.iter().any(|subscript| subscript.involves_dims(Dim::In, depth, 1) != Ok(false));
            (0..nesting.around(id).len()).map(moves).collect()
        };
        Ok(Movement {
            changes_row: changes(rows),
            changes_plane: changes(&rows[..rows.len().saturating_sub(1)]),
            constants: subscripts.iter().map(|it| it.to_piecewise().as_constant()).collect::<Result<_>>()?,
            strides: nesting.around(id).iter().enumerate().map(stride).collect::<Result<_>>()?,
            repeats: (dynamic.is_empty() && !reference.kind.writes()).then(|| earlier.find(is_same).copied()).flatten(),
            is_masked: statement.is_conditional(reference.access),
        })
    }

    /// Whether a subscript that depends on data may change with the loop at `depth`. Its loads have their strides.
    fn varies(&self, flow: &Dataflow, statement: StatementId, subscript: &Expr<AccessId>, depth: usize) -> bool {
        let changes = |id: ReferenceId| {
            flow.edges_into(id).any(|edge| edge.shared + usize::from(edge.carried) > depth)
                || self.movements.get(&id).is_none_or(|movement| movement.strides[depth] != Stride::Invariant)
        };
        subscript.any(|expr| match expr {
            Expr::Iterator(position) => *position == depth,
            Expr::Local(..) => true,
            Expr::Load(place, _) => {
                let mut references = flow.nesting.statement(statement).references.iter();
                references.any(|id| flow.nesting.references[id].access == place.target.0 && changes(id))
            }
            _ => false,
        })
    }

    /// Whether a statement has branches, and all iterations of the loop at `depth` take the same ones. Its guard aside.
    pub(super) fn is_uniform(&self, scop: &Scop, flow: &Dataflow, id: StatementId, depth: usize) -> bool {
        let (statement, mut values, mut conditions) = (&scop.statements[id], IndexMap::new(), Vec::new());
        statement.body.iter().for_each(|body| {
            body.visit_steps(&mut |step| match step {
                Step::Assign(local, value) => {
                    _ = values.entry(*local).and_modify(|known| *known = None).or_insert(Some(value))
                }
                Step::If(condition, ..) => conditions.push(condition),
                Step::Store(..) | Step::While(..) => {}
            })
        });
        let is_same = |value: &Expr<AccessId>| !self.varies(flow, id, value, depth);
        let differs = |part: &Expr<AccessId>| match part {
            Expr::Local(local, _) => !values.get(local).copied().flatten().is_some_and(is_same),
            _ => (part.operands().is_empty() || matches!(part, Expr::Load(..))) && !is_same(part),
        };
        let conditions = &conditions[usize::from(statement.guard().is_some())..];
        !conditions.is_empty() && conditions.iter().all(|condition| !condition.any(differs))
    }

    /// How a reference moves with the loop at `depth` around it.
    pub(in crate::schedule) fn stride(&self, id: ReferenceId, depth: usize) -> Stride {
        self.movements[&id].strides[depth]
    }

    /// Whether a statement does anything that has no vector form.
    pub(in crate::schedule) fn has_calls(&self, id: StatementId) -> bool {
        self.work[&id].has_calls()
    }

    pub(in crate::schedule) fn has_root(&self, id: StatementId) -> bool {
        self.work[&id].has_root
    }

    pub(in crate::schedule) fn is_masked(&self, id: ReferenceId) -> bool {
        self.movements[&id].is_masked
    }

    /// How often a reference runs in one iteration of the outer `depth` loops, and how many cells it touches there.
    pub(in crate::schedule) fn uses_and_cells(&self, flow: &Dataflow, id: ReferenceId, depth: usize) -> [Amount; 2] {
        let (mut uses, mut cells) = (Amount::from(1.0), Amount::from(1.0));
        for (depth, inner) in flow.nesting.around(id).iter().enumerate().skip(depth) {
            uses = uses * self.trips[inner].count.clone();
            if self.stride(id, depth) != Stride::Invariant {
                cells = cells * self.trips[inner].count.clone();
            }
        }
        [uses, cells]
    }
}

/// The subscripts of an access that depend on data.
fn dynamic_subscripts(statement: &Statement, access: usize) -> Vec<&Expr<AccessId>> {
    let mut subscripts = Vec::new();
    if let Some(body) = statement.body.as_ref().filter(|_| !statement.accesses[access].dynamic.is_empty()) {
        body.visit_places(&mut |place| subscripts.extend(place.subscripts.iter().filter(|_| place.target.0 == access)));
    }
    subscripts
}
