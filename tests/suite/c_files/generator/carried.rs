//! Nests that carry values. Their subscripts stay between 0 and three past `n` or `m`.

use super::Generator;

/// Matrices with at least `n + 4` rows and `m + 4` columns. The first three have as many columns as rows.
const MATRICES: &[&str] = &["a[?][?]", "g->cell[?][?]", "table[?][?]", "v[?][?]", "flat[(?) * width + ?]"];

fn at(matrix: &str, row: &str, column: &str) -> String {
    matrix.replacen('?', row, 1).replacen('?', column, 1)
}

pub(super) fn shifted(counter: &str, offset: i8) -> String {
    if offset == 0 { counter.into() } else { format!("{counter} {offset:+}") }
}

impl Generator {
    pub(super) fn carrying_nest(&mut self) -> String {
        let mut matrices = MATRICES.to_vec();
        let shape = self.rng.u8(..12);
        let count = if shape < 9 { MATRICES.len() } else { 3 };
        self.rng.shuffle(&mut matrices[..count]);
        let (one, other, third) = (matrices[0], matrices[1], matrices[2]);
        let steps = format!("for (int step = 0; step < {}; step++)", self.pick(&["3", "stride", "m / 4", "n / 2"]));
        match shape {
            0 => format!("{steps} {{\n{}{}}}\n", self.sweep(other, &[one]), self.sweep(one, &[other])),
            1 => format!("{steps} {{\n{}{}}}\n", self.sweep(other, &[one, third]), self.copy(one, other)),
            2 => format!("{steps}\n{}", self.sweep(one, &[one])),
            3 => self.sweep(one, &[one, one, other]),
            4 => format!("{}{}", self.sweep(other, &[one]), self.sweep(third, &[other, third])),
            5 => self.steps_on_a_line(&steps),
            6 | 7 => self.rolling_table(one, other),
            8 => format!(
                "for (int y = 0; y < n; y++) for (int x = 0; x < m; x++) {{\nt = {};\n\
                 for (int z = 0; z < MIN(n, m); z++) t += {} * {};\n{} = t;\n}}\n",
                self.pick(&["0", "row[x]", "t / 4"]),
                at(one, "y", "z"),
                at(other, "z", "x"),
                at(third, "y", "x"),
            ),
            _ => self.factorization(one, other),
        }
    }

    /// The loops over `y` and `x`, from 2 at the least up to one past the size.
    fn grid(&mut self) -> String {
        let loops = [("y", "n"), ("x", "m")].map(|(i, size)| match self.rng.u8(..10) {
            0 => format!("for (int {i} = {size} + 1; {i} >= 2; {i}--)\n"),
            1 => format!("for (int {i} = 3; {i} < {size}; {i}++)\n"),
            2 if i == "x" => format!("for (int {i} = 2; {i} < {size} + 2; {i} += 2)\n"),
            _ => format!("for (int {i} = 2; {i} < {size} + 2; {i}++)\n"),
        });
        if self.rng.u8(..8) == 0 { format!("{}{}", loops[1], loops[0]) } else { loops.concat() }
    }

    pub(super) fn offset(&mut self) -> i8 {
        self.pick(&[-2, -1, -1, -1, 0, 0, 0, 1, 1, 2])
    }

    /// Joins a few terms by operations whose order matters.
    pub(super) fn combined(&mut self, mut term: impl FnMut(&mut Self) -> String) -> String {
        let mut value = term(self);
        for _ in 0..self.rng.u8(1..5) {
            let next = term(self);
            value = match self.rng.u8(..8) {
                0 => format!("later({value}, {next})"),
                1 => format!("{next} / (1 + fabs({value}))"),
                2 => format!("{value} - 0.3 * {next}"),
                _ => format!("{value} + {next}"),
            };
        }
        format!("({value}) * 0.3")
    }

    fn sweep(&mut self, target: &str, sources: &[&str]) -> String {
        let value = self.combined(|it| at(it.pick(sources), &shifted("y", it.offset()), &shifted("x", it.offset())));
        let (grid, cell) = (self.grid(), at(target, "y", "x"));
        match self.rng.u8(..10) {
            0 => format!("{grid}{{ t = {value}; s += fabs(t - {cell}); {cell} = t; }}\n"),
            1 => format!("{grid}if ({cell} > -0.5) {cell} = {value};\n"),
            2 => format!("{grid}{{ t = {value}; {cell} += 0.9 * (t - {cell}); }}\n"),
            3 => format!(
                "{grid}{cell} = {value};\nfor (int y = 2; y < n; y++) {} = {};\n",
                at(target, "y", "1"),
                at(target, "y", "m")
            ),
            _ => format!("{grid}{cell} = {value};\n"),
        }
    }

    fn copy(&mut self, target: &str, source: &str) -> String {
        format!("{}{} = {};\n", self.grid(), at(target, "y", "x"), at(source, "y", "x"))
    }

