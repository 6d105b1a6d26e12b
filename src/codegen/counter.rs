//! What a generated loop steps, in terms of the source.

use indexmap::IndexMap;

use super::index::loop_parameter;
use super::instance::Prepared;
use crate::isl::Result;
use crate::scop::frames::Frames;
use crate::scop::{LoopKind, Role, Scop};

/// How a loop relates to the iterators of the source.
#[derive(Default)]
pub(super) struct Counter {
    pub name: Option<String>,
    /// The schedule holds the iterator's negative.
    pub counts_down: bool,
    /// If the loop steps over strips: a statement with lanes, and their depth and number.
    pub lanes: Option<(usize, usize, i64)>,
}

impl Counter {
    /// The counter of the loop at `depth` around `statements`.
    pub(super) fn of(
        scop: &Scop,
        frames: &Frames,
        prepared: &IndexMap<usize, Prepared>,
        statements: &[usize],
        depth: usize,
    ) -> Result<Counter> {
        let mut counter = Counter::default();
        for &id in statements.iter().filter(|&&id| scop.statements[id].role == Role::Source) {
            let Some(iterators) = prepared[&id].iterators() else { continue };
            let loops = &frames.frame(id).loops;
            for (position, name) in scop.statements[id].iterators().into_iter().enumerate() {
                let iterator = iterators.at(position);
                let factor = |depth| iterator.parameter_coefficient(&loop_parameter(depth));
                let Some(own) = factor(depth)?.filter(|&own| own != 0) else { continue };
                let mut suffix = "";
                for (other, &outer) in loops.iter().enumerate().filter(|&(other, _)| other != depth) {
                    let Some(theirs) = factor(other)?.filter(|&theirs| theirs != 0) else { continue };
                    if other > depth && own.abs() > theirs.abs() {
                        suffix = "_strip";
                        if frames.kind(scop, outer) != LoopKind::Serial {
                            counter.lanes.get_or_insert((id, other, own.abs() / theirs.abs()));
                        }
                    } else if own.abs() < theirs.abs() {
                        suffix = "_lane";
                    }
                }
                if counter.name.is_none() {
                    (counter.name, counter.counts_down) = (Some(name + suffix), own < 0);
                }
                break;
            }
        }
        Ok(counter)
    }
}
