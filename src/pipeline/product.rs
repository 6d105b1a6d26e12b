//! The output for some regions, and the output of a whole run that is joined from those.

use indexmap::IndexSet;

use super::{Emit, Error, Options, Output};
use crate::scop::Remark;
use crate::{codegen, frontend, report};

/// The output for some regions. It holds no isl objects, so that it can leave its thread.
#[derive(Default)]
pub(super) struct Product {
    pub texts: Vec<String>,
    pub json: Vec<serde_json::Value>,
    pub functions: Vec<codegen::Function>,
    /// The remarks about code that is in no region.
    pub refusals: Vec<Remark>,
    /// See [`Output::notes`].
    pub notes: Vec<Remark>,
    /// The names of the arrays that options may refer to.
    pub arrays: IndexSet<String>,
    /// The names of the parameters that options may refer to.
    pub parameters: IndexSet<String>,
    pub changed: bool,
    pub unproved: bool,
}

impl Product {
    pub(super) fn refusing(refusals: Vec<Remark>) -> Product {
        Product { refusals, ..Product::default() }
    }

    /// Adds the output for later regions.
    pub(super) fn append(&mut self, later: Product) {
        self.texts.extend(later.texts);
        self.json.extend(later.json);
        self.functions.extend(later.functions);
        self.refusals.extend(later.refusals);
        self.notes.extend(later.notes);
        self.arrays.extend(later.arrays);
        self.parameters.extend(later.parameters);
        self.changed |= later.changed;
        self.unproved |= later.unproved;
    }

    /// Fails if an option names an array or a parameter that no region has.
    fn check_names(&self, Options { expand, check, .. }: &Options) -> Result<(), Error> {
        let arrays = expand.only.iter().chain(&expand.keep).map(|name| ("array", name, &self.arrays));
        let sizes = check.iter().flat_map(|check| &check.sizes).map(|(name, _)| ("parameter", name, &self.parameters));
        match arrays.chain(sizes).find(|(_, name, known)| !known.contains(*name)) {
            Some((what, name, known)) => Err(Error::Usage(frontend::unknown(what, name, known))),
            None => Ok(()),
        }
    }

    /// The output of a run in which these are all the regions.
    pub(super) fn finish(mut self, options: &Options) -> Result<Output, Error> {
        self.check_names(options)?;
        let json = serde_json::json!({ "scops": self.json, "remarks": self.refusals });
        match options.emit {
            Emit::Json => self.texts.push(format!("{json:#}\n")),
            Emit::Report if !self.refusals.is_empty() => {
                self.texts.push(
                    self.refusals.iter().fold("Left alone\n".to_owned(), |text, remark| format!("{text}  {remark}\n")),
                );
            }
            Emit::Report if self.texts.is_empty() => self.texts.push("No region found\n".into()),
            Emit::Html => {
                self.texts = vec![report::html::page(&self.texts, &self.refusals)];
                self.notes.extend(self.refusals);
            }
            Emit::C | Emit::Llvm => {
                let file = codegen::Function::file(self.functions);
                self.texts.push(file.text);
                self.notes.extend(file.remarks.into_iter().chain(self.refusals));
            }
            _ => self.notes.extend(self.refusals),
        }
        self.notes.sort_by_key(|note| note.line);
        let mut seen = IndexSet::new();
        self.notes.retain(|note| seen.insert((note.line, note.to_string())));
        Ok(Output {
            bytes: self.texts.join("\n").into_bytes(),
            notes: self.notes,
            changed: self.changed,
            proved: !self.unproved,
            report: options.report.then_some(json),
        })
    }
}
