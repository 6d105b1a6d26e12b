//! What the model takes for granted.
//!
//! An assumption about the parameters goes into the context, and only if it leaves room for ordinary sizes: a
//! version that would hardly ever run is worse than a more intricate model. What is not affine is tested on entry.

use std::collections::BTreeMap;

use super::Result;
use super::affine::{MAX_CASES, MAX_COEFFICIENT, is_linear};
use super::inputs::{Inputs, is_fixed};
use super::reach::{Axis, Reach};
use crate::arith::{BinaryOp, Type};
use crate::isl::{Aff, Dim, Id, Set};
use crate::scop::{Expr, Source};
use crate::ssa::{Atom, Polynomial};

/// Generated code runs only if every parameter is within this of 0.
const PARAMETER_LIMIT: i128 = 1 << 40;
/// The value of the parameter that bounds endless loops.
const FOREVER: i128 = 1 << 36;
/// An assumption is ordinary if it can hold with all its parameters at least this large.
const ORDINARY_SIZE: i128 = 16;

/// How readily something is assumed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Assume {
    /// Not at all: it must follow from what is known.
    Never,
    /// If it can hold for ordinary sizes.
    IfOrdinary,
    /// If it can hold at all.
    IfPossible,
}

pub(super) struct Model<'a> {
    pub inputs: Inputs<'a>,
    pub context: Set,
    /// What the types say of the first so many parameters.
    ranges: (Set, usize),
    /// While a loop's tests are read: the values that must not wrap, for when its iterations are known.
    pub deferred: Option<Vec<(Polynomial, Type)>>,
    /// The parameter that bounds the loops that have no affine bound.
    forever: Option<Id>,
    /// Least values of parameters, which stay in the context whatever else is taken back.
    pub floors: Vec<(Id, i128)>,
}

