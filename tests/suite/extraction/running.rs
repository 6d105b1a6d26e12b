//! The kernels of `awkward.c`, through each route, against the original.

use std::path::Path;
use std::process::Command;

use crate::support::{CLANG, EXACT, project, run, stdout, tool};

fn output_of(source: &Path, folder: &Path) -> String {
    let program = folder.join("program");
    run(Command::new(CLANG).args(EXACT).arg(source).arg("-o").arg(&program));
    stdout(&mut Command::new(program))
}

/// `level` is how clang makes IR of the file, if it is to.
fn compare(level: Option<&str>) {
    let (folder, original) = (tempfile::tempdir().unwrap(), project("tests/suite/extraction/awkward.c"));
    let (input, output, emit) = match level {
        Some(level) => {
            let ir = folder.path().join("in.ll");
            let flags = [level, "-fno-unroll-loops", "-S", "-emit-llvm", "-o"];
            run(Command::new(CLANG).args(EXACT).args(flags).arg(&ir).arg(&original));
            (ir, folder.path().join("out.ll"), "llvm")
        }
        None => (original.clone(), folder.path().join("out.c"), "c"),
    };
    run(tool().arg(&input).args(["--serial", "--emit", emit, "-o"]).arg(&output));
    assert_eq!(output_of(&output, folder.path()), output_of(&original, folder.path()));

    let report: serde_json::Value = serde_json::from_str(&stdout(tool().arg(&input).args(["--emit", "json"]))).unwrap();
    let text = std::fs::read_to_string(original).unwrap();
    for kernel in text.lines().filter_map(|line| line.strip_prefix("KERNEL(")?.split(')').next()) {
        let mut names = report["scops"].as_array().unwrap().iter().map(|scop| scop["name"].as_str().unwrap());
        assert!(names.any(|name| name.starts_with(kernel)), "{kernel} has no region");
    }
}

#[test]
fn from_c() {
    compare(None);
}

#[test]
fn from_optimized_llvm() {
    compare(Some("-O1"));
}

#[test]
fn from_unoptimized_llvm() {
    compare(Some("-O0"));
}
