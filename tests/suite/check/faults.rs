//! The checker refutes broken results, and names an instance and the parameter values.

use scop_expand::check::{self, Fault};
use scop_expand::expand;
use scop_expand::isl::{Map, PwAff};
use scop_expand::scop::{ArrayId, LoopKind, Parts, Role, Scop, Storage};

use super::{A, B, KEYS, T, region};

/// `t` is live, and its expansion is `t_set_expanded[N]`.
fn squares() -> Scop {
    region(
        &[A, B, T],
        &[("set[i] : 0 <= i < N", "[0, i, 0]", "t = A[i] + 1;"), ("use[i] : 0 <= i < N", "[0, i, 1]", "B[i] = t * t;")],
    )
}

fn expanded(original: &Scop) -> Scop {
    expand::expand(original, &expand::Options { only: vec!["t".into()], ..Default::default() }).unwrap().scop
}

pub fn map(text: &str) -> Map {
    format!("[N] -> {{ {text} }}").parse().unwrap()
}

pub fn changed(scop: &Scop, change: impl FnOnce(&mut Parts)) -> Scop {
    let mut parts = Parts::clone(scop);
    change(&mut parts);
    Scop::new(parts).unwrap()
}

#[track_caller]
pub fn assert_refuted(original: &Scop, result: &Scop, fault: Fault, words: &[&str]) {
    let counterexample = check::check(original, result, &check::Options::default()).unwrap_err();
    assert_eq!(counterexample.fault, fault, "{counterexample}");
    assert!(words.iter().all(|word| counterexample.to_string().contains(word)), "{counterexample}");
}

#[track_caller]
pub fn assert_accepted(original: &Scop, result: &Scop) {
    let verdict = check::check(original, result, &check::Options::default()).unwrap();
    assert!(verdict.is_proved() && verdict.assumption.is_none() && !verdict.runs.is_empty(), "{verdict}");
}

fn in_parallel(parts: &mut Parts) {
    parts.statements.iter_mut().filter(|s| s.role == Role::Source).for_each(|s| s.loops[1] = LoopKind::Threads);
}

#[test]
fn a_shifted_subscript() {
    let original = squares();
    let result = changed(&expanded(&original), |parts| {
        parts.statements[1].accesses[0].pieces[0].relation = map("use[i] -> t_set_expanded[max(i - 1, 0)]");
    });
    assert_refuted(&original, &result, Fault::WrongSource, &["N = 2", "use[1]", "set[0]"]);
}

#[test]
fn a_shift_that_only_large_sizes_show() {
    let original = squares();
    let result = changed(&expanded(&original), |parts| {
        parts.statements[1].accesses[0].pieces[0].relation = map("use[i] -> t_set_expanded[min(i, 999999)]");
    });
    assert_refuted(&original, &result, Fault::WrongSource, &["set[999999]"]);
}

#[test]
fn a_dropped_copy_out() {
    let original = squares();
    let result = changed(&expanded(&original), |parts| parts.statements.retain(|s| s.role != Role::CopyOut));
    assert_refuted(&original, &result, Fault::WrongFinalValue, &["N = 1", "after the region, t[]"]);
}

#[test]
fn a_short_array() {
    let original = squares();
    let short: PwAff = "[N] -> { [N - 1] }".parse().unwrap();
    let result = changed(&expanded(&original), |parts| parts.arrays[3].sizes = vec![Some(short)]);
    assert_refuted(&original, &result, Fault::OutOfBounds, &["N = 1", "set[0] writes t_set_expanded[0]"]);
}

#[test]
fn a_schedule_that_is_legal_only_after_expansion() {
    let original = squares();
    let distribute = |parts: &mut Parts| parts.statements[1].schedule = map("use[i] -> [0, N + i, 1]");
    assert_refuted(&original, &changed(&original, distribute), Fault::WrongSource, &["N = 2", "use[0]", "set[1]"]);
    let after = changed(&expanded(&original), |parts| {
        parts.statements[0].schedule = map("set[i] -> [-2, -i]");
        parts.statements[1].schedule = map("use[i] -> [-1, i]");
    });
    assert_accepted(&original, &after);
}

#[test]
fn a_read_before_its_write() {
    let original = squares();
    let result = changed(&expanded(&original), |parts| parts.statements[1].schedule = map("use[i] -> [-1, i]"));
    assert_refuted(&original, &result, Fault::WrongSource, &["use[0]", "an undefined value"]);
}

#[test]
fn a_race_that_expansion_removes() {
    let original = squares();
    assert_refuted(&original, &changed(&original, in_parallel), Fault::Race, &["N = 2", "set[", "`t`"]);
    assert_accepted(&original, &changed(&expanded(&original), in_parallel));
}

