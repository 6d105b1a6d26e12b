//! Calls, and the inlining of helpers.

use std::mem::{replace, take};

use super::Lowerer;
use crate::arith::Type;
use crate::frontend::c::tree::{Definition, Expr, ObjectId, Stmt, StmtKind};
use crate::frontend::c::typing::is_complex_product;
use crate::ssa::{Op, ValueId};

/// The functions of the C library that end the program.
pub(super) const EXITS: [&str; 6] = ["abort", "exit", "_Exit", "_exit", "quick_exit", "__assert_fail"];

impl Lowerer<'_> {
    /// A call that stays a call.
    pub(super) fn call(&mut self, name: &str, arguments: &[Expr], ty: Option<Type>) -> ValueId {
        let call = Op::Call(name.to_owned(), self.list(arguments));
        let result = self.emit(call, ty);
        self.share_counters();
        if EXITS.contains(&name) && !self.typer.environment.defines(name) {
            self.new_block("dead");
        }
        result
    }

    /// Whether to inline a helper here. Outside all runs, inlining only finds constants, which a loop hardly gives.
    pub(super) fn inlines(&self, helper: &Definition) -> bool {
        self.open_runs > 0 || !helper.has_loop || !helper.results.is_empty()
    }

    /// Lowers the body of a helper, with objects of its own, and gives what it returns.
    pub(super) fn inline(&mut self, helper: &Definition, arguments: Vec<ValueId>, ty: Option<Type>) -> ValueId {
        // A helper that is one expression, or that has no lines of its own, stays in the statement of its call.
        let is_expression = matches!(&helper.body.kind, StmtKind::Block(all)
            if matches!(all[..], [Stmt { kind: StmtKind::Return(_), .. }]));
        let is_product = is_complex_product(helper);
        let stays_in_statement = is_expression || is_product;
        self.source.complex_products.extend(is_product.then(|| (self.block, arguments.clone())));
        self.source.inlined.insert(helper.name.clone());

        // These keep the state of the caller while the helper is lowered.
        let (line, returns, jumps) = (self.line, self.returns.replace(Vec::new()), take(&mut self.jumps));
        let in_expression = replace(&mut self.in_expression, stays_in_statement);
        let scope = replace(&mut self.scope, 0..usize::MAX);
        let jump_tokens = replace(&mut self.jump_tokens, helper.jumps.clone());
        let first_token = replace(&mut self.first_token, helper.first_token.filter(|_| !stays_in_statement));

        helper.objects.clone().for_each(|object| self.forget(ObjectId(object)));
        helper.parameters.iter().zip(arguments).for_each(|(&parameter, argument)| self.pass(parameter, argument));
        helper.prologue.iter().for_each(|effect| _ = self.value(effect));
        self.statement(&helper.body);
        self.resolve_gotos();

        let mut results = replace(&mut self.returns, returns).unwrap_or_default();
        (self.line, self.jumps, self.in_expression) = (line, jumps, in_expression);
        (self.scope, self.jump_tokens, self.first_token) = (scope, jump_tokens, first_token);

        // A helper that runs off its end, or that returns no value, gives an undefined one.
        let undefined = self.undefined(ty);
        results.push((self.new_block("return"), undefined));
        self.join(results.iter().map(|&(block, _)| block));
        for (_, value) in results.iter_mut().filter(|(_, value)| self.function[*value].ty != ty) {
            *value = undefined;
        }
        if ty.is_some() { self.emit(Op::Phi(results), ty) } else { undefined }
    }
}
