//! The instances of a region at one size, in order.

use super::Sizes;
use super::affine::NumericFunction;
use super::interpret::{Stop, mix};
use crate::isl::{self, Dim, Map, Set};
use crate::scop::Scop;

/// A domain whose bounding box holds this many times the limit is not worth counting.
const SPARSEST: f64 = 256.0;

/// Values for all parameters, to put into sets and maps.
pub(super) struct ParameterValues(Set);

impl ParameterValues {
    pub fn new(sizes: &Sizes) -> ParameterValues {
        ParameterValues(sizes.to_set())
    }

    pub fn set(&self, set: &Set) -> Set {
        set.intersect_params(&self.0).project_out(Dim::Param, 0, self.0.dim(Dim::Param))
    }

    pub fn map(&self, map: &Map) -> Map {
        map.intersect_params(&self.0).project_out(Dim::Param, 0, self.0.dim(Dim::Param))
    }
}

/// A statement instance.
pub(super) struct TimedInstance {
    pub statement: usize,
    pub coordinates: Vec<i64>,
    pub time: Vec<i64>,
}

/// All instances in the order of their times, unless there are more than `limit`.
pub(super) fn in_order(scop: &Scop, fixed: &ParameterValues, limit: usize) -> Result<Vec<TimedInstance>, Stop> {
    let domains: Vec<_> = scop.statements.iter().map(|statement| fixed.set(&statement.domain)).collect();
    let mut points = Vec::new();
    let mut room = limit;
    for domain in &domains {
        if box_volume(domain)? > SPARSEST * limit as f64 {
            return Err(Stop::TooLarge(limit));
        }
        let listed = domain.points(room)?.ok_or(Stop::TooLarge(limit))?;
        room -= listed.len();
        points.push(listed);
    }
    let mut instances = Vec::new();
    for (statement, points) in points.into_iter().enumerate().filter(|(_, points)| !points.is_empty()) {
        let schedule = NumericFunction::new(&fixed.map(&scop.statements[statement].schedule), &domains[statement])?;
        for coordinates in points {
            let time = schedule.at(&coordinates).ok_or_else(|| Stop::Undefined("an instance has no time".into()))?;
            instances.push(TimedInstance { statement, coordinates, time });
        }
    }
    instances.sort_unstable_by(|a, b| a.time.cmp(&b.time));
    Ok(instances)
}

/// The number of points in the bounding box of `domain`.
fn box_volume(domain: &Set) -> isl::Result<f64> {
    let extent = |dim| {
        let ends = domain.dim_min_value(dim)?.zip(domain.dim_max_value(dim)?);
        Ok(ends.map_or(1.0, |(least, greatest)| greatest as f64 - least as f64 + 1.0))
    };
    (0..domain.dim(Dim::Out)).map(extent).product()
}

/// Shuffles the iterations of each parallel loop among `instances`, which are in order.
pub(super) fn shuffle_parallel_loops(scop: &Scop, instances: &mut [TimedInstance], seed: u64) {
    let depth = instances.first().map_or(0, |instance| instance.time.len());
    let is_parallel = |statement: usize, dim: usize| scop.statements[statement].loops[dim].is_parallel();
    for dim in (0..depth).filter(|&dim| (0..scop.statements.len()).any(|statement| is_parallel(statement, dim))) {
        for looped in instances.chunk_by_mut(|a, b| a.time[..dim] == b.time[..dim]) {
            if looped.iter().all(|instance| is_parallel(instance.statement, dim)) {
                looped.sort_by_cached_key(|instance| mix(seed, instance.time[dim] as u64));
            }
        }
    }
}
