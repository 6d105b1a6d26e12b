//! The C front end.

mod body;
mod lex;
mod syntax;
mod tree;
mod types;
mod typing;

pub use body::{BodyScope, parse_body};
pub use syntax::{MAX_NESTING, MAX_STATEMENT_TOKENS, MAX_TYPE_NESTING};
