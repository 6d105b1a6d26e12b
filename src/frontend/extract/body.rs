//! The body of one unit, an instruction at a time, with each result in a local.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::address::{Key, data_in};
use super::arrays::{Arrays, Subscript};
use super::control::{Control, Flag, Item};
use super::demand::{Demand, Final, Supply};
use super::inputs::Inputs;
use super::operation::zero;
use super::outputs::Scalar;
use super::reach::Reach;
use super::{Facts, Result, refuse};
use crate::arith::{Constant, Type};

use crate::scop::{AccessId, ArrayId, Body, Expr, Local, Place, Step, identifier};
use crate::ssa::{BlockId, Op, Polynomial, ValueId};

pub(super) type Steps = Vec<Step<AccessId>>;

/// A load or store of the body.
#[derive(Clone)]
pub(super) struct Reference {
    pub array: ArrayId,
    pub subscripts: Vec<Subscript>,
    pub reach: Rc<Reach>,
    pub writes: bool,
    /// Whether it happens throughout its reach.
    pub certain: bool,
    /// Where in the function it happens; `None` after the region.
    pub point: Option<Point>,
    /// Whether it comes before all else in its unit.
    pub first: bool,
    /// The block with which it runs, if it is under no branch of its unit.
    pub with: Option<BlockId>,
}

impl Reference {
    /// Creates a reference that corresponds to no instruction of the function.
    pub fn apart(
        array: ArrayId,
        subscripts: Vec<Subscript>,
        reach: &Rc<Reach>,
        writes: bool,
        certain: bool,
    ) -> Reference {
        Reference { array, subscripts, reach: reach.clone(), writes, certain, point: None, first: false, with: None }
    }
}

/// A block, or the edge from it to another.
pub(super) type Point = (BlockId, Option<BlockId>);

pub(super) struct Builder<'a, 'b> {
    pub facts: &'a Facts<'a>,
    pub inputs: &'a mut Inputs<'b>,
    pub control: &'a Control,
    pub demand: &'a Demand,
    pub arrays: &'a mut Arrays,
    pub unit: usize,
    /// The iterations of the whole statement.
    pub reach: Rc<Reach>,
    pub draft: Draft,
}

#[derive(Default)]
pub(super) struct Draft {
    pub locals: Vec<Local>,
    pub references: Vec<Reference>,
    /// The results so far; each is a local or has no operands.
    values: BTreeMap<ValueId, Expr<AccessId>>,
    /// The cells of values and definitions that have been read on the way here.
    pub loaded: Vec<(ValueId, Expr<AccessId>)>,
    /// The reads that come before all else.
    prologue: Steps,
    /// The locals of the phis that have no cell.
    phis: BTreeMap<ValueId, usize>,
    /// The [`Reference::point`] and the [`Reference::with`] of the current item.
    pub point: Option<Point>,
    pub with: Option<BlockId>,
    /// How many branches of the unit are around the current item.
    pub nesting: usize,
}

impl Builder<'_, '_> {
    /// The unit's body, and what its places refer to.
    pub fn build(mut self) -> Result<(Body<AccessId>, Vec<Reference>)> {
        let (unit, reach) = (&self.control.units[self.unit], &self.reach.clone());
        let mut steps = self.items(&unit.items, reach)?;
        steps.splice(0..0, std::mem::take(&mut self.draft.prologue));
        if let Some(flag) = unit.guard.filter(|_| !steps.is_empty()) {
            steps = vec![Step::If(self.read(Scalar::Flag(flag), reach)?, steps, Vec::new())];
        }
        Ok((Body { locals: self.draft.locals, steps }, self.draft.references))
    }

    pub fn items(&mut self, items: &[Item], reach: &Rc<Reach>) -> Result<Steps> {
        let mut steps = Vec::new();
        for item in items {
            self.arrive(item);
            match item {
                Item::Instruction(value) if self.demand.needed.contains(value) => {
                    self.instruction(*value, reach, &mut steps)?
                }
                Item::If(block, arms) => self.branch(*block, arms, reach, &mut steps)?,
                Item::Edges(from, targets) => self.edges(*from, targets, reach, &mut steps)?,
                Item::Exit(from, target) => self.edges(*from, &[*target], reach, &mut steps)?,
                Item::Flag(flag) => self.flag(*flag, true, reach, &mut steps)?,
                Item::Raise(flag, raised) => self.flag(*flag, *raised, reach, &mut steps)?,
                Item::Leave(departure) => self.leave(&self.control.departures[*departure], reach, &mut steps)?,
                Item::Results => self.results(reach, &mut steps)?,
                _ => {}
            }
        }
        Ok(steps)
    }

