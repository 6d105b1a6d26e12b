//! The ids of statements, loops and references. Each indexes the list that holds its kind.

use super::Statement;
use super::nesting::{LoopInfo, Reference};

/// A statement's position in its region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StatementId(pub usize);

/// A loop's position in its schedule tree, where each loop comes before those inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LoopId(pub usize);

/// A reference's position in the program text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ReferenceId(pub usize);

macro_rules! index_by {
    ($($id:ident: $item:ident),*) => {$(
        impl std::ops::Index<$id> for Vec<$item> {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self[id.0]
            }
        }

        impl std::ops::IndexMut<$id> for Vec<$item> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self[id.0]
            }
        }
    )*};
}
index_by!(StatementId: Statement, LoopId: LoopInfo, ReferenceId: Reference);

/// Consecutive references, such as those of one statement or one loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct References {
    pub start: ReferenceId,
    /// The first that is not among them.
    pub end: ReferenceId,
}

impl References {
    pub(crate) fn iter(self) -> impl DoubleEndedIterator<Item = ReferenceId> + Clone {
        (self.start.0..self.end.0).map(ReferenceId)
    }

    pub(crate) fn len(self) -> usize {
        self.end.0 - self.start.0
    }

    pub(crate) fn contains(self, id: ReferenceId) -> bool {
        (self.start..self.end).contains(&id)
    }

    /// The part of a sorted list that lies among them.
    pub(crate) fn among(self, sorted: &[ReferenceId]) -> &[ReferenceId] {
        &sorted[sorted.partition_point(|&id| id < self.start)..sorted.partition_point(|&id| id < self.end)]
    }
}
