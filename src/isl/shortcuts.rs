//! Shortcuts for small operands that are one conjunction each, as nearly all are.
//!
//! isl treats those like any union: it normalizes both operands, samples each part, or looks for a hull, which takes
//! several times as long as a [`System`] needs for the answer. Where a shortcut finds no answer, isl is asked.
//!
//! For example, `{ [i] : 0 <= i < n }` is a subset of `{ [i] : i <= n }` if no point violates the one constraint of the
//! second set. So `i > n` joins the constraints of the first, `i` is eliminated, and the `n + 1 <= n - 1` that is left
//! shows that there is no such point.

use std::cell::Cell;

use super::context::OnExit;
use super::fourier_motzkin::{Row, System};
use super::{Aff, BasicSet, Dim, Map, Result, Set, Space};

object!(BasicMap: isl_basic_map_copy, isl_basic_map_free);
collector!(Map: disjuncts = isl_map_foreach_basic_map -> (disjunct: BasicMap));

thread_local! {
    static ENABLED: Cell<bool> = const { Cell::new(true) };
}

pub(super) fn enabled() -> bool {
    ENABLED.get()
}

/// Runs `work` with every question answered, and every text parsed, by isl itself.
pub(crate) fn without_shortcuts<T>(work: impl FnOnce() -> T) -> T {
    let before = ENABLED.replace(false);
    let _restore = OnExit(|| ENABLED.set(before));
    work()
}

/// The operations of isl that the shortcuts stand for.
pub(super) mod general {
    use super::{Map, Result, Set};

    macro_rules! functions {
        ($($name:ident = $pass:ident $function:ident($($operand:ident: $type:ty),*) -> $result:ty;)*) => {$(
            pub fn $name($($operand: $type),*) -> $result {
                call!($pass $function($($operand: $type),*) -> $result)
            }
        )*};
    }

    functions! {
        intersect = take isl_set_intersect(a: &Set, b: &Set) -> Set;
        intersect_params = take isl_set_intersect_params(a: &Set, b: &Set) -> Set;
        subtract = take isl_set_subtract(a: &Set, b: &Set) -> Set;
        gist = take isl_set_gist(a: &Set, b: &Set) -> Set;
        gist_params = take isl_set_gist_params(a: &Set, b: &Set) -> Set;
        gist_domain = take isl_map_gist_domain(a: &Map, b: &Set) -> Map;
        lexmin = take isl_map_lexmin(a: &Map) -> Map;
        lexmax = take isl_map_lexmax(a: &Map) -> Map;
        is_empty_set = keep isl_set_is_empty(a: &Set) -> Result<bool>;
        is_empty_map = keep isl_map_is_empty(a: &Map) -> Result<bool>;
        is_subset = keep isl_set_is_subset(a: &Set, b: &Set) -> Result<bool>;
        is_disjoint = keep isl_set_is_disjoint(a: &Set, b: &Set) -> Result<bool>;
        equal_sets = keep isl_set_plain_is_equal(a: &Set, b: &Set) -> Result<bool>;
        equal_maps = keep isl_map_plain_is_equal(a: &Map, b: &Map) -> Result<bool>;
        flat_range_product = take isl_map_flat_range_product(a: &Map, b: &Map) -> Map;
    }
}

impl BasicSet {
    fn intersect(&self, other: &BasicSet) -> BasicSet {
        let this = self;
        call!(take isl_basic_set_intersect(this: &BasicSet, other: &BasicSet) -> BasicSet)
    }
}

/// Two conjunctions in one space.
struct Operands {
    space: Space,
    sets: [BasicSet; 2],
}

impl Operands {
    /// `None` unless shortcuts are on, and the sets are one conjunction each in the same space.
    fn of(a: &Set, b: &Set) -> Option<Operands> {
        Operands::aligned(a, b).filter(|operands| operands.space.has_equal_tuples(&b.space()) == Ok(true))
    }

    /// The same for a set `b` of parameter values, which is lifted into the space of `a`.
    fn with_params(a: &Set, b: &Set) -> Option<Operands> {
        let Operands { space, sets: [a, b] } = Operands::aligned(a, b).filter(|_| b.space().is_params() == Ok(true))?;
        let (all, b) = (&BasicSet::universe(&space), &b);
        let b = call!(take isl_basic_set_intersect_params(all: &BasicSet, b: &BasicSet) -> BasicSet);
        Some(Operands { space, sets: [a, b] })
    }

    fn aligned(a: &Set, b: &Set) -> Option<Operands> {
        (enabled() && a.disjunct_count() == 1 && b.disjunct_count() == 1).then_some(())?;
        let a = a.align_params(&b.space());
        let space = a.space();
        Some(Operands { sets: [a.single_disjunct()?, b.align_params(&space).single_disjunct()?], space })
    }

