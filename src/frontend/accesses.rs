//! The accesses that follow from a body whose subscripts are written out.
//!
//! Take `if (i > 0) A[i] = 0; if (B[i] > 0) C[K[i]] = 1;` in a statement `S[i]`. The first condition is affine, so its
//! store is the certain write `S[i] -> A[i] : i > 0`. The second depends on data, as does the subscript, so its store is
//! the may-write `S[i] -> C[k]` for every `k` in bounds.

use crate::arith::{BinaryOp, Type, UnaryOp};
use crate::isl::{Aff, Dim, Id, Map, PwAff, Result, Set};
use crate::scop::{Access, AccessId, AccessKind, ArrayId, Body, Expr, Local, Place, ScopArrayInfo, Step};

/// Parameters up to this magnitude are ordinary, so the context must not rule them out to avoid an overflow.
const ORDINARY_PARAMETER: i128 = 1 << 20;

/// A body whose loads and stores refer to accesses, and those accesses.
pub(super) struct Derived {
    pub body: Body<AccessId>,
    pub accesses: Vec<Access>,
    /// The parameter values for which an inner subscript leaves its row or an `int` overflows.
    pub excluded: Set,
}

/// Unless `exact` is set, every condition counts as one that depends on data, which is less precise but still safe.
pub(super) fn derive(mut body: Body<ArrayId>, domain: &Set, arrays: &[ScopArrayInfo], exact: bool) -> Result<Derived> {
    sink_common_stores(&mut body.steps, &mut body.locals);
    let excluded = Set::empty(&domain.space().params());
    let mut collector =
        Collector { domain, arrays, exact, locals: vec![None; body.locals.len()], accesses: Vec::new(), excluded };
    let everywhere = PathCondition { instances: Set::universe(&domain.space()), certain: true };
    let steps = collector.steps(&body.steps, &everywhere)?;
    Ok(Derived {
        body: Body { locals: body.locals, steps },
        accesses: collector.accesses,
        excluded: collector.excluded,
    })
}

/// Where both branches end by storing to one cell, stores once after them, so that the write is certain.
fn sink_common_stores(steps: &mut Vec<Step<ArrayId>>, locals: &mut Vec<Local>) {
    for position in (0..steps.len()).rev() {
        let Step::If(_, then, otherwise) = &mut steps[position] else { continue };
        sink_common_stores(then, locals);
        sink_common_stores(otherwise, locals);
        if let (Some(Step::Store(place, first)), Some(Step::Store(other, second))) = (then.last(), otherwise.last())
            && place == other
        {
            let (local, ty) = (locals.len(), first.ty());
            let store = Step::Store(place.clone(), Expr::Local(local, ty));
            let values = [first.clone(), second.clone()];
            for (branch, value) in [then, otherwise].into_iter().zip(values) {
                branch.pop();
                branch.push(Step::Assign(local, value));
            }
            locals.push(Local { name: "chosen".into(), ty });
            steps.insert(position + 1, store);
        }
    }
}

/// The instances that may get to some point of the body, and whether they all do.
#[derive(Clone)]
struct PathCondition {
    instances: Set,
    certain: bool,
}

impl PathCondition {
    fn and(&self, other: &PathCondition) -> PathCondition {
        PathCondition {
            instances: self.instances.intersect(&other.instances).coalesce(),
            certain: self.certain && other.certain,
        }
    }

    fn or(&self, other: &PathCondition) -> PathCondition {
        PathCondition {
            instances: self.instances.union(&other.instances).coalesce(),
            certain: self.certain && other.certain,
        }
    }
}

struct Collector<'a> {
    domain: &'a Set,
    arrays: &'a [ScopArrayInfo],
    exact: bool,
    /// The value of each local, while it is affine.
    locals: Vec<Option<PwAff>>,
    accesses: Vec<Access>,
    excluded: Set,
}

