//! The bodies of statements in RON: C with no loop, on the arrays, parameters and iterators of a region.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::lex::{self, Kind};
use super::syntax;
use super::tree::{self, Assignment, ExprKind, Fault, Object, ObjectId, Stmt, StmtKind, Storage};
use super::types::{CType, Extent};
use super::typing::{Symbol, Typer};
use crate::arith::{BinaryOp, Constant, Type, UnaryOp};
use crate::scop::{ArrayId, Body, Input, Local, Place, ScopArrayInfo, Step};

type Expr = crate::scop::Expr<ArrayId>;

/// The names that the body of a statement may mention; an earlier field hides a later one.
pub struct BodyScope<'a> {
    /// Each is a `long`.
    pub iterators: &'a [String],
    /// The parameters.
    pub inputs: &'a [Input],
    /// Finds an array or scalar by its name.
    pub array: &'a dyn Fn(&str) -> Option<(ArrayId, &'a ScopArrayInfo)>,
    /// All arrays and scalars, for the suggestion when a name is unknown.
    pub arrays: &'a [ScopArrayInfo],
}

/// What an object of the typed tree is in the body.
#[derive(Clone)]
enum Meaning {
    Fixed(Expr),
    Array(ArrayId),
    Local(usize),
}

impl BodyScope<'_> {
    fn find(&self, name: &str) -> Option<(Meaning, CType)> {
        let iterator = self.iterators.iter().position(|iterator| iterator == name).map(Expr::Iterator);
        let input = || self.inputs.iter().find(|input| input.name == name).map(|i| Expr::Input(i.name.clone(), i.ty));
        if let Some(value) = iterator.or_else(input) {
            return Some((Meaning::Fixed(value.clone()), CType::of(value.ty())));
        }
        let (id, array) = (self.array)(name)?;
        let row = |element, _| CType::Array(Rc::new(element), Extent::Constant(1));
        Some((Meaning::Array(id), (0..array.rank()).fold(CType::of(array.element), row)))
    }

    fn explain(&self, fault: &Fault, objects: &[Object]) -> String {
        match fault {
            Fault::Unknown(name) => {
                let known = self.iterators.iter().chain(self.inputs.iter().map(|input| &input.name));
                let known = known.chain(self.arrays.iter().map(|a| &a.name)).chain(objects.iter().map(|o| &o.name));
                crate::frontend::unknown("name", name, known)
            }
            Fault::Operand(Some(name)) => match (self.array)(name).map_or(0, |(_, array)| array.rank()) {
                0 => format!("`{name}` is a scalar, which takes no subscript"),
                1 => format!("`{name}` takes 1 subscript"),
                rank => format!("`{name}` takes {rank} subscripts"),
            },
            _ => format!("a body cannot hold {fault}"),
        }
    }
}

/// What the standard headers would declare.
fn predefined(name: &str) -> Option<Symbol> {
    use Type::*;
    let ty = match name {
        "true" | "false" => return Some(Symbol::Constant(Constant::integer(I32, (name == "true").into()))),
        "INFINITY" => return Some(Symbol::Constant(Constant::float(F32, f64::INFINITY))),
        "NAN" => return Some(Symbol::Constant(Constant::float(F32, f64::NAN))),
        "M_PI" => return Some(Symbol::Constant(Constant::float(F64, std::f64::consts::PI))),
        "bool" => Bool,
        "size_t" | "uintptr_t" => U64,
        "ptrdiff_t" | "intptr_t" => I64,
        _ => {
            let spelling = |ty: &Type| format!("{}int{}_t", if ty.is_signed() { "" } else { "u" }, 8 * ty.bytes());
            [I8, I16, I32, I64, U8, U16, U32, U64]
                .into_iter()
                .find(|ty| name.ends_with("_t") && spelling(ty) == name)?
        }
    };
    Some(Symbol::Type(CType::of(ty)))
}

