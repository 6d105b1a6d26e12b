//! The processor that code is planned for. Every measured constant of the optimizer stands here.
//!
//! Times are in cycles. They come from the vendors' optimization manuals and are rounded to what is typical of the
//! processors that share a vector extension, because the planner compares only their ratios.

use std::str::FromStr;

/// A family of processors, by its widest vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    /// Any x86-64.
    Sse2,
    /// x86-64 from Haswell and Zen on.
    Avx2,
    /// x86-64 from Skylake-SP and Zen 4 on.
    Avx512,
    /// Any AArch64.
    Neon,
}

/// The names that gcc and clang take after `-march=` or `-mcpu=`. One that ends in `*` stands for all that start so.
const NAMES: [(Vectors, &str); 4] = [
    (
        Vectors::Sse2,
        "x86-64 x86-64-v2 nocona core2 nehalem corei7 westmere sandybridge corei7-avx ivybridge core-avx-i bonnell \
         atom silvermont slm goldmont* tremont k8* opteron* athlon* amdfam10 barcelona bdver1 bdver2 bdver3 btver*",
    ),
    (
        Vectors::Avx2,
        "x86-64-v3 haswell core-avx2 broadwell skylake alderlake raptorlake meteorlake gracemont arrowlake* lunarlake \
         pantherlake sierraforest grandridge clearwaterforest knl knm bdver4 znver1 znver2 znver3",
    ),
    (
        Vectors::Avx512,
        "x86-64-v4 skylake-avx512 cannonlake icelake* cascadelake cooperlake tigerlake rocketlake sapphirerapids \
         emeraldrapids graniterapids* diamondrapids znver4 znver5 znver6",
    ),
    (Vectors::Neon, "armv8* armv9* neoverse* cortex-a* cortex-x* apple* ampere* thunderx* a64fx grace"),
];

/// A name that [`Target`] does not know.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is no known processor; try `native`, `x86-64`, `x86-64-v3`, `x86-64-v4` or `armv8-a`")]
pub struct UnknownTarget(String);

/// What the planner knows about a processor. Parse one from a name that gcc takes after `-march=`; the default is
/// `native`.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// Its family.
    pub vectors: Vectors,
    pub(crate) vector_bytes: u64,
    pub(crate) vector_registers: u64,
    /// Whether vectors can be loaded and stored under a mask.
    pub(crate) has_masks: bool,
    /// One instruction on scalars, and one on vectors, when enough of them are independent.
    pub(crate) operation: [f64; 2],
    /// A load or a store that hits the first cache, likewise.
    pub(crate) access: [f64; 2],
    /// A division or a square root of doubles, for each result, likewise. One of floats takes half as long.
    pub(crate) division: [f64; 2],
    /// Moving one element between a vector and a cell of its own.
    pub(crate) lane_access: f64,
    /// Storing a vector under a mask. With AVX2 that takes 2 on Intel's processors and 18 on AMD's.
    pub(crate) masked_store: f64,
    /// A function of the math library, such as `exp`.
    pub(crate) call: f64,
    /// How long the next instruction waits for an integer operation, a floating-point one, and a division.
    pub(crate) latency: [f64; 3],
    /// How long a load waits for a store to the same cell.
    pub(crate) forwarding: f64,
    /// The instructions that can wait at once, which lets the end of a short recurrence overlap the next one.
    pub(crate) window: f64,
    /// A branch that goes the other way than the processor has guessed.
    pub(crate) misprediction: f64,
    /// Counting and testing in one iteration of a loop, and entering one whose trip count is no constant.
    pub(crate) loop_overhead: [f64; 2],
    /// Entering and leaving a vector loop whose trip count is no constant.
    pub(crate) ragged_loop: f64,
    /// The bytes of the first and the second cache that a core can count on.
    pub(crate) cache_bytes: [f64; 2],
    /// What each byte costs more once the data is too large for each of those.
    pub(crate) byte_beyond_cache: [f64; 2],
    /// An access to a new cache line in each iteration of a loop.
    pub(crate) miss: f64,
    /// Writing a byte of an array that is too large for the second cache, and reading it again in a later nest.
    pub(crate) round_trip: f64,
    /// Starting on a row that the prefetcher has not seen coming.
    pub(crate) new_row: f64,
    /// The rows of one array that can be walked at once without evicting each other: the ways of the first cache.
    pub(crate) streams: f64,
    /// The most bytes of new storage for one thread. More would leave its share of the last cache.
    pub(crate) scratch_bytes: u64,
    /// Guarding a new version and calling it, measured on an empty one.
    pub(crate) entry: f64,
    /// The least work for which a team of threads is started, for each thread: ten times what waking one takes.
    pub(crate) thread_work: u64,
    /// Handing one loop to a team that is awake, with the cache misses that follow.
    pub(crate) job: f64,
    /// What each further thread adds, as a part of the first. Threads share caches, memory and often a core.
    pub(crate) thread_yield: f64,
    /// The threads to plan for. Generated code decides again with the number that it finds.
    pub(crate) threads: f64,
}

impl Target {
    /// A typical processor of a family.
    pub fn of(vectors: Vectors) -> Target {
        let (vector_bytes, vector_registers, vector_division) = match vectors {
            Vectors::Sse2 => (16, 16, 2.3),
            Vectors::Avx2 => (32, 16, 1.5),
            Vectors::Avx512 => (64, 32, 1.0),
            Vectors::Neon => (16, 32, 3.0),
        };
        Target {
            vectors,
            vector_bytes,
            vector_registers,
            has_masks: matches!(vectors, Vectors::Avx2 | Vectors::Avx512),
            operation: [0.3, 0.45],
            access: [0.35, 0.6],
            division: [4.5, vector_division],
            lane_access: 0.8,
            masked_store: if vectors == Vectors::Avx2 { 6.0 } else { 1.0 },
            call: 20.0,
            latency: [1.0, 3.0, 13.0],
            forwarding: 5.0,
            window: 64.0,
            misprediction: 12.0,
            loop_overhead: [0.3, 3.0],
            ragged_loop: 10.0,
            cache_bytes: [32_768.0, 524_288.0],
            byte_beyond_cache: [0.02, 0.08],
            miss: 3.0,
            round_trip: 0.2,
            new_row: 30.0,
            streams: 8.0,
            scratch_bytes: 5 << 20,
            entry: 200.0,
            thread_work: 60_000,
            job: 8_000.0,
            thread_yield: 0.6,
            threads: 8.0,
        }
    }

    /// The elements of this size in one vector.
    pub(crate) fn lanes(&self, bytes: u64) -> i64 {
        (self.vector_bytes / bytes) as i64
    }
}

impl Default for Target {
    fn default() -> Target {
        #[cfg(target_arch = "x86_64")]
        let vectors = match (is_x86_feature_detected!("avx512vl"), is_x86_feature_detected!("avx2")) {
            (true, _) => Vectors::Avx512,
            (_, true) => Vectors::Avx2,
            _ => Vectors::Sse2,
        };
        #[cfg(not(target_arch = "x86_64"))]
        let vectors = Vectors::Neon;
        Target::of(vectors)
    }
}

impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Target, UnknownTarget> {
        if name == "native" {
            return Ok(Target::default());
        }
        let fits = |known: &str| known.strip_suffix('*').map_or(known == name, |start| name.starts_with(start));
        let family = NAMES.iter().find(|(_, names)| names.split_whitespace().any(fits));
        family.map(|&(vectors, _)| Target::of(vectors)).ok_or_else(|| UnknownTarget(name.to_owned()))
    }
}
