//! If-conversion: the body of a loop of lanes as straight-line code, which compilers vectorize reliably.
//!
//! A condition becomes a *mask*, and what stands under it runs in all lanes. `if (x > 0) t[lane] = 1 / x;` becomes
//!
//! ```text
//! mask = x > 0;
//! t[lane] = mask ? 1 / (mask ? x : 1) : t[lane];
//! ```
//!
//! The lanes that a mask excludes must leave no trace. So their floating-point operands are replaced by ones that raise no
//! exception, their integers wrap, and they touch only cells that are known to exist.

use indexmap::{IndexMap, IndexSet};

use super::idle_lanes::{can_be_undefined, can_raise, can_trap, quiet_result, wrapping};
use super::recount::holds_in_some_lane;
use super::vectors::in_halves;
use super::{Loop, Node, Value};
use crate::arith::{BinaryOp, Constant, Math, Type, UnaryOp};
use crate::scop::{ArrayId, Body, Expr, Kind, Local, Place, ScopArrayInfo, Step, Storage};

/// How far back a search for an earlier value or access looks, so that long bodies take linear time.
const RECENT: usize = 32;

/// What is known about a loop of lanes from outside.
pub(super) struct Surroundings<'a> {
    pub arrays: &'a [ScopArrayInfo],
    /// A flag that holds in some lane when the loop starts.
    pub some_lane: Option<ArrayId>,
    /// An array with a cell for each lane, in which square roots note a negative operand instead of setting `errno`.
    pub negative_roots: Option<ArrayId>,
    /// Cells of the program that every lane loads and some lane stores. So their array can be written, no other thread
    /// is writing them, and the other lanes may store what they hold.
    pub updates: &'a [Place<ArrayId>],
    /// The arrays that the model takes every store to write, because nothing reads what a mask has kept there.
    pub overwritten: &'a [bool],
}

pub(super) fn convert(looped: &mut Loop, surroundings: &Surroundings) {
    let mut lanes = Lanes {
        around: surroundings,
        counter: looped.counter,
        some_lane: surroundings.some_lane,
        declared: IndexSet::new(),
    };
    lanes.nodes(&mut looped.body, &mut Vec::new());
}

struct Lanes<'a> {
    around: &'a Surroundings<'a>,
    counter: usize,
    /// See [`Surroundings::some_lane`]. It no longer counts once it may have changed.
    some_lane: Option<ArrayId>,
    /// The arrays that each lane declares for itself.
    declared: IndexSet<ArrayId>,
}

impl Lanes<'_> {
    /// `touched` are the cells that every lane has accessed by then.
    fn nodes(&mut self, nodes: &mut [Node], touched: &mut Vec<Place<ArrayId>>) {
        for node in nodes {
            match node {
                Node::Declare(array, _) => _ = self.declared.insert(*array),
                Node::If(_, then, otherwise) => {
                    [then, otherwise].into_iter().for_each(|nodes| self.nodes(nodes, &mut touched.clone()));
                }
                Node::Instance(body) => {
                    let mut assignments = vec![0; body.locals.len()];
                    body.visit_steps(&mut |step| {
                        if let Step::Assign(local, _) = step {
                            assignments[*local] += 1;
                        }
                    });
                    let (steps, own) = (std::mem::take(&mut body.steps), body.locals.len());
                    let (idle, from_data) = Default::default();
                    Converter { lanes: self, body, touched, assignments, idle, from_data }.steps(&steps, None);
                    drop_unused(body, own);
                }
                Node::For(_) | Node::Prefetch(..) => {}
            }
        }
    }
}

/// Takes out the assignments to locals from `first` on that nothing reads, such as the mask of an empty `else`.
fn drop_unused(body: &mut Body<ArrayId>, first: usize) {
    let mut used = IndexSet::new();
    for step in std::mem::take(&mut body.steps).into_iter().rev() {
        if !matches!(step, Step::Assign(local, _) if local >= first && !used.contains(&local)) {
            let mut note =
                |expr: &Value| used.extend(if let Expr::Local(local, _) = expr { Some(*local) } else { None });
            step.visit(&mut |step| step.operands().into_iter().for_each(|operand| operand.visit(&mut note)));
            body.steps.push(step);
        }
    }
    body.steps.reverse();
}

