//! The types that specifiers and declarators spell.

use std::rc::Rc;

use lang_c::ast::{
    self, ArraySize, DeclarationSpecifier, DeclaratorKind, DerivedDeclarator, Extension, PointerQualifier,
    SpecifierQualifier, StorageClassSpecifier, TypeQualifier, TypeSpecifier,
};
use lang_c::span::Node;

use super::{Symbol, Typer};
use crate::arith::Type;
use crate::frontend::c::syntax;
use crate::frontend::c::tree::{Expr, Place, Storage};
use crate::frontend::c::types::{CType, Extent};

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
pub(super) const WITH_ATTRIBUTE: CType = CType::Other("a type or variable with a special attribute", None);
/// The type of a variable until its initializer is typed.
pub(super) const INFERRED: CType = CType::Other("a variable whose type cannot be inferred", None);
/// The phrases for two types that have no model, but that `_Generic` can still tell from all that have one.
pub(super) const LONG_DOUBLE: &str = "a `long double`";
pub(super) const OTHER_COMPLEX: &str = "a complex number whose parts are not `float` or `double`";
const ATOMIC: CType = CType::Other("an atomic variable", None);
/// The most pointers and array dimensions in one type.
const MAX_DERIVATIONS: usize = 64;

/// The specifiers of a declaration, grouped by kind.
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

    pub fn of_type(list: &'ast [Node<SpecifierQualifier>]) -> Self {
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
    /// Its parameters, if it is a function.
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
        self.declared_type(name).ty
    }

    pub(super) fn declared_type<'ast>(&mut self, name: &'ast ast::TypeName) -> Declared<'ast> {
        let base = self.base(&Specifiers::of_type(&name.specifiers));
        self.derive(base, name.declarator.as_ref())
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
            _ if has(Complex) && types.len() == 2 && has(Float) => CType::Complex(Type::F32),
            _ if has(Complex) && types.len() == 1 + usize::from(has(Double)) => CType::Complex(Type::F64),
            _ if has(Complex) => CType::Other(OTHER_COMPLEX, None),
            Some(TypedefName(name)) if name.node.name == syntax::INFERRED => INFERRED,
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
            Some(Atomic(_)) => ATOMIC,
            _ if types.iter().any(|ty| matches!(ty.node, TS18661Float(_))) => {
                CType::Other("a type that C11 does not have", None)
            }
            Some(Void) => CType::Void,
            Some(Bool) => CType::of(Type::Bool),
            Some(Float) => CType::of(Type::F32),
            _ if has(Double) && has(Long) => CType::Other(LONG_DOUBLE, None),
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
            TypeQualifier::Atomic => declared.ty = ATOMIC,
            _ => {}
        }
    }

    fn volatile(&self, ty: &CType) -> CType {
        match ty {
            CType::Array(element, extent) => CType::Array(Rc::new(self.volatile(element)), *extent),
            _ => CType::Other("a `volatile` access", ty.layout(&self.records)),
        }
    }

    /// Applies an attribute or an `asm` label.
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
                let variable = self.add_object("extent", length.ty.clone(), Storage::Temporary);
                self.pending.push(length.assigned_to(Place::Object(variable)));
                Extent::Variable(variable)
            }
        }
    }
}
