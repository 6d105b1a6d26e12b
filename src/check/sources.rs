//! Every read, and every live cell at the end, has the same sources in the same order in both versions.
//!
//! Take `S[i]: t = A[i]`, `M[i]: if (c[i]) t = 0` and `R[i]: B[i] = t`. The sources of `R[i]` are the must-write `S[i]`
//! and the may-write `M[i]`. The result may keep `t` anywhere, but `R[i]` must have just those sources, and `M[i]` must
//! still run after `S[i]`.

use super::flow::{Dataflow, Origin, Sources};
use super::version::{AccessRef, Version, access_time};
use super::witness::{Proof, refute, tuple};
use super::{Fault, unmoved};
use crate::isl::{self, Dim, Map, Set};
use crate::scop::{AccessKind, ArrayId};

/// Who wants a value.
#[derive(Clone, Copy)]
enum Reader {
    /// An access, as the original names it.
    Access(AccessRef),
    /// The code after the region.
    Exit(ArrayId),
}

struct Comparison<'a> {
    before: &'a Version<'a>,
    after: &'a Version<'a>,
    /// For each statement of the original that the result keeps, its position there.
    moved: Vec<usize>,
}

/// Proves that the two versions agree on the sources of all reads and live cells.
/// For each statement, `copy_dims` may give the number of its last iterators that only tell copies of an instance apart.
pub(super) fn compare(before: &Version, after: &Version, copy_dims: &[usize]) -> Proof {
    let counterparts =
        || after.counterparts.iter().enumerate().filter_map(|(id, counterpart)| Some(((*counterpart)?, id)));
    let mut moved = vec![0; before.counterparts.len()];
    counterparts().for_each(|(counterpart, id)| moved[counterpart] = id);
    let comparison = Comparison { before, after, moved };
    let (mut old, mut new) = (Dataflow::new(before), Dataflow::new(after));
    let arrays = before.scop.arrays_by_id().map(|(id, _)| unmoved::keeps_sources(before, after, id));
    let settled = arrays.collect::<isl::Result<Vec<_>>>()?;
    let is_settled = |version: &Version, read: AccessRef| {
        version.footprints_of(read).all(|piece| settled.get(piece.array.0) == Some(&true))
    };
    for (counterpart, id) in counterparts() {
        let accesses = after.scop.statements[id].accesses.iter().enumerate();
        for (position, _) in accesses.filter(|(_, access)| !access.kind.writes()) {
            let read = AccessRef { statement: counterpart, position };
            if is_settled(before, read) && is_settled(after, read.in_statement(id)) {
                continue;
            }
            let [expected, actual] =
                [old.of_read(read)?, new.of_read(read.in_statement(id))?].map(|it| any_copy(it, copy_dims));
            comparison.agree(Reader::Access(read), &expected, &actual)?;
        }
    }
    for (id, array) in before.scop.arrays_by_id() {
        if array.live_out && !settled[id.0] && (old.is_written(id) || new.is_written(id)) {
            comparison.agree(Reader::Exit(id), &old.of_final(id)?, &new.of_final(id)?)?;
        }
    }
    Ok(())
}

