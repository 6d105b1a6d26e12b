//! Loops that end when a flag is false.
//!
//! If lanes have sunk into such a loop, each has a flag of its own. The vector loop runs while enough of them are
//! active, and the few that are then left finish one by one. So neither a branch that is rarely taken, nor one iteration
//! that takes long, costs the work of all lanes:
//!
//! ```text
//! active = the sum of flag[lane]; next = first;
//! for (k = first; k < end && active > few; k++) { for lanes { body }; active = the sum of flag[lane]; next = k + 1; }
//! if (active > 0) for lanes { for (k = next; k < end && flag[lane]; k++) body }
//! ```

use super::index::{Sum, inside, loop_parameter};
use super::program::number;
use super::tree::{Generator, Level};
use super::{Loop, Mode, Node, Value};
use crate::arith::{BinaryOp, Type};
use crate::isl::{AstNode, Dim, Error, Result, syntax};
use crate::scop::tree::{self, Guard, Span};
use crate::scop::{ArrayId, Expr, LoopId, Place, Role};

/// An extra loop over lanes numbers its counter with its depth plus this offset, so that no other loop has that number.
const EXTRA_COUNTERS: usize = 1 << 16;

fn load(target: ArrayId, ty: Type) -> Value {
    Expr::Load(Place { target, subscripts: Vec::new() }, ty)
}

impl Generator<'_, '_> {
    /// Completes `looped`, whose body `iteration` generates.
    pub(super) fn while_loop(
        &mut self,
        mut looped: Loop,
        guard: Guard,
        level: &Level,
        iteration: &mut dyn FnMut(&mut Self) -> Result<Vec<Node>>,
    ) -> Result<Vec<Node>> {
        let strip = self.sunk_strip(level, guard);
        let lane = self.state.one_lane.map_or(EXTRA_COUNTERS + level.depth, |(_, lane)| lane);
        let flag = self.flag(guard, level, strip.map(|(_, depth)| (depth, lane)))?;
        let lanes = match strip.filter(|_| self.state.one_lane.is_none()) {
            Some((source, depth)) => self.lanes(guard, level, depth)?.map(|bounds| Some((source, bounds))),
            None => Some(None),
        };
        let (Some(flag), Some(lanes)) = (flag, lanes) else {
            if guard.is_exit {
                return Err(Error::Invalid("a loop that ends on its data would not know when to end".into()));
            }
            looped.body = iteration(self)?;
            return Ok(vec![looped.into()]);
        };
        let Some((source, (bounds, runs))) = lanes else {
            (looped.condition, looped.body) = (Some(flag), iteration(self)?);
            return Ok(vec![looped.into()]);
        };

        let (outer, mut cell) = (self.state, None);
        flag.visit(&mut |expr| cell = if let Expr::Load(place, _) = expr { Some((place.target, expr)) } else { cell });
        let (flags, cell) = cell.expect("a flag is a load");
        // A copy among the statements would move the cells of all lanes.
        let is_sparse = guard.sparse > 0
            && level.looped.statements().iter().all(|&id| self.scop.statements[id].role == Role::Source);
        self.state.one_lane = Some((source, lane));
        let alone = is_sparse.then(|| iteration(self)).transpose()?;
        self.state = outer;
        self.state.some_lane = Some(flags);
        let together = iteration(self)?;
        self.state = outer;

        let over_lanes = |mode, body: Node| Node::from(Loop::new(lane, "lane", bounds.clone(), mode, vec![body]));
        let ty = if cell.ty() == Type::Bool { Type::I32 } else { cell.ty() };
        // The cell itself can be added, unless it is only one of several cases.
        let one = if flag.any(|part| matches!(part, Expr::Select(_))) { &flag } else { cell };
        let active = self.variable("active", ty, None);
        let more_than = |few: i64| load(active, ty).binary(BinaryOp::Gt, Expr::integer(ty, few.into()));
        let add = Node::store(active, Vec::new(), load(active, ty).binary(BinaryOp::Add, one.clone().convert(ty)));
        let count = vec![Node::store(active, Vec::new(), Expr::integer(ty, 0)), over_lanes(Mode::Sum, add)];
        let (mut before, mut after) = ([vec![Node::Declare(active, 1)], count.clone()].concat(), Vec::new());
        looped.body = [together, if guard.is_exit { count } else { Vec::new() }].concat();
        looped.condition = Some(more_than(if is_sparse { guard.sparse } else { 0 }));
        if let Some(body) = alone {
            let next = self.variable("next", Type::I64, None);
            before.extend([Node::Declare(next, 1), Node::store(next, Vec::new(), looped.first.clone())]);
            let rest = Loop { first: load(next, Type::I64), condition: Some(flag), body, ..looped.clone() };
            looped.body.push(Node::store(
                next,
                Vec::new(),
                Expr::Iterator(looped.counter).binary(BinaryOp::Add, number(looped.step)),
            ));
            after.push(Node::If(more_than(0), vec![over_lanes(Mode::Serial, rest.into())], Vec::new()));
        }
        Ok(Node::branch(runs, [before, vec![looped.into()], after].concat(), Vec::new()))
    }

