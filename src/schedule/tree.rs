//! The loops of a new schedule, in terms of the old ones.

use indexmap::IndexMap;

use crate::expand::{Packing, Schedule};
use crate::isl::{Aff, BasicSet, Constraint, Dim, Map, Result, Set, Space};
use crate::scop::frames::{Frames, LoopId};
use crate::scop::{LoopKind, Nest};

#[derive(Clone, Debug)]
pub(super) enum Node {
    Statement(usize),
    Loop(Loop),
}

/// Which iterations of an old loop a new one steps through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Span {
    Whole,
    /// One for each strip of this many.
    Strips(i64),
    /// Those of one strip.
    Strip(i64),
}

#[derive(Clone, Debug)]
pub(super) struct Loop {
    /// The old loop, or several of one depth that are fused.
    pub sources: Vec<LoopId>,
    pub span: Span,
    pub kind: LoopKind,
    pub body: Vec<Node>,
    pub packings: Vec<Packing>,
}

impl Loop {
    pub(super) fn new(source: LoopId, span: Span, kind: LoopKind, body: Vec<Node>) -> Loop {
        Loop { sources: vec![source], span, kind, body, packings: Vec::new() }
    }

    /// What it makes of its sources, for the report.
    pub(super) fn description(&self) -> Vec<String> {
        let how = match (self.kind, self.span) {
            (LoopKind::Threads, _) => Some("threads".into()),
            (LoopKind::Unrolled, Span::Whole) => Some("unrolled".into()),
            (LoopKind::Unrolled, Span::Strip(width)) => Some(format!("tiles of {width}")),
            (LoopKind::Lanes, Span::Strip(width)) => Some(format!("{width} lanes")),
            (LoopKind::Lanes, _) => Some("lanes".into()),
            _ => None,
        };
        how.into_iter().chain((self.sources.len() > 1).then(|| "fused".into())).collect()
    }
}

impl Node {
    /// A nest as it is, inside `depth` loops.
    pub(super) fn of(frames: &Frames, nest: &Nest, depth: usize) -> Node {
        match nest {
            Nest::Statement(id) => Node::Statement(*id),
            Nest::Loop { body, .. } => {
                let body: Vec<_> = body.iter().map(|inner| Node::of(frames, inner, depth + 1)).collect();
                let source = frames.frame(body[0].statements()[0]).loops[depth];
                Node::Loop(Loop::new(source, Span::Whole, LoopKind::Serial, body))
            }
        }
    }

    pub(super) fn statements(&self) -> Vec<usize> {
        match self {
            Node::Statement(id) => vec![*id],
            Node::Loop(looped) => looped.body.iter().flat_map(Node::statements).collect(),
        }
    }

    /// Visits each loop before those inside it.
    pub(super) fn visit(&self, visit: &mut impl FnMut(&Loop)) {
        if let Node::Loop(looped) = self {
            visit(looped);
            looped.body.iter().for_each(|node| node.visit(visit));
        }
    }
}

/// The place of one statement in the tree.
pub(super) struct Time {
    pub statement: usize,
    /// Its position in each list around it.
    positions: Vec<usize>,
    loops: Vec<Around>,
}

/// A loop around a statement.
struct Around {
    /// The depth of the old loop.
    source: usize,
    /// As a function of the old iteration: the old loop's value, or its number if it is cut into strips.
    number: Aff,
    span: Span,
    kind: LoopKind,
}

impl Around {
    fn value(&self) -> Aff {
        match self.span {
            Span::Whole => self.number.clone(),
            Span::Strips(width) => self.number.scale_down(width.into()).floor(),
            Span::Strip(width) => self.number.modulo(width.into()),
        }
    }
}

impl Time {
    /// Gives the statement its time in `schedule`, where the outermost list starts at `first`.
    pub(super) fn enter(&self, frames: &Frames, first: usize, schedule: &mut Schedule) {
        let frame = frames.frame(self.statement);
        let (space, mut functions, mut kinds) = (frame.iterations.space(), Vec::new(), Vec::new());
        for (depth, position) in self.positions.iter().enumerate() {
            functions.push(Aff::constant(&space, (position + if depth == 0 { first } else { 0 }) as i128));
            kinds.push(LoopKind::Serial);
            functions.extend(self.loops.get(depth).map(Around::value));
            kinds.extend(self.loops.get(depth).map(|around| around.kind));
        }
        schedule.set(self.statement, frame.on_instances(&self.relation(&space, &functions)), &kinds);
        schedule.functions.insert(self.statement, functions);
    }

