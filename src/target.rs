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
}

impl Target {
    /// A typical processor of a family.
    pub fn of(vectors: Vectors) -> Target {
        Target { vectors }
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
