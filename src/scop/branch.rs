//! Branches on data that are worth skipping when no vector lane takes them.

use super::{Body, Expr, Place, Step};
use crate::arith::{BinaryOp, Math, UnaryOp};

/// How much more one side must do than the other, in plain operations.
const COSTLY: usize = 24;
/// The plain operations that a division or a square root counts for.
const DIVISION: usize = 8;

/// A step of a body, one of whose sides does much more than the other.
pub(crate) struct CostlyBranch<T> {
    /// Its position among the steps. Neither the steps before it nor its condition load what one of them stores.
    pub position: usize,
    /// When the costly side runs.
    pub condition: Expr<T>,
    /// What the step does otherwise.
    pub cheap_side: Vec<Step<T>>,
    /// The cells that the costly side certainly stores, and that the step has loaded whichever side runs.
    pub updates: Vec<Place<T>>,
    /// Whether its arithmetic is costly too, and not only those stores.
    pub is_heavy: bool,
}

impl<T: Clone + PartialEq> Body<T> {
    /// The first costly branch. One that updates a cell counts as costly, because its store would need a mask.
    pub(crate) fn costly_branch(&self) -> Option<CostlyBranch<T>> {
        let loads = |expr: &Expr<T>| expr.any(|part| matches!(part, Expr::Load(..)));
        let mut has_stored = false;
        for (position, step) in self.steps.iter().enumerate() {
            if has_stored && step.operands().into_iter().any(loads) {
                break;
            }
            let sides = sides(step).filter(|(condition, _)| condition.depends_on_data());
            if let Some((condition, [then, otherwise])) = sides {
                let updates = self.updates(position, &then);
                let (first, second) = (weight(&then), weight(&otherwise));
                let is_heavy = first.abs_diff(second) >= COSTLY;
                if is_heavy && second > first {
                    let condition = Expr::Unary(UnaryOp::Not, Box::new(condition.clone()));
                    return Some(CostlyBranch { position, condition, cheap_side: then, updates: Vec::new(), is_heavy });
                } else if is_heavy || !updates.is_empty() {
                    let condition = condition.clone();
                    return Some(CostlyBranch { position, condition, cheap_side: otherwise, updates, is_heavy });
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

    /// The cells of arrays that `side` of the `If` at `position` stores, among those that are loaded on the way to it.
    fn updates(&self, position: usize, side: &[Step<T>]) -> Vec<Place<T>> {
        let loads = || self.steps[..=position].iter().flat_map(Step::operands).flat_map(Expr::certain_loads);
        let is_update = |place: &&Place<T>| {
            !place.subscripts.is_empty()
                && loads().any(|load| matches!(load, Expr::Load(loaded, _) if loaded == *place))
        };
        let side = if matches!(self.steps[position], Step::If(..)) { side } else { &[] };
        let stored = side.iter().filter_map(|step| if let Step::Store(place, _) = step { Some(place) } else { None });
        stored.filter(is_update).cloned().collect()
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

/// The arithmetic in `steps`, in plain operations.
fn weight<T>(steps: &[Step<T>]) -> usize {
    let mut all = 0;
    let mut add = |expr: &Expr<T>| {
        all += match expr {
            Expr::Binary(BinaryOp::Div, ..) | Expr::Call(Math::SQRT, _) => DIVISION,
            Expr::Binary(..) | Expr::Call(..) | Expr::Select(_) => 1,
            _ => 0,
        }
    };
    for step in steps {
        step.visit(&mut |step| step.operands().into_iter().for_each(|operand| operand.visit(&mut add)));
    }
    all
}
