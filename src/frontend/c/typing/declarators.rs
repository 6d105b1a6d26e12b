//! The types that specifiers and declarators spell.

use std::rc::Rc;

use lang_c::ast::{
    self, ArraySize, DeclarationSpecifier, DeclaratorKind, DerivedDeclarator, Extension, PointerQualifier,
    SpecifierQualifier, StorageClassSpecifier, StructDeclaration, TypeQualifier, TypeSpecifier,
};
use lang_c::span::Node;

use super::{Symbol, Typer};
use crate::arith::{Constant, Type};
use crate::frontend::c::tree::{Expr, Place, Storage};
use crate::frontend::c::types::{CType, Extent, Layout, Record};

/// The attributes that change how a type is laid out, or what a variable does.
const SPECIAL: &[&str] = &[
    "packed",
    "vector_size",
    "ext_vector_type",
    "matrix_type",
    "mode",
    "may_alias",
    "cleanup",
    "alias",
    "weak",
    "weakref",
    "scalar_storage_order",
    "ms_struct",
    "address_space",
];
const WITH_ATTRIBUTE: CType = CType::Other("a type or variable with a special attribute", None);
/// The most pointers and array dimensions in one type.
const MAX_DERIVATIONS: usize = 64;

/// The specifiers of a declaration, sorted.
#[derive(Default)]
pub(super) struct Specifiers<'ast> {
    types: Vec<&'ast Node<TypeSpecifier>>,
    qualifiers: Vec<&'ast TypeQualifier>,
    extensions: Vec<&'ast Node<Extension>>,
    pub storage: Vec<&'ast StorageClassSpecifier>,
}

impl<'ast> Specifiers<'ast> {
    pub fn of_declaration(list: &'ast [Node<DeclarationSpecifier>]) -> Self {
        let mut sorted = Specifiers::default();
        for specifier in list {
            match &specifier.node {
                DeclarationSpecifier::TypeSpecifier(ty) => sorted.types.push(ty),
                DeclarationSpecifier::TypeQualifier(qualifier) => sorted.qualifiers.push(&qualifier.node),
                DeclarationSpecifier::Extension(extensions) => sorted.extensions.extend(extensions),
                DeclarationSpecifier::StorageClass(class) => sorted.storage.push(&class.node),
                DeclarationSpecifier::Function(_) | DeclarationSpecifier::Alignment(_) => {}
            }
        }
        sorted
    }

    fn of_type(list: &'ast [Node<SpecifierQualifier>]) -> Self {
        let mut sorted = Specifiers::default();
        for specifier in list {
            match &specifier.node {
                SpecifierQualifier::TypeSpecifier(ty) => sorted.types.push(ty),
                SpecifierQualifier::TypeQualifier(qualifier) => sorted.qualifiers.push(&qualifier.node),
                SpecifierQualifier::Extension(extensions) => sorted.extensions.extend(extensions),
            }
        }
        sorted
    }
}

/// What a declarator declares.
#[derive(Clone)]
pub(super) struct Declared<'ast> {
    pub name: Option<&'ast Node<ast::Identifier>>,
    pub ty: CType,
    pub is_const: bool,
    /// Whether `const` stands anywhere in its type.
    pub has_const: bool,
    /// For an array, whether `restrict` stands in its first brackets.
    pub is_restrict: bool,
    /// Whether an attribute sets its alignment.
    pub is_aligned: bool,
    /// Those of the function that it is.
    pub parameters: &'ast [Node<ast::ParameterDeclaration>],
}

