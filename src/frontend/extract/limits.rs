//! Bounds on subscripts that depend on data: by their type, by [what the code shows](super::ranges), or else by a
//! [scan](super::scan) on entry.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::assume::{Assume, Model, is_fixed_atom};
use super::control::Control;
use super::inputs::has_data;
use super::reach::Reach;
use super::scan::Scans;
use super::{Facts, Result, Stop, ranges};
use crate::arith::{BinaryOp, Type};
use crate::isl;
use crate::ssa::{Atom, BlockId, Polynomial};

/// The widest range that the type of a subscript is taken to bound it to.
pub(super) const MAX_TYPED_RANGE: i128 = 1 << 20;
/// The isl operations that the search for one range may take.
const BUDGET: u64 = 200_000;
/// The most such searches in one region.
const MAX_SEARCHES: usize = 64;
/// The most that may run out of their budget. The others in such a region would mostly do so too.
const MAX_FAILURES: usize = 2;

/// The least and the greatest value, free of data.
pub(super) type Bounds = [Polynomial; 2];

/// Where a subscript is used.
#[derive(Clone)]
pub(super) struct Usage {
    pub block: BlockId,
    pub reach: Rc<Reach>,
    pub need: Need,
}

/// How much depends on a bound.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// Too little for a scan.
    Slight,
    /// It spares the guard from relying on types. That is worth a scan of integers.
    Some,
    /// Nothing else keeps the array apart from another. That is worth a little floating-point arithmetic too.
    Dire,
}

pub(super) struct Limits<'a> {
    facts: &'a Facts<'a>,
    control: &'a Control,
    scans: Scans<'a>,
    searched: BTreeMap<(Atom, BlockId), Option<Bounds>>,
    failures: usize,
}

impl<'a> Limits<'a> {
    pub fn new(facts: &'a Facts<'a>, control: &'a Control, scans: Scans<'a>) -> Limits<'a> {
        Limits { facts, control, scans, searched: BTreeMap::new(), failures: 0 }
    }

    /// Bounds on a sum in which each value from data is multiplied by fixed ones alone. The entry tests their signs.
    pub fn of(&mut self, model: &mut Model, formula: &Polynomial, usage: &Usage) -> Result<Option<Bounds>> {
        let is_data = |atom: &Atom| has_data(&atom.clone().into());
        let known = formula.filter(|factors, _| !factors.iter().any(is_data));
        let (mut bounds, mut scales) = ([known.clone(), known.clone()], Vec::new());
        for (factors, coefficient) in (formula - &known).terms() {
            let (fixed, others): (Vec<_>, Vec<_>) = factors.iter().cloned().partition(is_fixed_atom);
            let [atom] = others.as_slice() else { return Ok(None) };
            let Some(mut own) = self.of_atom(model, atom, usage)? else { return Ok(None) };
            if *coefficient < 0 {
                own.reverse();
            }
            let scale = Polynomial::sum([(fixed, 1)]);
            bounds = [0, 1].map(|end| &bounds[end] + &(&(&own[end] * &scale) * *coefficient));
            scales.push(scale);
        }
        scales.iter().try_for_each(|scale| model.inputs.require(scale))?;
        Ok(Some(bounds).filter(|bounds| !bounds.iter().any(has_data)))
    }

    /// Whether `0 <= value < extent`, as far as `policy` allows assuming it.
    pub fn within(
        &mut self,
        model: &mut Model,
        value: &Polynomial,
        extent: &Polynomial,
        usage: &Usage,
        policy: Assume,
    ) -> Result<bool> {
        let Some([least, greatest]) = self.of(model, value, usage)? else { return Ok(false) };
        Ok(model.is_natural(&least, &usage.reach, policy)?
            && model.is_natural(&(&(extent - &greatest) + -1), &usage.reach, policy)?)
    }

    /// `formula` without the wraps that hide rows and iterators, as far as bounds show them to be idle.
    pub fn unwrap(&mut self, model: &mut Model, formula: &Polynomial, usage: &Usage) -> Result<Polynomial> {
        let mut bare = BTreeMap::new();
        for atom in formula.atoms() {
            if let Atom::Wrap(ty, inner) = atom
                && has_data(inner)
                && inner.terms().iter().any(|(factors, scale)| factors.len() > 1 || !factors.is_empty() && *scale != 1)
                && self.of_wrap(model, *ty, inner, usage)?.is_some()
            {
                bare.insert(atom, inner);
            }
        }
        Ok(formula.map(|atom| bare.get(atom).map_or_else(|| atom.clone().into(), |&inner| inner.clone())))
    }

    fn of_wrap(&mut self, model: &mut Model, ty: Type, inner: &Polynomial, usage: &Usage) -> Result<Option<Bounds>> {
        let Some(bounds) = self.of(model, inner, usage)? else { return Ok(None) };
        for end in &bounds {
            if !model.fits(end, ty, &usage.reach, Assume::IfOrdinary)? {
                return Ok(None);
            }
        }
        Ok(Some(bounds))
    }

    fn of_atom(&mut self, model: &mut Model, atom: &Atom, usage: &Usage) -> Result<Option<Bounds>> {
        let (key, (least, greatest)) = ((atom.clone(), usage.block), Polynomial::from(atom.clone()).range());
        if !self.searched.contains_key(&key) && self.searched.len() < MAX_SEARCHES && self.failures < MAX_FAILURES {
            let context = model.context.clone();
            let search = || ranges::of(self.facts, self.control, model, &atom.clone().into(), &usage.reach);
            let found = isl::attempt::<_, Stop>(BUDGET, search).inspect_err(|_| self.failures += 1).ok().flatten();
            if found.is_none() {
                model.context = context;
            }
            self.searched.insert(key.clone(), found);
        }
        if let Some(Some(found)) = self.searched.get(&key) {
            return Ok(Some(found.clone()));
        }
        Ok(match atom {
            _ if greatest - least < MAX_TYPED_RANGE => Some([least.into(), greatest.into()]),
            &Atom::Value(value, _) if usage.need > Need::Slight => {
                self.scans.greatest(model, value, usage)?.map(|greatest| [0.into(), greatest])
            }
            Atom::Wrap(ty, inner) => self.of_wrap(model, *ty, inner, usage)?,
            Atom::Binary(op @ (BinaryOp::Div | BinaryOp::FloorDiv), dividend, divisor) => {
                self.of(model, dividend, usage)?.map(|bounds| bounds.map(|end| end.binary(*op, divisor)))
            }
            Atom::Select(_, then, otherwise) => {
                let arms = self.of(model, then, usage)?.zip(self.of(model, otherwise, usage)?);
                arms.map(|(a, b)| [a[0].binary(BinaryOp::Min, &b[0]), a[1].binary(BinaryOp::Max, &b[1])])
            }
            _ => None,
        })
    }
}
