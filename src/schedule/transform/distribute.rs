//! Splitting a loop that carries values into free and serial stages, block by block.
//!
//! In `for i { r = next_random(); t = costly(r); sum += t; }` only the first and the last statement wait for earlier
//! iterations. So each block of iterations runs as three loops: a serial head, a free middle that can have lanes and
//! threads, and a serial tail. Every statement still sees its operands in the original order, so sums, minima with their
//! positions and scatters stay exact. Contraction keeps `r` and `t` for one block.

use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::dataflow::Carried;
use crate::isl::{Dim, Result};
use crate::schedule::cost::{Model, Vectorized};
use crate::schedule::planner::{MARGIN, Planner};
use crate::scop::tree::{self, Loop, Node, Span};
use crate::scop::{LoopKind, ReferenceId, StatementId};

/// The iterations of a block if it keeps one value for each, and if it keeps one for each iteration of an inner loop
/// too. Neither is a power of two, so that the rows of a buffer do not compete for the same sets of the cache.
const BLOCKS: [i64; 2] = [1280, 320];
/// The same if no value flows from one iteration to another, and so the values between the stages can stay in registers.
const SHORT_BLOCK: i64 = 64;
/// The pairs of references that are compared to find the stages.
const MAX_PAIRS: usize = 2_000;

pub(super) fn in_blocks(planner: &Planner, looped: &Loop, threads: bool) -> Vec<Vec<Node>> {
    let (model, source) = (planner.model, looped.source());
    let is_whole = looped.statements().len() == model.flow.nesting.loops[source].statements.len();
    if !is_whole || looped.has_exit() || model.freedom.private(looped).is_some() {
        return Vec::new();
    }
    let Ok(Some(stages)) = stages(model, looped) else { return Vec::new() };
    let node = Node::from(looped.clone());
    let parts: Vec<_> =
        stages.iter().filter_map(|stage| node.filtered(&|id| stage.contains(&id).then_some(id))).collect();
    let splits_inner_loop = tree::loops(&parts).len() > parts.len() + tree::loops(&looped.body).len();
    // One block of an innermost loop is too little work for a team.
    let mut body = planner.best(&parts, threads && !looped.is_innermost());
    // A stage that is marked as lanes gets masks and a constant length, whatever its compiler would make of it.
    for stage in &mut body {
        let plain = stage.as_loop().filter(|it| it.kind == LoopKind::Serial && it.counter.span == Span::Whole);
        let lanes = plain.and_then(|plain| super::lanes::innermost(planner, plain, false).pop());
        if let Some(mut lanes) =
            lanes.filter(|lanes| model.typical(lanes) <= model.typical(std::slice::from_ref(stage)))
        {
            *stage = lanes.remove(0);
        }
    }
    let is_short = looped.is_innermost()
        && matches!(
            model.flow.carried(source, &model.flow.nesting.references_in(&looped.statements())),
            Ok(Carried::Order(_) | Carried::Reuse(_))
        );
    let size = if is_short { SHORT_BLOCK } else { BLOCKS[usize::from(splits_inner_loop)] };
    // A loop that already runs over one block needs no smaller ones.
    let is_block = model.profile.trips[&source].is_block && !looped.is_innermost();
    let Some(split) = (if is_block { Some(body) } else { blocks(looped, body, size) }) else {
        return Vec::new();
    };
    // The cost function does not see all that the buffers between the stages cost.
    let pays = model.typical(&split) * MARGIN < model.typical(&[planner.in_place(looped, threads).into()]);
    Vec::from_iter(pays.then_some(split))
}

/// The planned `stages` of a loop, each over one block of its iterations.
fn blocks(looped: &Loop, mut stages: Vec<Node>, wanted: i64) -> Option<Vec<Node>> {
    let fits = |block: &i64| {
        let divides = |it: &&Loop| match it.counter.span {
            Span::Strips(width) if it.source() == looped.source() => block % width == 0,
            _ => true,
        };
        tree::loops(&stages).iter().all(divides)
    };
    let block = Some(wanted).filter(fits).unwrap_or(BLOCKS[0]);
    for stage in &mut stages {
        match stage {
            Node::Loop(stage) if stage.counter.span == Span::Whole => stage.counter.span = Span::Strip(block),
            Node::Loop(stage) if matches!(stage.counter.span, Span::Strips(width) if block % width == 0) => {}
            _ => return None,
        }
    }
    Some(vec![looped.over(Span::Strips(block), LoopKind::Serial, stages).into()])
}

/// The same for an innermost loop alone, where contraction has the most ways to find storage.
pub(super) fn innermost(planner: &Planner, looped: &Loop, threads: bool) -> Vec<Vec<Node>> {
    if looped.is_innermost() { in_blocks(planner, looped, threads) } else { Vec::new() }
}

/// The statements of each stage, if there are several stages and one is free.
fn stages(model: &Model, looped: &Loop) -> Result<Option<Vec<Vec<StatementId>>>> {
    let Some(graph) = dependences(model, looped)? else { return Ok(None) };
    let is_free = |statements: &[StatementId]| {
        let is_forward = || model.vectorized(looped.source(), statements.to_vec()) == Vectorized::Forward;
        model.freedom.among(looped.source(), statements.to_vec()).is_some() || looped.is_innermost() && is_forward()
    };
    let mut cycles = tarjan_scc(&graph);
    cycles.sort_by_key(|cycle| cycle.iter().min().copied());
    let members = |cycle: &[NodeIndex]| cycle.iter().map(|&node| graph[node]).collect::<Vec<_>>();
    let mut waiting: Vec<_> = cycles.into_iter().map(|cycle| (is_free(&members(&cycle)), cycle)).collect();
    let (mut done, mut stages) = (vec![false; graph.node_count()], Vec::<(bool, Vec<StatementId>)>::new());
    while !waiting.is_empty() {
        let is_ready = |cycle: &[NodeIndex]| {
            let mut sources = cycle.iter().flat_map(|&node| graph.neighbors_directed(node, petgraph::Incoming));
            sources.all(|source| done[source.index()] || cycle.contains(&source))
        };
        // A stage takes all that it can, so that there are few.
        let joins = |(free, cycle): &(bool, Vec<NodeIndex>)| {
            stages.last().is_some_and(|last| {
                last.0 == *free && is_ready(cycle) && (!free || is_free(&[&last.1[..], &members(cycle)].concat()))
            })
        };
        let joining = waiting.iter().position(joins);
        let first_ready =
            |only_serial: bool| waiting.iter().position(|(free, cycle)| !(only_serial && *free) && is_ready(cycle));
        let next = joining.or_else(|| first_ready(stages.is_empty())).or_else(|| first_ready(false));
        let (free, cycle) = waiting.remove(next.expect("the components of a graph form no cycle"));
        stages.extend(joining.is_none().then(|| (free, Vec::new())));
        stages.last_mut().into_iter().for_each(|last| last.1.extend(members(&cycle)));
        cycle.iter().for_each(|node| done[node.index()] = true);
    }
    let applies = stages.len() > 1 && stages.iter().any(|stage| stage.0);
    Ok(applies.then(|| stages.into_iter().map(|stage| stage.1).collect()))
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
    if statements.len().pow(2) / 4 + in_place.values().map(|own| own.len().pow(2)).sum::<usize>() > MAX_PAIRS {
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
        for edge in flow.edges_into(read).filter(|edge| edge.shared + usize::from(edge.carried) > depth) {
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
