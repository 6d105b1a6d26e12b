//! Loads that are the same in every lane. gcc repeats them in a loop that stores through a pointer, because
//! `restrict` does not reach into the function that it makes of a parallel loop.

use crate::codegen::program::accessed;
use crate::codegen::{Loop, Node, Value};
use crate::scop::{ArrayId, Expr, Place, Step};

/// The name under which the load at `position` of [`uniform_loads`] is an input.
pub(super) fn input(looped: &Loop, position: usize) -> String {
    format!("#{}.{position}", looped.counter)
}

/// The loads that every iteration of `looped` makes from one cell of an array that it does not write, and its
/// body with inputs in their place.
pub(super) fn uniform_loads(looped: &Loop) -> (Vec<Value>, Vec<Node>) {
    let uses = accessed(&looped.body);
    let is_uniform = |place: &Place<ArrayId>| {
        let varies = |subscript: &Value| subscript.depends_on_data() || subscript.mentions(looped.counter);
        !place.subscripts.is_empty() && !uses[&place.target].stores && !place.subscripts.iter().any(varies)
    };
    let (mut loads, mut nodes) = (Vec::new(), looped.body.clone());
    for node in &mut nodes {
        let Node::Instance(body) = node else { continue };
        for step in &mut body.steps {
            let (Step::Assign(_, value) | Step::Store(_, value) | Step::If(value, ..) | Step::While(value, _)) = step;
            for load in value.certain_loads() {
                if matches!(load, Expr::Load(place, _) if is_uniform(place)) && !loads.contains(load) {
                    loads.push(load.clone());
                }
            }
            let known = |expr: Value| {
                loads
                    .iter()
                    .position(|load| *load == expr)
                    .map_or(expr.clone(), |at| Expr::Input(input(looped, at), expr.ty()))
            };
            *value = value.rewrite(&|expr| if matches!(expr, Expr::Load(..)) { known(expr) } else { expr });
        }
    }
    (loads, nodes)
}
