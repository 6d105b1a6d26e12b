//! The parts of a region that a schedule reorders, and the pairs of references whose order it breaks.
//!
//! If `for t { A; for i { B; C } }` becomes `for t { A; for i { B } for i { C } }`, the loop over `t` and the statement
//! `A` are as they were. The one reordered part holds `B` and `C`, inside one unchanged loop. There the new order breaks
//! a pair if, say, `C` reads a cell that `B` overwrites in a later iteration of `i`.

use std::ops::RangeBounds;

use indexmap::{IndexMap, IndexSet};

use super::times::Counters;
use crate::isl::{Aff, Dim, Map, Result, Set};
use crate::scop::nesting::Nesting;
use crate::scop::tree::{Loop, Node};
use crate::scop::{LoopId, LoopKind, ReferenceId, References, Scop, StatementId};

/// How many classes of equal references a new one is compared with.
const RECENT_CLASSES: usize = 16;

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
    pub statements: Vec<StatementId>,
    pub references: References,
    before: &'a Nesting,
    after: &'a Nesting,
    motions: IndexMap<StatementId, Motion>,
    coordinates: Vec<Coordinate>,
    /// See [`Reordering::blocks_of`].
    blocks: IndexMap<StatementId, (i64, Aff)>,
}

impl<'a> Reordering<'a> {
    /// The reordered parts. `planned` gives the new counters of each statement, where the planner knows them.
    pub(super) fn all(
        old: (&Scop, &'a Nesting),
        new: (&Scop, &'a Nesting),
        planned: Option<&IndexMap<StatementId, Counters>>,
    ) -> Result<Vec<Reordering<'a>>> {
        let mut all = Vec::new();
        Self::among(old.0.tree(), new.0.tree(), 0, [old.1, new.1], &mut all);
        all.iter_mut().try_for_each(|reordering| reordering.move_statements(planned))?;
        Ok(all)
    }

    /// Cuts two lists with the same statements into the shortest pieces that hold the same statements too.
    fn among(mut old: &[Node], mut new: &[Node], depth: usize, nestings: [&'a Nesting; 2], all: &mut Vec<Self>) {
        let [before, after] = nestings;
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
            let pieces = (&old[..taken[0]], &new[..taken[1]]);
            (old, new) = (&old[taken[0]..], &new[taken[1]..]);
            match pieces {
                ([Node::Statement(_)], [Node::Statement(_)]) => {}
                ([Node::Loop(old)], [Node::Loop(new)]) if is_unchanged(old, new, depth, nestings) => {
                    Self::among(&old.body, &new.body, depth + 1, nestings, all);
                }
                _ => {
                    let statements: Vec<_> = pieces.1.iter().flat_map(Node::statements).collect();
                    let hull = |a: References, b: References| References {
                        start: a.start.min(b.start),
                        end: a.end.max(b.end),
                    };
                    let references = statements.iter().map(|&id| before.statement(id).references).reduce(hull);
                    let (references, (motions, coordinates, blocks)) =
                        (references.unwrap_or_default(), Default::default());
                    all.push(Reordering { depth, statements, references, before, after, motions, coordinates, blocks });
                }
            }
        }
    }

    fn move_statements(&mut self, planned: Option<&IndexMap<StatementId, Counters>>) -> Result<()> {
        let deepest = self.statements.iter().map(|&id| self.before.statement(id).loops.len()).max().unwrap_or(0);
        for (position, &id) in self.statements.iter().enumerate() {
            let (info, new) = (self.before.statement(id), self.after.statement(id));
            let map = info.on_iterations(&new.values).align_params(&self.before.facts.space());
            let values = match planned {
                Some(planned) => {
                    self.blocks.extend(planned[&id].strips.get(self.depth).cloned().flatten().map(|it| (id, it)));
                    planned[&id].functions.clone()
                }
                None => match &map.to_function().pieces()?[..] {
                    [(_, only)] => only.outputs(),
                    _ => Vec::new(),
                },
            };
            let mut coordinates = vec![None; map.dim(Dim::Out)];
            for (coordinate, value) in coordinates.iter_mut().zip(values) {
                let function = value.add_dims(Dim::In, deepest - info.loops.len());
                let known =
                    self.coordinates.iter().position(|other| other.function.plain_is_equal(&function) == Ok(true));
                *coordinate = known.or(Some(self.coordinates.len()));
                if known.is_none() {
                    let involves = (0..deepest).filter(|&old| function.may_depend_on(old)).collect();
                    self.coordinates.push(Coordinate { function, involves });
                }
            }
            self.motions.insert(id, Motion { map, coordinates, position });
        }
        Ok(())
    }

    fn motion(&self, reference: ReferenceId) -> &Motion {
        &self.motions[&self.before.references[reference].statement]
    }

    /// Old iteration -> the first `depth` new loops.
    pub(super) fn moved(&self, reference: ReferenceId, depth: usize) -> Map {
        self.motion(reference).map.truncate(Dim::Out, depth)
    }

    /// Like [`Self::moved`], but for `old`, a set of iterations of the outer old loops that determine those new loops.
    /// The reference's own statement need not run in them.
    pub(super) fn moved_outer(&self, reference: ReferenceId, old: &Set, depth: usize) -> Map {
        let value = |depth: usize| match self.shared(reference, reference, depth).filter(|_| depth >= self.depth) {
            Some(coordinate) => coordinate.function.to_map().truncate(Dim::In, old.dim(Dim::Out)),
            None => Aff::variable(&old.space(), depth).to_map(),
        };
        (0..depth).fold(Map::from_domain(old), |map, depth| map.flat_range_product(&value(depth)))
    }

    /// If the outermost new loop of the part steps over blocks of an old one: the iterations in a block, and the number
    /// of a reference's iteration among all of that loop's.
    pub(super) fn blocks_of(&self, reference: ReferenceId) -> Option<(i64, Aff)> {
        self.blocks.get(&self.before.references[reference].statement).cloned()
    }

    /// The new loops around a reference.
    pub(super) fn new_loops(&self, reference: ReferenceId) -> &[LoopId] {
        &self.after.statement(self.before.references[reference].statement).loops
    }

    pub(super) fn new_common_depth(&self, a: ReferenceId, b: ReferenceId) -> usize {
        self.new_loops(a).iter().zip(self.new_loops(b)).take_while(|(a, b)| a == b).count()
    }

    pub(super) fn kind(&self, reference: ReferenceId, depth: usize) -> LoopKind {
        self.after.loops[self.new_loops(reference)[depth]].kind
    }

    /// The new loop at `depth`, if it is the same function of the old loops for both references.
    fn shared(&self, a: ReferenceId, b: ReferenceId, depth: usize) -> Option<&Coordinate> {
        let coordinate = self.motion(a).coordinates[depth]?;
        (self.motion(b).coordinates[depth] == Some(coordinate)).then(|| &self.coordinates[coordinate])
    }

    /// Whether the first `old` old loops fix the new loop at `depth` for all of `references`.
    pub(super) fn is_fixed(&self, references: &[ReferenceId], depth: usize, old: usize) -> bool {
        let fixed = |coordinate: &Coordinate| coordinate.involves.iter().all(|&involved| involved < old);
        references.iter().all(|&reference| self.shared(references[0], reference, depth).is_some_and(fixed))
    }

    /// Whether the old loop at `old` is the innermost that a new loop of lanes around `reference` steps.
    pub(super) fn has_lanes(&self, reference: ReferenceId, old: usize) -> bool {
        let steps = |depth| {
            self.shared(reference, reference, depth).is_some_and(|coordinate| coordinate.involves.last() == Some(&old))
        };
        (self.depth..self.new_loops(reference).len()).any(|depth| steps(depth) && self.is_lanes(reference, depth))
    }

    pub(super) fn is_lanes(&self, reference: ReferenceId, depth: usize) -> bool {
        self.kind(reference, depth) == LoopKind::Lanes
    }

    /// The first and the last of each class of `references` that touch the same cells from the same old and new loops.
    /// The others break no pair that these do not, as long as no loop's statements change places.
    fn representatives(&self, references: &[ReferenceId]) -> Vec<ReferenceId> {
        let (mut classes, mut last_positions) = (Vec::<[ReferenceId; 2]>::new(), IndexMap::new());
        for &id in references {
            let position = self.motion(id).position;
            if last_positions.insert(self.new_loops(id), position) > Some(position) {
                return references.to_vec();
            }
            let is_alike = |class: &&mut [ReferenceId; 2]| {
                let (a, b) = (&self.before.references[class[0]], &self.before.references[id]);
                a.kind == b.kind
                    && a.may_meet(b)
                    && self.before.around(class[0]) == self.before.around(id)
                    && self.new_loops(class[0]) == self.new_loops(id)
                    && self.motion(class[0]).coordinates == self.motion(id).coordinates
                    && self.motion(id).coordinates.iter().all(Option::is_some)
                    && a.cells.plain_is_equal(&b.cells) == Ok(true)
            };
            match classes.iter_mut().rev().take(RECENT_CLASSES).find(is_alike) {
                Some(class) => class[1] = id,
                None => classes.push([id, id]),
            }
        }
        let mut kept = classes.concat();
        kept.sort();
        kept.dedup();
        kept
    }

    /// Finds two of `references`, all of one array, that touch one cell, one of them writing, and that the schedule
    /// swaps or runs at once within one iteration of the first `scope` new loops.
    ///
    /// The *level* of a pair is the number of old loops that are in the same iteration at both ends. Only pairs at
    /// `levels` count. `may_carry` is a cheap test of an old loop, which spares isl the pairs that it would carry.
    pub(super) fn broken(
        &self,
        references: &[ReferenceId],
        levels: impl RangeBounds<usize>,
        scope: usize,
        mut may_carry: impl FnMut(LoopId) -> Result<bool>,
    ) -> Result<Option<[ReferenceId; 2]>> {
        let (nesting, references, mut carriers) = (self.before, self.representatives(references), IndexMap::new());
        for (&first, &second) in
            references.iter().flat_map(|first| references.iter().map(move |second| (first, second)))
        {
            let (a, b) = (&nesting.references[first], &nesting.references[second]);
            if !(a.kind.writes() || b.kind.writes()) || !a.may_meet(b) {
                continue;
            }
            let common = nesting.common_depth(first, second);
            for level in (self.depth..common + usize::from(first < second)).filter(|level| levels.contains(level)) {
                let carrier = nesting.around(first)[..common].get(level);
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
    fn plainly_keeps(&self, first: ReferenceId, second: ReferenceId, level: usize, carried: bool) -> bool {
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

    /// Whether `pairs` of old iterations still run in their order.
    fn keeps(&self, first: ReferenceId, second: ReferenceId, pairs: &Map, scope: usize) -> Result<bool> {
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

/// Whether a new loop, `depth` deep, runs the iterations of an old one in their order.
fn is_unchanged(old: &Loop, new: &Loop, depth: usize, [before, after]: [&Nesting; 2]) -> bool {
    if new.kind.is_parallel() || !new.counter.sources.is_empty() {
        return !new.kind.is_parallel() && new.counter == old.counter;
    }
    // A caller's schedule does not say where its loops come from.
    new.statements().into_iter().all(|id| {
        let (old, new) = (before.statement(id), after.statement(id));
        let running = old.iteration.intersect_range(&old.iterations);
        running.output(depth).is_subset(&new.iteration.output(depth)) == Ok(true)
    })
}
