//! Fortran's assumed-shape arrays, whose strides in bytes come in a descriptor.
//!
//! For `a(i, j)` with 8-byte elements, flang writes each innermost loop twice:
//!
//! ```text
//! if stride1 == 8:  a[i + (j * stride2 >> 3)]
//! else:             *(a + i * stride1 + j * stride2)
//! ```
//!
//! The view assumes that `stride1` is 8 and that `stride2` is `8 * rows`. That leaves one copy of the loop, with `a[i +
//! j * rows]`. Each further stride is a multiple of the one before. The guard of each region tests all this in the
//! descriptor, which the function never changes.

use std::collections::{BTreeMap, BTreeSet};

use super::View;
use super::fields::field;
use crate::arith::{BinaryOp, Constant, Type};
use crate::frontend::descriptor::{DIMENSION_BYTES, FIRST_STRIDE};
use crate::frontend::llvm::Translation;
use crate::frontend::llvm::operations::integer;
use crate::scop::{ArrayId, Entry, Expr, Source};
use crate::ssa::{Function, Graph, NoWrap, Op, Provenance, User, Uses, ValueId};

/// How many operations deep an offset is taken apart. Fortran's arrays have up to 15 dimensions.
const MAX_DEPTH: usize = 20;

/// Signed overflow is undefined in the offsets of an array.
const EXACT: NoWrap = NoWrap { signed: true, unsigned: false };

pub(super) fn assume_unit_strides(view: &mut View, function: &mut Function, translation: &Translation) {
    // For each descriptor and each place of a stride in it, the loads from there.
    let mut strides = BTreeMap::<ValueId, BTreeMap<i128, Vec<ValueId>>>::new();
    let mut element_sizes = BTreeMap::new();
    let stride = |value: ValueId| {
        let (&Op::Load(address), Some(Type::I64)) = (&function[value].op, function[value].ty) else { return None };
        let (descriptor, bytes) = field(function, address);
        let is_stride = bytes >= FIRST_STRIDE && (bytes - FIRST_STRIDE) % DIMENSION_BYTES == 0;
        let end = *translation.descriptors.get(&descriptor)?;
        (is_stride && bytes < end.into()).then_some((descriptor, bytes))
    };
    for id in (0..function.values.len()).map(ValueId) {
        if let Some((descriptor, bytes)) = stride(id) {
            strides.entry(descriptor).or_default().entry(bytes).or_default().push(id);
        } else if let Op::Binary(BinaryOp::Eq, _, tested, size) = function[id].op
            && let (Some((descriptor, FIRST_STRIDE)), Some(size @ 1..)) = (stride(tested), integer(function, size))
        {
            element_sizes.insert(descriptor, size);
        }
    }
    // Where flang has not written a loop twice, the accesses tell the size.
    let uses = Uses::new(function, &Graph::new(function));
    for &descriptor in strides.keys().filter(|descriptor| strides[descriptor].contains_key(&FIRST_STRIDE)) {
        if let Some(size) = accessed_size(function, &uses, descriptor) {
            element_sizes.entry(descriptor).or_insert(size);
        }
    }
    let mut products = Vec::new();
    for (descriptor, size) in element_sizes {
        let array = translation.variables.get(&descriptor).map_or("array", String::as_str);
        let (&last, _) = strides[&descriptor].last_key_value().expect("it has a first stride");
        let mut stride = function.constant(Constant::integer(Type::I64, size));
        let host = function[descriptor].host.clone().expect("it is an argument");
        let extents = require_nested(view, host, size, (last - FIRST_STRIDE) / DIMENSION_BYTES);
        for (dimension, extent) in [None].into_iter().chain(extents.into_iter().map(Some)).enumerate() {
            if let Some(extent) = extent {
                let factor = function.add_value(Op::External(Provenance::Unknown), Some(Type::I64));
                function[factor].host =
                    Some(view.stand_in(&format!("{array}_size{dimension}"), Source::Computed(extent)));
                stride = function.add_value(Op::Binary(BinaryOp::Mul, EXACT, stride, factor), Some(Type::I64));
                products.push(stride);
            }
            let loads = strides[&descriptor].get(&(FIRST_STRIDE + DIMENSION_BYTES * dimension as i128));
            loads.into_iter().flatten().for_each(|&load| function[load].op = Op::Convert(stride));
        }
    }
    function.blocks[0].instructions.splice(..0, products);
    cancel_shifts(function);
}

