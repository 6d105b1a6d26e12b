//! A preprocessed file: its tokens, where each came from, its pragmas and its macros.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use indexmap::{IndexMap, IndexSet};

use super::dialect;
use super::lex::{self, Kind, Token};
use super::pragma::{self, Pragma};
use super::preprocess::{MAIN_FILE, Preprocessor, RENUMBERS};
use super::source::Source;
use crate::frontend::InputError;

/// A line of one of the files of a [`Unit`]. The main file is file 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub file: usize,
    pub line: u32,
}

/// Who wrote a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    User,
    CommandLine,
    System,
}

/// The main file or one that it includes.
struct File {
    author: Author,
    /// The first `#include` of it.
    included_at: Option<Origin>,
    path: PathBuf,
    source: OnceLock<Option<Source>>,
}

/// One `#define`.
pub struct Macro {
    pub takes_arguments: bool,
    /// What follows its name, in [`Unit::text`].
    pub rest: Range<usize>,
    pub origin: Origin,
}

pub struct Unit {
    /// The file before preprocessing, which is `files[0]`.
    pub source: Source,
    /// The output of the preprocessor.
    pub text: Vec<u8>,
    /// The tokens of `text`, without directives and without the [marks](super::preprocess).
    pub tokens: Vec<Token>,
    /// One for each token.
    pub origins: Vec<Origin>,
    /// By the name that the preprocessor gives each.
    files: IndexMap<Vec<u8>, File>,
    /// In order.
    pub pragmas: Vec<Pragma>,
    /// For some tokens, the token of the source whose expansion starts with it.
    pub starts: BTreeMap<usize, usize>,
    /// For some positions between tokens, the token of the source whose expansion ends there.
    pub ends: BTreeMap<usize, usize>,
    /// For each `#line` of the main file that is not skipped, the line after it and the number that it gives that
    /// line, if it spells one out.
    pub renumberings: Vec<(u32, Option<u32>)>,
    /// Each `#define` and `#undef` of each name, with the token that follows it.
    macros: IndexMap<String, Vec<(usize, Option<Macro>)>>,
}

impl Unit {
    pub fn read(bytes: &[u8], preprocessor: &Preprocessor) -> Result<Unit, InputError> {
        let source = Source::new(bytes.to_vec());
        let text = preprocessor.run(&source)?;
        let (tokens, origins, files, pragmas, starts, ends, renumberings, macros) = Default::default();
        let mut unit =
            Unit { source, text: Vec::new(), tokens, origins, files, pragmas, starts, ends, renumberings, macros };
        let mut here = Origin { file: unit.file(MAIN_FILE.as_bytes(), false, preprocessor), line: 1 };
        let (all, mut position, mut counted) = (lex::tokens(&text, 0), 0, 0);
        while let Some(token) = all.get(position) {
            let breaks = text[counted..token.span.start].iter().filter(|&&byte| byte == b'\n').count();
            (here.line, counted) = (here.line.wrapping_add(breaks as u32), token.span.start);
            let signs = all[position..].iter().take(2).take_while(|token| token.is(b'@')).count();
            let marked = all.get(position + signs).filter(|_| signs > 0).and_then(|k| k.text(&text).parse().ok());
            match marked.filter(|&marked: &usize| marked < unit.source.tokens.len()) {
                Some(marked) => {
                    unit.mark(marked, signs == 1);
                    position += signs;
                }
                None if token.kind == Kind::Directive => unit.directive(&text, token, &mut here, preprocessor),
                None => {
                    unit.tokens.push(token.clone());
                    unit.origins.push(here);
                }
            }
            position += 1;
        }
        unit.text = text;
        let version = unit.definition_text("__STDC_VERSION__").and_then(|text| text.trim_end_matches('L').parse().ok());
        // The drafts of C23 have versions from 202000 on, and only `<stdbool.h>` gave those of gcc 12 a `bool`.
        let is_c23 = version.is_some_and(|version: u32| {
            version > 202000 || (version == 202000 && unit.definition_text("__GNUC__") != Some("12"))
        });
        dialect::respell(&mut unit.text, &mut unit.tokens, is_c23);
        Ok(unit)
    }

    /// Notes that the expansion of the source's token `marked` starts or ends before the next token of the unit.
    fn mark(&mut self, marked: usize, is_start: bool) {
        let marks = if is_start { &mut self.starts } else { &mut self.ends };
        marks.entry(self.tokens.len()).or_insert(marked);
    }

    /// Records a pragma or a macro, or follows a line marker by moving `here`.
    fn directive(&mut self, text: &[u8], directive: &Token, here: &mut Origin, preprocessor: &Preprocessor) {
        let (parts, token) = (lex::inside(text, directive), self.tokens.len());
        let [first, second, rest @ ..] = &parts[..] else { return };
        match first.text(text) {
            "pragma" if second.text(text) == RENUMBERS => {
                let position = rest.first().and_then(|position| position.text(text).parse().ok());
                self.renumberings.extend(position.and_then(|position| self.source.renumbering(position)));
            }
            "pragma" => {
                let words = pragma::words(text, directive).unwrap_or_default();
                let pragma = Pragma { token, origin: *here, words };
                if pragma.is_marker() && pragma.is("scop") {
                    self.starts.remove(&token);
                }
                self.pragmas.push(pragma);
            }
            action @ ("define" | "undef") => {
                let (rest, origin) = (second.span.end..directive.span.end, *here);
                let defined = Macro { takes_arguments: text.get(rest.start) == Some(&b'('), rest, origin };
                let history = self.macros.entry(second.text(text).to_owned()).or_default();
                history.push((token, (action == "define").then_some(defined)));
            }
            number => {
                let Ok(line) = number.parse::<u32>() else { return };
                let has_flag = |flag| rest.iter().any(|token| token.text(text) == flag);
                let file = self.file(&unquoted(&text[second.span.clone()]), has_flag("3"), preprocessor);
                let next = Origin { file, line: line.wrapping_sub(1) };
                if has_flag("2") && here.file != 0 {
                    self.files[here.file].included_at.get_or_insert(next);
                }
                *here = next;
            }
        }
    }

