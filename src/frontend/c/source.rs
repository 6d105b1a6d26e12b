//! A file as its author wrote it: its tokens, its lines and its conditional groups.

use std::ops::Range;

use indexmap::IndexMap;

use super::lex::{self, Kind, Token};
use super::pragma;
use crate::frontend::InputError;

/// An `#if` with all its branches.
#[derive(Default)]
pub struct Conditional {
    /// From the `#if` to the `#endif`.
    pub tokens: Range<usize>,
    /// The names in its conditions.
    pub tested: Vec<String>,
    /// Those of them whose value counts, and not just whether they are defined.
    pub evaluated: Vec<String>,
    /// Its `#elif`s, its `#else` and its `#endif`.
    branches: Vec<usize>,
    /// Whether it holds anything but hints for the compiler.
    pub has_code: bool,
}

pub struct Source {
    pub text: Vec<u8>,
    pub tokens: Vec<Token>,
    /// In the order of their `#if`s.
    conditionals: Vec<Conditional>,
    /// For each token, the innermost conditional that it is in.
    enclosing: Vec<Option<usize>>,
    /// For each macro, the tokens that define or undefine it, in whatever branch.
    pub definitions: IndexMap<String, Vec<usize>>,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(text: Vec<u8>) -> Source {
        let start = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let ends_line = |&at: &usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
        let line_starts = [start].into_iter().chain((0..text.len()).filter(ends_line).map(|at| at + 1)).collect();
        let (tokens, (conditionals, enclosing, definitions)) = (lex::tokens(&text, start), Default::default());
        let mut source = Source { text, tokens, conditionals, enclosing, definitions, line_starts };
        let mut open: Vec<usize> = Vec::new();
        for position in 0..source.tokens.len() {
            source.enclosing.push(open.last().copied());
            source.index(position, &mut open);
        }
        source
    }

    /// Records what a token means for macros and conditionals. `open` lists the conditionals around it.
    fn index(&mut self, position: usize, open: &mut Vec<usize>) {
        let words: Vec<String> = self.directive(position).into_iter().map(str::to_owned).collect();
        let name = words.first().map_or("", String::as_str);
        if name.starts_with("if") {
            open.push(self.conditionals.len());
            self.conditionals.push(Conditional { tokens: position..position, ..Conditional::default() });
        } else if let ("define" | "undef", Some(defined)) = (name, words.get(1)) {
            self.definitions.entry(defined.clone()).or_default().push(position);
        }
        let Some(&innermost) = open.last() else { return };
        let conditional = &mut self.conditionals[innermost];
        conditional.branches.extend((name == "endif" || name.starts_with("el")).then_some(position));
        if name == "endif" {
            conditional.tokens.end = position + 1;
            let has_code = conditional.has_code;
            open.pop();
            open.last().inspect(|&&outer| self.conditionals[outer].has_code |= has_code);
        } else if !name.starts_with("if") && !name.starts_with("el") {
            conditional.has_code |= name != "pragma" || pragma::has_meaning(&words[1..]);
        } else if !words.iter().any(|word| word.starts_with("__has_")) {
            conditional.tested.extend(words.iter().skip(1).filter(|word| *word != "defined").cloned());
            let evaluated = words.windows(2).filter(|pair| !name.ends_with("def") && !pair.contains(&"defined".into()));
            conditional.evaluated.extend(evaluated.map(|pair| pair[1].clone()));
        }
    }

    /// The words of a token that is a directive, such as `["pragma", "scop"]`; none for any other token.
    pub fn directive(&self, position: usize) -> Vec<&str> {
        match &self.tokens[position] {
            token if token.kind == Kind::Directive => lex::words(&self.text, &lex::inside(&self.text, token)).collect(),
            _ => Vec::new(),
        }
    }

    /// The directives that come just before a token, nearest first.
    pub fn directives_before(&self, position: usize) -> impl Iterator<Item = usize> {
        (0..position).rev().take_while(|&before| self.tokens[before].kind == Kind::Directive)
    }

    /// Whether a token is a `#line` directive, in either spelling.
    pub fn renumbers(&self, position: usize) -> bool {
        let token = &self.tokens[position];
        let is_line = |first: &Token| first.kind == Kind::Literal || first.text(&self.text) == "line";
        token.kind == Kind::Directive && lex::inside(&self.text, token).first().is_some_and(is_line)
    }

