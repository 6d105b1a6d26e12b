//! The types that clang's `!tbaa` metadata gives to accesses.
//!
//! A tag such as `!{!struct, !int, i64 4}` names the type of an access in its second field, and the node of a type
//! starts with its name. The scalar types of C are siblings, so LLVM takes accesses to two of them to be apart.

use std::collections::BTreeMap;

use super::lexer::{Cursor, Kind};
use crate::arith::Type;

#[derive(Default)]
pub(super) struct AccessTypes {
    /// For each node that has the form of a tag, the node of its type.
    tags: BTreeMap<u32, u32>,
    /// The nodes of the scalar types of C.
    scalars: BTreeMap<u32, Type>,
}

impl AccessTypes {
    /// Takes in a node whose braces `cursor` stands before.
    pub fn note(&mut self, node: u32, cursor: Cursor) {
        match cursor.rest() {
            [_, _, name, ..] if name.kind == Kind::String => {
                self.scalars.extend(scalar(name.text.trim_matches('"')).map(|ty| (node, ty)));
            }
            [_, _, _, access, _, offset, ..] if access.kind == Kind::Metadata && offset.text == "i64" => {
                self.tags.extend(access.number().map(|access| (node, access)));
            }
            _ => {}
        }
    }

    /// The scalar type that a tag names.
    pub fn of(&self, tag: u32) -> Option<Type> {
        self.scalars.get(self.tags.get(&tag)?).copied()
    }
}

/// The type of one of clang's names. Each name has one type, so accesses of different types have different names.
fn scalar(name: &str) -> Option<Type> {
    Some(match name {
        "short" => Type::I16,
        "int" => Type::I32,
        "long" | "long long" => Type::I64,
        "float" => Type::F32,
        "double" => Type::F64,
        _ if ["p1 ", "p2 "].iter().any(|depth| name.starts_with(depth)) || name == "any pointer" => Type::Ptr,
        _ => return None,
    })
}
