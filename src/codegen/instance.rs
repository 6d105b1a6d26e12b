//! One statement at one point of the loop tree.

use super::index::{Sum, Translator, inside, loop_parameter};
use super::{Node, Value};
use crate::arith::{BinaryOp, Type};
use crate::isl::{Dim, Map, MultiAff, Result, Set};
use crate::scop::nesting::StatementInfo;
use crate::scop::{AccessId, ArrayId, Body, Expr, Place, Scop, ScopArrayInfo, Statement, Step};

/// How many earlier accesses a new one is compared with: solving a relation costs far more than a comparison.
const RECENT: usize = 4;

/// A function of the loops on part of their iterations.
#[derive(Clone)]
struct Case {
    /// `None` if it covers all of them.
    when: Option<Set>,
    array: ArrayId,
    values: MultiAff,
}

/// A statement with all its relations as functions of its loops, which are parameters.
pub(super) struct Prepared<'a> {
    /// The iterations in which it runs.
    pub runs: Set,
    statement: &'a Statement,
    /// For each access, its subscripts that do not depend on data.
    accesses: Vec<Vec<Case>>,
    iterators: Vec<Case>,
}

impl<'a> Prepared<'a> {
    /// The statement over the loops of `info`.
    pub(super) fn new(statement: &'a Statement, info: &StatementInfo) -> Result<Prepared<'a>> {
        let depth = info.iterations.dim(Dim::Out);
        let runs = inside(&info.iterations, depth).params();
        let cases = |relation: &Map| -> Result<Vec<Case>> {
            let function = inside(&relation.wrap().flatten(), depth).to_function();
            let mut pieces = function.pieces()?;
            if pieces.len() > 1 {
                pieces = inside(&relation.intersect_domain(&info.iterations).coalesce().wrap().flatten(), depth)
                    .to_function()
                    .coalesce()
                    .pieces()?;
            }
            let case = |(when, values): (Set, MultiAff)| {
                let always = when.plain_is_universe()? || runs.is_subset(&when)?;
                Ok(Case { when: (!always).then_some(when), array: ArrayId(0), values })
            };
            pieces.into_iter().map(case).collect()
        };
        let (mut accesses, mut recent) = (Vec::new(), Vec::<(Map, Vec<Case>)>::new());
        for access in &statement.accesses {
            let mut all = Vec::new();
            for piece in &access.pieces {
                let fixed = access.fixed(piece).without_tuple(Dim::Out);
                let known =
                    recent.iter().rev().take(RECENT).find(|(other, _)| other.plain_is_equal(&fixed) == Ok(true));
                let cases = known.map_or_else(|| cases(&info.on_iterations(&fixed)), |(_, cases)| Ok(cases.clone()))?;
                all.extend(cases.iter().map(|case| Case { array: piece.array, ..case.clone() }));
                recent.push((fixed, cases));
            }
            accesses.push(all);
        }
        Ok(Prepared { iterators: cases(&info.iteration.reverse())?, runs, statement, accesses })
    }

    /// The sets of iterations on whose edges its code changes.
    pub(super) fn conditions(&self) -> impl Iterator<Item = Set> {
        let cases = self.accesses.iter().flatten().chain(&self.iterators).filter_map(|case| case.when.as_ref());
        std::iter::once(self.runs.clone()).chain(cases.map(|when| when.intersect(&self.runs)))
    }

    /// The load of its [guard](Statement::guard), if that is of one array wherever it runs.
    pub(super) fn flag(&self, translator: &Translator, arrays: &[ScopArrayInfo], known: &Set) -> Result<Option<Value>> {
        let Some(target) = self.statement.guard().filter(|guard| self.accesses[guard.0].len() == 1) else {
            return Ok(None);
        };
        let binder = Binder { prepared: self, translator, arrays, known: known.intersect(&self.runs) };
        let flag = binder.expr(&Expr::Load(Place { target, subscripts: Vec::new() }, Type::Bool))?;
        Ok(flag.depends_on_data().then_some(flag))
    }

    /// Its code where `known` holds, unless it does not run there. `arrays` say how cells are stored.
    pub(super) fn code(&self, translator: &Translator, arrays: &[ScopArrayInfo], known: &Set) -> Result<Option<Node>> {
        let Some(body) = &self.statement.body else { return Ok(None) };
        let guard = translator.test(&self.runs, known)?;
        let known = if guard.is_some() { known.intersect(&self.runs) } else { known.clone() };
        if guard.is_some() && known.is_empty()? {
            return Ok(None);
        }
        let steps = Binder { prepared: self, translator, arrays, known }.steps(&body.steps)?;
        if steps.is_empty() {
            return Ok(None);
        }
        let instance = Node::Instance(Body { locals: body.locals.clone(), steps });
        Ok(Some(match guard {
            Some(guard) => Node::If(guard, vec![instance], Vec::new()),
            None => instance,
        }))
    }
}

/// A statement's body with all subscripts written out in its own iterators, where `facts` hold.
pub(crate) fn explicit_body(scop: &Scop, statement: &Statement, facts: &Set) -> Result<Option<Body<ArrayId>>> {
    let Some(body) = &statement.body else { return Ok(None) };
    let prepared = Prepared::new(statement, &StatementInfo::of_iterators(statement))?;
    let mut translator = Translator::new(&scop.parameters);
    for position in 0..statement.domain.dim(Dim::Out) {
        translator.bind(&loop_parameter(position), Sum::atom(Expr::Iterator(position), 0.0));
    }
    let binder = Binder {
        prepared: &prepared,
        translator: &translator,
        arrays: &scop.arrays,
        known: facts.intersect(&prepared.runs),
    };
    let steps = if binder.known.is_empty()? { Vec::new() } else { binder.steps(&body.steps)? };
    Ok(Some(Body { locals: body.locals.clone(), steps }))
}

struct Binder<'a> {
    prepared: &'a Prepared<'a>,
    translator: &'a Translator,
    arrays: &'a [ScopArrayInfo],
    known: Set,
}

