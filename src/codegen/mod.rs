//! From a region to code: one [`Program`], printed as C or as LLVM IR.
//!
//! `tree.rs` turns the schedule tree into loops, and `instance.rs` each statement into its body there. `predicate.rs`
//! and `while_loops.rs` put lanes under masks. `guard.rs` and `estimate.rs` decide at run time whether new code may run
//! and which version of it pays, `storage.rs` finds it memory, and `frame.rs` moves it into functions that `runtime/`
//! calls.

pub(crate) mod c;
mod estimate;
mod frame;
mod guard;
mod idle_lanes;
mod index;
mod instance;
mod lanes;
pub(crate) mod llvm;
mod merge;
mod overlap;
mod predicate;
mod prefetch;
mod program;
mod recount;
mod standalone;
mod storage;
mod strides;
mod tree;
mod unswitch;
mod vectors;
mod while_loops;

use estimate::{Choice, Estimator};
pub(crate) use instance::explicit_body;
#[doc(hidden)]
pub use llvm::RECORD_WORDS;
pub use program::{Allocation, Loop, Mode, Node, Program, Setup, Value, Version};
pub(crate) use standalone::Function;
pub use standalone::{Functions, Language, functions};

use crate::Target;
use crate::arith::{BinaryOp, Type};
use crate::isl::{self, Set};
use crate::scop::nesting::Nesting;
use crate::scop::{Entry, Expr, LoopKind, Names, Region, Remark, Scop, ScopArrayInfo, Storage, Threading};

/// The cycles of the test that two arrays are apart.
const OVERLAP_TEST: f64 = 3.0;

/// What generated code may use.
#[derive(Clone, Debug)]
pub struct Options {
    /// The most bytes that a region may allocate. With more, the original code runs.
    pub max_memory: u64,
    /// Whether parallel loops get threads.
    pub threads: bool,
    /// The estimated cycles of work that each thread must have. With 0 the new code runs whether it pays or not, and
    /// on all threads.
    pub thread_work: u64,
    /// See [`isl::Budget`].
    pub budget: isl::Budget,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            max_memory: 1 << 30,
            threads: true,
            thread_work: Target::default().thread_work,
            budget: isl::Budget::default(),
        }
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
    let options =
        Options { threads: false, budget: isl::Budget::default().times(10), max_memory: u64::MAX, thread_work: 0 };
    generate(region, &region.scop, &options, false)
}

fn generate(region: &Region, result: &Scop, options: &Options, guarded: bool) -> Result<Program, Error> {
    let _span = tracing::info_span!("codegen").entered();
    if let Some(bare) = result.statements.iter().find(|statement| statement.body.is_none()) {
        return Err(Error::NoBody { statement: bare.name(), line: bare.line });
    }
    let scops: Vec<_> = result.versions().take(if options.thread_work == 0 { 1 } else { usize::MAX }).collect();
    let (embedding, all) = (&region.embedding, scops[scops.len() - 1]);
    let facts =
        isl::attempt(0, || if guarded { result.facts() } else { Ok(Set::universe(&result.parameter_space())) })?;
    let threads = options.threads && embedding.threading != Threading::InTeam;
    let has_threads =
        |scop: &&Scop| crate::scop::tree::loops(scop.tree()).iter().any(|looped| looped.kind == LoopKind::Threads);
    let mut estimator = Estimator::new(options, embedding.threading, taken_names(region, all));
    let choices = estimator.choose(
        &scops,
        threads && scops.iter().any(has_threads),
        OVERLAP_TEST * embedding.disjoint.len() as f64,
    );
    let choice_steps = std::mem::take(&mut estimator.setup);

    let mut program = Program {
        arrays: stored(&all.arrays),
        vectors: result.estimate.as_ref().map(|estimate| estimate.target.vectors),
        sets_errno: embedding.semantics.sets_errno,
        may_use_threads: options.threads,
        ..Program::default()
    };
    let mut translator = index::Translator::new(&result.parameters);
    let accesses = result.statements.iter().map(|statement| statement.pieces().count()).sum();
    for (scop, choice) in scops.iter().zip(choices) {
        let nesting = isl::attempt(0, || Nesting::without_references(scop, facts.clone()))?;
        let placement = storage::Placement::of(scop, &program.arrays, &nesting, threads)?;
        let parts = tree::Parts { translator: &mut translator, estimator: &mut estimator, program: &mut program };
        let body = placement.declare(None, tree::generate(scop, &nesting, &placement, options.budget, threads, parts)?);
        let extent = |array: &ScopArrayInfo, dim| storage::extent(&translator, &facts, array, dim);
        let heap = options
            .budget
            .attempt(accesses, || placement.heap(&program.arrays, extent, &mut estimator, options.max_memory))?;
        let cached =
            scop.estimate.as_ref().filter(|_| options.thread_work > 0).map(|estimate| estimate.target.scratch_bytes);
        let when = index::joined(BinaryOp::And, choice.pays.clone(), fits(&heap, &choice, options.max_memory, cached));
        program.versions.push(Version {
            when,
            threads: choice.threads,
            heap: heap.allocations,
            bytes: heap.bytes,
            body,
        });
    }
    options.budget.attempt(accesses, || {
        // A table, and a row that one points at, may have any length.
        let extent = |array: &ScopArrayInfo, dim| {
            if dim <= array.tables { Ok(program::number(0)) } else { storage::extent(&translator, &facts, array, dim) }
        };
        let row = |array: &ScopArrayInfo| (1..array.rank()).map(|dim| extent(array, dim)).collect();
        program.rows = program.arrays.iter().map(row).collect::<isl::Result<_>>()?;
        if guarded {
            program.setup = guard::setup(region, all, &translator, &program.rows, &mut estimator.names)?;
        }
        Ok(())
    })?;
    insert_early(&mut program.setup, choice_steps);
    prefetch::add(&mut program);
    if guarded {
        strides::disguise(&mut program, &mut estimator);
    }
    program.setup.extend(estimator.setup);
    Ok(program)
}

