//! What became of the loops of one source file.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::rewrite;

/// The JSON of `scop-expand --emit json` for a source file of a build, and what scop-cc did with it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct FileReport {
    /// The path of the file.
    #[serde(default)]
    pub source: String,
    /// Why the whole file was compiled as written. A file that merely has no loop worth changing has no such cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_alone: Option<String>,
    scops: Vec<Region>,
    remarks: Vec<Remark>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Region {
    name: String,
    /// The file that its lines count in, if that is not the source itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    lines: Option<(u32, u32)>,
    changed: bool,
    loops: Vec<Loop>,
    remarks: Vec<Remark>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Loop {
    line: Option<u32>,
    depth: usize,
    freedom: String,
    verdict: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    became: String,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Remark {
    array: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    line: Option<u32>,
    message: String,
}

/// One sentence about one loop, or about the whole file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// The header that holds the loop, if the source itself does not.
    pub file: Option<String>,
    /// The line of the source, from 1.
    pub line: Option<u32>,
    /// Why it was left alone, in words that fit every such loop; `None` if it changed.
    pub cause: Option<String>,
    /// What happened, with the program's own names.
    pub message: String,
}

impl FileReport {
    /// The report for a file that is compiled as written.
    pub fn left_alone(cause: String) -> FileReport {
        FileReport { left_alone: Some(cause), ..FileReport::default() }
    }

    /// For a report on the LLVM `module` that was made of `source`: notes which functions come from headers, and
    /// forgets the loops of the system's headers that stayed as they were.
    pub fn locate(&mut self, module: &[u8], source: &Path) {
        let files = rewrite::llvm::source_files(module).unwrap_or_default();
        let header =
            |symbol: &str| files.get(symbol).filter(|it| Path::new(it).file_name() != source.file_name()).cloned();
        let is_user_file = |file: &Option<String>| file.as_ref().is_none_or(|file| !file.starts_with("/usr/"));
        self.scops.iter_mut().for_each(|region| region.file = header(&region.name));
        self.scops.retain(|region| region.changed || is_user_file(&region.file));
        // The first name that such a remark quotes is that of its function.
        self.remarks.iter_mut().for_each(|remark| remark.file = remark.message.split('`').nth(1).and_then(header));
        self.remarks.retain(|remark| is_user_file(&remark.file));
    }

    /// The loops that changed and those that did not, by line. The other loops of a nest that changed are left out.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.left_alone.as_ref().map(|cause| Finding {
            file: None,
            line: None,
            cause: Some(cause.clone()),
            message: format!("file left alone: {}", demangle_quoted(cause)),
        }));
        findings.extend(self.remarks.iter().map(Remark::finding));
        for region in &self.scops {
            let outermost = region.loops.iter().map(|each| each.depth).min();
            for nest in region.loops.chunk_by(|_, next| Some(next.depth) != outermost) {
                let changed: Vec<_> = nest.iter().filter(|each| region.changed && !each.became.is_empty()).collect();
                let all =
                    changed.iter().map(|each| each.changed()).chain(changed.is_empty().then(|| nest[0].left_alone()));
                findings.extend(all.map(|finding| Finding {
                    file: region.file.clone(),
                    line: finding.line.or(region.lines.map(|lines| lines.0)),
                    ..finding
                }));
            }
        }
        // A loop that is inlined in several places is found in each.
        findings.sort();
        findings.dedup();
        findings
    }
}

impl Loop {
    fn changed(&self) -> Finding {
        Finding {
            file: None,
            line: self.line,
            cause: None,
            message: format!("loop changed to {} ({})", self.became, self.verdict),
        }
    }

    fn left_alone(&self) -> Finding {
        let cause = match self.freedom.as_str() {
            "serial" => "an iteration depends on an earlier one",
            "unknown" => "its dependences are not known",
            _ => "no other order is expected to be faster",
        };
        let message = format!("loop left alone: {cause} ({})", self.verdict);
        Finding { file: None, line: self.line, cause: Some(cause.to_owned()), message }
    }
}

impl Remark {
    /// The finding for a loop that is in no region. Its cause omits the names, so that like causes are grouped.
    fn finding(&self) -> Finding {
        let cause = self.message.split_once("left alone: ").map_or(&*self.message, |(_, cause)| cause);
        Finding {
            file: self.file.clone(),
            line: self.line,
            cause: Some(Vec::from_iter(cause.split('`').step_by(2)).join("`…`")),
            message: format!("loop left alone: {}", demangle_quoted(cause)),
        }
    }
}

/// The text with each quoted symbol of C++ or Fortran spelled as the source has it.
fn demangle_quoted(text: &str) -> String {
    let demangled = |symbol: &str| match symbol.strip_prefix("_Q") {
        // flang puts a capital before each part of the path, and `P` before the procedure.
        Some(path) => Some(path.rsplit_once('P')?.1.to_owned()),
        None if symbol.starts_with("_Z") => {
            let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
            cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok()
        }
        None => None,
    };
    text.split('`').map(|piece| demangled(piece).unwrap_or_else(|| piece.to_owned())).collect::<Vec<_>>().join("`")
}
