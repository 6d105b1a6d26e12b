//! One function of a C file: from its tokens to its regions.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use lang_c::ast::ExternalDeclaration;

use super::assumptions::{Assumptions, Footprint};
use super::file::File;
use super::lex::{self, Kind};
use super::lower::{Correspondence, Run, lower};
use super::pragma::Pragma;
use super::site::{self, FunctionStart, Site};
use super::tree::{ObjectId, Stmt};
use super::types::CType;
use super::typing::{Environment, Symbol, Typer};
use super::unit::Author;
use super::{candidates, interface};
use crate::frontend::extract::{Candidate, Extracted, Memory, Named, extract};
use crate::scop::{Region, Remark, Semantics};
use crate::ssa::{Analyses, Op};

/// A function of the file. Positions in its tree count from its first token.
pub struct Function<'f> {
    pub file: &'f File,
    pub item: usize,
    pub name: &'f str,
    pub tokens: Range<usize>,
}

pub struct Analysed<'a> {
    typer: &'a Typer<'a>,
    ssa: Analyses,
    source: Correspondence,
    runs: Vec<Run>,
    footprint: Footprint<'a>,
    start: FunctionStart,
    /// See [`Assumptions::declarations`].
    declarations: Vec<String>,
}

impl Environment for Function<'_> {
    fn semantics(&self) -> Semantics {
        self.file.build.semantics
    }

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
    pub fn analyse<T>(
        &self,
        remarks: &mut Vec<Remark>,
        then: impl FnOnce(&Analysed, &mut Vec<Remark>) -> T,
    ) -> Option<T> {
        let File { unit, outline, .. } = self.file;
        let refusal = |token, cause: &str| {
            Remark::at(Some(self.line(token)), format!("`{}` is left alone: it holds {cause}", self.name))
        };
        let start = self.start().map_err(|(token, cause)| remarks.push(refusal(token, cause))).ok()?;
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
        let counts_lines = !unit.renumberings.is_empty() && footprint.mentions("__LINE__");
        if let Some((token, cause)) = typer.lost.or(counts_lines.then_some((0, "`__LINE__` in a file with `#line`"))) {
            remarks.push(refusal(token, cause));
            return None;
        }
        let runs = self.runs(&definition.body, remarks);
        let (function, source) = lower(self.name, &typer, &definition, &runs, &|token| self.line(token));
        let declarations = interface::tests(&typer, self.header_names(&needed).iter().map(String::as_str));
        let ssa = Analyses::new(function);
        Some(then(&Analysed { typer: &typer, ssa, source, runs, footprint, start, declarations }, remarks))
    }

    /// Where functions that work for this one can go, or the token and the cause that forbid them.
    fn start(&self) -> Result<FunctionStart, (usize, &'static str)> {
        let File { unit, outline, build, offloaded_from, .. } = self.file;
        let says = |words: &[&str]| outline.heads_say(unit, self.name, words);
        let body = outline.items[self.item].head.end..self.tokens.end;
        if let Some(pragma) = unit.pragmas_in(body).iter().find(|pragma| pragma.changes_arithmetic()) {
            return Err((pragma.token - self.tokens.start, "a pragma that changes its arithmetic"));
        }
        let widens = unit.definition_text("__FLT_EVAL_METHOD__").is_some_and(|method| !["0", "16"].contains(&method));
        let cause = match () {
            _ if says(&["inline"]) && !says(&["static"]) => "`inline` without `static`, so it cannot call new code",
            _ if says(OWN_OPTIONS) => "an attribute that changes its target or its optimization",
            _ if offloaded_from.is_some_and(|first| first <= self.tokens.start) => "code for an accelerator",
            _ if widens || build.flags.iter().any(|flag| flag == "-fsingle-precision-constant") => {
                "arithmetic whose precision the compiler's flags change"
            }
            _ if build.is_exact && unit.renumberings.iter().any(|change| change.1.is_none()) => {
                "lines that a macro in a `#line` numbers"
            }
            _ => return FunctionStart::of(unit, self.tokens.start).ok_or((0, "a start inside a macro or a header")),
        };
        Err((0, cause))
    }

    /// The names that the user's own text takes from the user's headers, among those that `needed` declare.
    fn header_names(&self, needed: &std::collections::BTreeSet<usize>) -> IndexSet<String> {
        let File { unit, outline, build, .. } = self.file;
        let file = |item: usize| unit.origins[outline.items[item].head.start].file;
        let in_header = |item: usize| file(item) != 0 && unit.files[file(item)].author == Author::User;
        let texts = needed.iter().map(|&item| match in_header(item) {
            true => outline.items[item].helper_body(),
            false => outline.items[item].head.start..outline.items[item].helper_body().end,
        });
        let tokens = texts.chain([self.tokens.clone()]).filter(|_| !build.is_exact);
        let words: IndexSet<_> = tokens.flat_map(|tokens| lex::words(&unit.text, &unit.tokens[tokens])).collect();
        let declarations =
            words.into_iter().flat_map(|word| outline.declaring(word).iter().map(move |&item| (word, item)));
        let declarations = declarations.filter(|&(_, item)| item < self.item && in_header(item));
        declarations.flat_map(|(word, item)| outline.spellings(unit, item, word)).collect()
    }

    /// What the names that a region adds to the file start with.
    fn symbol(&self, number: usize) -> String {
        // The first region of `step_1` must not share a prefix with that of `step`.
        let is_numbered =
            self.name.split('_').skip(1).any(|part| part.starts_with(|first: char| first.is_ascii_digit()));
        let item = if is_numbered { self.item.to_string() } else { String::new() };
        format!("{}{item}_{}_{number}", self.file.prefix, self.name)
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
        let mut markers = unit.pragmas_in(self.absolute(&body.tokens)).iter().filter(|p| p.is_marker()).peekable();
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

    pub fn regions(&self, analysed: &Analysed, budget: u64, remarks: &mut Vec<Remark>) -> Vec<(Region, Site)> {
        let (mut regions, mut covered) = (Vec::new(), 0);
        for run in &analysed.runs {
            if run.tokens.start >= covered {
                match self.region(analysed, run, regions.len() + 1, budget) {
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

    fn region(&self, analysed: &Analysed, run: &Run, number: usize, budget: u64) -> Result<(Region, Site), Remark> {
        let (unit, tokens) = (&self.file.unit, self.absolute(&run.tokens));
        if let Some(pragma) = self.parallel_pragmas(run.tokens.clone()).next() {
            return Err(Remark::at(Some(pragma.origin.line), UNDER_PRAGMA));
        }
        let bytes = site::bytes(unit, &tokens)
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
            &Candidate { head, exit, visible: &visible, is_c: true, semantics: self.semantics() },
            budget,
        )?;
        let written = region.scop.written();
        let lvalue = |memory: &Memory| Some((memory.array, analysed.lvalue(memory, &region, written[memory.array.0])?));
        let shaped = shaped.iter().filter_map(lvalue).collect();
        region.lines = Some((self.line(run.tokens.start), unit.source.line(bytes.end - 1)));
        region.embedding.semantics = self.semantics();
        let macros = match self.file.build.is_exact {
            true => Assumptions::default(),
            false => analysed
                .footprint
                .assumptions(tokens.start, &|word| word != self.name && self.file.may_become_macro(word)),
        };
        let assumptions = Assumptions { declarations: analysed.declarations.clone(), ..macros };
        let (token, function, symbol) = (tokens.start, analysed.start, self.symbol(number));
        Ok((region, Site { bytes, token, function, symbol, assumptions, shaped }))
    }
}

/// The attributes with which a function is compiled otherwise than its neighbours.
pub const OWN_OPTIONS: &[&str] = &["target", "target_clones", "target_version", "optimize", "optnone", "naked"];

const UNDER_PRAGMA: &str = "code that has an OpenMP or OpenACC pragma is left alone";

impl Analysed<'_> {
    pub fn dump(&self) -> String {
        self.ssa.dump()
    }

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
