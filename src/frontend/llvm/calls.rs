//! The intrinsics and library functions whose meaning is known.

use super::function::Reader;
use super::lexer::{Cursor, Kind, Result, Token};
use super::module::Symbol;
use super::operations::{Modelled, integer, wrapping};
use super::syntax::Instruction;
use crate::arith::{BinaryOp, Math, Type};
use crate::ssa::{Op, ValueId};

type Argument = (ValueId, Type);

impl<'a> Reader<'_, 'a> {
    pub fn call(&mut self, instruction: &Instruction<'a>) -> Result<Modelled> {
        let Some((callee, mut cursor)) = instruction.callee() else { return Ok(None) };
        // The C library computes the magnitude of a complex number with `hypot`, and its parts are passed as two doubles.
        let name = if callee.name() == "cabs" && self.outline.is_x86_64 { "hypot" } else { callee.name() };
        let (intrinsic, library) = (name.strip_prefix("llvm."), Math::named(name));
        let is_special = |attribute| matches!(attribute, "nobuiltin" | "strictfp");
        let allocates = callee.name() == "malloc";
        if intrinsic.is_none() && library.is_none() && !allocates
            || self.outline.symbols.get(callee.name()) != Some(&Symbol::Declaration)
            || self.outline.attributes(&instruction.tokens).any(is_special)
        {
            return Ok(None);
        }
        let mut arguments = Vec::new();
        for argument in cursor.list("(")? {
            let Some(argument) = self.argument(argument)? else { return Ok(None) };
            arguments.push(argument);
        }
        // Any other call has only the operands that have names, but the size of a block may be a constant.
        if allocates {
            return Ok(Some((
                Op::Call("malloc".to_owned(), arguments.iter().map(|argument| argument.0).collect()),
                None,
            )));
        }
        let Some(intrinsic) = intrinsic else {
            return Ok(library.and_then(|(function, ty)| math(function, &arguments).filter(|call| call.1 == Some(ty))));
        };
        Ok(self.intrinsic(intrinsic, &arguments))
    }

    /// Reads a type, attributes and a value, unless the type is not modelled.
    fn argument(&mut self, tokens: &[Token<'a>]) -> Result<Option<Argument>> {
        let mut cursor = Cursor::new(tokens);
        let Some(ty) = self.outline.types.parse(&mut cursor)?.scalar() else { return Ok(None) };
        let is_expression = |word| matches!(word, "getelementptr" | "inttoptr" | "ptrtoint" | "add" | "sub" | "trunc");
        while cursor.rest().len() > 1 && !is_expression(cursor.peek()) {
            cursor.skip();
        }
        match cursor.rest().first().map(|token| token.kind) {
            Some(Kind::Word | Kind::Local | Kind::Global) => Ok(Some((self.operand(&mut cursor, Some(ty))?, ty))),
            _ => Ok(None),
        }
    }

    /// `name` follows `llvm.`, and ends in the types that it is overloaded on.
    fn intrinsic(&mut self, name: &str, arguments: &[Argument]) -> Modelled {
        use Type::{I8, I32, I64, Ptr};
        let family = name.split('.').next()?;
        let is_zero = |value: ValueId| matches!(self.function[value].op, Op::Constant(flag) if !flag.is_true());
        let op = match (family, arguments) {
            ("lifetime", [.., (address, Ptr)]) => Op::Lifetime(*address),
            ("memset", &[(address, Ptr), (byte, I8), (bytes, I64), (volatile, _)]) if is_zero(volatile) => {
                Op::Fill { address, byte, bytes }
            }
            ("memcpy" | "memmove", &[(to, Ptr), (from, Ptr), (bytes, ty @ (I32 | I64)), (volatile, _)])
                if is_zero(volatile) =>
            {
                let unsigned = if ty == I64 { ty } else { ty.with_sign(false) };
                let bytes = self.converted(bytes, ty, unsigned);
                let bytes = self.converted(bytes, unsigned, I64);
                Op::Copy { to, from, bytes, may_overlap: family == "memmove" }
            }
            ("expect", &[(value, ty), ..]) => return Some((Op::Convert(value), Some(ty))),
            ("stacksave" | "stackrestore", _) => {
                let operands = arguments.iter().map(|argument| argument.0).collect();
                Op::Opaque { what: format!("`llvm.{family}`"), operands, touches_memory: false }
            }
            ("fptosi" | "fptoui", &[(value, from)]) if from.is_float() => {
                let to =
                    self.outline.types.primitive(name.split('.').nth(2)?)?.scalar().filter(|to| to.is_integer())?;
                return Some((self.saturated((value, from), to.with_sign(family == "fptosi")), Some(to)));
            }
            ("powi", &[(base, ty), (exponent, I32)]) if ty.is_float() => {
                return Some((self.power((base, ty), integer(&self.function, exponent)?), Some(ty)));
            }
            ("lround", &[(value, from)]) if from.is_float() && self.outline.is_x86_64 => {
                let to =
                    self.outline.types.primitive(name.split('.').nth(1)?)?.scalar().filter(|to| to.is_integer())?;
                return Some((Op::Convert(self.rounded((value, from))?), Some(to)));
            }
            ("fmuladd", _) => return math(Math::MUL_ADD, arguments),
            ("minnum", _) => return math(Math::named("fmin")?.0, arguments),
            ("maxnum", _) => return math(Math::named("fmax")?.0, arguments),
            (_, &[(_, ty), ..]) if ty.is_integer() => {
                return Some((self.integer_intrinsic(name.rsplit_once('.')?.0, ty, arguments)?, Some(ty)));
            }
            _ if name.matches('.').count() == 1 => return math(Math::named(family)?.0, arguments),
            _ => return None,
        };
        Some((op, None))
    }

    /// A float to a constant power, with the multiplications that LLVM and its library both use.
    fn power(&mut self, (mut square, ty): Argument, exponent: i128) -> Op {
        let (one, mut product) = (self.integer(ty, 1), None);
        for bit in 0..exponent.unsigned_abs().bit_width() {
            if bit > 0 {
                square = self.helper(wrapping(BinaryOp::Mul, square, square), ty);
            }
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                product =
                    Some(product.map_or(square, |so_far| self.helper(wrapping(BinaryOp::Mul, so_far, square), ty)));
            }
        }
        let product = product.unwrap_or(one);
        if exponent < 0 { wrapping(BinaryOp::Div, one, product) } else { Op::Convert(product) }
    }

    /// `lround` as on x86-64, where a float that has no `I64` near it gives the least one.
    fn rounded(&mut self, (value, ty): Argument) -> Option<ValueId> {
        let whole = self.helper(Op::Math(Math::named("round")?.0, vec![value]), ty);
        let size = self.helper(Op::Math(Math::named("fabs")?.0, vec![whole]), ty);
        let [least, limit] = [-1 << 63, 1 << 63].map(|bound| self.integer(ty, bound));
        let fits = self.helper(wrapping(BinaryOp::Lt, size, limit), Type::Bool);
        let safe = self.helper(Op::Select(fits, whole, least), ty);
        Some(self.helper(Op::Convert(safe), Type::I64))
    }

    /// A float as the nearest value of `to` toward zero, and a NaN as 0: Rust's `as`.
    fn saturated(&mut self, (value, from): Argument, to: Type) -> Op {
        let ((least, greatest), signed) = (to.range(), to.with_sign(true));
        let [low, high, zero] = [least, greatest + 1, 0].map(|bound| self.integer(from, bound));
        let tests = [(BinaryOp::Gt, low), (BinaryOp::Lt, high), (BinaryOp::Le, low), (BinaryOp::Ge, high)];
        let [above, below, too_low, too_high] =
            tests.map(|(op, bound)| self.helper(wrapping(op, value, bound), Type::Bool));
        let fits = self.helper(wrapping(BinaryOp::And, above, below), Type::Bool);
        let safe = self.helper(Op::Select(fits, value, zero), from);
        let (whole, [least, greatest]) =
            (self.helper(Op::Convert(safe), to), [least, greatest].map(|end| self.integer(signed, end)));
        let whole = self.converted(whole, to, signed);
        Op::Select(too_high, greatest, self.helper(Op::Select(too_low, least, whole), signed))
    }

    fn integer_intrinsic(&mut self, name: &str, ty: Type, arguments: &[Argument]) -> Option<Op> {
        use BinaryOp::*;
        if let ("abs", &[(value, _), _]) = (name, arguments) {
            let zero = self.integer(ty, 0);
            return Some(wrapping(Max, value, self.helper(wrapping(Sub, zero, value), ty)));
        }
        let values: Vec<_> =
            arguments.iter().map(|&(value, its)| (its == ty).then_some(value)).collect::<Option<_>>()?;
        Some(match (name, &values[..]) {
            ("smin", &[left, right]) => wrapping(Min, left, right),
            ("smax", &[left, right]) => wrapping(Max, left, right),
            ("umin", &[left, right]) => self.unsigned(Min, ty, left, right),
            ("umax", &[left, right]) => self.unsigned(Max, ty, left, right),
            ("usub.sat", &[left, right]) => {
                let unsigned = ty.with_sign(false);
                let [left, right] = [left, right].map(|value| self.converted(value, ty, unsigned));
                let greater = self.helper(wrapping(Max, left, right), unsigned);
                Op::Convert(self.helper(wrapping(Sub, greater, right), unsigned))
            }
            ("uadd.sat", &[left, right]) => {
                let greatest = self.integer(ty, -1);
                let room = self.helper(wrapping(Sub, greatest, right), ty);
                let added = self.unsigned(Min, ty, left, room);
                wrapping(Add, self.helper(added, ty), right)
            }
            ("fshl", &[high, low, count]) => {
                let (bits, Op::Constant(count)) = (8 * ty.bytes(), &self.function[count].op) else { return None };
                let count = Some(count.bits() % bits).filter(|&count| count > 0)?;
                let (up, down) = (self.integer(ty, count.into()), self.integer(ty, (bits - count).into()));
                let low = self.unsigned(Shr, ty, low, down);
                wrapping(Or, self.helper(wrapping(Shl, high, up), ty), self.helper(low, ty))
            }
            _ => return None,
        })
    }
}

fn math(function: Math, arguments: &[Argument]) -> Modelled {
    let ty = arguments.first()?.1;
    let fits = ty.is_float() && arguments.len() == function.arity() && arguments.iter().all(|other| other.1 == ty);
    fits.then(|| (Op::Math(function, arguments.iter().map(|argument| argument.0).collect()), Some(ty)))
}
