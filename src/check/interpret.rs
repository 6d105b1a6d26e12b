//! Runs a region, one instance at a time, on seeded data.
//!
//! Memory is sparse, so extents may be huge or unknown. An undefined value, as from a fresh scratch cell, may be
//! computed with and stored, and makes the result undefined, except in `false && x` and `true || x`. A branch on one makes
//! all that either side writes undefined. Only an undefined subscript stops the run. Signed overflow wraps.

use std::collections::BTreeMap;

use super::Sizes;
use super::affine::{NumericFunction, NumericSet};
use super::instances::{ParameterValues, TimedInstance, in_order, shuffle_parallel_loops};
use super::witness::tuple;
use crate::arith::{BinaryOp, Constant, Type};
use crate::isl::{self, Map};
use crate::scop::{AccessId, ArrayId, Expr, Place, Scop, Statement, Step, Storage};

/// Why a run ended early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The statement with this name is given by its accesses alone.
    #[error("`{0}` has no body")]
    NoBody(String),
    /// There are more instances than this.
    #[error("more than {0} statement instances")]
    TooLarge(usize),
    /// The region did something that has no meaning.
    #[error("{0}")]
    Undefined(String),
    /// isl failed.
    #[error(transparent)]
    Isl(#[from] isl::Error),
}

/// What arrays and invariants hold before a run: a pseudo-random function of the cell.
#[derive(Clone, Debug)]
pub struct Data {
    /// Chooses the values, and the order of parallel loops.
    pub seed: u64,
    /// The range of integers. Floats have the same signs, and are less than 2 in magnitude.
    pub integers: std::ops::RangeInclusive<i64>,
}

impl Data {
    /// The first contents of a cell.
    pub fn cell(&self, array: ArrayId, ty: Type, subscripts: &[i64]) -> Constant {
        let bits = subscripts.iter().fold(mix(self.seed, array.0 as u64), |bits, &at| mix(bits, at as u64));
        let (least, greatest) = (i128::from(*self.integers.start()), i128::from(*self.integers.end()));
        let fraction = (bits >> 11) as f64 / (1u64 << 53) as f64;
        match ty {
            Type::Bool => (bits >> 63 == 1).into(),
            Type::F32 | Type::F64 => Constant::float(ty, if least < 0 { 4.0 * fraction - 2.0 } else { fraction + 0.5 }),
            _ => Constant::integer(ty, least + i128::from(bits) % (greatest - least + 1).max(1)),
        }
    }

    /// The value of the invariant at this position.
    pub fn invariant(&self, position: usize, ty: Type) -> Constant {
        self.cell(ArrayId(usize::MAX), ty, &[position as i64])
    }
}

/// A hash of two numbers, one to one in each.
pub(super) fn mix(a: u64, b: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    (0..3).fold(a.rotate_left(23) ^ b.wrapping_add(ODD), |bits, _| (bits ^ bits >> 31).wrapping_mul(ODD))
}

/// Enough isl operations to list `limit` instances of `scop` several times over.
pub(super) fn budget(scop: &Scop, limit: usize) -> u64 {
    (limit as u64).saturating_mul(300).saturating_add(super::scaled(5_000_000, scop))
}

/// `None` is an undefined value.
type Value = Option<Constant>;

/// The cells of a region's arrays after a run.
pub struct Memory<'a> {
    scop: &'a Scop,
    data: Data,
    instances: Vec<TimedInstance>,
    /// For each array: cell -> its value, and the position of the instance that wrote it.
    stored: Vec<BTreeMap<Vec<i64>, (Value, usize)>>,
}

impl Memory<'_> {
    /// The contents of a cell; `None` if they are undefined.
    pub fn get(&self, array: ArrayId, subscripts: &[i64]) -> Option<Constant> {
        let info = &self.scop[array];
        match self.stored[array.0].get(subscripts) {
            Some(&(value, _)) => value,
            None => (info.storage == Storage::Program).then(|| self.data.cell(array, info.element, subscripts)),
        }
    }

    /// The cells of an array that were written, in order.
    pub fn written(&self, array: ArrayId) -> impl Iterator<Item = &[i64]> {
        self.stored[array.0].keys().map(Vec::as_slice)
    }

    pub(super) fn instance_count(&self) -> usize {
        self.instances.len()
    }

    /// The instance that wrote a cell last, as text.
    pub(super) fn writer(&self, array: ArrayId, subscripts: &[i64]) -> Option<String> {
        self.stored[array.0].get(subscripts).map(|&(_, position)| self.instance(position))
    }

    fn instance(&self, position: usize) -> String {
        let instance = &self.instances[position];
        tuple(&self.scop.statements[instance.statement].name(), &instance.coordinates)
    }
}

