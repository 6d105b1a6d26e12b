//! Assumptions about sizes. An empty inner loop lets values through that a real run overwrites, so a model for
//! all parameter values shows dependences that no run worth speeding up has.

use crate::expand::{self, Analysis};
use crate::isl::{self, Dim, Result, Set};
use crate::scop::Scop;

/// The least sizes to try, in turn.
const LEAST_SIZES: [i128; 3] = [1, 2, 4];
/// How many earlier domains a new one is compared with. A search of all would take quadratic time.
const RECENT_DOMAINS: usize = 8;

/// The analysis of `scop` for sizes that are not negative and, if that frees a loop or spares a copy, not tiny.
/// For other sizes generated code runs the original.
pub fn analyse_for_speed(scop: &Scop, options: &expand::Options) -> Result<Analysis> {
    let accesses = scop.statements.iter().map(|statement| statement.accesses.len()).sum();
    let sizes = options.budget.attempt(accesses, || sizes(scop)).unwrap_or_default();
    let at_least = |least| {
        sizes.iter().fold(Set::universe(&scop.parameter_space()), |set, &size| set.lower_bound(Dim::Param, size, least))
    };
    let analyse = |least| {
        let context = scop.context.intersect(&at_least(least));
        if context.is_empty()? {
            expand::analyse(scop, options)
        } else {
            expand::analyse(&scop.narrowed(context), options)
        }
    };
    let analysis = analyse(0)?;
    match options.budget.attempt(accesses, || least_size(&analysis, &at_least)) {
        Ok(Some(least)) if !sizes.is_empty() => analyse(least),
        _ => Ok(analysis),
    }
}

/// The parameters that bound a loop which is empty when they are negative, and that no statement needs small.
fn sizes(scop: &Scop) -> Result<Vec<usize>> {
    let (space, count) = (scop.parameter_space(), scop.parameters.len());
    let (mut bounding, mut excluded, mut seen) = (vec![false; count], vec![false; count], Vec::<Set>::new());
    for statement in scop.tree().iter().flat_map(|nest| nest.statements()).map(|id| &scop.statements[id]) {
        let domain = statement.domain.without_tuple().align_params(&space);
        if seen.iter().rev().take(RECENT_DOMAINS).any(|other| other.plain_is_equal(&domain) == Ok(true)) {
            continue;
        }
        let runs = domain.params();
        let bounds = domain.gist_params(&runs);
        for size in (0..count).filter(|&size| domain.involves_dims(Dim::Param, size, 1) != Ok(false)) {
            excluded[size] |= runs.lower_bound(Dim::Param, size, LEAST_SIZES[2]).is_empty()?;
            bounding[size] = bounding[size]
                || (bounds.involves_dims(Dim::Param, size, 1)? && runs.upper_bound(Dim::Param, size, -1).is_empty()?);
        }
        seen.push(domain);
    }
    Ok((0..count).filter(|&size| bounding[size] && !excluded[size]).collect())
}

/// The least size from which on no loop carries a value, and no temporary is read unset, for want of iterations.
fn least_size(analysis: &Analysis, at_least: &dyn Fn(i128) -> Set) -> isl::Result<Option<i128>> {
    let (flow, assumptions, mut needed) = (&analysis.flow, LEAST_SIZES.map(at_least), None);
    let mut note = |points: Set| -> Result<bool> {
        let vanishes = |least: usize| points.intersect_params(&assumptions[least]).is_empty();
        let gone = vanishes(LEAST_SIZES.len() - 1)?;
        if gone {
            needed = needed.max((0..LEAST_SIZES.len()).find(|&least| vanishes(least) == Ok(true)));
        }
        Ok(gone)
    };
    let mut serial = vec![false; flow.nesting.loops.len()];
    for (array, sink) in flow
        .sinks
        .iter()
        .zip(&analysis.original().arrays)
        .flat_map(|(sinks, array)| sinks.iter().flatten().map(move |sink| (array, sink)))
    {
        for (edge, read) in
            sink.edges.iter().filter(|edge| edge.carried).filter_map(|edge| Some((edge, sink.reference?)))
        {
            let id = flow.nesting.around(read)[edge.shared];
            serial[id.0] = serial[id.0] || !note(edge.relation.domain())?;
        }
        if let Some(initial) = sink.initial.as_ref().filter(|_| !array.live_out) {
            note(initial.clone())?;
        }
    }
    Ok(needed.map(|least| LEAST_SIZES[least]))
}
