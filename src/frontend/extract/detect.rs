//! The maximal regions of a function.
//!
//! From any block, the nearest post-dominator in the same loop ends a *segment* with one entry and one exit. A run of
//! segments is tried as a whole; if that fails, its halves are, and what is inside a single segment that fails. Nests
//! on the two sides of a branch share no region, since what each assumes would multiply the cases of the other.

use std::collections::{BTreeMap, BTreeSet};

use super::area::{admit, between, line_of};
use super::{Candidate, Effort, Extracted, Stop, extract};
use crate::scop::{Remark, Semantics};
use crate::ssa::{Analyses, BlockId, Dominators, Graph, LoopId};

/// The blocks that all long segments together may cover, as a multiple of the function's.
const ALLOWANCE: usize = 24;
/// A segment is long from this many blocks on.
const LONG: usize = 128;

struct Segment {
    head: BlockId,
    exit: BlockId,
    /// Its outermost loops.
    loops: Vec<LoopId>,
}

struct Detector<'a> {
    ssa: &'a Analyses,
    semantics: Semantics,
    effort: Effort,
    allowance: usize,
    /// The length of the last segment that ended at each block.
    lengths: BTreeMap<BlockId, usize>,
    /// On the reversed graph, in which block 0 is the function's end and the others are numbered from 1.
    post_dominators: Dominators,
    /// The blocks whose branch chooses between loops.
    forks: Vec<BlockId>,
    /// The blocks whose terminators have been tried as the start of a segment, or are in a region.
    done: Vec<bool>,
    regions: Vec<Extracted>,
    /// Why the smallest segment around each loop failed.
    causes: BTreeMap<LoopId, Remark>,
}

/// The maximal regions of a function in which every value has a host name, in order, and a remark for each loop
/// that is in none.
pub fn detect(ssa: &Analyses, semantics: Semantics, effort: Effort) -> (Vec<Extracted>, Vec<Remark>) {
    let order = ssa.loops.order();
    if order.iter().all(|&block| ssa.loops.innermost(block).is_none()) {
        return (Vec::new(), Vec::new());
    }
    let mut reversed = vec![Vec::new(); ssa.graph.size() + 1];
    for &block in order {
        let targets = ssa.successors(block);
        let sources = targets.iter().map(|target| target.0 + 1).chain(targets.is_empty().then_some(0));
        sources.for_each(|source| reversed[source].push(BlockId(block.0 + 1)));
    }
    let (post_dominators, done) = (Dominators::new(&Graph::of(reversed)), vec![false; ssa.graph.size()]);
    let (allowance, regions, causes) = (ALLOWANCE * order.len(), Vec::new(), BTreeMap::new());
    let forks = forks(ssa, &post_dominators);
    let mut detector = Detector {
        ssa,
        semantics,
        effort,
        allowance,
        lengths: BTreeMap::new(),
        forks,
        post_dominators,
        done,
        regions,
        causes,
    };
    for &block in order {
        let run = detector.run_from(block);
        detector.cover(&run);
    }
    let Detector { mut regions, causes, .. } = detector;
    regions.sort_by_key(|region| ssa.loops.position(region.head));
    let mut covered = vec![false; ssa.graph.size()];
    regions.iter().flat_map(|region| &region.blocks).for_each(|block| covered[block.0] = true);
    let left = order.iter().filter(|block| !covered[block.0]).filter_map(|&block| ssa.loops.headed_by(block));
    (regions, left.map(|id| remark(ssa, id, causes.get(&id))).collect())
}

/// The branches that have a loop on each side, after a block at which a region could start.
fn forks(ssa: &Analyses, post_dominators: &Dominators) -> Vec<BlockId> {
    // Each block that dominates a loop, with the loop around that one.
    let mut leading = BTreeSet::new();
    for id in ssa.loops.order().iter().filter_map(|&block| ssa.loops.headed_by(block)) {
        let above = std::iter::successors(Some(ssa.loops[id].header), |&block| ssa.dominators.parent(block));
        above.take_while(|&block| leading.insert((block, ssa.loops[id].parent))).for_each(drop);
    }
    let is_fork = |&block: &BlockId| {
        let has_loop = |side: BlockId| {
            ssa.dominators.parent(side) == Some(block)
                && ssa.loops.headed_by(side).is_none()
                && post_dominators.parent(BlockId(block.0 + 1)) != Some(BlockId(side.0 + 1))
                && leading.contains(&(side, ssa.loops.innermost(block)))
        };
        ssa.branch(block).is_some_and(|(_, then, otherwise)| has_loop(then) && has_loop(otherwise))
    };
    ssa.loops.order().iter().copied().filter(is_fork).collect()
}

