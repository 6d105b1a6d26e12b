//! The walk through a loop, and the ways out of it.
//!
//! A loop that ends on data runs for all the iterations that it might have, under a flag (Benabderrahmane et al. 2010):
//!
//! ```text
//! for (k = 0; k < limit; k++) {        running = true;
//!   if (x > 4) break;                  for (k = 0; k < limit; k++) {
//!   x = x * x + c;                       if (running) { if (x > 4) running = false; }
//! }                                      if (running) { x = x * x + c; }
//!                                      }
//! ```

use std::rc::Rc;

use super::area::line_of;
use super::assume::Assume;
use super::control::{Flag, Item, State, Walk};
use super::iteration::Iterations;
use super::level::Level;
use super::{Result, refuse};
use crate::isl::{Dim, Set};
use crate::ssa::{BlockId, LoopId};

/// An exit of a loop that the iteration space does not describe.
pub(super) struct Departure {
    pub block: BlockId,
    /// The target in the loop, and the one after it.
    pub targets: [BlockId; 2],
    /// The flags that hold at the block, up to that of the outermost loop that it leaves.
    pub clears: Vec<usize>,
    /// Its [`Flag::Left`].
    pub raises: usize,
}

/// An empty unit at the start of a loop's body, for what later steps want to put there.
pub(super) struct Opening {
    pub block: BlockId,
    pub unit: usize,
    /// Whether the unit's guard is the loop's own [`Flag::Running`].
    pub ends_on_data: bool,
}

/// Empty units just before and after a loop that is directly inside an outermost one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Frame {
    pub outermost: LoopId,
    pub before: usize,
    pub after: usize,
}

/// The first iterations of a loop that ends on data, and whose header ends in an exact test.
pub(super) struct Start {
    pub all: Set,
    /// The first iterations that fail the test, so that the body does not run at all.
    pub empty: Set,
}

impl Walk<'_, '_> {
    /// Walks a loop, and returns the blocks that it is left for.
    pub fn looped(&mut self, id: LoopId, state: &State) -> Result<Vec<(BlockId, State)>> {
        let (ssa, (reach, within)) = (self.facts.area.ssa, state);
        let iterations = Iterations::of(self.facts, self.model, id, reach)?;
        let (mut guard, mut after, line) = (*within, Vec::new(), line_of(ssa, ssa.loops[id].header));
        let outermost = if let [axis] = &reach.axes[..] { axis.id } else { None };
        let opened = outermost.map(|outermost| (outermost, self.empty_unit(state, line)));
        if iterations.ends_on_data {
            self.note_start(id, &iterations);
            let always = (reach.clone(), None);
            let running = self.control.add_flag(Flag::Running { within: *within });
            self.open = false;
            self.push(&always, Item::Flag(running), line);
            for (from, to) in ssa.exits(id).into_iter().filter(|exit| !iterations.is_exact(exit.0)) {
                if !self.ways_out.contains_key(&from) {
                    let left = self.control.add_flag(Flag::Left { within: *within });
                    self.push(&always, Item::Raise(left, false), line);
                    self.ways_out.insert(from, (running, left));
                    after.push((to, (reach.with(reach.set.clone(), false), Some(left))));
                }
            }
            guard = Some(running);
        }
        self.path.last_mut().into_iter().for_each(|place| *place += 1);
        self.path.push(0);
        self.open = false;
        let level =
            Level::new(self.facts.area, Some(id), |block| iterations.tests.iter().any(|test| test.block == block));
        let exits = self.level(&level, (iterations.started.clone(), guard), Some(&iterations))?;
        self.path.pop();
        self.open = false;
        if let Some((outermost, before)) = opened {
            let after = self.empty_unit(state, line);
            self.control.frames.push(Frame { outermost, before, after });
        }
        if let &[(from, to)] = ssa.exits(id).as_slice() {
            if !iterations.ends_on_data {
                self.here = (from, None);
                let unit = self.push(state, Item::Exit(from, to), None);
                self.control.exits.insert(from, unit);
            }
            return Ok(vec![(to, state.clone())]);
        }
        let outside =
            |set: Set| reach.with(set.project_out(Dim::Out, reach.axes.len(), 1).coalesce(), !iterations.ends_on_data);
        Ok(exits.into_iter().map(|(to, set)| (to, (outside(set), guard))).chain(after).collect())
    }

