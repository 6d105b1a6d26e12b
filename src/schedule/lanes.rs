//! Cutting a free loop into strips, and sinking the loop over one strip.

use indexmap::{IndexMap, IndexSet};

use super::cost::{self, VECTOR_BYTES};
use super::planner::{Costed, Planner};
use super::profile::Stride;
use super::tree::{Loop, Node, Span};
use crate::expand::Packing;
use crate::isl::Dim;
use crate::scop::frames::{LoopId, SiteId};
use crate::scop::{AccessKind, ArrayId, LoopKind};

/// The most copies of a statement that unrolling inside the lanes may make.
const MAX_UNROLL: i64 = 9;
/// The most statement instances in a body that is unrolled whole.
const MAX_STRAIGHT_LINE: f64 = 128.0;
/// How often, on average, a cell must be used for packing to pay, if it is only read and if it is written.
const PACKING_REUSE: [f64; 2] = [1.9, 2.5];
/// The steps of a reduction that one pass over long lanes takes at once.
const JAM: i64 = 4;
/// An access counts for the width if the most frequent one runs at most this many times as often.
const HOT: f64 = 8.0;
const MAX_WIDTH: i64 = 256;

pub(super) struct Lanes<'a> {
    planner: &'a Planner<'a>,
    id: LoopId,
    depth: usize,
    /// Whether the body is small enough to become straight-line code.
    unrolls_all: bool,
    packings: Vec<Packing>,
    /// The cells that packing copies in one iteration.
    packed_cells: f64,
    /// The sites whose storage will have the lanes as its last dimension.
    laid_out: IndexSet<SiteId>,
}

