//! What the models look like.

use scop_expand::scop::AccessKind::{MayWrite, Read, Write};
use scop_expand::scop::{Entry, Kind, Source, Storage};

use super::{array_names, assert_accesses, assert_context, from_c, from_llvm, only};

#[test]
fn statements_scalars_and_iterators_keep_their_names() {
    let region = only(from_c(
        "void f(int n, double a[restrict n][n + 4]) {
           double t;
           for (int row = n - 1; row >= 0; row -= 2) {
             t = a[row][0];
             a[row][n + 3] = t * t;
           }
         }",
    ));
    let scop = &region.scop;
    assert_eq!(
        scop.statements.iter().map(|s| (s.name(), s.line)).collect::<Vec<_>>(),
        [("S4".into(), Some(4)), ("S5".into(), Some(5))]
    );
    assert_eq!((array_names(&region), scop.parameters.len()), (vec!["a", "t"], 1));
    assert_eq!(scop.statements[1].schedule.to_string(), "[n] -> { S5[row] -> [0, -row, 1] }");
    assert_accesses(&region, "a", Write, "[n] -> { [i] -> a[i, n + 3] : 0 <= i < n and (n - 1 - i) % 2 = 0 }");
    assert_context(&region, "{ : }");
    assert!(!scop.arrays[1].live_out && scop.arrays[1].kind == Kind::Value);
}

#[test]
fn running_indices_and_walking_pointers_become_subscripts() {
    let source = "void f(int n, int m, double *restrict a, double *restrict b) {
        int k = 0;
        for (int i = 0; i < n; i++)
          for (int j = 0; j < m; j++)
            *b++ = a[k++] + i;
      }";
    for region in [only(from_c(source)), only(from_llvm(source))] {
        assert_eq!(array_names(&region), ["a", "b"]);
        assert_accesses(&region, "a", Read, "[n, m] -> { [i, j] -> a[i, j] : 0 <= i < n and 0 <= j < m }");
        assert_accesses(&region, "b", Write, "[n, m] -> { [i, j] -> b[i, j] : 0 <= i < n and 0 <= j < m }");
    }
}

#[test]
fn rows_are_assumed_not_to_overlap() {
    let source = "void f(int n, int m, int ld, double *a) {
        for (int i = 0; i < n; i++)
          for (int j = 0; j < m; j++)
            a[(i + 1) * ld - 1 - j] += 1;
      }";
    for region in [only(from_c(source)), only(from_llvm(source))] {
        assert_context(&region, "[m, ld] -> { : m <= ld }");
        assert_accesses(
            &region,
            "a",
            Write,
            "[n, m, ld] -> { [i, j] -> a[i, ld - 1 - j] : 0 <= i < n and 0 <= j < m }",
        );
    }
}

#[test]
fn a_parameter_may_be_a_column_of_a_small_matrix() {
    let source = "void f(int n, int k, double a[][16]) { for (int i = 0; i < n; i++) a[i][k] += 1; }";
    for region in [only(from_c(source)), only(from_llvm(source))] {
        assert_context(&region, "[k] -> { : 0 <= k < 16 }");
    }
}

#[test]
fn hand_made_indices_leave_the_usual_sizes_in_the_context() {
    for (code, context) in [
        ("for (int j = 1; j <= n; j++) for (int i = 1; i <= n; i++) a[j * m + i] += 1;", "n <= m"),
        ("for (int i = 0; i < n; i++) for (int j = i - m; j <= i + m; j++) a[i * (2 * m + 1) + j - i + m] += 1;", ""),
        ("for (int i = 0; i < 9; i++) for (int j = 0; j < n * m; j++) a[i * n * m + j] += 1;", ""),
    ] {
        let region = only(from_c(&format!("void f(int n, int m, double *a) {{ {code} }}")));
        assert_context(&region, &format!("[n, m] -> {{ : {context} }}"));
        assert_eq!(region.scop.arrays[0].rank(), 2, "{code}");
    }
    let mixed = "for (int i = 0; i < n; i++) { for (int k = 0; k < n * m; k++) a[k] += 1; a[i * m] = 0; }";
    assert_context(&only(from_c(&format!("void f(int n, int m, double *a) {{ {mixed} }}"))), "{ : }");
}

#[test]
fn a_padded_window_needs_no_assumption() {
    let source = "void f(int h, int w, int pad, float *restrict in, float *restrict out) {
        for (int y = 0; y < h; y++)
          for (int x = 0; x < w; x++)
            if (x - pad >= 0 && x - pad < w) out[y * w + x] = in[y * w + x - pad];
      }";
    let region = only(from_c(source));
    assert_context(&region, "{ : }");
    assert_accesses(
        &region,
        "in",
        Read,
        "[h, w, pad] -> { [y, x] -> in[y, x - pad] : 0 <= y < h and 0 <= x, x - pad < w }",
    );
}

