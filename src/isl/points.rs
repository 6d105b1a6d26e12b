//! The points of a set, as numbers.

use std::ffi::c_int;

use super::binding::Raw;
use super::context::last_error;
use super::{Dim, Error, Result, Set};

object!(Point: isl_point_copy, isl_point_free);

methods! { keep Point: coordinate = isl_point_get_coordinate_val(kind: Dim, position: usize) -> Result<Option<i64>>; }

impl Point {
    fn coordinates(&self, dims: usize) -> Result<Vec<i64>> {
        let too_large = || Error::Invalid("a coordinate does not fit in 64 bits".into());
        (0..dims).map(|position| self.coordinate(Dim::Out, position)?.ok_or_else(too_large)).collect()
    }
}

impl Set {
    /// The points of a bounded set that has no parameters, in no useful order; `None` if there are over `limit`.
    pub fn points(&self, limit: usize) -> Result<Option<Vec<Vec<i64>>>> {
        struct Scan {
            dims: usize,
            limit: usize,
            points: Vec<Result<Vec<i64>>>,
        }
        declare! { fn isl_set_foreach_point(set: Raw, visit: unsafe extern "C" fn(Raw, Raw) -> c_int, user: Raw) -> c_int; }
        unsafe extern "C" fn visit(point: Raw, scan: Raw) -> c_int {
            // SAFETY: `scan` is the local below, and isl gives the point away.
            let (point, scan) = (Point(point), unsafe { &mut *scan.cast::<Scan>() });
            scan.points.push(point.coordinates(scan.dims));
            if scan.points.len() > scan.limit { -1 } else { 0 }
        }
        if self.dim(Dim::Param) > 0 || !self.is_bounded()? {
            return Err(Error::Invalid("cannot list an unbounded set".into()));
        }
        let mut scan = Scan { dims: self.dim(Dim::Out), limit, points: Vec::new() };
        // SAFETY: `scan` outlives the call, which keeps the set.
        match unsafe { isl_set_foreach_point(self.0, visit, (&raw mut scan).cast()) } {
            _ if scan.points.len() > limit => Ok(None),
            0 => scan.points.into_iter().collect::<Result<_>>().map(Some),
            _ => Err(last_error()),
        }
    }

    /// The coordinates of some point of a set that is not empty.
    pub(crate) fn any_point(&self) -> Result<Vec<i64>> {
        let this = self;
        call!(take isl_set_sample_point(this: &Set) -> Point).coordinates(self.dim(Dim::Out))
    }
}
