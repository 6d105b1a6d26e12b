//! The checker passes right results, and says which of its parts ran.

use scop_expand::check::{self, Options};
use scop_expand::{expand, schedule};

use super::{A, B, KEYS, region};
use crate::support::{files, project, run, tool};

fn notes(file: &std::path::Path, flags: &[&str]) -> String {
    String::from_utf8(run(tool().arg(file).arg("--check").args(flags)).stderr).unwrap()
}

#[test]
fn every_example_is_proved() {
    for file in files("examples/regions", "ron") {
        for flags in [&[][..], &["-O"]] {
            let notes = notes(&file, flags);
            assert!(notes.contains("proved for all parameter values"), "{file:?} {flags:?}: {notes}");
        }
    }
}

#[test]
fn the_verdict_says_whether_the_interpreter_ran() {
    for (example, flags, words) in [
        ("four_kinds", &[][..], "bit for bit, at N = 1; N = 5; N = 70\n"),
        ("four_kinds", &["--set", "N=100"], "bit for bit, at N = 100\n"),
        ("four_kinds", &["--set", "N=0"], "not interpreted: the chosen sizes are outside the region's context"),
        ("four_kinds", &["--set", "N=9000000000000000000"], "not interpreted: more than"),
        ("may_write", &[], "not interpreted: `set` has no body"),
        ("between_inners", &[], "not interpreted: more than"),
    ] {
        let notes = notes(&project(format!("examples/regions/{example}.ron")), flags);
        assert!(notes.contains(words), "{example} {flags:?}: {notes}");
    }
}

#[test]
fn the_verdict_names_the_facts_that_the_guard_supplies() {
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    let text = "void abort(void);
        void blend(int n, int m, double **rows, double *weights, int *pick, double *w) {
          for (int i = 0; i < n; i++) {
            if (pick[i] > 999) abort();
            for (int j = 0; j < m; j++) w[j] = rows[i][j] * weights[pick[i]];
            for (int j = 1; j < m; j++) rows[i][j] = rows[i][j - 1] / w[j];
          }
        }";
    std::fs::write(&file, text).unwrap();
    let notes = notes(file.path(), &["-O"]);
    let facts = notes.lines().find(|line| line.contains("tested at run time")).expect(&notes);
    for words in ["m >", "the rows of `rows` are apart", "is apart from", "subscripts from data", "no check on data"] {
        assert!(facts.contains(words), "{facts}");
    }
}

#[test]
fn a_proof_past_its_budget_is_not_claimed() {
    let scop = region(&[A], &[("scan[i] : 1 <= i < N", "[i]", "A[i] += A[i - 1];")]);
    let verdict = check::check(&scop, &scop, &Options { budget: 1, ..Options::default() }).unwrap();
    assert!(verdict.to_string().starts_with("NOT proved: the budget"), "{verdict}");
    assert_eq!(verdict.runs.len(), 4);
}

#[test]
fn seeded_data_suits_divisions_and_subscripts() {
    let body = "A[i] = B[keys[i]] + 100 / keys[i];";
    let scop = region(&[A, B, KEYS], &[("gather[i] : 0 <= i < N", "[i]", body)]);
    let verdict = check::check(&scop, &scop, &Options::default()).unwrap();
    assert!(verdict.to_string().ends_with("N = 5; N = 70"), "{verdict}");
}

#[test]
fn an_original_that_is_undefined_is_no_counterexample() {
    let scop = region(&[KEYS], &[("trap[] : N > 0", "[0]", "keys[0] = 1 / (keys[0] - keys[0]);")]);
    let verdict = check::check(&scop, &scop, &Options::default()).unwrap();
    assert!(verdict.to_string().contains("the original is undefined: trap[] divides by zero"), "{verdict}");
}

/// isl's `lexmax` loses solutions here if the times of the lanes are left as divisions.
#[test]
fn strips_of_a_strided_loop_raise_no_false_alarm() {
    let matrix = r#"(name: "C", element: F64, sizes: ["N", "N"])"#;
    let original = region(
        &[A, matrix, r#"(name: "t", kind: Value, element: F64, live_out: false)"#],
        &[
            ("set[i] : 0 <= i < N and i mod 2 = 0", "[i, 0]", "t = i;"),
            ("add[i, j] : 0 <= i < N and i mod 2 = 0 and 1 <= j < N", "[i, 1, j]", "t = t / 2 + C[j][i];"),
            ("use[i] : 0 <= i < N and i mod 2 = 0", "[i, 2]", "A[i] = t;"),
        ],
    );
    let expansion = expand::expand(&original, &expand::Options::default()).unwrap();
    let optimized = schedule::optimize(&expansion, &schedule::Options::default());
    assert!(optimized.loops[0].contains("lanes"));
    assert_eq!(check::prove(&original, &optimized.scop, Options::default().budget), Ok(None));
}

/// The expansion splits the may-write of `S2` by `i`, and isl's dataflow can overlook the part in which `i` is 0.
#[test]
fn a_may_write_in_a_single_iteration_raises_no_false_alarm() {
    let mut region = scop_expand::Builder::new("single", &["M"]).unwrap();
    region.array("A", scop_expand::Type::F64, &["M + 5"]).unwrap();
    let inner = |name, position| {
        (
            format!("{{ {name}[i, j] : 0 <= i <= 2 and 0 < j < M }}"),
            format!("{{ {name}[i, j] -> [i, 1, j, {position}] }}"),
        )
    };
    let first = ("{ S0[i] : 0 <= i <= 2 and i < M }".into(), "{ S0[i] -> [i, 0] }".into());
    for ((domain, schedule), body) in [
        (first, "if (A[i + 1] > 0) A[i] = 1;"),
        (inner("S1", 0), "A[2 - i] = 2;"),
        (inner("S2", 1), "if (A[j + 1] > 0) A[i + 2] = 3;"),
        (inner("S3", 2), "A[0] = A[j];"),
    ] {
        region.statement(domain, schedule, body).unwrap();
    }
    let original = region.finish().unwrap();
    let expansion = expand::expand(&original, &expand::Options::default()).unwrap();
    assert_eq!(check::prove(&original, &expansion.scop, Options::default().budget), Ok(None));
}