    fn intersect(self) -> Set {
        self.sets[0].intersect(&self.sets[1]).to_set()
    }

    /// The constraints of each, unless the operand at `position` has divisions.
    fn systems(&self, position: usize) -> Option<[System; 2]> {
        (self.sets[position].dim(Dim::Div) == 0).then_some(())?;
        Some([System::of(&self.sets[0])?, System::of(&self.sets[1])?])
    }

    fn is_subset(&self) -> Option<bool> {
        let [a, b] = self.systems(1)?;
        a.is_within(&b)
    }

    fn gist(self) -> Option<Set> {
        let [set, context] = self.systems(0)?;
        Some(match context.and(&set.0).emptiness()? {
            true => Set::empty(&self.space),
            false => set.gist(&context)?.to_set(&self.space),
        })
    }

    /// The difference, if the points of the first set can violate at most one constraint of the second.
    fn subtract(self) -> Option<Set> {
        let [a, b] = self.systems(1)?;
        if a.and(&b.0).emptiness()? {
            return Some(self.sets[0].to_set());
        }
        let mut violations = Vec::new();
        for violation in b.gist(&a)?.0.iter().map(Row::violations).collect::<Option<Vec<_>>>()?.concat() {
            violations.extend((!a.and([&violation]).emptiness()?).then_some(violation));
        }
        match violations.len() {
            0 => Some(Set::empty(&self.space)),
            1 if self.sets[0].dim(Dim::Div) == 0 => {
                Some(a.and(&violations).gist(&System::default())?.to_set(&self.space))
            }
            _ => None,
        }
    }

    fn is_equal(&self) -> Option<bool> {
        let [a, b] = &self.sets;
        if call!(keep isl_basic_set_plain_is_equal(a: &BasicSet, b: &BasicSet) -> Result<bool>).ok()? {
            return Some(true);
        }
        let [a, b] = self.systems(0).filter(|_| b.dim(Dim::Div) == 0)?;
        Some(a.is_within(&b)? && b.is_within(&a)?)
    }
}

impl Set {
    fn single_disjunct(&self) -> Option<BasicSet> {
        (self.disjunct_count() == 1).then(|| self.disjuncts().ok()?.pop())?
    }

    /// The set, if it is one conjunction with no division.
    pub(super) fn conjunction(&self) -> Option<BasicSet> {
        self.single_disjunct().filter(|only| only.dim(Dim::Div) == 0)
    }

    pub(super) fn emptiness_by_elimination(&self) -> Option<bool> {
        enabled().then_some(())?;
        System::of(&self.single_disjunct()?)?.emptiness()
    }

    /// `isl_set_intersect`.
    #[must_use = "isl operations return their result"]
    pub fn intersect(&self, other: &Set) -> Set {
        Operands::of(self, other).map_or_else(|| general::intersect(self, other), Operands::intersect)
    }

    /// `isl_set_intersect_params`.
    #[must_use = "isl operations return their result"]
    pub fn intersect_params(&self, params: &Set) -> Set {
        Operands::with_params(self, params).map_or_else(|| general::intersect_params(self, params), Operands::intersect)
    }

    /// `isl_set_subtract`.
    #[must_use = "isl operations return their result"]
    pub fn subtract(&self, other: &Set) -> Set {
        Operands::of(self, other).and_then(Operands::subtract).unwrap_or_else(|| general::subtract(self, other))
    }

    /// `isl_set_gist`.
    #[must_use = "isl operations return their result"]
    pub fn gist(&self, context: &Set) -> Set {
        Operands::of(self, context).and_then(Operands::gist).unwrap_or_else(|| general::gist(self, context))
    }

    /// `isl_set_gist_params`.
    #[must_use = "isl operations return their result"]
    pub fn gist_params(&self, context: &Set) -> Set {
        Operands::with_params(self, context)
            .and_then(Operands::gist)
            .unwrap_or_else(|| general::gist_params(self, context))
    }

    /// `isl_set_is_empty`.
    pub fn is_empty(&self) -> Result<bool> {
        self.emptiness_by_elimination().map_or_else(|| general::is_empty_set(self), Ok)
    }

    /// `isl_set_is_subset`.
    pub fn is_subset(&self, other: &Set) -> Result<bool> {
        Operands::of(self, other)
            .as_ref()
            .and_then(Operands::is_subset)
            .map_or_else(|| general::is_subset(self, other), Ok)
    }

