//! Regions from RON as functions of their own: merge phis, the fallback, and the heap.

use super::{Bench, merge_phis, printed};
use crate::support::{files, project};

/// What a C `main` with these statements prints, linked with the code of a region.
fn drive(bench: &Bench, module: &str, statements: &str, flags: &[&str]) -> String {
    let main = bench.file("main.c", &format!("#include <stdio.h>\n{statements}\n"));
    printed(&bench.program("driven", module, &[&[main.to_str().unwrap(), "-O2", "-fopenmp"], flags].concat()), "")
}

#[test]
fn examples_with_bodies_pass_the_verifier() {
    let has_bodies = |path: &std::path::PathBuf| !std::fs::read_to_string(path).unwrap().contains("accesses:");
    let examples: Vec<_> = files("examples/regions", "ron").into_iter().filter(has_bodies).collect();
    assert!(examples.len() >= 4);
    for example in examples {
        for flags in [&[][..], &["-O"]] {
            assert!(Bench::new().emit(&example, flags).contains("define i32 @"));
        }
    }
}

const FOUR_KINDS: &str = r#"
    int four_kinds(long n, double *cells, long *cursor, double *square, double *total, double *result);
    int main(void) {
      for (long n = 0; n < 4; n += 3) {
        double cells[] = {1, 2, 3}, square = 0, total = 5, result = -1;
        long cursor = -1;
        int ran = four_kinds(n, cells, &cursor, &square, &total, &result);
        printf("%d: %g %ld %g\n", ran, cells[1], cursor, result);
      }
    }"#;

#[test]
fn four_kinds_has_two_merge_phis_and_falls_back_outside_its_context() {
    let bench = Bench::new();
    let module = bench.emit(&project("examples/regions/four_kinds.ron"), &[]);
    assert_eq!(merge_phis(&module), ["%cursor.merge", "%result.merge"]);
    assert_eq!(drive(&bench, &module, FOUR_KINDS, &[]), "0: 2 -1 -1\n1: 5 3 14\n");
}

#[test]
fn a_region_with_nothing_to_gain_says_that_its_original_ran() {
    let bench = Bench::new();
    let module = bench.emit(&project("examples/regions/four_kinds.ron"), &["-O"]);
    assert_eq!(drive(&bench, &module, FOUR_KINDS, &[]), "0: 2 -1 -1\n0: 5 3 14\n");
}

#[test]
fn a_failed_allocation_runs_the_original() {
    let driver = r#"
        int four_kinds(long n, double *cells, long *cursor, double *square, double *total, double *result);
        void *__real_malloc(long bytes);
        static int refuses;
        void *__wrap_malloc(long bytes) { return refuses ? 0 : __real_malloc(bytes); }
        int main(void) {
          for (refuses = 0; refuses < 2; refuses++) {
            double cells[5000] = {1, 2, 3}, square, total, result;
            long cursor;
            int ran = four_kinds(5000, cells, &cursor, &square, &total, &result);
            printf("%d: %ld %g\n", ran, cursor, result);
          }
        }"#;
    let bench = Bench::new();
    let module = bench.emit(&project("examples/regions/four_kinds.ron"), &[]);
    assert_eq!(drive(&bench, &module, driver, &["-O0", "-Wl,--wrap=malloc"]), "1: 5000 14\n0: 5000 14\n");
}

#[test]
fn scalars_keep_their_earlier_value_and_merge_apart() {
    let region = r#"Scop(
        name: "swap",
        parameters: ["N"],
        arrays: [
            (name: "z", kind: Value, element: I32),
            (name: "unwritten", kind: Value, element: I32),
            (name: "a", kind: Value, element: I32),
            (name: "flag", kind: ExitPHI, element: Bool),
        ],
        statements: [(
            domain: "{ S[i] : 0 <= i < N }",
            schedule: "{ S[i] -> [i] }",
            body: "int t = a; a = z + unwritten; z = t; flag = a > z;",
        )],
    )"#;
    let main = r#"
        int swap(long n, int *z, int *unwritten, int *a, _Bool *flag);
        int main(void) {
          for (long n = 0; n < 3; n++) {
            int z = 1, unwritten = 10, a = 20;
            _Bool flag = 1;
            int ran = swap(n, &z, &unwritten, &a, &flag);
            printf("%d: %d %d %d\n", ran, z, a, flag);
          }
        }"#;
    let bench = Bench::new();
    let module = bench.emit(&bench.file("swap.ron", region), &[]);
    assert_eq!(merge_phis(&module), ["%z.merge", "%a.merge", "%flag.merge"]);
    assert!(module.lines().filter(|line| line.contains(" = phi ")).all(|line| line.matches(".merge").count() <= 1));
    assert_eq!(drive(&bench, &module, main, &[]), "1: 1 20 1\n1: 20 11 0\n1: 11 30 1\n");
}
