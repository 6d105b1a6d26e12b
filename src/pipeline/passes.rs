//! The passes on one region, in their order.

use super::Options;
use crate::codegen::{self, Program};
use crate::isl::Result;
use crate::report::Outcome;
use crate::scop::Region;
use crate::{expand, schedule};

/// Expands a region, or under `-O` optimizes it. The code of the result is generated if it `needs_code`, and always
/// under `-O`, so that no report promises what code generation then gives up.
pub(super) fn run(region: Region, options: &Options, needs_code: bool) -> Result<(Outcome, Option<Program>)> {
    let mut outcome = match &options.optimize {
        None => {
            let expand::Expansion { scop, remarks, analysis } = expand::expand(&region.scop, &options.expand)?;
            let changed = scop.arrays.len() > region.scop.arrays.len();
            Outcome { region, result: scop, remarks, analysis, became: None, changed }
        }
        Some(optimize) => {
            let analysis = schedule::analyse_for_speed(&region.scop, &options.expand)?;
            let schedule::Optimized { scop, loops, remarks } = schedule::optimize(&analysis, optimize);
            let remarks = [analysis.left_alone.clone(), remarks].concat();
            let changed = loops.iter().any(|became| !became.is_empty());
            Outcome { region, result: scop, remarks, analysis, became: Some(loops), changed }
        }
    };
    if !outcome.changed || !(needs_code || options.optimize.is_some()) {
        return Ok((outcome, None));
    }
    let program = match codegen::program(&outcome.region, &outcome.result, &options.codegen) {
        Ok(program) => Some(program),
        Err(codegen::Error::NoBody { .. }) => None,
        Err(error) => {
            outcome.remarks.push(error.remark(outcome.region.lines.map(|lines| lines.0)));
            outcome.changed = false;
            if let Some(became) = &mut outcome.became {
                became.fill(String::new());
                outcome.result = outcome.region.scop.clone();
            }
            None
        }
    };
    Ok((outcome, program))
}
