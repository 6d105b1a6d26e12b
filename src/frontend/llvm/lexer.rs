//! Tokens, and the statements that they form: an instruction, a label, a global, a function's header.

use std::iter::Peekable;
use std::ops::Range;

use logos::{Logos, SpannedIter};

use crate::frontend::InputError;

/// The deepest nesting of brackets, and of named types, that is read.
pub const MAX_NESTING: usize = 500;

pub(crate) type Result<T> = std::result::Result<T, InputError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\r\x0c\u{feff}]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*\n]|\*+[^*/\n])*\*+/")]
pub(crate) enum Kind {
    /// A keyword, a type or a number.
    #[regex(r"[-+a-zA-Z$._0-9]+")]
    Word,
    /// The start of a block, or the name of a field of metadata.
    #[regex(r#"([-a-zA-Z$._0-9]+|"[^"\n]*"):"#)]
    Label,
    /// A value, a block or a named type.
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"\n]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"\n]*")"#)]
    Global,
    #[regex(r"![-a-zA-Z$._0-9\\]*")]
    Metadata,
    /// An attribute group or a debug record.
    #[regex(r"#[a-z_0-9]+")]
    Hash,
    #[regex(r#""[^"\n]*""#)]
    String,
    #[regex(r"[(\[{<]")]
    Open,
    #[regex(r"[)\]}>]")]
    Close,
    #[regex(r"[,=*|^:]")]
    Punctuation,
    #[token("\n")]
    LineFeed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// Its first byte.
    pub start: usize,
    /// From 1.
    pub line: u32,
    /// The number of brackets around it in its statement.
    pub depth: usize,
}

impl<'a> Token<'a> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn error(&self, cause: impl Into<String>) -> InputError {
        InputError { line: self.line, span: self.span(), cause: cause.into() }
    }

    /// What a label, local or global names, however it is spelled.
    pub fn name(&self) -> &'a str {
        unquoted(if self.kind == Kind::Label { &self.text[..self.text.len() - 1] } else { &self.text[1..] })
    }

    /// The number of `!7`, `#7` or `%7`.
    pub fn number(&self) -> Option<u32> {
        self.text.get(1..)?.parse().ok()
    }
}

/// A name without its quotes, unless they alone tell it from a number.
pub(crate) fn unquoted(name: &str) -> &str {
    let inner = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or(name)
}

/// Tokens whose brackets match; never empty.
pub(crate) type Statement<'a> = Vec<Token<'a>>;

/// The bytes from the first token to the last.
pub(crate) fn span(tokens: &[Token]) -> Range<usize> {
    tokens[0].start..tokens[tokens.len() - 1].span().end
}

/// The tokens as text on one line, with a space wherever they were apart.
pub(crate) fn spelled(tokens: &[Token]) -> String {
    let gaps = std::iter::once(false).chain(tokens.windows(2).map(|pair| pair[0].span().end < pair[1].start));
    tokens.iter().zip(gaps).flat_map(|(token, gap)| [if gap { " " } else { "" }, token.text]).collect()
}

/// Splits text into statements. The `{` that opens a function ends its header, and the `}` stands alone.
pub(crate) struct Statements<'a> {
    text: &'a str,
    tokens: Peekable<SpannedIter<'a, Kind>>,
    line: u32,
}

impl<'a> Statements<'a> {
    /// Reads from the byte `start`, which is on `line`.
    pub fn new(text: &'a str, start: usize, line: u32) -> Statements<'a> {
        let mut lexer = Kind::lexer(text);
        lexer.bump(start);
        Statements { text, tokens: lexer.spanned().peekable(), line }
    }

    fn peek(&mut self) -> Result<Option<Token<'a>>> {
        while self.tokens.next_if(|(kind, _)| *kind == Ok(Kind::LineFeed)).is_some() {
            self.line += 1;
        }
        let Some((kind, span)) = self.tokens.peek().cloned() else { return Ok(None) };
        let (text, line) = (&self.text[span.clone()], self.line);
        let kind = kind.map_err(|()| {
            let cause = match text.chars().next() {
                _ if text.contains('"') => "this string is never closed".to_owned(),
                character => format!("unexpected character {:?}", character.unwrap_or_default()),
            };
            InputError { line, span: span.clone(), cause }
        })?;
        Ok(Some(Token { kind, text, start: span.start, line, depth: 0 }))
    }

