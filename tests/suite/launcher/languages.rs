//! Fortran and C++ keep their results, and each loop that is marked `changes` does.

use std::collections::BTreeSet;

use super::Build;
use crate::support::project;

pub(super) const FLAGS: &str = "-O3 -march=native -fopenmp -ffp-contract=off";

/// Reports each start of threads, which only a new version does.
const SPY: &str = r#"#include <stdio.h>
void __real_GOMP_parallel(void *, void *, int, int);
void __wrap_GOMP_parallel(void *task, void *data, int threads, int flags) {
  fputs("threads\n", stderr);
  __real_GOMP_parallel(task, data, threads, flags);
}
"#;
pub(super) const WITH_SPY: &str = "spy.o -Wl,--wrap=GOMP_parallel";

/// Makes sure that the guard of each kernel that the program `fast` names lets its new version run at least once.
fn assert_new_versions_run(build: &Build) {
    let log = build.run("timeout 20 ./fast");
    let kernels: BTreeSet<_> = log.lines().filter(|line| !["threads", "idle"].contains(line)).collect();
    assert!(kernels.len() >= 5);
    for kernel in kernels {
        assert!(log.contains(&format!("{kernel}\nthreads\n")), "only the original of {kernel} ran");
    }
}

pub(super) fn with_sources(names: &[&str]) -> Build {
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

#[test]
fn a_sum_that_flang_regroups_keeps_its_bits() {
    let build = Build::new();
    let total = "subroutine total(n, a, s)
  real(8) :: a(n, n), s, t
  t = 0
  do k = 1, n
    !$omp simd reduction(+: t)
    do i = 1, n
      t = t + sqrt(a(i, k)) / (1 + a(i, k))
    end do
  end do
  s = t
end
";
    build.write("total.f90", total);
    build.write("main.f90", "real(8) :: a(300, 300), s\na = 0.1d0\ncall total(300, a, s)\nprint '(z16)', s\nend\n");
    build.run(&format!("flang-22 {FLAGS} total.f90 main.f90 -o plain"));
    let remarks = build.run(&format!("scop-cc flang-22 {FLAGS} -Rpass-missed=scop total.f90 main.f90 -o fast"));
    assert_eq!(build.printed("fast"), build.printed("plain"));
    assert!(remarks.contains("regroup this floating-point sum"), "{remarks}");
}

#[test]
fn nests_on_both_sides_of_a_branch_keep_their_rows() {
    let build = Build::new();
    let nest =
        |a: &str| format!("do j = 1, n\ns = 0\ndo i = 1, m\ns = {a} / (1 + s * s)\nc(i, j) = s\nend do\nend do\n");
    let (plain, turned) = (nest("a(i, j)"), nest("a(j, i)"));
    let head = "subroutine f(turn, m, n, a, lda, c, ldc)\nlogical turn\nreal(8) a(lda, *), c(ldc, *), s\n";
    build.write("f.f90", &format!("{head}if (turn) then\n{turned}else\n{plain}end if\nend\n"));
    let remarks = build.run(&format!("scop-cc flang-22 {FLAGS} -Rpass=scop -c f.f90"));
    assert_eq!(remarks.matches("loop changed to threads").count(), 2, "{remarks}");
}

#[test]
fn c_that_includes_omp_h_changes_and_its_plain_loops_do_not() {
    let build = Build::new();
    let text = "#include <omp.h>
void smooth(int n, double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++) for (int k = 1; k < n; k++) a[i][k] /= 1 + a[i][k - 1];
  for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) b[i][k] = a[i][k];
}
";
    build.write("smooth.c", text);
    let remarks = build.run(&format!("scop-cc clang-22 {FLAGS} -Rpass=scop -Rpass-missed=scop -c smooth.c"));
    let says = |place: &str, words: &str| remarks.lines().any(|line| line.starts_with(place) && line.contains(words));
    assert!(says("smooth.c:3:", "loop changed") && says("smooth.c:4:", "too little to gain"), "{remarks}");
}
