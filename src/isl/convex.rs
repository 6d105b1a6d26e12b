//! Shortcuts for operands that are one conjunction each, as nearly all are.
//!
//! On a union isl first normalizes both operands, tests each part for emptiness, or looks for a hull, and it does the
//! same where the union has one part. That takes five times as long as the operation itself.

use super::{BasicSet, Dim, Map, Result, Set};

object!(BasicMap: isl_basic_map_copy, isl_basic_map_free);
collector!(Map: conjunctions = isl_map_foreach_basic_map -> (disjunct: BasicMap));
methods! { take BasicMap:
    flat_range_product = isl_basic_map_flat_range_product(other: &BasicMap) -> BasicMap;
    to_map = isl_map_from_basic_map() -> Map;
}
methods! { keep BasicMap: is_identical = isl_basic_map_plain_is_equal(other: &BasicMap) -> Result<bool>; }

/// The operations of isl that the shortcuts stand for.
pub(super) mod general {
    use super::{Map, Result, Set};

    macro_rules! functions {
        ($($name:ident = $pass:ident $function:ident($operand:ty) -> $result:ty;)*) => {$(
            pub fn $name(this: &$operand, other: &$operand) -> $result {
                call!($pass $function(this: &$operand, other: &$operand) -> $result)
            }
        )*};
    }

    functions! {
        intersect = take isl_set_intersect(Set) -> Set;
        intersect_params = take isl_set_intersect_params(Set) -> Set;
        gist = take isl_set_gist(Set) -> Set;
        gist_params = take isl_set_gist_params(Set) -> Set;
        is_subset = keep isl_set_is_subset(Set) -> Result<bool>;
        equal_sets = keep isl_set_plain_is_equal(Set) -> Result<bool>;
        equal_maps = keep isl_map_plain_is_equal(Map) -> Result<bool>;
        flat_range_product = take isl_map_flat_range_product(Map) -> Map;
    }
}

impl BasicSet {
    fn intersect(&self, other: &BasicSet) -> BasicSet {
        let this = self;
        call!(take isl_basic_set_intersect(this: &BasicSet, other: &BasicSet) -> BasicSet)
    }

    /// The conjunction without the constraints that `context` states word for word.
    fn less(&self, context: &BasicSet) -> Set {
        let this = &self.to_set();
        call!(take isl_set_plain_gist_basic_set(this: &Set, context: &BasicSet) -> Set)
    }

    fn has_equalities(&self) -> bool {
        let this = self;
        call!(keep isl_basic_set_n_equality(this: &BasicSet) -> usize) > 0
    }

    /// What remains of both when their redundant constraints go, unless an equality has rewritten the context's.
    fn gist(&self, context: &BasicSet) -> Option<Set> {
        let both = &self.intersect(context);
        let needed = call!(take isl_basic_set_remove_redundancies(both: &BasicSet) -> BasicSet);
        (!needed.has_equalities()).then(|| needed.less(context))
    }
}

impl Set {
    /// The set, if it is one conjunction with no division.
    pub(super) fn conjunction(&self) -> Option<BasicSet> {
        let only = (self.disjunct_count() == 1).then(|| self.disjuncts().ok()?.pop())??;
        (only.dim(Dim::Div) == 0).then_some(only)
    }

    /// Both as conjunctions over the same parameters.
    fn conjunctions(&self, other: &Set) -> Option<(BasicSet, BasicSet)> {
        if self.disjunct_count() != 1 || other.disjunct_count() != 1 {
            return None;
        }
        let this = self.align_params(&other.space());
        this.conjunction().zip(other.align_params(&this.space()).conjunction())
    }

    /// The same for a set of parameter values, in the space of `self`.
    fn conjunctions_with_params(&self, params: &Set) -> Option<(BasicSet, BasicSet)> {
        let (this, params) = &self.conjunctions(params)?;
        let all = &BasicSet::universe(&this.to_set().space());
        Some((this.clone(), call!(take isl_basic_set_intersect_params(all: &BasicSet, params: &BasicSet) -> BasicSet)))
    }

    /// `isl_set_intersect`.
    #[must_use = "isl operations return their result"]
    pub fn intersect(&self, other: &Set) -> Set {
        self.conjunctions(other).map_or_else(|| general::intersect(self, other), |(a, b)| a.intersect(&b).to_set())
    }

    /// `isl_set_intersect_params`.
    #[must_use = "isl operations return their result"]
    pub fn intersect_params(&self, params: &Set) -> Set {
        let both = self.conjunctions_with_params(params).map(|(a, b)| a.intersect(&b).to_set());
        both.unwrap_or_else(|| general::intersect_params(self, params))
    }

    /// `isl_set_gist`.
    #[must_use = "isl operations return their result"]
    pub fn gist(&self, context: &Set) -> Set {
        self.conjunctions(context).and_then(|(a, b)| a.gist(&b)).unwrap_or_else(|| general::gist(self, context))
    }

    /// `isl_set_gist_params`.
    #[must_use = "isl operations return their result"]
    pub fn gist_params(&self, context: &Set) -> Set {
        let simple = self.conjunctions_with_params(context).and_then(|(a, b)| a.gist(&b));
        simple.unwrap_or_else(|| general::gist_params(self, context))
    }

    /// `isl_set_is_subset`.
    pub fn is_subset(&self, other: &Set) -> Result<bool> {
        let comparable = self.space().has_equal_tuples(&other.space())?;
        match self.conjunctions(other).filter(|_| comparable) {
            Some((this, other)) if other.less(&this).plain_is_universe()? => Ok(true),
            _ => general::is_subset(self, other),
        }
    }

    /// `isl_set_plain_is_equal`.
    pub fn plain_is_equal(&self, other: &Set) -> Result<bool> {
        match self.conjunction().zip(other.conjunction()) {
            Some((this, other)) if this.is_identical(&other)? => Ok(true),
            _ => general::equal_sets(self, other),
        }
    }
}

impl Map {
    fn conjunction(&self) -> Option<BasicMap> {
        (self.disjunct_count() == 1).then(|| self.conjunctions().ok()?.pop())?
    }

    /// `isl_map_flat_range_product`.
    #[must_use = "isl operations return their result"]
    pub fn flat_range_product(&self, other: &Map) -> Map {
        let this = self.align_params(&other.space());
        match this.conjunction().zip(other.align_params(&this.space()).conjunction()) {
            Some((this, other)) => this.flat_range_product(&other).to_map(),
            None => general::flat_range_product(self, other),
        }
    }

    /// `isl_map_plain_is_equal`.
    pub fn plain_is_equal(&self, other: &Map) -> Result<bool> {
        match self.conjunction().zip(other.conjunction()) {
            Some((this, other)) if this.is_identical(&other)? => Ok(true),
            _ => general::equal_maps(self, other),
        }
    }
}
