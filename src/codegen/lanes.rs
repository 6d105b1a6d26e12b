//! Bodies in a loop of lanes, in the forms that compilers vectorize well.

use super::{Loop, Mode, Node, Value};
use crate::arith::{BinaryOp, Type};
use crate::scop::{ArrayId, Body, Expr, Local, Place, Scop, Step, Storage};

/// The loop, ready to be vectorized if it is one of lanes. A serial loop that is alone in it moves outside.
pub(super) fn prepared(scop: &Scop, mut looped: Loop) -> Node {
    if let Mode::Lanes = looped.mode {
        if let [Node::For(inner)] = &mut looped.body[..]
            && matches!(inner.mode, Mode::Serial)
            && !(inner.first.mentions(looped.counter) || inner.end.mentions(looped.counter))
        {
            let body = std::mem::take(&mut inner.body);
            let outer = Loop::clone(inner);
            return Node::For(Box::new(Loop { body: vec![prepared(scop, Loop { body, ..looped })], ..outer }));
        }
        prepare(scop, looped.counter, &mut looped.body);
        if let Some(merged) = super::accumulate::in_locals(&looped.body) {
            looped.body = vec![merged];
        }
    }
    Node::For(Box::new(looped))
}

/// Rewrites the instances in `nodes`, the body of the loop with this counter.
fn prepare(scop: &Scop, counter: usize, nodes: &mut [Node]) {
    for node in nodes {
        match node {
            Node::Instance(body) => {
                let (steps, own) = (std::mem::take(&mut body.steps), Vec::new());
                let mut rewriter = Rewriter { scop, counter, body, own };
                steps.into_iter().for_each(|step| rewriter.add(step));
            }
            Node::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|nodes| prepare(scop, counter, nodes))
            }
            Node::For(_) | Node::Declare(..) | Node::Prefetch(..) => {}
        }
    }
}

/// Moves each store past the assignments that it has nothing to do with. Of a store between two selects on one
/// condition, gcc makes a masked store again.
fn stores_last(steps: &mut [Step<ArrayId>]) {
    for start in (0..steps.len()).rev() {
        let mut position = start;
        while let [store @ Step::Store(place, _), Step::Assign(local, value), ..] = &steps[position..]
            && !value.any(|expr| matches!(expr, Expr::Load(other, _) if other.target == place.target))
            && !store
                .operands()
                .iter()
                .any(|operand| operand.any(|expr| matches!(expr, Expr::Local(id, _) if id == local)))
        {
            steps.swap(position, position + 1);
            position += 1;
        }
    }
}

struct Rewriter<'a> {
    scop: &'a Scop,
    counter: usize,
    body: &'a mut Body<ArrayId>,
    /// The scratch cells that have been loaded, and so exist whatever a condition says.
    own: Vec<Place<ArrayId>>,
}

