//! Memory that a loop allocates and frees again, as flang does for the value of an array expression.
//!
//! Such a block is shown as a local array. In a region that holds both calls it is scratch storage, and the new
//! version makes neither call.

use std::collections::BTreeSet;

use super::Substitute;
use crate::arith::Type;
use crate::ssa::{Analyses, Function, Op, User, ValueId};

/// Turns the temporaries into local arrays, except those `on_heap`.
pub(super) fn make_local(function: &mut Function, on_heap: &BTreeSet<ValueId>) -> Vec<Substitute> {
    let calls = |name: &str, op: &Op| matches!(op, Op::Call(callee, _) if callee == name);
    if !["malloc", "free"].iter().all(|name| function.values.iter().any(|value| calls(name, &value.op))) {
        return Vec::new();
    }
    let (ssa, mut temporaries) = (Analyses::new(function.clone()), Vec::new());
    for allocation in (0..function.values.len()).map(ValueId).filter(|value| !on_heap.contains(value)) {
        let Op::Call(_, arguments) = &ssa.function[allocation].op else { continue };
        if calls("malloc", &ssa.function[allocation].op)
            && let &[bytes] = &arguments[..]
            && ssa.function[bytes].ty == Some(Type::I64)
            && let Some(release) = only_release(&ssa, allocation)
            && let (Some(start), Some(end)) = (ssa.uses.block(allocation), ssa.uses.block(release))
            && ssa.loops.innermost(start).is_some()
            && ssa.loops.innermost(start) == ssa.loops.innermost(end)
        {
            function[allocation].op = Op::Alloca { element: Type::I8, extents: vec![bytes] };
            function[release].op = Op::Lifetime(allocation);
            temporaries.push(Substitute { call: allocation, blocks: vec![start, end], needs_guard: false });
        }
    }
    temporaries
}

/// The call that frees a block, if all else that happens to its address is that it is accessed.
fn only_release(ssa: &Analyses, allocation: ValueId) -> Option<ValueId> {
    let (mut pointers, mut releases) = (vec![allocation], Vec::new());
    while let Some(pointer) = pointers.pop() {
        for user in ssa.uses.users(pointer) {
            let &User::Instruction(user) = user else { return None };
            match &ssa.function[user].op {
                Op::Call(name, _) if name == "free" && pointer == allocation => releases.push(user),
                Op::Offset { .. } => pointers.push(user),
                Op::Store { value, .. } if *value != pointer => {}
                Op::Load(_) | Op::Fill { .. } | Op::Copy { .. } => {}
                _ => return None,
            }
        }
    }
    if let [release] = releases[..] { Some(release) } else { None }
}
