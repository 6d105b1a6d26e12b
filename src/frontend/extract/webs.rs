//! One cell for each web of phis, as when leaving SSA form.
//!
//! A sum that LLVM carries through three rotated loops has six phis. Two cells become one if no point needs
//! different values in them; the copies between them then vanish, and the sum is one scalar again.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::area::Area;
use super::control::Control;
use super::demand::{Demand, Supply};
use super::outputs::Scalar;
use crate::arith::Constant;
use crate::ssa::{BlockId, Op, ValueId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Constant(Constant),
    Value(ValueId),
}

/// What a cell must hold, and when. In a block, phis are defined at time 0 and instruction `k` at `k + 2`; a unit
/// that starts with that instruction reads at `k + 1`. The edges are written after the last.
#[derive(Default)]
struct LiveRange(BTreeMap<BlockId, Vec<(Range<usize>, Content)>>);

impl LiveRange {
    fn clashes(&self, other: &LiveRange) -> bool {
        let (few, many) = if self.0.len() <= other.0.len() { (self, other) } else { (other, self) };
        few.0.iter().filter_map(|(block, own)| Some((own, many.0.get(block)?))).any(|(own, others)| {
            own.iter().any(|(a, x)| others.iter().any(|(b, y)| x != y && a.start < b.end && b.start < a.end))
        })
    }
}

#[derive(Default)]
pub(super) struct Webs {
    /// For each member of a web, the phi that names its cell.
    cells: BTreeMap<Scalar, Scalar>,
    /// The phis and predecessors for which the cell already has the right value.
    pub idle: BTreeSet<(ValueId, BlockId)>,
}

impl Webs {
    pub fn new(area: &Area, control: &Control, demand: &Demand) -> Webs {
        let ssa = area.ssa;
        let member = |value: ValueId| {
            let cell = if matches!(ssa.function[value].op, Op::Phi(_)) {
                Scalar::Incoming(value)
            } else {
                Scalar::Value(value)
            };
            Some(cell).filter(|cell| demand.cells.contains(cell) && !demand.outputs.contains_key(cell))
        };
        let passed = |phi, from| area.incoming(phi).iter().find(|edge| edge.0 == from).map(|edge| edge.1);
        let edges = demand.feeds.keys().filter_map(|&(phi, from)| Some((member(phi)?, phi, from, passed(phi, from)?)));
        let mut edges: Vec<Edge> =
            edges.map(|(cell, phi, from, value)| Edge { cell, phi, from, value, source: member(value) }).collect();
        edges.sort_by_key(|edge| std::cmp::Reverse(ssa.loops.around(edge.from).count()));

        let mut live_ranges = live_ranges(area, control, demand, &edges);
        live_ranges.retain(|_, live_range| !live_range.clashes(live_range));
        let (mut webs, mut siblings) = (Webs::default(), BTreeMap::new());
        for edge in &edges {
            let sibling = *siblings.entry((edge.from, edge.value)).or_insert(edge.cell);
            for other in edge.source.into_iter().chain([sibling]) {
                webs.merge(&mut live_ranges, edge.cell, other);
            }
        }
        webs.cells = webs.cells.keys().map(|&member| (member, webs.cell(member))).collect();

        let written = |edge: &&Edge| {
            !control.inlined.contains(&edge.from) && demand.feeds[&(edge.phi, edge.from)] == control.ends[&edge.from]
        };
        let writes: BTreeSet<_> =
            edges.iter().filter(written).map(|e| (webs.cell(e.cell), e.from, content(area, e.value))).collect();
        for edge in edges.iter().filter(|edge| webs.cells.contains_key(&edge.cell)) {
            // A loop's guard and its preheader pass the same first value.
            let cell = webs.cell(edge.cell);
            let quiet = live_ranges[&cell]
                .0
                .get(&edge.from)
                .is_some_and(|uses| uses.iter().all(|u| u.1 == content(area, edge.value)));
            let repeated = match ssa.graph.predecessors(edge.from) {
                &[guard] => writes.contains(&(cell, guard, content(area, edge.value))),
                _ => false,
            };
            if edge.source.is_some_and(|source| webs.cell(source) == cell)
                || quiet && repeated && area.contains(edge.from)
            {
                webs.idle.insert((edge.phi, edge.from));
            }
        }
        webs
    }

