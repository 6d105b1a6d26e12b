//! The instructions that compute, load and store. Each reader gives `None` for what is not modelled.

use super::function::Reader;
use super::lexer::{Cursor, Kind, Result};
use super::syntax::Instruction;
use super::types::Form;
use crate::arith::{BinaryOp, Math, Type, UnaryOp};
use crate::ssa::{Function, NoWrap, Op, ValueId};

/// An operation and the type of its result.
pub(super) type Modelled = Option<(Op, Option<Type>)>;

const FLAGS: &[&str] = &[
    "nuw", "nsw", "nusw", "inbounds", "exact", "disjoint", "nneg", "samesign", "nnan", "ninf", "nsz", "arcp",
    "contract", "afn", "reassoc", "fast",
];

const CASTS: &[&str] = &[
    "trunc",
    "zext",
    "sext",
    "fptrunc",
    "fpext",
    "fptoui",
    "fptosi",
    "uitofp",
    "sitofp",
    "ptrtoint",
    "ptrtoaddr",
    "inttoptr",
    "bitcast",
    "addrspacecast",
];

/// The opcodes that are modelled only for pairs or not at all, and whether each touches memory.
const OTHERS: &[(&str, bool)] = &[
    ("extractelement", false),
    ("insertelement", false),
    ("shufflevector", false),
    ("extractvalue", false),
    ("insertvalue", false),
    ("landingpad", true),
    ("catchpad", true),
    ("cleanuppad", true),
    ("fence", true),
    ("cmpxchg", true),
    ("atomicrmw", true),
    ("va_arg", true),
];

pub(super) fn flags<'a>(cursor: &mut Cursor<'_, 'a>) -> Vec<&'a str> {
    std::iter::from_fn(|| FLAGS.iter().copied().find(|flag| cursor.eat(flag))).collect()
}

/// The operation behind an opcode, and whether it reads its operands as unsigned.
fn arithmetic(opcode: &str) -> Option<(BinaryOp, bool)> {
    let op = match opcode {
        "add" | "fadd" => BinaryOp::Add,
        "sub" | "fsub" => BinaryOp::Sub,
        "mul" | "fmul" => BinaryOp::Mul,
        "sdiv" | "udiv" | "fdiv" => BinaryOp::Div,
        "srem" | "urem" | "frem" => BinaryOp::Rem,
        "shl" => BinaryOp::Shl,
        "ashr" | "lshr" => BinaryOp::Shr,
        "and" => BinaryOp::And,
        "or" => BinaryOp::Or,
        "xor" => BinaryOp::Xor,
        _ => return None,
    };
    Some((op, matches!(opcode, "udiv" | "urem" | "lshr")))
}

fn comparison(relation: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    let relations = [("eq", Eq), ("ne", Ne), ("lt", Lt), ("le", Le), ("gt", Gt), ("ge", Ge)];
    relations.into_iter().find(|(name, _)| *name == relation).map(|(_, op)| op)
}

/// The integer constant that a value is.
pub(super) fn integer(function: &Function, value: ValueId) -> Option<i128> {
    match function[value].op {
        Op::Constant(constant) => constant.as_integer(),
        _ => None,
    }
}

pub(super) fn wrapping(op: BinaryOp, left: ValueId, right: ValueId) -> Op {
    Op::Binary(op, NoWrap::default(), left, right)
}

