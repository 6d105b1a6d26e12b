//! A region under construction. Arrays grow to hold every subscript, so that all accesses are in bounds.

use fastrand::Rng;

/// The coefficients of `N`, `M` and 1.
pub type Linear = [i64; 3];

/// A data-dependent subscript is less than this.
pub const BINS: i64 = 3;

fn text(terms: impl IntoIterator<Item = (i64, &'static str)>) -> String {
    let term = |(factor, name): (i64, &str)| {
        let sign = if factor < 0 { '-' } else { '+' };
        match (factor.abs(), name) {
            (0, _) => None,
            (factor, "") => Some(format!("{sign} {factor}")),
            (1, name) => Some(format!("{sign} {name}")),
            (factor, name) => Some(format!("{sign} {factor}*{name}")),
        }
    };
    let sum = terms.into_iter().filter_map(term).collect::<Vec<_>>().join(" ");
    if sum.is_empty() { "0".into() } else { sum.trim_start_matches("+ ").into() }
}

fn terms(linear: Linear) -> impl Iterator<Item = (i64, &'static str)> {
    linear.into_iter().zip(["N", "M", ""])
}

#[derive(Clone)]
pub struct Loop {
    pub name: &'static str,
    /// No value is less.
    pub least: i64,
    /// No value is greater.
    pub greatest: Linear,
    pub constraint: String,
    /// The schedule dimension.
    pub time: String,
}

impl Loop {
    /// From `least` to `greatest`.
    pub fn over(name: &'static str, least: i64, greatest: Linear) -> Loop {
        let constraint = format!("{least} <= {name} <= {}", text(terms(greatest)));
        Loop { name, least, greatest, constraint, time: name.into() }
    }

    pub fn and(self, constraint: &str) -> Loop {
        Loop { constraint: format!("{} and {constraint}", self.constraint), ..self }
    }

    pub fn reversed(self, reverse: bool) -> Loop {
        Loop { time: if reverse { format!("-{}", self.name) } else { self.time }, ..self }
    }
}

#[derive(Clone)]
pub enum Subscript {
    /// Its text, and a bound on it.
    Affine(String, Linear),
    /// Taken from a cell of an unsigned array.
    Dynamic(Cell),
}

impl Subscript {
    /// A weighted sum of counters, shifted so that it is never negative, plus `offset`.
    pub fn sum(counters: &[(i64, &Loop)], offset: i64) -> Subscript {
        let (mut shift, mut greatest) = ([0, 0, offset], [0, 0, offset]);
        for &(factor, counter) in counters {
            let least = [0, 0, counter.least.min(0)];
            for k in 0..3 {
                shift[k] -= factor * if factor < 0 { counter.greatest[k] } else { least[k] };
                greatest[k] += factor.abs() * (counter.greatest[k] - least[k]);
            }
        }
        Subscript::Affine(text(counters.iter().map(|(f, counter)| (*f, counter.name)).chain(terms(shift))), greatest)
    }

    pub fn at(counter: &Loop, offset: i64) -> Subscript {
        Subscript::sum(&[(1, counter)], offset)
    }

    /// `position` is never negative.
    pub fn fixed(position: Linear) -> Subscript {
        Subscript::Affine(text(terms(position)), position)
    }
}

/// An array, by its position, and subscripts.
#[derive(Clone)]
pub struct Cell(pub usize, pub Vec<Subscript>);

/// `if (condition) target = f(sources);`
#[derive(Clone)]
pub struct Assignment {
    pub condition: Option<Cell>,
    pub target: Cell,
    pub sources: Vec<Cell>,
}

pub fn assign(target: Cell, sources: Vec<Cell>) -> Assignment {
    Assignment { condition: None, target, sources }
}

struct Array {
    name: String,
    kind: &'static str,
    element: &'static str,
    live: bool,
    extents: Vec<Linear>,
}

pub struct Draft {
    pub rng: Rng,
    pub loops: Vec<Loop>,
    /// Whether statements have accesses, and no bodies.
    bare: bool,
    arrays: Vec<Array>,
    /// The position in the region, and in each open loop.
    positions: Vec<usize>,
    statements: Vec<String>,
}

impl Draft {
    pub fn new(seed: u64, bare: bool) -> Draft {
        let rng = Rng::with_seed(seed);
        Draft { rng, loops: Vec::new(), bare, arrays: Vec::new(), positions: vec![0], statements: Vec::new() }
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn array(&mut self, stem: &str, element: &'static str, rank: usize, live: bool) -> usize {
        let name = format!("{stem}{}", self.arrays.len());
        let kind = match (rank, live) {
            (0, true) => self.pick(&["Value", "Value", "ExitPHI", "Array"]),
            (0, false) => self.pick(&["Value", "Value", "PHI", "Array"]),
            _ => "Array",
        };
        self.arrays.push(Array { name, kind, element, live, extents: vec![[0, 0, 1]; rank] });
        self.arrays.len() - 1
    }

    pub fn rank(&self, array: usize) -> usize {
        self.arrays[array].extents.len()
    }

    pub fn inside(&mut self, looped: &Loop, body: impl FnOnce(&mut Draft)) {
        self.loops.push(looped.clone());
        self.positions.push(0);
        body(self);
        self.loops.pop();
        self.positions.pop();
        *self.positions.last_mut().unwrap() += 1;
    }

    pub fn set(&mut self, target: Cell, sources: Vec<Cell>) {
        self.statement(None, &[assign(target, sources)]);
    }

    /// Adds a statement to the open loops, for the iterations that satisfy `guard`.
    pub fn statement(&mut self, guard: Option<String>, assignments: &[Assignment]) {
        let counters: Vec<_> = self.loops.iter().map(|looped| looped.name).collect();
        let instance = format!("S{}[{}]", self.statements.len(), counters.join(", "));
        let constraints: Vec<_> = self.loops.iter().map(|looped| looped.constraint.clone()).chain(guard).collect();
        let mut time = vec![self.positions[0].to_string()];
        time.extend(self.loops.iter().zip(&self.positions[1..]).map(|(looped, at)| format!("{}, {at}", looped.time)));
        let parts = assignments.iter();
        let work = match self.bare {
            true => format!("accesses: [{}]", parts.flat_map(|a| self.accesses(&instance, a)).collect::<String>()),
            false => {
                format!("body: \"{}\"", parts.enumerate().map(|(k, a)| self.code(k, a)).collect::<Vec<_>>().join(" "))
            }
        };
        let (constraints, time) = (constraints.join(" and "), time.join(", "));
        self.statements.push(format!(
            "(domain: \"{{ {instance} : {constraints} }}\", schedule: \"{{ {instance} -> [{time}] }}\", {work})"
        ));
        *self.positions.last_mut().unwrap() += 1;
    }

    /// Grows the array to hold the cell.
    fn reserve(&mut self, Cell(array, subscripts): &Cell) {
        for (extent, subscript) in self.arrays[*array].extents.iter_mut().zip(subscripts) {
            let [n, m, c] = if let Subscript::Affine(_, greatest) = subscript { *greatest } else { [0, 0, BINS - 1] };
            *extent = [extent[0].max(n), extent[1].max(m), extent[2].max(c + 1)];
        }
    }

    fn accesses(&mut self, instance: &str, Assignment { condition, target, sources }: &Assignment) -> Vec<String> {
        let certain =
            condition.is_none() && target.1.iter().all(|subscript| matches!(subscript, Subscript::Affine(..)));
        let reads = condition.iter().chain(sources).map(|cell| ("Read", cell));
        let access = |(kind, cell): (&str, &Cell)| {
            self.reserve(cell);
            let subscript = |(dim, subscript): (usize, &Subscript)| match subscript {
                Subscript::Affine(text, _) => (text.clone(), "true".to_owned()),
                Subscript::Dynamic(_) => (format!("o{dim}"), format!("0 <= o{dim} < {BINS}")),
            };
            let (subscripts, ranges): (Vec<_>, Vec<_>) = cell.1.iter().enumerate().map(subscript).unzip();
            let (name, subscripts, ranges) = (&self.arrays[cell.0].name, subscripts.join(", "), ranges.join(" and "));
            format!("{kind}(\"{{ {instance} -> {name}[{subscripts}] : {ranges} }}\"), ")
        };
        reads.chain([(if certain { "Write" } else { "MayWrite" }, target)]).map(access).collect()
    }

    fn is_float(&self, cell: &Cell) -> bool {
        self.arrays[cell.0].element.starts_with('F')
    }

    fn lvalue(&mut self, cell: &Cell) -> String {
        self.reserve(cell);
        let name = self.arrays[cell.0].name.clone();
        cell.1.iter().fold(name, |text, subscript| match subscript {
            Subscript::Affine(affine, _) => format!("{text}[{affine}]"),
            Subscript::Dynamic(key) => format!("{text}[{} % {BINS}]", self.lvalue(key)),
        })
    }

    /// A test that goes either way on seeded data.
    fn test(&mut self, cell: &Cell) -> String {
        format!("{} {}", self.lvalue(cell), if self.is_float(cell) { "> 0.25" } else { "& 2" })
    }

    /// C that is defined for all data: floats stay small, and integers are unsigned while they are computed with.
    fn code(&mut self, number: usize, Assignment { condition, target, sources }: &Assignment) -> String {
        let (is_float, lvalue) = (self.is_float(target), self.lvalue(target));
        let mut terms = Vec::new();
        for source in sources {
            let (value, weight) = (self.lvalue(source), self.rng.u32(1..8));
            terms.push(match (is_float, self.is_float(source), self.rng.u32(..12)) {
                (true, true, 0) => format!("0.25 * fabs({value})"),
                (true, true, 1) => format!("0.5 / (1 + {value} * {value})"),
                (true, true, _) => format!("0.{} * {value}", 20 + 3 * weight),
                (true, false, _) => format!("0.125 * ({value} & 7)"),
                (false, true, _) => format!("({value} > 0.25 ? {weight}u : 9u)"),
                (false, false, _) => format!("{}u * (unsigned){value}", 2 * weight + 1),
            });
        }
        let counter = self.rng.choice(&self.loops).map_or("M", |looped| looped.name);
        terms.push(match (is_float, self.one_in(3)) {
            (true, true) => format!("0.01 * {counter}"),
            (true, false) => format!("0.{}", self.rng.u32(1..10)),
            (false, true) => format!("(unsigned){counter}"),
            (false, false) => format!("{}u", self.rng.u32(..100)),
        });
        let value = terms.join(self.pick(&[" + ", " - "]));
        let element = |cell: &Cell| self.arrays[cell.0].element;
        let may_copy = sources.len() == 1 && element(&sources[0]) == element(target);
        let store = match self.rng.u32(..10) {
            0..4 if may_copy => format!("{lvalue} = {};", self.lvalue(&sources[0])),
            4 => {
                let ty = if is_float { "double" } else { "unsigned" };
                format!("{ty} v{number} = {value}; {lvalue} = v{number};")
            }
            5 if !sources.is_empty() => format!("{lvalue} = ({}) ? {value} : 1;", self.test(&sources[0])),
            _ => format!("{lvalue} = {value};"),
        };
        match condition {
            Some(cell) if self.one_in(4) => format!("if ({}) {{ {store} }} else {lvalue} = 2;", self.test(cell)),
            Some(cell) => format!("if ({}) {{ {store} }}", self.test(cell)),
            None => store,
        }
    }

    /// The region in RON.
    pub fn finish(mut self, name: &str) -> String {
        let context = self.pick(&["N >= 0 and M >= 0", "N >= 0 and M >= 0", "N >= 1 and M >= 1", "0 <= M <= N", ""]);
        let array = |Array { name, kind, element, live, extents }: &Array| {
            let sizes: Vec<_> = extents.iter().map(|&extent| text(terms(extent))).collect();
            format!("(name: \"{name}\", kind: {kind}, element: {element}, sizes: {sizes:?}, live_out: {live})")
        };
        let list = |items: Vec<String>| items.iter().map(|item| format!("        {item},\n")).collect::<String>();
        let (arrays, statements) = (list(self.arrays.iter().map(array).collect()), list(self.statements));
        format!(
            "Scop(\n    name: \"{name}\",\n    parameters: [\"N\", \"M\"],\n    context: \"{{ : {context} }}\",\n    \
             arrays: [\n{arrays}    ],\n    statements: [\n{statements}    ],\n)\n"
        )
    }
}
