//! C files. The text of a region stays where it is, as the fallback; new lines go before and after it, before its
//! function, and at the top of the file.

mod guard;
mod lines;
mod team;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;

use super::splice::spliced;
use super::{Found, Host, HostOptions};
use crate::codegen::Program;
use crate::codegen::c::{Surroundings, Versioned, runtime, versioned};
use crate::frontend::InputError;
use crate::frontend::c::{Build, File, Preprocessor, Site, Source, bound_names, identifiers};
use crate::scop::{Region, Remark, Scop};

/// A C file that has been preprocessed.
pub struct CFile {
    file: File,
    options: HostOptions,
    /// See [`CFile::taken`].
    taken: OnceLock<Arc<IndexSet<String>>>,
    /// Whether new lines must not shift the numbers of the old ones.
    keeps_lines: bool,
}

/// The text that one region adds to its file.
pub struct Insertions {
    /// The runtime that its code needs, which goes at the top once for all regions.
    runtime: &'static str,
    /// Whole lines, each with the byte that it goes before.
    pieces: Vec<(usize, String)>,
    /// The byte at which the region starts.
    start: usize,
}

/// The macro that says that the runtime is compiled.
const HAS_RUNTIME: &str = "SCOP_HAS_RUNTIME";

fn preprocessor(options: &HostOptions) -> Preprocessor<'_> {
    let HostOptions { path, compiler, include, define, flags, exact_flags, .. } = options;
    let folder = path.as_deref().and_then(Path::parent).filter(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let folders = include.iter().flat_map(|folder| ["-I".into(), folder.into()]);
    let definitions = define.iter().map(|definition| format!("-D{definition}").into());
    let flags = folders.chain(definitions).chain(flags.iter().map(Into::into)).collect();
    Preprocessor { compiler, folder, flags, is_exact: *exact_flags }
}

/// What `-MD` writes: a rule for `make` by which `target` depends on the C file in `bytes` and on all its headers.
pub fn dependency_rule(bytes: &[u8], options: &HostOptions, target: &Path) -> Result<Vec<u8>, InputError> {
    preprocessor(options).dependency_rule(&Source::new(bytes.to_vec()), options.path.as_deref(), target)
}

impl CFile {
    /// Runs the C compiler's preprocessor on `bytes`, and finds the functions that may hold a region.
    pub fn parse(bytes: &[u8], options: &HostOptions) -> Result<CFile, InputError> {
        let flags = [&options.compiler[..], &options.flags].concat();
        let build = Build { semantics: options.semantics, flags, is_exact: options.exact_flags };
        let file = File::read(bytes, &preprocessor(options), build, &options.functions)?;
        let keeps_lines = options.exact_flags || file.uses_line_numbers();
        Ok(CFile { taken: OnceLock::new(), keeps_lines, file, options: options.clone() })
    }

    /// The names that new code must avoid.
    fn taken(&self) -> &Arc<IndexSet<String>> {
        self.taken.get_or_init(|| {
            let names: IndexSet<_> = self.file.unit.names().collect();
            let bounds = bound_names(&self.file.prefix);
            Arc::new(names.into_iter().map(str::to_owned).chain(bounds).collect())
        })
    }

    fn source(&self) -> &Source {
        &self.file.unit.source
    }

    /// New `text`, safe from the macros that hold at a token of the unit. The tests that keep it safe from the macros
    /// of other builds are added to `tests`.
    fn shield(&self, text: &str, token: usize, own: &IndexSet<&str>, tests: &mut IndexSet<String>) -> String {
        let is_macro = |word: &&str| self.file.unit.macro_at(word, token).is_some();
        let (macros, plain): (Vec<_>, Vec<_>) = guard::exposed_words(text, own).into_iter().partition(is_macro);
        tests.extend(
            plain
                .into_iter()
                .filter(|word| self.file.may_become_macro(word))
                .map(|word| guard::is_defined(word, false)),
        );
        guard::shielded(text, &macros)
    }

    /// `text`, which other builds compile only if `tests` hold; see [`guard::conditional`].
    fn conditional(&self, tests: &IndexSet<String>, marker: &str, text: String) -> String {
        if self.options.exact_flags { text } else { guard::conditional(tests, marker, &text) }
    }

    /// A name that both the runtime and the program use. A file that holds the runtime already has no such clash.
    fn clash(&self) -> Option<&'static str> {
        let is_taken = |word: &&str| word.to_ascii_lowercase().starts_with("scop_") && self.taken().contains(*word);
        identifiers(runtime(self.options.threads))
            .into_iter()
            .find(is_taken)
            .filter(|_| !self.taken().contains("SCOP_RUNTIME"))
    }

    /// What goes at the top of the file.
    fn preamble(&self, runtime: &str) -> String {
        // Several rewritten files may be included in one.
        let mut tests = IndexSet::from([guard::is_defined(HAS_RUNTIME, false)]);
        let text = self.shield(runtime, 0, &guard::defined_macros(runtime).collect(), &mut tests);
        if runtime.is_empty() { text } else { guard::conditional(&tests, HAS_RUNTIME, &text) }
    }
}

impl Host for CFile {
    type Site = Site;
    type Edit = Insertions;

    fn functions(&self) -> Vec<String> {
        self.file.functions()
    }

