//! The prover's slow and obvious twin: follows values through a region at one size, instance by instance.

use std::collections::{BTreeMap, BTreeSet};

use scop_expand::check::{CellAccess, Instance, Sizes, trace};
use scop_expand::scop::{AccessKind, ArrayId, Scop, Storage};

pub type Cell = (ArrayId, Vec<i64>);

/// An access of an instance: the statement's name, its coordinates, and the position of the access.
pub type Event = (String, Vec<i64>, usize);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Undefined,
    Initial(Cell),
    Write(Event),
}

/// For each read and each live cell, what it may see, oldest first.
pub struct Replay {
    /// One history for each cell that the read spans.
    pub reads: BTreeMap<Event, Vec<Vec<Source>>>,
    pub live: BTreeMap<Cell, Vec<Source>>,
}

pub fn sizes(scop: &Scop, values: &[i64]) -> Sizes {
    Sizes(scop.parameters.iter().zip(values).map(|(parameter, &value)| (parameter.name.clone(), value)).collect())
}

pub fn instances(scop: &Scop, sizes: &Sizes) -> Vec<Instance> {
    trace(scop, sizes, 1_000_000).unwrap()
}

/// The extents of an array.
pub fn extents(scop: &Scop, array: ArrayId, sizes: &Sizes) -> Vec<i64> {
    let at = sizes.to_set();
    let last = |dim| scop[array].cells(&at.space(), [dim]).intersect_params(&at).dim_max_value(dim).unwrap();
    let extent = |dim| last(dim).map_or(0, |last| last + 1);
    (0..scop[array].rank()).map(extent).collect()
}

/// Statements that `other` lacks are taken for copies.
pub fn replay(scop: &Scop, other: &Scop, instances: &[Instance]) -> Replay {
    let first = |cell: &Cell| match scop[cell.0].storage {
        Storage::Program => vec![Source::Initial(cell.clone())],
        Storage::Scratch { .. } => vec![Source::Undefined],
    };
    let names: Vec<_> = scop.statements.iter().map(|statement| statement.name()).collect();
    let shared: BTreeSet<_> = other.statements.iter().map(|statement| statement.name()).collect();
    let (mut memory, mut reads) = (BTreeMap::<Cell, Vec<Source>>::new(), BTreeMap::<_, Vec<_>>::new());
    for instance in instances {
        let name = &names[instance.statement];
        let mut copied = vec![Source::Undefined];
        for touch in &instance.touches {
            let event = (name.clone(), instance.coordinates.clone(), touch.access);
            let history = memory.entry((touch.array, touch.cell.clone())).or_insert_with_key(first);
            match (touch.kind, shared.contains(name)) {
                (AccessKind::Read, true) => reads.entry(event).or_default().push(history.clone()),
                (AccessKind::Read, false) => copied = history.clone(),
                (AccessKind::Write, true) => *history = vec![Source::Write(event)],
                (AccessKind::Write, false) => *history = copied.clone(),
                (AccessKind::MayWrite, _) => history.push(Source::Write(event)),
            }
        }
    }
    // Without a body, nothing says which of a read's new cells stands for which old one.
    if scop.statements.iter().any(|statement| statement.body.is_none()) {
        reads.values_mut().for_each(|histories| histories.sort());
    }
    memory.retain(|cell, history| scop[cell.0].live_out && *history != first(cell));
    Replay { reads, live: memory }
}

/// The cells that are touched and do not exist.
pub fn out_of_bounds(scop: &Scop, sizes: &Sizes, instances: &[Instance]) -> BTreeSet<Cell> {
    let extents: Vec<_> = scop.arrays_by_id().map(|(id, _)| extents(scop, id, sizes)).collect();
    let inside =
        |touch: &CellAccess| touch.cell.iter().zip(&extents[touch.array.0]).all(|(at, &end)| (0..end).contains(at));
    let touches = instances.iter().flat_map(|instance| &instance.touches);
    touches.filter(|touch| !inside(touch)).map(|touch| (touch.array, touch.cell.clone())).collect()
}

fn race(scop: &Scop, instances: &[Instance]) -> Option<String> {
    let mut users = BTreeMap::<Cell, Vec<(&Instance, bool)>>::new();
    for instance in instances {
        for touch in &instance.touches {
            users.entry((touch.array, touch.cell.clone())).or_default().push((instance, touch.kind.writes()));
        }
    }
    let unordered = |a: &Instance, b: &Instance| {
        let dim = a.time.iter().zip(&b.time).position(|(a, b)| a != b);
        dim.is_some_and(|dim| [a, b].iter().any(|each| scop.statements[each.statement].loops[dim].is_parallel()))
    };
    let racy = |users: &[(&Instance, bool)]| {
        users.iter().filter(|user| user.1).any(|writer| users.iter().any(|other| unordered(writer.0, other.0)))
    };
    users.iter().find(|(_, users)| racy(users)).map(|(cell, _)| format!("a race on {cell:?}"))
}

/// The number of reads that were compared, or how the versions differ at these sizes.
pub fn compare(original: &Scop, result: &Scop, sizes: &Sizes) -> Result<usize, String> {
    let (before, after) = (instances(original, sizes), instances(result, sizes));
    if let Some(cell) = out_of_bounds(result, sizes, &after).difference(&out_of_bounds(original, sizes, &before)).next()
    {
        return Err(format!("{cell:?} is out of bounds"));
    }
    race(result, &after).map_or(Ok(()), Err)?;
    let (expected, actual) = (replay(original, result, &before), replay(result, original, &after));
    if let Some((read, sources)) = expected.reads.iter().find(|(read, sources)| actual.reads.get(read) != Some(sources))
    {
        return Err(format!("{read:?} sees {:?}, not {sources:?}", actual.reads.get(read)));
    }
    match expected.live.keys().chain(actual.live.keys()).find(|cell| expected.live.get(cell) != actual.live.get(cell)) {
        Some(cell) => Err(format!("{cell:?} ends as {:?}, not {:?}", actual.live.get(cell), expected.live.get(cell))),
        None => Ok(expected.reads.len()),
    }
}
