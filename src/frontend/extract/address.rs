//! An address as a fixed base and the subscripts that the source applies to it.

use super::affine::has_products;
use super::inputs::{Inputs, has_data, split_pointer};
use super::reach::Reach;
use super::{Facts, Result, refuse};
use crate::arith::Type;
use crate::ssa::{Atom, BlockId, Op, Polynomial, ValueId};

/// How far a choice of pointers, or an index that depends on data, is taken apart.
const MAX_DESCENT: usize = 6;

/// The most addresses that one access chooses among.
const MAX_CHOICES: usize = 8;

/// One `Offset`.
#[derive(Clone)]
pub(super) struct Link {
    pub index: Polynomial,
    pub stride: Polynomial,
    /// Whether it is a subscript of an array that the link before it picks, so that the source declares its extent.
    pub declared: bool,
}

/// Where the cells of an array are: at a fixed pointer, or at those that this many tables lead to from there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Root {
    pub base: ValueId,
    pub tables: usize,
}

impl Root {
    pub fn plain(base: ValueId) -> Root {
        Root { base, tables: 0 }
    }
}

/// The load of a row pointer.
#[derive(Clone)]
pub(super) struct Lookup {
    pub load: ValueId,
    /// From the start of its table: in bytes, and in pointers once the address is that of a site.
    pub offset: Polynomial,
}

/// One of the addresses that an instruction may read or write.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub instruction: ValueId,
    pub writes: bool,
    pub choice: usize,
}

/// `base + rest`, plus each link's index times its stride.
#[derive(Clone)]
pub(super) struct Address {
    pub base: ValueId,
    /// Each replaces the base by the pointer that it finds there.
    pub lookups: Vec<Lookup>,
    /// Outermost first.
    pub links: Vec<Link>,
    pub rest: Polynomial,
    /// The truth values that choose this address among others, each with its outcome.
    pub path: Vec<(Polynomial, bool)>,
}

/// Follows a pointer back to its bases. Compilers turn `c ? a[i] : b[i]` into one load from a choice of addresses.
struct Resolver<'a> {
    facts: &'a Facts<'a>,
    inputs: &'a Inputs<'a>,
    reach: &'a Reach,
}

impl Resolver<'_> {
    fn pointer(&self, pointer: ValueId, depth: usize) -> Option<Vec<Address>> {
        let (area, function) = (self.facts.area, &self.facts.area.ssa.function);
        let part = |value| index(self.facts, self.inputs, value, self.reach, 0).unwrapped(Type::I64);
        let (mut pointer, mut links) = (pointer, Vec::new());
        while self.facts.fixed.is_transparent(pointer) {
            match function[pointer].op {
                Op::Set(_, source) | Op::Convert(source) if function[source].ty == Some(Type::Ptr) => pointer = source,
                Op::Offset { base, index, stride, in_bounds } => {
                    let declared = area.candidate.is_c && in_bounds && matches!(function[base].op, Op::Offset { .. });
                    links.push(Link { index: part(index), stride: part(stride), declared });
                    pointer = base;
                }
                _ => break,
            }
        }
        let formula = Some(self.facts.formula(pointer, self.reach)).filter(|formula| !has_data(formula));
        let whole = formula.as_ref().and_then(|formula| split_formula(formula, 0));
        let parts =
            || match (&function[pointer].op, area.ssa.uses.block(pointer).filter(|&block| area.contains(block))?) {
                (&Op::Select(test, then, otherwise), _) => {
                    either(self.truth(test), self.pointer(then, depth + 1)?, self.pointer(otherwise, depth + 1)?)
                }
                (Op::Phi(edges), join) if area.ssa.loops.headed_by(join).is_none() => self.edges(join, edges, depth),
                (&Op::Load(entry), _) => {
                    let [table] = <[Address; 1]>::try_from(self.pointer(entry, depth + 1)?).ok()?;
                    let lookup =
                        Some(Lookup { load: pointer, offset: table.offset() }).filter(|it| !has_data(&it.offset))?;
                    Some(vec![Address {
                        lookups: [table.lookups, vec![lookup]].concat(),
                        ..Address::at(table.base, 0.into())
                    }])
                }
                _ => None,
            };
        // The arms of a choice have links of their own, which show the shape.
        let settled = depth >= MAX_DESCENT || whole.as_ref().is_some_and(|whole| whole.len() == 1);
        let mut addresses = if settled { whole } else { parts().or(whole) }?;
        addresses.iter_mut().for_each(|address| address.links.extend(links.iter().rev().cloned()));
        Some(addresses)
    }

    fn edges(&self, join: BlockId, edges: &[(BlockId, ValueId)], depth: usize) -> Option<Vec<Address>> {
        if let &[(_, pointer)] = edges {
            return self.pointer(pointer, depth + 1);
        }
        let (test, [then, otherwise]) = self.facts.area.ssa.fork(join, edges)?;
        // What one side computes from data is not there after the join.
        let side =
            |edges| self.edges(join, edges, depth).filter(|all| all.iter().all(|address| address.data().is_empty()));
        either(self.truth(test), side(&then)?, side(&otherwise)?)
    }

    fn truth(&self, test: ValueId) -> Polynomial {
        let formula = Some(self.facts.formula(test, self.reach));
        formula
            .filter(|test| !has_data(test) && self.inputs.is_plain(test))
            .unwrap_or(Atom::Value(test, Type::Bool).into())
    }
}

