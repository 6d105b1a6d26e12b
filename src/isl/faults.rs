//! Works around a fault of isl 0.27: coalescing and optimization can fail or crash where strides hide an equality, so
//! such equalities are made explicit first. `isl/build.rs` mends two other faults in isl's sources.

use super::context::optional;
use super::shortcuts::general;
use super::{Map, PwAff, PwMultiAff, Set};

impl Set {
    /// `isl_set_coalesce`; the set as it is where that fails, since it only simplifies.
    #[must_use = "isl operations return their result"]
    pub fn coalesce(&self) -> Set {
        let this = &self.with_explicit_equalities();
        optional(|| call!(take isl_set_coalesce(this: &Set) -> Set)).unwrap_or_else(|| self.clone())
    }

    fn with_explicit_equalities(&self) -> Set {
        if self.involves_locals() == Ok(true) { self.detect_equalities() } else { self.clone() }
    }
}

impl Map {
    /// `isl_map_coalesce`; the map as it is where that fails.
    #[must_use = "isl operations return their result"]
    pub fn coalesce(&self) -> Map {
        let this = &self.with_explicit_equalities();
        optional(|| call!(take isl_map_coalesce(this: &Map) -> Map)).unwrap_or_else(|| self.clone())
    }

    /// `isl_map_lexmin`.
    #[must_use = "isl operations return their result"]
    pub fn lexmin(&self) -> Map {
        self.optimum_by_elimination(-1).unwrap_or_else(|| general::lexmin(&self.with_explicit_equalities()))
    }

    /// `isl_map_lexmax`.
    #[must_use = "isl operations return their result"]
    pub fn lexmax(&self) -> Map {
        self.optimum_by_elimination(1).unwrap_or_else(|| general::lexmax(&self.with_explicit_equalities()))
    }

    fn with_explicit_equalities(&self) -> Map {
        if self.wrap().involves_locals() == Ok(true) { self.detect_equalities() } else { self.clone() }
    }
}

/// Binds methods that first expose the hidden equalities of their receiver.
macro_rules! exposing {
    ($name:ident: $($method:ident = $function:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        impl $name {$(
            #[doc = concat!("`", stringify!($function), "`.")]
            #[must_use = "isl operations return their result"]
            pub fn $method(&self, $($argument: $type),*) -> $result {
                let this = &self.with_explicit_equalities();
                call!(take $function(this: &$name $(, $argument: $type)*) -> $result)
            }
        )*}
    };
}

exposing! { Set:
    dim_min = isl_set_dim_min(position: usize) -> PwAff;
    dim_max = isl_set_dim_max(position: usize) -> PwAff;
    to_function = isl_pw_multi_aff_from_set() -> PwMultiAff;
}
exposing! { Map:
    to_function = isl_pw_multi_aff_from_map() -> PwMultiAff;
}
