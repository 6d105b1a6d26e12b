//! Memory that a loop allocates and frees again, as flang does for the value of an array expression.
//!
//! Such a block is shown as a local array. In a region that holds its allocation, each `free` and each test for null, it
//! is scratch storage. The new version makes none of the calls, and has tested that it got storage of its own.

use std::collections::BTreeSet;

use super::Substitute;
use crate::arith::{BinaryOp, Constant, Type};
use crate::ssa::{Analyses, Function, Op, Provenance, User, ValueId};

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
            && let Some(start) = ssa.uses.block(allocation).filter(|&start| ssa.loops.innermost(start).is_some())
            && let Some(Handling { releases, tests }) = Handling::of(&ssa, allocation)
            && releases
                .iter()
                .any(|&it| ssa.uses.block(it).and_then(|end| ssa.loops.innermost(end)) == ssa.loops.innermost(start))
        {
            function[allocation].op = Op::Alloca { element: Type::I8, extents: vec![bytes] };
            releases.iter().for_each(|&release| function[release].op = Op::Lifetime(allocation));
            tests.iter().for_each(|&test| assume_success(function, test, allocation));
            let ends = releases.into_iter().chain(tests).filter_map(|value| ssa.uses.block(value));
            temporaries.push(Substitute {
                value: allocation,
                blocks: [start].into_iter().chain(ends).collect(),
                needs_guard: false,
            });
        }
    }
    temporaries
}

/// Turns the comparison of an allocated block with null into a comparison of 1 with 0. The 1 is not a constant, because
/// the original allocation can fail and the code around a region must expect that.
fn assume_success(function: &mut Function, test: ValueId, allocation: ValueId) {
    let succeeded = function.add_value(Op::External(Provenance::Unknown), Some(Type::I32));
    function[succeeded].host = Some("1".to_owned());
    let zero = function.constant(Constant::integer(Type::I32, 0));
    function[test].op = function[test].op.map_operands(|operand| if operand == allocation { succeeded } else { zero });
}

/// What happens to the address of a block, other than accesses.
#[derive(Default)]
struct Handling {
    /// The calls of `free`.
    releases: Vec<ValueId>,
    /// The comparisons with null. They only decide branches, so no later region takes their outcome for granted.
    tests: Vec<ValueId>,
}

impl Handling {
    /// `None` if anything else happens to it.
    fn of(ssa: &Analyses, allocation: ValueId) -> Option<Handling> {
        let (mut pointers, mut handling) = (vec![allocation], Handling::default());
        let is_null = |value| ssa.constant(value).is_some_and(|constant| constant.bits() == 0);
        let only_branches = |test| ssa.uses.users(test).iter().all(|user| matches!(user, User::Terminator(_)));
        while let Some(pointer) = pointers.pop() {
            for user in ssa.uses.users(pointer) {
                let &User::Instruction(user) = user else { return None };
                match &ssa.function[user].op {
                    Op::Call(name, _) if name == "free" && pointer == allocation => handling.releases.push(user),
                    &Op::Binary(BinaryOp::Eq | BinaryOp::Ne, _, left, right)
                        if left == allocation && is_null(right) && only_branches(user) =>
                    {
                        handling.tests.push(user)
                    }
                    Op::Offset { .. } => pointers.push(user),
                    Op::Store { value, .. } if *value != pointer => {}
                    Op::Load(_) | Op::Fill { .. } | Op::Copy { .. } => {}
                    _ => return None,
                }
            }
        }
        Some(handling)
    }
}
