//! Loops and the statements in them.

use super::Class::*;
use super::Limit::*;
use super::{Cell, Generator};

impl Generator {
    pub(super) fn looped(&mut self) -> String {
        let (depth, limit) = (self.counters.len(), self.pick(&[N, N, M, M, M, Small]));
        let bound = match limit {
            N => self.pick(&["n", "n", "g->rows"]),
            M => "m",
            _ => self.pick(&["3", "THREE", "TWO"]),
        };
        let ty = self.pick(
            &["int", "int", "int", "long", "size_t", "unsigned", "short", ""][..if self.is_shared { 7 } else { 8 }],
        );
        let i = if ty.is_empty() { format!("i{depth}") } else { self.fresh("j") };
        let (outer, step) = (self.counter(limit).unwrap_or("1".into()), self.rng.u8(2..4));
        let (is_signed, shape) = (!["size_t", "unsigned"].contains(&ty), self.rng.u8(..16));
        self.enter(&i, limit);
        let mut body = self.block();
        if depth > 0 && self.rng.u8(..8) == 0 {
            let exit = format!("if ({}) break;\n", self.condition());
            body.insert_str(if self.rng.bool() { 0 } else { body.len() }, &exit);
        }
        self.counters.pop();
        if shape < 13 && self.rng.u8(..8) == 0 {
            body = format!("if ({i} % 3 == 1) continue;\n{body}");
        }
        if depth == 0 && self.rng.u8(..8) == 0 {
            body += &format!("previous = {i};\n");
        }
        let header = match shape {
            0 => format!("{i} = 0; {i} <= {bound}; ++{i}"),
            1 => format!("{i} = 1; {i} < {bound}; {i} += {step}"),
            2 => format!("{i} = {outer}; {i} < {bound}; {i}++"),
            3 => format!("{i} = 0; {i} < {outer} && {i} < {bound}; {i}++"),
            4 => format!("{i} = 0; {i} != {bound}; {i} = {i} + 1"),
            5 => format!("{i} = {bound}; {i} > 0; {i}--"),
            6 if is_signed => format!("{i} = {bound} - 1; {i} >= 0; {i} -= {step}"),
            7 => format!("{i} = {bound}; {i}-- > 0;"),
            8 => format!("{i} = 0; {i} < MIN({bound}, 7); {i}++"),
            9 => format!("{i} = 0; {i} < {bound}; {i} += stride"),
            13 => return format!("{{ {ty} {i} = 0;\nwhile ({i} < {bound}) {{\n{body}{i}++;\n}} }}\n"),
            14 => return format!("{{ {ty} {i} = 0;\ndo {{\n{body}}} while (++{i} < {bound}); }}\n"),
            _ => format!("{i} = 0; {i} < {bound}; {i}++"),
        };
        format!("for ({ty} {header}) {{\n{body}}}\n")
    }

    /// An inner loop whose trips depend on data.
    fn loop_on_data(&mut self) -> String {
        let (j, at, condition) = (self.fresh("j"), self.subscript(Most), self.condition());
        let (limit, header) = match self.rng.u8(..5) {
            0 => (Most, format!("{j} = order[{at}]; {j} < order[{at} % 9]; {j}++")),
            1 => (M, format!("{j} = 0; {j} < m; {j} += 1 + octets[{at}] % 3")),
            2 => (Small, format!("{j} = 0; {j} < (octets[{at}] & 3); {j}++")),
            3 => (Most, format!("{j} = order[{at}]; {j}; {j} >>= 1")),
            _ => (M, format!("{j} = 0; {j} < m && ({condition}); {j}++")),
        };
        self.enter(&j, limit);
        let body = self.block();
        self.counters.pop();
        format!("for (int {header}) {{\n{body}}}\n")
    }

