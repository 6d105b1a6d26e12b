//! The parser, `lang-c`, behind limits that keep it from overflowing the stack or backtracking for ever.

use indexmap::IndexSet;
use lang_c::ast::ExternalDeclaration;
use lang_c::driver::{Config, parse_preprocessed};

use super::lex::{self, Kind, Token};

/// The deepest that brackets of all shapes may nest.
pub const MAX_NESTING: usize = 256;
/// The deepest that types may nest in types, through `sizeof`, `typeof`, casts, parameters and members. The parser
/// takes exponential time in it.
pub const MAX_TYPE_NESTING: usize = 6;
/// The most tokens in a statement, with those of the statements around it and of the `else if`s before it.
pub const MAX_STATEMENT_TOKENS: usize = 20_000;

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
    let types: IndexSet<&str> = lex::words(text, tokens).filter(|word| is_type(word)).collect();
    let mut source = types.iter().map(|name| format!("typedef int {name};")).collect::<String>() + around[0];
    let mut starts = Vec::with_capacity(tokens.len());
    for (position, token) in tokens.iter().enumerate() {
        if position == 0 || tokens[position - 1].span.end != token.span.start {
            source.push(' ');
        }
        starts.push(source.len());
        let ahead = |distance: usize| tokens.get(position + distance).map_or("", |token| token.text(text));
        source += &stand_in(ahead).map_or_else(|| String::from_utf8_lossy(&text[token.span.clone()]), Into::into);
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

/// For a token that the parser lacks, text that it reads and that has no model either.
fn stand_in<'t>(ahead: impl Fn(usize) -> &'t str) -> Option<&'static str> {
    match ahead(0) {
        "__attribute__" if ahead(3).trim_matches('_') == "fallthrough" => Some("(void)"),
        "__int128" | "__int128_t" | "__uint128_t" | "__float128" | "__float80" | "__fp16" | "__auto_type" => {
            Some("_Float128")
        }
        "?" if ahead(1) == ":" => Some("? __builtin_omitted_operand()"),
        _ => None,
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
