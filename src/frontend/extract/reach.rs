//! The iterations in which a point of the region runs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::arith::BinaryOp;
use crate::isl::{Dim, Set};
use crate::ssa::{Atom, LoopId, Polynomial};

/// The most conditions on data that a point remembers.
const MAX_CONDITIONS: usize = 8;

/// A dimension of an iteration space: it starts at `start` and moves by `step`.
#[derive(Clone)]
pub(super) struct Axis {
    /// `None` for the loop that stands for a `memset` or a `memcpy`.
    pub id: Option<LoopId>,
    pub name: String,
    pub start: Polynomial,
    pub step: i128,
    /// Whether the loop has no affine bound. Its counter then counts as data, so that no subscript and no
    /// assumption comes to mention the parameter that stands in for a bound.
    pub endless: bool,
}

impl Axis {
    /// An axis that counts from 0, inside `depth` others.
    pub fn counter(id: Option<LoopId>, depth: usize) -> Axis {
        Axis { id, name: format!("i{depth}"), start: 0.into(), step: 1, endless: false }
    }
}

pub(super) struct Reach {
    /// An unnamed tuple with a dimension for each axis.
    pub set: Set,
    pub axes: Vec<Axis>,
    /// Whether the point runs in all of these iterations, whatever the data.
    pub certain: bool,
    /// Truth values that depend on data, and hold whenever the point runs.
    pub conditions: Vec<Polynomial>,
    /// Whether it runs in all of these iterations in which the conditions hold.
    pub decided: bool,
    /// What atoms were found to equal here.
    pub simplified: RefCell<BTreeMap<Atom, Polynomial>>,
}

impl Reach {
    /// A point outside all loops and branches.
    pub fn everywhere(set: Set) -> Rc<Reach> {
        let (axes, conditions, simplified) = Default::default();
        Rc::new(Reach { set, axes, certain: true, conditions, decided: true, simplified })
    }

    fn copy(&self, set: Set, certain: bool) -> Reach {
        let (axes, conditions) = (self.axes.clone(), self.conditions.clone());
        let (certain, decided) = (self.certain && certain, self.decided && certain);
        Reach { set, axes, certain, conditions, decided, simplified: RefCell::default() }
    }

    /// Other iterations of the same loops.
    pub fn with(&self, set: Set, certain: bool) -> Rc<Reach> {
        Rc::new(self.copy(set, certain))
    }

    /// The iterations of further loops inside the point.
    pub fn deeper(&self, set: Set, axes: Vec<Axis>) -> Rc<Reach> {
        Rc::new(Reach { axes: [self.axes.clone(), axes].concat(), ..self.copy(set, true) })
    }

    /// The point that runs in those of the iterations `set` in which a condition on data holds.
    pub fn under(&self, set: Set, condition: Polynomial) -> Rc<Reach> {
        let mut reach = self.copy(set, false);
        if reach.conditions.len() < MAX_CONDITIONS && !condition.any(&mut |atom| *atom == Atom::Unknown) {
            reach.conditions.push(condition);
            reach.decided = self.decided;
        }
        Rc::new(reach)
    }

    /// The point that runs after this one and after `other`.
    pub fn union(&self, other: &Reach) -> Rc<Reach> {
        let mut reach = self.copy(self.set.union(&other.set).coalesce(), true);
        reach.conditions.retain(|condition| other.conditions.contains(condition));
        reach.certain &= other.certain;
        reach.decided &= other.decided && self.conditions == other.conditions;
        Rc::new(reach)
    }

    /// Iterations in which the point runs whatever the data. A loop that ends on data still starts its first one.
    pub fn surely(&self) -> Option<Set> {
        let first_only = |set: Set, condition: &Polynomial| {
            let &Atom::Counter(id) = condition.as_atom()? else { return None };
            Some(set.fix(Dim::Out, self.axes.iter().position(|axis| axis.id == Some(id))?, 0))
        };
        match (self.certain, self.decided) {
            (true, _) => Some(self.set.clone()),
            (_, true) => self.conditions.iter().try_fold(self.set.clone(), first_only),
            _ => None,
        }
    }

    /// The iterator of the innermost loop.
    pub fn innermost(&self) -> Atom {
        Atom::Iterator(self.axes.len().saturating_sub(1))
    }

    /// Whether the point is inside a loop.
    pub fn is_in(&self, id: LoopId) -> bool {
        self.axes.iter().any(|axis| axis.id == Some(id))
    }

    /// A polynomial with iterators in place of the counters of the loops around the point.
    pub fn localize(&self, formula: &Polynomial) -> Polynomial {
        let mut formula = formula.clone();
        for (position, axis) in self.axes.iter().enumerate().filter(|(_, axis)| !axis.endless) {
            let distance = &(&Atom::Iterator(position).into() - &axis.start) * axis.step.signum();
            formula =
                axis.id.map_or(formula.clone(), |id| uncount(&formula, &Atom::Counter(id), &distance, axis.step.abs()));
        }
        formula
    }
}

/// `formula` without `counter`, which is `distance / step`.
fn uncount(formula: &Polynomial, counter: &Atom, distance: &Polynomial, step: i128) -> Polynomial {
    if !formula.any(&mut |atom| atom == counter) {
        return formula.clone();
    }
    let (steps, rest) = formula.divide(&(&Polynomial::from(counter.clone()) * step));
    (&(&steps * distance) + &rest).map(|atom| match atom == counter {
        true => distance.binary(BinaryOp::FloorDiv, &step.into()),
        false => atom.map(|operand| uncount(operand, counter, distance, step)),
    })
}
