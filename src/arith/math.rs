//! The functions of `<math.h>` that depend on their arguments alone, `errno` aside.

use super::{Constant, Type};

/// A function whose arguments and result are all `F32` or all `F64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Math(usize);

type Evaluate = fn(&[f64]) -> f64;

/// The name, the number of arguments and the meaning of each function. Those up to [`Math::LAST_INSTRUCTION`] are
/// single instructions.
const FUNCTIONS: &[(&str, usize, Evaluate)] = &[
    // LLVM's multiply and add that may be fused.
    ("fmuladd", 3, |x| x[0] * x[1] + x[2]),
    ("fma", 3, |x| libm::fma(x[0], x[1], x[2])),
    ("sqrt", 1, |x| x[0].sqrt()),
    ("fabs", 1, |x| x[0].abs()),
    ("floor", 1, |x| x[0].floor()),
    ("ceil", 1, |x| x[0].ceil()),
    ("trunc", 1, |x| x[0].trunc()),
    ("rint", 1, |x| x[0].round_ties_even()),
    ("nearbyint", 1, |x| x[0].round_ties_even()),
    ("copysign", 2, |x| x[0].copysign(x[1])),
    ("round", 1, |x| x[0].round()),
    ("fmin", 2, |x| x[0].min(x[1])),
    ("fmax", 2, |x| x[0].max(x[1])),
    ("fdim", 2, |x| libm::fdim(x[0], x[1])),
    ("fmod", 2, |x| x[0] % x[1]),
    ("remainder", 2, |x| libm::remainder(x[0], x[1])),
    ("hypot", 2, |x| libm::hypot(x[0], x[1])),
    ("pow", 2, |x| libm::pow(x[0], x[1])),
    ("atan2", 2, |x| libm::atan2(x[0], x[1])),
    ("cbrt", 1, |x| libm::cbrt(x[0])),
    ("exp", 1, |x| libm::exp(x[0])),
    ("exp2", 1, |x| libm::exp2(x[0])),
    ("expm1", 1, |x| libm::expm1(x[0])),
    ("log", 1, |x| libm::log(x[0])),
    ("log2", 1, |x| libm::log2(x[0])),
    ("log10", 1, |x| libm::log10(x[0])),
    ("log1p", 1, |x| libm::log1p(x[0])),
    ("sin", 1, |x| libm::sin(x[0])),
    ("cos", 1, |x| libm::cos(x[0])),
    ("tan", 1, |x| libm::tan(x[0])),
    ("asin", 1, |x| libm::asin(x[0])),
    ("acos", 1, |x| libm::acos(x[0])),
    ("atan", 1, |x| libm::atan(x[0])),
    ("sinh", 1, |x| libm::sinh(x[0])),
    ("cosh", 1, |x| libm::cosh(x[0])),
    ("tanh", 1, |x| libm::tanh(x[0])),
    ("asinh", 1, |x| libm::asinh(x[0])),
    ("acosh", 1, |x| libm::acosh(x[0])),
    ("atanh", 1, |x| libm::atanh(x[0])),
    ("erf", 1, |x| libm::erf(x[0])),
    ("erfc", 1, |x| libm::erfc(x[0])),
    ("tgamma", 1, |x| libm::tgamma(x[0])),
    // The parts of `(x[0] + x[1] i) / (x[2] + x[3] i)`, as the compiler's own library computes them.
    ("__quotient_real", 4, |x| (x[0] * x[2] + x[1] * x[3]) / (x[2] * x[2] + x[3] * x[3])),
    ("__quotient_imaginary", 4, |x| (x[1] * x[2] - x[0] * x[3]) / (x[2] * x[2] + x[3] * x[3])),
];

const DOMAIN_ERRORS: &str = "sqrt sin cos tan asin acos acosh fmod remainder log log2 log10 log1p pow atanh tgamma";
const RANGE_ERRORS: &str = "exp exp2 expm1 sinh cosh hypot erfc atan2 fdim log log2 log10 log1p pow atanh tgamma";

impl Math {
    /// `llvm.fmuladd`, which C spells `a * b + c`.
    pub const MUL_ADD: Math = Math(0);
    /// The real part and the imaginary part of a quotient of complex numbers, which have no function in C.
    pub const QUOTIENT: [Math; 2] = [Math(FUNCTIONS.len() - 2), Math(FUNCTIONS.len() - 1)];
    /// The square root.
    pub const SQRT: Math = Math(2);
    /// `copysign`.
    const LAST_INSTRUCTION: Math = Math(9);

    /// The function and type behind a C name: `sqrt` is `F64` and `sqrtf` is `F32`.
    pub fn named(name: &str) -> Option<(Math, Type)> {
        let find = |name: &str| (1..FUNCTIONS.len()).map(Math).find(|function| function.name() == name);
        find(name).map(|f| (f, Type::F64)).or_else(|| Some((find(name.strip_suffix('f')?)?, Type::F32)))
    }

    /// The C name of the `F64` version.
    pub fn name(self) -> &'static str {
        FUNCTIONS[self.0].0
    }

    /// The C name of the version for `ty`, such as `sqrtf` for `F32`.
    pub(crate) fn c_name(self, ty: Type) -> String {
        format!("{}{}", self.name(), if ty == Type::F32 { "f" } else { "" })
    }

    /// The number of arguments.
    pub fn arity(self) -> usize {
        FUNCTIONS[self.0].1
    }

    /// Whether compilers turn it into one vector instruction.
    pub fn is_instruction(self) -> bool {
        self <= Math::LAST_INSTRUCTION
    }

    /// Whether the C library may report a domain or range error of it in `errno`.
    pub fn may_set_errno(self) -> bool {
        self == Math::SQRT
            || !(self.is_instruction()
                || self.is_extremum()
                || self.name() == "round"
                || self.quotient_part().is_some())
    }

    /// Whether the C library may set `errno` to `EDOM` in it.
    pub(crate) fn has_domain_errors(self) -> bool {
        DOMAIN_ERRORS.split(' ').any(|name| name == self.name())
    }

    /// Whether the C library may set `errno` to `ERANGE` in it.
    pub(crate) fn has_range_errors(self) -> bool {
        RANGE_ERRORS.split(' ').any(|name| name == self.name())
    }

    /// Its position in [`Math::QUOTIENT`].
    pub fn quotient_part(self) -> Option<usize> {
        Math::QUOTIENT.iter().position(|&part| part == self)
    }

    /// Whether it is `fmin` or `fmax`.
    pub fn is_extremum(self) -> bool {
        matches!(self.name(), "fmin" | "fmax")
    }

    /// The result for `arity` arguments. It may differ from the C library's in the last digit.
    pub fn evaluate(self, arguments: &[Constant]) -> Constant {
        let values: Vec<f64> = arguments.iter().map(|argument| argument.as_float()).collect();
        Constant::float(arguments[0].ty(), FUNCTIONS[self.0].2(&values))
    }
}
