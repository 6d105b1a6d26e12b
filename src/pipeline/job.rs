//! Takes regions through the passes and the check, and prints them.

use std::sync::OnceLock;

use super::product::Product;
use super::{Emit, Error, Options, passes};
use crate::codegen::{self, Language, Program};
use crate::frontend::InputError;
use crate::report::{self, Outcome};
use crate::rewrite::{Found, Host};
use crate::scop::{Region, Remark};
use crate::{check, isl};

/// What the work on all the regions of one input shares.
pub(super) struct Job<'a> {
    pub text: &'a str,
    pub options: &'a Options,
    /// The lines of `text`, which only HTML needs.
    lines: OnceLock<Vec<&'a str>>,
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
        if let Some(options) = &self.options.check {
            check_outcome(&outcome, options, product)?;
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

    /// The output for some regions, unless it is a rewritten file.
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
}

/// Checks each version of a result, and notes the verdicts and what the guard must test.
fn check_outcome(outcome: &Outcome, options: &check::Options, product: &mut Product) -> Result<(), Error> {
    let Region { scop: original, lines, .. } = &outcome.region;
    let note = |text: &str| Remark::at(lines.map(|lines| lines.0), format!("{}: {text}", original.name.escape_debug()));
    for result in outcome.result.versions() {
        let verdict = tracing::info_span!("check").in_scope(|| check::check(original, result, options));
        let verdict = verdict
            .map_err(|failure| Error::Check { region: original.name.clone(), counterexample: failure.to_string() })?;
        product.unproved |= !verdict.is_proved();
        product.notes.extend(verdict.to_string().lines().map(note));
    }
    let facts = if outcome.changed { check::premises(&outcome.region, &outcome.result)? } else { Vec::new() };
    if !facts.is_empty() {
        product.notes.push(note(&format!("assumed, and tested at run time: {}", facts.join("; "))));
    }
    Ok(())
}
