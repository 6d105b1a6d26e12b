//! Globals that count loops. Scalar evolution follows only variables, so such a global becomes one, provided that
//! no pointer in the function can reach it.

use super::Typer;
use crate::frontend::c::tree::{Expr, ExprKind, Object, ObjectId, Place, Storage};
use crate::frontend::c::types::CType;

#[derive(Default)]
pub(super) struct Counters {
    /// The objects that the step of a `for` assigns.
    stepped: Vec<ObjectId>,
    /// The sizes of the integers that are accessed through pointers of unknown origin; 1 reaches everything.
    pub exposed: std::collections::BTreeSet<u64>,
}

impl Typer<'_> {
    /// Notes the step of a `for`.
    pub(super) fn stepped(&mut self, step: &Expr) {
        match &step.kind {
            ExprKind::Sequence(parts) => parts.iter().for_each(|part| self.stepped(part)),
            ExprKind::Assign(Place::Object(object), ..) => self.counters.stepped.push(*object),
            _ => {}
        }
    }

    /// Notes an access through `pointer`.
    pub(super) fn expose(&mut self, pointer: &Expr) {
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
            self.counters.exposed.extend(target.scalar().filter(|ty| ty.is_integer()).map(|ty| ty.bytes()));
        }
    }

    /// Marks the counters among the first `globals` objects.
    pub(super) fn promote_counters(&mut self, globals: usize) {
        for id in self.counters.stepped.iter().filter(|id| id.0 < globals) {
            let Object { ty, storage, addressed, .. } = &mut self.objects[id.0];
            let is_hidden = |bytes| ![1, bytes].iter().any(|bytes| self.counters.exposed.contains(bytes));
            if !*addressed && ty.scalar().is_some_and(|ty| ty.is_integer() && is_hidden(ty.bytes())) {
                *storage = Storage::Counter;
            }
        }
    }
}
