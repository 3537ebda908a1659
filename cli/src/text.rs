//! Small pieces of messages, and hex as people type it.

pub use quorate::storage::file::{escape, is_unprintable};

/// Decodes a roster, with `\n` for every line end.
pub fn decode(bytes: &[u8]) -> String {
    let text = quorate::storage::file::decode(bytes)
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    // A chat program's code fences become empty lines, so that the others keep their numbers.
    text.split_inclusive('\n').map(|line| if line.starts_with("```") { "\n" } else { line }).collect()
}

/// Quotes a value for a message, cut short if it is long.
pub fn quote(value: &str) -> String {
    match value.char_indices().nth(80) {
        Some((end, _)) => format!("`{}...`", value.get(..end).unwrap_or_default()),
        None => format!("`{value}`"),
    }
}

/// Reads hex in either case, with or without `0x`.
pub fn from_hex(text: &str) -> Result<Vec<u8>, String> {
    let text = text.trim();
    let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).unwrap_or(text);
    match digits.chars().find(|c| !c.is_ascii_hexdigit()) {
        Some(c) => Err(format!("`{}` is not a hex digit", c.escape_debug())),
        None => hex::decode(digits).map_err(|_| format!("{} hex digits are an odd number", digits.len())),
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

/// "1 share", "2 shares".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Ascending ids, with runs shortened: "1-4, 7".
pub fn id_list(ids: impl IntoIterator<Item = u16>) -> String {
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