    /// Iteration -> time. `number = width * strip + lane` needs no division, which would slow all that follows.
    fn relation(&self, iterations: &Space, functions: &[Aff]) -> Map {
        let (inputs, outputs) = (iterations.dim(Dim::Out), functions.len());
        let both = iterations.add_dims(Dim::Out, outputs);
        let (output, lifted) =
            (|dim| Aff::variable(&both, inputs + dim), |value: &Aff| value.add_dims(Dim::In, outputs));
        let mut constraints = Vec::new();
        for (dim, function) in functions.iter().enumerate() {
            let around = self.loops.get(dim / 2).filter(|_| dim % 2 == 1);
            let strips = |width| {
                let source = around?.source;
                self.loops.iter().position(|outer| outer.source == source && outer.span == Span::Strips(width))
            };
            let cut = around.and_then(|around| match around.span {
                Span::Strips(width) | Span::Strip(width) => Some((around, width, 2 * strips(width)? + 1)),
                Span::Whole => None,
            });
            let Some((around, width, strip)) = cut else {
                constraints.push(Constraint::equality(&output(dim).sub(&lifted(function))));
                continue;
            };
            let lane = lifted(&around.number).sub(&output(strip).scale(width.into()));
            match strip == dim {
                true => constraints
                    .extend([&lane, &lane.neg().add_constant((width - 1).into())].map(Constraint::inequality)),
                false => constraints.push(Constraint::equality(&output(dim).sub(&lane))),
            }
        }
        let pairs = constraints.iter().fold(BasicSet::universe(&both), |pairs, each| pairs.add_constraint(each));
        Map::from_domain(&pairs.to_set()).move_dims(Dim::Out, 0, Dim::In, inputs, outputs)
    }
}

/// The times of a nest that stays as it is.
pub(super) fn unchanged(frames: &Frames, nest: &Nest) -> Vec<Time> {
    // Only strips can fail.
    times(frames, &[Node::of(frames, nest, 0)]).unwrap_or_default()
}

pub(super) fn times(frames: &Frames, nodes: &[Node]) -> Result<Vec<Time>> {
    let mut walk =
        Walk { frames, positions: Vec::new(), around: Vec::new(), numberings: IndexMap::new(), times: Vec::new() };
    walk.list(nodes)?;
    Ok(walk.times)
}

struct Walk<'a> {
    frames: &'a Frames,
    positions: Vec<usize>,
    around: Vec<&'a Loop>,
    numberings: IndexMap<LoopId, Aff>,
    times: Vec<Time>,
}

impl<'a> Walk<'a> {
    fn list(&mut self, nodes: &'a [Node]) -> Result<()> {
        for (position, node) in nodes.iter().enumerate() {
            self.positions.push(position);
            match node {
                Node::Statement(id) => {
                    let loops = self.around.clone().into_iter().map(|looped| self.loop_of(*id, looped));
                    let loops = loops.collect::<Result<_>>()?;
                    self.times.push(Time { statement: *id, positions: self.positions.clone(), loops });
                }
                Node::Loop(looped) => {
                    self.around.push(looped);
                    self.list(&looped.body)?;
                    self.around.pop();
                }
            }
            self.positions.pop();
        }
        Ok(())
    }

    fn loop_of(&mut self, statement: usize, looped: &Loop) -> Result<Around> {
        let (frame, source) = (self.frames.frame(statement), self.frames.loops[looped.sources[0]].depth);
        let (space, key) = (frame.iterations.space(), frame.loops[source]);
        let number = if looped.span == Span::Whole {
            Aff::variable(&space, source)
        } else {
            if !self.numberings.contains_key(&key) {
                self.numberings.insert(key, numbering(self.frames, key)?);
            }
            self.numberings[&key].add_dims(Dim::In, frame.loops.len() - source - 1).align_params(&space)
        };
        Ok(Around { source, number, span: looped.span, kind: looped.kind })
    }
}

/// Numbers the iterations of a loop in order, from 0 and without gaps where an affine function can.
fn numbering(frames: &Frames, id: LoopId) -> Result<Aff> {
    let (depth, values) = (frames.loops[id].depth, frames.iterations(id));
    let variable = Aff::variable(&values.space(), depth);
    let by_outer = |values: &Set| Map::from_domain(values).move_dims(Dim::Out, 0, Dim::In, depth, 1);
    let number = match &by_outer(&values).lexmin().to_function().coalesce().pieces()?[..] {
        [(_, first)] => variable.sub(&first.at(0).add_dims(Dim::In, 1)),
        _ => variable,
    };
    Ok(number.scale_down(values.stride(depth)?.unwrap_or(1).max(1).into()).floor())
}
