//! Control flow as a list of units, each of which may become a statement.
//!
//! The blocks of one loop, with each inner loop as a single node, form an acyclic graph, which is walked in order.
//! An affine branch splits the iterations between its targets. One that depends on data stays inside a unit with
//! all that it controls or, if that holds a loop, sets a flag which guards each unit under it. Loops are walked
//! in [`loops`](super::loops).

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::area::line_of;
use super::assume::Model;
use super::carried::{Carried, Work};
use super::inputs::has_data;
use super::iteration::Iterations;
use super::level::Level;
use super::loops::{Departure, Frame, Opening, Start};
use super::reach::Reach;
use super::scan::Check;
use super::{Facts, Result};
use crate::isl::Set;
use crate::ssa::{Analyses, BlockId, LoopId, Op, Terminator, ValueId};

/// A part of a unit.
pub(super) enum Item {
    Instruction(ValueId),
    /// The branch that ends a block, with all that follows on each side until the two meet.
    If(BlockId, [Arm; 2]),
    /// What the phis of these targets take from a block.
    Edges(BlockId, Vec<BlockId>),
    /// Likewise for the only exit of a loop, after the loop.
    Exit(BlockId, BlockId),
    /// Sets a [`Flag::Branch`] or a [`Flag::Running`].
    Flag(usize),
    /// Sets a [`Flag::Join`] or a [`Flag::Left`].
    Raise(usize, bool),
    /// The branch of a [`Departure`].
    Leave(usize),
    /// Stores what is used after the region.
    Results,
}

/// One side of an [`Item::If`].
pub(super) struct Arm {
    pub reach: Rc<Reach>,
    pub items: Vec<Item>,
}

/// Code that runs as a whole.
pub(super) struct Unit {
    pub reach: Rc<Reach>,
    /// The [`Flag`] without which it does nothing.
    pub guard: Option<usize>,
    /// Its place in each loop around it, and in the region.
    pub path: Vec<usize>,
    pub items: Vec<Item>,
    pub line: Option<u32>,
    /// The block that it starts in and the position there, or the block that it follows.
    pub start: (BlockId, Option<usize>),
}

/// A truth value that says whether some units run.
pub(super) enum Flag {
    /// The branch of `block` was reached, under the flag `within`, and had this `outcome`; `unit` finds out.
    Branch { block: BlockId, outcome: bool, within: Option<usize>, unit: usize },
    /// A block was reached along an edge under one of these flags.
    Join { edges: Vec<Option<usize>>, within: Option<usize> },
    /// A loop that ends on data was entered, and no [`Departure`] from it has been taken.
    Running { within: Option<usize> },
    /// A loop was left by one particular [`Departure`].
    Left { within: Option<usize> },
}

impl Flag {
    /// The flag that holds whenever this one does.
    fn within(&self) -> Option<usize> {
        let (Flag::Branch { within, .. }
        | Flag::Join { within, .. }
        | Flag::Running { within }
        | Flag::Left { within }) = self;
        *within
    }
}

#[derive(Default)]
pub(super) struct Control {
    pub units: Vec<Unit>,
    pub flags: Vec<Flag>,
    pub reaches: BTreeMap<BlockId, Rc<Reach>>,
    /// The unit of each instruction.
    pub homes: BTreeMap<ValueId, usize>,
    /// The unit that each block ends in.
    pub ends: BTreeMap<BlockId, usize>,
    /// The blocks whose branch is an [`Item::If`].
    pub inlined: BTreeSet<BlockId>,
    /// The unit after the loop that a block is the only exit of.
    pub exits: BTreeMap<BlockId, usize>,
    /// The branches of its own unit that decide whether a block runs.
    pub deciders: BTreeMap<BlockId, Vec<BlockId>>,
    /// The blocks whose branch only splits the iterations.
    pub affine: BTreeSet<BlockId>,
    pub departures: Vec<Departure>,
    /// For each flag, the departures that change it.
    pub changes: BTreeMap<usize, Vec<usize>>,
    /// In order, the checks that no assumption settles.
    pub checks: Vec<Check>,
    pub openings: BTreeMap<LoopId, Opening>,
    /// In order.
    pub frames: Vec<Frame>,
    /// By the header of each loop that has one.
    pub starts: BTreeMap<BlockId, Start>,
}

