//! Function definitions, and the calls of helpers.

use std::rc::Rc;

use indexmap::IndexMap;
use lang_c::ast::{self, DeclaratorKind, DerivedDeclarator, StorageClassSpecifier};
use lang_c::span::Node;

use super::declarators::{Declared, Specifiers};
use super::{Symbol, Typed, Typer};
use crate::arith::Type;
use crate::frontend::c::syntax::Parsed;
use crate::frontend::c::tree::{Definition, Effects, Expr, ExprKind, ObjectId, Place, Storage};
use crate::frontend::c::types::CType;

/// The function whose body is being typed. Positions count from its first token.
#[derive(Default)]
pub(super) struct Frame {
    /// The type that `return` converts to, if the result has a model.
    pub result: Option<CType>,
    /// See [`Definition::results`].
    pub results: Vec<ObjectId>,
    /// The position and the type of each `switch` that is open.
    pub switches: Vec<(usize, Type)>,
    /// From each `switch` to each of its cases.
    pub cases: Vec<(usize, usize)>,
    pub gotos: Vec<(usize, String)>,
    pub labels: IndexMap<String, usize>,
}

/// The names in the parentheses of an old-style definition.
fn listed_names(declarator: &ast::Declarator) -> &[Node<ast::Identifier>] {
    let own = declarator.derived.iter().find_map(|derived| match &derived.node {
        DerivedDeclarator::KRFunction(names) => Some(&names[..]),
        _ => None,
    });
    match &declarator.kind.node {
        DeclaratorKind::Declarator(inner) if !listed_names(&inner.node).is_empty() => listed_names(&inner.node),
        _ => own.unwrap_or_default(),
    }
}

impl<'a> Typer<'a> {
    /// Lets the body of a function stand in for its calls from now on. See [`Definition::first_token`].
    pub fn helper(&mut self, name: &str, parsed: &'a Parsed, first_token: Option<usize>) {
        let unsupported_flow = self.unsupported_flow.take();
        self.helper = Some(parsed);
        if let Some(definition) = self.definition(parsed).filter(|_| self.unsupported_flow.is_none()) {
            let (name, effects) = (name.to_owned(), self.effects(&definition));
            self.helpers.insert(name.clone(), Rc::new(Definition { name, effects, first_token, ..definition }));
        }
        (self.helper, self.unsupported_flow) = (None, unsupported_flow);
    }

    /// Types the function, once the declarations and the helpers that it names are known.
    pub fn function(&mut self) -> Option<Definition> {
        let definition = self.definition(self.function)?;
        self.promote_counters();
        Some(definition)
    }

    fn definition(&mut self, parsed: &Parsed) -> Option<Definition> {
        let ast::ExternalDeclaration::FunctionDefinition(Node { node: function, span }) = &parsed.declaration else {
            return None;
        };
        let base = self.base(&Specifiers::of_declaration(&function.specifiers));
        let declared = self.derive(base, Some(&function.declarator));
        let CType::Function(result) = &declared.ty else { return None };
        let (first, loops, result) = (self.objects.len(), self.loops, (**result).clone());
        let is_in_parts = self.helper.is_some() && result.is_aggregate();
        let results = if is_in_parts { self.variables("result", &result).ok()? } else { Vec::new() };
        self.frame = Frame {
            result: (is_in_parts || result.scalar().is_some()).then(|| result.clone()),
            results,
            ..Frame::default()
        };
        self.scoped(span.end, |typer| {
            let (declared, mut prologue) = typer.with_effects(|typer| typer.parameters(function, &declared));
            let mut parameters = Vec::new();
            for &parameter in &declared {
                let ty = typer.objects[parameter.0].ty.clone();
                if typer.helper.is_none() || ty.scalar().is_some() {
                    parameters.push(parameter);
                    continue;
                }
                let parts = typer.variables("argument", &ty).ok()?;
                prologue.push(Expr::declare(parameter));
                prologue.push(typer.store(Place::Object(parameter), typer.gather(&parts, &ty)).ok()?);
                parameters.extend(parts);
            }
            let body = typer.statement(&function.statement);
            let Frame { results, cases: mut jumps, gotos, labels, .. } = std::mem::take(&mut typer.frame);
            jumps.extend(gotos.iter().filter_map(|(from, label)| Some((*from, *labels.get(label)?))));
            jumps.sort_by_key(|jump| jump.1);
            Some(Definition {
                name: String::new(),
                signature: (declared.iter().map(|parameter| typer.objects[parameter.0].ty.clone()).collect(), result),
                parameters,
                results,
                effects: Effects::default(),
                has_loop: typer.loops > loops,
                jumps,
                first_token: None,
                prologue,
                body,
                objects: first..typer.objects.len(),
            })
        })
    }

