//! What expansion does for each loop, in the words of the source.

use super::Analysis;
use super::dependence::Carried;
use crate::isl::{self, Dim, Id, Map};
use crate::scop::frames::{Frames, LoopId};
use crate::scop::{ArrayId, Scop};

/// A loop of the input.
#[derive(Clone, Debug)]
pub struct LoopReport {
    /// The iterator that it steps, or `loop` and its schedule dimension.
    pub name: String,
    /// The number of loops around it.
    pub depth: usize,
    /// The positions of the statements in it.
    pub statements: Vec<usize>,
    /// Whether its iterations can run at once.
    pub freedom: Freedom,
}

/// What orders the iterations of a loop.
#[derive(Clone, Debug)]
pub enum Freedom {
    /// Nothing, even before expansion.
    Parallel,
    /// Only the reuse of these arrays, which expansion removes.
    Freed(Vec<ArrayId>),
    /// A value that flows from one iteration to a later one.
    Flow {
        /// The array that holds it.
        array: ArrayId,
        /// Instance that writes -> instance that reads.
        dependence: Map,
        /// The positions of the statement that writes and of the one that reads.
        statements: [usize; 2],
        /// Whether it does flow. If not, data decides.
        certain: bool,
    },
    /// The order of the writes to an array that was not expanded, or whose last write depends on data.
    Order(ArrayId),
    /// The budget ran out.
    Unknown,
}

impl Analysis {
    /// The loops of the input, each before those inside it.
    pub fn loops(&self) -> Vec<LoopReport> {
        let _span = tracing::info_span!("loops").entered();
        let frames = &self.flow.frames;
        let freedom = |id| -> isl::Result<Freedom> {
            Ok(match self.flow.carried(id)? {
                Carried::Reuse(arrays) if arrays.is_empty() => Freedom::Parallel,
                Carried::Reuse(arrays) => Freedom::Freed(arrays),
                Carried::Order(array) => Freedom::Order(array),
                Carried::Value { write, read, relation, certain } => {
                    let [writer, reader] = [write, read].map(|site| frames.frame(frames.sites[site].statement));
                    let dependence = writer.on_instances(&reader.on_instances(&relation).reverse());
                    let names = self.original.statements[frames.sites[write].statement].iterators();
                    let name = |map: Map, (position, name): (usize, &String)| {
                        map.with_dim_id(Dim::In, position, &Id::new(name))
                    };
                    let dependence = names.iter().enumerate().fold(dependence, name);
                    let statements = [write, read].map(|site| frames.sites[site].statement);
                    let reads = self.original.statements[statements[1]].always_makes(frames.sites[read].access);
                    Freedom::Flow { array: frames.sites[read].array, dependence, statements, certain: certain && reads }
                }
            })
        };
        let report = |(id, info): (LoopId, &crate::scop::frames::LoopInfo)| LoopReport {
            name: name(&self.original, frames, id),
            depth: info.depth,
            statements: info.statements.clone(),
            freedom: self.budget.attempt(info.sites.len(), || freedom(id)).unwrap_or(Freedom::Unknown),
        };
        frames.loops.iter().enumerate().map(report).collect()
    }
}

fn name(scop: &Scop, frames: &Frames, id: LoopId) -> String {
    let info = &frames.loops[id];
    let named = |&statement: &usize| {
        let statement = &scop.statements[statement];
        let iterators = statement.iterators();
        if frames.frame(info.statements[0]).is_plain() {
            return iterators.get(info.depth).cloned();
        }
        let value = statement.schedule.output(info.dim);
        let mut involved =
            (0..iterators.len()).rev().filter(|&position| value.involves_dims(Dim::In, position, 1) == Ok(true));
        involved.next().map(|position| iterators[position].clone())
    };
    info.statements.iter().find_map(named).unwrap_or_else(|| format!("loop{}", info.dim))
}
