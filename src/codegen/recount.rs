//! Where a loop of lanes is cut, so that the lanes with a flag can be counted before the rest of it runs.
//!
//! In `if (running[lane]) x[lane] *= rate[k];` the cell `rate[k]` need not exist if no lane is running. Loading it for
//! each lane under a mask is slow, but once some lane is known to have the flag, one plain load serves them all.

use super::merge::guarded;
use super::program::{accessed, stores};
use super::{Loop, Node, Value};
use crate::arith::BinaryOp;
use crate::scop::{ArrayId, Expr, Kind, ScopArrayInfo, Storage};

/// A loop of lanes as two, one after the other.
pub(super) struct Cut {
    pub head: Loop,
    /// The flags, and the test of one lane's.
    pub flag: (ArrayId, Value),
    /// The rest of the loop if some lane has the flag, and if none has.
    pub tails: [Loop; 2],
}

/// The array of flags, if a condition tests the flag of a lane.
fn tested_flags(condition: &Value) -> Option<ArrayId> {
    let Expr::Binary(BinaryOp::Gt, cell, zero) = condition else { return None };
    let Expr::Load(place, ty) = &**cell else { return None };
    (**zero == Expr::integer(*ty, 0) && !place.subscripts.iter().any(Expr::depends_on_data)).then_some(place.target)
}

/// Whether a condition tests the flag of a lane, and `some_lane` says that one of them has it.
pub(super) fn holds_in_some_lane(condition: &Value, some_lane: Option<ArrayId>) -> bool {
    some_lane.is_some() && tested_flags(condition) == some_lane
}

/// The first cut that spares loads under a mask. `some_lane` is a flag that holds in some lane when the loop starts.
pub(super) fn cut(looped: &Loop, arrays: &[ScopArrayInfo], some_lane: Option<ArrayId>) -> Option<Cut> {
    let body = &looped.body[..];

    let is_shared = |value: &Value| {
        let Expr::Load(place, _) = value else { return false };
        let (array, varies) =
            (&arrays[place.target.0], |it: &Value| it.depends_on_data() || it.mentions(looped.counter));
        array.kind == Kind::Array && array.storage == Storage::Program && !place.subscripts.iter().any(varies)
    };
    for (position, node) in body.iter().enumerate() {
        let Some((test, flags)) = guard(node).filter(|(test, _)| test.mentions(looped.counter)) else { continue };
        let mut loads_shared = false;
        node.visit_exprs(&mut |value| loads_shared |= is_shared(value));
        if !loads_shared || some_lane == Some(flags) && !stores(&body[..position], flags) {
            continue;
        }
        let Some(start) = (0..=position).rfind(|&start| hands_nothing_on(body, start)) else { continue };
        let (head, tail) = body.split_at(start);
        let idle = Vec::from_iter(tail.iter().filter(|node| guard(node).is_none_or(|it| it.0 != test)).cloned());
        let is_own = |node: &Node| matches!(node, Node::Declare(array, _) if *array == flags);
        if stores(&body[start..position], flags) || stores(&idle, flags) || body.iter().any(is_own) {
            continue;
        }
        let with = |body: &[Node]| Loop { body: body.to_vec(), ..looped.clone() };
        return Some(Cut { head: with(head), flag: (flags, test.clone()), tails: [with(tail), with(&idle)] });
    }
    None
}

/// The test of a flag without which a node does nothing, and the array of that flag.
fn guard(node: &Node) -> Option<(&Value, ArrayId)> {
    let Node::Instance(body) = node else { return None };
    let (test, _) = guarded(body)?;
    Some((test, tested_flags(test)?))
}

/// Whether no variable that each lane declares before `start` is used from there on.
fn hands_nothing_on(body: &[Node], start: usize) -> bool {
    let used = accessed(&body[start..]);
    !body[..start].iter().any(|node| matches!(node, Node::Declare(array, _) if used.contains_key(array)))
}
