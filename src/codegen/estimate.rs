//! The planner's estimates as code, which picks the version and the number of threads at the real sizes.
//!
//! The arithmetic is in unsigned integers: it raises no floating-point exception, and if it wraps, only a choice
//! between versions with equal results suffers.

use std::rc::Rc;

use indexmap::IndexMap;

use super::index::joined;
use super::program::number;
use super::{Options, Setup, Value};
use crate::arith::{BinaryOp, Type};
use crate::scop::amount::{Amount, Factor, Formula, Operation};
use crate::scop::{Expr, Names, Scop, Threading};

/// A problem of fewer cycles runs the original at once, because even choosing a version would show in its time.
const TINY: f64 = 3000.0;
/// The bounds on trip counts that are tried for the test of such a problem.
const SHORT_LOOPS: [i128; 7] = [256, 64, 24, 12, 8, 5, 3];
/// The cycles that stand for a loop whose work is not known, or which is always to be shared.
const PLENTY: i128 = 1 << 40;
/// How many earlier steps are searched for a value that has a name already. A search of all would take quadratic time.
const RECENT_STEPS: usize = 64;

/// What becomes of one version's estimate.
pub(super) struct Choice {
    /// A `Bool`: whether it is expected to be the fastest of itself, the versions after it and the original.
    pub pays: Value,
    /// An `I64`.
    pub threads: Value,
}

pub(super) struct Estimator<'a> {
    options: &'a Options,
    threading: Threading,
    pub names: Names,
    /// What has been defined so far, in order.
    pub setup: Vec<Setup>,
    /// The value of each factor. The factor is kept so that its address stays its own.
    known: IndexMap<*const Factor, (Rc<Factor>, Value)>,
    /// The threads that are to be had, as a `U64`.
    available: Value,
}

fn unsigned(value: i128) -> Value {
    Expr::integer(Type::U64, value)
}

