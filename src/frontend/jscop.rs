//! The reader of Polly's JSCoP files.
//!
//! The format calls every store a `write`, even one under a condition on data. Polly puts such a store in a statement
//! that stands for a whole non-affine subregion, and only that statement's name can give it away.

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::Error as _;
use serde_json::value::RawValue;

use super::InputError;
use super::error::{Spelled, at_column, line_starts};
use super::notation;
use crate::arith::Type;
use crate::isl::{self, Aff, Dim, Id, Map, PwAff, Set, Space};
use crate::scop::{
    self, AccessKind, ArrayId, Culprit, Embedding, Input, Invalid, Kind, Parts, Region, Remark, Scop, ScopArrayInfo,
};

const UNKNOWN_STORES: &str = "stores to arrays are taken as may-writes, because numbered statements do not show which \
    are conditional; export with `-polly-use-llvm-names`, from IR built with `-fno-discard-value-names`";

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct File<'a> {
    name: Text<'a>,
    context: Text<'a>,
    /// Older versions of Polly list none.
    arrays: Option<Vec<Array<'a>>>,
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

/// What the name of a statement says about the code behind it.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// All or part of a basic block, whose stores all happen.
    Block,
    /// A non-affine subregion, which may skip any of its stores.
    Subregion,
    /// Either of them.
    Unknown,
}

impl Shape {
    /// With `-polly-use-llvm-names`, a subregion is `Stmt_entry__TO__exit`, and only a block with no name gets a number.
    /// Without it, both are `Stmt` and a number. Further parts of a block add letters to that.
    fn of(name: &str, file_has_llvm_names: bool) -> Shape {
        match name.strip_prefix("Stmt").map(str::parse::<u64>) {
            _ if name.contains("__TO__") => Shape::Subregion,
            Some(Ok(_)) if !file_has_llvm_names => Shape::Unknown,
            _ => Shape::Block,
        }
    }
}

/// Reads one region as Polly exports it.
pub fn parse(text: &str) -> Result<Region, InputError> {
    Ok(parse_with_remarks(text)?.0)
}

/// [`parse`], with a remark if stores had to be taken as may-writes because the file does not tell.
pub fn parse_with_remarks(text: &str) -> Result<(Region, Vec<Remark>), InputError> {
    let file: File = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        let message = error.to_string();
        at_column(text, error.line(), error.column(), message.split(" at line ").next().unwrap_or_default())
    })?;
    let (declared, mut remarks) = (file.arrays.as_deref().unwrap_or_default(), Vec::new());
    let scop = build(&file, text, &mut remarks).map_err(|invalid| {
        let culprit = match invalid.culprit {
            Culprit::Parameters | Culprit::Context => &file.context,
            Culprit::Array(id) if id < declared.len() => &declared[id].name,
            Culprit::Domain(id) | Culprit::Access(id, _) => &file.statements[id].domain,
            Culprit::Schedule(id) => &file.statements[id].schedule,
            _ => &file.name,
        };
        InputError::at(text, culprit.0.span(text), invalid.cause)
    });
    Ok((Region { scop: scop??, embedding: Embedding::default(), lines: None }, remarks))
}

/// The inner error is one in an access, whose position in the file is not its position in the statement.
fn build(file: &File, text: &str, remarks: &mut Vec<Remark>) -> Result<Result<Scop, InputError>, Invalid> {
    // Older files write the context as a set of empty tuples, and name the tuple of a time.
    let context = notation::parse::<Set>(&file.context.0.value, "set", Culprit::Context)?.params();
    let space = context.space().params();
    let parameters: Vec<_> =
        (0..space.dim(Dim::Param)).filter_map(|position| space.dim_name(Dim::Param, position)).collect();
    let mut arrays: Vec<_> = file.arrays.iter().flatten().map(|array| declare(array, &space, &parameters)).collect();
    let mut ids: IndexMap<_, _> =
        arrays.iter().enumerate().map(|(id, array)| (array.name.clone(), ArrayId(id))).collect();
    let (lines, mut statements) = (line_starts(text), Vec::new());
    let has_llvm_names = file.statements.iter().any(|statement| statement.domain.0.value.contains(" Stmt_"))
        || ids.keys().any(|name| name.starts_with("MemRef_"));
    for (id, statement) in file.statements.iter().enumerate() {
        let domain: Set = notation::parse(&statement.domain.0.value, "set", Culprit::Domain(id))?;
        let schedule: Map = notation::parse(&statement.schedule.0.value, "map", Culprit::Schedule(id))?;
        let schedule =
            if schedule.tuple_name(Dim::Out).is_some() { schedule.without_tuple(Dim::Out) } else { schedule };
        let shape = Shape::of(&domain.tuple_name().unwrap_or_default(), has_llvm_names);
        let line = Some(statement.domain.0.line(text, &lines));
        let mut accesses = Vec::new();
        for Access { kind, relation: Text(spelled) } in &statement.accesses {
            let fault = |cause| Ok(Err(InputError::at(text, spelled.span(text), cause)));
            let relation: Map = match notation::parse(&spelled.value, "map", Culprit::Region) {
                Ok(relation) => relation,
                Err(invalid) => return fault(invalid.cause),
            };
            let (name, given) = (relation.tuple_name(Dim::Out).unwrap_or_default(), relation.dim(Dim::Out));
            if !ids.contains_key(&name) && !name.is_empty() && (given == 0 || file.arrays.is_none()) {
                ids.insert(name.clone(), ArrayId(arrays.len()));
                arrays.push(undeclared(&name, given));
            }
            let Some(&array) = ids.get(&name) else { return fault(super::unknown("array", &name, ids.keys())) };
            let rank = arrays[array.0].rank();
            if rank != given {
                return fault(format!("`{name}` has rank {rank}, but the access has {given} subscripts"));
            }
            let is_one_cell = || isl::attempt(notation::READING_BUDGET, || relation.is_function_on(&domain));
            let kind = match kind {
                Direction::Read => AccessKind::Read,
                _ if shape == Shape::Subregion || (rank > 0 && is_one_cell() != Ok(true)) => AccessKind::MayWrite,
                // A scalar is an SSA value, which is defined on every path to its uses.
                _ if shape == Shape::Unknown && rank > 0 => {
                    remarks.extend(remarks.is_empty().then(|| Remark::at(line, UNKNOWN_STORES.to_owned())));
                    AccessKind::MayWrite
                }
                _ => AccessKind::Write,
            };
            accesses.push(scop::Access::new(kind, array, relation));
        }
        // Scalars are read on entry to a statement and written on its exit, wherever they are listed.
        accesses.sort_by_key(|access| match arrays[access.pieces[0].array.0].kind {
            Kind::Array => 1,
            _ => 2 * u8::from(access.kind.writes()),
        });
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

/// A scalar or array of which the file gives neither type nor sizes.
fn undeclared(name: &str, rank: usize) -> ScopArrayInfo {
    let kind = match rank {
        0 if name.ends_with("__phi") => Kind::Phi,
        0 => Kind::Value,
        _ => Kind::Array,
    };
    ScopArrayInfo::new(name, kind, Type::F64, vec![None; rank])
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
