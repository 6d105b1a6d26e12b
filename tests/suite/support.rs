//! Running the tool and the compilers.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const CLANG: &str = "clang-22";
/// Floating-point operations stay as written.
pub const EXACT: [&str; 2] = ["-ffp-contract=off", "-fno-math-errno"];
pub const SANITIZED: [&str; 2] = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

/// A path in the repository.
pub fn project(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files in a folder of the repository with this extension, by name.
pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(project(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries.filter(|path| path.extension().is_some_and(|e| e == extension)).collect();
    paths.sort();
    assert!(!paths.is_empty(), "nothing in {folder}");
    paths
}

pub fn tool() -> Command {
    Command::new(env!("CARGO_BIN_EXE_scop-expand"))
}

/// Runs a command that must succeed.
#[track_caller]
pub fn run(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    output
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    String::from_utf8(run(command).stdout).unwrap()
}

/// The seeds of a property test: `0..quick`, or the range in `SEEDS`, as in `SEEDS=0..2000`.
pub fn seeds(quick: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("SEEDS") else { return 0..quick };
    let (first, end) = range.split_once("..").expect("SEEDS looks like 0..2000");
    first.parse().unwrap()..end.parse().unwrap()
}
