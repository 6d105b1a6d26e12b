//! The kernels of `awkward.c` and `irregular.c`, through each route, against the original.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{CLANG, EXACT, project, run, stdout, tool};

/// A test program on its way through the tool.
struct Trial {
    folder: TempDir,
    original: PathBuf,
    /// The original, or clang's IR of it.
    input: PathBuf,
}

impl Trial {
    /// `level` is how clang makes IR of the file, if it is to.
    fn new(name: &str, level: Option<&str>) -> Trial {
        let (folder, original) = (tempfile::tempdir().unwrap(), project("tests/suite/extraction").join(name));
        let input = level.map_or(original.clone(), |level| {
            let ir = folder.path().join("in.ll");
            let flags = [level, "-fno-unroll-loops", "-S", "-emit-llvm", "-o"];
            run(Command::new(CLANG).args(EXACT).args(flags).arg(&ir).arg(&original));
            ir
        });
        Trial { folder, original, input }
    }

    /// The tool's output. In C, each `/*original*/` comment is made to record that its code ran.
    fn rewrite(&self, options: &[&str]) -> PathBuf {
        let (emit, name) = if self.input == self.original { ("c", "out.c") } else { ("llvm", "out.ll") };
        let text = stdout(tool().arg(&self.input).args(options).args(["--thread-work", "0", "--emit", emit]));
        let output = self.folder.path().join(name);
        std::fs::write(&output, text.replace("/*original*/", "original_ran = 1;")).unwrap();
        output
    }

    fn output_of(&self, source: &Path, flags: &[&str], arguments: &[&str]) -> String {
        let program = self.folder.path().join("program");
        run(Command::new(CLANG).arg("-fopenmp").args(flags).arg(source).arg("-o").arg(&program).arg("-lm"));
        stdout(Command::new(program).args(arguments).env("OMP_NUM_THREADS", "2").env("OMP_WAIT_POLICY", "passive"))
    }

    #[track_caller]
    fn assert_same(&self, output: &Path, flags: &[&str], arguments: &[&str]) {
        let [actual, expected] = [output, &self.original].map(|source| self.output_of(source, flags, arguments));
        assert_eq!(actual.lines().count(), expected.lines().count());
        actual.lines().zip(expected.lines()).for_each(|(actual, expected)| assert_eq!(actual, expected));
    }

    /// Every kernel has a region, and the outer loop of one whose name starts with `free_` is free.
    fn assert_modelled(&self) {
        let report: Value = serde_json::from_str(&stdout(tool().arg(&self.input).args(["--emit", "json"]))).unwrap();
        let text = std::fs::read_to_string(&self.original).unwrap();
        for kernel in text.lines().filter_map(|line| line.strip_prefix("KERNEL(")?.split(')').next()) {
            let mut scops = report["scops"].as_array().unwrap().iter();
            let scop = scops.find(|scop| scop["name"].as_str().unwrap().starts_with(kernel));
            let freedom = scop.unwrap_or_else(|| panic!("{kernel} has no region"))["loops"][0]["freedom"].as_str();
            assert!(
                !kernel.starts_with("free_") || matches!(freedom, Some("freed" | "parallel")),
                "{kernel}: {freedom:?}"
            );
        }
    }
}

fn awkward(level: Option<&str>) {
    let trial = Trial::new("awkward.c", level);
    trial.assert_same(&trial.rewrite(&[]), &EXACT, &[]);
    trial.assert_modelled();
}

fn irregular(level: Option<&str>) -> (Trial, PathBuf) {
    let trial = Trial::new("irregular.c", level);
    let output = trial.rewrite(&["-O"]);
    trial.assert_same(&output, &EXACT, &["all"]);
    trial.assert_same(&output, &EXACT, &[]);
    trial.assert_modelled();
    (trial, output)
}

#[test]
fn from_c() {
    awkward(None);
}

#[test]
fn from_optimized_llvm() {
    awkward(Some("-O1"));
}

#[test]
fn from_unoptimized_llvm() {
    awkward(Some("-O0"));
}

#[test]
fn irregular_loops_from_c_with_and_without_fusing() {
    let (trial, output) = irregular(None);
    trial.assert_same(&output, &["-O1", "-march=native"], &[]);
}

#[test]
fn irregular_loops_from_llvm() {
    irregular(Some("-O1"));
}
