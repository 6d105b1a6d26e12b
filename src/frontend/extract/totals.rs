//! Totals that inner loops add to, as one partial sum for each iteration of the outermost loop.
//!
//! ```text
//! for i { while (…) { …; ++*total; } }      for i { part = 0; while (…) { …; ++part; } if (part != 0) *total += part; }
//! ```
//!
//! Only the last statement then ties the iterations of `i` together, and the planner can split it off. Addition that
//! wraps gives the same bits in any grouping; a floating-point sum is regrouped only if the build allows it. The test
//! keeps new code from a cell that the original never touches.

use std::collections::{BTreeMap, BTreeSet};

use super::arrays::{Arrays, Subscript};
use super::body::{Reference, Steps};
use super::control::{Control, Unit};
use super::inputs::Inputs;
use super::loops::Frame;
use super::operation::{wrapping, zero};
use super::statements::Sketch;
use crate::arith::{BinaryOp, Type};
use crate::isl::Aff;
use crate::scop::{AccessId, ArrayId, Expr, Place, Semantics, Step};

/// An array and constant subscripts.
type Cell = (ArrayId, Vec<i128>);

/// Gives each total a partial sum in each loop that adds to it. There is a sketch for each unit.
pub(super) fn make_partial(
    semantics: Semantics,
    inputs: &mut Inputs,
    control: &Control,
    arrays: &mut Arrays,
    sketches: &mut [Option<Sketch>],
) {
    let mut wanted = BTreeMap::<&Frame, Vec<Total>>::new();
    let references = sketches.iter().flatten().flat_map(|sketch| &sketch.references);
    let read: BTreeSet<_> = references.filter(|reference| !reference.writes).map(|reference| reference.array).collect();
    let unseen: BTreeSet<_> = arrays.values().filter(|id| !read.contains(id) && !arrays.infos[id.0].live_out).collect();
    for frames in control.frames.chunk_by(|one, other| one.outermost == other.outermost) {
        let is_outside = |unit: &usize| !control.units[*unit].reach.is_in(frames[0].outermost);
        let first = (0..frames[0].before).rfind(is_outside).map_or(0, |before| before + 1);
        let units: Vec<_> = (first..sketches.len()).take_while(|unit| !is_outside(unit)).collect();
        for cell in candidates(units.iter().filter_map(|&unit| sketches[unit].as_ref())) {
            let ty = arrays.infos[cell.0.0].element;
            if !(ty.is_integer() || ty.is_float() && semantics.reassociates) {
                continue;
            }
            let Some(bodies) = updates(&cell, ty, &unseen, &units, frames, sketches) else { continue };
            let mut parts = BTreeMap::new();
            for (frame, unit, steps) in bodies {
                let part = *parts.entry(frame).or_insert_with(|| {
                    let name = inputs.fresh(&format!("{}_part", arrays.infos[cell.0.0].name));
                    let part = arrays.add_temporary(name, ty);
                    wanted.entry(frame).or_default().push(Total { cell: cell.clone(), part });
                    part
                });
                let sketch = sketches[unit].as_mut().expect("it has steps");
                sketch.body.steps = steps;
                for reference in sketch.references.iter_mut().filter(|reference| is_of(reference, &cell)) {
                    (reference.array, reference.subscripts) = (part, Vec::new());
                }
            }
        }
    }
    for (frame, totals) in wanted {
        let parts: Vec<_> = totals.iter().map(|total| total.part).collect();
        sketches[frame.before] = Some(Sketch::zeroing(&control.units[frame.before], arrays, &parts));
        sketches[frame.after] = Some(adding(&control.units[frame.after], arrays, &totals));
    }
}

/// A cell, and the scalar that stands in for it during one loop.
struct Total {
    cell: Cell,
    part: ArrayId,
}

fn cell_of(reference: &Reference) -> Option<Cell> {
    Some((reference.array, reference.subscripts.iter().map(|it| it.formula.as_constant()).collect::<Option<_>>()?))
}

fn is_of(reference: &Reference, cell: &Cell) -> bool {
    reference.array == cell.0 && cell_of(reference).as_ref() == Some(cell)
}

/// The cells that some statements write, and that none of them may reach by a subscript that varies.
fn candidates<'s>(sketches: impl Iterator<Item = &'s Sketch>) -> BTreeSet<Cell> {
    let (mut cells, mut indexed) = (BTreeSet::new(), BTreeSet::new());
    for reference in sketches.flat_map(|sketch| &sketch.references) {
        match cell_of(reference) {
            Some(cell) => cells.extend(reference.writes.then_some(cell)),
            None => indexed.extend([reference.array]),
        }
    }
    cells.retain(|(array, _)| !indexed.contains(array));
    cells
}

