//! The choice, for each loop, among threads, lanes and leaving it be.

use std::ops::Range;

use indexmap::IndexMap;

use super::cost::{self, Traffic};
use super::lanes::Lanes;
use super::profile::{Profile, Stride};
use super::tree::{Loop, Node, Span};
use super::{Options, fuse};
use crate::expand::dependence::{Carried, Dataflow};
use crate::isl::Result;
use crate::scop::frames::{LoopId, SiteId};
use crate::scop::{ArrayId, LoopKind, Nest, Scop};

/// How much faster lanes must look before they are trusted.
const MARGIN: f64 = 1.2;
/// With fewer iterations than this, a loop further in is the better one to share among threads.
const THREAD_TRIPS: f64 = 8.0;
/// The cycles below which a loop never repays waking the threads.
const THREAD_CYCLES: f64 = 2_000.0;

/// The iterations of a loop that pass their values to its serial end in one go.
const BLOCK: i64 = 1024;

/// A list of nodes and the cycles that it takes.
pub(super) type Costed = (Vec<Node>, f64);

pub(super) struct Planner<'a> {
    pub scop: &'a Scop,
    pub flow: &'a Dataflow,
    options: &'a Options,
    pub profile: Profile,
    pub free: IndexMap<LoopId, Free>,
}

