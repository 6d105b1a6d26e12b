//! From one local for each instruction back to expressions.
//!
//! A local that is set once and used once moves to its use, unless a branch or a store to an array that it reads
//! lies between. A branch that only chooses a value becomes a `Select`, which is just as lazy. A product
//! never moves into a sum, where a compiler might fuse the two, nor a call that sets `errno` into an arm of a `Select`.

use std::collections::BTreeSet;
use std::convert::Infallible;

use indexmap::{IndexMap, IndexSet};

use super::body::Reference;
use crate::arith::{BinaryOp, UnaryOp};
use crate::scop::{AccessId, ArrayId, Body, Expr, Place, Step};

type Value = Expr<AccessId>;
type Steps = Vec<Step<AccessId>>;

/// Expressions are nested no deeper than this, which any C compiler takes.
const MAX_NESTING: usize = 24;

/// The tidy body, with its locals and accesses numbered in the order of execution, and the reference of each access.
pub(super) fn tidy(
    body: Body<AccessId>,
    references: &[Reference],
    sets_errno: bool,
) -> (Body<AccessId>, Vec<&Reference>) {
    let mut inliner =
        Inliner { references, sets_errno, sets: vec![0; body.locals.len()], uses: vec![0; body.locals.len()] };
    body.visit_steps(&mut |step| {
        if let Step::Assign(local, _) = step {
            inliner.sets[*local] += 1;
        }
    });
    body.visit_exprs(&mut |value| {
        if let Expr::Local(local, _) = value {
            inliner.uses[*local] += 1;
        }
    });
    let mut numbers = Numbers::default();
    let steps = numbers.steps(&inliner.steps(body.steps));
    let locals = numbers.locals.iter().map(|&local| body.locals[local].clone()).collect();
    (Body { locals, steps }, numbers.accesses.iter().map(|access| &references[access.0]).collect())
}

/// The stores to affine cells after which nothing in `steps` touches their arrays, with their positions.
pub(super) fn last_stores(steps: &[Step<AccessId>], references: &[Reference]) -> Vec<(usize, AccessId)> {
    let (mut later, mut stores) = (BTreeSet::new(), Vec::new());
    for (position, step) in steps.iter().enumerate().rev() {
        if let Step::Store(Place { target, subscripts }, _) = step
            && subscripts.is_empty()
            && !later.contains(&references[target.0].array)
        {
            stores.push((position, *target));
        }
        step.visit(&mut |inner| {
            later.extend(inner.operands().into_iter().flat_map(|value| arrays_read(value, references)));
            later.extend(if let Step::Store(place, _) = inner { Some(references[place.target.0].array) } else { None });
        });
    }
    stores
}

fn arrays_read(value: &Value, references: &[Reference]) -> Vec<ArrayId> {
    let mut arrays = Vec::new();
    value.visit(&mut |part| {
        arrays.extend(if let Expr::Load(place, _) = part { Some(references[place.target.0].array) } else { None })
    });
    arrays
}

fn depth(value: &Value) -> usize {
    1 + value.operands().into_iter().map(depth).max().unwrap_or(0)
}

struct Inliner<'a> {
    references: &'a [Reference],
    sets_errno: bool,
    sets: Vec<usize>,
    uses: Vec<usize>,
}

impl Inliner<'_> {
    fn steps(&mut self, steps: Steps) -> Steps {
        let (mut done, mut waiting) = (Vec::new(), IndexMap::<usize, Value>::new());
        for step in steps {
            let place = Use { sets_errno: self.sets_errno, in_sum: false, in_product: false, lazy: false };
            let mut fill = |value: &Value, waiting: &mut _| fill(value, place, waiting, &mut done);
            let step = match step {
                Step::Assign(local, value) => Step::Assign(local, fill(&value, &mut waiting)),
                Step::Store(Place { target, subscripts }, value) => {
                    let value = fill(&value, &mut waiting);
                    Step::Store(
                        Place { target, subscripts: subscripts.iter().map(|s| fill(s, &mut waiting)).collect() },
                        value,
                    )
                }
                Step::While(..) => unreachable!("no statement has one"),
                Step::If(condition, then, otherwise) => {
                    let (then, otherwise) = (self.steps(then), self.steps(otherwise));
                    match (then.as_slice(), otherwise.as_slice()) {
                        ([Step::Assign(local, a)], [Step::Assign(other, b)]) if local == other => {
                            self.sets[*local] -= 1;
                            Step::Assign(*local, fill(&condition.select(a.clone(), b.clone()), &mut waiting))
                        }
                        _ => Step::If(fill(&condition, &mut waiting), then, otherwise),
                    }
                }
            };
            let overtakes = |value: &Value| match &step {
                Step::Assign(..) => false,
                Step::Store(place, _) => {
                    arrays_read(value, self.references).contains(&self.references[place.target.0].array)
                }
                Step::If(..) | Step::While(..) => true,
            };
            if !matches!(step, Step::Assign(..)) {
                let (settled, rest): (IndexMap<_, _>, _) = waiting.into_iter().partition(|(_, value)| overtakes(value));
                done.extend(settled.into_iter().map(|(local, value)| Step::Assign(local, value)));
                waiting = rest;
            }
            match step {
                Step::Assign(local, value)
                    if (self.sets[local], self.uses[local]) == (1, 1) && depth(&value) < MAX_NESTING =>
                {
                    waiting.insert(local, value);
                }
                Step::Assign(local, _) if self.uses[local] == 0 => {}
                step => done.push(step),
            }
        }
        done.extend(waiting.into_iter().map(|(local, value)| Step::Assign(local, value)));
        done
    }
}

