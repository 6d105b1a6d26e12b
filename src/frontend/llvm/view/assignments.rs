//! Assignments to a whole allocatable array, which flang leaves to its library because they may have to allocate.
//!
//! For `w = a(:, i) * 2`, flang fills in a descriptor of the right side and calls `_FortranAAssign(w, descriptor)`.
//! The view shows this instead, so that the guard makes sure that `w` needs no new memory:
//!
//! ```text
//! if w is not allocated, does not start at 1, or has another size or type: abort
//! memmove(w's cells, the right side's cells, bytes)
//! ```
//!
//! Knowing the lower bound lets the model see that the copy covers the cells that later subscripts name.

use std::collections::{BTreeMap, BTreeSet};

use super::Substitute;
use super::fields::{field, offset};
use crate::arith::{BinaryOp, Constant, Type};
use crate::frontend::descriptor::{
    CELLS, DIMENSION_BYTES, ELEMENT_BYTES, FIRST_EXTENT, FIRST_LOWER_BOUND, FIRST_STRIDE, TYPE_CODE,
};
use crate::frontend::llvm::operations::{integer, wrapping};
use crate::ssa::{Analyses, BlockId, Function, NoWrap, Op, Terminator, User, ValueId};

const ASSIGN: &str = "_FortranAAssign";

/// The codes in `ISO_Fortran_binding.h` from `int8_t` to `double _Complex`. Such elements are copied as bytes.
const NUMBERS: [i128; 2] = [7, 35];

/// A call whose right side is a row of adjacent cells.
struct Assignment {
    call: ValueId,
    /// The descriptor of the left side.
    target: ValueId,
    /// The stores that fill in the descriptor of the right side, which nothing else reads.
    stores: Vec<ValueId>,
    cells: ValueId,
    extent: ValueId,
    stride: ValueId,
}

/// Turns the assignments in loops into copies, except those that `stay`.
pub(super) fn make_copies(function: &mut Function, stay: &BTreeSet<ValueId>) -> Vec<Substitute> {
    let is_call = |value: &ValueId| matches!(&function[*value].op, Op::Call(name, _) if name == ASSIGN);
    let calls: Vec<_> =
        (0..function.values.len()).map(ValueId).filter(|it| is_call(it) && !stay.contains(it)).collect();
    if calls.is_empty() {
        return Vec::new();
    }
    let ssa = Analyses::new(function.clone());
    let found: Vec<_> = calls.into_iter().filter_map(|call| Assignment::read(&ssa, call)).collect();
    let unused = unused_without(&ssa, found.iter().flat_map(|it| it.stores.iter().copied()));
    function.blocks.iter_mut().for_each(|block| block.instructions.retain(|value| !unused.contains(value)));
    // From the last on, so that each call is still in its own block.
    let substitute = |assignment: &Assignment| {
        let parts = [assignment.call].into_iter().chain(assignment.stores.iter().copied());
        let blocks: Vec<_> = parts.filter_map(|value| ssa.uses.block(value)).collect();
        assignment.replace(function, blocks[0]);
        Substitute { value: assignment.call, blocks, needs_guard: true }
    };
    found.iter().rev().map(substitute).collect()
}

/// The `stores`, and the instructions that are not modelled and serve only them.
fn unused_without(ssa: &Analyses, stores: impl Iterator<Item = ValueId>) -> BTreeSet<ValueId> {
    let mut pending: Vec<_> = stores.collect();
    let mut unused = BTreeSet::from_iter(pending.iter().copied());
    while let Some(value) = pending.pop() {
        for operand in ssa.function[value].op.operands() {
            let is_gone = |user: &User| matches!(user, User::Instruction(user) if unused.contains(user));
            if matches!(ssa.function[operand].op, Op::Opaque { touches_memory: false, .. })
                && ssa.uses.users(operand).iter().all(is_gone)
                && unused.insert(operand)
            {
                pending.push(operand);
            }
        }
    }
    unused
}

