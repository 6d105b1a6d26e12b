//! The iterations in which a point of the region runs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::arith::BinaryOp;
use crate::isl::Set;
use crate::ssa::{Atom, LoopId, Polynomial};

/// A dimension of an iteration space: it starts at `start` and moves by `step`.
#[derive(Clone)]
pub(super) struct Axis {
    /// `None` for the loop that stands for a `memset` or a `memcpy`.
    pub id: Option<LoopId>,
    pub name: String,
    pub start: Polynomial,
    pub step: i128,
}

pub(super) struct Reach {
    /// An unnamed tuple with a dimension for each axis.
    pub set: Set,
    pub axes: Vec<Axis>,
    /// Whether the point runs in all of these iterations, whatever the data.
    pub certain: bool,
    /// What atoms were found to equal here.
    pub simplified: RefCell<BTreeMap<Atom, Polynomial>>,
}

impl Reach {
    pub fn new(set: Set, axes: Vec<Axis>, certain: bool) -> Rc<Reach> {
        Rc::new(Reach { set, axes, certain, simplified: RefCell::default() })
    }

    /// Other iterations of the same loops.
    pub fn with(&self, set: Set, certain: bool) -> Rc<Reach> {
        Reach::new(set, self.axes.clone(), self.certain && certain)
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
        for (position, axis) in self.axes.iter().enumerate() {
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