fn split_formula(formula: &Polynomial, depth: usize) -> Option<Vec<Address>> {
    let is_pointer = &mut |atom: &Atom| matches!(atom, Atom::Fixed(_, Type::Ptr));
    let choice = formula.terms().iter().find_map(|(factors, scale)| match factors.as_slice() {
        [atom @ Atom::Select(_, then, otherwise)] if *scale == 1 && (then - otherwise).any(is_pointer) => Some(atom),
        _ => None,
    });
    match (split_pointer(formula), choice) {
        (Some((base, rest)), _) => Some(vec![Address::at(base, rest)]),
        (_, Some(atom @ Atom::Select(test, then, otherwise))) if depth < MAX_DESCENT => {
            let rest = formula - &atom.clone().into();
            either(
                test.clone(),
                split_formula(&(&rest + then), depth + 1)?,
                split_formula(&(&rest + otherwise), depth + 1)?,
            )
        }
        _ => None,
    }
}

fn either(test: Polynomial, mut then: Vec<Address>, mut otherwise: Vec<Address>) -> Option<Vec<Address>> {
    then.iter_mut().for_each(|address| address.path.insert(0, (test.clone(), true)));
    otherwise.iter_mut().for_each(|address| address.path.insert(0, (test.clone(), false)));
    Some([then, otherwise].concat()).filter(|all| all.len() <= MAX_CHOICES)
}

impl Address {
    fn at(base: ValueId, rest: Polynomial) -> Address {
        Address { base, lookups: Vec::new(), links: Vec::new(), rest, path: Vec::new() }
    }

    pub fn root(&self) -> Root {
        Root { base: self.base, tables: self.lookups.len() }
    }

    /// What `pointer` may be in `reach`, in the order of their paths. Their [`Atom::Value`]s are for the statement to
    /// compute.
    pub fn of(
        facts: &Facts,
        inputs: &Inputs,
        pointer: ValueId,
        reach: &Reach,
        line: Option<u32>,
    ) -> Result<Vec<Address>> {
        let addresses = Resolver { facts, inputs, reach }.pointer(pointer, 0);
        addresses.map_or_else(|| refuse(line, "an address is not an offset from a pointer that stays fixed"), Ok)
    }

    /// All that is added to the base.
    pub fn offset(&self) -> Polynomial {
        self.links.iter().fold(self.rest.clone(), |sum, link| &sum + &(&link.index * &link.stride))
    }

    /// The values in it that depend on data.
    pub fn data(&self) -> Vec<ValueId> {
        let parts = self.links.iter().flat_map(|link| [&link.index, &link.stride]);
        parts.chain(self.path.iter().map(|step| &step.0)).flat_map(data_in).collect()
    }
}

/// The [`Atom::Value`]s of a polynomial.
pub(super) fn data_in(formula: &Polynomial) -> Vec<ValueId> {
    let mut values = Vec::new();
    formula.any(&mut |atom| {
        values.extend(if let Atom::Value(value, _) = atom { Some(*value) } else { None });
        false
    });
    values
}

/// An integer as a polynomial whose [`Atom::Value`]s are all at hand wherever the integer is.
fn index(facts: &Facts, inputs: &Inputs, value: ValueId, reach: &Reach, depth: usize) -> Polynomial {
    let (ssa, formula) = (facts.area.ssa, facts.formula(value, reach));
    let is_at_hand = |part: ValueId| {
        let dominates = ssa
            .uses
            .block(part)
            .zip(ssa.uses.block(value))
            .is_some_and(|(own, user)| ssa.dominators.dominates(own, user));
        dominates && ssa.variables.owner(part).is_none()
    };
    // Otherwise it is better computed as the source does it.
    let shows_rows =
        || has_products(&formula) && inputs.is_plain(&formula) && data_in(&formula).into_iter().all(is_at_hand);
    if !has_data(&formula) || shows_rows() {
        return formula;
    }
    let arithmetic = depth < MAX_DESCENT && ssa.variables.owner(value).is_none() && facts.area.holds(value);
    let mut operand = |operand| index(facts, inputs, operand, reach, depth + 1);
    let parts = arithmetic.then(|| Polynomial::of(&ssa.function, value, &mut operand)).flatten();
    let is_simple = |parts: &Polynomial| {
        let is_choice =
            |atom: &Atom| matches!(atom, Atom::Select(..) | Atom::Binary(..)) && has_data(&atom.clone().into());
        inputs.is_plain(parts) && (has_products(parts) || !parts.any(&mut |atom| is_choice(atom)))
    };
    parts.filter(is_simple).unwrap_or_else(|| Atom::Value(value, ssa.function[value].ty.unwrap_or(Type::I64)).into())
}
