//! Sparse conditional propagation (Wegman and Zadeck 1991) over any lattice of finite height.
//!
//! A value is looked at again only when an operand has dropped, or when an edge into its phi has opened. Each
//! result is met with the one before it, so values only drop, and the work ends on any web of phis.

use std::collections::BTreeSet;

use super::{BlockId, Function, Op, Terminator, User, Uses, Value, ValueId};

/// A client of the propagator.
pub trait Lattice {
    /// What is known of a value.
    type Fact: Clone + PartialEq;

    /// The fact about a value that is never computed.
    fn top(&self) -> Self::Fact;

    /// What holds of a value that is one of two.
    fn meet(&self, one: &Self::Fact, other: &Self::Fact) -> Self::Fact;

    /// The fact about anything but a phi, from those about its operands.
    fn transfer(&self, value: &Value, facts: &[Self::Fact]) -> Self::Fact;

    /// Whether a condition may have this outcome.
    fn allows(&self, condition: &Self::Fact, outcome: bool) -> bool;
}

/// The greatest fixed point: a fact for each value, and the edges that can be taken.
pub struct Propagation<Fact> {
    facts: Vec<Fact>,
    edges: BTreeSet<(BlockId, BlockId)>,
    running: Vec<bool>,
}

impl<Fact: Clone + PartialEq> Propagation<Fact> {
    /// Propagates through `function`, whose variables are promoted.
    pub fn new(function: &Function, uses: &Uses, lattice: &impl Lattice<Fact = Fact>) -> Propagation<Fact> {
        let facts = vec![lattice.top(); function.values.len()];
        let mut state = Propagation { facts, edges: BTreeSet::new(), running: vec![false; function.blocks.len()] };
        for (id, value) in function.values.iter().enumerate() {
            if matches!(value.op, Op::Constant(_) | Op::Undefined | Op::External(_)) {
                state.facts[id] = lattice.transfer(value, &state.facts);
            }
        }
        let mut work = Vec::new();
        state.enter(function, BlockId(0), &mut work);
        while let Some(user) = work.pop() {
            let block = uses.place(user);
            match user {
                _ if !state.runs(block) => {}
                User::Instruction(value) => {
                    let fact = match &function[value].op {
                        Op::Phi(incoming) => (incoming.iter())
                            .filter(|(from, _)| state.is_taken(*from, block))
                            .fold(lattice.top(), |fact, (_, operand)| lattice.meet(&fact, &state[*operand])),
                        _ => lattice.transfer(&function[value], &state.facts),
                    };
                    let fact = lattice.meet(&state[value], &fact);
                    if fact != state[value] {
                        state.facts[value.0] = fact;
                        work.extend(uses.users(value));
                    }
                }
                User::Terminator(_) => {
                    let terminator = &function[block].terminator;
                    for (position, target) in terminator.targets().into_iter().enumerate() {
                        let open = match terminator {
                            Terminator::Branch(condition, ..) => lattice.allows(&state[*condition], position == 0),
                            _ => true,
                        };
                        if open && state.edges.insert((block, target)) {
                            state.enter(function, target, &mut work);
                        }
                    }
                }
            }
        }
        state
    }

    /// Queues a block that a new edge leads to: all of it the first time, and later its phis.
    fn enter(&mut self, function: &Function, block: BlockId, work: &mut Vec<User>) {
        let first = !std::mem::replace(&mut self.running[block.0], true);
        work.extend(first.then_some(User::Terminator(block)));
        let instructions = function[block].instructions.iter().rev().copied();
        work.extend(
            instructions.filter(|&value| first || matches!(function[value].op, Op::Phi(_))).map(User::Instruction),
        );
    }

    /// Whether a block can run.
    pub fn runs(&self, block: BlockId) -> bool {
        self.running[block.0]
    }

    /// Whether control can pass along an edge.
    pub fn is_taken(&self, from: BlockId, to: BlockId) -> bool {
        self.edges.contains(&(from, to))
    }
}

impl<Fact> std::ops::Index<ValueId> for Propagation<Fact> {
    type Output = Fact;
    fn index(&self, value: ValueId) -> &Fact {
        &self.facts[value.0]
    }
}
