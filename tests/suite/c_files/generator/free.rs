//! Loops whose iterations share only temporaries, and perhaps a small serial part.

use super::Class::*;
use super::Limit::*;
use super::{CELLS, Cell, Generator, LOCAL_CELLS};

/// Reductions that OpenMP's threads can share, with their clauses. `?` is a condition.
const REDUCTIONS: &[(&str, &str)] = &[
    ("total += (int)fmin(fmax(t * 99, -999), 999);", "reduction(+: total)"),
    ("if (?) total++;", "reduction(+: total)"),
    ("bits ^= h + r;", "reduction(^: bits)"),
    ("if (? && r > where) where = r;", "reduction(max: where)"),
];

/// What else ties iterations together.
const SERIAL_PARTS: &[&str] = &[
    "if (t > best) best = t, where = r;",
    "if (t <= best) { where = r; best = t; }",
    "best = t < best ? t : best;",
    "if (?) best = t;",
    "best += t;",
    "global = global / 2 + t;",
    "trail[order[r]] += t;",
    "trail[octets[r] & 7] = t;",
    "tally[(int)fmin(fabs(t) * 9, 15)]++;",
    "if (?) packed[total++ & 63] = t;",
    "for (int x = 0; x < m; x++) trail[x] += line[x];",
];

const STREAM: &str = "bits = bits * 1664525 + 1013904223;\ns = (bits >> 8) / 1e7;\n";

impl Generator {
    pub(super) fn free_loop(&mut self) -> String {
        let stream = if self.rng.u8(..6) == 0 { STREAM } else { "" };
        let parts: Vec<_> = SERIAL_PARTS.iter().copied().chain(REDUCTIONS.iter().map(|(part, _)| *part)).collect();
        let count = self.pick(&[0, 0, 1, 1, 2]);
        let parts = self.rng.choose_multiple(parts, count);
        let header =
            self.pick(&["r = 0; r < n; r++", "r = 0; r < n; r++", "r = n; r > 0; r--", "r = 1; r <= n; r += 2"]);
        let around = if self.rng.u8(..8) == 0 { "for (int pass = 0; pass < stride; pass++)\n" } else { "" };
        format!("{around}for (int {header}) {{\n{}}}\n", self.iteration(stream, &parts))
    }

    /// A loop that OpenMP's threads share.
    pub(super) fn shared_loop(&mut self) -> String {
        let (part, reduction) = if self.rng.bool() { self.pick(REDUCTIONS) } else { ("", "") };
        self.is_shared = true;
        let body = self.iteration("", &[part]);
        self.is_shared = false;
        let schedule = self.pick(&["", "", "schedule(static)", "schedule(static, 3)", "schedule(dynamic, 2)"]);
        // libomp can lose the last value when its threads steal iterations.
        let last = if !schedule.contains("dynamic") && self.rng.bool() { "lastprivate(t)" } else { "private(t)" };
        let private = "private(s, f, k, h, narrow, few, line, spare, kept) firstprivate(width)";
        let (collapse, header) = match self.rng.u8(..5) {
            0 => (
                "collapse(2)",
                "for (int pair = 0; pair < n / 2; pair++) for (int odd = 0; odd < 2; odd++) {\nint r = 2 * pair + odd;",
            ),
            _ => ("", "for (int r = 0; r < n; r++) {"),
        };
        let clauses = format!("{last} {schedule} {reduction} {collapse}");
        // A value that no iteration has set is unspecified.
        let after = if last.starts_with("last") { "if (n < 2) t = 0;\n" } else { "" };
        match self.pick(&["", "", "", "num_threads(2)", "if(n > 4)", "team", "team"]) {
            "team" => {
                let wait = self.pick(&["", "nowait"]);
                format!(
                    "#pragma omp parallel {private}\n{{\n#pragma omp for {clauses} {wait}\n{header}\n{body}}}\n}}\n{after}"
                )
            }
            team => format!("#pragma omp parallel for {team} {private} {clauses}\n{header}\n{body}}}\n{after}"),
        }
    }

    /// Sets the temporaries, works on them and on row `r` of a matrix, and ends with `parts`.
    fn iteration(&mut self, stream: &str, parts: &[&str]) -> String {
        let (own, limit) =
            self.pick(&[("a[r][?]", Most), ("v[r][?]", M), ("table[r][?]", Most), ("g->cell[r][?]", Most)]);
        let (inputs, locals) = CELLS.split_at(CELLS.len() - LOCAL_CELLS);
        let inputs = inputs.iter().filter(|(pattern, ..)| *pattern != own.replace("[r]", "[?]"));
        let mut cells = vec![Cell::new("t", &[], Float), Cell::new(own, &[limit], Float)];
        for &(pattern, limits, class) in self.rng.choose_multiple(inputs, 3) {
            cells.push(Cell { is_writable: false, ..Cell::new(pattern, limits, class) });
        }
        for &(pattern, limits, class) in [&locals[0]].into_iter().chain(self.rng.choose_multiple(locals, 2)) {
            cells.push(Cell::new(pattern, limits, class));
        }
        let outer = (std::mem::replace(&mut self.cells, cells), std::mem::take(&mut self.cursors));
        self.enter("r", N);
        let block = self.block();
        let mut ending = match self.rng.u8(..3) {
            0 => format!("for (int x = 1; x < m; x++) line[x] = line[x - 1] / 3 + {};\n", own.replace('?', "x")),
            1 => format!("for (int x = m; x >= 0; x--) {} = t = t / 2 + line[x];\n", own.replace('?', "x")),
            _ => String::new(),
        };
        ending += &format!("{} = t + line[m / 2];\n", own.replace('?', "1"));
        for part in parts {
            ending += &(part.replace("(?", &format!("(({})", self.condition())) + "\n");
        }
        self.counters.pop();
        (self.cells, self.cursors) = outer;
        let starts = [
            ("s", if stream.is_empty() { "s = r;\n" } else { stream }),
            ("f", "f = singles[r];\n"),
            ("k", "k = counts[r];\n"),
            ("h", "h = octets[r];\n"),
            ("narrow", "narrow = r;\n"),
            ("few", "ramp(8, few, row[r]);\n"),
        ];
        let text = format!("{{\n{block}}}\n{ending}");
        let is_used = |name: &str| text.split(|c: char| !c.is_alphanumeric()).any(|word| word == name);
        let starts: String = starts.iter().filter(|it| it.0 == "s" || is_used(it.0)).map(|it| it.1).collect();
        let first = own.replace('?', "x");
        format!("{starts}t = s;\nfor (int x = 0; x < m + 4; x++) line[x] = {first} + s;\n{text}")
    }
}
