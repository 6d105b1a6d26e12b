//! The declarations of a file and the names that each declares, found without parsing. Headers hold much that the
//! parser lacks, so it sees only a function and the declarations that the function needs.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use indexmap::{IndexMap, IndexSet};

use super::helpers::Helpers;
use super::lex::{self, Kind, Token};
use super::syntax::{self, MODIFIER_WORDS, Parsed, SyntaxError, TAG_WORDS, TYPE_WORDS, TYPEOF_WORDS};
use super::unit::{Author, Origin, Unit};

/// The words whose parentheses declare nothing.
const DECORATIONS: &[&str] = &["__attribute__", "__attribute", "__asm__", "__asm", "asm", "_Alignas", "_Static_assert"];

/// A declaration or a function definition outside all functions.
pub struct Item {
    /// Its tokens, without a function's body.
    pub head: Range<usize>,
    /// A function's name and the tokens of its body.
    pub function: Option<(String, Range<usize>)>,
    /// If it is a [helper](Helpers), its position among them.
    pub helper_rank: Option<usize>,
    parsed: OnceLock<Option<Parsed>>,
    parsed_helper: OnceLock<Option<Parsed>>,
}

impl Item {
    /// The tokens of its body if it is a helper, and else none.
    pub fn helper_body(&self) -> Range<usize> {
        self.head.end..self.helper_rank.map_or(self.head.end, |_| self.tokens().end)
    }

    /// The tokens that other functions may depend on: its head, and its body if it is a helper.
    pub fn shared_tokens(&self) -> Range<usize> {
        self.head.start..self.helper_body().end
    }

    /// The line on which it starts.
    pub fn origin(&self, unit: &Unit) -> Origin {
        unit.origins[self.head.start]
    }

    pub fn tokens(&self) -> Range<usize> {
        self.head.start..self.function.as_ref().map_or(self.head.end, |(_, body)| body.end)
    }
}

#[derive(Default)]
pub struct Outline {
    pub items: Vec<Item>,
    /// For each name or tag, the items that declare it.
    declaring: IndexMap<String, Vec<usize>>,
    /// For each `typedef`, the first item that declares it.
    types: IndexMap<String, usize>,
    /// The functions that have a body.
    defined: IndexMap<String, usize>,
}

impl Outline {
    pub fn of(unit: &Unit) -> Outline {
        let (mut outline, mut start) = (Outline::default(), 0);
        while start < unit.tokens.len() {
            let (head, body) = outline.split(unit, start);
            let (id, names) = (outline.items.len(), outline.declarators(unit, head.clone()));
            if head.clone().any(|token| unit.word(token) == "typedef") {
                for name in &names {
                    outline.types.entry((*name).to_owned()).or_insert(id);
                }
            }
            let function = body.map(|body| (names.first().copied().unwrap_or_default().to_owned(), body));
            outline.defined.extend(function.as_ref().map(|(name, _)| (name.clone(), id)));
            for name in names.into_iter().chain(tags_and_enumerators(unit, head.clone())) {
                outline.declaring.entry(name.to_owned()).or_default().push(id);
            }
            outline.items.push(Item {
                head,
                function,
                helper_rank: None,
                parsed: OnceLock::new(),
                parsed_helper: OnceLock::new(),
            });
            start = outline.items[id].tokens().end;
        }
        let helpers = Helpers::of(unit, &outline);
        outline.items.iter_mut().enumerate().for_each(|(id, item)| item.helper_rank = helpers.rank(id));
        outline
    }

