//! A function as text: its header, and its statements block by block. Reader and writer both work from this.

use super::lexer::{Cursor, Kind, Result, Statement, Statements, Token};

pub(crate) struct Syntax<'a> {
    /// From `define` to the `{`.
    pub header: Statement<'a>,
    pub symbol: Token<'a>,
    /// The name of each argument without its `%`, and its tokens.
    pub arguments: Vec<(String, Statement<'a>)>,
    pub blocks: Vec<BlockSyntax<'a>>,
}

pub(crate) struct BlockSyntax<'a> {
    /// What follows `%` in a reference to it.
    pub name: String,
    pub label: Option<Token<'a>>,
    /// The last one is the terminator.
    pub instructions: Vec<Instruction<'a>>,
}

/// An instruction or a debug record.
pub(crate) struct Instruction<'a> {
    pub tokens: Statement<'a>,
    pub result: Option<Token<'a>>,
    /// The position of the opcode in `tokens`.
    opcode: usize,
}

const TERMINATORS: &[&str] = &[
    "br",
    "ret",
    "unreachable",
    "switch",
    "invoke",
    "resume",
    "indirectbr",
    "callbr",
    "catchswitch",
    "catchret",
    "cleanupret",
];

impl<'a> Instruction<'a> {
    fn new(tokens: Statement<'a>) -> Result<Instruction<'a>> {
        let mut cursor = Cursor::new(&tokens);
        let result = cursor.take(Kind::Local, "").ok();
        if result.is_some() {
            cursor.expect("=")?;
        }
        let _ = cursor.eat("tail") || cursor.eat("notail") || cursor.eat("musttail");
        let opcode = tokens.len() - cursor.rest().len();
        if !cursor.peek().starts_with("#dbg_") {
            cursor.take(Kind::Word, "an instruction")?;
        }
        Ok(Instruction { tokens, result, opcode })
    }

    pub fn opcode(&self) -> Token<'a> {
        self.tokens[self.opcode]
    }

    /// A cursor that stands after the opcode.
    pub fn operands(&self) -> Cursor<'_, 'a> {
        let mut cursor = Cursor::new(&self.tokens[self.opcode..]);
        cursor.skip();
        cursor
    }

    pub fn is_phi(&self) -> bool {
        self.opcode().text == "phi"
    }

    pub fn is_terminator(&self) -> bool {
        TERMINATORS.contains(&self.opcode().text)
    }

    /// The function that it calls directly, and a cursor at the arguments.
    pub fn callee(&self) -> Option<(Token<'a>, Cursor<'_, 'a>)> {
        let is_callee = |pair: &[Token]| pair[0].kind == Kind::Global && pair[0].depth == 0 && pair[1].text == "(";
        let is_call = matches!(self.opcode().text, "call" | "invoke");
        let position = is_call.then(|| self.tokens.windows(2).position(is_callee))??;
        Some((self.tokens[position], Cursor::new(&self.tokens[position + 1..])))
    }

    /// Whether it only informs the debugger or the optimizer, so that it may be left out.
    pub fn is_hint(&self) -> bool {
        let hints = ["llvm.dbg.", "llvm.assume", "llvm.experimental.noalias.scope.decl"];
        let is_hint = |(callee, _): (Token, _)| hints.iter().any(|hint| callee.name().starts_with(hint));
        self.opcode().kind == Kind::Hash || !self.is_terminator() && self.callee().is_some_and(is_hint)
    }

    /// The blocks that it names after `label`.
    pub fn targets(&self) -> impl Iterator<Item = Token<'a>> {
        self.tokens.windows(2).filter(|pair| pair[0].text == "label").map(|pair| pair[1])
    }

    /// The node that is attached as `kind`, such as `!dbg`.
    pub fn attachment(&self, kind: &str) -> Option<u32> {
        self.tokens.windows(2).rfind(|pair| pair[0].text == kind)?[1].number()
    }

    /// For a phi: the tokens of each value, and its block.
    pub fn incoming(&self) -> Result<Vec<(&[Token<'a>], Token<'a>)>> {
        let mut cursor = self.operands();
        // The type may be an array, but then no comma is directly in its brackets.
        while !cursor.rest().is_empty() && !{ cursor }.list("[").is_ok_and(|items| items.len() > 1) {
            cursor.skip();
        }
        let mut incoming = Vec::new();
        while cursor.finish().is_err() {
            if !incoming.is_empty() {
                cursor.expect(",")?;
            }
            let start = cursor;
            match cursor.list("[")?[..] {
                [value, &[block]] if block.kind == Kind::Local => incoming.push((value, block)),
                _ => return Err(start.expected("a value and a block in brackets")),
            }
        }
        Ok(incoming)
    }
}

impl<'a> Syntax<'a> {
    /// The function whose `define` has been read at the byte `start` of `text` before.
    pub fn again(text: &'a str, start: usize, line: u32) -> Syntax<'a> {
        let mut statements = Statements::new(text, start, line);
        let header = statements.next().ok().flatten();
        header.and_then(|header| Syntax::after(header, &mut statements).ok()).expect("it was read before")
    }

    /// The function whose header has just been taken.
    pub fn after(header: Statement<'a>, statements: &mut Statements<'a>) -> Result<Syntax<'a>> {
        let position = header.iter().position(|token| token.kind == Kind::Global);
        let position = position.ok_or_else(|| header[0].error("this function has no name"))?;
        let (symbol, mut cursor) = (header[position], Cursor::new(&header[position..]));
        cursor.skip();
        let (mut numbers, mut arguments) = (Numbers(0), Vec::new());
        for argument in cursor.list("(")?.into_iter().filter(|argument| argument[0].text != "...") {
            let name = argument[1..].last().filter(|name| name.kind == Kind::Local);
            arguments.push((numbers.name(name.map(|name| &name.text[1..])), argument.to_vec()));
        }
        if header[header.len() - 1].text != "{" {
            return Err(symbol.error("this function has no body"));
        }
        let (mut blocks, mut in_block) = (Vec::<BlockSyntax>::new(), false);
        loop {
            let statement = statements.next()?.filter(|statement| !matches!(statement[0].text, "define" | "declare"));
            let statement = statement.ok_or_else(|| symbol.error("the body of this function is never closed"))?;
            let first = statement[0];
            let label = Some(first).filter(|first| first.kind == Kind::Label);
            if (label.is_some() || first.text == "}") && in_block || first.text == "}" && blocks.is_empty() {
                return Err(first.error("the block before this has no terminator"));
            } else if first.text == "}" {
                return Ok(Syntax { header, symbol, arguments, blocks });
            } else if first.text == "uselistorder" {
                continue;
            } else if !in_block {
                let name = numbers.name(label.map(|label| &label.text[..label.text.len() - 1]));
                blocks.push(BlockSyntax { name, label, instructions: Vec::new() });
                in_block = true;
            }
            if let (None, Some(block)) = (label, blocks.last_mut()) {
                let instruction = Instruction::new(statement)?;
                numbers.note(instruction.result.map_or("", |result| &result.text[1..]));
                in_block = !instruction.is_terminator();
                block.instructions.push(instruction);
            }
        }
    }

    /// The instructions of all blocks.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }
}

/// The number that the next argument or block with no name gets.
struct Numbers(u64);

impl Numbers {
    fn note(&mut self, name: &str) {
        self.0 = name.parse::<u32>().map_or(self.0, |number| u64::from(number) + 1);
    }

    fn name(&mut self, given: Option<&str>) -> String {
        let name = given.map_or_else(|| self.0.to_string(), str::to_owned);
        self.note(&name);
        name
    }
}