impl Rewriter<'_> {
    fn local(&mut self, name: &str, value: Value) -> Value {
        if value.operands().is_empty() {
            return value;
        }
        let (id, ty) = (self.body.locals.len(), value.ty());
        self.body.locals.push(Local { name: name.into(), ty });
        self.body.steps.push(Step::Assign(id, value));
        Expr::Local(id, ty)
    }

    fn add(&mut self, step: Step<ArrayId>) {
        let step = match step {
            Step::While(..) => unreachable!("no statement has one"),
            Step::Assign(local, value) => Step::Assign(local, self.expr(&value)),
            Step::Store(place, value) => Step::Store(place, self.expr(&value)),
            Step::If(condition, then, otherwise) => {
                let condition = self.expr(&condition);
                if then.iter().chain(&otherwise).all(|step| self.can_blend(step)) {
                    let holds = self.settled(condition);
                    let first = self.body.steps.len();
                    self.blend(&holds, then, otherwise);
                    stores_last(&mut self.body.steps[first..]);
                    return;
                }
                Step::If(condition, then, otherwise)
            }
        };
        self.body.steps.push(step);
    }

    /// A condition in a local that no step changes.
    fn settled(&mut self, condition: Value) -> Value {
        self.body.locals.push(Local { name: "taken".into(), ty: Type::Bool });
        self.body.steps.push(Step::Assign(self.body.locals.len() - 1, condition));
        Expr::Local(self.body.locals.len() - 1, Type::Bool)
    }

    /// Whether the step stores only to cells that this lane alone has.
    fn can_blend(&self, step: &Step<ArrayId>) -> bool {
        match step {
            Step::Assign(..) => true,
            Step::While(..) => unreachable!("no statement has one"),
            Step::Store(place, _) => {
                let private = matches!(self.scop[place.target].storage, Storage::Scratch { private: 1.. });
                let lane = Expr::Iterator(self.counter);
                private
                    && place.subscripts.last() == Some(&lane)
                    && (place.subscripts.len() == 1 || self.own.contains(place))
            }
            Step::If(_, then, otherwise) => then.iter().chain(otherwise).all(|step| self.can_blend(step)),
        }
    }

    /// A masked store is slow or missing on most processors: store always, the old value if the branch is not taken.
    fn blend(&mut self, holds: &Value, then: Vec<Step<ArrayId>>, otherwise: Vec<Step<ArrayId>>) {
        let steps = then.into_iter().map(|step| (step, true)).chain(otherwise.into_iter().map(|step| (step, false)));
        for (step, taken) in steps {
            let choose = |new: Value, old: Value| {
                if taken { holds.clone().select(new, old) } else { holds.clone().select(old, new) }
            };
            match step {
                Step::While(..) => unreachable!("no statement has one"),
                Step::Assign(local, value) => {
                    let old = Expr::Local(local, value.ty());
                    self.body.steps.push(Step::Assign(local, choose(value, old)));
                }
                Step::Store(place, value) => {
                    let old = self.local("old", Expr::Load(place.clone(), value.ty()));
                    let new = self.local("chosen", choose(value, old));
                    self.body.steps.push(Step::Store(place, new));
                }
                Step::If(condition, then, otherwise) => {
                    let never = || Expr::Constant(false.into());
                    let inner = self.settled(choose(condition, never()));
                    let other = choose(Expr::Unary(crate::arith::UnaryOp::Not, Box::new(inner.clone())), never());
                    let other = (!otherwise.is_empty()).then(|| self.settled(other));
                    self.blend(&inner, then, Vec::new());
                    other.iter().for_each(|other| self.blend(other, otherwise.clone(), Vec::new()));
                }
            }
        }
    }

    /// `value` with the `fmin` and `fmax` that it always evaluates written out: as calls they keep a loop scalar.
    fn expr(&mut self, value: &Value) -> Value {
        let rebuilt = match value {
            Expr::Select(operands) => return self.expr(&operands[0]).select(operands[1].clone(), operands[2].clone()),
            _ => value.rebuild(
                |operand| Ok::<_, ()>(self.expr(operand)),
                |&target, subscripts, ty| Ok(Expr::Load(Place { target, subscripts }, ty)),
            ),
        };
        match rebuilt.unwrap_or_else(|()| value.clone()) {
            Expr::Call(function, mut arguments) if function.is_extremum() => {
                // C leaves open which of two zeros is the result. With a constant last, it is glibc's choice.
                arguments.sort_by_key(|argument| argument.as_constant().is_some());
                let [a, b] = [0, 1].map(|position| self.local("operand", arguments[position].clone()));
                let op = if function.name() == "fmin" { BinaryOp::Lt } else { BinaryOp::Gt };
                let better = a.clone().binary(op, b.clone()).select(a.clone(), b.clone());
                let number = b.as_constant().is_some_and(|constant| !constant.as_float().is_nan());
                if number { better } else { b.clone().binary(BinaryOp::Ne, b).select(a, better) }
            }
            Expr::Load(place, ty) => {
                self.own.push(place.clone());
                Expr::Load(place, ty)
            }
            other => other,
        }
    }
}
