//! Fortran and C++ keep their results, and each loop that is marked `changes` does.

use std::collections::BTreeSet;

use super::Build;
use crate::support::project;

const FLAGS: &str = "-O3 -march=native -fopenmp -ffp-contract=off";

/// Reports each start of threads, which only a new version does.
const SPY: &str = r#"#include <stdio.h>
void __real_GOMP_parallel(void *, void *, int, int);
void __wrap_GOMP_parallel(void *task, void *data, int threads, int flags) {
  fputs("threads\n", stderr);
  __real_GOMP_parallel(task, data, threads, flags);
}
"#;
const WITH_SPY: &str = "spy.o -Wl,--wrap=GOMP_parallel";

/// Makes sure that the guard of each kernel that the program `fast` names lets its new version run at least once.
fn assert_new_versions_run(build: &Build) {
    let log = build.run("timeout 20 ./fast");
    let kernels: BTreeSet<_> = log.lines().filter(|line| !["threads", "idle"].contains(line)).collect();
    assert!(kernels.len() >= 5);
    for kernel in kernels {
        assert!(log.contains(&format!("{kernel}\nthreads\n")), "only the original of {kernel} ran");
    }
}

fn with_sources(names: &[&str]) -> Build {
    let build = Build::new();
    build.write("spy.c", SPY);
    build.run("gcc -c spy.c");
    for name in names {
        build.write(name, &std::fs::read_to_string(project("tests/kernels/languages").join(name)).unwrap());
    }
    build
}

/// A remark may name the line of the loop or that of its first statement.
fn assert_marked_loops_change(build: &Build, source: &str, remarks: &str) {
    let text = String::from_utf8(build.read(source)).unwrap();
    let marked: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with(" changes")).collect();
    assert!(marked.len() >= 5);
    for (line, text) in marked {
        let is_told = |line| remarks.contains(&format!("{source}:{line}:1: remark: loop changed to threads"));
        assert!((line..line + 3).any(is_told), "line {line}: {text}\n{remarks}");
    }
}

#[test]
fn fortran_goes_through_flang() {
    let build = with_sources(&["support.f90", "kernels.f90", "main.f90"]);
    build.run(&format!("flang-22 {FLAGS} -c support.f90 kernels.f90 main.f90"));
    build.run("flang-22 -fopenmp support.o kernels.o main.o -o plain");
    let module = build.read("kernels.mod");

    let remarks = build.run(&format!("scop-cc flang-22 {FLAGS} -Rpass=scop -c kernels.f90"));
    build.run(&format!("scop-cc flang-22 -O3 -fopenmp support.o kernels.o main.o {WITH_SPY} -o fast"));
    assert_eq!(build.printed("fast"), build.printed("plain"));
    assert_eq!(build.read("kernels.mod"), module);
    assert_marked_loops_change(&build, "kernels.f90", &remarks);
    assert_new_versions_run(&build);
    assert!(remarks.contains("the reuse of e)"), "{remarks}");
}

#[test]
fn cxx_goes_through_clang() {
    let build = with_sources(&["kernels.cpp"]);
    build.run(&format!("clang++-22 -std=c++20 {FLAGS} kernels.cpp -o plain"));
    let remarks =
        build.run(&format!("scop-cc clang++-22 -std=c++20 {FLAGS} -Rpass=scop kernels.cpp {WITH_SPY} -o fast"));
    assert_eq!(build.printed("fast"), build.printed("plain"));
    assert_marked_loops_change(&build, "kernels.cpp", &remarks);
    assert_new_versions_run(&build);
}

const SMOOTH: &str = "subroutine smooth(n, m, a)
  use sizes
  real(wp) :: a(n, m), s
  do i = 1, n
    s = 0
    do k = 1, m
      s = a(i, k) / (1 + s * s)
      a(i, k) = s
    end do
  end do
end
";

#[test]
fn flang_builds_the_threads_for_another_processor() {
    let build = Build::new();
    build.write("smooth.f90", &SMOOTH.replace("  use sizes\n", "").replace("wp", "8"));
    for target in ["x86_64", "aarch64"] {
        let command =
            format!("scop-cc flang-22 --target={target}-linux-gnu -O2 -fopenmp -ffp-contract=off -Rpass=scop");
        let remarks = build.run(&format!("{command} -c smooth.f90"));
        assert!(remarks.contains("remark: loop changed to threads"), "{remarks}");
    }
}

#[test]
fn several_fortran_sources_compile_and_link_in_one_call() {
    let build = Build::new();
    build.write("sizes.f90", "module sizes\n  integer, parameter :: wp = 8\nend\n");
    build.write("smooth.F90", SMOOTH);
    build.write("main.f90", "use sizes\nreal(wp) :: a(50, 9)\na = 2\ncall smooth(50, 9, a)\nprint *, sum(a)\nend\n");
    let command = "flang-22 -O2 -g sizes.f90 smooth.F90 main.f90 -Rpass=scop -o";
    build.run(&format!("{command} plain"));
    assert!(build.run(&format!("scop-cc {command} fast")).contains("remark: loop changed"));
    assert_eq!(build.printed("fast"), build.printed("plain"));
    assert_ne!(build.read("fast"), build.read("plain"));
}
