//! Static arrays that serve one region as scratch, so that new code need not leave anything in them.
//!
//! That holds if nothing else in the file names the array, no pointer to it leaves the region, and the region never reads
//! a cell before it has written it. The last must hold for all sizes, since the original code may run after the new.

use super::lower::Run;
use super::region::Analysed;
use super::tree::{Object, Storage};
use super::types::CType;
use super::typing::Symbol;
use crate::arith::Type;
use crate::dataflow;
use crate::isl::Set;
use crate::scop::{ArrayId, Entry, Expr, Parts, Region, Scop, Source};

impl Analysed<'_> {
    /// Marks such arrays as dead after `region`, which is the model of `run`.
    pub(super) fn end_lives_of_statics(&self, run: &Run, region: &mut Region) {
        let (scop, written) = (&region.scop, region.scop.written());
        let stored = || scop.arrays_by_id().filter(|(id, _)| written[id.0]);
        if stored().any(|(_, array)| array.element == Type::Ptr && array.live_out) {
            return;
        }
        let is_unshared = |base: &str| host_name(region, base).is_some_and(|name| self.is_named_only_in(run, name));
        let unshared: Vec<_> =
            stored().filter(|(_, array)| array.rank() > 0 && is_unshared(&array.base)).map(|(id, _)| id).collect();
        let dead = if unshared.is_empty() { unshared } else { written_first(scop, unshared).unwrap_or_default() };
        if !dead.is_empty() {
            let mut parts = Parts::clone(scop);
            dead.iter().for_each(|id| parts.arrays[id.0].live_out = false);
            region.scop = Scop::derived(parts, scop.tree().to_vec());
        }
    }

    /// Whether a name stands for a static array of this file, and occurs outside `run` only in its declaration.
    fn is_named_only_in(&self, run: &Run, name: &str) -> bool {
        let Some(Symbol::Object(id)) = self.typer.scopes.get_at(name, run.tokens.start) else { return false };
        let (file, Object { storage, ty, .. }) = (self.function.file, &self.typer.objects[id.0]);
        let is_internal =
            file.outline.declaring(name).is_empty() || file.outline.is_declared_with(&file.unit, name, &["static"]);
        let inside = || self.function.absolute(&run.tokens).filter(|&token| file.unit.word(token) == name).count();
        *storage == Storage::Static
            && matches!(ty, CType::Array(..))
            && is_internal
            && file.occurrences(name) == inside() + 1
    }
}

/// What the source calls the base of an array, unless another array or a value is computed from that base.
fn host_name<'r>(region: &'r Region, base: &str) -> Option<&'r str> {
    let mut found = None;
    for entry in &region.embedding.entry {
        let is_base = |part: &Expr<ArrayId>| matches!(part, Expr::Input(name, _) if name == base);
        match entry {
            Entry::Define { name, source: Source::Host(text), .. } if name == base => found = Some(text.as_str()),
            Entry::Define { source: Source::Computed(value) | Source::Load { address: value, .. }, .. }
                if value.any(is_base) =>
            {
                return None;
            }
            _ => {}
        }
    }
    found
}

/// Those of `arrays` in which each read finds a value that the region has written, whatever the parameters.
fn written_first(scop: &Scop, mut arrays: Vec<ArrayId>) -> Option<Vec<ArrayId>> {
    let everywhere = Parts { context: Set::universe(&scop.parameter_space()), ..Parts::clone(scop) };
    let only = arrays.iter().map(|&id| scop[id].name.clone()).collect();
    let options = dataflow::Options { only, ..dataflow::Options::default() };
    let flow = dataflow::analyse(&Scop::derived(everywhere, scop.tree().to_vec()), &options).ok()?.flow;
    let is_served = |sink: &dataflow::Sink| sink.reference.is_none() || sink.initial.is_none();
    arrays.retain(|id| flow.sinks[id.0].as_ref().is_some_and(|sinks| sinks.iter().all(is_served)));
    Some(arrays)
}
