//! From the text of a function to SSA: names, operands and control flow.
//!
//! LLVM's integers become signed types. An instruction may become several, of which only the last has a host name.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::aggregates::Insertion;
use super::lexer::{self, Cursor, Kind, Result, Token};
use super::module::{Outline, Symbol, defined_twice};
use super::pairs::{Pair, pair_type};
use super::syntax::{Instruction, Syntax};
use super::view::SWITCH;
use crate::arith::{Constant, Type};
use crate::ssa::{BlockId, Function, Op, Provenance, Terminator, ValueId};

/// A function in SSA form.
pub(crate) struct Translation {
    /// Its blocks are those of its [`Syntax`], in order.
    pub function: Function,
    pub has_loop: bool,
    /// Why no part of the function may be rewritten.
    pub obstacle: Option<String>,
    pub is_fortran: bool,
    /// The names that the source has for values.
    pub variables: BTreeMap<ValueId, String>,
    /// The arguments that point at a Fortran descriptor which stays as it is, each with the bytes that the descriptor has.
    pub descriptors: BTreeMap<ValueId, u64>,
}

pub(super) struct Reader<'m, 'a> {
    pub outline: &'m Outline,
    pub function: Function,
    locals: IndexMap<&'a str, ValueId>,
    globals: IndexMap<&'a str, ValueId>,
    blocks: IndexMap<&'a str, BlockId>,
    /// Each mention of a local, with the type that it states.
    typed_uses: Vec<(ValueId, Type, Token<'a>)>,
    /// The parts of each result that is a modelled pair.
    pub pairs: IndexMap<&'a str, Pair>,
    /// The results of `insertvalue`.
    pub insertions: IndexMap<&'a str, Insertion<'a>>,
    /// The pointers that are used as a Fortran descriptor, with its size.
    pub descriptors: BTreeMap<ValueId, u64>,
    pub block: BlockId,
    obstacle: Option<String>,
}

/// Lines are those of the source if the function has debug information, and else those of the module.
pub(super) fn translate(outline: &Outline, syntax: &Syntax) -> Result<Translation> {
    let mut reader = Reader::new(outline, syntax)?;
    let has_locations = syntax.header.iter().any(|token| token.text == "!dbg");
    for (id, block) in syntax.blocks.iter().enumerate() {
        reader.block = BlockId(id);
        for instruction in block.instructions.iter().filter(|instruction| !instruction.is_hint()) {
            let known = reader.function[reader.block].instructions.len();
            let line = match has_locations {
                true => instruction.attachment("!dbg").and_then(|location| outline.debug.source_line(location)),
                false => Some(instruction.tokens[0].line),
            };
            reader.instruction(instruction)?;
            reader.note_access_type(instruction, known);
            let Function { blocks, values, .. } = &mut reader.function;
            blocks[id].instructions[known..].iter().for_each(|value| values[value.0].line = line);
            blocks[id].forces_vectors |=
                instruction.attachment("!llvm.loop").is_some_and(|it| outline.forces_vectors(it));
            blocks[id].line = line.or(blocks[id].line);
        }
    }
    reader.settle_types()?;
    let mut variables = BTreeMap::new();
    for (value, variable) in syntax.instructions().filter_map(|record| outline.debug.variable(record)) {
        // The first name is that of the caller, if a function was inlined.
        if let Some(&value) = reader.locals.get(value) {
            variables.entry(value).or_insert_with(|| variable.to_owned());
        }
    }
    let descriptor = |(name, tokens): &(String, Vec<Token>)| {
        let is_constant = ["noalias", "readonly"].iter().all(|&word| tokens.iter().any(|token| token.text == word));
        let argument = reader.locals[lexer::unquoted(name)];
        Some((argument, *reader.descriptors.get(&argument).filter(|_| is_constant)?))
    };
    let descriptors = syntax.arguments.iter().filter_map(descriptor).collect();
    let Reader { function, obstacle, .. } = reader;
    Ok(Translation { function, has_loop: false, obstacle, is_fortran: outline.is_fortran, variables, descriptors })
}

impl<'m, 'a> Reader<'m, 'a> {
    /// Gives every name its value or block, so that instructions can refer forward.
    fn new(outline: &'m Outline, syntax: &'a Syntax) -> Result<Reader<'m, 'a>> {
        let mut reader = Reader {
            outline,
            function: Function { name: syntax.symbol.name().to_owned(), ..Function::default() },
            locals: IndexMap::new(),
            globals: IndexMap::new(),
            blocks: IndexMap::new(),
            typed_uses: Vec::new(),
            pairs: IndexMap::new(),
            insertions: IndexMap::new(),
            descriptors: BTreeMap::new(),
            block: BlockId(0),
            obstacle: None,
        };
        for (name, tokens) in &syntax.arguments {
            let exclusive = tokens.iter().any(|token| matches!(token.text, "noalias" | "byval"));
            let op = Op::External(if exclusive { Provenance::Exclusive } else { Provenance::Unknown });
            let ty = outline.types.parse(&mut Cursor::new(tokens))?.scalar();
            reader.define(name, tokens[tokens.len() - 1], op, ty)?;
            if let Some(ty) = pair_type(&mut Cursor::new(tokens)) {
                reader.define_pair(name, tokens, Op::External(Provenance::Unknown), ty);
            }
        }
        for block in &syntax.blocks {
            if reader.blocks.insert(lexer::unquoted(&block.name), reader.function.add_block(&block.name)).is_some() {
                return Err(defined_twice(block.label.unwrap_or(block.instructions[0].tokens[0])));
            }
        }
        for (instruction, result) in syntax.instructions().filter_map(|each| Some((each, each.result?))) {
            reader.define(&result.text[1..], result, Op::Undefined, None)?;
            if let Some(ty) = reader.yields_pair(instruction) {
                reader.define_pair(&result.text[1..], &instruction.tokens, Op::Undefined, ty);
            }
        }
        Ok(reader)
    }

