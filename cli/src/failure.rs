//! Why a command failed, and the exit code that says so to a script.

use std::fmt::Display;
use std::io;
use std::path::Path;

use quorate::setup::SetupError;
use quorate::{Error, RefusalKind};

/// The exit codes other than success. Scripts depend on the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// No, and final.
    No = 1,
    /// The call or one of its files is wrong.
    Usage = 2,
    /// Too few good shares so far.
    NotYet = 3,
    /// The enclave, the disk or the network failed.
    System = 4,
}

/// A cause, and lines that say what to do about it.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    pub message: String,
    pub hints: Vec<String>,
}

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub fn new(exit: Exit, message: impl Display) -> Self {
        Self { exit, message: message.to_string(), hints: Vec::new() }
    }

    pub fn no(message: impl Display) -> Self {
        Self::new(Exit::No, message)
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Exit::Usage, message)
    }

    pub fn system(message: impl Display) -> Self {
        Self::new(Exit::System, message)
    }

    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    /// Names the file that the failure is about.
    pub fn in_file(mut self, path: &Path) -> Self {
        self.message = format!("{}: {}", path.display(), self.message);
        self
    }
}

/// A path that leads nowhere is the caller's mistake; anything else is the disk's.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        match error.kind() {
            NotFound | PermissionDenied | AlreadyExists | IsADirectory | NotADirectory
            | DirectoryNotEmpty | InvalidFilename | InvalidInput | InvalidData => Self::usage(error),
            _ => Self::system(error),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(exit_for(&error), error)
    }
}

fn exit_for(error: &Error) -> Exit {
    match error {
        Error::Malformed(_) | Error::VerificationFailed { .. } => Exit::No,
        Error::TooFewShares { .. } => Exit::NotYet,
        Error::Enclave(refusal) if refusal.kind == RefusalKind::Sealed => Exit::Usage,
        Error::Enclave(_) | Error::Backend(_) | Error::Disk { .. } => Exit::System,
        Error::File { cause, .. } => exit_for(cause),
        _ => Exit::Usage,
    }
}

impl From<SetupError> for Failure {
    fn from(error: SetupError) -> Self {
        Self::new(if error.is_usage() { Exit::Usage } else { Exit::System }, error)
    }
}

/// Adds a file's name to any error that converts to a [`Failure`].
pub trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Failure>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().in_file(path))
    }
}
