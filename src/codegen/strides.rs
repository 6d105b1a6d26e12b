//! Keeps LLVM from guessing that the rows of an array have one cell.
//!
//! Where the lanes of a loop lie a variable `n` apart, LLVM vectorizes it only for `n == 1`, and leaves it scalar for all
//! other sizes. It makes no such guess about `last + 1`, so that is how the length of those rows is written.

use indexmap::IndexSet;

use super::estimate::Estimator;
use super::program::number;
use super::{Mode, Node, Program};
use crate::arith::BinaryOp;

pub(super) fn disguise(program: &mut Program, definitions: &mut Estimator) {
    let mut strided = IndexSet::new();
    let mut note = |node: &Node| {
        let Node::For(lanes) = node else { return };
        for inner in lanes.body.iter().filter(|_| matches!(lanes.mode, Mode::Lanes(_))) {
            inner.visit(&mut |inner| {
                let Node::Instance(body) = inner else { return };
                body.visit_places(&mut |place| {
                    let crosses_rows = matches!(&place.subscripts[..], [.., row, _] if row.mentions(lanes.counter));
                    strided.extend(crosses_rows.then_some(place.target));
                });
            });
        }
    };
    program.versions.iter().flat_map(|version| &version.body).for_each(|node| node.visit(&mut note));
    for array in strided {
        if let Some(row) = program.rows[array.0].last_mut().filter(|row| row.as_constant().is_none()) {
            let last = definitions.define("last_column", row.clone().binary(BinaryOp::Sub, number(1)));
            *row = last.binary(BinaryOp::Add, number(1));
        }
    }
}
