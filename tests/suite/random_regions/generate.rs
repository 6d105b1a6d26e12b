//! Seeded regions in RON, over the parameters `N` and `M`.

use super::draft::{Assignment, BINS, Cell, Draft, Loop, Subscript, assign};

/// What a region looks like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Any loops and any accesses, with bodies.
    Tangled,
    /// An outer loop that reuses scalars and rows around inner loops, with bodies.
    Reusing,
    /// Either of these, with accesses alone.
    Bare,
}

pub fn name(family: Family, seed: u64) -> String {
    format!("{family:?}_{seed}").to_lowercase()
}

pub fn region(family: Family, seed: u64) -> String {
    let mut draft = Draft::new(3 * seed + family as u64, family == Family::Bare);
    match family {
        Family::Reusing => Reusing::build(&mut draft),
        Family::Bare if draft.one_in(3) => Reusing::build(&mut draft),
        _ => Tangled::build(&mut draft),
    }
    draft.finish(&name(family, seed))
}

const ELEMENTS: [&str; 10] = ["F64", "F64", "F64", "F64", "F32", "U32", "U32", "I64", "U8", "I16"];

struct Tangled {
    arrays: Vec<usize>,
    /// The array that data-dependent subscripts come from, if there are any.
    keys: Option<usize>,
    has_conditions: bool,
    statements_left: usize,
}

impl Tangled {
    fn build(draft: &mut Draft) {
        let element = draft.pick(&ELEMENTS);
        let mut arrays = Vec::new();
        for position in 0..draft.rng.usize(2..5) {
            let element = if draft.one_in(4) { draft.pick(&ELEMENTS) } else { element };
            let (rank, live) =
                if position == 0 { (1, true) } else { (draft.pick(&[0, 0, 0, 1, 1, 2]), draft.rng.bool()) };
            arrays.push(draft.array("a", element, rank, live));
        }
        let keys = draft.one_in(4).then(|| draft.array("key", "U32", 1, true));
        let (has_conditions, statements_left) = (draft.one_in(3), draft.rng.usize(2..7));
        let mut tangled = Tangled { arrays, keys, has_conditions, statements_left };
        while tangled.statements_left > 0 {
            tangled.item(draft);
        }
    }

    fn item(&mut self, draft: &mut Draft) {
        if draft.rng.usize(..10) >= [8, 5, 2, 0][draft.loops.len()] {
            return self.statement(draft);
        }
        let looped = Self::any_loop(draft);
        draft.inside(&looped, |draft| {
            for _ in 0..draft.rng.usize(1..4) {
                if self.statements_left > 0 {
                    self.item(draft);
                }
            }
        });
    }

    fn any_loop(draft: &mut Draft) -> Loop {
        let name = ["i", "j", "k"][draft.loops.len()];
        let outer = draft.loops.last().map(|outer| outer.name);
        let (least, last) = (draft.pick(&[0, 0, 0, 1, -2]), draft.pick(&[-1, -1, -2, 0]));
        let greatest = draft.pick(&[[1, 0, last], [1, 0, last], [0, 1, last], [0, 1, last], [0, 0, 2]]);
        let looped = Loop::over(name, least, greatest);
        let looped = match (draft.rng.u32(..24), outer) {
            (0..3, Some(outer)) => looped.and(&format!("{name} <= {outer}")),
            (3..5, Some(outer)) => looped.and(&format!("{name} > {outer}")),
            (5, _) => looped.and(&format!("{name} mod 2 = 0")),
            (6, _) => looped.and(&format!("{name} mod 3 = 1")),
            (7, _) if draft.one_in(2) => looped.and(&format!("{name} < {least}")),
            _ => looped,
        };
        match (draft.rng.u32(..10), outer) {
            (0, Some(outer)) => Loop { time: format!("{name} + {outer}"), ..looped },
            (choice, _) => looped.reversed(choice > 7),
        }
    }