impl Typer<'_> {
    /// What `read` gives, and what must run before the types that it has read are used.
    pub(super) fn with_effects<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> (T, Vec<Expr>) {
        let outer = std::mem::take(&mut self.pending);
        let result = read(self);
        (result, std::mem::replace(&mut self.pending, outer))
    }

    pub(super) fn type_name(&mut self, name: &ast::TypeName) -> CType {
        let base = self.base(&Specifiers::of_type(&name.specifiers));
        self.derive(base, name.declarator.as_ref()).ty
    }

    /// What the specifiers declare with no declarator.
    pub(super) fn base<'ast>(&mut self, specifiers: &Specifiers) -> Declared<'ast> {
        let ty = self.named_type(&specifiers.types);
        let has_const = specifiers.types.iter().any(|specifier| match &specifier.node {
            TypeSpecifier::TypedefName(name) => self.const_types.contains(&name.node.name),
            other => matches!(other, TypeSpecifier::TypeOf(_)),
        });
        let mut declared = Declared {
            name: None,
            ty,
            is_const: false,
            has_const,
            is_restrict: false,
            is_aligned: false,
            parameters: &[],
        };
        specifiers.qualifiers.iter().for_each(|qualifier| self.qualify(&mut declared, qualifier));
        specifiers.extensions.iter().for_each(|extension| self.extend(&mut declared, &extension.node));
        if let ([Node { node: TypeSpecifier::Struct(_) | TypeSpecifier::Enum(_), .. }], true) =
            (&specifiers.types[..], declared.is_aligned || declared.ty == WITH_ATTRIBUTE)
        {
            self.forget_layout(specifiers.types[0]);
            declared.ty = WITH_ATTRIBUTE;
        }
        declared
    }

    fn named_type(&mut self, types: &[&Node<TypeSpecifier>]) -> CType {
        use TypeSpecifier::*;
        let has = |word: TypeSpecifier| types.iter().any(|ty| ty.node == word);
        let integer = |ty: Type| CType::of(ty.with_sign(!has(Unsigned)));
        match types.first().map(|ty| &ty.node) {
            _ if has(Complex) => CType::Other("a complex number", None),
            Some(TypedefName(name)) => match self.scopes.get(&name.node.name) {
                Some(Symbol::Type(ty)) => ty.clone(),
                _ => CType::Other("a type whose definition is not understood", None),
            },
            Some(Struct(record)) => self.record(record),
            Some(Enum(enumeration)) => self.enumeration(enumeration),
            Some(TypeOf(of)) => match &of.node {
                ast::TypeOf::Type(name) => self.type_name(&name.node),
                ast::TypeOf::Expression(value) => self.type_of(value).unwrap_or(CType::Other("`typeof`", None)),
            },
            Some(Atomic(_)) => CType::Other("an atomic variable", None),
            Some(TS18661Float(_)) => CType::Other("an extended floating type", None),
            Some(Void) => CType::Void,
            Some(Bool) => CType::of(Type::Bool),
            Some(Float) => CType::of(Type::F32),
            _ if has(Double) && has(Long) => CType::Other("a `long double`", None),
            _ if has(Double) => CType::of(Type::F64),
            Some(Char) if types.len() == 1 => CType::of(self.char_type()),
            _ if has(Char) => integer(Type::I8),
            _ if has(Short) => integer(Type::I16),
            _ if has(Long) => integer(Type::I64),
            _ => integer(Type::I32),
        }
    }

    fn qualify(&self, declared: &mut Declared, qualifier: &TypeQualifier) {
        match qualifier {
            TypeQualifier::Const => (declared.is_const, declared.has_const) = (true, true),
            TypeQualifier::Restrict => declared.is_restrict = true,
            TypeQualifier::Volatile => declared.ty = self.volatile(&declared.ty),
            TypeQualifier::Atomic => declared.ty = CType::Other("an atomic variable", None),
            _ => {}
        }
    }

    fn volatile(&self, ty: &CType) -> CType {
        match ty {
            CType::Array(element, extent) => CType::Array(Rc::new(self.volatile(element)), *extent),
            _ => CType::Other("a `volatile` access", ty.layout(&self.records)),
        }
    }

    pub(super) fn extend(&self, declared: &mut Declared, extension: &Extension) {
        let is_special = match extension {
            Extension::Attribute(attribute) => {
                let name = attribute.name.node.trim_matches('_');
                declared.is_aligned |= name == "aligned";
                SPECIAL.contains(&name)
            }
            Extension::AsmLabel(_) => true,
            Extension::AvailabilityAttribute(_) => false,
        };
        if is_special && !matches!(declared.ty, CType::Function(_)) {
            declared.ty = WITH_ATTRIBUTE;
        }
    }

    /// Applies a declarator: its pointers from left to right, its suffixes from right to left, then what it holds.
    pub(super) fn derive<'ast>(
        &mut self,
        mut declared: Declared<'ast>,
        declarator: Option<&'ast Node<ast::Declarator>>,
    ) -> Declared<'ast> {
        let Some(Node { node: declarator, .. }) = declarator else { return declared };
        let is_pointer = |derived: &&Node<DerivedDeclarator>| matches!(derived.node, DerivedDeclarator::Pointer(_));
        let (pointers, suffixes): (Vec<_>, Vec<_>) = declarator.derived.iter().partition(is_pointer);
        for derived in pointers.into_iter().chain(suffixes.into_iter().rev()) {
            self.derive_once(&mut declared, &derived.node);
        }
        match &declarator.kind.node {
            DeclaratorKind::Abstract => {}
            DeclaratorKind::Identifier(name) => declared.name = Some(name),
            DeclaratorKind::Declarator(inner) => declared = self.derive(declared, Some(inner)),
        }
        declarator.extensions.iter().for_each(|extension| self.extend(&mut declared, &extension.node));
        declared
    }

    fn derive_once<'ast>(&mut self, declared: &mut Declared<'ast>, derived: &'ast DerivedDeclarator) {
        let layers = std::iter::successors(Some(&declared.ty), |ty| match ty {
            CType::Pointer(inner) | CType::Array(inner, _) | CType::Function(inner) => Some(&**inner),
            _ => None,
        });
        let too_deep = layers.count() > MAX_DERIVATIONS;
        let inner =
            Rc::new(if too_deep { CType::Other("a type that nests too deep", None) } else { declared.ty.clone() });
        (declared.is_restrict, declared.parameters) = (false, &[]);
        match derived {
            DerivedDeclarator::Pointer(qualifiers) | DerivedDeclarator::Block(qualifiers) => {
                (declared.ty, declared.is_const) = (CType::Pointer(inner), false);
                for qualifier in qualifiers {
                    match &qualifier.node {
                        PointerQualifier::TypeQualifier(qualifier) => self.qualify(declared, &qualifier.node),
                        PointerQualifier::Extension(list) => list.iter().for_each(|e| self.extend(declared, &e.node)),
                    }
                }
            }
            DerivedDeclarator::Array(array) => {
                declared.ty = CType::Array(inner, self.extent(&array.node.size));
                declared.is_restrict = array.node.qualifiers.iter().any(|q| q.node == TypeQualifier::Restrict);
            }
            DerivedDeclarator::Function(function) => {
                (declared.ty, declared.parameters) = (CType::Function(inner), &function.node.parameters);
            }
            DerivedDeclarator::KRFunction(_) => declared.ty = CType::Function(inner),
        }
    }

    fn extent(&mut self, size: &ArraySize) -> Extent {
        let (ArraySize::VariableExpression(size) | ArraySize::StaticExpression(size)) = size else {
            return Extent::Unknown;
        };
        let length = self.whole(size, CType::of(Type::I64));
        match length.as_integer().map(u64::try_from) {
            Some(Ok(length)) => Extent::Constant(length),
            _ if self.scopes.is_outermost() => Extent::Unknown,
            _ => {
                let variable = self.add_object("extent", length.ty.clone(), Storage::Extent);
                self.pending.push(length.assigned_to(Place::Object(variable)));
                Extent::Variable(variable)
            }
        }
    }

    fn record(&mut self, Node { node: record, span }: &Node<ast::StructType>) -> CType {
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
    fn forget_layout(&mut self, specifier: &Node<TypeSpecifier>) {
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

    fn enumeration(&mut self, Node { node: enumeration, span }: &Node<ast::EnumType>) -> CType {
        const UNKNOWN: CType = CType::Other("an enumeration whose values are not all known `int`s", None);
        let tag = enumeration.identifier.as_ref().map(tag);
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
pub(super) fn tag(name: &Node<ast::Identifier>) -> String {
    format!("tag {}", name.node.name)
}
