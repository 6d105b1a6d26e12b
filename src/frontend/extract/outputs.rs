//! What the code after a region takes from it.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::area::Area;
use super::{Result, refuse};
use crate::ssa::{BlockId, Object, Op, User, ValueId, VariableId};

/// Something that may need a cell of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Scalar {
    Variable(VariableId),
    /// The result of an instruction.
    Value(ValueId),
    /// What arrives at a phi.
    Incoming(ValueId),
    /// A [`Flag`](super::control::Flag).
    Flag(usize),
}

impl Area<'_> {
    /// The variables and values that are used after the region, and the phis of its exit.
    pub fn outputs(&self) -> Result<IndexSet<Scalar>> {
        let (ssa, exit) = (self.ssa, self.candidate.exit);
        let (abandoned, mut outputs) = (self.abandoned(), IndexSet::new());
        let instructions = self.blocks.iter().flat_map(|&block| &ssa.function[block].instructions);
        for &value in instructions {
            let variable = ssa.variables.owner(value).filter(|_| !matches!(ssa.function[value].op, Op::Convert(_)));
            for place in self.later_users(value).flat_map(|user| self.places(user, value)) {
                match variable {
                    _ if abandoned.contains(&place) => {}
                    Some(variable) => outputs.extend([Scalar::Variable(variable)]),
                    None if self.contains(place) => {}
                    None if !self.candidate.is_c && ssa.dominators.dominates(exit, place) && self.is_only_way_in() => {
                        outputs.insert(Scalar::Value(value));
                    }
                    None => {
                        return refuse(self.line(value), "what is declared or computed here is used after the region");
                    }
                }
            }
        }
        let phis = ssa.phis(exit).map(|(phi, _)| phi).filter(|&phi| ssa.variables.owner(phi).is_none());
        outputs.extend(phis.map(Scalar::Incoming));
        Ok(outputs)
    }

    fn is_only_way_in(&self) -> bool {
        self.ssa.graph.predecessors(self.candidate.exit).iter().all(|&from| self.branches_from(from))
    }

    /// The blocks in which `user` needs `value`: for a phi, those that it comes from.
    fn places(&self, user: User, value: ValueId) -> Vec<BlockId> {
        match user {
            User::Instruction(phi) if matches!(self.ssa.function[phi].op, Op::Phi(_)) => {
                self.incoming(phi).iter().filter(|edge| edge.1 == value).map(|edge| edge.0).collect()
            }
            _ => vec![self.ssa.uses.place(user)],
        }
    }

    /// What a phi takes from each predecessor.
    pub fn incoming(&self, phi: ValueId) -> &[(BlockId, ValueId)] {
        if let Op::Phi(incoming) = &self.ssa.function[phi].op { incoming } else { &[] }
    }

    /// The blocks that only an abort in the region leads to.
    fn abandoned(&self) -> BTreeSet<BlockId> {
        let (ssa, mut abandoned) = (self.ssa, BTreeSet::new());
        let mut work: Vec<_> = self.blocks.iter().filter_map(|&block| ssa.loops.abort(block)).collect();
        while let Some(block) = work.pop() {
            let enclosed =
                ssa.graph.predecessors(block).iter().all(|&p| self.branches_from(p) || abandoned.contains(&p));
            if block != self.candidate.exit && enclosed && abandoned.insert(block) {
                work.extend(ssa.graph.successors(block));
            }
        }
        abandoned
    }

    /// Whether nothing can read the memory behind `base` once the region is done.
    pub fn is_dead(&self, base: ValueId) -> bool {
        let (ssa, head) = (self.ssa, self.candidate.head);
        let &[origin] = ssa.origins(base).as_slice() else { return false };
        let Some(home) = ssa.uses.block(origin).filter(|_| ssa.object(origin) == Object::Local) else { return false };
        let scoped = self.candidate.is_c && matches!(ssa.function[origin].op, Op::Alloca { .. });
        let once = ssa.loops.innermost(head).is_none_or(|id| scoped && ssa.loops.contains(id, home));
        let harmless = |&accessor: &ValueId| {
            let before = ssa.uses.block(accessor).is_some_and(|at| ssa.loops.position(at) <= ssa.loops.position(head));
            before || self.holds(accessor) || matches!(ssa.function[accessor].op, Op::Store { .. } | Op::Fill { .. })
        };
        once && ssa.loops.is_reducible() && ssa.accessors(origin).is_some_and(|all| all.iter().all(harmless))
    }

    /// The `Alloca`s that live only inside the region. New code has no lifetime markers, so it must not touch them.
    pub fn scratch(&self) -> Result<BTreeSet<ValueId>> {
        let (ssa, mut scratch) = (self.ssa, BTreeSet::new());
        for value in self.instructions() {
            let objects = match ssa.function[value].op {
                Op::Alloca { .. } => vec![value],
                Op::Lifetime(pointer) => ssa.origins(pointer),
                _ => continue,
            };
            for object in objects.into_iter().filter(|&object| scratch.insert(object)) {
                if !ssa.accessors(object).is_some_and(|all| all.iter().all(|&accessor| self.holds(accessor))) {
                    return refuse(
                        self.line(value),
                        "an array's lifetime starts or ends here, but it is used elsewhere",
                    );
                }
            }
        }
        match self
            .declared
            .iter()
            .find(|&(&variable, markers)| markers % 2 == 1 && ssa.variables.home(variable).is_some())
        {
            Some((&variable, _)) => {
                refuse(None, format!("only part of the lifetime of `{}` is in it", ssa.function[variable].name))
            }
            None => Ok(scratch),
        }
    }
}
