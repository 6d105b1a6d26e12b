//! Splitting a loop that carries values into free and serial stages, block by block.
//!
//! In `for i { r = next_random(); t = costly(r); sum += t; }` only the first and the last statement wait for earlier
//! iterations. So each block of iterations runs as three loops: a serial head, a free middle that can have lanes and
//! threads, and a serial tail. Every statement still sees its operands in the original order, so sums, minima with their
//! positions and scatters stay exact. Contraction keeps `r` and `t` for one block.

use std::collections::BTreeSet;

use crate::arith::Math;
use crate::dataflow::{Carried, Edge};
use crate::schedule::cost::Model;
use crate::schedule::planner::{MARGIN, Planner};
use crate::scop::tree::{self, Loop, Node, Span};
use crate::scop::{LoopId, LoopKind, ReferenceId, StatementId};

/// The iterations of a block if it keeps one value for each, and if it keeps one for each iteration of an inner loop
/// too. Neither is a power of two, so that the rows of a buffer do not compete for the same sets of the cache.
const BLOCKS: [i64; 2] = [1280, 320];
/// The iterations of a block if no value flows from one iteration to another, so that the values between the stages can
/// stay in registers.
const SHORT_BLOCK: i64 = 64;
/// The iterations of a block if threads share the stages of an innermost loop. It must hold enough work for a team.
const SHARED_BLOCK: i64 = 51_200;
/// The least cycles of an iteration for which sharing its stages outweighs moving its values through the outer caches.
const SHARED_WORK: f64 = 10.0;

pub(super) fn in_blocks(planner: &Planner, looped: &Loop, threads: bool) -> Vec<Vec<Node>> {
    let (model, source) = (planner.model, looped.source());
    let is_whole = looped.statements().len() == model.flow.nesting.loops[source].statements.len();
    if !is_whole || looped.has_exit() || model.freedom.private(looped).is_some() {
        return Vec::new();
    }
    let Ok(Some(stages)) = super::stages::of(model, looped) else { return Vec::new() };
    let sets_errno = |stage: &&Vec<StatementId>| {
        stage.iter().flat_map(|&id| model.scop.statements[id].calls()).any(Math::may_set_errno)
    };
    let reorders_calls = model.freedom.keeps_call_order && stages.iter().filter(sets_errno).count() > 1;
    if reorders_calls || hands_on_planes(model, looped, &stages) {
        return Vec::new();
    }
    let node = Node::from(looped.clone());
    let parts: Vec<_> =
        stages.iter().filter_map(|stage| node.filtered(&|id| stage.contains(&id).then_some(id))).collect();

    let plan = |threads| staged(planner, looped, &parts, threads);
    // One block of an innermost loop is too little work for a team, unless it is made too large for the first cache.
    let is_costly = || model.typical(&[looped.clone().into()]) >= SHARED_WORK * model.trips(source).typical();
    let choices =
        BTreeSet::from_iter(if looped.is_innermost() { [false, threads && is_costly()] } else { [threads; 2] });
    let least = model.typical(&[planner.in_place(looped, threads).into()]);
    // The cost function does not see all that the buffers between the stages cost.
    choices.into_iter().filter_map(plan).filter(|split| model.typical(split) * MARGIN < least).collect()
}

/// The loop with its `parts` as stages, each in its best form.
fn staged(planner: &Planner, looped: &Loop, parts: &[Node], threads: bool) -> Option<Vec<Node>> {
    let (model, source) = (planner.model, looped.source());
    let mut body = planner.best(parts, threads);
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
    // A serial stage that loops on data may take any time, and then the others only add their buffers to it.
    let is_unknown = |stage: &Node| {
        let loops = tree::loops(std::slice::from_ref(stage));
        loops.iter().any(|it| it.has_exit()) && loops.iter().all(|it| !it.kind.is_parallel())
    };
    if body.iter().any(is_unknown) {
        return None;
    }
    let splits_inner_loop = tree::loops(parts).len() > parts.len() + tree::loops(&looped.body).len();
    let is_short = looped.is_innermost()
        && matches!(
            model.flow.carried(source, &model.flow.nesting.references_in(&looped.statements())),
            Ok(Carried::Order(_) | Carried::Reuse(_))
        );
    let size = if looped.is_innermost() && threads {
        SHARED_BLOCK
    } else if is_short {
        SHORT_BLOCK
    } else {
        BLOCKS[usize::from(splits_inner_loop)]
    };
    // A loop that already runs over one block needs no smaller ones.
    let is_block = model.profile.trips[&source].is_block && !looped.is_innermost();
    if is_block { Some(body) } else { blocks(looped, body, size) }
}

/// Whether a scalar passes from one stage to another inside two inner loops of unknown length. A cell for each of their
/// iterations would fit no cache.
fn hands_on_planes(model: &Model, looped: &Loop, stages: &[Vec<StatementId>]) -> bool {
    let (nesting, depth) = (&model.flow.nesting, model.flow.nesting.loops[looped.source()].depth);
    let stage = |id: ReferenceId| stages.iter().position(|stage| stage.contains(&nesting.references[id].statement));
    let is_long = |id: &&LoopId| model.profile.trips[*id].bound.is_none() && !model.profile.trips[*id].is_block;
    nesting.references_in(&looped.statements()).into_iter().any(|read| {
        let crosses = |edge: &Edge| {
            edge.shared > depth + 2
                && nesting.around(read)[depth + 1..edge.shared].iter().filter(is_long).count() > 1
                && stage(edge.source) != stage(read)
        };
        model.scop[nesting.references[read].array].rank() == 0 && model.flow.edges_into(read).any(crosses)
    })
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

/// Applies [`in_blocks`] only to an innermost loop, where contraction has the most ways to find storage.
pub(super) fn innermost(planner: &Planner, looped: &Loop, threads: bool) -> Vec<Vec<Node>> {
    if looped.is_innermost() { in_blocks(planner, looped, threads) } else { Vec::new() }
}
