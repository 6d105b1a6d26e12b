//! A region on its way from one pass to the next.

use crate::isl::{Dim, Id, Map, PwAff, Result, Set};
use crate::scop::{
    Access, AccessId, AccessKind, ArrayId, Body, Kind, Names, Parts, Piece, Role, Scop, ScopArrayInfo, Statement,
    Storage,
};

pub(super) struct Draft {
    pub parts: Parts,
    names: Names,
}

impl Draft {
    pub(super) fn of(scop: &Scop) -> Draft {
        let arrays = scop.arrays.iter().flat_map(|array| [array.name.clone(), array.base.clone()]);
        let inputs = scop.parameters.iter().chain(&scop.invariants).map(|input| input.name.clone());
        let names = arrays.chain(inputs).chain(scop.statements.iter().map(Statement::name)).collect();
        Draft { parts: Parts::clone(scop), names }
    }

    /// Adds scratch storage for values of `origin`.
    pub(super) fn add_array(&mut self, name: &str, origin: ArrayId, sizes: Vec<PwAff>, private: usize) -> ArrayId {
        let element = self.parts.arrays[origin.0].element;
        let array =
            ScopArrayInfo::new(&self.names.fresh(name), Kind::Array, element, sizes.into_iter().map(Some).collect());
        let storage = Storage::Scratch { private };
        self.parts.arrays.push(ScopArrayInfo { live_out: false, storage, expands: Some(origin), ..array });
        ArrayId(self.parts.arrays.len() - 1)
    }

    /// The piece with `relation`, whose cells get the array's name.
    pub(super) fn piece(&self, array: ArrayId, relation: &Map) -> Piece {
        Piece { array, relation: relation.with_tuple(Dim::Out, &Id::new(&self.parts.arrays[array.0].name)) }
    }

    /// Adds a statement that copies one cell for each of `points`. The maps start at those, in an unnamed tuple.
    pub(super) fn add_copy(
        &mut self,
        role: Role,
        points: &Set,
        time: &Map,
        from: (ArrayId, &Map),
        to: (ArrayId, &Map),
    ) -> &mut Statement {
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
        self.parts.statements.last_mut().expect("just pushed")
    }

    pub(super) fn finish(self) -> Result<Scop> {
        Scop::derived(self.parts)
    }
}

/// `time` with a constant dimension at `position`.
pub(crate) fn with_constant(time: &Map, position: usize, value: i64) -> Map {
    time.insert_dims(Dim::Out, position, 1).fix(Dim::Out, position, value.into())
}