    fn statement(&mut self, draft: &mut Draft) {
        self.statements_left -= 1;
        let counter = draft.rng.choice(&draft.loops).map_or("N", |looped| looped.name);
        let condition = draft.pick(&[">= 1", "<= 1", "= 0", "= M - 1", "mod 2 = 1", "< M", "!= 2"]);
        let guard = draft.one_in(5).then(|| format!("{counter} {condition}"));
        let assignments: Vec<_> = (0..draft.pick(&[1, 1, 1, 2]))
            .map(|_| {
                let target = self.cell(draft);
                let mut sources: Vec<_> = (0..draft.pick(&[0, 1, 1, 1, 2])).map(|_| self.cell(draft)).collect();
                sources.extend(draft.one_in(4).then(|| target.clone()));
                let condition = (self.has_conditions && draft.one_in(3)).then(|| self.cell(draft));
                Assignment { condition, target, sources }
            })
            .collect();
        draft.statement(guard, &assignments);
    }

    fn cell(&self, draft: &mut Draft) -> Cell {
        let array = draft.pick(&self.arrays);
        let subscript = |draft: &mut Draft| match self.keys {
            Some(keys) if draft.one_in(4) => Subscript::Dynamic(Cell(keys, vec![Self::affine(draft)])),
            _ => Self::affine(draft),
        };
        Cell(array, (0..draft.rank(array)).map(|_| subscript(draft)).collect())
    }

    fn affine(draft: &mut Draft) -> Subscript {
        let (loops, offset) = (draft.loops.clone(), draft.pick(&[0, 0, 1, 1, 2]));
        let (Some(a), Some(b)) = (draft.rng.choice(&loops), draft.rng.choice(&loops)) else {
            return Subscript::fixed([draft.pick(&[0, 0, 1]), 0, offset]);
        };
        match draft.rng.u32(..16) {
            0 | 1 => Subscript::fixed([0, 0, offset]),
            2 => Subscript::sum(&[(-1, a)], offset),
            3 => Subscript::sum(&[(2, a)], offset),
            4 => Subscript::sum(&[(1, a), (1, b)], offset),
            _ => Subscript::at(a, offset),
        }
    }
}

/// Rows hold the inner loop's values from position 1 on, between two halo cells.
struct Reusing {
    element: &'static str,
    /// The loop that expansion frees.
    outer: Loop,
    inner: Loop,
    /// Inputs indexed by the outer loop, by both loops, and by the inner loop.
    inputs: [usize; 3],
    /// Whether the matrix has the outer loop's subscript last.
    transposed: bool,
    scalars: Vec<usize>,
    rows: Vec<usize>,
    /// The temporaries that this iteration has set.
    ready: Vec<usize>,
}

impl Reusing {
    fn build(draft: &mut Draft) {
        let element = draft.pick(&ELEMENTS);
        let outer = Loop::over("i", draft.pick(&[0, 0, 0, 1, -2]), [1, 0, draft.pick(&[-1, -1, -2])]);
        let outer = match draft.rng.u32(..14) {
            0 => outer.and("i mod 2 = 0"),
            choice => outer.reversed(choice == 1),
        };
        let inner = Loop::over("j", 0, draft.pick(&[[0, 1, -1], [0, 1, -1], [0, 0, 2], [0, 0, 5]]));
        let inputs = [1, 2, 1].map(|rank| draft.array("in", element, rank, true));
        let temporaries = |draft: &mut Draft, stem, rank| {
            let temporary = |draft: &mut Draft| {
                let live = draft.one_in(4);
                draft.array(stem, element, rank, live)
            };
            (0..draft.rng.usize(1..3)).map(|_| temporary(draft)).collect::<Vec<_>>()
        };
        let (scalars, rows) = (temporaries(draft, "s", 0), temporaries(draft, "row", 1));
        let transposed = draft.one_in(4);
        let mut reusing = Reusing { element, outer, inner, inputs, transposed, scalars, rows, ready: Vec::new() };
        if draft.one_in(3) {
            draft.set(Cell(reusing.rows[0], vec![Subscript::fixed([0, 0, 0])]), Vec::new());
        }
        match draft.rng.u32(..6) {
            0 | 1 => {
                let steps = Loop::over("t", 0, draft.pick(&[[0, 0, 2], [0, 1, -1]]));
                draft.inside(&steps, |draft| reusing.step(draft));
            }
            _ => reusing.step(draft),
        }
    }

