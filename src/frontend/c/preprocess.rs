//! Runs the C preprocessor on a marked copy of the file.
//!
//! Marks say where the statements that come out of the preprocessor stand in the file: `@7` goes before the file's
//! token 7 and `@@7` after it. They are put wherever a statement may start or end outside all parentheses, so none
//! is ever in the arguments of a macro, and the preprocessor copies each once.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::lex::Kind;
use super::source::Source;
use crate::frontend::InputError;

/// How to preprocess.
pub struct Preprocessor<'a> {
    /// The compiler and its first arguments; `cc` if empty.
    pub compiler: &'a [String],
    /// Where the file is; quoted includes are searched there first.
    pub folder: &'a Path,
    /// Paths in them count from the working directory.
    pub flags: Vec<OsString>,
    /// Whether the output is compiled with exactly these flags.
    pub is_exact: bool,
}

/// What the preprocessor calls the file.
pub const MAIN_FILE: &str = "<stdin>";

/// The pragma that stands in for a `#line` directive, with the position of that directive.
pub const RENUMBERS: &str = "scop_renumbers";

/// The flags whose value is a path, which is joined to them or is the next argument.
const PATH_FLAGS: &[&str] = &[
    "-I",
    "-B",
    "@",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-include",
    "-imacros",
    "--sysroot=",
    "--sysroot",
];

impl Preprocessor<'_> {
    /// The output of `cc -E -dD`, with the marks in it.
    pub fn run(&self, source: &Source) -> Result<Vec<u8>, InputError> {
        // The preprocessor looks for quoted includes of its standard input in its working directory.
        let flags = with_absolute_paths(&self.flags);
        self.output(source, &marked(source), |command| {
            command.args(&flags).args(["-E", "-dD", "-w", "-x", "c", "-"]).current_dir(self.folder);
        })
    }

    /// The output of `cc -M`: a rule that makes `target` depend on the file and its headers.
    pub fn dependency_rule(&self, source: &Source, path: Option<&Path>, target: &Path) -> Result<Vec<u8>, InputError> {
        self.output(source, &source.text, |command| {
            command.args(&self.flags).args(["-M", "-w", "-MQ"]).arg(target);
            command.args(["-x", "c"]).arg(path.unwrap_or(Path::new("-")));
        })
    }

    /// What the compiler prints for `input`, with the arguments that `complete` adds.
    fn output(&self, source: &Source, input: &[u8], complete: impl Fn(&mut Command)) -> Result<Vec<u8>, InputError> {
        let program = self.compiler.first().map_or("cc", String::as_str);
        let attempt = |first: &[&str]| {
            let mut command =
                Command::new(if program.contains('/') { std::path::absolute(program)? } else { program.into() });
            complete(command.args(self.compiler.iter().skip(1)).args(first).env("LC_ALL", "C"));
            pipe(command, input)
        };
        // The output is meant for `-fopenmp`, so that is how its `#ifdef _OPENMP`s should go, if the compiler can.
        let with_openmp = (!self.is_exact).then(|| attempt(&["-fopenmp"]).ok()).flatten();
        let output = with_openmp.filter(|output| output.status.success()).map_or_else(|| attempt(&[]), Ok);
        let output = output.map_err(|error| {
            source.fault(1, format!("cannot run `{program}` to preprocess the file: {error}; set CC to a C compiler"))
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let (line, cause) = first_error(&String::from_utf8_lossy(&output.stderr));
        Err(source.fault(line, format!("`{program} -E` failed: {}", cause.unwrap_or(output.status.to_string()))))
    }
}

fn pipe(mut command: Command, input: &[u8]) -> std::io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut stdin = child.stdin.take().expect("it was asked for");
    std::thread::scope(|scope| {
        // A preprocessor that stops reading has failed, and says why.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output()
    })
}

