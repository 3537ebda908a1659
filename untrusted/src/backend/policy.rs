//! The policy of a trial committee, whose members all run on this machine.

use std::env;
use std::path::Path;

use quorate_common::setup::{Policy, TcbStatus};
use quorate_common::{EnclaveKind, Error};

use super::Backend;
use crate::attestation::{self, AttestationError, Machine};
use crate::file;

impl Backend {
    /// A policy that accepts this back end's enclaves, for a trial committee on one machine.
    ///
    /// On hardware it accepts every advisory, and every TCB status but `Revoked`. Operators of a real
    /// committee write their own.
    #[doc(hidden)]
    pub fn policy(&self) -> Result<Policy, Error> {
        let Some(image) = self.image() else { return Ok(Policy::Software) };
        let measurements = vec![image.measurement()];
        if image.kind() == EnclaveKind::Simulation {
            return Ok(Policy::simulation(measurements));
        }
        let invalid = |error: AttestationError| Error::invalid("policy", error.to_string());
        let collateral = own_collateral(&attestation::machine(&self.sample_quote()?).map_err(invalid)?)?;
        let advisories = attestation::advisories(&collateral).map_err(invalid)?;
        Ok(Policy::dcap(measurements, TcbStatus::ALL.into(), collateral).with_advisories(advisories))
    }
}

/// This machine's collateral: the file that the environment variable `QUORATE_COLLATERAL` names, or else
/// what its own caching service has.
pub(super) fn own_collateral(machine: &Machine) -> Result<Vec<u8>, Error> {
    match env::var_os("QUORATE_COLLATERAL") {
        Some(path) => file::read(Path::new(&path), "collateral", 1 << 20)
            .map_err(|error| Error::invalid("policy", format!("QUORATE_COLLATERAL is {path:?}: {error}"))),
        #[cfg(feature = "sgx")]
        None => super::sgx::fetch_collateral(machine),
        #[cfg(not(feature = "sgx"))]
        None => Err(Error::invalid(
            "policy",
            format!(
                "name the collateral for FMSPC {} in QUORATE_COLLATERAL",
                hex::encode_upper(machine.fmspc)
            ),
        )),
    }
}
