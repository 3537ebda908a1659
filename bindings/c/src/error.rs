//! Errors, and the guard that keeps panics on this side.

use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::{Mutex, MutexGuard};

use quorate::Error;
use quorate::setup::log::EntryError;
use quorate::setup::{RosterError, SetupError};

use crate::arguments::{QuorateMemory, QuorateText, required};

/// The kind of an error. Later releases may add more.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuorateCode {
    /// None of those below. The message says what.
    Other = 1,
    /// A pointer is null.
    Null,
    /// The result does not fit. `*len` is its length.
    ShortBuffer,
    /// A fault in Quorate. Free the handles that the call took.
    Panic,
    /// Bytes or an argument that are not what they should be.
    Invalid,
    /// An encoding from a later release.
    Version,
    /// Something past a limit of size.
    Limit,
    /// The committee has no key of this name.
    UnknownKey,
    /// The key cannot do this.
    Unsupported,
    /// The step needs a member's key, and this one came from a committee.
    NoEnclave,
    /// A share that does not count. No other code says that a share is bad.
    Share,
    /// The ciphertext fails the public check.
    Malformed,
    /// A signature, proof, opening, fingerprint or piece of evidence does not hold.
    Verification,
    /// A key with combinatorial forensics has spent its budget. This is no verdict on the input.
    Undecided,
    /// This member's enclave refused, as it does for a wrong passphrase.
    Enclave,
    /// This member's enclave could not be run, or the system gave no randomness.
    Backend,
    /// There is no such file or directory.
    NotFound,
    /// The disk failed.
    Disk,
    /// The roster is wrong, does not follow the old committee, or cannot be run here.
    Roster,
    /// The roster does not list this operator.
    NotInRoster,
    /// The handover makes a change that this operator has not consented to.
    Consent,
    /// The ledger does not admit the entry.
    Entry,
}

/// Why a call failed. Free it with `quorate_error_free`.
#[repr(C)]
pub struct QuorateError {
    /// Its kind.
    pub code: QuorateCode,
    /// With `QUORATE_CODE_SHARE`, the member that the share names, or 0. Anyone may have written that name.
    pub member: u16,
    /// The cause and the remedy, in words.
    message: QuorateText<'static>,
    /// Private.
    memory: Box<QuorateMemory>,
}

/// Frees an error. Like every function that frees, it does nothing for null.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_error_free(error: Option<Box<QuorateError>>) {
    free(error);
}

/// An error on its way to the boundary.
#[derive(Clone)]
pub(crate) struct Failure {
    code: QuorateCode,
    member: u16,
    message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(code: QuorateCode, message: impl ToString) -> Self {
        Self { code, member: 0, message: message.to_string() }
    }

    pub fn null(name: &str) -> Self {
        Self::new(QuorateCode::Null, format!("`{name}` is a null pointer"))
    }

    pub fn invalid(name: &str, problem: impl AsRef<str>) -> Self {
        Self::new(QuorateCode::Invalid, format!("invalid `{name}`: {}", problem.as_ref()))
    }
}

fn code(error: &Error) -> QuorateCode {
    match error {
        Error::Invalid { .. } => QuorateCode::Invalid,
        Error::Version { .. } => QuorateCode::Version,
        Error::Limit { .. } => QuorateCode::Limit,
        Error::UnknownKey { .. } => QuorateCode::UnknownKey,
        Error::Unsupported { .. } => QuorateCode::Unsupported,
        Error::NoEnclave => QuorateCode::NoEnclave,
        Error::Share { .. } => QuorateCode::Share,
        Error::Malformed(_) => QuorateCode::Malformed,
        Error::VerificationFailed { .. } | Error::TooFewSigners { .. } => QuorateCode::Verification,
        Error::Enclave(_) => QuorateCode::Enclave,
        Error::Backend(_) => QuorateCode::Backend,
        Error::NotFound { .. } => QuorateCode::NotFound,
        Error::Disk { .. } => QuorateCode::Disk,
        Error::File { cause, .. } => code(cause),
        _ => QuorateCode::Other,
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let member = if let Error::Share { member, .. } = error { member.get() } else { 0 };
        Self { member, ..Self::new(code(&error), error) }
    }
}

impl From<SetupError> for Failure {
    fn from(error: SetupError) -> Self {
        let code = match &error {
            SetupError::System(error) => code(error),
            SetupError::Roster(_) | SetupError::Handover(_) | SetupError::Unfit(_) => QuorateCode::Roster,
            SetupError::NotInRoster => QuorateCode::NotInRoster,
            SetupError::OtherMember(_) => QuorateCode::Invalid,
            SetupError::NeedsConsent(_) => QuorateCode::Consent,
            _ => QuorateCode::Other,
        };
        Self::new(code, error)
    }
}

impl From<RosterError> for Failure {
    fn from(error: RosterError) -> Self {
        Self::new(QuorateCode::Roster, error)
    }
}

impl From<EntryError> for Failure {
    fn from(error: EntryError) -> Self {
        Self::new(QuorateCode::Entry, error)
    }
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> Option<Box<QuorateError>> {
    // What a panic leaves half changed is behind a mutex, which `lock` then refuses.
    let failure = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Failure::new(QuorateCode::Panic, format!("Quorate panicked, which is a fault to report: {text}")))
    });
    let Failure { code, member, message } = failure.err()?;
    let mut memory = Box::<QuorateMemory>::default();
    Some(Box::new(QuorateError { code, member, message: memory.text(message), memory }))
}

/// Runs a function that gives a plain value. After an error that is its default.
pub(crate) fn give<T: Default>(
    out: Option<&mut MaybeUninit<T>>,
    make: impl FnOnce() -> Result<T>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        let out = required(out, "out")?.write(T::default());
        *out = make()?;
        Ok(())
    })
}

/// Runs a function that may give something to free. Otherwise, and after an error, `out` is null.
pub(crate) fn create_optional<T>(
    out: Option<&mut MaybeUninit<*mut T>>,
    make: impl FnOnce() -> Result<Option<T>>,
) -> Option<Box<QuorateError>> {
    give(out, || Ok(make()?.map_or(ptr::null_mut(), |made| Box::into_raw(Box::new(made)))))
}

/// Runs a function that gives something to free.
pub(crate) fn create<T>(
    out: Option<&mut MaybeUninit<*mut T>>,
    make: impl FnOnce() -> Result<T>,
) -> Option<Box<QuorateError>> {
    create_optional(out, || make().map(Some))
}

pub(crate) fn free<T>(owned: Option<Box<T>>) {
    drop(catch_unwind(AssertUnwindSafe(|| drop(owned))));
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    mutex
        .lock()
        .map_err(|_| Failure::new(QuorateCode::Panic, "an earlier call on this handle panicked; free it"))
}
