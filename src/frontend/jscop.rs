//! The reader of Polly's JSCoP files.

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::Error as _;
use serde_json::value::RawValue;

use super::InputError;
use super::error::{Spelled, at_column, line_starts};
use super::notation;
use crate::arith::Type;
use crate::isl::{Aff, Dim, Id, Map, PwAff, Set, Space};
use crate::scop::{
    self, AccessKind, ArrayId, Culprit, Embedding, Input, Invalid, Kind, Parts, Region, Scop, ScopArrayInfo,
};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct File<'a> {
    name: Text<'a>,
    context: Text<'a>,
    #[serde(default)]
    arrays: Vec<Array<'a>>,
    statements: Vec<Statement<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Array<'a> {
    name: Text<'a>,
    sizes: Vec<serde_json::Value>,
    #[serde(rename = "type")]
    element: String,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Statement<'a> {
    domain: Text<'a>,
    schedule: Text<'a>,
    #[serde(default)]
    accesses: Vec<Access<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Access<'a> {
    kind: Direction,
    relation: Text<'a>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Read,
    Write,
}

struct Text<'a>(Spelled<'a>);

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spelling = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Text(Spelled {
            value: serde_json::from_str(spelling).map_err(|_| D::Error::custom("expected a string"))?,
            spelling,
        }))
    }
}

/// Reads one region as Polly exports it.
pub fn parse(text: &str) -> Result<Region, InputError> {
    let file: File = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        let message = error.to_string();
        at_column(text, error.line(), error.column(), message.split(" at line ").next().unwrap_or_default())
    })?;
    let scop = build(&file, text).map_err(|invalid| {
        let culprit = match invalid.culprit {
            Culprit::Parameters | Culprit::Context => &file.context,
            Culprit::Array(id) if id < file.arrays.len() => &file.arrays[id].name,
            Culprit::Domain(id) | Culprit::Access(id, _) => &file.statements[id].domain,
            Culprit::Schedule(id) => &file.statements[id].schedule,
            _ => &file.name,
        };
        InputError::at(text, culprit.0.span(text), invalid.cause)
    });
    Ok(Region { scop: scop??, embedding: Embedding::default(), lines: None })
}

/// The inner error is one in an access, whose position in the file is not its position in the statement.
fn build(file: &File, text: &str) -> Result<Result<Scop, InputError>, Invalid> {
    let context: Set = notation::parse(&file.context.0.value, "set", Culprit::Context)?;
    let space = context.space().params();
    let parameters: Vec<_> =
        (0..space.dim(Dim::Param)).filter_map(|position| space.dim_name(Dim::Param, position)).collect();
    let mut arrays: Vec<_> = file.arrays.iter().map(|array| declare(array, &space, &parameters)).collect();
    let mut ids: IndexMap<_, _> =
        arrays.iter().enumerate().map(|(id, array)| (array.name.clone(), ArrayId(id))).collect();
    let (lines, mut statements) = (line_starts(text), Vec::new());
    for (id, statement) in file.statements.iter().enumerate() {
        let domain: Set = notation::parse(&statement.domain.0.value, "set", Culprit::Domain(id))?;
        let schedule = notation::parse(&statement.schedule.0.value, "map", Culprit::Schedule(id))?;
        // Such a statement is a whole non-affine subregion, which may skip any of its stores.
        let branches = domain.tuple_name().is_some_and(|name| name.contains("__TO__"));
        let mut accesses = Vec::new();
        for Access { kind, relation: Text(spelled) } in &statement.accesses {
            let fault = |cause| Ok(Err(InputError::at(text, spelled.span(text), cause)));
            let relation: Map = match notation::parse(&spelled.value, "map", Culprit::Region) {
                Ok(relation) => relation,
                Err(invalid) => return fault(invalid.cause),
            };
            let name = relation.tuple_name(Dim::Out).unwrap_or_default();
            if !ids.contains_key(&name) && relation.dim(Dim::Out) == 0 && !name.is_empty() {
                // The file does not say what type a scalar has.
                let kind = if name.ends_with("__phi") { Kind::Phi } else { Kind::Value };
                ids.insert(name.clone(), ArrayId(arrays.len()));
                arrays.push(ScopArrayInfo::new(&name, kind, Type::F64, Vec::new()));
            }
            let Some(&array) = ids.get(&name) else { return fault(super::unknown("array", &name, ids.keys())) };
            let (rank, given) = (arrays[array.0].rank(), relation.dim(Dim::Out));
            if rank != given {
                return fault(format!("`{name}` has rank {rank}, but the access has {given} subscripts"));
            }
            let kind = match kind {
                Direction::Read => AccessKind::Read,
                _ if branches || (rank > 0 && !relation.is_function_on(&domain)?) => AccessKind::MayWrite,
                _ => AccessKind::Write,
            };
            accesses.push(scop::Access::new(kind, array, relation));
        }
        // Scalars are read on entry to a statement and written on its exit, wherever they are listed.
        accesses.sort_by_key(|access| match arrays[access.pieces[0].array.0].kind {
            Kind::Array => 1,
            _ => 2 * u8::from(access.kind.writes()),
        });
        let line = Some(statement.domain.0.line(text, &lines));
        statements.push(scop::Statement { line, ..scop::Statement::new(domain, schedule, accesses) });
    }
    let parameters = parameters.into_iter().map(|name| Input { name, ty: Type::I64 }).collect();
    Scop::new(Parts {
        name: file.name.0.value.clone(),
        parameters,
        invariants: Vec::new(),
        context,
        arrays,
        statements,
    })
    .map(Ok)
}

fn declare(array: &Array, space: &Space, parameters: &[String]) -> ScopArrayInfo {
    let element = match array.element.as_str() {
        "float" => Type::F32,
        "double" => Type::F64,
        "i1" => Type::Bool,
        "i8" => Type::I8,
        "i16" | "half" | "bfloat" => Type::I16,
        "i32" => Type::I32,
        "ptr" => Type::Ptr,
        _ => Type::I64,
    };
    let size = |size: &serde_json::Value| -> Option<PwAff> {
        let text = size.as_str().map_or_else(|| size.to_string(), str::to_owned);
        let value = match text.parse::<u64>() {
            Ok(number) => Aff::constant(space, number.into()),
            // A parameter, perhaps extended: `(zext i32 %n to i64)`.
            Err(_) => {
                let name = match text.split(' ').collect::<Vec<_>>()[..] {
                    [name] | ["(zext" | "(sext", _, name, "to", _] => name.strip_prefix('%')?,
                    _ => return None,
                };
                Aff::parameter(space, &Id::new(parameters.iter().find(|parameter| *parameter == name)?))
            }
        };
        Some(value.to_piecewise())
    };
    ScopArrayInfo::new(&array.name.0.value, Kind::Array, element, array.sizes.iter().map(size).collect())
}
