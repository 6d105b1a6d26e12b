//! LLVM's types, as far as addresses need them: which are scalars, how large they are, where their fields lie.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::lexer::{Cursor, Kind, MAX_NESTING, Result, Statement, Token};
use crate::arith::Type;

/// Size and alignment in bytes. The size includes padding.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub size: u64,
    align: u64,
}

impl Layout {
    fn padded(size: u64, align: u64) -> Option<Layout> {
        let size = size.checked_next_multiple_of(align).filter(|&size| i64::try_from(size).is_ok())?;
        Some(Layout { size, align })
    }
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    /// Integers are signed.
    Scalar(Type),
    Array(u64, Arc<Shape>),
    /// The offset and the type of each field.
    Struct(Arc<[(u64, Shape)]>),
    Other,
}

/// A type.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub form: Form,
    /// `None` where it has no size, or one that is not known.
    pub layout: Option<Layout>,
    /// How deep its arrays and structs nest.
    depth: usize,
}

impl Shape {
    const UNSIZED: Shape = Shape { form: Form::Other, layout: None, depth: 0 };

    fn new(form: Form, layout: Option<Layout>) -> Shape {
        let depth = match &form {
            Form::Array(_, element) => element.depth + 1,
            Form::Struct(fields) => fields.iter().map(|(_, field)| field.depth + 1).max().unwrap_or(0),
            Form::Scalar(_) | Form::Other => 0,
        };
        Shape { form, layout, depth }
    }

    /// If this is flang's descriptor of an array of known rank: the bytes up to the end of its last dimension.
    pub fn descriptor_bytes(&self) -> Option<u64> {
        use Type::{I8, I32, I64, Ptr};
        const ANY_RANK: u64 = 15;
        let Form::Struct(fields) = &self.form else { return None };
        let (start, dimensions) = fields.get(7)?;
        let has_header = fields[..7].iter().map(|field| field.1.scalar()).eq([Ptr, I64, I32, I8, I8, I8, I8].map(Some));
        (has_header && matches!(dimensions.form, Form::Array(..ANY_RANK, _))).then_some(start + dimensions.layout?.size)
    }

    pub fn scalar(&self) -> Option<Type> {
        if let Form::Scalar(ty) = self.form { Some(ty) } else { None }
    }
}

/// The data layout and the named types of a module.
#[derive(Default)]
pub(super) struct Types {
    /// Whether addresses differ from 64 bits, or bytes are not in little-endian order.
    pub foreign: bool,
    /// Alignments in bytes by kind (`i`, `f` or `v`) and bits, where the module states them.
    alignments: BTreeMap<(char, u64), u64>,
    named: IndexMap<String, Shape>,
}

type Definitions<'a> = IndexMap<&'a str, Statement<'a>>;

impl Types {
    /// `definitions` holds each whole statement `%name = type ...`.
    pub fn new(data_layout: &str, definitions: &Definitions) -> Result<Types> {
        let mut types = Types::default();
        for item in data_layout.split('-') {
            let (mut characters, mut fields) = (item.chars(), item.split(':').skip(1));
            let (kind, first) = (characters.next(), fields.next().and_then(|field| field.parse::<u64>().ok()));
            match (kind, characters.as_str().split(':').next().unwrap_or_default(), first) {
                (Some('E'), ..) => types.foreign = true,
                (Some('p'), "" | "0", bits) => types.foreign |= bits != Some(64),
                (Some('A'), space, _) => types.foreign |= space != "0",
                (Some(kind @ ('i' | 'f' | 'v')), bits, Some(align)) => {
                    types.alignments.extend(bits.parse().map(|bits| ((kind, bits), (align / 8).max(1))));
                }
                _ => {}
            }
        }
        for definition in definitions.values() {
            types.define(definition[0], definitions, 0)?;
        }
        Ok(types)
    }

    /// Defines a named type after those that it holds. One that holds itself has no size.
    fn define(&mut self, name: Token, definitions: &Definitions, depth: usize) -> Result<()> {
        let Some(definition) = definitions.get(name.name()).filter(|_| !self.is_named(name.name())) else {
            return Ok(());
        };
        let too_deep = || name.error(format!("types nest more than {MAX_NESTING} deep"));
        if depth + name.depth > MAX_NESTING {
            return Err(too_deep());
        }
        self.named.insert(name.name().to_owned(), Shape::UNSIZED);
        for inner in definition[1..].iter().filter(|token| token.kind == Kind::Local) {
            self.define(*inner, definitions, depth + name.depth + 1)?;
        }
        let mut cursor = Cursor::new(&definition[1..]);
        cursor.expect("=")?;
        cursor.expect("type")?;
        self.named[name.name()] =
            Some(self.parse(&mut cursor)?).filter(|shape| shape.depth <= MAX_NESTING).ok_or_else(too_deep)?;
        Ok(())
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.named.contains_key(name)
    }

