//! Tests a flag once for neighbouring statements that it guards, and once for a whole loop of them:
//!
//! ```text
//! double t; if (running) t = f(x); if (running) x -= t;   becomes   if (running) { double t = f(x); x -= t; }
//! ```
//!
//! In vector lanes that also spares the selects by which each statement would keep the idle lanes quiet.

use super::program::accessed;
use super::{Loop, Node, Value};
use crate::arith::Type;
use crate::scop::{ArrayId, Body, Expr, Local, Place, ScopArrayInfo, Step};

/// Compilers and printers take more than linear time on one block.
const MAX_LOCALS: usize = 96;

/// `nodes` with each run of guarded instances as one.
pub(super) fn guarded_runs(nodes: Vec<Node>, arrays: &[ScopArrayInfo]) -> Vec<Node> {
    let (mut merged, mut any) = (Vec::<Node>::new(), false);
    for node in nodes {
        let last = merged.iter().rposition(|node| !matches!(node, Node::Declare(..)));
        match (last, &node) {
            (Some(last), Node::Instance(second)) if continues(&merged[last], second) => {
                let Node::Instance(first) = merged.remove(last) else { unreachable!("only instances continue") };
                merged.push(Node::Instance(joined(first, second)));
                any = true;
            }
            _ => merged.push(node),
        }
    }
    if any { with_locals(merged, arrays) } else { merged }
}

/// A loop that does nothing without a flag which it cannot change, as that flag and the loop without its tests.
pub(super) fn without_common_flag(looped: &Loop) -> Option<(Value, Loop)> {
    let mut flag = None;
    let body = unguarded(&looped.body, &mut flag)?;
    let (flag, uses) = (flag?, accessed(&looped.body));
    let is_own = |array| looped.body.iter().any(|node| matches!(node, Node::Declare(own, _) if *own == array));
    let changes =
        |part: &Value| matches!(part, Expr::Load(place, _) if uses[&place.target].stores || is_own(place.target));
    (!flag.mentions(looped.counter) && !flag.any(changes)).then(|| (flag, Loop { body, ..looped.clone() }))
}

/// `nodes` without their tests of one flag, if each has such a test.
fn unguarded(nodes: &[Node], flag: &mut Option<Value>) -> Option<Vec<Node>> {
    let mut bare = Vec::new();
    for node in nodes {
        let mut expect =
            |test: &Value| (is_flag(test) && flag.get_or_insert_with(|| test.clone()) == test).then_some(());
        match node {
            Node::Declare(..) => bare.push(node.clone()),
            Node::Instance(body) => {
                let (test, steps) = guarded(body)?;
                expect(test)?;
                bare.push(Node::Instance(Body { locals: body.locals.clone(), steps: steps.to_vec() }));
            }
            Node::If(test, then, otherwise) if !test.depends_on_data() => {
                bare.push(Node::If(test.clone(), unguarded(then, flag)?, unguarded(otherwise, flag)?))
            }
            Node::If(test, then, otherwise) if otherwise.is_empty() => {
                expect(test)?;
                bare.extend(then.iter().cloned());
            }
            Node::If(..) | Node::For(_) | Node::Prefetch(..) => return None,
        }
    }
    Some(bare)
}

/// Whether a test only loads a scalar that holds a truth value.
fn is_flag(test: &Value) -> bool {
    matches!(test, Expr::Load(place, Type::Bool) if place.subscripts.is_empty())
}

/// The flag of a body that does nothing without it, and the steps under it.
pub(super) fn guarded(body: &Body<ArrayId>) -> Option<(&Value, &[Step<ArrayId>])> {
    match &body.steps[..] {
        [Step::If(flag, steps, otherwise)] if otherwise.is_empty() => Some((flag, steps)),
        _ => None,
    }
}

/// Whether `second` runs just when `first` has.
fn continues(first: &Node, second: &Body<ArrayId>) -> bool {
    let Node::Instance(body) = first else { return false };
    let (Some((flag, _)), Some((same, _))) = (guarded(body), guarded(second)) else { return false };
    let is_changed = || {
        let uses = accessed([first]);
        flag.any(|expr| matches!(expr, Expr::Load(place, _) if uses[&place.target].stores))
    };
    flag == same && body.locals.len() + second.locals.len() <= MAX_LOCALS && !is_changed()
}

fn joined(mut first: Body<ArrayId>, second: &Body<ArrayId>) -> Body<ArrayId> {
    let shift = first.locals.len();
    let in_value = |expr| if let Expr::Local(local, ty) = expr { Expr::Local(local + shift, ty) } else { expr };
    let in_step = |step| if let Step::Assign(local, value) = step { Step::Assign(local + shift, value) } else { step };
    let added = guarded(second).into_iter().flat_map(|(_, steps)| steps).map(|step| step.rewrite(&in_value, &in_step));
    if let Some(Step::If(_, steps, _)) = first.steps.first_mut() {
        steps.extend(added);
    }
    first.locals.extend(second.locals.iter().cloned());
    first
}

/// Makes a local of each declared scalar that one instance stores once, and no other node uses.
fn with_locals(mut nodes: Vec<Node>, arrays: &[ScopArrayInfo]) -> Vec<Node> {
    let (mut users, mut promoted) = (indexmap::IndexMap::<ArrayId, Vec<usize>>::new(), Vec::new());
    for (position, node) in nodes.iter().enumerate() {
        accessed([node]).into_keys().for_each(|array| users.entry(array).or_default().push(position));
    }
    for position in 0..nodes.len() {
        let Node::Declare(array, _) = nodes[position] else { continue };
        let Some(&[user]) = users.get(&array).filter(|_| arrays[array.0].rank() == 0).map(Vec::as_slice) else {
            continue;
        };
        let Node::Instance(body) = &mut nodes[user] else { continue };
        let (is_it, mut stores) = (|place: &Place<ArrayId>| place.target == array, 0);
        body.visit_steps(&mut |step| stores += usize::from(matches!(step, Step::Store(place, _) if is_it(place))));
        if stores != 1 {
            continue;
        }
        let (local, info) = (body.locals.len(), &arrays[array.0]);
        let load = |expr| match expr {
            Expr::Load(place, ty) if is_it(&place) => Expr::Local(local, ty),
            other => other,
        };
        let store = |step| match step {
            Step::Store(place, value) if is_it(&place) => Step::Assign(local, value),
            other => other,
        };
        body.steps = body.steps.iter().map(|step| step.rewrite(&load, &store)).collect();
        body.locals.push(Local { name: info.name.clone(), ty: info.element });
        promoted.push(position);
    }
    let kept = nodes.into_iter().enumerate().filter(|(position, _)| promoted.binary_search(position).is_err());
    kept.map(|(_, node)| node).collect()
}
