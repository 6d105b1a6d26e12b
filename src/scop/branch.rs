//! Branches on data that are worth skipping when no vector lane takes them.

use super::{Body, Expr, Place, Step};
use crate::arith::{BinaryOp, Math, Type, UnaryOp};

/// How much more one side must do than the other, in plain operations.
const COSTLY: usize = 24;
/// The plain operations that a division or a square root counts for.
const DIVISION: usize = 8;

/// A step of a body, one of whose sides does much more than the other; or several such steps that each test for NaN, as
/// products of complex numbers do.
pub(crate) struct CostlyBranch<T> {
    /// For each, the assignments since the one before, and when its costly side runs. None loads what the body stores.
    pub tests: Vec<(Vec<Step<T>>, Expr<T>)>,
    /// What the body does if no costly side runs.
    pub cheap: Vec<Step<T>>,
    /// The cells that the costly side certainly stores, and that the step has loaded whichever side runs.
    pub updates: Vec<Place<T>>,
    /// Whether its arithmetic is costly too, and not only those stores.
    pub is_heavy: bool,
}

impl<T: Clone + PartialEq> Body<T> {
    /// The first such branch. One that updates a cell is costly for its store under a mask.
    pub(crate) fn costly_branch(&self) -> Option<CostlyBranch<T>> {
        let mut found = CostlyBranch { tests: Vec::new(), cheap: Vec::new(), updates: Vec::new(), is_heavy: false };
        let (mut has_stored, mut assignments, mut rest) = (false, Vec::new(), 0);
        for (position, step) in self.steps.iter().enumerate() {
            // After a branch that was passed by, values may be wrong, and must not become subscripts.
            let is_unsafe = |part: &Expr<T>| match part {
                Expr::Load(place, _) => {
                    has_stored || !found.tests.is_empty() && place.subscripts.iter().any(Expr::depends_on_data)
                }
                _ => false,
            };
            if step.operands().into_iter().any(|operand| operand.any(is_unsafe)) {
                break;
            }
            let Some((condition, cheap, updates, is_heavy)) = self.uneven(position) else {
                match step {
                    Step::Assign(..) => assignments.push(step.clone()),
                    Step::Store(..) => has_stored = true,
                    Step::If(..) | Step::While(..) => break,
                }
                continue;
            };
            let is_rare =
                is_heavy && self.tests_for_nan(&condition) && cheap.iter().all(|it| matches!(it, Step::Assign(..)));
            if is_rare || found.tests.is_empty() {
                found.tests.push((std::mem::replace(&mut assignments, cheap.clone()), condition));
                found.cheap.extend(self.steps[rest..position].iter().cloned().chain(cheap));
                (found.updates, found.is_heavy, rest) = (updates, is_heavy, position + 1);
            }
            if !is_rare {
                break;
            }
        }
        found.cheap.extend_from_slice(&self.steps[rest..]);
        (!found.tests.is_empty()).then_some(found)
    }

    /// If one side of a step is costly: when it runs, the other side, and the rest of a [`CostlyBranch`].
    fn uneven(&self, position: usize) -> Option<Uneven<T>> {
        let (condition, [then, otherwise]) =
            self.steps[position].sides().filter(|(condition, _)| condition.depends_on_data())?;
        let (updates, first, second) = (self.updates(position, &then), weight(&then), weight(&otherwise));
        match first.abs_diff(second) >= COSTLY {
            true if second > first => {
                Some((Expr::Unary(UnaryOp::Not, Box::new(condition.clone())), then, Vec::new(), true))
            }
            is_heavy => (is_heavy || !updates.is_empty()).then(|| (condition.clone(), otherwise, updates, is_heavy)),
        }
    }

    /// Whether a condition compares a number with itself.
    fn tests_for_nan(&self, condition: &Expr<T>) -> bool {
        let is_test = |part: &Expr<T>| matches!(part, Expr::Binary(BinaryOp::Ne, left, right) if left == right);
        let holds_test = |local: usize| {
            self.steps
                .iter()
                .any(|step| matches!(step, Step::Assign(own, value) if *own == local && value.any(is_test)))
        };
        condition.any(|part| is_test(part) || matches!(part, &Expr::Local(local, Type::Bool) if holds_test(local)))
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

type Uneven<T> = (Expr<T>, Vec<Step<T>>, Vec<Place<T>>, bool);
type Sides<'a, T> = (&'a Expr<T>, [Vec<Step<T>>; 2]);

impl<T: Clone> Step<T> {
    /// The condition of a step that has one, and what it does if that holds and if it fails.
    pub(crate) fn sides(&self) -> Option<Sides<'_, T>> {
        match self {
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
