//! The cycles that one statement instance takes, on a processor with 32-byte vectors. Only ratios matter.

use super::profile::{Stride, Work};

pub(super) const VECTOR_BYTES: u64 = 32;
const OPERATION: f64 = 0.5;
const DIVISION: f64 = 5.0;
const CALL: f64 = 20.0;
const LATENCY: f64 = 3.5;
const DIVISION_LATENCY: f64 = 13.0;
const ACCESS: f64 = 0.5;
/// One element moved into or out of a vector by itself.
const LANE_ACCESS: f64 = 1.2;
/// An access that opens a cache line in each iteration.
const MISS: f64 = 3.0;

/// One cell copied between a strided array and its packed form.
pub(super) const PACKING: f64 = LANE_ACCESS;
/// Entering and leaving a vector loop whose trip count is no multiple of the vector.
pub(super) const RAGGED_LOOP: f64 = 15.0;

/// How one access behaves in the innermost loop.
#[derive(Clone, Copy)]
pub(super) struct Traffic {
    pub stride: Stride,
    /// Whether the cache line that it needs was not touched just before.
    pub misses: bool,
    /// Whether data decides if it is made.
    pub masked: bool,
}

/// In a serial loop; `waits` if the next iteration needs its result.
pub(super) fn scalar(work: &Work, traffic: &[Traffic], waits: bool) -> f64 {
    let memory: f64 = traffic
        .iter()
        .map(|access| {
            if access.misses {
                MISS
            } else if access.stride == Stride::Invariant {
                0.0
            } else {
                ACCESS
            }
        })
        .sum();
    let throughput = work.operations * OPERATION + work.divisions * DIVISION + work.calls * CALL + memory;
    let latency = work.chain.min(3.0) * LATENCY + work.divisions * DIVISION_LATENCY;
    if waits { throughput.max(latency) } else { throughput }
}

/// In one of the lanes of a loop with so many trips.
pub(super) fn vector(work: &Work, traffic: &[Traffic], trips: f64) -> f64 {
    let lanes = ((VECTOR_BYTES / work.bytes) as f64).min(trips);
    // Compilers make no vector code of a masked access to scattered cells.
    let scalar = work.calls > 0.0 || traffic.iter().any(|access| access.masked && access.stride >= Stride::Far);
    let lanes = if scalar { 1.0 } else { lanes };
    let access = |access: &Traffic| match access.stride {
        Stride::Invariant => 0.0,
        Stride::Unit => ACCESS / lanes,
        _ if access.misses => MISS,
        Stride::Far | Stride::Random => LANE_ACCESS,
    };
    (work.operations * OPERATION + work.divisions * DIVISION) / lanes
        + work.calls * CALL
        + traffic.iter().map(access).sum::<f64>()
}
