//! What the statements must compute, and how each gets its operands.
//!
//! The work starts at the stores and at what is used after the region. It stops at any value that is fixed or a
//! function of the iterators, so counters, running indices and walking pointers leave no trace.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::address::Address;
use super::control::{Control, Flag};
use super::inputs::{Inputs, has_data};
use super::outputs::Scalar;
use super::webs::Webs;
use super::{Facts, Result, refuse};
use crate::ssa::{Atom, BlockId, Op, Polynomial, ValueId, VariableId};

/// The most writes of one variable under conditions that stay as they are.
const MAX_MAY_WRITES: usize = 16;

/// How a unit gets a value.
#[derive(Clone, PartialEq)]
pub(super) enum Supply {
    /// From the entry.
    Fixed,
    /// From iterators and inputs.
    Formula(Polynomial),
    /// The unit itself computes it.
    Local,
    /// From a cell.
    Read(Scalar),
}

#[derive(Default)]
pub(super) struct Demand {
    pub supplies: BTreeMap<(ValueId, usize), Supply>,
    /// The instructions that run in their own units.
    pub needed: BTreeSet<ValueId>,
    /// The results, phis and flags that have a cell.
    pub cells: BTreeSet<Scalar>,
    /// For a phi and a predecessor, the unit that provides the value.
    pub feeds: BTreeMap<(ValueId, BlockId), usize>,
    /// For each access, by its instruction and whether it writes.
    pub addresses: BTreeMap<(ValueId, bool), Vec<Address>>,
    /// What is used after the region, with its final value if the last unit is to store that.
    pub outputs: IndexMap<Scalar, Option<Final>>,
    /// The variables whose cells may be read before the region writes them.
    pub inherited: BTreeSet<VariableId>,
    /// The variables that are set under so many conditions that each such write should be a certain one. Every read
    /// might otherwise see all of them, and dataflow analysis would take quadratic time.
    pub crowded: Vec<VariableId>,
    pub webs: Webs,
}

/// A value that is known without running the region.
pub(super) enum Final {
    Fixed(ValueId),
    Formula(Polynomial),
}

enum Task {
    Run(ValueId),
    Use(ValueId, usize),
    /// Every `Set` behind a definition must store.
    Store(ValueId),
    /// The branches that lead to a block must be taken.
    Reach(BlockId),
    Guard(Option<usize>),
}

struct Marker<'a> {
    facts: &'a Facts<'a>,
    inputs: &'a Inputs<'a>,
    control: &'a Control,
    demand: Demand,
    work: Vec<Task>,
    fed: BTreeSet<ValueId>,
    definitions: BTreeSet<ValueId>,
    reached: BTreeSet<BlockId>,
}

impl Demand {
    pub fn new(facts: &Facts, inputs: &Inputs, control: &Control) -> Result<Demand> {
        let stores =
            facts.area.instructions().filter(|&value| facts.area.ssa.function[value].op.destination().is_some());
        let (demand, fed, definitions, reached) = Default::default();
        let mut marker =
            Marker { facts, inputs, control, demand, work: stores.map(Task::Run).collect(), fed, definitions, reached };
        for output in facts.area.outputs()? {
            let last = marker.output(output);
            marker.demand.outputs.insert(output, last);
        }
        // Statements read what the scan of the checks reads, so that it takes part in the tests for overlap.
        for check in control.checks.iter().filter(|check| facts.area.holds(check.condition)) {
            marker.share(check.condition);
        }
        while let Some(task) = marker.work.pop() {
            marker.perform(task)?;
        }
        let is_lost = |&value: &ValueId| facts.area.sets_errno(value) && !marker.demand.needed.contains(&value);
        if let Some(call) = facts.area.instructions().find(is_lost) {
            return refuse(facts.area.line(call), "the result of a math function is not used, but it may set `errno`");
        }
        let (ssa, mut counts) = (facts.area.ssa, BTreeMap::<VariableId, usize>::new());
        for &value in &marker.demand.needed {
            if let Op::Set(variable, _) = ssa.function[value].op
                && ssa.uses.block(value).is_some_and(|block| control.deciders.contains_key(&block))
            {
                *counts.entry(variable).or_default() += 1;
            }
        }
        let crowded =
            counts.into_iter().filter(|&(_, count)| count > MAX_MAY_WRITES).map(|(variable, _)| variable).collect();
        Ok(Demand { crowded, webs: Webs::new(facts.area, control, &marker.demand), ..marker.demand })
    }
}

