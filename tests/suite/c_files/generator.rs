//! Random C functions with loop nests, free of undefined behaviour for all the calls that `tests/c/driver.h` makes.
//!
//! Every counter stays between 0 and its [`Limit`], every signed scalar within 1000 of zero, and every array has at
//! least four cells more than its limit.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
enum Limit {
    N,
    M,
    /// 3.
    Small,
    /// `MOST`, which neither `n` nor `m` exceeds.
    Most,
}
use Limit::*;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Float,
    Signed,
    Unsigned,
}
use Class::*;

/// An lvalue, with a `?` for each subscript.
#[derive(Clone)]
struct Cell {
    pattern: String,
    limits: Vec<Limit>,
    class: Class,
}

/// What every function can use: its parameters, the driver's globals, and its first locals.
const CELLS: &[(&str, &[Limit], Class)] = &[
    ("a[?][?]", &[Most, Most], Float),
    ("v[?][?]", &[N, M], Float),
    ("flat[(?) * width + (?)]", &[N, M], Float),
    ("*(row + (?))", &[Most], Float),
    ("row[?]", &[Most], Float),
    ("g->cell[?][?]", &[Most, Most], Float),
    ("g->total", &[], Float),
    ("g->point[?].y", &[Most], Float),
    ("singles[?]", &[Most], Float),
    ("global", &[], Float),
    ("counts[?]", &[Most], Signed),
    ("octets[?]", &[Most], Unsigned),
    ("line[?]", &[M], Float),
    ("few[?]", &[Small], Float),
    ("s", &[], Float),
    ("f", &[], Float),
    ("k", &[], Signed),
    ("h", &[], Unsigned),
    ("narrow", &[], Unsigned),
];

const LOCALS: &str = "  double line[m + 4], few[8] = {1, 2}, s = 0.5, t = 2, *walker = trail;
  float f = 3;
  int k = 1, i0 = 0, i1 = 0, i2 = 0, previous = 2, running = 0, width = m + slack;
  unsigned h = 7;
  uint8_t narrow = 250;
  for (int x = 0; x < m + 4; x++) line[x] = x;
";

pub struct Generator {
    rng: Rng,
    cells: Vec<Cell>,
    counters: Vec<(String, Limit)>,
    /// Those of `running` and `walker` that no statement advances yet.
    cursors: Vec<&'static str>,
    names: usize,
    /// Whether values may read arrays that are not among `cells`.
    has_pointers: bool,
}

impl Generator {
    /// The function `kernel<seed>`, and its entry in the driver's table.
    pub fn function(seed: u64, marked: bool) -> (String, String) {
        let mut rng = Rng::with_seed(seed);
        let cell = |&(pattern, limits, class): &(&str, &[Limit], Class)| Cell {
            pattern: pattern.into(),
            limits: limits.into(),
            class,
        };
        let mut cells = vec![cell(&("t", &[], Float)), cell(&CELLS[rng.usize(..3)])];
        cells.extend(rng.choose_multiple(CELLS, 4).into_iter().map(cell));
        let restrict = if rng.bool() { "restrict" } else { "" };
        let mut generator = Generator {
            rng,
            cells,
            counters: Vec::new(),
            cursors: vec!["running", "walker"],
            names: 0,
            has_pointers: true,
        };
        let mut region = if generator.rng.u8(..6) == 0 { generator.shared_loop() } else { generator.looped() };
        if generator.rng.u8(..4) == 0 {
            region += &if generator.rng.bool() { generator.assignment() + ";\n" } else { generator.looped() };
        }
        let results = [
            "t",
            "s",
            "f",
            "k",
            "h",
            "narrow",
            "i0",
            "i1",
            "i2",
            "previous",
            "running",
            "walker - trail",
            "line[m]",
            "few[1]",
        ];
        let live = results.iter().enumerate().filter(|_| generator.rng.u8(..3) == 0);
        let results: String = live.map(|(position, result)| format!("  results[{position}] = {result};\n")).collect();
        let (start, end) = if marked { ("#pragma scop\n", "#pragma endscop\n") } else { ("", "") };
        let function = format!(
            "static void kernel{seed}(int n, int m, int slack, double a[{restrict}][ROW], double v[{restrict} n + 4][m + 4],
    double *{restrict} flat, double *{restrict} row, struct grid *{restrict} g) {{
{LOCALS}{start}{region}{end}{results}}}\n\n"
        );
        (function, format!("{{\"kernel{seed}\", kernel{seed}, {}}}", u8::from(restrict.is_empty())))
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// A counter that stays within `limit`.
    fn counter(&mut self, limit: Limit) -> Option<String> {
        let fits = self.counters.iter().filter(|(_, own)| limit == Most || *own == limit);
        self.rng.choice(fits.map(|(name, _)| name.clone()).collect::<Vec<_>>())
    }

