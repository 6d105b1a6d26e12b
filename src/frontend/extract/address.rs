//! An address as a fixed base and the subscripts that the source applies to it.

use super::inputs::{Inputs, has_data, split_pointer};
use super::reach::Reach;
use super::{Facts, Result, refuse};
use crate::arith::Type;
use crate::ssa::{Atom, Op, Polynomial, ValueId};

/// How far an index that depends on data is taken apart.
const MAX_DESCENT: usize = 6;

/// One `Offset`.
#[derive(Clone)]
pub(super) struct Link {
    pub index: Polynomial,
    pub stride: Polynomial,
    pub stride_value: ValueId,
    pub in_bounds: bool,
}

/// `base + rest`, plus each link's index times its stride.
#[derive(Clone)]
pub(super) struct Address {
    pub base: ValueId,
    /// Outermost first.
    pub links: Vec<Link>,
    pub rest: Polynomial,
}

impl Address {
    /// What `pointer` is in `reach`. Its [`Atom::Value`]s are for the statement to compute.
    pub fn of(
        facts: &Facts,
        inputs: &Inputs,
        mut pointer: ValueId,
        reach: &Reach,
        line: Option<u32>,
    ) -> Result<Address> {
        let (function, mut links) = (&facts.area.ssa.function, Vec::new());
        let part = |value| index(facts, inputs, value, reach, 0).unwrapped(Type::I64);
        while facts.fixed.is_transparent(pointer) {
            match function[pointer].op {
                Op::Set(_, source) | Op::Convert(source) if function[source].ty == Some(Type::Ptr) => pointer = source,
                Op::Offset { base, index, stride, in_bounds } => {
                    links.push(Link { index: part(index), stride: part(stride), stride_value: stride, in_bounds });
                    pointer = base;
                }
                _ => break,
            }
        }
        links.reverse();
        match split_pointer(&facts.formula(pointer, reach)).filter(|(_, rest)| !has_data(rest)) {
            Some((base, rest)) => Ok(Address { base, links, rest }),
            None => refuse(line, "an address is not an offset from a pointer that stays fixed"),
        }
    }

    /// All that is added to the base.
    pub fn offset(&self) -> Polynomial {
        self.links.iter().fold(self.rest.clone(), |sum, link| &sum + &(&link.index * &link.stride))
    }

    /// The values in it that depend on data.
    pub fn data(&self) -> Vec<ValueId> {
        self.links.iter().flat_map(|link| [&link.index, &link.stride]).flat_map(data_in).collect()
    }
}

/// The [`Atom::Value`]s of a polynomial.
pub(super) fn data_in(formula: &Polynomial) -> Vec<ValueId> {
    let atoms = formula.terms().iter().flat_map(|(factors, _)| factors);
    atoms.filter_map(|atom| if let Atom::Value(value, _) = atom { Some(*value) } else { None }).collect()
}

/// An integer as a polynomial whose atoms are either free of data or single values.
fn index(facts: &Facts, inputs: &Inputs, value: ValueId, reach: &Reach, depth: usize) -> Polynomial {
    let (ssa, formula) = (facts.area.ssa, facts.formula(value, reach));
    if !has_data(&formula) {
        return formula;
    }
    let arithmetic = depth < MAX_DESCENT && ssa.variables.owner(value).is_none() && facts.area.holds(value);
    let mut operand = |operand| index(facts, inputs, operand, reach, depth + 1);
    let parts = arithmetic.then(|| Polynomial::of(&ssa.function, value, &mut operand)).flatten();
    let flat = |parts: &Polynomial| {
        inputs.is_plain(parts) && !parts.any(&mut |atom| atom.operands().into_iter().any(has_data))
    };
    parts.filter(flat).unwrap_or_else(|| Atom::Value(value, ssa.function[value].ty.unwrap_or(Type::I64)).into())
}