impl<'a> Lanes<'a> {
    pub(super) fn new(planner: &'a Planner<'a>, id: LoopId) -> Lanes<'a> {
        let (flow, depth) = (planner.flow, planner.flow.frames.loops[id].depth);
        let laid_out = planner.free[&id].arrays.iter().flat_map(|&array| flow.sites_in(array, id)).copied().collect();
        let instances = |&statement: &usize| {
            flow.frames.frame(statement).loops[depth + 1..].iter().map(|&id| planner.profile.trips(id)).product::<f64>()
        };
        let unrolls_all = flow.frames.inside(id).skip(1).all(|inner| planner.profile.bound(inner).is_some())
            && flow.frames.loops[id].statements.iter().map(instances).sum::<f64>() <= MAX_STRAIGHT_LINE;
        let mut lanes = Lanes { planner, id, depth, unrolls_all, packings: Vec::new(), packed_cells: 0.0, laid_out };
        lanes.choose_packings();
        lanes
    }

    fn stride(&self, site: SiteId) -> Stride {
        match self.planner.profile.stride(site, self.depth) {
            Stride::Random => Stride::Random,
            _ if self.laid_out.contains(&site) => Stride::Unit,
            stride => stride,
        }
    }

    fn is_packed(&self, site: SiteId) -> bool {
        self.packings.iter().any(|packing| packing.sites.contains(&site))
    }

    /// How often a site runs in one iteration, and how many cells it touches.
    fn uses_and_cells(&self, site: SiteId) -> (f64, f64) {
        let profile = &self.planner.profile;
        let inner = self.planner.flow.frames.around(site).iter().enumerate().skip(self.depth + 1);
        let moving = inner.clone().filter(|&(depth, _)| profile.stride(site, depth) != Stride::Invariant);
        (inner.map(|(_, &id)| profile.trips(id)).product(), moving.map(|(_, &id)| profile.trips(id)).product())
    }

    /// Packs the arrays whose lanes lie far apart and whose cells are used again and again.
    fn choose_packings(&mut self) {
        let (flow, mut candidates) = (self.planner.flow, IndexMap::<ArrayId, Vec<SiteId>>::new());
        for site in self.planner.free[&self.id].sites.clone().filter(|&site| self.stride(site) == Stride::Far) {
            candidates.entry(flow.frames.sites[site].array).or_default().push(site);
        }
        for (array, sites) in candidates {
            let (all, kind) = (flow.sites_in(array, self.id), |&site: &SiteId| flow.frames.sites[site].kind);
            let is_private = |outer| self.planner.free.get(outer).is_some_and(|free| free.arrays.contains(&array));
            if flow.frames.around(sites[0])[..self.depth].iter().any(is_private)
                || sites.iter().all(|&site| self.planner.is_masked(site))
            {
                continue;
            }
            let written = all.iter().any(|site| kind(site).writes());
            if written
                && (all != sites
                    || flow.sinks[array.0].is_none()
                    || all.iter().any(|site| kind(site) == AccessKind::MayWrite))
            {
                continue;
            }
            // A compiler loads a cell once for all its uses in one body.
            let mut distinct = sites.clone();
            distinct.dedup_by(|a, b| flow.frames.around(*a) == flow.frames.around(*b) && kind(a) == kind(b));
            let (uses, cells): (Vec<_>, Vec<_>) = distinct.iter().map(|&site| self.uses_and_cells(site)).unzip();
            let cells = cells.into_iter().fold(0.0, f64::max) * if written { 2.0 } else { 1.0 };
            if uses.iter().sum::<f64>() >= PACKING_REUSE[usize::from(written)] * cells {
                self.packed_cells += cells;
                self.laid_out.extend(&sites);
                self.packings.push(Packing { lanes: self.id, sites });
            }
        }
    }

    /// The strips of `looped`, run as `kind`.
    pub(super) fn sink(self, looped: &Loop, kind: LoopKind) -> Costed {
        let width = self.width(looped);
        let (body, cycles) = self.list(&looped.body, width);
        let copies = cost::PACKING * self.packed_cells;
        let cycles = (cycles + copies) * self.planner.profile.trips(self.id);
        (
            vec![Node::Loop(Loop { packings: self.packings, ..Loop::new(self.id, Span::Strips(width), kind, body) })],
            cycles,
        )
    }

    /// Enough vectors to hide the latency of a recurrence, unless memory is better served by more or fewer.
    fn width(&self, looped: &Loop) -> i64 {
        let (frames, profile) = (&self.planner.flow.frames, &self.planner.profile);
        let sites = self.planner.free[&self.id].sites.clone();
        let most = sites.clone().map(|site| self.uses_and_cells(site).0).fold(1.0, f64::max);
        let hot: Vec<_> = sites.filter(|&site| self.uses_and_cells(site).0 * HOT >= most).collect();
        let bytes = hot.iter().map(|&site| profile.work[&frames.sites[site].statement].bytes).max().unwrap_or(8);
        let vector = (VECTOR_BYTES / bytes) as i64;
        let streams = |stride| {
            let streaming = |&&site: &&SiteId| {
                let (uses, cells) = self.uses_and_cells(site);
                !self.laid_out.contains(&site) && self.stride(site) == stride && uses == cells
            };
            hot.iter().any(|site| streaming(&site))
        };
        let innermost = looped.body.iter().all(|node| matches!(node, Node::Statement(_)));
        let width = match () {
            _ if innermost => MAX_WIDTH,
            _ if streams(Stride::Far) => 8,
            _ if streams(Stride::Unit) => MAX_WIDTH,
            // An inner loop may be short, and a matrix for each lane must still fit in the cache.
            _ if self.depth > 0
                || self
                    .laid_out
                    .iter()
                    .any(|&site| frames.sites[site].cells.dim(Dim::Out) > 1 && !self.is_packed(site)) =>
            {
                4 * vector
            }
            _ => 8 * vector,
        };
        profile.bound(self.id).map_or(width, |trips| width.min(trips.max(1)))
    }

    /// The copies of each statement that unrolling `node` makes, if that is few.
    fn unrolled(&self, node: &Node) -> Option<i64> {
        let Node::Loop(looped) = node else { return Some(1) };
        let inner = looped.body.iter().try_fold(1, |most, node| Some(self.unrolled(node)?.max(most)))?;
        self.planner
            .profile
            .bound(looped.sources[0])?
            .checked_mul(inner)
            .filter(|&copies| copies <= MAX_UNROLL || self.unrolls_all)
    }

    /// A list of the body, with a loop of lanes around each run of statements.
    fn list(&self, nodes: &[Node], width: i64) -> Costed {
        let (mut list, mut cycles) = (Vec::new(), 0.0);
        for run in nodes.chunk_by(|a, b| self.unrolled(a).is_some() && self.unrolled(b).is_some()) {
            let (node, cost) = match run {
                [node @ Node::Loop(looped)] if self.unrolled(node).is_none() => self.inner_loop(looped, width),
                _ => {
                    let (body, costs): (Vec<_>, Vec<_>) = run.iter().map(|node| self.in_lanes(node)).unzip();
                    (Loop::new(self.id, Span::Strip(width), LoopKind::Lanes, body), costs.iter().sum())
                }
            };
            list.push(Node::Loop(node));
            cycles += cost;
        }
        (list, cycles)
    }

    /// The lanes go inside a loop, unless it makes better lanes itself.
    fn inner_loop(&self, looped: &Loop, width: i64) -> (Loop, f64) {
        let (body, cycles) = self.list(&looped.body, width);
        let sunk = (Loop { body, ..looped.clone() }, cycles * self.planner.profile.trips(looped.sources[0]));
        if looped.body.iter().any(|node| matches!(node, Node::Loop(_))) {
            return sunk;
        }
        let (own, cycles) =
            self.planner.innermost(looped, &|site| self.laid_out.contains(&site).then_some(Stride::Far));
        if cycles < sunk.1 {
            (Loop::new(self.id, Span::Strip(width), LoopKind::Serial, own), cycles)
        } else {
            (self.jammed(sunk.0, width), sunk.1)
        }
    }

    /// Lanes too long for registers would load and store their sums in every step of a reduction: take several.
    fn jammed(&self, mut looped: Loop, width: i64) -> Loop {
        let (frames, id) = (&self.planner.flow.frames, looped.sources[0]);
        let depth = frames.loops[id].depth;
        let sums = |site: SiteId| {
            let carried = self.planner.flow.edges_into(site).any(|edge| edge.carried && edge.shared == depth);
            carried && self.planner.profile.stride(site, depth) == Stride::Invariant
        };
        let long = width >= MAX_WIDTH || self.planner.profile.bound(self.id).is_none() && self.depth > 0;
        if let [Node::Loop(lanes)] = &mut looped.body[..]
            && long
            && lanes.body.len() <= 2
            && frames.loops[id].sites.clone().any(sums)
        {
            lanes.body =
                vec![Node::Loop(Loop::new(id, Span::Strip(JAM), LoopKind::Unrolled, std::mem::take(&mut lanes.body)))];
            looped.span = Span::Strips(JAM);
        }
        looped
    }

    fn in_lanes(&self, node: &Node) -> (Node, f64) {
        let (frames, profile) = (&self.planner.flow.frames, &self.planner.profile);
        match node {
            Node::Loop(looped) => {
                let (body, costs): (Vec<_>, Vec<_>) = looped.body.iter().map(|node| self.in_lanes(node)).unzip();
                let cycles = costs.iter().sum::<f64>() * profile.trips(looped.sources[0]);
                (Node::Loop(Loop { kind: LoopKind::Unrolled, body, ..looped.clone() }), cycles)
            }
            Node::Statement(id) => {
                let traffic = |site| {
                    let (stride, innermost) = (self.stride(site), frames.around(site).len() - 1);
                    let step = (innermost > self.depth && !self.unrolls_all).then(|| profile.stride(site, innermost));
                    match (stride, step) {
                        // It stays in a register.
                        (Stride::Unit, Some(Stride::Invariant)) => {
                            self.planner.traffic_of(site, Stride::Invariant, false)
                        }
                        _ => self.planner.traffic_of(site, stride, stride == Stride::Far && step == Some(Stride::Far)),
                    }
                };
                let traffic: Vec<_> = frames.frame(*id).sites.clone().map(traffic).collect();
                (node.clone(), cost::vector(&profile.work[id], &traffic, profile.trips(self.id)))
            }
        }
    }
}
