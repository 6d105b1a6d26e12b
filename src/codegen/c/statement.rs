//! The loop tree as C statements.

use indexmap::{IndexMap, IndexSet};

use super::expression::{Scope, declaration};
use super::names::ordinary;
use crate::arith::Type;
use crate::codegen::program::accessed;
use crate::codegen::{Loop, Mode, Node, Value};
use crate::scop::{ArrayId, Body, Expr, ScopArrayInfo, Step};

/// Gives the lines that run a loop of threads of so many cycles.
type Share<'a> = dyn FnMut(&Scope, &Loop, &Value) -> Vec<String> + 'a;

/// Indented lines.
#[derive(Default)]
pub(super) struct Lines {
    pub text: String,
    pub indent: String,
}

impl Lines {
    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([&self.indent, line.as_ref(), "\n"]);
    }

    /// Opens a block after `head`.
    pub(super) fn open(&mut self, head: &str) {
        self.line(format!("{head} {{").trim_start());
        self.indent += "  ";
    }

    pub(super) fn close(&mut self) {
        self.indent.truncate(self.indent.len() - 2);
        self.line("}");
    }

    fn otherwise(&mut self) {
        self.indent.truncate(self.indent.len() - 2);
        self.open("} else");
    }
}

pub(super) struct Printer<'a> {
    pub scope: Scope<'a>,
    pub lines: Lines,
    arrays: &'a [ScopArrayInfo],
    /// Whether a counter or a local may be called so.
    is_free: &'a dyn Fn(&str) -> bool,
    /// The names that its loops count with.
    counters: IndexSet<String>,
    /// Without it, loops of threads run in order.
    pub share: Option<&'a mut Share<'a>>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(
        scope: Scope<'a>,
        lines: Lines,
        arrays: &'a [ScopArrayInfo],
        is_free: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        Printer { scope, lines, arrays, is_free, counters: IndexSet::new(), share: None }
    }

    fn fresh(&self, wanted: &str) -> String {
        let in_scope =
            |name: &String| self.scope.counters.values().chain(&self.scope.locals).any(|other| other == name);
        let wanted = &ordinary(wanted);
        let candidates = std::iter::once(wanted.to_owned()).chain((2..).map(|suffix| format!("{wanted}_{suffix}")));
        candidates.into_iter().find(|name| (self.is_free)(name) && !in_scope(name)).unwrap_or_default()
    }

    /// Prints `nodes` after the declaration of their counters, which C89 does not allow in a `for`.
    pub(super) fn code(&mut self, nodes: &[Node]) {
        let start = self.lines.text.len();
        self.nodes(nodes);
        let (loops, counters) = (self.lines.text.split_off(start), Vec::from_iter(self.counters.drain(..)));
        if !counters.is_empty() {
            self.lines.line(format!("long {};", counters.join(", ")));
        }
        self.lines.text += &loops;
    }

    fn nodes(&mut self, nodes: &[Node]) {
        let declares = nodes.iter().any(|node| matches!(node, Node::Declare(..)));
        let uses = if declares { accessed(nodes) } else { IndexMap::new() };
        let mut rest = nodes;
        while let [node, later @ ..] = rest {
            rest = later;
            match node {
                Node::For(looped) => self.counted(looped),
                Node::If(condition, then, otherwise) => {
                    self.branch(&self.scope.text(condition), then, otherwise, Self::nodes)
                }
                Node::Instance(body) if body.locals.is_empty() || nodes.len() == 1 => self.body(body),
                Node::Instance(body) => {
                    self.lines.open("");
                    self.body(body);
                    self.lines.close();
                }
                Node::Prefetch(place, bytes) => {
                    let (cell, bytes) = (self.scope.place(place), self.scope.text(bytes));
                    self.lines.line(format!("__builtin_prefetch((const char *)&{cell} + {bytes});"));
                }
                Node::Declare(array, cells) => {
                    let name = self.scope.arrays[array.0].text.clone();
                    let is_array = self.scope.arrays[array.0].is_in_memory;
                    let declarator = if is_array { format!("{name}[{cells}]") } else { name.clone() };
                    let initial = match later {
                        _ if is_array => " __attribute__((__aligned__(64)))".into(),
                        [first @ Node::Instance(Body { locals, steps }), later @ ..]
                            if let [Step::Store(place, value)] = &steps[..]
                                && place.target == *array
                                && locals.is_empty()
                                && !accessed([first])[array].loads =>
                        {
                            rest = later;
                            format!(" = {}", self.scope.text(value))
                        }
                        _ => " = 0".into(),
                    };
                    self.lines.line(format!("{}{initial};", declaration(self.arrays[array.0].element, &declarator)));
                    if !uses.get(array).is_some_and(|usage| usage.loads) {
                        self.lines.line(format!("(void){name};"));
                    }
                }
            }
        }
    }

    fn branch<T>(&mut self, condition: &str, then: &[T], otherwise: &[T], print: fn(&mut Self, &[T])) {
        let negated = then.is_empty();
        self.lines.open(&if negated { format!("if (!({condition}))") } else { format!("if ({condition})") });
        print(self, if negated { otherwise } else { then });
        if !negated && !otherwise.is_empty() {
            self.lines.otherwise();
            print(self, otherwise);
        }
        self.lines.close();
    }

    fn counted(&mut self, looped: &Loop) {
        match (&looped.mode, &mut self.share) {
            (Mode::Threads(cycles), Some(share)) => {
                return share(&self.scope, looped, cycles).iter().for_each(|line| self.lines.line(line));
            }
            (Mode::Lanes(_), _) => self.lines.line("SCOP_LANES"),
            (Mode::Sum, _) => self.lines.line("SCOP_SUM"),
            _ => {}
        }
        let name = self.fresh(&looped.name);
        let (comparison, sign) = if looped.step > 0 { ('<', '+') } else { ('>', '-') };
        let step =
            if looped.step.abs() == 1 { format!("{sign}{sign}") } else { format!(" {sign}= {}", looped.step.abs()) };
        let (first, end) = (self.scope.text(&looped.first), self.scope.bound(&looped.end));
        let condition = looped.condition.as_ref().map_or(String::new(), |it| format!(" && {}", self.scope.bound(it)));
        self.lines.open(&format!("for ({name} = {first}; {name} {comparison} {end}{condition}; {name}{step})"));
        self.counters.insert(name.clone());
        self.scope.counters.insert(looped.counter, name);
        self.scope.in_lanes = matches!(looped.mode, Mode::Lanes(_));
        self.nodes(&looped.body);
        self.scope.in_lanes = false;
        self.scope.counters.pop();
        self.lines.close();
    }

    /// Declares `name` as what the first local of `body` ends as.
    pub(super) fn procedure(&mut self, name: &str, body: &Body<ArrayId>) {
        self.lines.line(format!("{};", declaration(body.locals[0].ty, name)));
        self.lines.open("");
        for local in &body.locals {
            let name = self.fresh(&local.name);
            self.lines.line(format!("{} = 0;", declaration(local.ty, &name)));
            self.scope.locals.push(name);
        }
        self.steps(&body.steps);
        self.lines.line(format!("{name} = {};", self.scope.locals[0]));
        self.scope.locals.clear();
        self.lines.close();
    }

    pub(super) fn body(&mut self, body: &Body<ArrayId>) {
        let (mut assignments, mut read) = (vec![0; body.locals.len()], vec![false; body.locals.len()]);
        body.visit_steps(&mut |step| {
            if let Step::Assign(local, _) = step {
                assignments[*local] += 1;
            }
        });
        body.visit_exprs(&mut |expr| {
            if let Expr::Local(local, _) = expr {
                read[*local] = true;
            }
        });
        // A local that one step outside all branches sets is declared by that step.
        let mut constant = vec![false; body.locals.len()];
        for step in &body.steps {
            if let Step::Assign(local, value) = step {
                constant[*local] = assignments[*local] == 1;
                value.visit(&mut |expr| constant[*local] &= !matches!(expr, Expr::Local(same, _) if same == local));
            }
        }
        for (id, local) in body.locals.iter().enumerate() {
            let name = self.fresh(&local.name);
            if !constant[id] && (read[id] || assignments[id] > 0) {
                self.lines.line(format!("{} = 0;", declaration(local.ty, &name)));
            }
            self.scope.locals.push(name);
        }
        for step in &body.steps {
            match step {
                Step::Assign(local, value) if constant[*local] => {
                    let declared = declaration(value.ty(), &self.scope.locals[*local]);
                    self.lines.line(format!("{declared} = {};", self.scope.text(value)));
                }
                _ => self.steps(std::slice::from_ref(step)),
            }
        }
        for (id, name) in std::mem::take(&mut self.scope.locals).into_iter().enumerate() {
            if assignments[id] > 0 && !read[id] {
                self.lines.line(format!("(void){name};"));
            }
        }
    }

    fn steps(&mut self, steps: &[Step<ArrayId>]) {
        for step in steps {
            let (target, value) = match step {
                Step::If(condition, then, otherwise) => {
                    self.branch(&self.scope.text(condition), then, otherwise, Self::steps);
                    continue;
                }
                Step::While(condition, steps) => {
                    self.lines.open(&format!("while ({})", self.scope.text(condition)));
                    self.steps(steps);
                    self.lines.close();
                    continue;
                }
                Step::Assign(local, value) => (self.scope.locals[*local].clone(), value),
                Step::Store(place, value) => (self.scope.place(place), value),
            };
            // A variable of the host may point at any type.
            let value = if value.ty() == Type::Ptr {
                format!("(void *){}", self.scope.operand(value))
            } else {
                self.scope.text(value)
            };
            self.lines.line(format!("{target} = {value};"));
        }
    }
}
