//! What a region assumes about macros.
//!
//! New code has the values of macros built in, while the file around it is preprocessed again when it is compiled,
//! perhaps with other `-D` options. Constants flow into a region from its whole function and liveness flows back, so
//! the region depends on the macros and the `#if`s of the function and of the declarations that the function needs.

use std::ops::Range;

use indexmap::IndexSet;

use super::lex::{self, Kind};
use super::source::Conditional;
use super::syntax::MODIFIER_WORDS;
use super::unit::{Author, Macro, Origin, Unit};

/// The state of the macros that a region depends on.
#[derive(Clone, Debug, Default)]
pub struct Assumptions {
    /// Whether each name is defined.
    pub defined: Vec<(String, bool)>,
    /// The text that each macro stands for.
    pub values: Vec<(String, String)>,
}

/// The names that one function depends on.
pub struct Footprint<'u> {
    unit: &'u Unit,
    /// The words of the user's text, and those that macros turn them into.
    words: IndexSet<&'u str>,
    /// The names in the conditions that choose that text.
    tested: IndexSet<&'u str>,
}

impl<'u> Footprint<'u> {
    /// `function` and `declarations` are tokens of the unit.
    pub fn new(unit: &'u Unit, function: Range<usize>, declarations: impl Iterator<Item = Range<usize>>) -> Self {
        let mut footprint = Footprint { unit, words: IndexSet::new(), tested: IndexSet::new() };
        footprint.add(function);
        for declaration in declarations {
            footprint.test_around(unit.origins[declaration.start]);
            footprint.add(declaration);
        }
        footprint.close();
        footprint
    }

    /// Adds the text that these tokens of the unit were written as.
    fn add(&mut self, tokens: Range<usize>) {
        let (first, last) = (self.unit.origins[tokens.start], self.unit.origins[tokens.end - 1]);
        let Some(source) = self.unit.source_of(first.file) else { return };
        let written = source.on_lines(first.line, last.line);
        self.words.extend(lex::words(&source.text, &source.tokens[written.clone()]));
        source.conditionals_in(&written).iter().for_each(|conditional| self.test(conditional));
    }

    fn test(&mut self, conditional: &'u Conditional) {
        self.tested.extend(conditional.tested.iter().map(String::as_str).filter(|_| conditional.has_code));
    }

    /// Adds the conditionals that decide whether a line is compiled.
    fn test_around(&mut self, origin: Origin) {
        let unit = self.unit;
        for Origin { file, line } in unit.inclusions(origin) {
            let Some(source) = unit.source_of(file) else { continue };
            source.around(source.on_lines(line, line).start).for_each(|conditional| self.test(conditional));
        }
    }

    /// Follows macros. One whose text cannot be compared is covered by the conditionals around its definitions.
    fn close(&mut self) {
        let (unit, mut next) = (self.unit, 0);
        loop {
            self.words = unit.expansion(self.words.iter().chain(&self.tested).copied());
            if next == self.words.len() {
                return;
            }
            for name in self.words[next..].iter().copied().collect::<Vec<_>>() {
                for definition in unit.definitions(name).filter(|found| comparable(unit, name, found).is_none()) {
                    let Some(source) = unit.source_of(definition.origin.file) else { continue };
                    if !is_decoration(unit, definition) {
                        self.test_around(definition.origin);
                        let others = source.definitions.get(name).into_iter().flatten();
                        others.flat_map(|&other| source.around(other)).for_each(|conditional| self.test(conditional));
                    }
                }
            }
            next = self.words.len();
        }
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// For the region that starts at a token of the unit.
    pub fn assumptions(&self, token: usize) -> Assumptions {
        let (unit, mut tested) = (self.unit, self.tested.clone());
        if self.mentions("assert") && unit.macro_at("NDEBUG", token).is_some() {
            tested.insert("NDEBUG");
        }
        let value =
            |name: &&str| Some(((*name).to_owned(), comparable(unit, name, unit.macro_at(name, token)?)?.to_owned()));
        let is_flag = |(name, text): &(String, String)| text.is_empty() && tested.contains(name.as_str());
        let values = self.words.iter().filter_map(value).filter(|value| !is_flag(value)).collect();
        let defined = tested.into_iter().map(|name| (name.to_owned(), unit.macro_at(name, token).is_some())).collect();
        Assumptions { defined, values }
    }
}

/// Whether a macro only spells an attribute or a qualifier, as compilers each do in their own way.
fn is_decoration(unit: &Unit, definition: &Macro) -> bool {
    let tokens = unit.macro_tokens(definition);
    let is_modifier = |token: &lex::Token| MODIFIER_WORDS.contains(&token.text(&unit.text));
    let attribute = tokens.iter().position(|token| !is_modifier(token)).unwrap_or(tokens.len());
    match tokens.get(attribute) {
        Some(token) if token.text(&unit.text) == "__attribute__" && attribute + 1 < tokens.len() => {
            lex::after_group(&tokens, attribute + 1) == tokens.len()
        }
        other => other.is_none() && !tokens.is_empty(),
    }
}

/// The text of a user's macro, if expanding that text gives what expanding the macro does, and has no side effect.
fn comparable<'u>(unit: &'u Unit, name: &str, definition: &Macro) -> Option<&'u str> {
    if definition.takes_arguments || unit.files[definition.origin.file].author == Author::System {
        return None;
    }
    let tokens = unit.macro_tokens(definition);
    let reached = unit.expansion(lex::words(&unit.text, &tokens));
    let depth = tokens.iter().try_fold(0, |depth, token| Some(depth + token.nesting()).filter(|&depth| depth >= 0));
    let is_plain = depth == Some(0)
        && !tokens.iter().any(|token| token.is(b'#') || token.kind == Kind::Directive)
        && ![name, "_Pragma", "__COUNTER__"].iter().any(|word| reached.contains(word))
        && !is_decoration(unit, definition);
    str::from_utf8(&unit.text[definition.rest.clone()]).ok().filter(|_| is_plain).map(str::trim)
}
