//! The instructions that keep a region's outermost loop serial, so that they can be statements of their own.
//!
//! In `sum += sqrt(x[i]) / y[i]` only the addition is serial. With the quotient in a statement before it, the loop
//! can be split into a free part and a serial one. The same goes for a store whose subscript comes from data, and
//! for the update of one fixed cell.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Add;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::Facts;
use super::area::Area;
use super::inputs::{is_fixed, split_pointer};
use crate::arith::{BinaryOp, Type};
use crate::ssa::{Atom, BlockId, Op, Polynomial, User, ValueId};

/// The least free work that is worth a statement of its own.
const WORTH_A_STATEMENT: usize = 3;
/// The least free work that is worth a flag, which separates it from serial work under the same condition.
const WORTH_A_FLAG: usize = 8;

/// The serial work and the free work in a piece of code.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    serial: bool,
    /// Roughly, its floating-point operations that are not serial.
    free: usize,
}

impl Add for Work {
    type Output = Work;
    fn add(self, other: Work) -> Work {
        Work { serial: self.serial || other.serial, free: self.free + other.free }
    }
}

impl Work {
    /// Whether `next` should start a new statement after this code.
    pub fn is_better_apart(self, next: Work) -> bool {
        if next.serial { self.free >= WORTH_A_STATEMENT } else { self.serial && next.free > 0 }
    }

    /// Whether it should be several statements even under a condition on data.
    pub fn is_mixed(self) -> bool {
        self.serial && self.free >= WORTH_A_FLAG
    }
}

pub(super) struct Carried {
    serial: BTreeSet<ValueId>,
}

impl Carried {
    pub fn new(facts: &Facts) -> Carried {
        let mut serial = recurrences(facts);
        facts.area.blocks.iter().for_each(|&block| add_updates(facts, block, &mut serial));
        Carried { serial }
    }

    pub fn work_of(&self, area: &Area, value: ValueId) -> Work {
        let instruction = &area.ssa.function[value];
        let is_join = |&user: &User| {
            matches!(user, User::Instruction(phi) if matches!(area.ssa.function[phi].op, Op::Phi(_)))
                && area.ssa.loops.headed_by(area.ssa.uses.place(user)).is_none()
        };
        let free = match instruction.op {
            Op::Phi(_) => return Work::default(),
            _ if self.serial.contains(&value) => return Work { serial: true, free: 0 },
            // A variable that a branch may set would tie all its other assignments to the serial work in that branch.
            Op::Set(..) if area.ssa.uses.users(value).iter().any(is_join) => WORTH_A_FLAG,
            Op::Math(function, _) if function.may_set_errno() => WORTH_A_STATEMENT,
            Op::Store { .. } | Op::Binary(BinaryOp::Div, ..) => WORTH_A_STATEMENT,
            Op::Math(..) | Op::Binary(..) => usize::from(instruction.ty.is_some_and(Type::is_float)),
            _ => 0,
        };
        Work { serial: false, free }
    }

    pub fn work(&self, area: &Area, blocks: impl Iterator<Item = BlockId>) -> Work {
        let instructions = blocks.flat_map(|block| &area.ssa.function[block].instructions);
        instructions.fold(Work::default(), |sum, &value| sum + self.work_of(area, value))
    }

    /// The instructions of a block, in which each serial read waits until it is used or something is written. Each
    /// comes with the position in the block at which it now runs.
    pub fn arrange(&self, area: &Area, instructions: Vec<ValueId>) -> Vec<(usize, ValueId)> {
        let (mut arranged, mut waiting, end) = (Vec::new(), Vec::new(), instructions.len());
        for (position, value) in instructions.into_iter().enumerate() {
            let op = &area.ssa.function[value].op;
            let reads =
                matches!(op, Op::Load(_)) || matches!(op, Op::Convert(_)) && area.ssa.variables.owner(value).is_some();
            let quiet = reads || op.is_pure() && !matches!(op, Op::Set(..));
            if !quiet || op.operands().iter().any(|operand| waiting.contains(operand)) {
                arranged.extend(waiting.drain(..).map(|read| (position, read)));
            }
            if reads && self.serial.contains(&value) { waiting.push(value) } else { arranged.push((position, value)) }
        }
        arranged.extend(waiting.into_iter().map(|read| (end, read)));
        arranged
    }
}

