//! What the cost model knows about loops, statements and accesses.

use indexmap::IndexMap;

use crate::arith::{BinaryOp, Type};
use crate::expand::dependence::Dataflow;
use crate::isl::{Dim, Result};
use crate::scop::extent::Axis;
use crate::scop::frames::{LoopId, SiteId};
use crate::scop::{AccessId, Expr, Scop, Statement, Step};

/// The trip count of a loop whose bounds are not constants: the outermost, and one inside.
const TYPICAL_TRIPS: [f64; 2] = [1000.0, 40.0];

/// How an access moves when one loop takes a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stride {
    Invariant,
    /// To the neighbouring cell.
    Unit,
    /// To another row, or far along its own.
    Far,
    /// Wherever the data says.
    Random,
}

/// The arithmetic of one instance.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Work {
    pub operations: f64,
    /// Floating-point divisions and square roots.
    pub divisions: f64,
    /// Library calls and integer divisions, which have no vector form.
    pub calls: f64,
    /// The longest chain of operations.
    pub chain: f64,
    /// The size of the widest values.
    pub bytes: u64,
}

impl Work {
    fn of(scop: &Scop, statement: &Statement) -> Work {
        let bytes = statement.pieces().map(|piece| scop[piece.array].element.bytes()).max().unwrap_or(4).max(4);
        let Some(body) = &statement.body else { return Work { operations: 2.0, chain: 2.0, bytes, ..Work::default() } };
        let mut work = Work { bytes, ..Work::default() };
        body.visit_exprs(&mut |expr| match expr {
            Expr::Call(function, _) if function.name() == "sqrt" => work.divisions += 1.0,
            Expr::Call(function, _) if function.is_extremum() => work.operations += 2.0,
            Expr::Call(function, _) if !function.is_instruction() => work.calls += 1.0,
            Expr::Binary(BinaryOp::Div, ..) if expr.ty().is_float() => work.divisions += 1.0,
            Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) if divisor.as_constant().is_none() => {
                work.calls += 0.5
            }
            Expr::Binary(..) | Expr::Unary(..) | Expr::Select(_) | Expr::Call(..) => work.operations += 1.0,
            Expr::Convert(ty, _) if *ty != Type::Bool => work.operations += 0.5,
            _ => {}
        });
        body.visit_steps(&mut |step| work.chain += step.operands().into_iter().map(chain).fold(0.0, f64::max));
        work
    }
}

fn chain(expr: &Expr<AccessId>) -> f64 {
    let own = if matches!(expr, Expr::Binary(..) | Expr::Select(_) | Expr::Call(..)) { 1.0 } else { 0.0 };
    own + expr.operands().into_iter().map(chain).fold(0.0, f64::max)
}

/// The subscripts of an access that depend on data.
fn dynamic_subscripts(statement: &Statement, access: usize) -> Vec<&Expr<AccessId>> {
    let mut subscripts = Vec::new();
    if let Some(body) = statement.body.as_ref().filter(|_| !statement.accesses[access].dynamic.is_empty()) {
        body.visit_steps(&mut |step| match step {
            Step::Store(place, _) if place.target.0 == access => subscripts.extend(&place.subscripts),
            _ => {}
        });
        body.visit_exprs(&mut |expr| match expr {
            Expr::Load(place, _) if place.target.0 == access => subscripts.extend(&place.subscripts),
            _ => {}
        });
    }
    subscripts
}

/// One outermost nest.
#[derive(Default)]
pub(super) struct Profile {
    pub work: IndexMap<usize, Work>,
    /// For each loop around the site.
    strides: IndexMap<SiteId, Vec<Stride>>,
    /// The loops whose trip count has a constant bound.
    bounds: IndexMap<LoopId, i64>,
    trips: IndexMap<LoopId, f64>,
}

impl Profile {
    pub(super) fn of(scop: &Scop, flow: &Dataflow, outermost: LoopId) -> Result<Profile> {
        let (frames, mut profile) = (&flow.frames, Profile::default());
        let mut steps = IndexMap::new();
        for id in frames.inside(outermost) {
            let (values, depth) = (frames.iterations(id), frames.loops[id].depth);
            let axis = Axis::of(&values, depth)?;
            let bound = axis.size.as_constant()?;
            let triangular = !values.is_product(depth)?;
            let longest = bound.map_or(TYPICAL_TRIPS[depth.min(1)], |trips| trips as f64);
            profile.trips.insert(id, if triangular { (longest / 2.0).max(1.0) } else { longest });
            profile.bounds.extend(bound.map(|trips| (id, trips)));
            steps.insert(id, axis.stride);
        }
        for &id in &frames.loops[outermost].statements {
            let frame = frames.frame(id);
            profile.work.insert(id, Work::of(scop, &scop.statements[id]));
            for site in frame.sites.clone() {
                let subscripts = frames.subscripts(scop, site)?;
                let dynamic = dynamic_subscripts(&scop.statements[id], frames.sites[site].access);
                let stride = |(depth, around): (usize, &LoopId)| {
                    let mut moving = subscripts
                        .iter()
                        .enumerate()
                        .filter(|(_, subscript)| subscript.involves_dims(Dim::In, depth, 1) != Ok(false));
                    Ok(match moving.next() {
                        _ if dynamic.iter().any(|subscript| profile.varies(flow, id, subscript, depth)) => {
                            Stride::Random
                        }
                        None => Stride::Invariant,
                        Some((dim, subscript)) if dim + 1 == subscripts.len() => {
                            let near = subscript
                                .coefficient(Dim::In, depth)?
                                .is_some_and(|factor| factor.saturating_mul(steps[around]).abs() == 1);
                            if near { Stride::Unit } else { Stride::Far }
                        }
                        Some(_) => Stride::Far,
                    })
                };
                let strides = frame.loops.iter().enumerate().map(stride).collect::<Result<_>>()?;
                profile.strides.insert(site, strides);
            }
        }
        Ok(profile)
    }

    /// Whether a subscript that depends on data may change with the loop at `depth`. Its loads have their strides.
    fn varies(&self, flow: &Dataflow, statement: usize, subscript: &Expr<AccessId>, depth: usize) -> bool {
        let (frames, mut varies) = (&flow.frames, false);
        subscript.visit(&mut |expr| {
            varies |= match expr {
                Expr::Iterator(position) => *position == depth,
                Expr::Local(..) => true,
                Expr::Load(place, _) => frames
                    .frame(statement)
                    .sites
                    .clone()
                    .filter(|&site| frames.sites[site].access == place.target.0)
                    .any(|site| {
                        flow.edges_into(site).next().is_some()
                            || self.strides.get(&site).is_none_or(|strides| strides[depth] != Stride::Invariant)
                    }),
                _ => false,
            }
        });
        varies
    }

    /// How a site moves with the loop at `depth` around it.
    pub(super) fn stride(&self, site: SiteId, depth: usize) -> Stride {
        self.strides[&site][depth]
    }

    pub(super) fn bound(&self, id: LoopId) -> Option<i64> {
        self.bounds.get(&id).copied()
    }

    pub(super) fn trips(&self, id: LoopId) -> f64 {
        self.trips[&id]
    }
}
