//! A rewritten file that is compiled with other `-D` options than it was read with.

use super::{Folder, rewritten};
use crate::support::CLANG;

const HEADER: &str = "
#ifndef CONFIG_H
#define CONFIG_H
#ifndef N
#define N 6
#endif
#ifndef ELEMENT
#define ELEMENT double
#endif
#ifdef NARROW
typedef signed char counter;
#else
typedef int counter;
#endif
#if MODE == 2
#define COMBINE(a, b) ((a) - (b))
#else
#define COMBINE(a, b) ((a) + (b))
#endif
#ifdef __clang__
#define RESTRICT __restrict
#else
#define RESTRICT restrict
#endif
#define LAST (N - 1)
#define HUGE_ONE (INFINITY > 0)
enum { STEP = WIDTH };
#endif
";

const PROGRAM: &str = r#"
#include <assert.h>
#include "case.h"
#include "config.h"
#ifdef VERBOSE
#define LOG(...) printf(__VA_ARGS__)
#else
#define LOG(...)
#endif
static void kernel(double (*RESTRICT result)[16]) {
  int last = LAST, fewer = 0;
#ifdef _OPENMP
  fewer = 1;
#endif
  last -= fewer;
  ELEMENT t = 0, u = 0, v = 0, w = -1;
  counter k = 0;
#pragma scop
  for (int i = 0; i <= last; i += STEP) { /*original*/
    t = in[i][0] / 3, u = t * 2, v = u + 1, w = 1, k += 100;
    result[i][0] = COMBINE(t, k) * HUGE_ONE + v * w;
  }
#pragma endscop
  LOG("%f\n", (double)u);
  assert(w > 0);
#ifdef KEEP
  result[15][0] = v;
#endif
}
int main(void) {
#ifdef UNRELATED
  puts("unrelated");
#endif
  expect_new(kernel(out));
}
"#;

#[test]
fn the_original_runs_exactly_when_a_macro_that_matters_has_changed() {
    let folder = Folder::new();
    folder.write("config.h", HEADER);
    let (output, _) = rewritten(&folder.write("kernel.c", PROGRAM), &["-DWIDTH=1", "-DMODE=1", "-DNDEBUG"]);
    let falls_back = |compiler, changes: &[&str]| {
        let compiler = [&[compiler, "-w", "-fopenmp", "-DWIDTH=1", "-DMODE=1", "-DNDEBUG"], changes].concat();
        let (expected, _) = folder.build(PROGRAM.as_bytes(), &compiler).run("", 1);
        let (got, fell_back) = folder.build(&output, &compiler).run("", 1);
        assert_eq!(got, expected, "{compiler:?}");
        !fell_back.is_empty()
    };
    assert!(!falls_back("gcc", &["-DUNRELATED", "-DN=6", "-O1"]));
    assert!(!falls_back(CLANG, &["-std=c11", "-D_GNU_SOURCE"]));
    assert!(falls_back(CLANG, &["-DN=9"]));
    for change in [
        "-DN=9",
        "-DELEMENT=float",
        "-DNARROW",
        "-DMODE=2",
        "-DWIDTH=2",
        "-DVERBOSE",
        "-DKEEP",
        "-UNDEBUG",
        "-fno-openmp",
    ] {
        assert!(falls_back("gcc", &[change]), "{change}");
    }
}