/// A loop whose iterations can run at once, but perhaps for the end of its body.
pub(super) struct Free {
    /// The arrays that each iteration needs its own of.
    pub arrays: Vec<ArrayId>,
    /// The number of nodes of the body that are free, and their sites.
    nodes: usize,
    pub sites: Range<SiteId>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(scop: &'a Scop, flow: &'a Dataflow, options: &'a Options) -> Planner<'a> {
        Planner { scop, flow, options, profile: Profile::default(), free: IndexMap::new() }
    }

    /// What to put in the place of an outermost nest, if anything is better.
    pub(super) fn plan(&mut self, nest: &Nest) -> Result<Option<Vec<Node>>> {
        let frames = &self.flow.frames;
        let Node::Loop(outermost) = Node::of(frames, nest, 0) else { return Ok(None) };
        self.find_free(&outermost)?;
        if self.free.is_empty() {
            return Ok(None);
        }
        self.profile = Profile::of(self.scop, self.flow, outermost.sources[0])?;
        let (nodes, _) = self.best(&outermost, self.options.threads);
        // Compilers vectorize an innermost loop by themselves, unless it reuses an array.
        let mut gains = false;
        for node in &nodes {
            node.visit(&mut |looped| {
                let reuses = || self.free[&looped.sources[0]].arrays.iter().any(|&array| self.scop[array].rank() > 0);
                gains |= looped.kind == LoopKind::Threads
                    || looped.span != Span::Whole
                    || (looped.kind == LoopKind::Lanes && reuses());
            });
        }
        gains.then(|| fuse::all(self.scop, self.flow, nodes)).transpose()
    }

    fn find_free(&mut self, looped: &Loop) -> Result<()> {
        let (flow, id) = (self.flow, looped.sources[0]);
        let (info, mut nodes) = (&flow.frames.loops[id], looped.body.len());
        // The free part ends before the first node that sends or receives a value across iterations.
        let carried = |read| {
            flow.edges_into(read)
                .filter(|edge| edge.carried && edge.shared == info.depth)
                .map(move |edge| edge.source.min(read))
        };
        let start = |node: &Node| flow.frames.frame(node.statements()[0]).sites.start;
        if let Some(first) = info.sites.clone().flat_map(carried).min() {
            nodes = looped.body.partition_point(|node| start(node) <= first) - 1;
        }
        let sites = info.sites.start..looped.body.get(nodes).map_or(info.sites.end, start);
        if (nodes == looped.body.len() || looped.body[..nodes].iter().any(|node| matches!(node, Node::Loop(_))))
            && let Carried::Reuse(arrays) = flow.carried_among(id, &sites)?
            && flow.is_cheap_to_separate(id, &arrays)?
            && !self.shares_with_free_loop(id, &arrays)
        {
            self.free.insert(id, Free { arrays, nodes, sites });
        }
        looped
            .body
            .iter()
            .try_for_each(|node| if let Node::Loop(inner) = node { self.find_free(inner) } else { Ok(()) })
    }

    /// Whether a value of `arrays` passes between a loop and the rest of a free loop around it. Their storage then
    /// belongs to that outer loop, and the iterations of this one share it.
    fn shares_with_free_loop(&self, id: LoopId, arrays: &[ArrayId]) -> bool {
        let (flow, info) = (self.flow, &self.flow.frames.loops[id]);
        let around = &flow.frames.frame(info.statements[0]).loops[..info.depth];
        let Some(&outer) = around.iter().find(|outer| self.free.contains_key(*outer)) else { return false };
        let crosses = |&read: &SiteId| {
            flow.edges_into(read).any(|edge| {
                let touches = info.sites.contains(&read) || info.sites.contains(&edge.source);
                touches
                    && (flow.frames.loops[outer].depth..=info.depth).contains(&edge.shared)
                    && flow.frames.loops[outer].sites.contains(&edge.source)
            })
        };
        arrays.iter().flat_map(|&array| flow.sites_in(array, outer)).any(crosses)
    }

    /// The best form of a loop of the input; `threads` says whether they are still to be had.
    fn best(&self, looped: &Loop, threads: bool) -> Costed {
        let id = looped.sources[0];
        let Some(&Free { nodes, .. }) = self.free.get(&id) else { return self.plain(looped, threads) };
        if nodes == looped.body.len() {
            return self.freed(looped, threads);
        }
        // Block by block, the free part runs first, and the rest follows in order.
        let [head, tail] =
            [&looped.body[..nodes], &looped.body[nodes..]].map(|body| Loop { body: body.to_vec(), ..looped.clone() });
        let (whole, (mut body, head), (mut rest, tail)) =
            (self.plain(looped, false), self.freed(&head, threads), self.plain(&tail, false));
        let threaded = matches!(&body[..], [Node::Loop(Loop { kind: LoopKind::Threads, .. })]);
        if (head / if threaded { 2.0 } else { 1.0 } + tail) * MARGIN * MARGIN > whole.1 {
            return if threads { self.plain(looped, threads) } else { whole };
        }
        if let [Node::Loop(rest)] = &mut rest[..] {
            (rest.span, rest.kind) = (Span::Strip(BLOCK), LoopKind::Serial);
        }
        body.extend(rest);
        (vec![Node::Loop(Loop::new(id, Span::Strips(BLOCK), LoopKind::Serial, body))], head + tail)
    }

    /// The best form of a loop that carries no value.
    fn freed(&self, looped: &Loop, threads: bool) -> Costed {
        let id = looped.sources[0];
        let trips = self.profile.trips(id);
        let innermost = looped.body.iter().all(|node| matches!(node, Node::Statement(_)));
        let outermost = self.flow.frames.loops[id].depth == 0;
        let bounded = self.flow.frames.inside(id).all(|inner| self.profile.bound(inner).is_some());
        let plain = self.plain(looped, threads && trips < THREAD_TRIPS);
        let threaded =
            threads && trips >= THREAD_TRIPS && (outermost || !innermost) && !(bounded && plain.1 < THREAD_CYCLES);
        let kind = if threaded { LoopKind::Threads } else { LoopKind::Serial };
        let lanes = (threaded || !innermost).then(|| Lanes::new(self, id).sink(looped, kind));
        match lanes {
            Some(lanes) if lanes.1 * if innermost { 1.0 / MARGIN } else { MARGIN } < plain.1 => lanes,
            _ => {
                let (mut nodes, cycles) = plain;
                if let [Node::Loop(looped)] = &mut nodes[..]
                    && threaded
                {
                    looped.kind = kind;
                }
                (nodes, cycles)
            }
        }
    }

    /// The loop where it is, around the best form of its body.
    fn plain(&self, looped: &Loop, threads: bool) -> Costed {
        let id = looped.sources[0];
        if looped.body.iter().all(|node| matches!(node, Node::Statement(_))) {
            return self.innermost(looped, &|_| None);
        }
        let (mut body, mut cycles) = (Vec::new(), 0.0);
        for node in &looped.body {
            let (nodes, cost) = match node {
                Node::Loop(inner) => self.best(inner, threads),
                Node::Statement(statement) => (vec![node.clone()], self.serial_cost(*statement, id, &|_| None)),
            };
            body.extend(nodes);
            cycles += cost;
        }
        (vec![Node::Loop(Loop::new(id, Span::Whole, LoopKind::Serial, body))], cycles * self.profile.trips(id))
    }

    /// A loop of statements alone, as lanes if it can be. `layout` gives the stride of arrays that were laid out anew.
    pub(super) fn innermost(&self, looped: &Loop, layout: &dyn Fn(SiteId) -> Option<Stride>) -> Costed {
        let (id, statements) = (looped.sources[0], looped.body.iter().flat_map(Node::statements));
        let trips = self.profile.trips(id);
        let serial: f64 = statements.clone().map(|statement| self.serial_cost(statement, id, layout)).sum();
        let vector: f64 = statements
            .map(|statement| cost::vector(&self.profile.work[&statement], &self.traffic(statement, id, layout), trips))
            .sum();
        let vector = vector + cost::RAGGED_LOOP / trips;
        let (kind, cycles) = if self.free.contains_key(&id) && vector < serial {
            (LoopKind::Lanes, vector)
        } else {
            (LoopKind::Serial, serial)
        };
        (vec![Node::Loop(Loop { kind, ..looped.clone() })], cycles * trips)
    }

    fn serial_cost(&self, statement: usize, id: LoopId, layout: &dyn Fn(SiteId) -> Option<Stride>) -> f64 {
        let (frames, depth) = (&self.flow.frames, self.flow.frames.loops[id].depth);
        let carried = |site| self.flow.edges_into(site).any(|edge| edge.carried && edge.shared == depth);
        let waits = frames.frame(statement).sites.clone().any(carried);
        cost::scalar(&self.profile.work[&statement], &self.traffic(statement, id, layout), waits)
    }

    pub(super) fn traffic_of(&self, site: SiteId, stride: Stride, misses: bool) -> Traffic {
        Traffic { stride, misses, masked: self.is_masked(site) }
    }

    /// Whether data decides if an access is made.
    pub(super) fn is_masked(&self, site: SiteId) -> bool {
        let site = &self.flow.frames.sites[site];
        let statement = &self.scop.statements[site.statement];
        !statement.always_makes(site.access) && statement.accesses[site.access].dynamic.is_empty()
    }

    fn traffic(&self, statement: usize, id: LoopId, layout: &dyn Fn(SiteId) -> Option<Stride>) -> Vec<Traffic> {
        let depth = self.flow.frames.loops[id].depth;
        let traffic = |site| {
            let stride = self.profile.stride(site, depth);
            match layout(site).filter(|_| stride != Stride::Invariant) {
                Some(stride) => self.traffic_of(site, stride, false),
                None => self.traffic_of(site, stride, stride == Stride::Far && self.profile.trips(id) > THREAD_TRIPS),
            }
        };
        self.flow.frames.frame(statement).sites.clone().map(traffic).collect()
    }
}
