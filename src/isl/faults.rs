//! The faults of isl 0.27.
//!
//! - Coalescing can fail or crash where strides hide an equality, so those are exposed first.
//! - For an optimum, isl looks for outputs that are a quotient or a remainder in constraints that it takes to be sorted,
//!   without sorting them, and can then lose solutions of strided maps.
//! - Where a set is thinner than one step, isl grows its tableau and goes on with a pointer into the old one.
//!
//! For the last two, `build.rs` has the linker put the functions below in the place of isl's. Cargo does not pass its
//! flags on to programs that use the library; for those, exposing equalities avoids every known case of the second.

use std::ffi::c_int;

use super::binding::Raw;
use super::context::optional;
use super::shortcuts::general;
use super::{Dim, Map, PwAff, PwMultiAff, Set};

/// `isl_maybe_isl_aff`.
#[repr(C)]
struct MaybeAff {
    valid: c_int,
    value: Raw,
}

/// # Safety
/// As for the function of isl that it stands for: `map` is a basic map that stays with the caller.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_isl_basic_map_try_find_any_output_div_mod(map: Raw, position: *mut c_int) -> MaybeAff {
    unsafe extern "C" {
        fn isl_basic_map_sort_constraints(map: Raw) -> Raw;
        fn isl_basic_map_dim(map: Raw, kind: c_int) -> c_int;
        fn isl_basic_map_try_find_output_div_mod(map: Raw, position: c_int) -> MaybeAff;
    }
    // SAFETY: isl sorts in place, and frees only a map whose dimensions it cannot count.
    unsafe {
        let outputs = isl_basic_map_dim(map, Dim::Out as c_int);
        if outputs >= 0 && !isl_basic_map_sort_constraints(map).is_null() {
            for output in 0..outputs {
                *position = output;
                let found = isl_basic_map_try_find_output_div_mod(map, output);
                if found.valid != 0 {
                    return found;
                }
            }
        }
        MaybeAff { valid: outputs.min(0), value: std::ptr::null_mut() }
    }
}

// Without the linker's flag this name has no definition, and nothing calls its user.
#[cfg(target_os = "linux")]
std::arch::global_asm!(".weak __real_isl_tab_detect_implicit_equalities");

/// # Safety
/// As for the function of isl that it stands for: `tableau` is null or live.
#[cfg(target_os = "linux")]
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_isl_tab_detect_implicit_equalities(tableau: Raw) -> c_int {
    unsafe extern "C" {
        fn isl_tab_extend_cons(tableau: Raw, constraints: std::ffi::c_uint) -> c_int;
        fn __real_isl_tab_detect_implicit_equalities(tableau: Raw) -> c_int;
    }
    // SAFETY: both accept null. isl adds one constraint at a time and drops it again, so nothing moves after this.
    unsafe { if isl_tab_extend_cons(tableau, 1) < 0 { -1 } else { __real_isl_tab_detect_implicit_equalities(tableau) } }
}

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
