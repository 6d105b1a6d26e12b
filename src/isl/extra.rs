//! Bindings that only the checker needs: isl's own dataflow, points, and the numbers inside sets and functions.

use std::ffi::c_int;

use super::binding::Raw;
use super::context::last_error;
use super::{Aff, BasicSet, Dim, Error, Map, Result, Set, Space, UnionMap};

object!(AccessInfo: isl_union_access_info_copy, isl_union_access_info_free);
object!(Flow: isl_union_flow_copy, isl_union_flow_free);
object!(Point: isl_point_copy, isl_point_free);
object!(
    /** An equality or an inequality. */
    Constraint: isl_constraint_copy, isl_constraint_free
);

constructors! { AccessInfo: new = isl_union_access_info_from_sink(sink: &UnionMap); }
methods! { take AccessInfo:
    must = isl_union_access_info_set_must_source(writes: &UnionMap) -> AccessInfo;
    may = isl_union_access_info_set_may_source(writes: &UnionMap) -> AccessInfo;
    schedule = isl_union_access_info_set_schedule_map(times: &UnionMap) -> AccessInfo;
    flow = isl_union_access_info_compute_flow() -> Flow;
}
methods! { keep Flow:
    dependences = isl_union_flow_get_may_dependence() -> UnionMap;
    uncovered = isl_union_flow_get_may_no_source() -> UnionMap;
}

impl UnionMap {
    /// `isl_union_access_info_compute_flow` for the reads `self`. Returns write -> read for each write whose value
    /// a read may see, and the part of `self` that no must-write precedes.
    pub(crate) fn dataflow(&self, must: &UnionMap, may: &UnionMap, times: &UnionMap) -> (UnionMap, UnionMap) {
        let flow = AccessInfo::new(self).must(must).may(may).schedule(times).flow();
        (flow.dependences(), flow.uncovered())
    }

    /// Its part in one space.
    pub(crate) fn extract(&self, space: &Space) -> Map {
        // The function keeps the union and takes the space.
        unsafe extern "C" {
            fn isl_union_map_extract_map(union: Raw, space: Raw) -> Raw;
        }
        // SAFETY: both objects are null or live.
        Map(unsafe { isl_union_map_extract_map(self.0, super::binding::Argument::take(space)) })
    }
}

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
        unsafe extern "C" {
            fn isl_set_foreach_point(set: Raw, visit: unsafe extern "C" fn(Raw, Raw) -> c_int, user: Raw) -> c_int;
        }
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

collector!(BasicSet: constraints = isl_basic_set_foreach_constraint -> (constraint: Constraint));
methods! { keep Constraint:
    expression = isl_constraint_get_aff() -> Aff;
    is_equality = isl_constraint_is_equality() -> Result<bool>;
}
methods! { keep Aff:
    denominator = isl_aff_get_denominator_val() -> Result<Option<i64>>;
    division = isl_aff_get_div(position: usize) -> Aff;
}
