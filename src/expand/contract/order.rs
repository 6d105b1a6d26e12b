//! The parts of a region that a schedule reorders, and the pairs of accesses whose order it breaks.

use std::ops::{Range, RangeBounds};

use indexmap::{IndexMap, IndexSet};

use crate::isl::{Aff, Dim, Map, Result, Set};
use crate::scop::frames::{Frames, LoopId, SiteId};
use crate::scop::{LoopKind, Nest, Scop};

/// The value of a new loop as a function of the old ones.
struct Coordinate {
    function: Aff,
    /// The old loops that it depends on.
    involves: Vec<usize>,
}

/// How one statement moves.
struct Motion {
    /// Old iteration -> new iteration.
    map: Map,
    /// For each new loop, a position in [`Reordering::coordinates`], if the function has one piece.
    coordinates: Vec<Option<usize>>,
    /// Its position in the new program text.
    position: usize,
}

/// Neighbouring statements whose order changes, inside loops that stay as they are.
pub(super) struct Reordering<'a> {
    /// The number of those loops.
    pub depth: usize,
    /// In their new order.
    pub statements: Vec<usize>,
    pub sites: Range<SiteId>,
    before: &'a Frames,
    timed: &'a Scop,
    pub after: &'a Frames,
    motions: IndexMap<usize, Motion>,
    coordinates: Vec<Coordinate>,
}

impl<'a> Reordering<'a> {
    /// `functions` are those of the schedule.
    pub(super) fn all(
        old: (&Scop, &'a Frames),
        new: (&'a Scop, &'a Frames),
        functions: &IndexMap<usize, Vec<Aff>>,
    ) -> Result<Vec<Reordering<'a>>> {
        let mut all = Vec::new();
        Self::among(old.0.nest(), new.0.nest(), 0, (old.1, new.0, new.1), &mut all);
        all.iter_mut().try_for_each(|reordering| reordering.move_statements(functions))?;
        Ok(all)
    }

