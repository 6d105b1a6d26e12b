//! Constant members of aggregates. Flang builds the descriptor of a section such as `t(1, :)` by putting an address into
//! a constant, and then takes the stride out again.

use super::function::Reader;
use super::lexer::{Cursor, Token};
use super::operations::Modelled;
use super::syntax::Instruction;
use crate::ssa::Op;

/// The most insertions that a search for a member looks through.
const MAX_INSERTIONS: usize = 32;

/// An `insertvalue`: the aggregate that it starts from, and the position of the member that it replaces.
pub(super) struct Insertion<'a> {
    aggregate: Vec<Token<'a>>,
    position: Vec<u64>,
}

/// Takes a type and a value that is one token or in brackets, and returns the value.
fn value<'s, 'a>(cursor: &mut Cursor<'s, 'a>) -> &'s [Token<'a>] {
    cursor.skip();
    let start = *cursor;
    cursor.skip();
    cursor.since(start)
}

/// Takes the indices that end an instruction.
fn position(cursor: &mut Cursor) -> Vec<u64> {
    let next = || {
        let mut ahead = *cursor;
        let index = ahead.eat(",").then(|| ahead.number().ok())??;
        *cursor = ahead;
        Some(index)
    };
    std::iter::from_fn(next).collect()
}

impl<'a> Reader<'_, 'a> {
    pub fn note_insertion(&mut self, instruction: &Instruction<'a>) {
        let cursor = &mut instruction.operands();
        let aggregate = value(cursor).to_vec();
        if let Some(result) = instruction.result.filter(|_| cursor.eat(",")) {
            value(cursor);
            self.insertions.insert(result.name(), Insertion { aggregate, position: position(cursor) });
        }
    }

    /// Reads what follows `extractvalue`, if that takes an integer from a constant.
    pub fn constant_member(&mut self, cursor: &mut Cursor<'_, 'a>) -> Modelled {
        let (mut tokens, wanted) = (value(cursor), position(cursor));
        for _ in 0..MAX_INSERTIONS {
            let [local] = tokens else { break };
            let Insertion { aggregate, position } =
                self.insertions.get(local.name()).filter(|_| local.text.starts_with('%'))?;
            position.iter().zip(&wanted).find(|(one, other)| one != other)?;
            tokens = aggregate;
        }
        let mut member = None;
        for index in wanted {
            let opener = tokens.first().map(|token| token.text).filter(|&text| text == "{" || text == "[")?;
            let item = *Cursor::new(tokens).list(opener).ok()?.get(usize::try_from(index).ok()?)?;
            (member, tokens) = (Some(item), value(&mut Cursor::new(item)));
        }
        let member = member.filter(|item| matches!(item, [_, number] if number.text.parse::<i64>().is_ok()))?.to_vec();
        let (constant, ty) = self.typed(&mut Cursor::new(&member)).ok()?;
        Some((Op::Convert(constant), Some(ty?)))
    }
}
