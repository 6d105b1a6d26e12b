//! The loops and conditions on the way to one block, as code for the guard that computes only what is asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Facts;
use super::control::Control;
use super::inputs::Inputs;
use super::operation::wrapping;
use crate::arith::{BinaryOp, Type, UnaryOp};
use crate::scop::{ArrayId, Body, Expr, Local, Step, identifier};
use crate::ssa::{BlockId, LoopId, Op, ValueId};

type Value = Expr<ArrayId>;
type Steps = Vec<Step<ArrayId>>;

/// The most instructions behind one value.
const MAX_SIZE: usize = 200;
/// What a call or a recurrence in floating point counts for.
const COSTLY: usize = 100;

/// One step on the way.
enum Gate {
    /// A block that runs whenever the step before it does.
    Block(BlockId),
    If(Value),
    /// With the tests that come after the rest of the way. Those before it are [`Gate::Test`]s.
    Loop(LoopId, Vec<Value>),
    /// The condition on which the last loop goes on.
    Test(Value),
}

/// A phi of a loop's header.
#[derive(Clone)]
struct Counter {
    local: usize,
    looped: LoopId,
    /// Its first and its next value, once they are known.
    values: Option<(Value, Value)>,
}

pub(super) struct Slice<'a, 'b> {
    facts: &'a Facts<'a>,
    written: &'a BTreeSet<ValueId>,
    inputs: &'a mut Inputs<'b>,
    /// How many more floating-point values may be computed. A costly one counts for [`COSTLY`].
    floats: usize,
    gates: Vec<Gate>,
    /// The exit tests that lie further along the way, by their blocks.
    tests: BTreeMap<BlockId, Value>,
    /// The loops whose phis may be used, from the outside in.
    open: Vec<LoopId>,
    /// The first block on the way that the slice may reach where the original does not. Nothing is loaded from there on.
    doubtful: Option<BlockId>,
    locals: Vec<Local>,
    counters: BTreeMap<ValueId, Counter>,
    room: usize,
}

impl<'a, 'b> Slice<'a, 'b> {
    /// The local that holds the result.
    pub const RESULT: usize = 0;

    /// Finds the way to `goal`. Nothing is loaded through the pointers that are `written`.
    pub fn new(
        facts: &'a Facts<'a>,
        control: &Control,
        written: &'a BTreeSet<ValueId>,
        inputs: &'a mut Inputs<'b>,
        goal: BlockId,
        floats: usize,
    ) -> Slice<'a, 'b> {
        let (area, ssa) = (facts.area, facts.area.ssa);
        let (gates, tests, open, counters) = Default::default();
        let locals = vec![Local { name: "result".into(), ty: Type::Bool }];
        let mut slice = Slice {
            facts,
            written,
            inputs,
            floats: usize::MAX,
            gates,
            tests,
            open,
            doubtful: None,
            locals,
            counters,
            room: 0,
        };
        let dominators = std::iter::successors(Some(goal), |&block| ssa.dominators.parent(block));
        let is_around = |&block: &BlockId| ssa.loops.innermost(block).is_none_or(|id| ssa.loops.contains(id, goal));
        let mut way: Vec<_> = dominators.take_while(|&block| area.contains(block)).filter(is_around).collect();
        way.push(area.candidate.head);
        for pair in way.windows(2).rev() {
            let (from, to) = (pair[1], pair[0]);
            let is_settled =
                control.reaches.get(&from).zip(control.reaches.get(&to)).is_some_and(|(a, b)| Rc::ptr_eq(a, b));
            if slice.step(from, to, goal, is_settled).is_none() {
                slice.doubtful = slice.doubtful.or(Some(to));
            }
            slice.gates.push(Gate::Block(to));
        }
        slice.floats = floats;
        slice
    }

