//! Boxes around sets, which become the shapes of new arrays.

use crate::isl::{Aff, Dim, Error, Map, PwAff, Result, Set};

/// The values of one dimension, numbered from 0.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    /// The least value, as a function of the parameters.
    pub first: PwAff,
    /// The greatest.
    pub last: PwAff,
    pub stride: i64,
    /// How many values there are, wherever there is one.
    pub size: PwAff,
}

impl Axis {
    /// The axis that spans the values of `set` in dimension `dim`.
    pub(crate) fn of(set: &Set, dim: usize) -> Result<Axis> {
        let values = values_of(set, dim);
        let (first, last, stride) = match plain_bounds(&values)? {
            Some((first, last)) => (first.to_piecewise(), last.to_piecewise(), 1),
            None => {
                let hull = values.remove_divs().coalesce();
                if !hull.is_bounded()? {
                    return Err(Error::Invalid("its cells are unbounded".into()));
                }
                let first = simplest(&hull.dim_min(0), |bound, least| bound.le_set(least))?;
                let last = simplest(&hull.dim_max(0), |bound, greatest| greatest.le_set(bound))?;
                (first, last, values.stride(0)?.unwrap_or(1).max(1))
            }
        };
        let span = last.sub(&first);
        let size = if stride == 1 { span } else { span.scale_down(stride.into()).floor() }.add_constant(1);
        Ok(Axis { first, last, stride, size })
    }

    /// An axis on which each value is its own number, as a subscript that depends on data needs.
    pub(crate) fn unshifted(set: &Set, dim: usize) -> Result<Axis> {
        let values = values_of(set, dim);
        if !values.upper_bound(Dim::Out, 0, -1).is_empty()? {
            return Err(Error::Invalid("a subscript may be negative".into()));
        }
        let up_to = values.apply(&Map::lex_lt(&values.space()).reverse()).union(&values);
        Axis::of(&up_to.lower_bound(Dim::Out, 0, 0).coalesce(), 0)
    }

    /// The number of the value of `coordinate`.
    pub(crate) fn subscript(&self, coordinate: &Aff) -> PwAff {
        let coordinate = coordinate.to_piecewise();
        let offset = coordinate.sub(&self.first.insert_domain(&coordinate.domain_space()));
        if self.stride == 1 { offset } else { offset.scale_down(self.stride.into()).floor() }
    }
}

/// The projection of `set` on one dimension.
fn values_of(set: &Set, dim: usize) -> Set {
    set.truncate(dim + 1).project_out(Dim::Out, 0, dim)
}

/// The two ends of a one-dimensional set that states each in one constraint.
fn plain_bounds(values: &Set) -> Result<Option<(Aff, Aff)>> {
    let Some(constraints) = values.plain_constraints()? else { return Ok(None) };
    let (mut lower, mut upper) = (Vec::new(), Vec::new());
    for constraint in constraints {
        let expression = constraint.expression();
        let rest = || expression.with_coefficient(Dim::In, 0, 0).project_domain_on_params();
        let (bound, side, other) = match expression.coefficient(Dim::In, 0)? {
            Some(0) => continue,
            Some(1) => (rest().neg(), &mut lower, &mut upper),
            Some(-1) => (rest(), &mut upper, &mut lower),
            _ => return Ok(None),
        };
        other.extend(constraint.is_equality()?.then(|| bound.clone()));
        side.push(bound);
    }
    Ok(lower.pop().zip(upper.pop()).filter(|_| lower.is_empty() && upper.is_empty()))
}

/// One piece of `exact` that `bounds` all the others, or else `exact` itself. A looser bound wastes a few cells, but
/// keeps cases out of the subscripts.
fn simplest(exact: &PwAff, bounds: impl Fn(&PwAff, &PwAff) -> Set) -> Result<PwAff> {
    let (exact, defined) = (exact.coalesce(), exact.domain());
    for (_, piece) in exact.pieces()? {
        if defined.is_subset(&bounds(&piece.to_piecewise(), &exact))? {
            return Ok(piece.to_piecewise());
        }
    }
    Ok(exact.gist(&defined))
}

/// The map from each point in the space of `domain` to these subscripts.
pub(crate) fn subscripted(domain: &Set, subscripts: impl IntoIterator<Item = PwAff>) -> Map {
    let none = Map::from_domain(&Set::universe(&domain.space()));
    subscripts.into_iter().fold(none, |map, subscript| map.flat_range_product(&subscript.to_map()))
}

/// A cell for each point of a set.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// Point -> cell, in an unnamed tuple.
    pub cell: Map,
    pub sizes: Vec<PwAff>,
}

impl Layout {
    pub(crate) fn of(points: &Set) -> Result<Layout> {
        Layout::keeping(points, |_| false)
    }

    /// A layout in which the `kept` dimensions are their own subscripts.
    pub(crate) fn keeping(points: &Set, kept: impl Fn(usize) -> bool) -> Result<Layout> {
        let axis = |dim| if kept(dim) { Axis::unshifted(points, dim) } else { Axis::of(points, dim) };
        let axes = (0..points.dim(Dim::Out)).map(axis).collect::<Result<Vec<_>>>()?;
        let space = points.space();
        let cell =
            subscripted(points, axes.iter().enumerate().map(|(dim, axis)| axis.subscript(&Aff::variable(&space, dim))));
        Ok(Layout { cell, sizes: axes.into_iter().map(|axis| axis.size).collect() })
    }
}
