//! Identifiers.

use indexmap::{IndexMap, IndexSet};

use crate::isl;

/// Whether `name` is an ASCII identifier.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The identifier closest to `text` that isl can print and read back as a parameter or an iterator.
pub(crate) fn identifier(text: &str) -> String {
    let name: String = text.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    match is_identifier(&name) {
        false => format!("v{name}"),
        true if isl::is_keyword(&name) => name + "_",
        true => name,
    }
}

/// The names in use, each with the last suffix that a clash with it was given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names(IndexMap<String, usize>);

impl Names {
    pub(crate) fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Takes `wanted` or, if that is in use, `wanted_2`, `wanted_3` and so on.
    pub(crate) fn fresh(&mut self, wanted: &str) -> String {
        self.fresh_beside(wanted, &IndexSet::new())
    }

    /// A fresh name that is not among `others` either.
    pub(crate) fn fresh_beside(&mut self, wanted: &str, others: &IndexSet<String>) -> String {
        let mut name = wanted.to_owned();
        while self.contains(&name) || others.contains(&name) {
            let suffix = self.0.entry(wanted.to_owned()).or_insert(1);
            *suffix += 1;
            name = format!("{wanted}_{suffix}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

impl FromIterator<String> for Names {
    fn from_iter<I: IntoIterator<Item = String>>(names: I) -> Names {
        Names(names.into_iter().map(|name| (name, 1)).collect())
    }
}
