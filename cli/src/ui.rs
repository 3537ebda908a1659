//! Messages and progress on standard error, results on standard output. Every line is escaped here.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::failure::{Failure, Result};
use crate::text::{escape, is_unprintable};

/// Writes one line to standard error.
pub fn note(line: impl Display) {
    // A closed standard error must not stop a set-up, and there is nowhere left to report it.
    let _ = io::stderr().write_all((escape(&line.to_string()) + "\n").as_bytes());
}

pub fn warn(line: impl Display) {
    note(format_args!("warning: {line}"));
}

pub fn report(failure: &Failure) {
    note(format_args!("error: {}", failure.message));
    for hint in &failure.hints {
        note(format_args!("  {hint}"));
    }
}

/// Writes one line of a result to standard output.
pub fn print(line: impl Display) -> Result {
    print_bytes((escape(&line.to_string()) + "\n").as_bytes())
}

pub fn print_json(value: &serde_json::Value) -> Result {
    let mut json = String::new();
    // JSON itself escapes only the ASCII controls. The rest can occur only inside strings.
    for c in format!("{value:#}\n").chars() {
        if c != '\n' && is_unprintable(c) {
            json.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            json.push(c);
        }
    }
    print_bytes(json.as_bytes())
}

pub fn print_bytes(bytes: &[u8]) -> Result {
    write_stream(io::stdout().lock(), bytes)
        .map_err(|error| Failure::system(format_args!("standard output: {error}")))
}

pub fn write_stream(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Takes the outcome of printing a report on work that cannot be undone, such as storing keys. The exit
/// code must say that the work is done, so a report that is lost is only a warning.
pub fn after_the_fact(printed: Result) {
    if let Err(failure) = printed {
        warn(format_args!("the work is done, but its report is lost: {}", failure.message));
    }
}

/// A line that shows long work going on. It is drawn only on a terminal, and goes when dropped.
pub struct Status(ProgressBar);

impl Status {
    pub fn new(message: impl Display) -> Self {
        let bar = ProgressBar::new_spinner();
        if !bar.is_hidden() {
            if let Ok(style) = ProgressStyle::with_template("{spinner} [{elapsed}] {wide_msg}") {
                bar.set_style(style);
            }
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        let status = Self(bar);
        status.set(message);
        status
    }

    pub fn set(&self, message: impl Display) {
        if !self.0.is_hidden() {
            self.0.set_message(escape(&message.to_string()));
        }
    }

    /// Writes a lasting line above the status.
    pub fn note(&self, line: impl Display) {
        self.0.suspend(|| note(line));
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// A duration to a useful precision.
pub fn duration(time: Duration) -> String {
    if time < Duration::from_secs(120) { format!("{time:.1?}") } else { HumanDuration(time).to_string() }
}

/// One word of a command that the user may paste: a shell reads it back as exactly these bytes.
pub fn shell(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref();
    match word.to_str().filter(|word| !word.contains(is_unprintable)).map(shlex::try_quote) {
        Some(Ok(quoted)) => quoted.into_owned(),
        // Only this form can spell a line end without printing one.
        _ => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn a_quoted_word_is_one_printable_word_whatever_it_holds() {
        let words: [&[u8]; 8] = [
            b"net/1",
            b"",
            b"a b;c",
            b"it's $(x) `y` !z",
            b"~/*",
            b"a\nb'\\",
            b"\xff\x1b1",
            "é\u{202e}".as_bytes(),
        ];
        for word in words.map(OsStr::from_bytes) {
            let quoted = shell(word);
            assert_eq!(escape(&quoted), quoted);
            // Not every `sh` has `$'...'` yet, so that form is compared as text.
            if !quoted.starts_with("$'") {
                let script = format!("printf '<%s>' {quoted}");
                let read = std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
                assert_eq!(read, [b"<", word.as_bytes(), b">"].concat(), "{quoted}");
            }
        }
        assert_eq!(shell("state/epoch-1.ab12.sealed"), "state/epoch-1.ab12.sealed");
        assert_eq!(shell("a\nb'\\"), r"$'a\nb\'\\'");
    }
}
