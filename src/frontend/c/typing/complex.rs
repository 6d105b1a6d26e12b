//! Complex arithmetic, as gcc and clang do it: by parts, with the handling of infinities in Annex G of the standard.

use std::sync::OnceLock;

use super::operators::{binary, convert, select, unary};
use super::{Typed, Typer};
use crate::arith::{BinaryOp, Math, Type, UnaryOp};
use crate::frontend::c::lex;
use crate::frontend::c::syntax::{self, Parsed};
use crate::frontend::c::tree::{Definition, Expr, ExprKind};
use crate::frontend::c::types::{self, CType};

/// The product of `a + bi` and `c + di`. Where the plain formula gives two NaNs although a factor is infinite or a
/// term overflows, the result is an infinity in the direction of the product.
const PRODUCT: &str = "REAL _Complex product(REAL a, REAL b, REAL c, REAL d) {
  REAL ac = a * c, bd = b * d, ad = a * d, bc = b * c, x = ac - bd, y = ad + bc;
  if (RECOVERS & (x != x) & (y != y)) {
    REAL infinity = __builtin_inff();
    _Bool left = (ABS(a) == infinity) | (ABS(b) == infinity), right = (ABS(c) == infinity) | (ABS(d) == infinity);
    if (left | right | (ABS(ac) == infinity) | (ABS(bd) == infinity) | (ABS(ad) == infinity) | (ABS(bc) == infinity)) {
      a = SIGNED(left ? ABS(a) == infinity : a == a ? a : 0, a);
      b = SIGNED(left ? ABS(b) == infinity : b == b ? b : 0, b);
      c = SIGNED(right ? ABS(c) == infinity : c == c ? c : 0, c);
      d = SIGNED(right ? ABS(d) == infinity : d == d ? d : 0, d);
      x = infinity * (a * c - b * d);
      y = infinity * (a * d + b * c);
    }
  }
  return __builtin_complex(x, y);
}";

/// The name of the helper for products; no identifier is like it.
fn product_name(ty: Type) -> String {
    format!("complex {ty:?}")
}

/// Whether a helper is the product of two complex numbers, and so no function of the program.
pub fn is_complex_product(helper: &Definition) -> bool {
    [Type::F32, Type::F64].map(product_name).contains(&helper.name)
}

fn parsed_product(ty: Type, recovers: bool) -> &'static Parsed {
    static PARSED: [OnceLock<Parsed>; 4] = [const { OnceLock::new() }; 4];
    PARSED[2 * usize::from(ty == Type::F32) + usize::from(recovers)].get_or_init(|| {
        let (real, suffix) = if ty == Type::F32 { ("float", "f") } else { ("double", "") };
        let text = PRODUCT
            .replace("REAL", real)
            .replace("RECOVERS & (x != x) & (y != y)", if recovers { "(x != x) & (y != y)" } else { "0" });
        let text = text
            .replace("ABS", &format!("__builtin_fabs{suffix}"))
            .replace("SIGNED", &format!("__builtin_copysign{suffix}"));
        syntax::parse(text.as_bytes(), &lex::tokens(text.as_bytes(), 0), ["", ""], &|_| false).expect("it is valid C")
    })
}

pub(super) fn complex(real: Expr, imaginary: Expr) -> Expr {
    let ty = CType::Complex(real.ty.scalar().unwrap_or(Type::F64));
    Expr::new(ExprKind::Aggregate(vec![real, imaginary]), ty)
}

/// The type of the parts of a number.
fn part_type(ty: &CType) -> Option<Type> {
    if let CType::Arithmetic(part) | CType::Complex(part) = ty { Some(*part) } else { None }
}

/// The type in which two operands are combined, if one is complex.
pub(super) fn common_complex(left: &Expr, right: &Expr) -> Option<Type> {
    let is_complex = [left, right].iter().any(|operand| matches!(operand.ty, CType::Complex(_)));
    is_complex.then_some(types::common(part_type(&left.ty)?, part_type(&right.ty)?))
}

/// If `name` is a function of `<complex.h>` that has a model: its name for `double`, and the type of its parts.
pub(super) fn complex_function(name: &str) -> Option<(&str, Type)> {
    let (name, ty) = name.strip_suffix('f').map_or((name, Type::F64), |name| (name, Type::F32));
    ["creal", "cimag", "conj", "cabs", "carg"].contains(&name).then_some((name, ty))
}

