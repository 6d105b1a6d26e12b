//! Conditions on data that are the same in all lanes, as in `switch (action[step])`. They need no mask: the branch moves
//! out of the loop of lanes, and each side gets a loop of its own.

use indexmap::IndexMap;

use super::merge::guarded;
use super::program::{accessed, stores};
use super::recount::holds_in_some_lane;
use super::{Loop, Node, Value};
use crate::scop::{ArrayId, Body, Expr, Step};

/// The most operations and operands in such a condition.
const MAX_SIZE: usize = 48;

/// The first such condition that the loop certainly tests, and the loop for when it holds and for when it fails.
/// `some_lane` is a flag that holds in at least one lane.
pub(super) fn split(looped: &Loop, some_lane: Option<ArrayId>) -> Option<(Value, [Loop; 2])> {
    let uses = accessed(&looped.body);
    let is_own = |array| looped.body.iter().any(|node| matches!(node, Node::Declare(own, _) if *own == array));
    let differs = |part: &Value| match part {
        Expr::Load(place, _) => uses[&place.target].stores || is_own(place.target),
        Expr::Iterator(counter) => *counter == looped.counter,
        Expr::Local(..) | Expr::Call(..) => true,
        _ => false,
    };
    let mut search = Search { differs: &differs, some_lane, known: IndexMap::new() };
    for (position, node) in looped.body.iter().enumerate() {
        if let Node::Instance(body) = node
            && let Some((condition, sides)) = search.in_body(body)
        {
            let with = |steps| {
                let mut side = looped.clone();
                side.body[position] = Node::Instance(Body { locals: body.locals.clone(), steps });
                side
            };
            return Some((condition, sides.map(with)));
        }
        search.some_lane.take_if(|flag| stores([node], *flag));
    }
    None
}

type Steps = Vec<Step<ArrayId>>;

struct Search<'a> {
    differs: &'a dyn Fn(&Value) -> bool,
    some_lane: Option<ArrayId>,
    /// The locals that are the same in all lanes, with their values.
    known: IndexMap<usize, Value>,
}

impl Search<'_> {
    fn in_body(&mut self, body: &Body<ArrayId>) -> Option<(Value, [Steps; 2])> {
        self.known.clear();
        match guarded(body) {
            Some((flag, steps)) if holds_in_some_lane(flag, self.some_lane) => {
                let (condition, sides) = self.in_steps(steps)?;
                Some((condition, sides.map(|steps| vec![Step::If(flag.clone(), steps, Vec::new())])))
            }
            _ => self.in_steps(&body.steps),
        }
    }

    fn in_steps(&mut self, steps: &[Step<ArrayId>]) -> Option<(Value, [Steps; 2])> {
        for (position, step) in steps.iter().enumerate() {
            if let Some((condition, sides)) = step.sides()
                && let Some(condition) = self.uniform(condition).filter(Expr::depends_on_data)
            {
                return Some((
                    condition,
                    sides.map(|side| [&steps[..position], &side, &steps[position + 1..]].concat()),
                ));
            }
            let value = if let Step::Assign(_, value) = step { self.uniform(value) } else { None };
            step.visit(&mut |inner| {
                if let Step::Assign(local, _) = inner {
                    self.known.swap_remove(local);
                }
            });
            if let (Step::Assign(local, _), Some(value)) = (step, value) {
                self.known.insert(*local, value);
            }
        }
        None
    }

    /// A value without locals, if it is the same in all lanes and short.
    fn uniform(&self, value: &Value) -> Option<Value> {
        let value = value.rewrite(&|part| match &part {
            Expr::Local(local, _) => self.known.get(local).cloned().unwrap_or(part),
            _ => part,
        });
        let mut size = 0;
        value.visit(&mut |_| size += 1);
        (size <= MAX_SIZE && !value.any(self.differs)).then_some(value)
    }
}
