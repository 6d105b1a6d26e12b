//! Whether `fmin` or `fmax` may be given zeros of both signs.
//!
//! C lets them return either, and compilers swap their operands as they please. So new code is sure to get the
//! original's bits only if that cannot happen, or if one operand is a constant, which compilers always put last.
//! In `cost[j] = fabs(d) + fmin(cost[j], cost[j - 1])` it cannot: a sum is -0 only if both its terms are.

use std::collections::BTreeSet;

use super::Analysis;
use crate::arith::{BinaryOp, Math};
use crate::scop::tree::Node;
use crate::scop::{AccessId, Body, Expr, ReferenceId, Statement, StatementId, Step};

/// The most rounds of the search for a fixed point. After them, every read is assumed to give -0.
const MAX_ROUNDS: usize = 8;

/// What may be -0 in one statement.
struct Signs {
    accesses: BTreeSet<usize>,
    locals: BTreeSet<usize>,
    /// Whether an `fmin` or `fmax` may be given zeros of both signs.
    has_tie: bool,
}

impl Analysis {
    /// A statement in which the sign of a zero may depend on the order of such operands.
    pub(crate) fn tie_of_zeros(&self) -> Option<StatementId> {
        let (scop, nesting) = (self.original(), &self.flow.nesting);
        if !scop.statements.iter().flat_map(Statement::calls).any(Math::is_extremum) {
            return None;
        }
        let statements: Vec<_> = scop.tree().iter().flat_map(Node::statements).collect();
        // The writes that may store -0.
        let mut negative = BTreeSet::<ReferenceId>::new();
        for round in 0..=MAX_ROUNDS {
            let count = negative.len();
            for &id in &statements {
                let Some(body) = &scop.statements[id].body else { continue };
                let references = nesting.statement(id).references.iter();
                let may_read_it = |&read: &ReferenceId| {
                    let is_known = self.flow.sinks_at(read).next().is_some_and(|sink| sink.initial.is_none());
                    round == MAX_ROUNDS
                        || !is_known
                        || self.flow.edges_into(read).any(|edge| negative.contains(&edge.source))
                };
                let reads = references.clone().filter(|&read| !nesting.writes(read)).filter(may_read_it);
                let signs = Signs::of(body, reads.map(|read| nesting.references[read].access).collect());
                if signs.has_tie {
                    return Some(id);
                }
                negative.extend(
                    references
                        .filter(|&it| nesting.writes(it) && signs.accesses.contains(&nesting.references[it].access)),
                );
            }
            if negative.len() == count {
                break;
            }
        }
        None
    }
}

impl Signs {
    /// `accesses` are the reads that may give -0.
    fn of(body: &Body<AccessId>, accesses: BTreeSet<usize>) -> Signs {
        let mut signs = Signs { accesses, locals: BTreeSet::new(), has_tie: false };
        body.visit_steps(&mut |step| {
            // Every operand may hold a tie, and the first is the value of the step.
            let operands: Vec<_> = step.operands().into_iter().map(|it| signs.may_be_negative_zero(it)).collect();
            let is_negative = operands[0];
            match step {
                Step::Assign(local, _) if is_negative => _ = signs.locals.insert(*local),
                Step::Store(place, _) if is_negative => _ = signs.accesses.insert(place.target.0),
                _ => {}
            }
        });
        signs
    }

    fn may_be_negative_zero(&mut self, expr: &Expr<AccessId>) -> bool {
        let operands: Vec<_> = expr.operands().into_iter().map(|operand| self.may_be_negative_zero(operand)).collect();
        match expr {
            _ if !expr.ty().is_float() => false,
            Expr::Constant(constant) => constant.as_float() == 0.0 && constant.bits() != 0,
            Expr::Local(local, _) => self.locals.contains(local),
            Expr::Load(place, _) => self.accesses.contains(&place.target.0),
            Expr::Binary(BinaryOp::Add, ..) => operands[0] && operands[1],
            Expr::Binary(BinaryOp::Sub, _, right) => {
                operands[0] && right.as_constant().is_none_or(|it| it.as_float() == 0.0)
            }
            Expr::Binary(BinaryOp::Mul, left, right) => left != right,
            Expr::Convert(ty, operand) => operands[0] || (operand.ty().is_float() && operand.ty().bytes() > ty.bytes()),
            Expr::Select(_) => operands[1] || operands[2],
            Expr::Call(Math::MUL_ADD, terms) => operands[2] && terms[0] != terms[1],
            Expr::Call(function, terms) if function.is_extremum() => {
                self.has_tie |= operands.contains(&true) && terms.iter().all(|term| term.as_constant().is_none());
                operands.contains(&true)
            }
            Expr::Call(Math::SQRT, _) => operands[0],
            Expr::Call(function, _) => !["fabs", "exp", "exp2", "hypot", "cosh"].contains(&function.name()),
            _ => true,
        }
    }
}
