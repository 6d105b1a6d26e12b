//! From the typed tree to SSA: statements are lowered here, expressions in [`values`], and variables in [`objects`].

mod calls;
mod heap;
mod jumps;
mod objects;
mod values;

use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use self::jumps::Jumps;
use super::tree::{Definition, Expr, Loop, ObjectId, Stmt, StmtKind, Storage};
use super::typing::Typer;
use crate::arith::{Constant, Type};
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
    pub heads: BTreeMap<usize, BlockId>,
    /// For the [`Run::last`] of each, the block that starts just after it.
    pub exits: IndexMap<usize, BlockId>,
    /// For each variable, its object.
    variables: Vec<ObjectId>,
    /// For each value with a host text, the object that the text names.
    hosts: IndexMap<ValueId, ObjectId>,
    /// The values whose host text is a constant, which means the same everywhere.
    pub literals: Vec<ValueId>,
    /// The variables that have the name of another.
    pub namesakes: Vec<VariableId>,
    /// The helpers whose bodies stand in for calls.
    pub inlined: IndexSet<String>,
    /// The block and the four parts of each product of two complex numbers.
    pub complex_products: Vec<(BlockId, Vec<ValueId>)>,
}

impl Correspondence {
    pub fn object(&self, named: Named) -> Option<ObjectId> {
        match named {
            Named::Variable(variable) => self.variables.get(variable.0).copied(),
            Named::Value(value) => self.hosts.get(&value).copied(),
        }
    }
}

/// The SSA form of a function, with blocks that begin and end where `runs` do. `line` gives the line of a token of
/// the unit.
pub fn lower(
    typer: &Typer,
    definition: &Definition,
    runs: &[Run],
    line: &dyn Fn(usize) -> u32,
) -> (Function, Correspondence) {
    let mut function = Function { name: definition.name.clone(), ..Function::default() };
    let entry = function.add_block("entry");
    let heads = runs.iter().map(|run| (run.tokens.start, entry)).collect();
    let exits = runs.iter().map(|run| (run.last, entry)).collect();
    let objects = (0..typer.objects.len()).map(ObjectId);
    let mut lowerer = Lowerer {
        typer,
        line_of: line,
        runs,
        function,
        source: Correspondence { heads, exits, ..Correspondence::default() },
        block: entry,
        line: definition.first_token.map_or(1, line),
        homes: vec![None; typer.objects.len()],
        parts: IndexMap::new(),
        current: Vec::new(),
        jumps: Jumps::default(),
        counters: objects.filter(|id| typer.objects[id.0].storage == Storage::Counter).collect(),
        first_token: definition.first_token,
        jump_tokens: definition.jumps.clone(),
        scope: 0..usize::MAX,
        loops: 0,
        open_runs: 0,
        scratch: Vec::new(),
        checks_scratch: false,
        in_expression: false,
        returns: None,
    };
    definition.parameters.iter().for_each(|&parameter| lowerer.parameter(parameter));
    lowerer.share_counters();
    definition.prologue.iter().for_each(|effect| lowerer.effect(effect));
    definition.parameters.iter().for_each(|&parameter| lowerer.name_extents(parameter));
    lowerer.next_block("body");
    lowerer.statement(&definition.body);
    lowerer.leave(None);
    lowerer.resolve_gotos();
    lowerer.source.namesakes = lowerer.namesakes();
    (lowerer.function, lowerer.source)
}

/// Where an object is.
#[derive(Clone, Copy)]
enum Home {
    Variable(VariableId),
    /// At this address.
    Memory(ValueId),
    /// It is this value.
    Value(ValueId),
    /// Each of its scalars is a variable, in the group with this number.
    Parts(usize),
}

struct Lowerer<'a> {
    typer: &'a Typer<'a>,
    line_of: &'a dyn Fn(usize) -> u32,
    runs: &'a [Run],
    function: Function,
    source: Correspondence,
    /// Where instructions go.
    block: BlockId,
    line: u32,
    homes: Vec<Option<Home>>,
    /// For each group of [`Home::Parts`] and each offset, its variable.
    parts: IndexMap<(usize, u64), VariableId>,
    /// The old values of the places that are being updated.
    current: Vec<ValueId>,
    jumps: Jumps,
    /// The globals that are treated as variables.
    counters: Vec<ObjectId>,
    /// [`Definition::first_token`] and [`Definition::jumps`] of the function or helper that is being lowered.
    first_token: Option<usize>,
    jump_tokens: Vec<(usize, usize)>,
    /// The tokens for which what is declared now lives.
    scope: Range<usize>,
    /// How many loops, and how many of `runs`, are around what is being lowered.
    loops: usize,
    open_runs: usize,
    /// The pointers that now stand for local arrays; see [`heap`].
    scratch: Vec<ObjectId>,
    /// Whether the current statement tests that those pointers are not null.
    checks_scratch: bool,
    /// Whether statements are part of an expression, and so not statements of their own.
    in_expression: bool,
    /// The returns, with their values, of the helper whose body is being lowered.
    returns: Option<Vec<(BlockId, ValueId)>>,
}

