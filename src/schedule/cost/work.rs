//! The arithmetic of one statement instance, and how long a loop's iterations wait for each other.

use indexmap::IndexMap;

use crate::Target;
use crate::arith::{BinaryOp, Math, Type};
use crate::dataflow::Dataflow;
use crate::scop::{AccessId, Expr, ReferenceId, Scop, Statement, StatementId, Step};

/// How often an operation or a loop under a condition on data is taken to run. It is low, so that the input is not overrated.
pub(super) const TAKEN: f64 = 0.3;
/// What an operation under a mask costs, with the selects around it, as a multiple of a plain one.
const MASKED: f64 = 1.6;
/// The vector instructions that compilers put together to multiply 64-bit integers.
const WIDE_PRODUCT: f64 = 8.0;
/// How often the processor is taken to guess such a choice as that of a bisection wrongly.
const MISSED: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default)]
struct Operations {
    plain: f64,
    /// Floating-point divisions and square roots, in those of doubles.
    divisions: f64,
    /// Library calls and integer divisions, which have no vector form, in calls.
    calls: f64,
    /// Those of the plain operations that multiply 64-bit integers.
    wide_products: f64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Work {
    /// What always runs, and what runs under a condition inside the statement.
    operations: [Operations; 2],
    is_guarded: bool,
    /// Whether vector code passes by a costly branch that few lanes take.
    skips: bool,
    /// The sizes of the narrowest and the widest values.
    pub bytes: [u64; 2],
    pub has_root: bool,
}

impl Work {
    pub(super) fn of(scop: &Scop, statement: &Statement) -> Work {
        let sizes = || {
            statement.pieces().map(|piece| scop[piece.array].element).filter(|&ty| ty != Type::Bool).map(Type::bytes)
        };
        let bytes = [sizes().min().unwrap_or(4), sizes().max().unwrap_or(4).max(4)];
        let mut work = Work { bytes, is_guarded: statement.guard().is_some(), ..Work::default() };
        work.skips = statement.has_costly_branch();
        match statement.body.as_ref().map(|body| &body.steps[..]) {
            None => work.operations[0].plain = 2.0,
            Some([Step::If(_, steps, _)]) if work.is_guarded => work.steps(steps, false),
            Some(steps) => work.steps(steps, false),
        }
        work
    }

    fn steps(&mut self, steps: &[Step<AccessId>], is_conditional: bool) {
        for step in steps {
            step.operands().into_iter().for_each(|operand| self.expr(operand, is_conditional));
            if let Step::If(_, then, otherwise) = step {
                self.operations[usize::from(is_conditional)].plain += 1.0;
                [then, otherwise].into_iter().for_each(|steps| self.steps(steps, true));
            }
        }
    }

    fn expr(&mut self, expr: &Expr<AccessId>, is_conditional: bool) {
        let (count, ty) = (&mut self.operations[usize::from(is_conditional)], expr.ty());
        match expr {
            Expr::Call(Math::MUL_ADD, _) => count.plain += 2.0,
            Expr::Call(Math::SQRT, _) => {
                count.divisions += ty.bytes() as f64 / 8.0;
                self.has_root = true;
            }
            Expr::Call(function, _) if function.is_extremum() => count.plain += 3.0,
            Expr::Call(function, _) if !function.is_instruction() => count.calls += 1.0,
            Expr::Binary(BinaryOp::Div, ..) if ty.is_float() => count.divisions += ty.bytes() as f64 / 8.0,
            Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) if divisor.as_constant().is_none() => {
                count.calls += 0.3
            }
            Expr::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => count.plain += 4.0,
            Expr::Binary(..) | Expr::Unary(..) | Expr::Select(_) | Expr::Call(..) => count.plain += 1.0,
            Expr::Convert(_, operand) if operand.ty().is_float() || ty.is_float() => count.plain += 1.0,
            _ => {}
        }
        let is_shift = |factor: &&Expr<AccessId>| {
            factor.as_constant().and_then(|it| it.as_integer()).is_some_and(|it| it.count_ones() == 1)
        };
        let is_product = matches!(expr, Expr::Binary(BinaryOp::Mul, ..)) && !expr.operands().iter().any(is_shift);
        if is_product && !ty.is_float() && ty.bytes() == 8 {
            count.wide_products += 1.0;
        }
        if ty.is_float() {
            self.bytes[1] = self.bytes[1].max(ty.bytes());
        }
        for (position, operand) in expr.operands().into_iter().enumerate() {
            self.expr(operand, is_conditional || (position > 0 && matches!(expr, Expr::Select(_))));
        }
    }

    pub(super) fn has_calls(&self) -> bool {
        self.operations.iter().any(|count| count.calls > 0.0)
    }

    pub(super) fn instructions(&self) -> f64 {
        self.operations.iter().map(|count| count.plain + count.divisions).sum()
    }

    /// The cycles of one instance in scalar code: of the divider, and of all else.
    pub(super) fn scalar(&self, target: &Target) -> [f64; 2] {
        let total = |part: fn(&Operations) -> f64| part(&self.operations[0]) + TAKEN * part(&self.operations[1]);
        let other = total(|it| it.plain) * target.operation[0] + total(|it| it.calls) * target.call;
        [total(|it| it.divisions) * target.division[0], other]
    }

