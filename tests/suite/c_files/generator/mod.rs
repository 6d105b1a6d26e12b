//! Random C functions with loop nests, free of undefined behaviour for all the calls that `driver.c` makes.
//!
//! Every counter stays between 0 and its [`Limit`], every signed scalar within 1000 of zero, and every array has at
//! least four cells more than its limit.

mod carried;
mod free;
mod long;
mod statements;
mod values;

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
    is_writable: bool,
}

impl Cell {
    fn new(pattern: &str, limits: &[Limit], class: Class) -> Cell {
        Cell { pattern: pattern.into(), limits: limits.into(), class, is_writable: true }
    }
}

/// What every function can use: its parameters, the driver's globals, and its first locals.
const CELLS: &[(&str, &[Limit], Class)] = &[
    ("a[?][?]", &[Most, Most], Float),
    ("v[?][?]", &[N, M], Float),
    ("flat[(?) * width + (?)]", &[N, M], Float),
    ("table[?][?]", &[Most, Most], Float),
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

/// The first of [`CELLS`] have two dimensions, and the last are locals.
const MATRICES: usize = 4;
const LOCAL_CELLS: usize = 7;

const LOCALS: &str =
    "  double line[m + 4], spare[ROW], few[8] = {1, 2}, s = 0.5, t = 2, kept = 0, best = 0, *walker = trail;
  float f = 3;
  int k = 1, i0 = 0, i1 = 0, i2 = 0, previous = 2, running = 0, where = -1, width = m + slack, stride = 1 + n % 3;
  long total = 0, length = g->length;
  unsigned h = 7, bits = 1;
  uint8_t narrow = 250;
  memcpy(line, flat, (m + 4) * sizeof *line), memcpy(spare, row, sizeof spare);
";

/// What may be used after a region.
const RESULTS: &str = "t, s, f, k, h, narrow, i0, i1, i2, previous, running, walker - trail, line[m], few[1], kept";

pub struct Generator {
    rng: Rng,
    /// What statements may use. The second is the matrix that gets results.
    cells: Vec<Cell>,
    counters: Vec<(String, Limit)>,
    /// Those of `running` and `walker` that no statement advances yet.
    cursors: Vec<&'static str>,
    names: usize,
    /// Whether OpenMP's threads share the current loop.
    is_shared: bool,
    /// The greatest `n` and `m` at which the function ends soon.
    most: [u32; 2],
}

impl Generator {
    /// The function `kernel<seed>`, and its entry in the driver's table.
    pub fn function(seed: u64, marked: bool) -> (String, String) {
        let mut rng = Rng::with_seed(seed);
        let cell = |&(pattern, limits, class): &(&str, &[Limit], Class)| Cell::new(pattern, limits, class);
        let mut cells = vec![Cell::new("t", &[], Float), cell(&CELLS[rng.usize(..MATRICES)])];
        cells.extend(rng.choose_multiple(CELLS, 4).into_iter().map(cell));
        let restrict = if rng.bool() { "restrict" } else { "" };
        let cursors = vec!["running", "walker"];
        let mut generator =
            Generator { rng, cells, counters: Vec::new(), cursors, names: 0, is_shared: false, most: [300; 2] };
        let (start, end) = if marked { ("#pragma scop\n", "#pragma endscop\n") } else { ("", "") };
        let mut body = format!("{start}{}", generator.nest());
        match generator.rng.u8(..12) {
            0 => body += &(generator.assignment() + ";\n"),
            1 => body += &generator.nest(),
            2 => body += &format!("{end}observe(t + s);\n{start}{}", generator.nest()),
            _ => {}
        }
        body += end;
        for (position, result) in RESULTS.split(", ").enumerate().filter(|_| generator.rng.u8(..4) == 0) {
            body += &format!("  results[{position}] = {result};\n");
        }
        let function = format!(
            "void kernel{seed}(int n, int m, int slack, double a[{restrict}][ROW], double v[{restrict} n + 4][m + 4],
    double *{restrict} flat, double *{restrict} row, struct grid *{restrict} g, double **table) {{
{LOCALS}{body}  observe(best), observe(where), observe(total), observe(bits);\n}}\n\n"
        );
        let may_overlap = restrict.is_empty() && !body.contains("omp parallel");
        let [rows, columns] = generator.most;
        (function, format!("{{\"kernel{seed}\", kernel{seed}, {}, {rows}, {columns}}}", u8::from(may_overlap)))
    }

    fn nest(&mut self) -> String {
        match self.rng.u8(..12) {
            0..=2 => self.looped(),
            3..=5 => self.free_loop(),
            6 => self.shared_loop(),
            7 | 8 => self.long_loop(),
            _ => self.carrying_nest(),
        }
    }

    /// Starts a loop whose body can hold any statement.
    fn enter(&mut self, counter: &str, limit: Limit) {
        let is_quadratic = limit == N && self.counters.iter().any(|(_, outer)| *outer == N);
        self.most = [self.most[0].min(if is_quadratic { 70 } else { 300 }), 70];
        self.counters.push((counter.into(), limit));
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
}
