//! Instances and their dependences in SVG. Time runs as text does: each row is one iteration of an outer loop.

use std::ops::Range;

use html_escape::encode_text;

use super::sample::{Dependence, Dependences};
use crate::check::Instance;
use crate::scop::Scop;

/// A longer row is split at the next loop.
const MAX_ROW: usize = 24;
const COLUMN_WIDTH: f64 = 32.0;
const ROW_HEIGHT: f64 = 58.0;
const RADIUS: f64 = 7.0;
/// The width of one character of a row's label.
const CHARACTER: f64 = 6.8;

/// The colour of a statement. Steps of the golden angle keep neighbours apart.
pub(super) fn colour(statement: usize) -> String {
    format!("hsl({} 55% 62%)", (40 + 137 * statement) % 360)
}

/// Where each instance is drawn.
pub(super) struct Layout<'a> {
    scop: &'a Scop,
    instances: &'a [Instance],
    labels: Vec<String>,
    centres: Vec<(f64, f64)>,
}

impl<'a> Layout<'a> {
    pub fn new(scop: &'a Scop, instances: &'a [Instance]) -> Self {
        let mut rows = Vec::new();
        split(instances, 0..instances.len(), 0, false, &mut rows);
        let labels: Vec<_> = rows.iter().map(|row| label(scop, &instances[row.clone()])).collect();
        let left = CHARACTER * labels.iter().map(String::len).max().unwrap_or(0) as f64 + COLUMN_WIDTH;
        let centre = |row: usize, column: usize| (left + COLUMN_WIDTH * column as f64, ROW_HEIGHT * (row as f64 + 0.7));
        let centres = rows.iter().enumerate().flat_map(|(y, row)| (0..row.len()).map(move |x| centre(y, x))).collect();
        Layout { scop, instances, labels, centres }
    }

    pub fn draw(&self, dependences: &Dependences) -> String {
        let width = self.centres.iter().map(|centre| centre.0).fold(0.0, f64::max) + COLUMN_WIDTH;
        let height = ROW_HEIGHT * (self.labels.len() as f64 + 0.2);
        let mut svg = format!(r#"<svg viewBox="0 0 {width:.0} {height:.0}" width="{:.0}" role="img">"#, 1.25 * width);
        for (row, label) in self.labels.iter().enumerate() {
            let y = ROW_HEIGHT * (row as f64 + 0.7) + 4.0;
            svg += &format!(r#"<text x="4" y="{y:.0}">{}</text>"#, encode_text(label));
        }
        for (&(from, to), &kind) in dependences {
            svg += &arrow(self.centres[from], self.centres[to], kind);
        }
        for (instance, (x, y)) in self.instances.iter().zip(&self.centres) {
            let name = self.scop.statements[instance.statement].name();
            let (fill, name, at) = (colour(instance.statement), encode_text(&name), &instance.coordinates);
            svg += &format!(
                r#"<circle cx="{x:.0}" cy="{y:.0}" r="{RADIUS}" fill="{fill}"><title>{name}{at:?}</title></circle>"#
            );
        }
        svg + "</svg>"
    }
}

/// Splits `range`, whose times agree before `dim`, at the outermost loop and at any that is too long for a row.
fn split(instances: &[Instance], range: Range<usize>, dim: usize, in_loop: bool, rows: &mut Vec<Range<usize>>) {
    if range.len() == 1 || (in_loop && range.len() <= MAX_ROW) {
        return rows.push(range);
    }
    let parts: Vec<_> = instances[range.clone()].chunk_by(|a, b| a.time[dim] == b.time[dim]).collect();
    let recurs = |a: &Instance| parts[1..].iter().copied().flatten().any(|b| a.statement == b.statement);
    let is_loop = parts.first().is_some_and(|first| first.iter().any(recurs));
    if parts.len() == range.len() && (1..=MAX_ROW).contains(&range.len()) {
        return rows.push(range);
    }
    let mut start = range.start;
    for part in parts {
        split(instances, start..start + part.len(), dim + 1, in_loop || is_loop, rows);
        start += part.len();
    }
}

/// The leading iterators that have one value in the whole row.
fn label(scop: &Scop, row: &[Instance]) -> String {
    let iterators = scop.statements[row[0].statement].iterators();
    let fixed = iterators.iter().zip(&row[0].coordinates).enumerate();
    let shared =
        fixed.take_while(|(dim, (_, value))| row.iter().all(|other| other.coordinates.get(*dim) == Some(value)));
    shared.map(|(_, (name, value))| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

/// In a row, true dependences arch above and false ones below. Between rows they bend to opposite sides.
fn arrow(from: (f64, f64), to: (f64, f64), kind: Dependence) -> String {
    let (class, side) = if kind == Dependence::True { ("true", 1.0) } else { ("false", -1.0) };
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    let length = dx.hypot(dy);
    let bend = match dy == 0.0 {
        true => (0.45 * (length - COLUMN_WIDTH)).min(0.9 * ROW_HEIGHT),
        false => (0.14 * length).min(0.4 * ROW_HEIGHT),
    };
    let control = (from.0 + dx / 2.0 + side * bend * dy / length, from.1 + dy / 2.0 - side * bend * dx / length);
    let on_rim = |centre: (f64, f64)| {
        let (dx, dy) = (control.0 - centre.0, control.1 - centre.1);
        let scale = (RADIUS + 1.5) / dx.hypot(dy);
        format!("{:.1} {:.1}", centre.0 + dx * scale, centre.1 + dy * scale)
    };
    format!(r#"<path class="{class}" d="M{}Q{:.1} {:.1} {}"/>"#, on_rim(from), control.0, control.1, on_rim(to))
}