    fn looped(&mut self) -> String {
        let (depth, limit) = (self.counters.len(), self.pick(&[N, N, M, M, M, Small]));
        let bound = match limit {
            N => self.pick(&["n", "n", "g->rows"]),
            M => "m",
            _ => self.pick(&["3", "THREE", "TWO"]),
        };
        let ty = self.pick(&["int", "int", "int", "long", "size_t", "unsigned", "short", ""]);
        let i = if ty.is_empty() { format!("i{depth}") } else { self.fresh("j") };
        let (outer, step) = (self.counter(limit).unwrap_or("1".into()), self.rng.u8(2..4));
        let (is_signed, shape) = (!["size_t", "unsigned"].contains(&ty), self.rng.u8(..16));
        self.counters.push((i.clone(), limit));
        let mut body = self.block();
        self.counters.pop();
        if shape < 13 && self.rng.u8(..8) == 0 {
            body = format!("if ({i} % 3 == 1) continue;\n{body}");
        }
        if depth == 0 {
            let trails = if self.rng.u8(..8) == 0 { format!("previous = {i};\n") } else { String::new() };
            body = format!("/*original*/\n{body}{trails}");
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
            13 => return format!("{{ {ty} {i} = 0;\nwhile ({i} < {bound}) {{\n{body}{i}++;\n}} }}\n"),
            14 => return format!("{{ {ty} {i} = 0;\ndo {{\n{body}}} while (++{i} < {bound}); }}\n"),
            _ => format!("{i} = 0; {i} < {bound}; {i}++"),
        };
        format!("for ({ty} {header}) {{\n{body}}}\n")
    }

    /// A loop that threads share. Each iteration uses only its own row and private variables.
    fn shared_loop(&mut self) -> String {
        let own = [("t", &[][..]), ("s", &[]), ("a[r][?]", &[Most]), ("few[?]", &[Small])];
        let own = own.map(|(pattern, limits)| Cell { pattern: pattern.into(), limits: limits.into(), class: Float });
        let (outer, limit) = (std::mem::replace(&mut self.cells, own.into()), self.pick(&[M, Small]));
        self.counters.push(("i1".into(), limit));
        self.has_pointers = false;
        let [first, second] = [(); 2].map(|()| self.assignment());
        (self.cells, self.has_pointers) = (outer, true);
        self.counters.pop();
        let directive = self.pick(&["parallel for", "parallel for schedule(dynamic, 2)", "parallel\n#pragma omp for"]);
        format!(
            "#pragma omp {directive} private(t, s, few, i1)\nfor (int r = 0; r < n; r++) {{ /*original*/\n\
             t = a[r][0], s = r, ramp(8, few, t);\nfor (i1 = 0; i1 < {}; i1++) {first}, {second};\na[r][1] = t + s + few[2];\n}}\n",
            if limit == M { "m" } else { "3" }
        )
    }

    fn block(&mut self) -> String {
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
        match self.rng.u8(..28) {
            0..=7 if self.counters.len() < 3 && self.names < 4 => self.looped(),
            13 => format!("if ({})\n{};\n", self.condition(), self.assignment()),
            14 => format!("if ({}) {{ {}; }} else {{ {}; }}\n", self.condition(), self.assignment(), self.assignment()),
            8 => format!("{}, {};\n", self.assignment(), self.assignment()),
            9 | 10 => {
                let (ty, class) =
                    self.pick(&[("real", Float), ("float", Float), ("short", Signed), ("uint16_t", Unsigned)]);
                let (name, value) = (self.fresh("u"), self.storable(class));
                self.cells.push(Cell { pattern: name.clone(), limits: Vec::new(), class });
                format!("{ty} {name} = {value};\n")
            }
            11 if self.names < 4 => {
                let (name, value) = (self.fresh("w"), self.value(Float, 1));
                self.cells.push(Cell { pattern: format!("{name}[?]"), limits: vec![M], class: Float });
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
                let fill = format!(
                    "double *{name} = calloc(m + 4, sizeof *{name});\nif (!{name}) abort();\nramp(m + 4, {name}, {value});\n"
                );
                self.cells.push(Cell { pattern: format!("{name}[?]"), limits: vec![M], class: Float });
                let text = format!("{{\n{fill}{};\nt += {name}[m];\nfree({name});\n}}\n", self.assignment());
                self.cells.pop();
                text
            }
            18 => {
                let hint = self.pick(&["omp simd", "GCC ivdep", "GCC unroll 2"]);
                format!("#pragma {hint}\nfor (int x = 0; x < m + 4; x++) line[x] = line[x] / 2 + t;\n")
            }
            _ => format!("{};\n", self.assignment()),
        }
    }

    fn assignment(&mut self) -> String {
        let cell = self.pick(&self.cells.clone());
        let place = self.place(&cell);
        let operator = match cell.class {
            Float => self.pick(&["=", "=", "+=", "-=", "*="]),
            Signed => "=",
            Unsigned => self.pick(&["=", "+=", "^=", "|=", "++"]),
        };
        if operator == "++" {
            format!("{place}++")
        } else {
            format!("{place} {operator} {}", self.storable(cell.class))
        }
    }

