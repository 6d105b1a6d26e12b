//! The command line.

use std::path::PathBuf;

use clap::Parser;
use scop_expand::isl::Budget;
use scop_expand::pipeline::{Emit, Format, Options};
use scop_expand::rewrite::{self, HostOptions};
use scop_expand::{Target, UnknownTarget, check, codegen, expand, schedule};

use crate::flags::CompilerFlags;

/// A proof covers all arrays of a region, so it gets the budget several times over.
const BUDGETS_PER_PROOF: u64 = 5;

const EXAMPLES: &str = "\
Compiler flags, taken as cc takes them:
  -D, -U, -std=, -isystem, -iquote, -include, -march=, -m..., -f..., -W..., -g...
  -O2, -O3                 Also imply -O
  -MD, -MF <FILE>          Write the headers that OUT depends on, for make
  --cc <COMPILER> [FLAG]...  Comes last: the output is compiled at once, and with exactly this command

Examples:
  scop-expand kernel.ron                          Show the expanded arrays and accesses
  scop-expand kernel.c -I include -DN=100 -O      Show which loops become parallel
  scop-expand kernel.c -O --emit c -o fast.c      Rewrite it, for cc -O3 -fopenmp -ffp-contract=off
  scop-expand module.ll -O --emit llvm --check    Rewrite LLVM IR, and prove the result
  scop-expand summary reports                     Join the reports that scop-cc wrote during a build

C is preprocessed by $CC, or else by cc.";

/// Removes false dependences from loop nests by maximal static expansion
#[derive(Parser)]
#[command(name = "scop-expand", version, after_help = EXAMPLES, args_override_self = true)]
pub struct Arguments {
    /// A .ron, .jscop, .c or .ll file, or - for standard input
    #[arg(required_unless_present = "completions")]
    pub file: Option<PathBuf>,
    /// Also reschedule for threads and vectors, and fold the storage back
    #[arg(short = 'O', long)]
    optimize: bool,
    /// What to print
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    emit: Emit,
    /// The same as --emit ssa
    #[arg(long, conflicts_with = "emit")]
    dump: bool,
    /// Write to this file and not to standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Also write what --emit json prints to this file
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// The language of the input, if its name does not tell
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Format>,
    /// Prove and run each result against its original
    #[arg(long)]
    check: bool,
    /// Run the check with this parameter value
    #[arg(long, value_name = "NAME=VALUE", requires = "check", value_parser = assignment)]
    set: Vec<(String, i64)>,
    /// Search this folder for C headers
    #[arg(short = 'I', value_name = "DIR", help_heading = "Input")]
    include: Vec<PathBuf>,
    /// Look only at these functions
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Input")]
    function: Vec<String>,
    /// Pass over loops that compute too little to gain, as scop-cc does
    #[arg(long, help_heading = "Input")]
    selective: bool,
    /// Expand only these arrays
    #[arg(long, value_name = "ARRAY", value_delimiter = ',', help_heading = "Input")]
    only: Vec<String>,
    /// Leave these arrays alone
    #[arg(long, value_name = "ARRAY", value_delimiter = ',', help_heading = "Input")]
    keep: Vec<String>,
    /// Run the original code where a region would allocate more; takes K, M, G or T [default: 1G]
    #[arg(long, value_name = "BYTES", value_parser = bytes, help_heading = "Generated code")]
    max_memory: Option<u64>,
    /// The processor to plan for, as gcc's -march names it [default: that of -march, or else native]
    #[arg(long, value_name = "CPU", help_heading = "Generated code")]
    target: Option<Target>,
    /// Use no threads, and so no OpenMP runtime
    #[arg(long, help_heading = "Generated code")]
    serial: bool,
    /// The estimated cycles of work that each thread must have; 0 always runs the new version, on all threads
    #[arg(long, value_name = "CYCLES", default_value_t = codegen::Options::default().thread_work, help_heading = "Generated code")]
    thread_work: u64,
    /// The isl operations for each array or loop nest, past which it is left alone; 0 is no limit
    #[arg(long, value_name = "COUNT", default_value_t = Budget::default().0, help_heading = "Running")]
    budget: u64,
    /// Work on this many functions at once [default: one for each processor]
    #[arg(short, long, value_name = "COUNT", help_heading = "Running")]
    jobs: Option<usize>,
    /// Show the time of each stage; twice, also that of each array and the cost of each offer
    #[arg(short, long, action = clap::ArgAction::Count, help_heading = "Running")]
    pub verbose: u8,
    /// Print completions for a shell
    #[arg(long, value_name = "SHELL", exclusive = true, help_heading = "Running")]
    pub completions: Option<clap_complete::Shell>,
}

impl Arguments {
    /// The options of the run. `path` is the input, unless that is standard input.
    pub fn options(&self, path: Option<PathBuf>, cc: &CompilerFlags) -> Result<Options, UnknownTarget> {
        let (budget, defaults, exact_flags) = (Budget(self.budget), codegen::Options::default(), cc.compiler.is_some());
        let from_environment =
            || std::env::var("CC").unwrap_or_default().split_whitespace().map(str::to_owned).collect();
        let target = match &self.target {
            Some(target) => target.clone(),
            None => cc.processor().unwrap_or("native").parse()?,
        };
        Ok(Options {
            report: self.report.is_some(),
            emit: if self.dump { Emit::Ssa } else { self.emit },
            host: HostOptions {
                path,
                compiler: cc.compiler.clone().map_or_else(from_environment, |compiler| vec![compiler]),
                include: self.include.clone(),
                define: Vec::new(),
                flags: cc.flags.clone(),
                exact_flags,
                semantics: rewrite::semantics(&cc.flags, exact_flags),
                functions: self.function.clone(),
                budget: self.budget,
                selective: self.selective,
                threads: !self.serial,
                jobs: self.jobs.unwrap_or(0),
            },
            expand: expand::Options { only: self.only.clone(), keep: self.keep.clone(), budget },
            optimize: self.optimize.then_some(schedule::Options { threads: !self.serial, target }),
            check: self.check.then(|| check::Options {
                sizes: self.set.clone(),
                budget: self.budget.saturating_mul(BUDGETS_PER_PROOF),
            }),
            codegen: codegen::Options {
                max_memory: self.max_memory.unwrap_or(defaults.max_memory),
                threads: !self.serial,
                thread_work: self.thread_work,
                budget,
            },
        })
    }
}

/// Shows which loops of a build changed, which did not, and why
#[derive(Parser)]
#[command(name = "scop-expand summary", bin_name = "scop-expand summary")]
pub struct SummaryArguments {
    /// The folder that SCOP_REPORT named while scop-cc ran
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// What to print
    #[arg(long, default_value = "report", value_parser = ["report", "html"])]
    pub emit: String,
    /// Write to this file and not to standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
}

fn assignment(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.parse().map_err(|error| format!("{error}"))?))
}

fn bytes(text: &str) -> Result<u64, parse_size::Error> {
    parse_size::Config::new().with_binary().parse_size(text)
}