    /// The outer loop, with what comes before and after it.
    fn step(&mut self, draft: &mut Draft) {
        if draft.one_in(3) {
            let [n, m, c] = self.inner.greatest;
            let halo = draft.pick(&[[0, 0, 0], [n, m, c + 2]]);
            draft.set(Cell(self.rows[0], vec![Subscript::fixed(halo)]), Vec::new());
        }
        let second = draft.one_in(6).then(|| Loop::over("h", 0, draft.pick(&[[0, 0, 1], [0, 1, -1]])));
        let mut results = Vec::new();
        draft.inside(&self.outer.clone(), |draft| match &second {
            Some(second) => draft.inside(second, |draft| results = self.iteration(draft, Some(second))),
            None => results = self.iteration(draft, None),
        });
        if draft.one_in(3) {
            let (last, temporary) = (draft.array("last", self.element, 0, true), draft.pick(&self.ready));
            let subscripts = vec![Subscript::fixed([0, 0, draft.rng.i64(0..3)]); draft.rank(temporary)];
            draft.set(Cell(last, Vec::new()), vec![Cell(temporary, subscripts)]);
        }
        if second.is_none() && draft.one_in(3) {
            let next = Cell(self.inputs[0], vec![Subscript::at(&self.outer, 1)]);
            draft.inside(&self.outer, |draft| draft.set(next, results));
        }
    }

    /// Returns its result.
    fn iteration(&mut self, draft: &mut Draft, second: Option<&Loop>) -> Vec<Cell> {
        for _ in 0..draft.rng.usize(1..4) {
            match draft.rng.u32(..12) {
                0 | 1 => self.scalar(draft),
                2..6 => self.fill(draft),
                6..9 => self.reduce(draft),
                9 | 10 => self.sweep(draft),
                _ => self.count(draft),
            }
        }
        let position: Vec<_> = std::iter::once(&self.outer).chain(second).map(|l| Subscript::at(l, 0)).collect();
        let result = Cell(draft.array("out", self.element, position.len(), true), position.clone());
        let sources = self.sources(draft, None);
        draft.set(result.clone(), sources);
        match draft.rng.u32(..8) {
            0 => {
                let total = Cell(draft.array("total", self.element, 0, true), Vec::new());
                draft.set(total.clone(), vec![total, result.clone()]);
            }
            choice @ 1..5 => {
                let position = [position, vec![Subscript::at(&self.inner, 0)]].concat();
                let fresh = Cell(draft.array("out", self.element, position.len(), true), position);
                let target = if choice == 1 { self.matrix(&self.inner, 0) } else { fresh };
                let sources = self.sources(draft, Some(&self.inner));
                draft.inside(&self.inner, |draft| draft.set(target, sources));
            }
            _ => {}
        }
        vec![result]
    }

    fn matrix(&self, inner: &Loop, offset: i64) -> Cell {
        let mut subscripts = vec![Subscript::at(&self.outer, 0), Subscript::at(inner, offset)];
        subscripts.rotate_left(self.transposed.into());
        Cell(self.inputs[1], subscripts)
    }

    /// The latest temporary and a few other things to read; rarely, a temporary of the iteration before.
    fn sources(&self, draft: &mut Draft, inner: Option<&Loop>) -> Vec<Cell> {
        let along = |draft: &mut Draft| {
            let offset = draft.pick(&[1, 1, 1, 0, 2]);
            inner.map_or(Subscript::fixed([0, 0, offset]), |inner| Subscript::at(inner, offset))
        };
        let temporary = |draft: &mut Draft, array| Cell(array, vec![along(draft); draft.rank(array)]);
        let mut sources = Vec::from_iter(self.ready.last().map(|&array| temporary(draft, array)));
        for _ in 0..draft.rng.usize(usize::from(sources.is_empty())..3) {
            sources.push(match (draft.rng.u32(..40), inner, draft.rng.choice(&self.ready)) {
                (0, ..) => temporary(draft, self.scalars[0]),
                (1..12, _, Some(&array)) => temporary(draft, array),
                (..28, Some(inner), _) => self.matrix(inner, draft.pick(&[0, 0, 0, 1])),
                (..34, Some(inner), _) => Cell(self.inputs[2], vec![Subscript::at(inner, 0)]),
                _ => Cell(self.inputs[0], vec![Subscript::at(&self.outer, draft.rng.i64(0..3))]),
            });
        }
        sources
    }