/// Where and under which flag a node runs.
pub(super) type State = (Rc<Reach>, Option<usize>);

pub(super) struct Walk<'a, 'b> {
    pub facts: &'a Facts<'a>,
    pub model: &'a mut Model<'b>,
    pub control: Control,
    /// The place of the current unit.
    pub path: Vec<usize>,
    /// Where a new unit would start.
    pub here: (BlockId, Option<usize>),
    /// Whether the current unit may take more.
    pub open: bool,
    /// For each block that ends in a [`Departure`], the flags of the outermost loop that it leaves: the
    /// [`Flag::Running`] and its own [`Flag::Left`].
    pub ways_out: BTreeMap<BlockId, (usize, usize)>,
    carried: Carried,
    /// What the current unit holds.
    work: Work,
}

impl Control {
    pub fn new(facts: &Facts, model: &mut Model) -> Result<Control> {
        let all = (Reach::everywhere(Set::universe(&model.inputs.space.tuple(0))), None);
        let mut walk = Walk {
            facts,
            model,
            control: Control::default(),
            path: vec![0],
            here: (facts.area.candidate.head, None),
            open: false,
            ways_out: BTreeMap::new(),
            carried: Carried::new(facts),
            work: Work::default(),
        };
        walk.level(&Level::new(facts.area, None, |_| false), all.clone(), None)?;
        walk.open = false;
        walk.push(&all, Item::Results, None);
        Ok(walk.control)
    }

    /// A flag and those that it implies, from the inside out.
    pub fn implied(&self, flag: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(flag, |&flag| self.flags[flag].within())
    }

    pub fn add_flag(&mut self, flag: Flag) -> usize {
        self.flags.push(flag);
        self.flags.len() - 1
    }

    /// The innermost flag that both imply. A flag comes after those that it implies.
    fn common(&self, mut one: Option<usize>, mut other: Option<usize>) -> Option<usize> {
        while one != other {
            let later = if one > other { &mut one } else { &mut other };
            *later = self.flags[(*later)?].within();
        }
        one
    }

    /// What a definition gives its variable, if that is a `Set` of `unit`.
    pub fn forwarded(&self, ssa: &Analyses, definition: ValueId, unit: usize) -> Option<ValueId> {
        match ssa.function[definition].op {
            Op::Set(_, source) if self.homes.get(&definition) == Some(&unit) => Some(source),
            _ => None,
        }
    }
}

impl Walk<'_, '_> {
    /// The unit that takes the next item, and is begun if need be.
    pub fn unit(&mut self, (reach, guard): &State, line: Option<u32>) -> usize {
        let units = &mut self.control.units;
        if !(self.open && units.last().is_some_and(|unit| Rc::ptr_eq(&unit.reach, reach) && unit.guard == *guard)) {
            self.path.last_mut().into_iter().for_each(|place| *place += 1);
            units.push(Unit {
                reach: reach.clone(),
                guard: *guard,
                path: self.path.clone(),
                items: Vec::new(),
                line,
                start: self.here,
            });
            (self.open, self.work) = (true, Work::default());
        }
        let last = units.len() - 1;
        units[last].line = units[last].line.or(line);
        last
    }

    pub fn push(&mut self, state: &State, item: Item, line: Option<u32>) -> usize {
        let unit = self.unit(state, line);
        self.control.units[unit].items.push(item);
        unit
    }

    /// Walks one level, and returns the iterations in which it is left for each block.
    pub fn level(&mut self, level: &Level, entry: State, looped: Option<&Iterations>) -> Result<Vec<(BlockId, Set)>> {
        let ssa = self.facts.area.ssa;
        let mut arrivals = BTreeMap::from([(level.nodes[0], vec![entry])]);
        let (mut settled, mut exits) = (BTreeMap::<BlockId, State>::new(), Vec::new());
        for &node in &level.nodes {
            // The nodes inside a branch that became an `Item::If` have no arrivals.
            let arrived = arrivals.remove(&node);
            if !ssa.constants.runs(node) {
                continue;
            }
            let Some(state) = settled.remove(&node).or_else(|| Some(self.join(arrived?))) else { continue };
            if let Some(join) = level.join(node).filter(|&join| ssa.dominators.dominates(node, join)) {
                settled.entry(join).or_insert(state.clone());
            }
            let edges = match level.inner_loop(node) {
                Some(id) => self.looped(id, &state)?,
                None => self.block(level, node, &state, looped, &mut exits)?,
            };
            for (target, state) in edges.into_iter().filter(|edge| level.leads_to(edge.0)) {
                arrivals.entry(target).or_default().push(state);
            }
        }
        Ok(exits)
    }