    fn define(&mut self, name: &'a str, token: Token, op: Op, ty: Option<Type>) -> Result<()> {
        let (key, value) = (lexer::unquoted(name), self.hosted(op, ty, format!("%{name}")));
        if self.outline.types.is_named(key) {
            self.obstacle = Some(format!("`%{name}` names both a value and a type"));
        }
        match self.locals.insert(key, value).is_some() || self.blocks.contains_key(key) {
            true => Err(defined_twice(token)),
            false => Ok(()),
        }
    }

    pub fn hosted(&mut self, op: Op, ty: Option<Type>, host: String) -> ValueId {
        let value = self.function.add_value(op, ty);
        self.function[value].host = Some(host);
        value
    }

    /// Gives the results of instructions that are not modelled the type that their uses state.
    fn settle_types(&mut self) -> Result<()> {
        for &(value, ty, token) in &self.typed_uses {
            let value = &mut self.function[value];
            if matches!(value.op, Op::Call(..) | Op::Opaque { .. }) {
                value.ty.get_or_insert(ty);
            }
            if value.ty != Some(ty) {
                return Err(token.error(format!("`{}` has another type than is stated here", token.text)));
            }
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let opcode = instruction.opcode().text;
        if matches!(opcode, "catchpad" | "cleanuppad" | "catchswitch") {
            self.obstacle = Some("the function handles exceptions in funclets".to_owned());
        }
        let (op, ty) = if self.pair_instruction(instruction)? {
            return Ok(());
        } else if instruction.is_terminator() {
            self.function[self.block].terminator = self.terminator(instruction)?;
            if !matches!(opcode, "invoke" | "callbr") && instruction.result.is_none() {
                return Ok(());
            }
            (self.opaque(instruction)?, None)
        } else {
            self.operation(instruction)?.map_or_else(|| self.opaque(instruction).map(|op| (op, None)), Ok)?
        };
        let Some(result) = instruction.result else {
            self.function.append(self.block, op, ty);
            return Ok(());
        };
        let value = self.locals[result.name()];
        (self.function[value].op, self.function[value].ty) = (op, ty);
        self.function[self.block].instructions.push(value);
        Ok(())
    }

    /// Records the loads and stores that `instruction` became, from position `first` on, if its `!tbaa` has their type.
    fn note_access_type(&mut self, instruction: &Instruction, first: usize) {
        let Some(ty) = instruction.attachment("!tbaa").and_then(|tag| self.outline.access_types.of(tag)) else {
            return;
        };
        let Function { blocks, values, typed_accesses, .. } = &mut self.function;
        typed_accesses.extend(blocks[self.block.0].instructions[first..].iter().filter(|access| {
            match values[access.0].op {
                Op::Load(_) => values[access.0].ty == Some(ty),
                Op::Store { value, .. } => values[value.0].ty == Some(ty),
                _ => false,
            }
        }));
    }

    fn terminator(&mut self, instruction: &Instruction<'a>) -> Result<Terminator> {
        let mut cursor = instruction.operands();
        let terminator = match instruction.opcode().text {
            "unreachable" => Terminator::Unreachable,
            "ret" if cursor.eat("void") => Terminator::Return(None),
            "ret" => Terminator::Return(Some(self.typed(&mut cursor)?.0)),
            "br" if cursor.eat("label") => Terminator::Jump(self.target(cursor.take(Kind::Local, "a block")?)?),
            "br" => {
                cursor.expect("i1")?;
                let condition = self.operand(&mut cursor, Some(Type::Bool))?;
                Terminator::Branch(condition, self.label(&mut cursor)?, self.label(&mut cursor)?)
            }
            "switch" => self.switch(&mut cursor)?,
            opcode => {
                let targets = instruction.targets().map(|target| self.target(target)).collect::<Result<_>>()?;
                let operands = self.mentions(cursor.rest())?;
                return Ok(Terminator::Opaque { what: format!("`{opcode}`"), operands, targets });
            }
        };
        cursor.finish().map(|()| terminator)
    }

    fn switch(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<Terminator> {
        let (mut operands, mut targets, mut ty) = (Vec::new(), Vec::new(), None);
        while operands.is_empty() || !cursor.eat("]") {
            let start = *cursor;
            let (operand, its) = self.typed(cursor)?;
            if *ty.get_or_insert(its) != its {
                return Err(start.expected("the type of the `switch`"));
            }
            operands.push(operand);
            targets.push(self.label(cursor)?);
            if targets.len() == 1 {
                cursor.expect("[")?;
            }
        }
        Ok(Terminator::Opaque { what: SWITCH.to_owned(), operands, targets })
    }

    /// Reads `, label %block`.
    fn label(&self, cursor: &mut Cursor) -> Result<BlockId> {
        cursor.expect(",").and_then(|()| cursor.expect("label"))?;
        self.target(cursor.take(Kind::Local, "a block")?)
    }

    pub fn target(&self, name: Token) -> Result<BlockId> {
        let block = (name.kind == Kind::Local).then(|| self.blocks.get(name.name())).flatten();
        block.copied().ok_or_else(|| name.error(format!("the block `{}` is not defined", name.text)))
    }

    /// Every value that `tokens` name.
    pub fn mentions(&mut self, tokens: &[Token<'a>]) -> Result<Vec<ValueId>> {
        let (mut values, has_address) = (Vec::new(), tokens.iter().any(|token| token.text == "blockaddress"));
        for &token in tokens {
            let names_no_value = |name| self.blocks.contains_key(name) || self.outline.types.is_named(name);
            match token.kind {
                Kind::Global => values.push(self.global(token)),
                Kind::Local if !self.locals.contains_key(token.name()) && names_no_value(token.name()) => {}
                // The block of another function.
                Kind::Local if has_address && !self.locals.contains_key(token.name()) => {}
                Kind::Local if self.pairs.contains_key(token.name()) => values.extend(self.pairs[token.name()]),
                Kind::Local => values.push(self.local(token)?),
                _ => {}
            }
        }
        Ok(values)
    }

    fn local(&self, name: Token) -> Result<ValueId> {
        self.locals.get(name.name()).copied().ok_or_else(|| name.error(format!("`{}` is not defined", name.text)))
    }

    fn global(&mut self, name: Token<'a>) -> ValueId {
        if !self.globals.contains_key(name.name()) {
            let is_variable = self.outline.symbols.get(name.name()) == Some(&Symbol::Variable);
            let op = Op::External(if is_variable { Provenance::Global } else { Provenance::Unknown });
            let value = self.hosted(op, Some(Type::Ptr), name.text.to_owned());
            self.globals.insert(name.name(), value);
        }
        self.globals[name.name()]
    }

    /// Appends an instruction that has no name in the text.
    pub fn helper(&mut self, op: Op, ty: Type) -> ValueId {
        self.function.append(self.block, op, Some(ty))
    }

    pub fn integer(&mut self, ty: Type, value: i128) -> ValueId {
        self.function.constant(Constant::integer(ty, value))
    }

    /// Reads a type and a value.
    pub fn typed(&mut self, cursor: &mut Cursor<'_, 'a>) -> Result<(ValueId, Option<Type>)> {
        let ty = self.outline.types.parse(cursor)?.scalar();
        Ok((self.operand(cursor, ty)?, ty))
    }

    /// Reads a value of type `ty`. A constant address becomes instructions.
    pub fn operand(&mut self, cursor: &mut Cursor<'_, 'a>, ty: Option<Type>) -> Result<ValueId> {
        let mut attempt = *cursor;
        if attempt.eat("getelementptr")
            && ty == Some(Type::Ptr)
            && let Some(address) = self.element_address(&mut attempt)?
        {
            *cursor = attempt;
            return Ok(self.helper(address, Type::Ptr));
        }
        self.plain_operand(cursor, ty)
    }

    /// Reads a value of type `ty`, and appends no instruction.
    pub fn plain_operand(&mut self, cursor: &mut Cursor<'_, 'a>, ty: Option<Type>) -> Result<ValueId> {
        let start = *cursor;
        let token = *cursor.rest().first().ok_or_else(|| cursor.expected("a value"))?;
        cursor.skip();
        match token.kind {
            Kind::Local => {
                let value = self.local(token)?;
                self.typed_uses.extend(ty.map(|ty| (value, ty, token)));
                return Ok(value);
            }
            Kind::Global if ty == Some(Type::Ptr) => return Ok(self.global(token)),
            Kind::Word if matches!(token.text, "undef" | "poison") => {
                return Ok(self.function.add_value(Op::Undefined, ty));
            }
            Kind::Word => {
                // A NaN with a payload, such as `+nan(0x5)`, stays text.
                if let Some(constant) = ty.filter(|_| cursor.peek() != "(").and_then(|ty| literal(token.text, ty)) {
                    return Ok(self.function.constant(constant));
                }
                if !skip_expression(token.text, cursor) && ty.is_some() {
                    return Err(start.expected("a value of the stated type"));
                }
            }
            Kind::Global | Kind::Open if ty.is_none() => {}
            _ => return Err(start.expected("a value of the stated type")),
        }
        Ok(self.hosted(Op::External(Provenance::Unknown), ty, lexer::spelled(cursor.since(start))))
    }
}

/// Skips the rest of a constant that starts with `keyword`, and tells whether there was any.
fn skip_expression(keyword: &str, cursor: &mut Cursor) -> bool {
    if matches!(keyword, "c" | "dso_local_equivalent" | "no_cfi") {
        cursor.skip();
        return true;
    }
    while matches!(cursor.peek(), "inbounds" | "nuw" | "nsw" | "nusw" | "inrange") {
        if cursor.peek() == "inrange" {
            cursor.skip();
        }
        cursor.skip();
    }
    let has_operands = cursor.peek() == "(";
    if has_operands {
        cursor.skip();
    }
    has_operands
}

fn literal(text: &str, ty: Type) -> Option<Constant> {
    let float = |bits: u64| match f64::from_bits(bits) {
        // A conversion would change the payload.
        nan if nan.is_nan() && ty == Type::F32 => Constant::from_bits(ty, bits >> 63 << 31 | bits >> 29 & 0x7fff_ffff),
        value => Constant::float(ty, value),
    };
    match (text, ty) {
        ("zeroinitializer", _) | ("null", Type::Ptr) | ("false", Type::Bool) => Some(Constant::integer(ty, 0)),
        ("true", Type::Bool) => Some(true.into()),
        (_, Type::Ptr) => None,
        ("+qnan" | "-qnan", Type::F32 | Type::F64) => Some(float(u64::from(text == "-qnan") << 63 | 0x7ff8 << 48)),
        // The bits of the type itself, and those of a `double` for either type.
        (_, Type::F32 | Type::F64) if let Some(digits) = text.strip_prefix("f0x") => {
            u64::from_str_radix(digits, 16).ok().map(|bits| Constant::from_bits(ty, bits))
        }
        (_, Type::F32 | Type::F64) if let Some(digits) = text.strip_prefix("0x") => {
            u64::from_str_radix(digits, 16).ok().map(float)
        }
        (_, Type::F32) => text.parse::<f32>().ok().map(|value| Constant::from_bits(ty, value.to_bits().into())),
        (_, Type::F64) => text.parse::<f64>().ok().map(|value| float(value.to_bits())),
        _ => text.parse().ok().map(|value| Constant::integer(ty, value)),
    }
}