impl Typer<'_> {
    /// Makes products of complex numbers known. Without `recovers`, they are those of `-fcx-limited-range`.
    pub fn declare_complex_products(&mut self, recovers: bool) {
        self.has_full_complex_range = recovers;
        for ty in [Type::F32, Type::F64] {
            self.helper(&product_name(ty), parsed_product(ty, recovers), None);
        }
    }

    /// The parts of a number as `ty`s that may be used several times. A real number has no second part.
    fn real_and_imaginary(&mut self, number: Expr, ty: Type, effects: &mut Vec<Expr>) -> Typed<(Expr, Option<Expr>)> {
        part_type(&number.ty).ok_or_else(|| self.unsuitable(&number))?;
        let mut parts = self.scalars(number, effects)?.into_iter().map(|part| convert(part, ty));
        Ok((parts.next().expect("a number has a part"), parts.next()))
    }

    /// What `combine` makes of the parts of a number, as `ty`s.
    fn with_parts(&mut self, number: Expr, ty: Type, combine: impl FnOnce(Expr, Expr) -> Expr) -> Typed {
        let mut effects = Vec::new();
        let (real, imaginary) = self.real_and_imaginary(number, ty, &mut effects)?;
        Ok(combine(real, imaginary.unwrap_or(convert(Expr::integer(Type::I32, 0), ty))).after(effects))
    }

    /// A conversion from or to a complex type.
    pub(super) fn convert_complex(&mut self, number: Expr, to: &CType) -> Typed {
        match *to {
            CType::Complex(ty) => self.with_parts(number, ty, complex),
            CType::Arithmetic(Type::Bool) => self.with_parts(number, Type::Bool, |x, y| binary(BinaryOp::Or, x, y)),
            CType::Arithmetic(ty) => self.with_parts(number, ty, |real, _| real),
            _ => Err(self.unsuitable(&number)),
        }
    }

    /// `-number`, or its conjugate.
    pub(super) fn negate_complex(&mut self, number: Expr, ty: Type, both_parts: bool) -> Typed {
        let negated = |part| unary(UnaryOp::Neg, part);
        self.with_parts(number, ty, |x, y| complex(if both_parts { negated(x) } else { x }, negated(y)))
    }

    /// `left op right`, whose parts are `ty`s.
    pub(super) fn operate_complex(&mut self, op: BinaryOp, left: Expr, right: Expr, ty: Type) -> Typed {
        use BinaryOp::*;
        let mut effects = Vec::new();
        let (a, b) = self.real_and_imaginary(left, ty, &mut effects)?;
        let (c, d) = self.real_and_imaginary(right, ty, &mut effects)?;
        let zero = || convert(Expr::integer(Type::I32, 0), ty);
        let result = match (op, b, d) {
            (Add | Sub, Some(b), Some(d)) => complex(binary(op, a, c), binary(op, b, d)),
            (Add | Sub, Some(imaginary), None) | (Add, None, Some(imaginary)) => complex(binary(op, a, c), imaginary),
            (Sub, None, Some(d)) => complex(binary(op, a, c), unary(UnaryOp::Neg, d)),
            (Mul | Div, Some(b), None) => complex(binary(op, a, c.clone()), binary(op, b, c)),
            (Mul, None, Some(d)) => complex(binary(op, a.clone(), c), binary(op, a, d)),
            (Mul, Some(b), Some(d)) => {
                self.multiplies_complex = true;
                let helper = self.helpers.get(&product_name(ty)).cloned().ok_or("a complex number")?;
                self.inline(&helper, vec![a, b, c, d])?
            }
            (Eq | Ne, b, d) => {
                let [real, imaginary] = [binary(Eq, a, c), binary(Eq, b.unwrap_or_else(zero), d.unwrap_or_else(zero))];
                let is_equal = select(real, imaginary, Expr::constant(false.into()));
                if op == Eq { is_equal } else { unary(UnaryOp::Not, is_equal) }
            }
            (Div, b, Some(d)) if self.has_full_complex_range => {
                self.multiplies_complex = true;
                let parts = vec![a, b.unwrap_or_else(zero), c, d];
                let [real, imaginary] =
                    Math::QUOTIENT.map(|part| Expr::new(ExprKind::Math(part, parts.clone()), CType::of(ty)));
                complex(real, imaginary)
            }
            (Div, ..) => {
                return Err(
                    "a division by a complex number, which the flags let each compiler round in its own way,".into()
                );
            }
            _ => return Err("an operator that complex numbers do not have".into()),
        };
        Ok(result.after(effects))
    }

    /// A call of a [`complex_function`].
    pub(super) fn call_complex(&mut self, (name, ty): (&str, Type), number: Expr) -> Typed {
        let call = |name, arguments| {
            Expr::new(ExprKind::Math(Math::named(name).expect("it is known").0, arguments), CType::of(ty))
        };
        self.with_parts(number, ty, |x, y| match name {
            "creal" => x,
            "cimag" => y,
            "conj" => complex(x, unary(UnaryOp::Neg, y)),
            "cabs" => call("hypot", vec![x, y]),
            _ => call("atan2", vec![y, x]),
        })
    }
}
