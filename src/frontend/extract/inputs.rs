//! The named values that generated code computes on its way into a region.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::area::Area;
use super::fixed::Fixed;
use super::operation::zero;
use super::{Named, Result, refuse};
use crate::arith::{BinaryOp, Type};
use crate::isl::{Id, Set, Space};
use crate::scop::{ArrayId, Entry, Expr, Input, MAX_PARAMETERS, Names, Source, identifier};
use crate::ssa::{Atom, Op, Polynomial, ValueId};

/// Mangled symbols are cut to this length.
const MAX_NAME: usize = 64;

pub(super) struct Inputs<'a> {
    area: &'a Area<'a>,
    fixed: &'a Fixed<'a>,
    names: Names,
    defined: BTreeMap<Polynomial, Input>,
    pub entry: Vec<Entry>,
    /// The inputs that sets may mention, with the formula of each.
    pub parameters: IndexMap<String, (Type, Polynomial)>,
    /// The space of the parameters.
    pub space: Space,
    /// The loads that are moved to the entry, each with its position there.
    pub loads: Vec<(ValueId, usize)>,
    required: BTreeMap<Polynomial, (i128, usize)>,
    bounded: IndexSet<String>,
}

impl<'a> Inputs<'a> {
    pub fn new(area: &'a Area<'a>, fixed: &'a Fixed<'a>) -> Inputs<'a> {
        let (names, defined, entry, parameters, loads, required, bounded) = Default::default();
        Inputs {
            area,
            fixed,
            space: Space::parameters([]),
            names,
            defined,
            entry,
            parameters,
            loads,
            required,
            bounded,
        }
    }

    /// An identifier like `text` that nothing else in the region has.
    pub fn fresh(&mut self, text: &str) -> String {
        let core = text.trim_matches(|c: char| !c.is_alphanumeric() && c != '_').replace("->", "_");
        self.names.fresh(&identifier(&core.chars().take(MAX_NAME).collect::<String>()))
    }

    /// What the source calls a value.
    pub fn hint(&self, value: ValueId) -> String {
        let function = &self.area.ssa.function;
        match (self.area.ssa.variables.owner(value), &function[value].host, &function[value].op) {
            (Some(variable), ..) => function[variable].name.clone(),
            // The host may refer to a part of a value by an instruction.
            (_, Some(host), _) => host.split([' ', ',']).find(|word| word.starts_with('%')).unwrap_or(host).to_owned(),
            (.., &(Op::Load(from) | Op::Convert(from) | Op::Offset { base: from, .. })) => self.hint(from),
            _ => "t".into(),
        }
    }

    /// Adds a definition to the entry.
    pub fn define(&mut self, hint: &str, ty: Type, source: Source) -> Input {
        let name = self.fresh(hint);
        self.entry.push(Entry::Define { name: name.clone(), ty, source });
        Input { name, ty }
    }

    /// Defines an [`Atom::Fixed`] that is no value of the function.
    pub fn define_atom(&mut self, atom: &Atom, hint: &str, source: Source) {
        let Atom::Fixed(_, ty) = *atom else { unreachable!("only fixed atoms are inputs") };
        let input = self.define(hint, ty, source);
        self.defined.insert(atom.clone().into(), input);
    }

    /// The input for an [`Atom::Fixed`].
    pub fn of(&mut self, value: ValueId, ty: Type) -> Result<Input> {
        let key = Polynomial::from(Atom::Fixed(value, ty));
        if let Some(input) = self.defined.get(&key) {
            return Ok(input.clone());
        }
        let (area, function) = (self.area, &self.area.ssa.function);
        let (mut hint, op) = (self.hint(value), &function[value].op);
        let always = || Set::universe(&Space::parameters([]));
        let source = match (if area.holds(value) { None } else { area.name_of(value) }, op) {
            (_, &Op::Constant(constant)) => Source::Computed(Expr::Constant(constant)),
            (_, Op::Undefined) => Source::Computed(zero(ty)),
            (Some(Named::Value(_)), _) => Source::Host(function[value].host.clone().unwrap_or_default()),
            (Some(Named::Variable(variable)), _) => {
                hint.extend((ty != Type::Ptr && area.written.contains(&variable)).then_some("_before"));
                match area.ssa.variables.home(variable) {
                    Some(home) => Source::Load { address: self.value(home)?, when: always() },
                    None => Source::Host(function[variable].name.clone()),
                }
            }
            (None, &Op::Load(address)) if area.holds(value) => {
                let address = self.value(address)?;
                self.loads.push((value, self.entry.len()));
                Source::Load { address, when: always() }
            }
            (None, _) if area.is_pure(value) => {
                let operands = area.operands(value).into_iter().map(|operand| self.value(operand));
                Source::Computed(area.operation(value, operands.collect::<Result<_>>()?, true))
            }
            _ => return refuse(area.line(value), format!("`{hint}` has no value where the region starts")),
        };
        let input = self.define(&hint, ty, source);
        self.defined.insert(key, input.clone());
        Ok(input)
    }

    /// Whether the entry makes this load anyway.
    pub fn has_loaded(&self, leader: ValueId) -> bool {
        self.loads.iter().any(|load| load.0 == leader)
    }

    /// A fixed value, as the entry can compute it.
    pub fn value<T: Clone>(&mut self, value: ValueId) -> Result<Expr<T>> {
        let ssa = self.area.ssa;
        match (ssa.constant(value), self.fixed.formula(value), ssa.function[value].ty) {
            (Some(constant), ..) => Ok(Expr::Constant(constant)),
            (_, Some(formula), Some(ty)) if self.is_plain(&formula) => self.expression(&formula, ty, &BTreeMap::new()),
            (_, Some(_), Some(ty)) => Ok(mention(self.of(self.fixed.leader(value).unwrap_or(value), ty)?)),
            _ => refuse(self.area.line(value), format!("`{}` has no value where the region starts", self.hint(value))),
        }
    }

    /// The name of the parameter for an atom, a product of fixed atoms or a difference of pointers.
    pub fn parameter(&mut self, formula: &Polynomial) -> Result<String> {
        let input = match (formula.as_atom(), self.defined.get(formula)) {
            (_, Some(input)) => input.clone(),
            (Some(&Atom::Fixed(value, ty)), _) => self.of(value, ty)?,
            _ => {
                self.forbid_overflow(formula)?;
                let value = self.expression(formula, Type::I64, &BTreeMap::new())?;
                let mut parts = Vec::new();
                value.visit(&mut |part| {
                    parts.extend(if let Expr::Input(name, _) = part { Some(name.as_str()) } else { None })
                });
                let hint = parts.join("_");
                let input = self.define(&hint, Type::I64, Source::Computed(value));
                self.defined.entry(formula.clone()).or_insert(input).clone()
            }
        };
        self.add_parameter(input, formula.clone())
    }

    /// Lets sets mention an input. Its formula is [`Atom::Unknown`] if the program has no such value.
    pub fn add_parameter(&mut self, input: Input, formula: Polynomial) -> Result<String> {
        if self.parameters.insert(input.name.clone(), (input.ty, formula)).is_none() {
            self.space = self.space.add_param(&Id::new(&input.name));
        }
        if self.parameters.len() > MAX_PARAMETERS {
            return refuse(None, format!("it has more than {MAX_PARAMETERS} parameters"));
        }
        Ok(input.name)
    }

    /// Makes the entry test that a polynomial in fixed atoms is not negative.
    pub fn require(&mut self, formula: &Polynomial) -> Result<()> {
        let (variable, slack) = (formula.filter(|factors, _| !factors.is_empty()), formula.coefficient(&[]));
        if formula.range().0 >= 0 || self.required.get(&variable).is_some_and(|known| known.0 <= slack) {
            return Ok(());
        }
        self.forbid_overflow(&variable)?;
        let least = Expr::integer(Type::I64, (-slack).clamp(Type::I64.range().0, Type::I64.range().1));
        let test = Entry::Require(self.expression(&variable, Type::I64, &BTreeMap::new())?.binary(BinaryOp::Ge, least));
        let position = self.required.get(&variable).map_or(self.entry.len(), |known| known.1);
        self.required.insert(variable, (slack, position));
        self.entry.splice(position..self.entry.len().min(position + 1), [test]);
        Ok(())
    }

    /// Makes the entry test, in floating point, that 64 bits hold the value of a polynomial in fixed atoms.
    fn forbid_overflow(&mut self, formula: &Polynomial) -> Result<()> {
        for (factors, coefficient) in formula.terms().iter().filter(|_| !formula.fits(Type::I64)) {
            let mut product = Expr::<ArrayId>::integer(Type::F64, *coefficient);
            for atom in factors {
                let ty = if let Atom::Fixed(_, ty) = atom { *ty } else { Type::I64 };
                let factor = self.expression(&atom.clone().into(), ty, &BTreeMap::new())?;
                product = product.binary(BinaryOp::Mul, factor.convert(Type::F64));
            }
            let term = Polynomial::sum([(factors.clone(), coefficient.abs())]);
            if term.range().1 >= 1 << 54 && !self.is_small(&term) && self.bounded.insert(term.to_string()) {
                let square = product.clone().binary(BinaryOp::Mul, product);
                self.entry.push(Entry::Require(square.binary(BinaryOp::Lt, Expr::integer(Type::F64, 1 << 108))));
            }
        }
        Ok(())
    }

    /// Whether an atom is an input that sets may mention.
    pub fn is_parameter(&self, atom: &Atom) -> bool {
        self.defined.get(&atom.clone().into()).is_some_and(|input| self.parameters.contains_key(&input.name))
    }
}

/// An input as an expression.
pub(super) fn mention<T>(input: Input) -> Expr<T> {
    Expr::Input(input.name, input.ty)
}

/// The one pointer in an address, and the bytes that are added to it.
pub(super) fn split_pointer(address: &Polynomial) -> Option<(ValueId, Polynomial)> {
    let pointers = address.filter(|factors, _| matches!(factors, [Atom::Fixed(_, Type::Ptr)]));
    if let Some(&Atom::Fixed(base, _)) = pointers.as_atom() { Some((base, address - &pointers)) } else { None }
}

/// Whether a polynomial is the same throughout the region.
pub(super) fn is_fixed(formula: &Polynomial) -> bool {
    !has_data(formula) && !formula.any(&mut |atom| matches!(atom, Atom::Iterator(_)))
}

/// Whether a polynomial is more than a function of iterators and fixed values.
pub(super) fn has_data(formula: &Polynomial) -> bool {
    formula.any(&mut |atom| matches!(atom, Atom::Value(..) | Atom::Counter(_) | Atom::Unknown))
}
