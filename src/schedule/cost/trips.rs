//! How often each loop of the input runs.
//!
//! A loop whose bounds move with outer loops is measured with those at their midpoints. So in
//! `for (i = 0; i < n; i++) for (j = 0; j < i; j++)` the inner loop makes `n / 2` trips.

use indexmap::IndexMap;

use crate::arith::{BinaryOp, Type};
use crate::isl::{Dim, Map, Result, Set};
use crate::scop::amount::{Amount, Formula};
use crate::scop::extent::Axis;
use crate::scop::nesting::Nesting;
use crate::scop::tree::Loop;
use crate::scop::{ArrayId, Expr, LoopId, Scop};

/// The trips that the planner assumes of the first loop that a parameter bounds: of an outermost one, and of another.
const TYPICAL: [f64; 2] = [1000.0, 64.0];
/// What the planner and generated code assume of a loop that ends on its data.
const UNTIL_EXIT: f64 = 12.0;
/// Generated code computes trip counts in this many parts of an iteration.
const PARTS: f64 = 65536.0;

pub(in crate::schedule) struct Trips {
    pub count: Amount,
    /// The most that it can be, if that is a constant.
    pub bound: Option<i64>,
    /// Whether its bounds are the same in all iterations of the loops around it.
    pub is_rectangular: bool,
    /// Whether it runs over one block of another loop: it moves with the loops around it, and yet has a bound.
    pub is_block: bool,
    /// The distance between two values of the counter.
    pub step: i64,
    /// The counter's midpoint.
    middle: Linear,
}

/// A coefficient for each parameter of the region, and then a constant.
type Linear = Vec<f64>;

/// The value that the planner assumes of each parameter, once a loop has needed one.
pub(in crate::schedule) type Sizes = Vec<Option<f64>>;

/// The value of a loop's `length`. Its parameters that have no size yet get the one that makes it `wanted`.
fn typical(length: &Linear, sizes: &mut Sizes, wanted: f64) -> f64 {
    let open = |(factor, size): &(&f64, &mut Option<f64>)| **factor > 0.0 && size.is_none();
    let weight: f64 = length.iter().zip(sizes.iter_mut()).filter(open).map(|(factor, _)| factor).sum();
    length.iter().zip(sizes.iter_mut()).filter(open).for_each(|(_, size)| *size = Some(wanted / weight));
    let terms = length.iter().zip(sizes.iter().map(|size| size.unwrap_or(0.0)).chain([1.0]));
    terms.map(|(factor, size)| factor * size).sum::<f64>().max(1.0)
}

fn plus(sum: &Linear, factor: f64, term: &Linear) -> Linear {
    sum.iter().zip(term).map(|(own, added)| own + factor * added).collect()
}

impl Trips {
    /// `known` holds the loops around it.
    pub(super) fn of(
        scop: &Scop,
        nesting: &Nesting,
        looped: &Loop,
        known: &IndexMap<LoopId, Trips>,
        sizes: &mut Sizes,
    ) -> Result<Trips> {
        let (id, last) = (looped.source(), scop.parameters.len());
        let (values, depth) = (nesting.iterations(id).align_params(&scop.parameter_space()), nesting.loops[id].depth);
        let axis = Axis::of(&values, depth)?;
        let outer: Vec<_> = nesting.outside(id).iter().map(|outer| &known[outer].middle).collect();
        let [lower, upper] = bounds(&values, &outer, last)?;
        let (bound, step, zero) = (axis.size.as_constant()?, axis.stride, vec![0.0; last + 1]);
        let lengths = |[lower, upper]: [&Vec<Linear>; 2]| -> (Vec<_>, Vec<_>) {
            let length = |(first, end)| {
                let mut length = plus(&zero, 1.0 / step as f64, &plus(end, -1.0, first));
                length[last] += 1.0;
                length
            };
            let pairs = lower.iter().flat_map(|first| upper.iter().map(move |end| (first, end)));
            pairs.map(length).partition(|it| it[..last] == zero[..last])
        };
        let (constant, mut varying) = lengths([&lower, &upper]);
        let constant = constant.iter().map(|length| length[last].max(1.0)).reduce(f64::min);
        let is_rectangular = values.is_product(depth)?;
        let by_outer = || Map::from_domain(&values).move_dims(Dim::Out, 0, Dim::In, depth, 1);
        let is_block = !is_rectangular && constant.is_some() && by_outer().window(0)?.is_some();
        if is_block {
            // The loop that was cut may not fill one block.
            let [lower, upper] = bounds(&values.project_out(Dim::Out, 0, depth), &[], last)?;
            varying = lengths([&lower, &upper]).1;
            varying.extend(constant.map(|most| [&zero[..last], &[most]].concat()));
        }
        let mut middle = lower.first().unwrap_or(&zero).clone();
        let count = if looped.has_exit() {
            middle[last] += UNTIL_EXIT / 2.0;
            constant.map_or(UNTIL_EXIT, |most| most.min(UNTIL_EXIT)).into()
        } else {
            middle = plus(&middle, 0.5, &plus(upper.first().unwrap_or(&middle), -1.0, &middle));
            let least = |a: Expr<ArrayId>, b| a.binary(BinaryOp::Min, b);
            let typical = varying.iter().map(|length| typical(length, sizes, TYPICAL[depth.min(1)]));
            let typical = typical.fold(f64::MAX, f64::min);
            match varying.iter().map(|length| expression(scop, length)).reduce(least) {
                Some(count) if constant.is_none() || is_block && varying.len() > 1 => {
                    let count = count.binary(BinaryOp::Max, Expr::integer(Type::I64, 1));
                    Amount::factor(Formula::Given(format!("{}_trips", looped.counter.name), count), typical)
                }
                _ => constant.unwrap_or(1.0).into(),
            }
        };
        Ok(Trips { count, bound, is_rectangular, is_block, step, middle })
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