    pub fn parse(&self, cursor: &mut Cursor) -> Result<Shape> {
        let mut shape = match cursor.peek() {
            "[" => {
                cursor.expect("[")?;
                let (count, element) = self.repeated(cursor, "]")?;
                let layout = element.layout.and_then(|each| Layout::padded(each.size.checked_mul(count)?, each.align));
                Shape::new(Form::Array(count, Arc::new(element)), layout)
            }
            "<" => self.vector_or_packed(cursor)?,
            "{" => self.structure(cursor, false)?,
            name if name.starts_with('%') => {
                let name = cursor.take(Kind::Local, "a type")?;
                let shape = self.named.get(name.name()).cloned();
                shape.ok_or_else(|| name.error(format!("the type `{}` is not defined", name.text)))?
            }
            word => {
                let shape = self.primitive(word).ok_or_else(|| cursor.expected("a type"))?;
                cursor.skip();
                shape
            }
        };
        // Other address spaces, and the arguments of target types.
        if cursor.eat("addrspace") || cursor.peek() == "(" {
            cursor.skip();
            shape = Shape::UNSIZED;
        }
        if cursor.peek() == "*" {
            return Err(cursor.rest()[0].error("typed pointers ended with LLVM 16; upgrade the file with `opt -S`"));
        }
        Ok(shape)
    }

    pub fn primitive(&self, word: &str) -> Option<Shape> {
        let (kind, bits) = match word {
            "ptr" => return Some(Shape::new(Form::Scalar(Type::Ptr), Layout::padded(8, 8))),
            "void" | "label" | "metadata" | "token" | "opaque" | "target" | "x86_amx" | "x86_mmx" => {
                return Some(Shape::UNSIZED);
            }
            "half" | "bfloat" => ('f', 16),
            "float" => ('f', 32),
            "double" => ('f', 64),
            "x86_fp80" => ('f', 80),
            "fp128" | "ppc_fp128" => ('f', 128),
            _ => ('i', word.strip_prefix('i')?.parse::<u32>().ok()?.into()),
        };
        let form = match (kind, bits) {
            ('i', 1) => Form::Scalar(Type::Bool),
            ('i', 8) => Form::Scalar(Type::I8),
            ('i', 16) => Form::Scalar(Type::I16),
            ('i', 32) => Form::Scalar(Type::I32),
            ('i', 64) => Form::Scalar(Type::I64),
            ('f', 32) => Form::Scalar(Type::F32),
            ('f', 64) => Form::Scalar(Type::F64),
            _ => Form::Other,
        };
        Some(Shape::new(form, self.layout(kind, bits)))
    }

    /// Alignment is natural unless stated; an integer of more than 64 bits needs the statement.
    fn layout(&self, kind: char, bits: u64) -> Option<Layout> {
        let bytes = bits.div_ceil(8);
        let stated = self.alignments.get(&(kind, bits)).copied();
        Layout::padded(bytes, stated.or(bytes.checked_next_power_of_two().filter(|_| kind != 'i' || bits <= 64))?)
    }

    fn repeated(&self, cursor: &mut Cursor, closer: &str) -> Result<(u64, Shape)> {
        let count = cursor.number()?;
        cursor.expect("x")?;
        let element = self.parse(cursor)?;
        cursor.expect(closer)?;
        Ok((count, element))
    }

    fn vector_or_packed(&self, cursor: &mut Cursor) -> Result<Shape> {
        cursor.expect("<")?;
        if cursor.peek() == "{" {
            let packed = self.structure(cursor, true)?;
            return cursor.expect(">").map(|()| packed);
        }
        let scalable = cursor.eat("vscale") && cursor.eat("x");
        let (count, element) = self.repeated(cursor, ">")?;
        let lane = element.scalar().filter(|&lane| lane != Type::Bool && !scalable);
        let layout = lane.and_then(|lane| self.layout('v', count.checked_mul(8 * lane.bytes())?));
        Ok(Shape::new(Form::Other, layout))
    }

    fn structure(&self, cursor: &mut Cursor, packed: bool) -> Result<Shape> {
        cursor.expect("{")?;
        let (mut fields, mut whole) = (Vec::new(), Some(Layout { size: 0, align: 1 }));
        while !cursor.eat("}") {
            if !fields.is_empty() {
                cursor.expect(",")?;
            }
            let (field, mut offset) = (self.parse(cursor)?, 0);
            whole = whole.zip(field.layout).and_then(|(whole, field)| {
                let align = if packed { 1 } else { field.align };
                offset = Layout::padded(whole.size, align)?.size;
                Some(Layout { size: offset.checked_add(field.size)?, align: whole.align.max(align) })
            });
            fields.push((offset, field));
        }
        let layout = whole.and_then(|whole| Layout::padded(whole.size, whole.align));
        Ok(layout.map_or(Shape::UNSIZED, |_| Shape::new(Form::Struct(fields.into()), layout)))
    }
}
