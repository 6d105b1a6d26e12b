//! Where the old value of a scalar is dead, so that a write under a condition need not keep it.
//!
//! To dataflow analysis a write that may not happen hides nothing, so in `if (x[i] > 0) { t = f(i); y[i] = t; }` the
//! read seems to see `t` from any earlier iteration. Two things prevent that. A guarded write counts as certain if the
//! scalar is dead on every path around it, since nobody could tell if it stored garbage there. And where a
//! conditional write remains, an iteration that starts with the scalar dead first sets it to 0.
//!
//! In `for (k = 0; k < m; k++) { v = …; if (…) break; }` the value of `v` from before survives only if `m` is 0. Where
//! that alone keeps `v` alive between the iterations of an outer loop, the guard tests that the body runs.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Result;
use super::area::Area;
use super::arrays::{Arrays, Subscript};
use super::assume::{Assume, Model};
use super::body::{Point, Reference};
use super::control::{Control, Item};
use super::inputs::Inputs;
use super::reach::Axis;
use super::statements::Sketch;
use crate::isl::{Aff, Map};
use crate::scop::{ArrayId, Expr, Step};
use crate::ssa::{Atom, BlockId, Op};

/// Marks the writes that count as certain, and fills the openings of loops. There is a sketch for each unit.
pub(super) fn end_lives(
    area: &Area,
    model: &mut Model,
    control: &Control,
    arrays: &Arrays,
    sketches: &mut [Option<Sketch>],
) -> Result<()> {
    let mut references: BTreeMap<ArrayId, Vec<(usize, &mut Reference)>> =
        arrays.values().map(|id| (id, Vec::new())).collect();
    for (unit, sketch) in sketches.iter_mut().enumerate() {
        for reference in sketch.iter_mut().flat_map(|sketch| &mut sketch.references) {
            if let Some(own) = references.get_mut(&reference.array) {
                own.push((unit, reference));
            }
        }
    }
    let mut zeroed = BTreeMap::<usize, Vec<ArrayId>>::new();
    for (array, mut references) in references {
        let is_doubtful = |reference: &Reference| reference.writes && !reference.certain;
        if !references.iter().any(|(_, reference)| is_doubtful(reference)) {
            continue;
        }
        references.sort_by_key(|(unit, reference)| (*unit, !reference.first));
        let (all, live_out) = (|| references.iter().map(|(_, reference)| &**reference), arrays.infos[array.0].live_out);
        let life = shortest_life(model, control, |entered| Life::new(area, control, all(), live_out, entered))?;
        for (_, reference) in references.iter_mut().filter(|(_, reference)| is_doubtful(reference)) {
            reference.certain = reference.with.is_some_and(|block| !life.passes(block));
        }
        let loops: BTreeSet<_> = references
            .iter()
            .filter(|(_, reference)| is_doubtful(reference))
            .filter_map(|(_, reference)| area.ssa.loops.innermost(reference.point?.0))
            .collect();
        let opening = |innermost| {
            let around =
                area.ssa.loops.around(area.ssa.loops[innermost].header).filter_map(|id| control.openings.get(&id));
            let is_certain = |unit: usize| control.units[unit].guard.is_none();
            around.filter(|opening| !opening.ends_on_data).find(|opening| {
                !life.entering.contains(&opening.block) && (is_certain(opening.unit) || !life.passes(opening.block))
            })
        };
        for unit in loops.into_iter().filter_map(opening).map(|opening| opening.unit).collect::<BTreeSet<_>>() {
            let first = references.get(references.partition_point(|&(own, _)| own < unit));
            let is_set_anyway = |reference: &Reference| {
                reference.writes
                    && reference.certain
                    && reference.reach.axes.len() == control.units[unit].reach.axes.len()
                    && reference.reach.set.plain_is_equal(&control.units[unit].reach.set) == Ok(true)
            };
            if !first.is_some_and(|(_, reference)| is_set_anyway(reference)) {
                zeroed.entry(unit).or_default().push(array);
            }
        }
    }
    for (unit, scalars) in zeroed {
        sketches[unit] = Some(Sketch::zeroing(&control.units[unit], arrays, &scalars));
    }
    Ok(())
}

