//! The objects that pointers are computed from, and who else may reach them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::{Analyses, Op, Provenance, User, ValueId};
use crate::arith::Type;

/// Functions whose result is fresh memory.
const ALLOCATORS: [&str; 3] = ["malloc", "calloc", "aligned_alloc"];

/// Where a pointer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// Memory that the function allocates.
    Local,
    /// The caller, or a global.
    External(Provenance),
    /// Memory, a call or an integer.
    Unknown,
}

impl Analyses {
    /// The values from which a pointer is computed by offsets, copies and choices, in order.
    pub fn origins(&self, pointer: ValueId) -> Vec<ValueId> {
        let (mut seen, mut work, mut origins) = (BTreeSet::from([pointer]), vec![pointer], Vec::new());
        while let Some(value) = work.pop() {
            match self.derived_from(value) {
                Some(sources) => work.extend(sources.into_iter().filter(|&source| seen.insert(source))),
                None if self.function[value].op == Op::Undefined => {}
                None => origins.push(value),
            }
        }
        origins.sort();
        origins
    }

    /// The pointers that a pointer is directly computed from; `None` if it is an origin.
    fn derived_from(&self, pointer: ValueId) -> Option<Vec<ValueId>> {
        let op = &self.function[pointer].op;
        let sources: Vec<_> = op.operands().into_iter().filter(|&v| self.function[v].ty == Some(Type::Ptr)).collect();
        let passes = (op.is_pure() || matches!(op, Op::Phi(_))) && self.function[pointer].ty == Some(Type::Ptr);
        (passes && !sources.is_empty()).then_some(sources)
    }

    /// What an [origin](Self::origins) points into.
    pub fn object(&self, origin: ValueId) -> Object {
        match &self.function[origin].op {
            Op::Alloca { .. } => Object::Local,
            Op::Call(name, _) if ALLOCATORS.contains(&name.as_str()) => Object::Local,
            Op::External(provenance) => Object::External(*provenance),
            _ => Object::Unknown,
        }
    }

    /// The instructions that read or write through pointers that are computed from a local or exclusive `origin`,
    /// last first; `None` if such a pointer escapes, so that other code may get hold of it.
    pub fn accessors(&self, origin: ValueId) -> Option<&[ValueId]> {
        self.accessors.get(&origin)?.get_or_init(|| self.find_accessors(origin)).as_deref()
    }

    /// An empty cell for each origin that has [accessors](Self::accessors).
    pub(super) fn private_objects(&self) -> BTreeMap<ValueId, OnceLock<Option<Vec<ValueId>>>> {
        let private =
            |value: &ValueId| matches!(self.object(*value), Object::Local | Object::External(Provenance::Exclusive));
        (0..self.function.values.len()).map(ValueId).filter(private).map(|origin| (origin, OnceLock::new())).collect()
    }

    fn find_accessors(&self, origin: ValueId) -> Option<Vec<ValueId>> {
        let (mut seen, mut work, mut accessors) = (BTreeSet::from([origin]), vec![origin], Vec::new());
        while let Some(pointer) = work.pop() {
            for user in self.uses.users(pointer) {
                let &User::Instruction(user) = user else { return None };
                match &self.function[user].op {
                    Op::Store { value, .. } if *value == pointer => return None,
                    Op::Load(_) | Op::Store { .. } | Op::Fill { .. } | Op::Copy { .. } => accessors.push(user),
                    Op::Lifetime(_) => {}
                    Op::Binary(op, ..) if op.is_comparison() => {}
                    Op::Call(name, _) if name == "free" => {}
                    _ if self.derived_from(user).is_some() => work.extend(Some(user).filter(|&user| seen.insert(user))),
                    _ => return None,
                }
            }
        }
        accessors.sort_by_key(|&user| Reverse(self.uses.block(user).map(|block| self.loops.position(block))));
        Some(accessors)
    }
}
