//! The dataflow of a whole region, and what it says about each loop.

use std::ops::Range;

use indexmap::IndexSet;

use super::dataflow::{Edge, Sink};
use crate::isl::{Dim, Map, Result};
use crate::scop::ArrayId;
use crate::scop::frames::{Frames, LoopId, SiteId, within};

#[derive(Clone, Debug)]
pub(crate) struct Dataflow {
    pub frames: Frames,
    /// For each array its sinks, unless it is never written or is to be left alone.
    pub sinks: Vec<Option<Vec<Sink>>>,
    /// For each site, as positions among its array's sinks: its own if it reads, and else those that it reaches.
    sinks_at: Vec<Vec<usize>>,
}

/// What the iterations of a loop pass to each other.
#[derive(Clone, Debug)]
pub(crate) enum Carried {
    /// No values. They reuse the cells of these arrays, which expansion separates.
    Reuse(Vec<ArrayId>),
    /// A value, from a write to a read: iteration of the read -> iteration of the write.
    Value { write: SiteId, read: SiteId, relation: Map, certain: bool },
    /// Reuse of an array that keeps its cells, because it was left alone or its last write is uncertain.
    Order(ArrayId),
}

/// The values of one array that cross the edge of some sites, by the iteration of the loops around those.
pub(crate) struct Crossing {
    /// Iteration -> cell that is read before it is written.
    pub entering: Option<Map>,
    /// Iteration -> cell whose value may be needed later.
    pub escaping: Option<Map>,
}

impl Dataflow {
    pub(super) fn new(frames: Frames, sinks: Vec<Option<Vec<Sink>>>) -> Dataflow {
        let mut sinks_at = vec![Vec::new(); frames.sites.len()];
        for (position, sink) in sinks.iter().flatten().flat_map(|sinks| sinks.iter().enumerate()) {
            for site in sink.site.into_iter().chain(sink.edges.iter().map(|edge| edge.source)) {
                sinks_at[site].push(position);
            }
        }
        Dataflow { frames, sinks, sinks_at }
    }

    /// The sink of a read, or the sinks that a write reaches.
    pub(crate) fn sinks_at(&self, site: SiteId) -> impl Iterator<Item = &Sink> {
        let sinks = self.sinks[self.frames.sites[site].array.0].as_deref().unwrap_or_default();
        self.sinks_at[site].iter().map(move |&position| &sinks[position])
    }

    /// The edges into a site; none for a write.
    pub(crate) fn edges_into(&self, site: SiteId) -> impl Iterator<Item = &Edge> {
        let reads = !self.frames.sites[site].kind.writes();
        self.sinks_at(site).take(usize::from(reads)).flat_map(|sink| &sink.edges)
    }

    /// The arrays that some of `sites` write.
    pub(crate) fn written(&self, sites: Range<SiteId>) -> IndexSet<ArrayId> {
        self.frames.sites[sites].iter().filter(|site| site.kind.writes()).map(|site| site.array).collect()
    }

    /// The sites of an array in a loop.
    pub(crate) fn sites_in(&self, array: ArrayId, id: LoopId) -> &[SiteId] {
        within(&self.frames.sites_of[array.0], &self.frames.loops[id].sites)
    }

    pub(crate) fn carried(&self, id: LoopId) -> Result<Carried> {
        self.carried_among(id, &self.frames.loops[id].sites)
    }

    /// What the loop would carry if it held only `among` its sites.
    pub(crate) fn carried_among(&self, id: LoopId, among: &Range<SiteId>) -> Result<Carried> {
        let info = &self.frames.loops[id];
        for read in among.clone() {
            if let Some(edge) = self.edges_into(read).find(|edge| edge.carried && edge.shared == info.depth) {
                let relation = edge.relation.truncate(Dim::In, self.frames.around(read).len());
                return Ok(Carried::Value { write: edge.source, read, relation, certain: edge.certain });
            }
        }
        let mut reused = Vec::new();
        for array in self.written(among.clone()) {
            let sites = within(self.sites_in(array, id), among);
            if !self.may_reuse(sites, info.depth)? {
                continue;
            }
            if self.sinks[array.0].is_none() || !self.escapes_are_certain(sites, info.depth + 1)? {
                return Ok(Carried::Order(array));
            }
            reused.push(array);
        }
        Ok(Carried::Reuse(reused))
    }