    /// Notes where in the function an item is.
    fn arrive(&mut self, item: &Item) {
        let (ssa, control) = (self.facts.area.ssa, self.control);
        let point = match *item {
            Item::Instruction(value) => ssa.uses.block(value).map(|block| (block, None)),
            Item::Edges(from, ref targets) => {
                Some((from, targets.first().copied().filter(|_| control.inlined.contains(&from))))
            }
            Item::Exit(from, to) => Some((from, Some(to))),
            Item::If(block, _) => Some((block, None)),
            Item::Leave(departure) => Some((control.departures[departure].block, None)),
            Item::Flag(flag) => {
                if let Flag::Branch { block, .. } = control.flags[flag] {
                    Some((block, None))
                } else {
                    None
                }
            }
            Item::Raise(..) | Item::Results => None,
        };
        let with = match *item {
            Item::Exit(from, _) => ssa.loops.innermost(from).map(|id| ssa.loops[id].header),
            _ => point.map(|(block, _)| block),
        };
        (self.draft.point, self.draft.with) = (point, with.filter(|_| self.draft.nesting == 0));
    }

    fn instruction(&mut self, value: ValueId, reach: &Rc<Reach>, steps: &mut Steps) -> Result<()> {
        let ssa = self.facts.area.ssa;
        let (op, ty) = (&ssa.function[value].op, ssa.function[value].ty.unwrap_or(Type::U8));
        let result = match (op, ssa.variables.owner(value)) {
            (&Op::Set(variable, source), _) => {
                let stored = self.value(source, reach, steps)?;
                return self.write(Scalar::Variable(variable), stored, reach, steps);
            }
            (&Op::Convert(definition), Some(variable)) => match self.control.forwarded(ssa, definition, self.unit) {
                Some(source) => self.value(source, reach, steps)?,
                None => self.read_once(definition, Scalar::Variable(variable), reach, steps)?,
            },
            (Op::Phi(_), _) if self.demand.cells.contains(&Scalar::Incoming(value)) => {
                self.read(Scalar::Incoming(value), reach)?
            }
            (Op::Phi(_), _) => Expr::Local(self.phi(value, ty), ty),
            (Op::Load(_), _) => self.load(value, reach, steps)?,
            (Op::Store { .. } | Op::Fill { .. } | Op::Copy { .. }, _) => return self.store(value, reach, steps),
            _ => {
                let area = self.facts.area;
                let operands = area.operands(value).into_iter().map(|operand| self.operand(operand, reach, steps));
                area.operation(value, operands.collect::<Result<_>>()?, false)
            }
        };
        let result = self.keep(value, result, steps);
        self.draft.values.insert(value, result.clone());
        if self.demand.cells.contains(&Scalar::Value(value)) {
            self.write(Scalar::Value(value), result, reach, steps)?;
        }
        Ok(())
    }

    fn load(&mut self, instruction: ValueId, reach: &Rc<Reach>, steps: &mut Steps) -> Result<Expr<AccessId>> {
        self.choose(Key { instruction, writes: false, choice: 0 }, 0, reach, steps, &Expr::Load, &Expr::select)
    }

    fn store(&mut self, instruction: ValueId, reach: &Rc<Reach>, steps: &mut Steps) -> Result<()> {
        let (area, key) = (self.facts.area, Key { instruction, writes: true, choice: 0 });
        let ty = self.arrays.infos[self.arrays.cells[&key].0.0].element;
        let stored = match area.ssa.function[instruction].op {
            Op::Store { value, .. } => self.value(value, reach, steps)?,
            Op::Fill { byte, .. } => match area.ssa.constant(byte) {
                Some(byte) => Expr::Constant(Constant::from_bits(ty, u64::from_ne_bytes([byte.bits() as u8; 8]))),
                None if ty.bytes() == 1 => self.value(byte, reach, steps)?.convert(ty),
                None => {
                    return refuse(area.line(instruction), "a `memset` fills wide elements with a byte that varies");
                }
            },
            _ => {
                let loaded = self.load(instruction, reach, steps)?;
                self.keep(instruction, loaded, steps)
            }
        };
        let fork = &|test, then, otherwise| Step::If(test, vec![then], vec![otherwise]);
        let step = self.choose(key, 0, reach, steps, &|place, _| Step::Store(place, stored.clone()), fork)?;
        steps.push(step);
        Ok(())
    }