    /// A scalar or an array that is written before it is read, under nested or repeated conditions.
    fn guarded_temporary(&mut self) -> String {
        let (name, [outer, inner]) = (self.fresh("u"), [(); 2].map(|()| self.condition()));
        let [x, y] = [(); 2].map(|()| self.value(Float, 1));
        match self.rng.u8(..3) {
            0 => format!("if ({outer}) {{ if ({inner}) kept = {x}; else kept = {y}; t += kept; }}\n"),
            1 => format!(
                "int {name} = {outer};\nif ({name}) kept = {x};\n{};\nif ({name}) t += kept;\n",
                self.assignment()
            ),
            _ => format!(
                "int {name} = {outer};\nif ({name}) for (int x = 0; x <= m; x++) spare[x] = x * {x};\n\
                 if ({name}) for (int x = 0; x <= m; x++) if ({inner}) t += spare[m - x];\n"
            ),
        }
    }

    /// A loop under a condition, some of whose statements run in only some iterations of the loops around it.
    fn partial_loop(&mut self) -> String {
        let (i, condition) = (self.counter(Most).unwrap_or("n".into()), self.condition());
        let part = self.pick(&["? < 1", "? == 2", "? > 4", "? % 2", "? + 1 == n", "m > 8"]).replace('?', &i);
        let (inner, [x, y]) = (self.pick(&["", "for (int y = 1; y < m; y += 2)"]), [(); 2].map(|()| self.assignment()));
        let body = format!("{{\nif ({part}) {inner} {x};\nt = t / 2 + x;\n{y};\n}}");
        match self.rng.u8(..3) {
            0 => format!("for (int x = order[{i}]; x; x >>= 1) {body}\n"),
            1 => format!("{{ int x = order[{i}];\ndo {body} while (x >>= 1); }}\n"),
            _ => format!("if ({condition}) for (int x = 0; x < m; x++) {body}\n"),
        }
    }

    /// Two rows that swap roles.
    fn rolling_rows(&mut self) -> String {
        let (steps, value) = (self.pick(&["3", "n", "stride"]), self.value(Float, 1));
        let (left, start) = (self.pick(&["to[x - 1]", "from[x - 1]", "from[0]"]), self.pick(&["t", "y"]));
        format!(
            "{{\ndouble *from = line, *to = spare;\nfor (int y = 0; y < {steps}; y++) {{\nto[0] = {start};\n\
             for (int x = 1; x < m + 4; x++) to[x] = MIN({left}, from[x]) / 2 + {value};\n\
             double *old = from;\nfrom = to, to = old;\n}}\nt += from[m];\n}}\n"
        )
    }

    pub(super) fn block(&mut self) -> String {
        let known = self.cells.len();
        let mut text =
            if self.counters.len() == 1 { format!("t = {};\n", self.value(Float, 1)) } else { String::new() };
        for _ in 0..self.rng.u8(1..4) {
            text += &self.statement();
        }
        if self.counters.len() == 1 || self.rng.u8(..4) == 0 {
            let (array, value) = (self.cells[1].clone(), self.value(Float, 0));
            text += &format!("{} += t * {value};\n", self.place(&array));
        }
        self.cells.truncate(known);
        text
    }

