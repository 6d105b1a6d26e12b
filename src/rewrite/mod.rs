//! Source files that come back with only their regions replaced.

pub mod c;
mod flags;
pub mod llvm;
mod splice;

use std::path::PathBuf;

pub use flags::semantics;

use crate::codegen::Program;
use crate::frontend::extract::Effort;
use crate::scop::{Region, Remark, Scop, Semantics};

/// How to read a C or LLVM file, and what it may call.
#[derive(Clone, Debug)]
pub struct HostOptions {
    /// Where the text came from; quoted includes are searched beside it.
    pub path: Option<PathBuf>,
    /// The C compiler that preprocesses, with its first arguments; `cc` if empty.
    pub compiler: Vec<String>,
    /// The preprocessor's `-I` folders.
    pub include: Vec<PathBuf>,
    /// The preprocessor's `-D` definitions.
    pub define: Vec<String>,
    /// Further flags of the C compiler, such as `-std=c11`, `-isystem` and its folder, or `-fwrapv`. They go to the
    /// preprocessor, so none may name an input or an output.
    pub flags: Vec<String>,
    /// Whether the output is compiled at once, by this compiler and with exactly these flags. It then needs no guard
    /// on macros and types, and `#line` directives give it the name and the lines of [`path`](Self::path).
    pub exact_flags: bool,
    /// The rules of the build; see [`semantics`].
    pub semantics: Semantics,
    /// The functions to look at; all if empty.
    pub functions: Vec<String>,
    /// The isl operations that the extraction of one region may take.
    pub budget: u64,
    /// Whether loops that compute too little to gain are passed over, which saves most of the time on most files.
    pub selective: bool,
    /// Whether new code may start threads, so that more loops can gain.
    pub threads: bool,
    /// The most threads to work on; 0 is one for each processor. The output does not depend on it.
    pub jobs: usize,
}

impl Default for HostOptions {
    fn default() -> HostOptions {
        HostOptions {
            path: None,
            compiler: Vec::new(),
            include: Vec::new(),
            define: Vec::new(),
            flags: Vec::new(),
            exact_flags: false,
            semantics: Semantics::default(),
            functions: Vec::new(),
            budget: crate::isl::Budget::default().0,
            selective: false,
            threads: true,
            jobs: 0,
        }
    }
}

impl HostOptions {
    fn effort(&self) -> Effort {
        Effort { budget: self.budget, is_selective: self.selective, has_threads: self.threads }
    }
}

/// The regions of one function, and a remark for each loop or marked region that was left alone.
pub struct Found<Site> {
    /// In source order.
    pub regions: Vec<(Region, Site)>,
    /// In source order.
    pub remarks: Vec<Remark>,
}

/// A parsed file. Its functions are worked on apart, on several threads, each with its own isl context.
pub trait Host: Sync {
    /// Where a region stands in the file.
    type Site;
    /// A change to the file.
    type Edit: Send;

    /// The names of the functions that may hold a region, in source order.
    fn functions(&self) -> Vec<String>;

    /// Looks at one of [`Host::functions`].
    fn regions(&self, function: usize) -> Found<Self::Site>;

    /// The SSA form of one of [`Host::functions`] and its analyses, as text.
    fn dump(&self, function: usize) -> String;

    /// The change that puts `program`, the code of `result`, before a region's original code.
    fn version(&self, site: &Self::Site, region: &Region, result: &Scop, program: &Program) -> Self::Edit;

    /// The whole file with the changes, which come in source order.
    fn rewrite(&self, edits: Vec<Self::Edit>) -> Vec<u8>;
}