/// The life of a scalar, on the assumption that the bodies of loops run if that ends it where an iteration starts.
/// `life` is given the headers of the loops whose bodies do.
fn shortest_life<'a>(
    model: &mut Model,
    control: &Control,
    life: impl Fn(&BTreeSet<BlockId>) -> Life<'a>,
) -> Result<Life<'a>> {
    let plain = life(&BTreeSet::new());
    if plain.outlived.is_empty() {
        return Ok(plain);
    }
    let hoped = life(&plain.outlived);
    let mut openings = control.openings.values().filter(|opening| !opening.ends_on_data).map(|opening| &opening.block);
    if !openings.any(|block| plain.entering.contains(block) && !hoped.entering.contains(block)) {
        return Ok(plain);
    }
    let mut entered = BTreeSet::new();
    for header in hoped.outlived {
        let start = &control.starts[&header];
        entered.extend(model.exclude(&start.empty, &start.all, Assume::IfOrdinary)?.then_some(header));
    }
    Ok(life(&entered))
}

/// Makes the declaration of an array inside a loop count as a write of all its cells, if other writes leave doubt.
/// The store is under a condition that never holds, so it costs nothing.
pub(super) fn start_lives(
    area: &Area,
    inputs: &Inputs,
    control: &Control,
    arrays: &Arrays,
    sketches: &mut [Option<Sketch>],
) {
    let references = sketches.iter().flatten().flat_map(|sketch| &sketch.references);
    let doubtful: BTreeSet<_> = references
        .filter(|reference| reference.writes && !reference.certain)
        .map(|reference| reference.array)
        .collect();
    let views = arrays.views.iter().enumerate().filter(|&(id, _)| doubtful.contains(&ArrayId(id)));
    let mut waiting: BTreeMap<_, _> = views.map(|(id, view)| (view.root.base, ArrayId(id))).collect();
    for (unit, sketch) in control.units.iter().zip(sketches).filter(|(unit, _)| !unit.reach.axes.is_empty()) {
        let [Item::Instruction(value)] = unit.items[..] else { continue };
        let base = match area.ssa.function[value].op {
            Op::Alloca { .. } => value,
            Op::Lifetime(pointer) => pointer,
            _ => continue,
        };
        let Some(id) = waiting.remove(&base) else { continue };
        let (info, depth) = (&arrays.infos[id.0], unit.reach.axes.len());
        let cells = info.cells(&inputs.space, 0..info.rank()).without_tuple();
        let set = Map::between(&unit.reach.set, &cells).wrap().flatten();
        let subscript = |dim| {
            let function = Some(Aff::variable(&set.space(), dim).to_piecewise());
            Subscript { formula: Atom::Iterator(dim).into(), function, bounds: None }
        };
        let dims = depth..depth + info.rank();
        let cell: Vec<_> = dims.clone().map(subscript).collect();
        let reach = unit.reach.deeper(set, dims.map(|dim| Axis::counter(None, dim)).collect());
        let never = |stores| vec![Step::If(Expr::Constant(false.into()), stores, Vec::new())];
        *sketch = Some(Sketch::writing(unit, arrays, reach, &[id], &cell, never));
    }
}

/// Where one scalar is live.
struct Life<'a> {
    area: &'a Area<'a>,
    /// The blocks at whose start it is.
    entering: BTreeSet<BlockId>,
    /// The headers with a [`Start`](super::loops::Start) on whose way out of the loop it is.
    outlived: BTreeSet<BlockId>,
    /// For each edge on which it is, the positions of the blocks that are skipped while control waits there, and the
    /// edge's branch if that is affine.
    detours: Vec<(Range<usize>, Option<BlockId>)>,
}

