//! From the typed tree to SSA: control flow and variables here, expressions in [`values`].

mod values;

use std::ops::Range;

use indexmap::IndexMap;

use super::tree::{Definition, Expr, Loop, ObjectId, Stmt, StmtKind, Storage};
use super::types::CType;
use super::typing::Typer;
use crate::arith::Type;
use crate::frontend::extract::Named;
use crate::ssa::{BlockId, Function, Op, Terminator, ValueId, VariableId};

/// Statements that follow each other in a block, or one statement.
#[derive(Clone, Debug)]
pub struct Run {
    pub tokens: Range<usize>,
    /// The first token of the last statement.
    pub last: usize,
}

/// How the SSA form of a function relates to its source.
#[derive(Default)]
pub struct Correspondence {
    /// For the first token of each run that was asked for, the block that ends just before it.
    pub heads: IndexMap<usize, BlockId>,
    /// For the [`Run::last`] of each, the block that starts just after it.
    pub exits: IndexMap<usize, BlockId>,
    /// For each variable, its object.
    variables: Vec<ObjectId>,
    /// For each value with a host text, the object that the text names.
    hosts: IndexMap<ValueId, ObjectId>,
    /// For the stride of each subscript, the type that it steps over.
    pub strides: IndexMap<ValueId, CType>,
}

impl Correspondence {
    pub fn object(&self, named: Named) -> Option<ObjectId> {
        match named {
            Named::Variable(variable) => self.variables.get(variable.0).copied(),
            Named::Value(value) => self.hosts.get(&value).copied(),
        }
    }
}

/// The SSA form of a function, with blocks that begin and end where `runs` do. `line` gives the line of a token.
pub fn lower(
    name: &str,
    typer: &Typer,
    definition: &Definition,
    runs: &[Run],
    line: &dyn Fn(usize) -> u32,
) -> (Function, Correspondence) {
    let mut function = Function { name: name.to_owned(), ..Function::default() };
    let entry = function.add_block("entry");
    let heads = runs.iter().map(|run| (run.tokens.start, entry)).collect();
    let exits = runs.iter().map(|run| (run.last, entry)).collect();
    let source = Correspondence { heads, exits, ..Correspondence::default() };
    let homes = vec![None; typer.objects.len()];
    let (current, jumps, hoists) = Default::default();
    let counters = (0..homes.len()).filter(|&id| typer.objects[id].storage == Storage::Counter).map(ObjectId).collect();
    let mut lowerer = Lowerer {
        typer,
        line_of: line,
        function,
        source,
        block: entry,
        line: line(0),
        homes,
        current,
        jumps,
        hoists,
        counters,
        in_expression: false,
        call: None,
    };
    definition.parameters.iter().for_each(|&parameter| lowerer.parameter(parameter));
    lowerer.share_counters();
    definition.prologue.iter().for_each(|effect| lowerer.effect(effect));
    definition.parameters.iter().for_each(|&parameter| lowerer.name_extents(parameter));
    lowerer.next_block("body");
    lowerer.statement(&definition.body);
    lowerer.leave(None);
    for (from, label) in std::mem::take(&mut lowerer.jumps.gotos) {
        let target = lowerer.jumps.labels.get(&label).copied();
        lowerer.function[from].terminator = target.map_or(Terminator::Unreachable, Terminator::Jump);
    }
    (lowerer.function, lowerer.source)
}

/// Where an object is.
#[derive(Clone, Copy)]
enum Home {
    Variable(VariableId),
    /// At this address.
    Memory(ValueId),
    /// It is this value.
    Extent(ValueId),
}

/// The jumps whose targets are not made yet, and the targets that wait for jumps.
#[derive(Default)]
struct Jumps {
    breaks: Vec<BlockId>,
    continues: Vec<BlockId>,
    cases: Vec<BlockId>,
    gotos: Vec<(BlockId, String)>,
    labels: IndexMap<String, BlockId>,
}

