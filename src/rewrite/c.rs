//! C files. The text of a region stays where it is, as the fallback; new lines go before and after it.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;

use super::{Found, Host, HostOptions};
use crate::codegen::Program;
use crate::codegen::c::{Surroundings, Versioned, versioned};
use crate::frontend::InputError;
use crate::frontend::c::{Assumptions, File, Preprocessor, Site, Source};
use crate::scop::{Names, Region, Scop};

/// A C file that has been preprocessed.
pub struct CFile {
    file: File,
    options: HostOptions,
    /// The names that new code must avoid.
    taken: Arc<IndexSet<String>>,
    /// Whether the program can see its line numbers, which new lines must then not shift.
    counts_lines: bool,
}

/// The text that goes before a region and after it, each with its position in the file.
pub struct Insertions([(usize, String); 2]);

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
        let file = File::read(bytes, &preprocessor(options), &options.functions)?;
        Ok(CFile { taken: file.unit.names().into(), counts_lines: file.counts_lines(), file, options: options.clone() })
    }

    fn source(&self) -> &Source {
        &self.file.unit.source
    }

    /// The C conditions that hold while macros have the values that a region assumes, and the macros they need.
    fn value_tests(&self, Assumptions { values, .. }: &Assumptions) -> (Vec<String>, String) {
        let [same, text] = ["SCOP_SAME", "SCOP_TEXT"].map(|name| Names::default().fresh_beside(name, &self.taken));
        let macros = format!("#define {text}(a) #a\n#define {same}(a, b) !__builtin_strcmp({text}(a), {text}(b))\n");
        let tests: Vec<_> = values.iter().map(|(name, value)| format!("{same}(({name}), ({value}))")).collect();
        let macros = if tests.is_empty() { String::new() } else { macros };
        (tests, macros)
    }

    /// Whole `lines` for a position in the file, which need not start a line.
    fn insertion(&self, position: usize, lines: &str) -> (usize, String) {
        let source = self.source();
        let (line, mut text) = (source.line(position), lines.to_owned());
        if source.line_start(line) != position {
            text.insert(0, '\n');
        }
        if self.counts_lines {
            text += &format!("#line {line}\n");
        }
        (position, text.replace('\n', source.line_end()))
    }
}

impl Host for CFile {
    type Site = Site;
    type Edit = Insertions;

    fn functions(&self) -> Vec<String> {
        self.file.functions()
    }

    fn regions(&self, function: usize) -> Found<Site> {
        let (mut regions, remarks) = self.file.regions(function, self.options.budget);
        regions.iter_mut().for_each(|(region, _)| region.embedding.semantics = self.options.semantics);
        Found { regions, remarks }
    }

    fn dump(&self, function: usize) -> String {
        self.file.dump(function)
    }

    fn version(&self, site: &Site, _region: &Region, result: &Scop, program: &Program) -> Insertions {
        let (source, (conditions, macros)) = (self.source(), self.value_tests(&site.assumptions));
        let (shaped, indent) = (site.shaped.clone(), source.indent(site.bytes.start));
        let surroundings = Surroundings {
            taken: self.taken.clone(),
            shaped,
            conditions,
            indent,
            symbol: format!("scop_{}", site.bytes.start),
        };
        let Versioned { before, after, .. } = versioned(result, program, &surroundings);
        let test = |(name, defined): &(String, bool)| format!("{}defined({name})", if *defined { "" } else { "!" });
        let tests: Vec<_> = site.assumptions.defined.iter().map(test).collect();
        let guarded =
            |lines| if tests.is_empty() { lines } else { format!("#if {}\n{lines}#endif\n", tests.join(" && ")) };
        let lines = source.whole_lines(site.bytes.clone());
        Insertions([
            self.insertion(lines.start, &guarded(macros + &before)),
            self.insertion(lines.end, &guarded(after)),
        ])
    }

    fn rewrite(&self, edits: Vec<Insertions>) -> Vec<u8> {
        let (text, mut output, mut copied) = (&self.source().text, Vec::new(), 0);
        for (position, inserted) in edits.into_iter().flat_map(|edit| edit.0) {
            output.extend(&text[copied..position]);
            output.extend(inserted.bytes());
            copied = position;
        }
        output.extend(&text[copied..]);
        output
    }
}
