//! What expansion does for each loop, in the words of the source.

use super::Analysis;
use super::dependence::Carried;
use crate::isl::{self, Dim, Id, Map};
use crate::scop::{ArrayId, LoopId, StatementId, tree};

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
        let report = |looped: &tree::Loop| {
            let info = &self.flow.nesting.loops[looped.source()];
            let freedom = self.budget.attempt(info.references.len(), || self.freedom(looped.source()));
            LoopReport {
                name: looped.counter.name.clone(),
                depth: info.depth,
                statements: info.statements.clone(),
                freedom: freedom.unwrap_or(Freedom::Unknown),
            }
        };
        tree::loops(self.original.tree()).into_iter().map(report).collect()
    }

    fn freedom(&self, id: LoopId) -> isl::Result<Freedom> {
        let nesting = &self.flow.nesting;
        Ok(match self.flow.carried(id, &Vec::from_iter(nesting.loops[id].references.iter()))? {
            Carried::Reuse(arrays) if arrays.is_empty() => Freedom::Parallel,
            Carried::Reuse(arrays) => Freedom::Freed(arrays),
            Carried::Order(array) => Freedom::Order(array),
            Carried::Value { write, read, relation, certain } => {
                let (write, read) = (&nesting.references[write], &nesting.references[read]);
                let statements = [write.statement, read.statement];
                let [writer, reader] = statements.map(|id| nesting.statement(id));
                let mut dependence = writer.on_instances(&reader.on_instances(&relation).reverse());
                for (position, name) in self.original.statements[write.statement].iterators().iter().enumerate() {
                    dependence = dependence.with_dim_id(Dim::In, position, &Id::new(name));
                }
                let certain = certain && self.original.statements[read.statement].always_makes(read.access);
                Freedom::Flow { array: read.array, dependence, statements, certain }
            }
        })
    }
}
