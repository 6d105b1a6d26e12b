//! Scratch that a block allocates and frees, as a local array.
//!
//! In `{ double *w = malloc(n * sizeof *w); if (!w) return -1; …; free(w); }` inside a loop, `w` points at an array of
//! `n` doubles that lives as long as the block. New code has storage of its own for it, and has tested that it got it.

use std::ops::Range;

use super::Lowerer;
use super::calls::EXITS;
use crate::arith::{BinaryOp, Type};
use crate::frontend::c::tree::{Assignment, Expr, ExprKind, ObjectId, Place, Stmt, StmtKind};
use crate::frontend::c::types::CType;
use crate::ssa::{Op, Provenance, ValueId};

/// A pointer to scratch, and the positions of the statements from its allocation to its `free`.
pub(super) type Scratch = (ObjectId, Range<usize>);

/// The pointer that an expression sets to new memory.
fn allocated(expr: &Expr) -> Option<ObjectId> {
    let ExprKind::Assign(Place::Object(pointer), value, Assignment::Plain) = &expr.kind else { return None };
    matches!(&value.kind, ExprKind::Call(name, sizes) if [("malloc", 1), ("calloc", 2)].contains(&(name, sizes.len())))
        .then_some(*pointer)
}

/// The pointer that an expression frees.
fn freed(expr: &Expr) -> Option<ObjectId> {
    match &expr.kind {
        ExprKind::Call(name, arguments) if name == "free" => match arguments[..] {
            [Expr { kind: ExprKind::Read(Place::Object(pointer)), .. }] => Some(pointer),
            _ => None,
        },
        _ => None,
    }
}

/// How many of the expressions in a statement are wanted.
fn count(statement: &Stmt, is_wanted: impl Fn(&Expr) -> bool) -> usize {
    let mut found = 0;
    statement.visit(&mut |expr| found += usize::from(is_wanted(expr)));
    found
}

/// Whether a statement is `free(pointer);`.
fn frees(statement: &Stmt, pointer: ObjectId) -> bool {
    matches!(&statement.kind, StmtKind::Expr(effect) if freed(effect.effect()) == Some(pointer))
}

/// The statements that have been entered since scratch was allocated, and that therefore catch jumps inside its life.
#[derive(Clone, Copy, Default)]
struct Entered {
    has_loop: bool,
    has_switch: bool,
}

/// Whether the scratch behind `pointer` is freed before each `break` or `continue` that leaves its life, and is not
/// freed on any path that goes on to the end of `statements`.
fn is_freed_on_exits(statements: &[Stmt], pointer: ObjectId, entered: Entered) -> bool {
    let leaves = |statement: &Stmt| match statement.kind {
        StmtKind::Continue => !entered.has_loop,
        StmtKind::Break => !entered.has_loop && !entered.has_switch,
        _ => false,
    };
    let is_freed = statements.iter().any(|statement| frees(statement, pointer));
    let ends = statements.last().is_some_and(|last| leaves(last) || is_final(last));
    (ends || !is_freed)
        && statements.iter().all(|statement| {
            let entered = match statement.kind {
                StmtKind::Goto(_) | StmtKind::Label(..) => return false,
                StmtKind::Case(..) if !entered.has_switch => return false,
                StmtKind::Loop(_) => Entered { has_loop: true, ..entered },
                StmtKind::Switch(..) => Entered { has_switch: true, ..entered },
                _ => entered,
            };
            let mut frees_inside = false;
            statement
                .expressions()
                .iter()
                .for_each(|own| own.visit(&mut |expr| frees_inside |= freed(expr) == Some(pointer)));
            (is_freed || !leaves(statement))
                && (frees(statement, pointer) || !frees_inside)
                && statement.lists().into_iter().all(|list| is_freed_on_exits(list, pointer, entered))
        })
}

/// Whether a statement ends the function or the program.
fn is_final(statement: &Stmt) -> bool {
    match &statement.kind {
        StmtKind::Block(statements) => statements.last().is_some_and(is_final),
        StmtKind::Expr(effect) => {
            matches!(&effect.effect().kind, ExprKind::Call(name, _) if EXITS.contains(&name.as_str()))
        }
        other => matches!(other, StmtKind::Return(_)),
    }
}

/// Whether a statement is an assertion, or an `if` without `else` whose body ends the function or the program.
pub(super) fn is_check(statement: &Stmt) -> bool {
    let StmtKind::If(_, then, None) = &statement.kind else {
        let is_assertion = |expr: &Expr| matches!(&expr.kind, ExprKind::Call(name, _) if name == "__assert_fail");
        return matches!(statement.kind, StmtKind::Expr(_)) && count(statement, is_assertion) == 1;
    };
    is_final(then)
}

