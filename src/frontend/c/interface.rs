//! Tests by which the compiler confirms the types, layouts and constants that a region has built in.
//!
//! They catch an edited header and flags such as `-fshort-enums`. For `extern float table[8];` in a header, they say
//! that `table` is an array, that it has 8 elements, and that `table[0]` is a `float`.

use indexmap::IndexSet;

use super::tree::Object;
use super::types::{CType, Extent, Record, spellings};
use super::typing::{Symbol, TAG_PREFIX, Typer};
use crate::arith::Type;

/// The declarations at file scope that come before a function.
pub struct Interface {
    pub objects: Vec<Object>,
    records: Vec<Record>,
}

impl Interface {
    /// Copies those that `typer` has seen so far, because later declarations may complete their types.
    pub fn of(typer: &Typer) -> Interface {
        Interface { objects: typer.objects.clone(), records: typer.records.clone() }
    }

    /// The tests for `names`, which headers declare. A tag comes with its keyword, as in `struct grid`.
    pub fn tests<'n>(&self, typer: &Typer, names: impl Iterator<Item = &'n str>) -> Vec<String> {
        let mut walk = Walk { typer, interface: self, tests: Vec::new(), records: IndexSet::new() };
        for name in names {
            let bound = name.split_once(' ').map_or(name.to_owned(), |(_, tag)| format!("{TAG_PREFIX}{tag}"));
            match typer.scopes.get(&bound) {
                Some(Symbol::Object(object)) => {
                    self.objects.get(object.0).into_iter().for_each(|own| walk.visit(name, &own.ty))
                }
                Some(Symbol::Type(ty)) => walk.visit(&format!("(*({name} *)0)"), ty),
                Some(Symbol::Constant(constant)) => {
                    walk.visit(name, &CType::of(constant.ty()));
                    walk.tests.extend(match constant.as_integer() {
                        Some(value) if constant.ty() == Type::U64 => Some(format!("{name} == {value}u")),
                        Some(value) => (value != i64::MIN.into()).then(|| format!("{name} == {value}")),
                        None => constant
                            .as_float()
                            .is_finite()
                            .then(|| format!("{name} <= {0:e} && {name} >= {0:e}", constant.as_float())),
                    });
                }
                _ => {}
            }
        }
        if !typer.used_members.is_empty() {
            walk.tests.push("sizeof(struct { char scop_byte; double scop_word; }) == 16".to_owned());
        }
        if typer.has_enumeration {
            walk.tests.push("sizeof(enum { scop_enumerator }) == 4".to_owned());
        }
        walk.tests
    }
}

struct Walk<'a> {
    typer: &'a Typer<'a>,
    interface: &'a Interface,
    tests: Vec<String>,
    /// The records that have their tests.
    records: IndexSet<usize>,
}

impl Walk<'_> {
    /// Adds the tests that `expression` has the type `ty`.
    fn visit(&mut self, expression: &str, ty: &CType) {
        let is_pointer = format!("__builtin_types_compatible_p(__typeof__({expression}), __typeof__(&*{expression}))");
        let first = format!("{expression}[0]");
        match ty {
            CType::Arithmetic(ty) => {
                // Behind a pointer, a new `volatile` counts as a difference.
                let is =
                    |name| format!("__builtin_types_compatible_p(const __typeof__({expression}) *, const {name} *)");
                let alternatives: Vec<_> = spellings(*ty).iter().map(is).collect();
                self.tests.push(format!("({})", alternatives.join(" || ")));
            }
            CType::Complex(part) => self.tests.push(format!(
                "__builtin_types_compatible_p(__typeof__({expression}), {} _Complex)",
                spellings(*part)[0]
            )),
            CType::Pointer(target) if self.is_modelled(target) => {
                self.tests.push(is_pointer);
                self.visit(&first, target);
            }
            CType::Array(element, extent) if self.is_modelled(element) => {
                self.tests.push(format!("!{is_pointer}"));
                if let Extent::Constant(length) = extent {
                    self.tests.push(format!("sizeof({expression}) == {length} * sizeof({first})"));
                }
                self.visit(&first, element);
            }
            CType::Record(id) if *id < self.interface.records.len() && self.records.insert(*id) => {
                let record = &self.interface.records[*id];
                self.tests.extend(record.layout.map(|layout| format!("sizeof({expression}) == {}", layout.size)));
                for (name, (offset, ty)) in &record.members {
                    if self.typer.used_members.contains(&(*id, name.clone())) {
                        self.tests.push(format!("__builtin_offsetof(__typeof__({expression}), {name}) == {offset}"));
                        self.visit(&format!("{expression}.{name}"), ty);
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether the type is complete and has a model.
    fn is_modelled(&self, ty: &CType) -> bool {
        !matches!(ty, CType::Other(..)) && ty.layout(&self.interface.records).is_some()
    }
}
