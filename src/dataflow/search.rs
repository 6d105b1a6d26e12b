//! Where each read finds its value (Feautrier, "Dataflow analysis of array and scalar references", 1991).
//!
//! In `for i { S: t = A[i]; if (A[i] < 0) T: t = 0; U: B[i] = t; }`, the read in `U[i]` has the certain source `S[i]` and
//! the possible source `T[i]`.
//!
//! The search walks outward from the read: the earlier statements of its own iteration, nearest first, then
//! the earlier iterations of its loop, then the same one loop further out. It stops when every instance of the
//! read has a write that is certain. May-writes that it passes on the way are possible sources too.

use std::cell::OnceCell;

use indexmap::{IndexMap, IndexSet};

use crate::isl::{Dim, Error, Map, Result, Set};
use crate::scop::nesting::Nesting;
use crate::scop::{AccessKind, ArrayId, ReferenceId, References};

/// The may-writes that one read may see. In a run of conditional updates each read sees all earlier ones, so without
/// a limit the edges would grow with the square of its length.
const MAX_POSSIBLE_SOURCES: usize = 256;

/// Values that flow from one write to one sink.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub source: ReferenceId,
    /// Point of the sink -> iteration of the source.
    pub relation: Map,
    /// The number of outer loops that are in the same iteration at both ends.
    pub shared: usize,
    /// Whether the next loop carries it; if not, no further loop holds both ends.
    pub carried: bool,
    /// Whether the source is the last write that is certain. If not, it is a may-write after that.
    pub certain: bool,
}

impl Edge {
    /// Whether the loop at `depth` carries it.
    pub(crate) fn is_carried_at(&self, depth: usize) -> bool {
        self.carried && self.shared == depth
    }

    /// Whether both ends lie in one run of the loop at `depth`, in the same iteration or in different ones.
    pub(crate) fn stays_within(&self, depth: usize) -> bool {
        self.shared + usize::from(self.carried) > depth
    }
}

/// A read, or the end of the region, which reads every written cell of a live array.
///
/// Its *points* are the read's iterations, each followed by the cell unless an iteration reads only one.
#[derive(Clone, Debug)]
pub(crate) struct Sink {
    /// `None` for the end of the region.
    pub reference: Option<ReferenceId>,
    /// Point -> cell.
    pub cells: Map,
    /// Each point has one certain edge, or is `initial`.
    pub edges: Vec<Edge>,
    /// The points with no certain write before them, unless there are none.
    pub initial: Option<Set>,
}

/// The sinks of one array: its reads in order, then the end of the region if it is live.
pub(super) fn sinks(nesting: &Nesting, array: ArrayId, live_out: bool) -> Result<Vec<Sink>> {
    let writes = Writes::new(nesting, nesting.writes_to(array).collect());
    let mut sinks = Vec::new();
    for &read in nesting.references_of[array.0].iter().filter(|&&reference| !nesting.writes(reference)) {
        let cells = &nesting.references[read].cells;
        let one_cell = cells.is_single_valued()?;
        let cells = if one_cell { cells.clone() } else { cells.range_map().flatten_domain() };
        sinks.push(Search::new(&writes, Some(read), cells).run()?);
    }
    if let Some(written) = writes.footprint().filter(|_| live_out) {
        sinks.push(Search::new(&writes, None, written.identity().without_tuple(Dim::In)).run()?);
    }
    Ok(sinks)
}

/// The writes to one array.
struct Writes<'a> {
    nesting: &'a Nesting,
    references: Vec<ReferenceId>,
    /// Cell -> iteration.
    inverses: IndexMap<ReferenceId, Map>,
    /// A number for each write, which writes with equal relations share. Of two such writes that are certain, the
    /// later always hides the earlier.
    shapes: OnceCell<IndexMap<ReferenceId, usize>>,
}

impl<'a> Writes<'a> {
    /// With fewer writes, comparing them costs more than it saves.
    const WORTH_COMPARING: usize = 8;

