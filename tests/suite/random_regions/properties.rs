//! The passes and the prover against brute force.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use scop_expand::check::{Fault, Options, Sizes, prove};
use scop_expand::scop::{AccessKind, ArrayId, Role, Scop};

use super::generate::Family::{self, Bare, Reusing, Tangled};
use super::mutate::mutant;
use super::replay::{self, Cell, Event, Source};
use super::{Case, cases};
use crate::support::files;

const FAMILIES: [Family; 3] = [Tangled, Reusing, Bare];

/// Those of `values` that the context allows.
fn allowed(scop: &Scop, values: &[[i64; 2]]) -> Vec<Sizes> {
    let sizes = values.iter().map(|values| replay::sizes(scop, values));
    sizes.filter(|sizes| sizes.to_set().is_subset(&scop.context).unwrap()).collect()
}

#[test]
fn results_are_proved_and_replay_alike() {
    let examples = files("examples/regions", "ron").into_iter().map(|path| std::fs::read_to_string(path).unwrap());
    let examples = examples.map(|text| Case::parse(text.replace("10000", "4")));
    let mut reads = 0;
    for case in examples.chain(cases(&FAMILIES, 24)) {
        for optimize in [false, true] {
            let (result, name) = (case.result(optimize), &case.scop.name);
            assert_eq!(prove(&case.scop, &result, Options::default().budget), Ok(None), "{name}, -O {optimize}");
            for sizes in allowed(&result, &[[0, 0], [1, 1], [2, 4], [4, 3]]) {
                let replayed = replay::compare(&case.scop, &result, &sizes);
                reads += replayed.unwrap_or_else(|fault| panic!("{name}, -O {optimize}, with {sizes}: {fault}"));
            }
        }
    }
    assert!(reads > 1_000);
}

/// A changed result that is proved must replay alike, and a counterexample must be one.
#[test]
fn the_prover_agrees_with_the_replay_on_mutants() {
    let (mut rng, mut proved, mut faults) = (Rng::new(), 0, Vec::new());
    for (case, seed) in cases(&FAMILIES, 24).zip(crate::support::seeds(24)) {
        rng.seed(seed);
        let (original, result) = (&case.scop, case.result(seed % 2 == 0));
        let mutants: Vec<_> = (0..8).filter_map(|_| mutant(&result, original.arrays.len(), &mut rng)).collect();
        for mutant in mutants {
            match prove(original, &mutant, Options::default().budget) {
                Ok(None) => {
                    for sizes in allowed(&mutant, &[[1, 1], [4, 3]]) {
                        let replayed = replay::compare(original, &mutant, &sizes);
                        assert!(replayed.is_ok(), "{} with {sizes} was proved: {replayed:?}", original.name);
                    }
                    proved += 1;
                }
                Ok(Some(reason)) => println!("{}: {reason}", original.name),
                Err(counterexample) => {
                    let replayed = replay::compare(original, &mutant, &counterexample.sizes);
                    assert!(replayed.is_err(), "{}: a false alarm {counterexample}", original.name);
                    faults.push(counterexample.fault);
                }
            }
        }
    }
    println!("{proved} mutants were proved, and {} refuted", faults.len());
    let kinds = [Fault::OutOfBounds, Fault::Race, Fault::WrongSource, Fault::WrongFinalValue];
    assert!(proved > 0 && kinds.iter().all(|kind| faults.contains(kind)));
}

/// For each array, whether every access to it touches one known cell for certain.
fn exact_arrays(scop: &Scop) -> Vec<bool> {
    let mut exact = vec![true; scop.arrays.len()];
    for (statement, access) in scop.statements.iter().flat_map(|s| s.accesses.iter().map(move |access| (s, access))) {
        for piece in &access.pieces {
            let is_function = piece.relation.is_function_on(&statement.domain).unwrap();
            exact[piece.array.0] &= access.kind != AccessKind::MayWrite && access.dynamic.is_empty() && is_function;
        }
    }
    exact
}

