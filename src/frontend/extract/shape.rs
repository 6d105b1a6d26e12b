//! The dimensions of an array, from the strides that its accesses show or from the products in their offsets.
//!
//! An offset is split into subscripts by polynomial division (compare Grosser et al. 2015). A shape is taken only
//! if each inner subscript is within its extent, by proof or by assumption. One dimension is always right.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Result;
use super::address::{Address, Key, Link};
use super::affine::is_linear;
use super::assume::{Leave, Model, is_fixed_atom};
use super::inputs::is_fixed;
use super::reach::Reach;
use crate::isl::Dim;
use crate::ssa::{Atom, Polynomial};

/// The most shapes that are tried for one array.
const MAX_SHAPES: usize = 8;

/// An access.
pub(super) struct Site {
    pub key: Key,
    pub reach: Rc<Reach>,
    /// In elements.
    pub address: Address,
}

impl Site {
    /// Whether the source gives one subscript for each of these strides.
    fn spells(&self, strides: &[Polynomial]) -> bool {
        strides.iter().all(|stride| self.shows(stride))
    }

    fn shows(&self, stride: &Polynomial) -> bool {
        self.address.links.iter().any(|link| link.stride == *stride)
    }
}

pub(super) struct Shape {
    /// In elements, outermost first.
    pub strides: Vec<Polynomial>,
    /// Of all dimensions but the first.
    pub extents: Vec<Polynomial>,
    /// The offset of the cell whose subscripts are 0.
    pub origin: Polynomial,
    /// For each site.
    pub subscripts: Vec<Vec<Polynomial>>,
}

impl Shape {
    /// The shape for `sites`. Its origin is 0 unless the base is `movable`.
    pub fn of(model: &mut Model, sites: &[Site], movable: bool, is_c: bool) -> Result<Shape> {
        let shape = |strides, subscripts| Shape { strides, extents: Vec::new(), origin: 0.into(), subscripts };
        if sites.iter().all(|site| site.address.links.is_empty() && site.address.rest.terms().is_empty()) {
            return Ok(shape(Vec::new(), vec![Vec::new(); sites.len()]));
        }
        for strides in candidates(sites, is_c).into_iter().filter(|strides| strides.len() > 1) {
            let context = model.context.clone();
            match Shape::with(model, sites, strides, movable, is_c)? {
                Some(shape) => return Ok(shape),
                None => model.context = context,
            }
        }
        Ok(shape(vec![1.into()], sites.iter().map(|site| vec![site.address.offset()]).collect()))
    }

    fn with(
        model: &mut Model,
        sites: &[Site],
        strides: Vec<Polynomial>,
        movable: bool,
        is_c: bool,
    ) -> Result<Option<Shape>> {
        let mut extents = Vec::new();
        for pair in strides.windows(2) {
            match pair[0].divide_exactly(&pair[1]).filter(|extent| extent.degree() <= 1) {
                Some(extent) if model.inputs.size(&extent)?.is_some() => extents.push(extent),
                _ => return Ok(None),
            }
        }
        let spelled = sites.iter().any(|site| site.spells(&strides));
        let origin = if movable && !spelled { shared_offset(model, sites, &strides)? } else { 0.into() };
        let mut subscripts = vec![Vec::new(); sites.len()];
        // What is assumed for the accesses that show the shape may prove the others.
        let mut order: Vec<_> = (0..sites.len()).collect();
        order.sort_by_key(|&position| !sites[position].spells(&strides));
        for position in order {
            let site = &sites[position];
            let mut cell = split(site, &strides, &origin);
            for (outer, extent) in extents.iter().enumerate().rev() {
                let Some(carry) = carry(model, site, &cell[outer + 1], extent, &strides, outer, is_c)? else {
                    return Ok(None);
                };
                (cell[outer], cell[outer + 1]) = (&cell[outer] + -carry, &cell[outer + 1] + &(extent * carry));
            }
            subscripts[position] = cell;
        }
        Ok(Some(Shape { strides, extents, origin, subscripts }))
    }
}

/// The subscripts of a site, not yet brought within their extents.
fn split(site: &Site, strides: &[Polynomial], origin: &Polynomial) -> Vec<Polynomial> {
    let spelled = site.spells(strides);
    let given = |stride: &Polynomial| {
        let links = site.address.links.iter().filter(|link| spelled && link.stride == *stride);
        links.fold(Polynomial::from(0), |sum, link| &sum + &link.index)
    };
    let mut cell: Vec<_> = strides.iter().map(given).collect();
    let mut rest = cell.iter().zip(strides).fold(&site.address.offset() - origin, |rest, (a, b)| &rest - &(a * b));
    for (subscript, stride) in cell.iter_mut().zip(strides) {
        let (quotient, remainder) = rest.divide(stride);
        (*subscript, rest) = (&*subscript + &quotient, remainder);
    }
    cell
}

