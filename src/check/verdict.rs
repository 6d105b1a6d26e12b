//! What a check found.

use std::fmt;

use crate::isl::{Dim, Set, Space};

/// A value for each parameter of a region, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sizes(pub Vec<(String, i64)>);

impl Sizes {
    /// The parameter values as a set of one point.
    pub fn to_set(&self) -> Set {
        let all = Set::universe(&Space::parameters(self.0.iter().map(|(name, _)| name.as_str())));
        self.0.iter().enumerate().fold(all, |set, (k, &(_, value))| set.fix(Dim::Param, k, value.into()))
    }
}

impl fmt::Display for Sizes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values: Vec<_> = self.0.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        f.write_str(&values.join(", "))
    }
}

/// The parts of a check that ran; none of them found a difference. It displays as two lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// Why the proof was not finished; `None` if it holds for all parameter values in the result's context.
    pub unproved: Option<String>,
    /// What the proof took on trust, beyond the accesses of the original.
    pub assumption: Option<String>,
    /// The sizes at which the interpreter ran both versions.
    pub runs: Vec<Sizes>,
    /// Why it ran at none.
    pub not_run: Option<String>,
}

impl Verdict {
    /// Whether the proof was finished. Runs of the interpreter prove nothing.
    pub fn is_proved(&self) -> bool {
        self.unproved.is_none()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.unproved {
            None => {
                let claim = "the model keeps its sources and live cells, in bounds and with no race";
                let assuming =
                    self.assumption.as_ref().map(|what| format!(", assuming that {what}")).unwrap_or_default();
                writeln!(f, "proved for all parameter values in the context: {claim}{assuming}")?
            }
            Some(reason) => writeln!(f, "NOT proved: {reason}")?,
        }
        let sizes: Vec<_> = self.runs.iter().filter(|sizes| !sizes.0.is_empty()).map(Sizes::to_string).collect();
        match &self.not_run {
            Some(reason) => write!(f, "not interpreted: {reason}"),
            None if sizes.is_empty() => write!(f, "interpreted on seeded data, with the same results bit for bit"),
            None => write!(f, "interpreted on seeded data, with the same results bit for bit, at {}", sizes.join("; ")),
        }
    }
}

/// How a result fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Its arrays, statements or bodies are not those of the original.
    Mismatch,
    /// It accesses a cell that does not exist.
    OutOfBounds,
    /// Two unordered instances touch one cell, and one of them writes it.
    Race,
    /// A read may see another value.
    WrongSource,
    /// A live cell may end with another value.
    WrongFinalValue,
    /// The interpreter saw it differ.
    Differs,
}

/// A case in which the result is not the original.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Counterexample {
    /// The kind of failure.
    pub fault: Fault,
    /// What goes wrong, and in which statement instance.
    pub message: String,
    /// The parameter values; none for a fault that does not depend on them.
    pub sizes: Sizes,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.sizes.0.is_empty() {
            write!(f, "with {}: ", self.sizes)?;
        }
        f.write_str(&self.message)
    }
}
