//! The block generator: the loop tree, its statements and their expressions as SSA.

use indexmap::IndexSet;

use super::builder::{self, Builder, Name};
use super::hints::Hints;
use super::{LIFETIME_END, LIFETIME_START, PREFETCH};
use crate::arith::{BinaryOp, Constant, Type};
use crate::codegen::program::{accessed, row_major};
use crate::codegen::{Loop, Mode, Node, Program, Value};
use crate::scop::{ArrayId, Body, Expr, Place, Scop, Step, Storage};
use crate::ssa::{Op, ValueId};

/// Generates the code of one program into one function.
pub(super) struct Generator<'a> {
    pub builder: &'a mut Builder,
    pub scop: &'a Scop,
    pub program: &'a Program,
    pub hints: Hints,
}

impl AsMut<Builder> for Generator<'_> {
    fn as_mut(&mut self) -> &mut Builder {
        self.builder
    }
}

impl<'a> Generator<'a> {
    pub fn new(builder: &'a mut Builder, scop: &'a Scop, program: &'a Program) -> Generator<'a> {
        Generator { builder, scop, program, hints: Hints::default() }
    }

    pub fn nodes(&mut self, nodes: &[Node]) {
        let mut declared = Vec::new();
        for node in nodes {
            match node {
                Node::For(looped) => match &looped.mode {
                    Mode::Threads { worthwhile, uneven } => self.parallel(looped, worthwhile, *uneven),
                    Mode::Serial | Mode::Lanes => {
                        let step = self.builder.integer(Type::I64, looped.step);
                        let bounds = [self.value(&looped.first), self.value(&looped.end), step];
                        self.counted(looped, bounds);
                    }
                },
                Node::If(condition, then, otherwise) => {
                    let condition = self.value(condition);
                    builder::branch(self, condition, |this, taken| this.nodes(if taken { then } else { otherwise }));
                }
                Node::Declare(array, extents) => {
                    let (name, value) = self.declare(*array, extents);
                    declared.push((name.clone(), self.builder.get(&name), value));
                    self.builder.set(name, value);
                }
                Node::Prefetch(place, bytes) => {
                    let (cell, bytes) = (self.address(place).expect("it is in memory"), self.value(bytes));
                    let ahead = self.builder.offset(cell, bytes, 1, false);
                    // For reading, into all levels, of the data cache.
                    let [read, levels, data] = [0, 3, 1].map(|flag| self.builder.integer(Type::I32, flag));
                    self.builder.call(PREFETCH, &[ahead, read, levels, data], None);
                }
                Node::Instance(body) => {
                    self.steps(&body.steps);
                    (0..body.locals.len()).for_each(|local| self.builder.set(Name::Local(local), None));
                }
            }
        }
        for (name, hidden, value) in declared.into_iter().rev() {
            if let Name::Base(_) = name {
                self.builder.call(LIFETIME_END, &[value], None);
            }
            self.builder.set(name, hidden);
        }
    }

    fn declare(&mut self, array: ArrayId, extents: &[u64]) -> (Name, ValueId) {
        let info = &self.scop[array];
        if extents.is_empty() {
            return (Name::Scalar(array), self.builder.undefined(info.element));
        }
        let base = self.builder.alloca(info.element, extents.iter().product());
        self.builder.call(LIFETIME_START, &[base], None);
        (Name::Base(array), self.builder.named(base, &info.name))
    }

    /// The iterations of `looped` that these bounds select.
    pub fn counted(&mut self, looped: &Loop, [first, end, step]: [ValueId; 3]) {
        let (counter, arrays) = (Name::Counter(looped.counter), accessed(&looped.body));
        let written = arrays.iter().filter(|(_, usage)| usage.stores).map(|(&array, _)| Name::Scalar(array));
        self.builder.set(counter.clone(), first);
        let carried = std::iter::once(counter.clone()).chain(written);
        let carried: Vec<_> = carried.filter(|name| self.builder.get(name).is_some()).collect();

        let entered = self.hints.enter(self.builder, looped, &arrays);
        let current = |builder: &Builder| builder.get(&counter).expect("it is carried");
        let test = |Generator { builder, .. }: &mut Generator| {
            let value = builder.named(current(builder), &looped.name);
            builder.binary(if looped.step < 0 { BinaryOp::Gt } else { BinaryOp::Lt }, value, end)
        };
        let last = builder::repeat(self, &carried, test, |this| {
            this.nodes(&looped.body);
            let next = this.builder.binary(BinaryOp::Add, current(this.builder), step);
            this.builder.set(counter.clone(), next);
        });
        self.hints.leave(self.builder, entered, last);
        self.builder.set(counter, None);
    }

    /// What the first local of `body` ends as.
    pub fn procedure(&mut self, body: &Body<ArrayId>) -> ValueId {
        for (id, local) in body.locals.iter().enumerate() {
            let zero = self.builder.constant(Constant::from_bits(local.ty, 0));
            self.builder.set(Name::Local(id), zero);
        }
        self.steps(&body.steps);
        let result = self.variable(&Name::Local(0), body.locals[0].ty);
        (0..body.locals.len()).for_each(|local| self.builder.set(Name::Local(local), None));
        result
    }

    fn steps(&mut self, steps: &[Step<ArrayId>]) {
        for step in steps {
            match step {
                Step::Assign(local, value) => {
                    let value = self.value(value);
                    self.builder.set(Name::Local(*local), value);
                }
                Step::Store(place, value) => {
                    let value = self.value(value);
                    match self.address(place) {
                        Some(address) => {
                            let store = self.builder.store(address, value);
                            self.hints.describe(self.builder, store, place.target);
                        }
                        None => self.builder.set(Name::Scalar(place.target), value),
                    }
                }
                Step::If(condition, then, otherwise) => {
                    let condition = self.value(condition);
                    builder::branch(self, condition, |this, taken| this.steps(if taken { then } else { otherwise }));
                }
                Step::While(condition, steps) => {
                    let mut carried = IndexSet::new();
                    step.visit(&mut |step| {
                        carried.extend(if let Step::Assign(id, _) = step { Some(*id) } else { None })
                    });
                    let carried: Vec<_> = carried.into_iter().map(Name::Local).collect();
                    builder::repeat(self, &carried, |this| this.value(condition), |this| this.steps(steps));
                }
            }
        }
    }

    /// `None` for a scalar that is not in memory.
    fn address(&mut self, place: &Place<ArrayId>) -> Option<ValueId> {
        let (info, mut base) = (&self.scop[place.target], self.builder.get(&Name::Base(place.target))?);
        let (pointers, cell) = place.subscripts.split_at(info.tables);
        for pointer in pointers {
            let index = self.value(pointer);
            let entry = self.builder.offset(base, index, Type::Ptr.bytes(), false);
            base = self.builder.load(entry, Type::Ptr).1;
        }
        if cell.is_empty() {
            return Some(base);
        }
        let index = self.value(&row_major(cell, &self.program.rows[place.target.0][info.tables..]));
        // The first cell of an array of the program need not exist.
        Some(self.builder.offset(base, index, info.element.bytes(), info.storage != Storage::Program))
    }

    /// The value of a name that is undefined until it is set.
    pub fn variable(&mut self, name: &Name, ty: Type) -> ValueId {
        self.builder.get(name).unwrap_or_else(|| self.builder.undefined(ty))
    }

    pub fn value(&mut self, expr: &Value) -> ValueId {
        match expr {
            Expr::Constant(constant) => self.builder.constant(*constant),
            Expr::Iterator(counter) => self.builder.get(&Name::Counter(*counter)).expect("its loop encloses it"),
            Expr::Input(name, ty) => {
                let value = self.builder.get(&Name::Input(name.clone())).expect("the setup defines it");
                self.builder.convert(value, *ty)
            }
            Expr::Local(local, ty) => self.variable(&Name::Local(*local), *ty),
            Expr::Load(place, ty) => {
                let Some(address) = self.address(place) else { return self.variable(&Name::Scalar(place.target), *ty) };
                let (load, value) = self.builder.load(address, *ty);
                self.hints.describe(self.builder, load, place.target);
                value
            }
            Expr::Unary(op, operand) => {
                let operand = self.value(operand);
                self.builder.append(Op::Unary(*op, operand), self.builder.ty(operand))
            }
            Expr::Binary(op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                self.binary(*op, left, right)
            }
            Expr::Convert(ty, operand) => {
                let operand = self.value(operand);
                self.builder.convert(operand, *ty)
            }
            Expr::Select(operands) => {
                let [test, then, otherwise] = &**operands;
                let condition = self.value(test);
                if self.is_harmless(then) && self.is_harmless(otherwise) {
                    let (then, otherwise) = (self.value(then), self.value(otherwise));
                    return self.builder.append(Op::Select(condition, then, otherwise), self.builder.ty(then));
                }
                // The input may select on poison and ignore the result, but nothing may branch on it.
                let condition = if test.depends_on_data() { self.builder.freeze(condition) } else { condition };
                self.choose(condition, |this, taken| this.value(if taken { then } else { otherwise }))
            }
            Expr::Call(function, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
                let ty = self.builder.ty(arguments[0]);
                self.builder.append(Op::Math(*function, arguments), ty)
            }
            Expr::Deref(pointer, ty) => {
                let address = self.value(pointer);
                self.builder.load(address, *ty).1
            }
            Expr::Offset(pointer, bytes) => {
                let (pointer, bytes) = (self.value(pointer), self.value(bytes));
                self.builder.offset(pointer, bytes, 1, false)
            }
        }
    }

    /// The value of the alternative that `condition` chooses; the other is not evaluated.
    pub fn choose(&mut self, condition: ValueId, mut arm: impl FnMut(&mut Self, bool) -> ValueId) -> ValueId {
        builder::branch(self, condition, |this, taken| {
            let value = arm(this, taken);
            this.builder.set(Name::Chosen, value);
        });
        let chosen = self.builder.get(&Name::Chosen).expect("both paths set it");
        self.builder.set(Name::Chosen, None);
        chosen
    }

    /// Whether `expr` can neither trap nor take long, so that it may be evaluated in vain.
    fn is_harmless(&self, expr: &Value) -> bool {
        let harmless = match expr {
            Expr::Load(place, _) => self.builder.get(&Name::Base(place.target)).is_none(),
            Expr::Binary(BinaryOp::Div | BinaryOp::Rem | BinaryOp::FloorDiv, _, divisor) => {
                divisor.ty().is_float() || divisor.as_constant().is_some_and(|divisor| divisor.as_float() > 0.0)
            }
            Expr::Call(function, _) => function.is_instruction(),
            Expr::Deref(..) => false,
            _ => true,
        };
        harmless && expr.operands().into_iter().all(|operand| self.is_harmless(operand))
    }

    /// Spells out the operations that LLVM has no instruction for.
    pub fn binary(&mut self, op: BinaryOp, left: ValueId, right: ValueId) -> ValueId {
        use BinaryOp::*;
        let (ty, builder) = (self.builder.ty(left), &mut *self.builder);
        match (op, &builder.code.function[right].op) {
            (Min | Max, _) => {
                let takes_left = builder.binary(if op == Min { Lt } else { Gt }, left, right);
                builder.append(Op::Select(takes_left, left, right), ty)
            }
            (FloorDiv, Op::Constant(divisor)) if divisor.bits().is_power_of_two() => {
                let bits = builder.integer(ty, divisor.bits().ilog2());
                builder.binary(Shr, left, bits)
            }
            (FloorDiv, _) => {
                let (rest, zero) = (builder.binary(Rem, left, right), builder.integer(ty, 0));
                let rounded_up = builder.binary(Lt, rest, zero);
                let (quotient, excess) = (builder.binary(Div, left, right), builder.convert(rounded_up, ty));
                builder.binary(Sub, quotient, excess)
            }
            _ => builder.binary(op, left, right),
        }
    }
}
