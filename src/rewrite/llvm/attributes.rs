//! Function attributes: those that outlined code inherits, and those that calls of the runtime make untrue.

use indexmap::{IndexMap, IndexSet};

use super::Splice;
use crate::frontend::llvm::lexer::{Cursor, Kind, Token, span};
use crate::frontend::llvm::{Outline, Syntax};

/// The attributes that say how code is compiled, each after a space.
pub(super) fn inherited(outline: &Outline, function: &Syntax) -> String {
    const PREFIXES: &[&str] = &[
        "\"target-",
        "\"tune-cpu\"",
        "\"min-legal-vector-width\"",
        "\"prefer-vector-width\"",
        "\"denormal-fp-math",
        "\"no-trapping-math\"",
        "\"frame-pointer\"",
        "\"probe-stack\"",
        "\"branch-target-enforcement\"",
        "\"sign-return-address",
        "\"guarded-control-stack\"",
        "sanitize_",
        "uwtable",
        "vscale_range",
    ];
    let is_inherited = |attribute: &&str| PREFIXES.iter().any(|prefix| attribute.starts_with(prefix));
    outline.attributes(&function.header).filter(is_inherited).flat_map(|attribute| [" ", attribute]).collect()
}

/// Whether code that allocates and starts threads breaks the promise.
fn is_broken(attribute: &str) -> bool {
    matches!(attribute.split('(').next(), Some("memory" | "nosync" | "nofree" | "nocallback" | "speculatable"))
}

/// Takes the broken promises from the `impure` functions, from all that call them, and from those calls. Other
/// functions may share a group, so it is copied; the result defines the copies.
pub(super) fn weaken<'a>(outline: &Outline, text: &'a str, impure: Vec<&'a str>, splices: &mut Vec<Splice>) -> String {
    if impure.is_empty() {
        return String::new();
    }
    // For each function: its header and the calls of it, from the arguments on, each with the function it is in.
    let mut mentions = IndexMap::<&str, Vec<(&str, Vec<Token>)>>::new();
    for function in (0..outline.functions()).map(|position| outline.syntax(text, position)) {
        let name = function.symbol.name();
        let header = function.header.iter().skip_while(|token| token.kind != Kind::Global).skip(1);
        mentions.entry(name).or_default().push((name, header.copied().collect()));
        for (callee, arguments) in function.instructions().filter_map(|instruction| instruction.callee()) {
            mentions.entry(callee.name()).or_default().push((name, arguments.rest().to_vec()));
        }
    }
    let (mut impure, mut groups) =
        (impure.into_iter().collect::<IndexSet<_>>(), Groups { outline, copies: IndexSet::new() });
    let mut visited = 0;
    while let Some(&function) = impure.get_index(visited) {
        for (holder, tokens) in &mentions[function] {
            impure.insert(holder);
            groups.strip(Cursor::new(tokens), splices);
        }
        visited += 1;
    }
    let define = |(copy, attributes)| format!("\nattributes {} = {{ {attributes} }}\n", groups.name(copy));
    groups.copies.iter().enumerate().map(define).collect()
}

struct Groups<'a> {
    outline: &'a Outline,
    /// The contents of each new group.
    copies: IndexSet<String>,
}

impl Groups<'_> {
    fn name(&self, copy: usize) -> String {
        format!("#{}", self.outline.groups.keys().next_back().map_or(0, |&last| last as usize + 1) + copy)
    }

    /// Goes through what follows the name of a function, outside all brackets.
    fn strip(&mut self, mut cursor: Cursor, splices: &mut Vec<Splice>) {
        while let Some(token) = cursor.rest().first() {
            let start = cursor;
            cursor.skip();
            if is_broken(token.text) {
                if cursor.peek() == "(" {
                    cursor.skip();
                }
                splices.push((span(cursor.since(start)), String::new()));
            } else if self.outline.attributes(&[*token]).any(is_broken) {
                let group = [*token];
                let kept: Vec<_> = self.outline.attributes(&group).filter(|attribute| !is_broken(attribute)).collect();
                let copy = (!kept.is_empty()).then(|| self.copies.insert_full(kept.join(" ")).0);
                splices.push((token.span(), copy.map(|copy| self.name(copy)).unwrap_or_default()));
            }
        }
    }
}
