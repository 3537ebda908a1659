//! Values as people spell them on a command line. The library has those that rosters share.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
pub use quorate::setup::spelling::{address, choice, duration, flag, instant, quorum};
use quorate::{Approvals, Forensics, KeySpec, Protocol, Purpose, Scheme};

/// `NAME=SCHEME[:QUORUM][,OPTION=VALUE]...`
pub fn key(spelling: &str, members: u16, faults: u16) -> Result<KeySpec, String> {
    let mut parts = spelling.split(',');
    let (name, kind) =
        parts.next().and_then(|head| head.split_once('=')).ok_or("write NAME=SCHEME[:QUORUM]")?;
    let (scheme, size) = kind.split_once(':').unwrap_or((kind, "t+1"));
    let mut spec = KeySpec::new(name.trim(), choice(scheme, Scheme::ALL)?, quorum(size, members, faults)?);
    for option in parts {
        let (option, value) = option.split_once('=').ok_or("write each option as OPTION=VALUE")?;
        match choice(option, &["approvals", "forensics", "protocol", "digests"])? {
            "approvals" => spec.approvals = choice(value, Approvals::ALL)?,
            "forensics" => spec.forensics = choice(value, Forensics::ALL)?,
            "protocol" => spec.protocol = Some(choice(value, Protocol::ALL)?),
            _ => spec.digests = flag(value)?,
        }
    }
    spec.check(members, faults).map_err(|error| error.to_string())?;
    Ok(spec)
}

/// Whether a [`key`] is a signature key whose quorum is written as `n-t`.
pub fn is_for_certificates(spelling: &str) -> bool {
    let head = spelling.split(',').next().and_then(|head| head.split_once('=')?.1.split_once(':'));
    head.is_some_and(|(scheme, size)| {
        choice(scheme, Scheme::ALL).is_ok_and(|scheme| scheme.purpose() == Purpose::Sign)
            && size.split_whitespace().collect::<String>().eq_ignore_ascii_case("n-t")
    })
}

pub fn show_instant(since_1970: Duration) -> String {
    let time = SignedDuration::try_from(since_1970).and_then(Timestamp::from_duration);
    time.unwrap_or(Timestamp::MAX).to_string()
}
