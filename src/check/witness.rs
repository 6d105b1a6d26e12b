//! From a set of bad cases to one small example.

use super::{Counterexample, Fault, Sizes};
use crate::isl::{self, Dim, Set};
use crate::scop::Scop;

/// Why the proof stops.
pub(super) enum Failure {
    Wrong(Counterexample),
    Undecided(String),
}

pub(super) type Proof<T = ()> = Result<T, Failure>;

impl From<isl::Error> for Failure {
    fn from(error: isl::Error) -> Failure {
        Failure::Undecided(error.to_string())
    }
}

/// `name[1, 2]`.
pub(super) fn tuple(name: &str, coordinates: &[i64]) -> String {
    format!("{name}{coordinates:?}")
}

/// Fails unless `bad` is empty; `describe` gets the coordinates of one of its points.
pub(super) fn refute(scop: &Scop, bad: &Set, fault: Fault, describe: impl FnOnce(&[i64]) -> String) -> Proof {
    if bad.is_empty()? {
        return Ok(());
    }
    let (bad, count) = (bad.flatten().align_params(&scop.parameter_space()), scop.parameters.len());
    let bad = bad.move_dims(Dim::Out, 0, Dim::Param, 0, count);
    let point = small(&bad)?.any_point()?;
    let sizes = Sizes(scop.parameters.iter().zip(&point).map(|(input, &value)| (input.name.clone(), value)).collect());
    Err(Failure::Wrong(Counterexample { fault, message: describe(&point[count..]), sizes }))
}

/// The points of `set` in the smallest of a few boxes around the origin that holds any.
fn small(set: &Set) -> isl::Result<Set> {
    for (least, greatest) in [(0, 1), (0, 2), (0, 4), (-8, 8), (-128, 128)] {
        let bound = |set: Set, dim| set.lower_bound(Dim::Out, dim, least).upper_bound(Dim::Out, dim, greatest);
        let near = (0..set.dim(Dim::Out)).fold(set.clone(), bound);
        if !near.is_empty()? {
            return Ok(near);
        }
    }
    Ok(set.clone())
}
