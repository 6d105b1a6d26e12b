//! The top level of a module: what functions refer to, and where they are.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::debug::DebugInfo;
use super::lexer::{self, Cursor, Kind, Result, Statement, Statements, Token};
use super::syntax::Syntax;
use super::tbaa::AccessTypes;
use super::types::Types;

/// What a global name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symbol {
    Variable,
    Declaration,
    Definition,
    /// Another name for some global.
    Alias,
}

/// A module without the contents of its functions.
#[derive(Default)]
pub(crate) struct Outline {
    pub(super) types: Types,
    pub symbols: IndexMap<String, Symbol>,
    /// The byte and the line at which each function is defined.
    definitions: Vec<(usize, u32)>,
    /// Whether it declares `llvm.lifetime.start` as LLVM 22 does, with no size.
    pub unsized_lifetimes: bool,
    /// The attributes in each group that is mentioned.
    pub groups: BTreeMap<u32, Vec<String>>,
    /// A number above that of every node of metadata.
    pub nodes: u64,
    /// The byte at which the summary for link-time optimization starts. No function may follow it.
    pub summary: Option<usize>,
    pub debug: DebugInfo,
    pub(super) access_types: AccessTypes,
    /// The properties that the node of each loop lists.
    loops: BTreeMap<u32, Vec<u32>>,
    /// The properties that tell the compiler to vectorize a loop.
    forcing: IndexSet<u32>,
    /// Whether flang wrote it.
    pub is_fortran: bool,
    pub(super) is_x86_64: bool,
}

/// What is gathered on the way through a module, and settled at its end.
#[derive(Default)]
struct Scan<'a> {
    outline: Outline,
    data_layout: &'a str,
    types: IndexMap<&'a str, Statement<'a>>,
    nodes: IndexSet<u32>,
    /// The first mention of each global and each node.
    mentions: IndexMap<&'a str, Token<'a>>,
}

impl Outline {
    pub fn parse(text: &str) -> Result<Outline> {
        let (mut scan, mut statements) = (Scan::default(), Statements::new(text, 0, 1));
        while let Some(statement) = statements.next()? {
            scan.mention(&statement);
            if statement[0].text == "define" {
                scan.outline.definitions.push((statement[0].start, statement[0].line));
                let function = Syntax::after(statement, &mut statements)?;
                function.instructions().for_each(|instruction| scan.mention(&instruction.tokens));
                scan.declare(function.symbol, Symbol::Definition)?;
            } else {
                scan.statement(statement)?;
            }
        }
        let is_defined = |token: &Token| match token.kind {
            Kind::Global => scan.outline.symbols.contains_key(token.name()),
            _ => token.number().is_some_and(|node| scan.nodes.contains(&node)),
        };
        if let Some(token) = scan.mentions.values().find(|token| !is_defined(token)) {
            return Err(token.error(format!("`{}` is not defined", token.text)));
        }
        let nodes = scan.nodes.iter().max().map_or(0, |&last| u64::from(last) + 1);
        Ok(Outline { types: Types::new(scan.data_layout, &scan.types)?, nodes, ..scan.outline })
    }

    /// The number of functions that it defines.
    pub fn functions(&self) -> usize {
        self.definitions.len()
    }

    /// One of those functions. `text` is what the outline was made from.
    pub fn syntax<'a>(&self, text: &'a str, function: usize) -> Syntax<'a> {
        let (start, line) = self.definitions[function];
        Syntax::again(text, start, line)
    }

    /// Whether the node of a loop tells the compiler to vectorize it.
    pub(super) fn forces_vectors(&self, node: u32) -> bool {
        self.loops.get(&node).into_iter().flatten().any(|property| self.forcing.contains(property))
    }

    /// The attributes of the groups that `tokens` mention.
    pub fn attributes(&self, tokens: &[Token]) -> impl Iterator<Item = &str> {
        let groups = tokens.iter().filter(|token| token.kind == Kind::Hash);
        groups.filter_map(|group| self.groups.get(&group.number()?)).flatten().map(String::as_str)
    }
}

