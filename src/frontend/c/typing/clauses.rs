//! Data-sharing clauses: the variables of which each thread or each iteration has a copy of its own.

use lang_c::ast::{Expression, ForInitializer, ForStatement};

use super::opaque::Mentions;
use super::operators::convert;
use super::{Symbol, Typer};
use crate::arith::{BinaryOp, Constant, Type};
use crate::frontend::c::openmp::{Construct, Directive};
use crate::frontend::c::pragma::Pragma;
use crate::frontend::c::tree::{Expr, ExprKind, Fault, Loop, Object, ObjectId, Place, Storage};
use crate::frontend::c::types::CType;

/// What the clauses of a directive add to its statement.
pub(super) struct Copies {
    /// What declares the copies and gives them their first values.
    pub start: Vec<Expr>,
    /// What passes their last values to the originals.
    pub finish: Vec<Expr>,
    /// The copies that are undefined at the start of each iteration.
    pub private: Vec<ObjectId>,
}

/// The counter of a loop, unless the loop declares it.
pub(super) fn outer_counter(looped: &ForStatement) -> Option<&String> {
    let ForInitializer::Expression(start) = &looped.initializer.node else { return None };
    let Expression::BinaryOperator(assignment) = &start.node else { return None };
    if let Expression::Identifier(name) = &assignment.node.lhs.node { Some(&name.node.name) } else { None }
}

