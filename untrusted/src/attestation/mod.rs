//! Checks an enclave's evidence against a roster's policy.
//!
//! Evidence is the code of its kind, and then the binding (software), a report (simulation) or a
//! quote (DCAP). A verdict depends on the arguments alone, so that every host reaches the same one.

#[cfg(feature = "dcap")]
mod collateral;
#[cfg(feature = "dcap")]
mod dcap;
mod error;
mod tcb;
#[cfg(test)]
mod tests;

use quorate_common::setup::{Policy, UnixTime};
use quorate_common::{EnclaveKind, Error};

pub(crate) use self::dcap::{advisories, machine};
pub(crate) use self::error::AttestationError;
pub(crate) use self::tcb::Tcb;

/// The most bytes in evidence. A quote with its certificates has about 4,600.
pub(crate) const MAX_EVIDENCE: usize = 16 << 10;

/// One entry of a `dcap` policy's collateral.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CollateralFacts {
    /// The family of processors that it is for, as 12 hex digits.
    pub fmspc: String,
    /// Intel's `tcbEvaluationDataNumber`, which rises whenever new flaws are taken into account.
    pub evaluation_number: u32,
    /// When the last of its documents was issued.
    pub valid_from: UnixTime,
    /// The last second before the first of them expires.
    pub valid_until: UnixTime,
    /// Whether a newer entry for the same family decides in its place.
    pub superseded: bool,
}

/// Describes the collateral of a `dcap` policy. Other policies have none.
///
/// # Errors
///
/// If a run that starts `at` would refuse it: if it cannot be read, if Intel did not sign it as it stands, or
/// if the newest for some family is not valid then. Without the `dcap` feature, always. Only the signature on
/// the list of revoked machines waits for a quote to be checked.
pub fn collateral_facts(policy: &Policy, at: UnixTime) -> Result<Vec<CollateralFacts>, Error> {
    check_policy(policy, at.get().as_secs()).map_err(|error| Error::invalid("policy", error.to_string()))
}

/// Refuses a policy under which this build could not judge evidence, before a set-up depends on it.
pub(crate) fn check_policy(policy: &Policy, at: u64) -> Result<Vec<CollateralFacts>, AttestationError> {
    match policy {
        Policy::Dcap { collateral, .. } => dcap::facts(collateral, at),
        _ => Ok(Vec::new()),
    }
}

/// Checks that an enclave which `policy` accepts stood behind `binding`, at this Unix time, and on the
/// machine with this PPID if one is given.
pub(crate) fn verify(
    policy: &Policy,
    ppid: Option<[u8; 16]>,
    evidence: &[u8],
    binding: &[u8; 64],
    at: u64,
) -> Result<(), AttestationError> {
    let (&code, body) = evidence
        .split_first()
        .filter(|_| evidence.len() <= MAX_EVIDENCE)
        .ok_or(AttestationError::Malformed)?;
    let found = EnclaveKind::from_code(code).map_err(|_| AttestationError::Malformed)?;
    if found != policy.kind() {
        return Err(AttestationError::Kind { found, expected: policy.kind() });
    }
    match policy {
        Policy::Dcap { measurements, tcb_statuses, advisories, collateral, .. } => {
            let (claims, machine, tcb) = dcap::verify(body, collateral, at)?;
            claims.check(measurements.contains(&claims.measurement), binding)?;
            if let Some(pinned) = ppid.filter(|pinned| *pinned != machine.ppid) {
                return Err(AttestationError::Ppid { found: machine.ppid, pinned });
            }
            tcb.check(tcb_statuses, advisories).map_err(AttestationError::Tcb)
        }
        _ if ppid.is_some() => Err(AttestationError::NoPpid),
        Policy::Simulation { measurements, .. } => {
            let claims = Claims::from_report(body).ok_or(AttestationError::Malformed)?;
            claims.check(measurements.is_empty() || measurements.contains(&claims.measurement), binding)
        }
        Policy::Software if body == binding => Ok(()),
        _ => Err(AttestationError::Binding),
    }
}

/// How this collateral rates the machine that made a genuine quote.
pub(crate) fn rate(quote: &[u8], collateral: &[u8], at: u64) -> Result<Tcb, AttestationError> {
    Ok(dcap::verify(quote, collateral, at)?.2)
}

/// What Intel's certificate says of a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Machine {
    pub ppid: [u8; 16],
    /// Its family of processors.
    pub fmspc: [u8; 6],
    /// Which of Intel's authorities certified it: `processor` or `platform`.
    pub authority: &'static str,
}

/// What a report says of its enclave.
struct Claims {
    /// The low byte of ATTRIBUTES.
    flags: u8,
    measurement: [u8; 32],
    binding: [u8; 64],
}

impl Claims {
    // The measurement leaves the attributes out, and each operator signs an image of its own.
    const DEBUG: u8 = 1 << 1;
    const MODE64BIT: u8 = 1 << 2;

    /// Reads a REPORT. Its MAC is not checked: the simulator's key is public, so it would show nothing.
    fn from_report(report: &[u8]) -> Option<Self> {
        let report: &[u8; 432] = report.try_into().ok()?;
        Some(Self {
            flags: report[48],
            measurement: *report[64..].first_chunk()?,
            binding: *report[320..].first_chunk()?,
        })
    }

    fn check(&self, listed: bool, binding: &[u8; 64]) -> Result<(), AttestationError> {
        if self.flags & Self::DEBUG != 0 {
            Err(AttestationError::Debug)
        } else if self.flags & Self::MODE64BIT == 0 {
            Err(AttestationError::Mode32)
        } else if !listed {
            Err(AttestationError::Measurement(self.measurement))
        } else if self.binding != *binding {
            Err(AttestationError::Binding)
        } else {
            Ok(())
        }
    }
}

#[cfg(not(feature = "dcap"))]
mod dcap {
    use super::{AttestationError, Claims, CollateralFacts, Machine, Tcb};

    pub(crate) fn machine(_: &[u8]) -> Result<Machine, AttestationError> {
        Err(AttestationError::Unsupported)
    }

    pub(super) fn verify(_: &[u8], _: &[u8], _: u64) -> Result<(Claims, Machine, Tcb), AttestationError> {
        Err(AttestationError::Unsupported)
    }

    pub(super) fn facts(_: &[u8], _: u64) -> Result<Vec<CollateralFacts>, AttestationError> {
        Err(AttestationError::Unsupported)
    }

    pub(crate) fn advisories(_: &[u8]) -> Result<Vec<String>, AttestationError> {
        Err(AttestationError::Unsupported)
    }
}
