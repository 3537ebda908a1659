//! Why a call gets no result, and the HTTP status that says so.

use std::fmt::Display;

use quorate::{Error, RefusalKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Invalid = 400,
    Unauthorized = 401,
    Forbidden = 403,
    NotFound = 404,
    WrongMethod = 405,
    SlowBody = 408,
    TooLarge = 413,
    Busy = 429,
    /// This member's enclave or disk failed.
    Own = 500,
    /// Other members spoiled every try.
    Undecided = 502,
    Unavailable = 503,
    NoQuorum = 504,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub cause: Cause,
    pub message: String,
}

impl Refusal {
    /// A message may quote a caller's input, so it is cut short.
    pub fn new(cause: Cause, message: impl Display) -> Self {
        let mut message = message.to_string();
        message.truncate(message.floor_char_boundary(1000));
        Self { cause, message }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let cause = match &error {
            Error::Limit { .. } => Cause::TooLarge,
            Error::Invalid { .. } | Error::Unsupported { .. } => Cause::Invalid,
            Error::Enclave(refusal) if matches!(refusal.kind, RefusalKind::Request | RefusalKind::State) => {
                Cause::Invalid
            }
            _ => Cause::Own,
        };
        Self::new(cause, error)
    }
}