/// The names of the inputs and arrays of a region.
fn taken_names(region: &Region, result: &Scop) -> Names {
    let defined = region.embedding.entry.iter().filter_map(|entry| match entry {
        Entry::Define { name, .. } => Some(name.clone()),
        Entry::Require(_) => None,
    });
    let inputs = result.parameters.iter().chain(&result.invariants).map(|input| input.name.clone());
    defined.chain(inputs).chain(result.arrays.iter().map(|array| array.name.clone())).collect()
}

/// The arrays as generated code stores them. Flags with a cell for each lane become as wide as the values that they
/// select among, so that one vector of them covers one vector of those.
fn stored(arrays: &[ScopArrayInfo]) -> Vec<ScopArrayInfo> {
    let widest = arrays.iter().map(|array| (array.element.is_float(), array.element.bytes())).max();
    let mask = if widest.is_some_and(|(_, bytes)| bytes == 8) { Type::I64 } else { Type::I32 };
    let is_mask =
        |array: &ScopArrayInfo| array.element == Type::Bool && array.rank() > 0 && array.storage != Storage::Program;
    arrays
        .iter()
        .map(|array| ScopArrayInfo { element: if is_mask(array) { mask } else { array.element }, ..array.clone() })
        .collect()
}

/// Whether a version's scratch stays within `most` bytes in all, and within `cached` for one thread.
fn fits(heap: &storage::Heap, choice: &Choice, most: u64, cached: Option<u64>) -> Value {
    if heap.allocations.is_empty() {
        return Expr::Constant(true.into());
    }
    let [shared, own] = heap.safe_bytes.clone();
    let at_most =
        |bytes: Value, most: u64| bytes.binary(BinaryOp::Le, Expr::integer(Type::F64, most.min(1 << 60).into()));
    let all = own
        .clone()
        .binary(BinaryOp::Mul, choice.threads.clone().convert(Type::F64))
        .binary(BinaryOp::Add, shared.clone());
    let in_cache = cached.map(|cached| at_most(shared.binary(BinaryOp::Add, own), cached));
    in_cache.into_iter().fold(at_most(all, most), |all, one| all.binary(BinaryOp::And, one))
}

/// Puts `steps` right after the last definition that they need, so that a problem which they refuse is spared the rest.
fn insert_early(setup: &mut Vec<Setup>, steps: Vec<Setup>) {
    let mut needed = indexmap::IndexSet::new();
    for step in &steps {
        step.visit_exprs(&mut |expr| {
            needed.extend(if let Expr::Input(name, _) = expr { Some(name.clone()) } else { None })
        });
    }
    let last = setup.iter().rposition(|step| step.name().is_some_and(|name| needed.contains(name)));
    let position = last.map_or(0, |last| last + 1);
    setup.splice(position..position, steps);
}
