//! Why a roster file was refused.

use std::fmt::{self, Display};

use crate::file::escape;

/// A mistake in a roster file. What it quotes of the file is escaped, so a terminal can show it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RosterFileError {
    /// The line, from 1, unless the mistake is the whole file's.
    pub line: Option<usize>,
    /// What is wrong.
    pub problem: String,
    /// What to do about it, where the problem does not say.
    pub hint: Option<String>,
}

impl RosterFileError {
    pub(super) fn new(problem: impl Display) -> Self {
        Self { line: None, problem: escape(&problem.to_string()), hint: None }
    }

    /// A mistake at this byte of `source`.
    pub(super) fn at(source: &str, offset: usize, problem: impl Display) -> Self {
        let line = 1 + source.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Self { line: Some(line), ..Self::new(problem) }
    }

    pub(super) fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }
}

impl Display for RosterFileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.problem)?;
        self.hint.iter().try_for_each(|hint| write!(f, ". {hint}"))
    }
}

impl std::error::Error for RosterFileError {}
