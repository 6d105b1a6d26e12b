//! What runs before a new version: its inputs, and the tests of all that the model assumed.

use indexmap::IndexMap;

use super::index::{PARAMETER_LIMIT, Translator};
use super::overlap::Ranges;
use super::{Setup, Value};
use crate::arith::{BinaryOp, Type};
use crate::isl::{Dim, Error, Result, Set};
use crate::scop::extent::Axis;
use crate::scop::{ArrayId, Body, Entry, Expr, Extent, Input, Names, Region, Scop, ScopArrayInfo, Source};

struct Guard<'a> {
    region: &'a Region,
    result: &'a Scop,
    translator: &'a Translator,
    /// See [`Program::rows`](super::Program::rows).
    rows: &'a [Vec<Value>],
    /// What the tests so far have established.
    known: Set,
    names: &'a mut Names,
    setup: Vec<Setup>,
}

/// The guard of `result`, all of whose code `translator` has seen.
pub(super) fn setup(
    region: &Region,
    result: &Scop,
    translator: &Translator,
    rows: &[Vec<Value>],
    names: &mut Names,
) -> Result<Vec<Setup>> {
    let known = Set::universe(&result.parameter_space());
    let mut guard = Guard { region, result, translator, rows, known, names, setup: Vec::new() };
    let untested = guard.enter()?;
    guard.disjoint(&untested)?;
    guard.limit_parameters()?;
    Ok(guard.setup)
}

impl<'a> Guard<'a> {
    fn require(&mut self, condition: Value) {
        self.setup.push(Setup::Require(condition));
    }

    /// A name for `value`, unless it is as short as one.
    fn named(&mut self, name: &str, value: Value) -> Value {
        if value.operands().iter().all(|operand| matches!(value, Expr::Convert(..)) && operand.operands().is_empty()) {
            return value;
        }
        let (name, ty) = (self.names.fresh(name), value.ty());
        self.setup.push(Setup::Let { name: name.clone(), value });
        Expr::Input(name, ty)
    }

    /// The test for `set`, given the types of the parameters and their limit.
    fn test(&self, set: &Set) -> Result<Option<Value>> {
        if set.plain_is_universe()? {
            return Ok(None);
        }
        let limit = i128::from(PARAMETER_LIMIT);
        let typed =
            self.result.parameters.iter().enumerate().fold(self.known.clone(), |typed, (position, parameter)| {
                let (least, greatest) = parameter.ty.range();
                typed.lower_bound(Dim::Param, position, least.max(-limit)).upper_bound(
                    Dim::Param,
                    position,
                    greatest.min(limit),
                )
            });
        self.translator.test(&set.gist_params(&typed), &self.known)
    }

