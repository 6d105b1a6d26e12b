//! `#line` directives, by which the output keeps the line numbers and the name of the input.

use super::CFile;

impl CFile {
    /// The text that inserts whole `lines` at the byte `position`, which need not start a line. In a build with exact
    /// flags, each of them counts as the line of the byte `origin`.
    pub(super) fn numbered(&self, position: usize, lines: &str, origin: usize) -> String {
        let (source, mut text) = (self.source(), String::new());
        let directive = |byte| format!("#line {}\n", self.file.unit.presumed_line(source.line(byte)));
        let column = position - source.line_start(source.line(position));
        text += if column > 0 { "\n" } else { "" };
        for line in lines.lines() {
            if self.options.exact_flags && !line.starts_with('#') && !text.ends_with("\\\n") {
                text += &directive(origin);
            }
            text += &format!("{line}\n");
        }
        if self.keeps_lines {
            text += &(directive(position) + &" ".repeat(column));
        }
        text.replace('\n', source.line_end())
    }

    /// The directive that gives the output the name of the input.
    pub(super) fn renaming(&self) -> String {
        let Some(path) = self.options.path.as_ref().filter(|_| self.options.exact_flags) else { return String::new() };
        let escaped = |&byte: &u8| match byte {
            b' '..=b'~' if !b"\\\"?".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        format!("#line 1 \"{}\"\n", path.as_os_str().as_encoded_bytes().iter().map(escaped).collect::<String>())
    }
}
