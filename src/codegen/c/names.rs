//! Identifiers that C accepts.

use crate::scop::Names;

/// The words that no declaration may use: the keywords of C23 and GNU C, and macros that compilers predefine.
const RESERVED: &str = "alignas alignof asm auto bool break case char const constexpr continue default \
    defined do double else enum extern false float for goto i386 if inline int linux long main nullptr register restrict \
    return short signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual union \
    unix unsigned void volatile while";

/// A set of names in which those words are taken.
pub(super) fn reserved() -> Names {
    words(RESERVED).map(str::to_owned).collect()
}

/// The identifiers in C text.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The identifier closest to `name` that is not reserved to the implementation, to `<math.h>` or to our runtime.
pub(super) fn ordinary(name: &str) -> String {
    let reserved = name.strip_prefix('_').is_some_and(|rest| rest.starts_with(|c: char| c == '_' || c.is_uppercase()));
    if reserved || crate::arith::Math::named(name).is_some() || name.to_lowercase().starts_with("scop_") {
        format!("v{name}")
    } else {
        name.to_owned()
    }
}