    /// Whether each iteration of a loop can have its own of these arrays without all being kept until it ends:
    /// no iteration reads an old value from a cell that another leaves a new one in.
    pub(crate) fn is_cheap_to_separate(&self, id: LoopId, arrays: &[ArrayId]) -> Result<bool> {
        let depth = self.frames.loops[id].depth;
        for &array in arrays {
            if let Crossing { entering: Some(entering), escaping: Some(escaping) } =
                self.crossing(self.sites_in(array, id), depth + 1)
                && !entering.truncate(Dim::In, depth).is_disjoint(&escaping.truncate(Dim::In, depth))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether two iterations of the loop at `depth` may touch one cell through `sites`, one of them writing.
    pub(crate) fn may_reuse(&self, sites: &[SiteId], depth: usize) -> Result<bool> {
        let frames = &self.frames;
        if frames.sites[sites[0]].cells.dim(Dim::Out) == 0 {
            return Ok(true);
        }
        let writes = sites.iter().copied().filter(|&site| frames.sites[site].kind.writes());
        let Some(written) = frames.footprint(writes, depth + 1) else { return Ok(false) };
        if meet_across(&written, &written, depth)? {
            return Ok(true);
        }
        // A read of what its own iteration wrote is covered by the test above.
        let local = |site| {
            self.sinks_at(site).any(|sink| sink.initial.is_none() && sink.edges.iter().all(|edge| edge.shared > depth))
        };
        let reads = sites.iter().copied().filter(|&site| !frames.sites[site].kind.writes() && !local(site));
        frames.footprint(reads, depth + 1).map_or(Ok(false), |read| meet_across(&written, &read, depth))
    }

    /// The edges into `sink` that leave an iteration of the outer `depth` loops from one of `sites`.
    fn leaving<'a>(sink: &'a Sink, sites: &'a [SiteId], depth: usize) -> impl Iterator<Item = &'a Edge> {
        let inside = sink.site.is_some_and(|site| sites.binary_search(&site).is_ok());
        sink.edges
            .iter()
            .filter(move |edge| sites.binary_search(&edge.source).is_ok() && !(inside && edge.shared >= depth))
    }

    fn reached<'a>(&'a self, sites: &[SiteId]) -> Vec<&'a Sink> {
        let writes = sites.iter().filter(|&&site| self.frames.sites[site].kind.writes());
        let mut sinks: Vec<_> = writes.flat_map(|&site| self.sinks_at(site)).collect();
        sinks.sort_by_key(|sink| sink.site);
        sinks.dedup_by_key(|sink| sink.site);
        sinks
    }

    /// Whether each may-write whose value leaves an iteration follows a certain write in that iteration.
    pub(crate) fn escapes_are_certain(&self, sites: &[SiteId], depth: usize) -> Result<bool> {
        for sink in self.reached(sites) {
            let sources = |certain| {
                let edges = Self::leaving(sink, sites, depth).filter(|edge| edge.certain == certain);
                Map::unite(edges.map(|edge| edge.relation.truncate(Dim::Out, depth)))
            };
            if let Some(possible) = sources(false)
                && !sources(true).map_or(Ok(false), |certain| possible.is_subset(&certain))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// What crosses the edge of `sites`, all of one array, in an iteration of the `depth` loops around them.
    pub(crate) fn crossing(&self, sites: &[SiteId], depth: usize) -> Crossing {
        let mut entering = Vec::new();
        for &read in sites.iter().filter(|&&site| !self.frames.sites[site].kind.writes()) {
            let Some(sink) = self.sinks_at(read).next() else {
                entering.push(self.frames.sites[read].cells.clone());
                continue;
            };
            let outside =
                |edge: &&Edge| edge.certain && (edge.shared < depth || sites.binary_search(&edge.source).is_err());
            let points =
                sink.edges.iter().filter(outside).map(|edge| edge.relation.domain()).chain(sink.initial.clone());
            entering.extend(points.map(|points| sink.cells.intersect_domain(&points)));
        }
        let escaping = self.reached(sites).into_iter().flat_map(|sink| {
            let edges = Self::leaving(sink, sites, depth);
            edges.map(|edge| edge.relation.truncate(Dim::Out, depth).reverse().then(&sink.cells))
        });
        Crossing {
            entering: Map::unite(entering.iter().map(|cells| cells.truncate(Dim::In, depth))),
            escaping: Map::unite(escaping),
        }
    }
}

/// Whether `a` and `b`, from iterations to cells, meet in different iterations of the loop at `depth`.
pub(crate) fn meet_across(a: &Map, b: &Map, depth: usize) -> Result<bool> {
    let pairs = a.then(&b.reverse()).equate_first(depth);
    Ok(!pairs.order_lt(Dim::In, depth, Dim::Out, depth).is_empty()?
        || !pairs.order_gt(Dim::In, depth, Dim::Out, depth).is_empty()?)
}
