//! A C file, and the regions of each of its functions.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use lang_c::ast::ExternalDeclaration;

use super::assumptions::Footprint;
use super::candidates;
use super::lex::{self, Kind};
use super::lower::{Correspondence, Run, lower};
use super::outline::Outline;
use super::preprocess::Preprocessor;
use super::site::Site;
use super::tree::{ObjectId, Stmt};
use super::types::CType;
use super::typing::{Environment, Symbol, Typer};
use super::unit::{Pragma, Unit};
use crate::frontend::InputError;
use crate::frontend::extract::{Candidate, Extracted, Memory, Named, extract};
use crate::scop::{Region, Remark};
use crate::ssa::{Analyses, Op};

pub struct File {
    pub unit: Unit,
    outline: Outline,
    /// The items that are functions of the main file and may hold a region.
    functions: Vec<usize>,
    /// Whether the user marks regions.
    is_marked: bool,
    packs_structs: bool,
    thread_private: IndexSet<String>,
    /// Whether the file has `#line` directives.
    renumbers: bool,
}

fn is_marker(pragma: &Pragma) -> bool {
    pragma.origin.file == 0 && (pragma.is("scop") || pragma.is("endscop"))
}

impl File {
    /// Reads the file, to look at the functions named in `only`, or at all.
    pub fn read(bytes: &[u8], preprocessor: &Preprocessor, only: &[String]) -> Result<File, InputError> {
        let unit = Unit::read(bytes, preprocessor)?;
        let fault = |line, cause: &str| unit.source.fault(line, cause.to_owned());
        if unit.definition_text("__SIZEOF_LONG__").zip(unit.definition_text("__SIZEOF_POINTER__")) != Some(("8", "8")) {
            return Err(fault(1, "the C compiler's `long` and pointers must have 64 bits"));
        }
        let outline = Outline::of(&unit);
        let is_marked = unit.pragmas.iter().any(is_marker);
        let (mut functions, mut markers) = (Vec::new(), unit.pragmas.iter().filter(|p| is_marker(p)).peekable());
        for (id, item) in outline.items.iter().enumerate() {
            let Some((name, body)) = item.function.as_ref().filter(|(_, body)| unit.origins[body.start].file == 0)
            else {
                continue;
            };
            let is_inside = |marker: &&Pragma| body.start < marker.token && marker.token < body.end;
            let has_marker = std::iter::from_fn(|| markers.next_if(is_inside)).count() > 0;
            let has_loop = || body.clone().any(|token| ["for", "while"].contains(&unit.word(token)));
            if (has_marker || (!is_marked && has_loop())) && (only.is_empty() || only.contains(name)) {
                functions.push(id);
            }
        }
        if let Some(stray) = markers.next() {
            return Err(fault(
                stray.origin.line,
                &format!("`#pragma {}` is outside the body of a function", stray.words[0]),
            ));
        }
        let packs_structs = unit.pragmas.iter().any(|pragma| pragma.is("pack") || pragma.is("scalar_storage_order"));
        let listed =
            unit.pragmas.iter().filter(|pragma| pragma.words.get(1).is_some_and(|word| word == "threadprivate"));
        let thread_private = listed.flat_map(|pragma| pragma.words[2..].to_vec()).collect();
        let renumbers = (0..unit.source.tokens.len()).any(|token| unit.source.renumbers(token));
        Ok(File { unit, outline, functions, is_marked, packs_structs, thread_private, renumbers })
    }

    /// Whether the program can see the numbers of the file's own lines.
    pub fn counts_lines(&self) -> bool {
        let source = &self.unit.source;
        !self.renumbers && self.unit.expansion(lex::words(&source.text, &source.tokens)).contains("__LINE__")
    }

    pub fn functions(&self) -> Vec<String> {
        (0..self.functions.len()).map(|function| self.function(function).name.to_owned()).collect()
    }

    fn function(&self, function: usize) -> Function<'_> {
        let item = self.functions[function];
        let name = self.outline.items[item].function.as_ref().map_or("", |(name, _)| name);
        Function { file: self, item, name, tokens: self.outline.items[item].tokens() }
    }

    /// The regions of one of [`File::functions`], and a remark for each candidate that was left alone.
    pub fn regions(&self, function: usize, budget: u64) -> (Vec<(Region, Site)>, Vec<Remark>) {
        let function = self.function(function);
        let mut remarks = Vec::new();
        let regions = function.analyse(&mut remarks, |analysed, remarks| function.regions(analysed, budget, remarks));
        remarks.sort_by_key(|remark| remark.line);
        remarks.dedup();
        (regions.unwrap_or_default(), remarks)
    }

    /// The SSA form of one of [`File::functions`] and its analyses, or why it has none.
    pub fn dump(&self, function: usize) -> String {
        let mut remarks = Vec::new();
        let dump = self.function(function).analyse(&mut remarks, |analysed, _| analysed.ssa.dump());
        dump.unwrap_or_else(|| remarks.iter().map(|remark| format!("; {}\n", remark.message)).collect())
    }
}

