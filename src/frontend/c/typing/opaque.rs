//! Code that has no model, summed up by what it may do to the function's variables.

use indexmap::IndexSet;
use lang_c::ast::{self, BinaryOperator, Expression, Statement, UnaryOperator};
use lang_c::span::{Node, Span};
use lang_c::visit::{self, Visit};

use super::Typer;
use super::calls::returns_twice;
use super::expressions::meaning;
use crate::frontend::c::pragma::Pragma;
use crate::frontend::c::tree::{Expr, ExprKind, Fault, ObjectId};
use crate::frontend::c::types::CType;

/// The names in a piece of syntax. Scopes are ignored, which can only add to them.
#[derive(Default)]
pub(super) struct Mentions<'ast> {
    pub used: IndexSet<&'ast str>,
    pub assigned: IndexSet<&'ast str>,
    addressed: IndexSet<&'ast str>,
    /// How many loops and switches, inside the piece, are around what is being visited.
    enclosed: usize,
    /// Whether control may enter or leave it other than at its ends.
    jumps: bool,
}

impl<'ast> Mentions<'ast> {
    pub fn of(statement: &'ast Node<Statement>) -> Mentions<'ast> {
        let mut mentions = Mentions::default();
        mentions.visit_statement(&statement.node, &statement.span);
        mentions
    }

    /// Counts every word of some pragmas as used, which covers the variables in their clauses.
    pub fn add_pragmas(&mut self, pragmas: &'ast [Pragma]) {
        self.used.extend(pragmas.iter().flat_map(|pragma| &pragma.words).map(String::as_str));
    }
}

/// The names that an operand may stand for when it is assigned or its address is taken.
fn targets(operand: &Node<Expression>) -> IndexSet<&str> {
    let mut mentions = Mentions::default();
    match &operand.node {
        Expression::BinaryOperator(operation) if operation.node.operator.node == BinaryOperator::Index => {}
        Expression::UnaryOperator(operation) if operation.node.operator.node == UnaryOperator::Indirection => {}
        Expression::Member(_) => {}
        Expression::Identifier(name) => mentions.visit_identifier(&name.node, &name.span),
        _ => mentions.visit_expression(&operand.node, &operand.span),
    }
    mentions.used
}

impl<'ast> Visit<'ast> for Mentions<'ast> {
    fn visit_identifier(&mut self, identifier: &'ast ast::Identifier, _: &'ast Span) {
        self.used.insert(&identifier.name);
    }

    fn visit_unary_operator_expression(&mut self, operation: &'ast ast::UnaryOperatorExpression, span: &'ast Span) {
        use UnaryOperator::*;
        match operation.operator.node {
            Address => self.addressed.extend(targets(&operation.operand)),
            PreIncrement | PreDecrement | PostIncrement | PostDecrement => {
                self.assigned.extend(targets(&operation.operand));
            }
            _ => {}
        }
        visit::visit_unary_operator_expression(self, operation, span);
    }

    fn visit_binary_operator_expression(&mut self, operation: &'ast ast::BinaryOperatorExpression, span: &'ast Span) {
        if meaning(&operation.operator.node).1 {
            self.assigned.extend(targets(&operation.lhs));
        }
        visit::visit_binary_operator_expression(self, operation, span);
    }

    fn visit_call_expression(&mut self, call: &'ast ast::CallExpression, span: &'ast Span) {
        if let Expression::Identifier(callee) = &call.callee.node {
            self.jumps |= returns_twice(&callee.node.name);
        }
        visit::visit_call_expression(self, call, span);
    }

    fn visit_gnu_asm_operand(&mut self, operand: &'ast ast::GnuAsmOperand, span: &'ast Span) {
        self.addressed.extend(targets(&operand.variable_name));
        visit::visit_gnu_asm_operand(self, operand, span);
    }

    fn visit_statement(&mut self, statement: &'ast Statement, span: &'ast Span) {
        use Statement::*;
        self.jumps |= match statement {
            Goto(_) => true,
            Labeled(labeled) if matches!(labeled.node.label.node, ast::Label::Identifier(_)) => true,
            Labeled(_) | Break | Continue => self.enclosed == 0,
            _ => false,
        };
        let encloses = usize::from(matches!(statement, For(_) | While(_) | DoWhile(_) | Switch(_)));
        self.enclosed += encloses;
        visit::visit_statement(self, statement, span);
        self.enclosed -= encloses;
    }
}

/// Code that has no model, names no variable and gives any value of type `ty`. `what` describes it in remarks.
pub(super) fn unmodelled(what: &str, ty: CType) -> Expr {
    Expr::new(ExprKind::Opaque { fault: what.into(), uses: Vec::new(), assigns: Vec::new() }, ty)
}

impl Typer<'_> {
    /// Stands in for the syntax at `span` that `visit` visits, and gives any value of type `ty`.
    pub(super) fn opaque<'ast>(
        &mut self,
        fault: Fault,
        ty: CType,
        span: Span,
        visit: impl FnOnce(&mut Mentions<'ast>),
    ) -> Expr {
        let mut mentions = Mentions::default();
        visit(&mut mentions);
        if mentions.jumps {
            self.unsupported_flow
                .get_or_insert((self.token(span.start), "`setjmp`, or a jump out of code that has no model"));
        }
        let [uses, assigns, addressed] = [mentions.used, mentions.assigned, mentions.addressed]
            .map(|names| names.into_iter().filter_map(|name| self.scopes.object(name)).collect::<Vec<ObjectId>>());
        let in_parts = uses.iter().filter(|object| self.objects[object.0].ty.is_aggregate()).copied();
        let addressed: Vec<_> = in_parts.chain(addressed).collect();
        addressed.iter().for_each(|object| self.objects[object.0].addressed = true);
        Expr::new(ExprKind::Opaque { fault, uses, assigns }, ty)
    }

    /// The value of a whole expression as a `ty`, which is a scalar or void.
    pub(super) fn whole(&mut self, expression: &Node<Expression>, ty: CType) -> Expr {
        self.value(expression).and_then(|value| self.cast(value, &ty)).unwrap_or_else(|fault| {
            let Node { node, span } = expression;
            self.opaque(fault, ty, *span, |mentions| mentions.visit_expression(node, span))
        })
    }
}
