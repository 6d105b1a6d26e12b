//! From the candidates of a function to its regions and their sites.

use std::ops::Range;

use indexmap::IndexSet;

use super::assumptions::{Assumptions, Footprint};
use super::function::Function;
use super::lex;
use super::lower::{Correspondence, Run};
use super::pragma::Pragma;
use super::site::{self, FunctionStart, Site, ThreadBlock};
use super::tree::ObjectId;
use super::typing::{Environment, Symbol, Typer};
use super::unit::Macro;
use crate::frontend::extract::{Candidate, Effort, Extracted, Named, extract};
use crate::scop::{Region, Remark, Threading};
use crate::ssa::{Analyses, BlockId, Op, ValueId};

/// Holds if the compiler relies on types to keep objects apart, which no macro tells: only then does it know that a
/// store through an unknown `float *` leaves an `int` as it was.
const STRICT_ALIASING: &str = "__extension__({ int __i, *__p = &__i; float __f, *__q = &__f; \
    __asm__(\"\" : \"+r\"(__p), \"+r\"(__q)); *__p = 1; *__q = 0; __i = *__p; __builtin_constant_p(__i); })";

/// A function in SSA form.
pub struct Analysed<'a> {
    pub function: &'a Function<'a>,
    pub typer: &'a Typer<'a>,
    pub ssa: Analyses,
    pub source: Correspondence,
    pub runs: Vec<Run>,
    pub footprint: Footprint<'a>,
    pub start: FunctionStart,
    /// See [`Assumptions::declarations`].
    pub declarations: Vec<String>,
    /// The objects that the file declares only after the function.
    pub hidden: Range<usize>,
}

