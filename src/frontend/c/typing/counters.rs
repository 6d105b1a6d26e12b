//! Globals that count loops. Scalar evolution follows only variables, so such a global becomes one, provided that
//! no pointer in the function can reach it.

use super::Typer;
use crate::arith::Type;
use crate::frontend::c::tree::{Expr, ExprKind, Object, ObjectId, Place, Storage};
use crate::frontend::c::types::CType;

#[derive(Default)]
pub(super) struct Counters {
    /// The objects that the step of a `for` assigns.
    stepped: Vec<ObjectId>,
    /// The types that are accessed through pointers of unknown origin.
    pub exposed: indexmap::IndexSet<Type>,
}

impl Typer<'_> {
    /// Notes the step of a `for`.
    pub(super) fn note_step(&mut self, step: &Expr) {
        match &step.kind {
            ExprKind::Sequence(parts) => parts.iter().for_each(|part| self.note_step(part)),
            ExprKind::Assign(Place::Object(object), ..) => self.counters.stepped.push(*object),
            _ => {}
        }
    }

    /// Notes an access through `pointer`.
    pub(super) fn note_access(&mut self, pointer: &Expr) {
        let mut base = pointer;
        while let ExprKind::Offset(operands) = &base.kind {
            base = &operands[0];
        }
        let is_elsewhere = match &base.kind {
            ExprKind::Read(Place::Object(object)) => {
                self.objects[object.0].storage == Storage::Parameter { restrict: true }
            }
            ExprKind::Address(Place::At(outer)) => outer.ty != base.ty,
            other => matches!(other, ExprKind::Address(_) | ExprKind::Member(..)),
        };
        if let (CType::Pointer(target), false) = (&pointer.ty, is_elsewhere) {
            self.counters.exposed.extend(target.scalar());
        }
    }

    /// Marks the counters, once the function and its helpers are typed.
    pub(super) fn promote_counters(&mut self) {
        let types_separate = self.environment.semantics().types_separate;
        // No access is larger than its object, whatever the rules on types.
        let reaches = |access: &Type, counter: Type| match types_separate {
            true => access.is_integer() && [1, counter.bytes()].contains(&access.bytes()),
            false => access.bytes() <= counter.bytes(),
        };
        for id in &self.counters.stepped {
            let Object { name, ty, storage, addressed, .. } = &mut self.objects[id.0];
            let is_global = self.scopes.object(name) == Some(*id);
            let is_hidden =
                |ty: Type| ty.is_integer() && !self.counters.exposed.iter().any(|access| reaches(access, ty));
            if is_global && !*addressed && ty.scalar().is_some_and(is_hidden) {
                *storage = Storage::Counter;
            }
        }
    }
}
