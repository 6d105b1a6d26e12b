//! Loop order, parallel loops and vector lanes, from the true dependences alone.

use crate::expand::{Expansion, Schedule};
use crate::scop::Remark;

/// What the schedule may use.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether loops may be shared among threads.
    pub threads: bool,
}

/// A schedule and how it came about.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The schedule.
    pub schedule: Schedule,
    /// For each of [`Expansion::loops`], what it became; empty if it is as before.
    pub loops: Vec<String>,
    /// What was left alone, and why.
    pub remarks: Vec<Remark>,
}

/// Keeps the order of the input.
pub fn schedule(expansion: &Expansion, _options: &Options) -> Plan {
    Plan { schedule: Schedule, loops: vec![String::new(); expansion.flow.frames.loops.len()], remarks: Vec::new() }
}
