//! From isl's functions and sets of parameters to expressions of generated code.

use std::cell::Cell;

use indexmap::IndexMap;

use super::Value;
use crate::arith::{BinaryOp, Constant, Type};
use crate::isl::{Aff, AstExpr, AstOp, Dim, Error, Id, PwAff, Result, Set, syntax};
use crate::scop::{Expr, Input};

/// The magnitude that generated code requires a 64-bit parameter to stay within.
pub(super) const PARAMETER_LIMIT: i64 = 1 << 40;

/// The parameter that stands for the loop at `depth`.
pub(super) fn loop_parameter(depth: usize) -> Id {
    Id::new(&format!("#{depth}"))
}

/// `set` with its first `count` dimensions turned into the parameters of those loops.
pub(super) fn inside(set: &Set, count: usize) -> Set {
    let named = (0..count).fold(set.clone(), |set, depth| set.with_dim_id(Dim::Out, depth, &loop_parameter(depth)));
    named.move_dims(Dim::Param, set.dim(Dim::Param), Dim::Out, 0, count)
}

/// An `I64` as a linear combination, in which like terms cancel.
#[derive(Clone, Debug, Default)]
pub(super) struct Sum {
    terms: Vec<(Value, i128)>,
    constant: i128,
    /// A bound on every partial result.
    magnitude: f64,
}

impl Sum {
    pub(super) fn constant(constant: i128) -> Sum {
        Sum { terms: Vec::new(), constant, magnitude: (constant as f64).abs() }
    }

    pub(super) fn atom(value: Value, magnitude: f64) -> Sum {
        Sum { terms: vec![(value, 1)], constant: 0, magnitude }
    }

