//! What a statement instance computes, fully typed: every conversion is explicit.
//!
//! `T` says what a load or store refers to. In a [`Statement`](super::Statement) it is an access, and a place
//! lists only the subscripts that depend on data. In source and generated code it is an array, and a place
//! lists them all.

use crate::arith::{BinaryOp, Constant, Math, Type, UnaryOp};

/// A cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Place<T> {
    /// An access or an array.
    pub target: T,
    /// Integers of any type.
    pub subscripts: Vec<Expr<T>>,
}

/// A value with no side effect. Operands are evaluated from left to right.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr<T> {
    /// A constant.
    Constant(Constant),
    /// An `I64`: a dimension of the statement's domain or, in generated code, a loop's counter.
    Iterator(usize),
    /// A parameter or an invariant.
    Input(String, Type),
    /// One of the body's locals.
    Local(usize, Type),
    /// The contents of a cell.
    Load(Place<T>, Type),
    /// See [`UnaryOp`].
    Unary(UnaryOp, Box<Expr<T>>),
    /// See [`BinaryOp`]. Both operands are evaluated.
    Binary(BinaryOp, Box<Expr<T>>, Box<Expr<T>>),
    /// C's conversion to a type.
    Convert(Type, Box<Expr<T>>),
    /// A `Bool` and two alternatives, of which only the chosen one is evaluated.
    Select(Box<[Expr<T>; 3]>),
    /// A function of `<math.h>`.
    Call(Math, Vec<Expr<T>>),
    /// A `Ptr` plus an `I64` number of bytes.
    Offset(Box<Expr<T>>, Box<Expr<T>>),
    /// What a `Ptr` points at, whatever type the memory has. Only guards have these; statements access arrays.
    Deref(Box<Expr<T>>, Type),
}

/// An effect.
#[derive(Clone, Debug, PartialEq)]
pub enum Step<T> {
    /// Sets a local.
    Assign(usize, Expr<T>),
    /// Evaluates the value, then the subscripts, then writes.
    Store(Place<T>, Expr<T>),
    /// Takes the first list if a `Bool` holds, and else the second.
    If(Expr<T>, Vec<Step<T>>, Vec<Step<T>>),
    /// Repeats the list while a `Bool` holds. Only guards have these; the loops of a region are in its schedule.
    While(Expr<T>, Vec<Step<T>>),
}

/// A variable of one instance.
#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    /// An identifier, which need not be unique.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// The code of a statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Body<T> {
    /// Undefined until assigned.
    pub locals: Vec<Local>,
    /// In order.
    pub steps: Vec<Step<T>>,
}

impl<T> Expr<T> {
    /// An integer constant.
    pub fn integer(ty: Type, value: i128) -> Expr<T> {
        Expr::Constant(Constant::integer(ty, value))
    }

    /// `self op other`.
    pub fn binary(self, op: BinaryOp, other: Expr<T>) -> Expr<T> {
        Expr::Binary(op, Box::new(self), Box::new(other))
    }

    /// `self ? then : otherwise`.
    pub fn select(self, then: Expr<T>, otherwise: Expr<T>) -> Expr<T> {
        Expr::Select(Box::new([self, then, otherwise]))
    }

    /// The value as a `ty`. A constant is converted at once, and a value of that type is left as it is.
    pub fn convert(self, ty: Type) -> Expr<T> {
        match self.as_constant().and_then(|constant| constant.convert(ty)) {
            Some(constant) => Expr::Constant(constant),
            None if self.ty() == ty => self,
            None => Expr::Convert(ty, Box::new(self)),
        }
    }

    /// The constant that it is.
    pub fn as_constant(&self) -> Option<Constant> {
        if let Expr::Constant(constant) = self { Some(*constant) } else { None }
    }