/// The new steps of each unit of an inner loop that touches `cell`, if all of these only add to it. A cell that the
/// outermost loop sets anew ties no iterations together, and stays as it is. Nothing reads the scalars that are `unseen`.
fn updates<'f>(
    cell: &Cell,
    ty: Type,
    unseen: &BTreeSet<ArrayId>,
    units: &[usize],
    frames: &'f [Frame],
    sketches: &[Option<Sketch>],
) -> Option<Vec<(&'f Frame, usize, Steps)>> {
    let mut bodies = Vec::new();
    for (unit, Sketch { body, references, .. }) in
        units.iter().filter_map(|&unit| Some((unit, sketches[unit].as_ref()?)))
    {
        let own: BTreeSet<_> = (0..references.len()).filter(|&access| is_of(&references[access], cell)).collect();
        match frames.iter().find(|frame| (frame.before..frame.after).contains(&unit)) {
            _ if own.is_empty() => {}
            Some(frame) => {
                let idle = (0..references.len()).filter(|&access| unseen.contains(&references[access].array)).collect();
                bodies.push((frame, unit, Sums { own, idle, ty, locals: BTreeMap::new() }.steps(&body.steps)?));
            }
            None if own.iter().all(|&access| references[access].writes) => return None,
            None => {}
        }
    }
    Some(bodies)
}

/// Follows a total through one body. A *sum* is the total plus terms that do not depend on it.
struct Sums {
    /// The accesses to the total.
    own: BTreeSet<usize>,
    /// The stores that nothing sees, which may get a sum too.
    idle: BTreeSet<usize>,
    ty: Type,
    /// Whether each local holds a sum.
    locals: BTreeMap<usize, bool>,
}

impl Sums {
    /// Rewrites `steps` with sums that wrap. Returns `None` unless the total receives only sums and nothing else
    /// receives one.
    fn steps(&mut self, steps: &[Step<AccessId>]) -> Option<Steps> {
        steps.iter().map(|step| self.step(step)).collect()
    }

    fn step(&mut self, step: &Step<AccessId>) -> Option<Step<AccessId>> {
        let sees_total = step.operands().into_iter().any(|operand| self.is_in(operand));
        Some(match step {
            Step::Assign(local, _) if *self.locals.entry(*local).or_insert(sees_total) != sees_total => return None,
            Step::Assign(local, value) if sees_total => Step::Assign(*local, self.sum(value)?),
            Step::Store(place, value)
                if self.own.contains(&place.target.0) || sees_total && self.idle.contains(&place.target.0) =>
            {
                Step::Store(place.clone(), self.sum(value)?)
            }
            _ if sees_total => return None,
            Step::If(condition, then, otherwise) => {
                Step::If(condition.clone(), self.steps(then)?, self.steps(otherwise)?)
            }
            _ => step.clone(),
        })
    }

    fn holds_sum(&self, value: &Expr<AccessId>) -> bool {
        match value {
            Expr::Load(place, _) => self.own.contains(&place.target.0),
            Expr::Local(local, _) => self.locals.get(local) == Some(&true),
            _ => false,
        }
    }

    fn is_in(&self, value: &Expr<AccessId>) -> bool {
        value.any(|part| self.holds_sum(part))
    }

    /// `value` with additions that wrap, if it is a sum. A partial sum may overflow where the total does not.
    fn sum(&self, value: &Expr<AccessId>) -> Option<Expr<AccessId>> {
        match value {
            _ if self.holds_sum(value) => Some(value.clone()),
            Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) if !self.is_in(right) => {
                Some(wrapping(*op, self.sum(left)?, (**right).clone()))
            }
            Expr::Binary(BinaryOp::Add, left, right) if !self.is_in(left) => {
                Some(wrapping(BinaryOp::Add, (**left).clone(), self.sum(right)?))
            }
            Expr::Convert(ty, operand)
                if (ty.is_integer() || ty.is_float())
                    && ty.is_float() == self.ty.is_float()
                    && ty.bytes() >= self.ty.bytes() =>
            {
                Some(self.sum(operand)?.convert(*ty))
            }
            Expr::Select(parts) if !self.is_in(&parts[0]) => {
                Some(parts[0].clone().select(self.sum(&parts[1])?, self.sum(&parts[2])?))
            }
            _ => None,
        }
    }
}

/// What adds each partial sum to its total, for a unit that has nothing else to do.
fn adding(unit: &Unit, arrays: &Arrays, totals: &[Total]) -> Sketch {
    let (mut references, mut steps) = (Vec::new(), Vec::new());
    let perhaps = unit.reach.with(unit.reach.set.clone(), false);
    let subscript = |&index: &i128| {
        let function = Some(Aff::constant(&unit.reach.set.space(), index).to_piecewise());
        Subscript { formula: index.into(), function, bounds: None }
    };
    for &Total { cell: (array, ref indices), part } in totals {
        let ty = arrays.infos[part.0].element;
        let mut place = |reference| {
            references.push(reference);
            Place { target: AccessId(references.len() - 1), subscripts: Vec::new() }
        };
        let [tested, added] =
            [(); 2].map(|()| Expr::Load(place(Reference::apart(part, Vec::new(), &unit.reach, false, true)), ty));
        let [old, new] = [false, true].map(|writes| {
            place(Reference::apart(array, indices.iter().map(subscript).collect(), &perhaps, writes, false))
        });
        let store = Step::Store(new, wrapping(BinaryOp::Add, Expr::Load(old, ty), added));
        steps.push(Step::If(tested.binary(BinaryOp::Ne, zero(ty)), vec![store], Vec::new()));
    }
    Sketch::guarded(unit, arrays, unit.reach.clone(), steps, references)
}