impl Assignment {
    fn read(ssa: &Analyses, call: ValueId) -> Option<Assignment> {
        let (function, block) = (&ssa.function, ssa.uses.block(call)?);
        let &[target, source, ..] = &function[call].op.operands()[..] else { return None };
        ssa.loops.innermost(block).filter(|_| matches!(function[source].op, Op::Alloca { .. }))?;
        let (mut pointers, mut stores, mut fields) = (vec![source], Vec::new(), BTreeMap::new());
        while let Some(pointer) = pointers.pop() {
            for user in ssa.uses.users(pointer) {
                let &User::Instruction(user) = user else { return None };
                match function[user].op {
                    Op::Offset { .. } => pointers.push(user),
                    Op::Store { address, value } if value != pointer => {
                        let (home, (base, bytes)) = (ssa.uses.block(user)?, field(function, address));
                        // Within a block, the ids of instructions ascend unless they have a name, and these have none.
                        let comes_first =
                            if home == block { user < call } else { ssa.dominators.dominates(home, block) };
                        let is_plain =
                            base == source && comes_first && ssa.loops.innermost(home) == ssa.loops.innermost(block);
                        if !is_plain || fields.insert(bytes, value).is_some() {
                            return None;
                        }
                        stores.push(user);
                    }
                    _ if user == call && pointer != target => {}
                    _ => return None,
                }
            }
        }
        let typed = |bytes, ty| fields.get(&bytes).copied().filter(|&value| function[value].ty == Some(ty));
        let (cells, extent) = (typed(CELLS, Type::Ptr)?, typed(FIRST_EXTENT, Type::I64)?);
        let stride = typed(FIRST_STRIDE, Type::I64).filter(|&stride| integer(function, stride).is_some())?;
        let has_one_dimension = !fields.contains_key(&(FIRST_STRIDE + DIMENSION_BYTES));
        has_one_dimension.then_some(Assignment { call, target, stores, cells, extent, stride })
    }

    /// Splits `block` at the call: the tests end its first part, and the copy starts the second.
    fn replace(&self, function: &mut Function, block: BlockId) {
        use BinaryOp::{And, Eq, Ge, Le, Mul, Ne};
        let position = function[block].instructions.iter().position(|&value| value == self.call);
        let after = function[block].instructions.split_off(position.expect("it is in its block"));
        let constant = |function: &mut Function, ty, value| function.constant(Constant::integer(ty, value));
        let [cells, size, lower_bound, extent, stride, code] = [
            (CELLS, Type::Ptr),
            (ELEMENT_BYTES, Type::I64),
            (FIRST_LOWER_BOUND, Type::I64),
            (FIRST_EXTENT, Type::I64),
            (FIRST_STRIDE, Type::I64),
            (TYPE_CODE, Type::I8),
        ]
        .map(|(bytes, ty)| {
            let address = offset(function, block, self.target, bytes);
            function.append(block, Op::Load(address), Some(ty))
        });
        let ([least, greatest], null) =
            (NUMBERS.map(|it| constant(function, Type::I8, it)), constant(function, Type::Ptr, 0));
        let one = constant(function, Type::I64, 1);
        let mut tests = [
            (Eq, lower_bound, one),
            (Eq, size, self.stride),
            (Eq, stride, self.stride),
            (Eq, extent, self.extent),
            (Ge, code, least),
            (Le, code, greatest),
            (Ne, cells, null),
        ]
        .map(|(op, left, right)| function.append(block, wrapping(op, left, right), Some(Type::Bool)))
        .into_iter();
        let first = tests.next().expect("there are several");
        let fits = tests.fold(first, |all, next| function.append(block, wrapping(And, all, next), Some(Type::Bool)));

        let name = function[block].name.clone();
        let [rest, abort] = [(); 2].map(|()| function.add_block(&name));
        let product = Op::Binary(Mul, NoWrap { signed: true, unsigned: false }, self.extent, self.stride);
        let bytes = function.append(rest, product, Some(Type::I64));
        function[self.call].op = Op::Copy { to: cells, from: self.cells, bytes, may_overlap: true };
        function[rest].instructions.extend(after);
        function[rest].line = function[block].line;
        function[rest].terminator =
            std::mem::replace(&mut function[block].terminator, Terminator::Branch(fits, rest, abort));
        for next in function[rest].terminator.targets() {
            for phi in function[next].instructions.clone() {
                let Op::Phi(incoming) = &mut function[phi].op else { break };
                incoming.iter_mut().filter(|(from, _)| *from == block).for_each(|(from, _)| *from = rest);
            }
        }
    }
}
