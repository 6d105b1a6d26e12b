//! C in, the same file out: the original and the rewritten program are compiled, run and compared.

mod bodies;
mod carried;
mod cases;
mod generator;
mod hazards;
mod input;
mod kernels;
mod macros;
mod random;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{EXACT, project, run, stdout, tool};

/// Stands in a loop. [`Folder::build`] turns it into code that shows whether the original version ran.
const ORIGINAL: &str = "/*original*/";

/// The options for the folders with the headers that test programs share.
fn includes() -> [String; 2] {
    ["tests/kernels", "tests/c"].map(|folder| format!("-I{}", project(folder).display()))
}

/// The file with its regions replaced, and the remarks.
fn rewritten(file: &Path, flags: &[&str]) -> (Vec<u8>, String) {
    let output = run(tool().arg(file).args(includes()).args(flags).args(["--emit", "c"]));
    (output.stdout, String::from_utf8(output.stderr).unwrap())
}

/// The name of each region that has a new array.
fn expanded(file: &Path) -> Vec<String> {
    let report: Value =
        serde_json::from_str(&stdout(tool().arg(file).args(includes()).args(["--emit", "json"]))).unwrap();
    let has_new_array =
        |scop: &&Value| scop["arrays"].as_array().unwrap().iter().any(|array| array["expands"].is_string());
    let scops = report["scops"].as_array().unwrap().iter();
    scops.filter(has_new_array).map(|scop| scop["name"].as_str().unwrap().to_owned()).collect()
}

/// A scratch folder.
struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    /// Compiles a program with `compiler`, which is a command and its options.
    fn build(&self, text: &[u8], compiler: &[&str]) -> Program {
        let source = self.write("program.c", String::from_utf8_lossy(text).replace(ORIGINAL, "original_ran = 1;"));
        let program = source.with_extension("");
        let mut command = Command::new(compiler[0]);
        run(command.args(&compiler[1..]).args(EXACT).args(includes()).arg(source).arg("-o").arg(&program).arg("-lm"));
        Program(program)
    }
}

/// The last program that was built in a folder.
struct Program(PathBuf);

impl Program {
    /// Its standard output and standard error.
    fn run(&self, arguments: &str, threads: u32) -> (String, String) {
        let mut command = Command::new(&self.0);
        command.args(arguments.split_whitespace()).env("ASAN_OPTIONS", "detect_leaks=0");
        let output = run(command.env("OMP_NUM_THREADS", threads.to_string()).env("OMP_WAIT_POLICY", "passive"));
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }
}

/// Asserts that two outputs are equal, and shows the first line where they are not.
#[track_caller]
fn assert_same_lines(got: &str, expected: &str, what: &str) {
    got.lines().zip(expected.lines()).for_each(|(got, expected)| assert_eq!(got, expected, "{what}"));
    assert_eq!(got.lines().count(), expected.lines().count(), "{what}");
    assert!(!expected.is_empty(), "{what} printed nothing");
}
