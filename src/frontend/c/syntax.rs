//! The parser, `lang-c`, behind limits that keep it from overflowing the stack or backtracking for ever.

use indexmap::IndexSet;
use lang_c::ast::ExternalDeclaration;
use lang_c::driver::{Config, parse_preprocessed};

use super::dialect::FILLER;
use super::lex::{self, Kind, Token};

/// The deepest that brackets of all shapes may nest.
const MAX_NESTING: usize = 256;
/// The deepest that types may nest in types, through `sizeof`, `typeof`, casts, parameters and members. The parser
/// takes exponential time in it.
const MAX_TYPE_NESTING: usize = 6;
/// The most tokens in a statement, with those of the statements around it and of the `else if`s before it.
const MAX_STATEMENT_TOKENS: usize = 20_000;

/// The type of a variable that takes that of its initializer. The parser reads it as the name of a `typedef`.
pub const INFERRED: &str = "__auto_type";
/// The call that the parser reads in the middle of `a ?: b`.
pub const OMITTED: &str = "__builtin_omitted_operand";

/// The words that name a type by themselves.
pub const TYPE_WORDS: &[&str] = &[
    "void",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "_Bool",
    "_Complex",
    "__signed",
    "__signed__",
    "__complex__",
    "_Float16",
    "_Float32",
    "_Float32x",
    "_Float64",
    "_Float64x",
    "_Float128",
    "__builtin_va_list",
    "__int128",
    "__int128_t",
    "__uint128_t",
    "__float128",
    INFERRED,
];
/// The words that a tag or a list of members follows.
pub const TAG_WORDS: &[&str] = &["struct", "union", "enum"];
/// The words that name a type with what follows them in parentheses.
pub const TYPEOF_WORDS: &[&str] = &["typeof", "__typeof", "__typeof__", "_Atomic"];
/// The other words that C reserves, and those of OpenMP's directives that new code uses.
pub const STATEMENT_WORDS: &[&str] = &[
    "if", "else", "for", "while", "do", "switch", "case", "default", "break", "continue", "goto", "return", "sizeof",
    "struct", "union", "enum", "void", "defined", "omp",
];
/// The qualifiers and storage classes.
pub const MODIFIER_WORDS: &[&str] = &[
    "typedef",
    "extern",
    "static",
    "auto",
    "register",
    "inline",
    "const",
    "volatile",
    "restrict",
    "_Noreturn",
    "_Thread_local",
    "__thread",
    "__inline",
    "__inline__",
    "__const",
    "__volatile",
    "__volatile__",
    "__restrict",
    "__restrict__",
    "__extension__",
];

/// Why tokens cannot be parsed.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    /// The position of the token at fault.
    pub token: usize,
    pub cause: String,
}

/// A declaration or a function. Its spans are offsets that [`Parsed::token`] translates.
#[derive(Debug)]
pub struct Parsed {
    pub declaration: ExternalDeclaration,
    starts: Vec<usize>,
}

impl Parsed {
    /// The position of the first token that starts at or after `offset`.
    pub fn token(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start < offset)
    }
}

/// Parses `tokens`, between the two pieces of C in `around`, as one declaration or function.
pub fn parse(
    text: &[u8],
    tokens: &[Token],
    around: [&str; 2],
    is_type: &dyn Fn(&str) -> bool,
) -> Result<Parsed, SyntaxError> {
    within_limits(text, tokens, is_type)?;
    let types: IndexSet<&str> = lex::words(text, tokens).filter(|word| is_type(word)).chain([INFERRED]).collect();
    let mut source = types.iter().map(|name| format!("typedef int {name};")).collect::<String>() + around[0];
    let (mut starts, mut follows_filler) = (Vec::with_capacity(tokens.len()), false);
    for (position, token) in tokens.iter().enumerate() {
        // A filler starts where the next token does, so that a statement still begins with it.
        if !follows_filler && (position == 0 || tokens[position - 1].span.end != token.span.start) {
            source.push(' ');
        }
        starts.push(source.len());
        let near = |distance: isize| {
            position.checked_add_signed(distance).and_then(|at| tokens.get(at)).map_or("", |token| token.text(text))
        };
        follows_filler = near(0) == FILLER;
        if token.kind == Kind::Word && !is_type(near(0)) {
            source += omitted_type(near, around[0].is_empty());
        }
        let spelling = &text[token.span.clone()];
        // The designator says that the length of the list is not known.
        let stand_in = if token.kind == Kind::Items { Some(".omitted = 0") } else { stand_in(near, spelling) };
        source += &stand_in.map_or_else(|| String::from_utf8_lossy(spelling), Into::into);
    }
    let end = source.len();
    let fault = |offset: usize| {
        let token = starts.partition_point(|&start| start <= offset).saturating_sub(1);
        let place = match tokens.get(token).filter(|_| offset < end) {
            Some(token) => format!("at `{}`", token.text(text)),
            None => "at the end; is a `;` or a bracket missing?".to_owned(),
        };
        SyntaxError { token, cause: format!("a syntax error {place}") }
    };
    let parsed = parse_preprocessed(&Config::with_clang(), source + " " + around[1]);
    let mut declarations = parsed.map_err(|error| fault(error.offset))?.unit.0.into_iter().skip(types.len());
    match (declarations.next(), declarations.next()) {
        (Some(only), None) => Ok(Parsed { declaration: only.node, starts }),
        (_, extra) => Err(fault(extra.map_or(end, |extra| extra.span.start))),
    }
}

