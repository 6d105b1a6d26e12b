//! Errors as the terminal shows them.

use std::io::Write;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use scop_expand::frontend::InputError;
use scop_expand::pipeline::Error;

const BAD_INPUT: u8 = 1;
const BAD_USAGE: u8 = 2;

/// An exit status and a message that is ready to print.
pub struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    /// A file cannot be read, understood or written.
    pub fn input(message: impl ToString) -> Failure {
        Failure::new(BAD_INPUT, message)
    }

    /// The command line is at fault.
    pub fn usage(message: impl ToString) -> Failure {
        Failure::new(BAD_USAGE, message)
    }

    /// The failure of a run on `input`, which is the contents of the file `name`.
    pub fn of_run(error: Error, name: &str, input: &[u8]) -> Failure {
        match error {
            Error::Input(error) => {
                Failure { status: BAD_INPUT, message: excerpt(name, &String::from_utf8_lossy(input), &error) }
            }
            Error::Usage(message) => Failure::usage(message),
            other => Failure::input(format!("{name}: {other}")),
        }
    }

    fn new(status: u8, message: impl ToString) -> Failure {
        let title = Group::with_title(Level::ERROR.primary_title(message.to_string()));
        Failure { status, message: Renderer::styled().render(&[title]) }
    }

    /// Prints the message, and returns the status.
    pub fn report(self) -> ExitCode {
        // With standard error closed, the status is all that is left to tell.
        let _ = writeln!(anstream::stderr(), "{}", self.message);
        self.status.into()
    }
}

/// The error with its line of `text`, in which the place at fault is marked.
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
