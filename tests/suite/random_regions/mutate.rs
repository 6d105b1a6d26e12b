//! Small random changes to a region. Most break it, and some do not.

use fastrand::Rng;
use scop_expand::isl::{Aff, Dim, Id, Map, MultiAff};
use scop_expand::scop::{LoopKind, Parts, Role, Scop, Storage};

/// `map` with `change` applied to one of its outputs.
fn with_output(map: &Map, position: usize, change: impl Fn(&Aff) -> Aff) -> Map {
    let space = map.space().range();
    let mut outputs: Vec<_> = (0..map.dim(Dim::Out)).map(|dim| Aff::variable(&space, dim)).collect();
    outputs[position] = change(&outputs[position]);
    let changed = map.then(&MultiAff::of(&space, &outputs).to_map());
    map.tuple_name(Dim::Out).map_or(changed.clone(), |name| changed.with_tuple(Dim::Out, &Id::new(&name)))
}

fn distortion(rng: &mut Rng) -> fn(&Aff) -> Aff {
    let changes: [fn(&Aff) -> Aff; 5] =
        [|x| x.add_constant(1), |x| x.add_constant(-1), |x| x.modulo(2), |x| x.scale(0), |x| x.neg()];
    changes[rng.usize(..changes.len())]
}

/// `None` if the change did not apply, or left the region invalid. Its first `kept` arrays keep their declarations.
pub fn mutant(scop: &Scop, kept: usize, rng: &mut Rng) -> Option<Scop> {
    let mut parts = Parts::clone(scop);
    let id = rng.choice(0..parts.statements.len())?;
    let (dim, change) = (rng.choice(0..parts.statements[id].depth())?, distortion(rng));
    let (array, chosen) = (rng.choice(kept..parts.arrays.len()), &mut parts.statements[id]);
    match rng.u32(..9) {
        0 => {
            let access = rng.choice(&mut chosen.accesses)?;
            let piece = rng.choice(&mut access.pieces)?;
            let dim = rng.choice(0..piece.relation.dim(Dim::Out)).filter(|dim| !access.dynamic.contains(dim))?;
            piece.relation = with_output(&piece.relation, dim, change);
        }
        1 => {
            // Folds or moves a whole array.
            let dim = rng.choice(0..parts.arrays[array?].rank())?;
            for access in parts.statements.iter_mut().flat_map(|statement| &mut statement.accesses) {
                for piece in access.pieces.iter_mut().filter(|piece| Some(piece.array.0) == array) {
                    (!access.dynamic.contains(&dim)).then_some(())?;
                    piece.relation = with_output(&piece.relation, dim, change);
                }
            }
        }
        2 => chosen.schedule = with_output(&chosen.schedule, dim, change),
        3 => parts.statements.iter_mut().for_each(|each| each.schedule = with_output(&each.schedule, dim, Aff::neg)),
        4 => parts.statements.iter_mut().for_each(|each| each.loops[dim] = LoopKind::Threads),
        5 => {
            let copies = parts.statements.iter().enumerate().filter(|(_, each)| each.role != Role::Source);
            parts.statements.remove(rng.choice(copies.map(|(id, _)| id).collect::<Vec<_>>())?);
        }
        6 => {
            let size = rng.choice(&mut parts.arrays[array?].sizes)?;
            *size = size.as_ref().map(|size| size.add_constant(-1));
        }
        7 => parts.arrays[array?].storage = Storage::Scratch { private: dim },
        _ => {
            let access = rng.choice(&mut chosen.accesses).filter(|access| access.dynamic.is_empty())?;
            access.pieces.remove(rng.choice(0..access.pieces.len())?);
        }
    }
    Scop::new(parts).ok()
}
