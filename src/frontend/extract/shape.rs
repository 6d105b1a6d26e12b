//! The dimensions of an array, from the strides that its accesses show or from the products in their offsets.
//!
//! An offset is split into subscripts by polynomial division (compare Grosser et al. 2015). A shape is taken only
//! if each inner subscript is within its extent, by proof or by assumption. One dimension is always right.

use std::collections::BTreeMap;

use super::Result;
use super::address::{Address, Key, Link};
use super::affine::has_products;
use super::assume::{Assume, Model, is_fixed_atom};
use super::inputs::{has_data, is_fixed};
use super::limits::{Limits, Need, Usage};
use crate::isl::Set;
use crate::ssa::{Atom, Polynomial};

/// The most shapes that are tried for one array.
const MAX_SHAPES: usize = 8;

/// An access.
#[derive(Clone)]
pub(super) struct Site {
    pub key: Key,
    pub usage: Usage,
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
    /// The extents of all dimensions but the first.
    pub extents: Vec<Polynomial>,
    /// The offset of the cell whose subscripts are 0.
    pub origin: Polynomial,
    /// For each site.
    pub subscripts: Vec<Vec<Polynomial>>,
}

/// A shape to try.
struct Plan {
    strides: Vec<Polynomial>,
    origin: Polynomial,
    /// Whether it may narrow the context.
    assumes: bool,
}

impl Shape {
    /// The shape for `sites`. Its origin is 0 unless the base is `movable`.
    pub fn of(model: &mut Model, limits: &mut Limits, sites: &[Site], movable: bool, is_c: bool) -> Result<Shape> {
        let shape = |strides, subscripts| Shape { strides, extents: Vec::new(), origin: 0.into(), subscripts };
        if sites.iter().all(|site| site.address.links.is_empty() && site.address.rest.terms().is_empty()) {
            return Ok(shape(Vec::new(), vec![Vec::new(); sites.len()]));
        }
        let lists: Vec<_> = candidates(sites, is_c).into_iter().filter(|strides| strides.len() > 1).collect();
        let guessed: Vec<_> = lists.iter().filter(|strides| !sites.iter().any(|site| site.spells(strides))).collect();
        let mut plans = Vec::new();
        // A diagonal of a band adds 1 to the stride, or takes 1 from it.
        for (nudge, strides) in
            [0, 1, -1].into_iter().flat_map(|nudge| guessed.iter().map(move |strides| (nudge, strides)))
        {
            let nudged = |stride: &Polynomial| stride + if stride.degree() == 1 { nudge } else { 0 };
            plans.push(Plan { strides: strides.iter().map(nudged).collect(), origin: 0.into(), assumes: false });
        }
        plans.retain(|plan| plan.strides[0].degree() > 0);
        for strides in &lists {
            let origin = if movable && guessed.contains(&strides) { origin(model, sites, strides)? } else { 0.into() };
            plans.push(Plan { strides: strides.clone(), origin, assumes: true });
        }
        // A subscript from data that may leave its dimension need not cost the array its inner ones.
        if let Some(finest) = lists.first().filter(|_| sites.iter().any(|site| has_data(&site.address.offset()))) {
            let coarser = |first: usize| Plan { strides: finest[first..].to_vec(), origin: 0.into(), assumes: true };
            plans.extend((1..finest.len() - 1).map(coarser));
        }
        for plan in plans {
            let context = model.context.clone();
            match Shape::with(model, limits, sites, plan)? {
                Some(shape) if !shape.bounds_a_multiple(model, &context)? => return Ok(shape),
                _ => model.context = context,
            }
        }
        Ok(shape(vec![1.into()], sites.iter().map(|site| vec![site.address.offset()]).collect()))
    }