    fn regions(&self, function: usize) -> Found<Site> {
        let (mut regions, mut remarks) = self.file.regions(function, self.options.effort());
        if let Some(name) = regions.first().and_then(|_| self.clash()) {
            let cause = format!("the region is left alone: the file uses `{name}`, a name that new code needs");
            remarks.extend(regions.drain(..).map(|(region, _)| Remark::at(region.lines.map(|lines| lines.0), &cause)));
            remarks.sort_by_key(|remark| remark.line);
        }
        Found { regions, remarks }
    }

    fn dump(&self, function: usize) -> String {
        self.file.dump(function)
    }

    fn version(&self, site: &Site, _region: &Region, _result: &Scop, program: &Program) -> Insertions {
        let Site { symbol, assumptions, function, .. } = site;
        let (source, indent) = (self.source(), self.source().indent(site.bytes.start));
        // A constant and a function say at run time that macros and declarations are as assumed. Two macros say that
        // the new functions, and then the new version, have passed their `#if`s.
        let [same, declared, defined, used] =
            ["same", "declared", "defined", "used"].map(|end| format!("{symbol}_{end}"));
        let tests_macros = !assumptions.texts.is_empty() || !assumptions.conditions.is_empty();
        let tests_declarations = !assumptions.declarations.is_empty();
        let conditions = [tests_macros.then(|| same.clone()), tests_declarations.then(|| format!("{declared}()"))];
        let surroundings = Surroundings {
            taken: self.taken().clone(),
            conditions: conditions.into_iter().flatten().collect(),
            indent: indent.clone(),
            symbol: symbol.clone(),
        };
        let Versioned { runtime, mut functions, before, after, end } = versioned(program, &surroundings);
        if tests_declarations {
            functions += &guard::declarations(assumptions, &declared);
        }
        let own: IndexSet<_> = [runtime, &functions, &before].into_iter().flat_map(guard::defined_macros).collect();
        let definedness = |(name, defined): &(String, bool)| guard::is_defined(name, *defined);
        let mut tests: IndexSet<_> =
            (!runtime.is_empty()).then(|| guard::is_defined(HAS_RUNTIME, true)).into_iter().collect();
        tests.extend(assumptions.target.iter().cloned());
        let (mut pieces, mut rest) = (Vec::new(), Vec::from_iter(&assumptions.defined));
        if !functions.is_empty() {
            // A macro that the function itself changes can only be tested where the region is.
            let holds_earlier =
                |(name, defined): &&(String, bool)| self.file.unit.macro_at(name, function.token).is_some() == *defined;
            let earlier;
            (earlier, rest) = rest.into_iter().partition::<Vec<_>, _>(holds_earlier);
            tests.extend(earlier.into_iter().map(definedness));
            let text = self.shield(&functions, function.token, &own, &mut tests);
            pieces.push((source.start_of_lines(function.byte), self.conditional(&tests, &defined, text)));
            tests = IndexSet::from([guard::is_defined(&defined, true)]);
        }
        tests.extend(rest.into_iter().map(definedness));
        let [mut before, mut after, mut end] =
            [&before, &after, &end].map(|text| self.shield(text, site.token, &own, &mut tests));
        if tests_macros {
            before = format!("{indent}{{\n{}{before}", guard::macro_values(assumptions, &same, &indent));
            end += &format!("{indent}}}\n");
        }
        let if_used = |text| if self.options.exact_flags { text } else { format!("#ifdef {used}\n{text}#endif\n") };
        if let Some(block) = &site.block {
            let frame = team::frame(block, symbol, &indent);
            before = [frame.before, before, frame.fallback, std::mem::take(&mut after)].concat();
            end += &frame.after;
            pieces.push((block.header_end, if_used(frame.test)));
        }
        let lines = source.whole_lines(site.bytes.clone());
        pieces.extend([(lines.start, self.conditional(&tests, &used, before)), (lines.end, if_used(after + &end))]);
        Insertions { runtime, pieces, start: site.bytes.start }
    }

    fn rewrite(&self, edits: Vec<Insertions>) -> Vec<u8> {
        let (source, mut pieces) = (self.source(), Vec::new());
        let runtime = edits.iter().map(|edit| edit.runtime).find(|runtime| !runtime.is_empty());
        let (top, preamble) = (source.line_start(1), self.renaming() + &self.preamble(runtime.unwrap_or_default()));
        if !edits.is_empty() && !preamble.is_empty() {
            pieces.push((top, self.numbered(top, &preamble, top)));
        }
        for Insertions { pieces: own, start, .. } in edits {
            pieces.extend(own.into_iter().map(|(position, lines)| (position, self.numbered(position, &lines, start))));
        }
        if self.keeps_lines && !self.options.exact_flags {
            // A build that skips the branch around new lines skips their `#line` too.
            let branches: IndexSet<_> = pieces.iter().flat_map(|piece| source.later_branches(piece.0)).collect();
            pieces.extend(branches.into_iter().map(|position| (position, self.numbered(position, "", position))));
        }
        let mut splices: Vec<_> = pieces.into_iter().map(|(position, text)| (position..position, text)).collect();
        spliced(&source.text, 0..source.text.len(), &mut splices)
    }
}
