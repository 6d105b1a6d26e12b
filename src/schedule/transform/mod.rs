//! Transformations of the schedule tree.
//!
//! A transformation looks at one loop as the input has it, and offers what could stand in its place. The planner keeps
//! the cheapest offer. An offer must keep the flow of values, and under `keeps_call_order` the order of math calls.
//! Contraction then finds the storage that it needs, and refuses it if there is none.
//!
//! To add one, write such a function in a file here and list it in [`ALL`].

mod distribute;
pub(super) mod forward;
pub(super) mod fuse;
mod lanes;
mod stages;
mod threads;
mod time_tiles;
mod wavefront;

use super::planner::Planner;
use crate::scop::tree::{Loop, Node};

/// The last argument says whether the offers may use threads.
pub(super) type Transformation = fn(&Planner, &Loop, bool) -> Vec<Vec<Node>>;

pub(super) const ALL: &[Transformation] =
    &[threads::share, lanes::innermost, lanes::sink, distribute::in_blocks, wavefront::skew, time_tiles::tile_time];
/// The transformations that seldom fail to find storage.
pub(super) const CAUTIOUS: &[Transformation] = &[threads::share, lanes::innermost, lanes::sink, distribute::innermost];
/// The transformations that change only loops that are free as a whole.
pub(super) const PLAIN: &[Transformation] = &[threads::share, lanes::innermost, lanes::sink];
/// The transformations that need no copies of the storage for lanes.
pub(super) const UNSUNK: &[Transformation] = &[threads::share, lanes::innermost, distribute::in_blocks];
/// The transformations that keep the order within each thread.
pub(super) const IN_ORDER: &[Transformation] = &[threads::share, lanes::innermost];

/// The sets to try in turn, until the storage of a plan folds.
pub(super) const LADDER: &[&[Transformation]] = &[ALL, CAUTIOUS, PLAIN, IN_ORDER];