impl<'a> Estimator<'a> {
    pub(super) fn new(options: &'a Options, threading: Threading, names: Names) -> Estimator<'a> {
        Estimator { options, threading, names, setup: Vec::new(), known: IndexMap::new(), available: unsigned(1) }
    }

    /// The choice for each of `versions`. `overhead` is what their guard takes, in cycles.
    pub(super) fn choose(&mut self, versions: &[&Scop], has_threads: bool, overhead: f64) -> Vec<Choice> {
        let estimates: Option<Vec<_>> = versions.iter().map(|version| version.estimate.as_ref()).collect();
        let Some(estimates) = estimates.filter(|_| self.options.thread_work > 0) else {
            self.ask_for_threads(has_threads.then(|| unsigned(PLENTY)), self.options.thread_work);
            let threads = self.available.clone().convert(Type::I64);
            return versions
                .iter()
                .map(|_| Choice { pays: Expr::Constant(true.into()), threads: threads.clone() })
                .collect();
        };
        self.require_a_long_loop(&estimates[0].original, TINY + overhead);
        let original = self.named("original_cycles", &estimates[0].original);
        self.require(original.clone().binary(BinaryOp::Ge, unsigned((TINY + overhead) as i128)));
        let works: Vec<_> = estimates.iter().map(|estimate| self.named("shared_cycles", &estimate.shareable)).collect();
        let most = works.iter().cloned().reduce(|a, b| a.binary(BinaryOp::Max, b));
        // The author's own loop would use all threads, whatever the work.
        let is_shared = self.threading == Threading::Shared;
        self.ask_for_threads(most.filter(|_| has_threads), if is_shared { 0 } else { self.options.thread_work });
        let times: Vec<_> = estimates.iter().map(|it| self.named("cycles", &(it.time.clone() + overhead))).collect();
        let mut choices = Vec::new();
        for (position, time) in times.iter().enumerate() {
            let beats = |rival: &Value| super::instance::fold(time.clone().binary(BinaryOp::Le, rival.clone()));
            let pays = times[position + 1..]
                .iter()
                .map(beats)
                .fold(beats(&original), |all, one| joined(BinaryOp::And, all, one));
            let threads = if is_shared {
                self.available.clone()
            } else {
                self.define("team", self.team(works[position].clone()))
            };
            choices.push(Choice { pays, threads: threads.convert(Type::I64) });
        }
        let any = choices.iter().map(|choice| choice.pays.clone()).reduce(|any, one| joined(BinaryOp::Or, any, one));
        any.into_iter().for_each(|any| self.require(any));
        let least = times.into_iter().reduce(|a, b| a.binary(BinaryOp::Min, b));
        self.setup.extend(least.map(|least| Setup::TimedTrial { cycles: [original, least] }));
        choices
    }

    /// The cycles of one run of a loop of threads, as a `U64`.
    pub(super) fn job(&mut self, cycles: Option<&Amount>) -> Value {
        cycles
            .filter(|_| self.options.thread_work > 0)
            .map_or(unsigned(PLENTY), |cycles| self.named("job_cycles", cycles))
    }

    /// Spares the smallest problems even the estimate: if all their loops are short, they take less than `least`.
    fn require_a_long_loop(&mut self, cycles: &Amount, least: f64) {
        let mut counts = Vec::new();
        let mut note = |count: &Value| {
            // A count is at least 1, which changes nothing here.
            let count = if let Expr::Binary(BinaryOp::Max, length, _) = count { length } else { count };
            if !counts.contains(count) {
                counts.push(count.clone());
            }
        };
        let Some(short) = SHORT_LOOPS.into_iter().find(|&trips| cycles.at(trips as f64, &mut note) < least) else {
            return;
        };
        let are_long = counts.into_iter().map(|count| count.binary(BinaryOp::Gt, number(short)));
        self.setup.extend(are_long.reduce(|any, one| any.binary(BinaryOp::Or, one)).map(Setup::Large));
    }

    fn require(&mut self, condition: Value) {
        let condition = super::instance::fold(condition);
        self.setup.extend((condition != Expr::Constant(true.into())).then_some(Setup::Require(condition)));
    }

    fn ask_for_threads(&mut self, cycles: Option<Value>, least: u64) {
        if let Some(cycles) = cycles {
            let name = self.names.fresh("threads");
            self.available = Expr::Input(name.clone(), Type::I64).convert(Type::U64);
            self.setup.push(Setup::Threads { name, cycles, least });
        }
    }

    fn team(&self, work: Value) -> Value {
        if self.available == unsigned(1) || self.threading == Threading::Shared {
            return unsigned(1);
        }
        let busy =
            work.binary(BinaryOp::Div, unsigned(self.options.thread_work.into())).binary(BinaryOp::Max, unsigned(1));
        busy.binary(BinaryOp::Min, self.available.clone())
    }

    fn named(&mut self, name: &str, amount: &Amount) -> Value {
        let value = self.value(amount);
        self.define(name, value)
    }

    /// A value that is short enough to be written twice.
    fn operand(&mut self, amount: &Amount) -> Value {
        if amount.terms.len() <= 2 { self.value(amount) } else { self.named("part", amount) }
    }

    /// A name for `value`, unless it is as short as one.
    pub(super) fn define(&mut self, name: &str, value: Value) -> Value {
        if value.operands().is_empty() {
            return value;
        }
        let is_same = |step: &&Setup| matches!(step, Setup::Let { value: known, .. } if *known == value);
        let (earlier, ty) =
            (self.setup.iter().rev().take(RECENT_STEPS).find(is_same).and_then(Setup::name).cloned(), value.ty());
        let name = earlier.unwrap_or_else(|| {
            let name = self.names.fresh(name);
            self.setup.push(Setup::Let { name: name.clone(), value });
            name
        });
        Expr::Input(name, ty)
    }

    fn value(&mut self, amount: &Amount) -> Value {
        let mut terms = Vec::new();
        for (coefficient, factors) in &amount.terms {
            let product = factors.iter().map(|factor| self.factor(factor)).reduce(|a, b| a.binary(BinaryOp::Mul, b));
            // A coefficient is kept to four bits.
            let shift = if coefficient.fract() == 0.0 { 0 } else { (4.0 - coefficient.log2()).clamp(0.0, 20.0) as u32 };
            let scaled = (coefficient * f64::from(1 << shift)).round() as i128;
            terms.push(match product {
                None => unsigned(coefficient.round() as i128),
                Some(product) if *coefficient == 1.0 => product,
                Some(product) if shift == 0 => unsigned(scaled).binary(BinaryOp::Mul, product),
                Some(product) => {
                    unsigned(scaled).binary(BinaryOp::Mul, product).binary(BinaryOp::Shr, unsigned(shift.into()))
                }
            });
        }
        if terms.is_empty() { unsigned(0) } else { balanced_sum(&terms) }
    }

    fn factor(&mut self, factor: &Rc<Factor>) -> Value {
        if let Some((_, known)) = self.known.get(&Rc::as_ptr(factor)) {
            return known.clone();
        }
        let value = match &factor.formula {
            Formula::Given(name, value) => self.define(name, value.clone().convert(Type::U64)),
            Formula::ScalarRecurrences => {
                let name = self.names.fresh("scalar_recurrences");
                self.setup.push(Setup::ScalarRecurrences { name: name.clone() });
                Expr::Input(name, Type::U64)
            }
            Formula::Whole(amount) => self.named("part", amount),
            Formula::Team(work) => {
                let work = self.named("shared_cycles", work);
                self.define("team", self.team(work))
            }
            Formula::Binary(op, left, right) => {
                let (left, right) = (self.operand(left), self.operand(right));
                let value = match op {
                    Operation::Min => left.binary(BinaryOp::Min, right),
                    Operation::Max => left.binary(BinaryOp::Max, right),
                    Operation::Quotient if right.as_constant().is_some() => left.binary(BinaryOp::Div, right),
                    Operation::Quotient => {
                        left.binary(BinaryOp::Div, right.binary(BinaryOp::Max, number(1).convert(Type::U64)))
                    }
                    Operation::Excess => left.binary(BinaryOp::Max, right.clone()).binary(BinaryOp::Sub, right),
                    Operation::Above => left.binary(BinaryOp::Gt, right).convert(Type::U64),
                };
                self.define("part", value)
            }
        };
        self.known.insert(Rc::as_ptr(factor), (factor.clone(), value.clone()));
        value
    }
}

/// A sum of at least one term that nests only as deep as the logarithm of their number.
pub(super) fn balanced_sum(terms: &[Value]) -> Value {
    match terms {
        [only] => only.clone(),
        _ => {
            let (left, right) = terms.split_at(terms.len().div_ceil(2));
            balanced_sum(left).binary(BinaryOp::Add, balanced_sum(right))
        }
    }
}
