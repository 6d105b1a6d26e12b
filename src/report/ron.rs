//! A region in the RON format, which reads back.

use super::relation::simplified;
use super::size;
use crate::codegen;
use crate::isl::{Dim, Id, Result, Set};
use crate::scop::{Kind, Names, Scop, ScopArrayInfo, Statement, identifier};

fn quoted(text: &str) -> String {
    ron::to_string(text).unwrap_or_default()
}

fn list(items: Vec<String>) -> String {
    format!("[{}]", items.join(", "))
}

/// `scop` as a serial region. A piecewise access becomes a conditional expression, or several accesses.
pub fn ron(scop: &Scop) -> Result<String> {
    let parameters = list(scop.parameters.iter().map(|parameter| quoted(&parameter.name)).collect());
    let (name, context) = (quoted(&scop.name), quoted(&scop.context.text()?));
    let mut text =
        format!("Scop(\n    name: {name},\n    parameters: {parameters},\n    context: {context},\n    arrays: [\n");
    let invariants =
        scop.invariants.iter().map(|input| ScopArrayInfo::new(&input.name, Kind::Value, input.ty, Vec::new()));
    for declared in scop.arrays.iter().cloned().chain(invariants) {
        text += &format!("        ({}),\n", array(&declared)?.join(", "));
    }
    text += "    ],\n    statements: [\n";
    let facts = scop.facts()?;
    let inputs = scop.parameters.iter().chain(&scop.invariants).map(|input| input.name.clone());
    let visible: Names = inputs.chain(scop.arrays.iter().map(|array| array.name.clone())).collect();
    for each in &scop.statements {
        let fields: String =
            statement(scop, each, &facts, &visible)?.iter().map(|field| format!("            {field},\n")).collect();
        text += &format!("        (\n{fields}        ),\n");
    }
    Ok(text + "    ],\n)\n")
}

/// The fields of an array's declaration.
fn array(array: &ScopArrayInfo) -> Result<Vec<String>> {
    let extent = |extent| size(extent).map(|size| if size.parse::<u64>().is_ok() { size } else { quoted(&size) });
    let sizes = list(array.sizes.iter().map(extent).collect::<Result<_>>()?);
    let mut fields = vec![format!("name: {}", quoted(&array.name)), format!("element: {:?}", array.element)];
    fields.extend((array.base != array.name).then(|| format!("base: {}", quoted(&array.base))));
    fields.extend(
        (array.kind != Kind::Array).then(|| format!("kind: {}", ron::to_string(&array.kind).unwrap_or_default())),
    );
    fields.extend((array.rank() > 0).then(|| format!("sizes: {sizes}")));
    fields.extend((!array.live_out && array.kind != Kind::Phi).then(|| "live_out: false".into()));
    Ok(fields)
}

/// The fields of a statement, whose iterators are renamed where they would hide one of the `visible` names.
fn statement(scop: &Scop, statement: &Statement, facts: &Set, visible: &Names) -> Result<[String; 3]> {
    let (mut domain, mut iterators) = (statement.domain.clone(), Vec::<String>::new());
    for wanted in statement.iterators() {
        let mut name = identifier(&wanted);
        while visible.contains(&name) || iterators.contains(&name) {
            name.push('_');
        }
        domain = domain.with_dim_id(Dim::Out, iterators.len(), &Id::new(&name));
        iterators.push(name);
    }
    let effect = match codegen::explicit_body(scop, statement, facts)? {
        Some(body) => format!("body: {}", quoted(&codegen::c::body(scop, &iterators, &body))),
        None => {
            let pieces = statement
                .accesses
                .iter()
                .flat_map(|access| access.pieces.iter().map(|piece| (access.kind, &piece.relation)));
            let access =
                |(kind, relation)| Ok(format!("{kind:?}({})", quoted(&simplified(statement, facts, relation).text()?)));
            format!("accesses: {}", list(pieces.map(access).collect::<Result<_>>()?))
        }
    };
    Ok([
        format!("domain: {}", quoted(&domain.text()?)),
        format!("schedule: {}", quoted(&statement.schedule.text()?)),
        effect,
    ])
}
