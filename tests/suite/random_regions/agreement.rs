//! The interpreter on the original, the interpreter on the result, compiled C and compiled IR all agree.

use scop_expand::check::{Data, Memory, Sizes, Stop, interpret};
use scop_expand::scop::Scop;
use scop_expand::{frontend, report};

use super::generate::Family::{Reusing, Tangled};
use super::native::{Batch, Call, execute};
use super::{Case, cases, replay};
use crate::support::{CLANG, files, run};

/// `N` and `M`. The last ones span several strips, and end inside one.
const SIZES: [[i64; 2]; 10] = [[0, 0], [1, 1], [0, 2], [3, 0], [-1, 2], [3, -1], [2, 5], [5, 3], [70, 2], [2, 19]];
/// Sizes at which a region has more instances are skipped.
const MAX_INSTANCES: usize = 12_000;
/// The regions that share one compilation.
const BATCH: usize = 25;
const OPTIMIZE: [&str; 3] = ["-O", "--thread-work", "0"];

#[track_caller]
fn assert_same_live_cells(original: &Scop, sizes: &Sizes, expected: &Memory, actual: &Memory) {
    for (id, array) in original.arrays_by_id().filter(|(_, array)| array.live_out) {
        for cell in expected.written(id).chain(actual.written(id)) {
            assert_eq!(
                actual.get(id, cell),
                expected.get(id, cell),
                "{} with {sizes}: {}{cell:?}",
                original.name,
                array.name
            );
        }
    }
}

/// The calls that test `cases`. On the way, the interpreter must find the same for what `transform` makes of each.
fn calls(cases: &[Case], transform: impl Fn(&Case) -> Option<Scop>) -> Vec<Call> {
    let mut calls = Vec::new();
    for (function, case) in cases.iter().enumerate() {
        let (original, result) = (&case.scop, transform(case));
        for (seed, values) in (0..).zip(SIZES) {
            let (sizes, data) = (replay::sizes(original, &values), Data { seed, integers: -9..=99 });
            let strays = |scop| !replay::out_of_bounds(scop, &sizes, &replay::instances(scop, &sizes)).is_empty();
            // Negative sizes shrink the arrays, and the model takes a conditional access to stay in bounds.
            let is_negative = values.iter().any(|&size| size < 0);
            if is_negative && (case.text.contains("if (") || case.text.contains('?') || strays(original)) {
                continue;
            }
            let expected = match interpret(original, &sizes, &data, MAX_INSTANCES) {
                Err(Stop::TooLarge(_)) => continue,
                Err(Stop::Undefined(_)) if is_negative => continue,
                other => other.unwrap_or_else(|stop| panic!("{} with {sizes}: {stop}", original.name)),
            };
            if let Some(result) = result.as_ref().filter(|result| sizes.to_set().is_subset(&result.context).unwrap()) {
                let actual = interpret(result, &sizes, &data, 10 * MAX_INSTANCES);
                let actual = actual.unwrap_or_else(|stop| panic!("{} with {sizes}: {stop}", original.name));
                assert_same_live_cells(original, &sizes, &expected, &actual);
            }
            calls.push(Call::new(function, original, &sizes, &data, &expected));
        }
    }
    calls
}

/// Returns for each call whether the new version ran.
fn agree(cases: &[Case], flags: &[&str]) -> Vec<bool> {
    let (optimize, batch) = (flags.contains(&"-O"), Batch::new(cases));
    let calls = calls(cases, |case| Some(case.result(optimize)));
    batch.translate("regions.ron", "new.c", flags);
    batch.translate("regions.ron", "new.ll", flags);
    let (c, llvm) = (batch.link_c("new.c"), batch.link_llvm("new.ll"));
    let mut versions = Vec::new();
    for &threads in if optimize { &[1, 2, 7][..] } else { &[1] } {
        versions = execute(&c, threads, &calls);
        assert_eq!(execute(&llvm, threads, &calls), versions, "C and LLVM IR choose the same versions");
    }
    versions
}

