//! What a build can see of scop-cc: messages, exit status, side files, and objects.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;

use super::Build;
use crate::support::{run, stdout};

const COMPILERS: [&str; 3] = ["gcc", "clang-22", "clang++-22 -x c++"];

const KERNEL: &str = r#"#include <stdio.h>
#include "../shared.h"
#include "near.h"
#include "far.h"
static double a[ROWS][COLUMNS];
__attribute__((noinline)) void smooth(int n, double a[][COLUMNS]) {
  int unused;
  double s;
  for (int i = 0; i < n; i++) {
    s = i;
    for (int k = 0; k < COLUMNS; k++) a[i][k] = s = SCALE / (1 + s * s);
  }
}
int main(void) {
  smooth(ROWS, a);
  printf("%a %s:%d %s\n", a[ROWS - 1][3], __FILE__, __LINE__, near);
}
"#;

/// `src/k.c`, whose headers are found only from its own folder and with `-Iinclude`.
fn with_kernel() -> Build {
    let build = Build::new();
    build.write("src/k.c", KERNEL);
    build.write("shared.h", "#define ROWS 70\n");
    build.write("src/near.h", "static const char near[] = __FILE__;\n");
    build.write("include/far.h", "#define COLUMNS 30\n#include \"config.h\"\n");
    build.write("generated/config.h", "#define SCALE 2.5\n");
    build.write("src/config.h", "#error a header in another folder must not find this one\n");
    build.write("flags", "-O2 -I include\n'-Igenerated' -Wall");
    build
}

#[test]
fn messages_side_files_and_results_are_those_of_the_original() {
    for compiler in COMPILERS {
        let (build, command) = (with_kernel(), format!("{compiler} @flags -g -fPIC -MMD -c src/k.c -o k.o"));
        let observe = |launcher| {
            let messages = build.run(&format!("{launcher} {command}"));
            // Without -fopenmp, new code needs no other library than the original does.
            build.run("gcc k.o -o program");
            (build.read("k.o"), (messages, build.read("k.d"), build.printed("program")))
        };
        let (plain, fast, again) = (observe(""), observe("scop-cc"), observe("scop-cc"));
        assert_eq!(fast.1, plain.1, "{compiler}");
        assert!(plain.1.0.contains("unused") && fast.0 != plain.0, "{compiler}");
        assert!(again.0 == fast.0 && !String::from_utf8_lossy(&fast.0).contains("scop-cc."), "{compiler}");
    }
}

#[test]
fn every_kind_of_output_has_the_new_code() {
    let build = with_kernel();
    build.write("other.c", "int other(void) { return 1; }\n");
    for (mode, output) in [("-S", "k.s"), ("-c other.c", "k.o"), ("-flto -fopenmp other.c", "a.out")] {
        for compiler in COMPILERS {
            let command = format!("{compiler} @flags -Wno-unused -Werror {mode} src/k.c");
            build.run(&command);
            let (plain, result) = (build.read(output), (output == "a.out").then(|| build.printed(output)));
            assert_eq!(build.run(&format!("scop-cc {command}")), "");
            assert!(build.read(output) != plain, "{command}");
            assert_eq!((output == "a.out").then(|| build.printed(output)), result);
        }
    }
}

#[test]
fn with_nothing_to_gain_the_object_is_the_compilers_own() {
    let build = with_kernel();
    build.write("serial.c", "int f(int n, int x) { for (int i = 0; i < n; i++) x = x * x + i; return x; }\n");
    build.write("serial.f90", "subroutine f(n, x)\n do i = 1, n\n x = x * x + i\n end do\nend\n");
    let kernel = ["-O1", "-Os", "-fsanitize=address", "-E"].map(|flag| format!("gcc @flags {flag} src/k.c"));
    let serial = COMPILERS.map(|compiler| format!("{compiler} -O3 -g serial.c"));
    for command in kernel.into_iter().chain(serial).chain(["flang-22 -O3 serial.f90".into()]) {
        let messages = build.run(&format!("{command} -c -o plain.o"));
        let output = run(build.command(&format!("scop-cc {command} -c -o same.o")).env("SCOP_REPORT", "reports"));
        assert_eq!(String::from_utf8_lossy(&output.stderr), messages);
        assert!(build.read("same.o") == build.read("plain.o"), "{command}");
    }
}

