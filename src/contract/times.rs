//! From a planned schedule tree to the counters of the new loops around each statement.

use indexmap::IndexMap;

use crate::isl::{Aff, BasicSet, Constraint, Dim, Map, Result, Space};
use crate::scop::nesting::Nesting;
use crate::scop::tree::{Counter, Node, Span};
use crate::scop::{LoopId, StatementId};

/// The new loops around one statement.
#[derive(Clone, Debug)]
pub(crate) struct Counters {
    /// Instance -> new iteration.
    pub relation: Map,
    /// The new counters as functions of the old iteration. They are kept because they are slow to get from the
    /// relation.
    pub functions: Vec<Aff>,
    /// For each loop over strips: their width, and the number of the old iteration that is divided by it.
    pub strips: Vec<Option<(i64, Aff)>>,
}

/// The counters of each statement in `nodes`. `nesting` describes the input.
pub(crate) fn counters(nesting: &Nesting, nodes: &[Node]) -> Result<IndexMap<StatementId, Counters>> {
    let mut walk = Walk { nesting, around: Vec::new(), numberings: IndexMap::new(), found: IndexMap::new() };
    walk.list(nodes)?;
    Ok(walk.found)
}

struct Walk<'a> {
    nesting: &'a Nesting,
    around: Vec<&'a Counter>,
    numberings: IndexMap<LoopId, Aff>,
    found: IndexMap<StatementId, Counters>,
}

impl<'a> Walk<'a> {
    fn list(&mut self, nodes: &'a [Node]) -> Result<()> {
        for node in nodes {
            match node {
                Node::Statement(id) => {
                    let numbers = self.around.clone().into_iter().map(|counter| self.number(*id, counter));
                    let (numbers, info) = (numbers.collect::<Result<Vec<_>>>()?, self.nesting.statement(*id));
                    let functions = self.around.iter().zip(&numbers).map(|(counter, number)| value(counter, number));
                    let functions: Vec<_> = functions.collect();
                    let relation = info.on_instances(&self.relation(&info.iterations.space(), &numbers, &functions));
                    let strips = self.around.iter().zip(numbers).map(|(counter, number)| match counter.span {
                        Span::Strips(width) => Some((width, number)),
                        _ => None,
                    });
                    self.found.insert(*id, Counters { relation, functions, strips: strips.collect() });
                }
                Node::Loop(looped) => {
                    self.around.push(&looped.counter);
                    self.list(&looped.body)?;
                    self.around.pop();
                }
            }
        }
        Ok(())
    }

    /// What a counter steps through before it is cut into strips, as a function of the statement's old iteration.
    fn number(&mut self, statement: StatementId, counter: &Counter) -> Result<Aff> {
        let (info, depth) = (self.nesting.statement(statement), self.nesting.loops[counter.sources[0]].depth);
        let space = info.iterations.space();
        if let Some(numbers) = &counter.numbers {
            return Ok(numbers.0[&statement].align_params(&space));
        } else if counter.span == Span::Whole {
            return Ok(Aff::variable(&space, depth));
        }
        let source = info.loops[depth];
        if !self.numberings.contains_key(&source) {
            // Strips that start where a loop further in says would not line up.
            let outside = self.around.iter().take_while(|outer| outer.sources[0] != source || outer.numbers.is_some());
            let is_strips = |outer: &&&Counter| matches!(outer.span, Span::Strips(_));
            let settled = outside.filter(|outer| !is_strips(outer)).map(|it| self.nesting.loops[it.sources[0]].depth);
            let (settled, number) = (Vec::from_iter(settled), numbering(self.nesting, source)?);
            let waits = |outer| !settled.contains(&outer) && number.may_depend_on(outer);
            let plain = || Aff::variable(&self.nesting.iterations(source).space(), depth);
            self.numberings.insert(source, if (0..depth).any(waits) { plain() } else { number.clone() });
        }
        Ok(self.numberings[&source].add_dims(Dim::In, info.loops.len() - depth - 1).align_params(&space))
    }

    /// Old iteration -> new iteration. `number = width * strip + lane` needs no division, which would slow all that follows.
    fn relation(&self, iterations: &Space, numbers: &[Aff], functions: &[Aff]) -> Map {
        let (inputs, outputs) = (iterations.dim(Dim::Out), functions.len());
        let both = iterations.add_dims(Dim::Out, outputs);
        let output = |depth| Aff::variable(&both, inputs + depth);
        let mut constraints = Vec::new();
        for (depth, counter) in self.around.iter().enumerate() {
            let strips = |width| {
                let is_it =
                    |outer: &&Counter| outer.sources[0] == counter.sources[0] && outer.span == Span::Strips(width);
                Some((width, self.around.iter().position(is_it)?))
            };
            let cut = if let Span::Strips(width) | Span::Strip(width) = counter.span { strips(width) } else { None };
            let Some((width, strip)) = cut else {
                constraints
                    .push(Constraint::equality(&output(depth).sub(&functions[depth].add_dims(Dim::In, outputs))));
                continue;
            };
            let lane = numbers[depth].add_dims(Dim::In, outputs).sub(&output(strip).scale(width.into()));
            if strip == depth {
                constraints.extend([&lane, &lane.neg().add_constant((width - 1).into())].map(Constraint::inequality));
            } else {
                constraints.push(Constraint::equality(&output(depth).sub(&lane)));
            }
        }
        let pairs = constraints.iter().fold(BasicSet::universe(&both), |pairs, each| pairs.add_constraint(each));
        Map::from_domain(&pairs.to_set()).move_dims(Dim::Out, 0, Dim::In, inputs, outputs)
    }
}

fn value(counter: &Counter, number: &Aff) -> Aff {
    match counter.span {
        Span::Whole => number.clone(),
        Span::Strips(width) => number.scale_down(width.into()).floor(),
        Span::Strip(width) => number.modulo(width.into()),
    }
}

/// Numbers the iterations of a loop in order, from 0 and without gaps where an affine function can.
pub(crate) fn numbering(nesting: &Nesting, id: LoopId) -> Result<Aff> {
    let (depth, values) = (nesting.loops[id].depth, nesting.iterations(id));
    let variable = Aff::variable(&values.space(), depth);
    let by_outer = Map::from_domain(&values).move_dims(Dim::Out, 0, Dim::In, depth, 1);
    let number = match &by_outer.lexmin().to_function().coalesce().pieces()?[..] {
        [(_, first)] => variable.sub(&first.at(0).add_dims(Dim::In, 1)),
        _ => variable,
    };
    Ok(number.scale_down(values.stride(depth)?.unwrap_or(1).max(1).into()).floor())
}