#[test]
fn a_folded_array_must_be_private_to_each_strip() {
    let dead = r#"(name: "t", kind: Value, element: F64, live_out: false)"#;
    let original = region(
        &[A, B, dead],
        &[("set[i] : 0 <= i < N", "[0, i, 0]", "t = A[i] + 1;"), ("use[i] : 0 <= i < N", "[0, i, 1]", "B[i] = -t;")],
    );
    let in_strips = |private| {
        changed(&expanded(&original), |parts| {
            parts.arrays[3].storage = Storage::Scratch { private };
            parts.arrays[3].sizes = vec![Some("{ [32] }".parse().unwrap())];
            for (position, (statement, access)) in parts.statements.iter_mut().zip([1, 0]).enumerate() {
                let name = statement.name();
                statement.schedule = map(&format!("{name}[i] -> [floor(i/32), {position}, i mod 32]"));
                statement.loops = vec![LoopKind::Threads, LoopKind::Serial, LoopKind::Lanes];
                statement.accesses[access].pieces[0].relation = map(&format!("{name}[i] -> t_set_expanded[i mod 32]"));
            }
        })
    };
    assert_refuted(&original, &in_strips(0), Fault::Race, &["dimension 0"]);
    assert_accepted(&original, &in_strips(1));
    assert_refuted(&original, &in_strips(2), Fault::WrongSource, &["an undefined value"]);
}

#[test]
fn conditional_writes_keep_their_order() {
    let original = region(&[A, T], &[("pick[i] : 0 <= i < N", "[i]", "if (A[i] > 0) t = A[i];")]);
    let result = changed(&original, |parts| parts.statements[0].schedule = map("pick[i] -> [-i]"));
    assert_refuted(&original, &result, Fault::WrongFinalValue, &["N = 2", "pick[0] in place of that of pick[1]"]);
}

#[test]
fn data_dependent_writes_keep_their_order() {
    let original = region(&[A, KEYS], &[("scatter[i] : 0 <= i < N", "[i]", "A[keys[i]] = i;")]);
    assert_accepted(&original, &original);
    let result = changed(&original, |parts| parts.statements[0].schedule = map("scatter[i] -> [-i]"));
    assert_refuted(&original, &result, Fault::WrongFinalValue, &["scatter[0]", "scatter[1]"]);
}

#[test]
fn a_missing_copy_must_be_forwarded_from_the_right_cell() {
    let dead = r#"(name: "t", kind: Value, element: F64, live_out: false)"#;
    let original = region(
        &[A, B, dead],
        &[("set[i] : 0 <= i < N", "[i, 0]", "t = A[i];"), ("use[i] : 0 <= i < N", "[i, 1]", "B[i] = -t;")],
    );
    let forwarded = |relation| {
        changed(&original, |parts| {
            parts.statements.remove(0);
            let piece = &mut parts.statements[0].accesses[0].pieces[0];
            (piece.array, piece.relation) = (ArrayId(0), map(relation));
        })
    };
    assert_accepted(&original, &forwarded("use[i] -> A[i]"));
    assert_refuted(&original, &forwarded("use[i] -> A[N - 1 - i]"), Fault::WrongSource, &["before the region"]);
}

#[test]
fn other_statements_are_another_program() {
    let original = squares();
    let without = changed(&original, |parts| drop(parts.statements.remove(0)));
    assert_refuted(&original, &without, Fault::Mismatch, &["`set` is missing"]);
    let shorter = "[N] -> { use[i] : 1 <= i < N }".parse().unwrap();
    let result = changed(&original, |parts| parts.statements[1].domain = shorter);
    assert_refuted(&original, &result, Fault::Mismatch, &["use[0] runs in only one"]);
}

#[test]
fn the_interpreter_refutes_what_the_proof_cannot_afford() {
    let original = squares();
    let result = changed(&expanded(&original), |parts| {
        parts.statements[1].accesses[0].pieces[0].relation = map("use[i] -> t_set_expanded[0]");
    });
    let frugal = check::Options { budget: 1, ..Default::default() };
    let counterexample = check::check(&original, &result, &frugal).unwrap_err();
    assert_eq!(counterexample.fault, Fault::Differs);
    assert!(counterexample.to_string().starts_with("with N = 5: B[1] ends as"), "{counterexample}");
    // Only a scrambled order shows this race.
    let original = region(&[A, T], &[("last[i] : 0 <= i < N", "[0, i]", "t = -A[i];")]);
    assert_eq!(check::check(&original, &changed(&original, in_parallel), &frugal).unwrap_err().fault, Fault::Differs);
}