/// Adds the premises that the first stride of a descriptor is `size`, and that each of `further` ones is a multiple of
/// the one before. Returns those multiples.
fn require_nested(view: &mut View, descriptor: String, size: i128, further: i128) -> Vec<Expr<ArrayId>> {
    let (name, long) = (format!("__descriptor_{}", view.premises.len()), |value| Expr::integer(Type::I64, value));
    view.premises.push(Entry::Define { name: name.clone(), ty: Type::Ptr, source: Source::Host(descriptor) });
    let pointer = Expr::Input(name, Type::Ptr);
    let stride = |dimension: i128| {
        let address =
            Expr::Offset(Box::new(pointer.clone()), Box::new(long(FIRST_STRIDE + DIMENSION_BYTES * dimension)));
        // An optional argument that is absent has no descriptor.
        let is_present = pointer.clone().binary(BinaryOp::Ne, Expr::integer(Type::Ptr, 0));
        is_present.select(Expr::Deref(Box::new(address), Type::I64), long(size))
    };
    view.premises.push(Entry::Require(stride(0).binary(BinaryOp::Eq, long(size))));
    let multiple = |dimension| {
        let (outer, inner) = (stride(dimension), stride(dimension - 1));
        let is_whole = outer.clone().binary(BinaryOp::Rem, inner.clone()).binary(BinaryOp::Eq, long(0));
        view.premises.extend([inner.clone().binary(BinaryOp::Gt, long(0)), is_whole].map(Entry::Require));
        outer.binary(BinaryOp::Div, inner)
    };
    (1..=further).map(multiple).collect()
}

/// The size of what is loaded and stored in the array of a descriptor, if its elements seem to be scalars.
fn accessed_size(function: &Function, uses: &Uses, descriptor: ValueId) -> Option<i128> {
    let users =
        |value| uses.users(value).iter().filter_map(|it| if let User::Instruction(it) = it { Some(*it) } else { None });
    let is_start = |&load: &ValueId| matches!(function[load].op, Op::Load(_)) && function[load].ty == Some(Type::Ptr);
    let (mut pointers, mut sizes) = (Vec::from_iter(users(descriptor).filter(is_start)), BTreeSet::new());
    while let Some(pointer) = pointers.pop() {
        for user in users(pointer) {
            match function[user].op {
                // A constant offset selects a component.
                Op::Offset { index, .. } if integer(function, index).is_some() => return None,
                Op::Offset { .. } => pointers.push(user),
                Op::Load(_) => sizes.extend([function[user].ty?.bytes()]),
                Op::Store { address, value } if address == pointer => sizes.extend([function[value].ty?.bytes()]),
                _ => {}
            }
        }
    }
    sizes.pop_first().filter(|_| sizes.is_empty()).map(i128::from)
}

/// Replaces `(j * (8 * rows)) >> 3` in a subscript by `j * rows`.
fn cancel_shifts(function: &mut Function) {
    let uses = Uses::new(function, &Graph::new(function));
    let shifts: Vec<_> = (0..function.values.len())
        .map(ValueId)
        .filter_map(|value| match function[value].op {
            Op::Binary(BinaryOp::Shr, _, bytes, count) if function[value].ty == Some(Type::I64) => {
                let count = integer(function, count).filter(|count| (0..8).contains(count))?;
                is_subscript(function, &uses, value, 0).then_some((value, (bytes, 1 << count)))
            }
            _ => None,
        })
        .collect();
    let shifts = BTreeMap::from_iter(shifts);
    for block in 0..function.blocks.len() {
        let mut instructions = Vec::new();
        for value in std::mem::take(&mut function.blocks[block].instructions) {
            if let Some(&(bytes, divisor)) = shifts.get(&value)
                && let Some(elements) =
                    (Division { function, instructions: &mut instructions, divisor, steps: 0 }).of(bytes)
            {
                function[value].op = Op::Convert(elements);
            }
            instructions.push(value);
        }
        function.blocks[block].instructions = instructions;
    }
}

/// Whether a value is only ever added to the offset of an address.
fn is_subscript(function: &Function, uses: &Uses, value: ValueId, depth: usize) -> bool {
    uses.users(value).iter().all(|user| match *user {
        User::Instruction(user) => match function[user].op {
            Op::Binary(BinaryOp::Add, ..) => depth < 2 && is_subscript(function, uses, user, depth + 1),
            Op::Offset { .. } => true,
            _ => false,
        },
        _ => false,
    })
}

/// Divides sums of products that evidently have the divisor as a factor.
struct Division<'a> {
    function: &'a mut Function,
    /// Receives the instructions that compute the quotient.
    instructions: &'a mut Vec<ValueId>,
    divisor: i128,
    steps: usize,
}

impl Division<'_> {
    fn of(&mut self, value: ValueId) -> Option<ValueId> {
        self.steps += 1;
        let (op, left, right) = match self.function[value].op {
            _ if self.steps > MAX_DEPTH * MAX_DEPTH || self.function[value].ty != Some(Type::I64) => return None,
            Op::Constant(constant) => {
                let whole = constant.as_integer().filter(|whole| whole % self.divisor == 0)?;
                return Some(self.function.constant(Constant::integer(Type::I64, whole / self.divisor)));
            }
            Op::Convert(same) => return self.of(same),
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), _, left, right) => (op, self.of(left)?, self.of(right)?),
            Op::Binary(BinaryOp::Mul, _, left, right) => match self.of(left) {
                Some(left) => (BinaryOp::Mul, left, right),
                None => (BinaryOp::Mul, left, self.of(right)?),
            },
            _ => return None,
        };
        let quotient = self.function.add_value(Op::Binary(op, EXACT, left, right), Some(Type::I64));
        self.instructions.push(quotient);
        Some(quotient)
    }
}
