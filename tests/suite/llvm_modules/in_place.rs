//! What versioning does to the text of a module, and what it leaves.

use super::{Bench, clang_ir, input, merge_phis, printed, without_fallbacks};
use crate::support::{project, run, tool};

fn definition<'a>(module: &'a str, function: &str) -> &'a str {
    let is_header = |rest: &&str| rest.lines().next().unwrap().contains(&format!("@{function}("));
    module.split("\ndefine ").skip(1).find(is_header).unwrap().split("\n}").next().unwrap()
}

fn attributes<'a>(module: &'a str, function: &str) -> &'a str {
    let group = definition(module, function).split_whitespace().find(|word| word.starts_with('#')).unwrap();
    module.lines().find(|line| line.starts_with(&format!("attributes {group} "))).unwrap()
}

#[test]
fn a_pointer_phi_that_is_a_base_and_live_gets_one_merge_phi() {
    let bench = Bench::new();
    let module = bench.emit(&input("pointer_phi.ll"), &[]);
    assert_eq!(merge_phis(&module).len(), 1, "{module}");
    assert_eq!(printed(&bench.program("result", &without_fallbacks(&module), &["-O2"]), ""), "13 42\n");
}

#[test]
fn everything_but_the_selected_function_stays() {
    let (bench, module) = (Bench::new(), clang_ir(&project("tests/kernels/speed/thomas.c"), &["-O1", "-g"]));
    let result = bench.emit(&bench.file("in.ll", &module), &["-O", "--thread-work=0", "--function", "kernel"]);
    let (before, after) = module.split_once(definition(&module, "kernel")).unwrap();
    let rest = result.strip_prefix(before).unwrap().strip_prefix(definition(&result, "kernel")).unwrap();
    assert!(rest.starts_with(after) && rest.contains("define internal void @scop."));
}

#[test]
fn promises_that_the_runtime_breaks_are_withdrawn_from_callers_too() {
    let (bench, module) = (Bench::new(), clang_ir(&input("neighbours.c"), &["-O1", "-march=x86-64-v2"]));
    let result = bench.emit(&bench.file("in.ll", &module), &["-O", "--thread-work=0", "--function", "smooth"]);
    for function in ["smooth", "twice"] {
        for promise in ["memory(", "nosync"] {
            assert!(
                attributes(&module, function).contains(promise) && !attributes(&result, function).contains(promise)
            );
        }
    }
    assert_eq!(attributes(&result, "kernel"), attributes(&module, "kernel"));
    let outlined: Vec<_> = result.lines().filter(|line| line.starts_with("define internal void @scop.")).collect();
    assert!(!outlined.is_empty() && outlined.iter().all(|line| line.contains("\"target-cpu\"=\"x86-64-v2\"")));
}

#[test]
fn threads_work_with_both_runtimes_and_serial_code_needs_neither() {
    let (bench, module) = (Bench::new(), clang_ir(&project("tests/kernels/speed/thomas.c"), &["-O1"]));
    let (source, expected) = (bench.file("in.ll", &module), printed(&bench.program("original", &module, &[]), ""));
    let threaded = bench.emit(&source, &["-O", "--thread-work=0", "--function", "kernel"]);
    assert!(threaded.contains("call void @GOMP_parallel(") && threaded.contains("llvm.loop.parallel_accesses"));
    let serial = bench.emit(&source, &["-O", "--thread-work=0", "--serial", "--function", "kernel"]);
    for (result, runtime) in [(&threaded, "-fopenmp=libomp"), (&threaded, "-lgomp"), (&serial, "-lc")] {
        assert_eq!(printed(&bench.program("result", &without_fallbacks(result), &[runtime]), ""), expected);
    }
}

#[test]
fn new_names_clash_with_none_that_an_earlier_run_made() {
    let bench = Bench::new();
    let once = bench.emit(&input("pointer_phi.ll"), &[]);
    let twice = bench.emit(&bench.file("in.ll", &once), &[]);
    assert!(twice.contains("%scop__."));
    assert_eq!(printed(&bench.program("result", &twice, &["-O2"]), ""), "13 42\n");
}

#[test]
fn a_loop_that_is_left_alone_gets_a_remark_with_its_source_line() {
    let bench = Bench::new();
    let source = bench.file("calls.c", "void use(int);\n\nvoid f(int n) {\n  for (int i = 0; i < n; i++) use(i);\n}\n");
    let module = clang_ir(&source, &["-O1", "-g"]);
    let source = bench.file("in.ll", &module);
    assert_eq!(bench.emit(&source, &[]), module);
    let report = String::from_utf8(run(tool().arg(&source)).stdout).unwrap();
    assert!(report.contains("line 4") && report.contains("use"), "{report}");
}

#[test]
fn a_selected_function_needs_no_loop() {
    let module = Bench::new().emit(&input("pointer_phi.ll"), &["--function", "goes_on"]);
    assert_eq!(module, std::fs::read_to_string(input("pointer_phi.ll")).unwrap());
}

#[test]
fn a_module_with_its_own_allocator_is_left_alone() {
    let bench = Bench::new();
    let module = std::fs::read_to_string(input("pointer_phi.ll")).unwrap() + "@free = internal global i32 0\n";
    assert_eq!(bench.emit(&bench.file("in.ll", &module), &[]), module);
}
