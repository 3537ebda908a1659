//! The values that rosters and command lines share, as people spell them.

use std::fmt::Display;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use quorate_common::Quorum;

use crate::setup::UnixTime;

/// Quotes a value for a message, cut short if it is long.
pub fn quote(value: &str) -> String {
    match value.char_indices().nth(80) {
        Some((end, _)) => format!("`{}...`", value.get(..end).unwrap_or_default()),
        None => format!("`{value}`"),
    }
}

/// The known word that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.chars().take(64).flat_map(char::to_lowercase).collect();
    known
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&word, candidate), candidate))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Hex in either case, with or without `0x`.
pub fn bytes(text: &str) -> Result<Vec<u8>, String> {
    let text = text.trim();
    let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).unwrap_or(text);
    match digits.chars().find(|c| !c.is_ascii_hexdigit()) {
        Some(c) => Err(format!("`{}` is not a hex digit", c.escape_debug())),
        None => hex::decode(digits).map_err(|_| format!("{} hex digits are an odd number", digits.len())),
    }
}

/// Exactly `N` [`bytes`].
pub fn hex<const N: usize>(text: &str) -> Result<[u8; N], String> {
    let bytes = bytes(text).map_err(|problem| format!("{problem}; it needs {}", 2 * N))?;
    <[u8; N]>::try_from(bytes)
        .map_err(|bytes| format!("has {} hex digits, and needs {}", 2 * bytes.len(), 2 * N))
}

/// A 16-bit number of a type that starts at `least`.
pub fn number<T: FromStr>(word: &str, least: u16) -> Result<T, String> {
    word.parse().map_err(|_| format!("{} is not a whole number from {least} to 65535", quote(word)))
}

/// A stake. One that TOML cannot hold as a number is written in quotes.
pub(super) fn stake(word: &str) -> Result<u128, String> {
    word.parse().map_err(|_| {
        format!(
            "{} is not a whole number below 2^128; write digits alone, in the token's smallest unit",
            quote(word)
        )
    })
}

/// One of `all`, in any letter case.
pub fn choice<T: Copy + Display>(word: &str, all: &[T]) -> Result<T, String> {
    let names: Vec<String> = all.iter().map(T::to_string).collect();
    let found = all.iter().zip(&names).find(|(_, name)| name.eq_ignore_ascii_case(word.trim()));
    found.map(|(choice, _)| *choice).ok_or_else(|| match names.len() {
        0..=3 => format!("{} is not one of: {}", quote(word), names.join(", ")),
        _ => {
            let nearest = nearest(word, names.iter().map(String::as_str)).unwrap_or_default();
            format!(
                "{} is unknown; did you mean `{nearest}`? The choices are: {}",
                quote(word),
                names.join(", ")
            )
        }
    })
}

/// `true` or `false`.
pub fn flag(word: &str) -> Result<bool, String> {
    choice(word, &[true, false])
}

/// `t+1`, `n-t` or a number.
pub fn quorum(word: &str, members: u16, faults: u16) -> Result<Quorum, String> {
    let compact: String = word.split_whitespace().collect();
    // Where there are too many faults, the check of the whole committee says so, and better.
    let number = match compact.to_ascii_lowercase().as_str() {
        "t+1" => faults.saturating_add(1),
        "n-t" => members.saturating_sub(faults).max(1),
        _ => word.trim().parse().unwrap_or(0),
    };
    Quorum::new(number).map_err(|_| {
        format!("{} is not a quorum; write \"t+1\", \"n-t\" or a number between them", quote(word))
    })
}

/// A date, a time and its UTC offset.
pub fn instant(word: &str) -> Result<UnixTime, String> {
    // The parser would drop the name of a zone that contradicts the offset, and shorten a leap second.
    if word.contains('[') {
        return Err(format!("{} names a time zone; give the UTC offset alone", quote(word)));
    }
    if word.contains(":60") {
        return Err(format!("{} counts to 60; write the next minute or hour", quote(word)));
    }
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

/// A length of time with its unit.
pub fn duration(word: &str) -> Result<Duration, String> {
    // Before three digits, a comma groups thousands in some countries and a point does in others. With a
    // point that is in doubt only for units below a second, of which people write thousands.
    for (at, mark) in word.match_indices([',', '.']) {
        let (before, after) = (word.get(..at).unwrap_or_default(), word.get(at + 1..).unwrap_or_default());
        let unit = after.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_group = after.len() - unit.len() == 3 && before.ends_with(|c: char| c.is_ascii_digit());
        let unit = unit.trim_start().to_lowercase();
        let is_small = ["ms", "mil", "mic", "u", "µ", "n"].iter().any(|start| unit.starts_with(start));
        if is_group && (mark == "," || is_small) {
            return Err(format!(
                "{} can be read in two ways, a thousand times apart; write it as in \"1500ms\" or \"1.5s\"",
                quote(word)
            ));
        }
    }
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

/// An [`address`] that others can call.
pub fn peer_address(word: &str) -> Result<String, String> {
    let Ok(socket) = word.parse::<SocketAddr>() else { return address(word) };
    match socket.ip().to_canonical() {
        ip if ip.is_unspecified() => Err(format!(
            "no peer can call {ip}; write the address at which the others reach this member, whose operator then passes --listen {socket}"
        )),
        ip if ip.is_multicast() || ip == Ipv4Addr::BROADCAST => {
            Err(format!("{ip} is no one machine's address"))
        }
        _ => address(word),
    }
}
