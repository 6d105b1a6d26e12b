//! What a result must keep of its original: arrays, statements and bodies.

use indexmap::IndexMap;

use super::witness::{Failure, Proof, refute, tuple};
use super::{Counterexample, Fault, Sizes};
use crate::isl;
use crate::scop::{AccessId, AccessKind, Expr, Role, Scop, ScopArrayInfo, Statement, Step, Storage};

fn require(holds: bool, message: impl FnOnce() -> String) -> Proof {
    match holds {
        true => Ok(()),
        false => {
            Err(Failure::Wrong(Counterexample { fault: Fault::Mismatch, message: message(), sizes: Sizes::default() }))
        }
    }
}

/// For each statement of `result`, the statement of `original` that it is; `None` for an added copy.
pub(super) fn twins(original: &Scop, result: &Scop) -> Proof<Vec<Option<usize>>> {
    let same_inputs = original.parameters == result.parameters && original.invariants == result.invariants;
    require(same_inputs, || "the result has other parameters or invariants".into())?;
    let outside = result.context.subtract(&original.context).from_params();
    refute(result, &outside, Fault::Mismatch, |_| "the result's context holds, and the original's does not".into())?;
    arrays(original, result)?;

    let mut missing: IndexMap<String, usize> = original.statements.iter().map(Statement::name).zip(0..).collect();
    let mut twins = Vec::new();
    for statement in &result.statements {
        let name = statement.name();
        let twin = missing.swap_remove(&name);
        match twin {
            Some(twin) => same_statement(&original.statements[twin], statement, result)?,
            None => require(is_copy(statement)?, || format!("`{name}` is new, and is not a plain copy"))?,
        }
        twins.push(twin);
    }
    for (name, &id) in &missing {
        let statement = &original.statements[id];
        let harmless = is_copy(statement)? || statement.domain.intersect_params(&result.context).is_empty()?;
        require(harmless, || format!("`{name}` is missing, and is not a plain copy"))?;
    }
    Ok(twins)
}

fn arrays(original: &Scop, result: &Scop) -> Proof {
    for (id, array) in original.arrays.iter().enumerate() {
        let kept = result.arrays.get(id).map_or(Ok(false), |twin| same_array(array, twin))?;
        require(kept, || format!("the array `{}` is missing or declared otherwise", array.name))?;
    }
    let mut added = result.arrays.iter().skip(original.arrays.len());
    added.try_for_each(|new| require(new.storage != Storage::Program, || format!("`{}` is not scratch", new.name)))
}

fn same_array(a: &ScopArrayInfo, b: &ScopArrayInfo) -> isl::Result<bool> {
    let outline = |x: &ScopArrayInfo| (x.kind, x.element, x.live_out, x.rank(), x.storage == Storage::Program);
    let mut same = (&a.name, &a.base) == (&b.name, &b.base) && outline(a) == outline(b);
    for sizes in a.sizes.iter().zip(&b.sizes) {
        same &= match sizes {
            (Some(a), Some(b)) => a.plain_is_equal(b)?,
            (a, b) => a.is_none() && b.is_none(),
        };
    }
    Ok(same)
}

fn same_statement(before: &Statement, after: &Statement, result: &Scop) -> Proof {
    let name = before.name();
    let outline = |s: &Statement| s.accesses.iter().map(|a| (a.kind, a.dynamic.len())).collect::<Vec<_>>();
    require(before.body == after.body, || format!("`{name}` has another body"))?;
    require(outline(before) == outline(after), || format!("`{name}` has other kinds of access"))?;
    require(before.domain.space().has_equal_tuples(&after.domain.space())?, || format!("`{name}` has other loops"))?;
    let differing = before.domain.subtract(&after.domain).union(&after.domain.subtract(&before.domain));
    refute(result, &differing.intersect_params(&result.context), Fault::Mismatch, |at| {
        format!("{} runs in only one of the versions", tuple(&name, at))
    })
}

/// Whether each instance reads one cell and writes its value to another.
fn is_copy(statement: &Statement) -> isl::Result<bool> {
    let [read, write] = statement.accesses.as_slice() else { return Ok(false) };
    if (read.kind, write.kind) != (AccessKind::Read, AccessKind::Write) || !read.dynamic.is_empty() {
        return Ok(false);
    }
    let Some(body) = &statement.body else {
        let mut copies = statement.role != Role::Source;
        for piece in &read.pieces {
            copies &= piece.relation.intersect_domain(&statement.domain).is_single_valued()?;
        }
        return Ok(copies);
    };
    // The value may pass through locals on its way.
    let mut holder = None;
    let is_value = |value: &Expr<AccessId>, holder| match value {
        Expr::Local(local, _) => holder == Some(*local),
        other => matches!(other, Expr::Load(..)),
    };
    for step in &body.steps {
        match step {
            Step::Assign(local, value) if is_value(value, holder) => holder = Some(*local),
            Step::Store(_, value) => return Ok(is_value(value, holder)),
            _ => break,
        }
    }
    Ok(false)
}
