//! A cell that unrolled instances update one after the other, kept in a local. A compiler cannot do that by itself:
//! inside a parallel loop it no longer knows that the arrays are apart.

use indexmap::IndexMap;

use super::{Node, Value};
use crate::scop::{ArrayId, Body, Expr, Local, Place, Step};

/// `nodes` as one instance that loads and stores each such cell once, if they are all instances and have one.
pub(super) fn in_locals(nodes: &[Node]) -> Option<Node> {
    let bodies: Vec<_> = nodes
        .iter()
        .map(|node| if let Node::Instance(body) = node { Some(body) } else { None })
        .collect::<Option<_>>()?;
    let mut merged = Body { locals: Vec::new(), steps: Vec::new() };
    for body in bodies {
        let first = merged.locals.len();
        merged.locals.extend(body.locals.iter().cloned());
        merged.steps.extend(rewritten(&body.steps, first, &IndexMap::new()));
    }
    let cells = accumulators(&merged);
    if cells.is_empty() {
        return None;
    }
    let locals = cells.iter().zip(merged.locals.len()..).map(|((&array, _), local)| (array, local)).collect();
    let (mut steps, mut stores) = (Vec::new(), Vec::new());
    for load in cells.into_values() {
        let Expr::Load(place, ty) = &load else { continue };
        stores.push(Step::Store(place.clone(), Expr::Local(merged.locals.len(), *ty)));
        merged.locals.push(Local { name: "sum".into(), ty: *ty });
        steps.push(Step::Assign(merged.locals.len() - 1, load));
    }
    steps.extend(rewritten(&merged.steps, 0, &locals).into_iter().chain(stores));
    Some(Node::Instance(Body { steps, ..merged }))
}

/// The load of each cell that is the only one of its array in `body`, and is certainly updated twice.
fn accumulators(body: &Body<ArrayId>) -> IndexMap<ArrayId, Value> {
    let (mut places, mut loads) = (Vec::<&Place<ArrayId>>::new(), IndexMap::new());
    body.visit_steps(&mut |step| places.extend(if let Step::Store(place, _) = step { Some(place) } else { None }));
    body.visit_exprs(&mut |expr| {
        if let Expr::Load(place, _) = expr {
            places.push(place);
            loads.entry(place.target).or_insert(expr);
        }
    });
    loads.retain(|&array, load| {
        let Expr::Load(cell, _) = &**load else { return false };
        let stores = body.steps.iter().filter(|step| matches!(step, Step::Store(place, _) if place == cell));
        // The first store reads it, so it holds a value on entry.
        let read = stores.clone().take(1).flat_map(Step::operands).any(|operand| operand.any(|expr| expr == *load));
        read && !cell.subscripts.iter().any(Expr::depends_on_data)
            && !cell.subscripts.is_empty()
            && stores.count() > 1
            && places.iter().all(|&place| place.target != array || place == cell)
    });
    loads.into_iter().map(|(array, load)| (array, load.clone())).collect()
}

/// `steps` with their locals numbered from `first`, and with `locals` in the place of those arrays.
fn rewritten(steps: &[Step<ArrayId>], first: usize, locals: &IndexMap<ArrayId, usize>) -> Vec<Step<ArrayId>> {
    let value = |value: &Value| {
        value.rewrite(&|expr| match expr {
            Expr::Local(local, ty) => Expr::Local(first + local, ty),
            Expr::Load(place, ty) if locals.contains_key(&place.target) => Expr::Local(locals[&place.target], ty),
            other => other,
        })
    };
    let step = |step: &Step<ArrayId>| match step {
        Step::Assign(local, assigned) => Step::Assign(first + local, value(assigned)),
        Step::Store(place, stored) if locals.contains_key(&place.target) => {
            Step::Assign(locals[&place.target], value(stored))
        }
        Step::Store(place, stored) => Step::Store(
            Place { target: place.target, subscripts: place.subscripts.iter().map(value).collect() },
            value(stored),
        ),
        Step::While(..) => unreachable!("no statement has one"),
        Step::If(condition, then, otherwise) => {
            Step::If(value(condition), rewritten(then, first, locals), rewritten(otherwise, first, locals))
        }
    };
    steps.iter().map(step).collect()
}