struct Lowerer<'a> {
    typer: &'a Typer<'a>,
    line_of: &'a dyn Fn(usize) -> u32,
    function: Function,
    source: Correspondence,
    /// Where instructions go.
    block: BlockId,
    line: u32,
    homes: Vec<Option<Home>>,
    /// The old values of the places that are being updated.
    current: Vec<ValueId>,
    jumps: Jumps,
    /// The globals that are treated as variables.
    counters: Vec<ObjectId>,
    /// Whether a jump may pass over the declarations of the current block, whose memory must then be made earlier.
    hoists: bool,
    /// Whether statements are part of an expression, and so not statements of their own.
    in_expression: bool,
    /// The returns, with their values, of the helper whose body is being lowered.
    call: Option<Vec<(BlockId, ValueId)>>,
}

impl Lowerer<'_> {
    fn emit(&mut self, op: Op, ty: Option<Type>) -> ValueId {
        let value = self.function.append(self.block, op, ty);
        self.function[value].line = Some(self.line);
        value
    }

    /// An instruction that no region may hold.
    fn barrier(&mut self, what: impl Into<String>, touches_memory: bool) {
        self.emit(Op::Opaque { what: what.into(), operands: Vec::new(), touches_memory }, None);
    }

    /// Goes on in a new block that nothing leads to, and returns the block that was left unfinished.
    fn new_block(&mut self, role: &str) -> BlockId {
        let name = format!("{role}{}", self.function.blocks.len());
        self.function[self.block].line = Some(self.line);
        std::mem::replace(&mut self.block, self.function.add_block(name))
    }

    /// Goes on in a new block that the current one leads to, and returns the one that was left.
    fn next_block(&mut self, role: &str) -> BlockId {
        let left = self.new_block(role);
        self.join([left]);
        left
    }

    fn join(&mut self, from: impl IntoIterator<Item = BlockId>) {
        from.into_iter().for_each(|block| self.function[block].terminator = Terminator::Jump(self.block));
    }

    /// Runs `arm(true)` if `condition` holds and else `arm(false)`. Gives the last block of each, with its result.
    fn diamond<T>(&mut self, condition: ValueId, mut arm: impl FnMut(&mut Self, bool) -> T) -> [(BlockId, T); 2] {
        let (fork, then) = (self.new_block("then"), self.block);
        let first = arm(self, true);
        let (then_end, otherwise) = (self.new_block("else"), self.block);
        let second = arm(self, false);
        let otherwise_end = self.next_block("join");
        self.join([then_end]);
        self.function[fork].terminator = Terminator::Branch(condition, then, otherwise);
        [(then_end, first), (otherwise_end, second)]
    }

    /// An expression that counts as a statement of the source.
    fn whole(&mut self, expr: &Expr) -> ValueId {
        if !self.in_expression {
            self.emit(Op::Statement, None);
        }
        self.value(expr)
    }

    fn effect(&mut self, expr: &Expr) {
        if *expr != Expr::void() {
            self.whole(expr);
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        if self.call.is_some() {
            return self.statement_kind(statement);
        }
        let start = statement.tokens.start;
        self.line = (self.line_of)(start);
        if self.source.heads.contains_key(&start) {
            self.source.heads[&start] = self.next_block("region");
        }
        self.statement_kind(statement);
        if self.source.exits.contains_key(&start) {
            self.next_block("exit");
            self.source.exits[&start] = self.block;
        }
    }

    fn statement_kind(&mut self, Stmt { kind, tokens }: &Stmt) {
        match kind {
            StmtKind::Block(statements) => {
                let labels = &self.typer.labels;
                let next_label = labels.get(labels.partition_point(|&label| label < tokens.start));
                let outer = std::mem::replace(&mut self.hoists, next_label.is_some_and(|label| tokens.contains(label)));
                statements.iter().for_each(|inner| self.statement(inner));
                self.hoists = outer;
            }
            StmtKind::Declaration(effects, _) => effects.iter().for_each(|effect| self.effect(effect)),
            StmtKind::Expr(effect) => self.effect(effect),
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.whole(condition);
                self.diamond(condition, |lowerer, holds| {
                    let taken = if holds { Some(then) } else { otherwise.as_ref() };
                    taken.inspect(|taken| lowerer.statement(taken));
                });
            }
            StmtKind::Loop(looped) => self.looped(looped),
            StmtKind::Switch(value, body) => self.switch(value, body),
            StmtKind::Case(inner) => {
                self.next_block("case");
                self.jumps.cases.push(self.block);
                self.barrier("a `switch`", false);
                self.statement(inner);
            }
            StmtKind::Label(label, inner) => {
                self.next_block("label");
                self.jumps.labels.insert(label.clone(), self.block);
                self.barrier(format!("the label `{label}`"), false);
                self.statement(inner);
            }
            StmtKind::Goto(label) => {
                self.barrier("a `goto`", false);
                let from = self.new_block("dead");
                self.jumps.gotos.push((from, label.clone()));
            }
            StmtKind::Continue | StmtKind::Break => {
                let from = self.new_block("dead");
                let Jumps { breaks, continues, .. } = &mut self.jumps;
                if *kind == StmtKind::Break { breaks } else { continues }.push(from);
            }
            StmtKind::Return(result) => {
                let value = self.whole(result);
                match &mut self.call {
                    Some(returns) => returns.push((self.block, value)),
                    None => self.leave(result.ty.scalar().map(|_| value)),
                }
                self.new_block("dead");
            }
        }
    }

    /// Runs the body of a helper, with objects of its own, and gives what it returns.
    fn inline(&mut self, helper: &Definition, arguments: Vec<ValueId>, ty: Option<Type>) -> ValueId {
        let outer = (self.call.replace(Vec::new()), std::mem::replace(&mut self.in_expression, true));
        helper.objects.clone().for_each(|object| self.forget(ObjectId(object)));
        helper.parameters.iter().zip(arguments).for_each(|(&parameter, argument)| self.pass(parameter, argument));
        helper.prologue.iter().for_each(|effect| self.effect(effect));
        self.statement(&helper.body);
        let mut returns = std::mem::replace(&mut self.call, outer.0).unwrap_or_default();
        self.in_expression = outer.1;
        let undefined = self.function.add_value(Op::Undefined, ty);
        returns.push((self.new_block("return"), undefined));
        self.join(returns.iter().map(|&(block, _)| block));
        returns
            .iter_mut()
            .filter(|(_, value)| self.function[*value].ty != ty)
            .for_each(|(_, value)| *value = undefined);
        if ty.is_some() { self.emit(Op::Phi(returns), ty) } else { undefined }
    }

    fn leave(&mut self, result: Option<ValueId>) {
        self.share_counters();
        self.function[self.block].terminator = Terminator::Return(result);
        self.function[self.block].line = Some(self.line);
    }

    fn looped(&mut self, looped: &Loop) {
        let (line, outer) = (self.line, (self.jumps.breaks.len(), self.jumps.continues.len()));
        looped.start.iter().for_each(|effect| self.effect(effect));
        self.next_block("loop");
        let header = self.block;
        let test = |lowerer: &mut Self| (lowerer.whole(&looped.test), lowerer.new_block("do"), lowerer.block);
        let before = looped.tests_first.then(|| test(self));
        self.statement(&looped.body);
        self.line = line;
        self.next_block("step");
        let continues = self.jumps.continues.split_off(outer.1);
        self.join(continues);
        self.effect(&looped.step);
        if looped.tests_first || looped.test.as_integer() != Some(0) {
            let (condition, fork, again) = before.unwrap_or_else(|| test(self));
            let latch = self.new_block("done");
            self.function[latch].terminator = Terminator::Jump(header);
            self.function[fork].terminator = Terminator::Branch(condition, again, self.block);
        }
        let breaks = self.jumps.breaks.split_off(outer.0);
        self.join(breaks);
    }

    fn switch(&mut self, value: &Expr, body: &Stmt) {
        let outer = (self.jumps.breaks.len(), self.jumps.cases.len());
        let (operands, fork) = (vec![self.whole(value)], self.new_block("dead"));
        self.statement(body);
        self.next_block("done");
        let breaks = self.jumps.breaks.split_off(outer.0);
        self.join(breaks);
        let targets = self.jumps.cases.drain(outer.1..).chain([self.block]).collect();
        self.function[fork].terminator = Terminator::Opaque { what: "a `switch`".to_owned(), operands, targets };
    }
}
