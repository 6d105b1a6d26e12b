//! Puts the statements that fill and empty buffers into the new schedule tree, and gives every statement its time.

use indexmap::IndexMap;

use crate::isl::Dim;
use crate::scop::draft::with_constant;
use crate::scop::nesting::Nesting;
use crate::scop::tree::{Loop, Node};
use crate::scop::{LoopId, LoopKind, Role, Statement, StatementId};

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

/// Completes the times of the statements in `nodes`, which so far are the counters of their loops. The even dimensions
/// of a time become positions in the lists of the tree. `around` holds the position and the kind of each enclosing loop.
pub(super) fn assign_times(nodes: &mut [Node], statements: &mut [Statement], around: &mut Vec<(usize, LoopKind)>) {
    for (position, node) in nodes.iter_mut().enumerate() {
        match node {
            Node::Loop(looped) => {
                let Loop { dim, kind, body, .. } = &mut **looped;
                *dim = 2 * around.len() + 1;
                around.push((position, *kind));
                assign_times(body, statements, around);
                around.pop();
            }
            Node::Statement(id) => {
                let statement = &mut statements[id.0];
                debug_assert_eq!(statement.schedule.dim(Dim::Out), around.len());
                for (depth, position) in around.iter().map(|outer| outer.0).chain([position]).enumerate() {
                    statement.schedule = with_constant(&statement.schedule, 2 * depth, position as i64);
                }
                statement.loops = around.iter().flat_map(|outer| [LoopKind::Serial, outer.1]).collect();
            }
        }
    }
}
