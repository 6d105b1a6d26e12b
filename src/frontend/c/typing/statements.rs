//! Statements and blocks.

use lang_c::ast::{self, BlockItem, Expression, ForInitializer, Label, Statement};
use lang_c::span::{Node, Span};
use lang_c::visit::Visit;

use super::Typer;
use crate::arith::Type;
use crate::frontend::c::tree::{Expr, ExprKind, Loop, Stmt, StmtKind};
use crate::frontend::c::types::CType;

impl Typer<'_> {
    fn tokens(&self, span: Span) -> std::ops::Range<usize> {
        self.token(span.start)..self.token(span.end)
    }

    pub(super) fn statement(&mut self, Node { node, span }: &Node<Statement>) -> Stmt {
        let tokens = self.tokens(*span);
        let kind = match self.environment.parallel_pragma(tokens.clone()).filter(|_| self.helper.is_none()) {
            Some(words) => {
                StmtKind::Expr(self.opaque("an OpenMP or OpenACC pragma".into(), CType::Void, *span, |mentions| {
                    mentions.used.extend(words.iter().map(String::as_str));
                    mentions.visit_statement(node, span);
                }))
            }
            None => self.scoped(span.end, |typer| typer.statement_kind(node, span)),
        };
        Stmt { kind, tokens }
    }

    fn statement_kind(&mut self, statement: &Statement, span: &Span) -> StmtKind {
        match statement {
            Statement::Compound(items) => StmtKind::Block(self.items(items)),
            Statement::Expression(expression) => StmtKind::Expr(self.effect(expression.as_deref())),
            Statement::If(Node { node: choice, .. }) => StmtKind::If(
                self.condition(&choice.condition),
                Box::new(self.statement(&choice.then_statement)),
                choice.else_statement.as_ref().map(|otherwise| Box::new(self.statement(otherwise))),
            ),
            Statement::For(Node { node: looped, .. }) => {
                let start = match &looped.initializer.node {
                    ForInitializer::Expression(start) => vec![self.effect(Some(start))],
                    ForInitializer::Declaration(start) => self.declaration(&start.node),
                    ForInitializer::Empty | ForInitializer::StaticAssert(_) => Vec::new(),
                };
                let test = looped.condition.as_ref().map_or(Expr::constant(true.into()), |test| self.condition(test));
                let (step, body) = (self.effect(looped.step.as_deref()), self.statement(&looped.statement));
                self.stepped(&step);
                StmtKind::Loop(Box::new(Loop { start, test, tests_first: true, step, body }))
            }
            Statement::While(Node { node: looped, .. }) => {
                let (test, body) = (self.condition(&looped.expression), self.statement(&looped.statement));
                StmtKind::Loop(Box::new(Loop { start: Vec::new(), test, tests_first: true, step: Expr::void(), body }))
            }
            Statement::DoWhile(Node { node: looped, .. }) => {
                let (body, test) = (self.statement(&looped.statement), self.condition(&looped.expression));
                StmtKind::Loop(Box::new(Loop { start: Vec::new(), test, tests_first: false, step: Expr::void(), body }))
            }
            Statement::Switch(Node { node: switch, .. }) => StmtKind::Switch(
                self.whole(&switch.expression, CType::of(Type::I64)),
                Box::new(self.statement(&switch.statement)),
            ),
            Statement::Labeled(Node { node: labeled, .. }) => {
                self.labels.push(self.token(span.start));
                let inner = Box::new(self.statement(&labeled.statement));
                match &labeled.label.node {
                    Label::Identifier(label) => StmtKind::Label(label.node.name.clone(), inner),
                    _ => StmtKind::Case(inner),
                }
            }
            Statement::Goto(label) => StmtKind::Goto(label.node.name.clone()),
            Statement::Continue => StmtKind::Continue,
            Statement::Break => StmtKind::Break,
            Statement::Return(None) => StmtKind::Return(Expr::void()),
            Statement::Return(Some(result)) => {
                let ty = if self.result.scalar().is_some() { self.result.clone() } else { CType::Void };
                StmtKind::Return(self.whole(result, ty))
            }
            Statement::Asm(_) => StmtKind::Expr(
                self.opaque("inline assembly".into(), CType::Void, *span, |all| all.visit_statement(statement, span)),
            ),
        }
    }

    fn items(&mut self, items: &[Node<BlockItem>]) -> Vec<Stmt> {
        let typed = |item: &Node<BlockItem>| match &item.node {
            BlockItem::Statement(statement) => self.statement(statement),
            BlockItem::StaticAssert(_) => Stmt { kind: StmtKind::Expr(Expr::void()), tokens: self.tokens(item.span) },
            BlockItem::Declaration(declaration) => {
                let known = self.scopes.declared(0).len();
                let effects = self.declaration(&declaration.node);
                let names = self.scopes.declared(known).map(|name| name.trim_start_matches("tag ").to_owned());
                Stmt { kind: StmtKind::Declaration(effects, names.collect()), tokens: self.tokens(item.span) }
            }
        };
        items.iter().map(typed).collect()
    }

    /// GNU's `({ statements; value; })`.
    pub(super) fn statement_expression(&mut self, block: &Node<Statement>) -> super::Typed {
        let ast::Statement::Compound(items) = &block.node else { return Err("a statement expression".into()) };
        self.scoped(block.span.end, |typer| {
            let (statements, value) = match items.split_last() {
                Some((Node { node: BlockItem::Statement(last), .. }, first)) => match &last.node {
                    Statement::Expression(Some(value)) => (typer.items(first), typer.value(value)?),
                    Statement::Labeled(_) => return Err("a label in a statement expression".into()),
                    _ => (typer.items(items), Expr::void()),
                },
                _ => (typer.items(items), Expr::void()),
            };
            let ty = value.ty.clone();
            Ok(Expr::new(ExprKind::Block(statements, Box::new(value)), ty))
        })
    }

    fn condition(&mut self, expression: &Node<Expression>) -> Expr {
        self.whole(expression, CType::of(Type::Bool))
    }

    fn effect(&mut self, expression: Option<&Node<Expression>>) -> Expr {
        expression.map_or_else(Expr::void, |expression| self.whole(expression, CType::Void))
    }
}