fn batches(quick: u64) -> impl Iterator<Item = Vec<Case>> {
    let mut cases = cases(&[Reusing, Tangled], quick);
    std::iter::from_fn(move || Some(cases.by_ref().take(BATCH).collect::<Vec<_>>()).filter(|batch| !batch.is_empty()))
}

fn random_regions_agree(flags: &[&str], quick: u64) {
    let versions: Vec<_> = batches(quick).flat_map(|cases| agree(&cases, flags)).collect();
    let new = versions.iter().filter(|&&is_new| is_new).count();
    println!("the new version ran in {new} of {} calls", versions.len());
    assert!(2 * new > versions.len() && new < versions.len(), "both versions must run");
}

#[test]
fn expanded_code_agrees() {
    random_regions_agree(&[], 12);
}

/// clang warns of a test such as `i == 0 && i >= 1`.
#[test]
fn a_peeled_iteration_has_no_dead_branch() {
    assert!(agree(&[Case::random(Tangled, 783)], &[]).contains(&true));
}

#[test]
fn optimized_code_agrees() {
    random_regions_agree(&OPTIMIZE, 12);
}

/// Generated C is input too, and so is what clang makes of it: this goes through both front ends.
#[test]
fn generated_code_survives_being_optimized_again() {
    for cases in batches(6) {
        let (batch, calls) = (Batch::new(&cases), calls(&cases, |_| None));
        let c = batch.translate("regions.ron", "plain.c", &["--max-memory", "0"]);
        run(batch.compiler(CLANG).args(["-O1", "-S", "-emit-llvm", "plain.c"]));
        assert_ne!(batch.translate("plain.c", "again.c", &OPTIMIZE), c);
        assert!(batch.translate("plain.ll", "again.ll", &OPTIMIZE).contains("GOMP_parallel"));
        execute(&batch.link_c("again.c"), 2, &calls);
        execute(&batch.link_llvm("again.ll"), 2, &calls);
    }
}

/// The examples that have bodies, with their constant bounds cut down.
fn small_examples() -> Vec<Case> {
    let shrink = |text: String| text.replace("19999", "9").replace("10000", "5");
    let texts = files("examples/regions", "ron").into_iter().map(|path| std::fs::read_to_string(path).unwrap());
    texts.filter(|text| !text.contains("accesses:")).map(shrink).map(Case::parse).collect()
}

#[test]
fn examples_agree() {
    let examples = small_examples();
    assert!(examples.len() >= 4);
    for flags in [&[][..], &OPTIMIZE] {
        assert!(agree(&examples, flags).contains(&true));
    }
}

#[test]
fn emitted_ron_reads_back_as_an_equivalent_region() {
    let mut compared = 0;
    for case in cases(&[Reusing, Tangled], 12) {
        for result in [false, true].map(|optimize| case.result(optimize)) {
            let text = report::ron(&result).unwrap();
            let again = frontend::ron::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}")).scop;
            let sizes = [[1, 1], [5, 3], [37, 1]].map(|values| replay::sizes(&again, &values));
            for sizes in sizes.iter().filter(|sizes| sizes.to_set().is_subset(&again.context).unwrap()) {
                let run = |scop| interpret(scop, sizes, &Data { seed: 0, integers: -9..=99 }, 1_000_000).unwrap();
                let (expected, actual) = (run(&case.scop), run(&again));
                assert_same_live_cells(&case.scop, sizes, &expected, &actual);
                for (id, array) in again.arrays_by_id() {
                    let extents = replay::extents(&again, id, sizes);
                    let inside = |cell: &[i64]| cell.iter().zip(&extents).all(|(at, &end)| (0..end).contains(at));
                    assert!(actual.written(id).all(inside), "{} with {sizes}: `{}` is short", again.name, array.name);
                }
                compared += 1;
            }
        }
    }
    assert!(compared > 0);
}
