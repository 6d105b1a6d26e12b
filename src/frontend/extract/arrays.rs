//! The arrays of a region: one for each base and element type in memory, and one for each scalar that needs a cell.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::address::{Key, Root};
use super::assume::Model;
use super::control::{Control, Flag};
use super::demand::Demand;
use super::inputs::{Inputs, has_data, is_fixed};
use super::limits::{Limits, MAX_TYPED_RANGE, Need, Usage};
use super::outputs::Scalar;
use super::reach::Reach;
use super::rows::join_fixed_rows;
use super::shape::{Shape, Site};
use super::sites::sites;
use super::{Facts, Named, Result, refuse};
use crate::arith::{BinaryOp, Type};
use crate::isl::{Dim, Map, PwAff};
use crate::scop::{ArrayId, Kind, ScopArrayInfo, Source, Storage};
use crate::ssa::{Atom, Op, Polynomial, Provenance, ValueId, VariableId};

#[derive(Clone)]
pub(super) struct Subscript {
    pub formula: Polynomial,
    /// `None` if the body computes it.
    pub function: Option<PwAff>,
    /// Iteration -> the values that it may then have.
    pub bounds: Option<Map>,
}

/// The bytes at an offset from a base.
#[derive(Clone)]
pub(super) struct Footprint {
    pub offset: Polynomial,
    pub bytes: i128,
    pub reach: Rc<Reach>,
    pub writes: bool,
}

/// An array in memory.
pub(super) struct View {
    pub root: Root,
    pub sites: Vec<Site>,
    pub accesses: Vec<Footprint>,
    pub written: bool,
    /// Whether there is a bound on the cells that it may touch.
    pub bounded: bool,
    pub line: Option<u32>,
}

#[derive(Default)]
pub(super) struct Arrays {
    pub infos: Vec<ScopArrayInfo>,
    /// The first arrays.
    pub views: Vec<View>,
    /// The array and the subscripts of each access, and where it runs.
    pub cells: BTreeMap<Key, (ArrayId, Vec<Subscript>, Rc<Reach>)>,
    /// The iterations of each `memset` and `memcpy`.
    pub bulks: BTreeMap<ValueId, Rc<Reach>>,
    scalars: BTreeMap<Scalar, ArrayId>,
    /// The pointers that have an array.
    bases: BTreeSet<ValueId>,
    /// The flags of the loops that end on data.
    running: BTreeSet<usize>,
}

impl Arrays {
    /// The arrays in memory.
    pub fn new(
        facts: &Facts,
        model: &mut Model,
        limits: &mut Limits,
        control: &Control,
        demand: &Demand,
    ) -> Result<Arrays> {
        let (area, ssa) = (facts.area, facts.area.ssa);
        let (groups, bulks) = sites(facts, model, limits, control, demand)?;
        join_fixed_rows(facts, &groups)?;
        let running =
            (0..control.flags.len()).filter(|&flag| matches!(control.flags[flag], Flag::Running { .. })).collect();
        let mut arrays = Arrays { bulks, running, ..Arrays::default() };
        let scratch = area.scratch()?;
        for (root, views) in groups {
            let (base, origins) = (root.base, ssa.origins(root.base));
            if !(scratch.contains(&base) && root.tables == 0) && origins.iter().any(|origin| scratch.contains(origin)) {
                return refuse(area.line(base), "an array that lives only in the region is reached through a pointer");
            }
            for ((ty, displacement), sites) in views {
                arrays.add_view(facts, model, limits, control, scratch.contains(&base), (ty, displacement), &sites)?;
            }
        }
        Ok(arrays)
    }