impl Typer<'_> {
    /// Makes the variables that a `#pragma scop private` lists private to each iteration of its loop.
    pub(super) fn apply_scop_private(&mut self, pragma: &Pragma, looped: &mut Loop, mentions: &Mentions) {
        for name in pragma.words[2..].iter().filter(|word| !["(", ",", ")"].contains(&word.as_str())) {
            // A pointer that the loop never assigns was meant as an array, whose size is not known.
            let is_storage = |object: &ObjectId| {
                mentions.assigned.contains(name.as_str()) || !matches!(self.objects[object.0].ty, CType::Pointer(_))
            };
            match self.scopes.object(name).filter(is_storage) {
                Some(object) => {
                    looped.private.push(object);
                    looped.cleared.push(object);
                }
                None => self.threads.not_private.push((pragma.origin.line, name.clone())),
            }
        }
    }

    /// Binds names to the copies that a directive asks for. Its statement starts at the byte `first`, has these
    /// `mentions`, and consists of the `loops` that the directive applies to, if any.
    pub(super) fn make_copies(
        &mut self,
        directive: &Directive,
        loops: &[&ForStatement],
        mentions: &Mentions,
        first: usize,
    ) -> Copies {
        let construct = directive.construct;
        let counters = loops.iter().copied().filter_map(outer_counter).filter(|_| construct != Construct::Lanes);
        let counters: Vec<_> = counters.filter(|name| !directive.last_private.contains(name)).collect();
        if matches!(construct, Construct::Team | Construct::ParallelLoop) {
            let is_own = |name: &str| directive.owns(name) || counters.iter().any(|counter| *counter == name);
            for name in mentions.assigned.iter().filter(|name| !is_own(name)) {
                self.move_to_memory(name, first);
            }
        }
        // The copies of a loop are hidden from a region that starts with the loop, as they are declared in it.
        let offset = first + usize::from(construct.is_loop());
        let (mut start, mut ends, mut private) = (Vec::new(), Vec::new(), Vec::new());
        for name in directive.private.iter().filter(|name| !counters.contains(name)).chain(counters.iter().copied()) {
            let is_counter = loops.iter().any(|looped| outer_counter(looped) == Some(name));
            match self.shadow(name, Storage::Local, offset) {
                Some(copy) if construct.is_loop() && !is_counter && !directive.has_chunk_size() => private.push(copy),
                copy => start.extend(copy.map(Expr::declare)),
            }
        }
        let is_changed = |name: &&String| mentions.assigned.contains(name.as_str());
        let is_memory =
            |name: &&String| self.scopes.object(name).is_some_and(|id| self.objects[id.0].register().is_none());
        let copied = directive.first_private.iter().filter(|name| is_changed(name) || is_memory(name));
        let copied = copied.chain(directive.last_private.iter().filter(is_memory));
        for name in copied.collect::<Vec<_>>() {
            ends.extend(self.unknown_copy(name, format!("each thread's own copy of `{name}`"), offset));
        }
        for (name, operator) in &directive.reductions {
            let exact = self.reduction(name, operator, offset);
            ends.extend(
                exact.or_else(|| self.unknown_copy(name, format!("the order of the reduction of `{name}`"), offset)),
            );
        }
        let (first_values, finish): (Vec<_>, _) = ends.into_iter().map(|[first, last]| (first, last)).unzip();
        start.extend(first_values);
        Copies { start, finish, private }
    }

    /// Lets a name stand for a new object of the same type, from a byte of the function on.
    fn shadow(&mut self, name: &str, storage: Storage, offset: usize) -> Option<ObjectId> {
        let old = self.scopes.object(name)?;
        self.objects.push(Object { storage, addressed: false, ..self.objects[old.0].clone() });
        let new = ObjectId(self.objects.len() - 1);
        self.bind(name, Symbol::Object(new), offset);
        Some(new)
    }

    /// Treats a variable that the threads of a team share and assign as a cell of memory.
    fn move_to_memory(&mut self, name: &str, offset: usize) {
        if self.scopes.object(name).is_some_and(|object| self.objects[object.0].register().is_some())
            && let Some(cell) = self.shadow(name, Storage::Static, offset)
            && self.has_registers
        {
            self.objects[cell.0].ty = CType::Other("a variable that threads share, whose address may not exist", None);
        }
    }

    /// What starts a thread's own copy of a variable and what ends it, where neither has a model.
    fn unknown_copy(&mut self, name: &str, what: String, offset: usize) -> Option<[Expr; 2]> {
        let (original, copy) = (self.scopes.object(name)?, self.shadow(name, Storage::Local, offset)?);
        [original, copy].iter().for_each(|id| self.objects[id.0].addressed |= self.objects[id.0].ty.scalar().is_none());
        let [first, last] = [copy, original].map(|changed| {
            let (fault, uses) = (Fault::Other(what.clone()), vec![original, copy]);
            Expr::new(ExprKind::Opaque { fault, uses, assigns: vec![changed] }, CType::Void)
        });
        Some([first.after(vec![Expr::declare(copy)]), last])
    }

    /// What starts a thread's part of a reduction and what adds it to the whole, if the order does not matter.
    fn reduction(&mut self, name: &str, operator: &str, offset: usize) -> Option<[Expr; 2]> {
        let whole = self.scopes.object(name)?;
        let CType::Arithmetic(ty) = self.objects[whole.0].ty else { return None };
        let (op, identity) = match operator {
            _ if ty.is_float() && !(self.environment.semantics().reassociates && "+*".contains(operator)) => {
                return None;
            }
            "+" | "-" => (BinaryOp::Add, 0),
            "*" => (BinaryOp::Mul, 1),
            "|" | "||" => (BinaryOp::Or, 0),
            "^" => (BinaryOp::Xor, 0),
            "&" | "&&" => (BinaryOp::And, -1),
            "min" if ty != Type::Bool => (BinaryOp::Min, ty.range().1),
            "max" if ty != Type::Bool => (BinaryOp::Max, ty.range().0),
            _ => return None,
        };
        let identity = Constant::integer(Type::I64, if operator == "&&" { 1 } else { identity }).convert(ty)?;
        let part = self.shadow(name, Storage::Local, offset)?;
        let [left, right] = [whole, part]
            .map(|object| self.read_object(object))
            .map(|value| if matches!(operator, "&&" | "||") { convert(value, Type::Bool) } else { value });
        let combined = convert(self.operate(op, left, right).ok()?, ty);
        Some([Expr::constant(identity).assigned_to(Place::Object(part)), combined.assigned_to(Place::Object(whole))])
    }
}
