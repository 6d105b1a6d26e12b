//! The choice, for each loop, among threads, lanes and leaving it be.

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

/// A list of nodes and the cycles that it takes.
pub(super) type Costed = (Vec<Node>, f64);

pub(super) struct Planner<'a> {
    pub scop: &'a Scop,
    pub flow: &'a Dataflow,
    options: &'a Options,
    pub profile: Profile,
    /// The loops whose iterations can run at once, with the arrays that each needs its own of.
    pub free: IndexMap<LoopId, Vec<ArrayId>>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(scop: &'a Scop, flow: &'a Dataflow, options: &'a Options) -> Planner<'a> {
        Planner { scop, flow, options, profile: Profile::default(), free: IndexMap::new() }
    }

    /// What to put in the place of an outermost nest, if anything is better.
    pub(super) fn plan(mut self, nest: &Nest) -> Result<Option<Vec<Node>>> {
        let frames = &self.flow.frames;
        let Node::Loop(outermost) = Node::of(frames, nest, 0) else { return Ok(None) };
        for id in frames.inside(outermost.sources[0]) {
            if let Carried::Reuse(arrays) = self.flow.carried(id)?
                && self.flow.is_cheap_to_separate(id, &arrays)?
            {
                self.free.insert(id, arrays);
            }
        }
        if self.free.is_empty() {
            return Ok(None);
        }
        self.profile = Profile::of(self.scop, self.flow, outermost.sources[0])?;
        let (nodes, _) = self.best(&outermost, self.options.threads);
        // Compilers vectorize an innermost loop by themselves, unless it reuses an array.
        let mut gains = false;
        for node in &nodes {
            node.visit(&mut |looped| {
                let reuses = || self.free[&looped.sources[0]].iter().any(|&array| self.scop[array].rank() > 0);
                gains |= looped.kind == LoopKind::Threads
                    || looped.span != Span::Whole
                    || (looped.kind == LoopKind::Lanes && reuses());
            });
        }
        gains.then(|| fuse::all(self.scop, self.flow, nodes)).transpose()
    }

    /// The best form of a loop of the input; `threads` says whether they are still to be had.
    fn best(&self, looped: &Loop, threads: bool) -> Costed {
        let id = looped.sources[0];
        let (free, trips) = (self.free.contains_key(&id), self.profile.trips(id));
        let innermost = looped.body.iter().all(|node| matches!(node, Node::Statement(_)));
        let outermost = self.flow.frames.loops[id].depth == 0;
        let bounded = self.flow.frames.inside(id).all(|inner| self.profile.bound(inner).is_some());
        let plain = self.plain(looped, threads && !(free && trips >= THREAD_TRIPS));
        let threaded = threads
            && free
            && trips >= THREAD_TRIPS
            && (outermost || !innermost)
            && !(bounded && plain.1 < THREAD_CYCLES);
        let kind = if threaded { LoopKind::Threads } else { LoopKind::Serial };
        let lanes = (free && (threaded || !innermost)).then(|| Lanes::new(self, id).sink(looped, kind));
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

    fn traffic(&self, statement: usize, id: LoopId, layout: &dyn Fn(SiteId) -> Option<Stride>) -> Vec<Traffic> {
        let depth = self.flow.frames.loops[id].depth;
        let traffic = |site| {
            let stride = self.profile.stride(site, depth);
            match layout(site).filter(|_| stride != Stride::Invariant) {
                Some(stride) => Traffic { stride, misses: false },
                None => Traffic { stride, misses: stride == Stride::Far && self.profile.trips(id) > THREAD_TRIPS },
            }
        };
        self.flow.frames.frame(statement).sites.clone().map(traffic).collect()
    }
}