impl<'a> Reader<'_, 'a> {
    pub fn operation(&mut self, instruction: &Instruction<'a>) -> Result<Modelled> {
        let (opcode, cursor) = (instruction.opcode(), &mut instruction.operands());
        let flags = if opcode.text == "getelementptr" { Vec::new() } else { flags(cursor) };
        let modelled = match opcode.text {
            "call" => return self.call(instruction),
            "phi" => return self.phi(instruction, cursor),
            "load" | "store" if matches!(cursor.peek(), "atomic" | "volatile") => None,
            "load" | "store" => self.access(opcode.text == "load", cursor)?,
            "alloca" => self.alloca(cursor)?,
            "getelementptr" => self.element_address(cursor)?.map(|op| (op, Some(Type::Ptr))),
            "icmp" => self.integer_comparison(cursor, flags.contains(&"samesign"))?,
            "fcmp" => self.float_comparison(cursor)?,
            "select" => self.select(cursor)?,
            "freeze" | "fneg" => match (opcode.text, self.typed(cursor)?) {
                ("freeze", (value, ty @ Some(_))) => Some((Op::Convert(value), ty)),
                (_, (value, ty @ Some(Type::F32 | Type::F64))) => Some((Op::Unary(UnaryOp::Neg, value), ty)),
                _ => None,
            },
            "extractelement" => self.pair_part(cursor),
            "extractvalue" => self.pair_part(cursor).or_else(|| {
                *cursor = instruction.operands();
                self.constant_member(cursor)
            }),
            "insertvalue" => {
                self.note_insertion(instruction);
                None
            }
            cast if CASTS.contains(&cast) => self.cast(cast, &flags, cursor)?,
            other if OTHERS.iter().any(|(name, _)| *name == other) => None,
            other => {
                let op = arithmetic(other).ok_or_else(|| opcode.error(format!("`{other}` is not an instruction")))?;
                self.binary(op, other.starts_with('f'), &flags, cursor)?
            }
        };
        if modelled.is_some() {
            cursor.finish()?;
        }
        Ok(modelled)
    }

    /// An instruction that is not modelled, with all the values that it mentions.
    pub fn opaque(&mut self, instruction: &Instruction<'a>) -> Result<Op> {
        if let Some((callee, arguments)) = instruction.callee() {
            // Such a call must not pass for one of the library's function of that name.
            let is_own = self.outline.attributes(&instruction.tokens).any(|attribute| attribute == "nobuiltin");
            return Ok(Op::Call(
                callee.name().to_owned() + if is_own { " (nobuiltin)" } else { "" },
                self.mentions(arguments.rest())?,
            ));
        }
        let (opcode, cursor) = (instruction.opcode().text, instruction.operands());
        let what = match (opcode, cursor.peek()) {
            ("call" | "invoke" | "callbr", _) => "an indirect call or inline assembly".to_owned(),
            ("load" | "store", order @ ("atomic" | "volatile")) => format!("`{opcode} {order}`"),
            ("load" | "store", _) => format!("a `{opcode}` of this type or alignment"),
            _ if OTHERS.iter().any(|(name, _)| *name == opcode) || CASTS.contains(&opcode) => format!("`{opcode}`"),
            _ => format!("`{opcode}` on this type"),
        };
        let touches_memory =
            matches!(opcode, "call" | "invoke" | "callbr" | "load" | "store") || OTHERS.contains(&(opcode, true));
        Ok(Op::Opaque { what, operands: self.mentions(cursor.rest())?, touches_memory })
    }

    /// `value`, whose type is `from`, as a `to`.
    pub fn converted(&mut self, value: ValueId, from: Type, to: Type) -> ValueId {
        match self.function[value].op {
            _ if from == to => value,
            Op::Constant(constant) if !from.is_float() => {
                self.integer(to, constant.as_integer().expect("it is no float"))
            }
            _ => self.helper(Op::Convert(value), to),
        }
    }

    /// `op` on two values of the signed type `ty`, read as unsigned.
    pub fn unsigned(&mut self, op: BinaryOp, ty: Type, left: ValueId, right: ValueId) -> Op {
        let unsigned = ty.with_sign(false);
        let result = wrapping(op, self.converted(left, ty, unsigned), self.converted(right, ty, unsigned));
        if op.is_comparison() { result } else { Op::Convert(self.helper(result, unsigned)) }
    }

    /// Reads `type left, right`.
    fn pair(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Option<(Type, ValueId, ValueId)>> {
        let (left, ty) = self.typed(cursor)?;
        cursor.expect(",")?;
        let right = self.operand(cursor, ty)?;
        Ok(ty.map(|ty| (ty, left, right)))
    }

    fn binary(
        &mut self,
        (op, unsigned): (BinaryOp, bool),
        on_floats: bool,
        flags: &[&str],
        cursor: &mut Cursor<'_, 'a>,
    ) -> Result<Modelled> {
        let start = *cursor;
        let Some((ty, left, right)) = self.pair(cursor)? else { return Ok(None) };
        if ty.is_float() != on_floats || ty == Type::Ptr {
            return Err(start.expected(if on_floats { "a floating-point type" } else { "an integer type" }));
        }
        let no_wrap = NoWrap { signed: flags.contains(&"nsw"), unsigned: flags.contains(&"nuw") };
        let op = match op {
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor if ty == Type::Bool => wrapping(op, left, right),
            _ if ty == Type::Bool => return Ok(None),
            BinaryOp::Rem if on_floats => {
                return Ok(Math::named("fmod").map(|(f, _)| (Op::Math(f, vec![left, right]), Some(ty))));
            }
            BinaryOp::Or if flags.contains(&"disjoint") => {
                Op::Binary(BinaryOp::Add, NoWrap { signed: true, unsigned: true }, left, right)
            }
            _ if unsigned => self.unsigned(op, ty, left, right),
            // flang counts the iterations of a loop by dividing by its step, also by a negative one.
            BinaryOp::Div if let Some(step @ -0x7f..0) = integer(&self.function, right) => {
                let [zero, divisor] = [0, -step].map(|value| self.integer(ty, value));
                let quotient = if step == -1 { left } else { self.helper(wrapping(op, left, divisor), ty) };
                Op::Binary(BinaryOp::Sub, NoWrap { signed: true, unsigned: false }, zero, quotient)
            }
            _ => Op::Binary(op, no_wrap, left, right),
        };
        Ok(Some((op, Some(ty))))
    }

    fn integer_comparison(&mut self, cursor: &mut Cursor<'_, 'a>, same_sign: bool) -> Result<Modelled> {
        let predicate = cursor.peek();
        let op = comparison(predicate.strip_prefix(['s', 'u']).unwrap_or(predicate));
        let op = op.ok_or_else(|| cursor.expected("a predicate"))?;
        cursor.skip();
        let op = match self.pair(cursor)? {
            Some((ty, left, right)) if !ty.is_float() => match (&predicate[..1], ty) {
                ("s" | "u", Type::Bool) | ("s", Type::Ptr) => return Ok(None),
                ("u", _) if ty != Type::Ptr && !same_sign => self.unsigned(op, ty, left, right),
                _ => wrapping(op, left, right),
            },
            _ => return Ok(None),
        };
        Ok(Some((op, Some(Type::Bool))))
    }

    fn float_comparison(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Modelled> {
        use BinaryOp::*;
        let predicate = cursor.take(Kind::Word, "a predicate")?.text;
        let Some((Type::F32 | Type::F64, left, right)) = self.pair(cursor)? else { return Ok(None) };
        let mut test = |op| self.helper(wrapping(op, left, right), Type::Bool);
        // An unordered predicate is the negation of an ordered one.
        let (op, negated) = match predicate {
            "une" => (wrapping(Ne, left, right), false),
            "one" | "ueq" => (wrapping(Or, test(Lt), test(Gt)), predicate == "ueq"),
            "ord" | "uno" => (wrapping(Or, test(Lt), test(Ge)), predicate == "uno"),
            "ult" => (wrapping(Ge, left, right), true),
            "ule" => (wrapping(Gt, left, right), true),
            "ugt" => (wrapping(Le, left, right), true),
            "uge" => (wrapping(Lt, left, right), true),
            _ => match predicate.strip_prefix('o').and_then(comparison) {
                Some(op) => (wrapping(op, left, right), false),
                None => return Ok(None),
            },
        };
        Ok(Some((if negated { Op::Unary(UnaryOp::Not, self.helper(op, Type::Bool)) } else { op }, Some(Type::Bool))))
    }

    fn select(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Modelled> {
        let (condition, Some(Type::Bool)) = self.typed(cursor)? else { return Ok(None) };
        let (then, ty) = cursor.expect(",").and_then(|()| self.typed(cursor))?;
        let (otherwise, other_ty) = cursor.expect(",").and_then(|()| self.typed(cursor))?;
        Ok((ty.is_some() && ty == other_ty).then_some((Op::Select(condition, then, otherwise), ty)))
    }

    fn phi(&mut self, instruction: &Instruction<'a>, cursor: &mut Cursor<'_, 'a>) -> Result<Modelled> {
        let ty = self.outline.types.parse(cursor)?.scalar();
        let mut incoming = Vec::new();
        for (value, block) in instruction.incoming()? {
            incoming.push((self.target(block)?, self.plain_operand(&mut Cursor::new(value), ty)?));
        }
        Ok(Some((Op::Phi(incoming), ty)))
    }

    fn cast(&mut self, opcode: &str, flags: &[&str], cursor: &mut Cursor<'_, 'a>) -> Result<Modelled> {
        let (value, from) = self.typed(cursor)?;
        cursor.expect("to")?;
        let (Some(from), Some(to)) = (from, self.outline.types.parse(cursor)?.scalar()) else { return Ok(None) };
        let op = match (opcode, from, to) {
            ("bitcast", ..) if from == to => Op::Convert(value),
            ("bitcast" | "inttoptr" | "addrspacecast", ..) | ("sitofp", Type::Bool, _) => return Ok(None),
            ("trunc", _, Type::Bool) if from.is_integer() => {
                let one = self.integer(from, 1);
                let bit = self.helper(wrapping(BinaryOp::And, value, one), from);
                wrapping(BinaryOp::Ne, bit, self.integer(from, 0))
            }
            (_, _, Type::Bool | Type::Ptr) => return Ok(None),
            ("sext", Type::Bool, _) => Op::Unary(UnaryOp::Neg, self.helper(Op::Convert(value), to)),
            ("zext" | "uitofp", ..) if from.is_integer() && !flags.contains(&"nneg") => {
                Op::Convert(self.converted(value, from, from.with_sign(false)))
            }
            ("fptoui", ..) => Op::Convert(self.helper(Op::Convert(value), to.with_sign(false))),
            _ => Op::Convert(value),
        };
        Ok(Some((op, Some(to))))
    }

    /// Generated code assumes natural alignment, so an access with less is not modelled. flang states none where it
    /// copies a descriptor, but a descriptor has it.
    fn access(&mut self, is_load: bool, cursor: &mut Cursor<'_, 'a>) -> Result<Modelled> {
        let ty = self.outline.types.parse(cursor)?.scalar();
        let value = if is_load { None } else { Some(self.operand(cursor, ty)?) };
        cursor.expect(",")?;
        let (Some(ty), (address, Some(Type::Ptr))) = (ty, self.typed(cursor)?) else { return Ok(None) };
        let is_descriptor = self.outline.is_fortran && is_load && !ty.is_float();
        if alignment(cursor)?.is_some_and(|alignment| alignment < ty.bytes() && !(is_descriptor && alignment == 1)) {
            return Ok(None);
        }
        Ok(Some(value.map_or((Op::Load(address), Some(ty)), |value| (Op::Store { address, value }, None))))
    }

    fn alloca(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Modelled> {
        if cursor.rest().iter().any(|token| matches!(token.text, "inalloca" | "swifterror" | "addrspace")) {
            return Ok(None);
        }
        let (shape, mut extents) = (self.outline.types.parse(cursor)?, Vec::new());
        if alignment(cursor)?.is_none() && cursor.finish().is_err() {
            let (count, Some(ty)) = cursor.expect(",").and_then(|()| self.typed(cursor))? else { return Ok(None) };
            let unsigned = if ty == Type::I64 { ty } else { ty.with_sign(false) };
            let count = self.converted(count, ty, unsigned);
            extents.push(self.converted(count, unsigned, Type::I64));
            alignment(cursor)?;
        }
        let mut shape = &shape;
        while let Form::Array(count, element) = &shape.form {
            extents.push(self.integer(Type::I64, (*count).into()));
            shape = element;
        }
        let Some(layout) = shape.layout else { return Ok(None) };
        let element = shape.scalar().unwrap_or_else(|| {
            extents.push(self.integer(Type::I64, layout.size.into()));
            Type::I8
        });
        Ok(Some((Op::Alloca { element, extents }, Some(Type::Ptr))))
    }

    /// Reads what follows `getelementptr`, in an instruction or a constant. Each index becomes one `Offset`.
    pub fn element_address(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Option<Op>> {
        let in_bounds = flags(cursor).iter().any(|flag| matches!(*flag, "inbounds" | "nusw"));
        if cursor.peek() == "inrange" {
            return Ok(None);
        }
        let bracketed = cursor.eat("(");
        let pointee = self.outline.types.parse(cursor)?;
        let (base, Some(Type::Ptr)) = cursor.expect(",").and_then(|()| self.typed(cursor))? else { return Ok(None) };
        self.descriptors.extend(pointee.descriptor_bytes().map(|bytes| (base, bytes)));
        let (mut form, mut address) = (Form::Array(0, pointee.into()), None);
        while cursor.finish().is_err() && cursor.eat(",") {
            let start = *cursor;
            let (index, Some(ty)) = self.typed(cursor)? else { return Ok(None) };
            let (index, stride, inner) = match (&form, &self.function[index].op) {
                _ if !ty.is_integer() => return Ok(None),
                (Form::Array(_, element), _) => {
                    let Some(layout) = element.layout else { return Ok(None) };
                    (self.converted(index, ty, Type::I64), layout.size, element.form.clone())
                }
                (Form::Struct(fields), Op::Constant(position)) => {
                    let field = usize::try_from(position.bits()).ok().and_then(|position| fields.get(position));
                    let (offset, field) = field.ok_or_else(|| start.expected("the position of a field"))?;
                    (self.integer(Type::I64, (*offset).into()), 1, field.form.clone())
                }
                _ => return Ok(None),
            };
            let base = address.map_or(base, |outer| self.helper(outer, Type::Ptr));
            address = Some(Op::Offset { base, index, stride: self.integer(Type::I64, stride.into()), in_bounds });
            form = inner;
        }
        if bracketed {
            cursor.expect(")")?;
        }
        Ok(Some(address.unwrap_or(Op::Convert(base))))
    }
}

pub(super) fn alignment(cursor: &mut Cursor) -> Result<Option<u64>> {
    let mut attempt = *cursor;
    if !(attempt.eat(",") && attempt.eat("align")) {
        return Ok(None);
    }
    *cursor = attempt;
    cursor.number().map(Some)
}