    /// Returns the pairs of ranges that are yet to be tested.
    fn enter(&mut self) -> Result<Vec<&'a (Extent, Extent)>> {
        let mut untested: Vec<_> = self.region.embedding.disjoint.iter().collect();
        let (entries, mut tested) = (&self.region.embedding.entry, self.known.clone());
        for (position, entry) in entries.iter().enumerate() {
            // A procedure loads what the original would only as far as the model holds, and as the tables
            // that lead it keep their contents.
            if let Entry::Define { source: Source::Procedure(_), .. } = entry {
                let context = self.context_before(&entries[position..]);
                self.require_parameters(&context.gist(&tested))?;
                tested = context;
                let unknown = self.unknown_arrays(&entries[position..]);
                let is_known = |extent: &Extent| matches!(extent, Extent::Array(id) if !unknown[id.0]);
                let ready: Vec<_> = untested.extract_if(.., |pair| is_known(&pair.0) && is_known(&pair.1)).collect();
                self.disjoint(&ready)?;
            }
            let step = match entry.clone() {
                Entry::Require(condition) => Setup::Require(condition),
                Entry::Define { name, ty, source: Source::Host(text) } => Setup::Host { name, ty, text },
                Entry::Define { name, source: Source::Computed(value), .. } => Setup::Let { name, value },
                Entry::Define { name, source: Source::Procedure(body), .. } => Setup::Run { name, body },
                Entry::Define { name, ty, source: Source::Load { address, when } } => {
                    Setup::Load { name, ty, address, when: self.test(&when)?.unwrap_or(Expr::Constant(true.into())) }
                }
            };
            self.setup.push(step);
        }
        self.require_parameters(&self.result.context.gist(&tested))?;
        self.known = self.result.facts()?;
        Ok(untested)
    }

    /// For each array, whether its cells or their addresses depend on what `later` entries define.
    fn unknown_arrays(&self, later: &[Entry]) -> Vec<bool> {
        let scop = &self.region.scop;
        let involves_later = |set: Set| {
            let set = set.drop_unused_params();
            (0..set.dim(Dim::Param))
                .filter_map(|position| set.dim_name(Dim::Param, position))
                .any(|name| defines(later, &name))
        };
        let is_unknown = |array: &ScopArrayInfo| {
            defines(later, &array.base) || involves_later(array.cells(&scop.parameter_space(), 0..array.rank()))
        };
        let mut unknown: Vec<_> = scop.arrays.iter().map(is_unknown).collect();
        for statement in &scop.statements {
            for piece in statement.pieces() {
                unknown[piece.array.0] |= involves_later(statement.domain.apply(&piece.relation));
            }
        }
        unknown
    }

    fn require_parameters(&mut self, set: &Set) -> Result<()> {
        if let Some(holds) = self.test(&set.align_params(&self.result.parameter_space()))? {
            self.require(holds);
        }
        Ok(())
    }

    /// What the context says of the parameters that `later` entries do not define.
    fn context_before(&self, later: &[Entry]) -> Set {
        let unknown =
            self.result.parameters.iter().enumerate().filter(|(_, parameter)| defines(later, &parameter.name));
        let context = self.result.context.align_params(&self.result.parameter_space());
        unknown.fold(context, |context, (position, _)| context.eliminate(Dim::Param, position, 1)).coalesce()
    }

    /// A name for what a procedure gives.
    fn run(&mut self, name: &str, body: Body<ArrayId>) -> Value {
        let (name, ty) = (self.names.fresh(name), body.locals[0].ty);
        self.setup.push(Setup::Run { name: name.clone(), body });
        Expr::Input(name, ty)
    }

    fn disjoint(&mut self, pairs: &[&(Extent, Extent)]) -> Result<()> {
        let scop = &self.region.scop;
        if pairs.is_empty() {
            return Ok(());
        }
        let mut accessed = vec![Vec::new(); scop.arrays.len()];
        for statement in &scop.statements {
            for piece in statement.pieces() {
                accessed[piece.array.0].push((&statement.domain, &piece.relation));
            }
        }
        let (mut ranges, written) = (IndexMap::new(), scop.written());
        for &pair in pairs {
            let mut sides = Vec::new();
            for extent in [&pair.0, &pair.1] {
                sides.push(match extent {
                    Extent::Bytes(address, bytes) => {
                        let start = address.clone().convert(Type::U64);
                        let end = start.clone().binary(BinaryOp::Add, Expr::integer(Type::U64, (*bytes).into()));
                        (vec![Ranges::between([start, end])], false)
                    }
                    Extent::Array(array) => {
                        if !ranges.contains_key(array) {
                            let cells = accessed[array.0]
                                .iter()
                                .map(|(domain, relation)| domain.intersect_params(&self.known).apply(relation));
                            ranges.insert(*array, self.ranges(*array, Set::unite(cells), written[array.0])?);
                        }
                        (ranges[array].clone(), written[array.0])
                    }
                });
            }
            // Only the cells change, which are the last of an array's ranges.
            let is_alone = matches!(pair, (Extent::Array(one), Extent::Array(other)) if one == other);
            let changes = |side: usize, level: usize| sides[side].1 && level + 1 == sides[side].0.len();
            for (level, one) in sides[0].0.iter().enumerate() {
                let others = sides[1].0.iter().enumerate().take(if is_alone { level } else { usize::MAX });
                for (_, other) in others.filter(|&(theirs, _)| changes(0, level) || changes(1, theirs)) {
                    let apart = self.are_apart(one, other);
                    self.require(apart);
                }
            }
        }
        Ok(())
    }

    /// A `Bool` that holds only if no range of one list overlaps one of the other.
    fn are_apart(&mut self, one: &Ranges, other: &Ranges) -> Value {
        let before = |one: &Ranges, other: &Ranges| one.ends[1].clone().binary(BinaryOp::Le, other.ends[0].clone());
        let apart = match one.tables.is_empty() && other.tables.is_empty() {
            true => before(one, other).binary(BinaryOp::Or, before(other, one)),
            false => self.run("rows_apart", one.are_apart(other)),
        };
        let loose =
            [(one, other), (other, one)].into_iter().find_map(|(own, other)| Some((own.unordered.clone()?, other)));
        let Some(((in_order, hull), other)) = loose else { return apart };
        in_order.binary(BinaryOp::And, apart).binary(BinaryOp::Or, self.are_apart(&Ranges::between(hull), other))
    }

    /// The memory that holds the box around `cells`: the entries of each table, and then the cells themselves.
    fn ranges(&mut self, id: ArrayId, cells: Option<Set>, written: bool) -> Result<Vec<Ranges>> {
        let array = &self.result[id];
        let Some(cells) = cells.filter(|cells| cells.is_empty() != Ok(true)) else { return Ok(Vec::new()) };
        if !cells.is_bounded()? {
            let name = &array.name;
            return Err(Error::Invalid(format!(
                "`{name}` may overlap another array, and its extent depends on data; add `restrict`"
            )));
        }
        let (base, mut tables, mut all) = (Expr::Input(array.base.clone(), Type::Ptr), Vec::new(), Vec::new());
        let used = if array.tables > 0 { self.test(&cells.params().coalesce())? } else { None };
        for level in 0..=array.tables {
            let outer = tables.clone();
            let ends = if level < array.tables {
                let (first, last) = (cells.dim_min(level).coalesce(), cells.dim_max(level).coalesce());
                let count =
                    self.translator.piecewise(&last.sub(&first).add_constant(1), &self.known)?.convert(Type::I64);
                let count =
                    used.iter().fold(count, |count, used| used.clone().select(count, Expr::integer(Type::I64, 0)));
                let first = self.translator.piecewise(&first, &self.known)?.convert(Type::I64);
                let [first, count] = [("first", first), ("rows", count)]
                    .map(|(role, value)| self.named(&format!("{}_{role}", array.name), value));
                tables.push([first.clone(), count.clone()]);
                [first.clone(), first.binary(BinaryOp::Add, count)].map(|entry| Some(entry.convert(Type::U64)))
            } else {
                self.corners(id, &cells)?
            };
            let bytes =
                Expr::integer(Type::U64, if level < array.tables { Type::Ptr } else { array.element }.bytes().into());
            let address = |elements: Option<Value>| {
                let parts = (level == 0).then(|| base.clone().convert(Type::U64)).into_iter();
                let parts = parts.chain(elements.map(|elements| bytes.clone().binary(BinaryOp::Mul, elements)));
                parts.reduce(|start, offset| start.binary(BinaryOp::Add, offset)).unwrap_or(Expr::integer(Type::U64, 0))
            };
            let [start, end] = ends.map(address);
            let ends =
                [self.named(&format!("{}_start", array.name), start), self.named(&format!("{}_end", array.name), end)];
            let mut ranges = Ranges { base: base.clone(), tables: outer, ..Ranges::between(ends) };
            if level > 0 {
                ranges.descending = self.run(&format!("{}_descends", array.name), ranges.direction());
                let in_order = self
                    .run(&format!("{}_in_order", array.name), ranges.are_in_order(written && level == array.tables));
                if written {
                    self.require(in_order);
                } else {
                    let hull = [0, 1].map(|which| self.run(&format!("{}_edge", array.name), ranges.outermost(which)));
                    ranges.unordered = Some((in_order, hull));
                }
            }
            all.push(ranges);
        }
        Ok(all)
    }

    /// How many elements lie before the box around `cells` in its block of memory, and how many before its end, as
    /// `U64`s; `None` stands for 0.
    fn corners(&self, id: ArrayId, cells: &Set) -> Result<[Option<Value>; 2]> {
        let array = &self.result[id];
        let number = |value| Expr::integer(Type::U64, value);
        let mut corners = [None::<Value>, None];
        for dim in array.tables..array.rank() {
            let axis = Axis::of(cells, dim)?;
            let last = if dim + 1 == array.rank() { axis.last.add_constant(1) } else { axis.last };
            for (corner, bound) in corners.iter_mut().zip([axis.first, last]) {
                let rows = corner
                    .take()
                    .map(|rows| rows.binary(BinaryOp::Mul, self.rows[id.0][dim - 1].clone().convert(Type::U64)));
                let bound = Some(self.translator.piecewise(&bound, &self.known)?.convert(Type::U64))
                    .filter(|bound| *bound != number(0));
                *corner = rows.into_iter().chain(bound).reduce(|rows, bound| rows.binary(BinaryOp::Add, bound));
            }
        }
        if array.rank() == array.tables {
            corners[1] = Some(number(1));
        }
        Ok(corners)
    }

    /// Bounds each parameter as soon as it is defined, so that no index computation overflows.
    fn limit_parameters(&mut self) -> Result<()> {
        let limit = i128::from(self.translator.parameter_limit()?);
        for Input { name, ty } in self.result.parameters.iter().rev().filter(|parameter| parameter.ty.range().1 > limit)
        {
            let compare = |op, bound| Expr::Input(name.clone(), *ty).binary(op, Expr::integer(*ty, bound));
            let lower = ty.is_signed().then(|| compare(BinaryOp::Ge, -limit));
            let within =
                lower.into_iter().fold(compare(BinaryOp::Le, limit), |upper, lower| lower.binary(BinaryOp::And, upper));
            let defined = self.setup.iter().position(|step| step.name() == Some(name));
            self.setup.insert(defined.map_or(0, |position| position + 1), Setup::Require(within));
        }
        Ok(())
    }
}

fn defines(entries: &[Entry], wanted: &str) -> bool {
    entries.iter().any(|entry| matches!(entry, Entry::Define { name, .. } if name == wanted))
}
