//! The `scop-cc` command, which stands before a compiler as ccache does.
//!
//! The user's command always runs as it is, so the diagnostics, the exit status and every output are the compiler's
//! own. Only if it succeeds and some source has loops worth changing does the compiler run again, on the new code.

mod c;
mod call;
mod compiler;
mod ir;
mod optimizer;
mod processor;
mod remarks;
mod scratch;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use call::{Call, Language, Source};
use optimizer::Rewritten;
use remarks::Audience;
use scop_expand::launcher::FileReport;

const HELP: &str = "\
Runs a compiler, and speeds up the loops of the C, C++ and Fortran files that it compiles at -O2 or above

Usage: scop-cc COMPILER [ARGUMENT]...

Examples:
  scop-cc gcc -O3 -march=native -fopenmp -ffp-contract=off -c physics.c
  make CC=\"scop-cc gcc\" CXX=\"scop-cc clang++\" FC=\"scop-cc flang\"
  cmake -B build -DCMAKE_C_COMPILER_LAUNCHER=scop-cc

Environment:
  SCOP_FLAGS   Further options of scop-expand
  SCOP_REPORT  A folder for a report on each file; `scop-expand summary DIR` joins them";

/// Why a file is compiled as written.
#[derive(Clone)]
enum Refusal {
    /// The compiler or its flags do not suit us. The user hears this once.
    Advice(String),
    /// The user's flags ask for that.
    Wish(String),
    /// Something of ours went wrong.
    Failure(String),
}

type Result<T> = std::result::Result<T, Refusal>;

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Refusal {
        Refusal::Failure(error.to_string())
    }
}

/// A source that may have loops worth changing.
struct Candidate<'a> {
    /// Its position in [`Call::sources`].
    position: usize,
    source: &'a Source,
    text: String,
}

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let Some((program, arguments)) = words.split_first() else {
        remarks::say(HELP);
        return ExitCode::from(2);
    };
    let version = concat!("scop-cc ", env!("CARGO_PKG_VERSION"));
    let answers = [("-h", HELP), ("--help", HELP), ("-V", version), ("--version", version)];
    if let Some((_, answer)) = answers.iter().find(|(question, _)| program == question) {
        let _ = writeln!(io::stdout(), "{answer}");
        return ExitCode::SUCCESS;
    }
    let mut original = Command::new(program);
    original.args(arguments);
    let error = match Call::parse(&words).and_then(|call| launch(&call, &mut original)) {
        Some(Ok(status)) => return exit_like(status),
        Some(Err(error)) => error,
        None => original.exec(),
    };
    remarks::say(&format!("scop-cc: cannot run {}: {error}", program.display()));
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}

/// Runs the user's command and improves on its outputs, or returns `None` at once if there is no hope of that.
fn launch(call: &Call, original: &mut Command) -> Option<io::Result<ExitStatus>> {
    let mut candidates = Vec::new();
    for (position, source) in call.sources.iter().enumerate() {
        // A pipe can be read only once, and a missing file is the compiler's to report.
        let bytes = Path::new(&source.path).is_file().then(|| std::fs::read(&source.path).ok())??;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        match may_loop(&text, source.language).then(|| admit(call, source)) {
            Some(Ok(())) => candidates.push(Candidate { position, source, text }),
            Some(Err(refusal)) => conclude(call, source, Err(refusal)),
            None => conclude(call, source, Ok(FileReport::default())),
        }
    }
    let first = candidates.first()?.source;
    let scratch = scratch::folder().map_err(|error| conclude(call, first, Err(error.into()))).ok()?;
    Some(optimize(call, original, &candidates, scratch.path()))
}

/// Whether a word that starts a loop is anywhere in a file. This spares most files without one a second look.
fn may_loop(text: &str, language: Language) -> bool {
    let mut words = text.split(|character: char| !character.is_ascii_alphabetic() && character != '_');
    match language {
        Language::C | Language::Cxx => words.any(|word| matches!(word, "for" | "while")),
        Language::Fortran => words.any(|word| ["do", "forall", "where"].iter().any(|it| word.eq_ignore_ascii_case(it))),
    }
}

fn admit(call: &Call, source: &Source) -> Result<()> {
    match call.veto() {
        Some(flag) => Err(Refusal::Wish(format!("it is compiled with {flag}"))),
        None if source.language == Language::C => Ok(()),
        None => ir::check_compiler(call, source),
    }
}

fn optimize(call: &Call, original: &mut Command, candidates: &[Candidate], scratch: &Path) -> io::Result<ExitStatus> {
    // The user's own command can give us the IR, unless a cache or the object would keep the flags for that.
    let is_recorded = call.is_wrapped || call.find("-frecord-* -grecord-*").is_some();
    let dumps = call.has_one_input_to_compile() && candidates[0].source.language != Language::C && !is_recorded;
    let dump = dumps.then(|| scratch.join("dump"));
    let mut running = original.args(dump.iter().flat_map(|dump| ir::dump_flags(call, dump))).spawn()?;
    let rewrite = |Candidate { position, source, text }: &Candidate| {
        let folder = scratch.join(position.to_string());
        std::fs::create_dir(&folder)?;
        match source.language {
            Language::C => c::rewrite(call, source, text, &folder),
            Language::Cxx | Language::Fortran => ir::rewrite(call, source, dump.as_deref(), &folder),
        }
    };
    // Work on C needs nothing that the compiler writes, so it need not wait.
    let early: Vec<_> = candidates.iter().map(|it| (it.source.language == Language::C).then(|| rewrite(it))).collect();
    let mut status = running.wait()?;
    if !status.success() {
        return Ok(status);
    }
    let results = early.into_iter().zip(candidates).map(|(early, it)| early.unwrap_or_else(|| rewrite(it)));
    let mut results: Vec<Result<Rewritten>> = results.collect();
    let replacement = |position| {
        let result = &results[candidates.iter().position(|candidate| candidate.position == position)?];
        Some(result.as_ref().ok()?.arguments.clone()).filter(|arguments| !arguments.is_empty())
    };
    let is_new = |position| replacement(position).is_some();
    if (0..call.sources.len()).any(is_new)
        && let Err(failure) = compiler::output(compiler::command(call).args(call.with_replaced(replacement)).arg("-w"))
    {
        // The compiler has removed the outputs that it failed to write.
        let as_written =
            call.with_replaced(|position| is_new(position).then(|| vec![call.sources[position].path.clone()]));
        status = compiler::command(call).args(as_written).arg("-w").status()?;
        let changed = results.iter_mut().filter(|result| result.as_ref().is_ok_and(|it| !it.arguments.is_empty()));
        changed.for_each(|result| *result = Err(failure.clone()));
    }
    for (candidate, result) in candidates.iter().zip(results) {
        conclude(call, candidate.source, result.map(|rewritten| rewritten.report));
    }
    Ok(status)
}

/// Tells the user what became of a source file.
fn conclude(call: &Call, source: &Source, result: Result<FileReport>) {
    let report = result.unwrap_or_else(|refusal| {
        FileReport::left_alone(match refusal {
            Refusal::Wish(cause) => cause,
            Refusal::Advice(advice) => {
                remarks::advise_once(&advice);
                advice
            }
            Refusal::Failure(cause) => {
                remarks::say(&format!("scop-cc: note: {} is compiled as written: {cause}", source.path));
                cause
            }
        })
    });
    Audience::of(call).tell(source, report);
}

/// Ends as the compiler did, also if a signal ended it.
fn exit_like(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    ExitCode::from(status.code().map_or(1, |code| code as u8))
}
