//! What debug information says about the source: lines, files and the names of variables.

use std::collections::BTreeMap;

use super::lexer::{Cursor, Kind, MAX_NESTING};
use super::syntax::{Instruction, Syntax};

/// The nodes that matter, by number.
#[derive(Default)]
pub(crate) struct DebugInfo {
    /// For each `DILocation`, its line and the location that it is inlined at.
    locations: BTreeMap<u32, (u32, Option<u32>)>,
    /// The names of local variables and of files.
    names: BTreeMap<u32, String>,
    /// The file of each function.
    files: BTreeMap<u32, u32>,
}

impl DebugInfo {
    /// Takes in a node of this kind, whose fields `cursor` stands before.
    pub(super) fn note(&mut self, node: u32, kind: &str, cursor: Cursor) {
        let field = |label| cursor.rest().windows(2).find(|pair| pair[0].text == label).map(|pair| pair[1]);
        let text = |label| field(label).map(|name| name.text.trim_matches('"'));
        match kind {
            "!DILocation" => {
                let line = field("line:").and_then(|line| line.text.parse().ok()).unwrap_or(0);
                self.locations.insert(node, (line, field("inlinedAt:").and_then(|outer| outer.number())));
            }
            "!DILocalVariable" if cursor.rest().iter().all(|token| token.text != "DIFlagArtificial") => {
                self.names.extend(text("name:").map(|name| (node, name.to_owned())));
            }
            "!DIFile" => {
                let path = std::path::Path::new(text("directory:").unwrap_or_default());
                self.names.extend(text("filename:").map(|name| (node, path.join(name).display().to_string())));
            }
            "!DISubprogram" => self.files.extend(field("file:").and_then(|file| Some((node, file.number()?)))),
            _ => {}
        }
    }

    /// The line of a location in the source of the function that now holds it.
    pub(super) fn source_line(&self, location: u32) -> Option<u32> {
        let chain = std::iter::successors(self.locations.get(&location), |(_, outer)| self.locations.get(&(*outer)?));
        chain.take(MAX_NESTING).last().map(|&(line, _)| line).filter(|&line| line > 0)
    }

    /// The path of the file that defines a function.
    pub fn source_file(&self, function: &Syntax) -> Option<&str> {
        let node = function.header.windows(2).find(|pair| pair[0].text == "!dbg")?[1].number()?;
        self.names.get(self.files.get(&node)?).map(String::as_str)
    }

    /// For a record such as `#dbg_value(double %5, !7, …)`: the name of the value, and that of its variable.
    pub(super) fn variable<'a>(&self, record: &Instruction<'a>) -> Option<(&'a str, &str)> {
        let arguments = (record.opcode().kind == Kind::Hash).then(|| record.operands().list("(").ok())??;
        let [[_, value], [variable], ..] = arguments[..] else { return None };
        (value.kind == Kind::Local).then_some((value.name(), self.names.get(&variable.number()?)?))
    }
}