/// A function of the file. Positions in its tree count from its first token.
struct Function<'f> {
    file: &'f File,
    item: usize,
    name: &'f str,
    tokens: Range<usize>,
}

struct Analysed<'a> {
    typer: &'a Typer<'a>,
    ssa: Analyses,
    source: Correspondence,
    runs: Vec<Run>,
    footprint: Footprint<'a>,
}

impl Environment for Function<'_> {
    fn unsigned_char(&self) -> bool {
        self.file.unit.definition_text("__CHAR_UNSIGNED__").is_some()
    }

    fn packs_structs(&self) -> bool {
        self.file.packs_structs
    }

    fn defines(&self, function: &str) -> bool {
        let File { unit, outline, .. } = self.file;
        let file = |item: usize| unit.origins[outline.items[item].head.start].file;
        outline.definition(function).is_some_and(|item| unit.source_of(file(item)).is_some())
    }

    fn is_thread_private(&self, variable: &str) -> bool {
        self.file.thread_private.contains(variable)
    }

    fn parallel_pragma(&self, tokens: Range<usize>) -> Option<Vec<String>> {
        self.parallel_pragmas(tokens.start..tokens.start + 1).next()?;
        Some(self.parallel_pragmas(tokens).flat_map(|pragma| pragma.words.clone()).collect())
    }
}

