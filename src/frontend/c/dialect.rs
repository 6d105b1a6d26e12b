//! Old and new spellings that compilers accept, in terms of the C11 that the parser knows.

use super::lex::{Kind, Token};

/// Stands for a token that means nothing, so that every other token keeps its position.
pub const FILLER: &str = "__extension__";

/// The keywords of C23, with their older spellings.
const C23: &[(&str, &str)] = &[
    ("bool", "_Bool"),
    ("true", "1"),
    ("false", "0"),
    ("nullptr", "0"),
    ("constexpr", "const"),
    ("alignas", "_Alignas"),
    ("alignof", "_Alignof"),
    ("static_assert", "_Static_assert"),
    ("thread_local", "_Thread_local"),
    ("typeof_unqual", "typeof"),
    ("__typeof_unqual__", "typeof"),
];

/// The words in `[[…]]` that change neither a type nor a result.
const HARMLESS_ATTRIBUTES: &[&str] = &[
    "gnu",
    "clang",
    "deprecated",
    "fallthrough",
    "likely",
    "unlikely",
    "maybe_unused",
    "unused",
    "nodiscard",
    "noreturn",
    "reproducible",
    "unsequenced",
    "always_inline",
    "flatten",
    "hot",
    "cold",
    "const",
    "pure",
    "nonnull",
];

/// Points each token that the parser lacks at another spelling, which is added to `text`.
pub fn respell(text: &mut Vec<u8>, tokens: &mut [Token], is_c23: bool) {
    let mut position = 0;
    while position < tokens.len() {
        let fillers = harmless_attribute(text, &tokens[position..]);
        let spelling = if fillers > 0 { Some(FILLER.to_owned()) } else { spelling(text, &tokens[position], is_c23) };
        if let Some(spelling) = spelling {
            let kind = if spelling.starts_with(|first: char| first == '_' || first.is_alphabetic()) {
                Kind::Word
            } else {
                Kind::Literal
            };
            text.extend(format!(" {spelling}").bytes());
            tokens[position..position + fillers.max(1)]
                .fill(Token { kind, span: text.len() - spelling.len()..text.len() });
        }
        position += fillers.max(1);
    }
}

/// The length of the harmless attribute that `tokens` start with, or 0.
fn harmless_attribute(text: &[u8], tokens: &[Token]) -> usize {
    if !matches!(tokens, [first, second, ..] if first.is(b'[') && second.is(b'[')) {
        return 0;
    }
    let is_harmless = |token: &&Token| match token.kind {
        Kind::Word => HARMLESS_ATTRIBUTES.contains(&token.text(text).trim_matches('_')),
        _ => !token.is(b']') && !token.is(b'['),
    };
    let end = 2 + tokens[2..].iter().take_while(is_harmless).count();
    if matches!(&tokens[end..], [first, second, ..] if first.is(b']') && second.is(b']')) { end + 2 } else { 0 }
}

/// The text that the parser gets in place of a token, if that is not the token's own.
fn spelling(text: &[u8], token: &Token, is_c23: bool) -> Option<String> {
    let written = &text[token.span.clone()];
    match (token.kind, written) {
        (Kind::Word, _) if is_c23 => C23.iter().find(|pair| pair.0.as_bytes() == written).map(|pair| pair.1.to_owned()),
        (Kind::Literal, b"'\\e'" | b"'\\E'") => Some("'\\033'".to_owned()),
        (Kind::Literal, [b'0'..=b'9' | b'.', ..]) if written.contains(&b'\'') => {
            Some(token.text(text).replace('\'', ""))
        }
        _ => None,
    }
}
