//! From syntax to the typed tree. Any valid C gets a tree: what has no model becomes [`ExprKind::Opaque`].
//!
//! [`ExprKind::Opaque`]: super::tree::ExprKind::Opaque

mod aggregates;
mod calls;
mod clauses;
mod complex;
mod counters;
mod declarations;
mod declarators;
mod directives;
mod expressions;
mod functions;
mod generic;
mod literals;
mod opaque;
mod operators;
mod order;
mod scopes;
mod statements;
mod tags;
mod worksharing;

use std::rc::Rc;

pub use complex::is_complex_product;
use indexmap::{IndexMap, IndexSet};
use scopes::Scopes;
pub use scopes::{Symbol, TAG_PREFIX};
pub use worksharing::{Share, bound_names};

use super::pragma::Pragma;
use super::syntax::Parsed;
use super::tree::{Definition, Expr, Fault, Object, ObjectId, Storage};
use super::types::{CType, Record};
use crate::scop::Semantics;

type Typed<T = Expr> = Result<T, Fault>;

/// What the typing of a function needs to know about its file.
pub trait Environment {
    /// The rules of the build.
    fn semantics(&self) -> Semantics {
        Semantics::default()
    }

    /// Whether plain `char` is unsigned.
    fn unsigned_char(&self) -> bool {
        false
    }

    /// Whether a pragma may have changed the layout of structs.
    fn packs_structs(&self) -> bool {
        false
    }

    /// Whether the file has its own definition of a function, which then is not the C library's.
    fn defines(&self, _function: &str) -> bool {
        false
    }

    /// Whether OpenMP gives each thread its own copy of a variable.
    fn is_thread_private(&self, _variable: &str) -> bool {
        false
    }

    /// The pragmas that come just before one of these tokens of the function.
    fn pragmas(&self, _tokens: std::ops::Range<usize>) -> &[Pragma] {
        &[]
    }

    /// Whether the compiler obeys the directives that start threads.
    fn has_openmp(&self) -> bool {
        false
    }

    /// What no name of the program starts with.
    fn prefix(&self) -> &str {
        "scop"
    }
}

/// The environment of code that is in no file, such as the body of a statement in RON.
struct NoFile;

impl Environment for NoFile {}

/// Types the declarations that a function names, then its helpers, and then the function.
pub struct Typer<'a> {
    pub environment: &'a dyn Environment,
    function: &'a Parsed,
    /// The helper that is being typed before the function.
    helper: Option<&'a Parsed>,
    /// What is known so far of the function or helper.
    frame: functions::Frame,
    pub objects: Vec<Object>,
    pub records: Vec<Record>,
    /// The members that are accessed, each with its record.
    pub used_members: IndexSet<(usize, String)>,
    /// Whether an enumeration is the type of anything.
    pub has_enumeration: bool,
    /// Whether two complex numbers are multiplied.
    pub multiplies_complex: bool,
    /// Whether products and quotients of complex numbers follow Annex G of the standard.
    has_full_complex_range: bool,
    /// Whether a variable is declared `register`.
    has_registers: bool,
    /// Whether the present statement calls a helper that changes something.
    has_writing_call: bool,
    /// How many loops, and calls of helpers with loops, there have been.
    loops: usize,
    pub scopes: Scopes,
    pub threads: directives::Threads,
    counters: counters::Counters,
    helpers: IndexMap<String, Rc<Definition>>,
    /// What must run before the type that was read last can be used: it sets the extents of variable arrays.
    pending: Vec<Expr>,
    /// The `typedef`s with `const` anywhere in them.
    const_types: IndexSet<String>,
    /// Why the function's control flow cannot be followed, and the token where that shows.
    pub unsupported_flow: Option<(usize, &'static str)>,
}

impl<'a> Typer<'a> {
    /// Code that is in no file has no `environment`.
    pub fn new(function: &'a Parsed, environment: Option<&'a dyn Environment>) -> Typer<'a> {
        Typer {
            environment: environment.unwrap_or(&NoFile),
            function,
            helper: None,
            frame: Default::default(),
            objects: Vec::new(),
            records: Vec::new(),
            used_members: IndexSet::new(),
            has_enumeration: false,
            multiplies_complex: false,
            has_full_complex_range: false,
            has_registers: false,
            has_writing_call: false,
            loops: 0,
            scopes: Scopes::default(),
            threads: Default::default(),
            counters: Default::default(),
            helpers: IndexMap::new(),
            pending: Vec::new(),
            const_types: IndexSet::new(),
            unsupported_flow: None,
        }
    }

    /// The position of a byte of the function among its tokens. All that comes before the function is at 0.
    fn token(&self, offset: usize) -> usize {
        if self.helper.is_some() || self.scopes.is_outermost() { 0 } else { self.function.token(offset) }
    }

    /// Adds an object that no name reaches yet.
    pub fn add_object(&mut self, name: &str, ty: CType, storage: Storage) -> ObjectId {
        self.objects.push(Object { name: name.to_owned(), ty, storage, addressed: false });
        ObjectId(self.objects.len() - 1)
    }

    /// Lets `name` stand for `symbol` from a byte of the function on.
    fn bind(&mut self, name: &str, symbol: Symbol, offset: usize) {
        self.scopes.bind(name, symbol, self.token(offset));
    }

    /// Runs `inside` in a scope that ends at a byte of the function.
    fn scoped<T>(&mut self, end: usize, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.enter();
        let result = inside(self);
        self.scopes.leave(self.token(end));
        result
    }
}
