//! Operators on typed operands: C's conversions, pointer arithmetic, and folding.

use super::complex::common_complex;
use super::{Typed, Typer};
use crate::arith::{BinaryOp, Type, UnaryOp};
use crate::frontend::c::tree::{Expr, ExprKind, Fault};
use crate::frontend::c::types::{self, CType, Extent};

/// `left op right` on operands of one type.
pub(super) fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    if let Some(folded) = left.as_constant().zip(right.as_constant()).and_then(|(a, b)| a.binary(op, b)) {
        return Expr::constant(folded);
    }
    let ty = if op.is_comparison() { CType::of(Type::Bool) } else { left.ty.clone() };
    Expr::new(ExprKind::Binary(op, Box::new([left, right])), ty)
}

pub(super) fn unary(op: UnaryOp, operand: Expr) -> Expr {
    let ty = operand.ty.clone();
    match operand.as_constant() {
        Some(constant) => Expr::constant(constant.unary(op)),
        None => Expr::new(ExprKind::Unary(op, Box::new(operand)), ty),
    }
}

/// A scalar as a `to`.
pub(super) fn convert(value: Expr, to: Type) -> Expr {
    match value.scalar_type() {
        from if from == to => value,
        _ if to == Type::Bool => truth(value),
        _ => match value.as_constant().and_then(|constant| constant.convert(to)) {
            Some(constant) => Expr::constant(constant),
            None => Expr::new(ExprKind::Convert(Box::new(value)), CType::of(to)),
        },
    }
}

/// `value != 0`.
fn truth(value: Expr) -> Expr {
    let ty = value.scalar_type();
    match value.kind {
        ExprKind::Convert(inner) if inner.scalar_type() == Type::Bool => *inner,
        _ => binary(BinaryOp::Ne, value, Expr::integer(ty, 0)),
    }
}

/// `condition ? then : otherwise` on alternatives of one type.
pub(super) fn select(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    if let Some(known) = condition.as_constant() {
        return if known.is_true() { then } else { otherwise };
    }
    if let Some(op) = extremum(&condition, &then, &otherwise) {
        return binary(op, then, otherwise);
    }
    let ty = then.ty.clone();
    Expr::new(ExprKind::Select(Box::new([condition, then, otherwise])), ty)
}

/// Recognizes `a < b ? a : b` and its like, on integers.
fn extremum(condition: &Expr, then: &Expr, otherwise: &Expr) -> Option<BinaryOp> {
    let ExprKind::Binary(op, compared) = &condition.kind else { return None };
    let [smaller, larger] = match op {
        BinaryOp::Lt | BinaryOp::Le => [&compared[0], &compared[1]],
        BinaryOp::Gt | BinaryOp::Ge => [&compared[1], &compared[0]],
        _ => return None,
    };
    let op = match [then, otherwise] {
        taken if taken == [smaller, larger] => BinaryOp::Min,
        taken if taken == [larger, smaller] => BinaryOp::Max,
        _ => return None,
    };
    (then.scalar_type().is_integer() && condition.is_pure()).then_some(op)
}

/// `pointer + index * stride`, as a pointer to `element`.
pub(super) fn offset(pointer: Expr, index: Expr, stride: Expr, element: CType) -> Expr {
    Expr::new(ExprKind::Offset(Box::new([pointer, convert(index, Type::I64), stride])), element.pointer())
}

impl Expr {
    /// The type of an operand that is known to be a scalar.
    fn scalar_type(&self) -> Type {
        self.ty.scalar().unwrap_or(Type::Ptr)
    }
}