impl<'a> Model<'a> {
    pub fn new(inputs: Inputs<'a>) -> Model<'a> {
        let all = Set::universe(&inputs.space);
        Model { inputs, context: all.clone(), ranges: (all, 0), deferred: None, forever: None, floors: Vec::new() }
    }

    /// The points whose dimension `depth`, which is their last, is less than the bound of endless loops.
    pub fn before_forever(&mut self, depth: usize) -> Result<Set> {
        let forever = match self.forever.clone() {
            Some(forever) => forever,
            None => {
                let input =
                    self.inputs.define("forever", Type::I64, Source::Computed(Expr::integer(Type::I64, FOREVER)));
                Id::new(&self.inputs.add_parameter(input, Atom::Unknown.into())?)
            }
        };
        let space = self.inputs.space.tuple(depth + 1);
        let bound = Aff::parameter(&space, self.forever.insert(forever)).to_piecewise();
        Ok(Aff::variable(&space, depth).to_piecewise().lt_set(&bound))
    }

    /// `set` for any bound of the endless loops, of which nothing may be assumed.
    pub fn for_any_forever(&self, set: &Set) -> Set {
        let Some(forever) = &self.forever else { return set.clone() };
        let set = set.align_params(&self.inputs.space);
        set.eliminate(Dim::Param, set.find_parameter(forever), 1)
    }

    /// The parameter values that can occur.
    pub fn known(&mut self) -> Set {
        if self.ranges.1 < self.inputs.parameters.len() {
            let bound = |set: Set, (position, (ty, _)): (usize, &(Type, _))| {
                let (least, greatest) = (ty.range().0.max(-PARAMETER_LIMIT), ty.range().1.min(PARAMETER_LIMIT));
                set.lower_bound(Dim::Param, position, least).upper_bound(Dim::Param, position, greatest)
            };
            let ranges = self.inputs.parameters.values().enumerate().fold(Set::universe(&self.inputs.space), bound);
            self.ranges = (ranges, self.inputs.parameters.len());
        }
        let floor =
            |known: Set, (id, least): &(Id, i128)| known.lower_bound(Dim::Param, known.find_parameter(id), *least);
        self.floors.iter().fold(self.ranges.0.intersect(&self.context), floor)
    }

    /// The context, without what the types say anyway.
    pub fn assumptions(&mut self) -> Set {
        self.floors.extend(self.forever.clone().map(|forever| (forever, 1)));
        self.known().coalesce().gist(&self.ranges.0).align_params(&self.inputs.space)
    }

    /// Whether no iteration in `domain` is `bad`, after narrowing the context as far as `policy` allows.
    pub fn exclude(&mut self, bad: &Set, domain: &Set, policy: Assume) -> Result<bool> {
        let bad = bad.intersect(domain);
        if bad.intersect_params(&self.context).is_empty()? {
            return Ok(true);
        }
        let known = self.known();
        let impossible = bad.intersect_params(&known).is_empty()?;
        if impossible || policy == Assume::Never {
            return Ok(impossible);
        }
        // Nothing is lost if the original code runs where a loop is empty, and so the context stays convex.
        let domain = self.for_any_forever(domain).align_params(&self.inputs.space);
        let bad = self.for_any_forever(&bad).params().coalesce();
        let runs = domain.params().remove_divs().simple_hull().to_set();
        let core = bad.gist(&runs.intersect(&known)).coalesce();
        let core = if core.disjunct_count() > MAX_CASES { core.simple_hull().to_set() } else { core };
        if !self.leaves_room(&core, &runs.intersect(&known), policy)? {
            return Ok(false);
        }
        // A parameter that bounds no iterator is a switch, which may well be off.
        let (bounds, mut sized) = (domain.gist_params(&domain.params()), runs.clone());
        for position in (0..self.inputs.parameters.len()).filter(|_| domain.dim(Dim::Out) > 0) {
            if !bounds.involves_dims(Dim::Param, position, 1)? {
                sized = sized.eliminate(Dim::Param, position, 1);
            }
        }
        let choices = [(bad, sized), (core, runs)].into_iter().filter(|(bad, _)| bad.disjunct_count() <= MAX_CASES);
        let narrow = |(bad, given): (Set, Set)| {
            let given = given.intersect(&known);
            self.context.intersect(&given.subtract(&bad).coalesce().gist(&given)).coalesce()
        };
        let narrowed = choices.map(narrow).find(|context| context.disjunct_count() <= MAX_CASES / 2);
        Ok(narrowed.map(|narrowed| self.context = narrowed).is_some())
    }

    /// Whether enough of the parameter values for which some code `runs` are not `bad`.
    fn leaves_room(&self, bad: &Set, runs: &Set, policy: Assume) -> Result<bool> {
        let bad = bad.align_params(&self.inputs.space);
        let mut room = runs.subtract(&bad).align_params(&self.inputs.space);
        if policy == Assume::IfOrdinary {
            for (position, (ty, _)) in self.inputs.parameters.values().enumerate() {
                if *ty != Type::Bool && bad.involves_dims(Dim::Param, position, 1)? {
                    room = room.lower_bound(Dim::Param, position, ORDINARY_SIZE);
                }
            }
            // Nor is it ordinary for a size to be even.
            if !bad.remove_divs().is_subset(&bad)? {
                return Ok(false);
            }
        }
        Ok(!room.is_empty()?)
    }

    /// Whether `0 <= value < extent` throughout `reach`, as far as `policy` allows assuming it.
    pub fn within(&mut self, value: &Polynomial, extent: &Polynomial, reach: &Reach, policy: Assume) -> Result<bool> {
        let (below, above) = (&-value + -1, value - extent);
        if below.range().1 < 0 && above.range().1 < 0 {
            return Ok(true);
        }
        let depth = reach.axes.len();
        match (self.inputs.affine(&below, depth)?, self.inputs.affine(&above, depth)?) {
            (Some(below), Some(above)) => {
                self.exclude(&below.nonneg_set().union(&above.nonneg_set()), &reach.set, policy)
            }
            _ => Ok(false),
        }
    }

    /// Whether a polynomial is a value of `ty` throughout `reach`, as far as `policy` allows assuming it.
    pub fn fits(&mut self, value: &Polynomial, ty: Type, reach: &Reach, policy: Assume) -> Result<bool> {
        if let Some(deferred) = self.deferred.as_mut().filter(|_| value.any(&mut |atom| *atom == reach.innermost())) {
            deferred.push((value.clone(), ty));
            return Ok(true);
        }
        let (least, greatest) = (ty.range().0.max(-MAX_COEFFICIENT / 2), ty.range().1.min(MAX_COEFFICIENT / 2));
        if is_linear(value) {
            return self.within(&(value + -least), &(greatest - least + 1).into(), reach, policy);
        } else if policy == Assume::Never {
            return Ok(false);
        }
        let mut bounds = Vec::new();
        for margin in [value + -least, &-value + greatest] {
            let Some(lowest) = self.lower_bounds(&margin, reach)?.filter(is_attainable) else { return Ok(false) };
            bounds.extend(lowest);
        }
        bounds.iter().try_for_each(|bound| self.inputs.require(bound))?;
        Ok(true)
    }

    /// Whether assumptions can make sure that a truth value holds throughout `reach`.
    pub fn insist(&mut self, condition: &Polynomial, reach: &Reach) -> Result<bool> {
        for condition in self.condition(condition, reach)?.conjuncts() {
            let margin = margin(&condition, reach);
            let curved = margin.as_ref().filter(|margin| margin.degree() > 1);
            if let Some(bounds) =
                curved.map_or(Ok(None), |margin| self.lower_bounds(margin, reach))?.filter(is_attainable)
            {
                bounds.iter().try_for_each(|bound| self.inputs.require(bound))?;
            } else if !margin.map_or(Ok(false), |margin| self.is_natural(&margin, reach, Assume::IfOrdinary))? {
                let fails = self.inputs.outcomes(&condition, reach.axes.len())?.fails;
                if !self.exclude(&fails, &reach.set, Assume::IfPossible)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Fixed bounds on a polynomial that is not affine, below and above.
    pub fn extremes(&mut self, value: &Polynomial, reach: &Reach) -> Result<Option<[Polynomial; 2]>> {
        let least = |bounds: Vec<Polynomial>| bounds.into_iter().reduce(|one, other| one.binary(BinaryOp::Min, &other));
        let (below, above) =
            (self.lower_bounds(value, reach)?.and_then(least), self.lower_bounds(&-value, reach)?.and_then(least));
        Ok(below.zip(above).map(|(below, above)| [below, -&above]))
    }

    /// Fixed polynomials, the least of which `value` is not below in `reach`. The entry tests the signs that this takes.
    fn lower_bounds(&mut self, value: &Polynomial, reach: &Reach) -> Result<Option<Vec<Polynomial>>> {
        let settled = value.filter(|factors, _| factors.iter().all(is_fixed_atom));
        let (mut bounds, mut scales) = (vec![settled.clone()], Vec::new());
        for (scale, moving) in by_fixed_factor(&(value - &settled)) {
            let Some(function) = self.inputs.affine(&moving, reach.axes.len())? else { return Ok(None) };
            let values = reach.set.apply(&function.to_map()).remove_divs();
            let lowest = values.dim_min(0).intersect_domain(&self.known()).gist(&self.known()).coalesce();
            let mut next = Vec::new();
            for (_, piece) in lowest.pieces()? {
                let Some(piece) = self.inputs.polynomial(&piece)? else { return Ok(None) };
                next.extend(bounds.iter().map(|bound| bound + &(&scale * &piece)));
            }
            if next.len() > MAX_CASES {
                return Ok(None);
            }
            bounds = next;
            scales.push(scale);
        }
        scales.iter().try_for_each(|scale| self.inputs.require(scale))?;
        Ok(Some(bounds))
    }

    /// Whether a polynomial is not negative in `reach`, as far as `policy` allows assuming it.
    pub fn is_natural(&mut self, value: &Polynomial, reach: &Reach, policy: Assume) -> Result<bool> {
        let negative = self.inputs.outcomes(&value.binary(BinaryOp::Lt, &0.into()), reach.axes.len())?.holds;
        self.exclude(&negative, &reach.set, policy)
    }
}

/// Whether bounds can be other than negative for ordinary sizes: `-n` and `-1` cannot.
fn is_attainable(bounds: &impl AsRef<[Polynomial]>) -> bool {
    let positive = |bound: &Polynomial| bound.terms().is_empty() || bound.terms().iter().any(|term| term.1 > 0);
    bounds.as_ref().iter().all(positive)
}

/// A polynomial that is not negative only where a comparison holds. An index that must differ from a length, as
/// LLVM has it for one that counts up to it, is taken to stay short of it.
fn margin(comparison: &Polynomial, reach: &Reach) -> Option<Polynomial> {
    let Atom::Binary(op, left, right) = comparison.as_atom()? else { return None };
    let gap = right - left;
    match op {
        BinaryOp::Le => Some(gap),
        BinaryOp::Lt => Some(&gap + -1),
        BinaryOp::Ne => {
            let slope = |(depth, axis): (usize, &Axis)| gap.coefficient(&[Atom::Iterator(depth)]) * axis.step;
            let slope = reach.axes.iter().enumerate().map(slope).rfind(|&slope| slope != 0)?;
            Some(&(&gap * -slope.signum()) + -1)
        }
        _ => None,
    }
}

pub(super) fn is_fixed_atom(atom: &Atom) -> bool {
    is_fixed(&atom.clone().into())
}

/// A polynomial as a sum of products of a fixed product and a polynomial without fixed factors.
fn by_fixed_factor(formula: &Polynomial) -> Vec<(Polynomial, Polynomial)> {
    let mut groups = BTreeMap::<Vec<Atom>, Vec<_>>::new();
    for (factors, coefficient) in formula.terms() {
        let (fixed, moving) = factors.iter().cloned().partition(is_fixed_atom);
        groups.entry(fixed).or_default().push((moving, *coefficient));
    }
    groups.into_iter().map(|(fixed, moving)| (Polynomial::sum([(fixed, 1)]), Polynomial::sum(moving))).collect()
}