    #[allow(clippy::too_many_arguments, reason = "each is the result of another step")]
    fn add_view(
        &mut self,
        facts: &Facts,
        model: &mut Model,
        limits: &mut Limits,
        control: &Control,
        scratch: bool,
        (ty, displacement): (Type, i128),
        sites: &[Site],
    ) -> Result<()> {
        let (area, id, size) = (facts.area, ArrayId(self.infos.len()), i128::from(ty.bytes()));
        let root @ Root { base, tables } = sites[0].address.root();
        let (line, allocated) =
            (area.line(sites[0].key.instruction), matches!(area.ssa.function[base].op, Op::Alloca { .. }));
        let shape = Shape::of(model, limits, sites, !allocated && tables == 0, area.candidate.is_c)?;
        let mut sizes = vec![None; tables];
        if let Some(stride) = shape.strides.first() {
            // The size of a global matters only where it bounds a subscript from data.
            let is_sized = allocated
                || shape.origin.terms().is_empty()
                    && displacement >= 0
                    && shape.subscripts.iter().any(|it| it.first().is_some_and(has_data));
            sizes.push(if tables == 0 && is_sized {
                rows(facts, model, control, base, &(stride * size))?
            } else {
                None
            });
        }
        for extent in &shape.extents {
            sizes.push(model.inputs.size(extent)?);
        }
        if scratch && sizes.iter().any(Option::is_none) {
            return refuse(line, format!("the size of `{}` is not affine in fixed values", model.inputs.hint(base)));
        }

        let origin = &(&shape.origin * size) + displacement;
        let own = self.bases.insert(base) && origin.terms().is_empty();
        let hint = model.inputs.hint(base);
        let name = match (scratch, own) {
            (true, _) => model.inputs.fresh(&hint),
            (false, true) => model.inputs.of(base, Type::Ptr)?.name,
            (false, false) => {
                let start = model.inputs.expression(
                    &(&origin + &Atom::Fixed(base, Type::Ptr).into()),
                    Type::Ptr,
                    &BTreeMap::new(),
                )?;
                model.inputs.define(&hint, Type::Ptr, Source::Computed(start)).name
            }
        };
        // Only a guard needs bounds that take parameters of their own.
        let exposed = tables > 0 || area.ssa.origins(base).iter().any(|&origin| area.ssa.accessors(origin).is_none());
        let mut bounded = true;
        for (site, formulas) in sites.iter().zip(&shape.subscripts) {
            let mut subscripts = Vec::new();
            for (formula, size) in site.address.lookups.iter().map(|lookup| &lookup.offset).chain(formulas).zip(&sizes)
            {
                let usage =
                    Usage { need: if size.is_none() { site.usage.need } else { Need::Slight }, ..site.usage.clone() };
                let subscript = Subscript::new(model, limits, formula, &usage, exposed && size.is_none())?;
                bounded &= size.is_some() || subscript.function.is_some() || subscript.bounds.is_some();
                subscripts.push(subscript);
            }
            self.cells.insert(site.key, (id, subscripts, site.usage.reach.clone()));
        }
        let mut info = ScopArrayInfo::new(&name, Kind::Array, ty, sizes);
        (info.live_out, info.tables) = (tables > 0 || !scratch && !area.is_dead(base), tables);
        info.storage = if scratch { Storage::Scratch { private: 0 } } else { Storage::Program };
        let is_bulk = |site: &Site| self.bulks.contains_key(&site.key.instruction);
        let declared = match area.ssa.function[base].op {
            Op::Alloca { element, .. } => element == ty,
            Op::External(Provenance::Global) => {
                area.candidate.is_c && tables == 0 && area.candidate.can_test_types && !sites.iter().all(is_bulk)
            }
            _ => false,
        };
        info.untyped = !scratch && !declared && size > 1 && sites.iter().any(is_bulk);
        self.infos.push(info);

        let footprint = |site: &Site| {
            let offset = &(&site.address.offset() * size) + displacement;
            Footprint { offset, bytes: size, reach: site.usage.reach.clone(), writes: site.key.writes }
        };
        let accesses = sites.iter().map(footprint).collect();
        self.views.push(View {
            root,
            sites: sites.to_vec(),
            accesses,
            written: sites.iter().any(|site| site.key.writes),
            bounded,
            line,
        });
        Ok(())
    }