/// The lanes in which some steps run.
#[derive(Clone, PartialEq)]
struct Mask {
    /// A `Bool` local.
    holds: Value,
    /// Whether only data decides it. The model has then given scratch arrays the cells of the other lanes too.
    is_on_data: bool,
    /// Whether it is known to hold in some lane.
    has_a_lane: bool,
}

/// A value that can be computed in all lanes, and what it is in those that the mask excludes, if that is known.
type Converted = (Value, Option<f64>);

struct Converter<'a, 'b> {
    lanes: &'a mut Lanes<'b>,
    body: &'a mut Body<ArrayId>,
    touched: &'a mut Vec<Place<ArrayId>>,
    /// How often each of the body's own locals is assigned.
    assignments: Vec<usize>,
    /// The locals whose value outside a mask is known.
    idle: IndexMap<usize, (Value, f64)>,
    /// The locals that depend on data in all their comparisons.
    from_data: IndexSet<usize>,
}

impl Converter<'_, '_> {
    fn local(&mut self, name: &str, value: Value) -> Value {
        if value.operands().is_empty() && !matches!(value, Expr::Load(..)) {
            return value;
        }
        let (id, ty, own) = (self.body.locals.len(), value.ty(), self.assignments.len());
        // What has been computed since the last store or change of a variable is still good.
        let keeps = |step: &&Step<ArrayId>| matches!(step, Step::Assign(local, _) if *local >= own || self.assignments[*local] == 1);
        let mut recent = self.body.steps.iter().rev().take(RECENT).take_while(keeps);
        if let Some(Step::Assign(known, _)) =
            recent.find(|step| matches!(step, Step::Assign(_, known) if *known == value))
        {
            return Expr::Local(*known, ty);
        }
        self.body.locals.push(Local { name: name.into(), ty });
        self.body.steps.push(Step::Assign(id, value));
        Expr::Local(id, ty)
    }

    /// `then` where a mask holds, and else `otherwise`. Both are evaluated.
    fn blend(&mut self, holds: &Value, then: Value, otherwise: Value) -> Value {
        let (then, otherwise) = (self.local("value", then), self.local("old", otherwise));
        if then.ty() != Type::Bool {
            return holds.clone().select(then, otherwise);
        }
        let fails = Expr::Unary(UnaryOp::Not, Box::new(holds.clone()));
        holds.clone().binary(BinaryOp::And, then).binary(BinaryOp::Or, fails.binary(BinaryOp::And, otherwise))
    }

    /// Whether a condition is the same in all lanes, so that the compiler can take it out of the loop.
    fn is_uniform(&self, condition: &Value) -> bool {
        let may_fail = |part: &Value| {
            can_trap(part) || part.ty().is_float() || matches!(part, Expr::Binary(BinaryOp::Shl | BinaryOp::Shr, ..))
        };
        !condition.depends_on_data() && !condition.mentions(self.lanes.counter) && !condition.any(may_fail)
    }

    /// The steps that `convert` adds, as one side of a real branch.
    fn apart(&mut self, convert: impl FnOnce(&mut Self)) -> Vec<Step<ArrayId>> {
        let (before, touched) = (std::mem::take(&mut self.body.steps), self.touched.len());
        convert(self);
        self.touched.truncate(touched);
        std::mem::replace(&mut self.body.steps, before)
    }

    /// Whether data decides all of a condition. Any other part of it may have narrowed the cells of an access.
    fn is_on_data(&self, condition: &Value) -> bool {
        match condition {
            Expr::Local(local, _) => self.from_data.contains(local),
            Expr::Load(..) => true,
            _ if condition.operands().iter().any(|operand| operand.ty() == Type::Bool) => condition
                .operands()
                .into_iter()
                .all(|operand| operand.as_constant().is_some() || self.is_on_data(operand)),
            _ => condition.operands().into_iter().any(|operand| self.is_on_data(operand)),
        }
    }