    fn join(&mut self, states: Vec<State>) -> State {
        let (first, guard) = states[0].clone();
        let reach = states[1..].iter().fold(first, |sum, (next, _)| sum.union(next));
        if states.iter().all(|state| state.1 == guard) {
            return (reach, guard);
        }
        let within = states.iter().fold(guard, |within, state| self.control.common(within, state.1));
        let flag = self.control.add_flag(Flag::Join { edges: states.iter().map(|state| state.1).collect(), within });
        self.push(&(reach.clone(), None), Item::Raise(flag, false), None);
        for state in &states {
            self.push(state, Item::Raise(flag, true), None);
        }
        self.open = false;
        (reach, Some(flag))
    }

    fn block(
        &mut self,
        level: &Level,
        block: BlockId,
        state: &State,
        looped: Option<&Iterations>,
        exits: &mut Vec<(BlockId, Set)>,
    ) -> Result<Vec<(BlockId, State)>> {
        let (ssa, (reach, guard)) = (self.facts.area.ssa, state);
        if let Some(iterations) = looped {
            self.open_iteration(iterations, block, state);
        }
        self.straight(block, state);
        self.here = (block, Some(ssa.function[block].instructions.len()));
        let controlled = ssa.branch(block).and_then(|_| level.controlled(block));
        let inside = self.carried.work(self.facts.area, controlled.iter().flatten().copied());
        self.open &= !self.work.is_better_apart(inside);
        let last = self.unit(state, None);
        self.control.ends.insert(block, last);
        self.control.reaches.insert(block, reach.clone());
        self.forbid_abort(block, reach)?;

        let edges = Item::Edges(block, ssa.successors(block));
        let Some((_, then, otherwise)) = ssa.branch(block) else {
            self.push(state, edges, None);
            return Ok(ssa.successors(block).into_iter().map(|next| (next, state.clone())).collect());
        };
        if let Some(iterations) = looped.filter(|_| !(level.holds(then) && level.holds(otherwise))) {
            let targets = if level.holds(then) { [then, otherwise] } else { [otherwise, then] };
            return Ok(vec![(targets[0], self.exit(iterations, block, targets, state, exits)?)]);
        }

        let (sides, exact) = self.sides(block, reach)?;
        let inline =
            |blocks: Vec<_>| if exact { self.is_expression(level, &blocks, reach) } else { !inside.is_mixed() };
        if controlled.is_some_and(inline) {
            self.work = self.work + inside;
            let item = self.branch(level, block, sides, last)?;
            self.push(state, item, line_of(ssa, block));

            return Ok(level.join(block).map(|join| (join, state.clone())).into_iter().collect());
        }
        self.control.affine.extend(exact.then_some(block));
        // The flags come first: a phi may take the cell that the condition is in.
        let mut targets = Vec::new();
        for ((target, outcome), side) in [(then, true), (otherwise, false)].into_iter().zip(sides) {
            let mut flag = *guard;
            if !exact {
                flag = Some(self.control.flags.len());
                let unit = self.push(&(reach.clone(), None), Item::Flag(self.control.flags.len()), line_of(ssa, block));
                self.control.flags.push(Flag::Branch { block, outcome, within: *guard, unit });
            }
            targets.push((target, (side, flag)));
        }
        let last = self.push(state, edges, None);
        self.control.ends.insert(block, last);
        Ok(targets)
    }

