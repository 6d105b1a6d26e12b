//! Addresses that lie a constant number of bytes from a pointer, such as those of the fields of a descriptor.

use std::collections::{BTreeMap, BTreeSet};

use crate::arith::{Constant, Type};
use crate::frontend::llvm::operations::integer;
use crate::ssa::{BlockId, Function, Op, ValueId};

/// How many offsets deep an address is taken apart.
const MAX_DEPTH: usize = 20;

/// Makes the loads of one field use one address, so that the extractor sees them to be equal. Otherwise an array whose
/// pointer is loaded twice would count as two, and the guard would find them to overlap.
pub(super) fn share_addresses(function: &mut Function) {
    let entry = BTreeSet::from_iter(function.blocks[0].instructions.iter().copied());
    let mut loads = BTreeMap::<_, Vec<_>>::new();
    for &load in function.blocks[1..].iter().flat_map(|block| &block.instructions) {
        if let (&Op::Load(address), Some(ty)) = (&function[load].op, function[load].ty)
            && let (base, bytes) = field(function, address)
            && (entry.contains(&base) || matches!(function[base].op, Op::External(_)))
            && !ty.is_float()
            && i32::try_from(bytes).is_ok()
        {
            loads.entry((base, bytes)).or_default().push(load);
        }
    }
    for ((base, bytes), loads) in loads {
        if loads.iter().any(|&load| function[load].op != function[loads[0]].op) {
            let address = if bytes == 0 { base } else { offset(function, BlockId(0), base, bytes) };
            loads.into_iter().for_each(|load| function[load].op = Op::Load(address));
        }
    }
}

/// An address as another plus a constant number of bytes.
pub(super) fn field(function: &Function, mut address: ValueId) -> (ValueId, i128) {
    let mut bytes = 0_i128;
    for _ in 0..MAX_DEPTH {
        let Op::Offset { base, index, stride, .. } = function[address].op else { break };
        let Some((index, stride)) = integer(function, index).zip(integer(function, stride)) else { break };
        (address, bytes) = (base, bytes.saturating_add(index * stride));
    }
    (address, bytes)
}

/// Appends the address that is `bytes` after `base`.
pub(super) fn offset(function: &mut Function, block: BlockId, base: ValueId, bytes: i128) -> ValueId {
    let [index, stride] = [bytes, 1].map(|value| function.constant(Constant::integer(Type::I64, value)));
    function.append(block, Op::Offset { base, index, stride, in_bounds: false }, Some(Type::Ptr))
}
