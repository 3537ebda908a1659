//! The values that rosters and command lines share, as people spell them.

use std::fmt::Display;
use std::net::{Ipv6Addr, SocketAddr};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use quorate::setup::UnixTime;
use quorate::{Approvals, Forensics, KeySpec, Quorum, Scheme};

use crate::text::{self, quote};

/// One of `all`, in any letter case.
pub fn choice<T: Copy + Display>(word: &str, all: &[T]) -> Result<T, String> {
    let names: Vec<String> = all.iter().map(T::to_string).collect();
    let found = all.iter().zip(&names).find(|(_, name)| name.eq_ignore_ascii_case(word.trim()));
    found.map(|(choice, _)| *choice).ok_or_else(|| match names.len() {
        0..=3 => format!("{} is not one of: {}", quote(word), names.join(", ")),
        _ => {
            let nearest = text::nearest(word, names.iter().map(String::as_str)).unwrap_or_default();
            format!(
                "{} is unknown; did you mean `{nearest}`? The choices are: {}",
                quote(word),
                names.join(", ")
            )
        }
    })
}

pub fn flag(word: &str) -> Result<bool, String> {
    choice(word, &[true, false])
}

pub fn quorum(word: &str, members: u16, faults: u16) -> Result<Quorum, String> {
    let compact: String = word.split_whitespace().collect();
    // Where there are too many faults, the check of the whole committee says so, and better.
    let number = match compact.to_ascii_lowercase().as_str() {
        "t+1" => faults.saturating_add(1),
        "n-t" => members.saturating_sub(faults).max(1),
        number => number.parse().unwrap_or(0),
    };
    Quorum::new(number).map_err(|_| {
        format!("{} is not a quorum; write \"t+1\", \"n-t\" or a number between them", quote(word))
    })
}

/// `NAME=SCHEME[:QUORUM][,OPTION=VALUE]...`
pub fn key(spelling: &str, members: u16, faults: u16) -> Result<KeySpec, String> {
    let mut parts = spelling.split(',');
    let (name, kind) =
        parts.next().and_then(|head| head.split_once('=')).ok_or("write NAME=SCHEME[:QUORUM]")?;
    let (scheme, size) = kind.split_once(':').unwrap_or((kind, "t+1"));
    let mut spec = KeySpec::new(name.trim(), choice(scheme, Scheme::ALL)?, quorum(size, members, faults)?);
    for option in parts {
        let (option, value) = option.split_once('=').ok_or("write each option as OPTION=VALUE")?;
        match choice(option, &["approvals", "forensics", "digests"])? {
            "approvals" => spec.approvals = choice(value, Approvals::ALL)?,
            "forensics" => spec.forensics = choice(value, Forensics::ALL)?,
            _ => spec.digests = flag(value)?,
        }
    }
    spec.check(members, faults).map_err(|error| error.to_string())?;
    Ok(spec)
}

pub fn instant(word: &str) -> Result<UnixTime, String> {
    let zoned = word.strip_suffix("UTC").map_or(word.into(), |time| format!("{}Z", time.trim_end()));
    match zoned.parse::<Timestamp>() {
        Ok(time) => match time.as_duration().try_into() {
            Ok(since_1970) => UnixTime::new(since_1970).map_err(|error| error.to_string()),
            Err(_) => Err(format!("{} is before 1970", quote(word))),
        },
        Err(_) if word.contains(':') && word.parse::<jiff::civil::DateTime>().is_ok() => Err(format!(
            "{} has no UTC offset, so operators would read it differently; end it with Z or an offset such as +01:00",
            quote(word)
        )),
        Err(_) => {
            Err(format!("{} is not a date, time and UTC offset such as 2027-01-04T09:00:00Z", quote(word)))
        }
    }
}

pub fn show_instant(since_1970: Duration) -> String {
    let time = SignedDuration::try_from(since_1970).and_then(Timestamp::from_duration);
    time.unwrap_or(Timestamp::MAX).to_string()
}

pub fn duration(word: &str) -> Result<Duration, String> {
    // "00:02" could be minutes or seconds.
    let parsed = word.to_lowercase().parse::<SignedDuration>().ok().filter(|_| !word.contains(':'));
    parsed.and_then(|duration| duration.try_into().ok()).ok_or_else(|| {
        format!("{} is not a duration with its unit, such as \"2s\" or \"500ms\"", quote(word))
    })
}

/// `HOST:PORT`, in one spelling for each address.
pub fn address(word: &str) -> Result<String, String> {
    let is_name = |host: &str| {
        host.len() <= 253
            && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
            && !host.chars().all(|c| c.is_ascii_digit() || c == '.')
    };
    let spelling = match (word.parse::<SocketAddr>(), word.rsplit_once(':')) {
        (Ok(address), _) => (address.port() != 0).then(|| address.to_string()),
        (_, Some((host, _))) if host.parse::<Ipv6Addr>().is_ok() => {
            return Err(format!("{} needs brackets around its IPv6 address, as in [::1]:7001", quote(word)));
        }
        (_, Some((host, port))) if is_name(host) => port
            .parse::<u16>()
            .ok()
            .filter(|&port| port != 0)
            .map(|port| format!("{}:{port}", host.to_ascii_lowercase())),
        _ => None,
    };
    spelling.ok_or_else(|| {
        format!("{} is not HOST:PORT, such as 127.0.0.1:7001, node.example:7001 or [::1]:7001", quote(word))
    })
}
