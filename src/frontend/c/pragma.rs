//! Pragmas, and what each kind means for the code around it.

use super::lex::{self, Kind, Token};
use super::unit::Origin;

#[derive(Clone, Debug)]
pub struct Pragma {
    /// The token that follows it.
    pub token: usize,
    pub origin: Origin,
    /// Its tokens after `pragma`.
    pub words: Vec<String>,
}

/// The spellings of the tokens after `#pragma`; `None` for any other directive.
pub fn words(text: &[u8], directive: &Token) -> Option<Vec<String>> {
    let tokens = if directive.kind == Kind::Directive { lex::inside(text, directive) } else { Vec::new() };
    let (first, rest) = tokens.split_first()?;
    (first.text(text) == "pragma").then(|| rest.iter().map(|token| token.text(text).to_owned()).collect())
}

/// Whether a pragma with these words can change what a program does.
pub fn has_meaning(words: &[String]) -> bool {
    let pragma = Pragma { token: 0, origin: Origin { file: 0, line: 0 }, words: words.to_vec() };
    pragma.is_parallel() || pragma.changes_arithmetic() || pragma.is("scop private") || pragma.is("pack")
}

impl Pragma {
    /// Whether its first words are those of `phrase`.
    pub fn is(&self, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(position, word)| self.words.get(position).is_some_and(|own| own == word))
    }

    fn is_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.is(phrase))
    }

    /// Whether it starts or ends a region that the user has marked.
    pub fn is_marker(&self) -> bool {
        self.origin.file == 0 && self.is_any(&["scop", "endscop"]) && !self.is("scop private")
    }

    /// Whether it is a directive of OpenMP or OpenACC.
    pub fn is_parallel(&self) -> bool {
        self.is_any(&["omp", "acc"])
    }

    /// Whether it may change the result of floating-point operations, or the processor that they are compiled for.
    pub fn changes_arithmetic(&self) -> bool {
        self.is_any(&[
            "STDC",
            "float_control",
            "fp_contract",
            "clang fp",
            "clang attribute",
            "GCC optimize",
            "GCC target",
            "GCC pop_options",
            "GCC reset_options",
        ])
    }

    /// Whether it makes the compiler build later functions for an accelerator too.
    pub fn offloads_functions(&self) -> bool {
        self.is_any(&["omp declare target", "omp begin declare target", "acc routine"])
    }

    /// Whether it tells the compiler to vectorize the next loop, which lets clang regroup the sums in it.
    pub fn forces_vectors(&self) -> bool {
        let forces = |word: &String| word.starts_with("vectorize") || word == "interleave";
        let declines = self.words.iter().any(|word| word == "disable");
        self.is("clang loop") && self.words.iter().any(forces) && !declines
            || self.is("omp") && self.words.iter().any(|word| word == "simd")
    }

    /// Whether it belongs to the function that follows it.
    pub fn describes_function(&self) -> bool {
        self.is_any(&["omp declare simd", "omp declare variant"])
    }
}
