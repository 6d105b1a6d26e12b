//! Runs both versions at a few sizes, and compares their live arrays bit for bit.

use std::ops::RangeInclusive;

use super::interpret::budget;
use super::witness::tuple;
use super::{Counterexample, Data, Fault, Memory, Sizes, Stop, interpret};
use crate::arith::Constant;
use crate::isl::{self, Dim};
use crate::scop::Scop;

/// The most instances of the original in a run whose sizes the checker chose.
const AUTOMATIC_LIMIT: usize = 50_000;
/// The most accesses in such a run, which lowers the limit for regions with long bodies.
const AUTOMATIC_ACCESSES: usize = 1_000_000;
/// The most instances in a run whose sizes the user chose.
const CHOSEN_LIMIT: usize = 4_000_000;
/// A size that spans more than two strips of a loop, and ends inside one.
const LARGE: i64 = 70;
/// The number of parameters that get a run in which they are large.
const LARGE_PARAMETERS: usize = 6;
/// Ever narrower ranges of integers, for regions that divide by their data or use it as subscripts.
const INTEGERS: [RangeInclusive<i64>; 5] = [-9..=99, 0..=3, 1..=2, 1..=1, 0..=0];

/// The sizes at which both versions ran and agreed, or why there are none.
pub(super) fn run(
    original: &Scop,
    result: &Scop,
    chosen: &[(String, i64)],
) -> Result<Result<Vec<Sizes>, String>, Counterexample> {
    let chosen: Vec<_> =
        original.parameters.iter().map(|p| chosen.iter().rfind(|set| set.0 == p.name).map(|set| set.1)).collect();
    let (size_targets, limit) = match chosen.iter().any(Option::is_some) {
        true => (vec![(0..chosen.len()).map(small).collect()], CHOSEN_LIMIT),
        false => (size_targets(chosen.len()), automatic_limit(original)),
    };
    // All runs share one budget. The inner attempts report when it is spent.
    let runs = || Ok::<_, isl::Error>(run_at(original, result, &chosen, size_targets, limit));
    isl::attempt(budget(result, limit), runs).unwrap_or_else(|error| Ok(Err(error.to_string())))
}

fn automatic_limit(scop: &Scop) -> usize {
    let longest = scop.statements.iter().map(|statement| statement.accesses.len()).max().unwrap_or(0);
    AUTOMATIC_LIMIT.min(AUTOMATIC_ACCESSES / longest.max(1))
}

/// Runs near each of `size_targets`, with the parameters that the user has `chosen` put in.
fn run_at(
    original: &Scop,
    result: &Scop,
    chosen: &[Option<i64>],
    size_targets: Vec<Vec<i64>>,
    limit: usize,
) -> Result<Result<Vec<Sizes>, String>, Counterexample> {
    let (mut tried, mut runs, mut ran_nothing) = (Vec::new(), Vec::new(), true);
    let mut obstacle = "no statement runs at the sizes tried".to_owned();
    for target in size_targets {
        let target: Vec<_> = target.iter().zip(chosen).map(|(&target, chosen)| chosen.unwrap_or(target)).collect();
        let sizes = match nearest_sizes(result, &target) {
            Ok(sizes) => sizes,
            Err(error) => {
                obstacle = error.to_string();
                break;
            }
        };
        if sizes.0.iter().zip(chosen).any(|(size, chosen)| chosen.is_some_and(|chosen| chosen != size.1)) {
            return Ok(Err("the chosen sizes are outside the region's context".into()));
        }
        if tried.contains(&sizes) {
            continue;
        }
        tried.push(sizes.clone());
        match trial(original, result, &sizes, limit)? {
            Ok(instances) => {
                runs.push(sizes);
                ran_nothing &= instances == 0;
            }
            Err(Stop::Undefined(what)) => obstacle = format!("on all seeded data the original is undefined: {what}"),
            Err(stop) => obstacle = stop.to_string(),
        }
    }
    Ok(if ran_nothing { Err(obstacle) } else { Ok(runs) })
}

/// Small sizes that differ, so that a mixed-up parameter shows.
fn small(position: usize) -> i64 {
    [5, 3, 4][position % 3]
}

