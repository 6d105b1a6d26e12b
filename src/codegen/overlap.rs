//! Tests that ranges of memory are apart, in time linear in their number.
//!
//! An ordinary array is one range. The rows behind a table of pointers are many. They are tested to lie in the order of
//! their addresses, up or down, and two such lists are then compared as in a merge. That passes for rows that are cut
//! from one block or allocated one after the other, even in turns with those of another table. Rows that are only read may
//! also lie in any order, if nothing is written between the lowest and the highest.

use super::Value;
use crate::arith::{BinaryOp, Type};
use crate::scop::{ArrayId, Body, Expr, Local, Step};

/// Ranges of equal length.
#[derive(Clone)]
pub(super) struct Ranges {
    /// A `Ptr`.
    pub base: Value,
    /// For each table on the way from the base, the first entry that counts and how many do, as `I64`s.
    pub tables: Vec<[Value; 2]>,
    /// Where a range starts and ends, as `U64`s. They count from its pointer if there are tables, and else from 0.
    pub ends: [Value; 2],
    /// A `Bool`: whether the list is walked from its end.
    pub descending: Value,
    /// If the list need not be in order: a `Bool` that says whether it is, and one range around all of it.
    pub unordered: Option<(Value, [Value; 2])>,
}

fn number(value: i128) -> Value {
    Expr::integer(Type::I64, value)
}

fn both(one: Value, other: Value) -> Value {
    one.select(other, Expr::Constant(false.into()))
}

fn advance(local: usize) -> Step<ArrayId> {
    Step::Assign(local, Expr::Local(local, Type::I64).binary(BinaryOp::Add, number(1)))
}

fn locals(names: &[(&str, Type)]) -> Vec<Local> {
    names.iter().map(|&(name, ty)| Local { name: name.to_owned(), ty }).collect()
}

impl Ranges {
    /// The single range between two addresses.
    pub fn between(ends: [Value; 2]) -> Ranges {
        Ranges {
            base: Expr::integer(Type::Ptr, 0),
            tables: Vec::new(),
            ends,
            descending: Expr::Constant(false.into()),
            unordered: None,
        }
    }

    fn count(&self) -> Value {
        let counts = self.tables.iter().map(|[_, count]| count.clone());
        counts.reduce(|one, other| one.binary(BinaryOp::Mul, other)).unwrap_or(number(1))
    }

    /// The pointer of the range at a position in the tables, as a `U64`.
    fn pointer(&self, mut position: Value) -> Value {
        let mut subscripts = Vec::new();
        for (level, [first, count]) in self.tables.iter().enumerate().rev() {
            let own = if level == 0 { position.clone() } else { position.clone().binary(BinaryOp::Rem, count.clone()) };
            subscripts.push(first.clone().binary(BinaryOp::Add, own));
            position = position.binary(BinaryOp::Div, count.clone());
        }
        let follow = |table: Value, subscript: Value| {
            let bytes = subscript.binary(BinaryOp::Mul, number(Type::Ptr.bytes().into()));
            Expr::Deref(Box::new(Expr::Offset(Box::new(table), Box::new(bytes))), Type::Ptr)
        };
        subscripts.into_iter().rev().fold(self.base.clone(), follow).convert(Type::U64)
    }

    /// The pointer of the range that a walk comes to after this many others.
    fn visit(&self, steps: Value) -> Value {
        if self.tables.is_empty() {
            return Expr::integer(Type::U64, 0);
        }
        let backward = self.count().binary(BinaryOp::Sub, number(1)).binary(BinaryOp::Sub, steps.clone());
        self.pointer(self.descending.clone().select(backward, steps))
    }

    fn end(&self, pointer: usize, which: usize) -> Value {
        Expr::Local(pointer, Type::U64).binary(BinaryOp::Add, self.ends[which].clone())
    }

    /// Whether the last range lies below the first.
    pub fn direction(&self) -> Body<ArrayId> {
        let [first, last] =
            [number(0), self.count().binary(BinaryOp::Sub, number(1))].map(|position| self.pointer(position));
        let falls = both(self.count().binary(BinaryOp::Gt, number(1)), last.binary(BinaryOp::Lt, first));
        Body { locals: locals(&[("falls", Type::Bool)]), steps: vec![Step::Assign(0, falls)] }
    }

    /// Where the lowest range starts if `which` is 0, and else where the highest ends.
    pub fn outermost(&self, which: usize) -> Body<ArrayId> {
        let locals = locals(&[("edge", Type::U64), ("row", Type::I64), ("at", Type::U64)]);
        let (edge, row) = (Expr::Local(0, Type::U64), Expr::Local(1, Type::I64));
        let (op, start) = [(BinaryOp::Min, Type::U64.range().1), (BinaryOp::Max, 0)][which];
        let step = vec![
            Step::Assign(2, self.pointer(row.clone())),
            Step::Assign(0, edge.binary(op, self.end(2, which))),
            advance(1),
        ];
        let walk = Step::While(row.binary(BinaryOp::Lt, self.count()), step);
        Body { locals, steps: vec![Step::Assign(0, Expr::integer(Type::U64, start)), Step::Assign(1, number(0)), walk] }
    }

    /// Whether a walk meets the ranges in order; if they must be `apart`, each after the end of the one before.
    pub fn are_in_order(&self, apart: bool) -> Body<ArrayId> {
        let locals =
            locals(&[("ordered", Type::Bool), ("row", Type::I64), ("earlier", Type::U64), ("later", Type::U64)]);
        let (ordered, row) = (Expr::Local(0, Type::Bool), Expr::Local(1, Type::I64));
        let follows = self.end(2, usize::from(apart)).binary(BinaryOp::Le, self.end(3, 0));
        let step = vec![
            Step::Assign(2, self.visit(row.clone().binary(BinaryOp::Sub, number(1)))),
            Step::Assign(3, self.visit(row.clone())),
            Step::Assign(0, ordered.binary(BinaryOp::And, follows)),
            advance(1),
        ];
        let walk = Step::While(row.binary(BinaryOp::Lt, self.count()), step);
        Body { locals, steps: vec![Step::Assign(0, Expr::Constant(true.into())), Step::Assign(1, number(1)), walk] }
    }

    /// Whether no range of one list overlaps one of the other, given that both are in order.
    pub fn are_apart(&self, other: &Ranges) -> Body<ArrayId> {
        let names = [
            ("apart", Type::Bool),
            ("row", Type::I64),
            ("other_row", Type::I64),
            ("at", Type::U64),
            ("other_at", Type::U64),
        ];
        let [own, theirs] = [1, 2].map(|local| Expr::Local(local, Type::I64));
        let remain =
            both(own.clone().binary(BinaryOp::Lt, self.count()), theirs.clone().binary(BinaryOp::Lt, other.count()));
        let overlap = vec![Step::Assign(0, Expr::Constant(false.into()))];
        let otherwise = Step::If(other.end(4, 1).binary(BinaryOp::Le, self.end(3, 0)), vec![advance(2)], overlap);
        let step = vec![
            Step::Assign(3, self.visit(own)),
            Step::Assign(4, other.visit(theirs)),
            Step::If(self.end(3, 1).binary(BinaryOp::Le, other.end(4, 0)), vec![advance(1)], vec![otherwise]),
        ];
        let start =
            [Step::Assign(0, Expr::Constant(true.into())), Step::Assign(1, number(0)), Step::Assign(2, number(0))];
        let walk = Step::While(both(Expr::Local(0, Type::Bool), remain), step);
        Body { locals: locals(&names), steps: start.into_iter().chain([walk]).collect() }
    }
}