    /// The masks of the two sides of `condition`, within `mask`.
    fn split(&mut self, condition: &Value, mask: Option<&Mask>) -> [Mask; 2] {
        let is_on_data = self.is_on_data(condition) && mask.is_none_or(|mask| mask.is_on_data);
        let has_a_lane = mask.is_none() && holds_in_some_lane(condition, self.lanes.some_lane);
        let holds = self.value(condition, mask).0;
        // A copy, because a step under the mask may assign the local that the condition is.
        self.body.locals.push(Local { name: "mask".into(), ty: Type::Bool });
        self.body.steps.push(Step::Assign(self.body.locals.len() - 1, holds));
        let holds = Expr::Local(self.body.locals.len() - 1, Type::Bool);
        [(holds.clone(), has_a_lane), (Expr::Unary(UnaryOp::Not, Box::new(holds)), false)].map(|(side, has_a_lane)| {
            let within = mask.map_or(side.clone(), |mask| mask.holds.clone().binary(BinaryOp::And, side));
            Mask { holds: self.local("mask", within), is_on_data, has_a_lane }
        })
    }

    fn steps(&mut self, steps: &[Step<ArrayId>], mask: Option<&Mask>) {
        for step in steps {
            match step {
                Step::Assign(local, assigned) => {
                    let ((mut value, idle), is_once) = (self.value(assigned, mask), self.assignments[*local] == 1);
                    if is_once && self.is_on_data(assigned) || assigned.ty().is_float() {
                        self.from_data.insert(*local);
                    }
                    match mask {
                        Some(mask) if is_once => {
                            self.idle.extend(idle.map(|idle| (*local, (mask.holds.clone(), idle))))
                        }
                        Some(mask) => value = self.blend(&mask.holds, value, Expr::Local(*local, assigned.ty())),
                        None => {}
                    }
                    self.body.steps.push(Step::Assign(*local, value));
                }
                Step::Store(place, stored) => {
                    let value = self.value(stored, mask).0;
                    self.store(place, value, mask);
                }
                Step::If(condition, then, otherwise) if self.is_uniform(condition) => {
                    let [then, otherwise] = [then, otherwise].map(|side| self.apart(|this| this.steps(side, mask)));
                    self.body.steps.push(Step::If(condition.clone(), then, otherwise));
                }
                Step::If(condition, then, otherwise) => {
                    let [holds, fails] = self.split(condition, mask);
                    self.steps(then, Some(&holds));
                    self.steps(otherwise, Some(&fails));
                }
                Step::While(..) => unreachable!("no statement has one"),
            }
        }
    }

    fn store(&mut self, place: &Place<ArrayId>, value: Value, mask: Option<&Mask>) {
        self.lanes.some_lane.take_if(|flag| *flag == place.target);
        let (is_own, place) = (mask.is_some_and(|mask| self.is_own(place, mask)), self.place(place, mask));
        let step = match mask {
            None => Step::Store(place, value),
            Some(mask)
                if is_own && mask.is_on_data && self.lanes.around.overwritten.get(place.target.0) == Some(&true) =>
            {
                Step::Store(place, value)
            }
            Some(mask) if is_own => {
                let old = Expr::Load(place.clone(), value.ty());
                Step::Store(place, self.blend(&mask.holds, value, old))
            }
            Some(mask) => {
                Step::If(mask.holds.clone(), vec![Step::Store(place, self.local("value", value))], Vec::new())
            }
        };
        self.body.steps.push(step);
    }

    fn place(&mut self, place: &Place<ArrayId>, mask: Option<&Mask>) -> Place<ArrayId> {
        if !place.subscripts.iter().any(Expr::depends_on_data) {
            self.touched.extend(
                (mask.is_none() && !self.touched.iter().rev().take(RECENT).any(|it| it == place))
                    .then(|| place.clone()),
            );
            return place.clone();
        }
        let subscripts = place.subscripts.iter().map(|subscript| self.value(subscript, mask).0).collect();
        Place { target: place.target, subscripts }
    }