    /// The position of a file, which is added if it is new.
    fn file(&mut self, name: &[u8], is_system: bool, preprocessor: &Preprocessor) -> usize {
        self.files.get_index_of(name).unwrap_or_else(|| {
            let author = match name {
                _ if name.starts_with(b"<command") => Author::CommandLine,
                _ if is_system || name == b"<built-in>" => Author::System,
                _ => Author::User,
            };
            let path = preprocessor.folder.join(&*String::from_utf8_lossy(name));
            self.files.insert_full(name.to_vec(), File { author, included_at: None, path, source: OnceLock::new() }).0
        })
    }

    /// The line of a token in the main file, or of the `#include` that brings it there.
    pub fn line(&self, token: usize) -> u32 {
        self.origins.get(token).and_then(|&origin| self.inclusions(origin).last()).map_or(1, |outermost| outermost.line)
    }

    /// The number that the compiler gives a line of the main file.
    pub fn presumed_line(&self, line: u32) -> u32 {
        match self.renumberings[..self.renumberings.partition_point(|change| change.0 <= line)].last() {
            Some(&(first, Some(number))) => number.saturating_add(line - first),
            _ => line,
        }
    }

    /// The text of a file that the user wrote.
    pub fn source_of(&self, file: usize) -> Option<&Source> {
        let File { author, path, source, .. } = &self.files[file];
        match author {
            _ if file == 0 => Some(&self.source),
            Author::User => source.get_or_init(|| std::fs::read(path).ok().map(Source::new)).as_ref(),
            _ => None,
        }
    }

    /// Who wrote the file that a line is in.
    pub fn author(&self, origin: Origin) -> Author {
        self.files[origin.file].author
    }

    /// The text of a token of any kind. It is empty past the end.
    pub fn word(&self, token: usize) -> &str {
        self.tokens.get(token).map_or("", |token| token.text(&self.text))
    }

    /// The pragmas that come just before one of these tokens.
    pub fn pragmas_in(&self, tokens: Range<usize>) -> &[Pragma] {
        let first = |token| self.pragmas.partition_point(|pragma| pragma.token < token);
        &self.pragmas[first(tokens.start)..first(tokens.end.max(tokens.start))]
    }

    /// The macro that `name` is at a token.
    pub fn macro_at(&self, name: &str, token: usize) -> Option<&Macro> {
        let history = self.macros.get(name)?;
        history[..history.partition_point(|change| change.0 <= token)].last()?.1.as_ref()
    }

    /// Every definition that a macro ever has.
    pub fn definitions(&self, name: &str) -> impl Iterator<Item = &Macro> {
        self.macros.get(name).into_iter().flatten().filter_map(|change| change.1.as_ref())
    }

    /// Whether a name is a macro anywhere in the unit.
    pub fn is_macro(&self, name: &str) -> bool {
        self.definitions(name).next().is_some()
    }

    /// The text of the first definition of a macro.
    pub fn definition_text(&self, name: &str) -> Option<&str> {
        str::from_utf8(&self.text[self.definitions(name).next()?.rest.clone()]).ok().map(str::trim)
    }

    /// A line, and the `#include`s that lead to it, innermost first.
    pub fn inclusions(&self, origin: Origin) -> impl Iterator<Item = Origin> {
        std::iter::successors(Some(origin), |origin| self.files[origin.file].included_at).take(self.files.len())
    }

    /// The tokens after the name in a definition.
    pub fn macro_tokens(&self, definition: &Macro) -> Vec<Token> {
        lex::tokens(&self.text[..definition.rest.end], definition.rest.start)
    }

    /// `names`, and all the words that macros may turn them into.
    pub fn expansion<'a>(&'a self, names: impl IntoIterator<Item = &'a str>) -> IndexSet<&'a str> {
        let (mut reached, mut next) = (IndexSet::from_iter(names), 0);
        while let Some(&name) = reached.get_index(next) {
            self.definitions(name).for_each(|found| reached.extend(lex::words(&self.text, &self.macro_tokens(found))));
            next += 1;
        }
        reached
    }

    /// Every identifier, before and after preprocessing, and the name of every macro, with repeats.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let words = lex::words(&self.text, &self.tokens).chain(lex::words(&self.source.text, &self.source.tokens));
        let macros = self.macros.keys().chain(self.source.definitions.keys()).map(String::as_str);
        words.chain(macros)
    }
}

/// The name in a line marker, which has C's escapes for quotes, backslashes and bytes outside ASCII.
fn unquoted(quoted: &[u8]) -> Vec<u8> {
    let (mut name, mut rest) = (Vec::new(), quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default());
    loop {
        let (byte, length) = match *rest {
            [] => return name,
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}
