//! Expressions and the places that they name.

use lang_c::ast::{self, BinaryOperator, Expression, MemberOperator, UnaryOperator};
use lang_c::span::Node;

use super::operators::{convert, select, unary};
use super::{Symbol, Typed, Typer, literals};
use crate::arith::{BinaryOp, Type, UnaryOp};
use crate::frontend::c::syntax::OMITTED;
use crate::frontend::c::tree::{Assignment, Expr, ExprKind, Fault, Place};
use crate::frontend::c::types::{self, CType};

/// The operation behind an operator, and whether the operator also assigns.
pub(super) fn meaning(operator: &BinaryOperator) -> (Option<BinaryOp>, bool) {
    use {BinaryOp::*, BinaryOperator::*};
    let (op, assigning) = match operator {
        Index | LogicalAnd | LogicalOr | Assign => return (None, *operator == Assign),
        Less => (Lt, None),
        Greater => (Gt, None),
        LessOrEqual => (Le, None),
        GreaterOrEqual => (Ge, None),
        Equals => (Eq, None),
        NotEquals => (Ne, None),
        Multiply | AssignMultiply => (Mul, Some(AssignMultiply)),
        Divide | AssignDivide => (Div, Some(AssignDivide)),
        Modulo | AssignModulo => (Rem, Some(AssignModulo)),
        Plus | AssignPlus => (Add, Some(AssignPlus)),
        Minus | AssignMinus => (Sub, Some(AssignMinus)),
        ShiftLeft | AssignShiftLeft => (Shl, Some(AssignShiftLeft)),
        ShiftRight | AssignShiftRight => (Shr, Some(AssignShiftRight)),
        BitwiseAnd | AssignBitwiseAnd => (And, Some(AssignBitwiseAnd)),
        BitwiseXor | AssignBitwiseXor => (Xor, Some(AssignBitwiseXor)),
        BitwiseOr | AssignBitwiseOr => (Or, Some(AssignBitwiseOr)),
    };
    (Some(op), assigning.as_ref() == Some(operator))
}

fn string() -> Expr {
    Expr::new(ExprKind::String, CType::Other("a string", None).pointer())
}