    /// `self + factor * other`. A result too large for 64 bits shows in the magnitude.
    pub(super) fn plus(mut self, factor: i128, other: &Sum) -> Sum {
        for (value, coefficient) in &other.terms {
            let added = coefficient.saturating_mul(factor);
            match self.terms.iter_mut().find(|term| term.0 == *value) {
                Some(term) => term.1 = term.1.saturating_add(added),
                None => self.terms.push((value.clone(), added)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self.constant = self.constant.saturating_add(other.constant.saturating_mul(factor));
        self.magnitude += (factor as f64).abs() * other.magnitude;
        self
    }

    pub(super) fn times(&self, factor: i128) -> Sum {
        Sum::default().plus(factor, self)
    }

    pub(super) fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(super) fn magnitude(&self) -> f64 {
        self.magnitude
    }

    /// What is added comes before what is subtracted.
    fn value(&self) -> Value {
        let number = |value| Expr::integer(Type::I64, value);
        let scaled = |value: &Value, factor| {
            if factor == 1 { value.clone() } else { number(factor).binary(BinaryOp::Mul, value.clone()) }
        };
        let mut terms: Vec<_> =
            self.terms.iter().map(|(value, factor)| (scaled(value, factor.saturating_abs()), *factor < 0)).collect();
        terms.extend((self.constant != 0).then(|| (number(self.constant.saturating_abs()), self.constant < 0)));
        let leading = terms.iter().position(|(_, subtracted)| !subtracted).map(|position| terms.remove(position).0);
        let total = terms.into_iter().fold(leading, |total, (term, subtracted)| match (total, term.as_constant()) {
            (Some(total), _) => Some(total.binary(if subtracted { BinaryOp::Sub } else { BinaryOp::Add }, term)),
            (None, Some(_)) => Some(number(self.constant)),
            (None, None) => Some(Expr::Unary(crate::arith::UnaryOp::Neg, Box::new(term))),
        });
        total.unwrap_or(number(0))
    }
}

/// Knows what each name in isl's expressions stands for.
pub(super) struct Translator {
    names: IndexMap<String, Sum>,
    /// The greatest magnitude of any value so far.
    peak: Cell<f64>,
}

impl Translator {
    pub(super) fn new(parameters: &[Input]) -> Translator {
        let sum = |Input { name, ty }: &Input| {
            let magnitude = ty.range().1.min(PARAMETER_LIMIT.into()) as f64;
            (name.clone(), Sum::atom(Expr::Input(name.clone(), *ty).convert(Type::I64), magnitude))
        };
        Translator { names: parameters.iter().map(sum).collect(), peak: Cell::new(0.0) }
    }

    pub(super) fn bind(&mut self, name: &Id, value: Sum) {
        self.names.insert(name.name().unwrap_or_default(), value);
    }

    pub(super) fn bound(&self, name: &Id) -> Sum {
        self.names.get(&name.name().unwrap_or_default()).cloned().unwrap_or_default()
    }

    /// The bound on parameters under which nothing so far overflows; values are linear in them.
    pub(super) fn parameter_limit(&self) -> Result<i64> {
        let excess = (self.peak.get() / 2f64.powi(62)).log2().ceil().max(0.0) as u32;
        let limit = PARAMETER_LIMIT.checked_shr(excess).filter(|&limit| limit >= 1 << 16);
        limit.ok_or_else(|| Error::Invalid("its bounds or subscripts may not fit in 64 bits".into()))
    }

    pub(super) fn value(&self, sum: &Sum) -> Value {
        // A constant does not shrink with the parameters.
        let magnitude = if sum.constant.saturating_abs() >= 1 << 62 { f64::INFINITY } else { sum.magnitude };
        self.peak.set(self.peak.get().max(magnitude));
        sum.value()
    }

    fn name(&self, name: &str) -> Result<&Sum> {
        self.names.get(name).ok_or_else(|| Error::Invalid(format!("`{name}` is not defined")))
    }

    /// A function of the parameters, where `known` holds.
    pub(super) fn affine(&self, function: &Aff, known: &Set) -> Result<Value> {
        Ok(self.value(&self.sum(&syntax::affine(function, known)?, 1)?))
    }

    /// A piecewise function of the parameters, where `known` holds and it is defined.
    pub(super) fn piecewise(&self, function: &PwAff, known: &Set) -> Result<Value> {
        Ok(self.value(&self.sum(&syntax::value(function, known)?, 1)?))
    }

    /// The test for `set` where `known` holds, unless it always passes.
    pub(super) fn test(&self, set: &Set, known: &Set) -> Result<Option<Value>> {
        if set.plain_is_universe()? || known.is_subset(set)? {
            return Ok(None);
        }
        self.condition(&syntax::test(set, known)?).map(Some)
    }

    /// `factor` times an integer expression.
    pub(super) fn sum(&self, expr: &AstExpr, factor: i128) -> Result<Sum> {
        let (op, operands) = match expr {
            AstExpr::Integer(value) => return Ok(Sum::constant((*value).into()).times(factor)),
            AstExpr::Name(name) => return Ok(self.name(name)?.times(factor)),
            AstExpr::Op(op, operands) => (op, &operands[..]),
        };
        let fold = |op: BinaryOp, sign| -> Result<Sum> {
            let mut sums = operands.iter().map(|operand| self.sum(operand, sign));
            let first = sums.next().unwrap_or(Ok(Sum::default()))?;
            sums.try_fold(first, |left, right| Ok(self.combine(op, &left, &right?)))
        };
        Ok(match (op, operands) {
            (AstOp::Neg, [operand]) => self.sum(operand, -factor)?,
            (AstOp::Add, [left, right]) => self.sum(left, factor)?.plus(1, &self.sum(right, factor)?),
            (AstOp::Sub, [left, right]) => self.sum(left, factor)?.plus(-1, &self.sum(right, factor)?),
            (AstOp::Mul, [AstExpr::Integer(by), operand] | [operand, AstExpr::Integer(by)]) => {
                self.sum(operand, factor.saturating_mul((*by).into()))?
            }
            (AstOp::Min | AstOp::Max, _) => {
                let least = (*op == AstOp::Min) == (factor > 0);
                fold(if least { BinaryOp::Min } else { BinaryOp::Max }, factor.signum())?.times(factor.saturating_abs())
            }
            (AstOp::Div, _) => fold(BinaryOp::Div, 1)?.times(factor),
            (AstOp::FloorDiv, _) => fold(BinaryOp::FloorDiv, 1)?.times(factor),
            (AstOp::Rem, _) => fold(BinaryOp::Rem, 1)?.times(factor),
            (AstOp::Select, [condition, then, otherwise]) => {
                let (then, otherwise) = (self.sum(then, factor)?, self.sum(otherwise, factor)?);
                let value = self.condition(condition)?.select(self.value(&then), self.value(&otherwise));
                Sum::atom(value, then.magnitude.max(otherwise.magnitude))
            }
            _ => return Err(Error::Invalid(format!("isl generated an unexpected {op:?}"))),
        })
    }

    /// A division, a remainder, a minimum or a maximum.
    pub(super) fn combine(&self, op: BinaryOp, left: &Sum, right: &Sum) -> Sum {
        let (a, b) = (self.value(left), self.value(right));
        let folded = a.as_constant().zip(b.as_constant()).and_then(|(a, b)| a.binary(op, b)?.as_integer());
        let magnitude = match op {
            BinaryOp::Min | BinaryOp::Max => left.magnitude.max(right.magnitude),
            BinaryOp::Rem => right.magnitude,
            _ => left.magnitude / right.magnitude + 1.0,
        };
        folded.map_or_else(|| Sum::atom(a.binary(op, b), magnitude), Sum::constant)
    }

    pub(super) fn condition(&self, expr: &AstExpr) -> Result<Value> {
        let (op, difference) = match expr {
            AstExpr::Op(op @ (AstOp::And | AstOp::Or), operands) if operands.len() == 2 => {
                let op = if *op == AstOp::And { BinaryOp::And } else { BinaryOp::Or };
                return Ok(joined(op, self.condition(&operands[0])?, self.condition(&operands[1])?));
            }
            AstExpr::Op(op @ (AstOp::Eq | AstOp::Le | AstOp::Lt | AstOp::Ge | AstOp::Gt), operands)
                if operands.len() == 2 =>
            {
                (*op, self.sum(&operands[0], 1)?.plus(-1, &self.sum(&operands[1], 1)?))
            }
            _ => return Ok(self.value(&self.sum(expr, 1)?).convert(Type::Bool)),
        };
        let flipped = difference.terms.iter().all(|term| term.1 < 0);
        let op = match (op, flipped) {
            (AstOp::Le, false) | (AstOp::Ge, true) => BinaryOp::Le,
            (AstOp::Lt, false) | (AstOp::Gt, true) => BinaryOp::Lt,
            (AstOp::Ge, false) | (AstOp::Le, true) => BinaryOp::Ge,
            (AstOp::Gt, false) | (AstOp::Lt, true) => BinaryOp::Gt,
            _ => BinaryOp::Eq,
        };
        let difference = difference.times(if flipped { -1 } else { 1 });
        let terms = difference.terms.iter().filter(|term| term.1 > 0).cloned().collect();
        let left = Sum { terms, constant: 0, magnitude: difference.magnitude };
        let right = Sum { magnitude: difference.magnitude, ..left.clone().plus(-1, &difference) };
        let (left, right) = (self.value(&left), self.value(&right));
        let folded: Option<Constant> = left.as_constant().zip(right.as_constant()).and_then(|(a, b)| a.binary(op, b));
        Ok(folded.map_or_else(|| left.binary(op, right), Expr::Constant))
    }
}

/// `left op right` for an `And` or an `Or` of tests that have no effect, without a side that is constant.
pub(super) fn joined(op: BinaryOp, left: Value, right: Value) -> Value {
    let decides = |side: &Value| side.as_constant().map(|holds| holds.is_true() == (op == BinaryOp::Or));
    match (decides(&left), decides(&right)) {
        (Some(true), _) | (_, Some(false)) => left,
        (Some(false), _) | (_, Some(true)) => right,
        _ => left.binary(op, right),
    }
}
