//! Checks an enclave's evidence against a roster's policy.
//!
//! Evidence is the code of its kind, and then the binding (software), a report (simulation) or a
//! quote (DCAP). A verdict depends on the arguments alone, so that every host reaches the same one.

#[cfg(feature = "dcap")]
mod dcap;
#[cfg(test)]
mod tests;

use std::{env, fs};

use quorate_common::setup::{Policy, TcbStatus};
use quorate_common::{EnclaveKind, Error};

use crate::Backend;

/// The most bytes in evidence. A quote with its certificates has about 4,600.
pub(crate) const MAX_EVIDENCE: usize = 16 << 10;

/// Why evidence, or a policy, is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(not(feature = "dcap"), allow(dead_code))]
pub(crate) enum AttestationError {
    #[error("the evidence is cut, too long, or of no known kind")]
    Malformed,
    #[error("the evidence is of kind {found}, and the roster's policy demands {expected}")]
    Kind { found: EnclaveKind, expected: EnclaveKind },
    #[error("the enclave runs in debug mode, where its host can read it")]
    Debug,
    #[error("the enclave has measurement {}, which the roster's policy does not list", hex::encode(.0))]
    Measurement([u8; 32]),
    #[error("the evidence binds other keys, another member or another roster")]
    Binding,
    #[error(
        "the machine's TCB status is {0}, which the roster's policy does not accept; update its firmware"
    )]
    TcbStatus(String),
    #[error("the quote does not verify with the roster's collateral at the roster's start time: {0}")]
    Quote(String),
    #[error("the roster has no collateral for the processor with FMSPC {0}; add that machine's")]
    NoCollateral(String),
    #[error("the roster's collateral cannot be read: {0}")]
    Collateral(String),
    #[cfg(not(feature = "dcap"))]
    #[error("this program cannot verify DCAP quotes; build it with `--features dcap`")]
    Unsupported,
}

/// Refuses a policy under which this build could not judge evidence, before a set-up depends on it.
pub(crate) fn check_policy(policy: &Policy) -> Result<(), AttestationError> {
    let Policy::Dcap { collateral, .. } = policy else { return Ok(()) };
    dcap::collateral(collateral).map(drop)
}

/// Checks that an enclave which `policy` accepts stood behind `binding`, at this Unix time.
pub(crate) fn verify(
    policy: &Policy,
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
        Policy::Software if body == binding => Ok(()),
        Policy::Simulation { measurements, .. } => {
            let claims = Claims::from_report(body).ok_or(AttestationError::Malformed)?;
            claims.check(measurements.is_empty() || measurements.contains(&claims.measurement), binding)
        }
        Policy::Dcap { measurements, tcb_statuses, collateral, .. } => {
            let (claims, status) = dcap::verify(body, collateral, at)?;
            claims.check(measurements.contains(&claims.measurement), binding)?;
            if tcb_statuses.iter().any(|accepted| accepted.name() == status) {
                Ok(())
            } else {
                Err(AttestationError::TcbStatus(status))
            }
        }
        _ => Err(AttestationError::Binding),
    }
}

/// What a report says of its enclave.
struct Claims {
    /// The low byte of ATTRIBUTES.
    flags: u8,
    measurement: [u8; 32],
    binding: [u8; 64],
}

impl Claims {
    const DEBUG: u8 = 1 << 1;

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
    use super::{AttestationError, Claims};

    pub(super) fn collateral(_: &[u8]) -> Result<(), AttestationError> {
        Err(AttestationError::Unsupported)
    }

    pub(super) fn verify(_: &[u8], _: &[u8], _: u64) -> Result<(Claims, String), AttestationError> {
        Err(AttestationError::Unsupported)
    }
}

impl Backend {
    /// A policy that accepts this back end's enclaves, for a trial committee on one machine.
    ///
    /// On hardware it takes the collateral from the file that the environment variable
    /// `QUORATE_COLLATERAL` names, and accepts every TCB status but `Revoked`. Operators of a real
    /// committee write their own.
    #[doc(hidden)]
    pub fn policy(&self) -> Result<Policy, Error> {
        let Some(image) = self.image() else { return Ok(Policy::Software) };
        let measurements = vec![image.measurement()];
        if image.kind() == EnclaveKind::Simulation {
            return Ok(Policy::simulation(measurements));
        }
        let path = env::var_os("QUORATE_COLLATERAL").ok_or_else(|| {
            Error::invalid("policy", "hardware needs collateral; name this machine's in QUORATE_COLLATERAL")
        })?;
        let collateral = fs::read(&path)
            .map_err(|error| Error::invalid("policy", format!("QUORATE_COLLATERAL is {path:?}: {error}")))?;
        Ok(Policy::dcap(measurements, TcbStatus::ALL.into(), collateral))
    }
}