    fn empty_unit(&mut self, state: &State, line: Option<u32>) -> usize {
        self.open = false;
        let unit = self.unit(state, line);
        self.open = false;
        unit
    }

    /// Records the [`Start`] of a loop that ends on data. The dimension of such a loop counts from 0.
    fn note_start(&mut self, id: LoopId, Iterations { started, tests, .. }: &Iterations) {
        let header = self.facts.area.ssa.loops[id].header;
        if let Some(test) = tests.iter().find(|test| test.block == header && test.exact) {
            let all = started.set.upper_bound(Dim::Out, started.axes.len() - 1, 0);
            self.control.starts.insert(header, Start { empty: all.subtract(&test.stays), all });
        }
    }

    /// Makes the loop's [`Opening`] if its body starts with `block`, which is after any exact test in the header.
    pub fn open_iteration(&mut self, iterations: &Iterations, block: BlockId, state: &State) {
        let ssa = self.facts.area.ssa;
        let Some(id) = ssa.loops.innermost(block).filter(|id| !self.control.openings.contains_key(id)) else { return };
        let (looped, ends_on_data) = (&ssa.loops[id], iterations.ends_on_data);
        let tests_first =
            !ends_on_data && iterations.is_exact(looped.header) && !looped.latches.contains(&looped.header);
        let is_first = match tests_first {
            true => ssa.graph.predecessors(block) == [looped.header],
            false => block == looped.header,
        };
        if is_first {
            self.here = (block, Some(0));
            let unit = self.empty_unit(state, line_of(ssa, looped.header));
            self.control.openings.insert(id, Opening { block, unit, ends_on_data });
        }
    }

    /// Ends a block that goes on to the first target or leaves its loop for the second. Returns the state of the first.
    pub fn exit(
        &mut self,
        iterations: &Iterations,
        block: BlockId,
        targets: [BlockId; 2],
        state: &State,
        exits: &mut Vec<(BlockId, Set)>,
    ) -> Result<State> {
        let (ssa, (reach, guard)) = (self.facts.area.ssa, state);
        let test = iterations.tests.iter().find(|test| test.block == block);
        for (value, ty) in test.iter().flat_map(|test| &test.unwrapped) {
            if !self.model.fits(value, *ty, reach, Assume::IfPossible)? {
                return refuse(line_of(ssa, block), "a loop's counter wraps around");
            }
        }
        match test.filter(|test| test.exact) {
            Some(test) => {
                self.push(state, Item::Edges(block, ssa.successors(block)), None);
                self.control.affine.insert(block);
                let several = iterations.tests.len() > 1 || iterations.ends_on_data;
                exits.extend(several.then(|| (targets[1], reach.set.subtract(&test.stays))));
            }
            None => self.depart(block, targets, state),
        }
        let passed = match test {
            Some(_) if iterations.tests.last().is_some_and(|last| last.block == block) => {
                reach.with(iterations.completed.clone(), true)
            }
            Some(test) => reach.with(reach.set.intersect(&test.stays), true),
            None => Rc::clone(reach),
        };
        let on_data = ssa.branch(block).filter(|_| !iterations.is_exact(block));
        let stays = |(condition, then, _)| {
            let holds = self.facts.formula(condition, &passed);
            passed.under(passed.set.clone(), if then == targets[0] { holds } else { holds.negated() })
        };
        Ok((on_data.map_or(passed.clone(), stays), *guard))
    }

    fn depart(&mut self, block: BlockId, targets: [BlockId; 2], state: &State) {
        let ((running, raises), id) = (self.ways_out[&block], self.control.departures.len());
        let clears: Vec<_> = self.control.implied(state.1).take_while(|&flag| flag >= running).collect();
        clears.iter().chain([&raises]).for_each(|&flag| self.control.changes.entry(flag).or_default().push(id));
        self.control.departures.push(Departure { block, targets, clears, raises });
        self.control.inlined.insert(block);
        self.push(state, Item::Leave(id), line_of(self.facts.area.ssa, block));
        self.open = false;
    }
}
