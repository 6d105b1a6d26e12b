//! Which loops gcc and clang vectorize without being asked.

use super::{Model, Stride};
use crate::arith::BinaryOp;
use crate::isl::{Dim, Result};
use crate::schedule::conflicts::{self, Conflict};
use crate::scop::{AccessId, AccessKind, Expr, LoopId, ReferenceId, StatementId};

/// How a compiler treats an innermost loop that is not free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::schedule) enum Vectorized {
    /// As it is: each dependence spans a fixed number of iterations, and points forward in the text.
    Forward,
    /// By regrouping the sums and the like that it carries.
    Reductions,
    /// Only by clang and by gcc from 13 on, which pass values that do not depend on themselves from lane to lane.
    Recurrences,
    Never,
}

impl Model<'_> {
    /// The answer for a loop of the input that held only these statements.
    pub(in crate::schedule) fn vectorized(&self, id: LoopId, statements: Vec<StatementId>) -> Vectorized {
        if let Some(&known) = self.vectorized.borrow().get(&statements) {
            return known;
        }
        let found = self.find_vectorized(id, &statements).unwrap_or(Vectorized::Never);
        self.vectorized.borrow_mut().insert(statements, found);
        found
    }

    fn find_vectorized(&self, id: LoopId, statements: &[StatementId]) -> Result<Vectorized> {
        let (flow, nesting) = (self.flow, &self.flow.nesting);
        let (depth, references) = (nesting.loops[id].depth, nesting.references_in(statements));
        let stride = |id: ReferenceId| self.profile.stride(id, depth);
        let is_carried = |&&read: &&ReferenceId| {
            let mut edges = flow.edges_into(read);
            edges.any(|edge| edge.is_carried_at(depth) && references.binary_search(&edge.source).is_ok())
        };
        let mut worst = Vectorized::Forward;
        for &read in references.iter().filter(is_carried).filter(|&&read| stride(read) == Stride::Invariant) {
            let is_passed_on = || super::work::recurrence(self.scop, flow, self.target, statements, depth) == 0.0;
            worst = worst.max(match () {
                () if self.is_reduction(read, &references) => Vectorized::Reductions,
                () if is_passed_on() => Vectorized::Recurrences,
                () => return Ok(Vectorized::Never),
            });
        }
        let is_scatter = |&id: &ReferenceId| nesting.writes(id) && stride(id) == Stride::Random;
        let conflicts =
            conflicts::among(self.scop, flow, id, statements).filter(|_| !references.iter().any(is_scatter));
        let Some(conflicts) = conflicts else { return Ok(Vectorized::Never) };
        for conflict in conflicts.iter().filter(|it| stride(it.first).max(stride(it.second)) != Stride::Invariant) {
            if !self.is_harmless(conflict, depth)? {
                return Ok(Vectorized::Never);
            }
        }
        Ok(worst)
    }

    /// Whether vector code keeps the order of a conflict by itself, or after a test of its distance.
    fn is_harmless(&self, conflict: &Conflict, depth: usize) -> Result<bool> {
        let (nesting, pairs) = (&self.flow.nesting, conflict.carried(depth));
        let [from, to] = [conflict.first, conflict.second].map(|id| conflicts::counter(self.flow, id, depth));
        Ok(match conflicts::distances(&pairs, &from, &to)? {
            None => true,
            Some([Some(least), Some(most)]) if least == most => {
                conflict.first < conflict.second || least >= self.target.lanes(8).min(4)
            }
            Some(_) => {
                let is_certain = |&id: &ReferenceId| nesting.references[id].kind != AccessKind::MayWrite;
                let pairs = pairs.truncate(Dim::In, depth + 1).truncate(Dim::Out, depth + 1);
                [conflict.first, conflict.second].iter().all(is_certain)
                    && pairs.is_single_valued()?
                    && pairs.is_injective()?
            }
        })
    }

    /// Whether a read takes a sum or the like from the iteration before, in a type that may be regrouped. None of
    /// the loop's other `references` may see the partial results.
    fn is_reduction(&self, read: ReferenceId, references: &[ReferenceId]) -> bool {
        let (nesting, reference) = (&self.flow.nesting, &self.flow.nesting.references[read]);
        let is_it = |expr: &Expr<_>| matches!(expr, Expr::Load(place, _) if place.target == AccessId(reference.access));
        let mut is_scaled = false;
        if let Some(body) = &self.scop.statements[reference.statement].body {
            body.visit_exprs(&mut |expr| {
                use BinaryOp::{Div, Mul, Rem, Shl, Shr};
                is_scaled |= matches!(expr, Expr::Binary(Mul | Div | Rem | Shl | Shr, ..)) && expr.any(is_it);
            });
        }
        let is_own = |id: ReferenceId| nesting.references[id].statement == reference.statement;
        let is_sum = |id: ReferenceId| nesting.references[id].array == reference.array;
        let updates = references.iter().any(|&id| nesting.writes(id) && is_sum(id))
            && references.iter().all(|&id| if is_sum(id) { is_own(id) } else { !(is_own(id) && nesting.writes(id)) });
        updates && !is_scaled && (self.semantics.reassociates || !self.scop[reference.array].element.is_float())
    }
}
