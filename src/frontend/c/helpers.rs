//! Chooses the helpers: the functions that are inlined into their callers.

use indexmap::IndexMap;

use super::openmp;
use super::outline::Outline;
use super::pragma::Pragma;
use super::unit::{Author, Unit};

/// The most tokens in a helper, with those of the helpers that it calls.
const MAX_HELPER_TOKENS: usize = 10_000;
/// The most helpers that call each other in a chain.
const MAX_DEPTH: usize = 32;

/// The attributes with which a function is compiled with other options than the rest of its file.
pub const OPTION_ATTRIBUTES: &[&str] = &["target", "target_clones", "target_version", "optimize", "optnone", "naked"];
/// The attributes with which the linker may replace a function, or its author wants the calls kept.
const NO_INLINE_ATTRIBUTES: &[&str] = &["weak", "weakref", "ifunc", "noinline", "noipa"];

/// The items that are helpers, each after those that it calls. A call that closes a cycle stays a call.
pub struct Helpers {
    /// For each function that was looked at, its size if it is a helper.
    sizes: IndexMap<usize, Option<usize>>,
    /// The functions that are being looked at.
    open: Vec<usize>,
}

impl Helpers {
    pub fn of(unit: &Unit, outline: &Outline) -> Helpers {
        let weak = unit.pragmas.iter().filter(|pragma| pragma.is("weak")).filter_map(|pragma| pragma.words.get(1));
        let sizes = weak.filter_map(|name| Some((outline.definition(name)?, None))).collect();
        let mut helpers = Helpers { sizes, open: Vec::new() };
        (0..outline.items.len()).for_each(|item| _ = helpers.measure(unit, outline, item));
        helpers
    }

    /// The position of an item in the order of helpers, if it is one.
    pub fn rank(&self, item: usize) -> Option<usize> {
        self.sizes.get_full(&item).and_then(|(rank, _, size)| size.and(Some(rank)))
    }

    /// The tokens of a helper with those of the helpers that it calls. It is `None` for any other item.
    fn measure(&mut self, unit: &Unit, outline: &Outline, item: usize) -> Option<usize> {
        let ((name, body), tokens) = (outline.items[item].function.as_ref()?, outline.items[item].tokens());
        if self.sizes.contains_key(&item) || self.open.contains(&item) {
            return self.sizes.get(&item).copied().flatten();
        }
        let has_meaning = |pragma: &Pragma| pragma.changes_arithmetic() || openmp::is_binding(pragma);
        let is_plain = unit.author(unit.origins[tokens.start]) == Author::User
            && self.open.len() < MAX_DEPTH
            && !unit.pragmas_in(body.clone()).iter().any(has_meaning)
            && !outline.is_declared_with(unit, name, &[OPTION_ATTRIBUTES, NO_INLINE_ATTRIBUTES].concat());
        self.open.push(item);
        let size = is_plain.then(|| {
            let called = body.clone().filter_map(|token| outline.definition(unit.word(token)));
            tokens.len() + called.filter_map(|called| self.measure(unit, outline, called)).sum::<usize>()
        });
        self.open.pop();
        *self.sizes.entry(item).or_insert(size.filter(|&size| size <= MAX_HELPER_TOKENS))
    }
}
