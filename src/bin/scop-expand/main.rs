//! The `scop-expand` command.

mod arguments;
mod progress;

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use arguments::Arguments;
use clap::{CommandFactory, FromArgMatches, ValueEnum};
use scop_expand::frontend::InputError;
use scop_expand::pipeline::{self, Error, Format};

/// Also serves isl's `malloc`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BAD_INPUT: u8 = 1;
const BAD_USAGE: u8 = 2;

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
    let version = format!("{} ({})", env!("CARGO_PKG_VERSION"), scop_expand::isl::version());
    let matches = Arguments::command().version(version).get_matches();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure(status, message)) => {
            // With standard error closed, the status is all that is left to tell.
            let _ = writeln!(anstream::stderr(), "{message}");
            ExitCode::from(status)
        }
    }
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    let Some(file) = &arguments.file else {
        let mut script = Vec::new();
        arguments
            .completions
            .iter()
            .for_each(|&shell| clap_complete::generate(shell, &mut Arguments::command(), "scop-expand", &mut script));
        return write(None, &script);
    };
    if arguments.verbose > 0 {
        let level = if arguments.verbose == 1 { tracing::Level::INFO } else { tracing::Level::DEBUG };
        let log = tracing_subscriber::fmt().with_max_level(level).with_target(false).with_writer(io::stderr);
        log.with_span_events(tracing_subscriber::fmt::format::FmtSpan::CLOSE)
            .with_timer(tracing_subscriber::fmt::time::uptime())
            .init();
    }
    let path = (file != Path::new("-")).then_some(file.as_path());
    let name = path.map_or("<stdin>".into(), Path::to_string_lossy);
    let format = arguments.format.or_else(|| Format::from_str(file.extension()?.to_str()?, true).ok());
    let format = format.or(file.extension().filter(|extension| *extension == "bc").map(|_| Format::Llvm));
    let format = format
        .ok_or_else(|| Failure::new(BAD_USAGE, format!("{name} is no .ron, .jscop, .c or .ll file; give --format")))?;
    let input = read(path).map_err(|error| Failure::new(BAD_INPUT, format!("cannot read {name}: {error}")))?;
    let options = arguments.options(path.map(Path::to_owned));
    let output =
        progress::shown(&name, |progress| pipeline::run(&input, format, &options, progress)).map_err(|error| {
            match error {
                Error::Input(error) => Failure(BAD_INPUT, excerpt(&name, &String::from_utf8_lossy(&input), &error)),
                Error::Usage(message) => Failure::new(BAD_USAGE, message),
                other => Failure::new(BAD_INPUT, format!("{name}: {other}")),
            }
        })?;
    for mut note in output.notes {
        let line = note.line.take().map(|line| format!(":{line}")).unwrap_or_default();
        let _ = writeln!(io::stderr(), "{name}{line}: remark: {note}");
    }
    write(arguments.output.as_deref().filter(|&path| path != Path::new("-")), &output.bytes)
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
    let written = match path {
        None => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        // A device or a pipe cannot be replaced.
        Some(path) if path.metadata().is_ok_and(|target| !target.is_file()) => std::fs::write(path, bytes),
        Some(path) => atomic_write_file::AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))
            .and_then(|mut file| file.write_all(bytes).and_then(|()| file.commit())),
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::new(
            BAD_INPUT,
            format!("cannot write {}: {error}", path.unwrap_or(Path::new("the output")).display()),
        )),
        _ => Ok(()),
    }
}
