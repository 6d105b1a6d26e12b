//! Control flow as a list of units, each of which may become a statement.
//!
//! The blocks of one loop, with each inner loop as a single node, form an acyclic graph, which is walked in order.
//! An affine branch splits the iterations between its targets. One that depends on data stays inside a unit with
//! all that it controls or, if that holds a loop, sets a flag which guards each unit under it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::area::line_of;
use super::assume::{Leave, Model};
use super::inputs::has_data;
use super::iteration::Iterations;
use super::level::Level;
use super::reach::Reach;
use super::{Facts, Result, refuse};
use crate::isl::{Dim, Set};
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
    /// Sets a [`Flag::Branch`].
    Flag(usize),
    /// Sets a [`Flag::Join`].
    Raise(usize, bool),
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
    Join(Vec<Option<usize>>),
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
}

/// Where and under which flag a node runs.
type State = (Rc<Reach>, Option<usize>);

struct Walk<'a, 'b> {
    facts: &'a Facts<'a>,
    model: &'a mut Model<'b>,
    control: Control,
    /// The place of the current unit.
    path: Vec<usize>,
    /// Where a new unit would start.
    here: (BlockId, Option<usize>),
    /// Whether the current unit may take more.
    open: bool,
}

impl Control {
    pub fn new(facts: &Facts, model: &mut Model) -> Result<Control> {
        let all = (Reach::new(Set::universe(&model.inputs.space.tuple(0)), Vec::new(), true), None);
        let mut walk = Walk {
            facts,
            model,
            control: Control::default(),
            path: vec![0],
            here: (facts.area.candidate.head, None),
            open: false,
        };
        walk.level(&Level::new(facts.area, None), all.clone(), None)?;
        walk.open = false;
        walk.push(&all, Item::Results, None);
        Ok(walk.control)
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
    fn unit(&mut self, (reach, guard): &State, line: Option<u32>) -> usize {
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
            self.open = true;
        }
        let last = units.len() - 1;
        units[last].line = units[last].line.or(line);
        last
    }

    fn push(&mut self, state: &State, item: Item, line: Option<u32>) -> usize {
        let unit = self.unit(state, line);
        self.control.units[unit].items.push(item);
        unit
    }

    /// Walks one level, and returns the iterations in which it is left for each block.
    fn level(&mut self, level: &Level, entry: State, looped: Option<&Iterations>) -> Result<Vec<(BlockId, Set)>> {
        let ssa = self.facts.area.ssa;
        let mut arrivals = BTreeMap::from([(level.nodes[0], vec![entry])]);
        let (mut settled, mut exits) = (BTreeMap::<BlockId, State>::new(), Vec::new());
        for &node in &level.nodes {
            // The nodes inside a branch that became an `Item::If` have no arrivals.
            let arrived = arrivals.remove(&node);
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
        let merge = |sum: Rc<Reach>, (next, _): &State| sum.with(sum.set.union(&next.set).coalesce(), next.certain);
        let reach = states[1..].iter().fold(first, merge);
        if states.iter().all(|state| state.1 == guard) {
            return (reach, guard);
        }
        let flag = self.control.flags.len();
        self.control.flags.push(Flag::Join(states.iter().map(|state| state.1).collect()));
        self.push(&(reach.clone(), None), Item::Raise(flag, false), None);
        for state in &states {
            self.push(state, Item::Raise(flag, true), None);
        }
        self.open = false;
        (reach, Some(flag))
    }

    fn looped(&mut self, id: LoopId, state: &State) -> Result<Vec<(BlockId, State)>> {
        let (ssa, (reach, guard)) = (self.facts.area.ssa, state);
        let iterations = Iterations::of(self.facts, self.model, id, reach)?;
        self.path.last_mut().into_iter().for_each(|place| *place += 1);
        self.path.push(0);
        self.open = false;
        let level = Level::new(self.facts.area, Some(id));
        let exits = self.level(&level, (iterations.started.clone(), *guard), Some(&iterations))?;
        self.path.pop();
        self.open = false;
        if let &[(from, to)] = ssa.loops[id].exits.as_slice() {
            self.here = (from, None);
            let unit = self.push(state, Item::Exit(from, to), None);
            self.control.exits.insert(from, unit);
            return Ok(vec![(to, state.clone())]);
        }
        let outside = |set: Set| reach.with(set.project_out(Dim::Out, reach.axes.len(), 1).coalesce(), true);
        Ok(exits.into_iter().map(|(to, set)| (to, (outside(set), *guard))).collect())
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
        for (position, value) in self.instructions(block).into_iter().enumerate() {
            self.here = (block, Some(position));
            let op = &ssa.function[value].op;
            let bulk = matches!(op, Op::Fill { .. } | Op::Copy { .. });
            self.open &= !bulk && *op != Op::Statement;
            let unit = self.push(state, Item::Instruction(value), ssa.function[value].line);
            self.control.homes.insert(value, unit);
            self.open &= !bulk;
        }
        self.here = (block, Some(ssa.function[block].instructions.len()));
        let last = self.unit(state, None);
        self.control.ends.insert(block, last);
        self.control.reaches.insert(block, reach.clone());
        self.forbid_abort(block, reach)?;

        let edges = Item::Edges(block, ssa.successors(block));
        let Some((_, then, otherwise)) = ssa.branch(block) else {
            self.push(state, edges, None);
            return Ok(ssa.successors(block).into_iter().map(|next| (next, state.clone())).collect());
        };
        if let Some((looped, test)) = looped.and_then(|l| Some((l, l.tests.iter().find(|test| test.block == block)?))) {
            self.push(state, edges, None);
            for (value, ty) in &test.unwrapped {
                if !self.model.fits(value, *ty, reach, Leave::Possible)? {
                    return refuse(line_of(ssa, block), "a loop's counter wraps around");
                }
            }
            let (inside, outside) = if level.holds(then) { (then, otherwise) } else { (otherwise, then) };
            exits.extend((looped.tests.len() > 1).then(|| (outside, reach.set.subtract(&test.stays))));
            let is_last = looped.tests.last().is_some_and(|last| last.block == block);
            let passed =
                if is_last { looped.completed.clone() } else { reach.with(reach.set.intersect(&test.stays), true) };
            return Ok(vec![(inside, (passed, *guard))]);
        }

        let (sides, exact) = self.sides(block, reach)?;
        if level.controlled(block).is_some_and(|blocks| !exact || self.is_expression(level, &blocks, reach)) {
            let item = self.branch(level, block, sides, last)?;
            self.push(state, item, line_of(ssa, block));
            return Ok(level.join(block).map(|join| (join, state.clone())).into_iter().collect());
        }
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
        self.push(state, edges, None);
        Ok(targets)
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
        let condition = self.facts.formula(condition, reach);
        self.model.insist(&if abort == then { condition.negated() } else { condition }, reach, line_of(ssa, block))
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
            Some(other) => other.with(other.set.union(&reach.set).coalesce(), false),
            None => reach.clone(),
        };
        self.control.reaches.insert(block, all);
        Ok(())
    }
}
