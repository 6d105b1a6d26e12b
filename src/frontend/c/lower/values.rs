//! Expressions, and the objects that they name.

use super::{Home, Lowerer};
use crate::arith::{BinaryOp, Constant, Type, UnaryOp};
use crate::frontend::c::tree::{Assignment, Expr, ExprKind, Object, ObjectId, Place, Storage};
use crate::frontend::c::types::{CType, Extent};
use crate::ssa::{BlockId, NoWrap, Op, Provenance, ValueId, Variable, VariableId};

impl Lowerer<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> ValueId {
        let ty = expr.ty.scalar();
        let op = match &expr.kind {
            ExprKind::Constant(constant) => return self.function.constant(*constant),
            ExprKind::String => return self.function.add_value(Op::External(Provenance::Unknown), ty),
            ExprKind::Current => return *self.current.last().expect("an update is under way"),
            ExprKind::Read(place) => {
                let home = self.place(place);
                let value = self.read(home, ty);
                if let Place::At(_) = place {
                    self.function[value].host = self.spelling(place);
                }
                return value;
            }
            ExprKind::Address(place) => match self.place(place) {
                Home::Memory(address) => return address,
                _ => unreachable!("an object whose address is taken is in memory"),
            },
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand);
                return self.unary(*op, operand);
            }
            ExprKind::Binary(op, operands) => {
                let [left, right] = self.values(operands);
                self.binary(*op, left, right, operands[0].ty.scalar())
            }
            ExprKind::Abs(operand) => {
                let operand = self.value(operand);
                let negated = self.unary(UnaryOp::Neg, operand);
                self.binary(BinaryOp::Max, operand, negated, ty)
            }
            ExprKind::Convert(operand) => Op::Convert(self.value(operand)),
            ExprKind::Select(operands) => {
                let condition = self.value(&operands[0]);
                let arms =
                    self.diamond(condition, |lowerer, holds| lowerer.value(&operands[if holds { 1 } else { 2 }]));
                if ty.is_none() {
                    return condition;
                }
                Op::Phi(arms.to_vec())
            }
            ExprKind::Math(function, arguments) => Op::Math(*function, self.list(arguments)),
            ExprKind::Offset(operands) => {
                let [base, index, stride] = self.values(operands);
                if let CType::Pointer(element) = &expr.ty {
                    self.source.strides.insert(stride, (**element).clone());
                }
                Op::Offset { base, index, stride, in_bounds: true }
            }
            ExprKind::Member(record, offset, _) => {
                let [index, stride] =
                    [*offset, 1].map(|n| self.function.constant(Constant::integer(Type::I64, n.into())));
                Op::Offset { base: self.value(record), index, stride, in_bounds: true }
            }
            ExprKind::Assign(place, value, how) => return self.assign(place, value, *how),
            ExprKind::Sequence(parts) => return self.list(parts).pop().unwrap_or_else(|| self.undefined(None)),
            ExprKind::Block(statements, value) => {
                let outer = std::mem::replace(&mut self.in_expression, true);
                statements.iter().for_each(|statement| self.statement(statement));
                self.in_expression = outer;
                return self.value(value);
            }
            ExprKind::Inline(helper, arguments) => {
                let arguments = self.list(arguments);
                return self.inline(helper, arguments, ty);
            }
            ExprKind::Declare(object) => {
                self.declare(*object);
                return self.undefined(None);
            }
            ExprKind::Fill(operands) | ExprKind::Copy(operands, _) => {
                let [to, from, bytes] = self.values(operands);
                let op = match expr.kind {
                    ExprKind::Copy(_, may_overlap) => Op::Copy { to, from, bytes, may_overlap },
                    _ => Op::Fill { address: to, byte: from, bytes },
                };
                self.emit(op, None);
                return to;
            }
            ExprKind::Call(name, arguments) => {
                let call = Op::Call(name.clone(), self.list(arguments));
                let result = self.emit(call, ty);
                self.share_counters();
                return result;
            }
            ExprKind::Opaque { fault, uses, assigns } => {
                let result = self.opaque(&fault.to_string(), uses, assigns, ty);
                self.share_counters();
                return result;
            }
        };
        self.emit(op, ty)
    }

    /// How the source names a variable or a chain of its members. It only lends its name to a parameter or an array.
    fn spelling(&self, place: &Place) -> Option<String> {
        let pointer = match place {
            Place::Object(object) => return Some(self.typer.objects[object.0].name.clone()),
            Place::At(pointer) => pointer,
        };
        let ExprKind::Member(record, _, member) = &pointer.kind else { return None };
        match &record.kind {
            ExprKind::Read(place) => Some(format!("{}->{member}", self.spelling(place)?)),
            ExprKind::Address(place) => Some(format!("{}.{member}", self.spelling(place)?)),
            _ => None,
        }
    }

    fn values<const N: usize>(&mut self, operands: &[Expr; N]) -> [ValueId; N] {
        operands.each_ref().map(|operand| self.value(operand))
    }

    fn list(&mut self, operands: &[Expr]) -> Vec<ValueId> {
        operands.iter().map(|operand| self.value(operand)).collect()
    }

    fn undefined(&mut self, ty: Option<Type>) -> ValueId {
        self.function.add_value(Op::Undefined, ty)
    }

    /// The negation of a signed integer is a subtraction, which can say that it does not wrap.
    fn unary(&mut self, op: UnaryOp, operand: ValueId) -> ValueId {
        let ty = self.function[operand].ty;
        let op = match ty.filter(|ty| op == UnaryOp::Neg && ty.is_signed()) {
            Some(signed) => {
                let zero = self.function.constant(Constant::integer(signed, 0));
                self.binary(BinaryOp::Sub, zero, operand, ty)
            }
            None => Op::Unary(op, operand),
        };
        self.emit(op, ty)
    }

    fn binary(&self, op: BinaryOp, left: ValueId, right: ValueId, operands: Option<Type>) -> Op {
        let overflows =
            matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) && operands.is_some_and(Type::is_signed);
        let signed = overflows && !self.typer.environment.semantics().wraps;
        Op::Binary(op, NoWrap { signed, unsigned: false }, left, right)
    }

    fn opaque(&mut self, what: &str, uses: &[ObjectId], assigns: &[ObjectId], ty: Option<Type>) -> ValueId {
        let operand = |&object: &ObjectId| match self.home(object) {
            Home::Memory(address) => address,
            home => self.read(home, self.typer.objects[object.0].ty.scalar()),
        };
        let op =
            Op::Opaque { what: what.to_owned(), operands: uses.iter().map(operand).collect(), touches_memory: true };
        let result = self.emit(op.clone(), ty);
        for &object in assigns {
            if let Home::Variable(variable) = self.home(object) {
                let changed = self.emit(op.clone(), Some(self.function[variable].ty));
                self.emit(Op::Set(variable, changed), None);
            }
        }
        result
    }

    /// Lets code outside the function read and change the globals that are treated as variables.
    pub(super) fn share_counters(&mut self) {
        if !self.counters.is_empty() {
            let counters = self.counters.clone();
            self.opaque("code that may use a global loop counter", &counters, &counters, None);
        }
    }

    fn place(&mut self, place: &Place) -> Home {
        match place {
            Place::Object(object) => self.home(*object),
            Place::At(pointer) => Home::Memory(self.value(pointer)),
        }
    }

    fn read(&mut self, home: Home, ty: Option<Type>) -> ValueId {
        match home {
            Home::Variable(variable) => self.emit(Op::Get(variable), ty),
            Home::Memory(address) => self.emit(Op::Load(address), ty),
            Home::Extent(value) => value,
        }
    }

    fn write(&mut self, home: Home, value: ValueId) {
        match home {
            Home::Variable(variable) => self.emit(Op::Set(variable, value), None),
            Home::Memory(address) => self.emit(Op::Store { address, value }, None),
            Home::Extent(_) => unreachable!("an extent is assigned once"),
        };
    }

    fn assign(&mut self, place: &Place, value: &Expr, how: Assignment) -> ValueId {
        let ty = value.ty.scalar();
        if let Place::Object(object) = place
            && self.typer.objects[object.0].storage == Storage::Extent
        {
            let length = self.value(value);
            self.homes[object.0] = Some(Home::Extent(length));
            return length;
        }
        let home = self.place(place);
        let old = (how != Assignment::Plain).then(|| self.read(home, ty));
        self.current.extend(old);
        let new = self.value(value);
        self.current.truncate(self.current.len() - usize::from(old.is_some()));
        self.write(home, new);
        old.filter(|_| how == Assignment::PostUpdate).unwrap_or(new)
    }

    /// Objects get their homes when they are first named; only local memory has one before.
    fn home(&mut self, id: ObjectId) -> Home {
        if let Some(home) = self.homes[id.0] {
            return home;
        }
        let object = &self.typer.objects[id.0];
        let home = match (object.storage, object.register()) {
            (Storage::Extent, _) => {
                return Home::Extent(self.opaque("a variable array type", &[], &[], Some(Type::I64)));
            }
            (_, Some(ty)) => {
                self.function.variables.push(Variable { name: object.name.clone(), ty });
                self.source.variables.push(id);
                Home::Variable(VariableId(self.function.variables.len() - 1))
            }
            (storage, None) => {
                // One whose type has no model may be another name for any global.
                let is_apart = storage == Storage::Static && !matches!(object.ty.shape().0, CType::Other(..));
                let provenance = if is_apart { Provenance::Global } else { Provenance::Unknown };
                let address = self.function.add_value(Op::External(provenance), Some(Type::Ptr));
                self.name_memory(id, address)
            }
        };
        *self.homes[id.0].insert(home)
    }

    fn name_memory(&mut self, id: ObjectId, address: ValueId) -> Home {
        let Object { name, ty, .. } = &self.typer.objects[id.0];
        self.function[address].host = Some(if let CType::Array(..) = ty { name.clone() } else { format!("&{name}") });
        self.source.hosts.insert(address, id);
        Home::Memory(address)
    }

    /// Lets the extents in an object's type be asked of the object, for when what they were computed from is gone.
    pub(super) fn name_extents(&mut self, id: ObjectId) {
        let Object { name, ty, .. } = &self.typer.objects[id.0];
        let (mut text, mut ty) = (name.clone(), ty);
        while let CType::Pointer(inner) | CType::Array(inner, _) = ty {
            if let CType::Array(_, Extent::Variable(extent)) = ty
                && let Some(Home::Extent(length)) = self.homes[extent.0]
                && !self.source.hosts.contains_key(&length)
            {
                let named = self.emit(Op::Convert(length), Some(Type::I64));
                let host = format!("(long)(sizeof {text}[0] ? sizeof {text} / sizeof {text}[0] : 0)");
                self.function[named].host = Some(host);
                self.source.hosts.insert(named, id);
                self.homes[extent.0] = Some(Home::Extent(named));
            }
            (text, ty) = (text + "[0]", inner);
        }
    }

    pub(super) fn parameter(&mut self, id: ObjectId) {
        let object = &self.typer.objects[id.0];
        let Some(ty) = object.ty.scalar() else { return };
        let is_restrict = object.storage == Storage::Parameter { restrict: true };
        let provenance = if is_restrict { Provenance::Exclusive } else { Provenance::Unknown };
        let argument = self.function.add_value(Op::External(provenance), Some(ty));
        self.pass(id, argument);
    }

    /// Makes an automatic object a new one when it is next named.
    pub(super) fn forget(&mut self, id: ObjectId) {
        if self.typer.objects[id.0].storage != Storage::Static {
            self.homes[id.0] = None;
        }
    }

    pub(super) fn pass(&mut self, id: ObjectId, argument: ValueId) {
        if self.typer.objects[id.0].register().is_none() {
            self.allocate(id);
        }
        let home = self.home(id);
        self.write(home, argument);
    }

    fn declare(&mut self, id: ObjectId) {
        let object = &self.typer.objects[id.0];
        if object.storage == Storage::Static {
            self.barrier(format!("the declaration of the static variable `{}`", object.name), false);
        } else if let Some(ty) = object.register() {
            let (home, undefined) = (self.home(id), self.undefined(Some(ty)));
            self.write(home, undefined);
        } else {
            self.allocate(id);
        }
        self.name_extents(id);
    }

    fn allocate(&mut self, id: ObjectId) {
        let Object { name, ty, .. } = &self.typer.objects[id.0];
        let (element, mut extents) = ty.shape();
        match (element, element.layout(&self.typer.records)) {
            (CType::Other(what, _), _) => return self.barrier(*what, false),
            (_, Some(layout)) if !extents.contains(&Extent::Unknown) => {
                extents.extend(element.scalar().is_none().then_some(Extent::Constant(layout.size)));
            }
            _ => return self.barrier(format!("the declaration of `{name}`, whose size is not known"), false),
        }
        let length = |extent: &Extent| match *extent {
            Extent::Variable(object) => {
                self.value(&Expr::new(ExprKind::Read(Place::Object(object)), CType::of(Type::I64)))
            }
            Extent::Constant(length) => self.function.constant(Constant::integer(Type::I64, length.into())),
            Extent::Unknown => unreachable!("it was refused"),
        };
        let op =
            Op::Alloca { element: element.scalar().unwrap_or(Type::U8), extents: extents.iter().map(length).collect() };
        // C forbids a jump over the declaration of a variable array.
        let address = match self.hoists && self.call.is_none() && ty.layout(&self.typer.records).is_some() {
            true => self.function.append(BlockId(0), op, Some(Type::Ptr)),
            false => self.emit(op, Some(Type::Ptr)),
        };
        self.homes[id.0] = Some(self.name_memory(id, address));
    }
}
