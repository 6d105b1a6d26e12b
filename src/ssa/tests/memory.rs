//! The numbering of memory SSA, and its walk.

use std::collections::BTreeSet;

use crate::arith::Type;
use crate::ssa::{Analyses, BlockId, Function, Op, Provenance, Terminator, ValueId};

/// Blocks with these targets, each of which loads and then, if it is among `storing`, stores.
fn graph(targets: &[&[usize]], storing: &[usize]) -> Analyses {
    let mut function = Function::default();
    let address = function.add_value(Op::External(Provenance::Unknown), Some(Type::Ptr));
    for (id, targets) in targets.iter().enumerate() {
        let block = function.add_block("");
        let value = function.append(block, Op::Load(address), Some(Type::I32));
        if storing.contains(&id) {
            function.append(block, Op::Store { address, value }, None);
        }
        let targets = targets.iter().copied().map(BlockId).collect();
        function[block].terminator = Terminator::Opaque { what: "switch".into(), operands: Vec::new(), targets };
    }
    Analyses::new(function)
}

fn load(ssa: &Analyses, block: usize) -> ValueId {
    ssa.function[BlockId(block)].instructions[0]
}

/// Each state, and the one that each block's load sees.
fn numbering(ssa: &Analyses) -> (Vec<String>, Vec<Option<usize>>) {
    let seen = (0..ssa.graph.size()).map(|block| ssa.memory.before(load(ssa, block)));
    (ssa.memory.accesses().iter().map(ToString::to_string).collect(), seen.collect())
}

#[test]
fn nested_loops_are_numbered_in_block_order() {
    // The inner loop, 1 and 2, is written before the header of the outer one, 4.
    let (states, seen) = numbering(&graph(&[&[4], &[2, 3], &[1], &[4], &[1, 5], &[]], &[2, 5]));
    assert_eq!(states, ["entry", "phi b2: m2, b4: m3", "after v4", "phi b0: m0, b3: m1", "after v8"]);
    assert_eq!(seen, [0, 1, 1, 1, 3, 3].map(Some));
}

#[test]
fn a_cycle_with_two_entries_has_a_phi_at_each() {
    let (states, seen) = numbering(&graph(&[&[2, 1], &[2], &[1, 3], &[]], &[1]));
    assert_eq!(states, ["entry", "phi b0: m0, b2: m3", "after v3", "phi b0: m0, b1: m2"]);
    assert_eq!(seen, [0, 1, 3, 3].map(Some));
}

#[test]
fn a_join_lists_each_reachable_predecessor_once_in_block_order() {
    let (states, seen) = numbering(&graph(&[&[5, 4, 3, 2, 6, 6], &[6], &[6], &[6], &[6], &[6], &[]], &[1, 2, 4, 5]));
    let phi = "phi b0: m0, b2: m1, b3: m0, b4: m2, b5: m3";
    assert_eq!(states, ["entry", "after v5", "after v8", "after v10", phi]);
    assert_eq!(seen, [Some(0), None, Some(0), Some(0), Some(0), Some(0), Some(4)]);
}

#[test]
fn the_walk_follows_back_edges_and_stops_at_the_border() {
    let ssa = graph(&[&[1], &[2, 3], &[1], &[]], &[0, 2, 3]);
    let store = |block: usize| ssa.function[BlockId(block)].instructions[1];
    let walk = |first: usize, culprit| {
        ssa.memory.clobber(load(&ssa, 1), |b| b.0 >= first, |s| s == culprit, &mut BTreeSet::new())
    };
    assert_eq!(walk(1, store(2)), Some(store(2)));
    assert_eq!(walk(0, store(0)), Some(store(0)));
    assert_eq!(walk(1, store(0)), None);
    assert_eq!(walk(0, store(3)), None);
}
