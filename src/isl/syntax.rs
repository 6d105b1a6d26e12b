//! Sets and functions as loops, tests and expressions.
//!
//! isl's AST generator takes half a millisecond for the simplest loop. Most sets are one conjunction with no
//! division in it, whose constraints already are the bounds: those are read off, and the rest goes to isl.
//!
//! For example, `{ [x] : 0 <= x and 2x < n and m > 0 }` has one constraint without `x`, one lower bound and one upper
//! bound. It becomes `if (m - 1 >= 0) for (x = 0; x < (n + 1) / 2; x++)`.

use super::ast::{self, AstExpr, AstNode, AstOp, COUNTER};
use super::{Aff, BasicSet, Dim, Id, Linear, Map, PwAff, Result, Set, Space};

/// The loops that visit the values of `parts` in rising order, where `known` holds. The parts are disjoint and have
/// one dimension, and each gets loops of its own.
pub fn scan(parts: &[Set], known: &Set) -> Result<Vec<AstNode>> {
    plain_scan(parts, known)?.map_or_else(|| ast::scan(parts, known), Ok)
}

/// The value of a function of the parameters, wherever it is defined and `known` holds.
pub fn value(function: &PwAff, known: &Set) -> Result<AstExpr> {
    match &function.pieces()?[..] {
        [] => Ok(AstExpr::Integer(0)),
        [(_, only)] => affine(only, known),
        _ => ast::value(function, known),
    }
}

/// The [`value`] of a function that has no cases.
pub fn affine(function: &Aff, known: &Set) -> Result<AstExpr> {
    linear(function)?.map_or_else(|| ast::value(&function.to_piecewise(), known), Ok)
}

/// The test that the parameters lie in `set`, where `known` holds.
pub fn test(set: &Set, known: &Set) -> Result<AstExpr> {
    let set = set.gist_params(known).coalesce();
    let plain = constraints(&set)?.and_then(|all| conjunction(all.into_iter().map(Constraint::test)));
    plain.map_or_else(|| ast::test(&set, known), Ok)
}

/// The parameter values for which `name` equals `value`, if that is linear in the parameters of `space`.
pub fn equation(name: &Id, value: &AstExpr, space: &Space) -> Option<Set> {
    fn function(expr: &AstExpr, space: &Space) -> Option<Aff> {
        let (op, operands) = match expr {
            AstExpr::Integer(value) => return Some(Aff::constant(space, (*value).into())),
            AstExpr::Name(name) => return (name != COUNTER).then(|| Aff::parameter(space, &Id::new(name))),
            AstExpr::Op(op, operands) => (op, &operands[..]),
        };
        match (op, operands) {
            (AstOp::Neg, [a]) => Some(function(a, space)?.neg()),
            (AstOp::Add, [a, b]) => Some(function(a, space)?.add(&function(b, space)?)),
            (AstOp::Sub, [a, b]) => Some(function(a, space)?.sub(&function(b, space)?)),
            (AstOp::Mul, [AstExpr::Integer(factor), a]) => Some(function(a, space)?.scale((*factor).into())),
            _ => None,
        }
    }
    let gap = function(value, space)?.sub(&Aff::parameter(space, name));
    Some(BasicSet::universe(space).add_constraint(&super::Constraint::equality(&gap)).to_set())
}

/// `factor * x + rest`, which is 0 or at least 0; `x` is the dimension of the set, and `rest` has only parameters.
struct Constraint {
    factor: i64,
    rest: AstExpr,
    is_equality: bool,
}

impl Constraint {
    /// The constraint as a condition. Its factor must be 0.
    fn test(self) -> AstExpr {
        AstExpr::Op(if self.is_equality { AstOp::Eq } else { AstOp::Ge }, vec![self.rest, AstExpr::Integer(0)])
    }

    /// The least `x` that it allows if the factor is positive, and else the least that it does not allow.
    fn limit(self, division: AstOp) -> AstExpr {
        let divisor = self.factor.abs();
        let dividend = match self.factor > 0 {
            true => AstExpr::Op(AstOp::Sub, vec![AstExpr::Integer(divisor - 1), self.rest]),
            false => AstExpr::Op(AstOp::Add, vec![AstExpr::Integer(divisor), self.rest]),
        };
        if divisor == 1 { dividend } else { AstExpr::Op(division, vec![dividend, AstExpr::Integer(divisor)]) }
    }
}

