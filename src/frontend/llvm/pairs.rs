//! Complex numbers, which compilers keep as `{ double, double }` or `<2 x float>`. Each becomes two scalars.
//!
//! The parts have no names in the text, so the host refers to each by the instruction that extracts it. A region may take
//! pairs from the code before it, but hands on only scalars.

use super::function::Reader;
use super::lexer::{Cursor, Kind, Result, Token, unquoted};
use super::module::Symbol;
use super::operations::{alignment, flags, wrapping};
use super::syntax::Instruction;
use crate::arith::{BinaryOp, Constant, Math, Type};
use crate::ssa::{Op, Provenance, ValueId};

/// The real part and the imaginary one.
pub(super) type Pair = [ValueId; 2];

/// Takes the type of a pair if one comes next, and gives that of its parts.
pub(super) fn pair_type(cursor: &mut Cursor) -> Option<Type> {
    let words: [&str; 5] = std::array::from_fn(|position| cursor.rest().get(position).map_or("", |token| token.text));
    let ty = match words {
        ["{", "double", ",", "double", "}"] => Type::F64,
        ["{", "float", ",", "float", "}"] | ["<", "2", "x", "float", ">"] => Type::F32,
        _ => return None,
    };
    cursor.skip();
    Some(ty)
}

/// Whether the access that `cursor` is in is to ordinary memory, with an alignment that suits a `ty`.
fn is_ordinary(cursor: Cursor, ty: Type) -> bool {
    let stated = cursor.rest().windows(2).find(|words| words[0].text == "align");
    cursor.rest().iter().all(|word| word.text != "addrspace")
        && stated.is_none_or(|words| words[1].text.parse().is_ok_and(|bytes: u64| bytes >= ty.bytes()))
}

