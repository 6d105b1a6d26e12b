//! The block generator: the loop tree, its statements and their expressions as SSA.

use indexmap::IndexSet;

use super::builder::{self, Builder, Name};
use super::hints::Hints;
use super::task::Arguments;
use super::{LIFETIME_END, LIFETIME_START, PREFETCH};
use crate::arith::{BinaryOp, Constant, Math, Type};
use crate::codegen::program::{accessed, row_major};
use crate::codegen::{Loop, Mode, Node, Program, Value, Version};
use crate::scop::{ArrayId, Body, Expr, Place, Step, Storage};
use crate::ssa::{Op, ValueId};

/// Generates the code of one program into one function.
pub(super) struct Generator<'a> {
    pub builder: &'a mut Builder,
    pub program: &'a Program,
    pub hints: Hints,
    /// Inside the task of a whole version: that version, and the task's arguments.
    pub task: Option<(&'a Version, Arguments)>,
}

impl AsMut<Builder> for Generator<'_> {
    fn as_mut(&mut self) -> &mut Builder {
        self.builder
    }
}

impl<'a> Generator<'a> {
    pub fn new(builder: &'a mut Builder, program: &'a Program) -> Generator<'a> {
        Generator { builder, program, hints: Hints::default(), task: None }
    }

    pub fn nodes(&mut self, nodes: &[Node]) {
        let mut declared = Vec::new();
        for node in nodes {
            match node {
                Node::For(looped) => match (&looped.mode, self.task) {
                    (Mode::Threads(cycles), Some((version, arguments))) => {
                        self.share(version, arguments, looped, cycles)
                    }
                    _ => self.counted(looped),
                },
                Node::If(condition, then, otherwise) => {
                    let condition = self.value(condition);
                    builder::branch(self, condition, |this, taken| this.nodes(if taken { then } else { otherwise }));
                }
                Node::Declare(array, cells) => {
                    let (name, value) = self.declare(*array, *cells);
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

    fn declare(&mut self, array: ArrayId, cells: u64) -> (Name, ValueId) {
        let info = &self.program.arrays[array.0];
        if info.rank() == 0 {
            return (Name::Scalar(array), self.builder.undefined(info.element));
        }
        let base = self.builder.alloca(info.element, cells);
        self.builder.call(LIFETIME_START, &[base], None);
        (Name::Base(array), self.builder.named(base, &info.name))
    }

    fn counted(&mut self, looped: &Loop) {
        let (first, end, step) =
            (self.value(&looped.first), self.value(&looped.end), self.builder.integer(Type::I64, looped.step));
        let (counter, arrays) = (Name::Counter(looped.counter), accessed(&looped.body));
        let written = arrays.iter().filter(|(_, usage)| usage.stores).map(|(&array, _)| Name::Scalar(array));
        self.builder.set(counter.clone(), first);
        let carried = std::iter::once(counter.clone()).chain(written);
        let carried: Vec<_> = carried.filter(|name| self.builder.get(name).is_some()).collect();

        let entered = self.hints.enter(self.builder, looped, &arrays);
        let current = |builder: &Builder| builder.get(&counter).expect("it is carried");
        let test = |this: &mut Generator| {
            let value = this.builder.named(current(this.builder), &looped.name);
            let is_within = this.builder.binary(if looped.step < 0 { BinaryOp::Gt } else { BinaryOp::Lt }, value, end);
            let Some(condition) = &looped.condition else { return is_within };
            this.choose(
                is_within,
                |this, is_within| if is_within { this.value(condition) } else { this.builder.integer(Type::Bool, 0) },
            )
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
                            self.describe(store, place.target);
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

    fn describe(&mut self, access: ValueId, array: ArrayId) {
        self.hints.describe(self.builder, access, array);
        self.builder.code.unaligned.extend(self.program.arrays[array.0].untyped.then_some(access));
    }

    /// `None` for a scalar that is not in memory.
    fn address(&mut self, place: &Place<ArrayId>) -> Option<ValueId> {
        let (info, mut base) = (&self.program.arrays[place.target.0], self.builder.get(&Name::Base(place.target))?);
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
                self.describe(load, place.target);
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
                    // If LLVM saw that a lane stores what it has loaded, it would store under a mask, which is slow.
                    let otherwise = if self.hints.in_lanes() { self.builder.freeze(otherwise) } else { otherwise };
                    return self.builder.append(Op::Select(condition, then, otherwise), self.builder.ty(then));
                }
                // The input may select on poison and ignore the result, but nothing may branch on it.
                let condition = if test.depends_on_data() { self.builder.freeze(condition) } else { condition };
                self.choose(condition, |this, taken| this.value(if taken { then } else { otherwise }))
            }
            Expr::Call(function, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
                let ty = self.builder.ty(arguments[0]);
                if self.calls_library(*function) {
                    let symbol = function.c_name(ty);
                    return self.builder.call(&symbol, &arguments, ty);
                }
                self.builder.append(Op::Math(*function, arguments), ty)
            }
            Expr::Deref(pointer, ty) => {
                let address = self.value(pointer);
                self.builder.load_unaligned(address, *ty)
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

    /// Whether a math function must be called as the C library's, which sets `errno`.
    fn calls_library(&self, function: Math) -> bool {
        self.program.sets_errno && function.may_set_errno() && !self.hints.in_lanes()
    }

    /// Whether `expr` can neither trap nor take long, so that it may be evaluated in vain.
    fn is_harmless(&self, expr: &Value) -> bool {
        let harmless = match expr {
            Expr::Load(place, _) => self.builder.get(&Name::Base(place.target)).is_none(),
            Expr::Binary(BinaryOp::Div | BinaryOp::Rem | BinaryOp::FloorDiv, _, divisor) => {
                divisor.ty().is_float() || divisor.as_constant().is_some_and(|divisor| divisor.as_float() > 0.0)
            }
            Expr::Call(function, _) => function.is_instruction() && !self.calls_library(*function),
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
