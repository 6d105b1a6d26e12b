//! What rustc emits: slices, iterators and bounds checks.

use std::path::PathBuf;
use std::process::Command;

use super::{Bench, first_difference, input, printed, rustc_ir, without_fallbacks};
use crate::support::{CLANG, project, run, stdout, tool};

const FLAGS: [&str; 4] =
    ["-Copt-level=2", "-Cno-vectorize-loops", "-Cno-vectorize-slp", "-Cllvm-args=-unroll-runtime=false"];

/// The arguments that link a program with the library in one of rustc's folders whose name starts so.
fn library(folder: &str, start: &str) -> [String; 2] {
    let is_it = |path: &PathBuf| path.file_name().unwrap().to_string_lossy().starts_with(start);
    let mut all = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = all.find(|path| is_it(path) && path.to_string_lossy().contains(".so")).unwrap();
    [found.display().to_string(), format!("-Wl,-rpath,{folder}")]
}

/// Verifies and compiles a module with rustc's own LLVM, which may be newer than clang's, and links it with Rust's library.
fn program(bench: &Bench, name: &str, module: &str) -> PathBuf {
    let folder = |what| stdout(Command::new("rustc").args(["--print", what])).trim().to_owned();
    let [assembler, object, program] = ["assembler", "module.o", name].map(|file| bench.0.path().join(file));
    let llvm = library(&(folder("sysroot") + "/lib"), "libLLVM.so");
    run(Command::new(CLANG).arg(input("assembler.c")).args(llvm).arg("-o").arg(&assembler));
    run(Command::new(assembler).arg(bench.file("module.ll", module)).arg(&object));
    let standard = library(&folder("target-libdir"), "libstd-");
    run(Command::new(CLANG).arg(object).args(standard).args(["-fopenmp", "-lm", "-o"]).arg(&program));
    program
}

fn rewritten(bench: &Bench, module: &str, flags: &[&str]) -> String {
    stdout(tool().arg(bench.file("in.ll", module)).args(flags).args(["--emit", "llvm"]))
}

#[test]
fn the_example_keeps_its_result_and_its_panic() {
    let (bench, module) = (Bench::new(), rustc_ir(&project("examples/kernels/tridiagonal.rs"), &FLAGS));
    let result = rewritten(&bench, &module, &["-O", "--thread-work=0", "--function", "kernel"]);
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
        let result = rewritten(&bench, &module, &[&selection, flags].concat());
        assert!(result.matches("0.original.b2:").count() >= kernels.len());
        let got = printed(&program(&bench, "result", &result), "");
        assert_eq!(first_difference(&got, &expected), None, "{flags:?}");
    }
}

#[test]
fn every_spelling_of_a_constant_keeps_its_bits() {
    let bench = Bench::new();
    let source = bench.file(
        "constants.rs",
        "#[no_mangle] #[inline(never)]
         fn kernel(a: &mut [[f32; 7]; 40], scratch: &mut [f32; 7]) {
             for i in 0..40 {
                 scratch[0] = 0.2; scratch[1] = 1.0 / 3.0; scratch[2] = f32::NEG_INFINITY; scratch[3] = f32::NAN;
                 scratch[4] = f32::from_bits(0xffc0_0005); scratch[5] = f32::from_bits(0x7fa0_0123); scratch[6] = 1e-42;
                 for j in 0..7 { a[i][j] = if a[i][j] == 0.0 { scratch[j] } else { a[i][j] * scratch[j] }; }
             }
         }
         fn main() {
             let mut a = std::hint::black_box([[0.0; 7]; 40]);
             kernel(&mut a, &mut [0.0; 7]);
             println!(\"{:x?}\", a[39].map(f32::to_bits));
         }",
    );
    let module = rustc_ir(&source, &[&FLAGS[..], &["-Cllvm-args=-unroll-threshold=0"]].concat());
    let result = without_fallbacks(&rewritten(&bench, &module, &["--function", "kernel"]));
    assert_eq!(printed(&program(&bench, "result", &result), ""), printed(&program(&bench, "original", &module), ""));
}
