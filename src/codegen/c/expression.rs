//! Expressions as C.

use indexmap::IndexMap;

use crate::arith::{BinaryOp, Constant, Math, Type, UnaryOp};
use crate::codegen::frame::{Slot, slot_of};
use crate::codegen::program::row_major;
use crate::codegen::{Program, Value};
use crate::scop::{ArrayId, Expr, Place};

/// The type's name on an LP64 target.
pub(crate) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "signed char",
        Type::I16 => "short",
        Type::I32 => "int",
        Type::I64 => "long",
        Type::U8 => "unsigned char",
        Type::U16 => "unsigned short",
        Type::U32 => "unsigned",
        Type::U64 => "unsigned long",
        Type::F32 => "float",
        Type::F64 => "double",
        Type::Bool => "_Bool",
        Type::Ptr => "char *",
    }
}

/// `declarator` declared as a `ty`.
pub(crate) fn declaration(ty: Type, declarator: &str) -> String {
    format!("{}{}{declarator}", type_name(ty), if ty == Type::Ptr { "" } else { " " })
}

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Conditional,
    Or,
    And,
    /// The bitwise operators and shifts, whose operands always get parentheses.
    Bits,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// C text whose value is that of an expression and whose type is, after promotion, the same.
#[derive(Clone)]
pub(super) struct Code(String, Level);

impl Code {
    pub(super) fn atom(text: impl Into<String>) -> Code {
        Code(text.into(), Level::Atom)
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// Any expression of the host, converted to `ty`.
    pub(super) fn cast(ty: Type, text: &str) -> Code {
        let level = if crate::scop::is_identifier(text) { Level::Atom } else { Level::Conditional };
        Code(text.to_owned(), level).converted(ty)
    }

    fn converted(self, ty: Type) -> Code {
        Code(format!("({}){}", type_name(ty), self.within(Level::Prefix)), Level::Prefix)
    }

    /// A pointer without its cast to `char *`, for a context that takes any.
    pub(super) fn unpointed(self) -> Code {
        match self.0.strip_prefix("(char *)") {
            Some(rest) if self.1 == Level::Prefix => Code(rest.to_owned(), Level::Prefix),
            _ => self,
        }
    }

    fn within(self, level: Level) -> String {
        if self.1 < level { format!("({})", self.0) } else { self.0 }
    }
}

/// How code refers to an array.
#[derive(Clone, Default)]
pub(super) struct Spelling {
    pub text: String,
    /// How many of its subscripts stand by themselves. The others, if it is in memory, become one.
    pub separate: usize,
    pub is_in_memory: bool,
}

/// What the names in expressions are called in C.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub inputs: IndexMap<String, Code>,
    pub arrays: Vec<Spelling>,
    pub rows: &'a [Vec<Value>],
    pub counters: IndexMap<usize, String>,
    pub locals: Vec<String>,
    /// Whether the code may use nothing but C's operators and the plain names of `<math.h>`.
    pub is_plain: bool,
    /// Whether it stands in a loop of lanes, where nothing may branch.
    pub in_lanes: bool,
    /// Whether no name of the host is in scope, other than those at file scope.
    pub has_own_names: bool,
}

