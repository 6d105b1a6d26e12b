//! LLVM IR in, LLVM IR out.

mod in_place;
mod kernels;
mod reading;
mod runtime;
mod rust;
mod standalone;

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::{CLANG, EXACT, project, run, stdout, tool};

/// A file in `inputs`.
fn input(name: &str) -> PathBuf {
    project("tests/suite/llvm_modules/inputs").join(name)
}

/// What clang makes of a C or C++ file.
fn clang_ir(source: &Path, flags: &[&str]) -> String {
    let mut clang = Command::new(CLANG);
    clang.args(EXACT).args(["-w", "-fno-unroll-loops", "-S", "-emit-llvm", "-o", "-", "-I"]);
    stdout(clang.arg(project("tests/kernels")).args(flags).arg(source))
}

/// What rustc makes of a file.
fn rustc_ir(source: &Path, flags: &[&str]) -> String {
    stdout(Command::new("rustc").args(["--edition=2021", "--emit=llvm-ir", "-o", "-"]).args(flags).arg(source))
}

/// The names of the merge phis, in order.
fn merge_phis(module: &str) -> Vec<&str> {
    let phis = module.lines().filter_map(|line| Some(line.split_once(" = phi ")?.0.trim()));
    phis.filter(|name| name.ends_with(".merge")).collect()
}

/// The module with a trap at the start of every fallback, so that a run shows that only new versions ran.
fn without_fallbacks(module: &str) -> String {
    let is_fallback = |line: &str| line.ends_with(':') && line.contains("original.b");
    assert!(module.lines().any(is_fallback), "nothing was versioned");
    module
        .lines()
        .flat_map(|line| [line, if is_fallback(line) { "\ncall void @llvm.trap()\n" } else { "\n" }])
        .collect()
}

/// A folder for the files of one test.
struct Bench(TempDir);

impl Bench {
    fn new() -> Bench {
        Bench(tempfile::tempdir().unwrap())
    }

    fn file(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, text).unwrap();
        path
    }

    /// The tool's LLVM IR for a file, which must pass the verifier.
    fn emit(&self, source: &Path, flags: &[&str]) -> String {
        let module = stdout(tool().arg(source).args(flags).args(["--emit", "llvm"]));
        let verdict =
            run(Command::new("opt-22").args(["-passes=verify", "-disable-output"]).arg(self.file("out.ll", &module)));
        assert_eq!(String::from_utf8_lossy(&verdict.stderr), "", "{}", source.display());
        module
    }

    /// Builds a program from a module and further arguments of clang.
    fn program(&self, name: &str, module: &str, arguments: &[&str]) -> PathBuf {
        let (source, program) = (self.file(&format!("{name}.ll"), module), self.0.path().join(name));
        run(Command::new(CLANG).args(EXACT).arg("-w").arg(source).args(arguments).arg("-lm").arg("-o").arg(&program));
        program
    }
}

/// What a program prints on three threads.
fn printed(program: &Path, arguments: &str) -> String {
    let threads = [("OMP_NUM_THREADS", "3"), ("OMP_WAIT_POLICY", "passive")];
    stdout(Command::new(program).args(arguments.split_whitespace()).envs(threads))
}

/// The first line at which two texts differ. The shorter one has `None` after its end.
fn first_difference<'a>(one: &'a str, other: &'a str) -> Option<(Option<&'a str>, Option<&'a str>)> {
    let (mut one, mut other) = (one.lines(), other.lines());
    let pairs = std::iter::repeat_with(|| (one.next(), other.next()));
    pairs.take_while(|pair| *pair != (None, None)).find(|(a, b)| a != b)
}
