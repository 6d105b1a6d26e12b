//! OpenMP directives, as far as the model needs to know them (OpenMP 5.2, chapters 5 and 10 to 15).

use super::pragma::Pragma;

/// What a directive makes of the statement that follows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Construct {
    /// `simd` and `unroll`: one thread runs the loop, and may do so in order.
    Lanes,
    /// `parallel for`: a new team shares the iterations.
    ParallelLoop,
    /// `for`: the present team shares the iterations.
    TeamLoop,
    /// `parallel`: each thread of a new team runs the statement.
    Team,
    /// `single`, `critical` and their like: some threads run the statement.
    Part,
    /// `barrier` and its like, which have no statement.
    Standalone,
    /// Anything else.
    #[default]
    Unknown,
}

/// The first words of each directive, longest first.
const CONSTRUCTS: &[(&str, Construct)] = &[
    ("omp parallel for simd", Construct::ParallelLoop),
    ("omp parallel for", Construct::ParallelLoop),
    ("omp parallel", Construct::Team),
    ("omp for", Construct::TeamLoop),
    ("omp simd", Construct::Lanes),
    ("omp unroll", Construct::Lanes),
    ("omp single", Construct::Part),
    ("omp master", Construct::Part),
    ("omp masked", Construct::Part),
    ("omp critical", Construct::Part),
    ("omp barrier", Construct::Standalone),
    ("omp flush", Construct::Standalone),
    ("omp taskwait", Construct::Standalone),
    ("omp taskyield", Construct::Standalone),
];

/// The clauses that new code obeys whatever the order in which it runs the iterations.
const HARMLESS_CLAUSES: &[&str] =
    &["shared", "schedule", "nowait", "safelen", "simdlen", "aligned", "nontemporal", "order", "partial", "full"];
/// The clauses that say which threads run, which new code for the whole loop would not obey.
const TEAM_CLAUSES: &[&str] = &["if", "num_threads", "proc_bind", "copyin", "copyprivate", "filter", "hint"];

/// A pragma of OpenMP with its clauses.
#[derive(Clone, Debug, Default)]
pub struct Directive {
    pub construct: Construct,
    /// Whether it lets the compiler run iterations in vector lanes.
    pub is_simd: bool,
    pub private: Vec<String>,
    pub first_private: Vec<String>,
    pub last_private: Vec<String>,
    /// Each variable with its operator.
    pub reductions: Vec<(String, String)>,
    /// How many nested loops it applies to.
    pub depth: usize,
    /// The tokens inside `schedule(…)`.
    pub schedule: Vec<String>,
    /// One of its clauses on the choice of threads.
    pub team_clause: Option<String>,
}

/// Whether a pragma is an OpenMP or OpenACC directive without which the code may mean something else. A plain `simd` or
/// `unroll` is only a hint.
pub fn is_binding(pragma: &Pragma) -> bool {
    let is_hint = |directive: Directive| {
        directive.construct == Construct::Lanes && directive.private.is_empty() && directive.reductions.is_empty()
    };
    pragma.is_parallel() && !is_hint(Directive::of(pragma))
}

impl Construct {
    /// The construct of a pragma, if it is one of OpenMP or OpenACC.
    pub fn of(pragma: &Pragma) -> Option<Construct> {
        pragma.is_parallel().then(|| Directive::of(pragma).construct)
    }

    /// Whether the directive must stay directly before its loop.
    pub fn is_loop(self) -> bool {
        matches!(self, Construct::Lanes | Construct::ParallelLoop | Construct::TeamLoop)
    }
}

impl Directive {
    pub fn of(pragma: &Pragma) -> Directive {
        let (phrase, construct) =
            CONSTRUCTS.iter().copied().find(|known| pragma.is(known.0)).unwrap_or(("omp", Construct::Unknown));
        let mut directive =
            Directive { construct, is_simd: phrase.ends_with("simd"), depth: 1, ..Directive::default() };
        let mut rest = pragma.words.get(phrase.split(' ').count()..).unwrap_or_default();
        // `critical` and `flush` take a list of their own.
        rest = &rest[group(rest)..];
        while let Some((name, after)) = rest.split_first() {
            let length = group(after);
            if directive.clause(name, after.get(1..length.saturating_sub(1)).unwrap_or_default()).is_none() {
                directive.construct = Construct::Unknown;
            }
            rest = &after[length..];
        }
        directive
    }

    /// Adds a clause; `None` if it is not understood.
    fn clause(&mut self, name: &str, arguments: &[String]) -> Option<()> {
        match name {
            "private" => self.private.extend(names(arguments)?),
            "firstprivate" => self.first_private.extend(names(arguments)?),
            "lastprivate" => self.last_private.extend(names(arguments)?),
            "reduction" => {
                let colon = arguments.iter().position(|token| token == ":")?;
                let operator = arguments[..colon].concat();
                self.reductions
                    .extend(names(&arguments[colon + 1..])?.into_iter().map(|name| (name, operator.clone())));
            }
            "collapse" => self.depth = arguments.concat().parse().ok().filter(|&depth| depth > 0)?,
            "schedule" => self.schedule = arguments.to_vec(),
            "default" => ["shared", "none"].contains(&arguments.concat().as_str()).then_some(())?,
            _ if TEAM_CLAUSES.contains(&name) => self.team_clause = Some(name.to_owned()),
            _ => (name == "," || HARMLESS_CLAUSES.contains(&name)).then_some(())?,
        }
        Some(())
    }

    /// Whether a clause gives each thread its own copy of a variable.
    pub fn owns(&self, name: &str) -> bool {
        let reduced = self.reductions.iter().map(|reduction| &reduction.0);
        self.private.iter().chain(&self.first_private).chain(&self.last_private).chain(reduced).any(|own| own == name)
    }

    /// Whether the program knows which iterations follow each other in one thread.
    pub fn has_chunk_size(&self) -> bool {
        self.schedule.iter().any(|token| token == ",")
    }

    /// Whether each thread gets one block of iterations, and the same in every loop of that length.
    pub fn is_static(&self) -> bool {
        self.schedule.is_empty() || self.schedule == ["static"]
    }
}

/// The length of the parentheses that `tokens` start with, or 0.
fn group(tokens: &[String]) -> usize {
    if tokens.first().is_none_or(|first| first != "(") {
        return 0;
    }
    let mut depth = 0;
    let closes = |token: &String| {
        depth += i32::from(token == "(") - i32::from(token == ")");
        depth <= 0
    };
    tokens.iter().position(closes).map_or(tokens.len(), |last| last + 1)
}

/// The names in a list that holds nothing else.
fn names(list: &[String]) -> Option<Vec<String>> {
    list.split(|token| token == ",").map(|item| if let [name] = item { Some(name.clone()) } else { None }).collect()
}
