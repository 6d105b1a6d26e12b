//! Whether, and how, a parallel loop's work is shared among threads.

use super::index::{Translator, inside};
use super::{Mode, Options, Value};
use crate::arith::{BinaryOp, Type};
use crate::isl::{Dim, Result, Set};
use crate::scop::extent::Axis;
use crate::scop::frames::{Frames, LoopId, LoopInfo};
use crate::scop::{Expr, LoopKind, Role, Scop};

/// Estimates the work from the box around the instances of the deepest statements.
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
    let LoopInfo { depth, ref statements, .. } = frames.loops[id];
    let is_source = |id: usize| scop.statements[id].role == Role::Source;
    let depth_of = |id: &&usize| if is_source(**id) { frames.frame(**id).loops.len() } else { 0 };
    let &statement = statements.iter().max_by_key(depth_of).expect("a loop holds a statement");
    let deepest = frames.frame(statement);
    let accesses: usize = statements
        .iter()
        .filter(|id| depth_of(id) == deepest.loops.len())
        .map(|&id| scop.statements[id].pieces().count())
        .sum();
    let outer = deepest.iteration.truncate(Dim::Out, depth).intersect_domain(&scop.statements[statement].domain);
    let instances = inside(&outer.reverse().wrap().flatten(), depth);
    let (mut needed, mut work) = (options.thread_work as f64 / accesses.max(1) as f64, None::<Value>);
    for dim in 0..instances.dim(Dim::Out) {
        let size = translator.piecewise(&Axis::of(&instances, dim)?.size, known)?.convert(Type::F64);
        match size.as_constant() {
            Some(size) => needed /= size.as_float().max(1.0),
            None => work = Some(work.map_or(size.clone(), |work| work.binary(BinaryOp::Mul, size))),
        }
    }
    let enough = |work: Value| work.binary(BinaryOp::Ge, Expr::integer(Type::F64, needed.ceil() as i128));
    let mut iterations = inside(&deepest.iterations, depth);
    for (dim, &id) in deepest.loops[depth..].iter().enumerate().skip(1).rev() {
        if matches!(frames.kind(scop, id), LoopKind::Lanes | LoopKind::Unrolled) {
            iterations = iterations.project_out(Dim::Out, dim, 1);
        }
    }
    let apart = iterations.eliminate(Dim::Out, 0, 1).intersect(&iterations.eliminate(
        Dim::Out,
        1,
        iterations.dim(Dim::Out) - 1,
    ));
    Ok(Mode::Threads {
        worthwhile: work.map_or(Expr::Constant((needed <= 1.0).into()), enough),
        uneven: !apart.is_subset(&iterations)?,
    })
}
