//! Whether this machine can be a member on SGX hardware, for `quorate doctor` and for error messages.

mod host;
mod instructions;
#[cfg(test)]
pub(super) mod tests;
mod trial;

use std::path::Path;

pub use self::host::Host;
#[cfg(feature = "sgx")]
pub(super) use self::instructions::lacks;

/// How one check went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Ok,
    /// A member can run, but its operator should act or decide.
    Warning,
    Failed,
    /// It was not tried, or the system does not say.
    Unknown,
}

/// One line of a report.
#[derive(Clone, Debug)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub found: String,
    /// Every warning and failure has one.
    pub remedy: Option<String>,
}

impl Check {
    fn new(name: &'static str, verdict: Verdict, found: impl Into<String>, remedy: Option<String>) -> Self {
        Self { name, verdict, found: found.into(), remedy }
    }

    fn ok(name: &'static str, found: impl Into<String>) -> Self {
        Self::new(name, Verdict::Ok, found, None)
    }

    fn unknown(name: &'static str, found: impl Into<String>) -> Self {
        Self::new(name, Verdict::Unknown, found, None)
    }

    fn warning(name: &'static str, found: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(name, Verdict::Warning, found, Some(remedy.into()))
    }

    fn failed(name: &'static str, found: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(name, Verdict::Failed, found, Some(remedy.into()))
    }

    /// From one of the library's messages, which give the cause and then, after a semicolon, the remedy.
    fn from_message(name: &'static str, message: impl ToString) -> Self {
        let message = message.to_string();
        let (found, remedy) = message.split_once("; ").unwrap_or((&message, "see docs/sgx.md"));
        Self::failed(name, found, remedy)
    }

    /// The reverse, for a check that has failed.
    #[cfg(any(test, feature = "sgx"))]
    fn into_message(self) -> Option<String> {
        let remedy = self.remedy.filter(|_| self.verdict == Verdict::Failed)?;
        Some(format!("{}; {remedy}", self.found))
    }
}

/// What was found. The fields after `checks` are what a roster needs of this machine.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Whether the processor offers SGX to this system at all.
    pub has_sgx: bool,
    pub checks: Vec<Check>,
    /// The fastest value of `SGX_CPU` whose image runs here.
    pub best_cpu: Option<&'static str>,
    pub measurement: Option<[u8; 32]>,
    pub ppid: Option<[u8; 16]>,
    pub fmspc: Option<[u8; 6]>,
    pub tcb_status: Option<&'static str>,
    pub advisories: Option<Vec<String>>,
}

impl Report {
    pub fn count(&self, verdict: Verdict) -> usize {
        self.checks.iter().filter(|check| check.verdict == verdict).count()
    }
}

/// Checks the machine, and with an image also loads it and asks for a quote. It changes nothing.
///
/// # Errors
///
/// If the image is not one.
pub fn examine(host: &Host, image: Option<&Path>) -> quorate_common::Result<Report> {
    let image = image.map(|path| super::image::read(path).map(|(image, _)| (path, image))).transpose()?;
    let mut report = host.examine();
    match image {
        Some((path, image)) => trial::run(&mut report, host, path, &image),
        None if report.has_sgx => report.checks.extend([
            trial::program(None),
            Check::unknown(
                "image",
                "not tried: --enclave IMAGE loads one, and shows the PPID and the TCB status",
            ),
        ]),
        None => {}
    }
    Ok(report)
}
