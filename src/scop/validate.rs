//! What makes a region valid.

use indexmap::{IndexMap, IndexSet};

use super::{
    Access, AccessId, AccessKind, Body, Expr, Kind, Parts, Place, Scop, Statement, Step, Storage, is_identifier,
};
use crate::arith::Type;
use crate::isl::{self, Dim, Map, Space};

/// The most statements in one region.
pub const MAX_STATEMENTS: usize = 50_000;
/// The most parameters of one region.
pub const MAX_PARAMETERS: usize = 256;
/// The most dimensions of a domain, a schedule or an array.
pub const MAX_DIMENSIONS: usize = 64;

/// The part of a region that is at fault; numbers are positions in [`Parts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Culprit {
    Region,
    Parameters,
    Context,
    Array(usize),
    Domain(usize),
    Schedule(usize),
    Body(usize),
    Access(usize, usize),
}

/// Why a region cannot be constructed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Invalid {
    /// Where the fault is.
    pub culprit: Culprit,
    /// What it is.
    pub cause: String,
}

impl From<isl::Error> for Invalid {
    fn from(error: isl::Error) -> Invalid {
        Invalid { culprit: Culprit::Region, cause: error.to_string() }
    }
}

macro_rules! require {
    ($holds:expr, $culprit:expr, $($cause:tt)*) => {
        if !$holds {
            return Err(Invalid { culprit: $culprit, cause: format!($($cause)*) });
        }
    };
}

/// Validates everything but the times.
pub(super) fn parts(parts: &Parts) -> Result<(), Invalid> {
    require!(parts.statements.len() <= MAX_STATEMENTS, Culprit::Region, "more than {MAX_STATEMENTS} statements");
    require!(parts.parameters.len() <= MAX_PARAMETERS, Culprit::Parameters, "more than {MAX_PARAMETERS} parameters");
    let mut inputs = IndexMap::new();
    for input in parts.parameters.iter().chain(&parts.invariants) {
        let name = input.name.as_str();
        require!(is_identifier(name), Culprit::Parameters, "the name {name:?} is not an identifier");
        require!(inputs.insert(name, input.ty).is_none(), Culprit::Parameters, "`{name}` is declared twice");
    }
    for input in &parts.parameters {
        require!(!input.ty.is_float(), Culprit::Parameters, "the parameter `{}` is not an integer", input.name);
    }
    let rules = Rules { parts, inputs };
    require!(parts.context.space().is_params()?, Culprit::Context, "the context must look like `{{ : N >= 1 }}`");
    rules.parameters(&parts.context.space(), Culprit::Context)?;
    require!(!parts.context.is_empty()?, Culprit::Context, "the context holds for no parameter values");
    rules.arrays()?;
    let mut names = IndexSet::new();
    for (id, statement) in parts.statements.iter().enumerate() {
        let name = statement.name();
        require!(is_identifier(&name), Culprit::Domain(id), "the domain needs a named tuple, as in `{{ S[i] : ... }}`");
        require!(names.insert(name.clone()), Culprit::Domain(id), "two statements are named `{name}`");
        rules.statement(id, statement)?;
    }
    Ok(())
}

/// Validates that no two instances share a time.
pub(super) fn times(scop: &Scop) -> Result<(), Invalid> {
    let timed = |id: usize| {
        let statement = &scop.statements[id];
        statement.schedule.intersect_domain(&statement.domain).intersect_params(&scop.context)
    };
    // Statements that differ in a constant dimension cannot meet: compare only within the same constants.
    let mut groups = vec![((0..scop.statements.len()).collect::<Vec<_>>(), 0)];
    while let Some((group, dim)) = groups.pop() {
        if group.len() > 1 && dim < scop.statements[0].depth() {
            let mut parts = IndexMap::<Option<i64>, Vec<usize>>::new();
            for &id in &group {
                parts.entry(scop.statements[id].schedule.plain_fixed_value(Dim::Out, dim)?).or_default().push(id);
            }
            match parts.contains_key(&None) {
                true => groups.push((group, dim + 1)),
                false => groups.extend(parts.into_values().rev().map(|part| (part, dim + 1))),
            }
            continue;
        }
        for (position, &id) in group.iter().enumerate() {
            let (statement, culprit) = (&scop.statements[id], Culprit::Schedule(id));
            let distinct = statement.schedule.reverse().plain_is_single_valued()? || timed(id).is_injective()?;
            require!(distinct, culprit, "two instances of `{}` run at the same time", statement.name());
            for &other in &group[..position] {
                let apart = timed(id).range().is_disjoint(&timed(other).range())?;
                let (name, other) = (statement.name(), scop.statements[other].name());
                require!(apart, culprit, "two instances, of `{other}` and `{name}`, run at the same time");
            }
        }
    }
    Ok(())
}

