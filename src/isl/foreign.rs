//! Sets and maps that an embedder built with isl-rs, which has a copy of isl to itself.

use super::{Error, Map, Result, Set};

macro_rules! import {
    ($name:ident) => {
        /// Copies the object into this thread's context, by way of isl's own notation.
        impl TryFrom<&isl_rs::$name> for $name {
            type Error = Error;
            fn try_from(foreign: &isl_rs::$name) -> Result<$name> {
                foreign.to_str().map_err(|error| Error::Invalid(error.to_string()))?.parse()
            }
        }
    };
}

import!(Set);
import!(Map);
