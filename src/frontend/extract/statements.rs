//! Units as statements, with domains, schedules and access relations.

use std::rc::Rc;

use indexmap::IndexMap;

use super::arrays::{Arrays, Subscript};
use super::assume::Model;
use super::body::{Builder, Draft, Reference, Steps};
use super::control::{Control, Item, Unit};
use super::coverage::{self, Occurrence};
use super::demand::Demand;
use super::inputs::Inputs;
use super::operation::zero;
use super::outputs::Scalar;
use super::reach::Reach;
use super::tidy::tidy;
use super::{Facts, Result, liveness, refuse, totals};
use crate::arith::Type;
use crate::isl::{Aff, Dim, Id, Map, MultiAff, Set};
use crate::scop::{
    Access, AccessId, AccessKind, ArrayId, Body, Expr, Input, Parts, Place, ScopArrayInfo, Statement, Step, identifier,
};

/// A statement for each unit that has an effect and an instance.
pub(super) fn build(
    facts: &Facts,
    model: &mut Model,
    control: &Control,
    demand: &Demand,
    arrays: &mut Arrays,
) -> Result<Vec<Statement>> {
    let mut sketches = Vec::new();
    for (id, unit) in control.units.iter().enumerate() {
        let bulk = if let [Item::Instruction(value)] = unit.items[..] { arrays.bulks.get(&value) } else { None };
        let reach = bulk.unwrap_or(&unit.reach).clone();
        let inputs = &mut model.inputs;
        let builder =
            Builder { facts, inputs, control, demand, arrays, unit: id, reach: reach.clone(), draft: Draft::default() };
        let (body, references) = builder.build()?;
        let kept = references.iter().any(|reference| reference.writes) && !reach.set.is_empty()?;
        sketches.push(kept.then_some(Sketch { reach, body, references }));
    }
    if sketches.iter().all(Option::is_none) {
        return refuse(None, "it has no effect");
    }
    liveness::end_lives(facts.area, model, control, arrays, &mut sketches)?;
    let inputs = &mut model.inputs;
    liveness::start_lives(facts.area, inputs, control, arrays, &mut sketches);
    totals::make_partial(facts.area.candidate.semantics, inputs, control, arrays, &mut sketches);
    show_exits(control, arrays, &mut sketches);

    let (mut statements, mut places, mut previous) = (Vec::new(), Vec::new(), [].as_slice());
    let mut occurrences = vec![Vec::new(); arrays.infos.len()];
    for (unit, sketch) in control.units.iter().zip(sketches) {
        let Some(Sketch { reach, body, references }) = sketch else { continue };
        // The places in each loop, counted without the units that are left out.
        let shared = unit.path.iter().zip(previous).take_while(|(a, b)| a == b).count();
        places.truncate(shared + 1);
        places.get_mut(shared).into_iter().for_each(|place| *place += 1);
        places.resize(reach.axes.len() + 1, 0);
        previous = &unit.path;

        let name = match (unit.line, unit.items.first()) {
            (_, Some(Item::Results)) => inputs.fresh("Sexit"),
            (line, _) => inputs.fresh(&format!("S{}", line.map_or(statements.len(), |line| line as usize))),
        };
        let domain = domain(inputs, &reach, &name);
        let (body, references) = tidy(body, &references, facts.area.candidate.semantics.sets_errno);
        for (access, reference) in references.iter().enumerate() {
            let (statement, reach) = (statements.len(), reference.reach.clone());
            occurrences[reference.array.0].push(Occurrence { statement, access, reach, path: &unit.path });
        }
        let accesses = references
            .into_iter()
            .map(|reference| access(reference, &reach, &domain, &arrays.infos[reference.array.0]));
        let statement =
            Statement::new(domain.clone(), schedule(&domain, &reach, &places), accesses.collect::<Result<_>>()?);
        statements.push(Statement { body: Some(body), line: unit.line, ..statement });
    }
    for (occurrences, _) in occurrences.iter().zip(&arrays.infos).filter(|(_, info)| !info.live_out) {
        coverage::strengthen(facts.area, model, &mut statements, occurrences)?;
    }
    Ok(statements)
}

/// A statement before it has its relations.
pub(super) struct Sketch {
    pub reach: Rc<Reach>,
    pub body: Body<AccessId>,
    pub references: Vec<Reference>,
}

impl Sketch {
    /// What certainly sets these scalars to 0, for a unit that has nothing else to do.
    pub fn zeroing(unit: &Unit, arrays: &Arrays, scalars: &[ArrayId]) -> Sketch {
        Sketch::writing(unit, arrays, unit.reach.clone(), scalars, &[], |stores| stores)
    }

    /// A sketch that counts as writing one cell of each target in `reach`. It stores 0, and `wrap` may put those stores
    /// under a condition.
    pub fn writing(
        unit: &Unit,
        arrays: &Arrays,
        reach: Rc<Reach>,
        targets: &[ArrayId],
        cell: &[Subscript],
        wrap: fn(Steps) -> Steps,
    ) -> Sketch {
        let references = targets.iter().map(|&id| Reference::apart(id, cell.to_vec(), &reach, true, true)).collect();
        let store = |(access, id): (usize, &ArrayId)| {
            Step::Store(Place { target: AccessId(access), subscripts: Vec::new() }, zero(arrays.infos[id.0].element))
        };
        Sketch::guarded(unit, arrays, reach, wrap(targets.iter().enumerate().map(store).collect()), references)
    }

