//! Messages and progress on standard error, results on standard output. Every line is escaped here.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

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
            json += &format!("\\u{:04x}", u32::from(c));
        } else {
            json.push(c);
        }
    }
    print_bytes(json.as_bytes())
}

pub fn print_bytes(bytes: &[u8]) -> Result {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(|error| Failure::system(format_args!("standard output: {error}"))),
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

/// A duration to about three digits.
pub fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        s if s < 1e-3 => format!("{:.0} µs", s * 1e6),
        s if s < 1e-2 => format!("{:.2} ms", s * 1e3),
        s if s < 1.0 => format!("{:.1} ms", s * 1e3),
        s if s < 120.0 => format!("{s:.1} s"),
        s if s < 7200.0 => format!("{:.0} min", s / 60.0),
        s if s < 172_800.0 => format!("{:.1} h", s / 3600.0),
        s => format!("{:.0} days", s / 86400.0),
    }
}
