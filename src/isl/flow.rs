//! isl's own dataflow analysis, with which the checker verifies the passes.

use super::binding::Taken;
use super::{Aff, Id, Map, MultiAff, Space, UnionMap};

object!(AccessInfo: isl_union_access_info_copy, isl_union_access_info_free);
object!(Flow: isl_union_flow_copy, isl_union_flow_free);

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
    ///
    /// `varies` says of each dimension of `times` whether some access has several values there. Where one has a single
    /// value, isl would order it as it does statements, and overlook it behind a write whose value varies. An offset
    /// that isl does not know keeps it from that.
    pub(crate) fn dataflow(&self, must: &UnionMap, may: &UnionMap, times: &UnionMap, varies: &[bool]) -> [UnionMap; 2] {
        let offset = Id::new("#offset");
        let space = Space::parameters([]).add_param(&offset).tuple(varies.len());
        let shifted = |(dim, &varies): (usize, &bool)| {
            Aff::variable(&space, dim).add(&Aff::parameter(&space, &offset).scale(varies.into()))
        };
        let shift = MultiAff::of(&space, &varies.iter().enumerate().map(shifted).collect::<Vec<_>>());
        let flow = AccessInfo::new(self).must(must).may(may).schedule(&times.then(&shift.to_map().to_union())).flow();
        [flow.dependences(), flow.uncovered()].map(|relation| relation.without_parameter(&offset))
    }

    /// Its part in one space.
    pub(crate) fn extract(&self, space: &Space) -> Map {
        let (this, space) = (self, Taken(space));
        call!(keep isl_union_map_extract_map(this: &UnionMap, space: Taken<&Space>) -> Map)
    }
}