struct Rules<'a> {
    parts: &'a Parts,
    inputs: IndexMap<&'a str, Type>,
}

impl Rules<'_> {
    fn parameters(&self, space: &Space, culprit: Culprit) -> Result<(), Invalid> {
        for position in 0..space.dim(Dim::Param) {
            let name = space.dim_name(Dim::Param, position).unwrap_or_default();
            let known = self.inputs.get_index_of(name.as_str()).is_some_and(|at| at < self.parts.parameters.len());
            require!(known, culprit, "`{name}` is not among the region's parameters");
        }
        Ok(())
    }

    fn arrays(&self) -> Result<(), Invalid> {
        let (mut names, mut identities) = (IndexSet::new(), IndexSet::new());
        for (id, array) in self.parts.arrays.iter().enumerate() {
            let (culprit, name) = (Culprit::Array(id), &array.name);
            require!(is_identifier(name), culprit, "the name {name:?} is not an identifier");
            require!(names.insert(name), culprit, "two arrays are named `{name}`");
            require!(identities.insert((&array.base, array.kind)), culprit, "`{name}` repeats a base and kind");
            require!(array.rank() <= MAX_DIMENSIONS, culprit, "more than {MAX_DIMENSIONS} dimensions");
            require!(array.tables <= array.rank(), culprit, "`{name}` has more tables than subscripts");
            require!(array.kind == Kind::Array || array.rank() == 0, culprit, "the scalar `{name}` has sizes");
            require!(array.kind != Kind::Phi || !array.live_out, culprit, "a PHI is never live after the region");
            require!(array.kind != Kind::ExitPhi || array.live_out, culprit, "an ExitPHI is always live");
            require!(array.storage == Storage::Program || !array.live_out, culprit, "scratch storage is never live");
            require!(array.expands.is_none_or(|origin| origin.0 < id), culprit, "`{name}` expands no earlier array");
            for size in array.sizes.iter().flatten() {
                require!(size.domain_space().is_params()?, culprit, "a size may mention only parameters");
                self.parameters(&size.domain_space(), culprit)?;
                let negative = array.storage == Storage::Program && size.as_constant()?.is_some_and(|size| size < 0);
                require!(!negative, culprit, "`{name}` has a negative size");
            }
        }
        Ok(())
    }

    fn statement(&self, id: usize, statement: &Statement) -> Result<(), Invalid> {
        let (domain, schedule, name) = (&statement.domain, &statement.schedule, statement.name());
        let (of_domain, of_schedule) = (Culprit::Domain(id), Culprit::Schedule(id));
        require!(domain.dim(Dim::Out) <= MAX_DIMENSIONS, of_domain, "more than {MAX_DIMENSIONS} dimensions");
        require!(statement.depth() <= 2 * MAX_DIMENSIONS, of_schedule, "more than {} dimensions", 2 * MAX_DIMENSIONS);
        self.parameters(&domain.space(), of_domain)?;
        require!(domain.is_bounded()?, of_domain, "the domain of `{name}` is unbounded");
        self.starts_at(statement, schedule, of_schedule)?;
        let unnamed = schedule.space().range().has_equal_tuples(&schedule.space().tuple(statement.depth()))?;
        require!(unnamed, of_schedule, "a time must be an unnamed, flat tuple");
        let timed = schedule.domain();
        require!(timed.plain_is_universe()? || domain.is_subset(&timed)?, of_schedule, "an instance has no time");
        require!(schedule.is_function_on(domain)?, of_schedule, "an instance of `{name}` has several times");
        for (position, access) in statement.accesses.iter().enumerate() {
            self.access(statement, access, Culprit::Access(id, position))?;
        }
        match &statement.body {
            Some(body) => self.body(statement, body).map_err(|cause| Invalid { culprit: Culprit::Body(id), cause }),
            None => Ok(()),
        }
    }

    fn access(&self, statement: &Statement, access: &Access, culprit: Culprit) -> Result<(), Invalid> {
        let domain = &statement.domain;
        let exact = access.kind == AccessKind::Write || statement.body.is_some();
        let lone = access.pieces.len() == 1 && access.kind != AccessKind::Write;
        require!(
            access.dynamic.is_empty() || lone,
            culprit,
            "a data-dependent access must read or may-write one array"
        );
        for (index, piece) in access.pieces.iter().enumerate() {
            require!(piece.array.0 < self.parts.arrays.len(), culprit, "unknown array");
            let (array, relation) = (&self.parts.arrays[piece.array.0], &piece.relation);
            self.starts_at(statement, relation, culprit)?;
            let (name, rank, given) = (&array.name, array.rank(), relation.dim(Dim::Out));
            require!(relation.tuple_name(Dim::Out).as_ref() == Some(name), culprit, "expected a cell of `{name}`");
            require!(given == rank, culprit, "`{name}` has rank {rank}, but the access has {given} subscripts");
            let ordered = access.dynamic.is_sorted_by(|a, b| a < b) && access.dynamic.iter().all(|&dim| dim < rank);
            require!(ordered, culprit, "the data-dependent dimensions must be those of `{name}`, in order");
            let fixed = access.fixed(piece);
            require!(
                !exact || fixed.is_function_on(domain)?,
                culprit,
                "one instance accesses several cells; use MayWrite"
            );
            for earlier in &access.pieces[..index] {
                let apart = earlier.relation.domain().intersect(domain).is_disjoint(&relation.domain())?;
                require!(
                    (apart || !exact) && earlier.array != piece.array,
                    culprit,
                    "two pieces of one access overlap"
                );
            }
        }
        Ok(())
    }

    /// Validates that `map` is from the instances of `statement`.
    fn starts_at(&self, statement: &Statement, map: &Map, culprit: Culprit) -> Result<(), Invalid> {
        self.parameters(&map.space(), culprit)?;
        let matches = map.space().domain().has_equal_tuples(&statement.domain.space())?;
        require!(
            matches,
            culprit,
            "the map must start at `{}[{}]`",
            statement.name(),
            statement.iterators().join(", ")
        );
        Ok(())
    }

    fn body(&self, statement: &Statement, body: &Body<AccessId>) -> Result<(), String> {
        let mut uses = vec![0; statement.accesses.len()];
        let mut fits = |place: &Place<AccessId>, ty: Type, writes: bool| {
            statement.accesses.get(place.target.0).is_some_and(|access| {
                uses[place.target.0] += 1;
                access.kind.writes() == writes
                    && access.dynamic.len() == place.subscripts.len()
                    && place.subscripts.iter().all(|subscript| !subscript.ty().is_float())
                    && access.pieces.iter().all(|piece| self.parts.arrays[piece.array.0].element == ty)
            })
        };
        let local = |id: usize| body.locals.get(id).map(|local| local.ty);
        let mut fault = body.locals.iter().find(|local| !is_identifier(&local.name)).map(|local| format!("{local:?}"));
        body.visit_steps(&mut |step| {
            let sound = match step {
                Step::Assign(id, value) => local(*id) == Some(value.ty()),
                Step::Store(place, value) => fits(place, value.ty(), true),
                Step::If(condition, ..) => condition.ty() == Type::Bool,
                Step::While(..) => false,
            };
            fault = fault.take().or_else(|| (!sound).then(|| format!("{step:?}")));
        });
        body.visit_exprs(&mut |expr| {
            let sound = match expr {
                Expr::Constant(_) | Expr::Unary(..) | Expr::Convert(..) => true,
                Expr::Iterator(position) => *position < statement.domain.dim(Dim::Out),
                Expr::Input(name, ty) => self.inputs.get(name.as_str()) == Some(ty),
                Expr::Local(id, ty) => local(*id) == Some(*ty),
                Expr::Load(place, ty) => fits(place, *ty, false),
                Expr::Binary(_, left, right) => left.ty() == right.ty(),
                Expr::Select(operands) => operands[0].ty() == Type::Bool && operands[1].ty() == operands[2].ty(),
                Expr::Call(function, arguments) => {
                    arguments.len() == function.arity()
                        && arguments.iter().all(|a| a.ty().is_float() && a.ty() == expr.ty())
                }
                Expr::Offset(pointer, bytes) => (pointer.ty(), bytes.ty()) == (Type::Ptr, Type::I64),
                Expr::Deref(..) => false,
            };
            fault = fault.take().or_else(|| (!sound).then(|| format!("{expr:?}")));
        });
        match fault {
            Some(fault) => Err(format!("ill-typed in `{}`: {fault}", statement.name())),
            None if uses.iter().any(|&count| count != 1) => Err("the body must mention each access once".into()),
            None => Ok(()),
        }
    }
}
