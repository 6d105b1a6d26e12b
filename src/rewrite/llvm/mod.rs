//! LLVM modules whose regions are versioned in place. All other text comes back byte for byte.

mod assembly;
mod attributes;
mod detect;
mod entries;
mod function;
mod site;

use std::collections::BTreeMap;

pub use site::Site;

use super::splice::{Splice, spliced};
use super::{Found, Host, HostOptions};
use crate::codegen::Program;
use crate::codegen::llvm::{Hosted, Printer, RUNTIME, Surroundings};
use crate::frontend::extract::Effort;
use crate::frontend::llvm::lexer::span;
use crate::frontend::llvm::{Exceptions, Outline, Symbol, Syntax, Translation, View};
use crate::frontend::{InputError, llvm};
use crate::scop::{Region, Remark, Scop};
use crate::ssa::Analyses;
use crate::workers;

/// A module of textual LLVM IR.
pub struct Module {
    bytes: Vec<u8>,
    /// What comes back if no region changes, where that is not `bytes`.
    unchanged: Option<Vec<u8>>,
    text: String,
    outline: Outline,
    /// The selected functions, or else all that have a loop, each with its position in the module.
    candidates: Vec<(usize, Translation)>,
    effort: Effort,
    jobs: usize,
}

/// The new version of one region.
pub struct Edit {
    site: Site,
    code: Hosted,
}

impl Module {
    /// Reads a module. Of the options, those for the preprocessor do not count.
    pub fn parse(bytes: &[u8], options: &HostOptions) -> Result<Module, InputError> {
        let module = Module::read(bytes, options)?;
        if !options.selective {
            return Ok(module);
        }
        // A build wants every loop that can gain, and does not need the text to stay as it is.
        let prefix = module.fresh_prefix();
        let usable = (0..module.candidates.len()).filter(|&candidate| module.obstacle(candidate).is_none());
        let added = |it: usize| entries::added(&module.syntax(it), &module.candidates[it].1.function, &prefix);
        let mut splices: Vec<_> = usable.flat_map(added).collect();
        if splices.is_empty() {
            return Ok(module);
        }
        let entered = Module::read(&spliced(bytes, 0..bytes.len(), &mut splices), options)?;
        Ok(Module { unchanged: Some(module.bytes), ..entered })
    }

    fn read(bytes: &[u8], options: &HostOptions) -> Result<Module, InputError> {
        let text = llvm::text(bytes)?;
        let outline = Outline::parse(&text)?;
        let read = |position| {
            let translation = llvm::read(&outline, &outline.syntax(&text, position))?;
            let is_candidate = options.functions.contains(&translation.function.name)
                || options.functions.is_empty() && translation.has_loop;
            Ok(is_candidate.then_some((position, translation)))
        };
        let candidates = workers::map(outline.functions(), options.jobs, read);
        let candidates = candidates.into_iter().filter_map(Result::transpose).collect::<Result<_, InputError>>()?;
        Ok(Module {
            bytes: bytes.to_vec(),
            unchanged: None,
            text,
            outline,
            candidates,
            effort: options.effort(),
            jobs: options.jobs,
        })
    }

    fn syntax(&self, candidate: usize) -> Syntax<'_> {
        self.outline.syntax(&self.text, self.candidates[candidate].0)
    }

    /// Why no code can be added to a function.
    fn obstacle(&self, candidate: usize) -> Option<String> {
        let is_taken = |name: &&str| self.outline.symbols.get(*name).is_some_and(|it| *it != Symbol::Declaration);
        let taken = RUNTIME.into_iter().find(is_taken).map(|name| format!("the module defines its own `{name}`"));
        self.candidates[candidate].1.obstacle.clone().or(taken)
    }

    /// A word that no name in the module starts with, so that new names can.
    fn fresh_prefix(&self) -> String {
        let taken = self.text.split("scop").skip(1).map(|rest| rest.bytes().take_while(|&byte| byte == b'_').count());
        let is_used = self.text.contains("scop.") || self.text.contains("scop_");
        format!("scop{}.", "_".repeat(if is_used { 1 + taken.max().unwrap_or(0) } else { 0 }))
    }

    fn surroundings(&self) -> Surroundings<'_> {
        let unsized_lifetimes = self.outline.unsized_lifetimes;
        let triple = self.text.lines().find_map(|line| line.strip_prefix("target triple = ")).unwrap_or_default();
        let mut surroundings =
            Surroundings { unsized_lifetimes, triple: triple.trim_matches('"'), ..Surroundings::default() };
        for (name, symbol) in &self.outline.symbols {
            match symbol {
                Symbol::Declaration => surroundings.declared.insert(name),
                _ => surroundings.defined.insert(name),
            };
        }
        surroundings
    }
}

/// For each function of a module whose debug information tells, the path of the file that defines it.
pub(crate) fn source_files(bytes: &[u8]) -> Result<BTreeMap<String, String>, InputError> {
    let text = llvm::text(bytes)?;
    let outline = Outline::parse(&text)?;
    let functions = (0..outline.functions()).map(|position| outline.syntax(&text, position));
    Ok(functions.filter_map(|it| Some((it.symbol.name().into(), outline.debug.source_file(&it)?.into()))).collect())
}

