//! `_Generic`.

use lang_c::ast::{Expression, GenericAssociation, GenericSelection};
use lang_c::span::Node;

use super::declarators::{LONG_DOUBLE, OTHER_COMPLEX};
use super::{Typed, Typer};
use crate::arith::Type;
use crate::frontend::c::types::CType;

impl Typer<'_> {
    /// The expression that a selection stands for. The model's types are coarser than C's, which tell `long` from
    /// `long long` and `const char *` from `char *`, so a match among those is no proof.
    pub(super) fn selected<'ast>(&mut self, selection: &'ast GenericSelection) -> Typed<&'ast Node<Expression>> {
        let own = self.value(&selection.expression)?.ty;
        let is_exact = match own {
            CType::Arithmetic(ty) => ty.is_float() || [2, 4].contains(&ty.bytes()),
            _ => own.is_aggregate(),
        };
        let (mut default, unclear) = (None, "`_Generic` on a type of this kind");
        if own == CType::of(Type::Bool) || matches!(own, CType::Other(..)) {
            return Err(unclear.into());
        }
        for association in &selection.associations {
            let typed = match &association.node {
                GenericAssociation::Type(typed) => &typed.node,
                GenericAssociation::Default(expression) => {
                    default = Some(&**expression);
                    continue;
                }
            };
            let (declared, _) = self.with_effects(|typer| typer.declared_type(&typed.type_name.node));
            let is_known_apart = matches!(declared.ty, CType::Other(LONG_DOUBLE | OTHER_COMPLEX, _));
            match (&declared.ty, &own) {
                (CType::Pointer(_), CType::Pointer(_)) => return Err(unclear.into()),
                (CType::Other(..), _) if !is_known_apart => return Err(unclear.into()),
                (ty, _) if *ty == own && is_exact && !declared.has_const => return Ok(&typed.expression),
                (ty, _) if *ty == own => return Err(unclear.into()),
                _ => {}
            }
        }
        default.ok_or(unclear.into())
    }
}
