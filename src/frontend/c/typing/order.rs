//! Operands whose order of evaluation matters.
//!
//! C leaves the order of `draw() - draw()` to the compiler, and gcc and clang do differ. New code cannot know which
//! one the original took, so such an expression has no model.

use std::collections::BTreeSet;

use super::{Typed, Typer};
use crate::frontend::c::tree::{Assignment, Definition, Effects, Expr, ExprKind, Location, Place, Storage};

impl Location {
    /// Whether the two may be the same. Memory that is reached from two different variables counts as distinct.
    fn meets(&self, other: &Location) -> bool {
        match (self, other) {
            (Location::Path(one, path), Location::Path(another, further)) => {
                let (short, long) = if path.len() < further.len() { (path, further) } else { (further, path) };
                one == another && long.strip_prefix(short.as_str()).is_some_and(|rest| !rest.contains('*'))
            }
            _ => true,
        }
    }

    fn then(self, step: &str) -> Location {
        if let Location::Path(object, path) = self { Location::Path(object, path + step) } else { self }
    }
}

fn location(place: &Place) -> Location {
    match place {
        Place::Object(object) => Location::Path(*object, String::new()),
        Place::At(pointer) => target(pointer),
    }
}

/// What a pointer points at.
fn target(pointer: &Expr) -> Location {
    match &pointer.kind {
        ExprKind::Address(place) => location(place),
        ExprKind::Read(place) => location(place).then("*"),
        ExprKind::Offset(operands) => target(&operands[0]),
        ExprKind::Member(record, _, name) => target(record).then(&format!(".{name};")),
        _ => Location::Unknown,
    }
}

impl Effects {
    /// Adds what one node of an expression does by itself.
    fn add(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Read(place) => drop(self.reads.insert(location(place))),
            ExprKind::Assign(place, _, how) => {
                self.writes.insert(location(place));
                self.reads.extend((*how != Assignment::Plain).then(|| location(place)));
            }
            ExprKind::Fill(operands) | ExprKind::Copy(operands, _) => {
                self.writes.insert(target(&operands[0]));
                self.reads.extend(matches!(expr.kind, ExprKind::Copy(..)).then(|| target(&operands[1])));
            }
            ExprKind::Inline(helper, arguments) => {
                let outside = |inner: &Location| match inner {
                    Location::Path(object, path) => match helper.parameters.iter().position(|own| own == object) {
                        Some(position) => target(&arguments[position]).then(&path[1..]),
                        None => inner.clone(),
                    },
                    Location::Unknown => Location::Unknown,
                };
                self.reads.extend(helper.effects.reads.iter().map(outside));
                self.writes.extend(helper.effects.writes.iter().map(outside));
            }
            _ => {}
        }
    }
}

impl Typer<'_> {
    /// What the callers of a function can see of its work.
    pub(super) fn effects(&self, function: &Definition) -> Effects {
        let mut all = Effects::default();
        function.body.visit(&mut |expr| all.add(expr));
        let seen = |location: Location| match &location {
            Location::Path(object, _) if self.objects[object.0].storage == Storage::Static => Some(location),
            Location::Path(object, path) if function.parameters.contains(object) && path.starts_with('*') => {
                Some(location)
            }
            Location::Path(_, path) if !path.contains('*') => None,
            _ => Some(Location::Unknown),
        };
        let [reads, writes] = [all.reads, all.writes].map(|locations| locations.into_iter().filter_map(seen).collect());
        Effects { reads, writes }
    }

    /// Fails if one of `operands` calls a helper that changes what another uses.
    pub(super) fn independent<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> Typed<()> {
        let is_reachable = |location: &Location| match location {
            Location::Path(object, path) => {
                let object = &self.objects[object.0];
                path.contains('*') || object.addressed || object.storage == Storage::Static
            }
            Location::Unknown => true,
        };
        let clash = |writes: &BTreeSet<Location>, used: &BTreeSet<Location>| {
            writes
                .iter()
                .filter(|write| is_reachable(write))
                .any(|write| used.iter().any(|other| is_reachable(other) && write.meets(other)))
        };
        let mut earlier = Effects::default();
        for operand in operands.into_iter().filter(|_| self.has_writing_call) {
            let mut own = Effects::default();
            operand.visit(&mut |expr| own.add(expr));
            if clash(&own.writes, &earlier.reads)
                || clash(&own.writes, &earlier.writes)
                || clash(&earlier.writes, &own.reads)
            {
                return Err("a call that changes another operand, in an order that the compiler chooses,".into());
            }
            earlier.reads.extend(own.reads);
            earlier.writes.extend(own.writes);
        }
        Ok(())
    }
}
