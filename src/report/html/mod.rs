//! The report as one self-contained page. All text from the input passes through `encode_text`.

mod picture;
mod sample;

use html_escape::encode_text;

use super::verdict::verdict;
use super::{Outcome, bytes};
use crate::isl::Result;
use crate::scop::{ArrayId, Remark, Scop, Statement};
use picture::Layout;
use sample::{Dependence, Dependences, Sample};

/// The page with a [`section`] for each region; `refusals` are about code that is in none.
pub fn page(sections: &[String], refusals: &[Remark]) -> String {
    let mut sections = sections.concat();
    if !refusals.is_empty() {
        sections += &format!("<section>\n<h2>Left alone</h2>\n{}</section>\n", list(refusals));
    } else if sections.is_empty() {
        sections += "<p>No region found.</p>\n";
    }
    format!(include_str!("page.html"), style = include_str!("style.css"), sections = sections)
}

/// One region of the file whose lines are `source`.
pub fn section(outcome: &Outcome, source: &[&str]) -> Result<String> {
    let maximal = outcome.maximal()?;
    let name = encode_text(&outcome.region.scop.name);
    let (first, last) = outcome.region.lines.unwrap_or((1, source.len() as u32));
    let numbered = (first..=last).zip(source.iter().skip(first.saturating_sub(1) as usize));
    let code: String =
        numbered.map(|(line, text)| format!("<span data-line=\"{line}\">{}</span>\n", encode_text(text))).collect();
    let part = |title: &str, content: String| match content.is_empty() {
        true => content,
        false => format!("<div>\n<h3>{title}</h3>\n{content}</div>\n"),
    };
    Ok(format!(
        "<section>\n<h2>{name} <small>lines {first} to {last}</small></h2>\n{}{}<div class=\"pair\">\n{}{}</div>\n{}</section>\n",
        part("Source", format!("<pre>{code}</pre>\n")),
        part("Dependences", pictures(&outcome.region.scop, &maximal)),
        part("Bytes", storage(outcome, &maximal)?),
        part("Loops", loops(outcome)?),
        part("Remarks", list(&outcome.remarks)),
    ))
}

fn pictures(scop: &Scop, maximal: &Scop) -> String {
    let sample = match Sample::new(scop, maximal) {
        Ok(sample) if !sample.instances.is_empty() => sample,
        Ok(_) => return "<p class=\"note\">Not drawn: nothing runs at small sizes.</p>\n".into(),
        Err(stop) => return format!("<p class=\"note\">Not drawn: {}.</p>\n", encode_text(&stop.to_string())),
    };
    let layout = Layout::new(scop, &sample.instances);
    let figure = |title: &str, dependences: &Dependences| {
        let unneeded = dependences.values().filter(|&&kind| kind == Dependence::False).count();
        let counts = format!("{} true, {unneeded} false", dependences.len() - unneeded);
        format!(
            "<figure>\n<figcaption>{title} <small>{counts}</small></figcaption>\n{}\n</figure>\n",
            layout.draw(dependences)
        )
    };
    let key = |(id, statement): (usize, &Statement)| {
        format!("<span><i style=\"background: {}\"></i>{}</span>", picture::colour(id), encode_text(&statement.name()))
    };
    let sizes = if sample.sizes.0.is_empty() { String::new() } else { format!(", with {}", sample.sizes) };
    format!(
        "<div class=\"pair\">\n{}{}</div>\n<p class=\"legend\">\
         <span><i class=\"true\"></i>true: a value flows</span><span><i class=\"false\"></i>false: a cell is reused</span>\
         {}<span class=\"note\">Up to {} iterations of each loop{}.</span></p>\n",
        figure("As written", &sample.before),
        figure("Expanded", &sample.after),
        scop.statements.iter().enumerate().map(key).collect::<String>(),
        sample.iterations,
        encode_text(&sizes),
    )
}

/// For each written array: its own bytes, and those of the arrays that stand in for it.
fn storage(outcome: &Outcome, maximal: &Scop) -> Result<String> {
    let (original, mut rows) = (&outcome.region.scop, Vec::new());
    let mut versions = vec![("maximal", added_bytes(outcome, maximal)?)];
    if outcome.is_optimized() {
        versions.push(("folded, per thread", added_bytes(outcome, &outcome.result)?));
    }
    for ((ArrayId(id), array), is_written) in original.arrays_by_id().zip(original.written()) {
        if is_written || versions.iter().any(|(_, bytes)| bytes[id].is_some()) {
            let new = versions.iter().map(|(_, bytes)| bytes[id].as_deref().map_or("in place".into(), code));
            rows.push([code(&array.name), code(&bytes([array])?)].into_iter().chain(new).collect());
        }
    }
    Ok(table(["array", "original"].into_iter().chain(versions.iter().map(|version| version.0)), rows))
}

/// For each array of the input, the bytes that `result` adds for it.
fn added_bytes(outcome: &Outcome, result: &Scop) -> Result<Vec<Option<String>>> {
    let mut by_home = vec![Vec::new(); result.arrays.len()];
    for array in outcome.added(result) {
        if let Some(home) = array.expands {
            by_home[home.0].push(array);
        }
    }
    by_home.into_iter().map(|arrays| (!arrays.is_empty()).then(|| bytes(arrays)).transpose()).collect()
}

fn loops(outcome: &Outcome) -> Result<String> {
    let (scop, mut rows) = (&outcome.region.scop, Vec::new());
    for (report, became) in outcome.loops() {
        let mut freedom = verdict(outcome, &report, became, &code)?;
        if let Some(rest) = freedom.strip_prefix("freed") {
            freedom = format!("<span class=\"freed\">freed</span>{rest}");
        }
        let (indent, first) = ("&emsp;".repeat(report.depth), scop.statements[report.statements[0]].name());
        let mut row =
            vec![format!("{indent}{} <small>at {}</small>", code(&report.name), encode_text(&first)), freedom];
        row.extend(outcome.is_optimized().then(|| encode_text(became).into_owned()));
        rows.push(row);
    }
    Ok(table(["loop", "after expansion"].into_iter().chain(outcome.is_optimized().then_some("became")), rows))
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", encode_text(text))
}

/// The cells are HTML. With no rows there is no table.
fn table<'a>(heads: impl Iterator<Item = &'a str>, rows: Vec<Vec<String>>) -> String {
    let heads: String = heads.map(|head| format!("<th>{head}</th>")).collect();
    let rows: String = rows.iter().map(|cells| format!("<tr><td>{}</td></tr>\n", cells.join("</td><td>"))).collect();
    if rows.is_empty() { rows } else { format!("<table>\n<tr>{heads}</tr>\n{rows}</table>\n") }
}

fn list(remarks: &[Remark]) -> String {
    let items: String =
        remarks.iter().map(|remark| format!("<li>{}</li>\n", encode_text(&remark.to_string()))).collect();
    if items.is_empty() { items } else { format!("<ul>\n{items}</ul>\n") }
}