    /// `isl_set_is_disjoint`.
    pub fn is_disjoint(&self, other: &Set) -> Result<bool> {
        let answer = Operands::of(self, other).and_then(|operands| operands.intersect().emptiness_by_elimination());
        answer.map_or_else(|| general::is_disjoint(self, other), Ok)
    }

    /// `isl_set_plain_is_equal`: `true` only if they are equal, and in one space.
    pub fn plain_is_equal(&self, other: &Set) -> Result<bool> {
        let operands = Operands::of(self, other).filter(|_| self.space().is_equal(&other.space()) == Ok(true));
        operands.as_ref().and_then(Operands::is_equal).map_or_else(|| general::equal_sets(self, other), Ok)
    }
}

impl Map {
    fn single_disjunct(&self) -> Option<BasicMap> {
        (enabled() && self.disjunct_count() == 1).then(|| self.disjuncts().ok()?.pop())?
    }

    /// The system of a map with no division, and the column of its first output.
    fn system(&self) -> Option<(System, usize)> {
        enabled().then_some(())?;
        Some((System::of(&self.wrap().conjunction()?)?, 1 + self.dim(Dim::Param) + self.dim(Dim::In)))
    }

    /// The lexicographic maximum for a `sign` of 1, and the minimum for -1.
    pub(super) fn optimum_by_elimination(&self, sign: i64) -> Option<Map> {
        let (system, first) = self.system()?;
        Some(system.optimum(first, sign)?.to_set(&self.wrap().space()).unwrap())
    }

    /// [`Map::window`] for one output that lies between two parallel constraints and reaches both.
    pub(super) fn window_by_elimination(&self) -> Option<(Aff, i64)> {
        let (system, output) = self.system()?;
        let size = |lower: &Row, upper: &Row| {
            let opposite = lower.terms.iter().zip(&upper.terms).skip(1).all(|(a, b)| a.checked_neg() == Some(*b));
            let gap = if lower.is_equality {
                Some(0)
            } else {
                lower.terms[0].checked_add(upper.terms[0]).filter(|_| opposite)
            };
            gap?.checked_add(1)
        };
        let lowers = system.0.iter().filter(|row| row.terms[output] == 1);
        let windows =
            lowers.flat_map(|lower| system.0.iter().filter_map(move |upper| Some((size(lower, upper)?, lower))));
        let (size, lower) = windows.min_by_key(|(size, _)| *size)?;
        let mut last = lower.clone();
        last.terms[0] = last.terms[0].checked_sub(size - 1)?;
        (!system.and([&last]).emptiness()?).then_some(())?;
        let (params, inputs) = (self.dim(Dim::Param), self.dim(Dim::In));
        let columns = (0..params).map(|at| (Dim::Param, at)).chain((0..inputs).map(|at| (Dim::In, at)));
        let rest = Aff::constant(&self.space().domain(), lower.terms[0].into());
        let add = |rest: Aff, ((kind, at), &term): ((Dim, usize), &i64)| rest.with_coefficient(kind, at, term.into());
        Some((columns.zip(&lower.terms[1..]).filter(|(_, term)| **term != 0).fold(rest, add).neg(), size))
    }

    /// `isl_map_is_empty`.
    pub fn is_empty(&self) -> Result<bool> {
        self.wrap().emptiness_by_elimination().map_or_else(|| general::is_empty_map(self), Ok)
    }

    /// `isl_map_gist_domain`.
    #[must_use = "isl operations return their result"]
    pub fn gist_domain(&self, context: &Set) -> Map {
        let within = Map::universe(&self.space()).intersect_domain(context);
        let answer = Operands::of(&self.wrap(), &within.wrap()).and_then(Operands::gist);
        answer.map_or_else(|| general::gist_domain(self, context), |pairs| pairs.unwrap())
    }

    /// `isl_map_flat_range_product`.
    #[must_use = "isl operations return their result"]
    pub fn flat_range_product(&self, other: &Map) -> Map {
        let this = self.align_params(&other.space());
        let Some((a, b)) = &this.single_disjunct().zip(other.align_params(&this.space()).single_disjunct()) else {
            return general::flat_range_product(self, other);
        };
        let product = &call!(take isl_basic_map_flat_range_product(a: &BasicMap, b: &BasicMap) -> BasicMap);
        call!(take isl_map_from_basic_map(product: &BasicMap) -> Map)
    }

    /// `isl_map_plain_is_equal`: `true` only if they are equal, and in one space.
    pub fn plain_is_equal(&self, other: &Map) -> Result<bool> {
        match enabled() && self.disjunct_count() == 1 && other.disjunct_count() == 1 {
            true => self.wrap().plain_is_equal(&other.wrap()),
            false => general::equal_maps(self, other),
        }
    }
}