/// The values that depend on themselves through a phi of an outermost loop, other than counters.
fn recurrences(facts: &Facts) -> BTreeSet<ValueId> {
    let (area, ssa) = (facts.area, facts.area.ssa);
    let mut graph = DiGraph::<ValueId, ()>::new();
    let nodes: BTreeMap<_, _> = area.instructions().map(|value| (value, graph.add_node(value))).collect();
    for (&user, &node) in &nodes {
        for &used in ssa.function[user].op.operands().iter().filter_map(|used| nodes.get(used)) {
            graph.add_edge(node, used, ());
        }
    }
    let is_outermost_phi = |&value: &ValueId| {
        let Some(block) = ssa.uses.block(value).filter(|_| matches!(ssa.function[value].op, Op::Phi(_))) else {
            return false;
        };
        let outermost = |id| ssa.loops[id].parent.is_none_or(|outer| !area.contains(ssa.loops[outer].header));
        let formula = facts.evolution.at(value, block);
        ssa.loops.headed_by(block).is_some_and(outermost) && depends_on_values(&formula)
    };
    let cycles = kosaraju_scc(&graph).into_iter().filter(|cycle| cycle.len() > 1);
    let cycles = cycles.map(|cycle| cycle.into_iter().map(|node| graph[node]).collect::<Vec<_>>());
    cycles.filter(|cycle| cycle.iter().any(is_outermost_phi)).flatten().collect()
}

fn depends_on_values(formula: &Polynomial) -> bool {
    formula.any(&mut |atom| matches!(atom, Atom::Value(..) | Atom::Unknown))
}

/// Adds the stores of a block to cells that data choose, the updates of fixed cells, and all that lies between such a
/// store and the loads before it from the same place.
fn add_updates(facts: &Facts, block: BlockId, serial: &mut BTreeSet<ValueId>) {
    let (area, ssa) = (facts.area, facts.area.ssa);
    let instructions = &ssa.function[block].instructions;
    // The base of an address from data, or else all of a fixed one.
    let place = |address: ValueId| {
        let formula = facts.evolution.at(address, block);
        let base = split_pointer(&formula)?.0;
        let is_private = matches!(ssa.function[base].op, Op::Alloca { .. });
        // Compilers keep a thread's part of a reduction in a cell of its own.
        let is_one = |&extent: &ValueId| ssa.constant(extent).and_then(|it| it.as_integer()) == Some(1);
        let is_total = !area.holds(base)
            && matches!(&ssa.function[base].op, Op::Alloca { extents, .. } if extents.iter().all(is_one));
        match depends_on_values(&formula) {
            true => (!(is_private && area.holds(base))).then_some((base, None)),
            false => (is_fixed(&formula) && (!is_private || is_total)).then_some((base, Some(formula))),
        }
    };
    let stored =
        |&value: &ValueId| if let Op::Store { address, .. } = ssa.function[value].op { place(address) } else { None };
    let places: BTreeSet<_> = instructions.iter().filter_map(stored).collect();
    if places.is_empty() {
        return;
    }
    let mut tainted = BTreeSet::new();
    for &value in instructions {
        let op = &ssa.function[value].op;
        let is_old = matches!(*op, Op::Load(address) if place(address).is_some_and(|place| places.contains(&place)));
        if is_old || op.operands().iter().any(|operand| tainted.contains(operand)) {
            tainted.insert(value);
        }
    }
    let (mut feeding, mut updated) = (BTreeSet::new(), BTreeSet::new());
    for &value in instructions.iter().rev() {
        let updates = stored(&value).filter(|(_, cell)| cell.is_none() || tainted.contains(&value));
        if updates.is_some() || feeding.contains(&value) && tainted.contains(&value) {
            feeding.extend(ssa.function[value].op.operands());
            serial.insert(value);
        }
        updated.extend(updates);
    }
    let reloads = |value: &&ValueId| match ssa.function[**value].op {
        Op::Load(address) => place(address).is_some_and(|place| updated.contains(&place)),
        _ => false,
    };
    serial.extend(instructions.iter().filter(reloads));
}
