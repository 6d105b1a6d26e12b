//! The stages into which a loop can be split: the cycles of its dependences, in as few groups as keep the free ones free.

use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::isl::{Dim, Result};
use crate::schedule::cost::{Model, Vectorized};
use crate::scop::tree::{self, Loop};
use crate::scop::{ReferenceId, StatementId};

/// The most pairs of references or statements that are compared.
const MAX_PAIRS: usize = 2_000;

/// The statements of each stage, if there are several stages and one is free.
pub(super) fn of(model: &Model, looped: &Loop) -> Result<Option<Vec<Vec<StatementId>>>> {
    let Some(graph) = dependences(model, looped)? else { return Ok(None) };
    let is_free = |statements: &[StatementId]| {
        let is_forward = || model.vectorized(looped.source(), statements.to_vec()) == Vectorized::Forward;
        model.freedom.among(looped.source(), statements.to_vec()).is_some() || looped.is_innermost() && is_forward()
    };
    let mut cycles = tarjan_scc(&graph);
    cycles.sort_by_key(|cycle| cycle.iter().min().copied());
    let cycles: Vec<_> = cycles.into_iter().map(|cycle| (is_free(&members(&graph, &cycle)), cycle)).collect();
    // Free parts seldom keep each other from being free, and to ask that at each step takes quadratic time.
    let mut stages = grouped(&graph, cycles.clone(), &|_| true);
    if stages.iter().any(|(free, stage)| *free && !is_free(stage)) {
        if graph.node_count().pow(2) / 4 > MAX_PAIRS {
            return Ok(None);
        }
        stages = grouped(&graph, cycles, &is_free);
    }
    let applies = stages.len() > 1 && stages.iter().any(|stage| stage.0);
    Ok(applies.then(|| stages.into_iter().map(|stage| stage.1).collect()))
}

fn members(graph: &DiGraph<StatementId, ()>, cycle: &[NodeIndex]) -> Vec<StatementId> {
    cycle.iter().map(|&node| graph[node]).collect()
}

/// Groups the cycles of `graph` into few stages, each with whether its cycles are free. Free cycles share a stage if
/// `stays_free` accepts their statements together.
fn grouped(
    graph: &DiGraph<StatementId, ()>,
    mut waiting: Vec<(bool, Vec<NodeIndex>)>,
    stays_free: &dyn Fn(&[StatementId]) -> bool,
) -> Vec<(bool, Vec<StatementId>)> {
    let (mut done, mut stages) = (vec![false; graph.node_count()], Vec::<(bool, Vec<StatementId>)>::new());
    while !waiting.is_empty() {
        let is_ready = |cycle: &[NodeIndex]| {
            let mut sources = cycle.iter().flat_map(|&node| graph.neighbors_directed(node, petgraph::Incoming));
            sources.all(|source| done[source.index()] || cycle.contains(&source))
        };
        // A stage takes all that it can, so that there are few.
        let joins = |(free, cycle): &(bool, Vec<NodeIndex>)| {
            stages.last().is_some_and(|last| {
                last.0 == *free
                    && is_ready(cycle)
                    && (!free || stays_free(&[&last.1[..], &members(graph, cycle)].concat()))
            })
        };
        let joining = waiting.iter().position(joins);
        let first_ready =
            |only_serial: bool| waiting.iter().position(|(free, cycle)| !(only_serial && *free) && is_ready(cycle));
        let next = joining.or_else(|| first_ready(stages.is_empty())).or_else(|| first_ready(false));
        let (free, cycle) = waiting.remove(next.expect("the components of a graph form no cycle"));
        stages.extend(joining.is_none().then(|| (free, Vec::new())));
        stages.last_mut().into_iter().for_each(|last| last.1.extend(members(graph, &cycle)));
        cycle.iter().for_each(|node| done[node.index()] = true);
    }
    stages
}

/// The statements in order, with an edge wherever the first must not come in a later stage than the second; `None` if
/// there are too many to compare.
fn dependences(model: &Model, looped: &Loop) -> Result<Option<DiGraph<StatementId, ()>>> {
    let (flow, nesting, statements) = (model.flow, &model.flow.nesting, looped.statements());
    let (depth, references) = (nesting.loops[looped.source()].depth, nesting.references_in(&statements));
    // Other arrays get new cells wherever a stage would overwrite what a later one needs.
    let mut in_place = flow.written(&references);
    in_place.retain(|&array, own| {
        let is_scattered = own.iter().any(|&id| !nesting.references[id].access_in(model.scop).dynamic.is_empty());
        let is_carried = |&id: &ReferenceId| flow.edges_into(id).any(|edge| edge.carried && edge.shared <= depth);
        let info = &model.scop[array];
        flow.sinks[array.0].is_none()
            || is_scattered
            || (info.rank() > 0 && (info.live_out || own.iter().any(is_carried)))
            || flow.escapes_are_certain(own, depth + 1) != Ok(true)
    });
    if statements.len().pow(2) / 100 + in_place.values().map(|own| own.len().pow(2)).sum::<usize>() > MAX_PAIRS {
        return Ok(None);
    }
    let mut graph = DiGraph::new();
    statements.iter().for_each(|&id| _ = graph.add_node(id));
    let node = |id: StatementId| statements.iter().position(|&other| other == id).map(NodeIndex::new);
    let mut order = |first: StatementId, second: StatementId| {
        node(first).zip(node(second)).map(|(first, second)| graph.update_edge(first, second, ()));
    };
    let statement = |id: ReferenceId| nesting.references[id].statement;
    for &read in &references {
        for edge in flow.edges_into(read).filter(|edge| edge.stays_within(depth)) {
            order(statement(edge.source), statement(read));
            // Writes that one read cannot tell apart share their cells, and so must stay together.
            if !edge.certain {
                flow.edges_into(read).filter(|rival| rival.shared > depth).for_each(|rival| {
                    order(statement(rival.source), statement(edge.source));
                    order(statement(edge.source), statement(rival.source));
                });
            }
        }
    }
    for own in in_place.values() {
        for (&first, &second) in own.iter().flat_map(|first| own.iter().map(move |second| (first, second))) {
            if statement(first) != statement(second)
                && (nesting.writes(first) || nesting.writes(second))
                && precedes(model, first, second, depth)?
            {
                order(statement(first), statement(second));
            }
        }
    }
    // A loop that ends on its data is never split.
    for inner in tree::loops(&looped.body).into_iter().filter(|inner| inner.has_exit()).map(Loop::statements) {
        inner.iter().zip(inner.iter().cycle().skip(1)).for_each(|(&first, &second)| order(first, second));
    }
    Ok(Some(graph))
}

/// Whether `first` touches a cell before `second` does, within one iteration of the outer `depth` loops.
fn precedes(model: &Model, first: ReferenceId, second: ReferenceId, depth: usize) -> Result<bool> {
    let nesting = &model.flow.nesting;
    let mut pairs =
        nesting.references[first].cells.then(&nesting.references[second].cells.reverse()).equate_first(depth);
    for level in depth..nesting.common_depth(first, second) {
        if !pairs.order_lt(Dim::In, level, Dim::Out, level).is_empty()? {
            return Ok(true);
        }
        pairs = pairs.equate(Dim::In, level, Dim::Out, level);
    }
    Ok(first < second && !pairs.is_empty()?)
}