    /// Whether each lane has a cell of its own there, also outside the mask.
    fn is_own(&self, place: &Place<ArrayId>, mask: &Mask) -> bool {
        let is_apart = self.lanes.declared.contains(&place.target)
            || place.subscripts.iter().any(|it| it.mentions(self.lanes.counter));
        let is_update =
            self.lanes.around.updates.contains(place) && !place.subscripts.iter().any(Expr::depends_on_data);
        is_apart && (is_update || self.is_scratch_cell(place, mask))
    }

    fn is_scratch_cell(&self, place: &Place<ArrayId>, mask: &Mask) -> bool {
        self.lanes.around.arrays[place.target.0].storage != Storage::Program
            && !place.subscripts.iter().any(Expr::depends_on_data)
            && (mask.is_on_data || place.subscripts.iter().all(|it| *it == Expr::Iterator(self.lanes.counter)))
    }

    /// Whether the cell exists for the lanes outside the mask too.
    fn exists(&self, place: &Place<ArrayId>, mask: &Mask) -> bool {
        let is_uniform = || place.subscripts.iter().all(|it| !it.depends_on_data() && !it.mentions(self.lanes.counter));
        self.lanes.around.arrays[place.target.0].kind != Kind::Array
            || self.is_scratch_cell(place, mask)
            || self.touched.iter().rev().take(RECENT).any(|touched| touched == place)
            || (mask.has_a_lane && is_uniform())
    }

    fn value(&mut self, expr: &Value, mask: Option<&Mask>) -> Converted {
        let zero = || Expr::Constant(Constant::from_bits(expr.ty(), 0));
        match (expr, mask) {
            (Expr::Constant(constant), _) => {
                (expr.clone(), Some(constant.as_float()).filter(|value| value.is_finite()))
            }
            (Expr::Local(local, _), Some(mask)) => {
                (expr.clone(), self.idle.get(local).filter(|it| it.0 == mask.holds).map(|it| it.1))
            }
            (Expr::Load(place, ty), _) => {
                let unless = mask.filter(|mask| !self.exists(place, mask));
                let load = Expr::Load(self.place(place, mask), *ty);
                match unless {
                    Some(mask) => (self.local("cell", mask.holds.clone().select(load, zero())), Some(0.0)),
                    None => (load, None),
                }
            }
            (Expr::Select(operands), _) => self.select(operands, mask),
            _ if expr.operands().is_empty() => (expr.clone(), None),
            _ if !expr.depends_on_data()
                && !expr.any(|part| part.ty().is_float() || mask.is_some() && can_be_undefined(part)) =>
            {
                (expr.clone(), None)
            }
            _ => {
                let operands = expr.operands().into_iter().map(|operand| self.value(operand, mask)).collect();
                self.operation(expr, operands, mask)
            }
        }
    }

    fn select(&mut self, [condition, then, otherwise]: &[Value; 3], mask: Option<&Mask>) -> Converted {
        let is_plain = |arm: &Value| arm.operands().is_empty() && !matches!(arm, Expr::Load(..));
        if self.is_uniform(condition) {
            if mask.is_none() && ![then, otherwise].iter().any(|arm| arm.any(|part| matches!(part, Expr::Call(..)))) {
                return (condition.clone().select(then.clone(), otherwise.clone()), None);
            }
            let (chosen, ty) = (self.body.locals.len(), then.ty());
            self.body.locals.push(Local { name: "chosen".into(), ty });
            let [then, otherwise] = [then, otherwise].map(|side| {
                self.apart(|this| {
                    let value = this.value(side, mask).0;
                    this.body.steps.push(Step::Assign(chosen, value));
                })
            });
            self.body.steps.push(Step::If(condition.clone(), then, otherwise));
            return (Expr::Local(chosen, ty), None);
        }
        // Where both sides stand in the condition, as in a minimum, there is nothing more to evaluate.
        let compared = if let Expr::Binary(_, left, right) = condition { vec![&**left, &**right] } else { Vec::new() };
        if [then, otherwise].iter().all(|arm| is_plain(arm) || compared.contains(arm)) {
            let mut known = Vec::new();
            let test = match condition {
                Expr::Binary(..) => {
                    for operand in &compared {
                        let (value, idle) = self.value(operand, mask);
                        known.push((self.local("operand", value), idle));
                    }
                    self.operation(condition, known.clone(), mask).0
                }
                _ => self.value(condition, mask).0,
            };
            let arm =
                |arm: &Value| compared.iter().position(|it| *it == arm).map_or(arm.clone(), |at| known[at].0.clone());
            return (test.select(arm(then), arm(otherwise)), None);
        }
        let [holds, fails] = self.split(condition, mask);
        let (then, otherwise) = (self.value(then, Some(&holds)).0, self.value(otherwise, Some(&fails)).0);
        (self.blend(&holds.holds, then, otherwise), None)
    }

