//! The values that do not change while a region runs.
//!
//! Those from before the region are taken apart as far as the host can name the parts, so that `w + 4` needs no
//! parameter but `w`. Inside, a value is fixed if its operands are; a load of an integer or a pointer also needs
//! that memory SSA finds no store to its own object on the way. Stores to other objects are left to the guard.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::area::Area;
use crate::arith::{BinaryOp, Type};
use crate::ssa::{Atom, Op, Polynomial, ValueId};

/// How far a value from before the region is taken apart.
const MAX_DESCENT: usize = 24;

/// A pointer, and the offsets at which further pointers are loaded from it, one after the other.
type Root = (ValueId, Vec<i128>);

/// An address as a root plus bytes, plus more that is not known unless it is `exact`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Location {
    root: Root,
    bytes: i128,
    exact: bool,
}

pub(super) struct Fixed<'a> {
    area: &'a Area<'a>,
    /// For each fixed instruction of the region, the first value that is computed in the same way.
    leaders: BTreeMap<ValueId, ValueId>,
    earlier: RefCell<BTreeMap<ValueId, Option<Polynomial>>>,
}

impl<'a> Fixed<'a> {
    /// Takes no load in `moving` for fixed.
    pub fn new(area: &'a Area<'a>, moving: &BTreeSet<ValueId>) -> Fixed<'a> {
        let function = &area.ssa.function;
        let mut fixed = Fixed { area, leaders: BTreeMap::new(), earlier: RefCell::default() };
        let (mut known, mut stores) =
            (IndexMap::new(), Stores { area, locations: BTreeMap::new(), walks: BTreeMap::new() });
        for value in area.instructions() {
            let (op, ty) = (&function[value].op, function[value].ty);
            let ready = op.operands().iter().all(|&operand| fixed.leader(operand).is_some());
            let leader = match *op {
                Op::Alloca { .. } => value,
                _ if !ready => continue,
                Op::Set(_, source) | Op::Convert(source) if function[source].ty == ty => {
                    fixed.leader(source).unwrap_or(source)
                }
                Op::Load(_) if ty.is_none_or(Type::is_float) || moving.contains(&value) || stores.reach(value) => {
                    continue;
                }
                _ if area.is_pure(value) || matches!(op, Op::Load(_)) => {
                    let shape = op.map_operands(|operand| match area.ssa.constant(operand) {
                        Some(constant) => *known.entry((Op::Constant(constant), None)).or_insert(operand),
                        None => fixed.leader(operand).unwrap_or(operand),
                    });
                    *known.entry((shape, ty)).or_insert(value)
                }
                _ => continue,
            };
            fixed.leaders.insert(value, leader);
        }
        fixed
    }

    /// The value that stands for all that are known to equal a fixed one.
    pub fn leader(&self, value: ValueId) -> Option<ValueId> {
        let settled = !self.area.holds(value) || self.area.ssa.constant(value).is_some();
        if settled { Some(value) } else { self.leaders.get(&value).copied() }
    }

    /// The loads of the region that `leader` stands for.
    pub fn loads(&self, leader: ValueId) -> Vec<ValueId> {
        let is_load = |value: &ValueId| matches!(self.area.ssa.function[*value].op, Op::Load(_));
        self.leaders.iter().filter(|entry| *entry.1 == leader).map(|entry| *entry.0).filter(is_load).collect()
    }

    /// A fixed value in terms of [`Atom::Fixed`]; a float is one such atom.
    pub fn formula(&self, value: ValueId) -> Option<Polynomial> {
        let leader = self.leader(value)?;
        if self.area.holds(leader) {
            return Some(Atom::Fixed(leader, self.area.ssa.function[leader].ty?).into());
        }
        self.before(leader, 0)
    }

    /// Whether the formula of a value is made from those of its operands.
    pub fn is_transparent(&self, value: ValueId) -> bool {
        let whole = |formula: Polynomial| matches!(formula.as_atom(), Some(&Atom::Fixed(own, _)) if own == value);
        self.area.holds(value) || self.before(value, 0).is_some_and(|formula| !whole(formula))
    }

    fn before(&self, value: ValueId, depth: usize) -> Option<Polynomial> {
        if let Some(known) = self.earlier.borrow().get(&value) {
            return known.clone();
        }
        let (ssa, op, ty) = (self.area.ssa, &self.area.ssa.function[value].op, self.area.ssa.function[value].ty?);
        let whole = Polynomial::from(Atom::Fixed(value, ty));
        match ssa.constant(value) {
            Some(constant) if ty != Type::Ptr => return Some(constant.as_integer().map_or(whole, Polynomial::from)),
            Some(_) => return Some(whole),
            None if *op == Op::Undefined => return Some(if ty.is_float() { whole } else { 0.into() }),
            None => {}
        }
        let named = self.area.name_of(value).is_some();
        let computable = self.area.is_pure(value) && depth < MAX_DESCENT;
        let computable = computable && op.operands().iter().all(|&operand| self.before(operand, depth + 1).is_some());
        let mut part = |operand| self.before(operand, depth + 1).unwrap_or_else(|| Atom::Unknown.into());
        let parts = computable.then(|| Polynomial::of(&ssa.function, value, &mut part)).flatten();
        // A variable, a quotient or a choice among values is better one parameter than several.
        let simpler = |parts: &Polynomial| match op {
            _ if matches!(ty, Type::Ptr | Type::Bool) => true,
            Op::Set(..) => {
                let variable = parts.filter(|factors, _| !factors.is_empty());
                matches!(variable.terms(), [(factors, _)] if matches!(factors.as_slice(), [Atom::Fixed(..)]))
            }
            _ => !parts.any(&mut |atom| match atom {
                Atom::Binary(BinaryOp::Min | BinaryOp::Max, least, _) => least.as_constant().is_none(),
                Atom::Binary(op, ..) => !op.is_comparison(),
                Atom::Select(_, then, otherwise) => then.as_constant().and(otherwise.as_constant()).is_none(),
                _ => false,
            }),
        };
        let formula = parts.filter(|parts| !named || simpler(parts)).or((named || computable).then_some(whole));
        self.earlier.borrow_mut().insert(value, formula.clone());
        formula
    }
}

