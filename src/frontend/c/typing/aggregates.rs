//! Structs, complex numbers and initializers, as one operation for each scalar.
//!
//! The value of a struct or a complex number is an [`ExprKind::Aggregate`], perhaps after some effects. `p = q` on
//! two points becomes `t1 = q.x, t2 = q.y, p.x = t1, p.y = t2`.

use lang_c::ast::{Designator, Expression, Initializer, InitializerListItem};
use lang_c::span::Node;
use lang_c::visit::Visit;

use super::operators::{offset, select};
use super::{Typed, Typer};
use crate::arith::Type;
use crate::frontend::c::tree::{Expr, ExprKind, ObjectId, Place, Storage};
use crate::frontend::c::types::{CType, Extent};

/// The most bytes that an initializer list or a copy of a struct may set and still be modelled.
const MAX_AGGREGATE_BYTES: u64 = 1024;

type Items = [Node<InitializerListItem>];

/// Whether a list for an array of `element`s is a string in braces, as in `char name[] = {"text"}`.
pub(super) fn is_braced_string(element: &CType, items: &Items) -> bool {
    let (CType::Arithmetic(_), [only]) = (element, items) else { return false };
    matches!(&only.node.initializer.node, Initializer::Expression(value)
        if matches!(value.node, Expression::StringLiteral(_)))
}