impl Collector<'_> {
    fn steps(&mut self, steps: &[Step<ArrayId>], path: &PathCondition) -> Result<Vec<Step<AccessId>>> {
        steps.iter().map(|step| self.step(step, path)).collect()
    }

    fn step(&mut self, step: &Step<ArrayId>, path: &PathCondition) -> Result<Step<AccessId>> {
        Ok(match step {
            Step::Assign(local, value) => {
                let always = path.certain && path.instances.plain_is_universe()?;
                let assigned = self.expr(value, path)?;
                self.locals[*local] = if always { self.affine(value)? } else { None };
                Step::Assign(*local, assigned)
            }
            Step::Store(place, value) => {
                let value = self.expr(value, path)?;
                Step::Store(self.place(place, AccessKind::Write, path)?, value)
            }
            Step::While(..) => unreachable!("the body of a statement holds no loop"),
            Step::If(condition, then, otherwise) => {
                let (test, [holds, fails]) = (self.expr(condition, path)?, self.outcomes(condition)?);
                Step::If(test, self.steps(then, &path.and(&holds))?, self.steps(otherwise, &path.and(&fails))?)
            }
        })
    }

    fn expr(&mut self, expr: &Expr<ArrayId>, path: &PathCondition) -> Result<Expr<AccessId>> {
        match expr {
            Expr::Load(place, ty) => Ok(Expr::Load(self.place(place, AccessKind::Read, path)?, *ty)),
            Expr::Select(operands) => {
                let (test, [holds, fails]) = (self.expr(&operands[0], path)?, self.outcomes(&operands[0])?);
                Ok(test
                    .select(self.expr(&operands[1], &path.and(&holds))?, self.expr(&operands[2], &path.and(&fails))?))
            }
            _ => expr.rebuild(|operand| self.expr(operand, path), |_, _, _| unreachable!("loads are matched above")),
        }
    }

    fn place(&mut self, place: &Place<ArrayId>, kind: AccessKind, path: &PathCondition) -> Result<Place<AccessId>> {
        let (array, space) = (&self.arrays[place.target.0], self.domain.space());
        let (mut relation, mut dynamic, mut subscripts) = (Map::from_domain(&path.instances), Vec::new(), Vec::new());
        for (dim, subscript) in place.subscripts.iter().enumerate() {
            relation = match self.affine(subscript)? {
                Some(value) => relation.flat_range_product(&value.to_map()),
                None => {
                    dynamic.push(dim);
                    subscripts.push(self.expr(subscript, path)?);
                    relation.add_dims(Dim::Out, 1)
                }
            };
        }
        // An access whose condition or subscript depends on data is assumed to be in bounds.
        let bounded = (0..array.rank()).filter(|dim| !path.certain || dynamic.contains(dim));
        let relation =
            relation.with_tuple(Dim::Out, &Id::new(&array.name)).intersect_range(&array.cells(&space, bounded));
        if array.rank() > 1 {
            let outside_row =
                relation.intersect_domain(self.domain).subtract_range(&array.cells(&space, 1..array.rank()));
            self.excluded = self.excluded.union(&outside_row.params()).coalesce();
        }
        let sure = kind == AccessKind::Read || (path.certain && dynamic.is_empty());
        let kind = if sure { kind } else { AccessKind::MayWrite };
        self.accesses.push(Access { dynamic, ..Access::new(kind, place.target, relation.coalesce()) });
        Ok(Place { target: AccessId(self.accesses.len() - 1), subscripts })
    }

    /// Where a `Bool` may hold, and where it may fail.
    fn outcomes(&mut self, condition: &Expr<ArrayId>) -> Result<[PathCondition; 2]> {
        let all = Set::universe(&self.domain.space());
        let holds = match condition {
            _ if !self.exact => None,
            Expr::Constant(constant) => Some(if constant.is_true() { all.clone() } else { all.complement() }),
            Expr::Unary(UnaryOp::Not, operand) => return self.outcomes(operand).map(|[holds, fails]| [fails, holds]),
            Expr::Select(operands) => {
                let [yes, no] = self.outcomes(&operands[0])?;
                let (then, otherwise) = (self.outcomes(&operands[1])?, self.outcomes(&operands[2])?);
                return Ok([0, 1].map(|outcome| yes.and(&then[outcome]).or(&no.and(&otherwise[outcome]))));
            }
            Expr::Convert(_, operand) => self.affine(operand)?.map(|value| value.non_zero_set()),
            Expr::Binary(op, left, right) => self.affine(left)?.zip(self.affine(right)?).and_then(|(a, b)| match op {
                BinaryOp::Eq => Some(a.eq_set(&b)),
                BinaryOp::Ne => Some(a.ne_set(&b)),
                BinaryOp::Lt => Some(a.lt_set(&b)),
                BinaryOp::Le => Some(a.le_set(&b)),
                BinaryOp::Gt => Some(b.lt_set(&a)),
                BinaryOp::Ge => Some(b.le_set(&a)),
                _ => None,
            }),
            _ => None,
        };
        let certain = holds.is_some();
        Ok(holds
            .map_or([all.clone(), all], |holds| [holds.clone(), holds.complement()])
            .map(|instances| PathCondition { instances, certain }))
    }

    /// The value as a function of the instance, if it is one that isl can hold.
    fn affine(&mut self, expr: &Expr<ArrayId>) -> Result<Option<PwAff>> {
        let (space, ty) = (self.domain.space(), expr.ty());
        if !ty.is_integer() {
            return Ok(None);
        }
        let value = match expr {
            Expr::Constant(constant) => {
                return Ok(constant.as_integer().map(|value| Aff::constant(&space, value).to_piecewise()));
            }
            Expr::Iterator(position) => Some(Aff::variable(&space, *position).to_piecewise()),
            Expr::Input(name, _) => {
                let id = Id::new(name);
                Some(Aff::parameter(&space.add_param(&id), &id).to_piecewise())
            }
            Expr::Local(local, _) => return Ok(self.locals[*local].clone()),
            Expr::Unary(UnaryOp::Neg, operand) => self.affine(operand)?.map(|value| value.neg()),
            Expr::Convert(_, operand) => self.affine(operand)?,
            Expr::Select(operands) => {
                let [holds, fails] = self.outcomes(&operands[0])?;
                let values = self.affine(&operands[1])?.zip(self.affine(&operands[2])?).filter(|_| holds.certain);
                values
                    .map(|(a, b)| a.intersect_domain(&holds.instances).union_add(&b.intersect_domain(&fails.instances)))
            }
            Expr::Binary(op, left, right) => match (self.affine(left)?, self.affine(right)?) {
                (Some(a), Some(b)) => match (op, a.as_constant()?, b.as_constant()?) {
                    (BinaryOp::Add, ..) => Some(a.add(&b)),
                    (BinaryOp::Sub, ..) => Some(a.sub(&b)),
                    (BinaryOp::Min, ..) => Some(a.min(&b)),
                    (BinaryOp::Max, ..) => Some(a.max(&b)),
                    (BinaryOp::Mul, Some(factor), _) => Some(b.scale(factor.into())),
                    (BinaryOp::Mul, _, Some(factor)) => Some(a.scale(factor.into())),
                    (BinaryOp::Div, _, Some(1..)) => Some(a.truncating_div(&b)),
                    (BinaryOp::Rem, _, Some(1..)) => Some(a.truncating_rem(&b)),
                    (BinaryOp::FloorDiv, _, Some(divisor @ 1..)) => Some(a.scale_down(divisor.into()).floor()),
                    _ => None,
                },
                _ => None,
            },
            _ => None,
        };
        let Some(value) = value.filter(|value| value.piece_count() > 0) else { return Ok(None) };
        if ty == Type::I64 {
            return Ok(Some(value));
        }
        let (least, greatest) = ty.range();
        let fits = value.add_constant(-least).nonneg_set().intersect(&value.neg().add_constant(greatest).nonneg_set());
        let wrapping = self.domain.subtract(&fits).params();
        // An `int` that overflows only for huge parameters is worth a guard.
        let small = (0..wrapping.dim(Dim::Param)).fold(wrapping.clone(), |set, at| {
            set.lower_bound(Dim::Param, at, -ORDINARY_PARAMETER).upper_bound(Dim::Param, at, ORDINARY_PARAMETER)
        });
        if !small.is_empty()? {
            return Ok(None);
        }
        self.excluded = self.excluded.union(&wrapping).coalesce();
        Ok(Some(value))
    }
}
