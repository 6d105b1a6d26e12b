//! The first step of a result that was not made from its original directly, but from a [`Rewriting`] of it.
//!
//! The rewriting may have cut statements into parts, and given them further iterators. So the original is cut in the same
//! way, once each instance is known to be in exactly one part. Then the two have the same statements, and the usual proof
//! applies.
//!
//! A part may run an instance several times. In the original only the last of those copies then writes. If every copy gets
//! the values that the instance got, all compute the same, and so a read may have any of them for its source.

use super::Fault;
use super::witness::{Proof, refute};
use crate::isl::{Dim, Id, Map, Set};
use crate::scop::{AccessKind, Rewriting, Scop, Statement, StatementId};

/// `original` with the statements of `rewriting`, each at the times and with the accesses that it had. Each comes with the
/// number of its last iterators that only tell copies apart.
pub(super) fn cut_alike(original: &Scop, rewriting: &Rewriting) -> Proof<(Scop, Vec<usize>)> {
    let (mut statements, mut copy_dims) = (Vec::new(), Vec::new());
    let mut covered: Vec<_> = original.statements.iter().map(|whole| Set::empty(&whole.domain.space())).collect();
    let never = |set: &Set, what: &str| {
        refute(original, &set.intersect_params(&original.context), Fault::Mismatch, |_| what.into())
    };
    for (part, origin) in rewriting.scop.statements.iter().zip(&rewriting.origins) {
        let Some(&StatementId(origin)) = origin.as_ref() else { continue };
        let whole = &original.statements[origin];
        let instance = part.domain.identity().truncate(Dim::Out, whole.domain.dim(Dim::Out));
        let instance = instance.with_tuple(Dim::Out, &Id::new(&whole.name()));
        let twins = instance.then(&instance.reverse()).subtract(&part.domain.identity());
        let is_repeated = !twins.is_empty()?;
        if whole.accesses.iter().any(|access| access.kind == AccessKind::MayWrite) {
            never(&twins.domain(), "an instance that may not write runs twice")?;
        }
        never(&instance.range().intersect(&covered[origin]), "an instance is in two parts of its statement")?;
        covered[origin] = covered[origin].union(&instance.range());

        let added = part.domain.dim(Dim::Out) - whole.domain.dim(Dim::Out);
        let on_part = |map: &Map| map.add_dims(Dim::In, added).with_tuple(Dim::In, &Id::new(&part.name()));
        let mut cut = Statement { domain: part.domain.clone(), schedule: on_part(&whole.schedule), ..whole.clone() };
        for piece in cut.accesses.iter_mut().flat_map(|access| &mut access.pieces) {
            piece.relation = on_part(&piece.relation);
        }
        if is_repeated {
            let copy = part.domain.identity().project_out(Dim::Out, 0, whole.domain.dim(Dim::Out));
            cut.schedule = cut.schedule.flat_range_product(&copy);
            let last = instance.reverse().lexmax().range();
            for piece in cut.accesses.iter_mut().filter(|it| it.kind.writes()).flat_map(|access| &mut access.pieces) {
                piece.relation = piece.relation.intersect_domain(&last);
            }
        }
        copy_dims.push(if is_repeated { added } else { 0 });
        statements.push(cut);
    }
    for (whole, covered) in original.statements.iter().zip(&covered) {
        never(&whole.domain.subtract(covered).union(&covered.subtract(&whole.domain)), "an instance is lost or new")?;
    }
    Ok((original.with_statements(statements)?, copy_dims))
}

/// `scop` without its plain copies of cells onto themselves.
pub(super) fn without_self_copies(scop: &Scop) -> Proof<Scop> {
    let mut statements = Vec::new();
    for statement in &scop.statements {
        let is_self_copy = match &Vec::from_iter(statement.pieces())[..] {
            [from, to] if statement.is_plain_copy() && from.array == to.array => from
                .relation
                .intersect_domain(&statement.domain)
                .is_equal(&to.relation.intersect_domain(&statement.domain))?,
            _ => false,
        };
        statements.extend((!is_self_copy).then(|| statement.clone()));
    }
    Ok(scop.with_statements(statements)?)
}