impl Lowerer<'_> {
    /// The scratch of a block.
    pub(super) fn scratch_of(&self, statements: &[Stmt]) -> Vec<Scratch> {
        let is_replaced = ["malloc", "calloc", "free"].iter().any(|name| self.typer.environment.defines(name));
        let has_size = |ty: &CType| ty.layout(&self.typer.records).is_some_and(|layout| layout.size > 0);
        let mut found = Vec::new();
        for (first, statement) in statements.iter().enumerate().filter(|_| self.loops > 0 && !is_replaced) {
            let is_simple = matches!(statement.kind, StmtKind::Declaration(..) | StmtKind::Expr(_));
            for pointer in
                statement.expressions().into_iter().filter(|_| is_simple).filter_map(|own| allocated(own.effect()))
            {
                let Some(length) = statements[first..].iter().position(|later| frees(later, pointer)) else { continue };
                let (life, object) = (&statements[first..first + length], &self.typer.objects[pointer.0]);
                let sets = |expr: &Expr| match &expr.kind {
                    ExprKind::Assign(place, ..) => *place == Place::Object(pointer),
                    ExprKind::Opaque { assigns, .. } => assigns.contains(&pointer),
                    _ => false,
                };
                let ends = [first, first + length].map(|position| statements[position].tokens.start);
                let is_cut = |run: &super::Run| run.tokens.contains(&ends[0]) != run.tokens.contains(&ends[1]);
                if object.register().is_some()
                    && matches!(&object.ty, CType::Pointer(element) if has_size(element))
                    && life.iter().map(|statement| count(statement, sets)).sum::<usize>() == 1
                    && is_freed_on_exits(life, pointer, Entered::default())
                    && (self.returns.is_some() || !self.runs.iter().any(is_cut))
                {
                    found.push((pointer, first..first + length + 1));
                }
            }
        }
        found
    }

    /// The value of an expression that allocates, tests or frees scratch; `None` for any other.
    pub(super) fn scratch_value(&mut self, expr: &Expr) -> Option<ValueId> {
        let is_scratch = |pointer: &ObjectId| self.scratch.contains(pointer);
        match &expr.kind {
            ExprKind::Call(..) => freed(expr).filter(is_scratch).map(|_| self.undefined(None)),
            ExprKind::Assign(place, call, _) => {
                let pointer = allocated(expr).filter(is_scratch)?;
                let (address, home) = (self.allocate_scratch(pointer, call)?, self.place(place));
                self.write(home, address);
                Some(address)
            }
            ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), operands) if self.checks_scratch => {
                let is_null = |operand: &Expr| operand.as_constant().is_some_and(|constant| constant.bits() == 0);
                let is_read =
                    |operand: &Expr| matches!(&operand.kind, ExprKind::Read(Place::Object(p)) if is_scratch(p));
                (operands.iter().any(is_null) && operands.iter().any(is_read)).then_some(())?;
                // It is no constant, as the original can fail and the code around the region must expect that.
                let succeeded = self.function.add_value(Op::External(Provenance::Unknown), Some(Type::I32));
                self.function[succeeded].host = Some("1".to_owned());
                self.source.literals.push(succeeded);
                let zero = self.integer(Type::I32, 0);
                Some(self.test(*op, succeeded, zero))
            }
            _ => None,
        }
    }

    fn allocate_scratch(&mut self, pointer: ObjectId, call: &Expr) -> Option<ValueId> {
        let (ExprKind::Call(name, sizes), CType::Pointer(element)) = (&call.kind, &self.typer.objects[pointer.0].ty)
        else {
            return None;
        };
        let mut factors = Vec::new();
        sizes.iter().for_each(|size| add_factors(size, &mut factors));
        let size = i128::from(element.layout(&self.typer.records)?.size);
        let constant = factors.iter().filter_map(|factor| factor.as_integer()).fold(1_i128, i128::saturating_mul);
        let mut length = self.integer(Type::I64, if constant % size == 0 { constant / size } else { constant });
        for factor in factors.into_iter().filter(|factor| factor.as_integer().is_none()) {
            let factor = self.value(factor);
            let factor = self.emit(Op::Convert(factor), Some(Type::I64));
            length = self.emit(self.binary(BinaryOp::Mul, length, factor, Some(Type::I64)), Some(Type::I64));
        }
        let size_value = self.integer(Type::I64, size);
        if constant % size != 0 {
            length = self.emit(self.binary(BinaryOp::Div, length, size_value, None), Some(Type::I64));
        }
        let address = self.local_array(Some(length), element, false)?;
        // The host text only serves to name the array.
        self.function[address].host = Some(self.typer.objects[pointer.0].name.clone());
        if name == "calloc" {
            let bytes = self.emit(self.binary(BinaryOp::Mul, length, size_value, Some(Type::I64)), Some(Type::I64));
            let byte = self.integer(Type::U8, 0);
            self.emit(Op::Fill { address, byte, bytes }, None);
        }
        Some(address)
    }
}

/// Adds the factors of a size in bytes.
fn add_factors<'t>(size: &'t Expr, factors: &mut Vec<&'t Expr>) {
    let is_wide = size.ty.scalar().is_some_and(|ty| ty.is_integer() && ty.bytes() == 8);
    match &size.kind {
        ExprKind::Binary(BinaryOp::Mul, operands) if is_wide => {
            operands.iter().for_each(|own| add_factors(own, factors))
        }
        ExprKind::Convert(inner) if is_wide => add_factors(inner, factors),
        _ => factors.push(size),
    }
}
