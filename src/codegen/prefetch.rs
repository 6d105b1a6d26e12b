//! Prefetches for the two patterns that the processor learns too late, since it follows only a few long streams.
//!
//! Where each lane walks along a short row of its own, the rows of the next strip are fetched at the same pace: each pass
//! of the lanes asks for as many cache lines as it uses up. Where all lanes share an operand that walks down a column, as
//! in a product of matrices, each step fetches the line that later columns need from the same row.

use indexmap::IndexSet;

use super::instance::fold;
use super::program::{number, row_major};
use super::{Allocation, Loop, Mode, Node, Program, Value};
use crate::arith::BinaryOp;
use crate::scop::{ArrayId, Expr, Place, ScopArrayInfo, Step, Storage};

/// With more bytes of one array in a strip, the rows are long enough for the processor, and two strips crowd the cache.
const MAX_STRIP_BYTES: i128 = 128 << 10;
/// The most prefetches for one array in one pass.
const MAX_LINES: i128 = 8;

pub(super) fn add(program: &mut Program) {
    for nest in program.versions.iter_mut().flat_map(|version| &mut version.body) {
        Walk { arrays: &program.arrays, rows: &program.rows, around: Vec::new(), served: IndexSet::new() }.node(nest);
    }
}

struct Walk<'a> {
    arrays: &'a [ScopArrayInfo],
    rows: &'a [Vec<Value>],
    /// The counters of the enclosing loops.
    around: Vec<usize>,
    /// The arrays that the nest fetches already.
    served: IndexSet<ArrayId>,
}

impl Walk<'_> {
    /// Returns the prefetches that go before the node.
    fn node(&mut self, node: &mut Node) -> Vec<Node> {
        match node {
            Node::For(lanes) if matches!(lanes.mode, Mode::Lanes(_)) => {
                let places = certain_places(lanes);
                let mut prefetches = self.columns(lanes, &places);
                prefetches.extend(places.into_iter().filter_map(|place| self.stream(lanes, place)).flatten());
                return prefetches;
            }
            Node::For(looped) => {
                self.around.push(looped.counter);
                self.list(&mut looped.body);
                self.around.pop();
            }
            Node::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|nodes| self.list(nodes)),
            Node::Declare(..) | Node::Instance(_) | Node::Prefetch(..) => {}
        }
        Vec::new()
    }

    fn list(&mut self, nodes: &mut Vec<Node>) {
        for mut node in std::mem::take(nodes) {
            nodes.extend(self.node(&mut node));
            nodes.push(node);
        }
    }

    /// A prefetch for each row that the lanes share, and that the innermost loop around them leaves at once.
    fn columns(&self, lanes: &Loop, places: &[&Place<ArrayId>]) -> Vec<Node> {
        let [.., across, down] = self.around[..] else { return Vec::new() };
        let mut walked = Vec::<&Place<ArrayId>>::new();
        for &place in places {
            let Some((column, rows)) = place.subscripts.split_last() else { continue };
            let is_new = |known: &&Place<ArrayId>| known.target != place.target || !known.subscripts.starts_with(rows);
            if self.arrays[place.target.0].storage == Storage::Program
                && rows.iter().any(|row| row.mentions(down))
                && column.mentions(across)
                && !column.mentions(down)
                && !place.subscripts.iter().any(|it| it.mentions(lanes.counter) || it.depends_on_data())
                && walked.iter().all(is_new)
            {
                walked.push(place);
            }
        }
        walked.into_iter().map(|place| Node::Prefetch(place.clone(), number(Allocation::ALIGNMENT))).collect()
    }

    /// The prefetches for `place`, if each lane has a row and the loops inside the strip visit each cell of it once.
    fn stream(&mut self, lanes: &Loop, place: &Place<ArrayId>) -> Option<Vec<Node>> {
        let array = &self.arrays[place.target.0];
        let width = lanes.end.as_constant()?.as_integer()?;
        let dim = place.subscripts.iter().position(|subscript| subscript.mentions(lanes.counter))?;
        let (row, within) = (&place.subscripts[dim], &place.subscripts[dim + 1..]);
        let inside = &self.around[self.around.iter().rposition(|&counter| row.mentions(counter))? + 1..];
        let walks = |&counter: &usize| within.iter().any(|subscript| subscript.mentions(counter));
        let period = width.min((Allocation::ALIGNMENT / array.element.bytes()).into());
        let is_stream = array.storage == Storage::Program
            && array.tables == 0
            && (&lanes.first, lanes.step) == (&number(0), 1)
            && u64::try_from(width).is_ok_and(u64::is_power_of_two)
            && width <= MAX_LINES * period
            && adds(row, lanes.counter)
            && !walks(&lanes.counter)
            && within.last()?.mentions(*inside.last()?)
            && inside.iter().all(walks)
            && !place.subscripts.iter().any(Expr::depends_on_data);
        (is_stream && self.served.insert(place.target)).then_some(())?;

        let rows = &self.rows[place.target.0][dim..];
        let bytes = number(width * i128::from(array.element.bytes()));
        let distance = rows.iter().fold(bytes, |bytes, row| fold(bytes.binary(BinaryOp::Mul, row.clone())));
        let turn = row_major(within, &rows[1..]).binary(BinaryOp::And, number(period - 1));
        let prefetch = |line| {
            let lane = if line == 0 { turn.clone() } else { turn.clone().binary(BinaryOp::Add, number(line * period)) };
            let mut place = place.clone();
            place.subscripts[dim] =
                row.rewrite(&|expr| if expr == Expr::Iterator(lanes.counter) { lane.clone() } else { expr });
            Node::Prefetch(place, distance.clone())
        };
        let prefetches = (0..width / period).map(prefetch).collect();
        Some(Node::branch(fold(distance.binary(BinaryOp::Le, number(MAX_STRIP_BYTES))), prefetches, Vec::new()))
    }
}

/// The cells that every lane loads or stores.
fn certain_places(lanes: &Loop) -> Vec<&Place<ArrayId>> {
    let steps = lanes.body.iter().flat_map(|node| if let Node::Instance(body) = node { &body.steps[..] } else { &[] });
    let mut places = Vec::new();
    for step in steps {
        let loads = step.operands().into_iter().flat_map(Expr::certain_loads);
        places.extend(loads.filter_map(|load| if let Expr::Load(place, _) = load { Some(place) } else { None }));
        places.extend(if let Step::Store(place, _) = step { Some(place) } else { None });
    }
    places
}

/// Whether the counter is a term of the sum `value`.
fn adds(value: &Value, counter: usize) -> bool {
    match value {
        Expr::Binary(BinaryOp::Add, left, right) => adds(left, counter) || adds(right, counter),
        Expr::Binary(BinaryOp::Sub, left, _) => adds(left, counter),
        _ => *value == Expr::Iterator(counter),
    }
}
