//! Parametric optima. isl 0.27 can lose solutions where strides hide an equality, so those are exposed first.

use super::{Map, PwAff, PwMultiAff, Set};

impl Set {
    fn exposed(&self) -> Set {
        if self.involves_locals() == Ok(true) { self.detect_equalities() } else { self.clone() }
    }
}

impl Map {
    fn exposed(&self) -> Map {
        if self.wrap().involves_locals() == Ok(true) { self.detect_equalities() } else { self.clone() }
    }
}

macro_rules! optima {
    ($name:ident: $($method:ident = $function:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        impl $name {$(
            #[doc = concat!("`", stringify!($function), "`.")]
            #[must_use = "isl operations return their result"]
            pub fn $method(&self, $($argument: $type),*) -> $result {
                let this = &self.exposed();
                call!(take $function(this: &$name $(, $argument: $type)*) -> $result)
            }
        )*}
    };
}

optima! { Set:
    lexmin = isl_set_lexmin() -> Set;
    lexmax = isl_set_lexmax() -> Set;
    dim_min = isl_set_dim_min(position: usize) -> PwAff;
    dim_max = isl_set_dim_max(position: usize) -> PwAff;
    to_function = isl_pw_multi_aff_from_set() -> PwMultiAff;
}
optima! { Map:
    lexmin = isl_map_lexmin() -> Map;
    lexmax = isl_map_lexmax() -> Map;
    to_function = isl_pw_multi_aff_from_map() -> PwMultiAff;
}