    /// The array of a scalar, which is made when it is first asked for.
    pub fn scalar(&mut self, facts: &Facts, inputs: &mut Inputs, demand: &Demand, scalar: Scalar) -> Result<ArrayId> {
        let scalar = demand.webs.cell(scalar);
        if let Some(&id) = self.scalars.get(&scalar) {
            return Ok(id);
        }
        let (function, live) = (&facts.area.ssa.function, demand.outputs.contains_key(&scalar));
        let plain = |name: String, kind, ty: Option<Type>| {
            ScopArrayInfo::new(&name, kind, ty.unwrap_or(Type::Bool), Vec::new())
        };
        let (mut info, host) = match scalar {
            Scalar::Variable(variable) => {
                of_variable(facts, inputs, variable, live, demand.inherited.contains(&variable))?
            }
            Scalar::Flag(flag) => {
                let hint = if self.running.contains(&flag) { "running" } else { "taken" };
                (plain(inputs.fresh(hint), Kind::Value, None), None)
            }
            Scalar::Value(value) | Scalar::Incoming(value) => {
                let (suffix, kind) = match scalar {
                    Scalar::Incoming(_) => ("_phi", if live { Kind::ExitPhi } else { Kind::Phi }),
                    _ => ("", Kind::Value),
                };
                let info = plain(inputs.fresh(&(inputs.hint(value) + suffix)), kind, function[value].ty);
                let host = live.then(|| function[value].host.clone().unwrap_or(info.name.clone()));
                (info, host)
            }
        };
        info.live_out = live;
        // A temporary may have taken the variable's name, which must not be its base too.
        if let Some(host) = host.as_ref().filter(|&host| *host != info.name) {
            let is_namesake = |other: &&mut ScopArrayInfo| other.storage != Storage::Program && other.base == *host;
            self.infos.iter_mut().filter(is_namesake).for_each(|other| other.base = inputs.fresh(host));
        }
        match host {
            Some(host) => info.base = host,
            None => info.storage = Storage::Scratch { private: 0 },
        }
        self.infos.push(info);
        Ok(*self.scalars.entry(scalar).or_insert(ArrayId(self.infos.len() - 1)))
    }

    /// A new scalar that stands for nothing in the function.
    pub fn add_temporary(&mut self, name: String, ty: Type) -> ArrayId {
        let info = ScopArrayInfo::new(&name, Kind::Value, ty, Vec::new());
        self.infos.push(ScopArrayInfo { live_out: false, storage: Storage::Scratch { private: 0 }, ..info });
        ArrayId(self.infos.len() - 1)
    }

    /// The array of a flag or a variable, if any statement has needed it.
    pub fn find(&self, scalar: Scalar) -> Option<ArrayId> {
        self.scalars.get(&scalar).copied()
    }

    /// The arrays of the scalars that are not flags.
    pub fn values(&self) -> impl Iterator<Item = ArrayId> {
        self.scalars.iter().filter(|(scalar, _)| !matches!(scalar, Scalar::Flag(_))).map(|(_, &id)| id)
    }

    /// See [`Embedding::exits`](crate::scop::Embedding::exits).
    pub fn exits(&self) -> Vec<ArrayId> {
        self.running.iter().filter_map(|&flag| self.find(Scalar::Flag(flag))).collect()
    }

    /// See [`Extracted::results`](super::Extracted::results).
    pub fn results(&self, demand: &Demand) -> Vec<(ArrayId, ValueId)> {
        let result = |scalar: &Scalar| match scalar {
            Scalar::Value(value) | Scalar::Incoming(value) => Some((*self.scalars.get(scalar)?, *value)),
            _ => None,
        };
        demand.outputs.keys().filter_map(result).collect()
    }
}