    /// Steps that need no locals, under the guard of `unit`.
    pub fn guarded(
        unit: &Unit,
        arrays: &Arrays,
        reach: Rc<Reach>,
        mut steps: Steps,
        mut references: Vec<Reference>,
    ) -> Sketch {
        if let Some(flag) = unit.guard.and_then(|flag| arrays.find(Scalar::Flag(flag))) {
            let place = Place { target: AccessId(references.len()), subscripts: Vec::new() };
            references.push(Reference::apart(flag, Vec::new(), &reach, false, true));
            steps = vec![Step::If(Expr::Load(place, Type::Bool), steps, Vec::new())];
        }
        Sketch { reach, body: Body { locals: Vec::new(), steps }, references }
    }
}

/// Makes sure that each loop that ends on data starts with a statement that its own flag guards.
fn show_exits(control: &Control, arrays: &Arrays, sketches: &mut [Option<Sketch>]) {
    for (&id, opening) in control.openings.iter().filter(|(_, opening)| opening.ends_on_data) {
        let unit = &control.units[opening.unit];
        let inside =
            control.units.iter().zip(&*sketches).skip(opening.unit).take_while(|(unit, _)| unit.reach.is_in(id));
        let first = inside.into_iter().find_map(|(unit, sketch)| Some((unit.guard, sketch.as_ref()?.reach.axes.len())));
        if first.is_some_and(|first| first != (unit.guard, unit.reach.axes.len())) {
            sketches[opening.unit] = Some(Sketch::zeroing(unit, arrays, &[]));
        }
    }
}

fn domain(inputs: &Inputs, reach: &Reach, name: &str) -> Set {
    let (mut domain, mut names) =
        (reach.set.coalesce().align_params(&inputs.space).with_tuple(&Id::new(name)), Vec::new());
    for (position, axis) in reach.axes.iter().enumerate() {
        let mut name = identifier(&axis.name);
        while names.contains(&name) || inputs.parameters.contains_key(&name) {
            name.push('_');
        }
        domain = domain.with_dim_id(Dim::Out, position, &Id::new(&name));
        names.push(name);
    }
    domain
}

fn schedule(domain: &Set, reach: &Reach, places: &[i128]) -> Map {
    let (space, mut times) = (domain.space(), Vec::new());
    for (position, &place) in places.iter().enumerate() {
        times.push(Aff::constant(&space, place));
        times.extend(reach.axes.get(position).map(|axis| Aff::variable(&space, position).scale(axis.step.signum())));
    }
    MultiAff::of(&space, &times).to_map()
}

fn access(reference: &Reference, reach: &Reach, domain: &Set, array: &ScopArrayInfo) -> Result<Access> {
    let (space, mut dynamic) = (domain.space(), Vec::new());
    let unnamed = space.tuple(reach.axes.len());
    let mut relation = Map::universe(&unnamed.to(&space.tuple(0)));
    for (dim, Subscript { function, bounds, .. }) in reference.subscripts.iter().enumerate() {
        let subscript = match function {
            Some(function) if function.piece_count() > 1 => function.gist(&reference.reach.set).coalesce().to_map(),
            Some(function) => function.to_map(),
            None => {
                dynamic.push(dim);
                bounds.clone().unwrap_or_else(|| Map::universe(&unnamed.to(&space.tuple(1))))
            }
        };
        relation = if dim == 0 { subscript } else { relation.flat_range_product(&subscript) };
    }
    if !reference.reach.set.plain_is_equal(&reach.set)? {
        relation = relation.intersect_domain(&reference.reach.set.gist(&reach.set));
    }
    relation = relation.align_params(&space).with_tuple(Dim::Out, &Id::new(&array.name));
    if !dynamic.is_empty() {
        relation = relation.intersect_range(&array.cells(&space, dynamic.iter().copied()));
    }
    relation = relation.with_tuple(Dim::In, &Id::new(&domain.tuple_name().unwrap_or_default()));
    for position in 0..reach.axes.len() {
        let name = domain.dim_name(Dim::Out, position).unwrap_or_default();
        relation = relation.with_dim_id(Dim::In, position, &Id::new(&name));
    }
    let kind = match (reference.writes, reference.certain) {
        (false, _) => AccessKind::Read,
        (true, true) => AccessKind::Write,
        (true, false) => AccessKind::MayWrite,
    };
    Ok(Access { dynamic, ..Access::new(kind, reference.array, relation) })
}

/// The whole model, over one list of parameters.
pub(super) fn parts(
    name: &str,
    model: &mut Model,
    mut arrays: Vec<ScopArrayInfo>,
    mut statements: Vec<Statement>,
) -> Parts {
    let context = model.assumptions();
    let (space, known) = (model.inputs.space.clone(), &model.inputs.parameters);
    let mut invariants = IndexMap::new();
    for statement in &mut statements {
        statement.body.iter().for_each(|body| {
            body.visit_exprs(&mut |value| {
                if let Expr::Input(name, ty) = value
                    && !known.contains_key(name)
                {
                    invariants.insert(name.clone(), *ty);
                }
            });
        });
        if statement.domain.dim(Dim::Param) < known.len() {
            statement.domain = statement.domain.align_params(&space);
            statement.schedule = statement.schedule.align_params(&space);
            let pieces = statement.accesses.iter_mut().flat_map(|access| &mut access.pieces);
            pieces.for_each(|piece| piece.relation = piece.relation.align_params(&space));
        }
    }
    arrays.iter_mut().flat_map(|array| &mut array.sizes).flatten().for_each(|size| *size = size.align_params(&space));
    Parts {
        name: name.to_owned(),
        parameters: known.iter().map(|(name, (ty, _))| Input { name: name.clone(), ty: *ty }).collect(),
        invariants: invariants.into_iter().map(|(name, ty)| Input { name, ty }).collect(),
        context,
        arrays,
        statements,
    }
}
