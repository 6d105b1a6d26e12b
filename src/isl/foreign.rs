//! Sets and maps that an embedder built with isl-rs, in a context of its own.

use super::binding::Raw;
use super::{Error, Map, Result, Set};

macro_rules! import {
    ($name:ident) => {
        /// Copies the object into this thread's context, by way of isl's own notation.
        impl TryFrom<&isl_rs::$name> for $name {
            type Error = Error;
            fn try_from(foreign: &isl_rs::$name) -> Result<$name> {
                // The handle keeps its object: this one only borrows it.
                std::mem::ManuallyDrop::new($name(foreign.ptr as Raw)).text()?.parse()
            }
        }
    };
}

import!(Set);
import!(Map);
