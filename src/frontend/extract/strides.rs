//! Strides in bytes that are known only at run time, as in the descriptors of Fortran arrays.
//!
//! In `base + i * s0 + j * s1` the entry tests that `s0` is the size of an element and that `s1` is a multiple of it.
//! The address is then that of `a[j][i]` in an ordinary array, with rows of `s1 / s0` elements. In an array of
//! records, `base + i * s0 + 8` is that of `a[i][1]`, and `s0` need only be a multiple of the size.

use std::collections::{BTreeMap, BTreeSet};

use super::Result;
use super::address::{Address, Root};
use super::inputs::{Inputs, is_fixed};
use super::shape::coefficients;
use crate::arith::BinaryOp;
use crate::frontend::descriptor::{DIMENSION_BYTES, FIRST_STRIDE};
use crate::ssa::{Analyses, Atom, Op, Polynomial};

pub(super) struct Strides {
    /// For each root, the stride that is taken to be one element.
    units: BTreeMap<Root, Polynomial>,
    /// The roots that are accessed at constant offsets, which a stride of one element would leave no room for.
    records: BTreeSet<Root>,
}

impl Strides {
    pub fn new<'a>(addresses: impl Iterator<Item = &'a Address>) -> Strides {
        let records = addresses.filter(|address| address.offset().coefficient(&[]) != 0).map(Address::root).collect();
        Strides { units: BTreeMap::new(), records }
    }

    /// An offset of `bytes` in elements of `size`. `moves` says that the rest of the address has a subscript.
    pub fn in_elements(
        &mut self,
        ssa: &Analyses,
        inputs: &mut Inputs,
        root: Root,
        bytes: &Polynomial,
        size: i128,
        moves: bool,
    ) -> Result<Option<Polynomial>> {
        let unit = Polynomial::from(size);
        if let Some(elements) = bytes.divide_exactly(&unit) {
            return Ok(Some(elements));
        }
        let (whole, strides): (Vec<_>, Vec<_>) =
            coefficients(bytes).into_iter().partition(|stride| stride.divide_exactly(&unit).is_some());
        let places = strides.iter().filter_map(|stride| Some((place(ssa, stride)?, stride)));
        let is_later =
            |bytes: i128| bytes > FIRST_STRIDE && (bytes - FIRST_STRIDE) % DIMENSION_BYTES == 0 && strides.len() == 1;
        let may_be_unit = !moves && whole.is_empty() && !self.records.contains(&root);
        if let Some((_, first)) = places.min().filter(|&(bytes, _)| may_be_unit && !is_later(bytes)) {
            self.units.entry(root).or_insert(first.clone());
        }
        let (mut elements, mut rest) = (Polynomial::from(0), bytes.clone());
        for stride in strides.iter().chain(self.units.get(&root)).filter(|stride| stride.degree() > 0) {
            let (times, remainder) = rest.divide(stride);
            elements = &elements + &(&times * &self.divide(inputs, root, stride, size)?);
            rest = remainder;
        }
        let (quotient, start) = rest.divide(&unit);
        if !is_fixed(&start) {
            return Ok(None);
        }
        Ok(Some(&(&elements + &quotient) + &self.divide(inputs, root, &start, size)?))
    }

    /// Fixed bytes in elements. The entry tests that nothing remains.
    fn divide(&self, inputs: &mut Inputs, root: Root, bytes: &Polynomial, size: i128) -> Result<Polynomial> {
        let elements = if self.units.get(&root) == Some(bytes) {
            1.into()
        } else {
            bytes.binary(BinaryOp::FloorDiv, &size.into())
        };
        let remainder = bytes - &(&elements * size);
        inputs.require(&remainder)?;
        inputs.require(&-&remainder)?;
        Ok(elements)
    }
}

/// For a stride that is one value, the constant offset from which it is loaded; 0 if there is none.
fn place(ssa: &Analyses, stride: &Polynomial) -> Option<i128> {
    let &Atom::Fixed(value, _) = stride.as_atom()? else { return None };
    let Some(&Op::Load(mut address)) = ssa.function.values.get(value.0).map(|value| &value.op) else { return Some(0) };
    let (integer, mut bytes) = (|value| ssa.constant(value)?.as_integer(), 0);
    while let Op::Offset { base, index, stride, .. } = ssa.function[address].op
        && let Some((index, stride)) = integer(index).zip(integer(stride))
    {
        (address, bytes) = (base, bytes + i128::from((index * stride) as i64));
    }
    Some(bytes)
}
