//! The final schedule: the new loops with the copies among them. Even dimensions are positions and odd ones loops.

use indexmap::IndexMap;

use crate::expand::draft::with_constant;
use crate::isl::Dim;
use crate::scop::frames::{Frames, LoopId};
use crate::scop::{LoopKind, Nest, Role, Scop, Statement};

/// Where the copies of a buffer go.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// First and last in each iteration of a new loop.
    Inside(LoopId),
    /// Before and after the nests, `depth` loops deep, that start and end with these statements.
    Around { depth: usize, first: usize, last: usize },
}

#[derive(PartialEq, Eq, Hash)]
enum Anchor {
    Start(LoopId),
    End(LoopId),
    Before(usize, usize),
    After(usize, usize),
}

/// The copy statements, whose schedules so far are their loops alone.
#[derive(Default)]
pub(super) struct Timeline(IndexMap<Anchor, Vec<usize>>);

impl Timeline {
    pub(super) fn add(&mut self, slot: Slot, role: Role, statement: usize) {
        let anchor = match (slot, role) {
            (Slot::Inside(id), Role::CopyIn) => Anchor::Start(id),
            (Slot::Inside(id), _) => Anchor::End(id),
            (Slot::Around { depth, first, .. }, Role::CopyIn) => Anchor::Before(depth, first),
            (Slot::Around { depth, last, .. }, _) => Anchor::After(depth, last),
        };
        self.0.entry(anchor).or_default().push(statement);
    }

    /// Gives each statement its time. `after` has the loops of `timed`, which has no copies.
    pub(super) fn assign(&self, statements: &mut [Statement], timed: &Scop, after: &Frames) {
        for (id, statement) in timed.statements.iter().enumerate() {
            let never = || statement.schedule.truncate(Dim::Out, 0);
            statements[id].schedule = after.get(id).map_or_else(never, |frame| frame.values.clone());
            statements[id].loops.clear();
        }
        Walk { copies: self, statements, timed, after, positions: Vec::new(), kinds: Vec::new() }
            .list(timed.nest(), None);
    }
}

struct Walk<'a> {
    copies: &'a Timeline,
    statements: &'a mut [Statement],
    timed: &'a Scop,
    after: &'a Frames,
    /// The position in each enclosing list, the current one last.
    positions: Vec<i64>,
    kinds: Vec<LoopKind>,
}

impl Walk<'_> {
    fn list(&mut self, nests: &[Nest], around: Option<LoopId>) {
        let depth = self.kinds.len();
        self.positions.push(0);
        around.into_iter().for_each(|id| self.copies(&Anchor::Start(id)));
        for nest in nests {
            let statements = nest.statements();
            self.copies(&Anchor::Before(depth, statements[0]));
            match nest {
                Nest::Statement(id) => self.place(*id),
                Nest::Loop { body, .. } => {
                    let id = self.after.frame(statements[0]).loops[depth];
                    self.kinds.push(self.after.kind(self.timed, id));
                    self.list(body, Some(id));
                    self.kinds.pop();
                    self.positions[depth] += 1;
                }
            }
            self.copies(&Anchor::After(depth, statements[statements.len() - 1]));
        }
        around.into_iter().for_each(|id| self.copies(&Anchor::End(id)));
        self.positions.pop();
    }

    fn copies(&mut self, anchor: &Anchor) {
        self.copies.0.get(anchor).into_iter().flatten().for_each(|&id| self.place(id));
    }

    fn place(&mut self, id: usize) {
        let statement = &mut self.statements[id];
        let (loops, own) = (statement.schedule.dim(Dim::Out), std::mem::take(&mut statement.loops));
        for depth in 0..=loops {
            statement.schedule =
                with_constant(&statement.schedule, 2 * depth, self.positions.get(depth).copied().unwrap_or(0));
            statement
                .loops
                .extend([LoopKind::Serial, self.kinds.get(depth).or(own.get(depth)).copied().unwrap_or_default()]);
        }
        statement.loops.pop();
        self.positions[self.kinds.len()] += 1;
    }
}
