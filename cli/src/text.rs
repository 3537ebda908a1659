//! Small pieces of messages, and hex as people type it.

pub use quorate::setup::spelling::{bytes as from_hex, quote};
pub use quorate::storage::file::{escape, is_unprintable};

/// "1 share", "2 shares".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Ascending ids, with runs shortened: "1-4, 7".
fn id_list(ids: impl IntoIterator<Item = u16>) -> String {
    let mut ids: Vec<u16> = ids.into_iter().collect();
    ids.sort_unstable();
    ids.dedup();
    let runs: Vec<String> = ids
        .chunk_by(|a, b| b - a == 1)
        .flat_map(|run| match run {
            [first, _, .., last] => vec![format!("{first}-{last}")],
            short => short.iter().map(u16::to_string).collect(),
        })
        .collect();
    runs.join(", ")
}

/// "member 3", "members 1-4, 7".
pub fn members(ids: impl IntoIterator<Item = u16>) -> String {
    let ids: Vec<u16> = ids.into_iter().collect();
    match ids.as_slice() {
        [] => "no member".into(),
        [id] => format!("member {id}"),
        _ => format!("members {}", id_list(ids)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_ids_are_shortened() {
        assert_eq!(members([9, 1, 2, 3, 5, 6, 65535]), "members 1-3, 5, 6, 9, 65535");
    }
}
