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
    /// Further conditions for `#if`, on the compiler and its target.
    pub target: Vec<String>,
    /// A use of each of the user's macros, and the text that it stands for.
    pub texts: Vec<(String, String)>,
    /// C conditions, which say that the macros of the compiler and the system have the same values.
    pub conditions: Vec<String>,
    /// C conditions at file scope; see [`Interface`](super::interface::Interface).
    pub declarations: Vec<String>,
}

/// The names that one function depends on.
pub struct Footprint<'u> {
    unit: &'u Unit,
    /// The words of the user's text, and those that macros turn them into.
    words: IndexSet<&'u str>,
    /// The names in the conditions that choose that text.
    tested: IndexSet<&'u str>,
    /// The words of the user's text, of the user's macros in it, and of the conditions that evaluate them.
    written: IndexSet<&'u str>,
}

impl<'u> Footprint<'u> {
    /// `function` and `declarations` are tokens of the unit.
    pub fn new(unit: &'u Unit, function: Range<usize>, declarations: impl Iterator<Item = Range<usize>>) -> Self {
        let mut footprint =
            Footprint { unit, words: IndexSet::new(), tested: IndexSet::new(), written: IndexSet::new() };
        footprint.add(function.clone());
        for declaration in declarations {
            footprint.test_around(unit.origins[declaration.start]);
            footprint.add(declaration);
        }
        footprint.follow_macros(function.start);
        let is_by_user = |found: &&Macro| unit.author(found.origin) != Author::System;
        let definitions = footprint.words.iter().flat_map(|name| unit.definitions(name)).filter(is_by_user);
        footprint.written.extend(definitions.flat_map(|found| body_words(unit, found)));
        footprint
    }

    /// Adds the text that these tokens of the unit were written as.
    fn add(&mut self, tokens: Range<usize>) {
        let (first, last) = (self.unit.origins[tokens.start], self.unit.origins[tokens.end - 1]);
        let Some(source) = self.unit.source_of(first.file) else { return };
        let written = source.on_lines(first.line, last.line);
        let words = || lex::words(&source.text, &source.tokens[written.clone()]);
        self.words.extend(words());
        self.written.extend(words());
        // The value of a character such as `'\xff'` depends on the sign of `char`.
        let is_escape = |token: &lex::Token| {
            ["'\\x", "'\\2", "'\\3"].iter().any(|start| token.text(&source.text).starts_with(start))
        };
        self.written.extend(source.tokens[written.clone()].iter().any(is_escape).then_some("char"));
        source.conditionals_in(&written).iter().for_each(|conditional| self.test(conditional));
    }

    /// Adds the names in the conditions of an `#if`, unless it holds only hints for the compiler.
    fn test(&mut self, conditional: &'u Conditional) {
        if conditional.has_code {
            self.tested.extend(conditional.tested.iter().map(String::as_str));
            self.written.extend(conditional.evaluated.iter().map(String::as_str));
        }
    }

    /// Adds the conditionals that decide whether a line is compiled.
    fn test_around(&mut self, origin: Origin) {
        let unit = self.unit;
        for Origin { file, line } in unit.inclusions(origin) {
            let Some(source) = unit.source_of(file) else { continue };
            source.around(source.on_lines(line, line).start).for_each(|conditional| self.test(conditional));
        }
    }