#[test]
fn a_subscript_that_is_not_affine_gets_bounds_for_the_guard() {
    let region = only(from_c(
        "void f(int h, int w, int s, float *in, float *out) {
           for (int y = 0; y < h; y++) for (int x = 0; x < w; x++) out[x] += in[y * w + x * s];
         }",
    ));
    let read = region.scop.statements[0].accesses.iter().find(|access| access.dynamic == [0]).unwrap();
    assert!(read.pieces[0].relation.range().is_bounded().unwrap() && region.embedding.disjoint.len() == 1);
}

#[test]
fn an_assumption_under_a_switch_holds_only_there() {
    let region = only(from_c(
        "void f(int n, int m, int flip, const double *bias, double a[restrict][m]) {
           for (int i = 0; i < n; i++)
             for (int j = 0; j < m; j++)
               if (flip > 0) a[j][i] = 0; else if (bias) a[i][j] = bias[j];
         }",
    ));
    assert_context(&region, "[n, m, flip] -> { : flip <= 0 or n <= m }");
    assert!(region.scop.statements.iter().flat_map(|s| &s.accesses).all(|access| access.kind != MayWrite));
}

#[test]
fn a_counter_may_wrap_to_end_its_loop() {
    for test in ["i < n", "i != (unsigned long)-1", "i + 1 > 0"] {
        let region = only(from_c(&format!(
            "void f(unsigned long n, double *a) {{ for (unsigned long i = n - 1; {test}; i--) a[i] = i; }}"
        )));
        assert_accesses(&region, "a", Write, "[n] -> { [i] -> a[i] : 0 <= i < n }");
    }
}

#[test]
fn lazy_reads_are_restricted_and_writes_on_both_sides_are_exact() {
    let region = only(from_c(
        "void f(int n, double *restrict a, double *restrict b, double *restrict c) {
           for (int i = 0; i < n; i++)
             if (i > 0 && a[i - 1] > 0) { b[i] = 1; c[i] = 1; } else b[i] = 2;
         }",
    ));
    assert_eq!(region.scop.statements.len(), 1);
    assert_accesses(&region, "a", Read, "[n] -> { [i] -> a[i - 1] : 0 < i < n }");
    assert_accesses(&region, "b", Write, "[n] -> { [i] -> b[i] : 0 <= i < n }");
    assert_accesses(&region, "c", MayWrite, "[n] -> { [i] -> c[i] : 0 < i < n }");
}

#[test]
fn a_test_of_data_around_a_loop_becomes_a_flag() {
    let region = only(from_c(
        "void f(int n, double *restrict a, double b[restrict n][n]) {
           for (int i = 0; i < n; i++)
             if (a[i] > 0)
               for (int j = 0; j < n; j++) b[i][j] = 0;
         }",
    ));
    assert_accesses(&region, "taken", Write, "[n] -> { [i] -> taken[] : 0 <= i < n }");
    assert_accesses(&region, "b", MayWrite, "[n] -> { [i, j] -> b[i, j] : 0 <= i, j < n }");
}

#[test]
fn fields_are_loaded_on_entry_only_where_the_original_loads_them() {
    let region = only(from_c(
        "struct grid { int rows, visits, columns; };
         void f(struct grid *g, double *a) {
           for (int i = 0; i < g->rows; i++)
             for (int j = 0; j < g->columns; j++) { a[j] += i; g->visits++; }
         }",
    ));
    let when = |entry: &Entry| match entry {
        Entry::Define { name, source: Source::Load { when, .. }, .. } => Some(format!("{name} {when}")),
        _ => None,
    };
    let loads: Vec<_> = region.embedding.entry.iter().filter_map(when).collect();
    assert_eq!(loads, ["g_rows {  :  }", "g_columns [g_rows] -> {  : g_rows > 0 }"]);
    assert_eq!(region.embedding.disjoint.len(), 3, "`a` against the three fields");
}

#[test]
fn only_what_may_alias_is_tested() {
    let pairs = |parameters: &str, setup: &str| {
        let source = format!(
            "double g[9]; void f({parameters}) {{ double t[9]; {setup}\nfor (int i = 0; i < 9; i++) a[i] = t[i] = b[i]; }}"
        );
        only(from_c(&source)).embedding.disjoint.len()
    };
    assert_eq!(pairs("double *a, double *b", ""), 1);
    assert_eq!(pairs("double *restrict a, double *b", ""), 0);
    assert_eq!(pairs("double *a", "double *b = g;"), 1);
    assert_eq!(pairs("double *restrict a, double *c, int n", "double *b = c; if (n) b = a;"), 1);
    assert_eq!(pairs("double *restrict a, double **p", "double *b = *p;"), 0);
    assert_eq!(pairs("double *restrict a, double **p", "p[1] = a; double *b = *p;"), 1);
}

#[test]
fn liveness_comes_from_the_code_around() {
    let region = only(from_c(
        "double f(int n, double *restrict a) {
           double dead[4], kept[4], s = 0, t;
         #pragma scop
           for (int i = 0; i < n; i++) {
             double own[2];
             t = own[1] = a[i];
             s = kept[1] = dead[0] = t + own[1];
           }
         #pragma endscop
           return s + kept[1];
         }",
    ));
    let live: Vec<_> = region.scop.arrays.iter().filter(|array| array.live_out).map(|array| &array.name).collect();
    let scratch: Vec<_> =
        region.scop.arrays.iter().filter(|a| a.storage != Storage::Program).map(|a| &a.name).collect();
    assert_eq!(format!("{live:?} {scratch:?}"), r#"["a", "kept", "s"] ["own"]"#);
}