    /// The type of its value.
    pub fn ty(&self) -> Type {
        match self {
            Expr::Constant(constant) => constant.ty(),
            Expr::Iterator(_) => Type::I64,
            Expr::Input(_, ty) | Expr::Local(_, ty) | Expr::Load(_, ty) | Expr::Convert(ty, _) => *ty,
            Expr::Binary(op, ..) if op.is_comparison() => Type::Bool,
            Expr::Unary(_, operand) | Expr::Binary(_, _, operand) => operand.ty(),
            Expr::Select(operands) => operands[1].ty(),
            Expr::Call(_, arguments) => arguments.first().map_or(Type::F64, Expr::ty),
            Expr::Offset(..) => Type::Ptr,
            Expr::Deref(_, ty) => *ty,
        }
    }

    /// Its direct operands, subscripts included.
    pub fn operands(&self) -> Vec<&Expr<T>> {
        match self {
            Expr::Constant(_) | Expr::Iterator(_) | Expr::Input(..) | Expr::Local(..) => Vec::new(),
            Expr::Load(Place { subscripts: operands, .. }, _) | Expr::Call(_, operands) => operands.iter().collect(),
            Expr::Unary(_, operand) | Expr::Convert(_, operand) | Expr::Deref(operand, _) => vec![operand],
            Expr::Binary(_, left, right) | Expr::Offset(left, right) => vec![left, right],
            Expr::Select(operands) => operands.iter().collect(),
        }
    }

    /// The loads that every evaluation makes.
    pub fn certain_loads(&self) -> Vec<&Expr<T>> {
        let always = if let Expr::Select(operands) = self { vec![&operands[0]] } else { self.operands() };
        always.into_iter().flat_map(Expr::certain_loads).chain(matches!(self, Expr::Load(..)).then_some(self)).collect()
    }

    /// Visits every subexpression, operands first.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Expr<T>)) {
        self.operands().into_iter().for_each(|operand| operand.visit(visit));
        visit(self);
    }

    /// Whether `holds` for some subexpression.
    pub fn any(&self, holds: impl Fn(&Expr<T>) -> bool) -> bool {
        let mut found = false;
        self.visit(&mut |expr| found |= holds(expr));
        found
    }

    /// Whether it reads memory or a local.
    pub fn depends_on_data(&self) -> bool {
        self.any(|expr| matches!(expr, Expr::Load(..) | Expr::Local(..) | Expr::Deref(..)))
    }

    /// Whether the iterator at this position occurs in it.
    pub fn mentions(&self, iterator: usize) -> bool {
        self.any(|expr| matches!(expr, Expr::Iterator(position) if *position == iterator))
    }

    /// The same operation on what `each` makes of its operands; `load` builds a load from its new subscripts.
    pub fn rebuild<U, E>(
        &self,
        mut each: impl FnMut(&Expr<T>) -> Result<Expr<U>, E>,
        load: impl FnOnce(&T, Vec<Expr<U>>, Type) -> Result<Expr<U>, E>,
    ) -> Result<Expr<U>, E> {
        Ok(match self {
            Expr::Constant(constant) => Expr::Constant(*constant),
            Expr::Iterator(position) => Expr::Iterator(*position),
            Expr::Input(name, ty) => Expr::Input(name.clone(), *ty),
            Expr::Local(local, ty) => Expr::Local(*local, *ty),
            Expr::Load(place, ty) => {
                load(&place.target, place.subscripts.iter().map(each).collect::<Result<_, E>>()?, *ty)?
            }
            Expr::Unary(op, operand) => Expr::Unary(*op, Box::new(each(operand)?)),
            Expr::Binary(op, left, right) => each(left)?.binary(*op, each(right)?),
            Expr::Convert(ty, operand) => Expr::Convert(*ty, Box::new(each(operand)?)),
            Expr::Select(operands) => each(&operands[0])?.select(each(&operands[1])?, each(&operands[2])?),
            Expr::Call(function, arguments) => {
                Expr::Call(*function, arguments.iter().map(each).collect::<Result<_, E>>()?)
            }
            Expr::Offset(pointer, bytes) => Expr::Offset(Box::new(each(pointer)?), Box::new(each(bytes)?)),
            Expr::Deref(pointer, ty) => Expr::Deref(Box::new(each(pointer)?), *ty),
        })
    }
}

