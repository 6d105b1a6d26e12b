//! From a region to code: one loop tree, printed as C or as LLVM IR.

mod accumulate;
pub(crate) mod c;
mod counter;
mod guard;
mod index;
mod instance;
mod lanes;
pub(crate) mod llvm;
mod overlap;
mod prefetch;
mod program;
mod standalone;
mod storage;
mod tree;
mod work;

pub(crate) use instance::explicit_body;
pub use program::{Allocation, Loop, Mode, Node, Program, Setup, Value};
pub(crate) use standalone::Function;
pub use standalone::{Functions, Language, functions};

use crate::isl::{self, Set};
use crate::scop::frames::Frames;
use crate::scop::{Region, Remark, Scop};

/// What generated code may use.
#[derive(Clone, Debug)]
pub struct Options {
    /// The most bytes that a region may allocate. With more, the original code runs.
    pub max_memory: u64,
    /// Whether parallel loops get threads.
    pub threads: bool,
    /// The loads and stores that a parallel loop must have before it wakes the threads.
    pub thread_work: u64,
    /// See [`isl::Budget`].
    pub budget: isl::Budget,
}

impl Default for Options {
    fn default() -> Options {
        Options { max_memory: 1 << 30, threads: true, thread_work: 60_000, budget: isl::Budget::default() }
    }
}

/// Why there is no code for a region.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A statement is given by its accesses alone.
    #[error("`{statement}` has no body, so no code can be generated")]
    NoBody {
        /// Its name.
        statement: String,
        /// Its line.
        line: Option<u32>,
    },
    /// The code is too costly to generate, cannot be guarded, or would never run.
    #[error(transparent)]
    Infeasible(#[from] isl::Error),
}

impl Error {
    /// What it means for the region at `line`.
    pub(crate) fn remark(&self, line: Option<u32>) -> Remark {
        Remark::at(line, format!("the original code always runs: {self}"))
    }
}

/// The code of `result`, which a pass made of `region`, behind a guard.
pub fn program(region: &Region, result: &Scop, options: &Options) -> Result<Program, Error> {
    generate(region, result, options, true)
}

/// The code of `region` itself, for all parameter values and with no guard.
fn fallback(region: &Region) -> Result<Program, Error> {
    let options = Options { threads: false, budget: isl::Budget::default().times(10), ..Options::default() };
    generate(region, &region.scop, &options, false)
}

fn generate(region: &Region, scop: &Scop, options: &Options, guarded: bool) -> Result<Program, Error> {
    let _span = tracing::info_span!("codegen").entered();
    if let Some(bare) = scop.statements.iter().find(|statement| statement.body.is_none()) {
        return Err(Error::NoBody { statement: bare.name(), line: bare.line });
    }
    let (frames, placement) = isl::attempt(0, || {
        let facts = if guarded { scop.facts()? } else { Set::universe(&scop.parameter_space()) };
        let frames = Frames::without_sites(scop, facts)?;
        storage::Placement::of(scop, &frames, options.threads).map(|placement| (frames, placement))
    })?;
    let mut translator = index::Translator::new(&scop.parameters);
    let mut generator = tree::Generator::new(scop, &frames, &placement, options, &mut translator);
    let (mut body, mut total) = (Vec::new(), 0);
    for nest in scop.nest() {
        let accesses = nest.statements().iter().map(|&id| scop.statements[id].pieces().count()).sum();
        total += accesses;
        body.extend(
            options
                .budget
                .with_parameters(scop.parameters.len())
                .times(3)
                .attempt(accesses, || generator.outermost(nest))?,
        );
    }
    let program = Program { body: placement.declare(None, body), ..Program::default() };
    let guard = || guard::Guard::build(region, scop, &translator, &placement, guarded.then_some(options), program);
    let mut program = options.budget.attempt(total, guard)?;
    prefetch::add(scop, &mut program);
    Ok(program)
}