impl Comparison<'_> {
    /// Proves that a reader has the `expected` sources in the result too.
    fn agree(&self, reader: Reader, expected: &Sources, actual: &Sources) -> Proof {
        let Some(events) = expected.0.values().map(Map::domain).reduce(|a, b| a.union(&b)) else { return Ok(()) };
        // Where the original may read an undefined cell, any value will do in its place.
        let unconstrained = expected.0.get(&Origin::Undefined).map_or_else(|| Set::empty(&events.space()), Map::domain);
        let mut substitutes = Vec::new();
        for (&origin, relation) in &actual.0 {
            let extra = without(relation, expected, origin);
            if extra.is_empty()? {
                continue;
            }
            let wrong = extra.intersect_domain(&events).subtract_domain(&unconstrained);
            self.refute(reader, &wrong, |at| {
                format!("may get {}, which it cannot in the original", self.value(origin, at))
            })?;
            if let Origin::Write(access) = origin {
                substitutes.push((access, extra));
            }
        }
        for (&origin, relation) in expected.0.iter().filter(|(origin, _)| **origin != Origin::Undefined) {
            self.refute(reader, &without(relation, actual, origin), |at| {
                format!("no longer gets {}", self.value(origin, at))
            })?;
        }
        self.same_order(reader, expected, &substitutes)
    }

    /// The last of an event's sources that really writes decides its value, so none may overtake another.
    /// `substitutes` are the writes that the result has in place of undefined values.
    fn same_order(&self, reader: Reader, expected: &Sources, substitutes: &[(AccessRef, Map)]) -> Proof {
        let write = |(origin, relation): (&Origin, &Map)| match origin {
            Origin::Write(access) => Some((*access, relation.clone())),
            _ => None,
        };
        let writes: Vec<_> = expected.0.iter().filter_map(write).collect();
        let spans_cells = self.spans_cells(reader)?;
        for (late, to_late) in &writes {
            if self.before.statement(*late).accesses[late.position].kind != AccessKind::MayWrite {
                continue;
            }
            let rivals = writes.iter().map(|write| (write, true)).chain(substitutes.iter().map(|write| (write, false)));
            for ((early, to_early), is_source) in rivals {
                let mut pairs = to_early.reverse().then(to_late);
                if is_source {
                    pairs = pairs.intersect(&precedes(self.before, *early, *late));
                }
                if spans_cells {
                    pairs = pairs.intersect(&self.overlap(*early, *late));
                }
                let moved = |access: AccessRef| access.in_statement(self.moved[access.statement]);
                let swapped = pairs.intersect(&precedes(self.after, moved(*late), moved(*early)).reverse());
                if !swapped.is_empty()? {
                    let cases = to_early.range_product(to_late).intersect_range(&swapped.wrap());
                    self.refute(reader, &cases, |at| {
                        let late = self.before.instance(*late, &at[swapped.dim(Dim::In)..]);
                        format!("may get {} in place of that of {late}", self.value(Origin::Write(*early), at))
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Whether one event of the reader touches several cells.
    fn spans_cells(&self, reader: Reader) -> isl::Result<bool> {
        let Reader::Access(access) = reader else { return Ok(false) };
        let mut spans = false;
        for piece in self.before.footprints_of(access) {
            spans |= self.before.statement(access).body.is_none() && !piece.cell.is_single_valued()?;
        }
        Ok(spans)
    }

    /// The pairs of instances of two accesses that may touch one cell of the original.
    fn overlap(&self, a: AccessRef, b: AccessRef) -> Map {
        let pieces = |access| self.before.footprints_of(access);
        let instances = |access| self.before.statement(access).domain.without_tuple().space();
        let none = Map::empty(&instances(a).to(&instances(b)));
        let (inputs, outputs) = (none.dim(Dim::In), none.dim(Dim::Out));
        let pairs =
            pieces(a).flat_map(|a| pieces(b).filter(|b| a.array == b.array).map(|b| a.cell.then(&b.cell.reverse())));
        pairs.fold(none, |all, pair| all.union(&pair.truncate(Dim::In, inputs).truncate(Dim::Out, outputs)))
    }

    /// Fails unless `cases`, which starts at the reader's events, is empty. `what` gets the outputs of one case.
    fn refute(&self, reader: Reader, cases: &Map, what: impl FnOnce(&[i64]) -> String) -> Proof {
        let scop = self.before.scop;
        let fault = if let Reader::Exit(_) = reader { Fault::WrongFinalValue } else { Fault::WrongSource };
        refute(scop, &cases.wrap(), fault, |at| {
            let (event, outputs) = at.split_at(cases.dim(Dim::In));
            let who = match reader {
                Reader::Exit(array) => format!("after the region, {}", tuple(&scop[array].name, event)),
                Reader::Access(access) => {
                    let array = &scop[self.before.statement(access).accesses[access.position].pieces[0].array];
                    format!(
                        "in {}, the read of `{}` (access {})",
                        self.before.instance(access, event),
                        array.name,
                        access.position
                    )
                }
            };
            format!("{who} {}", what(outputs))
        })
    }

    fn value(&self, origin: Origin, at: &[i64]) -> String {
        match origin {
            Origin::Undefined => "an undefined value".into(),
            Origin::Initial(array) => {
                format!("the value of {} before the region", tuple(&self.after.scop[array].name, at))
            }
            Origin::Write(access) => format!("the value of {}", self.before.instance(access, at)),
        }
    }
}

/// `sources` with all the copies of each instance in the place of one.
fn any_copy(mut sources: Sources, copy_dims: &[usize]) -> Sources {
    for (origin, relation) in &mut sources.0 {
        if let Origin::Write(access) = origin
            && let Some(&count @ 1..) = copy_dims.get(access.statement)
        {
            *relation = relation.truncate(Dim::Out, relation.dim(Dim::Out) - count).add_dims(Dim::Out, count);
        }
    }
    sources
}

/// The part of `relation`, which leads to `origin`, that `sources` lacks.
fn without(relation: &Map, sources: &Sources, origin: Origin) -> Map {
    sources.0.get(&origin).map_or_else(|| relation.clone(), |known| relation.subtract(known))
}

/// Instance of `a` -> the instances of `b` that do their access later.
fn precedes(version: &Version, a: AccessRef, b: AccessRef) -> Map {
    let time = |access: AccessRef| access_time(version.statement(access), access.position);
    time(a).lex_lt_map(&time(b))
}