impl<T: Clone> Expr<T> {
    /// The expression with `replace` applied to every subexpression, operands first.
    pub fn rewrite(&self, replace: &impl Fn(Expr<T>) -> Expr<T>) -> Expr<T> {
        let Ok::<_, std::convert::Infallible>(rebuilt) = self.rebuild(
            |operand| Ok(operand.rewrite(replace)),
            |target, subscripts, ty| Ok(Expr::Load(Place { target: target.clone(), subscripts }, ty)),
        );
        replace(rebuilt)
    }
}

impl<T: Clone> Step<T> {
    /// The step with `in_value` applied to every subexpression and then `in_step` to every step, inner ones first.
    pub(crate) fn rewrite(
        &self,
        in_value: &impl Fn(Expr<T>) -> Expr<T>,
        in_step: &impl Fn(Step<T>) -> Step<T>,
    ) -> Step<T> {
        let value = |expr: &Expr<T>| expr.rewrite(in_value);
        let list = |steps: &[Step<T>]| steps.iter().map(|step| step.rewrite(in_value, in_step)).collect();
        in_step(match self {
            Step::Assign(local, assigned) => Step::Assign(*local, value(assigned)),
            Step::Store(Place { target, subscripts }, stored) => Step::Store(
                Place { target: target.clone(), subscripts: subscripts.iter().map(value).collect() },
                value(stored),
            ),
            Step::If(condition, then, otherwise) => Step::If(value(condition), list(then), list(otherwise)),
            Step::While(condition, steps) => Step::While(value(condition), list(steps)),
        })
    }
}

impl<T> Step<T> {
    /// The expressions that the step itself evaluates, in order.
    pub fn operands(&self) -> Vec<&Expr<T>> {
        match self {
            Step::Assign(_, value) | Step::If(value, ..) | Step::While(value, _) => vec![value],
            Step::Store(place, value) => std::iter::once(value).chain(&place.subscripts).collect(),
        }
    }

    /// Visits the step, then the steps inside it.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Step<T>)) {
        visit(self);
        match self {
            Step::If(_, then, otherwise) => then.iter().chain(otherwise).for_each(|step| step.visit(visit)),
            Step::While(_, steps) => steps.iter().for_each(|step| step.visit(visit)),
            Step::Assign(..) | Step::Store(..) => {}
        }
    }
}

impl<T> Body<T> {
    /// Visits every step, nested ones included.
    pub fn visit_steps<'a>(&'a self, visit: &mut impl FnMut(&'a Step<T>)) {
        self.steps.iter().for_each(|step| step.visit(visit));
    }

    /// Visits every subexpression.
    pub fn visit_exprs<'a>(&'a self, visit: &mut impl FnMut(&'a Expr<T>)) {
        self.visit_steps(&mut |step| step.operands().into_iter().for_each(|operand| operand.visit(visit)));
    }

    /// Visits every cell that it loads or stores.
    pub fn visit_places<'a>(&'a self, visit: &mut impl FnMut(&'a Place<T>)) {
        self.visit_steps(&mut |step| {
            if let Step::Store(place, _) = step {
                visit(place);
            }
        });
        self.visit_exprs(&mut |expr| {
            if let Expr::Load(place, _) = expr {
                visit(place);
            }
        });
    }

    /// The body that stores to `to` what it loads from `from`.
    pub fn copy(from: T, to: T, ty: Type) -> Body<T> {
        let place = |target| Place { target, subscripts: Vec::new() };
        Body { locals: Vec::new(), steps: vec![Step::Store(place(to), Expr::Load(place(from), ty))] }
    }
}