    fn storable(&mut self, class: Class) -> String {
        let value = self.value(class, 2);
        if class == Signed { format!("{value} % 1000") } else { value }
    }

    fn place(&mut self, cell: &Cell) -> String {
        let subscripts: Vec<_> = cell.limits.iter().map(|&limit| self.subscript(limit)).collect();
        subscripts.iter().fold(cell.pattern.clone(), |text, subscript| text.replacen('?', subscript, 1))
    }

    fn subscript(&mut self, limit: Limit) -> String {
        let Some(i) = self.counter(limit) else { return self.rng.u8(..4).to_string() };
        let top = match limit {
            N => "n",
            M => "m",
            Small => "3",
            Most => "MOST",
        };
        match self.rng.u8(..32) {
            0..=3 => format!("{i} + {}", self.rng.u8(1..4)),
            4 | 5 => format!("{top} - {i}"),
            6 => format!("{i} / 2"),
            7 => format!("{i} % 3"),
            8 => format!("((int){i} - 2) % 2 + 1"),
            9 if limit == Most => format!("order[{i}]"),
            10 if limit == Most => "previous".into(),
            11 => format!("octets[{i}] & 3"),
            12 => "0".into(),
            _ => i,
        }
    }

    fn condition(&mut self) -> String {
        let (i, j) = (self.counter(Most).unwrap_or("n".into()), self.counter(Most).unwrap_or("m".into()));
        match self.rng.u8(..10) {
            0 => format!("{i} > 1"),
            1 => format!("{i} + 1 < {j} || {j} == m"),
            2 => format!("{i} % 2"),
            3 => format!("{i} < n && {} > 0.1", self.value(Float, 0)),
            4 => format!("!({} & 1)", self.value(Unsigned, 0)),
            5 => format!("{} >= {}", self.value(Signed, 0), self.value(Unsigned, 0)),
            _ => format!("{} < {}", self.value(Float, 0), self.value(Float, 0)),
        }
    }

    fn value(&mut self, class: Class, depth: u8) -> String {
        if depth == 0 || self.rng.u8(..5) == 0 {
            let cells: Vec<_> = self.cells.iter().filter(|cell| cell.class == class).cloned().collect();
            return match (self.rng.choice(cells).filter(|_| self.rng.u8(..5) > 0), class) {
                (Some(cell), _) => self.place(&cell),
                (None, Float) => self.pick(&["0.25", "0.1f", "SCALE", "0x1.8p-1"]).into(),
                (None, Signed) => format!("(int){}", self.counter(Most).unwrap_or("'a'".into())),
                (None, Unsigned) => self.pick(&["3u", "0xfffffff0", "(unsigned)m"]).into(),
            };
        }
        let [x, y] = [(); 2].map(|()| self.value(class, depth - 1));
        match (class, self.rng.u8(..15)) {
            (_, 0) => format!("({} ? {x} : {y})", self.condition()),
            (Float, 1) => format!("({x} + {})", self.value(Signed, 1)),
            (Float, 2) => format!("({x} * 0.5 - {} % 8)", self.value(Unsigned, 1)),
            (Float, 3) => format!("{}(fabs({x}))", self.pick(&["sqrt", "sqrtf", "floor"])),
            (Float, 4) => format!("({x} / (1 + fabs({y})))"),
            (Float, 5) => format!("(float)-{x}"),
            (Float, 6 | 7) => format!("({x} * {y})"),
            (Float, 8) if self.has_pointers => format!("horner({}, {x})", self.pick(&["m, line", "3, few", "n, row"])),
            (Float, 9) => format!("ordered((struct pair){{{x}, {y}}}).{}", self.pick(&["low", "high"])),
            (Float, 10) => format!("turned({x}, {y})"),
            (Signed, 7) => format!("({x} ?: {y})"),
            (Signed, 1) => format!("({y} ? {x} / {y} : -1)"),
            (Signed, 2) => format!("abs({x})"),
            (Signed, 3) => format!("MIN({x}, {y})"),
            (Signed, 4) => format!("(int)fmin(fmax({}, -99), 99)", self.value(Float, 0)),
            (Signed, 5) => format!("({x} * 3 % 7 + ({}))", self.condition()),
            (Signed, 6) => format!("(int8_t){}", self.value(Unsigned, 1)),
            (Unsigned, 1) => format!("({x} * 2654435761u)"),
            (Unsigned, 2) => format!("((unsigned){x} >> 3 ^ (unsigned){y} << 5)"),
            (Unsigned, 3) => format!("(~{x} + 0u)"),
            (Unsigned, _) => format!("(0u + {x} - {})", self.value(Signed, 0)),
            _ => format!("({x} {} {y})", self.pick(&["+", "-"])),
        }
    }
}
