//! Text as people save it, and as it is safe to show.

/// Decodes a text file from any common editor or shell, with `\n` for every line end.
///
/// Bytes that are not UTF-8 become U+FFFD, so that they do no harm in a comment.
pub fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, _, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, _, ..] => utf16(bytes, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    // A chat program's code fences become empty lines, so that the others keep their numbers.
    text.split_inclusive('\n').map(|line| if line.starts_with("```") { "\n" } else { line }).collect()
}

/// Whether a character could move the cursor, start a line, hide or reorder what a terminal shows.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Makes one line that a terminal shows as it is.
pub fn escape(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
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
        Some(c) => Err(format!("`{c}` is not a hex digit")),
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
    fn terminal_controls_are_shown_and_not_obeyed() {
        assert_eq!(escape("é\x1b[2J\n\u{202e}"), r"é\u{1b}[2J\n\u{202e}");
    }

    #[test]
    fn runs_of_ids_are_shortened() {
        assert_eq!(members([9, 1, 2, 3, 5, 6, 65535]), "members 1-3, 5, 6, 9, 65535");
    }
}