    /// The choice among the addresses whose paths start like that of `first`, for `depth` steps.
    fn choose<T>(
        &mut self,
        first: Key,
        depth: usize,
        reach: &Rc<Reach>,
        steps: &mut Steps,
        leaf: &dyn Fn(Place<AccessId>, Type) -> T,
        fork: &dyn Fn(Expr<AccessId>, T, T) -> T,
    ) -> Result<T> {
        let addresses = &self.demand.addresses[&(first.instruction, first.writes)];
        let Some((test, _)) = addresses[first.choice].path.get(depth) else {
            let (array, subscripts, chosen) = self.arrays.cells[&first].clone();
            let dynamic = subscripts.iter().filter(|subscript| subscript.function.is_none());
            let computed: Vec<_> =
                dynamic.map(|s| self.computed(&s.formula, Type::I64, reach, steps)).collect::<Result<_>>()?;
            let reach = if depth == 0 { reach.clone() } else { chosen };
            let certain = reach.certain && computed.is_empty();
            let target = self.reference(array, subscripts, reach, first.writes, certain);
            return Ok(leaf(Place { target, subscripts: computed }, self.arrays.infos[array.0].element));
        };
        let holding = addresses[first.choice..].iter().take_while(|address| address.path[depth].1).count();
        let test = self.computed(test, Type::Bool, reach, steps)?;
        let then = self.choose(first, depth + 1, reach, steps, leaf, fork)?;
        let otherwise =
            self.choose(Key { choice: first.choice + holding, ..first }, depth + 1, reach, steps, leaf, fork)?;
        Ok(fork(test, then, otherwise))
    }

    /// A polynomial that may depend on data.
    fn computed(
        &mut self,
        formula: &Polynomial,
        ty: Type,
        reach: &Rc<Reach>,
        steps: &mut Steps,
    ) -> Result<Expr<AccessId>> {
        let data = data_in(formula).into_iter().map(|value| Ok((value, self.value(value, reach, steps)?)));
        let data = data.collect::<Result<_>>()?;
        self.inputs.expression(formula, ty, &data)
    }

    fn results(&mut self, reach: &Rc<Reach>, steps: &mut Steps) -> Result<()> {
        for (&output, last) in &self.demand.outputs {
            let array = self.arrays.scalar(self.facts, self.inputs, self.demand, output)?;
            let value = match last {
                Some(Final::Fixed(value)) => self.inputs.value(*value)?,
                Some(Final::Formula(formula)) => {
                    self.inputs.expression(formula, self.arrays.infos[array.0].element, &BTreeMap::new())?
                }
                None => continue,
            };
            self.write(output, value, reach, steps)?;
        }
        Ok(())
    }

    /// An operand of arithmetic. C compilers fold the constants of one expression before they fuse its operations,
    /// so a constant that the source has in a variable stays in one.
    fn operand(&mut self, value: ValueId, reach: &Rc<Reach>, steps: &mut Steps) -> Result<Expr<AccessId>> {
        let (area, operand) = (self.facts.area, self.value(value, reach, steps)?);
        let ty = operand.ty();
        if !area.candidate.is_c || operand.as_constant().is_none() || !ty.is_float() || area.is_literal(value) {
            return Ok(operand);
        }
        let local = self.local(value, ty);
        steps.push(Step::Assign(local, operand));
        Ok(Expr::Local(local, ty))
    }

    /// An operand, as something that can be mentioned more than once.
    pub fn value(&mut self, value: ValueId, reach: &Rc<Reach>, steps: &mut Steps) -> Result<Expr<AccessId>> {
        let (area, ty) = (self.facts.area, self.facts.area.ssa.function[value].ty.unwrap_or(Type::U8));
        match (self.demand.supplies.get(&(value, self.unit)), self.draft.values.get(&value)) {
            _ if area.ssa.function[value].op == Op::Undefined => Ok(zero(ty)),
            (Some(Supply::Fixed), _) => self.inputs.value(value),
            (Some(Supply::Formula(formula)), _) => self.inputs.expression(formula, ty, &BTreeMap::new()),
            (Some(&Supply::Read(scalar)), _) if self.demand.webs.shares(scalar) => self.read_first(value, scalar),
            (Some(Supply::Read(scalar)), _) => self.read_once(value, *scalar, reach, steps),
            (Some(Supply::Local), Some(result)) => Ok(result.clone()),
            _ => refuse(area.line(value), "a value is used where it is not defined"),
        }
    }