/// For a token that the parser lacks, text that it reads. `near` gives the tokens around it.
fn stand_in<'t>(near: impl Fn(isize) -> &'t str, spelling: &[u8]) -> Option<&'static str> {
    match near(0) {
        FILLER => Some(""),
        "__attribute__" if near(3).trim_matches('_') == "fallthrough" && near(6) == ";" => {
            Some("__builtin_fallthrough")
        }
        word if word.trim_matches('_') == "fallthrough" && near(-3) == "__attribute__" && near(3) == ";" => Some("0"),
        "__int128" | "__int128_t" | "__uint128_t" | "__float128" | "__float80" | "__fp16" => Some("_Float128"),
        "?" if near(1) == ":" => Some("? __builtin_omitted_operand()"),
        // C23 lets a label end a block.
        ":" if near(1) == "}" => Some(":;"),
        // No model depends on the letters of a string, among which there may be escapes that the parser lacks.
        _ if spelling.starts_with(b"\"") && spelling.ends_with(b"\"") && spelling.len() > 2 => Some("\"text\""),
        _ => None,
    }
}

/// The type that must go before a word because a declaration has none: `int` in old C, and the initializer's after
/// `auto`. `is_outermost` says whether the tokens start a declaration outside all functions.
fn omitted_type<'t>(near: impl Fn(isize) -> &'t str, is_outermost: bool) -> &'static str {
    let is_reserved =
        [TYPE_WORDS, TYPEOF_WORDS, MODIFIER_WORDS, STATEMENT_WORDS].iter().any(|list| list.contains(&near(0)));
    if is_reserved || near(0).starts_with('_') || !["(", "=", ";", ",", "["].contains(&near(1)) {
        return "";
    }
    let modifiers =
        (1..).take_while(|&back| near(-back) != FILLER && MODIFIER_WORDS.contains(&near(-back))).count() as isize;
    match near(-modifiers - 1) {
        "" | ";" | "{" | "}" | "(" if (1..=modifiers).any(|back| near(-back) == "auto") => "__auto_type ",
        "" if is_outermost => "int ",
        ";" | "{" | "}" | "(" if modifiers > 0 => "int ",
        _ => "",
    }
}

/// An open bracket.
#[derive(Clone, Copy, Default)]
struct Level {
    is_brace: bool,
    /// Whether a type has been named since the statement began.
    after_type: bool,
    /// How many of the open brackets may belong to a type.
    types: usize,
    /// The tokens that came before it in the statements that are open.
    outer_tokens: usize,
}

/// Fails at the first token that exceeds one of the limits on nesting and length.
fn within_limits(text: &[u8], tokens: &[Token], is_type: &dyn Fn(&str) -> bool) -> Result<(), SyntaxError> {
    let names_type = |word| is_type(word) || [TYPE_WORDS, TAG_WORDS, TYPEOF_WORDS].iter().any(|w| w.contains(&word));
    let (mut outer, mut level, mut length) = (Vec::new(), Level { is_brace: true, ..Level::default() }, 0);
    for (position, token) in tokens.iter().enumerate() {
        length += 1;
        if token.nesting() > 0 {
            let is_brace = token.is(b'{');
            let opens_block = is_brace && position > 0 && tokens[position - 1].is(b')');
            level.after_type &= !opens_block;
            outer.push(level);
            let types = level.types + usize::from(level.after_type);
            let after_type = level.after_type && token.is(b'(');
            level = Level { is_brace, after_type, types, outer_tokens: length };
        } else if token.nesting() < 0 {
            level = outer.pop().unwrap_or(level);
        } else if token.is(b'=') || token.is(b';') {
            level.after_type = false;
        } else if token.kind == Kind::Word && names_type(token.text(text)) {
            level.after_type = true;
        }
        let ends = matches!(token.kind, Kind::Symbol(b';' | b'}' | b','));
        if ends && level.is_brace && tokens.get(position + 1).is_none_or(|next| next.text(text) != "else") {
            length = level.outer_tokens;
        }
        let cause = match () {
            _ if outer.len() > MAX_NESTING => format!("brackets that nest more than {MAX_NESTING} deep"),
            _ if level.types > MAX_TYPE_NESTING => format!("types that nest more than {MAX_TYPE_NESTING} deep"),
            _ if length > MAX_STATEMENT_TOKENS => format!("a statement of more than {MAX_STATEMENT_TOKENS} tokens"),
            _ => continue,
        };
        return Err(SyntaxError { token: position, cause });
    }
    Ok(())
}