    /// A stencil of one dimension, whose levels are copied or swapped.
    fn steps_on_a_line(&mut self, steps: &str) -> String {
        let value = self.combined(|it| format!("from[{}]", shifted("x", it.offset())));
        let inner = "for (int x = 2; x < m + 2; x++)";
        let turn = match self.rng.u8(..3) {
            0 => "double *old = from;\nfrom = to, to = old;".into(),
            1 => format!("{inner} from[x] = to[x];"),
            _ => format!("{inner} trail[x] = from[x], from[x] = to[x] - trail[x + 1] / 8;"),
        };
        let to = self.pick(&["spare", "flat"]);
        format!(
            "{{\ndouble *from = row, *to = {to};\n{steps} {{\n{inner} to[x] = {value};\n{turn}\n}}\nt = from[2];\n}}\n"
        )
    }

    /// Dynamic programming that keeps one row of its table, or two.
    fn rolling_table(&mut self, costs: &str, results: &str) -> String {
        let (cost, result) = (at(costs, "y", "x"), at(results, "y", "0"));
        let (before, terms, update, after): (_, &[&str], _, _) = match self.rng.u8(..3) {
            0 => ("s = line[0], line[0] = y;", &["s", "line[x]", "line[x - 1]"], "s = line[x], line[x] = t;", ""),
            1 => (
                "spare[0] = y;",
                &["spare[x - 1]", "line[x]", "line[x - 1]", "line[x + 1]"],
                "spare[x] = t;",
                "for (int x = 0; x <= m; x++) line[x] = spare[x];",
            ),
            _ => {
                ("", &["trail[y % 2 * ROW + x - 1]", "trail[(y + 1) % 2 * ROW + x]"], "trail[y % 2 * ROW + x] = t;", "")
            }
        };
        let value = self.combined(|it| it.pick(terms).into());
        let best = self.pick(&["", "", "if (t > best) best = t, where = x;", "best = t > best ? t : best;"]);
        let ending = if self.rng.bool() { format!("{result} = line[m];") } else { String::new() };
        format!(
            "for (int y = 0; y < n; y++) {{\n{before}\nfor (int x = 1; x <= m; x++) {{\nt = {value} + {cost};\n\
             {update}\n{best}\n}}\n{after}\n{ending}\n}}\nobserve(line[m / 2]);\n"
        )
    }

    /// Triangular nests on square matrices.
    fn factorization(&mut self, matrix: &str, other: &str) -> String {
        self.most = self.most.map(|most| most.min(140));
        let nest = self.pick(&[
            "for (int z = 0; z < n; z++) for (int y = z + 1; y < n; y++) {\nt = Ayz / (9 + Azz);\nAyz = t;\n\
             for (int x = z + 1; x < n; x++) Ayx -= t * Azx;\n}\n",
            "for (int y = 0; y < n; y++) {\nfor (int x = 0; x < y; x++) {\nfor (int z = 0; z < x; z++) Ayx -= Ayz * Azx;\n\
             Ayx /= 9 + Axx;\n}\nfor (int x = y; x < n; x++) for (int z = 0; z < y; z++) Ayx -= Ayz * Azx;\n}\n",
            "for (int y = 0; y < n; y++) {\nfor (int x = 0; x < y; x++) {\nt = Ayx;\n\
             for (int z = 0; z < x; z++) t -= Ayz * Axz;\nAyx = t / (9 + Axx);\n}\n\
             for (int z = 0; z < y; z++) Ayy -= Ayz * Ayz;\nAyy = sqrt(fabs(Ayy));\n}\n",
            "for (int x = 0; x < m; x++) for (int y = n - 1; y >= 0; y--) {\nt = Byx;\n\
             for (int z = y + 1; z < n; z++) t -= Ayz * Bzx;\nByx = t / (9 + Ayy);\n}\n",
            "for (int z = 0; z < n; z++) for (int y = 0; y < n; y++) for (int x = 0; x < n; x++)\n\
             Ayx = MIN(Ayx, fabs(Ayz) + fabs(Azx) - 0.1);\n",
            "for (int z = 0; z < m; z++) {\ns = 1;\nfor (int y = 0; y < n; y++) s += Ayz * Ayz;\n\
             for (int y = 0; y < n; y++) Byz = Ayz / sqrt(s);\nfor (int x = z + 1; x < m; x++) {\nt = 0;\n\
             for (int y = 0; y < n; y++) t += Byz * Ayx;\nfor (int y = 0; y < n; y++) Ayx -= Byz * t;\n}\n}\n",
        ]);
        let mut text = nest.to_owned();
        for (row, column) in ["x", "y", "z"].into_iter().flat_map(|row| ["x", "y", "z"].map(|column| (row, column))) {
            text = text.replace(&format!("A{row}{column}"), &at(matrix, row, column));
            text = text.replace(&format!("B{row}{column}"), &at(other, row, column));
        }
        text
    }
}
