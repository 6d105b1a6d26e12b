//! Calls, and the library functions whose meaning is known.

use lang_c::ast::{CallExpression, Expression};
use lang_c::span::Node;

use super::complex::{complex, complex_function};
use super::operators::{binary, unary};
use super::{Symbol, Typed, Typer};
use crate::arith::{BinaryOp, Constant, Math, Type, UnaryOp};
use crate::frontend::c::tree::{Expr, ExprKind, Fault};
use crate::frontend::c::types::CType;

/// A call of one of these may return twice, along an edge that no control-flow graph shows.
pub(super) fn returns_twice(name: &str) -> bool {
    name.ends_with("setjmp") || ["vfork", "getcontext", "swapcontext"].contains(&name)
}

impl Typer<'_> {
    pub(super) fn call(&mut self, call: &Node<CallExpression>) -> Typed {
        let Expression::Identifier(callee) = &call.node.callee.node else {
            return Err("a call through a pointer".into());
        };
        let (name, arguments) = (&callee.node.name, &call.node.arguments);
        let result = match self.scopes.get(name) {
            Some(Symbol::Function(result)) => result.clone(),
            Some(_) => return Err(Fault::Other(format!("a call through `{name}`"))),
            None => CType::Other("the result of an undeclared function", None),
        };
        if (name.starts_with("__builtin_") || !self.environment.defines(name))
            && let Some(known) = self.library(name, arguments)?
        {
            return Ok(known);
        }
        if returns_twice(name) || name.starts_with("__builtin_") {
            return Err(Fault::call(name));
        }
        // If an argument has no model, the remark still names the call.
        let arguments: Vec<_> = arguments
            .iter()
            .map(|argument| self.value(argument).map_err(|_| Fault::call(name)))
            .collect::<Typed<_>>()?;
        let helper = self.helpers.get(name).filter(|helper| helper.signature.0.len() == arguments.len());
        // A call before any declaration takes the result for an `int`, and does not convert the arguments.
        if let Some(helper) = helper.filter(|helper| helper.signature.1 == result).cloned() {
            self.independent(&arguments)?;
            return self.inline(&helper, arguments);
        }
        if arguments.iter().any(|argument| argument.ty.is_aggregate()) {
            return Err(Fault::call(name));
        }
        Ok(Expr::new(ExprKind::Call(name.clone(), arguments), result))
    }

    /// A call of a library function or a built-in, if its meaning is known.
    fn library(&mut self, spelled: &str, arguments: &[Node<Expression>]) -> Typed<Option<Expr>> {
        use Type::*;
        let name = spelled.strip_prefix("__builtin_").unwrap_or(spelled);
        match (complex_function(name), spelled, arguments) {
            (Some(function), _, [number]) => {
                return self.value(number).and_then(|z| self.call_complex(function, z)).map(Some);
            }
            (_, "__builtin_complex", [real, imaginary]) => {
                let parts = [self.value(real)?, self.value(imaginary)?];
                self.independent(&parts)?;
                let is_valid = parts[0].ty == parts[1].ty && parts[0].ty.scalar().is_some_and(Type::is_float);
                let [real, imaginary] = parts;
                return Ok(is_valid.then(|| complex(real, imaginary)));
            }
            (_, "__builtin_fallthrough", _) => return Ok(Some(Expr::void())),
            _ => {}
        }
        let mut typed = |types: &[Type]| -> Typed<Vec<Expr>> {
            if types.len() != arguments.len() {
                let (given, taken) = (arguments.len(), types.len());
                return Err(Fault::Other(format!("a call of `{name}` with {given} arguments, where it takes {taken}")));
            }
            let convert = |(argument, &ty)| self.value(argument).and_then(|value| self.cast(value, &CType::of(ty)));
            let operands: Vec<_> = arguments.iter().zip(types).map(convert).collect::<Typed<_>>()?;
            self.independent(&operands).and(Ok(operands))
        };
        let three = |operands: Vec<Expr>| operands.try_into().expect("the arguments were counted");
        let is_empty =
            |text: &Node<Expression>| matches!(&text.node, Expression::StringLiteral(s) if s.node == ["\"\""]);
        let float = |ty, value| (ExprKind::Constant(Constant::float(ty, value)), ty);
        let (kind, ty) = match (name, name != spelled) {
            ("abs", _) => (ExprKind::Abs(Box::new(typed(&[I32])?.remove(0))), I32),
            ("labs" | "llabs", _) => (ExprKind::Abs(Box::new(typed(&[I64])?.remove(0))), I64),
            ("memset", _) => (ExprKind::Fill(three(typed(&[Ptr, U8, I64])?)), Ptr),
            ("memcpy" | "memmove", _) => (ExprKind::Copy(three(typed(&[Ptr, Ptr, I64])?), name == "memmove"), Ptr),
            ("inf" | "huge_val", true) => float(F64, f64::INFINITY),
            ("inff" | "huge_valf", true) => float(F32, f64::INFINITY),
            ("nan", true) if arguments.iter().all(is_empty) => float(F64, f64::NAN),
            ("nanf", true) if arguments.iter().all(is_empty) => float(F32, f64::NAN),
            ("isnan" | "isfinite", true) if arguments.len() == 1 => {
                let size = Expr::new(
                    ExprKind::Math(Math::named("fabs").expect("it is known").0, typed(&[F64])?),
                    CType::of(F64),
                );
                let infinity = Expr::constant(Constant::float(F64, f64::INFINITY));
                return Ok(Some(match name {
                    "isnan" => unary(UnaryOp::Not, binary(BinaryOp::Le, size, infinity)),
                    _ => binary(BinaryOp::Lt, size, infinity),
                }));
            }
            ("expect", true) => match typed(&[I64, I64])? {
                mut operands if operands[1].is_pure() => return Ok(Some(operands.remove(0))),
                _ => return Ok(None),
            },
            _ => match Math::named(name) {
                Some((function, ty)) => (ExprKind::Math(function, typed(&vec![ty; function.arity()])?), ty),
                None => return Ok(None),
            },
        };
        self.counters.exposed.extend((ty == Ptr).then_some(U8));
        Ok(Some(Expr::new(kind, CType::of(ty))))
    }
}