    /// `result` in a local, unless it is as simple.
    fn keep(&mut self, value: ValueId, result: Expr<AccessId>, steps: &mut Steps) -> Expr<AccessId> {
        if matches!(result, Expr::Constant(_) | Expr::Input(..) | Expr::Iterator(_) | Expr::Local(..)) {
            return result;
        }
        let (local, ty) = (self.local(value, result.ty()), result.ty());
        steps.push(Step::Assign(local, result));
        Expr::Local(local, ty)
    }

    fn local(&mut self, value: ValueId, ty: Type) -> usize {
        let name = identifier(self.inputs.hint(value).trim_start_matches(['%', '@', '&']));
        self.draft.locals.push(Local { name, ty });
        self.draft.locals.len() - 1
    }

    pub fn phi(&mut self, phi: ValueId, ty: Type) -> usize {
        let local = self.draft.phis.get(&phi).copied().unwrap_or_else(|| self.local(phi, ty));
        *self.draft.phis.entry(phi).or_insert(local)
    }

    fn reference(
        &mut self,
        array: ArrayId,
        subscripts: Vec<Subscript>,
        reach: Rc<Reach>,
        writes: bool,
        certain: bool,
    ) -> AccessId {
        let Draft { point, with, .. } = self.draft;
        self.draft.references.push(Reference { array, subscripts, reach, writes, certain, point, first: false, with });
        AccessId(self.draft.references.len() - 1)
    }

    fn scalar(&mut self, scalar: Scalar, writes: bool, reach: &Rc<Reach>) -> Result<(Place<AccessId>, Type)> {
        let array = self.arrays.scalar(self.facts, self.inputs, self.demand, scalar)?;
        let target = self.reference(array, Vec::new(), reach.clone(), writes, reach.certain);
        Ok((Place { target, subscripts: Vec::new() }, self.arrays.infos[array.0].element))
    }

    pub fn read(&mut self, scalar: Scalar, reach: &Rc<Reach>) -> Result<Expr<AccessId>> {
        self.scalar(scalar, false, reach).map(|(place, ty)| Expr::Load(place, ty))
    }

    /// The cell that holds `value`, which is read only once on any path.
    fn read_once(
        &mut self,
        value: ValueId,
        scalar: Scalar,
        reach: &Rc<Reach>,
        steps: &mut Steps,
    ) -> Result<Expr<AccessId>> {
        if let Some((_, known)) = self.draft.loaded.iter().find(|known| known.0 == value) {
            return Ok(known.clone());
        }
        let loaded = self.read(scalar, reach)?;
        let loaded = self.keep(value, loaded, steps);
        self.draft.loaded.push((value, loaded.clone()));
        Ok(loaded)
    }

    /// The cell that holds `value` when the unit starts.
    fn read_first(&mut self, value: ValueId, scalar: Scalar) -> Result<Expr<AccessId>> {
        if let Some(known) = self.draft.values.get(&value) {
            return Ok(known.clone());
        }
        let (loaded, mut prologue) = (self.read(scalar, &self.reach.clone())?, Vec::new());
        let (ssa, (block, position)) = (self.facts.area.ssa, self.control.units[self.unit].start);
        let after =
            ssa.loops.innermost(block).filter(|_| position.is_none() && self.control.exits.contains_key(&block));
        let point = Some((block, after.map(|id| ssa.exits(id)[0].1)));
        self.draft
            .references
            .last_mut()
            .into_iter()
            .for_each(|reference| (reference.point, reference.first) = (point, true));
        let loaded = self.keep(value, loaded, &mut prologue);
        self.draft.prologue.extend(prologue);
        Ok(self.draft.values.entry(value).or_insert(loaded).clone())
    }

    pub fn write(&mut self, scalar: Scalar, value: Expr<AccessId>, reach: &Rc<Reach>, steps: &mut Steps) -> Result<()> {
        steps.push(Step::Store(self.scalar(scalar, true, reach)?.0, value));
        Ok(())
    }
}
