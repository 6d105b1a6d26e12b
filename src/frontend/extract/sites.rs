//! The accesses to memory, sorted by array. A `memset`, `memcpy` or `memmove` becomes a loop over the cells of one.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use indexmap::IndexMap;

use super::address::{Address, Key, Link, Lookup, Root};
use super::aliases::{Aliases, are_incompatible};
use super::assume::Model;
use super::control::Control;
use super::demand::Demand;
use super::inputs::{has_data, is_fixed};
use super::limits::{Limits, Need, Usage};
use super::reach::{Axis, Reach};
use super::shape::{Site, candidates};
use super::strides::Strides;
use super::{Facts, Result, refuse};
use crate::arith::Type;
use crate::isl::Dim;
use crate::ssa::{Atom, Op, Polynomial, ValueId};

/// The accesses to each base, by element type and by the bytes by which the elements are displaced.
pub(super) type Groups = IndexMap<Root, IndexMap<(Type, i128), Vec<Site>>>;

/// All accesses, and the iterations of each `memset` and `memcpy`.
pub(super) fn sites(
    facts: &Facts,
    model: &mut Model,
    limits: &mut Limits,
    control: &Control,
    demand: &Demand,
) -> Result<(Groups, BTreeMap<ValueId, Rc<Reach>>)> {
    let (area, ssa) = (facts.area, facts.area.ssa);
    let (mut waiting, mut bulks) = (Vec::new(), BTreeMap::new());
    let mut collector = SiteCollector {
        facts,
        limits,
        exposed: exposed(facts, demand),
        strides: Strides::new(demand.addresses.values().flatten()),
        groups: Groups::new(),
    };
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
            collector.add(model, Key { instruction, writes, choice }, address.clone(), ty, reach)?;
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
        let known = addresses.iter().filter_map(|(_, address)| collector.groups.get(&address.root())?.first());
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
            collector.add(model, key, address, ty, &reach)?;
        }
        bulks.insert(instruction, reach);
    }
    Ok((collector.groups, bulks))
}

/// The roots that only a test of addresses can keep apart from some other.
fn exposed(facts: &Facts, demand: &Demand) -> BTreeMap<Root, Need> {
    let (function, mut aliases) = (&facts.area.ssa.function, Aliases::new(facts.area));
    let (mut uses, mut untyped) = (BTreeSet::new(), BTreeSet::new());
    for (&(instruction, writes), addresses) in &demand.addresses {
        let ty = match function[instruction].op {
            Op::Store { value, .. } => function[value].ty,
            _ => function[instruction].ty,
        };
        uses.extend(addresses.iter().map(|address| (address.root(), ty, writes)));
        let has_type = function.typed_accesses.contains(&instruction);
        untyped.extend(addresses.iter().map(Address::root).filter(|root| !has_type || ty.is_none() || root.tables > 0));
    }
    let mut exposed: BTreeMap<_, _> =
        uses.iter().filter(|(root, ..)| root.tables > 0).map(|&(root, ..)| (root, Need::Some)).collect();
    for &(written, ty, _) in uses.iter().filter(|(.., writes)| *writes) {
        for &(other, other_ty, _) in uses.iter().filter(|(other, ..)| *other != written) {
            if !aliases.are_separate(ty, other_ty) && aliases.may_alias(written, other) {
                let need = if are_incompatible(ty, other_ty) { Need::Some } else { Need::Dire };
                // A scan takes nearly as long as a loop that waits for memory. An array that is only read is therefore
                // spared its scan if the types in the IR keep it apart.
                let is_spared = need == Need::Some && !untyped.contains(&written) && !untyped.contains(&other);
                for root in [written].into_iter().chain((!is_spared).then_some(other)) {
                    exposed.entry(root).and_modify(|known| *known = need.max(*known)).or_insert(need);
                }
            }
        }
    }
    exposed
}

/// Whether a `memmove` within one array must start at its end. The guard keeps different arrays apart.
fn moves_up(model: &mut Model, addresses: &[(Key, &Address)], reach: &Reach, line: Option<u32>) -> Result<bool> {
    let distance = match addresses {
        [(_, to), (_, from)] if to.root() != from.root() => return Ok(false),
        [(_, to), (_, from)] if to.lookups.is_empty() => {
            model.simplify(&(&to.offset() - &from.offset()), reach)?.as_constant()
        }
        _ => None,
    };
    distance
        .map_or_else(|| refuse(line, "a `memmove` within one array goes no constant distance"), |bytes| Ok(bytes > 0))
}

struct SiteCollector<'a, 'b> {
    facts: &'a Facts<'a>,
    limits: &'a mut Limits<'b>,
    exposed: BTreeMap<Root, Need>,
    strides: Strides,
    groups: Groups,
}

impl SiteCollector<'_, '_> {
    /// Files an access under its array, with its address simplified and in elements.
    fn add(&mut self, model: &mut Model, key: Key, address: Address, ty: Type, reach: &Rc<Reach>) -> Result<()> {
        let (area, root, size, mut reach) = (self.facts.area, address.root(), i128::from(ty.bytes()), reach.clone());
        for (test, outcome) in &address.path {
            reach = model.sides(test, &reach)?.0[usize::from(!outcome)].clone();
        }
        let block = area.ssa.uses.block(key.instruction).expect("an access is in a block");
        let usage =
            Usage { block, reach: reach.clone(), need: self.exposed.get(&root).copied().unwrap_or(Need::Slight) };
        let (mut links, mut rest) = (Vec::new(), model.simplify(&address.rest, &reach)?);
        for link in address.links {
            let (index, stride) = (model.simplify(&link.index, &reach)?, model.simplify(&link.stride, &reach)?);
            let index = self.limits.unwrap(model, &index, &usage)?;
            match stride.divide_exactly(&size.into()).filter(is_fixed) {
                Some(stride) => links.push(Link { index, stride, ..link }),
                None => rest = &rest + &(&index * &stride),
            }
        }
        let displacement = rest.coefficient(&[]).rem_euclid(size);
        let moves = links.iter().any(|link| !is_fixed(&link.index));
        let rest =
            self.strides.in_elements(area.ssa, &mut model.inputs, root, &(&rest + -displacement), size, moves)?;
        let Some(rest) = rest.filter(|_| root.tables == 0 || displacement == 0) else {
            return refuse(area.line(key.instruction), "an address is not a whole number of elements from its base");
        };
        let mut lookups = Vec::new();
        for lookup in address.lookups {
            let offset = model.simplify(&lookup.offset, &reach)?.divide_exactly(&i128::from(Type::Ptr.bytes()).into());
            match offset {
                Some(offset) if model.inputs.affine(&offset, reach.axes.len())?.is_some() => {
                    lookups.push(Lookup { offset, ..lookup })
                }
                _ => return refuse(area.line(key.instruction), "the subscript of a table of pointers is not affine"),
            }
        }
        let address = Address { links, rest, lookups, path: Vec::new(), base: address.base };
        self.groups.entry(root).or_default().entry((ty, displacement)).or_default().push(Site { key, usage, address });
        Ok(())
    }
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
