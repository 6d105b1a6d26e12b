//! Initializers, and copies of structs, as one assignment for each scalar.

use lang_c::ast::{Expression, Initializer};
use lang_c::span::Node;
use lang_c::visit::Visit;

use super::operators::offset;
use super::{Typed, Typer};
use crate::arith::Type;
use crate::frontend::c::tree::{Expr, ExprKind, ObjectId, Place, Storage};
use crate::frontend::c::types::{CType, Extent};

/// The most bytes that an initializer list or a copy of a struct may set and still be modelled.
pub const MAX_AGGREGATE_BYTES: u64 = 1024;

impl Typer<'_> {
    pub(super) fn initializer(&mut self, object: ObjectId, initializer: &Node<Initializer>) -> Expr {
        let ty = self.objects[object.0].ty.clone();
        self.initialize(Place::Object(object), &ty, Some(&initializer.node)).unwrap_or_else(|fault| {
            let Node { node, span } = initializer;
            let name = self.objects[object.0].name.clone();
            let result = if ty.scalar().is_some() { ty } else { CType::Void };
            let value = self.opaque(fault, result, *span, |mentions| {
                mentions.used.insert(&name);
                mentions.visit_initializer(node, span);
            });
            if value.ty == CType::Void { value } else { value.assigned_to(Place::Object(object)) }
        })
    }

    /// What gives `place` its first value; `None` stands for zero.
    fn initialize(&mut self, place: Place, ty: &CType, value: Option<&Initializer>) -> Typed {
        let items = match value {
            Some(Initializer::List(items)) if items.iter().all(|item| item.node.designation.is_empty()) => &items[..],
            Some(Initializer::List(_)) => return Err("a designated initializer".into()),
            Some(Initializer::Expression(value)) if ty.scalar().is_some() => {
                return Ok(self.whole(value, ty.clone()).assigned_to(place));
            }
            Some(Initializer::Expression(value)) => return self.copy(place, ty, value),
            None => &[],
        };
        let item = |position: usize| items.get(position).map(|item| &item.node.initializer.node);
        let only_zero = items.len() == 1
            && match item(0) {
                Some(Initializer::Expression(value)) => {
                    matches!(&value.node, Expression::Constant(zero) if self.literal(&zero.node).is_ok_and(|zero| zero.as_integer() == Some(0)))
                }
                _ => false,
            };
        match ty.scalar() {
            Some(_) if items.is_empty() => Ok(self.cast(Expr::integer(Type::I32, 0), ty)?.assigned_to(place)),
            Some(_) => self.initialize(place, ty, item(0)),
            None => {
                let parts = self.parts(place, ty)?.into_iter().enumerate();
                let stores = parts
                    .map(|(position, (part, ty))| self.initialize(part, &ty, item(position).filter(|_| !only_zero)));
                Ok(Expr::void().after(stores.collect::<Typed<_>>()?))
            }
        }
    }

    /// `to = from` on structs. It has no value.
    pub(super) fn copy(&mut self, to: Place, ty: &CType, from: &Node<Expression>) -> Typed {
        let Some((from, _)) = self.place(from)?.filter(|(_, own)| own == ty) else {
            return Err("a struct or an array that is set from a call, a literal or a list without its braces".into());
        };
        // The members that are copied first may be what the addresses were computed from.
        let mut effects = Vec::new();
        let [to, from] = [to, from].map(|place| {
            let pointer = Place::Object(self.add_object("pointer", ty.clone().pointer(), Storage::Local));
            effects.push(self.address(place, ty.clone()).assigned_to(pointer.clone()));
            Place::At(Box::new(Expr::new(ExprKind::Read(pointer), ty.clone().pointer())))
        });
        self.copy_scalars(to, from, ty, &mut effects)?;
        Ok(Expr::void().after(effects))
    }

    fn copy_scalars(&mut self, to: Place, from: Place, ty: &CType, stores: &mut Vec<Expr>) -> Typed<()> {
        if ty.scalar().is_some() {
            stores.push(Expr::new(ExprKind::Read(from), ty.clone()).assigned_to(to));
            return Ok(());
        }
        let mut parts = self.parts(to, ty)?.into_iter().zip(self.parts(from, ty)?);
        parts.try_for_each(|((to, ty), (from, _))| self.copy_scalars(to, from, &ty, stores))
    }

    /// The elements or members of what is at `place`, in order.
    fn parts(&mut self, place: Place, ty: &CType) -> Typed<Vec<(Place, CType)>> {
        let is_small = ty.layout(&self.records).is_some_and(|layout| (1..=MAX_AGGREGATE_BYTES).contains(&layout.size));
        let at = |pointer| Place::At(Box::new(pointer));
        match ty {
            CType::Other(what, _) => Err((*what).into()),
            CType::Array(element, Extent::Constant(length)) if is_small => {
                let (first, stride) = (self.address(place, (**element).clone()), self.size(element)?);
                let cell = |k: u64| {
                    offset(first.clone(), Expr::integer(Type::I64, k.into()), stride.clone(), (**element).clone())
                };
                Ok((0..*length).map(|position| (at(cell(position)), (**element).clone())).collect())
            }
            CType::Record(record) if is_small && self.records[*record].is_plain => {
                self.used_members.extend(self.records[*record].members.keys().map(|name| (*record, name.clone())));
                let whole = self.address(place, ty.clone());
                let part = |(name, (bytes, ty)): (&String, &(u64, CType))| {
                    let member = ExprKind::Member(Box::new(whole.clone()), *bytes, name.clone());
                    (at(Expr::new(member, ty.clone().pointer())), ty.clone())
                };
                Ok(self.records[*record].members.iter().map(part).collect())
            }
            _ => Err("an initializer or a copy of something that is large or has a special layout".into()),
        }
    }
}
