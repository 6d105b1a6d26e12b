//! Regions from isl's notation and C statements.

use std::fmt::Display;

use indexmap::IndexMap;

use super::accesses;
use super::c::{BodyScope, parse_body};
use super::notation::{READING_BUDGET, parse};
use crate::arith::Type;
use crate::isl::{self, Dim, Map, PwAff, Set, Space};
use crate::scop::{
    Access, AccessKind, ArrayId, Culprit, Input, Invalid, Kind, MAX_PARAMETERS, Parts, Scop, ScopArrayInfo, Statement,
    identifier,
};

/// Builds a region piece by piece. Sets and maps are anything that displays in isl's notation, where the
/// `[N] ->` prefix is optional: strings, or the objects of [`isl`](crate::isl).
#[derive(Clone, Debug)]
pub struct Builder {
    parts: Parts,
    arrays: IndexMap<String, ArrayId>,
    /// The parameters as isl's notation declares them, as in `[N, M] -> `.
    prefix: String,
}

impl Builder {
    /// A region with these parameters, which are `long`s.
    pub fn new(name: &str, parameters: &[impl AsRef<str>]) -> Result<Builder, Invalid> {
        let names: Vec<&str> = parameters.iter().map(AsRef::as_ref).collect();
        let invalid = |cause| Err(Invalid { culprit: Culprit::Parameters, cause });
        if names.len() > MAX_PARAMETERS {
            return invalid(format!("more than {MAX_PARAMETERS} parameters"));
        }
        if let Some(name) = names.iter().find(|&&name| identifier(name) != name) {
            return invalid(format!("{name:?} cannot name a parameter: use an identifier that is no keyword of isl"));
        }
        let parts = Parts {
            name: name.to_owned(),
            parameters: names.iter().map(|&name| Input { name: name.to_owned(), ty: Type::I64 }).collect(),
            invariants: Vec::new(),
            context: Set::universe(&Space::parameters(names.iter().copied())),
            arrays: Vec::new(),
            statements: Vec::new(),
        };
        Ok(Builder { parts, arrays: IndexMap::new(), prefix: format!("[{}] -> ", names.join(", ")) })
    }

    /// Restricts the parameters, as in `{ : N >= 1 }`.
    pub fn context(&mut self, context: impl Display) -> Result<(), Invalid> {
        let context: Set = parse(&self.prefixed(context), "set", Culprit::Context)?;
        if !context.space().is_params()? {
            return Err(Invalid {
                culprit: Culprit::Context,
                cause: "the context must look like `{ : N >= 1 }`".into(),
            });
        }
        self.parts.context = self.parts.context.intersect(&context);
        Ok(())
    }

    /// Adds a live array whose sizes are affine in the parameters. Its other fields can be set through the result.
    pub fn array(&mut self, name: &str, element: Type, sizes: &[&str]) -> Result<&mut ScopArrayInfo, Invalid> {
        let id = self.parts.arrays.len();
        let size = |size: &&str| match *size {
            "*" => Ok(None),
            _ => parse::<PwAff>(&self.prefixed(format_args!("{{ [({size})] }}")), "size", Culprit::Array(id)).map(Some),
        };
        let sizes = sizes.iter().map(size).collect::<Result<_, _>>()?;
        let array = self.scalar(name, Kind::Array, element);
        array.sizes = sizes;
        Ok(array)
    }

    /// Adds a scalar, which is live unless it is a PHI.
    pub fn scalar(&mut self, name: &str, kind: Kind, element: Type) -> &mut ScopArrayInfo {
        let id = self.parts.arrays.len();
        self.arrays.entry(name.to_owned()).or_insert(ArrayId(id));
        self.parts.arrays.push(ScopArrayInfo::new(name, kind, element, Vec::new()));
        &mut self.parts.arrays[id]
    }

    /// Adds a statement whose accesses follow from `body`, which is C. Parameter values for which an inner
    /// subscript would leave its row are taken out of the context.
    pub fn statement(
        &mut self,
        domain: impl Display,
        schedule: impl Display,
        body: &str,
    ) -> Result<&mut Statement, Invalid> {
        let id = self.parts.statements.len();
        let mut statement = self.bare_statement(domain, schedule)?;
        let invalid = |cause| Invalid { culprit: Culprit::Body(id), cause };
        let array = |name: &str| self.arrays.get(name).map(|&id| (id, &self.parts.arrays[id.0]));
        let scope = BodyScope {
            iterators: &statement.iterators(),
            inputs: &self.parts.parameters,
            array: &array,
            arrays: &self.parts.arrays,
        };
        let body = parse_body(body, &scope).map_err(invalid)?;
        let derive = |exact| {
            isl::attempt(READING_BUDGET, || {
                accesses::derive(body.clone(), &statement.domain, &self.parts.arrays, exact)
            })
        };
        let derived = derive(true).or_else(|_| derive(false)).map_err(|error| invalid(error.to_string()))?;
        let narrowed = isl::attempt(READING_BUDGET, || -> isl::Result<_> {
            if !statement.domain.is_bounded()? || derived.excluded.is_empty()? {
                return Ok(Some(self.parts.context.clone()));
            }
            let context = self.parts.context.subtract(&derived.excluded).coalesce();
            Ok((!context.is_empty()?).then_some(context))
        });
        self.parts.context = narrowed
            .map_err(|error| invalid(error.to_string()))?
            .ok_or_else(|| invalid("an inner subscript is out of bounds for all parameter values".into()))?;
        (statement.body, statement.accesses) = (Some(derived.body), derived.accesses);
        self.parts.statements.push(statement);
        Ok(&mut self.parts.statements[id])
    }

    /// Adds a statement that has accesses, in the order of execution, and no body.
    pub fn statement_with_accesses(
        &mut self,
        domain: impl Display,
        schedule: impl Display,
        accesses: &[(AccessKind, impl Display)],
    ) -> Result<&mut Statement, Invalid> {
        let id = self.parts.statements.len();
        let mut statement = self.bare_statement(domain, schedule)?;
        for (position, (kind, relation)) in accesses.iter().enumerate() {
            let culprit = Culprit::Access(id, position);
            let relation: Map = parse(&self.prefixed(relation), "map", culprit)?;
            let name = relation.tuple_name(Dim::Out).unwrap_or_default();
            let unknown = || Invalid { culprit, cause: super::unknown("array", &name, self.arrays.keys()) };
            statement.accesses.push(Access::new(*kind, *self.arrays.get(&name).ok_or_else(unknown)?, relation));
        }
        self.parts.statements.push(statement);
        Ok(&mut self.parts.statements[id])
    }

    /// Validates the region.
    pub fn finish(self) -> Result<Scop, Invalid> {
        Scop::new(self.parts)
    }

    /// The next statement, with neither accesses nor a body yet.
    fn bare_statement(&self, domain: impl Display, schedule: impl Display) -> Result<Statement, Invalid> {
        let id = self.parts.statements.len();
        let domain = parse(&self.prefixed(domain), "set", Culprit::Domain(id))?;
        Ok(Statement::new(domain, parse(&self.prefixed(schedule), "map", Culprit::Schedule(id))?, Vec::new()))
    }

    /// `text` with the region's parameters in front, unless it declares its own.
    fn prefixed(&self, text: impl Display) -> String {
        let text = text.to_string();
        if text.trim_start().starts_with('[') { text } else { format!("{}{text}", self.prefix) }
    }
}