impl<'a> Life<'a> {
    /// `references` are the scalar's, in the order of execution within each block and edge. The loops with the headers
    /// `entered` pass their first test.
    fn new<'t>(
        area: &'a Area<'a>,
        control: &Control,
        references: impl Iterator<Item = &'t Reference>,
        live_out: bool,
        entered: &BTreeSet<BlockId>,
    ) -> Life<'a> {
        let (ssa, mut written) = (area.ssa, BTreeSet::<Point>::new());
        let mut work = Vec::new();
        for (reference, point) in references.filter_map(|reference| Some((reference, reference.point?))) {
            // A block that several branches lead to has several copies in its unit.
            let is_repeated = control.deciders.get(&point.0).is_some_and(|deciders| deciders.len() > 1);
            match reference.writes {
                true => drop(written.insert(point)),
                false => work.extend((is_repeated || !written.contains(&point)).then_some(point)),
            }
        }
        let (mut life, mut edges) =
            (Life { area, entering: BTreeSet::new(), outlived: BTreeSet::new(), detours: Vec::new() }, BTreeSet::new());
        let mut enter = |block: BlockId, only_again: bool, work: &mut Vec<Point>| {
            let counts =
                |&&from: &&BlockId| area.branches_from(from) && (!only_again || ssa.dominators.dominates(block, from));
            for &from in ssa.graph.predecessors(block).iter().filter(counts) {
                edges.insert((from, block));
                work.extend(Some((from, Some(block))).filter(|edge| !written.contains(edge)));
            }
        };
        if live_out {
            enter(area.candidate.exit, false, &mut work);
        }
        let mut read_on_edges = Vec::new();
        while let Some((block, target)) = work.pop() {
            read_on_edges.extend(target.map(|target| (block, target)));
            let is_hidden = target.is_some() && written.contains(&(block, None));
            if is_hidden || !area.contains(block) {
                continue;
            }
            let leaves = |target| ssa.loops.headed_by(block).is_some_and(|id| !ssa.loops.contains(id, target));
            let outlives = control.starts.contains_key(&block) && target.is_some_and(leaves);
            let is_new = outlives && life.outlived.insert(block);
            match outlives && entered.contains(&block) {
                true if is_new => enter(block, true, &mut work),
                false if life.entering.insert(block) => enter(block, false, &mut work),
                _ => {}
            }
        }
        edges.extend(read_on_edges);
        let detour =
            |(from, to): (BlockId, BlockId)| (skipped(area, control, from, to), control.affine.get(&from).copied());
        life.detours = edges.into_iter().map(detour).filter(|(blocks, _)| !blocks.is_empty()).collect();
        life
    }

    /// Whether the scalar may be live on a path that skips `block`, in an iteration in which that might run.
    fn passes(&self, block: BlockId) -> bool {
        let ssa = self.area.ssa;
        let excludes = |branch: BlockId| ssa.dominators.dominates(branch, block);
        self.detours
            .iter()
            .any(|(blocks, affine)| blocks.contains(&ssa.loops.position(block)) && !affine.is_some_and(excludes))
    }
}

/// The positions of the blocks whose turn comes after control has left `from`, and before it gets to `to`.
fn skipped(area: &Area, control: &Control, from: BlockId, to: BlockId) -> Range<usize> {
    let loops = &area.ssa.loops;
    // After a departure, the remaining iterations of the loops that it leaves are skipped as well.
    let left = loops.around(from).take_while(|&id| !loops.contains(id, to)).last();
    let start = match left.filter(|_| !control.affine.contains(&from)) {
        Some(id) => loops.position(loops[id].header),
        None => loops.position(from) + 1,
    };
    let end = match loops.headed_by(to).filter(|&id| loops.contains(id, from)) {
        _ if to == area.candidate.exit => usize::MAX,
        Some(id) => loops.position(to) + loops.blocks(id).len(),
        None => loops.position(to),
    };
    start..end
}