impl Typer<'_> {
    /// The fault of an operand that does not suit its operator.
    pub(super) fn unsuitable(&self, operand: &Expr) -> Fault {
        match (&operand.kind, &operand.ty) {
            (ExprKind::Opaque { fault, .. }, _) => fault.clone(),
            (ExprKind::Call(name, _), _) => Fault::call(name),
            (_, CType::Other(what, _)) => (*what).into(),
            _ => Fault::Operand(operand.root().map(|object| self.objects[object.0].name.clone())),
        }
    }

    pub(super) fn arithmetic(&self, operand: &Expr) -> Typed<Type> {
        if let CType::Arithmetic(ty) = operand.ty { Ok(ty) } else { Err(self.unsuitable(operand)) }
    }

    pub(super) fn integral(&self, operand: &Expr) -> Typed<Type> {
        Some(self.arithmetic(operand)?).filter(|ty| !ty.is_float()).ok_or("a float where an integer is needed".into())
    }

    /// The conversion of an assignment or a cast.
    pub(super) fn cast(&mut self, value: Expr, to: &CType) -> Typed {
        match (value.ty.scalar(), to.scalar(), to) {
            (_, _, CType::Void) => Ok(Expr::void().after(vec![value])),
            (_, _, CType::Other(what, _)) => Err((*what).into()),
            _ if to.is_aggregate() && value.ty == *to => Ok(value),
            _ if [&value.ty, to].iter().any(|ty| matches!(ty, CType::Complex(_))) => self.convert_complex(value, to),
            (_, None, _) => Err("a struct or an array that is set from a value of another type".into()),
            (None, ..) => Err(self.unsuitable(&value)),
            (Some(Type::Ptr), Some(to), _) if to.is_float() => Err(self.unsuitable(&value)),
            (Some(from), Some(Type::Ptr), _) if from.is_float() => Err(self.unsuitable(&value)),
            (_, Some(scalar), _) => Ok(Expr { ty: to.clone(), ..convert(value, scalar) }),
        }
    }

    pub(super) fn boolean(&mut self, value: Expr) -> Typed {
        self.cast(value, &CType::of(Type::Bool))
    }

    /// `sizeof`, as an `I64`.
    pub fn size(&self, ty: &CType) -> Typed {
        let length = match (ty.layout(&self.records), ty) {
            (Some(layout), _) => return Ok(Expr::integer(Type::I64, layout.size.into())),
            (_, CType::Void) => return Ok(Expr::integer(Type::I64, 1)),
            (_, CType::Array(_, Extent::Constant(length))) => Expr::integer(Type::I64, (*length).into()),
            (_, CType::Array(_, Extent::Variable(length))) => Expr::read(*length, CType::of(Type::I64)),
            (_, CType::Other(what, _)) => return Err((*what).into()),
            _ => return Err("a type whose size is not known".into()),
        };
        let CType::Array(element, _) = ty else { unreachable!("only arrays have a length") };
        Ok(binary(BinaryOp::Mul, length, self.size(element)?))
    }

    /// Any binary operator that evaluates both operands and assigns neither.
    pub(super) fn operate(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Typed {
        use BinaryOp::*;
        self.independent([&left, &right])?;
        if let Some(ty) = common_complex(&left, &right) {
            return self.operate_complex(op, left, right, ty);
        }
        let ty = match (op, &left.ty, &right.ty) {
            (Add, CType::Arithmetic(_), CType::Pointer(_)) => return self.operate(op, right, left),
            (Add | Sub, CType::Pointer(element), CType::Arithmetic(_)) => {
                self.integral(&right)?;
                let (stride, element) = (self.size(element)?, (**element).clone());
                let index = if op == Sub { unary(UnaryOp::Neg, convert(right, Type::I64)) } else { right };
                return Ok(offset(left, index, stride, element));
            }
            (Sub, CType::Pointer(element), CType::Pointer(_)) => {
                let stride = self.size(element)?;
                return Ok(binary(Div, binary(Sub, convert(left, Type::I64), convert(right, Type::I64)), stride));
            }
            (_, CType::Pointer(_), _) | (_, _, CType::Pointer(_)) if op.is_comparison() => {
                let pointer = CType::of(Type::Ptr);
                return Ok(binary(op, self.cast(left, &pointer)?, self.cast(right, &pointer)?));
            }
            (And | Or | Xor | Eq | Ne, CType::Arithmetic(Type::Bool), CType::Arithmetic(Type::Bool)) => Type::Bool,
            (Shl | Shr, ..) => types::promoted(self.integral(&right).and(self.integral(&left))?),
            (Rem | And | Or | Xor, ..) => types::common(self.integral(&left)?, self.integral(&right)?),
            _ => types::common(self.arithmetic(&left)?, self.arithmetic(&right)?),
        };
        Ok(binary(op, convert(left, ty), convert(right, ty)))
    }

    /// `condition ? then : otherwise`.
    pub(super) fn choose(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Typed {
        let ty = match (&then.ty, &otherwise.ty) {
            (CType::Void, _) | (_, CType::Void) => CType::Void,
            (CType::Record(_), _) => then.ty.clone(),
            _ if let Some(part) = common_complex(&then, &otherwise) => CType::Complex(part),
            (CType::Pointer(a), CType::Pointer(_)) if **a == CType::Void && then.as_constant().is_none() => {
                then.ty.clone()
            }
            (CType::Pointer(_), _) if otherwise.as_constant().is_some() => then.ty.clone(),
            (_, CType::Pointer(_)) => otherwise.ty.clone(),
            (CType::Arithmetic(Type::Bool), CType::Arithmetic(Type::Bool)) => then.ty.clone(),
            _ => CType::of(types::common(self.arithmetic(&then)?, self.arithmetic(&otherwise)?)),
        };
        let (condition, then, otherwise) =
            (self.boolean(condition)?, self.cast(then, &ty)?, self.cast(otherwise, &ty)?);
        if ty.is_aggregate() {
            self.select_aggregate(condition, then, otherwise)
        } else {
            Ok(select(condition, then, otherwise))
        }
    }
}