    /// Cuts two lists with the same statements wherever the same ones have come in both.
    fn among(
        mut old: &[Nest],
        mut new: &[Nest],
        depth: usize,
        of: (&'a Frames, &'a Scop, &'a Frames),
        all: &mut Vec<Self>,
    ) {
        let (before, timed, after) = of;
        while !old.is_empty() {
            let (mut unmatched, mut counts, mut taken) = (IndexSet::new(), [0, 0], [0, 0]);
            while counts[0] == 0 || !unmatched.is_empty() {
                let side = usize::from(counts[1] < counts[0]);
                for statement in [old, new][side][taken[side]].statements() {
                    counts[side] += 1;
                    if !unmatched.swap_remove(&statement) {
                        unmatched.insert(statement);
                    }
                }
                taken[side] += 1;
            }
            let segment = (&old[..taken[0]], &new[..taken[1]]);
            (old, new) = (&old[taken[0]..], &new[taken[1]..]);
            let statements: Vec<_> = segment.1.iter().flat_map(Nest::statements).collect();
            match segment {
                ([Nest::Statement(_)], [Nest::Statement(_)]) => {}
                ([Nest::Loop { body: old, .. }], [Nest::Loop { body: new, .. }])
                    if !after.kind(timed, after.frame(statements[0]).loops[depth]).is_parallel()
                        && statements.iter().all(|&id| {
                            let [old, new] = [before, after].map(|frames| frames.frame(id).iteration.output(depth));
                            old.plain_is_equal(&new) == Ok(true)
                                || old
                                    .intersect_domain(&timed.statements[id].domain)
                                    .intersect_params(&after.facts)
                                    .is_subset(&new)
                                    == Ok(true)
                        }) =>
                {
                    Self::among(old, new, depth + 1, of, all);
                }
                _ => {
                    let sites = statements.iter().map(|&id| before.frame(id).sites.clone());
                    let sites = sites.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
                    let (motions, coordinates) = Default::default();
                    all.push(Reordering { depth, statements, sites, before, timed, after, motions, coordinates });
                }
            }
        }
    }

    fn move_statements(&mut self, functions: &IndexMap<usize, Vec<Aff>>) -> Result<()> {
        let deepest = self.statements.iter().map(|&id| self.before.frame(id).loops.len()).max().unwrap_or(0);
        for (position, &id) in self.statements.iter().enumerate() {
            let (frame, new) = (self.before.frame(id), self.after.frame(id));
            let map = frame.on_iterations(&new.values).align_params(&self.before.facts.space());
            let values = match functions.get(&id) {
                Some(time) => new.loops.iter().map(|&outer| time[self.after.loops[outer].dim].clone()).collect(),
                None => match &map.to_function().pieces()?[..] {
                    [(_, only)] => only.outputs(),
                    _ => Vec::new(),
                },
            };
            let mut coordinates = vec![None; map.dim(Dim::Out)];
            for (coordinate, value) in coordinates.iter_mut().zip(values) {
                let function = value.add_dims(Dim::In, deepest - frame.loops.len());
                let known =
                    self.coordinates.iter().position(|other| other.function.plain_is_equal(&function) == Ok(true));
                *coordinate = known.or(Some(self.coordinates.len()));
                if known.is_none() {
                    let involves =
                        (0..deepest).filter(|&old| function.involves_dims(Dim::In, old, 1) != Ok(false)).collect();
                    self.coordinates.push(Coordinate { function, involves });
                }
            }
            self.motions.insert(id, Motion { map, coordinates, position });
        }
        Ok(())
    }

    fn motion(&self, site: SiteId) -> &Motion {
        &self.motions[&self.before.sites[site].statement]
    }

    /// Old iteration -> the first `depth` new loops.
    pub(super) fn moved(&self, site: SiteId, depth: usize) -> Map {
        self.motion(site).map.truncate(Dim::Out, depth)
    }

    /// The same from the first `old` old loops, which fix those, whether or not the site's statement runs there.
    pub(super) fn moved_outer(&self, site: SiteId, old: &Set, depth: usize) -> Map {
        let value = |depth: usize| match self.shared(site, site, depth).filter(|_| depth >= self.depth) {
            Some(coordinate) => coordinate.function.to_map().truncate(Dim::In, old.dim(Dim::Out)),
            None => Aff::variable(&old.space(), depth).to_map(),
        };
        (0..depth).fold(Map::from_domain(old), |map, depth| map.flat_range_product(&value(depth)))
    }

    /// The new loops around a site.
    pub(super) fn new_loops(&self, site: SiteId) -> &[LoopId] {
        &self.after.frame(self.before.sites[site].statement).loops
    }

    pub(super) fn new_common_depth(&self, a: SiteId, b: SiteId) -> usize {
        self.new_loops(a).iter().zip(self.new_loops(b)).take_while(|(a, b)| a == b).count()
    }

    pub(super) fn kind(&self, site: SiteId, depth: usize) -> LoopKind {
        self.after.kind(self.timed, self.new_loops(site)[depth])
    }

    /// The new loop at `depth`, if it is the same function of the old loops for both sites.
    fn shared(&self, a: SiteId, b: SiteId, depth: usize) -> Option<&Coordinate> {
        let coordinate = self.motion(a).coordinates[depth]?;
        (self.motion(b).coordinates[depth] == Some(coordinate)).then(|| &self.coordinates[coordinate])
    }

    /// Whether the first `old` old loops fix the new loop at `depth` for all of `sites`.
    pub(super) fn is_fixed(&self, sites: &[SiteId], depth: usize, old: usize) -> bool {
        let fixed = |coordinate: &Coordinate| coordinate.involves.iter().all(|&involved| involved < old);
        sites.iter().all(|&site| self.shared(sites[0], site, depth).is_some_and(fixed))
    }

    /// Whether the old loop at `old` is the innermost that a new loop of lanes around `site` steps.
    pub(super) fn has_lanes(&self, site: SiteId, old: usize) -> bool {
        let steps =
            |depth| self.shared(site, site, depth).is_some_and(|coordinate| coordinate.involves.last() == Some(&old));
        (self.depth..self.new_loops(site).len()).any(|depth| steps(depth) && self.is_lanes(site, depth))
    }

    pub(super) fn is_lanes(&self, site: SiteId, depth: usize) -> bool {
        self.kind(site, depth) == LoopKind::Lanes
    }

    /// Two of `sites`, all of one array, that access one cell in a fixed order, which the schedule does not keep
    /// though they share an iteration of the first `scope` new loops. `levels` are the old loops that may carry the
    /// pair, or the depth at which it parts, and `may_carry` is asked before isl looks at a loop's pairs.
    pub(super) fn broken(
        &self,
        sites: &[SiteId],
        levels: impl RangeBounds<usize>,
        scope: usize,
        mut may_carry: impl FnMut(LoopId) -> Result<bool>,
    ) -> Result<Option<[SiteId; 2]>> {
        let (frames, mut carriers) = (self.before, IndexMap::new());
        for (&first, &second) in sites.iter().flat_map(|first| sites.iter().map(move |second| (first, second))) {
            let (a, b) = (&frames.sites[first], &frames.sites[second]);
            if !(a.kind.writes() || b.kind.writes()) || !a.may_meet(b) {
                continue;
            }
            let common = frames.common_depth(first, second);
            for level in (self.depth..common + usize::from(first < second)).filter(|level| levels.contains(level)) {
                let carrier = frames.around(first)[..common].get(level);
                if self.plainly_keeps(first, second, level, carrier.is_some()) {
                    continue;
                }
                if let Some(&carrier) = carrier {
                    if !carriers.contains_key(&carrier) {
                        carriers.insert(carrier, may_carry(carrier)?);
                    }
                    if !carriers[&carrier] {
                        continue;
                    }
                }
                let pairs = a.cells.then(&b.cells.reverse()).equate_first(level);
                let pairs = if carrier.is_some() { pairs.order_lt(Dim::In, level, Dim::Out, level) } else { pairs };
                if !pairs.is_empty()? && !self.keeps(first, second, &pairs, scope)? {
                    return Ok(Some([first, second]));
                }
            }
        }
        Ok(None)
    }

    /// Whether the shapes of the loops alone show that `first` stays before `second` when they share `level` old
    /// loops and, if `carried`, `second` is in a later iteration of the next.
    fn plainly_keeps(&self, first: SiteId, second: SiteId, level: usize, carried: bool) -> bool {
        for depth in self.depth..self.new_common_depth(first, second) {
            match self.shared(first, second, depth) {
                Some(coordinate) if coordinate.involves.iter().all(|&old| old < level) => {}
                Some(Coordinate { function, involves }) if carried && *involves == [level] => {
                    let plain = function.involves_dims(Dim::Div, 0, function.dim(Dim::Div)) == Ok(false);
                    let rising = function.coefficient(Dim::In, level).is_ok_and(|factor| factor > Some(0));
                    return plain && rising && !self.kind(first, depth).is_parallel();
                }
                _ => return false,
            }
        }
        let (first, second) = (self.motion(first).position, self.motion(second).position);
        first < second || (first == second && !carried)
    }

    fn keeps(&self, first: SiteId, second: SiteId, pairs: &Map, scope: usize) -> Result<bool> {
        let (a, b) = (self.motion(first), self.motion(second));
        let mut tied = pairs.apply_domain(&a.map).then(&b.map).equate_first(scope);
        for depth in scope..self.new_common_depth(first, second) {
            let unordered =
                self.kind(first, depth).is_parallel() && !tied.order_lt(Dim::In, depth, Dim::Out, depth).is_empty()?;
            if unordered || !tied.order_gt(Dim::In, depth, Dim::Out, depth).is_empty()? {
                return Ok(false);
            }
            tied = tied.equate(Dim::In, depth, Dim::Out, depth);
        }
        Ok(a.position <= b.position || tied.is_empty()?)
    }
}
