//! Text in isl's notation. isl's parser is slow, and the statements of a region repeat a few sets and maps under
//! different names, so each shape is parsed once.

use std::str::FromStr;

use indexmap::{IndexMap, IndexSet};

use crate::isl::{self, Dim, Id, Map, Set};
use crate::scop::{Culprit, Invalid, identifier};

/// The isl operations that one set, map or body may take to read.
pub(super) const READING_BUDGET: u64 = 1_000_000;

/// The shapes read so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Notation {
    sets: IndexMap<String, Set>,
    maps: IndexMap<String, Map>,
}

impl Notation {
    pub(super) fn set(&mut self, text: &str, culprit: Culprit) -> Result<Set, Invalid> {
        if let Some((shape, [Some(name)])) = unnamed(text)
            && let Some(set) = cached(&mut self.sets, shape)
        {
            return Ok(set.with_tuple(&Id::new(name)));
        }
        parse(text, "set", culprit)
    }

    pub(super) fn map(&mut self, text: &str, culprit: Culprit) -> Result<Map, Invalid> {
        if let Some((shape, [Some(from), to])) = unnamed(text) {
            let (shape, constants) = if to.is_none() { without_positions(shape) } else { (shape, Vec::new()) };
            if let Some(map) = cached(&mut self.maps, shape) {
                let map = constants
                    .into_iter()
                    .fold(map, |map, (dim, value)| map.insert_dims(Dim::Out, dim, 1).fix(Dim::Out, dim, value));
                let map = map.with_tuple(Dim::In, &Id::new(from));
                return Ok(to.map_or(map.clone(), |to| map.with_tuple(Dim::Out, &Id::new(to))));
            }
        }
        parse(text, "map", culprit)
    }
}

fn cached<T: Clone + FromStr<Err = isl::Error>>(cache: &mut IndexMap<String, T>, shape: String) -> Option<T> {
    if let Some(known) = cache.get(&shape) {
        return Some(known.clone());
    }
    let parsed: T = isl::attempt(READING_BUDGET, || shape.parse()).ok()?;
    cache.insert(shape, parsed.clone());
    Some(parsed)
}

/// The text without the names of its tuples, and those names, if it has just `N` tuples.
fn unnamed<const N: usize>(text: &str) -> Option<(String, [Option<&str>; N])> {
    let (parameters, body) = text.split_at(text.find('{')?);
    let (mut shape, mut names) = (parameters.to_owned(), Vec::new());
    for part in body.split_inclusive('[') {
        let Some(before) = part.strip_suffix('[') else {
            shape += part;
            break;
        };
        let rest = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let name = &before[rest.len()..];
        let opens = if names.is_empty() { rest.trim() == "{" } else { rest.split_once(']')?.1.trim() == "->" };
        if !opens || !(name.is_empty() || identifier(name) == name) {
            return None;
        }
        names.push(Some(name).filter(|name| !name.is_empty()));
        shape.extend([rest, "["]);
    }
    Some((shape, names.try_into().ok()?))
}

/// A schedule without the outputs that are plain integers, and those with their dimensions.
fn without_positions(shape: String) -> (String, Vec<(usize, i128)>) {
    let Some(((start, outputs), end)) =
        shape.rsplit_once(']').and_then(|(start, end)| Some((start.rsplit_once('[')?, end)))
    else {
        return (shape, Vec::new());
    };
    if outputs.contains('(') || outputs.split(',').any(|output| output.trim().is_empty()) {
        return (shape, Vec::new());
    }
    let position = |output: &str| output.trim().parse::<u32>().ok().filter(|_| !output.contains('+'));
    let constants =
        outputs.split(',').enumerate().filter_map(|(dim, output)| Some((dim, position(output)?.into()))).collect();
    let loops: Vec<_> = outputs.split(',').filter(|output| position(output).is_none()).collect();
    (format!("{start}[{}]{end}", loops.join(",")), constants)
}

/// Reads an isl object. isl says no more than "syntax error", so the commonest cause is found here.
pub(super) fn parse<T: FromStr<Err = isl::Error>>(text: &str, what: &str, culprit: Culprit) -> Result<T, Invalid> {
    isl::attempt(READING_BUDGET, || text.parse()).map_err(|error| {
        let words = |text| {
            str::split(text, |c: char| !c.is_alphanumeric() && c != '_')
                .map(|word| word.trim_start_matches(char::is_numeric))
        };
        let (declared, used) = text.split_once(if what == "size" { '{' } else { ':' }).unwrap_or((text, ""));
        let known: IndexSet<&str> = words(declared).collect();
        let stray = words(used).find(|&word| identifier(word) == word && !known.contains(word));
        let cause = match stray.filter(|_| !used.contains("exists") && error != isl::Error::Budget) {
            Some(word) => format!("`{word}` is neither an iterator nor a parameter"),
            None => format!("not an affine {what} in isl's notation: {error}"),
        };
        Invalid { culprit, cause }
    })
}
