//! What keeps new text right when the file is preprocessed again.
//!
//! New text is written in the words that come *out* of the preprocessor, so no macro may touch it. A word of it that is
//! a macro is undefined around it, and if any other word becomes a macro under other flags, the text is left out.

use indexmap::IndexSet;

use crate::frontend::c::{Assumptions, identifiers};

/// The columns that a line of tests may fill.
const WIDTH: usize = 110;

/// The words of `text` that a user's macro could replace. `own` are the macros that new text defines for itself.
pub fn exposed_words<'t>(text: &'t str, own: &IndexSet<&str>) -> IndexSet<&'t str> {
    // Programs define these two in order to compile as C89, which new code needs as much as they do.
    let is_exposed = |word: &&str| !word.starts_with('_') && !["restrict", "inline"].contains(word);
    identifiers(text).into_iter().filter(|word| is_exposed(word) && !own.contains(word)).collect()
}

/// The names that `text` defines as macros.
pub fn defined_macros(text: &str) -> impl Iterator<Item = &str> {
    let definitions =
        text.lines().filter_map(|line| line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("define "));
    definitions.filter_map(|rest| rest.split(['(', ' ']).next())
}

/// `text` between lines that undefine `macros` and lines that restore them.
pub fn shielded(text: &str, macros: &[&str]) -> String {
    let hide = macros.iter().map(|name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n"));
    let restore = macros.iter().map(|name| format!("#pragma pop_macro(\"{name}\")\n"));
    hide.chain([text.to_owned()]).chain(restore).collect()
}

/// The `#if` test that a name is a macro, or that it is not.
pub fn is_defined(name: &str, defined: bool) -> String {
    format!("{}defined({name})", if defined { "" } else { "!" })
}

/// `text` under an `#if` with all `tests`. Later text can ask for the macro `marker` to learn that they held.
pub fn conditional(tests: &IndexSet<String>, marker: &str, text: &str) -> String {
    let (mut lines, mut line) = (String::new(), "#if".to_owned());
    for (position, test) in tests.iter().enumerate() {
        line += if position == 0 { "" } else { " &&" };
        if line.len() + test.len() > WIDTH {
            lines += &(std::mem::replace(&mut line, "   ".to_owned()) + " \\\n");
        }
        line += &format!(" {test}");
    }
    format!("{lines}{line}{}\n#define {marker}\n{text}#endif\n", if tests.is_empty() { " 1" } else { "" })
}

/// Lines that declare the constant `name`, which says whether macros have the values that a region assumes.
pub fn macro_values(assumptions: &Assumptions, name: &str, indent: &str) -> String {
    let texts = assumptions.texts.iter().map(|(used, text)| format!("{name}_is(({used}), ({text}))"));
    let tests: Vec<_> = texts.chain(assumptions.conditions.iter().cloned()).collect();
    let declaration = format!("{indent}const int {name} = {};\n", tests.join(&format!(" &&\n{indent}    ")));
    if assumptions.texts.is_empty() {
        return declaration;
    }
    // The text of a macro that mentions itself must be compared as it is written.
    let same = |other| format!("!__builtin_strcmp({name}_text(a), {other})");
    let (expanded, written) = (same(format!("{name}_text(b)")), same("#b".to_owned()));
    format!("#define {name}_text(a) #a\n#define {name}_is(a, b) ({expanded} || {written})\n{declaration}")
}

/// A function `name`, which says whether the declarations of headers are those that a region assumes.
pub fn declarations(assumptions: &Assumptions, name: &str) -> String {
    let tests = assumptions.declarations.join(" &&\n      ");
    format!("__attribute__((__unused__)) static int {name}(void) {{\n  return {tests};\n}}\n")
}
