//! Integer, floating and character constants.

use lang_c::ast::{self, FloatBase, FloatFormat, IntegerBase, IntegerSize};

use super::complex::complex;
use super::declarators::LONG_DOUBLE;
use super::{Typed, Typer};
use crate::arith::{Constant, Type};
use crate::frontend::c::tree::Expr;

impl Typer<'_> {
    pub(super) fn char_type(&self) -> Type {
        Type::I8.with_sign(!self.environment.unsigned_char())
    }

    /// The value of any constant, such as the `1.0iF` that `I` stands for.
    pub(super) fn constant(&self, literal: &ast::Constant) -> Typed {
        match literal {
            ast::Constant::Float(number) if number.suffix.imaginary => {
                let suffix = ast::FloatSuffix { imaginary: false, ..number.suffix.clone() };
                let part = self.literal(&ast::Constant::Float(ast::Float { suffix, ..number.clone() }))?;
                Ok(complex(Expr::constant(Constant::float(part.ty(), 0.0)), Expr::constant(part)))
            }
            _ => self.literal(literal).map(Expr::constant),
        }
    }

    pub(super) fn literal(&self, literal: &ast::Constant) -> Typed<Constant> {
        match literal {
            ast::Constant::Integer(number) if !number.suffix.imaginary => {
                integer(number).ok_or("an integer that is too large for its type".into())
            }
            ast::Constant::Float(number) if !number.suffix.imaginary => match number.suffix.format {
                FloatFormat::Float => float(number, Type::F32),
                FloatFormat::Double => float(number, Type::F64),
                _ => Err(LONG_DOUBLE.into()),
            },
            ast::Constant::Character(text) => {
                let byte = character(text).ok_or("a wide character")?;
                Ok(Constant::integer(self.char_type(), byte.into()).convert(Type::I32).ok_or("a character")?)
            }
            _ => Err("a complex number".into()),
        }
    }
}

/// The value in the first type that holds it, of those that its spelling allows.
fn integer(number: &ast::Integer) -> Option<Constant> {
    let radix = match number.base {
        IntegerBase::Binary => 2,
        IntegerBase::Octal => 8,
        IntegerBase::Decimal => 10,
        IntegerBase::Hexadecimal => 16,
    };
    let value = i128::from_str_radix(&number.number, radix).ok()?;
    let fits = |ty: &Type| {
        let sign_allowed = if number.suffix.unsigned { !ty.is_signed() } else { ty.is_signed() || radix != 10 };
        sign_allowed && (ty.bytes() == 8 || number.suffix.size == IntegerSize::Int) && value <= ty.range().1
    };
    [Type::I32, Type::U32, Type::I64, Type::U64].into_iter().find(fits).map(|ty| Constant::integer(ty, value))
}

fn float(number: &ast::Float, ty: Type) -> Typed<Constant> {
    let value = match (&number.base, ty) {
        (FloatBase::Hexadecimal, _) => hexadecimal(&number.number),
        (_, Type::F32) => number.number.parse::<f32>().ok().map(f64::from),
        _ => number.number.parse().ok(),
    };
    Ok(Constant::float(ty, value.ok_or("a floating constant with too many digits")?))
}

/// `None` unless an `f64` holds all the digits, so that it is rounded only once.
fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * fraction.len() as i32)?;
    (mantissa as f64 as u128 == mantissa).then(|| libm::scalbn(mantissa as f64, exponent))
}

/// The `double` that a `long double` constant spells out digit for digit, as those of `<float.h>` do.
pub(super) fn spelled_double(literal: &ast::Constant) -> Option<Constant> {
    let ast::Constant::Float(ast::Float { base: FloatBase::Decimal, number, suffix }) = literal else { return None };
    let value = number.parse::<f64>().ok().filter(|_| !suffix.imaginary && suffix.format == FloatFormat::LongDouble)?;
    number.starts_with(format!("{value:.30e}").get(..24)?).then(|| Constant::float(Type::F64, value))
}

fn character(quoted: &str) -> Option<u8> {
    let text = quoted.strip_prefix('\'')?.strip_suffix('\'')?;
    match text.as_bytes() {
        [byte] | [b'\\', byte @ (b'\\' | b'\'' | b'"' | b'?')] => Some(*byte),
        [b'\\', b'x', ..] => u8::from_str_radix(&text[2..], 16).ok(),
        [b'\\', b'0'..=b'7', ..] if text.len() <= 4 => u8::from_str_radix(&text[1..], 8).ok(),
        [b'\\', letter] => b"abtnvfr".iter().position(|escape| escape == letter).map(|position| 7 + position as u8),
        _ => None,
    }
}
