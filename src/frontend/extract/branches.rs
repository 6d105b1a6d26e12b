//! Control flow in the body of a unit: branches, the exits of loops, phis and flags.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Result;
use super::body::{Builder, Steps};
use super::control::{Arm, Flag};
use super::loops::Departure;
use super::operation::zero;
use super::outputs::Scalar;
use super::reach::Reach;
use crate::arith::{Type, UnaryOp};
use crate::scop::{AccessId, Expr, Local, Place, Step};
use crate::ssa::BlockId;

impl Builder<'_, '_> {
    pub fn branch(&mut self, block: BlockId, arms: &[Arm; 2], reach: &Rc<Reach>, steps: &mut Steps) -> Result<()> {
        let (mut sides, place) = ([Vec::new(), Vec::new()], (self.draft.point, self.draft.with));
        self.draft.nesting += 1;
        for (side, arm) in sides.iter_mut().zip(arms) {
            let known = self.draft.loaded.len();
            *side = self.items(&arm.items, &arm.reach)?;
            self.draft.loaded.truncate(known);
        }
        self.draft.nesting -= 1;
        (self.draft.point, self.draft.with) = place;
        if sides.iter().any(|side| !side.is_empty()) {
            let condition = self.condition(block, reach, steps)?;
            self.complete_stores(block, &mut sides, arms)?;
            let stores = self.sink_stores(&mut sides, reach);
            let [then, otherwise] = sides;
            steps.push(Step::If(condition, then, otherwise));
            steps.extend(stores);
        }
        Ok(())
    }

    /// The branch of a departure. On its way out it clears the flags of all that would follow in the loop.
    pub fn leave(&mut self, departure: &Departure, reach: &Rc<Reach>, steps: &mut Steps) -> Result<()> {
        let (block, mut sides) = (departure.block, [Vec::new(), Vec::new()]);
        for (side, target) in sides.iter_mut().zip(departure.targets) {
            let known = self.draft.loaded.len();
            (self.draft.point, self.draft.with) = (Some((block, Some(target))), None);
            self.edges(block, &[target], reach, side)?;
            self.draft.loaded.truncate(known);
        }
        let changes = departure.clears.iter().map(|&flag| (flag, false)).chain([(departure.raises, true)]);
        for (flag, value) in changes.filter(|&(flag, _)| self.demand.cells.contains(&Scalar::Flag(flag))) {
            self.write(Scalar::Flag(flag), Expr::Constant(value.into()), reach, &mut sides[1])?;
        }
        if sides.iter().any(|side| !side.is_empty()) {
            self.draft.point = Some((block, None));
            let (condition, [stays, leaves]) = (self.condition(block, reach, steps)?, sides);
            steps.push(match self.facts.area.ssa.successors(block)[0] == departure.targets[1] {
                true => Step::If(condition, leaves, stays),
                false => Step::If(Expr::Unary(UnaryOp::Not, Box::new(condition)), leaves, stays),
            });
        }
        Ok(())
    }

    /// If only one side of a branch sets a [crowded](Demand::crowded) variable, makes the other side store its old
    /// value.
    fn complete_stores(&mut self, block: BlockId, sides: &mut [Steps; 2], arms: &[Arm; 2]) -> Result<()> {
        let place = self.draft.point;
        let stored = sides.each_ref().map(|side| {
            let stores = super::tidy::last_stores(side, &self.draft.references).into_iter();
            stores.map(|(_, access)| self.draft.references[access.0].array).collect::<BTreeSet<_>>()
        });
        for &variable in &self.demand.crowded {
            let scalar = Scalar::Variable(variable);
            let Some(array) = self.arrays.find(scalar).filter(|id| stored[0].contains(id) != stored[1].contains(id))
            else {
                continue;
            };
            let side = usize::from(stored[0].contains(&array));
            self.draft.point = Some((block, Some(self.facts.area.ssa.successors(block)[side])));
            let old = self.read(scalar, &arms[side].reach)?;
            self.write(scalar, old, &arms[side].reach, &mut sides[side])?;
        }
        self.draft.point = place;
        Ok(())
    }

