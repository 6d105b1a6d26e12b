//! Expressions.

use super::{Home, Lowerer};
use crate::arith::{BinaryOp, Type, UnaryOp};
use crate::frontend::c::tree::{Assignment, Expr, ExprKind, ObjectId, Place, Storage};
use crate::ssa::{NoWrap, Op, Provenance, ValueId};

impl Lowerer<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> ValueId {
        let ty = expr.ty.scalar();
        if !self.scratch.is_empty()
            && let Some(value) = self.scratch_value(expr)
        {
            return value;
        }
        let op = match &expr.kind {
            ExprKind::Constant(constant) => return self.function.constant(*constant),
            ExprKind::String => return self.function.add_value(Op::External(Provenance::Unknown), ty),
            ExprKind::Current => return *self.current.last().expect("an update is under way"),
            ExprKind::Read(place) => {
                let home = self.place(place);
                let value = self.read(home, ty);
                if let (Place::At(_), Home::Memory(_)) = (place, home) {
                    self.function[value].host = self.spelling(place);
                }
                return value;
            }
            ExprKind::Address(place) => match self.place(place) {
                Home::Memory(address) => return address,
                _ => unreachable!("an object whose address is taken is in memory"),
            },
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand);
                return self.unary(*op, operand);
            }
            ExprKind::Binary(op, operands) => {
                let [left, right] = self.values(operands);
                self.binary(*op, left, right, operands[0].ty.scalar())
            }
            ExprKind::Abs(operand) => {
                let operand = self.value(operand);
                let negated = self.unary(UnaryOp::Neg, operand);
                self.binary(BinaryOp::Max, operand, negated, ty)
            }
            ExprKind::Convert(operand) => Op::Convert(self.value(operand)),
            ExprKind::Select(operands) => {
                let condition = self.value(&operands[0]);
                let arms =
                    self.diamond(condition, |lowerer, holds| lowerer.value(&operands[if holds { 1 } else { 2 }]));
                if ty.is_none() {
                    return condition;
                }
                Op::Phi(arms.to_vec())
            }
            ExprKind::Math(function, arguments) => Op::Math(*function, self.list(arguments)),
            ExprKind::Offset(operands) => {
                let [base, index, stride] = self.values(operands);
                Op::Offset { base, index, stride, in_bounds: true }
            }
            ExprKind::Member(record, offset, _) => {
                let [index, stride] = [*offset, 1].map(|n| self.integer(Type::I64, n.into()));
                Op::Offset { base: self.value(record), index, stride, in_bounds: true }
            }
            ExprKind::Assign(place, value, how) => return self.assign(place, value, *how),
            ExprKind::Sequence(parts) | ExprKind::Aggregate(parts) => {
                return self.list(parts).pop().unwrap_or_else(|| self.undefined(None));
            }
            ExprKind::Block(statements, value) => {
                let outer = std::mem::replace(&mut self.in_expression, true);
                self.block(statements, usize::MAX);
                self.in_expression = outer;
                return self.value(value);
            }
            ExprKind::Inline(helper, arguments) if self.inlines(helper) => {
                let arguments = self.list(arguments);
                return self.inline(helper, arguments, ty);
            }
            ExprKind::Declare(object) => {
                self.declare(*object);
                return self.undefined(None);
            }
            ExprKind::Fill(operands) | ExprKind::Copy(operands, _) => {
                let [to, from, bytes] = self.values(operands);
                let op = match expr.kind {
                    ExprKind::Copy(_, may_overlap) => Op::Copy { to, from, bytes, may_overlap },
                    _ => Op::Fill { address: to, byte: from, bytes },
                };
                self.emit(op, None);
                return to;
            }
            ExprKind::Inline(helper, arguments) => return self.call(&helper.name, arguments, ty),
            ExprKind::Call(name, arguments) => return self.call(name, arguments, ty),
            ExprKind::Opaque { fault, uses, assigns } => {
                let result = self.opaque(&fault.to_string(), uses, assigns, ty);
                self.share_counters();
                return result;
            }
        };
        self.emit(op, ty)
    }

    /// How the source spells a variable or a chain of its members. The text only names a parameter or an array.
    fn spelling(&self, place: &Place) -> Option<String> {
        let pointer = match place {
            Place::Object(object) => return Some(self.typer.objects[object.0].name.clone()),
            Place::At(pointer) => pointer,
        };
        let ExprKind::Member(record, _, member) = &pointer.kind else { return None };
        match &record.kind {
            ExprKind::Read(place) => Some(format!("{}->{member}", self.spelling(place)?)),
            ExprKind::Address(place) => Some(format!("{}.{member}", self.spelling(place)?)),
            _ => None,
        }
    }

    fn values<const N: usize>(&mut self, operands: &[Expr; N]) -> [ValueId; N] {
        operands.each_ref().map(|operand| self.value(operand))
    }

    pub(super) fn list(&mut self, operands: &[Expr]) -> Vec<ValueId> {
        operands.iter().map(|operand| self.value(operand)).collect()
    }

    pub(super) fn undefined(&mut self, ty: Option<Type>) -> ValueId {
        self.function.add_value(Op::Undefined, ty)
    }

    /// The negation of a signed integer is a subtraction, which can say that it does not wrap.
    fn unary(&mut self, op: UnaryOp, operand: ValueId) -> ValueId {
        let ty = self.function[operand].ty;
        let op = match ty.filter(|ty| op == UnaryOp::Neg && ty.is_signed()) {
            Some(signed) => {
                let zero = self.integer(signed, 0);
                self.binary(BinaryOp::Sub, zero, operand, ty)
            }
            None => Op::Unary(op, operand),
        };
        self.emit(op, ty)
    }

    /// Emits a comparison or a logical operation.
    pub(super) fn test(&mut self, op: BinaryOp, left: ValueId, right: ValueId) -> ValueId {
        self.emit(self.binary(op, left, right, None), Some(Type::Bool))
    }

    /// An operation on `operands` of some type, with the promise that it does not wrap if C makes that.
    pub(super) fn binary(&self, op: BinaryOp, left: ValueId, right: ValueId, operands: Option<Type>) -> Op {
        let overflows =
            matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) && operands.is_some_and(Type::is_signed);
        let signed = overflows && !self.typer.environment.semantics().wraps;
        Op::Binary(op, NoWrap { signed, unsigned: false }, left, right)
    }

    pub(super) fn opaque(&mut self, what: &str, uses: &[ObjectId], assigns: &[ObjectId], ty: Option<Type>) -> ValueId {
        let operand = |&object: &ObjectId| match self.home(object) {
            Home::Memory(address) => address,
            home => self.read(home, self.typer.objects[object.0].ty.scalar()),
        };
        let op =
            Op::Opaque { what: what.to_owned(), operands: uses.iter().map(operand).collect(), touches_memory: true };
        let result = self.emit(op.clone(), ty);
        for &object in assigns {
            if let Home::Variable(variable) = self.home(object) {
                let changed = self.emit(op.clone(), Some(self.function[variable].ty));
                self.emit(Op::Set(variable, changed), None);
            }
        }
        result
    }

    /// Lets code outside the function read and change the globals that are treated as variables.
    pub(super) fn share_counters(&mut self) {
        if !self.counters.is_empty() {
            let counters = self.counters.clone();
            self.opaque("code that may use a global loop counter", &counters, &counters, None);
        }
    }

    fn assign(&mut self, place: &Place, value: &Expr, how: Assignment) -> ValueId {
        let ty = value.ty.scalar();
        if let Place::Object(object) = place
            && self.typer.objects[object.0].storage == Storage::Temporary
        {
            let length = self.value(value);
            self.homes[object.0] = Some(Home::Value(length));
            return length;
        }
        let home = self.place(place);
        let old = (how != Assignment::Plain).then(|| self.read(home, ty));
        self.current.extend(old);
        let new = self.value(value);
        self.current.truncate(self.current.len() - usize::from(old.is_some()));
        self.write(home, new);
        old.filter(|_| how == Assignment::PostUpdate).unwrap_or(new)
    }
}
