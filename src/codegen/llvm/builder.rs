//! Builds SSA from structured control flow.
//!
//! The builder knows the current value of every name. Where paths join, each name that either path changed gets a
//! phi; a journal of changes keeps that work proportional to what the paths did.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::code::Code;
use crate::arith::{BinaryOp, Constant, Type};
use crate::scop::ArrayId;
use crate::ssa::{BlockId, NoWrap, Op, Provenance, Terminator, ValueId};

/// What generated code can refer to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Name {
    Input(String),
    Counter(usize),
    /// The address of an array that is in memory.
    Base(ArrayId),
    /// The contents of a scalar that is not in memory.
    Scalar(ArrayId),
    Local(usize),
    /// The outcome of a choice that needs branches.
    Chosen,
}

pub(super) struct Builder {
    pub code: Code,
    /// Where instructions go.
    pub block: BlockId,
    /// Whether signed arithmetic is known not to overflow.
    pub exact: bool,
    names: BTreeMap<Name, ValueId>,
    /// Each change of a name, with the value that it had before.
    journal: Vec<(Name, Option<ValueId>)>,
    /// The constants, and what each block has computed, so that it is not computed again.
    known: IndexMap<(Option<BlockId>, Op, Option<Type>), ValueId>,
}

/// The names that a path changed, with their last values.
type Changes = IndexMap<Name, Option<ValueId>>;

impl Builder {
    /// Starts a function in a block of this name, after the one for its stack.
    pub fn new(symbol: &str, block: &str) -> Builder {
        let mut code = Code::default();
        code.function.name = symbol.to_owned();
        let (stack, block) = (code.function.add_block("stack"), code.function.add_block(block));
        code.function[stack].terminator = Terminator::Jump(block);
        Builder { code, block, exact: true, names: BTreeMap::new(), journal: Vec::new(), known: IndexMap::new() }
    }

    pub fn get(&self, name: &Name) -> Option<ValueId> {
        self.names.get(name).copied()
    }

    /// Gives a name a value, or takes it out of scope.
    pub fn set(&mut self, name: Name, value: impl Into<Option<ValueId>>) {
        let earlier = self.replace(&name, value.into());
        self.journal.push((name, earlier));
    }

    fn replace(&mut self, name: &Name, value: Option<ValueId>) -> Option<ValueId> {
        match value {
            Some(value) => self.names.insert(name.clone(), value),
            None => self.names.remove(name),
        }
    }

    /// A point that [`Builder::undo`] can return to.
    pub fn mark(&self) -> usize {
        self.journal.len()
    }

    /// Gives all names the values that they had at `mark`.
    pub fn undo(&mut self, mark: usize) -> Changes {
        let undone = self.journal.split_off(mark);
        let changes = undone.iter().map(|(name, _)| (name.clone(), self.get(name))).collect();
        for (name, earlier) in undone.into_iter().rev() {
            self.replace(&name, earlier);
        }
        changes
    }

    pub fn ty(&self, value: ValueId) -> Type {
        self.code.function[value].ty.expect("it is a value")
    }

    pub fn append(&mut self, op: Op, ty: impl Into<Option<Type>>) -> ValueId {
        let (function, block, ty) = (&mut self.code.function, self.block, ty.into());
        if matches!(op, Op::Phi(_) | Op::Load(_) | Op::Store { .. } | Op::Call(..)) {
            return function.append(block, op, ty);
        }
        *self.known.entry((Some(block), op.clone(), ty)).or_insert_with(|| function.append(block, op, ty))
    }

    pub fn constant(&mut self, constant: Constant) -> ValueId {
        *self.known.entry((None, Op::Constant(constant), None)).or_insert_with(|| self.code.function.constant(constant))
    }

    pub fn named(&mut self, value: ValueId, hint: &str) -> ValueId {
        self.code.function[value].host.get_or_insert_with(|| hint.to_owned());
        value
    }

    pub fn external(&mut self, text: &str, ty: Type) -> ValueId {
        if text.starts_with("extract") {
            return self.append(Op::Opaque { what: text.to_owned(), operands: Vec::new(), touches_memory: false }, ty);
        }
        let value = self.code.function.add_value(Op::External(Provenance::Unknown), Some(ty));
        self.named(value, text)
    }

    pub fn argument(&mut self, name: &str, ty: Type) -> ValueId {
        let value = self.external(&format!("%{name}"), ty);
        self.code.arguments.push(value);
        value
    }

    pub fn undefined(&mut self, ty: Type) -> ValueId {
        self.code.function.add_value(Op::Undefined, Some(ty))
    }

    pub fn integer(&mut self, ty: Type, value: impl Into<i128>) -> ValueId {
        self.constant(Constant::integer(ty, value.into()))
    }

