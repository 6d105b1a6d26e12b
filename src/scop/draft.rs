//! A region on its way from one pass to the next.

use super::nesting::Reference;
use super::tree::{Counter, Loop, Node};
use super::{
    Access, AccessId, AccessKind, ArrayId, Body, Kind, LoopKind, Names, Parts, Piece, Role, Scop, ScopArrayInfo,
    Statement, StatementId, Storage,
};
use crate::isl::{Dim, Id, Map, PwAff, Set};

/// The parts and the schedule tree of a region, which a pass may change.
pub(crate) struct Draft {
    pub parts: Parts,
    pub tree: Vec<Node>,
    names: Names,
}

impl Draft {
    /// A draft of `scop` with `arrays`, which are its own followed by any that are reserved for other versions.
    pub(crate) fn of(scop: &Scop, arrays: &[ScopArrayInfo]) -> Draft {
        let taken = arrays.iter().flat_map(|array| [array.name.clone(), array.base.clone()]);
        let inputs = scop.parameters.iter().chain(&scop.invariants).map(|input| input.name.clone());
        let names = taken.chain(inputs).chain(scop.statements.iter().map(Statement::name)).collect();
        Draft { parts: Parts { arrays: arrays.to_vec(), ..Parts::clone(scop) }, tree: scop.tree().to_vec(), names }
    }

    /// Adds scratch storage for values of `origin`.
    pub(crate) fn add_array(&mut self, name: &str, origin: ArrayId, sizes: Vec<PwAff>, private: usize) -> ArrayId {
        let ScopArrayInfo { element, expands, .. } = self.parts.arrays[origin.0];
        let array =
            ScopArrayInfo::new(&self.names.fresh(name), Kind::Array, element, sizes.into_iter().map(Some).collect());
        let storage = Storage::Scratch { private };
        self.parts.arrays.push(ScopArrayInfo { live_out: false, storage, expands: expands.or(Some(origin)), ..array });
        ArrayId(self.parts.arrays.len() - 1)
    }

    /// The piece with `relation`, whose cells get the array's name.
    pub(crate) fn piece(&self, array: ArrayId, relation: &Map) -> Piece {
        Piece { array, relation: relation.with_tuple(Dim::Out, &Id::new(&self.parts.arrays[array.0].name)) }
    }

    /// The access that `reference` is a part of.
    pub(crate) fn access_mut(&mut self, reference: &Reference) -> &mut Access {
        &mut self.parts.statements[reference.statement].accesses[reference.access]
    }

    /// Makes the whole access of `reference` go to `array`. `relation` is instance -> cell.
    pub(crate) fn redirect(&mut self, reference: &Reference, array: ArrayId, relation: &Map) {
        self.access_mut(reference).pieces = vec![self.piece(array, relation)];
    }

    /// Adds a statement that copies one cell for each of `points`. The maps start at those, in an unnamed tuple.
    pub(crate) fn add_copy(
        &mut self,
        role: Role,
        points: &Set,
        time: &Map,
        from: (ArrayId, &Map),
        to: (ArrayId, &Map),
    ) -> StatementId {
        let (scratch, verb) = if role == Role::CopyIn { (to.0, "fill") } else { (from.0, "copy") };
        let name = Id::new(&self.names.fresh(&format!("{verb}_{}", self.parts.arrays[scratch.0].name)));
        let access = |kind, (array, cell): (ArrayId, &Map)| Access {
            kind,
            pieces: vec![self.piece(array, &cell.with_tuple(Dim::In, &name))],
            dynamic: Vec::new(),
        };
        let accesses = vec![access(AccessKind::Read, from), access(AccessKind::Write, to)];
        let statement = Statement::new(points.with_tuple(&name), time.with_tuple(Dim::In, &name), accesses);
        let body = Some(Body::copy(AccessId(0), AccessId(1), self.parts.arrays[scratch.0].element));
        self.parts.statements.push(Statement { body, role, ..statement });
        StatementId(self.parts.statements.len() - 1)
    }

    /// Adds a statement under a new name that is like its own.
    pub(crate) fn add_renamed(&mut self, mut statement: Statement) -> StatementId {
        let name = Id::new(&self.names.fresh(&statement.name()));
        statement.domain = statement.domain.with_tuple(&name);
        let pieces = statement.accesses.iter_mut().flat_map(|access| &mut access.pieces);
        for map in pieces.map(|piece| &mut piece.relation).chain([&mut statement.schedule]) {
            *map = map.with_tuple(Dim::In, &name);
        }
        self.parts.statements.push(statement);
        StatementId(self.parts.statements.len() - 1)
    }

    /// Removes the statements that `is_dead` accepts, and renumbers the others.
    pub(crate) fn remove(&mut self, is_dead: impl Fn(StatementId, &Statement) -> bool) {
        let mut new_ids = Vec::new();
        for (id, statement) in std::mem::take(&mut self.parts.statements).into_iter().enumerate() {
            let stays = !is_dead(StatementId(id), &statement);
            new_ids.push(stays.then_some(StatementId(self.parts.statements.len())));
            self.parts.statements.extend(stays.then_some(statement));
        }
        self.tree = self.tree.iter().filter_map(|node| node.filtered(&|id| new_ids[id.0])).collect();
    }

    pub(crate) fn finish(self) -> Scop {
        Scop::derived(self.parts, self.tree)
    }
}

/// A loop for each of these dimensions of a copy statement's time, around that statement. The innermost loop is of the
/// kind `last`, and the others are serial.
pub(crate) fn copy_nest(copy: StatementId, dims: std::ops::Range<usize>, last: LoopKind) -> Node {
    dims.clone().rev().fold(Node::Statement(copy), |inner, dim| {
        let kind = if dim + 1 == dims.end { last } else { LoopKind::Serial };
        let counter = Counter::named(if kind == LoopKind::Lanes { "lane" } else { "cell" });
        Loop { dim, ..Loop::new(counter, kind, vec![inner]) }.into()
    })
}

/// `time` with a constant dimension at `position`.
pub(crate) fn with_constant(time: &Map, position: usize, value: i64) -> Map {
    time.insert_dims(Dim::Out, position, 1).fix(Dim::Out, position, value.into())
}

/// Completes the times of the statements in `nodes`, which so far are the counters of their loops. The even dimensions
/// of a time become positions in the lists of the tree. `around` holds the position and the kind of each enclosing loop.
pub(crate) fn assign_times(nodes: &mut [Node], statements: &mut [Statement], around: &mut Vec<(usize, LoopKind)>) {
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