fn remark(ssa: &Analyses, id: LoopId, cause: Option<&Remark>) -> Remark {
    let header = ssa.loops[id].header;
    let inside = ssa.loops.blocks(id).iter().find_map(|&block| admit(ssa, block).err());
    let cause = if let Some(Stop::Refused(cause)) = &inside { Some(cause) } else { cause };
    let message = cause.map_or("it has no single entry and exit", |cause| &cause.message);
    let line = cause.and_then(|cause| cause.line).or_else(|| line_of(ssa, header));
    Remark::at(line, format!("the loop at `{}` is left alone: {message}", ssa.function[header].name))
}

impl Detector<'_> {
    /// The segments that follow each other from a block on, with nothing between them that a region cannot hold.
    fn run_from(&mut self, mut head: BlockId) -> Vec<Segment> {
        let (ssa, mut run) = (self.ssa, Vec::new());
        while let Some(segment) = self.segment(head) {
            let (start, exit) = (head, segment.exit);
            run.push(segment);
            let enclosed = ssa.dominators.dominates(start, exit) && ssa.loops.headed_by(exit).is_none();
            if !enclosed || admit(ssa, exit).is_err() {
                break;
            }
            head = exit;
        }
        run
    }

    fn segment(&mut self, head: BlockId) -> Option<Segment> {
        let ssa = self.ssa;
        if std::mem::replace(&mut self.done[head.0], true) {
            return None;
        }
        let after = |block: &BlockId| self.post_dominators.parent(BlockId(block.0 + 1))?.0.checked_sub(1).map(BlockId);
        let level = ssa.loops.innermost(head);
        let outside = |block: &BlockId| ssa.loops.innermost(*block).is_none_or(|id| ssa.loops.contains(id, head));
        let exit = std::iter::successors(after(&head), after)
            .find(outside)
            .filter(|&exit| ssa.loops.innermost(exit) == level)?;
        let is_inside = |&fork: &BlockId| {
            let is_later = exit != head && ssa.dominators.dominates(head, exit) && ssa.dominators.dominates(exit, fork);
            ssa.loops.innermost(fork) == level && ssa.dominators.dominates(head, fork) && !is_later
        };
        if self.forks.iter().any(is_inside) {
            return None;
        }
        // Early returns nest segments that share their exit. One that is reached here is inside one that failed.
        let length = ssa.dominators.descendants(head)
            - if ssa.dominators.dominates(head, exit) && exit != head { ssa.dominators.descendants(exit) } else { 0 };
        if length >= LONG {
            let halved = self.lengths.get(&exit).is_none_or(|&last| length <= last / 2);
            self.allowance = self.allowance.checked_sub(length).filter(|_| halved)?;
            self.lengths.insert(exit, length);
        }
        let entered: Vec<_> = ssa.successors(head).into_iter().filter_map(|next| ssa.loops.headed_by(next)).collect();
        match between(ssa, head, exit) {
            Ok(blocks) => {
                let loops = blocks.iter().filter_map(|&block| ssa.loops.headed_by(block));
                let loops = loops.filter(|&id| ssa.loops[id].parent == level).collect();
                Some(Segment { head, exit, loops })
            }
            Err(Stop::Refused(cause)) => {
                self.causes.extend(entered.into_iter().filter(|&id| Some(id) != level).map(|id| (id, cause.clone())));
                None
            }
            Err(Stop::Moving(_)) => None,
        }
    }

    fn cover(&mut self, run: &[Segment]) {
        let looping: Vec<_> = (0..run.len()).filter(|&position| !run[position].loops.is_empty()).collect();
        let (Some(&first), Some(&last)) = (looping.first(), looping.last()) else { return };

        let candidate = Candidate::in_ir(run[first].head, run[last].exit, &|_| true, self.semantics);
        match extract(self.ssa, &candidate, self.effort) {
            Ok(region) => {
                region.blocks.iter().for_each(|block| self.done[block.0] = true);
                self.regions.push(region);
            }
            Err(cause) if first == last => self.causes.extend(run[first].loops.iter().map(|&id| (id, cause.clone()))),
            Err(_) => {
                let (earlier, later) = run.split_at(looping[looping.len() / 2]);
                self.cover(earlier);
                self.cover(later);
            }
        }
    }
}
