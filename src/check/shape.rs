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
pub(super) fn counterparts(original: &Scop, result: &Scop) -> Proof<Vec<Option<usize>>> {
    let same_inputs = original.parameters == result.parameters && original.invariants == result.invariants;
    require(same_inputs, || "the result has other parameters or invariants".into())?;
    let outside = result.context.subtract(&original.context).from_params();
    refute(result, &outside, Fault::Mismatch, |_| "the result's context holds, and the original's does not".into())?;
    arrays(original, result)?;

    let mut missing: IndexMap<String, usize> = original.statements.iter().map(Statement::name).zip(0..).collect();
    let mut counterparts = Vec::new();
    for statement in &result.statements {
        let name = statement.name();
        let counterpart = match missing.get(&name) {
            Some(&id) if is_trimmed_copy(&original.statements[id], statement, result)? => None,
            _ => missing.swap_remove(&name),
        };
        match counterpart {
            Some(counterpart) => same_statement(&original.statements[counterpart], statement, result)?,
            None => require(is_copy(statement)?, || format!("`{name}` is new, and is not a plain copy"))?,
        }
        counterparts.push(counterpart);
    }
    for (name, &id) in &missing {
        let statement = &original.statements[id];
        let harmless = is_copy(statement)? || statement.domain.intersect_params(&result.context).is_empty()?;
        require(harmless, || format!("`{name}` is missing, and is not a plain copy"))?;
    }
    Ok(counterparts)
}

fn arrays(original: &Scop, result: &Scop) -> Proof {
    for (id, array) in original.arrays.iter().enumerate() {
        let kept = result.arrays.get(id).map_or(Ok(false), |counterpart| same_array(array, counterpart))?;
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

/// Whether a copy has lost instances, as when all but its last are forwarded. It then counts as one copy that is
/// missing and one that is added.
fn is_trimmed_copy(before: &Statement, after: &Statement, result: &Scop) -> isl::Result<bool> {
    Ok(is_copy(before)?
        && is_copy(after)?
        && before.domain.space().has_equal_tuples(&after.domain.space())?
        && !before.domain.intersect_params(&result.context).is_subset(&after.domain)?)
}

/// The first statement that marks a write as certain although data can make its body skip it.
pub(super) fn skippable_write(scop: &Scop) -> Option<String> {
    let skips = |statement: &&Statement| {
        let Some(body) = &statement.body else { return false };
        skips_certain_write(statement, &body.steps, false, &mut vec![false; body.locals.len()])
    };
    scop.statements.iter().find(skips).map(Statement::name)
}

/// `is_guarded` says whether data decides if `steps` run, and `from_data` which locals depend on data.
fn skips_certain_write(
    statement: &Statement,
    steps: &[Step<AccessId>],
    is_guarded: bool,
    from_data: &mut [bool],
) -> bool {
    let depends = |value: &Expr<AccessId>, from_data: &[bool]| {
        let mut depends = is_guarded;
        value.visit(&mut |part| match part {
            Expr::Load(..) => depends = true,
            Expr::Local(local, _) => depends |= from_data[*local],
            _ => {}
        });
        depends
    };
    steps.iter().any(|step| match step {
        Step::Assign(local, value) => {
            from_data[*local] |= depends(value, from_data);
            false
        }
        Step::Store(place, _) => is_guarded && statement.accesses[place.target.0].kind == AccessKind::Write,
        Step::If(condition, then, otherwise) => {
            let is_guarded = depends(condition, from_data);
            [then, otherwise].iter().any(|branch| skips_certain_write(statement, branch, is_guarded, from_data))
        }
        Step::While(..) => unreachable!("no valid statement has one"),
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
