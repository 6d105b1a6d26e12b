//! Prints functions, blocks and metadata, and collects what the module must declare for them.

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};

use super::code::{Code, Item, NodeId};
use super::instruction::{constant, is_free, type_name};
use super::runtime::Runtime;
use super::runtime::{RECORD, RECORD_WORDS};
use crate::arith::Type;
use crate::ssa::{BlockId, Function, Op, Terminator, ValueId};

/// What a module holds before anything is printed into it.
#[derive(Default)]
pub(crate) struct Surroundings<'a> {
    /// The functions that it declares.
    pub declared: IndexSet<&'a str>,
    /// Its other global names.
    pub defined: IndexSet<&'a str>,
    /// Whether lifetime markers take no size, as from LLVM 22 on, which also reads the older form.
    pub unsized_lifetimes: bool,
    /// Its target triple; empty if it has none.
    pub triple: &'a str,
}

/// What surrounds one piece of code.
#[derive(Clone, Default)]
pub(crate) struct Context<'a> {
    /// What local names start with.
    pub prefix: &'a str,
    /// What the symbols of outlined functions start with.
    pub symbols: &'a str,
    /// The attributes of outlined functions.
    pub attributes: &'a str,
    /// The debug location of calls.
    pub location: Option<u32>,
    pub renamed: Option<Renaming<'a>>,
}

/// What now stands for the text of an `External`, if that has changed.
type Renaming<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Prints code for one module.
pub(crate) struct Printer<'a> {
    pub(super) surroundings: &'a Surroundings<'a>,
    /// The number of the next node of metadata.
    nodes: u64,
    pub(super) declarations: IndexMap<String, String>,
    /// What the code so far needs.
    pub(super) runtime: Option<Runtime>,
    functions: String,
    metadata: String,
}

/// How the values and blocks of a function are spelled.
pub(super) struct Names<'a> {
    pub function: &'a Function,
    pub context: &'a Context<'a>,
}

/// Prints the blocks of one function.
pub(super) struct Body<'p, 'm, 'a> {
    pub printer: &'p mut Printer<'m>,
    pub code: &'a Code,
    pub names: Names<'a>,
    first_node: u64,
}

impl<'m> Printer<'m> {
    /// A printer whose metadata is numbered from `nodes` on.
    pub fn new(surroundings: &'m Surroundings<'m>, nodes: u64) -> Printer<'m> {
        let (declarations, functions, metadata) = Default::default();
        Printer { surroundings, nodes, declarations, runtime: None, functions, metadata }
    }

    /// Takes in what another has printed.
    pub fn append(&mut self, other: Printer) {
        for (symbol, declaration) in other.declarations {
            self.declarations.entry(symbol).or_insert(declaration);
        }
        self.runtime = self.runtime.max(other.runtime);
        self.functions += &other.functions;
        self.metadata += &other.metadata;
    }

    /// Takes in the metadata and the outlined functions of `code`.
    pub(super) fn body<'p, 'a>(&'p mut self, code: &'a Code, context: &'a Context) -> Body<'p, 'm, 'a> {
        for outlined in &code.outlined {
            let text = self.function(outlined, &Context { prefix: "", location: None, renamed: None, ..*context });
            self.functions += &format!("\n{text}");
        }
        if code.has_timed_trial {
            let (symbols, ty) = (context.symbols, format!("[{RECORD_WORDS} x i64]"));
            self.functions += &format!("\n@{symbols}{RECORD} = internal thread_local global {ty} zeroinitializer\n");
        }
        let first_node = self.nodes;
        self.nodes += code.nodes.len() as u64;
        let body = Body { printer: self, code, names: Names { function: &code.function, context }, first_node };
        for (id, node) in code.nodes.iter().enumerate() {
            let item = |item: &Item| match item {
                Item::Text(text) => text.clone(),
                Item::Node(node) => body.node(*node),
            };
            let (items, distinct) = (list(node.items.iter().map(item)), if node.distinct { "distinct " } else { "" });
            body.printer.metadata += &format!("{} = {distinct}!{{{items}}}\n", body.node(NodeId(id)));
        }
        body
    }

    /// A whole function. One that is outlined returns nothing, and any other an `i32`.
    pub(super) fn function(&mut self, code: &Code, context: &Context) -> String {
        let mut body = self.body(code, context);
        let argument = |&argument: &ValueId| {
            let ty = body.names.ty(argument);
            let extension = match ty {
                _ if ty.bytes() >= 4 => "",
                _ if ty.is_signed() => " signext",
                _ => " zeroext",
            };
            format!("{}{extension} {}", type_name(ty), body.names.value(argument))
        };
        let (arguments, name) = (list(code.arguments.iter().map(argument)), &code.function.name);
        let result = if name.starts_with('.') { "internal void" } else { "i32" };
        let mut text =
            format!("define {result} {}({arguments}) nounwind{} {{", body.names.symbol(name), context.attributes);
        (0..code.function.blocks.len()).for_each(|block| text += &body.block(BlockId(block)));
        text + "}\n"
    }

    /// What goes at the end of the module.
    pub fn finish(mut self) -> String {
        self.functions.extend(self.runtime.map(|runtime| runtime.text(self.surroundings, &mut self.declarations)));
        let declarations: String = self.declarations.into_values().collect();
        let parts = [declarations, self.metadata].into_iter().filter(|part| !part.is_empty());
        parts.fold(self.functions, |text, part| text + "\n" + &part)
    }
}

pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

impl Names<'_> {
    pub fn ty(&self, value: ValueId) -> Type {
        self.function[value].ty.expect("it is a value")
    }

    pub fn symbol(&self, name: &str) -> String {
        format!("@{}{name}", if name.starts_with('.') { self.context.symbols } else { "" })
    }

    /// A block that the host has is named with its `%`.
    pub fn block(&self, block: BlockId) -> String {
        match &self.function[block].name {
            name if name.starts_with('%') => name.clone(),
            name => format!("%{}{name}.b{}", self.context.prefix, block.0),
        }
    }

    pub fn value(&self, value: ValueId) -> String {
        let (info, prefix) = (&self.function[value], self.context.prefix);
        match (&info.op, info.host.as_deref().unwrap_or("v")) {
            (Op::Constant(value), _) => constant(*value),
            (Op::Undefined, _) => "undef".to_owned(),
            (Op::External(_), text) if text.starts_with('.') => self.symbol(text),
            (Op::External(_), text) => {
                self.context.renamed.and_then(|renamed| renamed(text)).unwrap_or_else(|| text.to_owned())
            }
            (Op::Convert(operand), _) if is_free(self.ty(*operand), self.ty(value)) => self.value(*operand),
            (_, hint) if hint.ends_with(".merge") => format!("%{prefix}{hint}"),
            (_, hint) => format!("%{prefix}{hint}.{}", value.0),
        }
    }

    /// The value with its type.
    pub fn typed(&self, value: ValueId) -> String {
        format!("{} {}", type_name(self.ty(value)), self.value(value))
    }
}

impl Body<'_, '_, '_> {
    pub fn node(&self, node: NodeId) -> String {
        format!("!{}", self.first_node + node.0 as u64)
    }

    pub fn label(&self, block: BlockId) -> String {
        format!("\n{}:\n", &self.names.block(block)[1..])
    }

    pub fn instructions(&mut self, block: BlockId) -> String {
        let mut text = String::new();
        for &value in &self.code.function[block].instructions {
            let Some(operation) = self.operation(value) else { continue };
            let result = self.code.function[value].ty.map(|_| format!("{} = ", self.names.value(value)));
            let attached = self.code.attached.get(&value).into_iter().flatten();
            let attached = attached.filter(|(kind, _)| *kind != Code::ARGUMENT);
            let attached: String = attached.map(|(kind, node)| format!(", !{kind} {}", self.node(*node))).collect();
            let _ = writeln!(text, "  {}{operation}{attached}", result.unwrap_or_default());
        }
        text
    }

    pub fn block(&mut self, block: BlockId) -> String {
        let label = |block: &BlockId| format!("label {}", self.names.block(*block));
        let terminator = match &self.code.function[block].terminator {
            Terminator::Jump(target) => format!("br {}", label(target)),
            Terminator::Branch(condition, then, otherwise) => {
                format!("br {}, {}, {}", self.names.typed(*condition), label(then), label(otherwise))
            }
            Terminator::Return(value) => format!("ret {}", value.map_or("void".to_owned(), |v| self.names.typed(v))),
            Terminator::Unreachable | Terminator::Opaque { .. } => unreachable!("the generator ends every block"),
        };
        let looped = self.code.loops.get(&block).map(|node| format!(", !llvm.loop {}", self.node(*node)));
        format!("{}{}  {terminator}{}\n", self.label(block), self.instructions(block), looped.unwrap_or_default())
    }
}
