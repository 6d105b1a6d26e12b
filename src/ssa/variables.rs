//! Phi placement: variables, and scalar `Alloca`s whose address is never taken, become SSA values.
//!
//! A *definition* of a variable is a `Set`, a phi or `Undefined`. Each `Get` becomes a copy of the definition
//! that reaches it, written as a `Convert` to the same type. Each `Set` has its operand as its result. Phis are
//! placed at iterated dominance frontiers and numbered in block order; one that no `Get` depends on is left out.

use std::collections::{BTreeMap, BTreeSet};

use super::{BlockId, Dominators, Function, Graph, Op, User, Uses, ValueId, Variable, VariableId};

/// What ties the values of a promoted function to its variables.
pub struct Variables {
    owners: BTreeMap<ValueId, VariableId>,
    homes: BTreeMap<VariableId, ValueId>,
    /// For each variable, its definitions by position in the dominator tree's preorder. Each holds at the end of the
    /// blocks from its position up to that of the next.
    timelines: Vec<Vec<(usize, ValueId)>>,
}

impl Variables {
    /// Rewrites `function` so that it has phis and no `Get`.
    pub fn promote(function: &mut Function, graph: &Graph, dominators: &Dominators) -> Variables {
        let homes = lift_allocas(function, graph);
        let types: Vec<_> = function.variables.iter().map(|variable| variable.ty).collect();
        let timelines = types.iter().map(|&ty| vec![(0, function.add_value(Op::Undefined, Some(ty)))]).collect();
        let mut variables = Variables { owners: BTreeMap::new(), homes, timelines };
        let phis = variables.place(function, graph, dominators);
        let gets = variables.rename(function, graph, dominators, &phis);

        let (mut useful, mut work) = (BTreeSet::new(), gets);
        while let Some(value) = work.pop() {
            let is_phi = |operand: &ValueId| matches!(function[*operand].op, Op::Phi(_));
            work.extend(function[value].op.operands().into_iter().filter(is_phi).filter(|&phi| useful.insert(phi)));
        }
        for (block, phis) in function.blocks.iter_mut().zip(phis) {
            block.instructions.splice(0..0, phis.into_iter().filter(|phi| useful.contains(phi)));
        }
        variables
    }

    /// The new phis of each block, as yet without operands.
    fn place(&mut self, function: &mut Function, graph: &Graph, dominators: &Dominators) -> Vec<Vec<ValueId>> {
        let mut setters = vec![Vec::new(); function.variables.len()];
        for &block in graph.order() {
            for &value in &function[block].instructions {
                if let Op::Set(variable, _) = function[value].op {
                    setters[variable.0].push(block);
                }
            }
        }
        let mut wanted = vec![Vec::new(); graph.size()];
        for (variable, blocks) in setters.into_iter().enumerate() {
            dominators.iterated_frontier(blocks).iter().for_each(|join| wanted[join.0].push(VariableId(variable)));
        }
        let mut add = |variable: VariableId| {
            let phi = function.add_value(Op::Phi(Vec::new()), Some(function[variable].ty));
            self.owners.insert(phi, variable);
            phi
        };
        wanted.into_iter().map(|variables| variables.into_iter().map(&mut add).collect()).collect()
    }

    /// Gives each `Get` and phi its definitions, and returns the `Get`s.
    fn rename(
        &mut self,
        function: &mut Function,
        graph: &Graph,
        tree: &Dominators,
        phis: &[Vec<ValueId>],
    ) -> Vec<ValueId> {
        let (mut gets, mut hidden) = (Vec::new(), Vec::<(BlockId, VariableId, ValueId)>::new());
        for (time, &block) in tree.preorder().iter().enumerate() {
            while let Some((_, variable, earlier)) = hidden.pop_if(|(above, ..)| !tree.dominates(*above, block)) {
                self.timelines[variable.0].push((time, earlier));
            }
            for value in [phis[block.0].clone(), function[block].instructions.clone()].concat() {
                let variable = match (&function[value].op, self.owner(value)) {
                    (&(Op::Get(variable) | Op::Set(variable, _)), _) | (_, Some(variable)) => variable,
                    _ => continue,
                };
                let current = self.definition(variable, time);
                self.owners.insert(value, variable);
                function[value].ty = Some(function[variable].ty);
                if let Op::Get(_) = function[value].op {
                    function[value].op = Op::Convert(current);
                    gets.push(value);
                } else {
                    hidden.push((block, variable, current));
                    self.timelines[variable.0].push((time, value));
                }
            }
            for &phi in graph.successors(block).iter().flat_map(|next| &phis[next.0]) {
                if let Op::Phi(incoming) = &mut function[phi].op {
                    incoming.push((block, self.definition(self.owners[&phi], time)));
                }
            }
        }
        for &phi in phis.iter().flatten() {
            if let Op::Phi(incoming) = &mut function[phi].op {
                incoming.sort();
            }
        }
        gets
    }

    fn definition(&self, variable: VariableId, time: usize) -> ValueId {
        let timeline = &self.timelines[variable.0];
        timeline[timeline.partition_point(|&(from, _)| from <= time) - 1].1
    }

    /// The definition that a variable holds at the end of a block.
    pub fn at_end(&self, variable: VariableId, block: BlockId, dominators: &Dominators) -> ValueId {
        self.definition(variable, dominators.position(block))
    }

    /// The variable of a `Set`, a placed phi or a former `Get`.
    pub fn owner(&self, value: ValueId) -> Option<VariableId> {
        self.owners.get(&value).copied()
    }

    /// The `Alloca` that a variable was.
    pub fn home(&self, variable: VariableId) -> Option<ValueId> {
        self.homes.get(&variable).copied()
    }
}

/// Makes a variable of each scalar `Alloca` that is only loaded and stored, in its own type.
fn lift_allocas(function: &mut Function, graph: &Graph) -> BTreeMap<VariableId, ValueId> {
    let (uses, mut homes) = (Uses::new(function, graph), BTreeMap::new());
    for home in (0..function.values.len()).map(ValueId) {
        let Op::Alloca { element, ref extents } = function[home].op else { continue };
        let is_one = |extent: &ValueId| matches!(function[*extent].op, Op::Constant(c) if c.as_integer() == Some(1));
        let variable = VariableId(function.variables.len());
        let lifted = |user: &User| {
            let &User::Instruction(user) = user else { return None };
            match function[user].op {
                Op::Load(_) if function[user].ty == Some(element) => Some((user, Some(Op::Get(variable)))),
                Op::Store { value, .. } if value != home && function[value].ty == Some(element) => {
                    Some((user, Some(Op::Set(variable, value))))
                }
                Op::Lifetime(_) => Some((user, None)),
                _ => None,
            }
        };
        let changes: Option<Vec<_>> = uses.users(home).iter().map(lifted).collect();
        let (Some(changes), Some(name)) = (changes.filter(|_| extents.iter().all(is_one)), &function[home].host) else {
            continue;
        };
        function.variables.push(Variable { name: name.clone(), ty: element });
        homes.insert(variable, home);
        for (user, op) in changes {
            function[user].op =
                op.unwrap_or_else(|| Op::Set(variable, function.add_value(Op::Undefined, Some(element))));
        }
    }
    homes
}
