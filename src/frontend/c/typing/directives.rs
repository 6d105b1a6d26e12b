//! Statements under OpenMP directives.
//!
//! A construct is typed as one thread runs it. In
//!
//! ```c
//! #pragma omp parallel for private(t) reduction(+: hits)
//! for (i = 0; i < n; i++) { t = a[i]; hits += t > 0; }
//! ```
//!
//! `i`, `t` and `hits` become new objects. `t` is undefined at the start of each iteration, and the new `hits` starts
//! at 0 and is added to the old one after the loop. Code with no model goes before and after the construct, so that a
//! region is either the whole loop or a part of its body. Other threads may change a shared variable between two
//! such parts, so one that the construct assigns is treated as memory.

use std::ops::Range;

use lang_c::ast::{BlockItem, Expression, ForInitializer, ForStatement, Statement};
use lang_c::span::Node;
use lang_c::visit::Visit;

use super::opaque::Mentions;
use super::operators::{binary, convert};
use super::{Symbol, Typer};
use crate::arith::{BinaryOp, Constant, Type};
use crate::frontend::c::openmp::{self, Construct, Directive};
use crate::frontend::c::pragma::Pragma;
use crate::frontend::c::tree::{
    Assignment, Expr, ExprKind, Fault, Loop, Object, ObjectId, Place, Stmt, StmtKind, Storage,
};
use crate::frontend::c::types::CType;

/// What the directives of a function say about where regions may be. All positions are tokens.
#[derive(Default)]
pub struct Threads {
    /// Whether the model holds only in a build with OpenMP.
    pub needs_openmp: bool,
    /// Where a region would be run by each thread of a team.
    pub teams: Vec<Range<usize>>,
    /// Where no region may start, as a directive claims the loops there.
    pub sealed: Vec<Range<usize>>,
    /// The loops that a new team shares.
    pub parallel_loops: Vec<usize>,
    /// The names in a `scop private` that are no variable or array, each with its line.
    pub not_private: Vec<(u32, String)>,
    /// The loops that stand for the iterations of one thread.
    pub shares: Vec<Share>,
}

/// A loop under `omp for`, typed as `for (counter = from; counter < to; counter += step)`.
#[derive(Clone, Debug)]
pub struct Share {
    /// The first tokens of the loop and of its body.
    pub tokens: Range<usize>,
    pub counter: String,
    pub ty: Type,
    pub step: i128,
    /// The names of `from` and `to`, which new code declares.
    pub bounds: [String; 2],
}

fn refusal(what: String, ty: CType) -> Expr {
    Expr::new(ExprKind::Opaque { fault: Fault::Other(what), uses: Vec::new(), assigns: Vec::new() }, ty)
}

/// The `for` loops that are nested directly in each other from `statement` on.
fn nest(statement: &Node<Statement>) -> impl Iterator<Item = &ForStatement> {
    fn looped(statement: &Node<Statement>) -> Option<&ForStatement> {
        match &statement.node {
            Statement::For(found) => Some(&found.node),
            Statement::Compound(items) => match &items[..] {
                [Node { node: BlockItem::Statement(only), .. }] => looped(only),
                _ => None,
            },
            _ => None,
        }
    }
    let first = looped(statement).filter(|_| matches!(statement.node, Statement::For(_)));
    std::iter::successors(first, |outer| looped(&outer.statement))
}

/// The counter of a loop, unless the loop declares it.
fn outer_counter(looped: &ForStatement) -> Option<&String> {
    let ForInitializer::Expression(start) = &looped.initializer.node else { return None };
    let Expression::BinaryOperator(assignment) = &start.node else { return None };
    if let Expression::Identifier(name) = &assignment.node.lhs.node { Some(&name.node.name) } else { None }
}

