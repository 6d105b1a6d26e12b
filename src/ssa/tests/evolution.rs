//! Scalar evolution against executed loops.

use std::collections::BTreeMap;

use crate::arith::{BinaryOp, Constant, Type};
use crate::ssa::{Analyses, Atom, BlockId, Evolution, LoopId, Polynomial, ValueId};

use super::machine::{Event, run};
use super::programs::nested;

/// `None` if 128 bits are too few.
fn evaluate(formula: &Polynomial, values: &[Option<Constant>], counters: &BTreeMap<LoopId, i128>) -> Option<i128> {
    let inner = |operand| evaluate(operand, values, counters);
    let atom = |atom| match atom {
        &Atom::Value(value, _) => values[value.0].unwrap().as_integer(),
        &Atom::Counter(id) => Some(counters[&id]),
        Atom::Wrap(ty, operand) => Constant::integer(*ty, inner(operand)?).as_integer(),
        Atom::Select(condition, then, otherwise) => inner(if inner(condition)? == 1 { then } else { otherwise }),
        Atom::Binary(op, a, b) => match (op, inner(a)?, inner(b)?) {
            (BinaryOp::Div, a, b) => Some(a / b),
            (BinaryOp::Rem, a, b) => Some(a % b),
            (BinaryOp::FloorDiv, a, b) => Some(a.div_euclid(b)),
            (BinaryOp::Min, a, b) => Some(a.min(b)),
            (BinaryOp::Max, a, b) => Some(a.max(b)),
            (op, a, b) => {
                Constant::integer(Type::I8, (a - b).signum()).binary(*op, Constant::integer(Type::I8, 0))?.as_integer()
            }
        },
        _ => None,
    };
    formula.terms().iter().try_fold(0i128, |sum, (factors, coefficient)| {
        sum.checked_add(factors.iter().try_fold(*coefficient, |product, factor| product.checked_mul(atom(factor)?))?)
    })
}

#[test]
fn formulas_exit_values_and_trip_counts_match_execution() {
    let (mut recurrences, mut exit_values, mut trip_counts) = (0, 0, 0);
    for seed in 0..400 {
        let ssa = Analyses::new(nested(seed));
        let evolution = Evolution::new(&ssa, ssa.loops.order(), &|_| None);
        let (mut counters, mut formulas) = (BTreeMap::new(), BTreeMap::new());
        run(&ssa.function, seed, |event, values| match event {
            Event::Edge(from, to) => {
                let left = ssa.loops.innermost(from).filter(|&id| !ssa.loops.contains(id, to));
                if let Some(count) = left.and_then(|id| evaluate(&evolution.back_edges(id)?, values, &counters)) {
                    assert_eq!(Some(count), left.map(|id| counters[&id]), "leaving {from} of {seed}\n{}", ssa.dump());
                    trip_counts += 1;
                }
                if let Some(id) = ssa.loops.headed_by(to) {
                    counters.insert(id, if ssa.loops.contains(id, from) { counters[&id] + 1 } else { 0 });
                }
            }
            Event::Ran(block, value) => {
                let formula = formulas.entry(value).or_insert_with(|| evolution.at(value, block));
                if let Some(result) = evaluate(formula, values, &counters) {
                    assert_eq!(
                        Some(result),
                        values[value.0].unwrap().as_integer(),
                        "{value} of {seed}\n{}",
                        ssa.dump()
                    );
                    let source = ssa.function[value].op.operands().first().and_then(|&source| ssa.uses.block(source));
                    let looped = source.and_then(|source| ssa.loops.innermost(source));
                    let open =
                        formula.any(&mut |atom| matches!(atom, Atom::Value(v, _) if ssa.uses.block(*v).is_some()));
                    recurrences += usize::from(formula.any(&mut |atom| matches!(atom, Atom::Counter(_))));
                    exit_values += usize::from(!open && looped.is_some_and(|id| !ssa.loops.contains(id, block)));
                }
            }
        });
    }
    assert!(
        recurrences > 10_000 && exit_values > 300 && trip_counts > 500,
        "{recurrences} {exit_values} {trip_counts}"
    );
}

#[test]
fn answers_do_not_depend_on_the_order_of_queries() {
    for seed in 0..30 {
        let ssa = Analyses::new(nested(seed));
        let instructions = |&block: &BlockId| ssa.function[block].instructions.iter().map(move |&value| (value, block));
        let mut queries: Vec<_> = ssa.loops.order().iter().flat_map(instructions).collect();
        let mut answers = || {
            fastrand::Rng::with_seed(seed).shuffle(&mut queries);
            let evolution = Evolution::new(&ssa, ssa.loops.order(), &|_| None);
            BTreeMap::from_iter(queries.iter().map(|&(value, block)| (value, evolution.at(value, block).to_string())))
        };
        assert_eq!(answers(), answers());
    }
}

#[test]
fn division_recovers_subscripts() {
    let [h, w] = [0, 1].map(|id| &Polynomial::from(Atom::Fixed(ValueId(id), Type::I32)) + 2);
    let [c, y, x] = [0, 1, 2].map(|position| Polynomial::from(Atom::Iterator(position)));
    let (plane, rest) = (&(&(&(&c * &h) + &y) * &w) + &x).divide(&(&h * &w));
    assert_eq!((plane, rest.divide(&w)), (c, (y, x)));
}