/// Runs `scop`, with its parallel loops in a shuffled order, unless it has more than `limit` instances.
/// `sizes` lists all of its parameters.
pub fn interpret<'a>(scop: &'a Scop, sizes: &Sizes, data: &Data, limit: usize) -> Result<Memory<'a>, Stop> {
    if let Some(statement) = scop.statements.iter().find(|statement| statement.body.is_none()) {
        return Err(Stop::NoBody(statement.name()));
    }
    let (mut instances, addresses) = isl::attempt(budget(scop, limit), || {
        let fixed = ParameterValues::new(sizes);
        let instances = in_order(scop, &fixed, limit)?;
        let addresses = scop.statements.iter().map(|statement| addresses(scop, statement, &fixed));
        Ok::<_, Stop>((instances, addresses.collect::<isl::Result<Vec<_>>>()?))
    })?;
    shuffle_parallel_loops(scop, &mut instances, data.seed);

    let parameters = scop.parameters.iter().zip(&sizes.0).map(|(p, size)| Constant::integer(p.ty, size.1.into()));
    let invariants = scop.invariants.iter().enumerate().map(|(position, input)| data.invariant(position, input.ty));
    let names = scop.parameters.iter().chain(&scop.invariants).map(|input| input.name.as_str());
    let inputs = names.zip(parameters.chain(invariants)).collect();

    let stored = vec![BTreeMap::new(); scop.arrays.len()];
    let mut memory = Memory { scop, data: data.clone(), instances, stored };
    for position in 0..memory.instances.len() {
        let id = memory.instances[position].statement;
        let Some(body) = &scop.statements[id].body else { continue };
        let locals = vec![None; body.locals.len()];
        let mut frame =
            Frame { memory: &mut memory, position, addresses: &addresses[id], inputs: &inputs, locals, undo: None };
        frame.run(&body.steps).map_err(|what| Stop::Undefined(format!("{} {what}", memory.instance(position))))?;
    }
    Ok(memory)
}

/// One piece of an access, at one size.
struct Address {
    array: ArrayId,
    /// Instance -> the subscripts that do not depend on data.
    fixed: NumericFunction,
    /// The instances, each followed by its subscripts, that stay in bounds; `None` where all are taken to.
    allowed: Option<NumericSet>,
}

/// For each access of a statement, its pieces.
fn addresses(scop: &Scop, statement: &Statement, at: &ParameterValues) -> isl::Result<Vec<Vec<Address>>> {
    let domain = at.set(&statement.domain);
    let mut accesses = Vec::new();
    for access in &statement.accesses {
        let mut pieces = Vec::new();
        for piece in &access.pieces {
            let (array, relation) = (&scop[piece.array], at.map(&piece.relation));
            let fixed = at.map(&access.fixed(piece));
            let inside = |dims: Vec<usize>| at.set(&array.cells(&statement.domain.space(), dims));
            let allowed: Option<Map> = match array.storage {
                Storage::Program if access.dynamic.is_empty() => None,
                Storage::Program => Some(relation.intersect_range(&inside(access.dynamic.clone()))),
                Storage::Scratch { .. } => Some(relation.intersect_range(&inside((0..array.rank()).collect()))),
            };
            let allowed = allowed.map(|allowed| NumericSet::new(&allowed.wrap())).transpose()?;
            pieces.push(Address { array: piece.array, fixed: NumericFunction::new(&fixed, &domain)?, allowed });
        }
        accesses.push(pieces);
    }
    Ok(accesses)
}

/// Whether `operand` is the result whatever the other operand is.
fn decides_alone(op: BinaryOp, operand: Constant) -> bool {
    match op {
        BinaryOp::And => !operand.is_true(),
        BinaryOp::Or => operand.ty() == Type::Bool && operand.is_true(),
        _ => false,
    }
}

/// The state of one instance. Its errors say what the instance does.
struct Frame<'a, 'b> {
    memory: &'a mut Memory<'b>,
    position: usize,
    addresses: &'a [Vec<Address>],
    inputs: &'a BTreeMap<&'b str, Constant>,
    locals: Vec<Value>,
    /// Inside a branch on an undefined value: the stores so far.
    undo: Option<Vec<Overwritten>>,
}

/// A cell, and its entry in [`Memory::stored`] before a store.
struct Overwritten {
    array: ArrayId,
    cell: Vec<i64>,
    entry: Option<(Value, usize)>,
}

impl Frame<'_, '_> {
    fn run(&mut self, steps: &[Step<AccessId>]) -> Result<(), String> {
        for step in steps {
            match step {
                Step::Assign(local, value) => self.locals[*local] = self.evaluate(value)?,
                Step::Store(place, value) => {
                    let value = self.evaluate(value)?;
                    if let Some((array, cell)) = self.locate(place)? {
                        self.store(array, cell, value);
                    }
                }
                Step::While(..) => unreachable!("no valid statement has one"),
                Step::If(condition, then, otherwise) => match self.evaluate(condition)? {
                    Some(condition) => self.run(if condition.is_true() { then } else { otherwise })?,
                    None => self.run_either([then, otherwise])?,
                },
            }
        }
        Ok(())
    }

