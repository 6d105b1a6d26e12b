//! The writes that must share a cell because one read may see any of them (Barthou, Cohen and Collard,
//! "Maximal static expansion", 1998).
//!
//! A group's cell sees some of the writes to one original cell, in their original order, and so holds the
//! right value for every read whose sources are all in the group. A coarser grouping is therefore safe too.

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use crate::dataflow::Sink;
use crate::isl::{self, Dim, Map, Result, Set};
use crate::scop::nesting::Nesting;
use crate::scop::{ReferenceId, Scop};

/// How often the relation "may reach the same read" is squared in search of its transitive closure.
const CLOSURE_ROUNDS: usize = 3;
/// The isl operations that the search may take.
const CLOSURE_BUDGET: u64 = 200_000;

/// Where the iterations of a write that is in a group go.
pub(super) enum Sharing {
    /// The group of each iteration is known.
    Exact {
        /// The iterations whose group holds the value from before the region, and so stays in place.
        in_place: Set,
        /// For each reference: iteration -> the first iteration of its group, where that belongs to the reference.
        leaders: Vec<(ReferenceId, Map)>,
    },
    /// All iterations write to the original array.
    InPlace,
    /// It shares with all of `references` one copy of the array for each iteration of the outer `depth` loops.
    Outer { references: Vec<ReferenceId>, depth: usize },
}

/// The sharing of each write that a read cannot tell from another.
pub(super) fn of(
    scop: &Scop,
    nesting: &Nesting,
    sinks: &[Sink],
    writes: &[ReferenceId],
) -> Result<IndexMap<ReferenceId, Sharing>> {
    let dynamic = |reference: ReferenceId| !nesting.references[reference].access_in(scop).dynamic.is_empty();
    let ambiguous: Vec<&Sink> = sinks
        .iter()
        .filter(|sink| sink.reference.is_some_and(dynamic) || sink.edges.iter().any(|edge| !edge.certain))
        .collect();
    let position = |reference| writes.partition_point(|&write| write < reference);
    let mut joined = UnionFind::new(writes.len());
    for pair in ambiguous.iter().flat_map(|sink| sink.edges.windows(2)) {
        joined.union(position(pair[0].source), position(pair[1].source));
    }
    let mut components = IndexMap::<usize, (Vec<ReferenceId>, Vec<&Sink>)>::new();
    for (position, &write) in writes.iter().enumerate() {
        components.entry(joined.find(position)).or_default().0.push(write);
    }
    for sink in ambiguous {
        if let Some(edge) = sink.edges.first() {
            components[&joined.find(position(edge.source))].1.push(sink);
        }
    }
    let mut sharing = IndexMap::new();
    for (references, sinks) in components.into_values() {
        let mut scattered = sinks.iter().any(|sink| sink.reference.is_some_and(dynamic));
        for &reference in &references {
            scattered |= dynamic(reference) || !nesting.references[reference].cells.is_single_valued()?;
        }
        if sinks.is_empty() && !scattered {
            continue;
        }
        let exact = if scattered {
            None
        } else {
            isl::attempt(CLOSURE_BUDGET, || exact(scop, nesting, &references, &sinks)).ok().flatten()
        };
        match exact {
            Some(exact) => sharing.extend(references.iter().copied().zip(exact)),
            None => {
                let depth = outer_depth(nesting, &references, &sinks, dynamic)?;
                let share =
                    || depth.map_or(Sharing::InPlace, |depth| Sharing::Outer { references: references.clone(), depth });
                sharing.extend(references.iter().map(|&reference| (reference, share())));
            }
        }
    }
    Ok(sharing)
}

/// The groups as the classes of the transitive closure, if it is found. Writes are compared by their times.
fn exact(scop: &Scop, nesting: &Nesting, references: &[ReferenceId], sinks: &[&Sink]) -> Result<Option<Vec<Sharing>>> {
    let time = |reference: ReferenceId| {
        let statement = nesting.references[reference].statement;
        let schedule = nesting.statement(statement).on_iterations(&scop.statements[statement].schedule);
        let time = schedule.add_dims(Dim::Out, 1).fix(Dim::Out, schedule.dim(Dim::Out), reference.0 as i128);
        time.intersect_domain(&nesting.references[reference].cells.domain())
    };
    let Some(mut together) = Map::unite(references.iter().map(|&reference| time(reference).range().identity())) else {
        return Ok(None);
    };
    let mut with_initial = Set::empty(&together.space().range());
    for sink in sinks {
        let Some(sources) = Map::unite(sink.edges.iter().map(|edge| edge.relation.then(&time(edge.source)))) else {
            continue;
        };
        together = together.union(&sources.reverse().then(&sources)).coalesce();
        if let Some(initial) = &sink.initial {
            with_initial = with_initial.union(&initial.apply(&sources));
        }
    }
    for _ in 0..CLOSURE_ROUNDS {
        let further = together.then(&together).coalesce();
        if further.is_subset(&together)? {
            let with_initial = with_initial.apply(&together).coalesce();
            let first = together.subtract_domain(&with_initial).lexmin().coalesce();
            let sharing = |&reference: &ReferenceId| Sharing::Exact {
                in_place: time(reference).intersect_range(&with_initial).domain().coalesce(),
                leaders: references
                    .iter()
                    .map(|&leader| (leader, time(reference).then(&first).then(&time(leader).reverse())))
                    .collect(),
            };
            return Ok(Some(references.iter().map(sharing).collect()));
        }
        together = further;
    }
    Ok(None)
}

/// How many outer loops keep the sources of each sink in one iteration; `None` if the writes must stay in place.
fn outer_depth(
    nesting: &Nesting,
    references: &[ReferenceId],
    sinks: &[&Sink],
    dynamic: impl Fn(ReferenceId) -> bool,
) -> Result<Option<usize>> {
    let mut depth =
        references.iter().map(|&reference| nesting.common_depth(references[0], reference)).min().unwrap_or(0);
    for sink in sinks {
        // All the cells that a data-dependent subscript may pick lie in one copy.
        let reader =
            sink.reference.filter(|&reference| dynamic(reference)).map(|reference| nesting.around(reference).len());
        if let Some(initial) = &sink.initial {
            let mut overwritten = reader.is_some();
            for edge in &sink.edges {
                overwritten |= !edge.relation.domain().is_disjoint(initial)?;
            }
            if overwritten {
                return Ok(None);
            }
        }
        let sources = |depth| {
            let all = Map::unite(sink.edges.iter().map(|edge| edge.relation.truncate(Dim::Out, depth)));
            all.map(|all| reader.map_or(all.clone(), |loops| all.truncate(Dim::In, loops)))
        };
        while depth > 0 && !sources(depth).map_or(Ok(true), |sources| sources.is_single_valued())? {
            depth -= 1;
        }
    }
    let bounded =
        nesting.footprint(references.iter().copied(), depth).map_or(Ok(false), |cells| cells.wrap().is_bounded())?;
    Ok((depth > 0 && bounded).then_some(depth))
}
