//! Branches on data that are worth skipping when no vector lane takes them.

use super::{Body, Expr, Step};
use crate::arith::{BinaryOp, UnaryOp};

/// How much more one side must do than the other, in plain operations. A division counts for several.
const COSTLY: usize = 24;

/// A step of a body, one of whose sides does much more than the other.
pub(crate) struct CostlyBranch<T> {
    /// Among the steps of the body. Neither the steps before it nor its condition load what one of them stores.
    pub position: usize,
    /// When the costly side runs.
    pub condition: Expr<T>,
    /// What the step does otherwise.
    pub cheap_side: Vec<Step<T>>,
}

impl<T: Clone> Body<T> {
    /// The first such branch.
    pub(crate) fn costly_branch(&self) -> Option<CostlyBranch<T>> {
        let loads = |expr: &Expr<T>| expr.any(|part| matches!(part, Expr::Load(..)));
        let mut has_stored = false;
        for (position, step) in self.steps.iter().enumerate() {
            if has_stored && step.operands().into_iter().any(loads) {
                break;
            }
            let sides = sides(step).filter(|(condition, _)| condition.depends_on_data());
            if let Some((condition, [then, otherwise])) = sides {
                let (first, second) = (weight(&then), weight(&otherwise));
                if first >= second + COSTLY {
                    return Some(CostlyBranch { position, condition: condition.clone(), cheap_side: otherwise });
                } else if second >= first + COSTLY {
                    let condition = Expr::Unary(UnaryOp::Not, Box::new(condition.clone()));
                    return Some(CostlyBranch { position, condition, cheap_side: then });
                }
            }
            match step {
                Step::Assign(..) => {}
                Step::Store(..) => has_stored = true,
                Step::If(..) | Step::While(..) => break,
            }
        }
        None
    }
}

type Sides<'a, T> = (&'a Expr<T>, [Vec<Step<T>>; 2]);

/// The condition of a step that has one, and what it does if that holds and if it fails.
fn sides<T: Clone>(step: &Step<T>) -> Option<Sides<'_, T>> {
    match step {
        Step::If(condition, then, otherwise) => Some((condition, [then.clone(), otherwise.clone()])),
        Step::Assign(local, Expr::Select(parts)) => {
            Some((&parts[0], [1, 2].map(|side| vec![Step::Assign(*local, parts[side].clone())])))
        }
        Step::Store(place, Expr::Select(parts)) => {
            Some((&parts[0], [1, 2].map(|side| vec![Step::Store(place.clone(), parts[side].clone())])))
        }
        _ => None,
    }
}

fn weight<T>(steps: &[Step<T>]) -> usize {
    let mut all = 0;
    let mut add = |expr: &Expr<T>| {
        all += match expr {
            Expr::Binary(BinaryOp::Div, ..) => 8,
            Expr::Call(function, _) if function.name() == "sqrt" => 8,
            Expr::Binary(..) | Expr::Call(..) | Expr::Select(_) => 1,
            _ => 0,
        }
    };
    for step in steps {
        step.visit(&mut |step| step.operands().into_iter().for_each(|operand| operand.visit(&mut add)));
    }
    all
}
