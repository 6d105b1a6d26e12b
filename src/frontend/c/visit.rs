//! Walks over the typed tree. None enters the body of a helper.

use super::tree::{Expr, ExprKind, Place, Stmt, StmtKind};

impl Expr {
    /// Calls `each` on it and on every expression in it.
    pub fn visit<'t>(&'t self, each: &mut dyn FnMut(&'t Expr)) {
        use ExprKind::*;
        each(self);
        if let Read(Place::At(pointer)) | Address(Place::At(pointer)) | Assign(Place::At(pointer), ..) = &self.kind {
            pointer.visit(each);
        }
        let operands: &[Expr] = match &self.kind {
            Unary(_, inner) | Abs(inner) | Convert(inner) | Member(inner, ..) | Assign(_, inner, _) => {
                std::slice::from_ref(inner)
            }
            Binary(_, operands) => &operands[..],
            Select(operands) | Offset(operands) | Fill(operands) | Copy(operands, _) => &operands[..],
            Math(_, all) | Sequence(all) | Aggregate(all) | Inline(_, all) | Call(_, all) => all,
            Block(statements, value) => {
                statements.iter().for_each(|statement| statement.visit(each));
                std::slice::from_ref(value)
            }
            Constant(_) | String | Read(_) | Address(_) | Current | Declare(_) | Opaque { .. } => &[],
        };
        operands.iter().for_each(|operand| operand.visit(each));
    }
}

impl Stmt {
    /// Calls `each` on every expression in it.
    pub fn visit<'t>(&'t self, each: &mut dyn FnMut(&'t Expr)) {
        self.expressions().into_iter().for_each(|expr| expr.visit(each));
        self.lists().into_iter().flatten().for_each(|inner| inner.visit(each));
    }

    /// The expressions that are directly inside it.
    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.kind {
            StmtKind::Declaration(effects, _) => effects.iter().collect(),
            StmtKind::Expr(own) | StmtKind::If(own, ..) | StmtKind::Switch(own, _) | StmtKind::Return(own) => vec![own],
            StmtKind::Loop(looped) => {
                looped.start.iter().chain([&looped.test, &looped.step]).chain(&looped.finish).collect()
            }
            StmtKind::Construct(before, _, after) => before.iter().chain([after]).collect(),
            _ => Vec::new(),
        }
    }

    /// The lists of statements that are directly inside it.
    pub fn lists(&self) -> Vec<&[Stmt]> {
        use std::slice::from_ref;
        match &self.kind {
            StmtKind::Block(statements) => vec![statements],
            StmtKind::If(_, then, otherwise) => {
                [Some(then), otherwise.as_ref()].into_iter().flatten().map(|s| from_ref(&**s)).collect()
            }
            StmtKind::Loop(looped) => vec![from_ref(&looped.body)],
            StmtKind::Switch(_, inner)
            | StmtKind::Case(_, inner)
            | StmtKind::Label(_, inner)
            | StmtKind::Construct(_, inner, _) => vec![from_ref(inner)],
            _ => Vec::new(),
        }
    }
}
