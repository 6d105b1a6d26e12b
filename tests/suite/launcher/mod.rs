//! scop-cc before real compilers: builds behave as they do without it, and their loops change.

mod builds;
mod languages;
mod manners;
mod obstacles;

use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::support::{run, stdout, tool};

const LAUNCHER: &str = env!("CARGO_BIN_EXE_scop-cc");

/// A folder to build in, with its own folders for temporary files, the user's cache and the reports.
struct Build(TempDir);

impl Build {
    fn new() -> Build {
        let build = Build(tempfile::tempdir().unwrap());
        std::fs::create_dir(build.path("tmp")).unwrap();
        build
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// A command of these words, in which `scop-cc` is the one that was built.
    fn command(&self, words: &str) -> Command {
        let mut words = words.split_whitespace().map(|word| if word == "scop-cc" { LAUNCHER } else { word });
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.0).env("TMPDIR", self.path("tmp"));
        command.env("XDG_CACHE_HOME", self.path("cache")).env("SCOP_FLAGS", "--thread-work 0");
        command.env("OMP_NUM_THREADS", "3").env("OMP_WAIT_POLICY", "passive").env_remove("SCOP_REPORT");
        command
    }

    /// Runs a command that must succeed and leave no temporary file, and returns its messages.
    #[track_caller]
    fn run(&self, words: &str) -> String {
        let Output { stderr, .. } = run(&mut self.command(words));
        assert_eq!(self.path("tmp").read_dir().unwrap().count(), 0, "{words}");
        String::from_utf8(stderr).unwrap()
    }

    /// What a program that was built here prints.
    #[track_caller]
    fn printed(&self, words: &str) -> String {
        stdout(&mut self.command(&format!("timeout 20 ./{words}")))
    }

    /// The summary of the folder `reports`.
    #[track_caller]
    fn summary(&self, format: &str) -> String {
        stdout(tool().arg("summary").arg(self.path("reports")).args(["--emit", format]))
    }
}
