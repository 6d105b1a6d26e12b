//! Which pointers the language keeps apart.

use std::collections::BTreeMap;

use super::Candidate;
use super::address::Root;
use super::area::Area;
use super::arrays::View;
use crate::arith::Type;
use crate::scop::ScopArrayInfo;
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

    /// Whether types keep the cells of `written` apart from those of `other` and from its tables. This is the last
    /// resort: it also holds if the host tests that the compiler relies on types, or if the metadata of IR says so.
    pub fn assume_separate(&mut self, written: (&View, &ScopArrayInfo), other: (&View, &ScopArrayInfo)) -> bool {
        let (Candidate { is_c, can_test_types, .. }, function) = (self.area.candidate, &self.area.ssa.function);
        let is_tagged = |view: &View| {
            let loads = view.sites.iter().flat_map(|site| &site.address.lookups).map(|lookup| lookup.load);
            view.sites
                .iter()
                .map(|site| site.key.instruction)
                .chain(loads)
                .all(|it| function.typed_accesses.contains(&it))
        };
        let mut others = [typed(other.1)].into_iter().chain((other.0.root.tables > 0).then_some(Some(Type::Ptr)));
        if written.0.root.tables > 0 || !others.all(|ty| are_incompatible(typed(written.1), ty)) {
            return false;
        } else if !is_c {
            return is_tagged(written.0) && is_tagged(other.0);
        }
        let is_promised = self.are_separate(typed(written.1), typed(other.1));
        self.trusts_types |= !is_promised && *can_test_types;
        is_promised || *can_test_types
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

/// The type of an array's cells, unless they are moved as bytes.
pub(super) fn typed(info: &ScopArrayInfo) -> Option<Type> {
    (!info.untyped).then_some(info.element)
}

/// Whether C forbids reading an object of one type as the other.
pub(super) fn are_incompatible(one: Option<Type>, other: Option<Type>) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return false };
    let class = |ty: Type| if ty.is_integer() { ty.with_sign(true) } else { ty };
    class(one) != class(other) && one.bytes() > 1 && other.bytes() > 1
}
