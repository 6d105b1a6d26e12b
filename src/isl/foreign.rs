//! Sets and maps that an embedder built with isl-rs, in a context of its own.

use super::binding::{Raw, Returned};
use super::{Error, Map, Result, Set};

macro_rules! import {
    ($name:ident, $print:ident) => {
        /// Copies the object into this thread's context, by way of isl's own notation.
        impl TryFrom<&isl_rs::$name> for $name {
            type Error = Error;
            fn try_from(foreign: &isl_rs::$name) -> Result<$name> {
                unsafe extern "C" {
                    fn $print(object: Raw) -> *mut std::ffi::c_char;
                }
                // SAFETY: isl-rs's handle holds a live object, which the function keeps.
                unsafe { <Result<String>>::from_raw($print(foreign.ptr as Raw)) }?.parse()
            }
        }
    };
}

import!(Set, isl_set_to_str);
import!(Map, isl_map_to_str);
