//! A C file, and the regions of each of its functions.

use std::sync::OnceLock;

use indexmap::{IndexMap, IndexSet};

use super::function::Function;
use super::lex;
use super::outline::Outline;
use super::pragma::Pragma;
use super::preprocess::Preprocessor;
use super::site::Site;
use super::syntax::{MODIFIER_WORDS, STATEMENT_WORDS};
use super::unit::{Author, Unit};
use crate::arith::Math;
use crate::frontend::InputError;
use crate::frontend::extract::Effort;
use crate::scop::{Region, Remark, Semantics};

/// What is known of the build that compiles the output.
pub struct Build {
    pub semantics: Semantics,
    pub flags: Vec<String>,
    /// Whether it has no other flags than these, and uses the compiler that preprocessed the file.
    pub is_exact: bool,
}

impl Build {
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }
}

/// A C file that has been preprocessed and cut into declarations.
pub struct File {
    pub unit: Unit,
    pub(super) outline: Outline,
    pub(super) build: Build,
    /// The items that are functions of the main file and may hold a region.
    functions: Vec<usize>,
    /// Whether the user marks regions.
    pub(super) is_marked: bool,
    /// Whether a pragma changes the layout of structs.
    pub(super) packs_structs: bool,
    /// The variables that `#pragma omp threadprivate` lists.
    pub(super) thread_private: IndexSet<String>,
    /// How often each word occurs in the preprocessed text, once somebody has asked.
    words: OnceLock<IndexMap<Vec<u8>, usize>>,
    /// The first token of the functions that may also be compiled for an accelerator.
    pub(super) offloaded_from: Option<usize>,
    /// The start of the names that new code adds. No name in the file has it before a digit or an underscore.
    pub prefix: String,
}

impl File {
    /// Reads the file, to look at the functions named in `only`, or at all.
    pub fn read(bytes: &[u8], preprocessor: &Preprocessor, build: Build, only: &[String]) -> Result<File, InputError> {
        let mut unit = Unit::read(bytes, preprocessor)?;
        let [has_openmp, has_openacc] = ["_OPENMP", "_OPENACC"].map(|name| unit.is_macro(name));
        let obeys_openmp = has_openmp || build.has_flag("-fopenmp-simd");
        let is_ignored = |pragma: &Pragma| (pragma.is("omp") && !obeys_openmp) || (pragma.is("acc") && !has_openacc);
        unit.pragmas.retain(|pragma| !(build.is_exact && is_ignored(pragma)));
        if unit.definition_text("__SIZEOF_LONG__").zip(unit.definition_text("__SIZEOF_POINTER__")) != Some(("8", "8")) {
            return Err(unit.source.fault(1, "the C compiler's `long` and pointers must have 64 bits"));
        }
        let outline = Outline::of(&unit);
        let is_marked = unit.pragmas.iter().any(Pragma::is_marker);
        let functions = select_functions(&unit, &outline, is_marked, only)?;
        let packs_structs = unit.pragmas.iter().any(|pragma| pragma.is("pack") || pragma.is("scalar_storage_order"));
        let listed =
            unit.pragmas.iter().filter(|pragma| pragma.words.get(1).is_some_and(|word| word == "threadprivate"));
        let thread_private = listed.flat_map(|pragma| pragma.words[2..].to_vec()).collect();
        // clang's `<omp.h>` opens and closes blocks of variants, and only one that holds the user's code matters.
        let has_variants =
            |pragma: &Pragma| pragma.is("omp begin declare variant") && unit.author(pragma.origin) == Author::User;
        let offloading = unit.pragmas.iter().find(|pragma| pragma.offloads_functions() || has_variants(pragma));
        let offloaded_from = offloading.map(|pragma| pragma.token);
        let prefix = free_prefix(&unit);
        Ok(File {
            unit,
            outline,
            build,
            functions,
            is_marked,
            packs_structs,
            thread_private,
            offloaded_from,
            prefix,
            words: OnceLock::new(),
        })
    }