    fn new(nesting: &'a Nesting, references: Vec<ReferenceId>) -> Writes<'a> {
        let inverses =
            references.iter().map(|&reference| (reference, nesting.references[reference].cells.reverse())).collect();
        Writes { nesting, references, inverses, shapes: OnceCell::new() }
    }

    /// A number that only writes with equal relations share.
    fn shape(&self, write: ReferenceId) -> usize {
        let shapes = || {
            let mut texts = IndexSet::new();
            self.references
                .iter()
                .map(|&reference| (reference, texts.insert_full(self.inverses[&reference].to_string()).0))
                .collect()
        };
        if self.references.len() < Self::WORTH_COMPARING { write.0 } else { self.shapes.get_or_init(shapes)[&write] }
    }

    /// Whether a certain write of the same shape is among `seen`, to which this one is added.
    fn is_hidden(&self, write: ReferenceId, seen: &mut IndexSet<usize>) -> bool {
        self.nesting.references[write].kind == AccessKind::Write && !seen.insert(self.shape(write))
    }

    /// The cells that are written; `None` if there is no write.
    fn footprint(&self) -> Option<Set> {
        let mut seen = IndexSet::new();
        let distinct = self.references.iter().copied().filter(|&write| !self.is_hidden(write, &mut seen));
        self.nesting.footprint(distinct, 0).map(|cells| cells.range())
    }
}

/// The search for the sources of one sink. A point is *open* until it has a certain source.
struct Search<'a> {
    writes: &'a Writes<'a>,
    /// `initial` holds the points that have no certain source yet.
    sink: Sink,
    /// The sink's `cells` on those points.
    wanted: Map,
    /// What [`Search::candidates`] has found since `wanted` last changed.
    candidates: IndexMap<(usize, usize, bool), Option<Map>>,
    /// The edges so far that are not certain.
    possible: usize,
}

