//! What a loop of lanes needs around it to become vector code.

use super::frame::iterations;
use super::program::{accessed, number};
use super::tree::{Generator, Level};
use super::{Loop, Mode, Node, predicate};
use crate::arith::{BinaryOp, Math, Type};
use crate::scop::tree::{self, Span};
use crate::scop::{ArrayId, Body, Expr, Local, LoopKind, Place, Step};

/// A costly branch runs as vector code if at least one lane in this many takes it.
const DENSE: i64 = 12;

/// The array in which the lanes of a strip note the square root of a negative number, and their number.
pub(super) type RootNotes = (ArrayId, i64);

impl Generator<'_, '_> {
    /// The loop as one of lanes, if it has a vector form. A serial loop that is alone in it moves outside.
    pub(super) fn in_lanes(&mut self, mut looped: Loop, is_strip: bool) -> Vec<Node> {
        if let [Node::For(inner)] = &mut looped.body[..]
            && matches!(inner.mode, Mode::Serial)
            && inner.condition.is_none()
            && !(inner.first.mentions(looped.counter) || inner.end.mentions(looped.counter))
        {
            let body = std::mem::take(&mut inner.body);
            let outer = Loop::clone(inner);
            return vec![Loop { body: self.in_lanes(Loop { body, ..looped }, is_strip), ..outer }.into()];
        }
        let negative_roots = self.state.negative_roots.filter(|_| is_strip);
        let has_form = predicate::has_vector_form(&looped, negative_roots.is_some() || !self.parts.program.sets_errno);
        let vector = has_form.then(|| self.vectorized(looped.clone(), negative_roots));
        // What holds at the start of an iteration of a guarded loop may not hold once the flags have been stored.
        self.state.some_lane.take_if(|flag| accessed(&looped.body).get(flag).is_some_and(|usage| usage.stores));
        let Some(vector) = vector else { return vec![looped.into()] };
        let is_declaration = |node: &&Node| matches!(node, Node::Declare(..));
        match &looped.body.iter().filter(|node| !is_declaration(node)).collect::<Vec<_>>()[..] {
            [Node::Instance(body)] => match body.costly_branch() {
                Some(branch) => self.unless_sparse(&looped, body, branch, vector),
                None => vec![vector.into()],
            },
            _ => vec![vector.into()],
        }
    }

    fn vectorized(&self, mut looped: Loop, negative_roots: Option<ArrayId>) -> Loop {
        let arrays = &self.parts.program.arrays;
        predicate::convert(
            &mut looped,
            &predicate::Surroundings { arrays, some_lane: self.state.some_lane, negative_roots },
        );
        Loop {
            mode: Mode::Lanes(self.scop.estimate.as_ref().map(|it| predicate::width(&looped, &it.target))),
            ..looped
        }
    }

    /// Counts the lanes that take the costly branch of `body`, and runs `vector` only if they are many. With few, the
    /// `plain` loop does no more than the original.
    fn unless_sparse(
        &mut self,
        plain: &Loop,
        body: &Body<ArrayId>,
        (position, taken): (usize, super::Value),
        vector: Loop,
    ) -> Vec<Node> {
        let target = self.variable("taking", Type::I32, None);
        let count = Expr::Load(Place { target, subscripts: Vec::new() }, Type::I32);
        let add = Step::Store(
            Place { target, subscripts: Vec::new() },
            count.clone().binary(BinaryOp::Add, taken.convert(Type::I32)),
        );
        let counting = Body { locals: body.locals.clone(), steps: [&body.steps[..position], &[add]].concat() };
        let counting = Loop { mode: Mode::Sum, body: vec![Node::Instance(counting)], ..plain.clone() };
        let is_dense = count
            .clone()
            .convert(Type::I64)
            .binary(BinaryOp::Mul, number(DENSE))
            .binary(BinaryOp::Gt, iterations(plain));
        let is_all = position + 1 == body.steps.len()
            && matches!(&body.steps[position], Step::If(_, _, otherwise) if otherwise.is_empty());
        let sparse = Node::branch(
            if is_all { count.convert(Type::Bool) } else { Expr::Constant(true.into()) },
            vec![plain.clone().into()],
            Vec::new(),
        );
        let start = [Node::Declare(target, 1), Node::store(target, Vec::new(), Expr::integer(Type::I32, 0))];
        start.into_iter().chain([counting.into(), Node::If(is_dense, vec![vector.into()], sparse)]).collect()
    }

    /// The notes of a loop over strips, if it has a square root that must set `errno`.
    pub(super) fn roots_of_strip(&mut self, level: &Level) -> Option<RootNotes> {
        let (Span::Strips(width), true) =
            (level.looped.counter.span, self.parts.program.sets_errno && self.defers_errno)
        else {
            return None;
        };
        let mut bytes = None;
        for body in level.looped.statements().iter().flat_map(|&id| &self.scop.statements[id].body) {
            body.visit_exprs(&mut |expr| {
                let is_root = matches!(expr, Expr::Call(function, _) if function.name() == "sqrt");
                bytes = bytes.max(is_root.then(|| expr.ty().bytes()));
            });
        }
        let is_own = |inner: &&tree::Loop| inner.kind == LoopKind::Lanes && inner.counter.span == Span::Strip(width);
        tree::loops(&level.looped.body).into_iter().find(is_own)?;
        Some((self.variable("negative_root", if bytes? == 8 { Type::I64 } else { Type::I32 }, Some(width)), width))
    }

    /// `nodes` between code that clears the notes and code that sets `errno` if a lane has made one. `counter` is free.
    pub(super) fn reporting_roots(&mut self, nodes: Vec<Node>, notes: Option<RootNotes>, counter: usize) -> Vec<Node> {
        let Some((notes, width)) = notes.filter(|notes| accessed(&nodes).contains_key(&notes.0)) else { return nodes };
        let ty = self.parts.program.arrays[notes.0].element;
        let lanes = |mode, body| Node::from(Loop::new(counter, "lane", [number(0), number(width)], mode, vec![body]));
        let (lane, total) = (vec![Expr::Iterator(counter)], self.variable("negative_roots", ty, None));
        let (zero, sum) = (Expr::integer(ty, 0), Expr::Load(Place { target: total, subscripts: Vec::new() }, ty));
        let add = sum.clone().binary(BinaryOp::Add, Expr::Load(Place { target: notes, subscripts: lane.clone() }, ty));
        let negative = zero.clone().binary(BinaryOp::Sub, sum.clone()).convert(Type::F64);
        let root = Math::named("sqrt").map(|(sqrt, _)| Step::Assign(0, Expr::Call(sqrt, vec![negative])));
        let report = Body { locals: vec![Local { name: "error".into(), ty: Type::F64 }], steps: Vec::from_iter(root) };
        let before =
            vec![Node::Declare(notes, width as u64), lanes(Mode::Lanes(None), Node::store(notes, lane, zero.clone()))];
        let after = vec![
            Node::Declare(total, 1),
            Node::store(total, Vec::new(), zero),
            lanes(Mode::Sum, Node::store(total, Vec::new(), add)),
            Node::If(sum.convert(Type::Bool), vec![Node::Instance(report)], Vec::new()),
        ];
        [before, nodes, after].concat()
    }
}
