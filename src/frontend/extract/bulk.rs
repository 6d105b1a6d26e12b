//! `memset` and `memcpy` as loops over the cells of an array.

use std::rc::Rc;

use super::assume::Model;
use super::inputs::has_data;
use super::reach::{Axis, Reach};
use super::{Result, refuse};
use crate::isl::Dim;
use crate::ssa::{Atom, Polynomial};

/// The loops that go over `count` elements, one for each dimension of `strides` that they fill, and the number of
/// the element that an iteration is at.
pub(super) fn loops(
    model: &mut Model,
    reach: &Reach,
    count: &Polynomial,
    strides: &[Polynomial],
    line: Option<u32>,
) -> Result<(Rc<Reach>, Polynomial)> {
    let mut dimensions = vec![(count.clone(), Polynomial::from(1))];
    for first in 0..strides.len() {
        let sizes = std::iter::once(count).chain(&strides[first..]);
        let extents: Option<Vec<_>> =
            sizes.zip(&strides[first..]).map(|(size, stride)| size.divide_exactly(stride)).collect();
        if let Some(extents) = extents {
            dimensions = extents.into_iter().zip(strides[first..].iter().cloned()).collect();
            break;
        }
    }
    let (mut set, mut axes, mut element) = (reach.set.clone(), reach.axes.clone(), Polynomial::from(0));
    for (extent, stride) in dimensions.into_iter().filter(|(extent, _)| extent.as_constant() != Some(1)) {
        let (depth, iterator) = (axes.len(), Polynomial::from(Atom::Iterator(axes.len())));
        let room =
            if has_data(&extent) { None } else { model.inputs.affine(&(&(&extent - &iterator) + -1), depth + 1)? };
        let Some(room) = room else { return refuse(line, "the length of a `memset` or `memcpy` is not affine") };
        set = set.add_dims(Dim::Out, 1).lower_bound(Dim::Out, depth, 0).intersect(&room.nonneg_set());
        axes.push(Axis { id: None, name: format!("i{depth}"), start: 0.into(), step: 1 });
        element = &element + &(&iterator * &stride);
    }
    Ok((Reach::new(set, axes, reach.certain), element))
}
