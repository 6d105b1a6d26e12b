//! Where objects live: in variables, in local memory, or outside the function.

use indexmap::IndexMap;

use super::{Home, Lowerer};
use crate::arith::Type;
use crate::frontend::c::tree::{Expr, ExprKind, Object, ObjectId, Place, Storage};
use crate::frontend::c::types::{CType, Extent};
use crate::ssa::{BlockId, Op, Provenance, ValueId, Variable, VariableId};

impl Lowerer<'_> {
    pub(super) fn place(&mut self, place: &Place) -> Home {
        match place {
            Place::Object(object) => self.home(*object),
            Place::At(pointer) => match (place.holder(), &pointer.kind, &pointer.ty) {
                (Some((object, offset)), ExprKind::Member(.., member), CType::Pointer(target))
                    if let (Some(Home::Parts(group)), Some(ty)) = (self.homes[object.0], target.scalar()) =>
                {
                    let known = self.parts.get(&(group, offset)).copied();
                    let variable = known.unwrap_or_else(|| {
                        self.variable(object, format!("{}_{member}", self.typer.objects[object.0].name), ty)
                    });
                    Home::Variable(*self.parts.entry((group, offset)).or_insert(variable))
                }
                _ => Home::Memory(self.value(pointer)),
            },
        }
    }

    pub(super) fn read(&mut self, home: Home, ty: Option<Type>) -> ValueId {
        match home {
            Home::Variable(variable) => self.emit(Op::Get(variable), ty),
            Home::Memory(address) => self.emit(Op::Load(address), ty),
            Home::Value(value) => value,
            Home::Parts(_) => unreachable!("only scalars are read"),
        }
    }

    pub(super) fn write(&mut self, home: Home, value: ValueId) {
        match home {
            Home::Variable(variable) => self.emit(Op::Set(variable, value), None),
            Home::Memory(address) => self.emit(Op::Store { address, value }, None),
            Home::Value(_) | Home::Parts(_) => unreachable!("a temporary is assigned once, and a struct by parts"),
        };
    }

    /// Objects get their homes when they are first named; only local memory has one before.
    pub(super) fn home(&mut self, id: ObjectId) -> Home {
        if let Some(home) = self.homes[id.0] {
            return home;
        }
        let object = &self.typer.objects[id.0];
        let home = match (object.storage, object.register()) {
            (Storage::Temporary, _) => {
                return Home::Value(self.opaque("a variable array type", &[], &[], Some(Type::I64)));
            }
            (_, Some(ty)) => Home::Variable(self.variable(id, object.name.clone(), ty)),
            (storage, None) => {
                // One whose type has no model may be another name for any global.
                let is_apart = storage == Storage::Static && !matches!(object.ty.shape().0, CType::Other(..));
                let provenance = if is_apart { Provenance::Global } else { Provenance::Unknown };
                let address = self.function.add_value(Op::External(provenance), Some(Type::Ptr)); // By an old custom, an extent of 1 stands for one that is not known.
                if let (true, CType::Array(_, Extent::Constant(2..))) = (is_apart, &object.ty) {
                    self.function
                        .global_sizes
                        .extend(object.ty.layout(&self.typer.records).map(|it| (address, it.size)));
                }

                self.name_memory(id, address)
            }
        };
        *self.homes[id.0].insert(home)
    }

    fn variable(&mut self, id: ObjectId, name: String, ty: Type) -> VariableId {
        self.function.variables.push(Variable { name, ty });
        self.source.variables.push(id);
        VariableId(self.function.variables.len() - 1)
    }

    /// The variables that are whole scalars and have the name of another variable.
    pub(super) fn namesakes(&self) -> Vec<VariableId> {
        let mut by_name: IndexMap<&str, Vec<VariableId>> = IndexMap::new();
        for (id, variable) in self.function.variables.iter().enumerate() {
            by_name.entry(&variable.name).or_default().push(VariableId(id));
        }
        let is_scalar = |id: &VariableId| self.typer.objects[self.source.variables[id.0].0].register().is_some();
        by_name.into_values().filter(|all| all.len() > 1).flatten().filter(is_scalar).collect()
    }

    /// Records how the source spells the address of an object.
    fn name_memory(&mut self, id: ObjectId, address: ValueId) -> Home {
        let Object { name, ty, .. } = &self.typer.objects[id.0];
        self.function[address].host = Some(if let CType::Array(..) = ty { name.clone() } else { format!("&{name}") });
        self.source.hosts.insert(address, id);
        Home::Memory(address)
    }

    /// Spells the variable extents of an object's type with `sizeof`, because the variables that they came from
    /// may have changed by the time a region starts.
    pub(super) fn name_extents(&mut self, id: ObjectId) {
        let Object { name, ty, .. } = &self.typer.objects[id.0];
        let (mut text, mut ty) = (name.clone(), ty);
        while let CType::Pointer(inner) | CType::Array(inner, _) = ty {
            if let CType::Array(_, Extent::Variable(extent)) = ty
                && let Some(Home::Value(length)) = self.homes[extent.0]
                && !self.source.hosts.contains_key(&length)
            {
                let named = self.emit(Op::Convert(length), Some(Type::I64));
                let host = format!("(long)(sizeof {text}[0] ? sizeof {text} / sizeof {text}[0] : 0)");
                self.function[named].host = Some(host);
                self.source.hosts.insert(named, id);
                self.homes[extent.0] = Some(Home::Value(named));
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
        if !matches!(self.typer.objects[id.0].storage, Storage::Static | Storage::Counter) {
            self.homes[id.0] = None;
        }
    }

    /// Gives a parameter its first value.
    pub(super) fn pass(&mut self, id: ObjectId, argument: ValueId) {
        if self.typer.objects[id.0].register().is_none() {
            self.allocate(id);
        }
        let home = self.home(id);
        self.write(home, argument);
    }

    pub(super) fn declare(&mut self, id: ObjectId) {
        let object = &self.typer.objects[id.0];
        if object.storage == Storage::Static {
            self.barrier(format!("the declaration of the static variable `{}`", object.name));
        } else if let Some(ty) = object.register() {
            self.make_undefined(id, ty);
        } else if object.ty.is_aggregate() && !object.addressed && !self.is_seen_by_run() {
            self.homes[id.0] = Some(Home::Parts(self.function.values.len()));
            // A new value keeps the number of the next group apart.
            self.undefined(None);
        } else {
            self.allocate(id);
        }
        self.name_extents(id);
    }

    /// Whether a region may start where what is declared now is in scope, and so needs it to have an address.
    fn is_seen_by_run(&self) -> bool {
        self.returns.is_none() && self.source.heads.range(self.scope.clone()).next().is_some()
    }

    /// Makes an object undefined at the start of an iteration, and gives the home that it has after the loop.
    pub(super) fn renew(&mut self, id: ObjectId) -> Option<Home> {
        let (object, outer) = (&self.typer.objects[id.0], self.homes[id.0]);
        let Some(ty) = object.register() else {
            self.allocate(id);
            return outer;
        };
        Some(self.make_undefined(id, ty))
    }

    /// Ends the life of the value in a scalar variable, and returns the variable's home.
    fn make_undefined(&mut self, id: ObjectId, ty: Type) -> Home {
        let (home, undefined) = (self.home(id), self.undefined(Some(ty)));
        self.write(home, undefined);
        home
    }

    /// Gives all of an object in memory a value, so that no read of it can see an earlier one.
    pub(super) fn clear(&mut self, id: ObjectId) {
        let ty = &self.typer.objects[id.0].ty;
        if let (Some(Home::Memory(address)), Ok(size), None) = (self.homes[id.0], self.typer.size(ty), ty.scalar()) {
            let (bytes, byte) = (self.value(&size), self.integer(Type::U8, 0));
            self.emit(Op::Fill { address, byte, bytes }, None);
        }
    }

    fn allocate(&mut self, id: ObjectId) {
        let Object { name, ty, .. } = &self.typer.objects[id.0];
        // Memory whose declaration a jump may pass over is made on entry. C forbids that for a variable array.
        let later = &self.jump_tokens[self.jump_tokens.partition_point(|jump| jump.1 <= self.scope.start)..];
        let is_passed =
            later.iter().take_while(|jump| jump.1 < self.scope.end).any(|jump| !self.scope.contains(&jump.0));
        match (self.local_array(None, ty, is_passed && ty.layout(&self.typer.records).is_some()), ty.shape().0) {
            (Some(address), _) => self.homes[id.0] = Some(self.name_memory(id, address)),
            (None, CType::Other(what, _)) => self.barrier(*what),
            (None, _) => self.barrier(format!("the declaration of `{name}`, whose size is not known")),
        }
    }

    /// New memory for a `ty`, or for `count` of them.
    pub(super) fn local_array(&mut self, count: Option<ValueId>, ty: &CType, on_entry: bool) -> Option<ValueId> {
        let (element, mut extents) = ty.shape();
        let (element, length) = match *element {
            CType::Other(..) => return None,
            CType::Complex(part) => (part, Some(2)),
            CType::Record(_) => (Type::U8, Some(element.layout(&self.typer.records)?.size)),
            _ => (element.scalar()?, None),
        };
        extents.extend(length.map(Extent::Constant));
        let length = |extent: &Extent| match *extent {
            Extent::Variable(object) => Some(self.value(&Expr::read(object, CType::of(Type::I64)))),
            Extent::Constant(length) => Some(self.integer(Type::I64, length.into())),
            Extent::Unknown => None,
        };
        let op = Op::Alloca {
            element,
            extents: count.map(Some).into_iter().chain(extents.iter().map(length)).collect::<Option<_>>()?,
        };
        Some(if on_entry {
            self.function.append(BlockId(0), op, Some(Type::Ptr))
        } else {
            self.emit(op, Some(Type::Ptr))
        })
    }
}
