//! Functions, blocks and instructions.
//!
//! Unlike LLVM's, integer types carry their signedness, and operations mean what they do in
//! [`arith`](crate::arith), except that arithmetic wraps unless [`NoWrap`] says otherwise.

use std::collections::{BTreeMap, BTreeSet};

use crate::arith::{BinaryOp, Constant, Math, Type, UnaryOp};

/// A position in [`Function::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(pub usize);

/// A position in [`Function::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub usize);

/// A position in [`Function::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub usize);

/// The overflows that would make an operation undefined, on its bits read as signed and as unsigned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NoWrap {
    /// LLVM's `nsw`.
    pub signed: bool,
    /// LLVM's `nuw`.
    pub unsigned: bool,
}

/// What the language promises about the memory behind a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Provenance {
    /// Nothing.
    #[default]
    Unknown,
    /// `restrict` or `noalias`: only pointers that are computed from this one reach what is written through it.
    Exclusive,
    /// The start of a global variable.
    Global,
}

/// What an instruction does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Op {
    /// A constant; in no block.
    Constant(Constant),
    /// Any value; in no block.
    Undefined,
    /// An argument, a global or a constant that is not modelled; in no block. Its text is [`Value::host`].
    External(Provenance),
    /// A `Ptr` to fresh local memory: `element`s (bytes, for a struct) in an array of these extents.
    Alloca { element: Type, extents: Vec<ValueId> },
    /// The value that belongs to the predecessor.
    Phi(Vec<(BlockId, ValueId)>),
    /// The start of a statement of the source. Without these, a statement is as long as control flow allows.
    Statement,
    /// The contents of a variable.
    Get(VariableId),
    /// Changes a variable.
    Set(VariableId, ValueId),
    /// See [`UnaryOp`].
    Unary(UnaryOp, ValueId),
    /// See [`BinaryOp`].
    Binary(BinaryOp, NoWrap, ValueId, ValueId),
    /// C's conversion to the instruction's type.
    Convert(ValueId),
    /// A `Bool` and two alternatives.
    Select(ValueId, ValueId, ValueId),
    /// A function of `<math.h>`.
    Math(Math, Vec<ValueId>),
    /// The `Ptr` `base + index * stride`; `index` and `stride`, in bytes, are `I64`s. Each subscript of the source
    /// is one of these, so a chain of them shows the array's shape.
    Offset { base: ValueId, index: ValueId, stride: ValueId, in_bounds: bool },
    /// The value at an address.
    Load(ValueId),
    /// Writes a value.
    Store { address: ValueId, value: ValueId },
    /// `memset`.
    Fill { address: ValueId, byte: ValueId, bytes: ValueId },
    /// `memcpy`, or `memmove` if the two `may_overlap`.
    Copy { to: ValueId, from: ValueId, bytes: ValueId, may_overlap: bool },
    /// The contents of an `Alloca` become undefined.
    Lifetime(ValueId),
    /// A call of a function by its symbol, which may do anything.
    Call(String, Vec<ValueId>),
    /// Anything else. No region holds one.
    Opaque { what: String, operands: Vec<ValueId>, touches_memory: bool },
}

impl Op {
    /// The same operation on what `each` makes of its operands, which it sees in order.
    pub fn map_operands(&self, mut each: impl FnMut(ValueId) -> ValueId) -> Op {
        let mut op = self.clone();
        let operands: Vec<&mut ValueId> = match &mut op {
            Op::Constant(_) | Op::Undefined | Op::External(_) | Op::Statement | Op::Get(_) => Vec::new(),
            Op::Set(_, a) | Op::Unary(_, a) | Op::Convert(a) | Op::Load(a) | Op::Lifetime(a) => vec![a],
            Op::Binary(_, _, a, b) | Op::Store { address: a, value: b } => vec![a, b],
            Op::Select(a, b, c)
            | Op::Offset { base: a, index: b, stride: c, .. }
            | Op::Fill { address: a, byte: b, bytes: c }
            | Op::Copy { to: a, from: b, bytes: c, .. } => vec![a, b, c],
            Op::Phi(incoming) => incoming.iter_mut().map(|(_, value)| value).collect(),
            Op::Alloca { extents: all, .. }
            | Op::Math(_, all)
            | Op::Call(_, all)
            | Op::Opaque { operands: all, .. } => all.iter_mut().collect(),
        };
        operands.into_iter().for_each(|operand| *operand = each(*operand));
        op
    }

    /// The values that it uses, in order.
    pub fn operands(&self) -> Vec<ValueId> {
        let mut operands = Vec::new();
        self.map_operands(|operand| {
            operands.push(operand);
            operand
        });
        operands
    }