#[test]
fn a_sum_through_rotated_loops_is_one_phi_and_memset_is_a_loop() {
    let region = only(from_llvm(
        "double f(int n, int m, double a[restrict n][m], double b[restrict n][m]) {
           double sum = 0;
           for (int i = 0; i < n; i++)
             for (int j = 0; j < m; j++) { sum += a[i][j]; b[i][j] = 0; }
           for (int j = 0; j < m; j++) b[0][j] = sum += 1;
           return sum;
         }",
    ));
    let count = |kind| region.scop.arrays.iter().filter(|array| array.kind == kind).count();
    assert_eq!([Kind::Array, Kind::Phi, Kind::ExitPhi].map(count), [2, 1, 1]);
    assert!(region.scop.statements.iter().all(|statement| statement.domain.disjunct_count() == 1));
    assert_accesses(&region, "a", Read, "[n, m] -> { [i, j] -> a[i, j] : 0 <= i < n and 0 <= j < m }");
}

#[test]
fn a_check_that_aborts_becomes_part_of_the_guard() {
    let region = only(from_llvm(
        "_Noreturn void fail(long);
         void f(long n, long m, long short_one, long long_one, double *restrict a, double *restrict t) {
           for (long i = 0; i < n; i++)
             for (long j = 0; j < m; j++) {
               if (j >= short_one) fail(j);
               if (i * m + j >= long_one) fail(i);
               a[i * m + j] = t[j] += 1;
             }
         }",
    ));
    assert_context(&region, "[m, short_one] -> { : m <= short_one }");
    assert!(region.embedding.entry.iter().any(|entry| matches!(entry, Entry::Require(_))));
}

#[test]
fn a_refusal_names_the_line_and_the_cause() {
    let deep = (0..17).map(|k| format!("for (int i{k} = 0; i{k} < 2; i{k}++) ")).collect::<String>() + "a[0]++;";
    for (code, cause) in [
        ("for (int i = 0; a[i] > 0; i++) a[i] = 0;", "exit depends on data"),
        ("for (int i = 1; i < n; i *= 2) a[i] = 0;", "not affine"),
        ("for (int i = 0; i >= 0; i++) a[0] = 0;", "never end"),
        ("for (int i = n; i < 99; i--) a[i] = 0;", "never end"),
        ("for (int i = 0; i < n; i++) rows[(int)b[i]][0] = 0;", "pointer that stays fixed"),
        ("for (int i = 0; i < n; i++) if (b[i] > 0) rows[i][0] = 0;", "would load row pointers of `rows`"),
        ("for (int i = 0; i < n; i++) rows[i][0] = 0, rows[i] = a;", "table of pointers `rows"),
        ("for (int i = 0; i < n; i++) { a[i] = 0; __builtin_log(b[i]); }", "may set `errno`"),
        ("for (int i = 0; i < n; i++) a[(int)__builtin_exp(b[i])] = 0;", "has no bound"),
        ("for (int i = 0; i < n; i++) ((int *)a)[i] = a[i];", "two types"),
        ("for (int i = 0; i < n; i++) f(0, a, b, 0);", "call of `f`"),
        (&deep, "more than 16 deep"),
    ] {
        let head = "typedef unsigned long size_t; void f(int n, double *a, double *b, double **rows) {";
        let (regions, remarks) = from_c(&format!("{head}\n#pragma scop\n{code}\n#pragma endscop\n}}"));
        assert!(
            regions.is_empty() && remarks[0].line == Some(3) && remarks[0].message.contains(cause),
            "{code}: {remarks:?}"
        );
    }
}

#[test]
fn large_shapes_are_modelled() {
    let taps: String = (0..49).map(|k| format!("+ in[(y + {}) * w + x + {}] * k[{k}]", k / 7, k % 7)).collect();
    let region = only(from_c(&format!(
        "void f(int h, int w, float *restrict in, float *restrict k, float *restrict out) {{
           for (int y = 0; y < h - 6; y++) for (int x = 0; x < w - 6; x++) out[y * w + x] = 0 {taps}; }}"
    )));
    let reads =
        region.scop.statements[0].accesses.iter().filter(|access| access.dynamic.is_empty() && access.kind == Read);
    assert_eq!(reads.count(), 98);
    assert_accesses(&region, "out", Write, "[h, w] -> { [y, x] -> out[y, x] : 0 <= y < h - 6 and 0 <= x < w - 6 }");

    let scalars: String = (0..200).map(|k| format!("double t{k} = a[{k}];")).collect();
    let body: String = (0..500).map(|k| format!("a[i] += t{} = t{} * a[i];\n", k % 200, k * 7 % 200)).collect();
    let region =
        only(from_c(&format!("void f(int n, double *a) {{ {scalars}\nfor (int i = 0; i < n; i++) {{ {body} }} }}")));
    assert!((500..1500).contains(&region.scop.statements.len()));
}
