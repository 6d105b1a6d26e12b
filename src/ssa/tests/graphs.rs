//! Dominators, loops and phi placement against their definitions.

use std::collections::BTreeSet;

use crate::ssa::{Analyses, BlockId, Dominators, Function, Graph, Op};

use super::machine::{Event, run};
use super::programs::{nested, tangled};

fn reachable(graph: &Graph, from: BlockId, avoiding: BlockId) -> BTreeSet<BlockId> {
    let (mut seen, mut work) = (BTreeSet::new(), vec![from]);
    while let Some(block) = work.pop() {
        if block != avoiding && seen.insert(block) {
            work.extend(graph.successors(block));
        }
    }
    seen
}

#[test]
fn dominators_and_frontiers_match_their_definitions() {
    let mut joins = 0;
    for seed in 0..300 {
        let graph = Graph::new(&tangled(seed));
        let tree = Dominators::new(&graph);
        let frontier = |above| {
            let borders = |&join: &BlockId| graph.predecessors(join).iter().any(|&from| tree.dominates(above, from));
            let all = graph.order().iter().copied().filter(borders);
            all.filter(|&join| join == above || !tree.dominates(above, join)).collect::<Vec<_>>()
        };
        for &above in graph.order() {
            let free = reachable(&graph, BlockId(0), above);
            graph
                .order()
                .iter()
                .for_each(|below| assert_eq!(tree.dominates(above, *below), !free.contains(below), "{seed}"));
            let mut iterated = BTreeSet::from_iter(frontier(above));
            for _ in graph.order() {
                iterated.extend(iterated.clone().into_iter().flat_map(frontier));
            }
            assert_eq!(tree.iterated_frontier([above]), iterated, "{seed}");
            joins += iterated.len();
        }
    }
    assert!(joins > 1000, "{joins}");
}

#[test]
fn a_loop_is_what_reaches_a_latch_without_its_header() {
    let mut count = 0;
    for ssa in (0..200).flat_map(|seed| [tangled(seed), nested(seed)]).map(Analyses::new) {
        for id in ssa.graph.order().iter().filter_map(|&block| ssa.loops.headed_by(block)) {
            let looped = &ssa.loops[id];
            let returns = |&block: &BlockId| {
                let onward = reachable(&ssa.graph, block, looped.header);
                block == looped.header || looped.latches.iter().any(|latch| onward.contains(latch))
            };
            let expected: BTreeSet<_> = ssa.graph.order().iter().copied().filter(returns).collect();
            assert_eq!(BTreeSet::from_iter(ssa.loops.blocks(id).iter().copied()), expected, "{}", ssa.dump());
            count += 1;
        }
    }
    assert!(count > 500, "{count}");
}

#[test]
fn promotion_keeps_every_result_and_numbers_phis_in_block_order() {
    let trace = |function: &Function, seed| {
        let mut results = Vec::new();
        run(function, seed, |event, values| {
            results.extend(if let Event::Ran(_, value) = event { values[value.0] } else { None })
        });
        results
    };
    let mut count = 0;
    for (seed, function) in (0..200).flat_map(|seed| [(seed, tangled(seed)), (seed, nested(seed))]) {
        let (expected, ssa) = (trace(&function, seed), Analyses::new(function));
        assert_eq!(trace(&ssa.function, seed), expected, "{}", ssa.dump());
        let mut instructions = ssa.graph.order().iter().flat_map(|&block| &ssa.function[block].instructions);
        assert!(!instructions.any(|&value| matches!(ssa.function[value].op, Op::Get(_))));
        let phis: Vec<_> = (0..ssa.graph.size()).flat_map(|block| ssa.phis(BlockId(block))).map(|phi| phi.0).collect();
        assert!(phis.is_sorted(), "{}", ssa.dump());
        count += phis.len();
    }
    assert!(count > 1000, "{count}");
}
