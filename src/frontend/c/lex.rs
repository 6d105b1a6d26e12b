//! Preprocessing tokens, for text before and after the preprocessor alike.

use std::ops::Range;

/// The tokens of a list of constants that are kept one by one. Any list that has a model is shorter.
const MAX_DATA_TOKENS: usize = 8192;

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier or a keyword.
    Word,
    /// A number, a string or a character.
    Literal,
    /// One byte of anything else; `+=` is two of these with no gap.
    Symbol(u8),
    /// A whole line that starts with `#`, without its line end.
    Directive,
    /// Many items of a long list of constants. No model needs their values, and a token for each would take a hundred
    /// times the memory of their text.
    Items,
}

/// A piece of text. Comments and blanks are in none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
}

impl Token {
    /// Its bytes in the `text` that it came from; empty unless they are UTF-8, and for [`Kind::Items`].
    pub fn text<'t>(&self, text: &'t (impl AsRef<[u8]> + ?Sized)) -> &'t str {
        let bytes = if self.kind == Kind::Items { &[] } else { &text.as_ref()[self.span.clone()] };
        str::from_utf8(bytes).unwrap_or_default()
    }

    pub fn is(&self, symbol: u8) -> bool {
        self.kind == Kind::Symbol(symbol)
    }

    /// Whether a list of constants may hold it.
    fn is_data(&self) -> bool {
        matches!(self.kind, Kind::Literal | Kind::Items | Kind::Symbol(b',' | b'+' | b'-' | b'{' | b'}'))
    }

    /// 1 for an opening bracket of any shape, -1 for a closing one.
    pub fn nesting(&self) -> isize {
        match self.kind {
            Kind::Symbol(b'(' | b'[' | b'{') => 1,
            Kind::Symbol(b')' | b']' | b'}') => -1,
            _ => 0,
        }
    }
}

/// The tokens of `text` from the byte `start` on. Any bytes will do.
pub fn tokens(text: &[u8], start: usize) -> Vec<Token> {
    let mut found: Vec<Token> = Vec::new();
    let (mut at, mut starts_line, mut in_directive, mut data) = (start, true, false, 0);
    while let Some(&byte) = text.get(at) {
        let (kind, end) = scan(text, at);
        match (kind, found.last_mut()) {
            (None, _) if matches!(byte, b'\n' | b'\r') => (starts_line, in_directive) = (true, false),
            (None, _) => {}
            (Some(_), Some(directive)) if in_directive => directive.span.end = end,
            (Some(kind), _) => {
                (in_directive, starts_line) = (starts_line && byte == b'#', false);
                let token = Token { kind: if in_directive { Kind::Directive } else { kind }, span: at..end };
                data = if token.is_data() { data + 1 } else { 0 };
                if data > MAX_DATA_TOKENS && token.is(b',') {
                    fold_last_item(&mut found);
                }
                found.push(token);
            }
        }
        at = end;
    }
    found
}

/// Makes the item that ends `tokens` a part of [`Kind::Items`], unless it is the first of its list.
fn fold_last_item(tokens: &mut Vec<Token>) -> Option<()> {
    let mut depth = 0;
    let ends_item = |token: &Token| {
        depth += token.nesting();
        depth > 0 || !token.is_data() || (depth == 0 && token.is(b','))
    };
    let comma = tokens.iter().rposition(ends_item).filter(|&comma| tokens[comma].is(b','))?;
    let first = if tokens[comma.checked_sub(1)?].kind == Kind::Items { comma - 1 } else { comma + 1 };
    let span = tokens.get(first)?.span.start..tokens.last()?.span.end;
    tokens.splice(first.., [Token { kind: Kind::Items, span }]);
    Some(())
}

/// The identifiers and keywords among `tokens`.
pub fn words<'t>(text: &'t [u8], tokens: &[Token]) -> impl Iterator<Item = &'t str> {
    tokens.iter().filter(|token| token.kind == Kind::Word).map(move |token| token.text(text))
}

/// The words of `text` that the preprocessor would expand if they were macros, apart from those in conditions.
pub fn identifiers(text: &str) -> Vec<&str> {
    let (bytes, mut found) = (text.as_bytes(), Vec::new());
    for token in tokens(bytes, 0) {
        let parts = if token.kind == Kind::Directive { inside(bytes, &token) } else { vec![token.clone()] };
        match parts.first().map(|first| first.text(text)) {
            _ if token.kind != Kind::Directive => found.extend(words(bytes, &parts)),
            Some("define" | "pragma") => found.extend(words(bytes, &parts[1..])),
            _ => {}
        }
    }
    found
}

/// The tokens after the `#` of a directive.
pub fn inside(text: &[u8], directive: &Token) -> Vec<Token> {
    tokens(&text[..directive.span.end], directive.span.start + 1)
}

/// The position after the bracket that closes `tokens[open]`, or the end.
pub fn after_group(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += token.nesting();
        depth <= 0
    };
    tokens[open..].iter().position(closes).map_or(tokens.len(), |length| open + length + 1)
}

/// What starts at `start`, and where it ends; `None` for a blank or a comment.
fn scan(text: &[u8], start: usize) -> (Option<Kind>, usize) {
    let run = |mut at: usize, goes_on: &dyn Fn(usize) -> bool| {
        loop {
            match after_splice(text, at) {
                Some(next) => at = next,
                None if at < text.len() && goes_on(at) => at += 1,
                None => return at,
            }
        }
    };
    let in_word = |at: usize| text[at].is_ascii_alphanumeric() || matches!(text[at], b'_' | b'$' | 0x80..);
    let in_number = |at: usize| match text[at] {
        b'+' | b'-' => b"eEpP".contains(&text[at - 1]),
        b'\'' => text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte == b'.' || in_word(at),
    };
    match text[start..] {
        [b'/', b'/', ..] => (None, run(start, &|at| !matches!(text[at], b'\n' | b'\r'))),
        [b'/', b'*', ..] => {
            let length = text[start + 2..].windows(2).position(|pair| pair == b"*/");
            (None, length.map_or(text.len(), |length| start + length + 4))
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(Kind::Literal), run(start, &in_number)),
        [b'"' | b'\'', ..] => (Some(Kind::Literal), after_quoted(text, start)),
        [b' ' | b'\t'..=b'\r', ..] => (None, start + 1),
        _ if in_word(start) => (Some(Kind::Word), run(start, &in_word)),
        _ => after_splice(text, start).map_or((Some(Kind::Symbol(text[start])), start + 1), |end| (None, end)),
    }
}

/// The position after a backslash at `at` and the line end that it cancels.
fn after_splice(text: &[u8], at: usize) -> Option<usize> {
    let rest = text.get(at..)?.strip_prefix(b"\\")?;
    let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match rest[blanks..] {
        [b'\r', b'\n', ..] => Some(at + blanks + 3),
        [b'\r' | b'\n', ..] => Some(at + blanks + 2),
        _ => None,
    }
}

/// The end of a string or character, or of the line if it is not closed.
fn after_quoted(text: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    loop {
        match text.get(at) {
            None | Some(b'\n' | b'\r') => return at.min(text.len()),
            Some(b'\\') => at = after_splice(text, at).unwrap_or(at + 2),
            Some(&byte) if byte == text[start] => return at + 1,
            Some(_) => at += 1,
        }
    }
}