    /// Adds the gates between two blocks of the way. `None` if they let through more than the original does.
    fn step(&mut self, from: BlockId, to: BlockId, goal: BlockId, is_settled: bool) -> Option<()> {
        let (ssa, entered) = (self.facts.area.ssa, self.facts.area.ssa.loops.headed_by(to));
        let mut sources = ssa
            .graph
            .predecessors(to)
            .iter()
            .filter(|&&source| entered.is_none_or(|id| !ssa.loops.contains(id, source)));
        let is_direct = sources.all(|&source| source == from);
        match ssa.branch(from) {
            Some(_) if self.tests.contains_key(&from) => {
                self.gates.extend(self.tests.remove(&from).map(Gate::Test));
                is_direct.then_some(())?;
            }
            Some(_) if is_direct => {
                let taken = self.taken(from, to)?;
                self.gates.push(Gate::If(taken));
            }
            _ => (is_direct || is_settled).then_some(())?,
        }
        let Some(id) = entered else { return Some(()) };
        let (exits, &[latch]) = (ssa.exits(id), ssa.loops[id].latches.as_slice()) else { return None };
        // Under a condition that is left out, the loop might run where the original does not, and never end.
        self.doubtful.is_none().then_some(())?;
        let (known, mut early, mut late) = (self.counters.clone(), Vec::new(), Vec::new());
        let mut is_unforeseen = false;
        self.open.push(id);
        for (test, after) in exits {
            let always = ssa.loops.innermost(test) == Some(id) && ssa.dominators.dominates(test, latch);
            let inside = ssa.successors(test).into_iter().find(|&next| next != after).filter(|_| always);
            match (
                inside.and_then(|inside| self.taken(test, inside)),
                test != goal && ssa.dominators.dominates(test, goal),
            ) {
                (Some(stays), true) => early.push((test, stays)),
                (Some(stays), false) => late.push(stays),
                (None, _) if ssa.loops.position(test) >= ssa.loops.position(goal) => is_unforeseen = true,
                (None, _) => {
                    self.open.pop();
                    self.counters = known;
                    return None;
                }
            }
        }
        // If the end of the loop cannot be foreseen, its first iteration must stand for all. So its phis are of no use.
        if is_unforeseen {
            self.open.pop();
            late = vec![Expr::Constant(false.into())];
        }
        self.tests.extend(early);
        self.gates.push(Gate::Loop(id, late));
        Some(())
    }

    /// Whether the way has this block.
    pub fn passes_through(&self, block: BlockId) -> bool {
        self.gates.iter().any(|gate| matches!(gate, Gate::Block(own) if *own == block))
    }

    /// The condition on which a branch goes to a target.
    fn taken(&mut self, branch: BlockId, target: BlockId) -> Option<Value> {
        let (condition, then, _) = self.facts.area.ssa.branch(branch)?;
        let holds = self.value(condition)?;
        Some(if then == target { holds } else { Expr::Unary(UnaryOp::Not, Box::new(holds)) })
    }

    pub fn local(&mut self, name: &str, ty: Type) -> usize {
        self.locals.push(Local { name: identifier(name.trim_start_matches('%')), ty });
        self.locals.len() - 1
    }

    /// A value that is defined on the way, if the slice can compute it.
    pub fn value(&mut self, value: ValueId) -> Option<Value> {
        let known = (self.counters.clone(), self.locals.clone());
        self.room = MAX_SIZE;
        let result = self.expression(value);
        if result.is_none() {
            (self.counters, self.locals) = known;
        }
        result
    }

    fn expression(&mut self, value: ValueId) -> Option<Value> {
        let (area, ssa) = (self.facts.area, self.facts.area.ssa);
        let ty = ssa.function[value].ty?;
        let cost = match &ssa.function[value].op {
            Op::Phi(_) if area.holds(value) => COSTLY,
            Op::Math(function, _) if function.may_set_errno() => COSTLY,
            _ => 1,
        };
        self.floats = self.floats.checked_sub(if ty.is_float() { cost } else { 0 })?;
        self.room = self.room.checked_sub(1)?;
        let is_loaded = self.facts.fixed.leader(value).is_some_and(|leader| self.inputs.has_loaded(leader));
        if is_loaded || !area.holds(value) || ssa.constant(value).is_some() {
            return self.inputs.value(value).ok();
        }
        let block = ssa.uses.block(value)?;
        match ssa.function[value].op {
            Op::Phi(ref edges) => match ssa.loops.headed_by(block) {
                Some(id) => self.counter(value, ty, id),
                None => self.choice(block, edges),
            },
            Op::Load(address) => {
                let is_certain = self.doubtful.is_none_or(|doubtful| !ssa.dominators.dominates(doubtful, block));
                let is_kept = |root: &ValueId| {
                    !self.written.contains(root)
                        && !matches!(ssa.function[*root].op, Op::Alloca { .. } if area.holds(*root))
                };
                (is_certain && self.facts.roots(address).iter().all(is_kept)).then_some(())?;
                Some(Expr::Deref(Box::new(self.expression(address)?), ty))
            }
            _ if area.is_pure(value) => {
                let operands = area.operands(value).into_iter().map(|operand| self.expression(operand));
                Some(area.operation(value, operands.collect::<Option<_>>()?, true))
            }
            _ => None,
        }
    }