    fn store(&mut self, array: ArrayId, cell: Vec<i64>, value: Value) {
        let stored = &mut self.memory.stored[array.0];
        if let Some(undo) = &mut self.undo {
            undo.push(Overwritten { array, entry: stored.get(&cell).copied(), cell: cell.clone() });
        }
        stored.insert(cell, (value, self.position));
    }

    /// Runs both branches from the same state, since either may be taken, and leaves what they write undefined.
    fn run_either(&mut self, branches: [&[Step<AccessId>]; 2]) -> Result<(), String> {
        let (enclosing, entry_locals) = (self.undo.take(), self.locals.clone());
        let (mut written, mut exit_locals) = (Vec::new(), Vec::new());
        for branch in branches {
            self.undo = Some(Vec::new());
            self.run(branch)?;
            for Overwritten { array, cell, entry } in self.undo.take().into_iter().flatten().rev() {
                match entry {
                    Some(entry) => self.memory.stored[array.0].insert(cell.clone(), entry),
                    None => self.memory.stored[array.0].remove(&cell),
                };
                written.push((array, cell));
            }
            exit_locals.push(std::mem::replace(&mut self.locals, entry_locals.clone()));
        }
        self.undo = enclosing;
        self.locals = exit_locals[0].iter().zip(&exit_locals[1]).map(|(a, b)| a.filter(|_| a == b)).collect();
        written.into_iter().for_each(|(array, cell)| self.store(array, cell, None));
        Ok(())
    }

    /// The cell of a place; `None` if no piece covers this instance.
    fn locate(&self, place: &Place<AccessId>) -> Result<Option<(ArrayId, Vec<i64>)>, String> {
        let (scop, instance) = (self.memory.scop, &self.memory.instances[self.position]);
        let mut cells =
            self.addresses[place.target.0].iter().filter_map(|p| Some((p, p.fixed.at(&instance.coordinates)?)));
        let Some((piece, mut cell)) = cells.next() else { return Ok(None) };
        let dynamic = &scop.statements[instance.statement].accesses[place.target.0].dynamic;
        for (&dim, subscript) in dynamic.iter().zip(&place.subscripts) {
            cell.insert(dim, self.evaluate(subscript)?.ok_or("has an undefined subscript")?.bits() as i64);
        }
        let array = &scop[piece.array];
        if piece.allowed.as_ref().is_some_and(|area| !area.contains(&[&instance.coordinates[..], &cell].concat())) {
            return Err(format!("accesses {}, which is out of bounds", tuple(&array.name, &cell)));
        }
        if let Storage::Scratch { private } = array.storage {
            cell.extend(instance.time.iter().take(private));
        }
        Ok(Some((piece.array, cell)))
    }

    fn evaluate(&self, expr: &Expr<AccessId>) -> Result<Value, String> {
        let binary = |op, left, right| match (self.evaluate(left)?, self.evaluate(right)?) {
            (Some(left), Some(right)) => match Constant::binary(left, op, right) {
                None => Err("divides by zero, overflows a division or shifts too far".to_owned()),
                value => Ok(value),
            },
            (Some(known), None) | (None, Some(known)) => Ok(decides_alone(op, known).then_some(known)),
            (None, None) => Ok(None),
        };
        Ok(match expr {
            Expr::Constant(constant) => Some(*constant),
            Expr::Iterator(position) => {
                Some(Constant::integer(Type::I64, self.memory.instances[self.position].coordinates[*position].into()))
            }
            Expr::Input(name, _) => self.inputs.get(name.as_str()).copied(),
            Expr::Local(local, _) => self.locals[*local],
            Expr::Load(place, _) => self.locate(place)?.and_then(|(array, cell)| self.memory.get(array, &cell)),
            Expr::Unary(op, operand) => self.evaluate(operand)?.map(|value| value.unary(*op)),
            Expr::Binary(op, left, right) => binary(*op, left, right)?,
            Expr::Deref(..) => unreachable!("no valid statement has one"),
            Expr::Offset(pointer, bytes) => binary(BinaryOp::Add, pointer, bytes)?,
            Expr::Convert(ty, operand) => self.evaluate(operand)?.and_then(|value| value.convert(*ty)),
            Expr::Select(operands) => match self.evaluate(&operands[0])? {
                Some(condition) => self.evaluate(&operands[if condition.is_true() { 1 } else { 2 }])?,
                None => {
                    let (then, otherwise) = (self.evaluate(&operands[1])?, self.evaluate(&operands[2])?);
                    then.filter(|_| then == otherwise)
                }
            },
            Expr::Call(function, arguments) => {
                let values: Option<Vec<_>> = arguments.iter().map(|a| self.evaluate(a)).collect::<Result<_, _>>()?;
                values.map(|values| function.evaluate(&values))
            }
        })
    }
}
