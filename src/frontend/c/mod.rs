//! The C front end.
//!
//! A file goes through the preprocessor and is cut into declarations. Each function that may hold a region is then
//! parsed with the declarations that it needs, typed, lowered to SSA, and handed to the extractor. The bodies of
//! statements in RON share the parser and the typing.

mod assumptions;
mod body;
mod candidates;
mod dialect;
mod file;
mod function;
mod helpers;
mod interface;
mod lex;
mod lower;
mod openmp;
mod outline;
mod pragma;
mod preprocess;
mod region;
mod screen;
mod site;
mod source;
mod statics;
mod syntax;
mod tree;
mod types;
mod typing;
mod unit;
mod visit;

pub(crate) use assumptions::Assumptions;
pub use body::{BodyScope, parse_body};
pub(crate) use file::{Build, File};
pub(crate) use lex::identifiers;
pub(crate) use preprocess::Preprocessor;
pub use site::Site;
pub(crate) use site::ThreadBlock;
pub(crate) use source::Source;
pub(crate) use typing::bound_names;
