//! One function of a C file: from its tokens to its regions.

use std::collections::BTreeSet;
use std::ops::Range;

use indexmap::IndexSet;
use lang_c::ast::ExternalDeclaration;

use super::assumptions::Footprint;
use super::candidates;
use super::file::File;
use super::helpers::OPTION_ATTRIBUTES;
use super::interface::Interface;
use super::lex;
use super::lower::lower;
use super::pragma::Pragma;
use super::region::Analysed;
use super::site::FunctionStart;
use super::tree::Definition;
use super::typing::{Environment, Typer};
use super::unit::Author;
use crate::scop::{Remark, Semantics};
use crate::ssa::Analyses;

/// A function of the file. Positions in its tree count from its first token.
pub struct Function<'f> {
    pub file: &'f File,
    pub item: usize,
    pub name: &'f str,
    pub tokens: Range<usize>,
}

impl Environment for Function<'_> {
    fn semantics(&self) -> Semantics {
        self.file.build.semantics
    }

    fn unsigned_char(&self) -> bool {
        self.file.unit.is_macro("__CHAR_UNSIGNED__")
    }

    fn packs_structs(&self) -> bool {
        self.file.packs_structs
    }

    fn defines(&self, function: &str) -> bool {
        let File { unit, outline, .. } = self.file;
        outline.definition(function).is_some_and(|item| unit.source_of(outline.items[item].origin(unit).file).is_some())
    }

    fn is_thread_private(&self, variable: &str) -> bool {
        self.file.thread_private.contains(variable)
    }

    fn pragmas(&self, tokens: Range<usize>) -> &[Pragma] {
        self.file.unit.pragmas_in(self.absolute(&tokens))
    }

    fn has_openmp(&self) -> bool {
        self.file.unit.is_macro("_OPENMP")
    }

    fn prefix(&self) -> &str {
        &self.file.prefix
    }
}