    fn scalar(&mut self, draft: &mut Draft) {
        let (scalar, sources) = (draft.pick(&self.scalars), self.sources(draft, None));
        draft.set(Cell(scalar, Vec::new()), sources);
        self.ready.push(scalar);
    }

    /// The inner loop, or at times a part of it.
    fn inner_loop(&self, draft: &mut Draft) -> Loop {
        let inner = self.inner.clone().reversed(draft.one_in(4));
        match draft.rng.u32(..20) {
            0 => inner.and("j <= i"),
            1 => inner.and("j >= 1"),
            2 => inner.and("j mod 2 = 0"),
            _ => inner,
        }
    }

    /// Fills a row, perhaps by a recurrence, and perhaps by way of a scalar.
    fn fill(&mut self, draft: &mut Draft) {
        let (row, inner) = (draft.pick(&self.rows), self.inner_loop(draft));
        draft.inside(&inner, |draft| {
            let mut sources = self.sources(draft, Some(&inner));
            if draft.one_in(4) {
                let scalar = Cell(draft.pick(&self.scalars), Vec::new());
                draft.set(scalar.clone(), std::mem::replace(&mut sources, vec![scalar]));
            }
            let previous = if inner.time == "j" { 0 } else { 2 };
            sources.extend(draft.one_in(3).then(|| Cell(row, vec![Subscript::at(&inner, previous)])));
            draft.set(Cell(row, vec![Subscript::at(&inner, 1)]), sources);
        });
        self.ready.push(row);
    }

    /// Sets a scalar, then updates it in a loop, perhaps on a condition.
    fn reduce(&mut self, draft: &mut Draft) {
        let (scalar, inner) = (Cell(draft.pick(&self.scalars), Vec::new()), self.inner_loop(draft));
        let mut sources = self.sources(draft, Some(&inner));
        let condition = draft.one_in(3).then(|| sources[0].clone());
        sources.extend((condition.is_none() || draft.one_in(2)).then(|| scalar.clone()));
        draft.set(scalar.clone(), Vec::new());
        self.ready.push(scalar.0);
        draft.inside(&inner, |draft| draft.statement(None, &[Assignment { condition, ..assign(scalar, sources) }]));
    }

    /// Fills a row, then updates it in place several times.
    fn sweep(&mut self, draft: &mut Draft) {
        self.fill(draft);
        let row = self.ready[self.ready.len() - 1];
        let rounds = Loop::over("k", 0, draft.pick(&[[0, 0, 1], self.inner.greatest]));
        let inner = if draft.one_in(2) { self.inner.clone().and("j >= k") } else { self.inner_loop(draft) };
        let cell = |offset| Cell(row, vec![Subscript::at(&inner, offset)]);
        let sources = vec![cell(1), cell(draft.pick(&[0, 2]))];
        draft.inside(&rounds, |draft| draft.inside(&inner, |draft| draft.set(cell(1), sources)));
    }

    /// Clears a few bins, then updates those that data chooses.
    fn count(&mut self, draft: &mut Draft) {
        let (bins, keys) = (draft.array("bins", self.element, 1, false), draft.array("key", "U32", 2, true));
        let each = Loop::over("j", 0, [0, 0, BINS - 1]);
        draft.inside(&each, |draft| draft.set(Cell(bins, vec![Subscript::at(&each, 0)]), Vec::new()));
        let bin = Cell(bins, vec![Subscript::Dynamic(Cell(keys, self.matrix(&self.inner, 0).1))]);
        let sources = [self.sources(draft, Some(&self.inner)), vec![bin.clone()]].concat();
        draft.inside(&self.inner, |draft| draft.set(bin, sources));
        self.ready.push(bins);
    }
}