#[test]
fn errors_are_the_compilers_own() {
    let build = with_kernel();
    for command in ["gcc -O2 -c src/k.c", "gcc @flags -Werror -c src/k.c", "clang++-22 -O2 -c absent.cpp"] {
        let [plain, ours] = ["", "scop-cc"].map(|it| build.command(&format!("{it} {command}")).output().unwrap());
        assert!(!plain.status.success() && ours == plain && !build.path("k.o").exists(), "{command}: {ours:?}");
    }
    assert_eq!(build.command("scop-cc no-such-compiler -c k.c").output().unwrap().status.code(), Some(127));
}

/// Writes a compiler that is gcc, but first does `trouble` if one of its arguments matches `pattern`.
fn troubled_compiler(build: &Build, pattern: &str, trouble: &str) {
    build.write("cc", &format!("#!/bin/sh\ncase \"$*\" in {pattern}) {trouble};; esac\nexec gcc \"$@\"\n"));
    std::fs::set_permissions(build.path("cc"), std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_failure_of_ours_costs_one_line_and_the_optimization() {
    let build = with_kernel();
    build.run("gcc @flags -w -c src/k.c -o plain.o");
    troubled_compiler(&build, "*mirror*", "rm k.o; exit 1");
    for (compiler, further) in [("gcc", "--no-such-option"), ("./cc", "--thread-work 0")] {
        let output = run(build.command(&format!("scop-cc {compiler} @flags -w -c src/k.c")).env("SCOP_FLAGS", further));
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.lines().count() == 1 && message.contains("src/k.c is compiled as written"), "{message}");
        assert!(build.read("k.o") == build.read("plain.o"));
    }
}

#[test]
fn an_interrupted_call_leaves_no_temporary_file() {
    let build = with_kernel();
    troubled_compiler(&build, "*mirror*", "kill -TERM $PPID; exec sleep 1");
    let status = build.command("scop-cc ./cc @flags -w -c src/k.c").status().unwrap();
    assert_eq!((status.signal(), build.path("tmp").read_dir().unwrap().count()), (Some(15), 0));
}

#[test]
fn advice_is_given_once_and_the_object_stays() {
    let build = with_kernel();
    let mut cases = vec![("g++", "only with clang++")];
    if cfg!(target_arch = "x86_64") {
        cases.push(("gcc -mfma", "add -ffp-contract=off"));
    }
    for (compiler, advice) in cases {
        let command = format!("{compiler} @flags -w -c src/k.c -o");
        build.run(&format!("{command} plain.o"));
        assert!(build.run(&format!("scop-cc {command} k.o")).contains(advice));
        assert_eq!(build.run(&format!("scop-cc {command} k.o")), "");
        assert!(build.read("k.o") == build.read("plain.o"));
    }
}

#[test]
fn clangs_default_fusing_keeps_its_bits() {
    let (build, command) = (with_kernel(), "clang-22 @flags -w -march=native -Rpass=scop src/k.c -o");
    build.run(&format!("{command} plain"));
    assert!(build.run(&format!("scop-cc {command} fast")).contains("remark: loop changed"));
    assert_eq!(build.printed("fast"), build.printed("plain"));
}

#[test]
fn remarks_come_in_the_compilers_format_and_threads_only_with_openmp() {
    let build = with_kernel();
    let remarks = |flags| {
        let messages = build.run(&format!("scop-cc {flags} @flags -w -c src/k.c"));
        messages.lines().filter(|line| line.contains(": loop changed to ")).collect::<String>()
    };
    let symbols = || stdout(&mut build.command("nm k.o"));
    let gcc = remarks("gcc -fopt-info");
    assert!(gcc.starts_with("src/k.c:") && gcc.contains(":1: optimized: loop changed") && !symbols().contains("omp_"));
    let clang = remarks("clang-22 -Rpass=scop -fopenmp");
    assert!(clang.contains(":1: remark: loop changed to threads") && clang.ends_with("[-Rpass=scop]"), "{clang}");
    assert!(symbols().contains("omp_") || symbols().contains("kmpc_"));
}

#[test]
fn ccache_keeps_the_new_code() {
    let build = with_kernel();
    build.run("scop-cc gcc @flags -c src/k.c -o fast.o");
    build.run("scop-cc ccache gcc @flags -c src/k.c -o behind.o");
    assert!(build.read("behind.o") == build.read("fast.o"));
    for _ in 0..2 {
        run(build.command("ccache gcc @flags -fPIE -c src/k.c -o cached.o").env("CCACHE_PREFIX", super::LAUNCHER));
        assert!(build.read("cached.o") == build.read("fast.o"));
    }
}
