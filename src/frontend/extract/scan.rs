//! Code for the guard that looks at the data in advance: the greatest subscript in an index table, or whether a check
//! will fail.
//!
//! A scan is a slice of the original (Rauchwerger and Padua 1995): the loops and conditions around a use, with only
//! what its value depends on. For `x[column[p]]` in a sparse product it is
//!
//! ```text
//! for (r = 0; r < n; r++) for (p = start[r]; p < start[r + 1]; p++) greatest = max(greatest, (unsigned)column[p]);
//! ```
//!
//! It loads only what the original certainly loads, and nothing from an array that the region writes. Statements read
//! the same cells, so the tests for overlap show that they do not change. Subscripts are compared as unsigned: one pass
//! then finds both a negative one, for which the original runs, and the greatest.

use std::collections::BTreeSet;

use super::assume::Model;
use super::control::Control;
use super::inputs::{Inputs, split_pointer};
use super::limits::{Need, Usage};
use super::slice::Slice;
use super::{Facts, Result, refuse};
use crate::arith::{BinaryOp, Type, UnaryOp};
use crate::isl::Id;
use crate::scop::{ArrayId, Body, Entry, Expr, Source, Step};
use crate::ssa::{Atom, BlockId, Op, Polynomial, ValueId};

/// The most scans of one region.
const MAX_SCANS: usize = 16;
/// The most floating-point values behind a subscript that a scan computes again.
const MAX_FLOATS: usize = 16;

/// A branch to a block that never returns, with a condition on data.
pub(super) struct Check {
    pub block: BlockId,
    pub condition: ValueId,
    /// The outcome with which the program goes on.
    pub passes: bool,
}

pub(super) struct Scans<'a> {
    facts: &'a Facts<'a>,
    control: &'a Control,
    /// The pointers through which the region stores.
    written: BTreeSet<ValueId>,
    /// The written pointers that are defined before the region, in the form that arrays use for their bases.
    bases: BTreeSet<ValueId>,
    done: Vec<(Body<ArrayId>, Polynomial)>,
}

impl<'a> Scans<'a> {
    pub fn new(facts: &'a Facts<'a>, control: &'a Control) -> Scans<'a> {
        let area = facts.area;
        let stored: BTreeSet<_> =
            area.instructions().filter_map(|value| area.ssa.function[value].op.destination()).collect();
        let written = stored.iter().flat_map(|&address| facts.roots(address)).collect();
        let bases =
            stored.iter().filter_map(|&address| split_pointer(&facts.evolution.at(address, area.candidate.head)));
        let is_outside =
            |&base: &ValueId| !area.holds(base) && !matches!(area.ssa.function[base].op, Op::Alloca { .. });
        Scans {
            facts,
            control,
            written,
            bases: bases.map(|(base, _)| base).filter(is_outside).collect(),
            done: Vec::new(),
        }
    }

    /// A new parameter that an integer does not exceed where it is used. The entry tests that it is not negative.
    pub fn greatest(
        &mut self,
        model: &mut Model,
        value: ValueId,
        &Usage { block, need, .. }: &Usage,
    ) -> Result<Option<Polynomial>> {
        let (area, inputs, mut value) = (self.facts.area, &mut model.inputs, value);
        let function = &area.ssa.function;
        while let Op::Set(_, source) | Op::Convert(source) = function[value].op
            && function[source].ty.zip(function[value].ty).is_some_and(|(from, to)| from.widens_to(to))
        {
            value = source;
        }
        let Some(ty) = function[value].ty.filter(|ty| ty.is_integer()) else { return Ok(None) };
        let floats = if need == Need::Dire { MAX_FLOATS } else { 0 };
        let mut slice = Slice::new(self.facts, self.control, &self.written, inputs, block, floats);
        let (Some(index), bits) = (slice.value(value), ty.with_sign(false)) else { return Ok(None) };
        let (result, greatest) = (Slice::RESULT, slice.local("greatest", bits));
        let so_far = Expr::Local(greatest, bits);
        let steps = slice.around(
            vec![(block, Step::Assign(greatest, so_far.clone().binary(BinaryOp::Max, index.convert(bits))))],
            None,
        );
        let steps = [
            vec![Step::Assign(greatest, Expr::integer(bits, 0))],
            steps,
            vec![Step::Assign(result, so_far.convert(ty))],
        ];
        let body = slice.finish(ty, steps.concat());
        if let Some((_, known)) = self.done.iter().find(|(other, _)| other.steps == body.steps) {
            return Ok(Some(known.clone()));
        } else if self.done.len() == MAX_SCANS {
            return Ok(None);
        }
        // The guard can then test, before the scan, that the stores leave alone the tables that lead it.
        for &base in &self.bases {
            inputs.of(base, Type::Ptr)?;
        }
        // It gets an id that no value of the function has.
        let atom = Atom::Fixed(ValueId(function.values.len() + self.done.len()), ty);
        let hint = format!("{}_greatest", inputs.hint(value));
        inputs.define_atom(&atom, &hint, Source::Procedure(body.clone()));
        let name = inputs.parameter(&atom.clone().into())?;
        model.floors.push((Id::new(&name), 0));
        self.done.push((body, atom.clone().into()));
        Ok(Some(atom.into()))
    }

    /// Adds a test to the entry that no check fails. One scan runs all the checks in order, and stops where the
    /// original would.
    pub fn make_checks(&self, inputs: &mut Inputs) -> Result<()> {
        let (area, checks) = (self.facts.area, &self.control.checks);
        let Some(last) = checks.last() else { return Ok(()) };
        let mut slice = Slice::new(self.facts, self.control, &self.written, inputs, last.block, usize::MAX);
        let (passed, mut steps) = (Expr::Local(Slice::RESULT, Type::Bool), Vec::new());
        for &Check { block, condition, passes } in checks {
            let on_the_way = area.ssa.dominators.dominates(block, last.block) && slice.passes_through(block);
            let Some(holds) = slice.value(condition).filter(|_| on_the_way) else {
                return refuse(area.line(condition), "a check that ends the program cannot be made in advance");
            };
            let holds = if passes { holds } else { Expr::Unary(UnaryOp::Not, Box::new(holds)) };
            steps.push((block, Step::Assign(Slice::RESULT, holds)));
        }
        let steps = [vec![Step::Assign(Slice::RESULT, Expr::Constant(true.into()))], slice.around(steps, Some(passed))];
        let body = slice.finish(Type::Bool, steps.concat());
        let passed = inputs.define("checked", Type::Bool, Source::Procedure(body));
        inputs.entry.push(Entry::Require(Expr::Input(passed.name, Type::Bool)));
        Ok(())
    }
}