    /// The same in one of so many lanes, which run both sides of each condition unless it `is_uniform`.
    pub(super) fn vector(&self, target: &Target, lanes: f64, is_uniform: bool) -> [f64; 2] {
        let [always, conditional] = &self.operations;
        let (share, masked) = if is_uniform { (TAKEN, TAKEN) } else { (1.0, MASKED) };
        let plain = always.plain * if self.is_guarded { MASKED } else { 1.0 }
            + conditional.plain * if self.skips { TAKEN } else { masked };
        let narrowing = (target.lanes(self.bytes[1]) as f64 / lanes).max(1.0);
        let wide = (always.wide_products + conditional.wide_products) * WIDE_PRODUCT;
        [
            (always.divisions + share * conditional.divisions) * target.division[1] * narrowing,
            (plain / lanes + wide / lanes.min(target.lanes(8) as f64)) * target.operation[1],
        ]
    }
}

/// The cycles that each iteration of the loop at `depth` waits for the one before, if it holds only `statements`.
/// It is found by timing three iterations as if the processor could do any number of things at once.
pub(super) fn recurrence(
    scop: &Scop,
    flow: &Dataflow,
    target: &Target,
    statements: &[StatementId],
    depth: usize,
) -> f64 {
    let (mut written, mut ends) = (IndexMap::<ReferenceId, f64>::new(), Vec::new());
    for _ in 0..3 {
        let previous = written.clone();
        for &id in statements {
            let references = flow.nesting.statement(id).references;
            let mut timer = Timer { target, cells: IndexMap::new(), locals: IndexMap::new() };
            for read in references.iter() {
                let edges = flow.edges_into(read).filter(|edge| edge.shared > depth || edge.is_carried_at(depth));
                let ready = edges.filter_map(|edge| match (edge.carried, edge.shared == depth) {
                    (true, false) => None,
                    (carried, _) => if carried { &previous } else { &written }.get(&edge.source).copied(),
                });
                timer.cells.insert(flow.nesting.references[read].access, ready.fold(0.0, f64::max));
            }
            scop.statements[id].body.iter().for_each(|body| timer.steps(&body.steps, 0.0));
            for write in references.iter().filter(|&write| flow.nesting.writes(write)) {
                written.insert(write, timer.cells[&flow.nesting.references[write].access]);
            }
        }
        ends.push(written.values().copied().collect::<Vec<_>>());
    }
    ends[2].iter().zip(&ends[1]).map(|(later, earlier)| later - earlier).fold(0.0, f64::max)
}

/// When each value of one instance is ready. A branch is taken to be predicted, unless both its sides
/// store, as in a bisection.
struct Timer<'a> {
    target: &'a Target,
    /// By access.
    cells: IndexMap<usize, f64>,
    locals: IndexMap<usize, f64>,
}

impl Timer<'_> {
    /// `decided` is when it is known that `steps` run.
    fn steps(&mut self, steps: &[Step<AccessId>], decided: f64) {
        for step in steps {
            match step {
                Step::Assign(local, value) => _ = self.locals.insert(*local, self.ready(value)),
                Step::Store(place, value) => _ = self.cells.insert(place.target.0, self.ready(value).max(decided)),
                Step::If(condition, then, otherwise) => {
                    let stores = |steps: &[Step<AccessId>]| steps.iter().any(|step| matches!(step, Step::Store(..)));
                    let is_choice = stores(then) && stores(otherwise);
                    let decided = if is_choice {
                        decided.max(self.ready(condition) + MISSED * self.target.misprediction)
                    } else {
                        decided
                    };
                    [then, otherwise].into_iter().for_each(|steps| self.steps(steps, decided));
                }
                Step::While(..) => {}
            }
        }
    }

    fn ready(&self, expr: &Expr<AccessId>) -> f64 {
        let [integer, float, division] = self.target.latency;
        let operands = expr.operands().into_iter().map(|operand| self.ready(operand)).fold(0.0, f64::max);
        match expr {
            Expr::Local(local, _) => self.locals.get(local).copied().unwrap_or(0.0),
            Expr::Load(place, _) if place.subscripts.is_empty() => {
                self.cells.get(&place.target.0).copied().unwrap_or(0.0)
            }
            Expr::Load(..) => operands + self.target.forwarding,
            Expr::Call(function, _) if !function.is_instruction() && !function.is_extremum() => {
                operands + 2.0 * self.target.call
            }
            Expr::Call(Math::SQRT, _) => operands + division,
            Expr::Binary(BinaryOp::Div, _, divisor) if divisor.ty().is_float() => operands + division,
            Expr::Call(..) | Expr::Binary(..) if expr.ty().is_float() => operands + float,
            Expr::Binary(BinaryOp::Mul, ..) => operands + float,
            Expr::Binary(..) | Expr::Select(_) => operands + integer,
            _ => operands,
        }
    }
}