    /// The item that starts at a token: its head, and its body if it is a function.
    fn split(&self, unit: &Unit, start: usize) -> (Range<usize>, Option<Range<usize>>) {
        let (mut at, mut has_parameters, mut has_initializer, mut is_old_style) = (start, false, false, false);
        let mut after_tag = false;
        while let Some(token) = unit.tokens.get(at) {
            let word = unit.word(at);
            let group = at + usize::from(takes_arguments(unit, at));
            let next = lex::after_group(&unit.tokens, group);
            match token.kind {
                Kind::Symbol(b';') if !is_old_style => return (start..next, None),
                Kind::Symbol(b'{') if has_parameters && !has_initializer && !after_tag => {
                    return (start..at, Some(at..next));
                }
                Kind::Symbol(b'=') => has_initializer = true,
                Kind::Symbol(b'(') if !has_initializer => {
                    let is_name =
                        |token: usize| unit.tokens[token].kind == Kind::Word && !self.starts_type(unit.word(token));
                    let lists_names = next > at + 2 && (at + 1..next - 1).all(|k| is_name(k) || unit.word(k) == ",");
                    is_old_style |= !has_parameters && lists_names && self.starts_type(unit.word(next));
                    has_parameters = true;
                }
                _ => {}
            }
            after_tag = TAG_WORDS.contains(&word) || (after_tag && token.kind == Kind::Word);
            at = next;
        }
        (start..at, None)
    }

    fn starts_type(&self, word: &str) -> bool {
        self.types.contains_key(word) || [TYPE_WORDS, TAG_WORDS, MODIFIER_WORDS].iter().any(|list| list.contains(&word))
    }