impl Analysed<'_> {
    pub fn dump(&self) -> String {
        self.ssa.dump()
    }

    /// The outermost candidates that have a model. Each other one that is tried adds a remark.
    pub fn regions(&mut self, effort: Effort, remarks: &mut Vec<Remark>) -> Vec<(Region, Site)> {
        let (mut regions, mut covered) = (Vec::new(), 0);
        for run in &self.runs.clone() {
            if run.tokens.start >= covered {
                self.name_variables(run);
                match self.region(run, regions.len() + 1, effort) {
                    Ok(None) => {}
                    Ok(Some((mut region, site))) => {
                        self.end_lives_of_statics(run, &mut region);
                        regions.push((region, site));
                        covered = run.tokens.end;
                    }
                    Err(remark) => {
                        remarks.push(Remark {
                            line: remark.line.or(Some(self.function.line(run.tokens.start))),
                            ..remark
                        });
                    }
                }
            }
        }
        regions
    }

    /// Renames each variable whose name means another object where a run starts, to tell the two apart.
    fn name_variables(&mut self, run: &Run) {
        for &variable in &self.source.namesakes {
            let Some(object) = self.source.object(Named::Variable(variable)) else { continue };
            let name = &self.typer.objects[object.0].name;
            let meaning = self.typer.scopes.get_at(name, run.tokens.start);
            let is_hidden = matches!(meaning, Some(Symbol::Object(other)) if *other != object);
            self.ssa.function[variable].name = if is_hidden { format!("{name}_inner") } else { name.clone() };
        }
    }

    /// The region of one candidate, which is the `number`th of its function. `None` is a refusal that needs no remark.
    fn region(&self, run: &Run, number: usize, effort: Effort) -> Result<Option<(Region, Site)>, Remark> {
        let (unit, tokens) = (&self.function.file.unit, self.function.absolute(&run.tokens));
        let left_alone = |cause| Remark::at(None, format!("the region is left alone: {cause}"));
        let bytes = site::bytes(unit, &tokens);
        let share = self.typer.threads.shares.iter().find(|share| share.tokens.start == run.tokens.start);
        let block = share.map(|share| ThreadBlock::of(unit, self.function.absolute(&share.tokens), share));
        let (block, threading) = (block.transpose().map_err(left_alone)?, self.threading(run));
        // Under `default(none)`, code may name only the variables that the directive lists.
        let is_default_none = |pragma: &Pragma| pragma.is_parallel() && pragma.words.iter().any(|word| word == "none");
        let is_strict = threading == Threading::InTeam
            && self.function.pragmas(0..run.tokens.start + 1).iter().any(is_default_none);
        let bounds = share.iter().flat_map(|share| &share.bounds).map(String::as_str);
        let allowed: Option<IndexSet<_>> =
            is_strict.then(|| lex::words(&unit.text, &unit.tokens[tokens.clone()]).chain(bounds).collect());
        let is_visible = |object: ObjectId| {
            let name = &self.typer.objects[object.0].name;
            let renames =
                |found: &Macro| !found.takes_arguments && unit.text[found.rest.clone()].trim_ascii() != name.as_bytes();
            self.typer.scopes.get_at(name, run.tokens.start) == Some(&Symbol::Object(object))
                && !self.hidden.contains(&object.0)
                && !unit.macro_at(name, tokens.start).is_some_and(renames)
                && allowed.as_ref().is_none_or(|allowed| allowed.contains(name.as_str()))
        };
        let visible = |named: Named| match named {
            Named::Value(value) if self.source.literals.contains(&value) => true,
            _ => self.source.object(named).is_some_and(is_visible),
        };
        let (head, exit) = (self.source.heads[&run.tokens.start], self.source.exits[&run.last]);
        let semantics = self.function.semantics();
        let effort = Effort {
            is_selective: effort.is_selective && !self.function.file.is_marked,
            has_threads: effort.has_threads && threading == Threading::Serial,
            ..effort
        };
        let can_test_types = !self.function.file.build.is_exact;
        let candidate = Candidate { head, exit, visible: &visible, is_c: true, can_test_types, semantics };
        let Extracted { mut region, trusts_types, blocks, .. } = match extract(&self.ssa, &candidate, effort) {
            // Nobody could act on a remark about a loop that a macro hides and that would have no model anyway.
            Err(_) if bytes.is_err() && !self.function.file.is_marked && !unit.starts.contains_key(&tokens.start) => {
                return Ok(None);
            }
            Err(remark) => return Err(bytes.map_or_else(left_alone, |_| remark)),
            Ok(extracted) => extracted,
        };
        let bytes = bytes.map_err(left_alone)?;
        if self.multiplies_complex_constants(&blocks) {
            return Err(left_alone("gcc would round its product of two complex constants only once"));
        }
        region.lines = Some((self.function.line(run.tokens.start), unit.source.line(bytes.end - 1)));
        (region.embedding.semantics, region.embedding.threading) = (semantics, threading);
        let (token, symbol, mut assumptions) = (tokens.start, self.symbol(number), self.assumptions(tokens.start));
        assumptions.conditions.extend(trusts_types.then(|| STRICT_ALIASING.to_owned()));
        Ok(Some((region, Site { bytes, token, function: self.start, symbol, assumptions, block })))
    }

    /// Whether one of the blocks has a product of two complex numbers whose parts the compiler can fold.
    fn multiplies_complex_constants(&self, blocks: &[BlockId]) -> bool {
        let are_constant = |parts: &[ValueId]| {
            let (mut work, mut seen) = (parts.to_vec(), IndexSet::new());
            while let Some(value) = work.pop() {
                match &self.ssa.function[value].op {
                    _ if self.ssa.constant(value).is_some() || !seen.insert(value) => {}
                    op if op.is_pure() => work.extend(op.operands()),
                    Op::Phi(incoming)
                        if self.ssa.uses.block(value).is_some_and(|it| self.ssa.loops.headed_by(it).is_none()) =>
                    {
                        work.extend(incoming.iter().filter(|edge| self.ssa.constants.runs(edge.0)).map(|edge| edge.1))
                    }
                    _ => return false,
                }
            }
            true
        };
        self.source.complex_products.iter().any(|(block, parts)| blocks.contains(block) && are_constant(parts))
    }

    fn threading(&self, run: &Run) -> Threading {
        let (threads, start) = (&self.typer.threads, run.tokens.start);
        match threads.teams.iter().any(|team| team.contains(&start)) {
            _ if threads.parallel_loops.contains(&start) => Threading::Shared,
            true => Threading::InTeam,
            false => Threading::Serial,
        }
    }

    /// What the region that starts at a token of the unit assumes of the build that compiles it.
    fn assumptions(&self, token: usize) -> Assumptions {
        let Function { file, name, .. } = self.function;
        if file.build.is_exact {
            return Assumptions { declarations: self.declarations.clone(), ..Assumptions::default() };
        }
        let mut all = self.footprint.assumptions(token, &|word| word != *name && file.may_become_macro(word));
        let inlines_exported = self.source.inlined.iter().any(|helper| file.is_exported(helper));
        let is_full_range = "(!defined(__GCC_IEC_559_COMPLEX) || __GCC_IEC_559_COMPLEX > 0 || __GCC_IEC_559 == 0)";
        let target = [
            (self.typer.threads.needs_openmp, "defined(_OPENMP)"),
            (inlines_exported && !file.build.has_flag("-fPIC"), "(!defined(__PIC__) || defined(__PIE__))"),
            (self.typer.multiplies_complex && self.function.has_full_complex_range(), is_full_range),
        ];
        all.target.extend(target.iter().filter(|test| test.0).map(|test| test.1.to_owned()));
        Assumptions { declarations: self.declarations.clone(), ..all }
    }

    /// What the names that a region adds to the file start with.
    fn symbol(&self, number: usize) -> String {
        let Function { file, name, item, .. } = self.function;
        // The first region of `step_1` must not share a prefix with that of `step`.
        let is_numbered = name.split('_').skip(1).any(|part| part.starts_with(|first: char| first.is_ascii_digit()));
        format!("{}{}_{name}_{number}", file.prefix, if is_numbered { item.to_string() } else { String::new() })
    }
}