    /// Takes the last store to each cell that both sides write out of them, so that the write is exact.
    fn sink_stores(&mut self, sides: &mut [Steps; 2], reach: &Rc<Reach>) -> Steps {
        let mut sunk = Vec::new();
        loop {
            let [first, second] = sides.each_ref().map(|side| super::tidy::last_stores(side, &self.draft.references));
            let cell = |id: &AccessId| {
                let reference = &self.draft.references[id.0];
                (reference.array, reference.subscripts.iter().map(|subscript| &subscript.formula).collect::<Vec<_>>())
            };
            let twin = |&(one, id): &(usize, AccessId)| {
                Some((id, [one, second.iter().find(|other| cell(&other.1) == cell(&id))?.0]))
            };
            let Some((target, positions)) = first.iter().find_map(twin) else { return sunk };
            let info = &self.arrays.infos[self.draft.references[target.0].array.0];
            let (local, ty) = (self.draft.locals.len(), info.element);
            self.draft.locals.push(Local { name: format!("{}_new", info.name), ty });
            for (side, position) in sides.iter_mut().zip(positions) {
                if let Step::Store(_, value) = &side[position] {
                    side[position] = Step::Assign(local, value.clone());
                }
            }
            let reference = &mut self.draft.references[target.0];
            (reference.reach, reference.certain, reference.with) = (reach.clone(), reach.certain, self.draft.with);
            sunk.insert(0, Step::Store(Place { target, subscripts: Vec::new() }, Expr::Local(local, ty)));
        }
    }

    fn condition(&mut self, block: BlockId, reach: &Rc<Reach>, steps: &mut Steps) -> Result<Expr<AccessId>> {
        let branch = self.facts.area.ssa.branch(block);
        branch.map_or(Ok(zero(Type::Bool)), |(condition, ..)| self.value(condition, reach, steps))
    }

    /// All phis take their values at once.
    pub fn edges(&mut self, from: BlockId, targets: &[BlockId], reach: &Rc<Reach>, steps: &mut Steps) -> Result<()> {
        let (mut arriving, mut cells) = (Vec::new(), BTreeSet::new());
        for (phi, incoming) in targets.iter().flat_map(|&target| self.facts.area.ssa.phis(target)) {
            let fed = self.demand.feeds.get(&(phi, from)) == Some(&self.unit)
                && !self.demand.webs.idle.contains(&(phi, from))
                && cells.insert(self.demand.webs.cell(Scalar::Incoming(phi)));
            if let Some(&(_, value)) = incoming.iter().find(|edge| fed && edge.0 == from) {
                arriving.push((phi, self.value(value, reach, steps)?));
            }
        }
        for (phi, value) in arriving {
            match self.demand.cells.contains(&Scalar::Incoming(phi)) {
                true => self.write(Scalar::Incoming(phi), value, reach, steps)?,
                false => steps.push(Step::Assign(self.phi(phi, value.ty()), value)),
            }
        }
        Ok(())
    }

    /// Sets a flag; to `raised`, unless other flags or a condition decide it.
    pub fn flag(&mut self, id: usize, raised: bool, reach: &Rc<Reach>, steps: &mut Steps) -> Result<()> {
        if !self.demand.cells.contains(&Scalar::Flag(id)) {
            return Ok(());
        }
        let mut taken = Expr::Constant(raised.into());
        if let Flag::Branch { block, outcome, within, .. } = self.control.flags[id] {
            taken = self.condition(block, reach, steps)?;
            if !outcome {
                taken = Expr::Unary(UnaryOp::Not, Box::new(taken));
            }
            if let Some(within) = within {
                taken = self.read(Scalar::Flag(within), reach)?.select(taken, zero(Type::Bool));
            }
        }
        if let Flag::Running { within: Some(within) } = self.control.flags[id] {
            taken = self.read(Scalar::Flag(within), reach)?;
        }
        self.write(Scalar::Flag(id), taken, reach, steps)?;
        let certain = self.control.units[self.unit].guard.is_none();
        self.draft.references.last_mut().into_iter().for_each(|reference| reference.certain = certain);
        Ok(())
    }
}
