//! What a loop of lanes needs around it to become vector code.

use super::frame::iterations;
use super::instance::fold;
use super::program::{Value, accessed, number, stores};
use super::recount::{self, Cut, holds_in_some_lane};
use super::tree::{Generator, Level};
use super::{Loop, Mode, Node, predicate, unswitch, vectors};
use crate::arith::{BinaryOp, Math, Type};
use crate::scop::branch::CostlyBranch;
use crate::scop::tree::{self, Span};
use crate::scop::{ArrayId, Body, Expr, Local, LoopKind, Place, Step, Storage};

/// A costly branch runs as vector code if at least one lane in this many takes it.
const DENSE: i64 = 12;
/// The most further copies of a loop that conditions outside it may lead to.
const MAX_COPIES: usize = 7;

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
        self.recounted(looped, is_strip)
    }

    /// The same, cut where it pays to know that some lane has a flag.
    fn recounted(&mut self, looped: Loop, is_strip: bool) -> Vec<Node> {
        if looped.body.iter().all(|node| matches!(node, Node::Declare(..))) {
            return Vec::new();
        }
        let cut = is_strip.then(|| recount::cut(&looped, &self.parts.program.arrays, self.state.some_lane)).flatten();
        let Some(Cut { head, flag: (flags, test), tails: [busy, idle] }) = cut else {
            return self.unswitched(looped, is_strip, &mut { MAX_COPIES });
        };
        let head = self.recounted(head, is_strip);
        let (counting, count) = self.count_lanes(&looped, Vec::new(), vec![(Vec::new(), test)]);
        self.state.some_lane = Some(flags);
        let busy = self.recounted(busy, is_strip);
        self.state.some_lane = None;
        let idle = self.recounted(idle, is_strip);
        [head, counting, vec![Node::If(count.convert(Type::Bool), busy, idle)]].concat()
    }

    /// Code that counts how many of these tests hold in all lanes together, and the count. Each test follows some
    /// assignments to `locals`.
    fn count_lanes(
        &mut self,
        looped: &Loop,
        locals: Vec<Local>,
        tests: Vec<(Vec<Step<ArrayId>>, Value)>,
    ) -> (Vec<Node>, Value) {
        let target = self.variable("taking", Type::I32, None);
        let place = Place { target, subscripts: Vec::new() };
        let count = Expr::Load(place.clone(), Type::I32);
        let add =
            |test: Value| Step::Store(place.clone(), count.clone().binary(BinaryOp::Add, test.convert(Type::I32)));
        let steps = tests.into_iter().flat_map(|(before, test)| before.into_iter().chain([add(test)])).collect();
        let counting = Loop { mode: Mode::Sum, body: vec![Node::Instance(Body { locals, steps })], ..looped.clone() };
        let zero = Node::store(target, Vec::new(), Expr::integer(Type::I32, 0));
        (vec![Node::Declare(target, 1), zero, counting.into()], count)
    }

    /// The same with the conditions that all lanes share outside, as far as `room` for further copies allows.
    fn unswitched(&mut self, looped: Loop, is_strip: bool, room: &mut usize) -> Vec<Node> {
        let some_lane = self.state.some_lane;
        let Some((condition, sides)) = (*room > 0).then(|| unswitch::split(&looped, some_lane)).flatten() else {
            return self.masked(looped, is_strip);
        };
        *room -= 1;
        let [then, otherwise] = sides.map(|side| {
            self.state.some_lane = some_lane;
            self.unswitched(side, is_strip, room)
        });
        self.state.some_lane.take_if(|flag| stores(&looped.body, *flag));
        let runs = fold(looped.first.binary(BinaryOp::Lt, looped.end));
        Node::branch(runs, Node::branch(condition, then, otherwise), Vec::new())
    }

    /// The same with all its conditions as masks.
    fn masked(&mut self, looped: Loop, is_strip: bool) -> Vec<Node> {
        let negative_roots = self.state.negative_roots.filter(|_| is_strip);
        let has_form = vectors::has_vector_form(&looped, negative_roots.is_some() || !self.parts.program.sets_errno);
        let mut costly = looped.body.iter().enumerate().filter(|(_, node)| !matches!(node, Node::Declare(..)));
        let costly = match (costly.next(), costly.next()) {
            (Some((position, Node::Instance(body))), None) => {
                let is_slow = |place: &Place<ArrayId>| {
                    is_strip && self.parts.program.arrays[place.target.0].storage == Storage::Program
                };
                // A loop that ends on its data has counted its lanes already.
                let is_counted = |condition: &Value| holds_in_some_lane(condition, self.state.some_lane);
                let pays = |branch: &CostlyBranch<ArrayId>| {
                    branch.is_heavy && !is_counted(&branch.tests[0].1) || branch.updates.iter().any(is_slow)
                };
                body.costly_branch().filter(pays).map(|it| (position, body, it))
            }
            _ => None,
        };
        let nodes = match costly {
            _ if !has_form => vec![looped.clone().into()],
            Some((position, body, branch)) => self.unless_sparse(&looped, (position, body), branch, negative_roots),
            None => vec![self.vectorized(looped.clone(), negative_roots, &[]).into()],
        };
        // What holds at the start of an iteration of a guarded loop may not hold once the flags have been stored.
        self.state.some_lane.take_if(|flag| stores(&looped.body, *flag));
        nodes
    }

    fn vectorized(&self, mut looped: Loop, negative_roots: Option<ArrayId>, updates: &[Place<ArrayId>]) -> Loop {
        let arrays = &self.parts.program.arrays;
        predicate::convert(
            &mut looped,
            &predicate::Surroundings {
                arrays,
                some_lane: self.state.some_lane,
                negative_roots,
                updates,
                overwritten: &self.overwritten,
            },
        );
        Loop { mode: Mode::Lanes(self.scop.estimate.as_ref().map(|it| vectors::width(&looped, &it.target))), ..looped }
    }

    /// Counts the lanes that take the costly branch of the one instance in `plain`, which stands at this position. With
    /// many the whole loop runs as vectors, and with none all but the branch. With few, `plain` does no more than the
    /// original.
    fn unless_sparse(
        &mut self,
        plain: &Loop,
        (instance, body): (usize, &Body<ArrayId>),
        CostlyBranch { tests, cheap: cheap_steps, updates, is_heavy }: CostlyBranch<ArrayId>,
        negative_roots: Option<ArrayId>,
    ) -> Vec<Node> {
        let (counting, count) = self.count_lanes(plain, body.locals.clone(), tests);

        let (mut cheap, steps) = (plain.clone(), cheap_steps);
        let is_idle = steps.iter().all(|step| matches!(step, Step::Assign(..)));
        cheap.body[instance] = Node::Instance(Body { locals: body.locals.clone(), steps });
        let cheap = Vec::from_iter((!is_idle).then(|| self.vectorized(cheap, negative_roots, &[]).into()));
        let sparse = if is_heavy {
            vec![Node::If(count.clone().convert(Type::Bool), vec![plain.clone().into()], cheap)]
        } else {
            cheap
        };
        let dense = self.vectorized(plain.clone(), negative_roots, &updates);
        let is_dense = count
            .convert(Type::I64)
            .binary(BinaryOp::Mul, number(DENSE))
            .binary(BinaryOp::Gt, if is_heavy { iterations(plain) } else { number(0) });
        [counting, vec![Node::If(is_dense, vec![dense.into()], sparse)]].concat()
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
                let is_root = matches!(expr, Expr::Call(Math::SQRT, _));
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
        let root = Step::Assign(0, Expr::Call(Math::SQRT, vec![negative]));
        let report = Body { locals: vec![Local { name: "error".into(), ty: Type::F64 }], steps: vec![root] };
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