impl Marker<'_> {
    fn output(&mut self, output: Scalar) -> Option<Final> {
        let (area, ssa, exit) = (self.facts.area, self.facts.area.ssa, self.facts.area.candidate.exit);
        let mut edges = match output {
            Scalar::Variable(variable) => (ssa.graph.predecessors(exit).iter())
                .map(|&from| (from, ssa.variables.at_end(variable, from, &ssa.dominators)))
                .collect(),
            Scalar::Incoming(phi) => area.incoming(phi).to_vec(),
            Scalar::Value(value) => {
                return match self.independent(value, self.control.units.len() - 1) {
                    Some(Supply::Formula(formula)) => Some(Final::Formula(formula)),
                    Some(_) => Some(Final::Fixed(value)),
                    None => {
                        self.share(value);
                        None
                    }
                };
            }
            Scalar::Flag(_) => return None,
        };
        edges.retain(|edge| area.branches_from(edge.0));
        let merged = self.facts.evolution.merged(exit, &edges);
        if let Some(formula) = merged.filter(|formula| !has_data(formula) && self.inputs.is_plain(formula)) {
            return Some(Final::Formula(formula));
        }
        match output {
            Scalar::Incoming(phi) => self.feed(phi),
            _ => self.work.extend(edges.iter().map(|edge| Task::Store(edge.1))),
        }
        None
    }

    fn perform(&mut self, task: Task) -> Result<()> {
        let (area, ssa, control) = (self.facts.area, self.facts.area.ssa, self.control);
        match task {
            Task::Run(value) if control.homes.contains_key(&value) && self.demand.needed.insert(value) => {
                self.run(value)?
            }
            Task::Use(value, unit) if !self.demand.supplies.contains_key(&(value, unit)) => {
                let supply = self.independent(value, unit).unwrap_or_else(|| self.computed(value, unit));
                self.demand.supplies.insert((value, unit), supply);
            }
            Task::Store(definition) if self.definitions.insert(definition) => match &ssa.function[definition].op {
                _ if !area.holds(definition) => {
                    let unset = |value: ValueId| ssa.function[value].op == Op::Undefined;
                    let declared = matches!(ssa.function[definition].op, Op::Set(_, value) if unset(value));
                    self.demand.inherited.extend(ssa.variables.owner(definition).filter(|_| !declared));
                }
                Op::Phi(incoming) => self.work.extend(incoming.iter().map(|edge| Task::Store(edge.1))),
                _ => self.work.push(Task::Run(definition)),
            },
            Task::Reach(block) if self.reached.insert(block) => {
                control.deciders.get(&block).into_iter().flatten().for_each(|&decider| self.decide(decider));
            }
            Task::Guard(Some(flag)) if self.demand.cells.insert(Scalar::Flag(flag)) => {
                match control.flags[flag] {
                    Flag::Branch { block, within, unit, .. } => {
                        self.work.extend(ssa.branch(block).map(|(condition, ..)| Task::Use(condition, unit)));
                        self.work.push(Task::Guard(within));
                    }
                    Flag::Join { ref edges, .. } => self.work.extend(edges.iter().copied().map(Task::Guard)),
                    Flag::Running { within } | Flag::Left { within } => self.work.push(Task::Guard(within)),
                }
                for &departure in control.changes.get(&flag).into_iter().flatten() {
                    let block = control.departures[departure].block;
                    self.decide(block);
                    self.work.push(Task::Guard(control.units[control.ends[&block]].guard));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The branch of a block, which is inside a unit, must be taken.
    fn decide(&mut self, block: BlockId) {
        let condition = self.facts.area.ssa.branch(block).map(|branch| Task::Use(branch.0, self.control.ends[&block]));
        self.work.extend(condition.into_iter().chain([Task::Reach(block)]));
    }

    fn run(&mut self, value: ValueId) -> Result<()> {
        let (area, ssa, unit) = (self.facts.area, self.facts.area.ssa, self.control.homes[&value]);
        self.work.extend(ssa.uses.block(value).map(Task::Reach));
        self.work.push(Task::Guard(self.control.units[unit].guard));
        let op = &ssa.function[value].op;
        let (source, mut operands) = match *op {
            Op::Phi(_) => {
                self.feed(value);
                return Ok(());
            }
            Op::Convert(definition) if ssa.variables.owner(value).is_some() => {
                let forwarded = self.control.forwarded(ssa, definition, unit);
                self.work.push(forwarded.map_or(Task::Store(definition), |source| Task::Use(source, unit)));
                return Ok(());
            }
            Op::Load(from) | Op::Copy { from, .. } => (Some(from), Vec::new()),
            Op::Store { value, .. } | Op::Fill { byte: value, .. } => (None, vec![value]),
            _ if op.is_pure() => (None, area.operands(value)),
            _ => return refuse(area.line(value), "what is declared here is used as a value"),
        };
        for (pointer, writes) in [(source, false), (op.destination(), true)] {
            if let Some(pointer) = pointer {
                let addresses =
                    Address::of(self.facts, self.inputs, pointer, &self.control.units[unit].reach, area.line(value))?;
                operands.extend(addresses.iter().flat_map(Address::data));
                self.demand.addresses.insert((value, writes), addresses);
            }
        }
        self.work.extend(operands.into_iter().map(|operand| Task::Use(operand, unit)));
        Ok(())
    }

    /// How a unit gets a value without any statement computing it, if it can and should.
    fn independent(&self, value: ValueId, unit: usize) -> Option<Supply> {
        let (area, ssa) = (self.facts.area, self.facts.area.ssa);
        let loaded = self.facts.fixed.leader(value).is_some_and(|leader| self.inputs.has_loaded(leader));
        if loaded || !area.holds(value) || ssa.constant(value).is_some() {
            return Some(Supply::Fixed);
        }
        let is_variable = ssa.variables.owner(value).is_some();
        if self.control.homes.get(&value) == Some(&unit)
            && !is_variable
            && !matches!(ssa.function[value].op, Op::Phi(_))
        {
            return None;
        }
        let formula = |value| self.facts.formula(value, &self.control.units[unit].reach);
        let formula = match (&ssa.function[value].op, ssa.function[value].ty) {
            // An integer as a float is as cheap to make again.
            (&Op::Convert(whole), Some(ty)) if ty.is_float() && !is_variable => {
                Atom::Wrap(ssa.function[whole].ty?, formula(whole)).into()
            }
            _ => formula(value),
        };
        if !has_data(&formula) && self.inputs.is_plain(&formula) {
            return Some(Supply::Formula(formula));
        }
        // A variable that the region computes stays one, as the source has it.
        self.facts.fixed.leader(value).filter(|&leader| !is_variable || !area.holds(leader)).map(|_| Supply::Fixed)
    }

    fn computed(&mut self, value: ValueId, unit: usize) -> Supply {
        let ssa = self.facts.area.ssa;
        if self.control.homes.get(&value) == Some(&unit) {
            self.work.push(Task::Run(value));
            return Supply::Local;
        }
        if matches!(ssa.function[value].op, Op::Phi(_)) {
            self.feed(value);
            // A phi's cell keeps its value until a predecessor runs again, which for a header is before the loop ends.
            let lasts = ssa.uses.block(value).and_then(|block| ssa.loops.headed_by(block)).is_none_or(|id| {
                let at_end = matches!(ssa.loops[id].latches[..], [latch] if ssa.loops.innermost(latch) == Some(id));
                at_end && self.control.units[unit].reach.is_in(id)
            });
            if lasts && self.demand.cells.contains(&Scalar::Incoming(value)) {
                return Supply::Read(Scalar::Incoming(value));
            }
        }
        self.share(value);
        Supply::Read(Scalar::Value(value))
    }

    fn share(&mut self, value: ValueId) {
        self.demand.cells.insert(Scalar::Value(value));
        self.work.push(Task::Run(value));
    }

    /// Makes the predecessors of a phi provide its values.
    fn feed(&mut self, phi: ValueId) {
        let (area, ssa, control) = (self.facts.area, self.facts.area.ssa, self.control);
        let Some(block) = ssa.uses.block(phi).filter(|_| self.fed.insert(phi)) else { return };
        for &(from, value) in area.incoming(phi) {
            if !area.branches_from(from) || !ssa.constants.is_taken(from, block) || ssa.loops.abort(from) == Some(block)
            {
                continue;
            }
            // What a loop's exit passes on is stored in every iteration only if the loop computes it.
            let left = ssa.loops.innermost(from).filter(|&id| !ssa.loops.contains(id, block));
            let inside = left.zip(ssa.uses.block(value)).is_some_and(|(id, home)| ssa.loops.contains(id, home));
            let after = control
                .exits
                .get(&from)
                .filter(|&&after| left.is_some() && (!inside || self.independent(value, after).is_some()));
            let unit = *after.unwrap_or(&control.ends[&from]);
            self.demand.feeds.insert((phi, from), unit);
            self.work.extend([Task::Use(value, unit), Task::Reach(from), Task::Guard(control.units[unit].guard)]);
            if control.inlined.contains(&from) {
                self.decide(from);
            }
            if control.homes.get(&phi) != Some(&unit) || ssa.loops.headed_by(block).is_some() {
                self.demand.cells.insert(Scalar::Incoming(phi));
            }
        }
    }
}
