//! C++ and Fortran go through LLVM IR, with no other program than the compiler itself.
//!
//! The compiler writes out its IR before the first pass, while it compiles the original. A second run takes that IR
//! through the passes that simplify, without those that reshape loops. scop-expand rewrites the result.

use std::path::Path;

use crate::call::{Call, Language, Source, file_name};
use crate::compiler;
use crate::optimizer::{self, Rewritten};
use crate::processor::Processor;
use crate::remarks::Audience;
use crate::{Refusal, Result};

/// The first version that has all the options used here.
const OLDEST_LLVM: u32 = 22;

/// The passes of `-O2` that hide loops, counters and subscripts. They run later, on what we hand back.
const POSTPONED: &str = "instcombine,aggressive-instcombine,jump-threading,reassociate,gvn,indvars,loop-idiom,\
    loop-rotate,loop-unroll-full,loop-unroll,loop-interchange,loop-vectorize,slp-vectorizer,vector-combine,\
    loop-load-elim,loop-distribute,simple-loop-unswitch,libcalls-shrinkwrap,loop-sink,tailcallelim,div-rem-pairs,\
    mldst-motion,rel-lookup-table-converter,cg-profile";

/// Makes sure that the compiler can give us IR.
pub fn check_compiler(call: &Call, source: &Source) -> Result<()> {
    let (language, compiler) =
        if source.language == Language::Fortran { ("Fortran", "flang") } else { ("C++", "clang++") };
    match compiler::llvm_version(call) {
        Some(OLDEST_LLVM..) => Ok(()),
        _ => Err(Refusal::Advice(format!("{language} is optimized only with {compiler} {OLDEST_LLVM} or later"))),
    }
}

/// The flags that make a compilation leave its IR in `dump`, and change nothing else.
pub fn dump_flags(call: &Call, dump: &Path) -> Vec<String> {
    let folder = format!("-ir-dump-directory={}", dump.display());
    // A request for remarks puts the source's lines into the IR, though not into the object.
    let lines = (Audience::of(call).exists() && call.last("-Rpass").is_none()).then_some("-Rpass=scop");
    ["-mllvm", "-print-before-pass-number=1", "-mllvm", &folder].into_iter().chain(lines).map(str::to_owned).collect()
}

/// Optimizes a file whose IR is in `dump`, or else has yet to be made. `folder` is ours.
pub fn rewrite(call: &Call, source: &Source, dump: Option<&Path>, folder: &Path) -> Result<Rewritten> {
    let to_ir = || {
        let mut command = compiler::command(call);
        command.args(call.settings()).args(["-w", "-fno-lto", "-S", "-emit-llvm"]);
        command
    };
    let own_dump = folder.join("dump");
    if dump.is_none() {
        let mut command = to_ir();
        command.args(dump_flags(call, &own_dump)).args(Audience::of(call).exists().then_some("-Rpass=scop"));
        command.args(source.stated.iter().flat_map(|language| ["-x", language]));
        compiler::output(command.args(["-mllvm", "-opt-bisect-limit=0", "-o", "/dev/null", &source.path]))?;
    }
    let raw = dump.unwrap_or(&own_dump).read_dir()?.next();
    let raw = raw.ok_or_else(|| Refusal::Failure("the compiler wrote no IR".into()))??.path();
    let processor = processor(call, &String::from_utf8_lossy(&std::fs::read(&raw)?))?;

    let prepared = folder.join("prepared.ll");
    let postponed = format!("-opt-disable={POSTPONED}");
    compiler::output(to_ir().args(["-mllvm", &postponed, "-o"]).arg(&prepared).args(["-x", "ir"]).arg(&raw))?;
    // The compiler names its outputs after its input.
    std::fs::create_dir(folder.join("new"))?;
    let output = folder.join("new").join(file_name(&source.path)).with_extension("ll");
    let (mut report, is_changed) = optimizer::run(call, &processor, &prepared, &output)?;
    if Audience::of(call).exists() {
        report.locate(&std::fs::read(&prepared)?, Path::new(&source.path));
    }
    let path = output.to_string_lossy().into_owned();
    let arguments = match &source.stated {
        _ if !is_changed => Vec::new(),
        Some(language) => vec!["-x".into(), "ir".into(), path, "-x".into(), language.clone()],
        None => vec![path],
    };
    Ok(Rewritten { report, arguments })
}

/// The processor that a module is for, if its results are the same whatever shape its loops have.
fn processor(call: &Call, module: &str) -> Result<Processor> {
    let triple = module.lines().find_map(|line| line.strip_prefix("target triple = \"")).unwrap_or_default();
    let lists = module.split("\"target-features\"=\"").skip(1).filter_map(|rest| rest.split('"').next());
    let features: Vec<_> = lists.flat_map(|list| list.split(',')).filter_map(|it| it.strip_prefix('+')).collect();
    // flang names only the processor, and leaves its features to be looked up.
    let named = module.split("\"target-cpu\"=\"").nth(1).and_then(|rest| rest.split('"').next()).unwrap_or("x86-64");
    let implied = match named.parse::<scop_expand::Target>().map(|target| target.vectors) {
        Ok(scop_expand::Vectors::Avx512) => &["avx512vl", "avx2", "fma"][..],
        Ok(scop_expand::Vectors::Avx2) => &["avx2", "fma"],
        Ok(_) if !named.starts_with("bdver") => &[],
        _ => &["fma"],
    };
    let is_off = |feature: &str| module.contains(&format!("-{feature},")) || module.contains(&format!("-{feature}\""));
    let has = |feature: &str| features.contains(&feature) || implied.contains(&feature) && !is_off(feature);
    let processor = Processor::new(triple.split('-').next().unwrap_or_default(), has)?;
    let may_fuse = |line: &str| line.contains(" = fmul ") && (line.contains(" contract ") || line.contains(" fast "));
    if optimizer::has_fast_math(call) {
        Ok(processor)
    } else if processor.has_fma && module.lines().any(may_fuse) {
        Err(optimizer::fusing())
    } else if call.last("-fveclib=").is_some_and(|library| library != "none") {
        Err(Refusal::Advice("the functions of -fveclib round differently in lanes, so results could change".into()))
    } else {
        Ok(processor)
    }
}