/// A variable's array, and its base unless it is scratch.
fn of_variable(
    facts: &Facts,
    inputs: &mut Inputs,
    variable: VariableId,
    live: bool,
    inherited: bool,
) -> Result<(ScopArrayInfo, Option<String>)> {
    let (area, ssa) = (facts.area, facts.area.ssa);
    let (name, ty) = (&ssa.function[variable].name, ssa.function[variable].ty);
    let scalar = |name: String, kind| ScopArrayInfo::new(&name, kind, ty, Vec::new());
    match ssa.variables.home(variable) {
        Some(_) if !live && !inherited => Ok((scalar(inputs.fresh(name), Kind::Value), None)),
        Some(home) if !area.holds(home) && !area.declared.contains_key(&variable) => {
            let pointer = inputs.of(home, Type::Ptr)?.name;
            Ok((scalar(pointer.clone(), Kind::Array), Some(pointer)))
        }
        None if (area.candidate.visible)(Named::Variable(variable)) => {
            Ok((scalar(inputs.fresh(name), Kind::Value), Some(name.clone())))
        }
        None if !live && !inherited => Ok((scalar(inputs.fresh(name), Kind::Value), None)),
        _ => refuse(None, format!("`{name}` is declared in the region and used after it")),
    }
}

/// How many rows of this many bytes an `Alloca` or a global array has, at the most.
fn rows(facts: &Facts, model: &mut Model, control: &Control, base: ValueId, row: &Polynomial) -> Result<Option<PwAff>> {
    let ssa = facts.area.ssa;
    let (element, extents) = match (&ssa.function[base].op, ssa.function.global_sizes.get(&base)) {
        (Op::Alloca { element, extents }, _) => (element.bytes(), &extents[..]),
        (_, Some(&bytes)) => (bytes, &[][..]),
        _ => return Ok(None),
    };
    let reach = ssa.uses.block(base).and_then(|block| control.reaches.get(&block)).unwrap_or(&control.units[0].reach);
    let times = |bytes: Polynomial, &extent: &ValueId| &bytes * &facts.formula(extent, reach).unwrapped(Type::I64);
    let bytes = model.simplify(&extents.iter().fold(i128::from(element).into(), times), reach)?;
    let begun = |row: i128| (&bytes + (row - 1)).binary(BinaryOp::FloorDiv, &row.into());
    match bytes.divide_exactly(row).or_else(|| row.as_constant().map(begun)) {
        Some(rows) if is_fixed(&rows) => model.inputs.size(&rows),
        Some(rows) => {
            Ok(model.inputs.affine(&rows, reach.axes.len())?.map(|rows| reach.set.apply(&rows.to_map()).dim_max(0)))
        }
        None => Ok(None),
    }
}

impl Subscript {
    /// Unless it `needs_bounds`, it gets none that take parameters of their own.
    fn new(
        model: &mut Model,
        limits: &mut Limits,
        formula: &Polynomial,
        usage: &Usage,
        needs_bounds: bool,
    ) -> Result<Subscript> {
        let depth = usage.reach.axes.len();
        let mut subscript =
            Subscript { formula: formula.clone(), function: model.inputs.affine(formula, depth)?, bounds: None };
        let Some(ends) = (if subscript.function.is_none() { limits.of(model, formula, usage)? } else { None }) else {
            return Ok(subscript);
        };
        let mut values = Map::universe(&model.inputs.space.tuple(depth).to(&model.inputs.space.tuple(1)));
        for (end, bound) in ends.iter().enumerate() {
            let (least, greatest) = bound.range();
            let bound = match model.inputs.affine(bound, depth)? {
                Some(_) => Some(bound.clone()),
                None if greatest - least < MAX_TYPED_RANGE => Some([least, greatest][end].into()),
                None if needs_bounds => model.extremes(bound, &usage.reach)?.map(|extremes| extremes[end].clone()),
                None => None,
            };
            let gap =
                bound.map(|bound| &(&Polynomial::from(Atom::Iterator(depth)) - &bound) * if end == 0 { 1 } else { -1 });
            let Some(gap) = gap.map_or(Ok(None), |gap| model.inputs.affine(&gap, depth + 1))? else {
                return Ok(subscript);
            };
            values = values.intersect(&Map::from_domain(&gap.nonneg_set().coalesce()).move_dims(
                Dim::Out,
                0,
                Dim::In,
                depth,
                1,
            ));
        }
        subscript.bounds = Some(values);
        Ok(subscript)
    }
}
