//! The `scop-expand` command.

mod arguments;
mod failure;
mod flags;
mod output;
mod overwrite;
mod progress;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use arguments::{Arguments, SummaryArguments};
use clap::{CommandFactory, FromArgMatches, Parser, ValueEnum};
use failure::Failure;
use flags::CompilerFlags;
use scop_expand::launcher::Summary;
use scop_expand::pipeline::{self, Format};
use scop_expand::rewrite::c::dependency_rule;

/// Also serves isl's `malloc`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit status if a check did not finish its proof.
const NOT_PROVED: u8 = 3;

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let result = match words.get(1) {
        Some(word) if word == "summary" => summarize(&SummaryArguments::parse_from(&words[1..])),
        _ => CompilerFlags::split(words).map_err(Failure::usage).and_then(|(cc, ours)| {
            let version = format!("{} ({})", env!("CARGO_PKG_VERSION"), scop_expand::isl::version());
            let matches = Arguments::command().version(version).get_matches_from(ours);
            run(&Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()), &cc)
        }),
    };
    result.unwrap_or_else(Failure::report)
}

fn run(arguments: &Arguments, cc: &CompilerFlags) -> Result<ExitCode, Failure> {
    let Some(file) = &arguments.file else {
        let mut script = Vec::new();
        if let Some(shell) = arguments.completions {
            clap_complete::generate(shell, &mut Arguments::command(), "scop-expand", &mut script);
        }
        return write(None, &script).map(|()| ExitCode::SUCCESS);
    };
    start_log(arguments.verbose);
    let (path, out) = (named(Some(file)), named(arguments.output.as_ref()));
    let name = path.map_or("<stdin>".into(), Path::to_string_lossy);
    let format = arguments.format.or_else(|| format_of(file));
    let format =
        format.ok_or_else(|| Failure::usage(format!("{name} is no .ron, .jscop, .c or .ll file; give --format")))?;
    let options = arguments.options(path.map(Path::to_owned), cc).map_err(Failure::usage)?;
    let rule_file = match (cc.lists_dependencies, out) {
        (false, _) => None,
        (true, Some(out)) if format == Format::C => Some(cc.dependency_file.clone().unwrap_or(out.with_extension("d"))),
        (true, _) => return Err(Failure::usage("-MD needs a C file and -o")),
    };

    let input = read(path).map_err(|error| Failure::input(format!("cannot read {name}: {error}")))?;
    let failure = |error| Failure::of_run(error, &name, &input);
    let outputs: Vec<_> = [out, arguments.report.as_deref(), rule_file.as_deref()].into_iter().flatten().collect();
    // The rule lists the headers, which an output could overwrite only if it exists already.
    let needs_rule = format == Format::C && (rule_file.is_some() || outputs.iter().any(|output| output.is_file()));
    let rule = needs_rule.then(|| dependency_rule(&input, &options.host, out.unwrap_or(Path::new("-"))));
    let rule = rule.transpose().map_err(|error| failure(error.into()))?.unwrap_or_default();
    overwrite::refuse(&outputs, path.unwrap_or(Path::new("/dev/stdin")), &rule)?;

    let output =
        progress::shown(&name, |progress| pipeline::run(&input, format, &options, progress)).map_err(failure)?;
    for mut note in output.notes {
        let line = note.line.take().map(|line| format!(":{line}")).unwrap_or_default();
        let _ = writeln!(io::stderr(), "{name}{line}: remark: {note}");
    }
    if let Some(file) = &rule_file {
        write(named(Some(file)), &rule)?;
    }
    if let Some(report) = output.report {
        write(named(arguments.report.as_ref()), format!("{report:#}\n").as_bytes())?;
    }
    write(out, &output.bytes)?;
    Ok(if output.proved { ExitCode::SUCCESS } else { NOT_PROVED.into() })
}

fn summarize(arguments: &SummaryArguments) -> Result<ExitCode, Failure> {
    let summary = Summary::read(&arguments.folder).map_err(Failure::input)?;
    let text = if arguments.emit == "html" { summary.html() } else { summary.text() };
    write(named(arguments.output.as_ref()), text.as_bytes()).map(|()| ExitCode::SUCCESS)
}

/// The format that a file's extension stands for.
fn format_of(file: &Path) -> Option<Format> {
    match file.extension()?.to_str()? {
        // The reader of LLVM IR explains what to do with bitcode.
        "bc" => Some(Format::Llvm),
        extension => Format::from_str(extension, true).ok(),
    }
}

/// The path, unless it is the `-` that stands for a standard stream.
fn named(path: Option<&PathBuf>) -> Option<&Path> {
    path.map(PathBuf::as_path).filter(|&path| path != Path::new("-"))
}

fn start_log(verbosity: u8) {
    if verbosity > 0 {
        let level = if verbosity == 1 { tracing::Level::INFO } else { tracing::Level::DEBUG };
        let log = tracing_subscriber::fmt().with_max_level(level).with_target(false).with_writer(io::stderr);
        // A failure to write the log would be reported to the same stream, with a panic.
        log.log_internal_errors(false)
            .with_span_events(tracing_subscriber::fmt::format::FmtSpan::CLOSE)
            .with_timer(tracing_subscriber::fmt::time::uptime())
            .init();
    }
}

/// Reads a file or standard input. It stops one byte past the limit, so that an endless input is refused too.
fn read(path: Option<&Path>) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = match path {
        Some(path) => Box::new(std::fs::File::open(path)?),
        None => Box::new(io::stdin()),
    };
    let mut input = Vec::new();
    source.take(pipeline::MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut input)?;
    Ok(input)
}

fn write(path: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    let name = path.unwrap_or(Path::new("the output")).display();
    output::write(path, bytes).map_err(|error| Failure::input(format!("cannot write {name}: {error}")))
}
