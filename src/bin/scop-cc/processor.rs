//! The processor that a compilation is for.

use scop_expand::{Target, Vectors};

use crate::call::Call;
use crate::{Refusal, Result};

/// What the compiler's flags make of the processor.
pub struct Processor {
    vectors: Vectors,
    /// Whether it can multiply and add with one rounding.
    pub has_fma: bool,
}

impl Processor {
    /// `has` tells whether the target has a feature, by LLVM's name for it.
    pub fn new(architecture: &str, has: impl Fn(&str) -> bool) -> Result<Processor> {
        let vectors = match architecture {
            "x86_64" if has("avx512vl") => Vectors::Avx512,
            "x86_64" if has("avx2") => Vectors::Avx2,
            "x86_64" => Vectors::Sse2,
            "aarch64" | "arm64" => Vectors::Neon,
            _ => return Err(Refusal::Advice("only code for x86-64 and AArch64 is optimized".into())),
        };
        Ok(Processor { vectors, has_fma: vectors == Vectors::Neon || ["fma", "fma4", "avx512f"].into_iter().any(has) })
    }

    /// Its name for `--target`: the user's own if that tells the whole truth, and else that of its family.
    pub fn name<'a>(&self, call: &'a Call) -> &'a str {
        let is_apt = |name: &&str| name.parse::<Target>().is_ok_and(|target| target.vectors == self.vectors);
        call.last("-march=").or(call.last("-mcpu=")).filter(is_apt).unwrap_or(match self.vectors {
            Vectors::Sse2 => "x86-64",
            Vectors::Avx2 => "x86-64-v3",
            Vectors::Avx512 => "x86-64-v4",
            Vectors::Neon => "armv8-a",
        })
    }
}