    /// The source and the depth of the loop over a strip that has sunk between a guarded loop and its guard.
    fn sunk_strip(&self, level: &Level, guard: Guard) -> Option<(LoopId, usize)> {
        let is_it = |inner: &&tree::Loop| {
            matches!(inner.counter.span, Span::Strip(_))
                && inner.source() < level.looped.source()
                && inner.statements().contains(&guard.statement)
        };
        let strip = tree::loops(&level.looped.body).into_iter().find(is_it)?;
        let around = &self.nesting.statement(guard.statement).loops;
        Some((strip.source(), around.iter().position(|&id| self.nesting.loops[id].dim == strip.dim)?))
    }

    /// The load of the flag, if it is the same cell throughout the loop. `lane` is the depth of the loop over the strip,
    /// and the counter to stand for it.
    fn flag(&mut self, guard: Guard, level: &Level, lane: Option<(usize, usize)>) -> Result<Option<Value>> {
        let inner = level.depth..self.nesting.statement(guard.statement).loops.len();
        for depth in inner.clone() {
            let counter = lane.filter(|lane| lane.0 == depth).map_or(depth, |lane| lane.1);
            self.parts.translator.bind(&loop_parameter(depth), Sum::atom(Expr::Iterator(counter), f64::from(u16::MAX)));
        }
        let flag = self.step(|| {
            self.prepared[&guard.statement].flag(self.parts.translator, &self.parts.program.arrays, level.known)
        })?;
        Ok(flag.filter(|flag| inner.clone().all(|depth| !flag.mentions(depth))))
    }

    /// Returns the range of the lanes that have work in the loop, and the test that there is such a lane. Returns
    /// `None` unless those lanes are consecutive.
    fn lanes(&mut self, guard: Guard, level: &Level, lane: usize) -> Result<Option<([Value; 2], Value)>> {
        let iterations = self.nesting.statement(guard.statement).iterations.truncate(lane + 1);
        let lanes = inside(&iterations.project_out(Dim::Out, level.depth, lane - level.depth), level.depth).coalesce();
        let known = level.known.intersect(&lanes.params());
        let ast = self.step(|| syntax::scan(&[lanes.intersect_params(&known)], &known))?;
        let translator = &self.parts.translator;
        let (first, end) = match &ast[..] {
            [AstNode::For { first, end, step: 1, body }] if matches!(body[..], [AstNode::Visit { .. }]) => {
                (translator.sum(first, 1)?, translator.sum(end, 1)?)
            }
            [AstNode::Visit { value, .. }] => {
                (translator.sum(value, 1)?, translator.sum(value, 1)?.plus(1, &Sum::constant(1)))
            }
            _ => return Ok(None),
        };
        let runs = translator.test(&lanes.params(), level.known)?.unwrap_or(Expr::Constant(true.into()));
        Ok(Some(([translator.value(&first), translator.value(&end)], runs)))
    }
}
