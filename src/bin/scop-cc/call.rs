//! A compiler's command line, as far as we must understand it. Flags that we do not know are carried along.

use std::ffi::OsString;
use std::path::Path;

/// Programs that stand before a compiler, as we do.
const WRAPPERS: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];

/// The flags whose value is the next argument and may look like a source file or a flag.
const WITH_VALUE: &str = "-o -x -D -U -I -L -l -J -B -T -u -z -e -MF -MT -MQ -MJ -include -imacros -include-pch \
    -isystem -iquote -idirafter -isysroot -iprefix -iwithprefix -iwithprefixbefore --sysroot -target -module-dir \
    -Xclang -Xflang -Xlinker -Xassembler -Xpreprocessor -mllvm -mmlir --param -aux-info -dumpbase -dumpbase-ext \
    -dumpdir --serialize-diagnostics -main-file-name -ivfsoverlay -fintrinsic-modules-path";

/// With these, no machine code is made, or new code could not take the place of the old. In all these lists, a name
/// that ends in `*` stands for all that start so.
const NOT_FOR_US: &str = "- -E -M -MM -### --version --help* -print-* --print-* -dumpversion -dumpmachine \
    -fsyntax-only --analyze --precompile -emit-ast -cc1 -fc1 -save-temps* --save-temps* --output* --language* \
    --compile --preprocess --assemble -working-directory* -fpreprocessed -fmodules* -fmodule-* -traditional*";

/// With these, the program is meant to run as written, or cannot call the C library.
const AS_WRITTEN: &str = "-fsanitize=* -fsanitize-coverage=* --coverage -coverage -ftest-coverage -fprofile-arcs \
    -fprofile-generate* -fprofile-use* -fprofile-instr-* -fcs-profile-generate* -finstrument-functions* -ftrapv \
    -fnon-call-exceptions -fsignaling-nans -ffp-model=strict -ffp-exception-behavior=strict -ffreestanding -nostdlib \
    -nodefaultlibs -nolibc -fno-builtin -fno-builtin-malloc -fno-builtin-free -fopenacc -fopenmp-targets=* \
    --offload* -fsycl* -mgeneral-regs-only";

/// These only ask for diagnostics and lists of headers, which the run on the original source gives.
const REPORTING: &str = "-MD -MMD -MP -MF* -MT* -MQ* -MJ* -Wp,-MD,* -Wp,-MMD,* --write-dependencies \
    --write-user-dependencies -Werror* -pedantic-errors -v -H -Rpass* -fopt-info* --serialize-diagnostics \
    -fdiagnostics-* -aux-info -fanalyzer";

/// How deep response files may name others.
const MAX_RESPONSE_DEPTH: usize = 16;

