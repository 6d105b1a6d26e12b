//! Polynomials as expressions of a region's inputs.

use std::collections::BTreeMap;

use super::inputs::{Inputs, mention, split_pointer};
use super::operation::zero;
use super::{Result, refuse};
use crate::arith::{BinaryOp, Type};
use crate::scop::Expr;
use crate::ssa::{Atom, Polynomial, ValueId};

/// The expression for each value that depends on data.
pub(super) type Data<'a, T> = &'a BTreeMap<ValueId, Expr<T>>;

impl Inputs<'_> {
    /// Whether no partial sum can overflow an `I64`, given that parameters and iterators are far from that.
    pub fn is_small(&self, formula: &Polynomial) -> bool {
        let small = |atom: &Atom| match atom {
            Atom::Fixed(_, ty) | Atom::Value(_, ty) | Atom::Wrap(ty, _) => ty.bytes() < 8 || self.is_parameter(atom),
            _ => atom.operands().into_iter().all(|operand| self.is_small(operand)),
        };
        formula.terms().iter().all(|(factors, coefficient)| match factors.as_slice() {
            [] => coefficient.abs() < 1 << 54,
            [atom] => coefficient.abs() < 1 << 14 && small(atom),
            _ => false,
        })
    }

    /// Whether [`expression`](Self::expression) can compute a polynomial: it compares and divides only `I64`s.
    pub fn is_plain(&self, formula: &Polynomial) -> bool {
        fn signed(inputs: &Inputs, operand: &Polynomial) -> bool {
            operand.coefficient(&[]) <= Type::I64.range().1
                && operand.atoms().all(|atom| match atom {
                    Atom::Fixed(_, ty) | Atom::Value(_, ty) | Atom::Wrap(ty, _) => {
                        *ty != Type::U64 || inputs.is_parameter(atom)
                    }
                    _ => atom.operands().into_iter().all(|inner| signed(inputs, inner)),
                })
        }
        !formula.any(&mut |atom| match atom {
            Atom::Binary(_, left, right) => !signed(self, left) || !signed(self, right),
            _ => matches!(atom, Atom::Unknown | Atom::Counter(_)),
        })
    }

    /// The value of type `ty` that is congruent to a polynomial.
    pub fn expression<T: Clone>(&mut self, formula: &Polynomial, ty: Type, data: Data<T>) -> Result<Expr<T>> {
        if let Some(atom) = formula.as_atom() {
            return Ok(self.atom(atom, data)?.convert(ty));
        }
        if let Some((base, bytes)) = split_pointer(formula).filter(|_| ty == Type::Ptr) {
            let base = mention(self.of(base, Type::Ptr)?);
            return Ok(Expr::Offset(Box::new(base), Box::new(self.expression(&bytes, Type::I64, data)?)));
        }
        let wide = if self.is_small(formula) || formula.fits(Type::I64) { Type::I64 } else { Type::U64 };
        let mut terms = formula.terms().to_vec();
        terms.sort_by_key(|(factors, coefficient)| (*coefficient < 0, factors.is_empty()));
        let mut sum: Option<Expr<T>> = None;
        for (factors, coefficient) in terms {
            let scale = if sum.is_some() { coefficient.abs() } else { coefficient };
            let mut product = Vec::from_iter((scale != 1 || factors.is_empty()).then(|| Expr::integer(wide, scale)));
            for atom in &factors {
                product.push(self.atom(atom, data)?.convert(wide));
            }
            let product = product.into_iter().reduce(|left, right| left.binary(BinaryOp::Mul, right));
            let op = if coefficient < 0 { BinaryOp::Sub } else { BinaryOp::Add };
            sum = sum.into_iter().chain(product).reduce(|left, right| left.binary(op, right));
        }
        Ok(sum.map_or(zero(ty), |sum| sum.convert(ty)))
    }

    fn atom<T: Clone>(&mut self, atom: &Atom, data: Data<T>) -> Result<Expr<T>> {
        Ok(match atom {
            &Atom::Fixed(value, ty) => mention(self.of(value, ty)?),
            Atom::Value(value, _) if data.contains_key(value) => data[value].clone(),
            Atom::Iterator(position) => Expr::Iterator(*position),
            Atom::Wrap(ty, operand) => self.expression(operand, *ty, data)?,
            Atom::Binary(op, left, right) if self.is_plain(&atom.clone().into()) => {
                self.expression(left, Type::I64, data)?.binary(*op, self.expression(right, Type::I64, data)?)
            }
            Atom::Select(condition, then, otherwise) => {
                let (then, otherwise) =
                    (self.expression(then, Type::I64, data)?, self.expression(otherwise, Type::I64, data)?);
                self.expression(condition, Type::Bool, data)?.select(then, otherwise)
            }
            _ => return refuse(None, "an index is too intricate"),
        })
    }
}
