//! What expansion does for each loop, in the words of the source.

use super::Analysis;
use super::dependence::Carried;
use crate::isl::{self, Dim, Id, Map};
use crate::scop::LoopId;
use crate::scop::{ArrayId, StatementId, tree};

/// A loop of the input.
#[derive(Clone, Debug)]
pub struct LoopReport {
    /// The iterator that it steps, or `loop` and its schedule dimension.
    pub name: String,
    /// The number of loops around it.
    pub depth: usize,
    /// The statements in it.
    pub statements: Vec<StatementId>,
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
        /// The statement that writes and the one that reads.
        statements: [StatementId; 2],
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
        let nesting = &self.flow.nesting;
        let freedom = |id: LoopId| -> isl::Result<Freedom> {
            Ok(match self.flow.carried(id, &Vec::from_iter(nesting.loops[id].references.iter()))? {
                Carried::Reuse(arrays) if arrays.is_empty() => Freedom::Parallel,
                Carried::Reuse(arrays) => Freedom::Freed(arrays),
                Carried::Order(array) => Freedom::Order(array),
                Carried::Value { write, read, relation, certain } => {
                    let [writer, reader] =
                        [write, read].map(|reference| nesting.statement(nesting.references[reference].statement));
                    let dependence = writer.on_instances(&reader.on_instances(&relation).reverse());
                    let names = self.original.statements[nesting.references[write].statement].iterators();
                    let name = |map: Map, (position, name): (usize, &String)| {
                        map.with_dim_id(Dim::In, position, &Id::new(name))
                    };
                    let dependence = names.iter().enumerate().fold(dependence, name);
                    let statements = [write, read].map(|reference| nesting.references[reference].statement);
                    let reads = self.original.statements[statements[1]].always_makes(nesting.references[read].access);
                    Freedom::Flow {
                        array: nesting.references[read].array,
                        dependence,
                        statements,
                        certain: certain && reads,
                    }
                }
            })
        };
        let report = |looped: &tree::Loop| {
            let (id, info) = (looped.source(), &nesting.loops[looped.source()]);
            LoopReport {
                name: looped.counter.name.clone(),
                depth: info.depth,
                statements: info.statements.clone(),
                freedom: self.budget.attempt(info.references.len(), || freedom(id)).unwrap_or(Freedom::Unknown),
            }
        };
        tree::loops(self.original.tree()).into_iter().map(report).collect()
    }
}