impl<'a> Scope<'a> {
    /// A scope in which the arrays of `program` have no names yet.
    pub(super) fn of(program: &'a Program) -> Scope<'a> {
        let spelling = |id: usize| Spelling {
            text: String::new(),
            separate: program.arrays[id].tables,
            is_in_memory: matches!(slot_of(program, ArrayId(id)), Slot::Base(_)),
        };
        Scope { arrays: (0..program.arrays.len()).map(spelling).collect(), rows: &program.rows, ..Scope::default() }
    }

    /// For a context that converts to the value's type by itself, such as an assignment or a subscript.
    pub(super) fn text(&self, value: &Value) -> String {
        self.code(&unwidened(value).unwrap_or_else(|| value.clone())).0
    }

    /// For the right side of a comparison with a `long`.
    pub(super) fn bound(&self, value: &Value) -> String {
        self.code(&unwidened(value).unwrap_or_else(|| value.clone())).within(Level::Sum)
    }

    /// For the operand of a cast or of a product.
    pub(super) fn operand(&self, value: &Value) -> String {
        self.code(value).unpointed().within(Level::Prefix)
    }

    pub(super) fn place(&self, place: &Place<ArrayId>) -> String {
        let Spelling { text, separate, is_in_memory } = &self.arrays[place.target.0];
        let (separate, rest) = place.subscripts.split_at(*separate);
        let cell =
            is_in_memory.then(|| row_major(rest, self.rows[place.target.0].get(separate.len()..).unwrap_or_default()));
        separate.iter().chain(&cell).fold(text.clone(), |text, subscript| format!("{text}[{}]", self.text(subscript)))
    }

    fn code(&self, value: &Value) -> Code {
        match value {
            Expr::Constant(constant) => self.constant(*constant),
            Expr::Iterator(counter) => Code::atom(&self.counters[counter]),
            Expr::Input(name, _) => self.inputs[name].clone(),
            Expr::Local(local, _) => Code::atom(&self.locals[*local]),
            Expr::Load(place, Type::Ptr) => Code::atom(self.place(place)).converted(Type::Ptr),
            Expr::Load(place, _) => Code::atom(self.place(place)),
            Expr::Unary(op, operand) => {
                let symbol = match op {
                    UnaryOp::Neg => '-',
                    UnaryOp::Not if operand.ty() == Type::Bool => '!',
                    UnaryOp::Not => '~',
                };
                let operand = self.code(operand);
                let level = if operand.0.starts_with(symbol) { Level::Atom } else { Level::Prefix };
                narrowed(Code(format!("{symbol}{}", operand.within(level)), Level::Prefix), value.ty())
            }
            Expr::Binary(op, left, right) => self.binary(*op, left, right),
            Expr::Convert(Type::Bool, operand) => self.binary(BinaryOp::Ne, operand, &Expr::integer(operand.ty(), 0)),
            Expr::Convert(ty, operand)
                if (*ty == Type::Ptr || operand.ty() == Type::Ptr) && ty.bytes() != operand.ty().bytes() =>
            {
                self.code(operand).converted(Type::U64).converted(*ty)
            }
            Expr::Convert(ty, operand) if operand.ty() == Type::Ptr => self.code(operand).unpointed().converted(*ty),
            Expr::Convert(ty, operand) => {
                self.code(&unwidened(operand).unwrap_or_else(|| (**operand).clone())).converted(*ty)
            }
            Expr::Select(operands) => match &**operands {
                [test @ Expr::Local(..), then, otherwise]
                    if self.in_lanes && is_evaluated(then) && is_evaluated(otherwise) =>
                {
                    let (ty, [test, then, otherwise]) = (value.ty(), [test, then, otherwise].map(|it| self.code(it).0));
                    Code::atom(format!(
                        "SCOP_BLEND({}, {}, {test}, {then}, {otherwise})",
                        type_name(ty),
                        type_name(ty.with_sign(true))
                    ))
                }
                [test @ Expr::Local(..), Expr::Load(place, ty), Expr::Constant(zero)]
                    if self.in_lanes && zero.bits() == 0 && self.is_gather(place) =>
                {
                    let (ty, test, array) = (type_name(*ty), self.code(test).0, &self.arrays[place.target.0]);
                    Code::atom(match &place.subscripts[..] {
                        [row, column] if array.separate == 1 => format!(
                            "SCOP_GATHER_ROW({ty}, {test}, {}[{}], {})",
                            array.text,
                            self.text(row),
                            self.text(column)
                        ),
                        _ => format!("SCOP_GATHER({ty}, {test}, {})", self.place(place)),
                    })
                }
                [test, then, Expr::Constant(otherwise)] if *otherwise == false.into() => {
                    self.binary(BinaryOp::And, test, then)
                }
                [test, Expr::Constant(then), otherwise] if *then == true.into() => {
                    self.binary(BinaryOp::Or, test, otherwise)
                }
                [test, then, otherwise] => {
                    let [then, otherwise] = self.balanced(then, otherwise).map(|code| code.within(Level::Or));
                    Code(format!("{} ? {then} : {otherwise}", self.code(test).within(Level::Or)), Level::Conditional)
                }
            },
            Expr::Call(Math::MUL_ADD, operands) => self.code(
                &operands[0]
                    .clone()
                    .binary(BinaryOp::Mul, operands[1].clone())
                    .binary(BinaryOp::Add, operands[2].clone()),
            ),
            Expr::Call(function, arguments) => {
                let arguments = arguments.iter().map(|argument| self.code(argument).0).collect::<Vec<_>>().join(", ");
                let (name, suffix) = (function.name(), if value.ty() == Type::F32 { "f" } else { "" });
                let (c_name, is_root) = (function.c_name(value.ty()), *function == Math::SQRT);
                Code::atom(match name {
                    _ if self.is_plain => format!("{c_name}({arguments})"),
                    _ if let Some(part) = function.quotient_part() => {
                        format!("SCOP_QUOTIENT({}, scop_divide{suffix}({arguments}))", ["__real__", "__imag__"][part])
                    }
                    _ if is_root && self.in_lanes => {
                        format!("SCOP_SQRT({suffix}, {}, {arguments})", 8 * value.ty().bytes())
                    }
                    "fmin" | "fmax" if self.in_lanes => format!("SCOP_{}({suffix}, {arguments})", name.to_uppercase()),
                    _ if self.has_own_names && !is_root && function.may_set_errno() => {
                        format!("SCOP_MATH({c_name})({arguments})")
                    }
                    _ => format!("__builtin_{c_name}({arguments})"),
                })
            }
            Expr::Deref(pointer, ty) => {
                let cell = format!(
                    "struct __attribute__((__packed__, __may_alias__)) {{ {}; }}",
                    declaration(*ty, "scop_cell")
                );
                Code::atom(format!("(({cell} *){})->scop_cell", self.operand(pointer)))
            }
            Expr::Offset(pointer, bytes) => Code(
                format!("{} + {}", self.code(pointer).within(Level::Sum), self.code(bytes).within(Level::Product)),
                Level::Sum,
            ),
        }
    }

    /// Whether the cells that the lanes load from `place` are not neighbours.
    fn is_gather(&self, place: &Place<ArrayId>) -> bool {
        let Some((lane, _)) = self.counters.last() else { return false };
        let rows = &place.subscripts[..place.subscripts.len().saturating_sub(1)];
        matches!((self.arrays[place.target.0].separate, place.subscripts.len()), (0, _) | (1, 2))
            && (place.subscripts.iter().any(Expr::depends_on_data)
                || rows.iter().any(|row| row.mentions(*lane))
                || !place.subscripts.iter().any(|subscript| subscript.mentions(*lane)))
    }

    fn constant(&self, constant: Constant) -> Code {
        let ty = constant.ty();
        let text = match (constant.as_integer(), constant.as_float()) {
            (Some(value), _) if ty == Type::Ptr => return Code::atom(format!("{value}ul")).converted(ty),
            (Some(value), _) if value == ty.range().0 && value < i16::MIN.into() => {
                return Code(format!("{} - 1", self.constant(Constant::integer(ty, value + 1)).0), Level::Sum);
            }
            (Some(value), _) => {
                let suffixes = [(Type::U32, "u"), (Type::I64, "L"), (Type::U64, "ul")];
                format!("{value}{}", suffixes.iter().find(|suffix| suffix.0 == ty).map_or("", |suffix| suffix.1))
            }
            (None, value) => {
                let (suffix, sign) =
                    (if ty == Type::F32 { "f" } else { "" }, if value.is_sign_negative() { "-" } else { "" });
                match ty {
                    _ if value.is_nan() => {
                        let quiet = if ty == Type::F32 { 1 << 22 } else { 1 << 51 };
                        let (payload, kind) =
                            (constant.bits() & (quiet - 1), if constant.bits() & quiet == 0 { "s" } else { "" });
                        let payload = if payload == 0 { String::new() } else { format!("{payload:#x}") };
                        format!("{sign}__builtin_nan{kind}{suffix}(\"{payload}\")")
                    }
                    _ if value.is_infinite() => format!("{sign}__builtin_inf{suffix}()"),
                    Type::F32 => format!("{:?}f", value as f32),
                    _ => format!("{value:?}"),
                }
            }
        };
        let level = if text.starts_with('-') { Level::Prefix } else { Level::Atom };
        Code(text, level)
    }

    /// Two operands of one type, less a conversion that C's usual arithmetic conversions make anyway.
    fn balanced(&self, left: &Value, right: &Value) -> [Code; 2] {
        match (unwidened(left), unwidened(right)) {
            (Some(a), Some(b)) if left.ty() == Type::I32 => [self.code(&a), self.code(&b)],
            (_, Some(b)) if right.as_constant().is_some() || unwidened(left).is_none() => {
                [self.code(left), self.code(&b)]
            }
            (Some(a), _) => [self.code(&a), self.code(right)],
            _ => [self.code(left), self.code(right)],
        }
    }

    fn binary(&self, op: BinaryOp, left: &Value, right: &Value) -> Code {
        use BinaryOp::*;
        let ty = left.ty();
        let (symbol, level) =
            match op {
                Min | Max | FloorDiv => return self.helper(op, left, right),
                // As `int`s, two `unsigned short`s could overflow.
                Mul | Shl if ty == Type::U16 => {
                    return self
                        .binary(op, &left.clone().convert(Type::U32), &right.clone().convert(Type::U32))
                        .converted(ty);
                }
                And | Or
                    if ty == Type::Bool && (!self.in_lanes || right.any(|part| matches!(part, Expr::Load(..)))) =>
                {
                    if op == And { ("&&", Level::And) } else { ("||", Level::Or) }
                }
                Add => ("+", Level::Sum),
                Sub => ("-", Level::Sum),
                Mul => ("*", Level::Product),
                Div => ("/", Level::Product),
                Rem => ("%", Level::Product),
                Shl => ("<<", Level::Bits),
                Shr => (">>", Level::Bits),
                And => ("&", Level::Bits),
                Or => ("|", Level::Bits),
                Xor => ("^", Level::Bits),
                Eq => ("==", Level::Comparison),
                Ne => ("!=", Level::Comparison),
                Lt => ("<", Level::Comparison),
                Le => ("<=", Level::Comparison),
                Gt => (">", Level::Comparison),
                Ge => (">=", Level::Comparison),
            };
        // A shift takes its type from its left operand alone.
        let [a, b] = match (unwidened(left), unwidened(right)) {
            _ if matches!(op, Shl | Shr) => [self.code(left), self.code(right)],
            (Some(a), Some(b)) if op.is_comparison() && a.ty() == b.ty() && ty.is_signed() => {
                [self.code(&a), self.code(&b)]
            }
            _ => self.balanced(left, right),
        };
        let (first, second) = match level {
            Level::Sum => (level, Level::Product),
            Level::Product => (level, Level::Prefix),
            Level::Comparison if ty == Type::Bool => (Level::Atom, Level::Atom),
            Level::Comparison => (Level::Sum, Level::Sum),
            Level::Bits => (Level::Prefix, Level::Prefix),
            _ if a.1 == level => (level, Level::Comparison),
            _ => (Level::Comparison, Level::Comparison),
        };
        let code = Code(format!("{} {symbol} {}", a.within(first), b.within(second)), level);
        if op.is_comparison() { code } else { narrowed(code, ty) }
    }

    fn helper(&self, op: BinaryOp, left: &Value, right: &Value) -> Code {
        let name = match op {
            _ if self.is_plain => return self.code(&written_out(op, left, right)),
            BinaryOp::Min => "SCOP_MIN",
            BinaryOp::Max => "SCOP_MAX",
            _ => "SCOP_FLOOR_DIV",
        };
        let [a, b] = self.balanced(left, right);
        Code::atom(format!("{name}({}, {})", a.0, b.0))
    }
}

/// Whether a value is there to be had, so that nothing is gained or risked by not evaluating it.
fn is_evaluated(value: &Value) -> bool {
    match value {
        Expr::Unary(UnaryOp::Not, operand) => is_evaluated(operand),
        _ => matches!(value, Expr::Constant(_) | Expr::Iterator(_) | Expr::Input(..) | Expr::Local(..)),
    }
}

/// `Min`, `Max` or `FloorDiv` in C's own operators.
fn written_out(op: BinaryOp, left: &Value, right: &Value) -> Value {
    let (a, b, number) = (|| left.clone(), || right.clone(), |value| Expr::integer(left.ty(), value));
    match op {
        BinaryOp::Min => a().binary(BinaryOp::Lt, b()).select(a(), b()),
        BinaryOp::Max => a().binary(BinaryOp::Gt, b()).select(a(), b()),
        _ => {
            let lowered = a().binary(BinaryOp::Sub, b()).binary(BinaryOp::Add, number(1));
            a().binary(BinaryOp::Lt, number(0)).select(lowered, a()).binary(BinaryOp::Div, b())
        }
    }
}

/// The operand of a conversion that loses nothing and draws no warning when C makes it, or a constant as an `int`.
fn unwidened(value: &Value) -> Option<Value> {
    match value {
        Expr::Constant(constant) if constant.ty().is_integer() && constant.ty() != Type::I32 => {
            let small = constant.as_integer().filter(|value| value.abs() <= i32::MAX.into())?;
            Some(Expr::integer(Type::I32, small))
        }
        Expr::Convert(to, operand) => {
            let from = operand.ty();
            let wider = to.is_signed() && from.is_integer() && from.bytes() < to.bytes() && to.bytes() >= 4;
            (wider || (from, *to) == (Type::F32, Type::F64) || (from, *to) == (Type::Bool, Type::I32))
                .then(|| (**operand).clone())
        }
        _ => None,
    }
}

/// Undoes C's promotion to `int`.
fn narrowed(code: Code, ty: Type) -> Code {
    if ty.is_integer() && ty.bytes() < 4 { code.converted(ty) } else { code }
}
