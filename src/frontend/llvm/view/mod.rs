//! A function as the extractor gets to see it: simpler than its text, and the same in effect.
//!
//! Values and blocks keep their ids, and new ones come after them. The host name of a value may be a stand-in, which
//! [`View::embed`] translates back.

mod assignments;
mod descriptors;
mod exits;
mod extremes;
mod fields;
mod switches;
mod temporaries;

use std::collections::{BTreeMap, BTreeSet};

pub(super) use switches::SWITCH;

use super::Translation;
use crate::scop::{Embedding, Entry, Names, Source};
use crate::ssa::{BlockId, Function, Op, ValueId};

/// The simplifications that tie blocks together. One is switched off when a region would cut through it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Exceptions {
    /// Whether each `switch` stays as it is.
    pub keeps_switches: bool,
    /// The calls and conditions that get no substitute.
    pub values: BTreeSet<ValueId>,
}

/// A call or a condition that the view shows as something simpler.
pub(crate) struct Substitute {
    pub value: ValueId,
    /// Its block and those of what belongs to it. No region may hold only some of them.
    pub blocks: Vec<BlockId>,
    /// Whether it is right only under the guard of a region, so that one must hold it.
    pub needs_guard: bool,
}

pub(crate) struct View {
    pub substitutes: Vec<Substitute>,
    /// What each stand-in for a host name stands for.
    stand_ins: BTreeMap<String, Source>,
    names: Names,
    /// The tests of what the view takes for granted throughout the function.
    premises: Vec<Entry>,
}

impl View {
    /// The view, and the function that it shows.
    pub fn new(translation: &Translation, exceptions: &Exceptions) -> (View, Function) {
        let mut function = translation.function.clone();
        let names = function.values.iter().filter_map(|value| value.host.clone()).collect();
        extremes::recognize(&mut function);
        let mut substitutes = assignments::make_copies(&mut function, &exceptions.values);
        substitutes.extend(exits::make_aborts(&mut function, &exceptions.values));
        substitutes.extend(temporaries::make_local(&mut function, &exceptions.values));
        fields::share_addresses(&mut function);
        let mut view = View { substitutes, stand_ins: BTreeMap::new(), names, premises: Vec::new() };
        if translation.is_fortran {
            descriptors::assume_unit_strides(&mut view, &mut function, translation);
        }
        view.name_as_in_source(&mut function, translation);
        (view, if exceptions.keeps_switches { function } else { switches::without_switches(&function) })
    }

    /// Whether it holds only for some calls of the function.
    pub fn has_premises(&self) -> bool {
        !self.premises.is_empty()
    }

    /// Puts what a region of the view needs on entry in terms of the text.
    pub fn embed(&self, embedding: &mut Embedding) {
        for entry in &mut embedding.entry {
            if let Entry::Define { source, .. } = entry
                && let Source::Host(name) = source
                && let Some(real) = self.stand_ins.get(name)
            {
                *source = real.clone();
            }
        }
        embedding.entry.splice(..0, self.premises.iter().cloned());
    }

    /// A new host name, close to `wanted`, for what comes from `source`.
    fn stand_in(&mut self, wanted: &str, source: Source) -> String {
        let name = self.names.fresh(wanted);
        self.stand_ins.insert(name.clone(), source);
        name
    }

    /// Gives values the names of their variables, so that reports use those. A pointer that is loaded from a variable,
    /// as from the descriptor of an array, is named after it too.
    fn name_as_in_source(&mut self, function: &mut Function, translation: &Translation) {
        for id in (0..translation.function.values.len()).map(ValueId) {
            let holder = match function[id].op {
                Op::Load(address) if function[id].ty == Some(crate::Type::Ptr) => Some(address),
                _ => None,
            };
            let name = [id].into_iter().chain(holder).find_map(|value| translation.variables.get(&value));
            if let (Some(name), Some(host)) = (name, function[id].host.clone()) {
                function[id].host = Some(self.stand_in(name, Source::Host(host)));
            }
        }
    }
}
