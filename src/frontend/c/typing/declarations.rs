//! Declarations of variables, parameters, types and functions, and their initializers.

use std::rc::Rc;

use lang_c::ast::{self, Initializer, StorageClassSpecifier as Class};
use lang_c::span::Node;

use super::declarators::{Declared, Specifiers};
use super::{Symbol, Typer};
use crate::arith::Type;
use crate::frontend::c::syntax::Parsed;
use crate::frontend::c::tree::{Definition, Expr, ExprKind, ObjectId, Storage};
use crate::frontend::c::types::{CType, Extent};

impl<'a> Typer<'a> {
    /// Lets the body of a function that has been declared stand in for later calls of it.
    pub fn helper(&mut self, name: &str, parsed: &'a Parsed) {
        let lost = self.lost.take();
        self.helper = Some(parsed);
        if let Some(definition) = self.definition().filter(|_| self.lost.is_none()) {
            self.helpers.insert(name.to_owned(), Rc::new(definition));
        }
        (self.helper, self.lost) = (None, lost);
    }

    /// Types the function, once the declarations that it names have been given to [`Typer::declaration`].
    pub fn definition(&mut self) -> Option<Definition> {
        let ast::ExternalDeclaration::FunctionDefinition(Node { node: function, span }) =
            &self.helper.unwrap_or(self.function).declaration
        else {
            return None;
        };
        let base = self.base(&Specifiers::of_declaration(&function.specifiers));
        let declared = self.derive(base, Some(&function.declarator));
        let CType::Function(result) = &declared.ty else { return None };
        self.result = (**result).clone();
        let first = self.objects.len();
        Some(self.scoped(span.end, |typer| {
            let (parameters, prologue) = typer.with_effects(|typer| {
                let mut parameters = Vec::new();
                for Node { node: parameter, .. } in declared.parameters {
                    let base = typer.base(&Specifiers::of_declaration(&parameter.specifiers));
                    let mut declared = typer.derive(base, parameter.declarator.as_ref());
                    parameter.extensions.iter().for_each(|extension| typer.extend(&mut declared, &extension.node));
                    parameters.extend(typer.parameter(declared));
                }
                for Node { node: old_style, .. } in &function.declarations {
                    let base = typer.base(&Specifiers::of_declaration(&old_style.specifiers));
                    for declarator in &old_style.declarators {
                        let declared = typer.derive(base.clone(), Some(&declarator.node.declarator));
                        parameters.extend(typer.parameter(declared));
                    }
                }
                parameters
            });
            let body = typer.statement(&function.statement);
            typer.promote_counters(first);
            Definition { parameters, prologue, body, objects: first..typer.objects.len() }
        }))
    }

    fn parameter(&mut self, declared: Declared) -> Option<ObjectId> {
        let ty = match declared.ty {
            CType::Array(element, _) => CType::Pointer(element),
            ty @ CType::Function(_) => ty.pointer(),
            ty => ty,
        };
        let Node { node: name, span } = declared.name?;
        let object = self.add_object(&name.name, ty, Storage::Parameter { restrict: declared.is_restrict });
        self.objects[object.0].has_const = declared.has_const;
        self.bind(&name.name, Symbol::Object(object), span.start);
        Some(object)
    }

    /// Declares its names in the current scope, and gives what it does when it is reached.
    pub fn declaration(&mut self, declaration: &ast::Declaration) -> Vec<Expr> {
        let specifiers = Specifiers::of_declaration(&declaration.specifiers);
        let declare_all = |typer: &mut Self| {
            let had_enumeration = typer.has_enumeration;
            let base = typer.base(&specifiers);
            // A list of constants alone has the same values whatever the size of its type.
            typer.has_enumeration &=
                had_enumeration || !declaration.declarators.is_empty() || base.ty.scalar().is_none();
            for Node { node: declarator, .. } in &declaration.declarators {
                let declared = typer.derive(base.clone(), Some(&declarator.declarator));
                typer.declare(declared, &specifiers.storage, declarator.initializer.as_ref());
            }
        };
        self.with_effects(declare_all).1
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
        let object = match self.scopes.get(name).filter(|_| outermost) {
            Some(&Symbol::Object(again)) => {
                let known = &mut self.objects[again.0].ty;
                if matches!(known, CType::Array(_, Extent::Unknown)) || matches!(declared.ty, CType::Other(..)) {
                    *known = declared.ty;
                }
                again
            }
            _ => self.add_object(name, declared.ty, if is_static { Storage::Static } else { Storage::Local }),
        };
        self.bind(name, Symbol::Object(object), span.start);
        self.objects[object.0].has_const = declared.has_const;
        self.pending.push(Expr::new(ExprKind::Declare(object), CType::Void));
        if let Some(initializer) = initializer.filter(|_| !is_static) {
            let effect = self.initializer(object, initializer);
            self.pending.push(effect);
        }
    }
}