    fn with(model: &mut Model, limits: &mut Limits, sites: &[Site], plan: Plan) -> Result<Option<Shape>> {
        let mut extents = Vec::new();
        for pair in plan.strides.windows(2) {
            match pair[0].divide_exactly(&pair[1]) {
                Some(extent) if model.inputs.size(&extent)?.is_some() => extents.push(extent),
                _ => return Ok(None),
            }
        }
        let mut subscripts = vec![Vec::new(); sites.len()];
        // What is assumed for the accesses that show the shape may prove the others.
        let mut order: Vec<_> = (0..sites.len()).collect();
        order.sort_by_key(|&position| !sites[position].spells(&plan.strides));
        for position in order {
            let site = &sites[position];
            let mut cell = split(site, &plan.strides, &plan.origin);
            for (outer, extent) in extents.iter().enumerate().rev() {
                let Some(carry) = carry(model, limits, site, &cell[outer + 1], extent, &plan, outer)? else {
                    return Ok(None);
                };
                (cell[outer], cell[outer + 1]) = (&cell[outer] + -carry, &cell[outer + 1] + &(extent * carry));
            }
            subscripts[position] = cell;
        }
        Ok(Some(Shape { strides: plan.strides, extents, origin: plan.origin, subscripts }))
    }

    /// Whether the context has come to say something like `n * m <= m` since it was `before`, which isl takes for
    /// plausible because a product is just another parameter to it.
    fn bounds_a_multiple(&self, model: &Model, before: &Set) -> Result<bool> {
        let added = model.inputs.mentioned(&model.context.gist(before))?;
        let exceeds =
            |product: &Polynomial, extent| product.divide_exactly(extent).is_some_and(|times| times.degree() > 0);
        Ok(added
            .iter()
            .any(|product| self.extents.iter().any(|extent| extent.degree() > 0 && exceeds(product, extent))))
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
        let (quotient, remainder) = divide(&rest, stride);
        (*subscript, rest) = (&*subscript + &quotient, remainder);
    }
    cell
}

/// A quotient and a remainder. A choice among multiples of the stride is a choice among rows.
fn divide(offset: &Polynomial, stride: &Polynomial) -> (Polynomial, Polynomial) {
    let (mut quotient, mut rest) = offset.divide(stride);
    for (factors, scale) in rest.clone().terms().iter().filter(|_| stride.as_constant() != Some(1)) {
        if let [choice @ Atom::Select(test, then, otherwise)] = factors.as_slice() {
            let (then, otherwise) = (divide(&(then * *scale), stride), divide(&(otherwise * *scale), stride));
            quotient = &quotient + &test.select(&then.0, &otherwise.0);
            rest = &(&rest - &(&Polynomial::from(choice.clone()) * *scale)) + &test.select(&then.1, &otherwise.1);
        }
    }
    (quotient, rest)
}

