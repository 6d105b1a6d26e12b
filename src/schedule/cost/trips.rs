//! How often each loop of the input runs.
//!
//! A loop whose bounds move with outer loops is measured with those at their midpoints. So in
//! `for (i = 0; i < n; i++) for (j = 0; j < i; j++)` the inner loop makes `n / 2` trips.

use indexmap::IndexMap;

use crate::arith::{BinaryOp, Type};
use crate::isl::{Dim, Result, Set};
use crate::scop::amount::{Amount, Formula};
use crate::scop::extent::Axis;
use crate::scop::nesting::Nesting;
use crate::scop::tree::Loop;
use crate::scop::{ArrayId, Expr, LoopId, Scop};

/// What the planner assumes of a loop whose bounds are not constants: the outermost, and one inside.
const TYPICAL: [f64; 2] = [1000.0, 64.0];
/// What the planner and generated code assume of a loop that ends on its data.
const UNTIL_EXIT: f64 = 12.0;
/// Generated code computes trip counts in this many parts of an iteration.
const PARTS: f64 = 8.0;

pub(in crate::schedule) struct Trips {
    pub count: Amount,
    /// The most that it can be, if that is a constant.
    pub bound: Option<i64>,
    /// Whether its bounds are the same in all iterations of the loops around it.
    pub is_rectangular: bool,
    /// The distance between two values of the counter.
    pub step: i64,
    /// The counter's midpoint.
    middle: Linear,
}

/// A coefficient for each parameter of the region, and then a constant.
type Linear = Vec<f64>;

fn plus(sum: &Linear, factor: f64, term: &Linear) -> Linear {
    sum.iter().zip(term).map(|(own, added)| own + factor * added).collect()
}

impl Trips {
    /// `known` holds the loops around it.
    pub(super) fn of(scop: &Scop, nesting: &Nesting, looped: &Loop, known: &IndexMap<LoopId, Trips>) -> Result<Trips> {
        let (id, last) = (looped.source(), scop.parameters.len());
        let (values, depth) = (nesting.iterations(id).align_params(&scop.parameter_space()), nesting.loops[id].depth);
        let axis = Axis::of(&values, depth)?;
        let outer: Vec<_> = nesting.outside(id).iter().map(|outer| &known[outer].middle).collect();
        let [lower, upper] = bounds(&values, &outer, last)?;
        let (bound, step, zero) = (axis.size.as_constant()?, axis.stride, vec![0.0; last + 1]);
        let mut lengths = Vec::new();
        for (first, end) in lower.iter().flat_map(|first| upper.iter().map(move |end| (first, end))) {
            let mut length = plus(&zero, 1.0 / step as f64, &plus(end, -1.0, first));
            length[last] += 1.0;
            lengths.push(length);
        }
        let (constant, varying): (Vec<_>, Vec<_>) = lengths.into_iter().partition(|it| it[..last] == zero[..last]);
        let constant = constant.iter().map(|length| length[last].max(1.0)).reduce(f64::min);
        let is_rectangular = values.is_product(depth)?;
        let mut middle = lower.first().unwrap_or(&zero).clone();
        let count = if looped.has_exit() {
            middle[last] += UNTIL_EXIT / 2.0;
            constant.map_or(UNTIL_EXIT, |most| most.min(UNTIL_EXIT)).into()
        } else {
            middle = plus(&middle, 0.5, &plus(upper.first().unwrap_or(&middle), -1.0, &middle));
            let least = |a: Expr<ArrayId>, b| a.binary(BinaryOp::Min, b);
            let typical = TYPICAL[depth.min(1)] / if is_rectangular { 1.0 } else { 2.0 };
            match varying.iter().map(|length| expression(scop, length)).reduce(least) {
                Some(count) if constant.is_none() => {
                    let count = count.binary(BinaryOp::Max, Expr::integer(Type::I64, 1));
                    Amount::factor(Formula::Given(format!("{}_trips", looped.counter.name), count), typical)
                }
                _ => constant.unwrap_or(1.0).into(),
            }
        };
        Ok(Trips { count, bound, is_rectangular, step, middle })
    }
}

/// The lower and the upper bounds on the last dimension of `values`, with the others at these points.
fn bounds(values: &Set, outer: &[&Linear], parameters: usize) -> Result<[Vec<Linear>; 2]> {
    let hull = if values.plain_constraints()?.is_some() {
        values.clone()
    } else {
        values.remove_divs().simple_hull().to_set()
    };
    let mut sides = [Vec::new(), Vec::new()];
    for constraint in hull.plain_constraints()?.unwrap_or_default() {
        let expression = constraint.expression();
        let factor = |kind, position| expression.coefficient(kind, position).map(|it| it.unwrap_or(0) as f64);
        let own = factor(Dim::In, outer.len())?;
        if own == 0.0 {
            continue;
        }
        let mut rest = (0..parameters).map(|position| factor(Dim::Param, position)).collect::<Result<Linear>>()?;
        rest.push(expression.constant_term()?.unwrap_or(0) as f64);
        for (position, middle) in outer.iter().enumerate() {
            rest = plus(&rest, factor(Dim::In, position)?, middle);
        }
        let bound: Linear = rest.iter().map(|term| -term / own).collect();
        if constraint.is_equality()? {
            sides[usize::from(own > 0.0)].push(bound.clone());
        }
        sides[usize::from(own < 0.0)].push(bound);
    }
    Ok(sides)
}

/// A linear function as an `I64`. It wraps rather than overflows, which can only spoil an estimate.
fn expression(scop: &Scop, function: &Linear) -> Expr<ArrayId> {
    let parts = if function.iter().all(|term| term.fract() == 0.0) { 1.0 } else { PARTS };
    let number = |value: f64| Expr::integer(Type::I64, (value * parts).round() as i128).convert(Type::U64);
    let inputs = scop.parameters.iter().map(|input| Some(Expr::Input(input.name.clone(), input.ty).convert(Type::U64)));
    let terms = inputs.chain([None]).zip(function).filter(|&(_, &factor)| factor != 0.0).map(|term| match term {
        (Some(input), factor) if factor * parts == 1.0 => input,
        (Some(input), &factor) => number(factor).binary(BinaryOp::Mul, input),
        (None, &constant) => number(constant),
    });
    let sum = terms.reduce(|sum, term| sum.binary(BinaryOp::Add, term)).unwrap_or(number(0.0)).convert(Type::I64);
    if parts == 1.0 { sum } else { sum.binary(BinaryOp::Div, Expr::integer(Type::I64, parts as i128)) }
}
