//! The sparse propagator on webs of phis.

use std::collections::BTreeSet;

use crate::ssa::{Analyses, BlockId, ConstantPropagation, Function, Known, Lattice, Op, Terminator, ValueId};

use super::machine::{Event, run};
use super::programs::tangled;

/// Evaluates everything again and again, until nothing changes.
fn dense(function: &Function) -> (Vec<Known>, BTreeSet<(BlockId, BlockId)>) {
    let lattice = ConstantPropagation;
    let start = |value: &crate::ssa::Value| match value.op {
        Op::Constant(constant) => Known::Constant(constant),
        Op::Undefined | Op::External(_) => Known::Varying,
        _ => Known::Never,
    };
    let (mut facts, mut edges): (Vec<_>, BTreeSet<_>) = (function.values.iter().map(start).collect(), BTreeSet::new());
    loop {
        let before = (facts.clone(), edges.clone());
        for block in std::iter::once(BlockId(0)).chain(before.1.iter().map(|edge: &(BlockId, BlockId)| edge.1)) {
            for &value in &function[block].instructions {
                facts[value.0] = match &function[value].op {
                    Op::Phi(incoming) => (incoming.iter().filter(|edge| edges.contains(&(edge.0, block))))
                        .fold(Known::Never, |fact, edge| lattice.meet(&fact, &facts[edge.1.0])),
                    _ => lattice.transfer(&function[value], &facts),
                };
            }
            match function[block].terminator {
                Terminator::Jump(next) => edges.extend([(block, next)]),
                Terminator::Branch(condition, then, otherwise) => {
                    edges.extend(lattice.allows(&facts[condition.0], true).then_some((block, then)));
                    edges.extend(lattice.allows(&facts[condition.0], false).then_some((block, otherwise)));
                }
                _ => {}
            }
        }
        if before == (facts.clone(), edges.clone()) {
            return before;
        }
    }
}

#[test]
fn it_finds_the_same_fixed_point_as_plain_iteration() {
    let (mut constant_cycles, mut closed_edges) = (0, 0);
    for seed in 0..1000 {
        let ssa = Analyses::new(tangled(seed));
        let (facts, edges) = dense(&ssa.function);
        for (value, fact) in facts.iter().enumerate() {
            assert_eq!(ssa.constants[ValueId(value)], *fact, "v{value} of\n{}", ssa.dump());
        }
        for &block in ssa.graph.order() {
            for &next in ssa.graph.successors(block) {
                assert_eq!(ssa.constants.is_taken(block, next), edges.contains(&(block, next)), "{seed}");
                closed_edges += usize::from(ssa.constants.runs(block) && !edges.contains(&(block, next)));
            }
            let cyclic = ssa.phis(block).filter(|_| ssa.loops.headed_by(block).is_some());
            constant_cycles += cyclic.filter(|phi| ssa.constant(phi.0).is_some()).count();
        }
    }
    assert!(constant_cycles > 100 && closed_edges > 100, "{constant_cycles} {closed_edges}");
}

#[test]
fn what_it_finds_holds_when_the_function_runs() {
    let mut checked = 0;
    for seed in 0..300 {
        let ssa = Analyses::new(tangled(seed));
        run(&ssa.function, seed, |event, values| match event {
            Event::Edge(from, to) => assert!(ssa.constants.is_taken(from, to), "{seed}"),
            Event::Ran(_, value) if ssa.constants[value] == Known::Varying => {}
            Event::Ran(_, value) => {
                assert_eq!(ssa.constant(value), values[value.0], "{seed}");
                checked += 1;
            }
        });
    }
    assert!(checked > 10_000, "{checked}");
}
