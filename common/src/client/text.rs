//! Text as people save it, and as it is safe to show.

use alloc::string::String;

/// Decodes a text file: as UTF-8, unless a byte-order mark says UTF-16. The mark is dropped.
///
/// Bytes that fit neither become U+FFFD, so that they do no harm in a comment.
#[cfg(feature = "json")]
pub fn decode(bytes: &[u8]) -> alloc::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Whether a character could move the cursor, start a line, hide or reorder what a terminal shows.
pub fn is_unprintable(c: char) -> bool {
    // `escape_debug` also escapes quotes, backslashes, and an accent at the very start. Those are text.
    !matches!(c, ' '..='~') && String::from_iter([' ', c]).escape_debug().count() > 2
}

/// Makes one line that a terminal shows as it is. Doing so twice changes nothing more.
pub fn escape(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) { line.extend(c.escape_debug()) } else { line.push(c) }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_controls_are_shown_and_not_obeyed() {
        assert_eq!(escape("é\x1b[2J\n\u{202e}\u{85}\u{2028}"), r"é\u{1b}[2J\n\u{202e}\u{85}\u{2028}");
    }

    #[test]
    fn text_in_any_script_stays_as_it_is() {
        let text = "it's \"a\\b\" e\u{301} हिन्दी 委员会 🔑";
        assert_eq!(escape(text), text);
    }

    #[test]
    #[cfg(feature = "json")]
    fn only_a_byte_order_mark_chooses_the_encoding() {
        let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
            text.encode_utf16().flat_map(unit).collect::<alloc::vec::Vec<_>>()
        };
        assert_eq!(decode("\u{feff}é".as_bytes()), "é");
        assert_eq!(decode(&utf16("\u{feff}é", u16::to_le_bytes)), "é");
        assert_eq!(decode(&utf16("\u{feff}é", u16::to_be_bytes)), "é");
        assert_eq!(decode(&utf16("ab", u16::to_le_bytes)), "a\0b\0");
    }
}
