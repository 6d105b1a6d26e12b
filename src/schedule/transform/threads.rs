//! Sharing the iterations of a free loop among threads.

use crate::schedule::planner::Planner;
use crate::scop::LoopKind;
use crate::scop::tree::{Loop, Node, Span};

/// The iterations of an innermost loop that go to a thread together, so that they still fill vectors.
const STRIP: i64 = 256;

pub(super) fn share(planner: &Planner, looped: &Loop, threads: bool) -> Vec<Vec<Node>> {
    if !threads || planner.model.freedom.private(looped).is_none() {
        return Vec::new();
    }
    let mut offers = vec![Loop { kind: LoopKind::Threads, ..planner.in_place(looped, false) }];
    if looped.is_innermost() {
        let strip = |kind| vec![looped.over(Span::Strip(STRIP), kind, looped.body.clone()).into()];
        offers = [LoopKind::Lanes, LoopKind::Serial]
            .map(|kind| looped.over(Span::Strips(STRIP), LoopKind::Threads, strip(kind)))
            .into();
    }
    offers.into_iter().map(|offer| vec![offer.into()]).collect()
}