/// The sizes to aim at for `count` parameters: all 0, all 1, all small, and then one large at a time.
fn size_targets(count: usize) -> Vec<Vec<i64>> {
    let large = |which| (0..count).map(|position| if position == which { LARGE } else { small(position) }).collect();
    let mut size_targets = vec![vec![0; count], vec![1; count], (0..count).map(small).collect()];
    size_targets.extend((0..count.min(LARGE_PARAMETERS)).map(large));
    size_targets
}

/// Values that the context and the parameters' types allow. In turn, each is the least that is not below its
/// target, or else the greatest. There is one target for each parameter.
pub fn nearest_sizes(scop: &Scop, targets: &[i64]) -> isl::Result<Sizes> {
    isl::attempt(super::Options::default().budget, || {
        let context = scop.context.align_params(&scop.parameter_space()).from_params();
        let mut allowed = context.move_dims(Dim::Out, 0, Dim::Param, 0, targets.len());
        for (dim, parameter) in scop.parameters.iter().enumerate() {
            let (least, greatest) = parameter.ty.range();
            let (least, greatest) = (least.max((-i64::MAX).into()), greatest.min(i64::MAX.into()));
            allowed = allowed.lower_bound(Dim::Out, dim, least).upper_bound(Dim::Out, dim, greatest);
        }
        let mut sizes = Vec::new();
        for (dim, (parameter, &target)) in scop.parameters.iter().zip(targets).enumerate() {
            let above = allowed.lower_bound(Dim::Out, dim, target.into());
            let value = if above.is_empty()? { allowed.dim_max_value(dim)? } else { above.dim_min_value(dim)? };
            let value = value.ok_or_else(|| isl::Error::Invalid("no sizes of 64 bits satisfy the context".into()))?;
            allowed = allowed.fix(Dim::Out, dim, value.into());
            sizes.push((parameter.name.clone(), value));
        }
        Ok(Sizes(sizes))
    })
}

/// Compares the versions on the first data for which the original is defined. Returns the number of its
/// instances, or what prevented the comparison.
fn trial(original: &Scop, result: &Scop, sizes: &Sizes, limit: usize) -> Result<Result<usize, Stop>, Counterexample> {
    let differs = |message| Counterexample { fault: Fault::Differs, message, sizes: sizes.clone() };
    let mut obstacle = Ok(0);
    for (seed, integers) in (0..).zip(INTEGERS) {
        let data = Data { seed, integers };
        let expected = match interpret(original, sizes, &data, limit) {
            Ok(memory) => memory,
            Err(stop @ Stop::Undefined(_)) => {
                obstacle = Err(stop);
                continue;
            }
            Err(stop) => return Ok(Err(stop)),
        };
        // Copies add instances.
        return match interpret(result, sizes, &data, 4 * limit) {
            Ok(actual) => difference(original, &expected, &actual)
                .map_or(Ok(Ok(expected.instance_count())), |message| Err(differs(message))),
            Err(Stop::Undefined(what)) => Err(differs(what)),
            Err(stop) => Ok(Err(stop)),
        };
    }
    Ok(obstacle)
}

/// Describes the first live cell that ends with different values.
fn difference(original: &Scop, expected: &Memory, actual: &Memory) -> Option<String> {
    for (id, array) in original.arrays_by_id().filter(|(_, array)| array.live_out) {
        let differs = |cell: &&[i64]| expected.get(id, cell).is_some_and(|value| actual.get(id, cell) != Some(value));
        if let Some(cell) = expected.written(id).chain(actual.written(id)).find(differs) {
            let describe = |memory: &Memory| {
                let origin = memory.writer(id, cell).unwrap_or_else(|| "before the region".into());
                format!("{} (from {origin})", text(memory.get(id, cell)))
            };
            return Some(format!(
                "{} ends as {}, not {}",
                tuple(&array.name, cell),
                describe(actual),
                describe(expected)
            ));
        }
    }
    None
}

fn text(value: Option<Constant>) -> String {
    match value {
        Some(value) => value.as_integer().map_or_else(|| value.as_float().to_string(), |integer| integer.to_string()),
        None => "an undefined value".into(),
    }
}