impl<'a> Scan<'a> {
    fn mention(&mut self, tokens: &[Token<'a>]) {
        for token in tokens {
            if token.kind == Kind::Global || token.kind == Kind::Metadata && token.number().is_some() {
                self.mentions.entry(token.text).or_insert(*token);
            } else if let (Kind::Hash, Some(group)) = (token.kind, token.number()) {
                self.outline.groups.entry(group).or_default();
            }
        }
    }

    fn declare(&mut self, name: Token, symbol: Symbol) -> Result<()> {
        self.outline.symbols.insert(name.name().to_owned(), symbol).map_or(Ok(()), |_| Err(defined_twice(name)))
    }

    fn statement(&mut self, statement: Statement<'a>) -> Result<()> {
        let (first, mut cursor) = (statement[0], Cursor::new(&statement));
        let has = |words: [&str; 2]| statement.iter().any(|token| token.depth == 0 && words.contains(&token.text));
        cursor.skip();
        match (first.kind, first.text) {
            (Kind::Global, _) if has(["global", "constant"]) => self.declare(first, Symbol::Variable)?,
            (Kind::Global, _) if has(["alias", "ifunc"]) => self.declare(first, Symbol::Alias)?,
            (Kind::Local, _) if cursor.peek() == "=" => {
                self.types.insert(first.name(), statement).map_or(Ok(()), |_| Err(defined_twice(first)))?;
            }
            (Kind::Metadata, _) => self.node(first, cursor)?,
            (_, "declare") => {
                let name = statement.iter().find(|token| token.kind == Kind::Global);
                let name = *name.ok_or_else(|| first.error("this function has no name"))?;
                self.outline.unsized_lifetimes |=
                    name.name().starts_with("llvm.lifetime.") && statement.iter().all(|token| token.text != "i64");
                self.declare(name, Symbol::Declaration)?;
            }
            (_, "attributes") => self.group(cursor)?,
            (_, "target") => {
                let is_layout = cursor.eat("datalayout");
                if !is_layout {
                    cursor.expect("triple")?;
                }
                cursor.expect("=")?;
                let text = cursor.take(Kind::String, "a string")?.text.trim_matches('"');
                self.outline.is_x86_64 |= text.starts_with("x86_64");
                self.data_layout = if is_layout { text } else { self.data_layout };
            }
            (_, "source_filename" | "module" | "uselistorder" | "uselistorder_bb") => {}
            (_, "^") => drop(self.outline.summary.get_or_insert(first.start)),
            (_, comdat) if comdat.starts_with('$') => {}
            _ => return Err(Cursor::new(&statement).expected("a function, a global, a type or metadata")),
        }
        Ok(())
    }

    fn node(&mut self, name: Token, mut cursor: Cursor) -> Result<()> {
        cursor.expect("=")?;
        cursor.eat("distinct");
        let kind = cursor.take(Kind::Metadata, "metadata")?;
        let Some(number) = name.number() else { return Ok(()) };
        self.outline.debug.note(number, kind.text, cursor);
        self.outline.access_types.note(number, cursor);
        let (listed, has) = (
            || cursor.rest().iter().filter(|it| it.kind == Kind::Metadata).filter_map(|it| it.number()),
            |text| cursor.rest().iter().any(|it| it.text == text),
        );
        // The node of a loop starts with itself.
        if listed().next() == Some(number) {
            self.outline.loops.insert(number, listed().collect());
        } else if has("\"llvm.loop.vectorize.enable\"") && has("true")
            || has("\"llvm.loop.vectorize.width\"") && !has("1")
        {
            self.outline.forcing.insert(number);
        }
        // The compiler names itself in a node with one string.
        self.outline.is_fortran |= matches!(cursor.rest(), [_, _, name, _] if name.text.contains("flang version"));
        if self.nodes.insert(number) { Ok(()) } else { Err(defined_twice(name)) }
    }

    fn group(&mut self, mut cursor: Cursor) -> Result<()> {
        let name = cursor.take(Kind::Hash, "the number of a group")?;
        cursor.expect("=")?;
        cursor.expect("{")?;
        let mut attributes = Vec::new();
        while !cursor.eat("}") && !cursor.rest().is_empty() {
            let start = cursor;
            cursor.skip();
            if cursor.eat("=") || cursor.peek() == "(" {
                cursor.skip();
            }
            attributes.push(lexer::spelled(cursor.since(start)));
        }
        self.outline.groups.extend(name.number().map(|number| (number, attributes)));
        Ok(())
    }
}

pub(super) fn defined_twice(name: Token) -> crate::frontend::InputError {
    name.error(format!("`{}` is defined twice", name.text.trim_end_matches(':')))
}
