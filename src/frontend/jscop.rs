//! The reader of Polly's JSCoP files.
//!
//! The format calls every store a `write`, even one under a condition on data. Polly puts such a store in a statement
//! that stands for a whole non-affine subregion, and only that statement's name can give it away.

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::Error as _;
use serde_json::value::RawValue;

use super::InputError;
use super::located::{Located, Locator};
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

struct Text<'a>(Located<'a>);

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spelling = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Text(Located {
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
        InputError::at_column(text, error.line(), error.column(), message.split(" at line ").next().unwrap_or_default())
    })?;
    let mut reader = Reader::new(&file, text)?;
    let statements = (0..file.statements.len()).map(|id| reader.statement(id)).collect::<Result<_, _>>()?;
    let Reader { locator, context, parameters, arrays, remark, .. } = reader;
    let parameters = parameters.into_iter().map(|name| Input { name, ty: Type::I64 }).collect();
    let parts =
        Parts { name: file.name.0.value.clone(), parameters, invariants: Vec::new(), context, arrays, statements };
    let scop = Scop::new(parts).map_err(|invalid| file.error(&locator, invalid))?;
    Ok((Region { scop, embedding: Embedding::default(), lines: None }, Vec::from_iter(remark)))
}

impl File<'_> {
    /// Points at the string that is to blame. Accesses are reordered, so their statement stands in for them.
    fn error(&self, locator: &Locator, invalid: Invalid) -> InputError {
        let declared = self.arrays.as_deref().unwrap_or_default();
        let culprit = match invalid.culprit {
            Culprit::Parameters | Culprit::Context => &self.context,
            Culprit::Array(id) if id < declared.len() => &declared[id].name,
            Culprit::Domain(id) | Culprit::Access(id, _) => &self.statements[id].domain,
            Culprit::Schedule(id) => &self.statements[id].schedule,
            _ => &self.name,
        };
        locator.error(&culprit.0, invalid.cause)
    }
}

/// Translates the statements of a file, and collects the arrays and scalars that they access.
struct Reader<'a> {
    file: &'a File<'a>,
    locator: Locator<'a>,
    context: Set,
    parameters: Vec<String>,
    arrays: Vec<ScopArrayInfo>,
    ids: IndexMap<String, ArrayId>,
    has_llvm_names: bool,
    /// The remark on the first store that had to be taken as a may-write.
    remark: Option<Remark>,
}

impl<'a> Reader<'a> {
    fn new(file: &'a File, text: &'a str) -> Result<Reader<'a>, InputError> {
        let locator = Locator::new(text);
        let context = notation::parse::<Set>(&file.context.0.value, "set", Culprit::Context);
        // Older files write the context as a set of empty tuples.
        let context = context.map_err(|invalid| file.error(&locator, invalid))?.params();
        let space = context.space().params();
        let parameters: Vec<_> =
            (0..space.dim(Dim::Param)).filter_map(|position| space.dim_name(Dim::Param, position)).collect();
        let arrays: Vec<_> = file.arrays.iter().flatten().map(|array| declare(array, &space, &parameters)).collect();
        let ids = arrays.iter().enumerate().map(|(id, array)| (array.name.clone(), ArrayId(id))).collect();
        let has_llvm_names = file.statements.iter().any(|statement| statement.domain.0.value.contains(" Stmt_"))
            || arrays.iter().any(|array| array.name.starts_with("MemRef_"));
        Ok(Reader { file, locator, context, parameters, arrays, ids, has_llvm_names, remark: None })
    }

    fn statement(&mut self, id: usize) -> Result<scop::Statement, InputError> {
        let statement = &self.file.statements[id];
        let error = |invalid| self.file.error(&self.locator, invalid);
        let domain: Set = notation::parse(&statement.domain.0.value, "set", Culprit::Domain(id)).map_err(error)?;
        let schedule: Map =
            notation::parse(&statement.schedule.0.value, "map", Culprit::Schedule(id)).map_err(error)?;
        // Older files give the range of a schedule a name.
        let schedule =
            if schedule.tuple_name(Dim::Out).is_some() { schedule.without_tuple(Dim::Out) } else { schedule };
        let line = Some(self.locator.line(&statement.domain.0));
        let mut accesses = Vec::new();
        for access in &statement.accesses {
            let read = self.access(access, &domain, line);
            accesses.push(read.map_err(|cause| self.locator.error(&access.relation.0, cause))?);
        }
        // Scalars are read on entry to a statement and written on its exit, wherever they are listed.
        accesses.sort_by_key(|access| match self.arrays[access.pieces[0].array.0].kind {
            Kind::Array => 1,
            _ if access.kind.writes() => 2,
            _ => 0,
        });
        Ok(scop::Statement { line, ..scop::Statement::new(domain, schedule, accesses) })
    }

    /// One access of the statement that has this domain and line. The error is the cause.
    fn access(&mut self, access: &Access, domain: &Set, line: Option<u32>) -> Result<scop::Access, String> {
        let relation: Map =
            notation::parse(&access.relation.0.value, "map", Culprit::Region).map_err(|invalid| invalid.cause)?;
        let (array, rank) = (self.array(&relation)?, relation.dim(Dim::Out));
        let shape = Shape::of(&domain.tuple_name().unwrap_or_default(), self.has_llvm_names);
        let is_one_cell = || isl::attempt(notation::READING_BUDGET, || relation.is_function_on(domain));
        let kind = match access.kind {
            Direction::Read => AccessKind::Read,
            _ if shape == Shape::Subregion || (rank > 0 && is_one_cell() != Ok(true)) => AccessKind::MayWrite,
            // A scalar is an SSA value, which is defined on every path to its uses.
            _ if shape == Shape::Unknown && rank > 0 => {
                self.remark.get_or_insert_with(|| Remark::at(line, UNKNOWN_STORES));
                AccessKind::MayWrite
            }
            _ => AccessKind::Write,
        };
        Ok(scop::Access::new(kind, array, relation))
    }

    /// The array that a relation accesses. Files list no scalars and older ones list nothing, so those are added here.
    fn array(&mut self, relation: &Map) -> Result<ArrayId, String> {
        let (name, given) = (relation.tuple_name(Dim::Out).unwrap_or_default(), relation.dim(Dim::Out));
        if !self.ids.contains_key(&name) && !name.is_empty() && (given == 0 || self.file.arrays.is_none()) {
            self.ids.insert(name.clone(), ArrayId(self.arrays.len()));
            self.arrays.push(undeclared(&name, given));
        }
        let id = *self.ids.get(&name).ok_or_else(|| super::unknown("array", &name, self.ids.keys()))?;
        match self.arrays[id.0].rank() {
            rank if rank == given => Ok(id),
            rank => Err(format!("`{name}` has rank {rank}, but the access has {given} subscripts")),
        }
    }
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

/// An array that the file lists. A size that is neither a number nor a parameter is left unknown.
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