impl Typer<'_> {
    /// The value of an expression; an array gives a pointer to its first element.
    pub(super) fn value(&mut self, expression: &Node<Expression>) -> Typed {
        if let Some((place, ty)) = self.place(expression)? {
            return self.read(place, ty);
        }
        match &expression.node {
            Expression::Identifier(name) => match self.scopes.get(&name.node.name) {
                Some(Symbol::Constant(constant)) => Ok(Expr::constant(*constant)),
                Some(Symbol::Function(_)) => Err("a pointer to a function".into()),
                None if ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"].contains(&name.node.name.as_str()) => {
                    Ok(string())
                }
                _ => Err(Fault::Unknown(name.node.name.clone())),
            },
            Expression::Constant(literal) => self.constant(&literal.node),
            Expression::UnaryOperator(operation) => self.unary_operator(&operation.node),
            Expression::BinaryOperator(operation) => self.binary_operator(&operation.node),
            Expression::Conditional(choice) => {
                let (mut condition, mut effects) = (self.value(&choice.node.condition)?, Vec::new());
                let is_omitted = matches!(&choice.node.then_expression.node, Expression::Call(call)
                    if matches!(&call.node.callee.node, Expression::Identifier(name) if name.node.name == OMITTED));
                let then = if is_omitted && condition.ty.scalar().is_some() {
                    condition = self.kept(condition, &mut effects);
                    condition.clone()
                } else {
                    self.value(&choice.node.then_expression)?
                };
                let otherwise = self.value(&choice.node.else_expression)?;
                Ok(self.choose(condition, then, otherwise)?.after(effects))
            }
            Expression::Comma(parts) => {
                let mut parts: Vec<Expr> = parts.iter().map(|part| self.value(part)).collect::<Typed<_>>()?;
                Ok(parts.pop().unwrap_or_else(Expr::void).after(parts))
            }
            Expression::Cast(cast) => self.cast_operator(&cast.node),
            Expression::SizeOfTy(of) => {
                let (ty, effects) = self.with_effects(|typer| typer.type_name(&of.node.0.node));
                Ok(convert(self.size(&ty)?, Type::U64).after(effects))
            }
            Expression::SizeOfVal(of) => {
                let ty = self.type_of(&of.node.0)?;
                Ok(convert(self.size(&ty)?, Type::U64))
            }
            Expression::Call(call) => self.call(call),
            Expression::Statement(block) => self.statement_expression(block),
            Expression::StringLiteral(_) => Ok(string()),
            Expression::CompoundLiteral(literal) => match self.type_name(&literal.node.type_name.node) {
                CType::Array(..) => Err("a compound literal that is an array".into()),
                ty => self.list_value(&ty, &literal.node.initializer_list),
            },
            Expression::Member(member) => {
                let record = self.value(&member.node.expression)?;
                self.project(record, &member.node.identifier.node.name)
            }
            Expression::GenericSelection(selection) => {
                self.selected(&selection.node).and_then(|chosen| self.value(chosen))
            }
            _ => Err("a built-in operator".into()),
        }
    }

    /// The type of an expression that is not evaluated.
    pub(super) fn type_of(&mut self, expression: &Node<Expression>) -> Typed<CType> {
        match self.place(expression)? {
            Some((Place::At(pointer), ty)) if !pointer.is_pure() && ty.layout(&self.records).is_none() => {
                Err("a side effect in the size of an array".into())
            }
            Some((_, ty)) => Ok(ty),
            None => match self.value(expression)? {
                value if value.ty == CType::of(Type::Bool) => Err("the type of a condition".into()),
                Expr { kind: ExprKind::String, .. } => Err("the type of a string".into()),
                value => Ok(value.ty),
            },
        }
    }

    /// The place that an expression names, and its type. If it is no lvalue, this is `None` and nothing has been typed.
    pub(super) fn place(&mut self, expression: &Node<Expression>) -> Typed<Option<(Place, CType)>> {
        let pointer = match &expression.node {
            Expression::Identifier(name) => {
                let object = self.scopes.object(&name.node.name);
                return Ok(object.map(|object| (Place::Object(object), self.objects[object.0].ty.clone())));
            }
            Expression::UnaryOperator(operation) if operation.node.operator.node == UnaryOperator::Indirection => {
                self.value(&operation.node.operand)?
            }
            Expression::BinaryOperator(operation) if operation.node.operator.node == BinaryOperator::Index => {
                let (left, right) = (self.value(&operation.node.lhs)?, self.value(&operation.node.rhs)?);
                if ![&left, &right].iter().any(|operand| matches!(operand.ty, CType::Pointer(_))) {
                    return Err(self.unsuitable(&left));
                }
                self.operate(BinaryOp::Add, left, right)?
            }
            Expression::Member(member) => match self.member(&member.node)? {
                Some(pointer) => pointer,
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        let CType::Pointer(ty) = pointer.ty.clone() else { return Err(self.unsuitable(&pointer)) };
        self.note_access(&pointer);
        Ok(Some((Place::At(Box::new(pointer)), (*ty).clone())))
    }

    fn required_place(&mut self, expression: &Node<Expression>) -> Typed<(Place, CType)> {
        match self.place(expression)? {
            Some(place) => Ok(place),
            None => self.value(expression).and(Err("a value where a variable is needed".into())),
        }
    }

    /// A pointer to a member, unless the struct is only a value.
    fn member(&mut self, member: &ast::MemberExpression) -> Typed<Option<Expr>> {
        let pointer = match member.operator.node {
            MemberOperator::Indirect => self.value(&member.expression)?,
            MemberOperator::Direct => match self.place(&member.expression)? {
                Some((place, ty)) => Expr::new(ExprKind::Address(place), ty.pointer()),
                None => return Ok(None),
            },
        };
        let name = &member.identifier.node.name;
        let found = match &pointer.ty {
            CType::Pointer(target) => match **target {
                CType::Record(record) => {
                    self.used_members.insert((record, name.clone()));
                    self.records[record].members.get(name).cloned()
                }
                CType::Other(what, _) => return Err(what.into()),
                _ => None,
            },
            _ => return Err(self.unsuitable(&pointer)),
        };
        let (bytes, ty) =
            found.ok_or(Fault::Other(format!("the member `{name}`, which is in a union or has a special layout,")))?;
        Ok(Some(Expr::new(ExprKind::Member(Box::new(pointer), bytes, name.clone()), ty.pointer())))
    }

    /// A pointer to `target` with the address of `place`.
    pub(super) fn address(&mut self, place: Place, target: CType) -> Expr {
        if let Some((object, _)) = place.holder() {
            self.objects[object.0].addressed = true;
        }
        Expr::new(ExprKind::Address(place), target.pointer())
    }

    fn read(&mut self, place: Place, ty: CType) -> Typed {
        match ty {
            CType::Array(element, _) => Ok(self.address(place, (*element).clone())),
            CType::Arithmetic(_) | CType::Pointer(_) => Ok(Expr::new(ExprKind::Read(place), ty)),
            CType::Other(what, _) => Err(what.into()),
            CType::Record(_) | CType::Complex(_) => self.load(place, &ty),
            _ => Err("a value of type `void`, or a function".into()),
        }
    }

    fn cast_operator(&mut self, cast: &ast::CastExpression) -> Typed {
        let (ty, effects) = self.with_effects(|typer| typer.type_name(&cast.type_name.node));
        let spelled = match &cast.expression.node {
            Expression::Constant(literal) if ty == CType::of(Type::F64) => literals::spelled_double(&literal.node),
            _ => None,
        };
        let value = spelled.map_or_else(|| self.value(&cast.expression), |double| Ok(Expr::constant(double)))?;
        Ok(self.cast(value, &ty)?.after(effects))
    }

    fn unary_operator(&mut self, operation: &ast::UnaryOperatorExpression) -> Typed {
        use UnaryOperator::*;
        let operand = &operation.operand;
        let (op, assignment) = match operation.operator.node {
            PreIncrement => (BinaryOp::Add, Assignment::Update),
            PreDecrement => (BinaryOp::Sub, Assignment::Update),
            PostIncrement => (BinaryOp::Add, Assignment::PostUpdate),
            PostDecrement => (BinaryOp::Sub, Assignment::PostUpdate),
            Address => return self.required_place(operand).map(|(place, ty)| self.address(place, ty)),
            Negate => return Ok(unary(UnaryOp::Not, self.value(operand).and_then(|value| self.boolean(value))?)),
            ref operator => {
                let value = self.value(operand)?;
                if let CType::Complex(part) = value.ty {
                    return if *operator == Plus {
                        Ok(value)
                    } else {
                        self.negate_complex(value, part, *operator == Minus)
                    };
                }
                let ty = if *operator == Complement { self.integral(&value) } else { self.arithmetic(&value) }?;
                let value = convert(value, types::promoted(ty));
                return Ok(match operator {
                    Minus => unary(UnaryOp::Neg, value),
                    Complement => unary(UnaryOp::Not, value),
                    _ => value,
                });
            }
        };
        let target = self.required_place(operand)?;
        self.assign(target, Some(op), Expr::integer(Type::I32, 1), assignment)
    }

    fn binary_operator(&mut self, operation: &ast::BinaryOperatorExpression) -> Typed {
        let (op, assigns) = meaning(&operation.operator.node);
        if assigns {
            let target = self.required_place(&operation.lhs)?;
            let value = self.value(&operation.rhs)?;
            return self.assign(target, op, value, op.map_or(Assignment::Plain, |_| Assignment::Update));
        }
        let (left, right) = (self.value(&operation.lhs)?, self.value(&operation.rhs)?);
        let Some(op) = op else {
            let (left, right) = (self.boolean(left)?, self.boolean(right)?);
            return Ok(match operation.operator.node {
                BinaryOperator::LogicalAnd => select(left, right, Expr::constant(false.into())),
                _ => select(left, Expr::constant(true.into()), right),
            });
        };
        self.operate(op, left, right)
    }

    fn assign(&mut self, (place, ty): (Place, CType), op: Option<BinaryOp>, mut value: Expr, how: Assignment) -> Typed {
        let mut effects = Vec::new();
        match (&place, op) {
            (Place::At(pointer), None) => self.independent([&**pointer, &value])?,
            // Both compilers evaluate the right side first, and a call there may change the place.
            (_, Some(_)) if !value.is_pure() && value.ty.scalar().is_some() => value = self.kept(value, &mut effects),
            _ => {}
        }
        if ty.is_aggregate() || value.ty.is_aggregate() && op.is_some() {
            return self.assign_parts((place, ty), op, value, how).map(|assignment| assignment.after(effects));
        } else if ty.scalar().is_none() {
            return self.read(place, ty).and_then(|decayed| Err(self.unsuitable(&decayed)));
        }
        let value = match op {
            Some(op) => self.operate(op, Expr::new(ExprKind::Current, ty.clone()), value)?,
            None => value,
        };
        Ok(Expr::new(ExprKind::Assign(place, Box::new(self.cast(value, &ty)?), how), ty).after(effects))
    }

    /// An assignment to a struct or a complex number.
    fn assign_parts(
        &mut self,
        (place, ty): (Place, CType),
        op: Option<BinaryOp>,
        value: Expr,
        how: Assignment,
    ) -> Typed {
        let Some(op) = op else { return self.cast(value, &ty).and_then(|value| self.store(place, value)) };
        if how == Assignment::PostUpdate || !matches!(ty, CType::Complex(_)) {
            return Err("this kind of update of a complex number".into());
        }
        let (mut effects, own) = (Vec::new(), value.ty.clone());
        let mut scalars = self.scalars(value, &mut effects)?;
        let value = if own.is_aggregate() { Expr::new(ExprKind::Aggregate(scalars), own) } else { scalars.remove(0) };
        let place = self.pinned(place, &mut effects);
        let old = self.load(place.clone(), &ty)?;
        let new = self.operate(op, old, value).and_then(|new| self.cast(new, &ty))?;
        Ok(self.store(place, new)?.after(effects))
    }
}