/// Parses and types C statements that hold no loop. A compound assignment loads its place and then stores to it.
/// The error is the cause.
pub fn parse_body(text: &str, scope: &BodyScope) -> Result<Body<ArrayId>, String> {
    let (text, tokens) = (text.as_bytes(), lex::tokens(text.as_bytes(), 0));
    if tokens.iter().any(|token| token.kind == Kind::Directive) {
        return Err("a body cannot hold a preprocessor directive".to_owned());
    }
    let is_type = |name: &str| matches!(predefined(name), Some(Symbol::Type(_))) && scope.find(name).is_none();
    let parsed = syntax::parse(text, &tokens, ["void body(void) {", "}"], &is_type).map_err(|error| error.cause)?;
    let (mut typer, mut meanings) = (Typer::new(&parsed, None), IndexMap::new());
    for name in lex::words(text, &tokens).collect::<IndexSet<_>>() {
        if let Some((meaning, ty)) = scope.find(name) {
            let object = typer.add_object(name, ty, Storage::Static);
            meanings.insert(object, meaning);
            typer.scopes.bind(name, Symbol::Object(object), 0);
        } else if let Some(symbol) = predefined(name) {
            typer.scopes.bind(name, symbol, 0);
        }
    }
    let definition = typer.function().ok_or("a body must be a list of statements")?;
    let body = Body { locals: Vec::new(), steps: Vec::new() };
    let mut translator = Translator { objects: &typer.objects, meanings, body, current: Vec::new() };
    translator.statement(&definition.body).map_err(|fault| scope.explain(&fault, &typer.objects))?;
    Ok(translator.body)
}

/// Where an assignment goes.
#[derive(Clone)]
enum Target {
    Local(usize),
    Cell(Place<ArrayId>),
}

/// Splits typed C into effects, which it adds to the body, and values with no effect.
struct Translator<'a> {
    objects: &'a [Object],
    meanings: IndexMap<ObjectId, Meaning>,
    body: Body<ArrayId>,
    /// The old values of the places that are being updated.
    current: Vec<Expr>,
}