    /// The name of each declarator.
    fn declarators<'u>(&self, unit: &'u Unit, head: Range<usize>) -> Vec<&'u str> {
        let (mut names, mut at, mut has_type, mut is_named) = (Vec::new(), head.start, false, false);
        while at < head.end {
            let (token, word) = (&unit.tokens[at], unit.word(at));
            let has_arguments = takes_arguments(unit, at);
            let skips_group = has_arguments || is_named || !token.is(b'(');
            let next =
                if skips_group { lex::after_group(&unit.tokens, at + usize::from(has_arguments)) } else { at + 1 };
            if is_named || token.kind != Kind::Word {
                is_named &= !token.is(b',');
            } else if TYPE_WORDS.contains(&word) || (has_arguments && TYPEOF_WORDS.contains(&word)) {
                has_type = true;
            } else if TAG_WORDS.contains(&word) {
                // The tag, if there is one, counts as the type.
                has_type = false;
            } else if has_arguments || MODIFIER_WORDS.contains(&word) || word == "_Atomic" {
                // These say nothing about the name or about whether the type has been given.
            } else if has_type
                || ["=", "["].contains(&unit.word(next))
                || (unit.word(next) == "(" && !self.types.contains_key(word) && unit.word(next + 1) != "*")
            {
                names.push(word);
                is_named = true;
            } else {
                has_type = true;
            }
            has_type |= token.is(b'{');
            at = next;
        }
        names
    }

    /// The item that defines a function.
    pub fn definition(&self, function: &str) -> Option<usize> {
        self.defined.get(function).copied()
    }

    /// The items that declare a name or a tag.
    pub fn declaring(&self, name: &str) -> &[usize] {
        self.declaring.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn is_declared_by_system(&self, unit: &Unit, name: &str) -> bool {
        self.declaring(name).iter().any(|&item| unit.author(self.items[item].origin(unit)) == Author::System)
    }

    /// How code names what an item declares as `name`: by itself, or as a tag with its keyword.
    pub fn spellings(&self, unit: &Unit, item: usize, name: &str) -> Vec<String> {
        let spell = |token: usize| match token.checked_sub(1).map(|before| unit.word(before)) {
            Some(keyword) if TAG_WORDS.contains(&keyword) => format!("{keyword} {name}"),
            _ => name.to_owned(),
        };
        self.items[item].head.clone().filter(|&token| unit.word(token) == name).map(spell).collect()
    }

    /// Whether a declaration of a function has one of `words` as a specifier or an attribute, in any spelling.
    pub fn is_declared_with(&self, unit: &Unit, function: &str, words: &[&str]) -> bool {
        self.declaring(function).iter().any(|&item| {
            let (mut at, end) = (self.items[item].head.start, self.items[item].head.end);
            while at < end && !words.contains(&unit.word(at).trim_matches('_')) {
                let has_parameters = unit.word(at) == function && unit.word(at + 1) == "(";
                at = if unit.word(at) == function {
                    lex::after_group(&unit.tokens, at + usize::from(has_parameters))
                } else {
                    at + 1
                };
            }
            at < end
        })
    }

    /// The other items that a function needs, in order. Those after it are for the helpers that it calls.
    pub fn needs(&self, unit: &Unit, item: usize) -> BTreeSet<usize> {
        // Each name comes with the item whose text has it.
        let words = |tokens: &[Token], user: usize| {
            lex::words(&unit.text, tokens).map(move |word| (word, user.max(item))).collect::<Vec<_>>()
        };
        let mut names: IndexSet<_> = words(&unit.tokens[self.items[item].tokens()], item).into_iter().collect();
        let (mut needed, mut next) = (BTreeSet::new(), 0);
        while let Some(&(name, user)) = names.get_index(next) {
            for &other in self.declaring(name).iter().filter(|&&other| other != item) {
                if (other < user || self.items[other].helper_rank.is_some()) && needed.insert(other) {
                    names.extend(words(&self.essentials(unit, other), other));
                    names.extend(words(&unit.tokens[self.items[other].helper_body()], other));
                }
            }
            next += 1;
        }
        needed
    }

    /// The head of an item without its initializer lists, which may be huge. An old-style definition gives no tokens.
    fn essentials(&self, unit: &Unit, item: usize) -> Vec<Token> {
        let Item { head, function, .. } = &self.items[item];
        let (mut kept, mut at) = (Vec::new(), head.start);
        while at < head.end {
            if unit.word(at) == "=" && unit.word(at + 1) == "{" {
                at = lex::after_group(&unit.tokens, at + 1);
            } else if function.is_some() && unit.word(at) == ";" {
                return Vec::new();
            } else {
                kept.push(unit.tokens[at].clone());
                at += 1;
            }
        }
        kept
    }

    fn parse(&self, unit: &Unit, item: usize, tokens: &[Token], end: &str) -> Result<Parsed, SyntaxError> {
        let is_type = |name: &str| self.types.get(name).is_some_and(|&declaring| declaring < item);
        syntax::parse(&unit.text, tokens, ["", end], &is_type)
    }

    /// An item as a declaration, if the parser can read it.
    pub fn declaration(&self, unit: &Unit, item: usize) -> Option<&Parsed> {
        let end = if self.items[item].function.is_some() { ";" } else { "" };
        self.items[item].parsed.get_or_init(|| self.parse(unit, item, &self.essentials(unit, item), end).ok()).as_ref()
    }

    /// The name and the syntax of an item that is a helper.
    pub fn helper(&self, unit: &Unit, item: usize) -> Option<(&str, &Parsed)> {
        let Item { function, helper_rank, parsed_helper, .. } = &self.items[item];
        let name = &helper_rank.and(function.as_ref())?.0;
        Some((name, parsed_helper.get_or_init(|| self.function(unit, item).ok()).as_ref()?))
    }

    /// Parses an item that is a function.
    pub fn function(&self, unit: &Unit, item: usize) -> Result<Parsed, SyntaxError> {
        self.parse(unit, item, &unit.tokens[self.items[item].tokens()], "")
    }
}

/// Whether a token is a word such as `__attribute__` or `typeof`, and its parentheses follow.
fn takes_arguments(unit: &Unit, token: usize) -> bool {
    let word = unit.word(token);
    (DECORATIONS.contains(&word) || TYPEOF_WORDS.contains(&word)) && unit.word(token + 1) == "("
}

/// The tags that get their members among these tokens, and the enumerators.
fn tags_and_enumerators(unit: &Unit, tokens: Range<usize>) -> Vec<&str> {
    let (mut names, mut enumeration_end) = (Vec::new(), 0);
    for at in tokens {
        let before = |distance| at.checked_sub(distance).map_or("", |earlier| unit.word(earlier));
        if unit.word(at) == "{" {
            names.extend(TAG_WORDS.contains(&before(2)).then(|| before(1)));
            if at >= enumeration_end && (before(1) == "enum" || before(2) == "enum") {
                enumeration_end = lex::after_group(&unit.tokens, at);
            }
        } else if at < enumeration_end && ["{", ","].contains(&before(1)) {
            names.push(unit.word(at));
        }
    }
    names
}
