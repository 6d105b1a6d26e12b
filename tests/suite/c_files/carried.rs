//! Loops that carry values. Each plan is proved, and runs beside its input at sizes that span several of its blocks.

use super::kernels::witnessed;
use super::{Folder, assert_same_lines, includes};
use crate::support::{SANITIZED, stdout, tool};

const TARGET: &str = "--target=x86-64-v3";
const SQUARES: [&str; 4] = ["1 1", "5 40", "129 3", "301 19"];

/// Asserts that the report on `loops` has `word`, and that the new version keeps the results at all `sizes` of `n` and `m`.
fn assert_becomes(word: &str, sizes: &[&str], loops: &str) {
    let text = format!(
        "#include <math.h>\n#include \"harness.h\"\n\
         KERNEL void kernel(int n, int m, int w, double a[restrict n][w], double b[restrict n][w], double *restrict x,
                            double *restrict y, double *restrict d) {{\n  double s, t;\n{loops}\n}}\n\
         int main(int argc, char **argv) {{
           long n = SIZE(1, 0), m = SIZE(2, 0), w = n < 1000 ? n : 1;
           void *a = doubles(n * w, 0, 0.01), *b = doubles(n * w, 1, 2), *x = doubles(n + 2, 0, 1);
           void *y = doubles(n + 2, 0, 1), *d = doubles(m + 1, 0, 1);
           RUN(kernel(n, m, w, a, b, x, y, d));\n}}\n"
    );
    let folder = Folder::new();
    let source = folder.write("kernel.c", text.clone().into_bytes());
    let report = stdout(tool().arg(&source).args(includes()).args(["-O", TARGET, "--check", "--function=kernel"]));
    assert!(report.contains(word), "{report}");
    let original = folder.build(text.as_bytes(), &["gcc", "-w"]);
    let new =
        folder.build(&witnessed(&source, &[TARGET]).unwrap(), &[&["gcc", "-w", "-fopenmp"], &SANITIZED[..]].concat());
    let mut ran = false;
    for sizes in sizes {
        let (output, notes) = new.run(sizes, 3);
        assert_same_lines(&output, &original.run(sizes, 1).0, sizes);
        ran |= notes.contains("ran");
    }
    assert!(ran);
}

#[test]
fn a_triangular_solve_runs_in_blocks() {
    let solve = "for (int i = 0; i < n; i++) { s = y[i]; for (int j = 0; j < i; j++) s -= a[i][j] * x[j]; x[i] = s / b[i][i]; }";
    assert_becomes("blocks of 128, threads", &SQUARES, solve);
}

#[test]
fn a_factorization_by_rows_runs_in_blocks() {
    let factors = "for (int i = 0; i < n; i++) {
        for (int j = 0; j < i; j++) { s = a[i][j]; for (int k = 0; k < j; k++) s -= a[i][k] * a[k][j]; a[i][j] = s / (1 + a[j][j]); }
        for (int j = i; j < n; j++) for (int k = 0; k < i; k++) a[i][j] -= a[i][k] * a[k][j]; }";
    assert_becomes("blocks of 128, threads", &SQUARES, factors);
}

#[test]
fn the_one_iteration_that_others_wait_for_is_peeled() {
    let paths = "for (int k = 0; k < n; k++) for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
        if (a[i][k] + a[k][j] < a[i][j]) a[i][j] = a[i][k] + a[k][j];";
    assert_becomes("peeled, threads", &SQUARES[..3], paths);
}

#[test]
fn a_delay_line_slides_whichever_way_and_whenever_it_shifts() {
    let sum = "s = 0; for (int k = 0; k <= m; k++) s += d[k] / (k + 1); y[i] = s;";
    for body in [
        format!("for (int k = m; k > 0; k--) d[k] = d[k - 1]; d[0] = x[i] * x[i]; {sum}"),
        format!("d[0] = x[i]; {sum} for (int k = m; k > 0; k--) d[k] = d[k - 1];"),
        format!("for (int k = 0; k < m; k++) d[k] = d[k + 1]; d[m] = x[i]; {sum}"),
    ] {
        let sizes = ["1 1", "3 9", "40 7", "16385 2", "33000 5"];
        assert_becomes("sliding window", &sizes, &format!("for (int i = 1; i < n; i++) {{ {body} }}"));
    }
}

#[test]
fn an_old_value_is_loaded_before_its_cell_is_stored() {
    let loops = "for (int i = 0; i < n; i++) { x[i] = y[i] * 3; y[i] = x[i] * x[i + 1]; }";
    assert_becomes("old values loaded first", &SQUARES, loops);
}

#[test]
fn coupled_sweeps_with_a_boundary_row_get_time_tiles() {
    let fields = "for (int step = 0; step < m; step++) {
        for (int j = 0; j < n; j++) a[0][j] = d[step];
        for (int i = 1; i < n; i++) for (int j = 0; j < n; j++) a[i][j] -= (b[i][j] - b[i - 1][j]) / 2;
        for (int i = 0; i < n - 1; i++) for (int j = 0; j < n - 1; j++) { t = a[i + 1][j] - a[i][j + 1]; b[i][j] -= t * 0.7; } }";
    assert_becomes("time tiles, threads", &SQUARES, fields);
}

#[test]
fn sweeps_in_place_are_pipelined_over_threads() {
    let sweeps = "for (int step = 0; step < m; step++) for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++)
        a[i][j] = (a[i - 1][j + 1] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j - 1]) / 4.1;";
    assert_becomes("time tiles, threads", &SQUARES, sweeps);
}

#[test]
fn a_rolling_row_runs_along_its_diagonals() {
    let warp = "for (int i = 0; i < n; i++) { s = d[0]; d[0] = x[i];
        for (int j = 1; j <= m; j++) { t = d[j]; d[j] = (t + d[j - 1] + s) * 0.3 + x[i]; s = t; } y[i] = d[m]; }";
    assert_becomes("rows at once", &["1 1", "5 40", "600 3", "1100 700"], warp);
}

#[test]
fn the_rows_of_a_product_are_tiled_whichever_loop_is_innermost() {
    let product = "for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) for (int j = 0; j <= i; j++) a[i][j] += b[i][k] * b[j][k];";
    assert_becomes("tiles of", &SQUARES[..3], product);
}