    fn statement(&mut self) -> String {
        match self.rng.u8(..36) {
            0..=7 if self.counters.len() < 3 && self.names < 4 => self.looped(),
            13 => format!("if ({})\n{};\n", self.condition(), self.assignment()),
            14 => format!("if ({}) {{ {}; }} else {{ {}; }}\n", self.condition(), self.assignment(), self.assignment()),
            8 => format!("{}, {};\n", self.assignment(), self.assignment()),
            9 | 10 => {
                let (ty, class) =
                    self.pick(&[("real", Float), ("float", Float), ("short", Signed), ("uint16_t", Unsigned)]);
                let (name, value) = (self.fresh("u"), self.storable(class));
                self.cells.push(Cell::new(&name, &[], class));
                format!("{ty} {name} = {value};\n")
            }
            11 if self.names < 4 => {
                let (name, value) = (self.fresh("w"), self.value(Float, 1));
                self.cells.push(Cell::new(&format!("{name}[?]"), &[M], Float));
                format!("double {name}[m + 4];\nfor (int x = 0; x < m + 4; x++) {name}[x] = x * {value};\n")
            }
            12 if self.counters.len() < 3 && !self.cursors.is_empty() => {
                let position = self.rng.usize(..self.cursors.len());
                let cursor = if self.cursors.remove(position) == "walker" { "*walker++" } else { "trail[running++]" };
                format!("{cursor} = {};\n", self.value(Float, 1))
            }
            15 => {
                let (class, [first, second, third]) =
                    (self.pick(&[Signed, Unsigned]), [(); 3].map(|()| self.assignment()));
                let (value, ending) = (self.value(class, 0), self.pick(&["break;", ""]));
                format!(
                    "switch ({value} % 4) {{\ncase 0: case 3: {first}; {ending}\ndefault: {second}; break;\ncase 1: {third};\n}}\n"
                )
            }
            16 => {
                let (label, condition, skipped) = (self.fresh("skip"), self.condition(), self.block());
                format!("if ({condition}) goto {label};\n{{\n{skipped}}}\n{label}:;\n")
            }
            17 => {
                let (name, value) = (self.fresh("p"), self.value(Float, 1));
                let allocation = self.pick(&["calloc(m + 4, sizeof(double))", "malloc((m + 4) * sizeof(double))"]);
                let fill =
                    format!("double *{name} = {allocation};\nif (!{name}) abort();\nramp(m + 4, {name}, {value});\n");
                self.cells.push(Cell::new(&format!("{name}[?]"), &[M], Float));
                let text = format!("{{\n{fill}{};\nt += {name}[m];\nfree({name});\n}}\n", self.assignment());
                self.cells.pop();
                text
            }
            18 => {
                let hint = self.pick(&["omp simd", "GCC ivdep", "GCC unroll 2"]);
                format!("#pragma {hint}\nfor (int x = 0; x < m + 4; x++) line[x] = line[x] / 2 + t;\n")
            }
            19 | 20 if self.counters.len() < 3 && self.names < 6 => self.loop_on_data(),
            21 if self.names < 6 => {
                self.names += 2;
                format!("if ({}) {{\n{}}} else {{\n{}}}\n", self.condition(), self.block(), self.block())
            }
            29 if self.counters.len() < 3 => self.partial_loop(),
            22 => self.guarded_temporary(),
            23 => {
                let (check, limit) = (self.subscript(Most), self.pick(&[890, 2000]));
                match self.is_shared || self.rng.bool() {
                    true => format!("if (counts[{check}] > 2000) abort();\n"),
                    false => format!("if (counts[{check}] > {limit}) return;\n"),
                }
            }
            24 if !self.is_shared => format!("smooth(m, line, {});\n", self.value(Float, 1)),
            25 => {
                let (name, [x, y]) = (self.fresh("z"), [(); 2].map(|()| self.value(Float, 1)));
                format!(
                    "double complex {name} = CMPLX({x}, {y});\n\
                     for (int x = 0; x < 3; x++) {name} = {name} * CMPLX(0.5, row[x]) + conj({name});\n\
                     t = creal({name}) - cimag({name});\n"
                )
            }
            28 if self.rng.u8(..3) == 0 => {
                format!("if (counts[{}] > 2000) edge[{}] = t;\n", self.subscript(Most), self.subscript(N))
            }
            26 if self.counters.len() == 1 => self.rolling_rows(),
            27 => self
                .pick(&[
                    "memset(line, 0, m * sizeof *line);\n",
                    "memcpy(line, row, m * sizeof *line);\n",
                    "memmove(line + 1, line, m * sizeof *line);\n",
                ])
                .into(),
            _ => format!("{};\n", self.assignment()),
        }
    }
}
