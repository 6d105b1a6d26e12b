//! A rewritten file that is compiled with other options or headers than it was read with, or with exactly the same.

use scop_expand::pipeline::{self, Emit, Format, Options};
use scop_expand::rewrite::HostOptions;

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
    let (output, _) =
        rewritten(&folder.write("kernel.c", PROGRAM), &["-DWIDTH=1", "-DMODE=1", "-DNDEBUG", "--thread-work", "0"]);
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
        "-Dfewer=fewer_",
        "-fsingle-precision-constant",
    ] {
        assert!(falls_back("gcc", &[change]), "{change}");
    }
}

const TYPES: &str = "
#define BLEND(a, b) ((a) * 3 + (b))
typedef double real;
enum { SHIFT = 2 };
struct cell { int tag; real value[2]; };
static const float gain = 1.5f;
static struct cell cells[16];
static short offsets[4][4];
";

const USER: &str = r#"
#include "case.h"
#include "types.h"
static void kernel(int n) {
  real t;
  for (int i = 0; i < n; i++) { /*original*/
    t = cells[i].value[1] + offsets[i][1];
    out[i][0] = BLEND(t, SHIFT) * gain;
  }
}
int main(void) {
  for (int i = 0; i < 4; i++) cells[i].value[1] = in[i][0] / 3, offsets[i][1] = -i;
  expect_new(kernel(4));
}
"#;

#[test]
fn the_original_runs_once_a_header_is_edited() {
    let folder = Folder::new();
    folder.write("types.h", TYPES);
    let (output, _) = rewritten(&folder.write("kernel.c", USER), &["--thread-work", "0"]);
    for (old, new) in [
        ("", "/* A comment changes nothing. */"),
        ("* 3", "* 4"),
        ("double real", "float real"),
        ("= 2 }", "= 3 }"),
        ("int tag", "int tag[3]"),
        ("1.5f", "2.5f"),
        ("[4][4]", "[4][5]"),
        ("short", "unsigned short"),
    ] {
        folder.write("types.h", TYPES.replacen(old, new, 1));
        let (expected, _) = folder.build(USER.as_bytes(), &["gcc", "-w"]).run("", 1);
        let (got, fell_back) = folder.build(&output, &["gcc", "-w"]).run("", 1);
        assert_eq!((got, fell_back.is_empty()), (expected, old.is_empty()), "{new}");
    }
}

const C23: &str = r#"
#include "case.h"
[[nodiscard]] static bool is_large(double x) { return x > 1'000e-3 ? true : false; }
#line 100 "grammar.y"
#ifdef _OPENMP
#pragma omp declare simd
#endif
[[maybe_unused]] static int kernel(int n) {
  double t;
  constexpr int column = 2;
  for (int i = 0; i < n; i++) { /*original*/
    auto narrow = (float)in[i][0] / 3;
    switch (i & 1) {
    case 0: narrow += 1; [[fallthrough]];
    default: t = narrow;
    }
    if (!is_large(t)) goto next;
    out[i][column] = t;
  next:
  }
  return n;
}
int main(void) {
  expect_new(kernel(9));
  printf("%s:%d\n", __FILE__, __LINE__);
}
"#;

#[test]
fn exact_flags_choose_the_language_and_keep_every_line_number() {
    let folder = Folder::new();
    let text = format!("static const char *name = __FILE__;\n{C23}").replace("expect_new", "puts(name), expect_new");
    let flags = [&super::includes()[..], &["-std=c23".to_owned()]].concat();
    let path = Some(folder.write("program.c", &text));
    let host =
        HostOptions { path, compiler: vec![CLANG.to_owned()], flags, exact_flags: true, ..HostOptions::default() };
    let mut options = Options { emit: Emit::C, host, ..Options::default() };
    options.codegen.thread_work = 0;
    let output = pipeline::run(text.as_bytes(), Format::C, &options, &|_, _| ()).unwrap().bytes;
    let [expected, got] = [text.as_bytes(), &output].map(|text| folder.build(text, &[CLANG, "-std=c23"]).run("", 1));
    assert_eq!(got, (expected.0, String::new()));
}