impl Typer<'_> {
    /// What stands for the directives without a statement, such as `barrier`, that come just before a token.
    pub(super) fn standalone(&self, token: usize) -> Option<Stmt> {
        let is_standalone =
            |pragma: &Pragma| pragma.is_parallel() && Directive::of(pragma).construct == Construct::Standalone;
        let pragmas = if self.helper.is_some() { &[] } else { self.environment.pragmas(token..token + 1) };
        let barrier = || StmtKind::Expr(refusal("an OpenMP directive".to_owned(), CType::Void));
        pragmas.iter().any(is_standalone).then(|| Stmt { kind: barrier(), tokens: token..token })
    }

    /// A statement under `pragmas`, outermost first.
    pub(super) fn under(&mut self, pragmas: &[Pragma], statement: &Node<Statement>) -> StmtKind {
        let Some((pragma, rest)) = pragmas.split_first() else {
            return self.scoped(statement.span.end, |typer| typer.statement_kind(&statement.node, &statement.span));
        };
        if !pragma.is_parallel() {
            let mut kind = self.under(rest, statement);
            if let StmtKind::Loop(looped) = &mut kind {
                looped.forces_vectors |= pragma.forces_vectors();
            }
            if let (true, StmtKind::Loop(looped)) = (pragma.is("scop private"), &mut kind) {
                let mut mentions = Mentions::default();
                mentions.visit_statement(&statement.node, &statement.span);
                let is_set = |name: &str, object: &Object| {
                    mentions.assigned.contains(name) || !matches!(object.ty, CType::Pointer(_))
                };
                for name in pragma.words[2..].iter().filter(|word| !["(", ",", ")"].contains(&word.as_str())) {
                    match self.object(name).filter(|object| is_set(name, &self.objects[object.0])) {
                        Some(object) => {
                            looped.private.push(object);
                            looped.cleared.push(object);
                        }
                        None => self.threads.not_private.push((pragma.origin.line, name.clone())),
                    }
                }
            }
            return kind;
        }
        let directive = Directive::of(pragma);
        let is_fit = match directive.construct {
            Construct::Standalone => return self.under(rest, statement),
            Construct::Unknown => false,
            construct if construct.is_loop() => {
                nest(statement).nth(directive.depth - 1).is_some() && !rest.iter().any(Pragma::is_parallel)
            }
            _ => true,
        };
        if !is_fit || !(self.environment.has_openmp() || directive.construct == Construct::Lanes) {
            return StmtKind::Expr(self.unknown_construct(pragma, statement));
        }
        self.threads.needs_openmp |= !openmp::is_hint(pragma);
        self.scoped(statement.span.end, |typer| typer.construct(&directive, rest, statement))
    }

    fn object(&self, name: &str) -> Option<ObjectId> {
        if let Some(Symbol::Object(object)) = self.scopes.get(name) { Some(*object) } else { None }
    }

    /// Stands in for a statement, with the clauses of the directives on it and in it.
    fn summary(&mut self, what: &str, statement: &Node<Statement>) -> Expr {
        let pragmas = self.environment.pragmas(self.tokens(statement.span));
        self.opaque(what.into(), CType::Void, statement.span, |mentions| {
            mentions.used.extend(pragmas.iter().flat_map(|pragma| &pragma.words).map(String::as_str));
            mentions.visit_statement(&statement.node, &statement.span);
        })
    }

    fn unknown_construct(&mut self, pragma: &Pragma, statement: &Node<Statement>) -> Expr {
        let summary = self.summary("an OpenMP or OpenACC pragma of this kind", statement);
        // A task may run at any later time.
        let is_deferred =
            pragma.words.iter().any(|word| ["task", "taskloop", "nowait", "async"].contains(&word.as_str()));
        if let (true, ExprKind::Opaque { assigns, .. }) = (is_deferred, &summary.kind) {
            assigns.iter().for_each(|object| self.objects[object.0].addressed = true);
        }
        summary
    }

    /// Lets a name stand for a new object of the same type, from a byte of the function on.
    fn shadow(&mut self, name: &str, storage: Storage, offset: usize) -> Option<ObjectId> {
        let old = self.object(name)?;
        self.objects.push(Object { storage, addressed: false, ..self.objects[old.0].clone() });
        let new = ObjectId(self.objects.len() - 1);
        self.bind(name, Symbol::Object(new), offset);
        Some(new)
    }

    fn construct(&mut self, directive: &Directive, rest: &[Pragma], statement: &Node<Statement>) -> StmtKind {
        let (construct, tokens) = (directive.construct, self.tokens(statement.span));
        let mut mentions = Mentions::default();
        mentions.visit_statement(&statement.node, &statement.span);
        let mut border = (construct != Construct::Lanes).then(|| self.border(directive, statement));
        let loops: Vec<_> = nest(statement).take(directive.depth).filter(|_| construct.is_loop()).collect();
        let counters = loops.iter().copied().filter_map(outer_counter).filter(|_| construct != Construct::Lanes);
        let counters: Vec<_> = counters.filter(|name| !directive.last_private.contains(name)).collect();
        if matches!(construct, Construct::Team | Construct::ParallelLoop) {
            let is_own = |name: &&str| directive.owns(name) || counters.iter().any(|counter| counter == name);
            mentions
                .assigned
                .iter()
                .copied()
                .filter(|name| !is_own(name))
                .for_each(|name| self.share(name, statement.span.start));
        }
        // The copies of a loop are hidden from a region that starts with the loop, as they are declared in it.
        let offset = statement.span.start + usize::from(construct.is_loop());
        let (mut start, mut ends, mut private) = (Vec::new(), Vec::new(), Vec::new());
        let declare = |object| Expr::new(ExprKind::Declare(object), CType::Void);
        for name in directive.private.iter().filter(|name| !counters.contains(name)).chain(counters.iter().copied()) {
            let is_counter = loops.iter().any(|looped| outer_counter(looped) == Some(name));
            match self.shadow(name, Storage::Local, offset) {
                Some(copy) if construct.is_loop() && !is_counter && !directive.has_chunk_size() => private.push(copy),
                copy => start.extend(copy.map(declare)),
            }
        }
        let is_changed = |name: &&String| mentions.assigned.contains(name.as_str());
        let is_memory =
            |typer: &Self, name: &str| typer.object(name).is_some_and(|id| typer.objects[id.0].register().is_none());
        let copied = directive.first_private.iter().filter(|name| is_changed(name) || is_memory(self, name));
        let copied = copied.chain(directive.last_private.iter().filter(|name| is_memory(self, name)));
        for name in copied.collect::<Vec<_>>() {
            ends.extend(self.unknown_copy(name, format!("each thread's own copy of `{name}`"), offset));
        }
        for (name, operator) in &directive.reductions {
            let exact = self.reduction(name, operator, offset);
            ends.extend(
                exact.or_else(|| self.unknown_copy(name, format!("the order of the reduction of `{name}`"), offset)),
            );
        }
        let (first, finish): (Vec<_>, Vec<_>) = ends.into_iter().map(|[first, last]| (first, last)).unzip();
        start.extend(first);
        let team_clause = directive.team_clause.as_ref().filter(|_| construct == Construct::ParallelLoop);
        start.extend(team_clause.map(|clause| refusal(format!("the clause `{clause}`"), CType::Void)));
        let bounds = (construct == Construct::TeamLoop).then(|| self.share_bounds(offset - 1));
        let (loops_before, mut kind) = (self.loops, self.under(rest, statement));
        let mut before = Vec::new();
        match (&mut kind, loops.last()) {
            (StmtKind::Loop(looped), Some(innermost)) => {
                let body = self.tokens(innermost.statement.span);
                self.threads.sealed.push(tokens.start + 1..if directive.is_simd { tokens.end } else { body.start });
                // A thread's block costs little to find only next to the work of an inner loop.
                let is_plain = directive.is_static()
                    && directive.depth == 1
                    && self.loops > loops_before + 1
                    && directive.reductions.is_empty()
                    && directive.last_private.is_empty();
                match bounds
                    .map(|bounds| is_plain.then(|| self.narrow(looped, bounds, tokens.start..body.start)).flatten())
                {
                    Some(Some(effects)) => {
                        before.extend(effects);
                        border.iter_mut().for_each(|border| self.trim_border(border, &mentions, loops[0], statement));
                    }
                    Some(None) => self.threads.sealed.push(tokens.start..tokens.start + 1),
                    None => {}
                }
                looped.forces_vectors |= directive.is_simd;
                looped.start.splice(0..0, start);
                (looped.finish, looped.private) = (finish, [private, std::mem::take(&mut looped.private)].concat());
            }
            _ => before.extend(start),
        }
        let Some(border) = border else { return kind };
        before.insert(0, border.clone());
        let is_parallel_loop = construct == Construct::ParallelLoop;
        self.threads.parallel_loops.extend(is_parallel_loop.then_some(tokens.start));
        self.threads.teams.push(tokens.start + usize::from(is_parallel_loop)..tokens.end);
        StmtKind::Construct(before, Box::new(Stmt { kind, tokens }), border)
    }

    /// What goes before and after a construct.
    fn border(&mut self, directive: &Directive, statement: &Node<Statement>) -> Expr {
        // No jump leaves a construct, and those inside it are typed with it.
        let (lost, mut border) = (self.lost, self.summary("the start or end of an OpenMP construct", statement));
        self.lost = lost;
        if let ExprKind::Opaque { uses, assigns, .. } = &mut border.kind {
            let is_shared = |object: &ObjectId| !directive.private.contains(&self.objects[object.0].name);
            uses.retain(is_shared);
            assigns.retain(is_shared);
        }
        border
    }

    /// Takes what the body assigns out of the border of a loop that is typed as just the iterations of one thread. The
    /// model then tells which of those variables are live, and its inner counters need no cells.
    fn trim_border(&self, border: &mut Expr, mentions: &Mentions, looped: &ForStatement, statement: &Node<Statement>) {
        let mut kept = Mentions::default();
        kept.visit_for_initializer(&looped.initializer.node, &looped.initializer.span);
        looped.condition.iter().chain(&looped.step).for_each(|part| kept.visit_expression(&part.node, &part.span));
        kept.used.retain(|name| outer_counter(looped).is_none_or(|counter| counter != name));
        let pragmas = self.environment.pragmas(self.tokens(statement.span));
        kept.used.extend(pragmas.iter().flat_map(|pragma| &pragma.words).map(String::as_str));
        if let ExprKind::Opaque { uses, assigns, .. } = &mut border.kind {
            let stays = |object: &ObjectId| {
                let name = self.objects[object.0].name.as_str();
                kept.used.contains(name) || !mentions.assigned.contains(name)
            };
            uses.retain(stays);
            assigns.retain(stays);
        }
    }

    /// Makes a variable that the threads of a team share and assign a cell of memory.
    fn share(&mut self, name: &str, offset: usize) {
        if self.object(name).is_some_and(|object| self.objects[object.0].register().is_some())
            && let Some(cell) = self.shadow(name, Storage::Static, offset)
            && self.has_registers
        {
            self.objects[cell.0].ty = CType::Other("a variable that threads share, whose address may not exist", None);
        }
    }

    /// What starts a thread's own copy of a variable and what ends it, where neither has a model.
    fn unknown_copy(&mut self, name: &str, what: String, offset: usize) -> Option<[Expr; 2]> {
        let (original, copy) = (self.object(name)?, self.shadow(name, Storage::Local, offset)?);
        [original, copy].iter().for_each(|id| self.objects[id.0].addressed |= self.objects[id.0].ty.scalar().is_none());
        let [first, last] = [copy, original].map(|changed| {
            let (fault, uses) = (Fault::Other(what.clone()), vec![original, copy]);
            Expr::new(ExprKind::Opaque { fault, uses, assigns: vec![changed] }, CType::Void)
        });
        Some([first.after(vec![Expr::new(ExprKind::Declare(copy), CType::Void)]), last])
    }

    /// What starts a thread's part of a reduction and what adds it to the whole, if the order does not matter.
    fn reduction(&mut self, name: &str, operator: &str, offset: usize) -> Option<[Expr; 2]> {
        let whole = self.object(name)?;
        let CType::Arithmetic(ty) = self.objects[whole.0].ty else { return None };
        let (op, identity) = match operator {
            _ if ty.is_float() && !(self.environment.semantics().reassociates && "+*".contains(operator)) => {
                return None;
            }
            "+" | "-" => (BinaryOp::Add, 0),
            "*" => (BinaryOp::Mul, 1),
            "|" | "||" => (BinaryOp::Or, 0),
            "^" => (BinaryOp::Xor, 0),
            "&" | "&&" => (BinaryOp::And, -1),
            "min" if ty != Type::Bool => (BinaryOp::Min, ty.range().1),
            "max" if ty != Type::Bool => (BinaryOp::Max, ty.range().0),
            _ => return None,
        };
        let identity = Constant::integer(Type::I64, if operator == "&&" { 1 } else { identity }).convert(ty)?;
        let part = self.shadow(name, Storage::Local, offset)?;
        let [left, right] = [whole, part]
            .map(|object| self.read_object(object))
            .map(|value| if operator.len() == 2 { convert(value, Type::Bool) } else { value });
        let combined = convert(self.operate(op, left, right).ok()?, ty);
        Some([Expr::constant(identity).assigned_to(Place::Object(part)), combined.assigned_to(Place::Object(whole))])
    }

    /// Declares the variables in which new code keeps the first iteration of a thread and the one after its last.
    fn share_bounds(&mut self, offset: usize) -> [ObjectId; 2] {
        ["from", "to"].map(|role| {
            let name = format!("{}_{role}", self.environment.prefix());
            let bound = self.add_object(&name, CType::of(Type::I64), Storage::Local);
            self.bind(&name, Symbol::Object(bound), offset);
            bound
        })
    }

    /// Makes a loop that counts up run between `bounds`, and gives what sets them.
    fn narrow(&mut self, looped: &mut Loop, bounds: [ObjectId; 2], tokens: Range<usize>) -> Option<[Expr; 2]> {
        let ExprKind::Assign(Place::Object(counter), first, Assignment::Plain) =
            looped.start.last()?.effect().kind.clone()
        else {
            return None;
        };
        let ExprKind::Assign(_, next, Assignment::Update | Assignment::PostUpdate) = &looped.step.effect().kind else {
            return None;
        };
        let ExprKind::Binary(BinaryOp::Add, operands) = &next.kind else { return None };
        let (ty, step) = (first.ty.scalar()?, operands[1].as_integer()?);
        (ty.is_integer() && step > 0 && first.is_pure() && looped.test.is_pure()).then_some(())?;
        bounds.iter().for_each(|bound| self.objects[bound.0].ty = CType::of(ty));
        *looped.start.last_mut()? = self.read_object(bounds[0]).assigned_to(Place::Object(counter));
        looped.test = binary(BinaryOp::Lt, self.read_object(counter), self.read_object(bounds[1]));
        let name = |object: ObjectId| self.objects[object.0].name.clone();
        self.threads.shares.push(Share { tokens, counter: name(counter), ty, step, bounds: bounds.map(name) });
        Some(bounds.map(|bound| {
            refusal("the iterations of a thread".to_owned(), CType::of(ty)).assigned_to(Place::Object(bound))
        }))
    }
}