impl Translator<'_> {
    fn statement(&mut self, statement: &Stmt) -> Result<(), Fault> {
        match &statement.kind {
            StmtKind::Block(statements) => statements.iter().try_for_each(|inner| self.statement(inner)),
            StmtKind::Declaration(effects, _) => effects.iter().try_for_each(|effect| self.effect(effect)),
            StmtKind::Expr(effect) => self.effect(effect),
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.value(condition)?;
                let (then, ()) = self.in_branch(|translator| translator.statement(then))?;
                let (otherwise, ()) =
                    self.in_branch(|translator| otherwise.iter().try_for_each(|s| translator.statement(s)))?;
                self.body.steps.push(Step::If(condition, then, otherwise));
                Ok(())
            }
            StmtKind::Loop(_) => Err("a loop; the domain of a statement says how often it runs".into()),
            _ => Err("a jump, a label or a `switch`".into()),
        }
    }

    /// Runs `build` for one side of a branch. Returns the steps that it makes, without adding them, and its result.
    fn in_branch<T>(
        &mut self,
        build: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<(Vec<Step<ArrayId>>, T), Fault> {
        let outer = std::mem::take(&mut self.body.steps);
        let result = build(self)?;
        Ok((std::mem::replace(&mut self.body.steps, outer), result))
    }

    fn local(&mut self, name: &str, ty: Type) -> usize {
        self.body.locals.push(Local { name: name.to_owned(), ty });
        self.body.locals.len() - 1
    }

    /// Saves `value` in a local, so that later steps cannot change it.
    fn keep(&mut self, value: Expr) -> Expr {
        if matches!(value, Expr::Constant(_) | Expr::Iterator(_) | Expr::Input(..)) {
            return value;
        }
        let (ty, local) = (value.ty(), self.local("value", value.ty()));
        self.body.steps.push(Step::Assign(local, value));
        Expr::Local(local, ty)
    }

    /// `value` in a form that is cheap to use twice.
    fn repeatable(&mut self, value: Expr) -> Expr {
        let mut costly = false;
        value.visit(&mut |part| costly |= matches!(part, Expr::Load(..) | Expr::Binary(BinaryOp::Max, ..)));
        if costly { self.keep(value) } else { value }
    }

    fn effect(&mut self, expr: &tree::Expr) -> Result<(), Fault> {
        match &expr.kind {
            ExprKind::Sequence(parts) => parts.iter().try_for_each(|part| self.effect(part)),
            ExprKind::Assign(tree::Place::Object(object), value, _)
                if self.objects[object.0].storage == Storage::Temporary =>
            {
                let value = self.value(value).map(|value| self.keep(value))?;
                self.meanings.insert(*object, Meaning::Fixed(value));
                Ok(())
            }
            ExprKind::Assign(place, value, how) => self.assign(place, value, *how, false).map(drop),
            ExprKind::Declare(object) => {
                let Object { name, ty, storage, .. } = &self.objects[object.0];
                let ty = ty.scalar().filter(|_| *storage == Storage::Local);
                let ty = ty.ok_or(Fault::Other(format!("the declaration of `{name}`, which is not a plain scalar")))?;
                let local = self.local(name, ty);
                self.meanings.insert(*object, Meaning::Local(local));
                Ok(())
            }
            ExprKind::Select(operands) => {
                let condition = self.value(&operands[0])?;
                let (then, ()) = self.in_branch(|translator| translator.effect(&operands[1]))?;
                let (otherwise, ()) = self.in_branch(|translator| translator.effect(&operands[2]))?;
                self.body.steps.push(Step::If(condition, then, otherwise));
                Ok(())
            }
            _ => self.value(expr).map(drop),
        }
    }

    fn value(&mut self, expr: &tree::Expr) -> Result<Expr, Fault> {
        let ty = expr.ty.scalar().unwrap_or(Type::I32);
        Ok(match &expr.kind {
            ExprKind::Constant(constant) => Expr::Constant(*constant),
            ExprKind::Read(tree::Place::Object(object))
                if let Some(Meaning::Fixed(value)) = self.meanings.get(object) =>
            {
                value.clone()
            }
            ExprKind::Read(place) => read(self.target(place)?, ty),
            ExprKind::Current => self.current.last().expect("an update is under way").clone(),
            ExprKind::Unary(op, operand) => Expr::Unary(*op, Box::new(self.value(operand)?)),
            ExprKind::Binary(op, operands) => self.value(&operands[0])?.binary(*op, self.value(&operands[1])?),
            ExprKind::Convert(operand) => self.value(operand)?.convert(ty),
            ExprKind::Abs(operand) => {
                let operand = self.value(operand).map(|operand| self.repeatable(operand))?;
                operand.clone().binary(BinaryOp::Max, Expr::Unary(UnaryOp::Neg, Box::new(operand)))
            }
            ExprKind::Math(function, arguments) => {
                Expr::Call(*function, arguments.iter().map(|argument| self.value(argument)).collect::<Result<_, _>>()?)
            }
            ExprKind::Select(operands) => self.select(operands, ty)?,
            ExprKind::Offset(operands) => {
                let pointer = self.value(&operands[0])?;
                let bytes = self.value(&operands[1])?.binary(BinaryOp::Mul, self.value(&operands[2])?);
                Expr::Offset(Box::new(pointer), Box::new(bytes))
            }
            ExprKind::Assign(place, value, how) => self.assign(place, value, *how, true)?,
            ExprKind::Sequence(parts) if let Some((last, earlier)) = parts.split_last() => {
                earlier.iter().try_for_each(|part| self.effect(part))?;
                self.value(last)?
            }
            ExprKind::Address(_) => return Err(self.wrong_rank(expr.root())),
            ExprKind::Call(name, _) => {
                return Err(Fault::Other(format!("a call of `{name}`, which is not `abs` or a function of <math.h>")));
            }
            ExprKind::Opaque { fault, .. } => return Err(fault.clone()),
            ExprKind::String => return Err("a string".into()),
            ExprKind::Fill(_) | ExprKind::Copy(..) => return Err("`memset`, `memcpy` or `memmove`".into()),
            _ => return Err("a statement inside an expression".into()),
        })
    }

    /// The fault of an access that does not give an array all its subscripts, or that goes through a pointer.
    fn wrong_rank(&self, root: Option<ObjectId>) -> Fault {
        match root.map(|root| &self.objects[root.0]) {
            Some(Object { name, ty: CType::Array(..), .. }) => Fault::Operand(Some(name.clone())),
            _ => "an address or an access through a pointer".into(),
        }
    }

    fn select(&mut self, operands: &[tree::Expr; 3], ty: Type) -> Result<Expr, Fault> {
        let condition = self.value(&operands[0])?;
        let (mut then, first) = self.in_branch(|translator| translator.value(&operands[1]))?;
        let (mut otherwise, second) = self.in_branch(|translator| translator.value(&operands[2]))?;
        if then.is_empty() && otherwise.is_empty() {
            return Ok(condition.select(first, second));
        }
        let local = self.local("chosen", ty);
        then.push(Step::Assign(local, first));
        otherwise.push(Step::Assign(local, second));
        self.body.steps.push(Step::If(condition, then, otherwise));
        Ok(Expr::Local(local, ty))
    }

    fn target(&mut self, mut place: &tree::Place) -> Result<Target, Fault> {
        let mut indices = Vec::new();
        while let tree::Place::At(pointer) = place {
            let ExprKind::Offset(operands) = &pointer.kind else { return Err(self.wrong_rank(pointer.root())) };
            let ExprKind::Address(outer) = &operands[0].kind else { return Err(self.wrong_rank(pointer.root())) };
            indices.push(&operands[1]);
            place = outer;
        }
        let tree::Place::Object(object) = place else { unreachable!("the loop above has followed every pointer") };
        let Object { name, ty, .. } = &self.objects[object.0];
        match self.meanings.get(object).filter(|_| indices.len() == ty.shape().1.len()).cloned() {
            Some(Meaning::Local(local)) => Ok(Target::Local(local)),
            Some(Meaning::Array(target)) => {
                let subscripts = indices.iter().rev().map(|index| self.value(index)).collect::<Result<_, _>>()?;
                Ok(Target::Cell(Place { target, subscripts }))
            }
            Some(Meaning::Fixed(Expr::Iterator(_))) => {
                Err(Fault::Other(format!("an assignment to the iterator `{name}`")))
            }
            Some(Meaning::Fixed(_)) => Err(Fault::Other(format!("an assignment to the parameter `{name}`"))),
            None => Err(self.wrong_rank(Some(*object))),
        }
    }

    /// Adds the assignment. The result is its value, if that is `wanted`.
    fn assign(
        &mut self,
        place: &tree::Place,
        value: &tree::Expr,
        how: Assignment,
        wanted: bool,
    ) -> Result<Expr, Fault> {
        let mut target = self.target(place)?;
        if let Target::Cell(cell) = &mut target
            && how != Assignment::Plain
        {
            cell.subscripts = cell.subscripts.drain(..).map(|subscript| self.repeatable(subscript)).collect();
        }
        let old = read(target.clone(), value.ty.scalar().unwrap_or(Type::I32));
        let old = if wanted && how == Assignment::PostUpdate { self.keep(old) } else { old };
        self.current.push(old.clone());
        let new = self.value(value)?;
        self.current.pop();
        let new = if wanted && how != Assignment::PostUpdate { self.keep(new) } else { new };
        self.body.steps.push(match target {
            Target::Local(local) => Step::Assign(local, new.clone()),
            Target::Cell(cell) => Step::Store(cell, new.clone()),
        });
        Ok(if how == Assignment::PostUpdate { old } else { new })
    }
}

fn read(target: Target, ty: Type) -> Expr {
    match target {
        Target::Local(local) => Expr::Local(local, ty),
        Target::Cell(cell) => Expr::Load(cell, ty),
    }
}
