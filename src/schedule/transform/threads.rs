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
    let shared = if looped.is_innermost() {
        let strip = planner.best(&[looped.clone().into()], false).pop().and_then(|node| node.as_loop().cloned());
        let kind = strip.filter(|it| it.counter.span == Span::Whole).map_or(LoopKind::Serial, |it| it.kind);
        looped.over(
            Span::Strips(STRIP),
            LoopKind::Threads,
            vec![looped.over(Span::Strip(STRIP), kind, looped.body.clone()).into()],
        )
    } else {
        Loop { kind: LoopKind::Threads, ..planner.in_place(looped, false) }
    };
    vec![vec![shared.into()]]
}
