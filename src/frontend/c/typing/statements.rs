//! Statements and blocks.

use lang_c::ast::{BlockItem, Expression, ForInitializer, Label, Statement};
use lang_c::span::{Node, Span};
use lang_c::visit::Visit;

use super::operators::convert;
use super::{TAG_PREFIX, Typed, Typer};
use crate::arith::Type;
use crate::frontend::c::tree::{Case, Expr, ExprKind, Loop, Stmt, StmtKind};
use crate::frontend::c::types::{CType, promoted};

impl Typer<'_> {
    /// The positions of a piece of syntax among the tokens of its function or helper.
    pub(super) fn tokens(&self, span: Span) -> std::ops::Range<usize> {
        let parsed = self.helper.unwrap_or(self.function);
        parsed.token(span.start)..parsed.token(span.end)
    }

    pub(super) fn statement(&mut self, statement: &Node<Statement>) -> Stmt {
        let (tokens, outer) = (self.tokens(statement.span), std::mem::take(&mut self.has_writing_call));
        let kind = self.under(self.pragmas_before(tokens.start), statement);
        self.has_writing_call = outer;
        Stmt { kind, tokens }
    }

    pub(super) fn statement_kind(&mut self, statement: &Statement, span: &Span) -> StmtKind {
        self.loops += usize::from(matches!(statement, Statement::For(_) | Statement::While(_) | Statement::DoWhile(_)));
        match statement {
            Statement::Compound(items) => {
                let mut statements = self.items(items);
                statements.extend(self.standalone(self.tokens(*span).end.saturating_sub(1)));
                StmtKind::Block(statements)
            }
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
                self.note_step(&step);
                StmtKind::Loop(Loop::new(start, test, step, body))
            }
            Statement::While(Node { node: looped, .. }) => {
                let (test, body) = (self.condition(&looped.expression), self.statement(&looped.statement));
                StmtKind::Loop(Loop::new(Vec::new(), test, Expr::void(), body))
            }
            Statement::DoWhile(Node { node: looped, .. }) => {
                let (body, test) = (self.statement(&looped.statement), self.condition(&looped.expression));
                self.loops -= usize::from(test.as_integer() == Some(0));
                let mut looped = Loop::new(Vec::new(), test, Expr::void(), body);
                looped.tests_first = false;
                StmtKind::Loop(looped)
            }
            Statement::Switch(Node { node: switch, .. }) => {
                let value =
                    self.value(&switch.expression).and_then(|value| Ok((promoted(self.integral(&value)?), value)));
                let (ty, value) =
                    value.unwrap_or_else(|_| (Type::I64, self.whole(&switch.expression, CType::of(Type::I64))));
                self.frame.switches.push((self.tokens(*span).start, ty));
                let body = self.statement(&switch.statement);
                self.frame.switches.pop();
                StmtKind::Switch(convert(value, ty), Box::new(body))
            }
            Statement::Labeled(Node { node: labeled, .. }) => {
                let (position, case) = (self.tokens(*span).start, self.case(&labeled.label.node));
                let inner = Box::new(self.statement(&labeled.statement));
                if let Label::Identifier(label) = &labeled.label.node {
                    self.frame.labels.insert(label.node.name.clone(), position);
                    return StmtKind::Label(label.node.name.clone(), inner);
                }
                self.frame.cases.extend(self.frame.switches.last().map(|switch| (switch.0, position)));
                StmtKind::Case(case.unwrap_or(Case::Unknown), inner)
            }
            Statement::Goto(label) => {
                self.frame.gotos.push((self.tokens(*span).start, label.node.name.clone()));
                StmtKind::Goto(label.node.name.clone())
            }
            Statement::Continue => StmtKind::Continue,
            Statement::Break => StmtKind::Break,
            Statement::Return(None) => StmtKind::Return(Expr::void()),
            Statement::Return(Some(result)) => StmtKind::Return(match self.frame.result.clone() {
                Some(ty) if ty.is_aggregate() => {
                    let (variables, value) = (self.frame.results.clone(), self.value(result));
                    let effect =
                        value.and_then(|value| self.cast(value, &ty)).and_then(|value| self.scatter(value, &variables));
                    effect.unwrap_or_else(|_| {
                        self.unsupported_flow.get_or_insert((0, "a result that has no model"));
                        Expr::void()
                    })
                }
                ty => self.whole(result, ty.unwrap_or(CType::Void)),
            }),
            Statement::Asm(_) => StmtKind::Expr(
                self.opaque("inline assembly".into(), CType::Void, *span, |all| all.visit_statement(statement, span)),
            ),
        }
    }

    fn case(&mut self, label: &Label) -> Option<Case> {
        let ty = self.frame.switches.last()?.1;
        let mut constant = |value: &Node<Expression>| self.value(value).ok()?.as_constant()?.convert(ty);
        match label {
            Label::Case(value) => constant(value).map(|value| Case::Between(value, value)),
            Label::CaseRange(range) => Some(Case::Between(constant(&range.node.low)?, constant(&range.node.high)?)),
            _ => Some(Case::Default),
        }
    }

    fn items(&mut self, items: &[Node<BlockItem>]) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for item in items {
            let tokens = self.tokens(item.span);
            statements.extend(self.standalone(tokens.start));
            statements.push(match &item.node {
                BlockItem::Statement(statement) => self.statement(statement),
                BlockItem::StaticAssert(_) => Stmt { kind: StmtKind::Expr(Expr::void()), tokens },
                BlockItem::Declaration(declaration) => {
                    let known = self.scopes.declared(0).len();
                    let effects = self.declaration(&declaration.node);
                    let names = self.scopes.declared(known).map(|name| name.trim_start_matches(TAG_PREFIX).to_owned());
                    Stmt { kind: StmtKind::Declaration(effects, names.collect()), tokens }
                }
            });
        }
        statements
    }

    /// GNU's `({ statements; value; })`.
    pub(super) fn statement_expression(&mut self, block: &Node<Statement>) -> Typed {
        let Statement::Compound(items) = &block.node else { return Err("a statement expression".into()) };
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
