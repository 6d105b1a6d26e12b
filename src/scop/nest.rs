//! The tree of loops behind a set of flat schedules.

use std::collections::BTreeMap;

use super::Statement;
use crate::isl::{Dim, Result};

/// A list of these runs in order, except that statements whose schedules agree in every constant dimension
/// never share a time.
#[derive(Clone, Debug)]
pub(crate) enum Nest {
    /// A statement, by its position in the region.
    Statement(usize),
    /// A schedule dimension that varies.
    Loop { dim: usize, body: Vec<Nest> },
}

impl Nest {
    /// A dimension that is constant in all the statements of a group orders them; any other is a loop.
    pub(super) fn of(statements: &[Statement]) -> Result<Vec<Nest>> {
        let mut running = Vec::new();
        for (id, statement) in statements.iter().enumerate() {
            if !statement.domain.is_empty()? {
                running.push(id);
            }
        }
        Nest::from_dim(statements, running, 0)
    }

    fn from_dim(statements: &[Statement], group: Vec<usize>, dim: usize) -> Result<Vec<Nest>> {
        if group.first().is_none_or(|&first| dim == statements[first].depth()) {
            return Ok(group.into_iter().map(Nest::Statement).collect());
        }
        let mut by_position = BTreeMap::<i64, Vec<usize>>::new();
        for &id in &group {
            match statements[id].schedule.plain_fixed_value(Dim::Out, dim)? {
                Some(position) => by_position.entry(position).or_default().push(id),
                None => return Ok(vec![Nest::Loop { dim, body: Nest::from_dim(statements, group, dim + 1)? }]),
            }
        }
        let mut nests = Vec::new();
        for part in by_position.into_values() {
            nests.extend(Nest::from_dim(statements, part, dim + 1)?);
        }
        Ok(nests)
    }

    /// The statements in it, in order.
    pub(crate) fn statements(&self) -> Vec<usize> {
        match self {
            Nest::Statement(id) => vec![*id],
            Nest::Loop { body, .. } => body.iter().flat_map(Nest::statements).collect(),
        }
    }
}
