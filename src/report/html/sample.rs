//! A few iterations of a region, and the dependences between them before and after expansion.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::check::{Instance, Sizes, Stop, nearest_sizes, trace};
use crate::isl::{self, Dim, Set};
use crate::scop::{AccessKind, Scop, Statement};

/// The most instances in a picture.
const MAX_INSTANCES: usize = 130;
/// The most cells that the instances of one access may touch.
const MAX_TOUCHES: usize = 20_000;
/// The parameter value and the number of iterations of each loop to try, in turn.
const SCALES: [(i64, i64); 4] = [(4, 4), (4, 3), (4, 2), (2, 1)];

/// Why one instance must run before another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dependence {
    /// The later one only reuses a cell.
    False,
    /// The later one may read a value of the earlier one.
    True,
}

/// By the positions of the earlier and the later instance.
pub(super) type Dependences = BTreeMap<(usize, usize), Dependence>;

/// The instances that a picture shows, with their dependences.
pub(super) struct Sample {
    pub sizes: Sizes,
    /// The most iterations of one loop.
    pub iterations: i64,
    /// In the original order.
    pub instances: Vec<Instance>,
    pub before: Dependences,
    pub after: Dependences,
}

impl Sample {
    /// `expanded` has the schedules of `original`.
    pub fn new(original: &Scop, expanded: &Scop) -> Result<Sample, Stop> {
        if original.statements.len() > MAX_INSTANCES {
            return Err(Stop::TooLarge(MAX_INSTANCES));
        }
        for (size, iterations) in SCALES {
            let sizes = nearest_sizes(original, &vec![size; original.parameters.len()])?;
            let corners = original.statements.iter().map(|s| Ok((s.name(), corner(s, &sizes, iterations)?)));
            let corners: IndexMap<_, _> = isl::attempt(0, || corners.collect::<isl::Result<_>>())?;
            let instances = match trace(&restricted(original, &corners)?, &sizes, MAX_TOUCHES) {
                Ok(instances) if instances.len() <= MAX_INSTANCES => instances,
                Ok(_) | Err(Stop::TooLarge(_)) => continue,
                Err(stop) => return Err(stop),
            };
            let after = dependences(&trace(&restricted(expanded, &corners)?, &sizes, MAX_TOUCHES)?);
            return Ok(Sample { sizes, iterations, before: dependences(&instances), after, instances });
        }
        Err(Stop::TooLarge(MAX_INSTANCES))
    }
}

/// The instances at these sizes in which each iterator has one of its least `iterations` values.
fn corner(statement: &Statement, sizes: &Sizes, iterations: i64) -> isl::Result<Set> {
    let mut domain = statement.domain.intersect_params(&sizes.to_set());
    for dim in 0..domain.dim(Dim::Out) {
        if let Some(least) = domain.dim_min_value(dim)? {
            let span = i128::from(iterations - 1) * i128::from(domain.stride(dim)?.unwrap_or(1));
            domain = domain.upper_bound(Dim::Out, dim, i128::from(least) + span);
        }
    }
    Ok(domain)
}

/// Only the statements in `domains`, and only those instances.
fn restricted(scop: &Scop, domains: &IndexMap<String, Set>) -> isl::Result<Scop> {
    let restrict = |s: &Statement| Some(Statement { domain: domains.get(&s.name())?.clone(), ..s.clone() });
    scop.with_statements(scop.statements.iter().filter_map(restrict).collect())
}

/// The dependences that others do not imply through the same cell.
fn dependences(instances: &[Instance]) -> Dependences {
    let mut dependences = Dependences::new();
    // For each cell: the writes that it may hold, and the reads since the last of them.
    let mut cells = BTreeMap::<_, (Vec<usize>, Vec<usize>)>::new();
    for (position, instance) in instances.iter().enumerate() {
        for touch in &instance.touches {
            let (writes, reads) = cells.entry((touch.array, &touch.cell)).or_default();
            let (earlier, kind) = match touch.kind {
                AccessKind::Read => (&writes[..], Dependence::True),
                _ if reads.is_empty() => (&writes[writes.len().saturating_sub(1)..], Dependence::False),
                _ => (&reads[..], Dependence::False),
            };
            for &earlier in earlier.iter().filter(|&&earlier| earlier != position) {
                let known = dependences.entry((earlier, position)).or_insert(kind);
                *known = kind.max(*known);
            }
            match touch.kind {
                AccessKind::Read => reads.push(position),
                AccessKind::Write => (*writes, *reads) = (vec![position], Vec::new()),
                AccessKind::MayWrite => {
                    writes.push(position);
                    reads.clear();
                }
            }
        }
    }
    dependences
}
