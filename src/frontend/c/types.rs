//! C's types on an LP64 target, and its rules for arithmetic ones.

use std::rc::Rc;

use super::tree::ObjectId;
use crate::arith::Type;

/// The bytes that a value takes, and what its address is a multiple of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
}

/// The length of an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    Constant(u64),
    /// The `I64` in a nameless variable, which is set where the array's type is declared.
    Variable(ObjectId),
    Unknown,
}

/// A type, without `const` and `restrict`.
#[derive(Clone, Debug, PartialEq)]
pub enum CType {
    Void,
    /// Never `Ptr`.
    Arithmetic(Type),
    /// With parts of this floating type.
    Complex(Type),
    Pointer(Rc<CType>),
    Array(Rc<CType>, Extent),
    /// A struct or union, by its position among those that have been declared.
    Record(usize),
    /// A function that returns this.
    Function(Rc<CType>),
    /// A type whose values are not modelled, with a phrase for such a value.
    Other(&'static str, Option<Layout>),
}

impl CType {
    /// The C type for `ty`; a `Ptr` points at bytes.
    pub fn of(ty: Type) -> CType {
        if ty == Type::Ptr { CType::Arithmetic(Type::U8).pointer() } else { CType::Arithmetic(ty) }
    }

    pub fn pointer(self) -> CType {
        CType::Pointer(Rc::new(self))
    }

    /// The type of its values, if it is arithmetic or a pointer.
    pub fn scalar(&self) -> Option<Type> {
        match self {
            CType::Arithmetic(ty) => Some(*ty),
            CType::Pointer(_) => Some(Type::Ptr),
            _ => None,
        }
    }

    /// Whether it is what C calls a scalar type, which a complex one is too.
    pub fn is_number_or_pointer(&self) -> bool {
        self.scalar().is_some() || matches!(self, CType::Complex(_))
    }

    /// Whether its values consist of several scalars.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, CType::Record(_) | CType::Complex(_))
    }

    /// What is left under all its array dimensions, and their extents, outermost first.
    pub fn shape(&self) -> (&CType, Vec<Extent>) {
        let (mut element, mut extents) = (self, Vec::new());
        while let CType::Array(inner, extent) = element {
            extents.push(*extent);
            element = inner;
        }
        (element, extents)
    }

    /// `None` unless it is a known constant.
    pub fn layout(&self, records: &[Record]) -> Option<Layout> {
        match self {
            CType::Array(element, Extent::Constant(length)) => {
                let element = element.layout(records)?;
                Some(Layout { size: element.size.checked_mul(*length).filter(|&size| size < 1 << 60)?, ..element })
            }
            CType::Record(record) => records[*record].layout,
            CType::Complex(part) => Some(Layout { size: 2 * part.bytes(), alignment: part.bytes() }),
            CType::Other(_, layout) => *layout,
            _ => self.scalar().map(|ty| Layout { size: ty.bytes(), alignment: ty.bytes() }),
        }
    }
}

/// A struct or union.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The members of a struct whose offsets are known. A union has none, as they overlap.
    pub members: indexmap::IndexMap<String, (u64, CType)>,
    pub layout: Option<Layout>,
    /// Whether it is a struct whose members all have names.
    pub is_plain: bool,
}

/// The integer promotions.
pub fn promoted(ty: Type) -> Type {
    if ty.bytes() < 4 { Type::I32 } else { ty }
}

/// The usual arithmetic conversions.
pub fn common(left: Type, right: Type) -> Type {
    let rank = |ty: &Type| (ty.is_float(), ty.bytes(), !ty.is_signed());
    std::cmp::max_by_key(promoted(left), promoted(right), rank)
}

/// The C types that are modelled as `ty`.
pub fn spellings(ty: Type) -> &'static [&'static str] {
    match ty {
        Type::Bool => &["_Bool"],
        Type::I8 => &["signed char", "char"],
        Type::U8 => &["unsigned char", "char"],
        Type::I16 => &["short"],
        Type::U16 => &["unsigned short"],
        Type::I32 => &["int"],
        Type::U32 => &["unsigned"],
        Type::I64 => &["long", "long long"],
        Type::U64 => &["unsigned long", "unsigned long long"],
        Type::F32 => &["float"],
        Type::F64 => &["double"],
        Type::Ptr => &["void *"],
    }
}