/// The function's [linear part](Aff::linear) as a sum. Parameters that stand for loop counters start with `#`, and
/// come first.
fn linear(function: &Aff) -> Result<Option<AstExpr>> {
    let Some(Linear { constant, mut terms }) = function.linear()? else { return Ok(None) };
    terms.retain(|&(_, factor)| factor != 0);
    terms.sort_by_key(|(name, _)| !name.starts_with('#'));
    let term = |(name, factor)| AstExpr::Op(AstOp::Mul, vec![AstExpr::Integer(factor), AstExpr::Name(name)]);
    let add = |sum, term| AstExpr::Op(AstOp::Add, vec![sum, term]);
    Ok(Some(terms.into_iter().map(term).fold(AstExpr::Integer(constant), add)))
}

/// The constraints of a set with at most one dimension, if it is one conjunction with no division.
fn constraints(set: &Set) -> Result<Option<Vec<Constraint>>> {
    let Some(all) = set.plain_constraints()? else { return Ok(None) };
    let read = |constraint: &super::Constraint| {
        let expression = constraint.expression();
        let factor = if set.dim(Dim::Out) == 0 { Some(0) } else { expression.coefficient(Dim::In, 0)? };
        let is_equality = constraint.is_equality()?;
        Ok(factor.zip(linear(&expression)?).map(|(factor, rest)| Constraint { factor, rest, is_equality }))
    };
    all.iter().map(read).collect()
}

fn conjunction(tests: impl Iterator<Item = AstExpr>) -> Option<AstExpr> {
    tests.reduce(|all, test| AstExpr::Op(AstOp::And, vec![all, test]))
}

/// [`scan`] without isl's generator; `None` unless the bounds of each part can be read off, and their order is fixed.
pub(super) fn plain_scan(parts: &[Set], known: &Set) -> Result<Option<Vec<AstNode>>> {
    let mut loops = Vec::new();
    for (part, values) in parts.iter().enumerate() {
        match constraints(&values.gist_params(known))?.and_then(|constraints| plain_loop(part, constraints)) {
            Some(node) => loops.push((values, node)),
            None => return Ok(None),
        }
    }
    // An insertion sort, which gives up where two parts come in either order.
    let precedes = |a: &Set, b: &Set| Map::between(a, b).order_gt(Dim::In, 0, Dim::Out, 0).is_empty();
    let mut sorted: Vec<(&Set, AstNode)> = Vec::new();
    for (values, node) in loops {
        let mut position = sorted.len();
        for (index, (other, _)) in sorted.iter().enumerate() {
            if index < position && !precedes(other, values)? {
                position = index;
            }
            if index >= position && !precedes(values, other)? {
                return Ok(None);
            }
        }
        sorted.insert(position, (values, node));
    }
    Ok(Some(sorted.into_iter().map(|(_, node)| node).collect()))
}

fn plain_loop(part: usize, constraints: Vec<Constraint>) -> Option<AstNode> {
    let (guards, mut bounds): (Vec<_>, Vec<_>) = constraints.into_iter().partition(|each| each.factor == 0);
    let node = match &bounds[..] {
        [Constraint { factor: 1, is_equality: true, .. }] => {
            AstNode::Visit { part, value: bounds.pop()?.limit(AstOp::Div) }
        }
        _ if bounds.iter().any(|bound| bound.is_equality) => return None,
        _ => {
            let extreme = |op, bounds: Vec<Constraint>, division| {
                let limits: Vec<_> = bounds.into_iter().map(|bound| bound.limit(division)).collect();
                (!limits.is_empty()).then_some(AstExpr::Op(op, limits))
            };
            let (lower, upper): (Vec<_>, _) = bounds.into_iter().partition(|bound| bound.factor > 0);
            // A loop that starts at 0 or above is empty however a negative end is rounded.
            let is_nonnegative = lower.iter().any(|bound| matches!(bound.rest, AstExpr::Integer(..=0)));
            AstNode::For {
                first: extreme(AstOp::Max, lower, AstOp::FloorDiv)?,
                end: extreme(AstOp::Min, upper, if is_nonnegative { AstOp::Div } else { AstOp::FloorDiv })?,
                step: 1,
                body: vec![AstNode::Visit { part, value: AstExpr::Name(COUNTER.into()) }],
            }
        }
    };
    Some(match conjunction(guards.into_iter().map(Constraint::test)) {
        Some(condition) => AstNode::If { condition, then: vec![node], otherwise: Vec::new() },
        None => node,
    })
}
