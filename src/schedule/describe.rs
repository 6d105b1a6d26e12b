//! What a plan makes of each loop of the input, in words.

use crate::scop::tree::{self, Loop, Node, Span};
use crate::scop::{LoopId, LoopKind};

/// What a plan does to loops of the input, such as `16 lanes`.
pub(super) fn words(nodes: &[Node]) -> Vec<(LoopId, String)> {
    let each = |looped: &Loop| {
        let sources = looped.counter.sources.clone();
        of_loop(looped).into_iter().flat_map(move |word| sources.clone().into_iter().map(move |id| (id, word.clone())))
    };
    tree::loops(nodes).into_iter().flat_map(each).collect()
}

/// For each of the input's `count` loops, such as `threads, 16 lanes`; empty if it is as before.
pub(super) fn by_source(words: Vec<(LoopId, String)>, count: usize) -> Vec<String> {
    let mut all = vec![indexmap::IndexSet::new(); count];
    words.into_iter().for_each(|(source, word)| _ = all[source.0].insert(word));
    all.into_iter().map(|words| Vec::from_iter(words).join(", ")).collect()
}

/// Describes each loop of a plan, for logs.
pub(super) fn outline(nodes: &[Node]) -> Vec<String> {
    let describe = |looped: &Loop| match of_loop(looped).join(", ") {
        words if words.is_empty() => format!("{}: serial", looped.counter.name),
        words => format!("{}: {words}", looped.counter.name),
    };
    tree::loops(nodes).into_iter().map(describe).collect()
}

fn of_loop(looped: &Loop) -> Vec<String> {
    let stages =
        looped.body.iter().filter_map(Node::as_loop).filter(|inner| inner.counter.sources == looped.counter.sources);
    let is_block = |width| {
        stages.clone().any(|stage| stage.counter.span != Span::Strip(width))
            || stages.clone().count() > 1 && stages.clone().count() == looped.body.len()
    };
    let how = match (looped.kind, looped.counter.span) {
        (LoopKind::Threads, _) => Some("threads".into()),
        (LoopKind::Unrolled, Span::Strip(width)) => Some(format!("tiles of {width}")),
        (LoopKind::Unrolled, _) => Some("unrolled".into()),
        (LoopKind::Lanes, Span::Strip(width)) => Some(format!("{width} lanes")),
        (LoopKind::Lanes, _) => Some("lanes".into()),
        (LoopKind::Serial, Span::Strips(width)) if is_block(width) => Some(format!("split in blocks of {width}")),
        (LoopKind::Serial, Span::Strip(width)) if looped.is_forward => Some(format!("{width} rows at once")),
        (LoopKind::Serial, _) => None,
    };
    let others = [
        (looped.counter.sources.len() > 1, "fused"),
        (looped.counter.numbers.is_some(), if looped.tiles.is_some() { "time tiles" } else { "skewed" }),
    ];
    how.into_iter().chain(others.iter().filter(|word| word.0).map(|word| word.1.into())).collect()
}
