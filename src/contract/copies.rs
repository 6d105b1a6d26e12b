//! Puts the statements that fill and empty buffers into the new schedule tree, and gives every statement its time.

use indexmap::IndexMap;

use crate::scop::nesting::Nesting;
use crate::scop::tree::Node;
use crate::scop::{LoopId, Role, StatementId};

/// Where the copies of a buffer go.
#[derive(Clone, Copy)]
pub(super) enum Scope {
    /// First and last in each iteration of a new loop.
    Inside(LoopId),
    /// Before and after the nests, `depth` loops deep, that start and end with these statements.
    Around { depth: usize, first: StatementId, last: StatementId },
}

#[derive(PartialEq, Eq, Hash)]
enum Anchor {
    Start(LoopId),
    End(LoopId),
    Before(usize, StatementId),
    After(usize, StatementId),
}

/// The copy statements, each inside the loops over its own cells.
#[derive(Default)]
pub(super) struct Copies(IndexMap<Anchor, Vec<Node>>);

impl Copies {
    pub(super) fn add(&mut self, scope: Scope, role: Role, copy: Node) {
        let anchor = match (scope, role) {
            (Scope::Inside(id), Role::CopyIn) => Anchor::Start(id),
            (Scope::Inside(id), _) => Anchor::End(id),
            (Scope::Around { depth, first, .. }, Role::CopyIn) => Anchor::Before(depth, first),
            (Scope::Around { depth, last, .. }, _) => Anchor::After(depth, last),
        };
        self.0.entry(anchor).or_default().push(copy);
    }

    /// `nodes`, which lie inside `depth` loops, with the copies among them. `nesting` describes their tree.
    pub(super) fn among(&mut self, nodes: &[Node], depth: usize, nesting: &Nesting) -> Vec<Node> {
        let mut list = Vec::new();
        for node in nodes {
            let statements = node.statements();
            list.extend(self.take(Anchor::Before(depth, statements[0])));
            list.push(match node {
                Node::Statement(_) => node.clone(),
                Node::Loop(looped) => {
                    let id = nesting.statement(statements[0]).loops[depth];
                    let (start, inner) = (self.take(Anchor::Start(id)), self.among(&looped.body, depth + 1, nesting));
                    looped.around([start, inner, self.take(Anchor::End(id))].concat()).into()
                }
            });
            list.extend(self.take(Anchor::After(depth, statements[statements.len() - 1])));
        }
        list
    }

    fn take(&mut self, anchor: Anchor) -> Vec<Node> {
        self.0.swap_remove(&anchor).unwrap_or_default()
    }
}