impl Function<'_> {
    /// The positions in the unit of some tokens of the function.
    pub fn absolute(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens.start + tokens.start..self.tokens.start + tokens.end
    }

    /// The line of a token of the function.
    pub fn line(&self, token: usize) -> u32 {
        self.file.unit.line((self.tokens.start + token).min(self.tokens.end - 1))
    }

    /// Parses, types and lowers the function for `then`, unless it adds a remark that says why it cannot.
    pub fn analyse<T>(
        &self,
        remarks: &mut Vec<Remark>,
        then: impl FnOnce(&mut Analysed, &mut Vec<Remark>) -> T,
    ) -> Option<T> {
        let File { unit, outline, .. } = self.file;
        let refusal = |token, cause: &str| {
            Remark::at(Some(self.line(token)), format!("`{}` is left alone: it holds {cause}", self.name))
        };
        let start = self.start().map_err(|(token, cause)| remarks.push(refusal(token, cause))).ok()?;
        let parsed = outline.function(unit, self.item).map_err(|e| remarks.push(refusal(e.token, &e.cause))).ok()?;
        let (mut typer, needed) = (Typer::new(&parsed, Some(self)), outline.needs(unit, self.item));
        self.declare(&mut typer, needed.range(..self.item));
        let interface = Interface::of(&typer);
        self.declare(&mut typer, needed.range(self.item..));
        let hidden = interface.objects.len()..typer.objects.len();
        self.define_helpers(&mut typer, &needed);
        let definition =
            Definition { name: self.name.to_owned(), first_token: Some(self.tokens.start), ..typer.function()? };
        let declarations = needed.iter().map(|&item| outline.items[item].shared_tokens());
        let footprint = Footprint::new(unit, self.tokens.clone(), declarations);
        let uses_renumbered_lines = !unit.renumberings.is_empty() && footprint.mentions("__LINE__");
        if let Some((token, cause)) =
            typer.unsupported_flow.or(uses_renumbered_lines.then_some((0, "`__LINE__` in a file with `#line`")))
        {
            remarks.push(refusal(token, cause));
            return None;
        }
        remarks.extend(candidates::unknown_directives(self, &definition.body));
        let ignored = |(line, name): &(u32, String)| {
            Remark::at(Some(*line), format!("`{name}` is not made private: it is no variable or array of known size"))
        };
        remarks.extend(typer.threads.not_private.iter().map(ignored));
        let mut runs = candidates::runs(self, &definition.body, remarks);
        runs.retain(|run| !typer.threads.sealed.iter().any(|sealed| sealed.contains(&run.tokens.start)));
        let (function, source) = lower(&typer, &definition, &runs, &|token| unit.line(token));
        let declarations = interface.tests(&typer, self.header_names(&needed).iter().map(String::as_str));
        let ssa = Analyses::new(function);
        Some(then(
            &mut Analysed { function: self, typer: &typer, ssa, source, runs, footprint, start, declarations, hidden },
            remarks,
        ))
    }

    /// Types the declarations of `items`. One that cannot be parsed is skipped, which leaves its names unknown.
    fn declare<'i>(&self, typer: &mut Typer, items: impl Iterator<Item = &'i usize>) {
        for parsed in items.filter_map(|&item| self.file.outline.declaration(&self.file.unit, item)) {
            if let ExternalDeclaration::Declaration(declaration) = &parsed.declaration {
                typer.declaration(&declaration.node);
            }
        }
    }

    /// Types the helpers among the `needed` items, each after those that it calls.
    fn define_helpers<'t>(&'t self, typer: &mut Typer<'t>, needed: &BTreeSet<usize>) {
        let File { unit, outline, build, .. } = self.file;
        let texts = needed.iter().map(|&item| outline.items[item].shared_tokens());
        let mut tokens = texts.chain([self.tokens.clone()]).flatten();
        if tokens.any(|token| ["_Complex", "__complex__", "__builtin_complex"].contains(&unit.word(token))) {
            typer.declare_complex_products(self.has_full_complex_range());
        }
        let mut helpers: Vec<_> =
            needed.iter().filter_map(|&item| Some((outline.items[item].helper_rank?, item))).collect();
        helpers.sort();
        let is_shared_library = unit.is_macro("__PIC__") && !unit.is_macro("__PIE__");
        let interposes = is_shared_library
            && !["-fno-semantic-interposition", "-fvisibility=hidden"].iter().any(|flag| build.has_flag(flag));
        for (_, item) in helpers {
            let Some((name, parsed)) = outline.helper(unit, item) else { continue };
            let first = outline.items[item].head.start;
            let between = unit.pragmas_in(first.min(self.tokens.start) + 1..first.max(self.tokens.start) + 1);
            let is_replaceable = interposes && self.file.is_exported(name);
            if !is_replaceable && !between.iter().any(Pragma::changes_arithmetic) {
                typer.helper(name, parsed, (unit.origins[first].file == 0).then_some(first));
            }
        }
    }

    /// Whether the build's products of complex numbers take care of infinities.
    pub fn has_full_complex_range(&self) -> bool {
        let File { unit, build, .. } = self.file;
        let limits = |flag: &String| {
            ["-fcx-limited-range", "-fcx-fortran-rules"].contains(&flag.as_str())
                || flag.strip_prefix("-fcomplex-arithmetic=").is_some_and(|method| method != "full")
        };
        !unit.is_macro("__FAST_MATH__") && !build.flags.iter().any(limits)
    }

    /// Where functions that work for this one can go, or the token and the cause that forbid them.
    fn start(&self) -> Result<FunctionStart, (usize, &'static str)> {
        let File { unit, outline, build, offloaded_from, .. } = self.file;
        let has_specifier = |words: &[&str]| outline.is_declared_with(unit, self.name, words);
        let body = outline.items[self.item].head.end..self.tokens.end;
        if let Some(pragma) = unit.pragmas_in(body).iter().find(|pragma| pragma.changes_arithmetic()) {
            return Err((pragma.token - self.tokens.start, "a pragma that changes its arithmetic"));
        }
        let widens = unit.definition_text("__FLT_EVAL_METHOD__").is_some_and(|method| !["0", "16"].contains(&method));
        let cause = match () {
            _ if has_specifier(&["inline"]) && !has_specifier(&["static"]) => {
                "`inline` without `static`, so it cannot call new code"
            }
            _ if has_specifier(OPTION_ATTRIBUTES) => "an attribute that changes its target or its optimization",
            _ if offloaded_from.is_some_and(|first| first <= self.tokens.start) => "code for an accelerator",
            _ if widens || build.has_flag("-fsingle-precision-constant") => {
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
    fn header_names(&self, needed: &BTreeSet<usize>) -> IndexSet<String> {
        let File { unit, outline, build, .. } = self.file;
        let in_header = |item: usize| {
            let origin = outline.items[item].origin(unit);
            origin.file != 0 && unit.author(origin) == Author::User
        };
        let texts = needed.iter().map(|&item| match in_header(item) {
            true => outline.items[item].helper_body(),
            false => outline.items[item].shared_tokens(),
        });
        let tokens = texts.chain([self.tokens.clone()]).filter(|_| !build.is_exact);
        let words: IndexSet<_> = tokens.flat_map(|tokens| lex::words(&unit.text, &unit.tokens[tokens])).collect();
        let declarations =
            words.into_iter().flat_map(|word| outline.declaring(word).iter().map(move |&item| (word, item)));
        let declarations = declarations.filter(|&(_, item)| item < self.item && in_header(item));
        declarations.flat_map(|(word, item)| outline.spellings(unit, item, word)).collect()
    }
}