    fn parameters(&mut self, function: &ast::FunctionDefinition, declared: &Declared) -> Vec<ObjectId> {
        let mut parameters = Vec::new();
        for Node { node: parameter, .. } in declared.parameters {
            let specifiers = Specifiers::of_declaration(&parameter.specifiers);
            self.has_registers |= specifiers.storage.contains(&&StorageClassSpecifier::Register);
            let base = self.base(&specifiers);
            let mut declared = self.derive(base, parameter.declarator.as_ref());
            parameter.extensions.iter().for_each(|extension| self.extend(&mut declared, &extension.node));
            parameters.extend(self.parameter(declared));
        }
        parameters.extend(self.old_style_parameters(function));
        parameters
    }

    /// The parameters of an old-style definition, in the order of its list. Their declarations may come in any order.
    fn old_style_parameters(&mut self, function: &ast::FunctionDefinition) -> Vec<ObjectId> {
        for Node { node: declaration, .. } in &function.declarations {
            let base = self.base(&Specifiers::of_declaration(&declaration.specifiers));
            for declarator in &declaration.declarators {
                let declared = self.derive(base.clone(), Some(&declarator.node.declarator));
                self.parameter(declared);
            }
            self.has_registers = true;
        }
        let parameter = |name: &Node<ast::Identifier>| {
            if self.scopes.get_innermost(&name.node.name).is_some() {
                return self.scopes.object(&name.node.name);
            }
            // A parameter that has no declaration is an `int`.
            let declared = Declared { name: Some(name), ..self.base(&Specifiers::default()) };
            self.parameter(declared)
        };
        listed_names(&function.declarator.node).iter().filter_map(parameter).collect()
    }

    fn parameter(&mut self, declared: Declared) -> Option<ObjectId> {
        let ty = match declared.ty {
            CType::Array(element, _) => CType::Pointer(element),
            ty @ CType::Function(_) => ty.pointer(),
            ty => ty,
        };
        let Node { node: name, span } = declared.name?;
        let object = self.add_object(&name.name, ty, Storage::Parameter { restrict: declared.is_restrict });
        self.bind(&name.name, Symbol::Object(object), span.start);
        Some(object)
    }

    /// A call of a helper, with as many arguments as it takes.
    pub(super) fn inline(&mut self, helper: &Rc<Definition>, arguments: Vec<Expr>) -> Typed {
        let (mut effects, mut scalars, (types, result)) = (Vec::new(), Vec::new(), &helper.signature);
        for (argument, ty) in arguments.into_iter().zip(types) {
            let argument = self.cast(argument, ty)?;
            scalars.extend(if ty.is_aggregate() { self.scalars(argument, &mut effects)? } else { vec![argument] });
        }
        self.has_writing_call |= !helper.effects.writes.is_empty();
        self.loops += usize::from(helper.has_loop);
        let call = ExprKind::Inline(helper.clone(), scalars);
        if !result.is_aggregate() {
            return Ok(Expr::new(call, result.clone()).after(effects));
        }
        effects.push(Expr::new(call, CType::Void));
        // The next call of the helper has variables of its own.
        let scalars = self.scalars(self.gather(&helper.results, result), &mut effects)?;
        Ok(Expr::new(ExprKind::Aggregate(scalars), result.clone()).after(effects))
    }
}
