//! The runtime as LLVM IR, which `scripts/runtime` compiles from the C that C files get.

use indexmap::IndexMap;

use super::Surroundings;

/// What all the runtime's own names start with.
const PREFIX: &str = "scop_";
pub(super) const CHOOSE: &str = "scop_choose";
pub(super) const FINISH: &str = "scop_finish";
pub(super) const RUN: &str = "scop_run";
pub(super) const SHARE: &str = "scop_share";
pub(super) const THREADS: &str = "scop_threads";

/// The end of the name of a region's `struct scop_record`.
pub(super) const RECORD: &str = ".record";
/// The size of `struct scop_record` in `runtime.h`, in words of 64 bits.
pub const RECORD_WORDS: usize = 19;

/// The triple of a module that stands by itself.
pub(super) const HOST: &str =
    match (cfg!(target_os = "linux"), cfg!(target_arch = "x86_64"), cfg!(target_arch = "aarch64")) {
        (true, true, _) => "x86_64-linux",
        (true, _, true) => "aarch64-linux",
        _ => "",
    };

/// The functions of the C library and of OpenMP that the runtime calls.
pub(crate) const RUNTIME: [&str; 10] = [
    "malloc",
    "free",
    "getpid",
    "sched_yield",
    "__errno_location",
    "GOMP_parallel",
    "omp_get_max_threads",
    "omp_get_num_procs",
    "timespec_get",
    "omp_in_parallel",
];

/// How much of the runtime a module needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Runtime {
    Serial,
    Threads,
}

impl Runtime {
    /// What a call of `symbol` needs, if that is a function of the runtime.
    pub(super) fn defining(symbol: &str) -> Option<Runtime> {
        match symbol {
            CHOOSE | FINISH | RUN | SHARE => Some(Runtime::Serial),
            THREADS => Some(Runtime::Threads),
            _ => None,
        }
    }

    /// Its definitions. What they call is added to `declarations`.
    pub(super) fn text(self, module: &Surroundings, declarations: &mut IndexMap<String, String>) -> String {
        let has_threads = |processor| {
            self == Runtime::Threads && module.triple.starts_with(processor) && module.triple.contains("linux")
        };
        let source = match () {
            _ if has_threads("x86_64") => include_str!("../runtime/x86_64.ll"),
            _ if has_threads("aarch64") => include_str!("../runtime/aarch64.ll"),
            _ => include_str!("../runtime/serial.ll"),
        };
        let (mut text, prefix) = (String::new(), prefix(module));
        for line in source.split_inclusive('\n').skip(1) {
            match line.strip_prefix("declare ").and_then(|rest| rest.split_once('@')?.1.split('(').next()) {
                Some(symbol) if module.declared.contains(symbol) => {}
                Some(symbol) => _ = declarations.entry(symbol.to_owned()).or_insert_with(|| line.to_owned()),
                None => text += &line.replace(PREFIX, &prefix),
            }
        }
        text
    }
}

/// What a function of the runtime is called in a module, which may hold another runtime already.
pub(super) fn symbol(name: &str, module: &Surroundings) -> String {
    name.replacen(PREFIX, &prefix(module), 1)
}

fn prefix(module: &Surroundings) -> String {
    let candidates = std::iter::once(PREFIX.to_owned()).chain((2..).map(|number| format!("scop{number}_")));
    let is_taken = |prefix: &String| module.defined.iter().chain(&module.declared).any(|name| name.starts_with(prefix));
    candidates.into_iter().find(|prefix| !is_taken(prefix)).unwrap_or_default()
}