impl Typer<'_> {
    pub(super) fn read_object(&self, object: ObjectId) -> Expr {
        Expr::read(object, self.objects[object.0].ty.clone())
    }

    /// Saves a scalar in a temporary, so that it can be used several times and later. The assignment joins `effects`.
    pub(super) fn kept(&mut self, value: Expr, effects: &mut Vec<Expr>) -> Expr {
        match value.kind {
            ExprKind::Constant(_) => value,
            ExprKind::Read(Place::Object(object)) if self.objects[object.0].storage == Storage::Temporary => value,
            _ => {
                let temporary = self.add_object("value", value.ty.clone(), Storage::Temporary);
                effects.push(value.assigned_to(Place::Object(temporary)));
                self.read_object(temporary)
            }
        }
    }

    /// The scalars of any value, in order, each [kept](Self::kept).
    pub(super) fn scalars(&mut self, value: Expr, effects: &mut Vec<Expr>) -> Typed<Vec<Expr>> {
        match value.kind {
            _ if value.ty.scalar().is_some() => Ok(vec![self.kept(value, effects)]),
            ExprKind::Aggregate(parts) => Ok(parts.into_iter().map(|part| self.kept(part, effects)).collect()),
            ExprKind::Sequence(mut parts) if !parts.is_empty() => {
                let last = parts.pop().expect("it is not empty");
                effects.extend(parts);
                self.scalars(last, effects)
            }
            ExprKind::Block(statements, last) => {
                effects.push(Expr::new(ExprKind::Block(statements, Box::new(Expr::void())), CType::Void));
                self.scalars(*last, effects)
            }
            _ => Err(self.unsuitable(&value)),
        }
    }

    /// The same place with its address saved in a temporary, so that it can be used several times.
    pub(super) fn pinned(&mut self, place: Place, effects: &mut Vec<Expr>) -> Place {
        match place {
            Place::At(pointer) if place.holder().is_none() => Place::At(Box::new(self.kept(*pointer, effects))),
            _ => place,
        }
    }

    /// The value of a struct or a complex number.
    pub(super) fn load(&mut self, place: Place, ty: &CType) -> Typed {
        let mut effects = Vec::new();
        let place = if place.is_pure() { place } else { self.pinned(place, &mut effects) };
        let reads = self.leaves(place, ty)?.into_iter().map(|(leaf, ty)| Expr::new(ExprKind::Read(leaf), ty));
        Ok(Expr::new(ExprKind::Aggregate(reads.collect()), ty.clone()).after(effects))
    }

    /// `place = value` on structs or complex numbers of one type.
    pub(super) fn store(&mut self, place: Place, value: Expr) -> Typed {
        let (ty, mut effects) = (value.ty.clone(), Vec::new());
        let scalars = self.scalars(value, &mut effects)?;
        let place = self.pinned(place, &mut effects);
        let leaves = self.leaves(place, &ty)?.into_iter().zip(&scalars);
        effects.extend(leaves.map(|((leaf, _), scalar)| scalar.clone().assigned_to(leaf)));
        Ok(Expr::new(ExprKind::Aggregate(scalars), ty).after(effects))
    }

    /// A new variable for each scalar in a value of type `ty`.
    pub(super) fn variables(&mut self, name: &str, ty: &CType) -> Typed<Vec<ObjectId>> {
        let types = self.leaf_types(ty)?;
        Ok(types.into_iter().map(|ty| self.add_object(name, ty, Storage::Local)).collect())
    }

    /// Assigns the scalars of `value` to `variables`.
    pub(super) fn scatter(&mut self, value: Expr, variables: &[ObjectId]) -> Typed {
        let mut effects = Vec::new();
        let scalars = self.scalars(value, &mut effects)?.into_iter().zip(variables);
        effects.extend(scalars.map(|(scalar, variable)| scalar.assigned_to(Place::Object(*variable))));
        Ok(Expr::void().after(effects))
    }

    /// The value of type `ty` whose scalars are in `variables`.
    pub(super) fn gather(&self, variables: &[ObjectId], ty: &CType) -> Expr {
        Expr::new(ExprKind::Aggregate(variables.iter().map(|&part| self.read_object(part)).collect()), ty.clone())
    }

    /// `condition ? then : otherwise` on structs or complex numbers of one type.
    pub(super) fn select_aggregate(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Typed {
        let (variables, ty) = (self.variables("chosen", &then.ty)?, then.ty.clone());
        let choice = select(condition, self.scatter(then, &variables)?, self.scatter(otherwise, &variables)?);
        Ok(self.gather(&variables, &ty).after(vec![choice]))
    }

    /// A member of a struct that is a value and not a place, as in `cross(a, b).x`.
    pub(super) fn project(&mut self, value: Expr, member: &str) -> Typed {
        let CType::Record(record) = value.ty else { return Err(self.unsuitable(&value)) };
        let mut effects = Vec::new();
        let mut scalars = self.scalars(value, &mut effects)?.into_iter();
        for (name, (_, ty)) in self.records[record].members.clone() {
            let mut own: Vec<_> = scalars.by_ref().take(self.leaf_types(&ty)?.len()).collect();
            match ty {
                _ if name != member => {}
                CType::Record(_) | CType::Complex(_) => {
                    return Ok(Expr::new(ExprKind::Aggregate(own), ty).after(effects));
                }
                CType::Array(..) => break,
                _ => return Ok(own.remove(0).after(effects)),
            }
        }
        Err("an array in a struct that a call returns".into())
    }

    /// The value of a compound literal, or zero for no items.
    pub(super) fn list_value(&mut self, ty: &CType, items: &Items) -> Typed {
        let (mut effects, mut scalars) = (Vec::new(), Vec::new());
        for (ty, item) in self.assigned_parts(ty, items)? {
            let value = match item {
                Some(Initializer::Expression(value)) => self.value(value).and_then(|value| self.cast(value, &ty))?,
                Some(Initializer::List(items)) => self.list_value(&ty, items)?,
                None if ty.is_number_or_pointer() => self.cast(Expr::integer(Type::I32, 0), &ty)?,
                None => self.list_value(&ty, &[])?,
            };
            scalars.extend(self.scalars(value, &mut effects)?);
        }
        let value =
            if ty.scalar().is_some() { scalars.remove(0) } else { Expr::new(ExprKind::Aggregate(scalars), ty.clone()) };
        Ok(value.after(effects))
    }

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

    /// What gives `place` its first value; `None` stands for zero. An item may read the parts before it.
    fn initialize(&mut self, place: Place, ty: &CType, value: Option<&Initializer>) -> Typed {
        let value = match value {
            Some(Initializer::Expression(value)) if ty.scalar().is_some() => self.whole(value, ty.clone()),
            Some(Initializer::Expression(value)) => self.value(value).and_then(|value| self.cast(value, ty))?,
            _ => {
                let items = if let Some(Initializer::List(items)) = value { &items[..] } else { &[] };
                if !ty.is_number_or_pointer() {
                    let parts = self.assigned_parts(ty, items)?.into_iter().zip(self.parts(place, ty)?);
                    let stores = parts.map(|((_, item), (part, ty))| self.initialize(part, &ty, item));
                    return Ok(Expr::void().after(stores.collect::<Typed<_>>()?));
                }
                self.list_value(ty, items)?
            }
        };
        if ty.scalar().is_some() { Ok(value.assigned_to(place)) } else { self.store(place, value) }
    }

    /// The type of each part that a list sets, with its item if it has one. A number is its own only part.
    fn assigned_parts<'i>(&mut self, ty: &CType, items: &'i Items) -> Typed<Vec<(CType, Option<&'i Initializer>)>> {
        if matches!(ty, CType::Array(element, _) if is_braced_string(element, items)) {
            return Err("an array that is set from a string".into());
        }
        let types = if ty.is_number_or_pointer() { vec![ty.clone()] } else { self.part_types(ty)? };
        let (mut parts, mut next): (Vec<_>, _) = (types.into_iter().map(|ty| (ty, None)).collect(), 0);
        for Node { node: item, .. } in items {
            let designated = match (item.designation.iter().map(|step| &step.node).collect::<Vec<_>>().as_slice(), ty) {
                ([], _) => Some(next),
                ([Designator::Member(name)], CType::Record(id)) => {
                    self.records[*id].members.get_index_of(&name.node.name)
                }
                ([Designator::Index(index)], _) => self.value(index)?.as_integer().and_then(|k| k.try_into().ok()),
                _ => None,
            };
            let position = designated.filter(|position| (next..parts.len()).contains(position));
            let position = position.ok_or("an initializer that is out of order or lacks its inner braces")?;
            // `{0}` clears anything.
            let is_only_zero = items.len() == 1
                && matches!(&item.initializer.node, Initializer::Expression(value)
                    if matches!(&value.node, Expression::Constant(zero)
                        if self.literal(&zero.node).is_ok_and(|zero| zero.as_integer() == Some(0))));
            parts[position].1 = (!is_only_zero).then_some(&item.initializer.node);
            next = position + 1;
        }
        Ok(parts)
    }

    fn part_types(&mut self, ty: &CType) -> Typed<Vec<CType>> {
        Ok(self.parts(Place::nowhere(), ty)?.into_iter().map(|part| part.1).collect())
    }

    fn leaf_types(&mut self, ty: &CType) -> Typed<Vec<CType>> {
        Ok(self.leaves(Place::nowhere(), ty)?.into_iter().map(|leaf| leaf.1).collect())
    }

    /// The scalars of what is at `place`, in order.
    fn leaves(&mut self, place: Place, ty: &CType) -> Typed<Vec<(Place, CType)>> {
        if ty.scalar().is_some() {
            return Ok(vec![(place, ty.clone())]);
        }
        let parts = self.parts(place, ty)?.into_iter().map(|(part, ty)| self.leaves(part, &ty));
        Ok(parts.collect::<Typed<Vec<_>>>()?.concat())
    }

    /// The elements or members of what is at `place`, in order.
    fn parts(&mut self, place: Place, ty: &CType) -> Typed<Vec<(Place, CType)>> {
        let is_small = ty.layout(&self.records).is_some_and(|layout| (1..=MAX_AGGREGATE_BYTES).contains(&layout.size));
        let member = |name: &str, bytes, inner: CType| (place.clone().member(ty, bytes, name, &inner), inner);
        match ty {
            CType::Other(what, _) => Err((*what).into()),
            CType::Complex(part) => {
                Ok(vec![member("re", 0, CType::of(*part)), member("im", part.bytes(), CType::of(*part))])
            }
            CType::Array(element, Extent::Constant(length)) if is_small => {
                let (first, stride) = (self.address(place, (**element).clone()), self.size(element)?);
                let cell = |k: u64| {
                    offset(first.clone(), Expr::integer(Type::I64, k.into()), stride.clone(), (**element).clone())
                };
                Ok((0..*length).map(|position| (Place::At(Box::new(cell(position))), (**element).clone())).collect())
            }
            CType::Record(record) if is_small && self.records[*record].is_plain => {
                let members = &self.records[*record].members;
                self.used_members.extend(members.keys().map(|name| (*record, name.clone())));
                Ok(members.iter().map(|(name, (bytes, inner))| member(name, *bytes, inner.clone())).collect())
            }
            _ => Err("an initializer or a copy of something that is large or has a special layout".into()),
        }
    }
}
