//! Loops under `omp for`, typed as the block of iterations that one thread of the team runs.

use std::ops::Range;

use lang_c::ast::{ForStatement, Statement};
use lang_c::span::Node;
use lang_c::visit::Visit;

use super::clauses::outer_counter;
use super::opaque::{Mentions, unmodelled};
use super::operators::binary;
use super::{Symbol, Typer};
use crate::arith::{BinaryOp, Type};
use crate::frontend::c::tree::{Assignment, Expr, ExprKind, Loop, ObjectId, Place, Storage};
use crate::frontend::c::types::CType;

/// A loop under `omp for`, typed as `for (counter = from; counter < to; counter += step)`.
#[derive(Clone, Debug)]
pub struct Share {
    /// The first tokens of the loop and of its body.
    pub tokens: Range<usize>,
    pub counter: String,
    pub ty: Type,
    pub step: i128,
    /// The names of `from` and `to`, which new code declares.
    pub bounds: [String; 2],
}

/// The [`Share::bounds`] in a file whose new names start with `prefix`.
pub fn bound_names(prefix: &str) -> [String; 2] {
    ["from", "to"].map(|role| format!("{prefix}_{role}"))
}

impl Typer<'_> {
    /// Declares the variables in which new code keeps the first iteration of a thread and the one after its last.
    pub(super) fn share_bounds(&mut self, offset: usize) -> [ObjectId; 2] {
        bound_names(self.environment.prefix()).map(|name| {
            let bound = self.add_object(&name, CType::of(Type::I64), Storage::Local);
            self.bind(&name, Symbol::Object(bound), offset);
            bound
        })
    }

    /// Makes a loop that counts up run between `bounds`, and gives what sets them.
    pub(super) fn narrow(
        &mut self,
        looped: &mut Loop,
        bounds: [ObjectId; 2],
        tokens: Range<usize>,
    ) -> Option<[Expr; 2]> {
        let ExprKind::Assign(Place::Object(counter), first, Assignment::Plain) =
            looped.start.last()?.effect().kind.clone()
        else {
            return None;
        };
        let ExprKind::Assign(_, next, Assignment::Update | Assignment::PostUpdate) = &looped.step.effect().kind else {
            return None;
        };
        let ExprKind::Binary(BinaryOp::Add, operands) = &next.kind else { return None };
        let (ty, step) = (first.ty.scalar()?, operands[1].as_integer()?);
        (ty.is_integer() && step > 0 && first.is_pure() && looped.test.is_pure()).then_some(())?;
        bounds.iter().for_each(|bound| self.objects[bound.0].ty = CType::of(ty));
        *looped.start.last_mut()? = self.read_object(bounds[0]).assigned_to(Place::Object(counter));
        looped.test = binary(BinaryOp::Lt, self.read_object(counter), self.read_object(bounds[1]));
        let name = |object: ObjectId| self.objects[object.0].name.clone();
        self.threads.shares.push(Share { tokens, counter: name(counter), ty, step, bounds: bounds.map(name) });
        Some(
            bounds
                .map(|bound| unmodelled("the iterations of a thread", CType::of(ty)).assigned_to(Place::Object(bound))),
        )
    }

    /// Takes what the body assigns out of the border of a loop that is typed as just the iterations of one thread. The
    /// model then tells which of those variables are live, and its inner counters need no cells.
    pub(super) fn trim_border(
        &self,
        border: &mut Expr,
        mentions: &Mentions,
        looped: &ForStatement,
        statement: &Node<Statement>,
    ) {
        let mut kept = Mentions::default();
        kept.visit_for_initializer(&looped.initializer.node, &looped.initializer.span);
        looped.condition.iter().chain(&looped.step).for_each(|part| kept.visit_expression(&part.node, &part.span));
        kept.used.retain(|name| outer_counter(looped).is_none_or(|counter| counter != name));
        kept.add_pragmas(self.environment.pragmas(self.tokens(statement.span)));
        if let ExprKind::Opaque { uses, assigns, .. } = &mut border.kind {
            let stays = |object: &ObjectId| {
                let name = self.objects[object.0].name.as_str();
                kept.used.contains(name) || !mentions.assigned.contains(name)
            };
            uses.retain(stays);
            assigns.retain(stays);
        }
    }
}