    pub fn binary(&mut self, op: BinaryOp, left: ValueId, right: ValueId) -> ValueId {
        let ty = self.ty(left);
        let signed = self.exact && ty.is_signed() && matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul);
        let result = if op.is_comparison() { Type::Bool } else { ty };
        self.append(Op::Binary(op, NoWrap { signed, unsigned: false }, left, right), result)
    }

    pub fn convert(&mut self, value: ValueId, ty: Type) -> ValueId {
        if self.ty(value) == ty { value } else { self.append(Op::Convert(value), ty) }
    }

    /// The value, or an arbitrary one in place of poison.
    pub fn freeze(&mut self, value: ValueId) -> ValueId {
        self.append(Op::Convert(value), self.ty(value))
    }

    pub fn offset(&mut self, base: ValueId, index: ValueId, stride: u64, in_bounds: bool) -> ValueId {
        let stride = self.integer(Type::I64, stride);
        self.append(Op::Offset { base, index, stride, in_bounds }, Type::Ptr)
    }

    /// Returns the instruction that loads, and the value.
    pub fn load(&mut self, address: ValueId, ty: Type) -> (ValueId, ValueId) {
        let load = self.append(Op::Load(address), in_memory(ty));
        (load, self.convert(load, ty))
    }

    /// The same from an address that may have any alignment.
    pub fn load_unaligned(&mut self, address: ValueId, ty: Type) -> ValueId {
        let (load, value) = self.load(address, ty);
        self.code.unaligned.insert(load);
        value
    }

    pub fn store(&mut self, address: ValueId, value: ValueId) -> ValueId {
        let value = self.convert(value, in_memory(self.ty(value)));
        self.append(Op::Store { address, value }, None)
    }

    pub fn call(&mut self, symbol: &str, arguments: &[ValueId], ty: impl Into<Option<Type>>) -> ValueId {
        self.append(Op::Call(symbol.to_owned(), arguments.to_vec()), ty)
    }

    /// Room on the stack for as long as the function runs.
    pub fn alloca(&mut self, element: Type, count: u64) -> ValueId {
        let op = Op::Alloca { element: in_memory(element), extents: vec![self.integer(Type::I64, count)] };
        self.code.function.append(BlockId(0), op, Some(Type::Ptr))
    }

    pub fn add_block(&mut self, name: &str) -> BlockId {
        self.code.function.add_block(name)
    }

    /// Ends the current block.
    pub fn end(&mut self, terminator: Terminator) {
        self.code.function[self.block].terminator = terminator;
    }

    /// Goes on in a new block if `condition` holds, and else to `otherwise`.
    pub fn require(&mut self, condition: ValueId, name: &str, otherwise: BlockId) {
        let next = self.add_block(name);
        self.end(Terminator::Branch(condition, next, otherwise));
        self.block = next;
    }
}

fn in_memory(ty: Type) -> Type {
    if ty == Type::Bool { Type::U8 } else { ty }
}

/// `if (condition) arm(true) else arm(false)`, in whatever holds a builder.
pub(super) fn branch<G: AsMut<Builder>>(holder: &mut G, condition: ValueId, mut arm: impl FnMut(&mut G, bool)) {
    let (start, mark) = (holder.as_mut().block, holder.as_mut().mark());
    let arms = [("then", true), ("else", false)].map(|(name, taken)| {
        let first = holder.as_mut().add_block(name);
        holder.as_mut().block = first;
        arm(holder, taken);
        (first, holder.as_mut().block, holder.as_mut().undo(mark))
    });
    let builder = holder.as_mut();
    builder.block = builder.add_block("endif");
    builder.code.function[start].terminator = Terminator::Branch(condition, arms[0].0, arms[1].0);
    for (_, last, _) in &arms {
        builder.code.function[*last].terminator = Terminator::Jump(builder.block);
    }
    for name in arms.iter().flat_map(|(_, _, changes)| changes.keys()).collect::<IndexSet<_>>() {
        let values = arms.each_ref().map(|(_, _, changes)| changes.get(name).copied().unwrap_or(builder.get(name)));
        let Some(ty) = values[0].or(values[1]).map(|value| builder.ty(value)) else { continue };
        let incoming = (0..2).map(|k| (arms[k].1, values[k].unwrap_or_else(|| builder.undefined(ty)))).collect();
        let phi = builder.append(Op::Phi(incoming), ty);
        builder.set(name.clone(), phi);
    }
}

/// `while (test()) body()`, where only the `carried` names pass from one iteration to the next or out of the loop.
/// Returns the block that goes back.
pub(super) fn repeat<G: AsMut<Builder>>(
    holder: &mut G,
    carried: &[Name],
    test: impl FnOnce(&mut G) -> ValueId,
    body: impl FnOnce(&mut G),
) -> BlockId {
    let builder = holder.as_mut();
    let (before, header) = (builder.block, builder.add_block("loop"));
    builder.end(Terminator::Jump(header));
    builder.block = header;
    let mut phis = Vec::new();
    for name in carried {
        let first = builder.get(name).expect("it is in scope");
        phis.push(builder.append(Op::Phi(vec![(before, first)]), builder.ty(first)));
        builder.set(name.clone(), phis.last().copied());
    }
    let goes_on = test(holder);
    let builder = holder.as_mut();
    let (tested, first, mark) = (builder.block, builder.add_block("body"), builder.mark());
    builder.block = first;
    body(holder);

    let builder = holder.as_mut();
    let last = builder.block;
    builder.end(Terminator::Jump(header));
    for (name, phi) in carried.iter().zip(phis) {
        let next = builder.get(name).expect("it is in scope");
        if let Op::Phi(incoming) = &mut builder.code.function[phi].op {
            incoming.push((last, next));
        }
    }
    builder.undo(mark);
    builder.block = builder.add_block("endloop");
    builder.code.function[tested].terminator = Terminator::Branch(goes_on, first, builder.block);
    last
}
