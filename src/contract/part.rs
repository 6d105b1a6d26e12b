//! Which accesses of a reordered part stay in place, and which share a buffer.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;

use super::buffer::{Buffer, Web};
use super::forward::Forwarding;
use super::order::Reordering;
use super::window::Windows;
use crate::dataflow::Dataflow;
use crate::isl::{Dim, Error, Map, Result};
use crate::scop::ReferenceId;
use crate::scop::tree::Packing;
use crate::scop::{ArrayId, Kind, Scop};

pub(super) struct Part<'a> {
    pub scop: &'a Scop,
    pub flow: &'a Dataflow,
    pub reordering: &'a Reordering<'a>,
    pub packings: &'a [&'a Packing],
    /// The writes of the plain copies to forward, in order.
    pub forwards: &'a [ReferenceId],
}

/// What a part's references go to, if not to their own arrays.
#[derive(Default)]
pub(super) struct Storage {
    pub buffers: Vec<Buffer>,
    pub windows: Vec<Windows>,
    pub forwardings: Vec<Forwarding>,
}

impl Part<'_> {
    pub(super) fn storage(&self) -> Result<Storage> {
        let nesting = &self.flow.nesting;
        let all: Vec<_> = self.reordering.references.iter().collect();
        let arrays: BTreeSet<_> = all.iter().map(|&id| nesting.references[id].array).collect();
        let (written, mut storage) = (self.flow.written(&all), Storage::default());
        for array in arrays {
            let mut references = self.reordering.references.among(&nesting.references_of[array.0]).to_vec();
            let is_forwarded = |write: &ReferenceId| {
                self.forwards.binary_search(write).is_ok() && !written.contains_key(&nesting.copy_source(*write).array)
            };
            if self.flow.sinks[array.0].is_some() && references.iter().any(is_forwarded) {
                for web in self.webs(&references).iter().filter(|web| web.references.iter().any(is_forwarded)) {
                    if let Some(forwarding) = Forwarding::of(self.scop, self.flow, web) {
                        references.retain(|reference| !web.references.contains(reference));
                        storage.forwardings.push(forwarding);
                    }
                }
            }
            let references = &references[..];
            if self.broken(array, references, self.reordering.depth.., self.reordering.depth)? {
                self.separate(array, references, &mut storage)?;
                continue;
            }
            let mut packed = IndexSet::new();
            for packing in self
                .packings
                .iter()
                .filter(|packing| packing.references.iter().all(|reference| references.contains(reference)))
            {
                if let Some(buffer) = self.pack(packing)? {
                    packed.extend(packing.references.iter().copied());
                    storage.buffers.push(buffer);
                }
            }
            if packed.is_empty() && self.flow.sinks[array.0].is_some() && !self.scop[array].live_out {
                storage.buffers.extend(self.shrink(array, references)?);
            }
        }
        Ok(storage)
    }

    fn broken(
        &self,
        array: ArrayId,
        references: &[ReferenceId],
        levels: impl std::ops::RangeBounds<usize>,
        scope: usize,
    ) -> Result<bool> {
        let may_carry = |id| self.flow.may_reuse(self.flow.references_in(array, id), self.flow.nesting.loops[id].depth);
        Ok(self.reordering.broken(references, levels, scope, may_carry)?.is_some())
    }

    fn refusal(&self, array: ArrayId, cause: &str) -> Error {
        Error::Invalid(format!("`{}` {cause}", self.scop[array].name))
    }

    /// The sets of `references` that values connect within one execution of the part.
    fn webs(&self, references: &[ReferenceId]) -> Vec<Web> {
        let (nesting, depth) = (&self.flow.nesting, self.reordering.depth);
        let inner = |read: ReferenceId| {
            self.flow
                .edges_into(read)
                .filter(move |edge| edge.shared >= depth && references.binary_search(&edge.source).is_ok())
        };
        let position = |reference| references.partition_point(|&other| other < reference);
        let mut joined = UnionFind::new(references.len());
        for &reference in references {
            // Writes that may reach the same point, here or later, must share its cell.
            for sink in self
                .flow
                .sinks_at(reference)
                .filter(|sink| sink.edges.iter().any(|edge| !edge.certain && edge.source == reference))
            {
                let rivals = sink.edges.iter().filter(|edge| references.binary_search(&edge.source).is_ok());
                rivals.for_each(|edge| _ = joined.union(position(reference), position(edge.source)));
            }
            inner(reference).for_each(|edge| _ = joined.union(position(reference), position(edge.source)));
        }
        let mut webs = IndexMap::<usize, Vec<ReferenceId>>::new();
        references
            .iter()
            .for_each(|&reference| webs.entry(joined.find(position(reference))).or_default().push(reference));
        let web = |references: Vec<ReferenceId>| {
            let around = references.iter().map(|&reference| nesting.common_depth(references[0], reference));
            let keys = around
                .chain(references.iter().flat_map(|&read| inner(read).map(|edge| edge.shared)))
                .min()
                .unwrap_or(depth);
            self.web(references, keys)
        };
        webs.into_values().map(web).collect()
    }

    fn web(&self, references: Vec<ReferenceId>, keys: usize) -> Web {
        Web {
            crossing: self.flow.crossing(&references, keys),
            references,
            keys,
            scope: self.reordering.depth,
            kept: Vec::new(),
        }
    }

    /// Moves the web's scope inward as far as no value crosses an iteration.
    fn narrow(&self, web: &mut Web) -> Result<()> {
        let (references, keys) = (&web.references, &web.keys);
        let common = references
            .iter()
            .map(|&reference| self.reordering.new_common_depth(references[0], reference))
            .min()
            .unwrap_or(0);
        while web.scope < common {
            let depth = web.scope;
            if !self.reordering.is_fixed(references, depth, *keys) {
                if !web.is_closed() {
                    break;
                }
                for &read in references {
                    let loops = self.flow.nesting.around(read).len();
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
        if self.broken(array, &web.references, web.keys.., web.scope)? {
            return Err(self.refusal(array, "is reused in an order that the schedule does not keep"));
        }
        for key in self.reordering.depth..web.keys {
            let lanes = web.references.iter().any(|&reference| self.reordering.has_lanes(reference, key));
            if lanes || self.broken(array, &web.references, key..=key, web.scope)? {
                web.kept.push((key, lanes));
            }
        }
        Buffer::of(self.scop, &self.flow.nesting, self.reordering, array, web)
    }

    /// Buffers for an array that cannot stay in place.
    fn separate(&self, array: ArrayId, references: &[ReferenceId], storage: &mut Storage) -> Result<()> {
        if self.flow.sinks[array.0].is_none() {
            return Err(self.refusal(array, "was not expanded"));
        }
        let (nesting, depth) = (&self.flow.nesting, self.reordering.depth);
        let mut webs = self.webs(references);
        for web in &mut webs {
            while !self.flow.escapes_are_certain(&web.references, web.keys)? {
                if web.keys == depth {
                    return Err(self.refusal(array, "is needed later, and its last write depends on data"));
                }
                *web = self.web(std::mem::take(&mut web.references), web.keys - 1);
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
        for mut web in webs {
            if !web.references.iter().any(|&reference| nesting.writes(reference)) {
                continue;
            }
            if clash && web.crossing.escaping.is_some() {
                web.scope = depth;
            }
            if !self.may_copy_in(array, &web)? {
                return Err(self.refusal(array, "holds values from before the loop that only data decides to read"));
            }
            let is_carried = web.keys == depth && self.broken(array, &web.references, depth.., depth)?;
            match is_carried
                .then(|| Windows::of(self.scop, self.flow, self.reordering, array, &web))
                .transpose()?
                .flatten()
            {
                Some(windows) => storage.windows.push(windows),
                None => storage.buffers.push(self.buffer(array, web)?),
            }
        }
        Ok(())
    }

    /// Whether copying in loads only cells that are known to exist.
    fn may_copy_in(&self, array: ArrayId, web: &Web) -> Result<bool> {
        let Some(entering) = web.crossing.entering.as_ref().filter(|_| self.scop[array].kind == Kind::Array) else {
            return Ok(true);
        };
        let nesting = &self.flow.nesting;
        let certain = |&reference: &ReferenceId| {
            self.scop.statements[nesting.references[reference].statement]
                .always_makes(nesting.references[reference].access)
        };
        let touched = nesting.footprint(web.references.iter().copied().filter(certain), 0);
        Ok(web.references.iter().all(certain)
            || touched.map_or(Ok(false), |touched| entering.range().is_subset(&touched.range()))?)
    }

    /// Buffers for the values of a temporary that never leave one iteration of an inner loop.
    fn shrink(&self, array: ArrayId, references: &[ReferenceId]) -> Result<Vec<Buffer>> {
        let mut buffers = Vec::new();
        for mut web in self.webs(references).into_iter().filter(Web::is_closed) {
            self.narrow(&mut web)?;
            if web.scope > self.reordering.depth {
                buffers.push(self.buffer(array, web)?);
            }
        }
        Ok(buffers)
    }

    /// The buffer for a packing, unless it would be unsafe or larger than what it holds.
    fn pack(&self, packing: &Packing) -> Result<Option<Buffer>> {
        let nesting = &self.flow.nesting;
        let (array, lanes) = (nesting.references[packing.references[0]].array, nesting.loops[packing.lanes].depth);
        let mut web = self.web(packing.references.clone(), lanes + 1);
        if !self.may_copy_in(array, &web)? || !self.flow.escapes_are_certain(&web.references, web.keys)? {
            return Ok(None);
        }
        // As far as the strip, so that each cell is copied once for all its uses.
        let common = web
            .references
            .iter()
            .map(|&reference| self.reordering.new_common_depth(web.references[0], reference))
            .min()
            .unwrap_or(0);
        let outside = |depth| {
            depth < common
                && self.reordering.is_fixed(&web.references, depth, web.keys)
                && !self.reordering.is_lanes(web.references[0], depth)
        };
        web.scope = (web.scope..).find(|&depth| !outside(depth)).unwrap_or(common);
        web.kept.push((lanes, true));
        let buffer = Buffer::of(self.scop, nesting, self.reordering, array, web)?;
        Ok(buffer.is_tight().then_some(buffer))
    }
}