impl Lowerer<'_> {
    fn emit(&mut self, op: Op, ty: Option<Type>) -> ValueId {
        let value = self.function.append(self.block, op, ty);
        self.function[value].line = Some(self.line);
        value
    }

    fn integer(&mut self, ty: Type, value: i128) -> ValueId {
        self.function.constant(Constant::integer(ty, value))
    }

    /// An instruction that no region may hold.
    fn barrier(&mut self, what: impl Into<String>) {
        self.emit(Op::Opaque { what: what.into(), operands: Vec::new(), touches_memory: false }, None);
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

    /// Makes each block of `from` jump to the current one.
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
        let start = statement.tokens.start;
        self.line = self.first_token.map_or(self.line, |first| (self.line_of)(first + start));
        // A construct and a directive with no statement share their first token with the statement that counts.
        if self.returns.is_some() || statement.tokens.is_empty() || matches!(statement.kind, StmtKind::Construct(..)) {
            return self.statement_kind(statement);
        }
        if self.source.heads.contains_key(&start) {
            let head = self.next_block("region");
            self.source.heads.insert(start, head);
            self.open_runs += 1;
        }
        self.statement_kind(statement);
        if self.source.exits.contains_key(&start) {
            self.next_block("exit");
            self.source.exits[&start] = self.block;
            self.open_runs = self.open_runs.saturating_sub(1);
        }
    }

    fn block(&mut self, statements: &[Stmt], end: usize) {
        let (scratch, known) = (self.scratch_of(statements), self.scratch.len());
        // A null test counts as passed only directly in the outermost block that has scratch, and before any run there.
        let (checks, mut is_past_run) = (self.checks_scratch, false);
        for (position, statement) in statements.iter().enumerate() {
            self.scratch.truncate(known);
            self.scratch.extend(scratch.iter().filter(|(_, life)| life.contains(&position)).map(|own| own.0));
            is_past_run |= self.returns.is_none()
                && self.scratch.len() > known
                && self.source.heads.contains_key(&statement.tokens.start);
            let is_check = self.scratch.len() > known && known == 0 && !is_past_run && heap::is_check(statement);
            self.checks_scratch = is_check || (checks && self.in_expression);
            self.scope = statement.tokens.start..end;
            self.statement(statement);
        }
        self.scratch.truncate(known);
        self.checks_scratch = checks;
    }

    fn statement_kind(&mut self, Stmt { kind, tokens }: &Stmt) {
        match kind {
            StmtKind::Block(statements) => self.block(statements, tokens.end),
            StmtKind::Construct(before, inner, after) => {
                self.scope = tokens.clone();
                before.iter().for_each(|effect| self.effect(effect));
                self.statement(inner);
                self.effect(after);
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
            StmtKind::Loop(looped) => self.looped(looped, tokens),
            StmtKind::Switch(value, body) => self.switch(value, body),
            StmtKind::Case(label, inner) => {
                self.case(*label);
                self.statement(inner);
            }
            StmtKind::Label(label, inner) => {
                self.next_block("label");
                self.jumps.labels.insert(label.clone(), self.block);
                self.statement(inner);
            }
            StmtKind::Goto(label) => {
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
                match &mut self.returns {
                    Some(returns) => returns.push((self.block, value)),
                    None => self.leave(result.ty.scalar().map(|_| value)),
                }
                self.new_block("dead");
            }
        }
    }

    /// Returns from the function itself, as opposed to a helper.
    fn leave(&mut self, result: Option<ValueId>) {
        self.share_counters();
        // Loops give up on bad data with a `return`. That is like a failed check, for which the original code runs.
        if self.loops > 0 {
            let operands = Vec::from_iter(result);
            self.emit(Op::Opaque { what: "a `return`".to_owned(), operands, touches_memory: true }, None);
        } else {
            self.function[self.block].terminator = Terminator::Return(result);
        }
        self.function[self.block].line = Some(self.line);
    }

    fn looped(&mut self, looped: &Loop, tokens: &Range<usize>) {
        let (line, outer_breaks, outer_continues) = (self.line, self.jumps.breaks.len(), self.jumps.continues.len());
        self.scope = tokens.clone();
        looped.start.iter().for_each(|effect| self.effect(effect));
        self.next_block("loop");
        let header = self.block;
        self.function[header].forces_vectors = looped.forces_vectors;
        let test = |lowerer: &mut Self| (lowerer.whole(&looped.test), lowerer.new_block("do"), lowerer.block);
        let before = looped.tests_first.then(|| test(self));
        let homes: Vec<_> = looped.private.iter().map(|&object| self.renew(object)).collect();
        looped.cleared.iter().for_each(|&object| self.clear(object));
        self.loops += 1;
        self.statement(&looped.body);
        self.loops -= 1;
        looped.private.iter().zip(homes).for_each(|(object, home)| self.homes[object.0] = home);
        self.line = line;
        self.next_block("step");
        let continues = self.jumps.continues.split_off(outer_continues);
        self.join(continues);
        self.effect(&looped.step);
        if looped.tests_first || looped.test.as_integer() != Some(0) {
            let (condition, fork, again) = before.unwrap_or_else(|| test(self));
            let latch = self.new_block("done");
            self.function[latch].terminator = Terminator::Jump(header);
            self.function[fork].terminator = Terminator::Branch(condition, again, self.block);
        }
        let breaks = self.jumps.breaks.split_off(outer_breaks);
        self.join(breaks);
        looped.finish.iter().for_each(|effect| self.effect(effect));
    }
}