/// Finds the stores of the region that evidently change what a load reads.
struct Stores<'a> {
    area: &'a Area<'a>,
    locations: BTreeMap<ValueId, Location>,
    /// For each place that is loaded, the states of memory that are known to keep it, unless one does not.
    walks: BTreeMap<(Location, u64), Option<BTreeSet<usize>>>,
}

impl Stores<'_> {
    fn reach(&mut self, load: ValueId) -> bool {
        let (area, function) = (self.area, &self.area.ssa.function);
        let (Op::Load(address), Some(ty)) = (&function[load].op, function[load].ty) else { return true };
        let place = self.locate(*address);
        if area.holds(place.root.0) && matches!(function[place.root.0].op, Op::Alloca { .. }) {
            return true;
        }
        let key = (place.clone(), ty.bytes());
        let Some(mut seen) = self.walks.remove(&key).unwrap_or(Some(BTreeSet::new())) else {
            self.walks.insert(key, None);
            return true;
        };
        let overlaps = |store: ValueId| {
            let Some(target) = function[store].op.destination().map(|address| self.locate(address)) else {
                return false;
            };
            let width = if let Op::Store { value, .. } = function[store].op { function[value].ty } else { None };
            let above = place.exact && target.bytes >= place.bytes + i128::from(ty.bytes());
            let below = target.exact && width.is_some_and(|ty| target.bytes + i128::from(ty.bytes()) <= place.bytes);
            let other_field = !target.exact && width.is_some_and(|stored| stored.is_float());
            target.root == place.root && !(above || below || other_field)
        };
        let clobbered = area.ssa.memory.clobber(load, |block| area.contains(block), overlaps, &mut seen).is_some();
        self.walks.insert(key, (!clobbered).then_some(seen));
        clobbered
    }

    fn locate(&mut self, address: ValueId) -> Location {
        if let Some(known) = self.locations.get(&address) {
            return known.clone();
        }
        let (ssa, whole) = (self.area.ssa, Location { root: (address, Vec::new()), bytes: 0, exact: true });
        let integer = |value| ssa.constant(value).and_then(|constant| constant.as_integer());
        let location = match ssa.function[address].op {
            Op::Set(_, source) | Op::Convert(source) => self.locate(source),
            Op::Offset { base, index, stride, .. } => match (self.locate(base), integer(index).zip(integer(stride))) {
                (base, Some((index, stride))) => {
                    Location { bytes: base.bytes + i128::from((index * stride) as i64), ..base }
                }
                (base, None) => Location { exact: false, ..base },
            },
            Op::Phi(_) | Op::Select(..) => match ssa.origins(address).as_slice() {
                &[origin] if origin != address => Location { exact: false, ..self.locate(origin) },
                _ => whole,
            },
            Op::Load(from) => {
                // A list that is walked in a loop leads back here.
                self.locations.insert(address, whole.clone());
                let Location { root: (pointer, path), bytes, exact } = self.locate(from);
                Location { root: if exact { (pointer, [path, vec![bytes]].concat()) } else { whole.root }, ..whole }
            }
            _ => whole,
        };
        self.locations.insert(address, location.clone());
        location
    }
}
