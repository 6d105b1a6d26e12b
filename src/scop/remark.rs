//! Remarks to the user.

use std::fmt;

/// Why something was left alone, or what was assumed.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Remark {
    /// The array that it concerns.
    pub array: Option<String>,
    /// The line of the input that it concerns, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// What happened and why.
    pub message: String,
}

impl Remark {
    pub(crate) fn at(line: Option<u32>, message: impl Into<String>) -> Remark {
        Remark { array: None, line, message: message.into() }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.iter().try_for_each(|line| write!(f, "line {line}: "))?;
        self.array.iter().try_for_each(|array| write!(f, "{array}: "))?;
        f.write_str(&self.message)
    }
}
