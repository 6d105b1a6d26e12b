//! Statements and their accesses.

use super::{ArrayId, Body, Expr, Step};
use crate::arith::Math;
use crate::isl::{Dim, Map, Set};

/// An access's position in its statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessId(pub usize);

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AccessKind {
    /// May read the cells of its relation.
    Read,
    /// Writes the cell of its relation, which is a function.
    Write,
    /// May write the cells of its relation.
    MayWrite,
}

impl AccessKind {
    /// Whether it may change memory.
    pub fn writes(self) -> bool {
        self != AccessKind::Read
    }
}

/// The part of an access that falls on one array.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The array.
    pub array: ArrayId,
    /// Statement instance -> cell. Only instances in the statement's domain count.
    pub relation: Map,
}

/// One load or store of a statement. In an instance that no piece covers, a read is never evaluated and a
/// write is dropped.
#[derive(Clone, Debug)]
pub struct Access {
    /// What it does.
    pub kind: AccessKind,
    /// On different arrays. Where an instance accesses one cell, they cover disjoint sets of instances.
    pub pieces: Vec<Piece>,
    /// The dimensions whose subscripts depend on data, and so come from the body. The relation spans all that
    /// they may be. Such an access has one piece, and is not a `Write`.
    pub dynamic: Vec<usize>,
}

impl Access {
    /// The relation of one of its pieces without the subscripts that depend on data.
    pub(crate) fn fixed(&self, piece: &Piece) -> Map {
        self.dynamic.iter().rev().fold(piece.relation.clone(), |map, &dim| map.project_out(Dim::Out, dim, 1))
    }

    /// An access to one array, with no subscript that depends on data.
    pub fn new(kind: AccessKind, array: ArrayId, relation: Map) -> Access {
        Access { kind, pieces: vec![Piece { array, relation }], dynamic: Vec::new() }
    }
}

/// How the iterations of a loop may run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LoopKind {
    /// In order.
    #[default]
    Serial,
    /// In order, and written out in full where the trip count is a constant.
    Unrolled,
    /// At once, in the lanes of a vector.
    Lanes,
    /// At once, on several threads.
    Threads,
}

impl LoopKind {
    /// Whether its iterations are unordered.
    pub fn is_parallel(self) -> bool {
        self >= LoopKind::Lanes
    }
}

/// Where a statement comes from. A pass adds only plain copies: one read, then one write of that value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The input.
    Source,
    /// A pass: it fills scratch storage.
    CopyIn,
    /// A pass: it takes values back to the array that they belong to.
    CopyOut,
}

/// A set of instances, each with a time.
#[derive(Clone, Debug)]
pub struct Statement {
    /// The instances. The tuple's name is the statement's; the dimensions are its iterators.
    pub domain: Set,
    /// Instance -> time, in an unnamed tuple; times are ordered lexicographically.
    pub schedule: Map,
    /// The kind of each schedule dimension; missing ones are serial. Two instances are unordered if the first
    /// dimension in which their times differ is parallel.
    pub loops: Vec<LoopKind>,
    /// In the order of execution.
    pub accesses: Vec<Access>,
    /// What an instance computes. It mentions each access once. Without it no code can be generated.
    pub body: Option<Body<AccessId>>,
    /// Its line in the input, from 1.
    pub line: Option<u32>,
    /// Where it comes from.
    pub role: Role,
}

impl Statement {
    /// A serial statement of the input, with no body.
    pub fn new(domain: Set, schedule: Map, accesses: Vec<Access>) -> Statement {
        Statement { domain, schedule, loops: Vec::new(), accesses, body: None, line: None, role: Role::Source }
    }

    /// The name of the domain's tuple.
    pub fn name(&self) -> String {
        self.domain.tuple_name().unwrap_or_default()
    }

    /// The names of the domain's dimensions; `i0`, `i1` and so on for those that have none.
    pub fn iterators(&self) -> Vec<String> {
        let name = |k| self.domain.dim_name(Dim::Out, k).unwrap_or_else(|| format!("i{k}"));
        (0..self.domain.dim(Dim::Out)).map(name).collect()
    }

    /// The number of schedule dimensions.
    pub fn depth(&self) -> usize {
        self.schedule.dim(Dim::Out)
    }

    /// The pieces of all its accesses.
    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.accesses.iter().flat_map(|access| &access.pieces)
    }

    /// The math functions that its body calls, once for each call.
    pub(crate) fn calls(&self) -> Vec<Math> {
        let mut calls = Vec::new();
        if let Some(body) = &self.body {
            body.visit_exprs(&mut |expr| {
                if let Expr::Call(function, _) = expr {
                    calls.push(*function);
                }
            });
        }
        calls
    }

    /// The load of a `Bool` scalar without which its body does nothing.
    pub(crate) fn guard(&self) -> Option<AccessId> {
        match &self.body.as_ref()?.steps[..] {
            [Step::If(Expr::Load(place, _), _, otherwise)] if otherwise.is_empty() && place.subscripts.is_empty() => {
                Some(place.target)
            }
            _ => None,
        }
    }

    /// The scalar that its [guard](Self::guard) reads.
    pub(crate) fn flag(&self) -> Option<ArrayId> {
        let piece = self.accesses[self.guard()?.0].pieces.first()?;
        (piece.relation.dim(Dim::Out) == 0).then_some(piece.array)
    }

    /// Whether it has a [costly branch](Body::costly_branch).
    pub(crate) fn has_costly_branch(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.costly_branch().is_some())
    }

    /// Whether that branch is costly for its arithmetic, and is not just its guard.
    pub(crate) fn has_heavy_branch(&self) -> bool {
        self.guard().is_none() && self.body.as_ref().and_then(Body::costly_branch).is_some_and(|branch| branch.is_heavy)
    }

    /// Whether it stores, unchanged and always, what it loads.
    pub(crate) fn is_plain_copy(&self) -> bool {
        let copies = |body: &Body<AccessId>| matches!(&body.steps[..], [Step::Store(_, Expr::Load(..))]);
        self.accesses.len() == 2
            && (0..2).all(|access| self.always_makes(access))
            && self.body.as_ref().is_some_and(copies)
    }

    /// Whether each instance that the access covers makes it, on the very cell of its relation.
    pub(crate) fn always_makes(&self, access: usize) -> bool {
        let Access { kind, dynamic, .. } = &self.accesses[access];
        *kind == AccessKind::Write || (*kind == AccessKind::Read && dynamic.is_empty() && !self.is_conditional(access))
    }

    /// Whether its body makes the access only under a condition.
    pub(crate) fn is_conditional(&self, access: usize) -> bool {
        let is_this_load = |load: &Expr<AccessId>| matches!(load, Expr::Load(place, _) if place.target.0 == access);
        let makes = |step: &Step<AccessId>| {
            matches!(step, Step::Store(place, _) if place.target.0 == access)
                || step.operands().into_iter().flat_map(Expr::certain_loads).any(is_this_load)
        };
        self.body.as_ref().is_some_and(|body| !body.steps.iter().any(makes))
    }

    /// Extends its times with zeros to `depth` dimensions.
    pub(super) fn pad(&mut self, depth: usize) {
        for dim in self.depth()..depth {
            self.schedule = self.schedule.add_dims(Dim::Out, 1).fix(Dim::Out, dim, 0);
        }
        self.loops.resize(depth, LoopKind::Serial);
    }
}
