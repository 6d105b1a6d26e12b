//! The kernels that are meant to get faster, and those that a careless expansion gets wrong.

use std::path::Path;
use std::process::Command;

use super::{Folder, assert_same_lines, expanded, includes, rewritten};
use crate::support::{CLANG, EXACT, SANITIZED, files, project, run, stdout};

const SIZES: [&str; 3] = ["1 1 1 1", "67 19 9 5", "3 70 2 17"];
const FORCED: [&str; 2] = ["-O", "--thread-work=0"];
/// Where generated code passes over the original statements, because its new version has run.
const DONE: &str = "if (!expanded)";

/// The optimized kernel, made to say on standard error whether its new version ran. `None` if it has none.
pub(super) fn witnessed(kernel: &Path, flags: &[&str]) -> Option<Vec<u8>> {
    let text = String::from_utf8(rewritten(kernel, &[&FORCED, flags].concat()).0).unwrap();
    text.contains(DONE).then(|| text.replace(DONE, "if (expanded) fputs(\"ran\\n\", stderr); else").into_bytes())
}

/// Compares each kernel of a folder at several sizes, and returns the names of those whose `-O` version never ran.
fn compare(kernels: &str, sizes: &[&str]) -> Vec<String> {
    let (folder, mut idle) = (Folder::new(), Vec::new());
    for kernel in files(kernels, "c") {
        let original = folder.build(&std::fs::read(&kernel).unwrap(), &["gcc", "-w"]);
        let expected: Vec<_> = sizes.iter().map(|sizes| original.run(sizes, 1).0).collect();
        let mut ran = false;
        for text in [Some(rewritten(&kernel, &[]).0), witnessed(&kernel, &[])].into_iter().flatten() {
            // Code that relies on the types of its arrays runs only if its compiler optimizes by them too.
            let level =
                if String::from_utf8_lossy(&text).contains("__builtin_constant_p(__i)") { "-O2" } else { "-O0" };
            let program = folder.build(&text, &[&["gcc", "-w", "-fopenmp", level], &SANITIZED[..]].concat());
            for (sizes, expected) in sizes.iter().zip(&expected) {
                let (output, notes) = program.run(sizes, 3);
                assert_same_lines(&output, expected, &format!("{kernel:?} at {sizes}"));
                ran |= notes.contains("ran");
            }
        }
        if !ran {
            idle.push(kernel.file_stem().unwrap().to_string_lossy().into_owned());
        }
    }
    idle
}

#[test]
fn speed_kernels_keep_their_results() {
    assert_eq!(compare("tests/kernels/speed", &SIZES), [""; 0]);
}

#[test]
fn irregular_kernels_keep_their_results() {
    assert_eq!(compare("tests/kernels/irregular", &SIZES), [""; 0]);
}

#[test]
fn kernels_that_carry_values_keep_their_results() {
    let idle = compare("tests/kernels/carried", &SIZES);
    assert!(idle.iter().all(|name| name == "saved_row"), "{idle:?}");
}

#[test]
fn kernels_that_tempt_a_loss_keep_their_results() {
    let idle = compare("tests/kernels/losses", &SIZES);
    assert!(idle.iter().all(|name| name == "short_inner"), "{idle:?}");
}

#[test]
fn traps_are_expanded_and_keep_their_results() {
    compare("tests/kernels/traps", &["37 21", "0 0", "1 1", "0 5", "5 0", "60 60"]);
    let unexpanded: Vec<_> =
        files("tests/kernels/traps", "c").into_iter().filter(|it| expanded(it).is_empty()).collect();
    assert!(unexpanded.len() <= 2, "{unexpanded:?}");
}

/// One kernel for each kind of generated code: packed lanes, masks, stages, and a wavefront.
fn samples() -> impl Iterator<Item = std::path::PathBuf> {
    let names = ["speed/kmeans", "speed/thomas", "irregular/escape_time", "irregular/assembly", "carried/relaxation"];
    names.into_iter().map(|name| project("tests/kernels").join(name).with_extension("c"))
}

#[test]
fn code_for_neon_keeps_its_results_on_an_emulator() {
    let folder = Folder::new();
    let emulate = |text: &[u8]| {
        let program = folder.build(text, &["aarch64-linux-gnu-gcc", "-O2", "-fopenmp", "-static", "-w"]);
        run(Command::new("qemu-aarch64").arg(program.0).args(SIZES[1].split(' ')).env("OMP_NUM_THREADS", "3"))
    };
    for kernel in samples() {
        let new = emulate(&witnessed(&kernel, &["--target=armv8-a"]).unwrap());
        assert_eq!(new.stdout, emulate(&std::fs::read(&kernel).unwrap()).stdout, "{kernel:?}");
        assert!(new.stderr.starts_with(b"ran"), "{kernel:?}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn code_for_wider_vectors_runs_only_where_the_processor_has_them() {
    let folder = Folder::new();
    for (kernel, (target, runs)) in samples().zip([("x86-64-v3", true), ("x86-64-v4", false)].into_iter().cycle()) {
        let expected = folder.build(&std::fs::read(&kernel).unwrap(), &["gcc", "-w"]).run(SIZES[1], 1).0;
        let program = folder.build(&witnessed(&kernel, &["--target", target]).unwrap(), &["gcc", "-O2", "-w"]);
        let output =
            run(Command::new("qemu-x86_64").args(["-cpu", "Haswell"]).arg(program.0).args(SIZES[1].split(' ')));
        assert_eq!(String::from_utf8(output.stdout).unwrap(), expected, "{kernel:?}");
        assert_eq!(String::from_utf8(output.stderr).unwrap().contains("ran\n"), runs, "{kernel:?}");
    }
}

#[test]
fn threads_are_clean_under_thread_sanitizer() {
    let folder = Folder::new();
    for kernel in samples() {
        let program = folder.build(&witnessed(&kernel, &[]).unwrap(), &[CLANG, "-O1", "-fopenmp", "-fsanitize=thread"]);
        let mut command = Command::new(program.0);
        command.args(["300", "70", "9", "5"]).env("TSAN_OPTIONS", "ignore_noninstrumented_modules=1");
        assert!(run(command.env("OMP_NUM_THREADS", "3")).stderr.starts_with(b"ran"), "{kernel:?}");
    }
}

#[test]
fn generated_code_adds_no_warning() {
    let folder = Folder::new();
    for kernel in samples() {
        let source = folder.write("fast.c", rewritten(&kernel, &["-O"]).0);
        for compiler in ["gcc", CLANG] {
            let flags = ["-O2", "-fopenmp", "-Wall", "-Wextra", "-Wno-unknown-pragmas", "-S", "-o", "-"];
            let output = run(Command::new(compiler).args(flags).args(EXACT).args(includes()).arg(&source));
            assert_eq!(String::from_utf8(output.stderr).unwrap(), "", "{kernel:?}");
        }
    }
}

#[test]
fn the_ir_of_the_runtime_is_that_of_its_source() {
    let folder = Folder::new();
    stdout(Command::new(project("scripts/runtime")).arg(folder.0.path()));
    for kept in files("src/codegen/runtime", "ll") {
        let made = std::fs::read(folder.0.path().join(kept.file_name().unwrap())).unwrap();
        assert!(made == std::fs::read(&kept).unwrap(), "{kept:?} is stale; run scripts/runtime");
    }
}