#[test]
fn exact_arrays_become_single_assignment() {
    let mut writes = 0;
    for case in cases(&FAMILIES, 24) {
        let (result, exact) = (case.result(false), exact_arrays(&case.scop));
        for sizes in allowed(&result, &[[4, 3]]) {
            let mut used = BTreeSet::new();
            let instances = replay::instances(&result, &sizes);
            for instance in instances.iter().filter(|each| result.statements[each.statement].role != Role::CopyOut) {
                for touch in &instance.touches {
                    let is_fresh = used.insert((touch.array, &touch.cell));
                    if touch.kind.writes() && exact[result[touch.array].expands.unwrap_or(touch.array).0] {
                        assert!(is_fresh, "{}: {touch:?} reuses a cell", result.name);
                        writes += 1;
                    }
                }
            }
        }
    }
    assert!(writes > 100);
}

/// For each write event that touches one cell, that cell.
fn written_cells(scop: &Scop, sizes: &Sizes) -> BTreeMap<Event, Cell> {
    let mut cells = BTreeMap::<Event, Vec<Cell>>::new();
    for instance in replay::instances(scop, sizes) {
        let name = scop.statements[instance.statement].name();
        for touch in instance.touches.into_iter().filter(|touch| touch.kind.writes()) {
            let event = (name.clone(), instance.coordinates.clone(), touch.access);
            cells.entry(event).or_default().push((touch.array, touch.cell));
        }
    }
    cells.into_iter().filter(|(_, cells)| cells.len() == 1).map(|(event, mut cells)| (event, cells.remove(0))).collect()
}

/// For each write, the least write that it must share a cell with, because a chain of reads may see both.
fn finest_groups(scop: &Scop, sizes: &Sizes) -> BTreeMap<Source, Source> {
    let replay = replay::replay(scop, scop, &replay::instances(scop, sizes));
    let mut leaders = BTreeMap::<Source, Source>::new();
    for history in replay.reads.values().flatten().chain(replay.live.values()) {
        let joined: BTreeSet<_> =
            history.iter().map(|s| leaders.entry(s.clone()).or_insert(s.clone()).clone()).collect();
        let least = joined.first().unwrap();
        leaders.values_mut().filter(|leader| joined.contains(leader)).for_each(|leader| *leader = least.clone());
    }
    leaders
}

/// Sharing more cells than brute force does is safe, so it need only be rare.
#[test]
fn groups_are_as_fine_as_brute_force_finds() {
    let (mut finest, mut coarser) = (0, Vec::new());
    for case in cases(&[Bare], 60) {
        let (original, exact) = (&case.scop, exact_arrays(&case.scop));
        let Some(sizes) = allowed(original, &[[4, 3]]).pop().filter(|_| exact.contains(&false)) else { continue };
        let (before, after) = (written_cells(original, &sizes), written_cells(&case.result(false), &sizes));
        let leaders = finest_groups(original, &sizes);
        // For each inexact array and each of its new cells, the groups that write there.
        let mut groups = BTreeMap::<ArrayId, BTreeMap<&Cell, BTreeSet<Source>>>::new();
        for (event, (array, _)) in before.iter().filter(|(_, (array, _))| !exact[array.0]) {
            let write = Source::Write(event.clone());
            if let Some(cell) = after.get(event) {
                let leader = leaders.get(&write).cloned().unwrap_or(write);
                groups.entry(*array).or_default().entry(cell).or_default().insert(leader);
            }
        }
        for (array, cells) in groups {
            match cells.values().all(|groups| groups.len() == 1) {
                true => finest += 1,
                false => coarser.push(format!("{}.{}", original.name, original[array].name)),
            }
        }
    }
    println!("{finest} inexact arrays have the finest groups, and {} do not: {coarser:?}", coarser.len());
    assert!(finest > coarser.len());
}
