//! The reader of regions in RON.

use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::Deserialize;
use serde::de::Error as _;

use super::located::{Located, Locator};
use super::{Builder, InputError};
use crate::arith::Type;
use crate::scop::{AccessKind, Culprit, Embedding, Invalid, Kind, Region, Scop};

#[derive(Deserialize)]
#[serde(rename = "Scop", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
struct File<'a> {
    name: Text<'a>,
    #[serde(default)]
    parameters: Vec<Text<'a>>,
    context: Option<Text<'a>>,
    arrays: Vec<Array<'a>>,
    statements: Vec<Statement<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "'de: 'a"))]
struct Array<'a> {
    name: Text<'a>,
    element: Type,
    #[serde(default)]
    kind: Kind,
    #[serde(default)]
    sizes: Vec<Text<'a>>,
    base: Option<String>,
    live_out: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "'de: 'a"))]
struct Statement<'a> {
    domain: Text<'a>,
    schedule: Text<'a>,
    body: Option<Text<'a>>,
    accesses: Option<Vec<Access<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
enum Access<'a> {
    Read(Text<'a>),
    Write(Text<'a>),
    MayWrite(Text<'a>),
}

impl<'a> Access<'a> {
    fn parts(&self) -> (AccessKind, &Text<'a>) {
        match self {
            Access::Read(relation) => (AccessKind::Read, relation),
            Access::Write(relation) => (AccessKind::Write, relation),
            Access::MayWrite(relation) => (AccessKind::MayWrite, relation),
        }
    }
}

/// A string, or an integer as a string.
struct Text<'a>(Located<'a>);

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.trim();
        let value = raw.into_rust::<String>().or_else(|_| raw.into_rust::<i64>().map(|number| number.to_string()));
        Ok(Text(Located { value: value.map_err(|_| D::Error::custom("expected a string"))?, spelling: raw.get_ron() }))
    }
}

/// Reads a file that holds one region.
pub fn parse(text: &str) -> Result<Region, InputError> {
    match <[Region; 1]>::try_from(parse_all(text)?) {
        Ok([region]) => Ok(region),
        Err(_) => Err(InputError::on_line(text, 1, "expected one region")),
    }
}

/// Reads a file that holds one region or more, one after the other.
pub fn parse_all(text: &str) -> Result<Vec<Region>, InputError> {
    let syntax = |error: ron::error::SpannedError| {
        let cause = match &error.code {
            ron::Error::NoSuchStructField { expected, found, .. } => super::unknown("field", found, *expected),
            code => code.to_string(),
        };
        InputError::at_column(text, error.span.end.line, error.span.end.col, cause)
    };
    let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
    let mut reader =
        ron::Deserializer::from_str_with_options(text.trim_start_matches('\u{feff}'), &options).map_err(syntax)?;
    let (locator, mut regions) = (Locator::new(text), Vec::new());
    while regions.is_empty() || reader.end().is_err() {
        let file = File::deserialize(&mut reader).map_err(|error| syntax(reader.span_error(error)))?;
        let located = |invalid: Invalid| locator.error(&culprit(&file, invalid.culprit).0, invalid.cause);
        regions.push(Region {
            scop: build(&file, &locator).map_err(located)?,
            embedding: Embedding::default(),
            lines: None,
        });
    }
    Ok(regions)
}

fn build(file: &File, locator: &Locator) -> Result<Scop, Invalid> {
    fn values<'a>(texts: &'a [Text]) -> Vec<&'a str> {
        texts.iter().map(|text| text.0.value.as_str()).collect()
    }
    let mut builder = Builder::new(&file.name.0.value, &values(&file.parameters))?;
    if let Some(context) = &file.context {
        builder.context(&context.0.value)?;
    }
    for array in &file.arrays {
        let added = builder.array(&array.name.0.value, array.element, &values(&array.sizes))?;
        added.kind = array.kind;
        added.live_out = array.live_out.unwrap_or(array.kind != Kind::Phi);
        added.base = array.base.as_ref().unwrap_or(&added.name).clone();
    }
    for (id, statement) in file.statements.iter().enumerate() {
        let (domain, schedule) = (&statement.domain.0.value, &statement.schedule.0.value);
        let added = match (&statement.body, &statement.accesses) {
            (Some(body), None) => builder.statement(domain, schedule, &body.0.value)?,
            (None, Some(accesses)) => {
                let accesses: Vec<_> =
                    accesses.iter().map(Access::parts).map(|(kind, map)| (kind, &map.0.value)).collect();
                builder.statement_with_accesses(domain, schedule, &accesses)?
            }
            _ => {
                return Err(Invalid {
                    culprit: Culprit::Body(id),
                    cause: "a statement needs either `body` or `accesses`".into(),
                });
            }
        };
        added.line = Some(locator.line(&statement.domain.0));
    }
    builder.finish()
}

/// The string of the file that an error about `culprit` points at.
fn culprit<'a>(file: &'a File<'a>, culprit: Culprit) -> &'a Text<'a> {
    let body = |id: usize| file.statements[id].body.as_ref().unwrap_or(&file.statements[id].domain);
    match culprit {
        Culprit::Region => &file.name,
        Culprit::Parameters => file.parameters.first().unwrap_or(&file.name),
        Culprit::Context => file.context.as_ref().unwrap_or(&file.name),
        Culprit::Array(id) => &file.arrays[id].name,
        Culprit::Domain(id) => &file.statements[id].domain,
        Culprit::Schedule(id) => &file.statements[id].schedule,
        Culprit::Body(id) => body(id),
        Culprit::Access(id, position) => {
            file.statements[id].accesses.as_ref().map_or(body(id), |all| all[position].parts().1)
        }
    }
}
