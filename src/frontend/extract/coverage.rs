//! Temporaries that are written and read under the same conditions on data (Tu and Padua 1993).
//!
//! ```text
//! if (wet) for (k = 0; k < n; k++) melt[k] = ...;
//! for (k = 0; k < n; k++) if (wet) y[i] += melt[k];
//! ```
//!
//! Inside a loop over `i` that computes `wet`, each read sees a write of its own iteration of `i`. If `melt` is also
//! dead after the region, nobody could tell if the write stored garbage where the condition fails. The write therefore
//! counts as certain.

use std::rc::Rc;

use super::Result;
use super::area::Area;
use super::assume::{Assume, Model};
use super::reach::Reach;
use crate::isl::{Dim, Map};
use crate::scop::{Access, AccessKind, Statement};
use crate::ssa::Atom;

/// The most pairs of a read and a write that are compared for one array.
const MAX_PAIRS: usize = 256;

/// One access to an array.
#[derive(Clone)]
pub(super) struct Occurrence<'a> {
    pub statement: usize,
    pub access: usize,
    pub reach: Rc<Reach>,
    /// The [path](super::control::Unit::path) of its unit.
    pub path: &'a [usize],
}

impl Occurrence<'_> {
    fn of<'s>(&self, statements: &'s [Statement]) -> &'s Access {
        &statements[self.statement].accesses[self.access]
    }

    /// Iteration -> cell.
    fn cells(&self, statements: &[Statement]) -> Map {
        let relation = &self.of(statements).pieces[0].relation;
        relation.intersect_domain(&statements[self.statement].domain).without_tuple(Dim::In)
    }

    /// The number of loops around both.
    fn common_depth(&self, other: &Occurrence) -> usize {
        let loops = |path: &[usize]| path.len() - 1;
        self.path
            .iter()
            .zip(other.path)
            .take(loops(self.path).min(loops(other.path)))
            .take_while(|(a, b)| a == b)
            .count()
    }
}

/// Makes the conditional writes of an array that is dead after the region certain, where that cannot be observed.
///
/// The accesses, in order, are cut into runs. Each starts with a write and goes on while that write's conditions hold.
/// No value passes between runs if each covers its own reads, and none is inside a loop that holds only part of another.
pub(super) fn strengthen(
    area: &Area,
    model: &mut Model,
    statements: &mut [Statement],
    occurrences: &[Occurrence],
) -> Result<()> {
    let is_decided = |at: &Occurrence| {
        let access = at.of(statements);
        access.kind.writes() && access.dynamic.is_empty() && at.reach.decided
    };
    let is_doubtful = |at: &Occurrence| is_decided(at) && at.of(statements).kind == AccessKind::MayWrite;
    if !occurrences.iter().any(is_doubtful) {
        return Ok(());
    }
    let (mut rest, mut runs) = (occurrences, Vec::new());
    while let Some(first) = rest.first() {
        let holds = |at: &&Occurrence| first.reach.conditions.iter().all(|own| at.reach.conditions.contains(own));
        let (run, later) = rest.split_at(rest.iter().take_while(holds).count());
        let writes = run.iter().filter(|at| is_decided(at) && at.reach.conditions == first.reach.conditions);
        runs.push((run, writes.collect::<Vec<_>>(), first.common_depth(&run[run.len() - 1])));
        rest = later;
    }
    let interleaved = runs.windows(2).any(|pair| {
        let ((earlier, _, depth), (later, _, next_depth)) = (&pair[0], &pair[1]);
        earlier[earlier.len() - 1].common_depth(&later[0]) > *depth.min(next_depth)
    });
    let pairs: usize = runs.iter().map(|(run, writes, _)| run.len() * writes.len()).sum();
    let certain: Vec<_> = runs.iter().flat_map(|(_, writes, _)| writes).filter(|at| is_doubtful(at)).collect();
    let wavers = runs.iter().any(|(run, _, depth)| changes_inside(area, &run[0].reach, *depth));
    if interleaved || wavers || pairs > MAX_PAIRS || certain.is_empty() {
        return Ok(());
    }
    let context = model.context.clone();
    for (run, writes, depth) in &runs {
        for read in run.iter().filter(|at| !at.of(statements).kind.writes()) {
            let mut open = read.cells(statements);
            for write in writes {
                let cells = write.cells(statements);
                open = open.subtract(&earlier(read, write, *depth, &open, &cells).then(&cells));
            }
            // A read of the first cell is covered unless the loop that writes the array is empty.
            if !open.is_empty()? && !model.exclude(&open.domain(), &read.reach.set, Assume::IfOrdinary)? {
                model.context = context;
                return Ok(());
            }
        }
    }
    for (statement, access) in certain.into_iter().map(|at| (at.statement, at.access)).collect::<Vec<_>>() {
        statements[statement].accesses[access].kind = AccessKind::Write;
    }
    Ok(())
}

/// Iteration of `read` -> the iterations of `write` that come before it in the same pass of the first `depth` loops.
fn earlier(read: &Occurrence, write: &Occurrence, depth: usize, reads: &Map, writes: &Map) -> Map {
    let (all, common) = (Map::between(&reads.domain(), &writes.domain()), read.common_depth(write));
    let is_before = (write.statement, write.access) < (read.statement, read.access);
    let same = if is_before { all.equate_first(common) } else { all.subtract(&all) };
    (depth..common).fold(same, |earlier, dim| {
        let level = all.equate_first(dim);
        earlier.union(&match read.reach.axes[dim].step > 0 {
            true => level.order_gt(Dim::In, dim, Dim::Out, dim),
            false => level.order_lt(Dim::In, dim, Dim::Out, dim),
        })
    })
}

/// Whether a condition of `reach` may change while its first `depth` loops stay in one iteration.
fn changes_inside(area: &Area, reach: &Reach, depth: usize) -> bool {
    let loops = &area.ssa.loops;
    let is_inside = |block| reach.axes.get(depth).and_then(|axis| axis.id).is_some_and(|id| loops.contains(id, block));
    let changes = &mut |atom: &Atom| match *atom {
        Atom::Iterator(position) => position >= depth,
        Atom::Counter(id) => is_inside(loops[id].header),
        Atom::Value(value, _) => area.ssa.uses.block(value).is_some_and(is_inside),
        _ => false,
    };
    reach.conditions.iter().any(|condition| condition.any(changes))
}
