//! What became of the loops of one source file.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The JSON of `scop-expand --emit json` for a source file of a build, and what scop-cc did with it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct FileReport {
    /// The path of the file.
    #[serde(default)]
    pub source: String,
    /// Why the whole file was compiled as written, if it was not for lack of a loop worth changing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_alone: Option<String>,
    scops: Vec<Region>,
    remarks: Vec<Remark>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Region {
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
    line: Option<u32>,
    message: String,
}

/// One sentence about one loop, or about the whole file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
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

    /// Whether the file has new code.
    pub fn is_changed(&self) -> bool {
        self.scops.iter().any(|region| region.changed)
    }

    /// The loops that changed and those that did not, by line. The other loops of a nest that changed are left out.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.left_alone.iter().map(|cause| refusal(None, "file", cause)));
        for remark in &self.remarks {
            let cause = remark.message.split_once("left alone: ").map_or(&*remark.message, |(_, cause)| cause);
            findings.push(refusal(remark.line, "loop", cause));
        }
        for region in &self.scops {
            let outermost = region.loops.iter().map(|each| each.depth).min();
            for nest in region.loops.chunk_by(|_, next| Some(next.depth) != outermost) {
                let changed: Vec<_> = nest.iter().filter(|each| region.changed && !each.became.is_empty()).collect();
                findings.extend(changed.iter().map(|each| each.success()));
                findings.extend(changed.is_empty().then(|| nest[0].failure()));
            }
        }
        // A loop that is inlined in several places is found in each.
        findings.sort();
        findings.dedup();
        findings
    }
}

impl Loop {
    fn success(&self) -> Finding {
        Finding { line: self.line, cause: None, message: format!("loop changed to {} ({})", self.became, self.verdict) }
    }

    fn failure(&self) -> Finding {
        let cause = match self.freedom.as_str() {
            "serial" => "an iteration depends on an earlier one",
            "unknown" => "its dependences are not known",
            _ => "no other order is expected to be faster",
        };
        let message = format!("loop left alone: {cause} ({})", self.verdict);
        Finding { line: self.line, cause: Some(cause.to_owned()), message }
    }
}

fn refusal(line: Option<u32>, what: &str, cause: &str) -> Finding {
    let without_names: Vec<_> = cause.split('`').step_by(2).collect();
    let cause_in_general = if what == "file" { cause.to_owned() } else { without_names.join("`…`") };
    Finding { line, cause: Some(cause_in_general), message: format!("{what} left alone: {cause}") }
}
