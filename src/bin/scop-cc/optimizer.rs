//! Runs scop-expand. It is a process of its own, so that no fault in it can stop a build.

use std::path::{Path, PathBuf};

use scop_expand::launcher::FileReport;

use crate::call::Call;
use crate::compiler;
use crate::processor::Processor;
use crate::remarks::Audience;
use crate::{Refusal, Result};

/// A source file after scop-expand has seen it.
pub struct Rewritten {
    pub report: FileReport,
    /// The arguments that stand for the file in the compiler's command; empty if it has no new code.
    pub arguments: Vec<String>,
}

/// The advice for a build in which the compiler chooses which products and sums to fuse. Its choice depends on the
/// shape of the code, so new code could round differently.
pub fn fusing() -> Refusal {
    Refusal::Advice("the compiler may fuse multiplies and adds, so results could change; add -ffp-contract=off".into())
}

/// Whether the user has given up exact floating-point results.
pub fn has_fast_math(call: &Call) -> bool {
    scop_expand::rewrite::semantics(&call.settings(), true).reassociates
}

/// Optimizes `input` into `output`, whose extension tells the language of both, and tells whether there is new code.
/// The report is empty unless somebody has asked for it, as it takes a fifth of the time.
pub fn run(call: &Call, processor: &Processor, input: &Path, output: &Path) -> Result<(FileReport, bool)> {
    let report = Audience::of(call).exists().then(|| output.with_extension("json"));
    let is_ir = output.extension().is_some_and(|it| it == "ll");
    let language = if is_ir { "llvm" } else { "c" };
    let further = shlex::split(&std::env::var("SCOP_FLAGS").unwrap_or_default());
    let further = further.ok_or_else(|| Refusal::Failure("a quote in SCOP_FLAGS is never closed".into()))?;
    let mut command = compiler::without_header_lists(program());
    command.arg(input).args([
        "-O",
        "--selective",
        "--format",
        language,
        "--emit",
        language,
        "--target",
        processor.name(call),
    ]);
    command.args((!call.has_openmp()).then_some("--serial")).args(further);
    command.arg("-o").arg(output).args(report.iter().flat_map(|report| [Path::new("--report"), report]));
    if !is_ir {
        command.arg("--cc").arg(&call.compiler).args(call.settings());
    }
    compiler::output(command.env("NO_COLOR", "1"))?;
    let report = match report {
        Some(report) => serde_json::from_slice(&std::fs::read(report)?).map_err(std::io::Error::from)?,
        None => FileReport::default(),
    };
    Ok((report, std::fs::read(input)? != std::fs::read(output)?))
}

/// The scop-expand that was installed with us, or else the one on the `PATH`.
fn program() -> PathBuf {
    let beside = std::env::current_exe().map(|own| own.with_file_name("scop-expand"));
    beside.ok().filter(|path| path.is_file()).unwrap_or("scop-expand".into())
}