impl<'a> Search<'a> {
    fn new(writes: &'a Writes<'a>, reference: Option<ReferenceId>, cells: Map) -> Search<'a> {
        let sink = Sink { reference, initial: Some(cells.domain()), edges: Vec::new(), cells: cells.clone() };
        Search { writes, sink, wanted: cells, candidates: IndexMap::new(), possible: 0 }
    }

    fn run(mut self) -> Result<Sink> {
        let nesting = self.writes.nesting;
        let around = self.sink.reference.map_or(&[][..], |reference| nesting.around(reference));
        let mut end = self.sink.reference.unwrap_or(ReferenceId(nesting.references.len()));
        for shared in (0..=around.len()).rev() {
            let enclosing = shared.checked_sub(1).map(|depth| nesting.loops[around[depth]].references);
            let start = enclosing.unwrap_or_default().start;
            self.same_iteration(References { start, end }, shared)?;
            if let Some(references) = enclosing.filter(|_| self.sink.initial.is_some()) {
                self.take_latest(references.among(&self.writes.references), shared - 1, true, &mut IndexSet::new())?;
            }
            end = start;
        }
        Ok(self.sink)
    }

    /// Looks at the statements and loops in `references`, the last one first.
    fn same_iteration(&mut self, references: References, shared: usize) -> Result<()> {
        let nesting = self.writes.nesting;
        let (mut writes, mut seen) = (references.among(&self.writes.references), IndexSet::new());
        while let Some(&last) = writes.last().filter(|_| self.sink.initial.is_some()) {
            let start = nesting.around(last).get(shared).map_or(last, |&inner| nesting.loops[inner].references.start);
            let (earlier, group) = writes.split_at(writes.partition_point(|&write| write < start));
            self.take_latest(group, shared, false, &mut seen)?;
            writes = earlier;
        }
        Ok(())
    }

    /// Gives each open point the latest of `group` in the same `shared` loops, and in an earlier iteration of
    /// the next if `carried`.
    fn take_latest(
        &mut self,
        group: &[ReferenceId],
        shared: usize,
        carried: bool,
        seen: &mut IndexSet<usize>,
    ) -> Result<()> {
        let nesting = self.writes.nesting;
        let may_meet = |a: ReferenceId, b: ReferenceId| nesting.references[a].may_meet(&nesting.references[b]);
        let (mut certain, mut possible) = (Vec::<Edge>::new(), Vec::new());
        for &source in group.iter().rev() {
            let reference = &nesting.references[source];
            if self.sink.reference.is_some_and(|read| !may_meet(read, source)) || self.writes.is_hidden(source, seen) {
                continue;
            }
            let Some(relation) = self.candidates(source, shared, carried)? else { continue };
            let mut edge = Edge { source, relation, shared, carried, certain: reference.kind == AccessKind::Write };
            if !edge.certain {
                possible.push(edge);
                continue;
            }
            if !edge.relation.plain_is_single_valued()? {
                edge.relation = edge.relation.lexmax().coalesce();
            }
            for rival in certain.iter_mut().filter(|rival| may_meet(rival.source, source)) {
                rival.relation = rival.relation.subtract_domain(&self.later_than(&edge, rival).domain());
                edge.relation = edge.relation.subtract_domain(&rival.relation.domain());
            }
            if certain.is_empty() || !edge.relation.is_empty()? {
                certain.push(edge);
            }
        }
        for edge in &mut possible {
            let source = edge.source;
            for rival in certain.iter().filter(|rival| may_meet(rival.source, source)) {
                let free = edge.relation.subtract_domain(&rival.relation.domain());
                edge.relation = free.union(&self.later_than(edge, rival));
            }
        }
        let contested = certain.len() + possible.len() > 1;
        for mut edge in certain.into_iter().chain(possible) {
            if contested {
                if edge.relation.is_empty()? {
                    continue;
                }
                edge.relation = edge.relation.coalesce();
            }
            self.record(edge)?;
        }
        Ok(())
    }

    /// Open point -> the iterations of `source` that write its cell, among those that [`Search::take_latest`] describes.
    fn candidates(&mut self, source: ReferenceId, shared: usize, carried: bool) -> Result<Option<Map>> {
        let key = (self.writes.shape(source), shared, carried);
        if let Some(known) = self.candidates.get(&key) {
            return Ok(known.clone());
        }
        let mut relation = self.wanted.then(&self.writes.inverses[&source]).equate_first(shared);
        if carried {
            relation = relation.order_gt(Dim::In, shared, Dim::Out, shared);
        }
        let found = (!relation.is_empty()?).then_some(relation);
        self.candidates.insert(key, found.clone());
        Ok(found)
    }

    /// The pairs of `edge` whose write comes after the one that `rival` has for the same point.
    fn later_than(&self, edge: &Edge, rival: &Edge) -> Map {
        let common = self.writes.nesting.common_depth(edge.source, rival.source);
        let theirs = rival.relation.truncate(Dim::Out, common);
        let mut later = theirs.then(&Map::lex_lt(&theirs.space().range()));
        if edge.source > rival.source {
            later = later.union(&theirs);
        }
        edge.relation.intersect(&later.add_dims(Dim::Out, edge.relation.dim(Dim::Out).saturating_sub(common)))
    }

    /// Adds an edge to the sink, and closes the points that it is certain for.
    fn record(&mut self, edge: Edge) -> Result<()> {
        self.possible += usize::from(!edge.certain);
        if self.possible > MAX_POSSIBLE_SOURCES {
            return Err(Error::Invalid(format!("more than {MAX_POSSIBLE_SOURCES} conditional writes reach one read")));
        }
        if let Some(open) = self.sink.initial.as_ref().filter(|_| edge.certain) {
            let found = edge.relation.domain();
            self.sink.initial = (!open.plain_is_equal(&found)?).then(|| open.subtract(&found));
            match &mut self.sink.initial {
                Some(open) if !open.is_empty()? => {
                    *open = open.coalesce();
                    self.wanted = self.sink.cells.intersect_domain(open);
                    self.candidates.clear();
                }
                covered => *covered = None,
            }
        }
        self.sink.edges.push(edge);
        Ok(())
    }
}