    /// How often a word occurs in the preprocessed text, strings and pragmas included.
    pub(super) fn occurrences(&self, word: &str) -> usize {
        let count = || {
            let mut counts = IndexMap::new();
            for word in
                self.unit.text.split(|&byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_$".contains(&byte))
            {
                *counts.entry(word.to_vec()).or_default() += 1;
            }
            counts
        };
        self.words.get_or_init(count).get(word.as_bytes()).copied().unwrap_or(0)
    }

    /// Whether a word that is no macro must be tested for being one. System headers make macros of their functions
    /// under some flags, but keep their meaning.
    pub fn may_become_macro(&self, word: &str) -> bool {
        let is_from_system = self.outline.is_declared_by_system(&self.unit, word) && Math::named(word).is_none();
        !is_from_system && !word.starts_with('_') && !MODIFIER_WORDS.contains(&word) && !STATEMENT_WORDS.contains(&word)
    }

    /// Whether a shared library lets another definition take the place of a function.
    pub(super) fn is_exported(&self, function: &str) -> bool {
        self.outline.definition(function).is_some()
            && !self.outline.is_declared_with(&self.unit, function, &["static", "inline"])
    }

    /// Whether the program uses `__LINE__` with the file's own numbering, which new lines must not shift.
    pub fn uses_line_numbers(&self) -> bool {
        let source = &self.unit.source;
        self.unit.renumberings.is_empty()
            && self.unit.expansion(lex::words(&source.text, &source.tokens)).contains("__LINE__")
    }

    /// The names of the functions that may hold a region, in source order.
    pub fn functions(&self) -> Vec<String> {
        (0..self.functions.len()).map(|function| self.function(function).name.to_owned()).collect()
    }

    fn function(&self, function: usize) -> Function<'_> {
        let item = self.functions[function];
        let name = self.outline.items[item].function.as_ref().map_or("", |(name, _)| name);
        Function { file: self, item, name, tokens: self.outline.items[item].tokens() }
    }

    /// The regions of one of [`File::functions`], and a remark for each candidate that was left alone.
    pub fn regions(&self, function: usize, effort: Effort) -> (Vec<(Region, Site)>, Vec<Remark>) {
        let function = self.function(function);
        if effort.is_selective && !self.is_marked && !self.has_promising_loop(function.tokens.clone()) {
            let message = format!("`{}` is left alone: its loops compute too little to gain", function.name);
            return (Vec::new(), vec![Remark::at(Some(function.line(0)), message)]);
        }
        let mut remarks = Vec::new();
        let regions = function.analyse(&mut remarks, |analysed, remarks| analysed.regions(effort, remarks));
        remarks.sort_by_key(|remark| remark.line);
        remarks.dedup();
        (regions.unwrap_or_default(), remarks)
    }

    /// The SSA form of one of [`File::functions`] and its analyses, or why it has none.
    pub fn dump(&self, function: usize) -> String {
        let mut remarks = Vec::new();
        let dump = self.function(function).analyse(&mut remarks, |analysed, _| analysed.dump());
        dump.unwrap_or_else(|| remarks.iter().map(|remark| format!("; {}\n", remark.message)).collect())
    }
}

/// The items that are functions of the main file with a marked region or, if the file marks none, with a loop. Unless
/// `only` is empty, they must be named there. A marker outside all functions is an error.
fn select_functions(
    unit: &Unit,
    outline: &Outline,
    is_marked: bool,
    only: &[String],
) -> Result<Vec<usize>, InputError> {
    let (mut functions, mut markers) = (Vec::new(), unit.pragmas.iter().filter(|p| p.is_marker()).peekable());
    for (id, item) in outline.items.iter().enumerate() {
        let Some((name, body)) = item.function.as_ref().filter(|(_, body)| unit.origins[body.start].file == 0) else {
            continue;
        };
        let is_inside = |marker: &&Pragma| body.start < marker.token && marker.token < body.end;
        let has_marker = std::iter::from_fn(|| markers.next_if(is_inside)).count() > 0;
        let has_loop = || body.clone().any(|token| ["for", "while"].contains(&unit.word(token)));
        if (has_marker || (!is_marked && has_loop())) && (only.is_empty() || only.contains(name)) {
            functions.push(id);
        }
    }
    match markers.next() {
        Some(stray) => {
            let cause = format!("`#pragma {}` is outside the body of a function", stray.words[0]);
            Err(unit.source.fault(stray.origin.line, cause))
        }
        None => Ok(functions),
    }
}

/// See [`File::prefix`].
fn free_prefix(unit: &Unit) -> String {
    let mut prefix = "scop".to_owned();
    let names: Vec<_> = unit.names().filter(|name| name.starts_with(&prefix)).collect();
    let is_taken = |rest: &str| rest.starts_with(|first: char| first == '_' || first.is_ascii_digit());
    while names.iter().any(|name| name.strip_prefix(&prefix).is_some_and(is_taken)) {
        prefix.push('x');
    }
    prefix
}
