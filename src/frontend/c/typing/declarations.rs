//! Declarations of variables, types and functions.

use lang_c::ast::{self, Initializer, StorageClassSpecifier as Class};
use lang_c::span::Node;

use super::aggregates::is_braced_string;
use super::declarators::{Declared, INFERRED, Specifiers};
use super::operators::convert;
use super::{Symbol, Typer};
use crate::arith::Type;
use crate::frontend::c::tree::{Expr, ExprKind, Place, Storage};
use crate::frontend::c::types::{CType, Extent};

impl Typer<'_> {
    /// Declares its names in the current scope, and gives what it does when it is reached.
    pub fn declaration(&mut self, declaration: &ast::Declaration) -> Vec<Expr> {
        let specifiers = Specifiers::of_declaration(&declaration.specifiers);
        self.has_registers |= specifiers.storage.contains(&&Class::Register);
        let declare_all = |typer: &mut Self| {
            let had_enumeration = typer.has_enumeration;
            let base = typer.base(&specifiers);
            // A list of constants alone has the same values whatever the size of its type.
            typer.has_enumeration &=
                had_enumeration || !declaration.declarators.is_empty() || base.ty.scalar().is_none();
            for Node { node: declarator, .. } in &declaration.declarators {
                let declared = typer.derive(base.clone(), Some(&declarator.declarator));
                match &declarator.initializer {
                    Some(initializer)
                        if declared.ty == INFERRED && specifiers.storage.iter().all(|class| **class == Class::Auto) =>
                    {
                        typer.declare_inferred(declared, initializer);
                    }
                    initializer => typer.declare(declared, &specifiers.storage, initializer.as_ref()),
                }
            }
        };
        self.with_effects(declare_all).1
    }

    /// Declares a variable with the type of its initializer.
    fn declare_inferred(&mut self, declared: Declared, initializer: &Node<Initializer>) {
        let (Initializer::Expression(value), Some(name)) = (&initializer.node, declared.name) else { return };
        let Some(value) =
            self.value(value).ok().filter(|value| value.ty.scalar().is_some() && !self.scopes.is_outermost())
        else {
            return self.declare(declared, &[], Some(initializer));
        };
        // A comparison has the type `int` in C. Any other `Bool` may be a real `_Bool`, so its type is not inferred.
        let is_condition = value.ty == CType::of(Type::Bool);
        if is_condition && !matches!(value.kind, ExprKind::Binary(..) | ExprKind::Unary(..) | ExprKind::Select(_)) {
            return self.declare(declared, &[], Some(initializer));
        }
        let value = if is_condition { convert(value, Type::I32) } else { value };
        self.declare(Declared { ty: value.ty.clone(), has_const: true, ..declared }, &[], None);
        if let Some(object) = self.scopes.object(&name.node.name) {
            self.pending.push(value.assigned_to(Place::Object(object)));
        }
    }

    fn declare(&mut self, mut declared: Declared, classes: &[&Class], initializer: Option<&Node<Initializer>>) {
        let Some(Node { node: ast::Identifier { name }, span }) = declared.name else { return };
        if classes.contains(&&Class::Typedef) {
            self.const_types.extend(declared.has_const.then(|| name.clone()));
            let aligned = CType::Other("a type with an alignment of its own", None);
            return self.bind(name, Symbol::Type(if declared.is_aligned { aligned } else { declared.ty }), span.start);
        }
        if let CType::Function(result) = declared.ty {
            return self.bind(name, Symbol::Function((*result).clone()), span.start);
        }
        if let (CType::Array(element, extent @ Extent::Unknown), Some(Initializer::List(items))) =
            (&mut declared.ty, initializer.map(|initializer| &initializer.node))
            && items.iter().all(|item| item.node.designation.is_empty())
            && element.scalar().is_some()
            && !is_braced_string(element, items)
        {
            *extent = Extent::Constant(items.len() as u64);
        }
        let outermost = self.scopes.is_outermost();
        if classes.contains(&&Class::ThreadLocal) || self.environment.is_thread_private(name) {
            declared.ty = CType::Other("a thread-local variable", None);
        } else if classes.contains(&&Class::Extern) && !outermost {
            declared.ty = CType::Other("a variable that a block declares `extern`", None);
        }
        let is_static = outermost || classes.iter().any(|class| [Class::Static, Class::Extern].contains(class));
        if is_static
            && let (true, Some(_), Some(Node { node: Initializer::Expression(value), .. })) =
                (declared.is_const, declared.ty.scalar().filter(|&ty| ty != Type::Ptr), initializer)
            && let Some(constant) = self.whole(value, declared.ty.clone()).as_constant()
        {
            return self.bind(name, Symbol::Constant(constant), span.start);
        }
        let object = match self.scopes.object(name).filter(|_| outermost) {
            Some(again) => {
                let known = &mut self.objects[again.0].ty;
                if matches!(known, CType::Array(_, Extent::Unknown)) || matches!(declared.ty, CType::Other(..)) {
                    *known = declared.ty;
                }
                again
            }
            _ => self.add_object(name, declared.ty, if is_static { Storage::Static } else { Storage::Local }),
        };
        self.bind(name, Symbol::Object(object), span.start);
        self.pending.push(Expr::declare(object));
        if let Some(initializer) = initializer.filter(|_| !is_static) {
            let effect = self.initializer(object, initializer);
            self.pending.push(effect);
        }
    }
}