impl<'a> Reader<'_, 'a> {
    /// Gives the pair with this name its parts, each made by `op`. `tokens` mention its type.
    pub fn define_pair(&mut self, name: &'a str, tokens: &[Token], op: Op, ty: Type) {
        let is_vector = tokens.windows(2).any(|words| words[0].text == "<" && words[1].text == "2");
        let parts = [0, 1].map(|part| {
            let host = match ty {
                _ if is_vector => format!("extractelement <2 x float> %{name}, i32 {part}"),
                Type::F32 => format!("extractvalue {{ float, float }} %{name}, {part}"),
                _ => format!("extractvalue {{ double, double }} %{name}, {part}"),
            };
            self.hosted(op.clone(), Some(ty), host)
        });
        self.pairs.insert(unquoted(name), parts);
    }

    /// The type of the parts, if an instruction gives a pair in a way that is modelled.
    pub fn yields_pair(&self, instruction: &Instruction<'a>) -> Option<Type> {
        let mut cursor = instruction.operands();
        flags(&mut cursor);
        let is_part = |index: &str| matches!(index, "0" | "1");
        let last =
            cursor.rest().iter().take_while(|token| token.kind != Kind::Metadata).filter(|it| it.text != ",").last();
        match instruction.opcode().text {
            "phi" => pair_type(&mut cursor),
            "insertvalue" | "insertelement" if is_part(last?.text) => pair_type(&mut cursor),
            "load" => pair_type(&mut cursor).filter(|&ty| is_ordinary(cursor, ty)),
            "select" if cursor.eat("i1") && cursor.take(Kind::Local, "").is_ok() && cursor.eat(",") => {
                pair_type(&mut cursor)
            }
            // Elsewhere the library may fuse its products and sums.
            "call" if self.outline.is_x86_64 => {
                let (name, mut arguments) = instruction.callee()?;
                let ty = match name.name() {
                    "__muldc3" | "__divdc3" => Type::F64,
                    "__mulsc3" | "__divsc3" => Type::F32,
                    _ => return None,
                };
                let is_plain = self.outline.symbols.get(name.name()) == Some(&Symbol::Declaration)
                    && self.outline.attributes(&instruction.tokens).all(|attribute| attribute != "strictfp");
                (is_plain && arguments.list("(").ok()?.len() == 4).then_some(ty)
            }
            _ => None,
        }
    }

    /// Reads an instruction that gives or stores a pair. Returns false, and does nothing, for any other.
    pub fn pair_instruction(&mut self, instruction: &Instruction<'a>) -> Result<bool> {
        let (opcode, cursor) = (instruction.opcode().text, &mut instruction.operands());
        flags(cursor);
        let Some(&parts) = instruction.result.and_then(|result| self.pairs.get(result.name())) else {
            let Some(ty) = pair_type(cursor).filter(|&ty| opcode == "store" && is_ordinary(*cursor, ty)) else {
                return Ok(false);
            };
            let values = self.pair_operand(cursor, ty)?;
            for (address, value) in self.addresses(cursor, ty)?.into_iter().zip(values) {
                self.function.append(self.block, Op::Store { address, value }, None);
            }
            return Ok(true);
        };
        let ty = self.function[parts[0]].ty.expect("a part is a scalar");
        pair_type(cursor);
        let ops = match opcode {
            "load" => self.addresses(cursor, ty)?.map(Op::Load),
            "phi" => {
                let mut incoming = [Vec::new(), Vec::new()];
                for (value, block) in instruction.incoming()? {
                    let (from, values) = (self.target(block)?, self.pair_operand(&mut Cursor::new(value), ty)?);
                    incoming.iter_mut().zip(values).for_each(|(list, value)| list.push((from, value)));
                }
                incoming.map(Op::Phi)
            }
            "select" => {
                let condition = self.typed(cursor)?.0;
                let mut alternative = || {
                    cursor.expect(",")?;
                    pair_type(cursor);
                    self.pair_operand(cursor, ty)
                };
                let (then, otherwise) = (alternative()?, alternative()?);
                [0, 1].map(|part| Op::Select(condition, then[part], otherwise[part]))
            }
            "call" => {
                let (name, mut list) = instruction.callee().expect("it yields a pair");
                let mut arguments = Vec::new();
                for argument in list.list("(")? {
                    arguments.push(self.plain_operand(&mut Cursor::new(&argument[argument.len() - 1..]), Some(ty))?);
                }
                if name.name().starts_with("__div") {
                    Math::QUOTIENT.map(|part| Op::Math(part, arguments.clone()))
                } else {
                    self.product([arguments[0], arguments[1]], [arguments[2], arguments[3]], ty).map(Op::Convert)
                }
            }
            _ => {
                let mut values = self.pair_operand(cursor, ty)?;
                cursor.expect(",").map(|()| cursor.skip())?;
                let value = self.plain_operand(cursor, Some(ty))?;
                values[part(cursor).ok_or_else(|| cursor.expected("0 or 1"))?] = value;
                values.map(Op::Convert)
            }
        };
        for (part, op) in parts.into_iter().zip(ops) {
            self.function[part].op = op;
            self.function[self.block].instructions.push(part);
        }
        Ok(true)
    }

    /// Reads what follows `extractvalue` or `extractelement`, if that takes a part of a modelled pair.
    pub fn pair_part(&mut self, cursor: &mut Cursor<'_, 'a>) -> Option<(Op, Option<Type>)> {
        pair_type(cursor)?;
        let value = self.pairs.get(cursor.take(Kind::Local, "").ok()?.name())?[part(cursor)?];
        Some((Op::Convert(value), self.function[value].ty))
    }

    /// Reads a value whose parts are `ty`s.
    fn pair_operand(&mut self, cursor: &mut Cursor<'_, 'a>, ty: Type) -> Result<Pair> {
        match cursor.peek() {
            "undef" | "poison" | "zeroinitializer" => self.plain_operand(cursor, Some(ty)).map(|value| [value; 2]),
            opener @ ("{" | "<") => {
                let start = *cursor;
                let [real, imaginary] = cursor.list(opener)?[..] else { return Err(start.expected("two parts")) };
                let mut part =
                    |tokens: &[_]| self.plain_operand(&mut Cursor::new(&tokens[tokens.len() - 1..]), Some(ty));
                Ok([part(real)?, part(imaginary)?])
            }
            _ => {
                let known =
                    cursor.rest().first().filter(|it| it.kind == Kind::Local).and_then(|it| self.pairs.get(it.name()));
                let known = known.copied().filter(|parts| self.function[parts[0]].ty == Some(ty));
                self.plain_operand(cursor, None)?;
                // No region can use these, as they have no name.
                Ok(known.unwrap_or_else(|| {
                    [(); 2].map(|()| self.function.add_value(Op::External(Provenance::Unknown), Some(ty)))
                }))
            }
        }
    }

    /// Reads `, ptr %address, align 8`, and gives the addresses of the parts.
    fn addresses(&mut self, cursor: &mut Cursor<'_, 'a>, ty: Type) -> Result<Pair> {
        cursor.expect(",").and_then(|()| cursor.expect("ptr"))?;
        let base = self.operand(cursor, Some(Type::Ptr))?;
        alignment(cursor)?;
        let (index, stride) = (self.integer(Type::I64, 1), self.integer(Type::I64, ty.bytes().into()));
        Ok([base, self.helper(Op::Offset { base, index, stride, in_bounds: true }, Type::Ptr)])
    }

    /// The product as Annex G of the C standard has it: where both parts come out as NaN although a factor or a
    /// partial product is infinite, the result is an infinity in the direction of the true product.
    fn product(&mut self, left: Pair, right: Pair, ty: Type) -> Pair {
        use BinaryOp::{Add, And, Eq, Mul, Ne, Or, Sub};
        let [zero, one, infinity] = [0.0, 1.0, f64::INFINITY].map(|it| self.function.constant(Constant::float(ty, it)));
        let binary = |this: &mut Self, op: BinaryOp, a, b| {
            this.helper(wrapping(op, a, b), if matches!(op, Add | Sub | Mul) { ty } else { Type::Bool })
        };
        let call = |this: &mut Self, name, arguments: &[ValueId]| {
            this.helper(Op::Math(Math::named(name).expect("it is in the table").0, arguments.to_vec()), ty)
        };
        let is_infinite = |this: &mut Self, value| {
            let size = call(this, "fabs", &[value]);
            binary(this, Eq, size, infinity)
        };
        let multiply = |this: &mut Self, [a, b]: Pair, [c, d]: Pair| {
            let partial @ [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| binary(this, Mul, x, y));
            ([binary(this, Sub, ac, bd), binary(this, Add, ad, bc)], partial)
        };
        let (plain, partial) = multiply(self, left, right);
        let mut infinite = partial.map(|value| is_infinite(self, value)).to_vec();
        // An infinite factor keeps only its direction, and a NaN in a finite one counts as zero.
        let [left, right] = [left, right].map(|factor| {
            let parts = factor.map(|value| is_infinite(self, value));
            let whole = binary(self, Or, parts[0], parts[1]);
            infinite.push(whole);
            [0, 1].map(|part| {
                let is_nan = binary(self, Ne, factor[part], factor[part]);
                let is_replaced = binary(self, Or, whole, is_nan);
                let size = self.helper(Op::Select(parts[part], one, zero), ty);
                let direction = call(self, "copysign", &[size, factor[part]]);
                self.helper(Op::Select(is_replaced, direction, factor[part]), ty)
            })
        });
        let any_infinite = infinite.into_iter().reduce(|a, b| binary(self, Or, a, b)).expect("there are six");
        let [real_is_nan, imaginary_is_nan] = plain.map(|value| binary(self, Ne, value, value));
        let both_nan = binary(self, And, real_is_nan, imaginary_is_nan);
        let (recovers, directions) = (binary(self, And, both_nan, any_infinite), multiply(self, left, right).0);
        [0, 1].map(|part| {
            let recovered = binary(self, Mul, infinity, directions[part]);
            self.helper(Op::Select(recovers, recovered, plain[part]), ty)
        })
    }
}

/// Reads `, 0`, `, 1`, or the same with an integer type.
fn part(cursor: &mut Cursor) -> Option<usize> {
    cursor.expect(",").ok()?;
    let _ = ["i8", "i16", "i32", "i64"].iter().any(|ty| cursor.eat(ty));
    cursor.number().ok().filter(|&index| index < 2).map(|index| index as usize)
}