    /// The address at which it certainly writes.
    pub fn destination(&self) -> Option<ValueId> {
        match *self {
            Op::Store { address, .. } | Op::Fill { address, .. } | Op::Copy { to: address, .. } => Some(address),
            _ => None,
        }
    }

    /// Whether its result is a function of its operands alone.
    pub fn is_pure(&self) -> bool {
        use Op::*;
        matches!(self, Set(..) | Unary(..) | Binary(..) | Convert(_) | Select(..) | Math(..) | Offset { .. })
    }
}

/// An instruction and its result.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    /// What it does.
    pub op: Op,
    /// `None` if it has no result, or one that is not modelled.
    pub ty: Option<Type>,
    /// How code in the host language refers to it wherever it is in scope: `n` in C, `%n` or `@g` in LLVM IR.
    pub host: Option<String>,
    /// Its line in the source, from 1.
    pub line: Option<u32>,
}

/// How a block ends.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Terminator {
    /// Goes on to a block.
    Jump(BlockId),
    /// Goes to the first block if a `Bool` holds, and else to the second.
    Branch(ValueId, BlockId, BlockId),
    /// Leaves the function.
    Return(Option<ValueId>),
    /// Is never reached.
    Unreachable,
    /// Anything else, such as `switch`. No region holds one.
    Opaque { what: String, operands: Vec<ValueId>, targets: Vec<BlockId> },
}

impl Terminator {
    /// The blocks that it may go to.
    pub fn targets(&self) -> Vec<BlockId> {
        match self {
            Terminator::Jump(target) => vec![*target],
            Terminator::Branch(_, then, otherwise) => vec![*then, *otherwise],
            Terminator::Return(_) | Terminator::Unreachable => Vec::new(),
            Terminator::Opaque { targets, .. } => targets.clone(),
        }
    }

    /// The values that it uses.
    pub fn operands(&self) -> &[ValueId] {
        match self {
            Terminator::Branch(value, ..) | Terminator::Return(Some(value)) => std::slice::from_ref(value),
            Terminator::Opaque { operands, .. } => operands,
            Terminator::Jump(_) | Terminator::Return(None) | Terminator::Unreachable => &[],
        }
    }
}

/// A basic block.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// Its label.
    pub name: String,
    /// In order, phis first.
    pub instructions: Vec<ValueId>,
    /// How it ends.
    pub terminator: Terminator,
    /// The source line of its terminator.
    pub line: Option<u32>,
    /// Whether a pragma tells the compiler to vectorize its innermost loop.
    pub forces_vectors: bool,
}

/// A scalar of the source whose address is never taken.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Its name in the source; an inner scope may repeat it.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// A control-flow graph whose entry is block 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// Its symbol.
    pub name: String,
    /// In source order.
    pub blocks: Vec<Block>,
    /// Instructions, constants and externals.
    pub values: Vec<Value>,
    /// What `Get` and `Set` refer to.
    pub variables: Vec<Variable>,
    /// The loads and stores of LLVM IR whose metadata says that the object has the type of the access.
    pub typed_accesses: BTreeSet<ValueId>,
    /// The bytes of each global array whose declaration states them.
    pub global_sizes: BTreeMap<ValueId, u64>,
}

impl Function {
    /// Adds an empty block that ends in `Unreachable`.
    pub fn add_block(&mut self, name: impl Into<String>) -> BlockId {
        let terminator = Terminator::Unreachable;
        self.blocks.push(Block {
            name: name.into(),
            instructions: Vec::new(),
            terminator,
            line: None,
            forces_vectors: false,
        });
        BlockId(self.blocks.len() - 1)
    }

    /// Adds a value that is in no block.
    pub fn add_value(&mut self, op: Op, ty: Option<Type>) -> ValueId {
        self.values.push(Value { op, ty, host: None, line: None });
        ValueId(self.values.len() - 1)
    }

    /// Adds a constant.
    pub fn constant(&mut self, constant: Constant) -> ValueId {
        self.add_value(Op::Constant(constant), Some(constant.ty()))
    }

    /// Adds an instruction to the end of a block.
    pub fn append(&mut self, block: BlockId, op: Op, ty: Option<Type>) -> ValueId {
        let value = self.add_value(op, ty);
        self[block].instructions.push(value);
        value
    }
}

macro_rules! index_by {
    ($id:ident, $field:ident, $item:ident) => {
        impl std::ops::Index<$id> for Function {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0]
            }
        }

        impl std::ops::IndexMut<$id> for Function {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0]
            }
        }
    };
}

index_by!(ValueId, values, Value);
index_by!(BlockId, blocks, Block);
index_by!(VariableId, variables, Variable);
