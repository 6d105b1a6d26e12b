//! The reports of a whole build, joined as text or as a page.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use html_escape::encode_text;

use super::{FileReport, Finding};

/// How many loops the text lists for each cause. The page lists them all.
const EXAMPLES: usize = 5;

/// Why a folder of reports cannot be summarized.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
pub struct SummaryError {
    path: PathBuf,
    cause: String,
}

/// Which loops of a build changed, which did not, and why.
pub struct Summary {
    files: usize,
    changed: Vec<Entry>,
    /// The most common cause first.
    causes: Vec<(String, Vec<Entry>)>,
}

struct Entry {
    /// The file and the line.
    place: String,
    message: String,
}

impl Summary {
    /// Joins the `.json` files of a folder.
    pub fn read(folder: &Path) -> Result<Summary, SummaryError> {
        let fault = |path: &Path, cause: &dyn ToString| SummaryError { path: path.into(), cause: cause.to_string() };
        let listing = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let paths: BTreeSet<PathBuf> = listing.map_err(|error| fault(folder, &error))?;
        let mut files = BTreeMap::<String, BTreeSet<Finding>>::new();
        for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
            let bytes = std::fs::read(path).map_err(|error| fault(path, &error))?;
            let report: FileReport = serde_json::from_slice(&bytes).map_err(|error| fault(path, &error))?;
            let source = if report.source.is_empty() { path.display().to_string() } else { report.source.clone() };
            files.entry(source).or_default().extend(report.findings());
        }
        if files.is_empty() {
            return Err(fault(folder, &"it holds no report; set SCOP_REPORT to it and build with scop-cc at -O2"));
        }
        let (count, mut changed, mut causes) = (files.len(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let here = std::env::current_dir().unwrap_or_default();
        for (source, findings) in files {
            for Finding { file, line, cause, message } in findings {
                let path = Path::new(file.as_ref().unwrap_or(&source));
                let source = path.strip_prefix(&here).unwrap_or(path).display();
                let place = line.map_or(source.to_string(), |line| format!("{source}:{line}"));
                cause.map_or(&mut changed, |cause| causes.entry(cause).or_default()).push(Entry { place, message });
            }
        }
        let mut causes = Vec::from_iter(causes);
        causes.sort_by_key(|(_, entries)| Reverse(entries.len()));
        Ok(Summary { files: count, changed, causes })
    }

    fn totals(&self) -> String {
        let left: usize = self.causes.iter().map(|(_, entries)| entries.len()).sum();
        format!("Files: {}. Loops changed: {}. Left alone: {left}.", self.files, self.changed.len())
    }

    /// The summary for a terminal.
    pub fn text(&self) -> String {
        let mut text = self.totals() + "\n";
        if !self.changed.is_empty() {
            text += "\nChanged\n";
            text.extend(self.changed.iter().map(|Entry { place, message }| format!("  {place}: {message}\n")));
        }
        if !self.causes.is_empty() {
            text += "\nLeft alone\n";
        }
        for (cause, entries) in &self.causes {
            text += &format!("  {} x {cause}\n", entries.len());
            let shown = entries.iter().take(EXAMPLES);
            text.extend(shown.map(|Entry { place, message }| format!("      {place}: {message}\n")));
            if entries.len() > EXAMPLES {
                text += &format!("      and {} more\n", entries.len() - EXAMPLES);
            }
        }
        text
    }

    /// The summary as one self-contained page.
    pub fn html(&self) -> String {
        let list = |entries: &[Entry]| {
            let item =
                |it: &Entry| format!("<li><code>{}</code> {}\n", encode_text(&it.place), encode_text(&it.message));
            format!("<ul>\n{}</ul>\n", entries.iter().map(item).collect::<String>())
        };
        let group = |(cause, entries): &(String, Vec<Entry>)| {
            let (count, cause) = (entries.len(), encode_text(cause));
            format!("<details><summary><b>{count}</b> {cause}</summary>\n{}</details>\n", list(entries))
        };
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>The loops of a build</title>\n\
             <style>\n{}</style>\n<h1>The loops of a build</h1>\n<p>{}</p>\n<section><h2>Changed</h2>\n{}</section>\n\
             <section><h2>Left alone</h2>\n{}</section>\n</html>\n",
            include_str!("../report/html/style.css"),
            self.totals(),
            list(&self.changed),
            self.causes.iter().map(group).collect::<String>()
        )
    }
}