    pub fn next(&mut self) -> Result<Option<Statement<'a>>> {
        let (mut statement, mut open) = (Statement::new(), Vec::<Token>::new());
        let mut named_function = false;
        while let Some(mut token) = self.peek()? {
            if let (Some(last), None) = (statement.last(), open.last()) {
                let in_header = statement[0].text == "define" && !matches!(token.text, "define" | "declare");
                let continues = matches!(token.text, "to" | "unwind" | "cleanup" | "catch" | "filter");
                let unfinished = last.text == "=" || last.text == "," && token.kind != Kind::Local;
                if token.text == "}" || token.line > last.line && !(in_header || continues || unfinished) {
                    break;
                }
            }
            self.tokens.next();
            let stands_alone = statement.is_empty() && (token.kind == Kind::Label || token.text == "}");
            if stands_alone || named_function && open.is_empty() && token.text == "{" {
                statement.push(token);
                break;
            }
            if token.kind == Kind::Close {
                let opener = open.pop().ok_or_else(|| token.error(format!("this `{}` closes nothing", token.text)))?;
                if !matches!((opener.text, token.text), ("(", ")") | ("[", "]") | ("{", "}") | ("<", ">")) {
                    return Err(never_closed(&opener));
                }
            }
            token.depth = open.len();
            statement.push(token);
            named_function |= token.kind == Kind::Global && statement[0].text == "define";
            if token.kind == Kind::Open {
                open.push(token);
                if open.len() > MAX_NESTING {
                    return Err(token.error(format!("brackets nest more than {MAX_NESTING} deep")));
                }
            }
        }
        open.last().map_or(Ok((!statement.is_empty()).then_some(statement)), |opener| Err(never_closed(opener)))
    }
}

fn never_closed(opener: &Token) -> InputError {
    opener.error(format!("this `{}` is never closed", opener.text))
}

/// A position in a run of tokens that is not empty.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'s, 'a> {
    tokens: &'s [Token<'a>],
    position: usize,
}

impl<'s, 'a> Cursor<'s, 'a> {
    pub fn new(tokens: &'s [Token<'a>]) -> Cursor<'s, 'a> {
        Cursor { tokens, position: 0 }
    }

    /// The tokens that are left.
    pub fn rest(&self) -> &'s [Token<'a>] {
        &self.tokens[self.position..]
    }

    /// The tokens that were taken since `earlier`.
    pub fn since(&self, earlier: Cursor) -> &'s [Token<'a>] {
        &self.tokens[earlier.position..self.position]
    }

    /// The text of the next token; empty at the end.
    pub fn peek(&self) -> &'a str {
        self.rest().first().map_or("", |token| token.text)
    }

    /// The fault that `what` does not come next.
    pub fn expected(&self, what: &str) -> InputError {
        match self.rest().first() {
            Some(token) => token.error(format!("expected {what}, found `{}`", token.text)),
            None => self.tokens[self.position - 1].error(format!("expected {what} after this")),
        }
    }

    /// Takes a token of this kind, which `what` describes.
    pub fn take(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        let token = *self.rest().first().filter(|token| token.kind == kind).ok_or_else(|| self.expected(what))?;
        self.position += 1;
        Ok(token)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn number(&mut self) -> Result<u64> {
        let number = self.peek().parse().map_err(|_| self.expected("a number"))?;
        self.position += 1;
        Ok(number)
    }

    /// Skips a token or a pair of brackets with their contents.
    pub fn skip(&mut self) {
        let Some((first, rest)) = self.rest().split_first() else { return };
        let inside = rest.iter().take_while(|token| token.depth > first.depth).count();
        self.position = (self.position + 1 + inside + usize::from(first.kind == Kind::Open)).min(self.tokens.len());
    }

    /// Takes the items of a list in brackets, each without its comma.
    pub fn list(&mut self, opener: &str) -> Result<Vec<&'s [Token<'a>]>> {
        let start = *self;
        if self.peek() != opener {
            return Err(self.expected(&format!("`{opener}`")));
        }
        self.skip();
        let [open, inside @ .., _] = self.since(start) else { return Err(start.expected("a list")) };
        let items: Vec<_> = inside.split(|token| token.text == "," && token.depth == open.depth + 1).collect();
        match items.iter().any(|item| item.is_empty()) {
            true if inside.is_empty() => Ok(Vec::new()),
            true => Err(open.error("an item of this list is missing")),
            false => Ok(items),
        }
    }

    /// Makes sure that nothing is left but attached metadata.
    pub fn finish(&self) -> Result<()> {
        match self.rest() {
            [] => Ok(()),
            [comma, name, _, ..] if comma.text == "," && name.kind == Kind::Metadata => Ok(()),
            _ => Err(self.expected("the end of the instruction")),
        }
    }
}