fn is_among(names: &str, flag: &str) -> bool {
    let fits = |name: &str| name.strip_suffix('*').map_or(name == flag, |start| flag.starts_with(start));
    names.split_ascii_whitespace().any(fits)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

/// A file that is compiled.
pub struct Source {
    pub path: String,
    pub language: Language,
    /// The value of the `-x` that applies to it.
    pub stated: Option<String>,
}

enum Argument {
    /// With its value, if that is the next argument.
    Flag(Vec<String>),
    /// A position in [`Call::sources`].
    Source(usize),
    /// An object, a library, or a file in another language.
    OtherInput(String),
}

/// A command that compiles source files with optimization.
pub struct Call {
    pub compiler: String,
    /// Whether a program such as ccache stands before the compiler.
    pub is_wrapped: bool,
    pub sources: Vec<Source>,
    arguments: Vec<Argument>,
}

impl Call {
    /// Reads a command; `None` if there is nothing in it for us.
    pub fn parse(command: &[OsString]) -> Option<Call> {
        let words: Vec<_> = command.iter().map(|word| word.to_str().map(str::to_owned)).collect::<Option<_>>()?;
        let start = words.iter().position(|word| !WRAPPERS.contains(&file_name(word)))?;
        let compiler = words[start].clone();
        let mut rest = with_response_files(&words[start + 1..], 0)?.into_iter();
        let (mut sources, mut arguments, mut stated) = (Vec::new(), Vec::new(), None);
        while let Some(word) = rest.next() {
            if word.starts_with('-') {
                let value = if is_among(WITH_VALUE, &word) { Some(rest.next()?) } else { None };
                if let Some(joined) = word.strip_prefix("-x") {
                    stated = Some(value.clone().unwrap_or(joined.to_owned())).filter(|name| name != "none");
                }
                arguments.push(Argument::Flag([word].into_iter().chain(value).collect()));
            } else if let Some(language) = language(&word, stated.as_deref(), &compiler) {
                arguments.push(Argument::Source(sources.len()));
                sources.push(Source { path: word, language, stated: stated.clone() });
            } else {
                arguments.push(Argument::OtherInput(word));
            }
        }
        let call = Call { compiler, is_wrapped: start > 0, sources, arguments };
        let level = call.last("-O").filter(|level| *level == "fast" || level.parse().is_ok_and(|level: u8| level >= 2));
        // What goes to a pipe or a device cannot be written a second time.
        let is_stream = |output: &str| output == "-" || output.starts_with("/dev/") || output.starts_with("/proc/");
        let is_ours = level.is_some() && call.find(NOT_FOR_US).is_none() && !call.output().is_some_and(is_stream);
        (is_ours && !call.sources.is_empty()).then_some(call)
    }

    /// Each flag with its separate value.
    fn flags(&self) -> impl DoubleEndedIterator<Item = &[String]> {
        self.arguments.iter().filter_map(|it| if let Argument::Flag(words) = it { Some(&words[..]) } else { None })
    }

    /// What follows `start` in each flag that begins so.
    pub fn all<'a>(&'a self, start: &str) -> impl DoubleEndedIterator<Item = &'a str> {
        self.flags().filter_map(move |flag| flag[0].strip_prefix(start))
    }

    /// What follows `start` in the last flag that begins so.
    pub fn last(&self, start: &str) -> Option<&str> {
        self.all(start).next_back()
    }

    /// The last flag that is among `names`.
    pub fn find(&self, names: &str) -> Option<&str> {
        self.flags().map(|flag| flag[0].as_str()).rfind(|flag| is_among(names, flag))
    }

    fn has(&self, word: &str) -> bool {
        self.flags().flatten().any(|own| own == word)
    }

    /// The value of `-o`.
    pub fn output(&self) -> Option<&str> {
        self.flags().rfind(|flag| is_output(&flag[0])).map(|flag| flag.get(1).map_or(&flag[0][2..], String::as_str))
    }

    /// Whether its only source comes with nothing but objects and libraries.
    pub fn has_one_input_to_compile(&self) -> bool {
        let is_compiled = |argument: &&Argument| match argument {
            Argument::Flag(_) => false,
            Argument::Source(_) => true,
            Argument::OtherInput(path) => ![".o", ".a", ".so"].iter().any(|extension| path.ends_with(extension)),
        };
        self.arguments.iter().filter(is_compiled).count() == 1
    }

    /// A flag with which the program must stay as written.
    pub fn veto(&self) -> Option<&str> {
        self.find(AS_WRITTEN)
    }

    /// Whether the program is linked with an OpenMP runtime.
    pub fn has_openmp(&self) -> bool {
        self.find("-fopenmp -fopenmp=* -fno-openmp").is_some_and(|flag| flag != "-fno-openmp")
    }

    /// The flags that say how to compile, with no input, output, mode or request for reports.
    pub fn settings(&self) -> Vec<String> {
        let is_setting = |flag: &str| !is_among(REPORTING, flag) && !is_among("-c -S -x*", flag) && !is_output(flag);
        self.flags().filter(|flag| is_setting(&flag[0])).flatten().cloned().collect()
    }

    /// The arguments that write the same outputs again, with other words for some of the sources. Unless the call
    /// links, the other inputs are done and are left out.
    pub fn with_replaced(&self, replacement: impl Fn(usize) -> Option<Vec<String>>) -> Vec<String> {
        let links = self.find("-c -S").is_none();
        let kept = |path: &String| Vec::from_iter(links.then(|| path.clone()));
        let words = |argument: &Argument| match argument {
            Argument::Flag(flag) if is_among(REPORTING, &flag[0]) => Vec::new(),
            Argument::Flag(flag) => flag.clone(),
            Argument::Source(source) => replacement(*source).unwrap_or_else(|| kept(&self.sources[*source].path)),
            Argument::OtherInput(path) => kept(path),
        };
        // Maps of paths that come with a replacement must follow the user's own, to prevail over them.
        let (maps, others): (Vec<_>, Vec<_>) =
            self.arguments.iter().flat_map(words).partition(|word| word.contains("-prefix-map=") && !self.has(word));
        [others, maps].concat()
    }
}

fn is_output(flag: &str) -> bool {
    flag.starts_with("-o") && !is_among("-objc* -object*", flag)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn language(path: &str, stated: Option<&str>, compiler: &str) -> Option<Language> {
    let is_cxx_driver = || ["++", "cxx", "CC"].iter().any(|part| file_name(compiler).contains(part));
    match (stated, Path::new(path).extension().and_then(|extension| extension.to_str()).unwrap_or_default()) {
        (None, "c") if is_cxx_driver() => Some(Language::Cxx),
        (Some("c"), _) | (None, "c") => Some(Language::C),
        (Some("c++"), _) | (None, "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "CPP") => Some(Language::Cxx),
        (Some(name), _) => is_among("f77* f95*", name).then_some(Language::Fortran),
        (None, extension) => {
            is_among("f for ftn fpp f77 f90 f95 f03 f08 f18", &extension.to_lowercase()).then_some(Language::Fortran)
        }
    }
}

/// The words with each `@file` replaced by its contents; `None` if one cannot be read twice.
fn with_response_files(words: &[String], depth: usize) -> Option<Vec<String>> {
    let expanded = |word: &String| match word.strip_prefix('@') {
        None => Some(vec![word.clone()]),
        Some(file) if depth < MAX_RESPONSE_DEPTH && Path::new(file).is_file() => {
            with_response_files(&response_words(&std::fs::read_to_string(file).ok()?), depth + 1)
        }
        Some(_) => None,
    };
    Some(words.iter().map(expanded).collect::<Option<Vec<_>>>()?.concat())
}

/// Splits text as gcc and clang do. Unlike in a shell, a backslash escapes within any quotes, and `#` is no comment.
fn response_words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote, mut characters) = (Vec::new(), None::<String>, None, text.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.get_or_insert_default().extend(characters.next()),
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => (quote, word) = (Some(character), word.or(Some(String::new()))),
            _ if quote.is_none() && character.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.into_iter().chain(word).collect()
}
