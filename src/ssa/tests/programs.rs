//! Random functions on integer variables.

use crate::arith::{BinaryOp, Constant, Type, UnaryOp};
use crate::ssa::{BlockId, Function, NoWrap, Op, Provenance, Terminator, ValueId, Variable, VariableId};
use fastrand::Rng;

const TYPES: [Type; 6] = [Type::I32, Type::I32, Type::I64, Type::U8, Type::U32, Type::U64];
const COMPARISONS: [BinaryOp; 6] = [BinaryOp::Lt, BinaryOp::Le, BinaryOp::Gt, BinaryOp::Ge, BinaryOp::Eq, BinaryOp::Ne];

struct Writer {
    rng: Rng,
    function: Function,
    block: BlockId,
    /// The variables that statements may set; loop counters come after them.
    settable: usize,
}

/// Any graph, reducible or not, whose variables mostly pass constants to each other.
pub fn tangled(seed: u64) -> Function {
    let mut writer = Writer::new(seed, 0.1);
    let count = writer.rng.usize(2..12);
    let blocks: Vec<_> = (0..count).map(|_| writer.function.add_block("")).collect();
    writer.end(Terminator::Jump(blocks[0]), blocks[0]);
    for &block in &blocks {
        writer.block = block;
        for _ in 0..writer.rng.usize(0..3) {
            let (variable, depth) = (writer.variable(), writer.rng.usize(0..4) / 3);
            let value = writer.value(writer.function[variable].ty, depth);
            writer.set(variable, value);
        }
        let [then, otherwise] = [(); 2].map(|()| blocks[writer.rng.usize(..count)]);
        writer.function[block].terminator = match writer.rng.u8(..8) {
            0 => Terminator::Return(None),
            1 | 2 => Terminator::Jump(then),
            _ => Terminator::Branch(writer.condition(), then, otherwise),
        };
    }
    writer.function
}

/// Nested counted loops and branches, with running, trailing and wrapping variables.
pub fn nested(seed: u64) -> Function {
    let mut writer = Writer::new(seed, 0.6);
    writer.statements(3);
    for variable in 0..writer.function.variables.len() {
        writer.get(VariableId(variable));
    }
    writer.function[writer.block].terminator = Terminator::Return(None);
    writer.function
}

impl Writer {
    /// Each variable starts as a constant or, with probability `open`, as an argument.
    fn new(seed: u64, open: f64) -> Writer {
        let mut function = Function::default();
        let block = function.add_block("entry");
        let mut writer = Writer { rng: Rng::with_seed(seed), function, block, settable: 5 };
        for _ in 0..writer.settable {
            let variable = writer.declare();
            let ty = writer.function[variable].ty;
            let first = match writer.rng.f64() < open {
                true => writer.function.add_value(Op::External(Provenance::Unknown), Some(ty)),
                false => writer.constant(ty, 1..3),
            };
            writer.set(variable, first);
        }
        writer
    }

    fn declare(&mut self) -> VariableId {
        let id = self.function.variables.len();
        self.function.variables.push(Variable { name: format!("x{id}"), ty: TYPES[self.rng.usize(..TYPES.len())] });
        VariableId(id)
    }

    fn variable(&mut self) -> VariableId {
        VariableId(self.rng.usize(..self.settable))
    }

    fn add(&mut self, op: Op, ty: Type) -> ValueId {
        self.function.append(self.block, op, Some(ty))
    }

    fn get(&mut self, variable: VariableId) -> ValueId {
        self.add(Op::Get(variable), self.function[variable].ty)
    }

    fn set(&mut self, variable: VariableId, value: ValueId) {
        self.function.append(self.block, Op::Set(variable, value), None);
    }

    fn constant(&mut self, ty: Type, range: std::ops::Range<i128>) -> ValueId {
        self.function.constant(Constant::integer(ty, self.rng.i128(range)))
    }

    fn binary(&mut self, op: BinaryOp, left: ValueId, right: ValueId) -> ValueId {
        let ty = self.function[left].ty.unwrap();
        let promise = NoWrap { signed: ty.is_signed() && self.rng.u8(..4) > 0, unsigned: false };
        self.add(Op::Binary(op, promise, left, right), if op.is_comparison() { Type::Bool } else { ty })
    }

