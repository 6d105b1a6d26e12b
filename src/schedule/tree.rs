//! The loops of a new schedule, in terms of the old ones.

use indexmap::IndexMap;

use crate::expand::Packing;
use crate::isl::{Aff, Dim, Map, MultiAff, Result, Set};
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
    /// The value of each loop around it, as a function of its old iteration.
    loops: Vec<(Aff, LoopKind)>,
}

impl Time {
    /// Instance -> time, and the kinds of the dimensions, if the outermost list starts at `first`.
    pub(super) fn flat(&self, frames: &Frames, first: usize) -> (Map, Vec<LoopKind>) {
        let frame = frames.frame(self.statement);
        let (space, mut values, mut kinds) = (frame.iterations.space(), Vec::new(), Vec::new());
        for (depth, position) in self.positions.iter().enumerate() {
            values.push(Aff::constant(&space, (position + if depth == 0 { first } else { 0 }) as i128));
            kinds.push(LoopKind::Serial);
            values.extend(self.loops.get(depth).map(|(value, _)| value.clone()));
            kinds.extend(self.loops.get(depth).map(|(_, kind)| kind));
        }
        (frame.on_instances(&MultiAff::of(&space, &values).to_map()), kinds)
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
                    let loops =
                        self.around.clone().into_iter().map(|looped| Ok((self.value(*id, looped)?, looped.kind)));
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

    fn value(&mut self, statement: usize, looped: &Loop) -> Result<Aff> {
        let (frame, depth) = (self.frames.frame(statement), self.frames.loops[looped.sources[0]].depth);
        let (Span::Strips(width) | Span::Strip(width)) = looped.span else {
            return Ok(Aff::variable(&frame.iterations.space(), depth));
        };
        let key = frame.loops[depth];
        if !self.numberings.contains_key(&key) {
            self.numberings.insert(key, numbering(self.frames, key)?);
        }
        let number = self.numberings[&key]
            .add_dims(Dim::In, frame.loops.len() - depth - 1)
            .align_params(&frame.iterations.space());
        Ok(if looped.span == Span::Strips(width) {
            number.scale_down(width.into()).floor()
        } else {
            number.modulo(width.into())
        })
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
