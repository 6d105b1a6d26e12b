//! Whole programs go through a compiler, the tool and the verifier, and print what they did before.

use super::{Bench, clang_ir, input, printed, without_fallbacks};
use crate::support::{files, project};

/// When there must be new versions, and no fallback may run.
#[derive(Clone, Copy, PartialEq)]
enum Versioned {
    Perhaps,
    /// `-O` leaves alone what it cannot make faster.
    WithoutO,
    Always,
}

/// Compares `module` with what the tool makes of it, with and without `-O`.
fn compare(module: &str, functions: &[&str], sizes: &[&str], versioned: Versioned) {
    let bench = Bench::new();
    let (source, original) = (bench.file("in.ll", module), bench.program("original", module, &[]));
    for level in [None, Some("-O")] {
        let selection = functions.iter().flat_map(|name| ["--function", name]);
        let flags: Vec<_> = selection.chain(level).chain(["--thread-work=0"]).collect();
        let mut result = bench.emit(&source, &flags);
        if versioned == Versioned::Always || versioned == Versioned::WithoutO && level.is_none() {
            result = without_fallbacks(&result);
        }
        let result = bench.program("result", &result, &[if level.is_some() { "-O2" } else { "-O0" }, "-fopenmp"]);
        for sizes in sizes {
            let name = module.lines().next().unwrap();
            assert_eq!(printed(&result, sizes), printed(&original, sizes), "{name} with {flags:?} at {sizes}");
        }
    }
}

#[test]
fn speed_kernels_run_their_new_version() {
    for kernel in files("tests/kernels/speed", "c") {
        compare(&clang_ir(&kernel, &["-O1"]), &["kernel"], &["67 19 9 5", "130 33 3 2"], Versioned::Always);
    }
}

#[test]
fn a_loop_that_returns_on_bad_data_runs_its_new_version() {
    let module = clang_ir(&crate::support::project("tests/kernels/irregular/heap_scratch.c"), &["-O1"]);

    compare(&module, &["kernel"], &["67 9", "130 3"], Versioned::Always);
}

#[test]
fn traps_keep_their_results() {
    for kernel in files("tests/kernels/traps", "c") {
        let sizes = ["37 21", "0 0", "1 1", "0 5", "5 0", "2 40"];
        compare(&clang_ir(&kernel, &["-O1"]), &["kernel"], &sizes, Versioned::Perhaps);
    }
}

#[test]
fn debug_information_names_and_unoptimized_code_are_taken() {
    let kernel = project("tests/kernels/speed/thomas.c");
    for flags in [&["-O1", "-g", "-fno-discard-value-names"][..], &["-O0"], &["-O0", "-g"]] {
        compare(&clang_ir(&kernel, flags), &["kernel"], &["67 19", "900 90"], Versioned::Always);
    }
}

#[test]
fn every_modelled_operation_keeps_its_meaning() {
    compare(&clang_ir(&input("operations.c"), &["-O1"]), &["kernel"], &["64"], Versioned::WithoutO);
}

#[test]
fn regions_of_one_function_work_together() {
    for flags in [&["-O1"][..], &["-O1", "-g", "-fwrapv"], &["-O1", "-fno-strict-aliasing", "-flto"], &["-O0"]] {
        let module = clang_ir(&input("neighbours.c"), flags);
        compare(&module, &["kernel", "smooth"], &["300 200", "3 5", "2 1"], Versioned::Always);
    }
}

#[test]
fn a_guard_uses_no_value_from_inside_an_earlier_region() {
    for flags in [&["-O1"][..], &["-O1", "-fwrapv", "-flto=thin"]] {
        compare(&clang_ir(&input("value_between_regions.c"), flags), &["kernel"], &[""], Versioned::Perhaps);
    }
}
