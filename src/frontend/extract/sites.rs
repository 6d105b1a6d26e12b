//! The accesses to memory, sorted by array. A `memset`, `memcpy` or `memmove` becomes a loop over the cells of one.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;

use super::address::{Address, Key, Link};
use super::assume::Model;
use super::control::Control;
use super::demand::Demand;
use super::inputs::{has_data, is_fixed};
use super::reach::{Axis, Reach};
use super::shape::{Site, candidates};
use super::{Facts, Result, refuse};
use crate::arith::Type;
use crate::isl::Dim;
use crate::ssa::{Atom, Op, Polynomial, ValueId};

/// The accesses to each base, by element type and by the bytes by which the elements are displaced.
pub(super) type Groups = IndexMap<ValueId, IndexMap<(Type, i128), Vec<Site>>>;

/// All accesses, and the iterations of each `memset` and `memcpy`.
pub(super) fn sites(
    facts: &Facts,
    model: &mut Model,
    control: &Control,
    demand: &Demand,
) -> Result<(Groups, BTreeMap<ValueId, Rc<Reach>>)> {
    let (area, ssa) = (facts.area, facts.area.ssa);
    let (mut groups, mut waiting, mut bulks) = (Groups::new(), Vec::new(), BTreeMap::new());
    for instruction in area.instructions().filter(|value| demand.needed.contains(value)) {
        let Some(reach) = ssa.uses.block(instruction).map(|block| &control.reaches[&block]) else { continue };
        let (writes, typed) = match ssa.function[instruction].op {
            Op::Load(_) => (false, instruction),
            Op::Store { value, .. } => (true, value),
            Op::Fill { bytes, .. } | Op::Copy { bytes, .. } => {
                waiting.push((instruction, bytes, reach));
                continue;
            }
            _ => continue,
        };
        for (choice, address) in demand.addresses[&(instruction, writes)].iter().enumerate() {
            let ty = ssa.function[typed].ty.unwrap_or(Type::U8);
            add_site(facts, model, &mut groups, Key { instruction, writes, choice }, address.clone(), ty, reach)?;
        }
    }
    // These take their element type and their shape from the others.
    for (instruction, bytes, reach) in waiting {
        let side = |writes| {
            let addresses = demand.addresses.get(&(instruction, writes)).into_iter().flatten().enumerate();
            addresses.map(move |(choice, address)| (Key { instruction, writes, choice }, address))
        };
        let (addresses, line): (Vec<_>, _) =
            ([true, false].into_iter().flat_map(side).collect(), area.line(instruction));
        let known = addresses.iter().filter_map(|(_, address)| groups.get(&address.base)?.first());
        let known = known.map(|(&(ty, _), sites)| (ty, candidates(sites, false).swap_remove(0)));
        let (ty, strides) = known.max_by_key(|(_, strides)| strides.len()).unwrap_or((Type::U8, Vec::new()));
        let bytes = model.simplify(&facts.formula(bytes, reach).unwrapped(Type::I64), reach)?;
        let Some(count) = bytes.divide_exactly(&i128::from(ty.bytes()).into()) else {
            return refuse(line, "a `memset`, `memcpy` or `memmove` covers part of an element");
        };
        let may_overlap = matches!(ssa.function[instruction].op, Op::Copy { may_overlap: true, .. });
        let backward = may_overlap && moves_up(model, &addresses, reach, line)?;
        let (reach, element) = loops(model, reach, &count, &strides, backward, line)?;
        for (key, address) in addresses {
            let address = Address { rest: &address.rest + &(&element * i128::from(ty.bytes())), ..address.clone() };
            add_site(facts, model, &mut groups, key, address, ty, &reach)?;
        }
        bulks.insert(instruction, reach);
    }
    Ok((groups, bulks))
}

/// Whether a `memmove` within one array must start at its end. The guard keeps different arrays apart.
fn moves_up(model: &mut Model, addresses: &[(Key, &Address)], reach: &Reach, line: Option<u32>) -> Result<bool> {
    let offset = |address: &Address| {
        address.links.iter().fold(address.rest.clone(), |sum, link| &sum + &(&link.index * &link.stride))
    };
    let distance = match addresses {
        [(_, to), (_, from)] if to.base != from.base => return Ok(false),
        [(_, to), (_, from)] => model.simplify(&(&offset(to) - &offset(from)), reach)?.as_constant(),
        _ => None,
    };
    distance
        .map_or_else(|| refuse(line, "a `memmove` within one array goes no constant distance"), |bytes| Ok(bytes > 0))
}

/// Files an access under its array, with its address simplified and in elements.
fn add_site(
    facts: &Facts,
    model: &mut Model,
    groups: &mut Groups,
    key: Key,
    address: Address,
    ty: Type,
    reach: &Rc<Reach>,
) -> Result<()> {
    let (size, mut reach) = (i128::from(ty.bytes()), reach.clone());
    for (test, outcome) in &address.path {
        reach = model.sides(test, &reach)?.0[usize::from(!outcome)].clone();
    }
    let reach = &reach;
    let (mut links, mut rest) = (Vec::new(), model.simplify(&address.rest, reach)?);
    for link in address.links {
        let (index, stride) = (model.simplify(&link.index, reach)?, model.simplify(&link.stride, reach)?);
        match stride.divide_exactly(&size.into()).filter(is_fixed) {
            Some(stride) => links.push(Link { index, stride, ..link }),
            None => rest = &rest + &(&index * &stride),
        }
    }
    let displacement = rest.coefficient(&[]).rem_euclid(size);
    let Some(rest) = (&rest + -displacement).divide_exactly(&size.into()) else {
        return refuse(facts.area.line(key.instruction), "an address is not a whole number of elements from its base");
    };
    let site =
        Site { key, reach: reach.clone(), address: Address { links, rest, path: Vec::new(), base: address.base } };
    groups.entry(address.base).or_default().entry((ty, displacement)).or_default().push(site);
    Ok(())
}

/// The loops that go over `count` elements, one for each dimension of `strides` that they fill, and the number of
/// the element that an iteration is at.
fn loops(
    model: &mut Model,
    reach: &Reach,
    count: &Polynomial,
    strides: &[Polynomial],
    backward: bool,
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
    let (mut set, mut axes, mut element) = (reach.set.clone(), Vec::new(), Polynomial::from(0));
    for (extent, stride) in dimensions.into_iter().filter(|(extent, _)| extent.as_constant() != Some(1)) {
        let depth = reach.axes.len() + axes.len();
        let iterator = Polynomial::from(Atom::Iterator(depth));
        let left = &(&extent - &iterator) + -1;
        let room = if has_data(&extent) { None } else { model.inputs.affine(&left, depth + 1)? };
        let Some(room) = room else {
            return refuse(line, "the length of a `memset`, `memcpy` or `memmove` is not affine");
        };
        set = set.add_dims(Dim::Out, 1).lower_bound(Dim::Out, depth, 0).intersect(&room.nonneg_set());
        axes.push(Axis::counter(None, depth));
        element = &element + &(if backward { &left } else { &iterator } * &stride);
    }
    Ok((reach.deeper(set, axes), element))
}