/// A case that can occur, the test that picks it from those that are left, and what is known then.
type Choice<'a> = (Option<Value>, &'a Case, Set);

impl Binder<'_> {
    fn choices<'c>(&self, cases: &'c [Case]) -> Result<Vec<Choice<'c>>> {
        let (mut left, mut choices) = (self.known.clone(), Vec::new());
        for case in cases {
            let Some(when) = &case.when else { return Ok(vec![(None, case, self.known.clone())]) };
            let here = left.intersect(when);
            if here.is_empty()? {
                continue;
            }
            let test = self.translator.test(when, &left)?;
            let last = test.is_none();
            choices.push((test, case, here));
            if last {
                break;
            }
            left = left.subtract(when).coalesce();
        }
        Ok(choices)
    }

    /// The chosen case's value. Where there is no case the value is never used.
    fn choose(&self, cases: &[Case], ty: Type, value: impl Fn(&Case, &Set) -> Result<Value>) -> Result<Value> {
        let mut chosen = None;
        for (test, case, known) in self.choices(cases)?.into_iter().rev() {
            let value = value(case, &known)?;
            chosen = Some(match test.zip(chosen) {
                Some((test, otherwise)) => test.select(value, otherwise),
                None => value,
            });
        }
        Ok(chosen.unwrap_or(Expr::integer(ty, 0)))
    }

    fn place(&self, access: AccessId, dynamic: &[Value], case: &Case, known: &Set) -> Result<Place<ArrayId>> {
        let fixed = (0..case.values.dim(Dim::Out)).map(|dim| self.translator.affine(&case.values.at(dim), known));
        let mut subscripts = fixed.collect::<Result<Vec<_>>>()?;
        for (&dim, subscript) in self.prepared.statement.accesses[access.0].dynamic.iter().zip(dynamic) {
            subscripts.insert(dim, subscript.clone().convert(Type::I64));
        }
        Ok(Place { target: case.array, subscripts })
    }

    fn expr(&self, expr: &Expr<AccessId>) -> Result<Value> {
        if let Expr::Iterator(position) = expr {
            let value = |case: &Case, known: &Set| self.translator.affine(&case.values.at(*position), known);
            return self.choose(&self.prepared.iterators, Type::I64, value);
        }
        let bound = expr.rebuild(
            |operand| self.expr(operand),
            |&access, dynamic, ty| {
                let load = |case: &Case, known: &Set| {
                    let stored = self.arrays[case.array.0].element;
                    let cell = Expr::Load(self.place(access, &dynamic, case, known)?, stored);
                    // A widened flag is 0 or 1, and vectors have an instruction for `>` where they have none for `!=`.
                    Ok(if stored == ty { cell } else { cell.binary(BinaryOp::Gt, Expr::integer(stored, 0)) })
                };
                self.choose(&self.prepared.accesses[access.0], ty, load)
            },
        )?;
        Ok(fold(bound))
    }

    fn steps(&self, steps: &[Step<AccessId>]) -> Result<Vec<Step<ArrayId>>> {
        let mut bound = Vec::new();
        for step in steps {
            match step {
                Step::Assign(local, value) => bound.push(Step::Assign(*local, self.expr(value)?)),
                Step::If(condition, then, otherwise) => match self.expr(condition)? {
                    Expr::Constant(holds) => {
                        bound.extend(self.steps(if holds.is_true() { then } else { otherwise })?)
                    }
                    condition => {
                        let (then, otherwise) = (self.steps(then)?, self.steps(otherwise)?);
                        bound
                            .extend((then.len() + otherwise.len() > 0).then_some(Step::If(condition, then, otherwise)));
                    }
                },
                Step::While(..) => unreachable!("no statement has one"),
                Step::Store(place, value) => {
                    let value = self.expr(value)?;
                    let dynamic =
                        place.subscripts.iter().map(|subscript| self.expr(subscript)).collect::<Result<Vec<_>>>()?;
                    let mut stores = Vec::new();
                    for (test, case, known) in self.choices(&self.prepared.accesses[place.target.0])?.into_iter().rev()
                    {
                        let target = self.place(place.target, &dynamic, case, &known)?;
                        let idle = matches!(&value, Expr::Load(source, _) if *source == target);
                        let store = if idle {
                            Vec::new()
                        } else {
                            vec![Step::Store(target, value.clone().convert(self.arrays[case.array.0].element))]
                        };
                        stores = match test {
                            Some(_) if store.is_empty() && stores.is_empty() => store,
                            Some(test) => vec![Step::If(test, store, stores)],
                            None => store,
                        };
                    }
                    bound.extend(stores);
                }
            }
        }
        Ok(bound)
    }
}

/// Evaluates what fixed iterators have made constant. Floating-point operations are left to the target.
pub(super) fn fold(value: Value) -> Value {
    match value {
        Expr::Convert(ty, operand) => operand.convert(ty),
        Expr::Binary(op, left, right) => {
            match left.as_constant().zip(right.as_constant()).filter(|_| !left.ty().is_float()) {
                Some((a, b)) => a.binary(op, b).map_or(Expr::Binary(op, left, right), Expr::Constant),
                None if op.is_comparison() && left == right && !left.ty().is_float() => {
                    let zero = crate::arith::Constant::from(false);
                    zero.binary(op, zero).map_or(Expr::Binary(op, left, right), Expr::Constant)
                }
                None => Expr::Binary(op, left, right),
            }
        }
        Expr::Select(operands) => match (operands[0].as_constant(), *operands) {
            (Some(holds), [_, then, otherwise]) => {
                if holds.is_true() {
                    then
                } else {
                    otherwise
                }
            }
            (None, [condition, then, otherwise]) => condition.select(then, otherwise),
        },
        value => value,
    }
}