    fn end(&mut self, terminator: Terminator, next: BlockId) {
        self.function[self.block].terminator = terminator;
        self.block = next;
    }

    fn value(&mut self, ty: Type, depth: usize) -> ValueId {
        use BinaryOp::*;
        if depth == 0 {
            let variable = VariableId(self.rng.usize(..self.function.variables.len()));
            let value = self.get(variable);
            return if self.rng.u8(..5) == 0 { self.constant(ty, 0..4) } else { self.add(Op::Convert(value), ty) };
        }
        let left = self.value(ty, depth - 1);
        let (op, right) = match self.rng.u8(..10) {
            0 => return self.add(Op::Unary([UnaryOp::Neg, UnaryOp::Not][depth % 2], left), ty),
            1 => {
                let (condition, right) = (self.condition(), self.value(ty, depth - 1));
                return self.add(Op::Select(condition, left, right), ty);
            }
            2..5 => (self.rng.choice([Div, Rem, Shl, Shr, And, Mul]).unwrap(), self.constant(ty, 1..8)),
            _ => (self.rng.choice([Add, Add, Sub, Mul, Min, Max]).unwrap(), self.value(ty, depth - 1)),
        };
        self.binary(op, left, right)
    }

    fn condition(&mut self) -> ValueId {
        let (ty, op) = (TYPES[self.rng.usize(..TYPES.len())], self.rng.choice(COMPARISONS).unwrap());
        let (left, right) = (self.value(ty, 0), self.value(ty, 0));
        self.binary(op, left, right)
    }

    fn increase(&mut self, variable: VariableId, step: ValueId) {
        let old = self.get(variable);
        let new = self.binary(BinaryOp::Add, old, step);
        self.set(variable, new);
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..self.rng.usize(1..4) {
            let variable = self.variable();
            let ty = self.function[variable].ty;
            match self.rng.u8(..if depth == 0 { 4 } else { 9 }) {
                choice @ 0..2 => {
                    let step = if choice == 0 { self.constant(ty, -3..90) } else { self.value(ty, 0) };
                    self.increase(variable, step);
                }
                choice @ 2..4 => {
                    let value = self.value(ty, 2 * usize::from(choice - 2));
                    self.set(variable, value);
                }
                4 => {
                    let [then, join] = [(); 2].map(|()| self.function.add_block(""));
                    let branch = Terminator::Branch(self.condition(), then, join);
                    self.end(branch, then);
                    self.statements(depth - 1);
                    self.end(Terminator::Jump(join), join);
                }
                _ => self.counted(depth - 1),
            }
        }
    }

    /// A loop with its test at the top or at the bottom.
    fn counted(&mut self, depth: usize) {
        let ty = TYPES[self.rng.usize(..TYPES.len())];
        let (first, bound, counter) = (self.value(ty, 0), self.value(ty, 0), self.declare());
        self.function[counter].ty = ty;
        let zero = self.constant(ty, 0..1);
        let entry = self.function.add_value(Op::Set(counter, zero), None);
        self.function[BlockId(0)].instructions.insert(0, entry);
        self.set(counter, first);
        let (op, step) =
            self.rng.choice([(0, 1), (0, 1), (0, 2), (1, 1), (1, 3), (2, -1), (3, -2), (5, 1), (5, -1)]).unwrap();
        let [header, body, after] = [(); 3].map(|()| self.function.add_block(""));
        let test = |writer: &mut Writer, again| {
            let current = writer.get(counter);
            Terminator::Branch(writer.binary(COMPARISONS[op], current, bound), again, after)
        };
        let at_top = self.rng.bool();
        self.end(Terminator::Jump(header), header);
        let top = if at_top { test(self, body) } else { Terminator::Jump(body) };
        self.end(top, body);
        self.statements(depth);
        let step = self.constant(ty, step..step + 1);
        self.increase(counter, step);
        let bottom = if at_top { Terminator::Jump(header) } else { test(self, header) };
        self.end(bottom, after);
    }
}