/// How many extents must be added to the subscript after dimension `outer` to bring it within its own.
fn carry(
    model: &mut Model,
    limits: &mut Limits,
    site: &Site,
    subscript: &Polynomial,
    extent: &Polynomial,
    plan: &Plan,
    outer: usize,
) -> Result<Option<i128>> {
    let (strides, spelled, reach) = (&plan.strides, site.spells(&plan.strides), &site.usage.reach);
    let is_whole = |link: &Link| link.declared && link.stride == strides[outer + 1] && link.index == *subscript;
    let is_promised = spelled && site.address.links.iter().any(is_whole);
    if model.inputs.affine(subscript, reach.axes.len())?.is_none() {
        // A row that the source does not suggest is not worth a guard that may always fail.
        let suggested = plan.assumes && (site.shows(&strides[outer]) || strides[outer].as_constant().is_none());
        let (policy, usage) = match suggested {
            true => (Assume::IfOrdinary, site.usage.clone()),
            false => (Assume::Never, Usage { need: Need::Slight, ..site.usage.clone() }),
        };
        let is_within = is_promised
            || model.within(subscript, extent, reach, Assume::Never)?
            || has_data(subscript) && limits.within(model, subscript, extent, &usage, policy)?;
        return Ok(is_within.then_some(0));
    }
    // With a constant stride one dimension is affine too, so nothing is assumed that the source does not suggest.
    let parametric = strides[outer].as_constant().is_none();
    let mut tries = vec![(0, Assume::Never), (1, Assume::Never), (-1, Assume::Never)];
    tries.extend((parametric || site.shows(&strides[outer])).then_some((0, Assume::IfOrdinary)));
    match (spelled, extent.as_constant()) {
        // Data may keep a load from the iterations in which it would leave its row.
        (true, _) if is_promised && !reach.certain && !site.key.writes && plan.assumes => {
            model.within(subscript, extent, reach, Assume::IfOrdinary)?;
            return Ok(Some(0));
        }
        (true, _) => tries.push((0, Assume::IfPossible)),
        (false, None) => tries.extend([(1, Assume::IfOrdinary), (-1, Assume::IfOrdinary)]),
        (false, Some(_)) => tries.extend(parametric.then_some((0, Assume::IfPossible))),
    }
    for (carry, policy) in tries.into_iter().filter(|&(_, policy)| plan.assumes || policy == Assume::Never) {
        if model.within(&(subscript + &(extent * carry)), extent, reach, policy)? {
            return Ok(Some(carry));
        }
    }
    Ok(None)
}

/// Where the rows start. That is at the fixed terms which all columns share and no stride or loop bound mentions, as
/// in `a[start + i * n + j]`, and one further if the columns are counted from 1.
fn origin(model: &mut Model, sites: &[Site], strides: &[Polynomial]) -> Result<Polynomial> {
    let mut bounds = strides.to_vec();
    for site in sites {
        bounds.extend(model.inputs.mentioned(&site.usage.reach.set)?);
    }
    // The `5 * first` of `(i - first) * (n + 5)` belongs to the row.
    let offsets: Vec<_> = sites.iter().map(|site| split(site, strides, &0.into()).pop().unwrap_or(0.into())).collect();
    let foreign =
        |atom: &Atom| matches!(atom, Atom::Fixed(..)) && !bounds.iter().any(|bound| bound.any(&mut |own| own == atom));
    let shared = |factors: &[Atom], scale| offsets.iter().all(|offset| offset.coefficient(factors) == scale);
    let start = offsets[0]
        .filter(|factors, scale| !factors.is_empty() && factors.iter().all(foreign) && shared(factors, scale));
    let mut from_one = strides[strides.len() - 2].degree() > 0;
    for site in sites {
        let column = split(site, strides, &(&start + 1)).pop().unwrap_or(0.into());
        from_one = from_one && model.is_natural(&column, &site.usage.reach, Assume::Never)?;
    }
    Ok(&start + i128::from(from_one))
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
        let spelled = !has_products(&address.rest) && !address.links.iter().any(|link| has_products(&link.index));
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
pub(super) fn coefficients(offset: &Polynomial) -> Vec<Polynomial> {
    let (mut groups, mut chosen) = (BTreeMap::<Vec<Atom>, Vec<_>>::new(), Vec::new());
    for (factors, scale) in offset.terms() {
        if let [choice @ Atom::Select(_, then, otherwise)] = factors.as_slice()
            && has_products(&choice.clone().into())
        {
            chosen.extend([then, otherwise].into_iter().flat_map(|arm| coefficients(&(arm * *scale))));
            continue;
        }
        let (fixed, moving): (Vec<_>, Vec<_>) = factors.iter().cloned().partition(is_fixed_atom);
        groups.entry(moving).or_default().push((fixed, *scale));
    }
    let sums = groups.into_iter().filter(|group| !group.0.is_empty()).map(|group| Polynomial::sum(group.1));
    sums.filter(is_fixed).map(|sum| &sum * sum.leading().map_or(1, |lead| lead.1.signum())).chain(chosen).collect()
}
