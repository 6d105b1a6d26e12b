//! Structs, unions and enumerations.

use lang_c::ast::{self, SpecifierQualifier, StructDeclaration, TypeSpecifier};
use lang_c::span::Node;

use super::declarators::{Specifiers, WITH_ATTRIBUTE};
use super::{Symbol, TAG_PREFIX, Typer};
use crate::arith::{Constant, Type};
use crate::frontend::c::types::{CType, Extent, Layout, Record};

impl Typer<'_> {
    pub(super) fn record(&mut self, Node { node: record, span }: &Node<ast::StructType>) -> CType {
        let tag = record.identifier.as_ref().map(tag);
        let known = tag.as_ref().and_then(|tag| match record.declarations {
            Some(_) => self.scopes.get_innermost(tag),
            None => self.scopes.get(tag),
        });
        let id = match known {
            Some(Symbol::Type(CType::Record(id))) => *id,
            _ => {
                let id = self.records.len();
                self.records.push(Record::default());
                tag.inspect(|tag| self.bind(tag, Symbol::Type(CType::Record(id)), span.start));
                id
            }
        };
        if let Some(declarations) = &record.declarations {
            let members = self.members(declarations);
            if !self.environment.packs_structs() {
                self.records[id] = self.lay_out(members, record.kind.node == ast::StructKind::Union);
            }
        }
        CType::Record(id)
    }

    /// Each member's name and type. One with a layout of its own has a type that has none.
    fn members(&mut self, declarations: &[Node<StructDeclaration>]) -> Vec<(Option<String>, CType)> {
        let mut members = Vec::new();
        for declaration in declarations {
            let StructDeclaration::Field(Node { node: field, .. }) = &declaration.node else { continue };
            let base = self.base(&Specifiers::of_type(&field.specifiers));
            if field.declarators.is_empty() {
                let is_anonymous = field.specifiers.iter().any(|specifier| {
                    let SpecifierQualifier::TypeSpecifier(ty) = &specifier.node else { return false };
                    matches!(&ty.node, TypeSpecifier::Struct(record) if record.node.identifier.is_none())
                });
                members.push((None, if is_anonymous { base.ty.clone() } else { WITH_ATTRIBUTE }));
            }
            for Node { node: member, .. } in &field.declarators {
                let declared = self.derive(base.clone(), member.declarator.as_ref());
                let ty = match member.bit_width {
                    Some(_) => CType::Other("a bit-field", None),
                    None if declared.is_aligned => WITH_ATTRIBUTE,
                    None => declared.ty,
                };
                members.push((declared.name.map(|name| name.node.name.clone()), ty));
            }
        }
        members
    }

    fn lay_out(&self, members: Vec<(Option<String>, CType)>, is_union: bool) -> Record {
        let (mut record, mut whole) = (Record::default(), Layout { size: 0, alignment: 1 });
        record.is_plain = !is_union && members.iter().all(|(name, _)| name.is_some());
        for (name, ty) in members {
            let layout = match &ty {
                CType::Array(element, Extent::Unknown) => {
                    element.layout(&self.records).map(|l| Layout { size: 0, ..l })
                }
                _ => ty.layout(&self.records),
            };
            let Some(layout) = layout.filter(|_| whole.size < 1 << 60) else { return record };
            let offset = if is_union { 0 } else { whole.size.next_multiple_of(layout.alignment) };
            whole =
                Layout { size: whole.size.max(offset + layout.size), alignment: whole.alignment.max(layout.alignment) };
            // A last member of unknown extent may be flexible, or of a size that was not understood.
            let is_open = matches!(ty, CType::Array(_, Extent::Unknown));
            match (name, &ty) {
                _ if is_union => {}
                (Some(name), _) => drop(record.members.insert(name, (offset, ty))),
                (None, CType::Record(inner)) => {
                    let inner = self.records[*inner].members.iter();
                    record.members.extend(inner.map(|(name, (at, ty))| (name.clone(), (offset + at, ty.clone()))));
                }
                (None, _) => {}
            }
            if is_open {
                return record;
            }
        }
        record.layout = Some(Layout { size: whole.size.next_multiple_of(whole.alignment), ..whole });
        record
    }

    /// Makes the tag of a type that has an attribute stand for a type with no model.
    pub(super) fn forget_layout(&mut self, specifier: &Node<TypeSpecifier>) {
        let name = match &specifier.node {
            TypeSpecifier::Struct(record) if record.node.declarations.is_some() => &record.node.identifier,
            TypeSpecifier::Enum(enumeration) if !enumeration.node.enumerators.is_empty() => {
                &enumeration.node.identifier
            }
            _ => return,
        };
        let Some(tag) = name.as_ref().map(tag) else { return };
        match self.scopes.get(&tag) {
            Some(Symbol::Type(CType::Record(id))) => self.records[*id] = Record::default(),
            _ => self.bind(&tag, Symbol::Other, specifier.span.end),
        }
    }

    pub(super) fn enumeration(&mut self, Node { node: enumeration, span }: &Node<ast::EnumType>) -> CType {
        const UNKNOWN: CType = CType::Other("an enumeration whose values are not all known `int`s", None);
        let tag = enumeration.identifier.as_ref().map(tag);
        self.has_enumeration = true;
        if enumeration.enumerators.is_empty() {
            return if let Some(Symbol::Type(ty)) = tag.and_then(|tag| self.scopes.get(&tag)) {
                ty.clone()
            } else {
                UNKNOWN
            };
        }
        let (mut next, mut least) = (Some(0), Some(0));
        for Node { node: enumerator, span } in &enumeration.enumerators {
            if let Some(value) = &enumerator.expression {
                next = self.value(value).ok().and_then(|value| value.as_integer());
            }
            let value = next.filter(|&value| i32::try_from(value).is_ok());
            let symbol = value.map_or(Symbol::Other, |value| Symbol::Constant(Constant::integer(Type::I32, value)));
            self.bind(&enumerator.identifier.node.name, symbol, span.start);
            (next, least) = (value.map(|value| value + 1), least.min(value));
        }
        let ty = least.map_or(UNKNOWN, |least| CType::of(Type::I32.with_sign(least < 0)));
        tag.inspect(|tag| self.bind(tag, Symbol::Type(ty.clone()), span.end));
        ty
    }
}

/// The name under which a tag is bound; no identifier has it.
fn tag(name: &Node<ast::Identifier>) -> String {
    format!("{TAG_PREFIX}{}", name.node.name)
}