/// Where an operand stands.
#[derive(Clone, Copy)]
struct Use {
    sets_errno: bool,
    /// Directly in a sum, negations aside.
    in_sum: bool,
    /// Directly in a product, which a compiler would fold rather than fuse if both operands were constants.
    in_product: bool,
    /// In an arm of a `Select`.
    lazy: bool,
}

impl Use {
    fn admits(self, value: &Value) -> bool {
        let reports = |part: &Value| matches!(part, Expr::Call(function, _) if function.may_set_errno());
        let folds = self.in_product && value.as_constant().is_some() && value.ty().is_float();
        !(folds || self.in_sum && is_product(value) || self.lazy && self.sets_errno && value.any(reports))
    }
}

fn is_product(value: &Value) -> bool {
    match value {
        Expr::Unary(UnaryOp::Neg, operand) => is_product(operand),
        _ => matches!(value, Expr::Binary(BinaryOp::Mul, ..)) && value.ty().is_float(),
    }
}

/// `value` with the locals that wait for it. Those that may not move there are added to `done`.
fn fill(value: &Value, place: Use, waiting: &mut IndexMap<usize, Value>, done: &mut Steps) -> Value {
    let in_sum = match value {
        Expr::Local(local, _) => {
            match waiting.shift_remove(local) {
                Some(own) if place.admits(&own) => return own,
                own => done.extend(own.map(|own| Step::Assign(*local, own))),
            }
            return value.clone();
        }
        Expr::Unary(UnaryOp::Neg, _) => place.in_sum,
        _ => matches!(value, Expr::Binary(BinaryOp::Add | BinaryOp::Sub, ..)),
    };
    let mut place = Use { in_sum, in_product: is_product(value), ..place };
    let each = |operand: &Value| {
        let filled = fill(operand, place, waiting, done);
        place.lazy |= matches!(value, Expr::Select(_));
        Ok(filled)
    };
    let load = |&target: &AccessId, subscripts, ty| Ok(Expr::Load(Place { target, subscripts }, ty));
    let Ok::<_, Infallible>(filled) = value.rebuild(each, load);
    filled
}

#[derive(Default)]
struct Numbers {
    locals: IndexSet<usize>,
    accesses: Vec<AccessId>,
}

impl Numbers {
    fn steps(&mut self, steps: &[Step<AccessId>]) -> Steps {
        let each = |step: &Step<AccessId>| match step {
            Step::Assign(local, value) => Step::Assign(self.locals.insert_full(*local).0, self.value(value)),
            Step::Store(place, value) => {
                let value = self.value(value);
                Step::Store(self.place(place), value)
            }
            Step::While(..) => unreachable!("no statement has one"),
            Step::If(condition, then, otherwise) => {
                Step::If(self.value(condition), self.steps(then), self.steps(otherwise))
            }
        };
        steps.iter().map(each).collect()
    }

    fn place(&mut self, place: &Place<AccessId>) -> Place<AccessId> {
        let subscripts = place.subscripts.iter().map(|subscript| self.value(subscript)).collect();
        self.accesses.push(place.target);
        Place { target: AccessId(self.accesses.len() - 1), subscripts }
    }

    fn value(&mut self, value: &Value) -> Value {
        match value {
            Expr::Local(local, ty) => Expr::Local(self.locals.insert_full(*local).0, *ty),
            Expr::Load(place, ty) => Expr::Load(self.place(place), *ty),
            _ => {
                let Ok::<_, Infallible>(numbered) =
                    value.rebuild(|operand| Ok(self.value(operand)), |_, _, _| unreachable!("not a load"));
                numbered
            }
        }
    }
}