    /// Adds the words that macros expand to, until no more come. If the text of a macro cannot be compared at the token
    /// `start`, the conditionals around its definitions are tested instead.
    fn follow_macros(&mut self, start: usize) {
        let (unit, mut next) = (self.unit, 0);
        let is_compared = |name, found: &Macro| {
            unit.macro_at(name, start).is_some_and(|own| own.rest == found.rest)
                && comparable(unit, name, found).is_some()
        };
        loop {
            self.words = unit.expansion(self.words.iter().chain(&self.tested).copied());
            if next == self.words.len() {
                return;
            }
            for name in self.words[next..].iter().copied().collect::<Vec<_>>() {
                for definition in unit.definitions(name).filter(|found| !is_compared(name, found)) {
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

    /// The assumptions of the region that starts at a token of the unit. A word that is no macro is assumed to stay so
    /// only if `may_become_macro` holds for it.
    pub fn assumptions(&self, token: usize, may_become_macro: &dyn Fn(&str) -> bool) -> Assumptions {
        let (unit, mut tested) = (self.unit, self.tested.clone());
        if self.mentions("assert") && unit.macro_at("NDEBUG", token).is_some() {
            tested.insert("NDEBUG");
        }
        tested.extend(self.written.contains("char").then_some("__CHAR_UNSIGNED__"));
        let text = |name: &&str| comparable(unit, name, unit.macro_at(name, token)?);
        let is_flag = |(name, text): &(String, String)| text.is_empty() && tested.contains(name.as_str());
        let texts = self.words.iter().filter_map(text).filter(|text| !is_flag(text)).collect();
        // `-fsingle-precision-constant` changes no macro.
        let mut conditions = vec!["sizeof(0.5) == 8".to_owned()];
        for &name in &self.written {
            match unit.macro_at(name, token) {
                None if may_become_macro(name) => drop(tested.insert(name)),
                Some(found) if unit.author(found.origin) == Author::System && !VARYING.contains(&name) => {
                    if let Some(value) = number(unit, name, token, MAX_MACRO_DEPTH) {
                        tested.insert(name);
                        // Some builds forbid `==` on floating-point numbers.
                        conditions.push(format!("({name}) <= ({value}) && ({name}) >= ({value})"));
                    }
                }
                _ => {}
            }
        }
        let defined = tested.into_iter().map(|name| (name.to_owned(), unit.macro_at(name, token).is_some())).collect();
        // Floats must be evaluated in their own precision. Method 16 differs from method 0 only for `_Float16`.
        let target = ["defined(__LP64__)", "__FLT_EVAL_METHOD__ % 16 == 0"].map(str::to_owned).to_vec();
        Assumptions { defined, target, texts, conditions, declarations: Vec::new() }
    }
}

/// The macros whose value depends on where they stand.
const VARYING: [&str; 3] = ["__LINE__", "__COUNTER__", "__INCLUDE_LEVEL__"];
/// The most macros that are followed to find the value of one.
const MAX_MACRO_DEPTH: usize = 6;

/// The arithmetic on constants that a macro without parameters stands for at a token.
fn number(unit: &Unit, name: &str, token: usize, depth: usize) -> Option<String> {
    let definition = unit.macro_at(name, token).filter(|found| !found.takes_arguments && depth > 0)?;
    let (tokens, mut text, mut end, mut has_value) = (unit.macro_tokens(definition), String::new(), usize::MAX, false);
    for part in &tokens {
        let spelling = part.text(&unit.text);
        text += if part.span.start > end { " " } else { "" };
        end = part.span.end;
        match part.kind {
            Kind::Word if ["int", "long", "unsigned", "float", "double"].contains(&spelling) => text += spelling,
            Kind::Word => {
                text += &format!(" {} ", number(unit, spelling, token, depth - 1)?);
                has_value = true;
            }
            Kind::Literal if !spelling.starts_with('"') => (text, has_value) = (text + spelling, true),
            Kind::Symbol(symbol) if b"()+-*/<>|&~".contains(&symbol) => text += spelling,
            _ => return None,
        }
    }
    has_value.then(|| text.trim().to_owned())
}

/// The tokens of a definition: its parameters with their parentheses, and what it stands for.
fn split(unit: &Unit, definition: &Macro) -> (Vec<lex::Token>, Vec<lex::Token>) {
    let mut parameters = unit.macro_tokens(definition);
    let body = parameters.split_off(if definition.takes_arguments { lex::after_group(&parameters, 0) } else { 0 });
    (parameters, body)
}

/// The words that a macro stands for, without its parameters.
fn body_words<'u>(unit: &'u Unit, definition: &Macro) -> Vec<&'u str> {
    let (parameters, body) = split(unit, definition);
    let parameters: IndexSet<_> = lex::words(&unit.text, &parameters).collect();
    lex::words(&unit.text, &body).filter(|word| !parameters.contains(word)).collect()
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

/// A use of a user's macro and the text that it stands for, if the two expand alike and with no side effect.
fn comparable(unit: &Unit, name: &str, definition: &Macro) -> Option<(String, String)> {
    if unit.author(definition.origin) == Author::System {
        return None;
    }
    let (parameters, body) = split(unit, definition);
    let words = body_words(unit, definition);
    let reached = unit.expansion(words.iter().copied());

    // One that mentions itself is compared as it is written, so it may hold no other macro.
    let is_stable = !reached.contains(name) || words.iter().all(|&word| word == name || !unit.is_macro(word));
    // A parameter stands for itself, which may not suit a macro that pastes it to another token.
    let pastes = |word: &&str| {
        unit.definitions(word).any(|found| unit.text[found.rest.clone()].windows(2).any(|pair| pair == b"##"))
    };
    let depth = body.iter().try_fold(0, |depth, token| Some(depth + token.nesting()).filter(|&depth| depth >= 0));
    let is_pasted = definition.takes_arguments && reached.iter().any(pastes);
    let is_plain = depth == Some(0)
        && is_stable
        && !is_pasted
        && !body.iter().any(|token| token.is(b'#') || token.kind == Kind::Directive)
        && !parameters.iter().any(|token| token.is(b'.') || unit.is_macro(token.text(&unit.text)))
        && !["_Pragma", "__COUNTER__", "__LINE__"].iter().any(|word| reached.contains(word))
        && !is_decoration(unit, definition);
    let start = parameters.last().map_or(definition.rest.start, |last| last.span.end);
    let text = |bytes: Range<usize>| str::from_utf8(&unit.text[bytes]).ok().filter(|_| is_plain).map(str::trim);
    Some((name.to_owned() + text(definition.rest.start..start)?, text(start..definition.rest.end)?.to_owned()))
}