    fn choice(&mut self, join: BlockId, edges: &[(BlockId, ValueId)]) -> Option<Value> {
        if let &[(_, value)] = edges {
            return self.expression(value);
        }
        let (test, [then, otherwise]) = self.facts.area.ssa.fork(join, edges)?;
        Some(self.expression(test)?.select(self.choice(join, &then)?, self.choice(join, &otherwise)?))
    }

    fn counter(&mut self, phi: ValueId, ty: Type, looped: LoopId) -> Option<Value> {
        let (area, depth) = (self.facts.area, self.open.iter().position(|&id| id == looped)?);
        if let Some(counter) = self.counters.get(&phi) {
            return Some(Expr::Local(counter.local, ty));
        }
        let local = self.local(&self.inputs.hint(phi), ty);
        self.counters.insert(phi, Counter { local, looped, values: None });
        let (back, entering): (Vec<_>, Vec<_>) =
            area.incoming(phi).iter().partition(|edge| area.ssa.loops.contains(looped, edge.0));
        let (open, header) = (self.open.clone(), area.ssa.loops[looped].header);
        self.open.truncate(depth + 1);
        let next = self.choice(header, &back);
        self.open.truncate(depth);
        let first = self.choice(header, &entering);
        self.open = open;
        self.counters.insert(phi, Counter { local, looped, values: Some(first.zip(next)?) });
        Some(Expr::Local(local, ty))
    }

    /// The loops and conditions of the way, with each of `effects` at its block. Nothing more is done once `alive` fails.
    pub fn around(&mut self, mut effects: Vec<(BlockId, Step<ArrayId>)>, alive: Option<Value>) -> Steps {
        let (mut steps, mut tests) = (Vec::new(), Vec::new());
        let under = |condition: Value, steps: Steps| match steps.is_empty() {
            true => steps,
            false => vec![Step::If(condition, steps, Vec::new())],
        };
        for gate in std::mem::take(&mut self.gates).into_iter().rev() {
            match gate {
                Gate::Block(block) => {
                    while let Some((_, effect)) = effects.pop_if(|effect| effect.0 == block) {
                        steps = [vec![effect], alive.iter().cloned().fold(steps, |steps, alive| under(alive, steps))]
                            .concat();
                    }
                }
                Gate::If(condition) => steps = under(condition, steps),
                Gate::Test(stays) => {
                    steps = under(stays.clone(), steps);
                    tests.insert(0, stays);
                }
                Gate::Loop(id, late) => steps = self.looped(id, steps, std::mem::take(&mut tests), late, &alive),
            }
        }
        steps
    }