impl Function<'_> {
    fn absolute(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens.start + tokens.start..self.tokens.start + tokens.end
    }

    fn parallel_pragmas(&self, tokens: Range<usize>) -> impl Iterator<Item = &Pragma> {
        self.file.unit.pragmas_in(self.absolute(&tokens)).iter().filter(|pragma| pragma.is_parallel())
    }

    /// The line of a token in the main file, or of the `#include` that brings it there.
    fn line(&self, token: usize) -> u32 {
        let unit = &self.file.unit;
        let origin = unit.origins[(self.tokens.start + token).min(self.tokens.end - 1)];
        unit.inclusions(origin).last().map_or(1, |outermost| outermost.line)
    }

    /// Parses, types and lowers the function for `then`, unless it adds a remark that says why it cannot.
    fn analyse<T>(&self, remarks: &mut Vec<Remark>, then: impl FnOnce(&Analysed, &mut Vec<Remark>) -> T) -> Option<T> {
        let File { unit, outline, .. } = self.file;
        let refusal = |token, cause: &str| {
            Remark::at(Some(self.line(token)), format!("`{}` is left alone: it holds {cause}", self.name))
        };
        let parsed = outline.function(unit, self.item).map_err(|e| remarks.push(refusal(e.token, &e.cause))).ok()?;
        let (mut typer, needed) = (Typer::new(&parsed, self), outline.needs(unit, self.item));
        for &item in &needed {
            if let Some(ExternalDeclaration::Declaration(earlier)) =
                outline.declaration(unit, item).map(|parsed| &parsed.declaration)
            {
                typer.declaration(&earlier.node);
                outline.helper(unit, item).inspect(|(name, parsed)| typer.helper(name, parsed));
            }
        }
        let definition = typer.definition()?;
        let declarations =
            needed.iter().map(|&item| outline.items[item].head.start..outline.items[item].helper_body().end);
        let footprint = Footprint::new(unit, self.tokens.clone(), declarations);
        let counts_lines = self.file.renumbers && footprint.mentions("__LINE__");
        if let Some((token, cause)) = typer.lost.or(counts_lines.then_some((0, "`__LINE__` in a file with `#line`"))) {
            remarks.push(refusal(token, cause));
            return None;
        }
        let runs = self.runs(&definition.body, remarks);
        let (function, source) = lower(self.name, &typer, &definition, &runs, &|token| self.line(token));
        Some(then(&Analysed { typer: &typer, ssa: Analyses::new(function), source, runs, footprint }, remarks))
    }

    /// The candidates, each before those inside it.
    fn runs(&self, body: &Stmt, remarks: &mut Vec<Remark>) -> Vec<Run> {
        let (unit, mut runs) = (&self.file.unit, Vec::new());
        let mut remark = |pragma: &Pragma, message: &str| remarks.push(Remark::at(Some(pragma.origin.line), message));
        if !self.file.is_marked {
            candidates::loops(body, &mut runs);
            self.parallel_pragmas(body.tokens.clone()).for_each(|pragma| remark(pragma, UNDER_PRAGMA));
            return runs;
        }
        let words = self.tokens.clone().filter(|&token| unit.tokens[token].kind == Kind::Word);
        let last_mention: IndexMap<_, _> = words.map(|token| (unit.word(token), token - self.tokens.start)).collect();
        let mut markers = unit.pragmas_in(self.absolute(&body.tokens)).iter().filter(|p| is_marker(p)).peekable();
        while let Some(start) = markers.next() {
            let Some(end) = markers.next_if(|end| start.is("scop") && end.is("endscop")) else {
                let missing = if start.is("scop") { "endscop` after" } else { "scop` before" };
                remark(start, &format!("`#pragma {}` has no `#pragma {missing} it", start.words[0]));
                continue;
            };
            let tokens = start.token - self.tokens.start..end.token - self.tokens.start;
            match candidates::enclosed(body, &tokens).map(|found| candidates::pieces(found, &last_mention)) {
                Some(pieces) if !pieces.is_empty() => runs.extend(pieces),
                None if !tokens.is_empty() && self.parallel_pragmas(0..tokens.end).next().is_some() => {
                    remark(start, UNDER_PRAGMA);
                }
                None if !tokens.is_empty() => remark(start, "the pragmas do not enclose whole statements of one block"),
                _ => remark(start, "the pragmas enclose no loop"),
            }
        }
        runs
    }

    fn regions(&self, analysed: &Analysed, budget: u64, remarks: &mut Vec<Remark>) -> Vec<(Region, Site)> {
        let (mut regions, mut covered) = (Vec::new(), 0);
        for run in &analysed.runs {
            if run.tokens.start >= covered {
                match self.region(analysed, run, budget) {
                    Ok(region) => {
                        regions.push(region);
                        covered = run.tokens.end;
                    }
                    Err(remark) => {
                        remarks.push(Remark { line: remark.line.or(Some(self.line(run.tokens.start))), ..remark });
                    }
                }
            }
        }
        regions
    }

    fn region(&self, analysed: &Analysed, run: &Run, budget: u64) -> Result<(Region, Site), Remark> {
        let (unit, tokens) = (&self.file.unit, self.absolute(&run.tokens));
        if let Some(pragma) = self.parallel_pragmas(run.tokens.clone()).next() {
            return Err(Remark::at(Some(pragma.origin.line), UNDER_PRAGMA));
        }
        let mut site = Site::of(unit, &analysed.footprint, &tokens)
            .map_err(|cause| Remark::at(None, format!("the region is left alone: {cause}")))?;
        let is_visible = |object: ObjectId| {
            let name = &analysed.typer.objects[object.0].name;
            let renames = |found: &super::unit::Macro| {
                !found.takes_arguments && unit.text[found.rest.clone()].trim_ascii() != name.as_bytes()
            };
            analysed.typer.scopes.get_at(name, run.tokens.start) == Some(&Symbol::Object(object))
                && !unit.macro_at(name, tokens.start).is_some_and(renames)
        };
        let visible = |named: Named| analysed.source.object(named).is_some_and(is_visible);
        let (head, exit) = (analysed.source.heads[&run.tokens.start], analysed.source.exits[&run.last]);
        let Extracted { mut region, shaped, .. } = extract(
            &analysed.ssa,
            &Candidate { head, exit, visible: &visible, is_c: true, semantics: Default::default() },
            budget,
        )?;
        let written = region.scop.written();
        let lvalue = |memory: &Memory| Some((memory.array, analysed.lvalue(memory, &region, written[memory.array.0])?));
        site.shaped = shaped.iter().filter_map(lvalue).collect();
        region.lines = Some((self.line(run.tokens.start), unit.source.line(site.bytes.end - 1)));
        Ok((region, site))
    }
}

const UNDER_PRAGMA: &str = "code that has an OpenMP or OpenACC pragma is left alone";

impl Analysed<'_> {
    /// The name of the object behind an array, if its declared type has the array's element and strides.
    fn lvalue(&self, memory: &Memory, region: &Region, is_written: bool) -> Option<String> {
        let object = &self.typer.objects[self.source.object(memory.pointer)?.0];
        let (mut ty, mut through_pointer) = (&object.ty, matches!(memory.pointer, Named::Variable(_)));
        for stride in &memory.strides {
            ty = match (ty, std::mem::take(&mut through_pointer)) {
                (CType::Pointer(element), true) | (CType::Array(element, _), false) => element,
                _ => return None,
            };
            let agrees = match (&self.ssa.function[*stride].op, ty.layout(&self.typer.records)) {
                (Op::Constant(bytes), Some(layout)) => bytes.bits() == layout.size,
                _ => self.source.strides.get(stride) == Some(ty),
            };
            agrees.then_some(())?;
        }
        let is_element = *ty == CType::Arithmetic(region.scop[memory.array].element);
        (is_element && !through_pointer && !(is_written && object.has_const)).then(|| object.name.clone())
    }
}