impl Host for Module {
    type Site = Site;
    type Edit = Edit;

    fn functions(&self) -> Vec<String> {
        self.candidates.iter().map(|(_, translation)| translation.function.name.clone()).collect()
    }

    fn regions(&self, candidate: usize) -> Found<Site> {
        let function = &self.candidates[candidate].1.function;
        if let Some(obstacle) = self.obstacle(candidate) {
            let line = function.blocks.iter().find_map(|block| block.line);
            let remark = Remark::at(line, format!("in `{}`, all is left alone: {obstacle}", function.name));
            return Found { regions: Vec::new(), remarks: vec![remark] };
        }
        let syntax = self.syntax(candidate);
        let (extracted, mut remarks) =
            detect::regions(&self.outline, &syntax, &self.candidates[candidate].1, self.effort);
        let (sites, mut regions) = (site::sites(candidate, function, &syntax, &extracted), Vec::new());
        for (extracted, site) in extracted.into_iter().zip(sites) {
            match site {
                Ok(site) => regions.push((extracted.region, site)),
                Err(cause) => {
                    let line = extracted.region.lines.map(|(first, _)| first);
                    remarks.push(Remark::at(line, format!("this loop is left alone: {cause}")));
                }
            }
        }
        remarks.iter_mut().for_each(|remark| remark.message.insert_str(0, &format!("in `{}`, ", function.name)));
        remarks.sort_by_key(|remark| remark.line);
        Found { regions, remarks }
    }

    fn dump(&self, candidate: usize) -> String {
        match &self.candidates[candidate].1 {
            Translation { obstacle: Some(obstacle), .. } => format!("{obstacle}\n"),
            translation => Analyses::new(View::new(translation, &Exceptions::default()).1).dump(),
        }
    }

    fn version(&self, site: &Site, _: &Region, result: &Scop, program: &Program) -> Edit {
        let merged: Vec<_> = site.merged.iter().map(|merged| merged.array).collect();
        Edit { site: site.clone(), code: Hosted::new(result, program, &merged, &site.departures) }
    }

    fn rewrite(&self, edits: Vec<Edit>) -> Vec<u8> {
        let (prefix, surroundings, mut nodes) = (self.fresh_prefix(), self.surroundings(), self.outline.nodes);
        let mut functions = Vec::new();
        for edits in edits.chunk_by(|a, b| a.site.candidate == b.site.candidate) {
            functions.push((edits, nodes));
            nodes += edits.iter().map(|edit| edit.code.nodes()).sum::<u64>();
        }
        let print = |function: usize| {
            let (edits, first_node) = functions[function];
            let (candidate, mut printer) = (edits[0].site.candidate, Printer::new(&surroundings, first_node));
            let (syntax, (position, translation)) = (self.syntax(candidate), &self.candidates[candidate]);
            let attributes = attributes::inherited(&self.outline, &syntax);
            let style = function::Style { prefix: &prefix, position: *position, attributes: &attributes };
            let mut splices = function::versioned(&syntax, &translation.function, edits, &style, &mut printer);
            let impure = edits.iter().any(|edit| edit.code.calls_runtime()).then(|| syntax.symbol.name());
            let last = syntax.instructions().last().expect("a function has a terminator");
            let body = syntax.header[0].start..span(&last.tokens).end;
            is_valid(&[&spliced(&self.bytes, body, &mut splices), &b"\n}"[..]].concat())
                .then_some((splices, printer, impure))
        };
        let (mut splices, mut printer, mut impure) = (Vec::new(), Printer::new(&surroundings, nodes), Vec::new());
        for (own, printed, name) in workers::map(functions.len(), self.jobs, print).into_iter().flatten() {
            splices.extend(own);
            printer.append(printed);
            impure.extend(name);
        }
        let groups = attributes::weaken(&self.outline, &self.text, impure, &mut splices);
        let tail = printer.finish() + &groups;
        let tail = if self.outline.is_fortran { assembly::without_assembly(&tail) } else { tail };
        if tail.is_empty() && splices.is_empty() || !is_valid(tail.as_bytes()) {
            return self.unchanged.as_ref().unwrap_or(&self.bytes).clone();
        }
        // A summary describes the old functions. The compiler that reads the module writes a new one.
        splices.push((self.outline.summary.unwrap_or(self.bytes.len())..self.bytes.len(), tail));
        spliced(&self.bytes, 0..self.bytes.len(), &mut splices)
    }
}

/// Whether the functions that we have written obey the rules of SSA form. If not, the original text stays.
fn is_valid(functions: &[u8]) -> bool {
    let verdict = llvm::text(functions).and_then(|text| llvm::all_well_formed(&text));
    verdict.inspect_err(|fault| tracing::warn!("new code is dropped, as it is not valid: {fault}")).is_ok()
}
