//! What a plan makes of each loop of the input, in words.

use crate::scop::LoopKind;
use crate::scop::tree::{self, Loop, Node, Span};

/// For each of the input's `count` loops, such as `threads, 16 lanes`; empty if it is as before.
pub(super) fn by_source(nodes: &[Node], count: usize) -> Vec<String> {
    let mut all = vec![Vec::new(); count];
    for looped in tree::loops(nodes) {
        for (word, source) in
            words(looped).iter().flat_map(|word| looped.counter.sources.iter().map(move |id| (word, id)))
        {
            if !all[source.0].contains(word) {
                all[source.0].push(word.clone());
            }
        }
    }
    all.iter().map(|words| words.join(", ")).collect()
}

/// The same for each loop of a plan, for logs.
pub(super) fn outline(nodes: &[Node]) -> Vec<String> {
    tree::loops(nodes)
        .into_iter()
        .map(|looped| format!("{}: {}", looped.counter.name, words(looped).join(", ")))
        .collect()
}

fn words(looped: &Loop) -> Vec<String> {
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
        (LoopKind::Serial, _) => None,
    };
    let others = [(looped.counter.sources.len() > 1, "fused"), (!looped.counter.skew.is_empty(), "skewed")];
    how.into_iter().chain(others.iter().filter(|word| word.0).map(|word| word.1.into())).collect()
}
