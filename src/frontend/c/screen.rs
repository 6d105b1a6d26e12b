//! Whether the tokens of a function show a loop that might gain. Most functions of most programs have none, and are
//! then not even parsed.

use std::ops::Range;

use super::file::File;
use super::lex::{self, Kind};
use crate::arith::Math;

impl File {
    /// Whether these tokens have a loop that may be counted, and that has another loop or some arithmetic in it.
    pub(super) fn has_promising_loop(&self, body: Range<usize>) -> bool {
        let tokens = &self.unit.tokens;
        body.clone().filter(|&token| self.starts_loop(token)).any(|keyword| {
            let start = lex::after_group(tokens, keyword + 1);
            let compares = |token: usize| match (self.unit.word(token), self.unit.word(token + 1)) {
                ("<" | "!", _) | ("-", "-") => true,
                (before, next) => next == ">" && before != "-",
            };
            // The body of a `do` comes before its test.
            let inside =
                if self.unit.word(start) == ";" { body.start..keyword } else { start..self.statement_end(start) };
            (keyword + 1..start).any(compares) && self.has_work(inside, 0)
        })
    }

    /// Whether a token is the `for` or `while` of a loop. Macros end in `while (0)`.
    fn starts_loop(&self, token: usize) -> bool {
        let word = |distance| self.unit.word(token + distance);
        word(0) == "for" || word(0) == "while" && !(word(2) == "0" && word(3) == ")")
    }

    fn statement_end(&self, mut token: usize) -> usize {
        loop {
            let is_last = [";", "{", ""].contains(&self.unit.word(token));
            token = if token < self.unit.tokens.len() { lex::after_group(&self.unit.tokens, token) } else { token };
            if is_last && self.unit.word(token) != "else" {
                return token;
            }
        }
    }

    /// Whether these tokens, or the helpers that they call, have a loop, a product, a quotient or a math function.
    /// `depth` counts the calls that lead to them.
    fn has_work(&self, tokens: Range<usize>, depth: usize) -> bool {
        const MAX_DEPTH: usize = 3;
        let File { unit, outline, .. } = self;
        tokens.into_iter().any(|token| match (unit.tokens[token].kind, unit.word(token + 1)) {
            (Kind::Symbol(b'*'), next) => {
                let follows_operand =
                    matches!(unit.tokens[token - 1].kind, Kind::Word | Kind::Literal | Kind::Symbol(b')' | b']'));
                follows_operand && next != ")"
            }
            (Kind::Symbol(b'/'), _) => true,
            (Kind::Word, "(") => {
                let name = unit.word(token).trim_start_matches("__builtin_");
                let helper = outline.definition(name).filter(|_| depth < MAX_DEPTH);
                self.starts_loop(token)
                    || Math::named(name).is_some()
                    || helper.is_some_and(|item| self.has_work(outline.items[item].helper_body(), depth + 1))
            }
            _ => false,
        })
    }
}