    /// Adds the instructions of a block. A new unit starts with each statement of the source, and where serial work
    /// would otherwise share one with costly work that is free.
    fn straight(&mut self, block: BlockId, state: &State) {
        let area = self.facts.area;
        for (position, value) in self.carried.arrange(area, self.instructions(block)) {
            self.here = (block, Some(position));
            let (op, own) = (&area.ssa.function[value].op, self.carried.work_of(area, value));
            let bulk = matches!(op, Op::Fill { .. } | Op::Copy { .. } | Op::Alloca { .. } | Op::Lifetime(_));
            self.open &= !bulk && *op != Op::Statement && !self.work.is_better_apart(own);
            let unit = self.push(state, Item::Instruction(value), area.ssa.function[value].line);
            self.control.homes.insert(value, unit);
            self.work = self.work + own;
            self.open &= !bulk;
        }
    }

    fn instructions(&self, block: BlockId) -> Vec<ValueId> {
        let area = self.facts.area;
        let runs = area.contains(block) && area.ssa.constants.runs(block);
        if runs { area.ssa.function[block].instructions.clone() } else { Vec::new() }
    }

    fn forbid_abort(&mut self, block: BlockId, reach: &Reach) -> Result<()> {
        let ssa = self.facts.area.ssa;
        let (Some(abort), &Terminator::Branch(condition, then, _)) =
            (ssa.loops.abort(block), &ssa.function[block].terminator)
        else {
            return Ok(());
        };
        let (formula, passes) = (self.facts.formula(condition, reach), abort != then);
        let is_excluded = self.model.insist(&if passes { formula } else { formula.negated() }, reach)?;
        self.control.checks.extend((!is_excluded).then_some(Check { block, condition, passes }));
        Ok(())
    }

    fn sides(&mut self, block: BlockId, reach: &Reach) -> Result<([Rc<Reach>; 2], bool)> {
        let condition = self.facts.area.ssa.branch(block).map(|branch| self.facts.formula(branch.0, reach));
        self.model.sides(&condition.unwrap_or(1.into()), reach)
    }

    /// Whether the blocks under an affine branch are better kept in its statement: they only compute a value, or
    /// they share a target with a branch that depends on data.
    fn is_expression(&self, level: &Level, blocks: &[BlockId], reach: &Reach) -> bool {
        let ssa = self.facts.area.ssa;
        let mut ops = blocks.iter().flat_map(|&block| &ssa.function[block].instructions).map(|&v| &ssa.function[v].op);
        let on_data = |block| ssa.branch(block).is_some_and(|b| has_data(&self.facts.formula(b.0, reach)));
        !ops.any(|op| matches!(op, Op::Statement | Op::Store { .. }))
            || blocks.iter().any(|&block| on_data(block) && level.controlled(block).is_none())
    }

    /// The branch of `block` as one item of `unit`.
    fn branch(&mut self, level: &Level, block: BlockId, sides: [Rc<Reach>; 2], unit: usize) -> Result<Item> {
        let ssa = self.facts.area.ssa;
        let mut arms = sides.map(|reach| Arm { reach, items: Vec::new() });
        self.control.inlined.insert(block);
        for (Arm { reach, items }, target) in arms.iter_mut().zip(ssa.successors(block)) {
            items.push(Item::Edges(block, vec![target]));
            for current in level.arm(block, target) {
                self.admit(current, block, reach, unit)?;
                items.extend(self.instructions(current).into_iter().map(Item::Instruction));
                if ssa.branch(current).is_some() {
                    let (sides, _) = self.sides(current, reach)?;
                    items.push(self.branch(level, current, sides, unit)?);
                } else {
                    items.push(Item::Edges(current, ssa.successors(current)));
                }
            }
        }
        Ok(Item::If(block, arms))
    }

    /// Records one more way in which a block runs inside `unit`.
    fn admit(&mut self, block: BlockId, decider: BlockId, reach: &Rc<Reach>, unit: usize) -> Result<()> {
        self.forbid_abort(block, reach)?;
        let homes: Vec<_> = self.instructions(block).into_iter().map(|value| (value, unit)).collect();
        self.control.homes.extend(homes);
        self.control.ends.insert(block, unit);
        self.control.deciders.entry(block).or_default().push(decider);
        let all = match self.control.reaches.get(&block) {
            Some(other) => {
                let all = other.union(reach);
                all.with(all.set.clone(), false)
            }
            None => reach.clone(),
        };
        self.control.reaches.insert(block, all);
        Ok(())
    }
}