    /// The scalar whose cell `scalar` uses.
    pub fn cell(&self, scalar: Scalar) -> Scalar {
        let chain =
            std::iter::successors(Some(scalar), |link| self.cells.get(link).copied().filter(|next| next != link));
        chain.last().unwrap_or(scalar)
    }

    /// Whether a scalar shares its cell. A unit must read such a cell before it does anything else.
    pub fn shares(&self, scalar: Scalar) -> bool {
        self.cells.contains_key(&scalar)
    }

    fn merge(&mut self, live_ranges: &mut BTreeMap<Scalar, LiveRange>, one: Scalar, other: Scalar) {
        let mut pair = [self.cell(one), self.cell(other)];
        let (Some(first), Some(second)) = (live_ranges.get(&pair[0]), live_ranges.get(&pair[1])) else { return };
        if pair[0] == pair[1] || first.clashes(second) {
            return;
        }
        pair.sort_by_key(|cell| (matches!(cell, Scalar::Incoming(_)), live_ranges[cell].0.len()));
        let [absorbed, kept] = pair;
        for (block, uses) in live_ranges.remove(&absorbed).unwrap_or_default().0 {
            live_ranges.entry(kept).or_default().0.entry(block).or_default().extend(uses);
        }
        self.cells.extend([(absorbed, kept), (kept, kept)]);
    }
}

/// What a phi that has a cell takes from a predecessor.
struct Edge {
    cell: Scalar,
    phi: ValueId,
    from: BlockId,
    value: ValueId,
    /// The value's own cell.
    source: Option<Scalar>,
}

fn content(area: &Area, value: ValueId) -> Content {
    area.ssa.constant(value).map_or(Content::Value(value), Content::Constant)
}

/// The live range of each cell that an edge mentions.
fn live_ranges(area: &Area, control: &Control, demand: &Demand, edges: &[Edge]) -> BTreeMap<Scalar, LiveRange> {
    let ssa = area.ssa;
    let end = |block: BlockId| ssa.function[block].instructions.len() + 2;
    let (mut live_ranges, mut reads) = (BTreeMap::<Scalar, LiveRange>::new(), BTreeMap::<Scalar, Vec<_>>::new());
    for edge in edges {
        let live_range = live_ranges.entry(edge.cell).or_default();
        if demand.feeds[&(edge.phi, edge.from)] == control.ends[&edge.from] {
            live_range
                .0
                .entry(edge.from)
                .or_default()
                .push((end(edge.from)..end(edge.from) + 1, content(area, edge.value)));
        }
        reads.entry(edge.cell).or_default();
        edge.source.inspect(|&source| reads.entry(source).or_default().push((edge.from, end(edge.from) + 1)));
    }
    for (&(_, unit), supply) in &demand.supplies {
        if let Supply::Read(cell) = supply {
            let (block, start) = control.units[unit].start;
            reads
                .get_mut(cell)
                .into_iter()
                .for_each(|reads| reads.push((block, start.map_or(end(block) + 1, |k| k + 2))));
        }
    }
    for (cell, mut work) in reads {
        let (Scalar::Incoming(value) | Scalar::Value(value)) = cell else { continue };
        let Some(home) = ssa.uses.block(value) else { continue };
        let position = ssa.function[home].instructions.iter().position(|&other| other == value);
        let born = position.filter(|_| cell == Scalar::Value(value)).map_or(0, |k| k + 2);
        let mut until = BTreeMap::from([(home, born + 1)]);
        while let Some((block, time)) = work.pop() {
            if !until.contains_key(&block) && area.contains(block) {
                work.extend(ssa.graph.predecessors(block).iter().map(|&from| (from, end(from) + 1)));
            }
            until.entry(block).and_modify(|latest| *latest = time.max(*latest)).or_insert(time);
        }
        let live_range = live_ranges.entry(cell).or_default();
        for (block, time) in until {
            live_range
                .0
                .entry(block)
                .or_default()
                .push((if block == home { born } else { 0 }..time, content(area, value)));
        }
    }
    live_ranges
}
