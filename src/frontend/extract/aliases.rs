//! Which pointers the language keeps apart.

use std::collections::BTreeMap;

use super::Candidate;
use super::address::Root;
use super::area::Area;
use crate::arith::Type;
use crate::ssa::{Object, Provenance, ValueId};

pub(super) struct Aliases<'a> {
    area: &'a Area<'a>,
    origins: BTreeMap<ValueId, Vec<ValueId>>,
    escapes: BTreeMap<ValueId, bool>,
    /// See [`Extracted::trusts_types`](super::Extracted::trusts_types).
    pub trusts_types: bool,
}

impl<'a> Aliases<'a> {
    pub fn new(area: &'a Area<'a>) -> Aliases<'a> {
        Aliases { area, origins: BTreeMap::new(), escapes: BTreeMap::new(), trusts_types: false }
    }

    /// Whether the types keep two objects apart. `None` stands for cells that are moved as bytes.
    pub fn are_separate(&self, one: Option<Type>, other: Option<Type>) -> bool {
        let Candidate { is_c, semantics, .. } = self.area.candidate;
        *is_c && semantics.types_separate && are_incompatible(one, other)
    }

    /// Likewise, where nothing else can, if the host tests that the compiler relies on types.
    pub fn assume_separate(&mut self, one: Option<Type>, other: Option<Type>) -> bool {
        let is_assumed = self.area.candidate.can_test_types && are_incompatible(one, other);
        self.trusts_types |= is_assumed;
        is_assumed
    }

    /// Whether two roots may lead to one cell.
    pub fn may_alias(&mut self, one: Root, other: Root) -> bool {
        let ssa = self.area.ssa;
        // A row may be anything whose address has been stored.
        let is_public = |root: Root| {
            root.tables > 0 || ssa.origins(root.base).iter().any(|&origin| ssa.accessors(origin).is_none())
        };
        if one.tables > 0 || other.tables > 0 {
            return is_public(one) && is_public(other);
        }
        let (one, other) = (one.base, other.base);
        let [ones, others] =
            [one, other].map(|base| self.origins.entry(base).or_insert_with(|| ssa.origins(base)).clone());
        ones.iter().any(|&a| others.iter().any(|&b| a == b || !(self.excludes(a, b) || self.excludes(b, a))))
    }

    /// Whether what `own` points into cannot be reached from another origin.
    fn excludes(&mut self, own: ValueId, other: ValueId) -> bool {
        let ssa = self.area.ssa;
        match (ssa.object(own), ssa.object(other)) {
            (Object::Local | Object::External(Provenance::Exclusive), Object::Unknown) => {
                !*self.escapes.entry(own).or_insert_with(|| ssa.accessors(own).is_none())
            }
            (Object::Local | Object::External(Provenance::Exclusive), _) => true,
            (own, other) => own == other && own == Object::External(Provenance::Global),
        }
    }
}

/// Whether C forbids reading an object of one type as the other.
fn are_incompatible(one: Option<Type>, other: Option<Type>) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return false };
    let class = |ty: Type| if ty.is_integer() { ty.with_sign(true) } else { ty };
    class(one) != class(other) && one.bytes() > 1 && other.bytes() > 1
}
