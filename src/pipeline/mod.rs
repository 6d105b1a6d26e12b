//! The whole job of the command: a file in, a report or code out.

mod job;
mod passes;
mod product;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use job::Job;
use product::Product;

use crate::frontend::{self, InputError};
use crate::rewrite::{self, Host, HostOptions};
use crate::scop::Remark;
use crate::{check, codegen, expand, isl, schedule, workers};

/// The largest input, in bytes.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

/// The language of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Format {
    /// Regions in RON
    Ron,
    /// A region as Polly exports it
    Jscop,
    /// C source
    C,
    /// Textual LLVM IR
    #[cfg_attr(feature = "cli", value(alias = "ll"))]
    Llvm,
}

/// What to produce.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Emit {
    /// The new arrays, the accesses, the loops and the remarks
    #[default]
    Report,
    /// The same for programs
    Json,
    /// The result as a region that reads back
    Ron,
    /// C: the whole file for C input, else one function for each region
    C,
    /// LLVM IR: the whole module for IR input, else one function for each region
    Llvm,
    /// One page with pictures of the dependences
    Html,
    /// The SSA form of C or IR input, and its analyses
    Ssa,
}

/// The options of every stage.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What to produce.
    pub emit: Emit,
    /// How to read C and LLVM IR.
    pub host: HostOptions,
    /// What to expand.
    pub expand: expand::Options,
    /// How to reschedule and fold the expansion, if at all.
    pub optimize: Option<schedule::Options>,
    /// How to check each result, if at all.
    pub check: Option<check::Options>,
    /// What generated code may use.
    pub codegen: codegen::Options,
    /// Whether to fill in [`Output::report`].
    pub report: bool,
}

/// What a run produced.
#[derive(Clone, Debug)]
pub struct Output {
    /// What was asked for.
    pub bytes: Vec<u8>,
    /// The verdicts of the check, and the remarks that are not in `bytes`.
    pub notes: Vec<Remark>,
    /// Whether any region has new code.
    pub changed: bool,
    /// False if a check was asked for and did not finish its proof.
    pub proved: bool,
    /// What [`Emit::Json`] prints, whatever is emitted.
    pub report: Option<serde_json::Value>,
}

/// Why a run failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is at fault.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The options do not fit the input.
    #[error("{0}")]
    Usage(String),
    /// A result differs from its original.
    #[error("the check of {region:?} failed: {counterexample}")]
    Check {
        /// The region's name.
        region: String,
        /// Where they differ.
        counterexample: String,
    },
    /// isl failed where nothing simpler can be done.
    #[error(transparent)]
    Isl(#[from] isl::Error),
}

/// Reads `input`, runs the passes on each region, and prints. `progress` is called with the number of functions
/// that are done, and the number of all.
pub fn run(
    input: &[u8],
    format: Format,
    options: &Options,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Output, Error> {
    if input.len() > MAX_INPUT_BYTES {
        return Err(InputError::at("", 0..0, format!("the file is larger than {} MiB", MAX_INPUT_BYTES >> 20)).into());
    }
    let text = String::from_utf8_lossy(input);
    let job = Job::new(&text, options);
    let read = || tracing::info_span!("read");
    workers::apart(|| match format {
        Format::Ron | Format::Jscop if options.emit == Emit::Ssa => {
            Err(Error::Usage("only C and LLVM IR have an SSA form".into()))
        }
        Format::Ron => job.print(read().in_scope(|| frontend::ron::parse_all(job.text))?, Vec::new())?.finish(options),
        Format::Jscop => {
            let (region, remarks) = read().in_scope(|| frontend::jscop::parse_with_remarks(job.text))?;
            job.print(vec![region], remarks)?.finish(options)
        }
        Format::C => {
            run_hosted(&job, &read().in_scope(|| rewrite::c::CFile::parse(input, &options.host))?, Emit::C, progress)
        }
        Format::Llvm => run_hosted(
            &job,
            &read().in_scope(|| rewrite::llvm::Module::parse(input, &options.host))?,
            Emit::Llvm,
            progress,
        ),
    })
}

/// Works on each function of a C file or an LLVM module. If the output is in the host's `own` language, it is the
/// whole input with its regions replaced.
fn run_hosted<H: Host>(
    job: &Job,
    host: &H,
    own: Emit,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Output, Error> {
    let (options, functions) = (job.options, host.functions());
    if let Some(missing) = options.host.functions.iter().find(|wanted| !functions.contains(wanted)) {
        return Err(Error::Usage(frontend::unknown("function with a loop", missing, &functions)));
    }
    let find =
        |function| tracing::info_span!("extract", function = functions[function]).in_scope(|| host.regions(function));
    let each = EachFunction { count: functions.len(), jobs: options.host.jobs, progress };
    if options.emit == Emit::Ssa {
        let bytes = each.map(|function| host.dump(function)).concat().into_bytes();
        return Ok(Output { bytes, notes: Vec::new(), changed: false, proved: true, report: None });
    }
    let work = |function| {
        let found = find(function);
        match options.emit == own {
            true => job.edit(host, found),
            false => Ok((
                job.print(found.regions.into_iter().map(|(region, _)| region).collect(), found.remarks)?,
                Vec::new(),
            )),
        }
    };
    // A panic leaves one function as it is, and spares the others.
    let survive = |function: usize| {
        catch_unwind(AssertUnwindSafe(|| work(function))).unwrap_or_else(|_| {
            let message = format!("`{}` is left alone: scop-expand failed on it", functions[function]);
            Ok((Product::refusing(vec![Remark::at(None, message)]), Vec::new()))
        })
    };
    let (mut all, mut all_edits) = (Product::default(), Vec::new());
    for result in each.map(survive) {
        let (product, edits) = result?;
        all.append(product);
        all_edits.extend(edits);
    }
    let output = all.finish(options)?;
    Ok(if options.emit == own { Output { bytes: host.rewrite(all_edits), ..output } } else { output })
}

/// Runs a task for each function of a host, on several threads.
struct EachFunction<'a> {
    count: usize,
    jobs: usize,
    progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl EachFunction<'_> {
    /// The results in order. Each task gets an isl context of its own.
    fn map<T: Send>(&self, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
        let done = AtomicUsize::new(0);
        workers::map(self.count, self.jobs, |function| {
            let result = isl::afresh(|| task(function));
            (self.progress)(done.fetch_add(1, Ordering::Relaxed) + 1, self.count);
            result
        })
    }
}
