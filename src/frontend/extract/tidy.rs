//! From one local for each instruction back to expressions.
//!
//! A local that is set once and used once moves to its use, unless a branch or a store to an array that it reads
//! lies between. A branch that only chooses a value becomes a `Select`, which is just as lazy.

use std::collections::BTreeSet;
use std::convert::Infallible;

use indexmap::{IndexMap, IndexSet};

use super::body::Touch;
use crate::scop::{AccessId, ArrayId, Body, Expr, Place, Step};

type Value = Expr<AccessId>;
type Steps = Vec<Step<AccessId>>;

/// Expressions are nested no deeper than this, which any C compiler takes.
const MAX_NESTING: usize = 24;

/// The tidy body, with its locals and accesses numbered in the order of execution, and the touch of each access.
pub(super) fn tidy(body: Body<AccessId>, touches: &[Touch]) -> (Body<AccessId>, Vec<&Touch>) {
    let mut inliner = Inliner { touches, sets: vec![0; body.locals.len()], uses: vec![0; body.locals.len()] };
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
    (Body { locals, steps }, numbers.accesses.iter().map(|access| &touches[access.0]).collect())
}

/// The stores to affine cells after which nothing in `steps` touches their arrays, with their positions.
pub(super) fn last_stores(steps: &[Step<AccessId>], touches: &[Touch]) -> Vec<(usize, AccessId)> {
    let (mut later, mut stores) = (BTreeSet::new(), Vec::new());
    for (position, step) in steps.iter().enumerate().rev() {
        if let Step::Store(Place { target, subscripts }, _) = step
            && subscripts.is_empty()
            && !later.contains(&touches[target.0].array)
        {
            stores.push((position, *target));
        }
        step.visit(&mut |inner| {
            later.extend(inner.operands().into_iter().flat_map(|value| arrays_read(value, touches)));
            later.extend(if let Step::Store(place, _) = inner { Some(touches[place.target.0].array) } else { None });
        });
    }
    stores
}

fn arrays_read(value: &Value, touches: &[Touch]) -> Vec<ArrayId> {
    let mut arrays = Vec::new();
    value.visit(&mut |part| {
        arrays.extend(if let Expr::Load(place, _) = part { Some(touches[place.target.0].array) } else { None })
    });
    arrays
}

fn depth(value: &Value) -> usize {
    1 + value.operands().into_iter().map(depth).max().unwrap_or(0)
}

struct Inliner<'a> {
    touches: &'a [Touch],
    sets: Vec<usize>,
    uses: Vec<usize>,
}

impl Inliner<'_> {
    fn steps(&mut self, steps: Steps) -> Steps {
        let (mut done, mut waiting) = (Vec::new(), IndexMap::<usize, Value>::new());
        for step in steps {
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
                Step::Store(place, _) => arrays_read(value, self.touches).contains(&self.touches[place.target.0].array),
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

/// `value` with the locals that wait for it.
fn fill(value: &Value, waiting: &mut IndexMap<usize, Value>) -> Value {
    if let Expr::Local(local, _) = value {
        return waiting.shift_remove(local).unwrap_or(value.clone());
    }
    let load = |&target: &AccessId, subscripts, ty| Ok(Expr::Load(Place { target, subscripts }, ty));
    let Ok::<_, Infallible>(filled) = value.rebuild(|operand| Ok(fill(operand, waiting)), load);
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
