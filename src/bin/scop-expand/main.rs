//! The `scop-expand` command.

mod arguments;
mod flags;
mod output;
mod progress;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use arguments::{Arguments, SummaryArguments};
use clap::{CommandFactory, FromArgMatches, Parser, ValueEnum};
use flags::CompilerFlags;
use scop_expand::frontend::InputError;
use scop_expand::launcher::Summary;
use scop_expand::pipeline::{self, Error, Format};
use scop_expand::rewrite::c::dependency_rule;

/// Also serves isl's `malloc`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BAD_INPUT: u8 = 1;
const BAD_USAGE: u8 = 2;
const NOT_PROVED: u8 = 3;

/// An exit status and a message that is ready to print.
struct Failure(u8, String);

impl Failure {
    fn new(status: u8, message: impl Into<String>) -> Failure {
        Failure(
            status,
            Renderer::styled()
                .render(&[annotate_snippets::Group::with_title(Level::ERROR.primary_title(message.into()))]),
        )
    }
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let result = match words.get(1) {
        Some(word) if word == "summary" => summarize(&SummaryArguments::parse_from(&words[1..])),
        _ => CompilerFlags::split(words).map_err(|message| Failure::new(BAD_USAGE, message)).and_then(|(cc, ours)| {
            let version = format!("{} ({})", env!("CARGO_PKG_VERSION"), scop_expand::isl::version());
            let matches = Arguments::command().version(version).get_matches_from(ours);
            run(&Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()), &cc)
        }),
    };
    result.unwrap_or_else(|Failure(status, message)| {
        // With standard error closed, the status is all that is left to tell.
        let _ = writeln!(anstream::stderr(), "{message}");
        ExitCode::from(status)
    })
}

fn run(arguments: &Arguments, cc: &CompilerFlags) -> Result<ExitCode, Failure> {
    let Some(file) = &arguments.file else {
        let mut script = Vec::new();
        arguments
            .completions
            .iter()
            .for_each(|&shell| clap_complete::generate(shell, &mut Arguments::command(), "scop-expand", &mut script));
        return write(None, &script).map(|()| ExitCode::SUCCESS);
    };
    start_log(arguments.verbose);
    let (path, out) = (named(Some(file)), named(arguments.output.as_ref()));
    let name = path.map_or("<stdin>".into(), Path::to_string_lossy);
    let format = arguments.format.or_else(|| Format::from_str(file.extension()?.to_str()?, true).ok());
    let format = format.or(file.extension().filter(|extension| *extension == "bc").map(|_| Format::Llvm));
    let format = format
        .ok_or_else(|| Failure::new(BAD_USAGE, format!("{name} is no .ron, .jscop, .c or .ll file; give --format")))?;
    let options = arguments.options(path.map(Path::to_owned), cc);
    let options = options.map_err(|error| Failure::new(BAD_USAGE, error.to_string()))?;
    let rule_file = match (cc.lists_dependencies, out) {
        (false, _) => None,
        (true, Some(out)) if format == Format::C => Some(cc.dependency_file.clone().unwrap_or(out.with_extension("d"))),
        (true, _) => return Err(Failure::new(BAD_USAGE, "-MD needs a C file and -o")),
    };

    let input = read(path).map_err(|error| Failure::new(BAD_INPUT, format!("cannot read {name}: {error}")))?;
    let failure = |error| match error {
        Error::Input(error) => Failure(BAD_INPUT, excerpt(&name, &String::from_utf8_lossy(&input), &error)),
        Error::Usage(message) => Failure::new(BAD_USAGE, message),
        other => Failure::new(BAD_INPUT, format!("{name}: {other}")),
    };
    let outputs: Vec<_> = [out, arguments.report.as_deref(), rule_file.as_deref()].into_iter().flatten().collect();
    // Only an output that exists can be a header.
    let needs_rule = format == Format::C && (rule_file.is_some() || outputs.iter().any(|output| output.is_file()));
    let rule = needs_rule.then(|| dependency_rule(&input, &options.host, out.unwrap_or(Path::new("-"))));
    let rule = rule.transpose().map_err(|error| failure(error.into()))?.unwrap_or_default();
    let inputs = [path.unwrap_or(Path::new("/dev/stdin")).to_owned()].into_iter().chain(output::prerequisites(&rule));
    for input in inputs {
        if let Some(output) = outputs.iter().find(|output| output::replaces(output, &input)) {
            let message = format!("writing {} would replace the input {}", output.display(), input.display());
            return Err(Failure::new(BAD_USAGE, message));
        }
    }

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
    let summary = Summary::read(&arguments.folder).map_err(|error| Failure::new(BAD_INPUT, error.to_string()))?;
    let text = if arguments.emit == "html" { summary.html() } else { summary.text() };
    write(named(arguments.output.as_ref()), text.as_bytes()).map(|()| ExitCode::SUCCESS)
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

/// Stops one byte past the limit, so that an endless input is refused too.
fn read(path: Option<&Path>) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = match path {
        Some(path) => Box::new(std::fs::File::open(path)?),
        None => Box::new(io::stdin()),
    };
    let mut input = Vec::new();
    source.take(pipeline::MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut input)?;
    Ok(input)
}

fn excerpt(name: &str, text: &str, error: &InputError) -> String {
    let start = text.floor_char_boundary(error.span.start);
    let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
    // Only so much of a long line can be shown.
    let shown =
        text.floor_char_boundary(line_start.max(start.saturating_sub(1000)))..text.floor_char_boundary(start + 1000);
    let line = text[shown.clone()].lines().next().unwrap_or_default();
    let within = |offset: usize| line.floor_char_boundary(offset.saturating_sub(shown.start));
    let mark = AnnotationKind::Primary.span(within(start)..within(error.span.end.max(start)));
    let snippet = Snippet::source(line).path(name).line_start(error.line as usize).fold(false).annotation(mark);
    Renderer::styled().render(&[Level::ERROR.primary_title(error.cause.as_str()).element(snippet)])
}

fn write(path: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    let name = path.unwrap_or(Path::new("the output")).display();
    output::write(path, bytes).map_err(|error| Failure::new(BAD_INPUT, format!("cannot write {name}: {error}")))
}