    /// The line after a `#line` directive, and the number that it gives that line, unless a macro hides it.
    pub fn renumbering(&self, position: usize) -> Option<(u32, Option<u32>)> {
        let token = self.tokens.get(position)?;
        let number = lex::inside(&self.text, token).into_iter().find(|part| part.text(&self.text) != "line")?;
        Some((self.line(token.span.end - 1) + 1, number.text(&self.text).parse().ok()))
    }

    /// The bytes at which the text goes on when a branch around the byte `offset` is skipped.
    pub fn later_branches(&self, offset: usize) -> impl Iterator<Item = usize> {
        let next = self.tokens.partition_point(|token| token.span.start < offset);
        let branches = self.around(next).flat_map(|conditional| &conditional.branches);
        let after = |&branch: &usize| self.line_start(self.line(self.tokens[branch].span.end - 1) + 1);
        // A comment that runs on from the directive would swallow what is put there.
        let is_clear = |&&branch: &&usize| {
            let rest = self.text[self.tokens[branch].span.end..]
                .split(|byte| b"\r\n".contains(byte))
                .next()
                .unwrap_or_default();
            let last = |mark: &[u8]| rest.windows(2).rposition(|pair| pair == mark);
            last(b"/*") <= last(b"*/") && !rest.ends_with(b"\\")
        };
        branches.filter(move |&&branch| branch >= next).filter(is_clear).map(after).filter(|&at| at < self.text.len())
    }

    /// The conditionals that a token is in, innermost first.
    pub fn around(&self, position: usize) -> impl Iterator<Item = &Conditional> {
        let enclosing = |position: usize| Some(&self.conditionals[(*self.enclosing.get(position)?)?]);
        std::iter::successors(enclosing(position), move |inner| enclosing(inner.tokens.start))
    }

    /// The conditionals that start among these tokens.
    pub fn conditionals_in(&self, tokens: &Range<usize>) -> &[Conditional] {
        let first = |position| self.conditionals.partition_point(|conditional| conditional.tokens.start < position);
        &self.conditionals[first(tokens.start)..first(tokens.end)]
    }

    /// The line of a byte, from 1.
    pub fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset).max(1) as u32
    }

    /// Where a line starts; the end of the text if there is no such line.
    pub fn line_start(&self, line: u32) -> usize {
        self.line_starts.get((line as usize).saturating_sub(1)).copied().unwrap_or(self.text.len())
    }

    /// The bytes that end the first line.
    pub fn line_end(&self) -> &'static str {
        match self.text[..self.line_start(2)] {
            [.., b'\r', b'\n'] => "\r\n",
            [.., b'\r'] => "\r",
            _ => "\n",
        }
    }

    /// The blanks that start the line of a byte.
    pub fn indent(&self, offset: usize) -> String {
        let line = &self.text[self.line_start(self.line(offset))..];
        line.iter().take_while(|byte| b" \t".contains(byte)).map(|&byte| char::from(byte)).collect()
    }

    /// `bytes`, widened at each end to the edge of its line if no code lies between.
    pub fn whole_lines(&self, bytes: Range<usize>) -> Range<usize> {
        let end = self.line_start(self.line(bytes.end - 1) + 1);
        let rest = self.text[bytes.end..end].trim_ascii();
        let ends_line = rest.is_empty() || (rest.starts_with(b"//") && !rest.ends_with(b"\\"));
        self.start_of_lines(bytes.start)..(if ends_line { end } else { bytes.end })
    }

    /// The start of the line of the byte `offset` if no code comes before that byte there, and else `offset`.
    pub fn start_of_lines(&self, offset: usize) -> usize {
        let start = self.line_start(self.line(offset));
        let is_spliced = self.text[..start].trim_ascii_end().ends_with(b"\\");
        if !is_spliced && self.text[start..offset].trim_ascii_start().is_empty() { start } else { offset }
    }

    /// A fault in a whole line.
    pub fn fault(&self, line: u32, cause: impl Into<String>) -> InputError {
        let start = self.line_start(line);
        let length = self.text[start..self.line_start(line.saturating_add(1))].trim_ascii_end().len();
        InputError { line, span: start..start + length, cause: cause.into() }
    }

    /// The tokens that start on the lines from `first` to `last`.
    pub fn on_lines(&self, first: u32, last: u32) -> Range<usize> {
        let from = |line| self.tokens.partition_point(|token| token.span.start < self.line_start(line));
        from(first)..from(last.max(first).saturating_add(1))
    }
}