/// How many extents must be added to the subscript after dimension `outer` to bring it within its own.
fn carry(
    model: &mut Model,
    site: &Site,
    subscript: &Polynomial,
    extent: &Polynomial,
    strides: &[Polynomial],
    outer: usize,
    is_c: bool,
) -> Result<Option<i128>> {
    let (spelled, reach) = (site.spells(strides), &site.reach);
    if model.inputs.affine(subscript, reach.axes.len())?.is_none() {
        let promised = is_c && spelled && site.address.links.iter().all(|link| link.in_bounds);
        return Ok((promised || model.within(subscript, extent, reach, Leave::Proof)?).then_some(0));
    }
    // With a constant stride one dimension is affine too, so nothing is assumed that the source does not suggest.
    let parametric = strides[outer].as_constant().is_none();
    let mut tries = vec![(0, Leave::Proof), (1, Leave::Proof), (-1, Leave::Proof)];
    tries.extend((parametric || site.shows(&strides[outer])).then_some((0, Leave::Ordinary)));
    match (spelled, extent.as_constant()) {
        (true, _) => tries.push((0, Leave::Possible)),
        (false, None) => tries.extend([(1, Leave::Ordinary), (-1, Leave::Ordinary)]),
        (false, Some(_)) => tries.extend(parametric.then_some((0, Leave::Possible))),
    }
    for (carry, leave) in tries {
        if model.within(&(subscript + &(extent * carry)), extent, reach, leave)? {
            return Ok(Some(carry));
        }
    }
    Ok(None)
}

/// The fixed terms that all offsets share and that no stride or loop bound mentions, as in `a[start + i * n + j]`.
fn shared_offset(model: &Model, sites: &[Site], strides: &[Polynomial]) -> Result<Polynomial> {
    let mut bounds = strides.to_vec();
    for domain in sites.iter().map(|site| site.reach.set.align_params(&model.inputs.space)) {
        for (position, (_, parameter)) in model.inputs.parameters.values().enumerate() {
            bounds.extend(domain.involves_dims(Dim::Param, position, 1)?.then(|| parameter.clone()));
        }
    }
    let offsets: Vec<_> = sites.iter().map(|site| site.address.offset()).collect();
    let foreign =
        |atom: &Atom| matches!(atom, Atom::Fixed(..)) && !bounds.iter().any(|bound| bound.any(&mut |own| own == atom));
    let shared = |factors: &[Atom], scale| offsets.iter().all(|offset| offset.coefficient(factors) == scale);
    Ok(offsets[0].filter(|factors, scale| !factors.is_empty() && factors.iter().all(foreign) && shared(factors, scale)))
}

/// Lists of strides to try, best first.
pub(super) fn candidates(sites: &[Site], is_c: bool) -> Vec<Vec<Polynomial>> {
    // LLVM gives an array's own size as the stride of a first index that is always 0, and `&a[1][0]` may well be
    // the start of an array of another shape.
    let all = candidates_from(sites, |link| is_c || link.index.as_constant() != Some(0));
    let moving = candidates_from(sites, |link| link.index.as_constant().is_none());
    let others: Vec<_> = moving.into_iter().filter(|strides| !all.contains(strides)).collect();
    [all, others].concat()
}

fn candidates_from(sites: &[Site], trusted: impl Fn(&Link) -> bool) -> Vec<Vec<Polynomial>> {
    let links = sites.iter().flat_map(|site| &site.address.links);
    let declared = links.filter(|link| trusted(link)).map(|link| link.stride.clone());
    let mut declared: Vec<_> =
        declared.filter(|stride| stride.leading().is_some_and(|lead| lead.1 > 0)).chain([1.into()]).collect();
    sort(&mut declared);

    // Coefficients with one leading product, such as `n` and `n + 1`, are rivals for one dimension.
    let (mut rivals, mut constants) = (BTreeMap::<Vec<Atom>, BTreeMap<Polynomial, usize>>::new(), Vec::new());
    for address in sites.iter().map(|site| &site.address) {
        let scales = coefficients(&address.offset());
        let spelled = is_linear(&address.rest) && address.links.iter().all(|link| is_linear(&link.index));
        for scale in &scales {
            match scale.leading().map(|lead| &lead.0) {
                Some(lead) if lead.is_empty() && scales.len() > 1 => constants.push(scale.clone()),
                Some(lead)
                    if !lead.is_empty()
                        && !spelled
                        && !declared.iter().any(|d| d.leading().is_some_and(|l| l.0 == *lead)) =>
                {
                    *rivals.entry(lead.clone()).or_default().entry(scale.clone()).or_default() += 1;
                }
                _ => {}
            }
        }
    }
    if rivals.is_empty() && declared.len() == 1 {
        declared.append(&mut constants);
    }
    let mut lists = vec![declared];
    for group in rivals.into_values() {
        let mut group = Vec::from_iter(group);
        group.sort_by_key(|(scale, count)| (scale.leading().map(|lead| lead.1), std::cmp::Reverse(*count)));
        let extend = |list: &Vec<Polynomial>| {
            group.iter().map(|(scale, _)| [list.clone(), vec![scale.clone()]].concat()).collect::<Vec<_>>()
        };
        lists = lists.iter().flat_map(extend).take(MAX_SHAPES).collect();
    }
    lists.iter_mut().for_each(sort);
    lists
}

fn sort(strides: &mut Vec<Polynomial>) {
    strides.sort_by_cached_key(|stride| {
        std::cmp::Reverse((stride.degree(), stride.leading().map(|lead| lead.1), stride.clone()))
    });
    strides.dedup();
}

/// The fixed polynomial by which each moving part of an offset is multiplied, with a positive leading term.
fn coefficients(offset: &Polynomial) -> Vec<Polynomial> {
    let mut groups = BTreeMap::<Vec<Atom>, Vec<_>>::new();
    for (factors, scale) in offset.terms() {
        let (fixed, moving): (Vec<_>, Vec<_>) = factors.iter().cloned().partition(is_fixed_atom);
        groups.entry(moving).or_default().push((fixed, *scale));
    }
    let sums = groups.into_iter().filter(|group| !group.0.is_empty()).map(|group| Polynomial::sum(group.1));
    sums.filter(is_fixed).map(|sum| &sum * sum.leading().map_or(1, |lead| lead.1.signum())).collect()
}
