//! The passes on one region, and its part of the output.

use std::sync::OnceLock;

use indexmap::IndexSet;

use super::{Emit, Error, Options, Output, passes};
use crate::codegen::{self, Language, Program};
use crate::frontend::{self, InputError};
use crate::report::{self, Outcome};
use crate::rewrite::{Found, Host};
use crate::scop::{Region, Remark};
use crate::{check, isl};

pub(super) struct Job<'a> {
    pub text: &'a str,
    pub options: &'a Options,
    lines: OnceLock<Vec<&'a str>>,
}

/// The output for some regions, free of isl objects so that it can leave its thread.
#[derive(Default)]
pub(super) struct Product {
    texts: Vec<String>,
    json: Vec<serde_json::Value>,
    functions: Vec<codegen::Function>,
    /// About code that is in no region.
    refusals: Vec<Remark>,
    notes: Vec<Remark>,
    /// The names that options may refer to.
    arrays: IndexSet<String>,
    parameters: IndexSet<String>,
    changed: bool,
    unproved: bool,
}

impl Product {
    pub(super) fn refusing(refusals: Vec<Remark>) -> Product {
        Product { refusals, ..Product::default() }
    }
}

impl<'a> Job<'a> {
    pub(super) fn new(text: &'a str, options: &'a Options) -> Job<'a> {
        Job { text, options, lines: OnceLock::new() }
    }

    /// Expands, optimizes and checks one region, unless isl fails on it.
    fn transform(&self, region: Region, product: &mut Product) -> Result<Option<(Outcome, Option<Program>)>, Error> {
        let _span = tracing::info_span!("region", name = region.scop.name).entered();
        let line = region.lines.map(|lines| lines.0);
        product.arrays.extend(region.scop.arrays.iter().map(|array| array.name.clone()));
        product.parameters.extend(region.scop.parameters.iter().map(|parameter| parameter.name.clone()));
        let needs_code = line.is_some() && matches!(self.options.emit, Emit::C | Emit::Llvm | Emit::Json);
        let (outcome, program) = match passes::run(region, self.options, needs_code) {
            Ok(done) => done,
            Err(error) if line.is_none() => return Err(error.into()),
            Err(error) => {
                product.refusals.push(Remark::at(line, format!("isl failed on this region: {error}")));
                return Ok(None);
            }
        };
        for (options, result) in
            self.options.check.iter().flat_map(|it| outcome.result.versions().map(move |result| (it, result)))
        {
            let name = &outcome.region.scop.name;
            let verdict = tracing::info_span!("check").in_scope(|| check::check(&outcome.region.scop, result, options));
            let verdict = verdict
                .map_err(|failure| Error::Check { region: name.clone(), counterexample: failure.to_string() })?;
            product.unproved |= verdict.unproved.is_some();
            product.notes.extend(
                verdict.to_string().lines().map(|part| Remark::at(line, format!("{}: {part}", name.escape_debug()))),
            );
        }
        if self.options.check.is_some() && outcome.changed {
            let (name, facts) =
                (outcome.region.scop.name.escape_debug(), check::premises(&outcome.region, &outcome.result)?);
            let note = Remark::at(line, format!("{name}: assumed, and tested at run time: {}", facts.join("; ")));
            product.notes.extend((!facts.is_empty()).then_some(note));
        }
        if self.options.report || self.options.emit == Emit::Json {
            product.json.push(report::json(&outcome)?);
        }
        product.changed |= outcome.changed;
        Ok(Some((outcome, program)))
    }

    /// The changes to one function of `host`.
    pub(super) fn edit<H: Host>(&self, host: &H, found: Found<H::Site>) -> Result<(Product, Vec<H::Edit>), Error> {
        let (mut product, mut edits) = (Product::refusing(found.remarks), Vec::new());
        for (region, site) in found.regions {
            let Some((outcome, program)) = self.transform(region, &mut product)? else { continue };
            edits.extend(program.map(|program| host.version(&site, &outcome.region, &outcome.result, &program)));
            product.notes.extend(outcome.remarks);
        }
        Ok((product, edits))
    }

    /// Every output but a rewritten file.
    pub(super) fn print(&self, regions: Vec<Region>, refusals: Vec<Remark>) -> Result<Product, Error> {
        let mut product = Product::refusing(refusals);
        let outcomes = regions
            .into_iter()
            .filter_map(|region| self.transform(region, &mut product).transpose())
            .map(|done| Ok(done?.0))
            .collect::<Result<Vec<_>, Error>>()?;
        let _span = tracing::info_span!("print").entered();
        let each =
            |print: &dyn Fn(&Outcome) -> isl::Result<String>| outcomes.iter().map(print).collect::<isl::Result<_>>();
        match self.options.emit {
            Emit::Report | Emit::Ssa => product.texts = each(&report::text)?,
            Emit::Json => {}
            Emit::Ron => product.texts = each(&|outcome| report::ron(&outcome.result))?,
            Emit::Html => {
                let lines = self.lines.get_or_init(|| self.text.trim_start_matches('\u{feff}').lines().collect());
                product.texts = each(&|outcome| report::html::section(outcome, lines))?;
            }
            Emit::C | Emit::Llvm => {
                product.functions = outcomes.iter().map(|outcome| self.function(outcome)).collect::<Result<_, _>>()?
            }
        }
        if matches!(self.options.emit, Emit::Ron | Emit::C | Emit::Llvm) {
            product.notes.extend(outcomes.into_iter().flat_map(|outcome| outcome.remarks));
        }
        Ok(product)
    }

    fn function(&self, outcome: &Outcome) -> Result<codegen::Function, Error> {
        let language = if self.options.emit == Emit::C { Language::C } else { Language::Llvm };
        let function = codegen::Function::new(&outcome.region.scop, &outcome.result, language, &self.options.codegen);
        function.map_err(|error| match error {
            codegen::Error::NoBody { line, .. } => {
                InputError::on_line(self.text, line.unwrap_or(1), error.to_string()).into()
            }
            codegen::Error::Infeasible(error) => Error::Isl(error),
        })
    }

    pub(super) fn finish(&self, products: Vec<Product>) -> Result<Output, Error> {
        let mut all = Product::default();
        for product in products {
            all.texts.extend(product.texts);
            all.json.extend(product.json);
            all.functions.extend(product.functions);
            all.refusals.extend(product.refusals);
            all.notes.extend(product.notes);
            all.arrays.extend(product.arrays);
            all.parameters.extend(product.parameters);
            all.changed |= product.changed;
            all.unproved |= product.unproved;
        }
        let Options { expand, check, emit, .. } = self.options;
        let arrays = expand.only.iter().chain(&expand.keep).map(|name| ("array", name, &all.arrays));
        let sizes = check.iter().flat_map(|check| &check.sizes).map(|(name, _)| ("parameter", name, &all.parameters));
        if let Some((what, name, known)) = arrays.chain(sizes).find(|(_, name, known)| !known.contains(*name)) {
            return Err(Error::Usage(frontend::unknown(what, name, known)));
        }
        let json = serde_json::json!({ "scops": all.json, "remarks": all.refusals });
        match emit {
            Emit::Json => all.texts.push(format!("{json:#}\n")),
            Emit::Report if !all.refusals.is_empty() => {
                all.texts.push(
                    all.refusals.iter().fold("Left alone\n".to_owned(), |text, remark| format!("{text}  {remark}\n")),
                );
            }
            Emit::Report if all.texts.is_empty() => all.texts.push("No region found\n".into()),
            Emit::Html => {
                all.texts = vec![report::html::page(&all.texts, &all.refusals)];
                all.notes.extend(all.refusals);
            }
            Emit::C | Emit::Llvm => {
                let file = codegen::Function::file(all.functions);
                all.texts.push(file.text);
                all.notes.extend(file.remarks.into_iter().chain(all.refusals));
            }
            _ => all.notes.extend(all.refusals),
        }
        all.notes.sort_by_key(|note| note.line);
        let mut seen = IndexSet::new();
        all.notes.retain(|note| seen.insert((note.line, note.to_string())));
        Ok(Output {
            bytes: all.texts.join("\n").into_bytes(),
            notes: all.notes,
            changed: all.changed,
            proved: !all.unproved,
            report: self.options.report.then_some(json),
        })
    }
}