    /// `steps` for each iteration of a loop, or only for its first if they do not depend on which. They make the
    /// `early` tests themselves.
    fn looped(
        &mut self,
        id: LoopId,
        steps: Steps,
        early: Vec<Value>,
        late: Vec<Value>,
        alive: &Option<Value>,
    ) -> Steps {
        let own = self.counters.values().filter(|counter| counter.looped == id);
        let own: Vec<_> = own.filter_map(|counter| Some((counter.local, counter.values.clone()?))).collect();
        let mut all: Steps = own.iter().map(|(local, (first, _))| Step::Assign(*local, first.clone())).collect();
        let (mut inner, tested) = match steps.as_slice() {
            [Step::If(test, inner, _)] if early.first() == Some(test) => (inner.clone(), 1),
            _ => (steps.clone(), 0),
        };
        let mentions = |step: &Step<ArrayId>| {
            let mut found = false;
            let is_own =
                |part: &Value| matches!(part, Expr::Local(local, _) if own.iter().any(|counter| counter.0 == *local));
            step.visit(&mut |step| found |= step.operands().iter().any(|operand| operand.any(is_own)));
            found
        };
        if !inner.iter().any(mentions) {
            return [all, steps].concat();
        }
        if let ([(counter, (_, next))], [test], []) = (&own[..], &early[..tested], &late[..])
            && early.len() == 1
            && let Some(last) = last_value(*counter, next, test, &inner)
        {
            let ends = [inner.clone(), vec![Step::Assign(*counter, last)], inner].concat();
            return [all, vec![Step::If(test.clone(), ends, Vec::new())]].concat();
        }
        all.extend(self.run_once(&mut inner, &mentions));
        // All phis take their next values at once.
        let (mut updates, mut copies) = (Vec::new(), Vec::new());
        for (local, (_, next)) in &own {
            let (target, ty) = (if own.len() == 1 { *local } else { self.local("next", next.ty()) }, next.ty());
            updates.push(Step::Assign(target, next.clone()));
            copies.extend((target != *local).then_some(Step::Assign(*local, Expr::Local(target, ty))));
        }
        updates.extend(copies);
        let both = |one: Value, other: Value| one.select(other, Expr::Constant(false.into()));
        let mut first: Vec<_> = alive.iter().chain(&early[..tested]).cloned().collect();
        if let Some(goes_on) = early[tested..].iter().cloned().chain(late).reduce(both) {
            let (more, goes_on) = (
                self.local("more", Type::Bool),
                alive.iter().cloned().fold(goes_on, |goes_on, alive| both(alive, goes_on)),
            );
            all.push(Step::Assign(more, Expr::Constant(true.into())));
            first.insert(0, Expr::Local(more, Type::Bool));
            updates = vec![Step::If(goes_on, updates, vec![Step::Assign(more, Expr::Constant(false.into()))])];
        } else if let Some(alive) = alive {
            updates = vec![Step::If(alive.clone(), updates, Vec::new())];
        }
        all.extend(first.into_iter().reduce(both).map(|test| Step::While(test, [inner, updates].concat())));
        all
    }

    /// Makes an inner loop at the end of `steps` run only when it is first reached, if no part of it `varies` with the
    /// loop around. Returns what must come before that loop.
    fn run_once(&mut self, steps: &mut Steps, varies: &dyn Fn(&Step<ArrayId>) -> bool) -> Option<Step<ArrayId>> {
        let has_loop = |step: &Step<ArrayId>| {
            let mut found = false;
            step.visit(&mut |step| found |= matches!(step, Step::While(..)));
            found
        };
        if steps.iter().any(varies) {
            return match steps.last_mut()? {
                Step::If(_, under, _) => self.run_once(under, varies),
                _ => None,
            };
        }
        steps.iter().any(has_loop).then_some(())?;
        let pending = self.local("pending", Type::Bool);
        steps.insert(0, Step::Assign(pending, Expr::Constant(false.into())));
        *steps = vec![Step::If(Expr::Local(pending, Type::Bool), std::mem::take(steps), Vec::new())];
        Some(Step::Assign(pending, Expr::Constant(true.into())))
    }

    /// The procedure, whose result has the type `ty`.
    pub fn finish(mut self, ty: Type, steps: Steps) -> Body<ArrayId> {
        self.locals[Self::RESULT].ty = ty;
        Body { locals: self.locals, steps }
    }
}

/// The last value of a counter that goes up by one while it is below a bound, if `steps` only note its greatest value and
/// so need no others than the first and the last.
fn last_value(counter: usize, next: &Value, test: &Value, steps: &Steps) -> Option<Value> {
    let (own, one) = (Expr::Local(counter, next.ty()), Expr::integer(next.ty(), 1));
    let is_own = |value: &Value| matches!(value, Expr::Convert(_, operand) if **operand == own) || *value == own;
    match (test, &steps[..]) {
        (Expr::Binary(BinaryOp::Lt, left, bound), [Step::Assign(_, Expr::Binary(BinaryOp::Max, _, noted))])
            if **left == own
                && is_own(noted)
                && !bound.any(|part| *part == own)
                && *next == wrapping(BinaryOp::Add, own.clone(), one.clone()) =>
        {
            Some((**bound).clone().binary(BinaryOp::Sub, one))
        }
        _ => None,
    }
}