    /// The operation of `expr` on other operands.
    fn operation(&mut self, expr: &Value, mut operands: Vec<Converted>, mask: Option<&Mask>) -> Converted {
        let is_float = operands[0].0.ty().is_float();
        let mut idle = None;
        if let Some(mask) = mask.filter(|_| is_float && can_raise(expr)) {
            let known = |operands: &[Converted]| {
                quiet_result(expr, &operands.iter().map(|it| it.1).collect::<Option<Vec<_>>>()?)
            };
            // First the operands of which nothing is known are replaced, and then all if that is not enough.
            for all in [false, true] {
                for position in (0..operands.len()).rev() {
                    let wanted = f64::from(position == 1 && matches!(expr, Expr::Binary(BinaryOp::Div, ..)));
                    let (value, now) = operands[position].clone();
                    if known(&operands).is_none()
                        && (now.is_none() || (all && now != Some(wanted) && value.as_constant().is_none()))
                    {
                        let quiet = Expr::Constant(Constant::float(value.ty(), wanted));
                        let blended = self.blend(&mask.holds, value, quiet);
                        operands[position] = (self.local("operand", blended), Some(wanted));
                    }
                }
            }
            idle = known(&operands);
        } else if let Some(mask) = mask.filter(|_| can_trap(expr)) {
            let divisor = self.blend(&mask.holds, operands[1].0.clone(), Expr::integer(expr.ty(), 1));
            operands[1].0 = self.local("divisor", divisor);
        } else if let Expr::Unary(UnaryOp::Neg, _) = expr {
            idle = operands[0].1.map(|value| -value).filter(|_| is_float);
        }
        let mut operands: Vec<_> = operands.into_iter().map(|it| it.0).collect();
        if let Expr::Call(function, _) = expr
            && (function.is_extremum() || *function == Math::SQRT)
        {
            operands = operands.into_iter().map(|operand| self.local("operand", operand)).collect();
            // Compilers put a constant last, which decides between zeros of both signs.
            operands.sort_by_key(|operand| operand.as_constant().is_some());
            self.note_negative_root(*function, &operands[0]);
        }
        let mut next = operands.into_iter();
        let Ok::<_, std::convert::Infallible>(value) =
            expr.rebuild(|_| Ok(next.next().expect("one for each")), |_, _, _| unreachable!("loads are handled apart"));
        (in_halves(if mask.is_some() { wrapping(value) } else { value }), idle)
    }

    fn note_negative_root(&mut self, function: Math, operand: &Value) {
        if let Some(target) = self.lanes.around.negative_roots.filter(|_| function == Math::SQRT) {
            let (place, ty) = (
                Place { target, subscripts: vec![Expr::Iterator(self.lanes.counter)] },
                self.lanes.around.arrays[target.0].element,
            );
            let is_negative = operand.clone().binary(BinaryOp::Lt, Expr::integer(operand.ty(), 0)).convert(ty);
            self.body.steps.push(Step::Store(place.clone(), Expr::Load(place, ty).binary(BinaryOp::Or, is_negative)));
        }
    }
}