/// The same flags for any working directory.
fn with_absolute_paths(flags: &[OsString]) -> Vec<OsString> {
    let absolute = |flag: &str, path: &OsStr| {
        // A file that is not here is searched in the include folders, and `=` stands for the system's root.
        let is_searched = ["-include", "-imacros"].contains(&flag) && !Path::new(path).exists();
        let is_special = path == "-" || path.as_encoded_bytes().starts_with(b"=");
        std::path::absolute(path).ok().filter(|_| !is_searched && !is_special).map_or(path.to_owned(), Into::into)
    };
    let (mut result, mut rest) = (Vec::new(), flags.iter());
    while let Some(flag) = rest.next() {
        let text = flag.to_str().filter(|&text| text != "-include-pch").unwrap_or_default();
        match PATH_FLAGS.iter().find_map(|&name| Some((name, text.strip_prefix(name)?))) {
            Some((name, "")) => {
                result.extend([flag.clone()].into_iter().chain(rest.next().map(|path| absolute(name, path))))
            }
            Some((name, path)) => result.push([name.as_ref(), &*absolute(name, path.as_ref())].join(OsStr::new(""))),
            None => result.push(flag.clone()),
        }
    }
    result
}

/// The line of the file that the first error is about, and the error.
fn first_error(messages: &str) -> (u32, Option<String>) {
    let mut line = 1;
    for message in messages.lines() {
        let in_file = message.split_once(&format!("{MAIN_FILE}:")).map(|(_, rest)| rest);
        line = in_file.and_then(|rest| rest.split([':', ',']).next()?.parse().ok()).unwrap_or(line);
        if let Some((_, cause)) = message.split_once("error: ") {
            let is_missing = cause.ends_with("No such file or directory") || cause.ends_with("file not found");
            let hint = if is_missing { "; name its folder with -I" } else { "" };
            return (line, Some(format!("{}{hint}", if in_file.is_some() { cause } else { message })));
        }
    }
    (line, messages.lines().next().map(str::to_owned))
}

/// The file with marks, and without `#line` directives, so that the preprocessor counts its real lines.
fn marked(source: &Source) -> Vec<u8> {
    let Source { text, tokens, .. } = source;
    let (mut output, mut copied) = (Vec::with_capacity(2 * text.len()), source.line_start(1));
    let (mut depth, mut depths_at_if) = (0_usize, Vec::new());
    for (position, token) in tokens.iter().enumerate() {
        output.extend(&text[copied..token.span.start]);
        copied = token.span.end;
        let spelling = &text[token.span.clone()];
        if token.kind == Kind::Directive {
            match source.directive(position).first().copied().unwrap_or_default() {
                "if" | "ifdef" | "ifndef" => depths_at_if.push(depth),
                "endif" => drop(depths_at_if.pop()),
                name if name.starts_with("el") => depth = depths_at_if.last().copied().unwrap_or(depth),
                _ => {}
            }
            let is_dropped = source.renumbers(position);
            if is_dropped {
                output.extend(format!("#pragma {RENUMBERS} {position}").bytes());
            }
            output.extend(spelling.iter().filter(|byte| !is_dropped || b"\r\n".contains(byte)));
            continue;
        }
        let follows_statement = |before: usize| {
            matches!(tokens[before].kind, Kind::Directive | Kind::Symbol(b';' | b'{' | b'}')) && !token.is(b',')
        };
        let may_start =
            token.kind == Kind::Word || token.is(b'{') || position.checked_sub(1).is_none_or(follows_statement);
        if depth == 0 && may_start {
            output.extend(format!(" @{position} ").bytes());
        }
        output.extend(spelling);
        depth = (depth + usize::from(token.is(b'('))).saturating_sub(usize::from(token.is(b')')));
        let ends_macro = token.is(b')') && !tokens.get(position + 1).is_some_and(|next| next.is(b'('));
        if depth == 0 && (token.is(b';') || token.is(b'}') || ends_macro) {
            output.extend(format!(" @@{position} ").bytes());
        }
    }
    output.extend(&text[copied..]);
    output
}
