//! Whether, and how, a parallel loop's work is shared among threads.

use indexmap::IndexSet;

use super::index::{Translator, inside, joined};
use super::{Mode, Options, Value};
use crate::arith::{BinaryOp, Type};
use crate::isl::{Dim, Result, Set};
use crate::scop::extent::Axis;
use crate::scop::frames::{Frames, LoopId};
use crate::scop::{Expr, LoopKind, Role, Scop, Statement};

/// The most innermost loops that an estimate counts.
const MAX_TERMS: usize = 8;

/// The threads wake if the box around the instances of some inner loop holds enough work.
pub(super) fn threads(
    scop: &Scop,
    frames: &Frames,
    id: LoopId,
    translator: &Translator,
    known: &Set,
    options: &Options,
) -> Result<Mode> {
    if options.thread_work == 0 {
        return Ok(Mode::Threads { worthwhile: Expr::Constant(true.into()), uneven: false });
    }
    let (depth, busiest) = (frames.loops[id].depth, busiest(scop, frames, id));
    // For each product of sizes that are not constant, the accesses that it is multiplied by.
    let mut terms = Vec::<(Vec<Value>, f64)>::new();
    for &(statement, accesses) in &busiest {
        let domain = scop.statements[statement].domain.intersect_params(&frames.facts);
        let outer = frames.frame(statement).iteration.truncate(Dim::Out, depth).intersect_domain(&domain);
        let (instances, mut sizes, mut weight) =
            (inside(&outer.reverse().wrap().flatten(), depth), Vec::new(), accesses as f64);
        for dim in 0..instances.dim(Dim::Out) {
            let size = translator.piecewise(&Axis::of(&instances, dim)?.size, known)?.convert(Type::F64);
            match size.as_constant() {
                Some(size) => weight *= size.as_float().max(1.0),
                None => sizes.push(size),
            }
        }
        let wanted = inputs(&sizes);
        match terms.iter_mut().find(|term| inputs(&term.0).is_superset(&wanted)) {
            Some(term) if term.0 == sizes => term.1 += weight,
            // An earlier product grows with all that this one does.
            Some(_) => {}
            None => terms.push((sizes, weight)),
        }
    }
    let reaches = |(sizes, weight): (Vec<Value>, f64)| {
        let needed = (options.thread_work as f64 / weight).ceil() as i128;
        let product = sizes.into_iter().reduce(|product, size| product.binary(BinaryOp::Mul, size));
        product.map_or(Expr::Constant((needed <= 1).into()), |product| {
            product.binary(BinaryOp::Ge, Expr::integer(Type::F64, needed))
        })
    };
    let either = |some, test| joined(BinaryOp::Or, some, test);
    let worthwhile = terms.into_iter().map(reaches).fold(Expr::Constant(false.into()), either);
    Ok(Mode::Threads { worthwhile, uneven: is_uneven(scop, frames, busiest[0].0, depth)? })
}

fn inputs(sizes: &[Value]) -> IndexSet<String> {
    let mut names = IndexSet::new();
    for size in sizes {
        size.visit(&mut |expr| names.extend(if let Expr::Input(name, _) = expr { Some(name.clone()) } else { None }));
    }
    names
}

/// A statement of each of the source's innermost loops in `id`, with the accesses there. Those with the most
/// iterators that vary come first.
fn busiest(scop: &Scop, frames: &Frames, id: LoopId) -> Vec<(usize, usize)> {
    let statements = &frames.loops[id].statements;
    let varying = |statement: usize| {
        let Statement { domain, role, .. } = &scop.statements[statement];
        let varies = |&dim: &usize| !matches!(domain.plain_fixed_value(Dim::Out, dim), Ok(Some(_)));
        if *role == Role::Source { (0..domain.dim(Dim::Out)).filter(varies).count() } else { 0 }
    };
    let mut busiest = Vec::new();
    for group in statements.chunk_by(|&a, &b| frames.frame(a).loops == frames.frame(b).loops) {
        let statement = group.iter().copied().max_by_key(|&statement| varying(statement)).expect("it is not empty");
        busiest
            .push((statement, group.iter().map(|&each| scop.statements[each].pieces().count()).sum::<usize>().max(1)));
    }
    busiest.sort_by_cached_key(|&(statement, _)| std::cmp::Reverse(varying(statement)));
    // Statements directly in the loop count only if it has no other.
    let least = varying(busiest[0].0).min(frames.loops[id].depth + 2);
    busiest.into_iter().filter(|&(statement, _)| varying(statement) >= least).take(MAX_TERMS).collect()
}

/// Whether the loops around `statement` have more to do in some iterations of the one at `depth` than in others.
fn is_uneven(scop: &Scop, frames: &Frames, statement: usize, depth: usize) -> Result<bool> {
    let deepest = frames.frame(statement);
    let mut iterations = inside(&deepest.iterations, depth);
    for (dim, &id) in deepest.loops[depth..].iter().enumerate().skip(1).rev() {
        if matches!(frames.kind(scop, id), LoopKind::Lanes | LoopKind::Unrolled) {
            iterations = iterations.project_out(Dim::Out, dim, 1);
        }
    }
    Ok(!iterations.is_product(1)?)
}
