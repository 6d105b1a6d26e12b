//! Which accesses of a reordered part stay in place, and which share a buffer.

use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;

use super::buffer::{Buffer, Web};
use super::forward::Forwarding;
use super::order::Reordering;
use super::{Packing, Schedule};
use crate::expand::dependence::Dataflow;
use crate::isl::{Dim, Error, Map, Result};
use crate::scop::frames::{SiteId, within};
use crate::scop::{ArrayId, Kind, Scop};

pub(super) struct Part<'a> {
    pub scop: &'a Scop,
    pub flow: &'a Dataflow,
    pub reordering: &'a Reordering<'a>,
    pub schedule: &'a Schedule,
}

impl Part<'_> {
    pub(super) fn storage(&self) -> Result<(Vec<Buffer>, Vec<Forwarding>)> {
        let frames = &self.flow.frames;
        let mut arrays: Vec<_> = frames.sites[self.reordering.sites.clone()].iter().map(|site| site.array).collect();
        arrays.sort();
        arrays.dedup();
        let first = self.schedule.packings.partition_point(|packing| packing.sites[0] < self.reordering.sites.start);
        let packings = self.schedule.packings[first..]
            .iter()
            .take_while(|packing| self.reordering.sites.contains(&packing.sites[0]));
        let (mut buffers, mut forwardings) = (Vec::new(), Vec::new());
        let written = self.flow.written(self.reordering.sites.clone());
        for array in arrays {
            let mut sites = within(&frames.sites_of[array.0], &self.reordering.sites).to_vec();
            let is_forwarded = |&write: &SiteId| {
                self.schedule.forwards.binary_search(&write).is_ok()
                    && !written.contains(&frames.sites[write - 1].array)
            };
            if self.flow.sinks[array.0].is_some() && sites.iter().any(is_forwarded) {
                for web in self.webs(&sites).iter().filter(|web| web.sites.iter().any(is_forwarded)) {
                    if let Some(forwarding) = Forwarding::of(self.scop, self.flow, web) {
                        sites.retain(|site| !web.sites.contains(site));
                        forwardings.push(forwarding);
                    }
                }
            }
            let sites = &sites[..];
            if self.broken(array, sites, self.reordering.depth.., self.reordering.depth)? {
                buffers.extend(self.separate(array, sites)?);
                continue;
            }
            let mut packed = IndexSet::new();
            for packing in packings.clone().filter(|packing| packing.sites.iter().all(|site| sites.contains(site))) {
                if let Some(buffer) = self.pack(packing)? {
                    packed.extend(packing.sites.iter().copied());
                    buffers.push(buffer);
                }
            }
            if packed.is_empty() && self.flow.sinks[array.0].is_some() && !self.scop[array].live_out {
                buffers.extend(self.shrink(array, sites)?);
            }
        }
        Ok((buffers, forwardings))
    }

    fn broken(
        &self,
        array: ArrayId,
        sites: &[SiteId],
        levels: impl std::ops::RangeBounds<usize>,
        scope: usize,
    ) -> Result<bool> {
        let may_carry = |id| self.flow.may_reuse(self.flow.sites_in(array, id), self.flow.frames.loops[id].depth);
        Ok(self.reordering.broken(sites, levels, scope, may_carry)?.is_some())
    }

    fn refusal(&self, array: ArrayId, cause: &str) -> Error {
        Error::Invalid(format!("`{}` {cause}", self.scop[array].name))
    }

    /// The sets of `sites` that values connect within one execution of the part.
    fn webs(&self, sites: &[SiteId]) -> Vec<Web> {
        let (frames, depth) = (&self.flow.frames, self.reordering.depth);
        let inner = |read: SiteId| {
            self.flow
                .edges_into(read)
                .filter(move |edge| edge.shared >= depth && sites.binary_search(&edge.source).is_ok())
        };
        let position = |site| sites.partition_point(|&other| other < site);
        let mut joined = UnionFind::new(sites.len());
        for &site in sites {
            // Writes that may reach the same point, here or later, must share its cell.
            for sink in self
                .flow
                .sinks_at(site)
                .filter(|sink| sink.edges.iter().any(|edge| !edge.certain && edge.source == site))
            {
                let rivals = sink.edges.iter().filter(|edge| sites.binary_search(&edge.source).is_ok());
                rivals.for_each(|edge| _ = joined.union(position(site), position(edge.source)));
            }
            inner(site).for_each(|edge| _ = joined.union(position(site), position(edge.source)));
        }
        let mut webs = IndexMap::<usize, Vec<SiteId>>::new();
        sites.iter().for_each(|&site| webs.entry(joined.find(position(site))).or_default().push(site));
        let web = |sites: Vec<SiteId>| {
            let around = sites.iter().map(|&site| frames.common_depth(sites[0], site));
            let keys =
                around.chain(sites.iter().flat_map(|&read| inner(read).map(|edge| edge.shared))).min().unwrap_or(depth);
            self.web(sites, keys)
        };
        webs.into_values().map(web).collect()
    }

    fn web(&self, sites: Vec<SiteId>, keys: usize) -> Web {
        Web { crossing: self.flow.crossing(&sites, keys), sites, keys, scope: self.reordering.depth, kept: Vec::new() }
    }

    /// Moves the web's scope inward as far as no value crosses an iteration.
    fn narrow(&self, web: &mut Web) -> Result<()> {
        let (sites, keys) = (&web.sites, &web.keys);
        let common = sites.iter().map(|&site| self.reordering.new_common_depth(sites[0], site)).min().unwrap_or(0);
        while web.scope < common {
            let depth = web.scope;
            if !self.reordering.is_fixed(sites, depth, *keys) {
                if !web.is_closed() {
                    break;
                }
                for &read in sites {
                    let loops = self.flow.frames.around(read).len();
                    for edge in self.flow.edges_into(read) {
                        let (from, to) =
                            (self.reordering.moved(read, depth + 1), self.reordering.moved(edge.source, depth + 1));
                        let pairs = edge.relation.truncate(Dim::In, loops).apply_domain(&from).then(&to);
                        if !pairs.is_subset(&pairs.equate(Dim::In, depth, Dim::Out, depth))? {
                            return Ok(());
                        }
                    }
                }
            }
            web.scope += 1;
        }
        Ok(())
    }

    /// The buffer of a web whose scope is settled: it keeps apart the iterations that the schedule mixes.
    fn buffer(&self, array: ArrayId, mut web: Web) -> Result<Buffer> {
        if self.broken(array, &web.sites, web.keys.., web.scope)? {
            return Err(self.refusal(array, "is reused in an order that the schedule does not keep"));
        }
        for key in self.reordering.depth..web.keys {
            let lanes = web.sites.iter().any(|&site| self.reordering.has_lanes(site, key));
            if lanes || self.broken(array, &web.sites, key..=key, web.scope)? {
                web.kept.push((key, lanes));
            }
        }
        Buffer::of(self.scop, &self.flow.frames, self.reordering, array, web)
    }

    /// Buffers for an array that cannot stay in place.
    fn separate(&self, array: ArrayId, sites: &[SiteId]) -> Result<Vec<Buffer>> {
        if self.flow.sinks[array.0].is_none() {
            return Err(self.refusal(array, "was not expanded"));
        }
        let (frames, depth) = (&self.flow.frames, self.reordering.depth);
        let mut webs = self.webs(sites);
        for web in &mut webs {
            while !self.flow.escapes_are_certain(&web.sites, web.keys)? {
                if web.keys == depth {
                    return Err(self.refusal(array, "is needed later, and its last write depends on data"));
                }
                *web = self.web(std::mem::take(&mut web.sites), web.keys - 1);
            }
            self.narrow(web)?;
        }
        // A value that is copied out must not land on a cell that is still to be read.
        let cells = |cells: &Option<Map>| cells.as_ref().map(|cells| cells.truncate(Dim::In, depth));
        let escaping = Map::unite(webs.iter().filter_map(|web| cells(&web.crossing.escaping)));
        let mut clash = false;
        for entering in webs.iter().filter_map(|web| cells(&web.crossing.entering)) {
            clash |=
                escaping.as_ref().map_or(Ok(false), |escaping| escaping.is_disjoint(&entering).map(|apart| !apart))?;
        }
        let mut buffers = Vec::new();
        for mut web in webs {
            if !web.sites.iter().any(|&site| frames.sites[site].kind.writes()) {
                continue;
            }
            if clash && web.crossing.escaping.is_some() {
                web.scope = depth;
            }
            if !self.may_copy_in(array, &web)? {
                return Err(self.refusal(array, "holds values from before the loop that only data decides to read"));
            }
            buffers.push(self.buffer(array, web)?);
        }
        Ok(buffers)
    }

    /// Whether copying in loads only cells that are known to exist.
    fn may_copy_in(&self, array: ArrayId, web: &Web) -> Result<bool> {
        let Some(entering) = web.crossing.entering.as_ref().filter(|_| self.scop[array].kind == Kind::Array) else {
            return Ok(true);
        };
        let frames = &self.flow.frames;
        let certain =
            |&site: &SiteId| self.scop.statements[frames.sites[site].statement].always_makes(frames.sites[site].access);
        let touched = frames.footprint(web.sites.iter().copied().filter(certain), 0);
        Ok(web.sites.iter().all(certain)
            || touched.map_or(Ok(false), |touched| entering.range().is_subset(&touched.range()))?)
    }

    /// Buffers for the values of a temporary that never leave one iteration of an inner loop.
    fn shrink(&self, array: ArrayId, sites: &[SiteId]) -> Result<Vec<Buffer>> {
        let mut buffers = Vec::new();
        for mut web in self.webs(sites).into_iter().filter(Web::is_closed) {
            self.narrow(&mut web)?;
            if web.scope > self.reordering.depth {
                buffers.push(self.buffer(array, web)?);
            }
        }
        Ok(buffers)
    }

    /// The buffer for a packing, unless it would be unsafe or larger than what it holds.
    fn pack(&self, packing: &Packing) -> Result<Option<Buffer>> {
        let frames = &self.flow.frames;
        let (array, lanes) = (frames.sites[packing.sites[0]].array, frames.loops[packing.lanes].depth);
        let mut web = self.web(packing.sites.clone(), lanes + 1);
        if !self.may_copy_in(array, &web)? || !self.flow.escapes_are_certain(&web.sites, web.keys)? {
            return Ok(None);
        }
        // As far as the strip, so that each cell is copied once for all its uses.
        let common =
            web.sites.iter().map(|&site| self.reordering.new_common_depth(web.sites[0], site)).min().unwrap_or(0);
        let outside = |depth| {
            depth < common
                && self.reordering.is_fixed(&web.sites, depth, web.keys)
                && !self.reordering.is_lanes(web.sites[0], depth)
        };
        web.scope = (web.scope..).find(|&depth| !outside(depth)).unwrap_or(common);
        web.kept.push((lanes, true));
        let buffer = Buffer::of(self.scop, frames, self.reordering, array, web)?;
        Ok(buffer.is_tight().then_some(buffer))
    }
}
