//! What rustc emits: slices, iterators and bounds checks.

use std::path::PathBuf;
use std::process::Command;

use super::{Bench, first_difference, input, printed, rustc_ir, without_fallbacks};
use crate::support::{files, project, stdout};

const FLAGS: [&str; 4] =
    ["-Copt-level=2", "-Cno-vectorize-loops", "-Cno-vectorize-slp", "-Cllvm-args=-unroll-runtime=false"];

/// Links a module with Rust's standard library.
fn program(bench: &Bench, name: &str, module: &str) -> PathBuf {
    let folder = stdout(Command::new("rustc").args(["--print", "target-libdir"]));
    let library = files(folder.trim(), "so").into_iter().find(|path| path.to_string_lossy().contains("libstd-"));
    let search = format!("-Wl,-rpath,{}", folder.trim());
    bench.program(name, module, &["-fopenmp", library.unwrap().to_str().unwrap(), &search])
}

#[test]
fn the_example_keeps_its_result_and_its_panic() {
    let (bench, module) = (Bench::new(), rustc_ir(&project("examples/kernels/tridiagonal.rs"), &FLAGS));
    let result = bench.emit(&bench.file("in.ll", &module), &["-O", "--thread-work=0", "--function", "kernel"]);
    let (original, fast) = (program(&bench, "original", &module), program(&bench, "fast", &without_fallbacks(&result)));
    assert_eq!(printed(&fast, "700 90"), printed(&original, "700 90"));
    let too_short = Command::new(program(&bench, "whole", &result)).args(["700", "90", "89"]).output().unwrap();
    let message = String::from_utf8_lossy(&too_short.stderr);
    assert!(message.contains("index out of bounds: the len is 89 but the index is 89"), "{message}");
}

#[test]
fn slices_end_the_same_whether_or_not_a_check_fails() {
    let (bench, module) = (Bench::new(), rustc_ir(&input("slices.rs"), &FLAGS));
    let expected = printed(&program(&bench, "original", &module), "");
    assert!(expected.contains("panicked") && expected.contains("returned"));
    let kernels = ["own_scratch", "subslices", "iterators", "triangle", "casts", "copies"];
    let selection = kernels.map(|name| ["--function", name]).concat();
    for flags in [&[][..], &["-O", "--thread-work=0"]] {
        let result = bench.emit(&bench.file("in.ll", &module), &[&selection, flags].concat());
        assert!(result.matches("0.original.b2:").count() >= kernels.len());
        let got = printed(&program(&bench, "result", &result), "");
        assert_eq!(first_difference(&got, &expected), None, "{flags:?}");
    }
}
