//! The passes on one region, in their order.

use super::Options;
use crate::codegen::{self, Program};
use crate::dataflow::Analysis;
use crate::isl::Result;
use crate::report::Outcome;
use crate::schedule::Effort;
use crate::scop::{Region, Remark};
use crate::{expand, schedule};

const NO_COMMON_EXIT: &str =
    "the original code always runs: a loop that ends on its data has no statement that all its executions share";

const TIE_OF_ZEROS: &str = "the original code always runs: given zeros of both signs, this `fmin` or `fmax` returns \
    whichever the compiler likes; write it with `?:`";

/// Expands a region, or under `-O` optimizes it. The code of the result is generated if it `needs_code`, and always
/// under `-O`, so that no report promises what code generation then gives up.
pub(super) fn run(mut region: Region, options: &Options, needs_code: bool) -> Result<(Outcome, Option<Program>)> {
    let knows_exits = region.scop.mark_exits(&region.embedding.exits);
    let mut outcome = match &options.optimize {
        None => {
            let expand::Expansion { scop, remarks, analysis } = expand::expand(&region.scop, &options.expand)?;
            let changed = scop.arrays.len() > region.scop.arrays.len();
            Outcome { region, result: scop, remarks, analysis, became: None, changed }
        }
        Some(optimize) => {
            let analysis = schedule::analyse_for_speed(&region.scop, &options.expand)?;
            optimized(region, analysis, optimize, Effort::Full)
        }
    };
    if !outcome.changed || !(needs_code || options.optimize.is_some()) {
        return Ok((outcome, None));
    }
    let first_line = outcome.region.lines.map(|lines| lines.0);
    let generated = match tie_of_zeros(&outcome.region, &outcome.analysis) {
        Some(remark) => Err(remark),
        None if !knows_exits => Err(Remark::at(first_line, NO_COMMON_EXIT)),
        None => match generate(&mut outcome, options) {
            Err(codegen::Error::NoBody { .. }) => return Ok((outcome, None)),
            generated => generated.map_err(|error| error.remark(first_line)),
        },
    };
    let program = generated.map_err(|remark| give_up(&mut outcome, remark)).ok();
    Ok((outcome, program))
}

/// The remark for a region of a C or LLVM program, if new code could change the sign of a zero in its results.
fn tie_of_zeros(region: &Region, analysis: &Analysis) -> Option<Remark> {
    let keeps_signs = region.lines.is_some() && !region.embedding.semantics.reassociates;
    let statement = keeps_signs.then(|| analysis.tie_of_zeros())??;
    Some(Remark::at(region.scop.statements[statement].line, TIE_OF_ZEROS))
}

/// The outcome under `-O`.
fn optimized(region: Region, analysis: Analysis, options: &schedule::Options, effort: Effort) -> Outcome {
    let schedule::Optimized { scop, loops, remarks } = match tie_of_zeros(&region, &analysis) {
        Some(remark) => schedule::Optimized {
            scop: region.scop.clone(),
            loops: vec![String::new(); analysis.flow.nesting.loops.len()],
            remarks: vec![remark],
        },
        None => schedule::optimize_in(&analysis, options, &region.embedding, effort),
    };
    let remarks = [analysis.left_alone.clone(), remarks].concat();
    let changed = loops.iter().any(|became| !became.is_empty());
    Outcome { region, result: scop, remarks, analysis, became: Some(loops), changed }
}

/// Generates the code of an outcome. If that fails under `-O`, the outcome is replaced by one with a simpler schedule.
fn generate(outcome: &mut Outcome, options: &Options) -> std::result::Result<Program, codegen::Error> {
    let generated = codegen::program(&outcome.region, &outcome.result, &options.codegen);
    let (Err(codegen::Error::Infeasible(_)), Some(optimize)) = (&generated, &options.optimize) else {
        return generated;
    };
    let plain = optimized(outcome.region.clone(), outcome.analysis.clone(), optimize, Effort::Plain);
    if !plain.changed || plain.became == outcome.became {
        return generated;
    }
    *outcome = plain;
    codegen::program(&outcome.region, &outcome.result, &options.codegen)
}

/// Takes back what the passes made of a region that gets no code.
fn give_up(outcome: &mut Outcome, remark: Remark) {
    outcome.remarks.push(remark);
    outcome.changed = false;
    if let Some(became) = &mut outcome.became {
        became.fill(String::new());
        outcome.result = outcome.region.scop.clone();
    }
}
