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

use lang_c::ast::{BlockItem, ForStatement, Statement};
use lang_c::span::Node;
use lang_c::visit::Visit;

use super::clauses::Copies;
use super::opaque::{Mentions, unmodelled};
use super::{Share, Typer};
use crate::frontend::c::openmp::{self, Construct, Directive};
use crate::frontend::c::pragma::Pragma;
use crate::frontend::c::tree::{Expr, ExprKind, ObjectId, Stmt, StmtKind};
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

impl<'a> Typer<'a> {
    /// The pragmas that come just before a token. A helper has none that matter.
    pub(super) fn pragmas_before(&self, token: usize) -> &'a [Pragma] {
        if self.helper.is_some() { &[] } else { self.environment.pragmas(token..token + 1) }
    }

    /// What stands for the directives without a statement, such as `barrier`, that come just before a token.
    pub(super) fn standalone(&self, token: usize) -> Option<Stmt> {
        let is_standalone = |pragma: &Pragma| Construct::of(pragma) == Some(Construct::Standalone);
        let barrier = || StmtKind::Expr(unmodelled("an OpenMP directive", CType::Void));
        self.pragmas_before(token).iter().any(is_standalone).then(|| Stmt { kind: barrier(), tokens: token..token })
    }

    /// Types a statement under `pragmas`, which come outermost first.
    pub(super) fn under(&mut self, pragmas: &[Pragma], statement: &Node<Statement>) -> StmtKind {
        let Some((pragma, rest)) = pragmas.split_first() else {
            return self.scoped(statement.span.end, |typer| typer.statement_kind(&statement.node, &statement.span));
        };
        if !pragma.is_parallel() {
            let mut kind = self.under(rest, statement);
            if let StmtKind::Loop(looped) = &mut kind {
                looped.forces_vectors |= pragma.forces_vectors();
                if pragma.is("scop private") {
                    self.apply_scop_private(pragma, looped, &Mentions::of(statement));
                }
            }
            return kind;
        }
        let directive = Directive::of(pragma);
        let is_understood = match directive.construct {
            Construct::Standalone => return self.under(rest, statement),
            Construct::Unknown => false,
            construct if construct.is_loop() => {
                nest(statement).nth(directive.depth - 1).is_some() && !rest.iter().any(Pragma::is_parallel)
            }
            _ => true,
        };
        if !is_understood || !(self.environment.has_openmp() || directive.construct == Construct::Lanes) {
            return StmtKind::Expr(self.unknown_construct(pragma, statement));
        }
        self.threads.needs_openmp |= openmp::is_binding(pragma);
        self.scoped(statement.span.end, |typer| typer.construct(&directive, rest, statement))
    }

    /// Stands in for a statement, with the clauses of the directives on it and in it.
    fn summary(&mut self, what: &str, statement: &Node<Statement>) -> Expr {
        let pragmas = self.environment.pragmas(self.tokens(statement.span));
        self.opaque(what.into(), CType::Void, statement.span, |mentions| {
            mentions.add_pragmas(pragmas);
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

    /// Types a statement under a directive that is understood, and under the `rest` of its pragmas.
    fn construct(&mut self, directive: &Directive, rest: &[Pragma], statement: &Node<Statement>) -> StmtKind {
        let (construct, tokens, mentions) = (directive.construct, self.tokens(statement.span), Mentions::of(statement));
        let mut border = (construct != Construct::Lanes).then(|| self.border(directive, statement));
        let loops: Vec<_> = nest(statement).take(directive.depth).filter(|_| construct.is_loop()).collect();
        let Copies { mut start, finish, private } =
            self.make_copies(directive, &loops, &mentions, statement.span.start);
        let team_clause = directive.team_clause.as_ref().filter(|_| construct == Construct::ParallelLoop);
        start.extend(team_clause.map(|clause| unmodelled(&format!("the clause `{clause}`"), CType::Void)));
        let bounds = (construct == Construct::TeamLoop).then(|| self.share_bounds(statement.span.start));
        let (loops_before, mut kind) = (self.loops, self.under(rest, statement));
        let mut before = Vec::new();
        match (&mut kind, loops.last()) {
            (StmtKind::Loop(looped), Some(innermost)) => {
                let body = self.tokens(innermost.statement.span);
                self.threads.sealed.push(tokens.start + 1..if directive.is_simd { tokens.end } else { body.start });
                // Finding the iterations of a thread takes time, which pays only if the body has a loop of its own.
                let is_plain = directive.is_static()
                    && directive.depth == 1
                    && self.loops > loops_before + 1
                    && directive.reductions.is_empty()
                    && directive.last_private.is_empty();
                if let Some(bounds) = bounds {
                    if is_plain && let Some(effects) = self.narrow(looped, bounds, tokens.start..body.start) {
                        before.extend(effects);
                        border.iter_mut().for_each(|border| self.trim_border(border, &mentions, loops[0], statement));
                    } else {
                        self.threads.sealed.push(tokens.start..tokens.start + 1);
                    }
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

    /// The code with no model that goes before and after a construct, so that no region reaches across it.
    fn border(&mut self, directive: &Directive, statement: &Node<Statement>) -> Expr {
        // No jump leaves a construct, and those inside it are typed with it.
        let (unsupported_flow, mut border) =
            (self.unsupported_flow, self.summary("the start or end of an OpenMP construct", statement));
        self.unsupported_flow = unsupported_flow;
        if let ExprKind::Opaque { uses, assigns, .. } = &mut border.kind {
            let is_shared = |object: &ObjectId| !directive.private.contains(&self.objects[object.0].name);
            uses.retain(is_shared);
            assigns.retain(is_shared);
        }
        border
    }
}
