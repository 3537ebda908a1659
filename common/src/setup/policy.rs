//! What counts as an enclave.

use alloc::vec::Vec;

use super::Problem;
use crate::base::wire::{Reader, Writer, coded};
use crate::{EnclaveKind, Result, limits};

const MEASUREMENTS: usize = 64;
const COLLATERAL: usize = 1 << 20;

coded! {
    /// What Intel says of an SGX machine's firmware. No policy accepts a revoked one.
    TcbStatus, "TCB status" {
        /// Nothing is needed.
        UpToDate = 1, "UpToDate";
        /// The enclave must defend itself against some advisories.
        SwHardeningNeeded = 2, "SWHardeningNeeded";
        /// A firmware setting, such as hyper-threading, leaves it exposed.
        ConfigurationNeeded = 3, "ConfigurationNeeded";
        /// Both of the last two.
        ConfigurationAndSwHardeningNeeded = 4, "ConfigurationAndSWHardeningNeeded";
        /// The firmware has known flaws.
        OutOfDate = 5, "OutOfDate";
        /// The firmware has known flaws, and a setting leaves it exposed too.
        OutOfDateConfigurationNeeded = 6, "OutOfDateConfigurationNeeded";
    }
}

/// The evidence that a member's enclave must show. Weaker evidence never passes a stronger policy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// None. The software back end hides nothing from its host.
    Software,
    /// A report from Intel's SGX simulator, which anyone can forge.
    #[non_exhaustive]
    Simulation {
        /// The images allowed. If there are none, any image is.
        measurements: Vec<[u8; 32]>,
    },
    /// A DCAP quote from SGX hardware. A debug enclave never passes.
    #[non_exhaustive]
    Dcap {
        /// The images allowed: at least one.
        measurements: Vec<[u8; 32]>,
        /// The TCB statuses accepted.
        tcb_statuses: Vec<TcbStatus>,
        /// Intel's collateral, as JSON. The roster's id covers these very bytes, so that every
        /// operator reaches one verdict on a quote.
        collateral: Vec<u8>,
    },
}

fn as_set<T: PartialEq, K: Ord>(
    list: &mut Vec<T>,
    key: fn(&T) -> K,
    what: &'static str,
    limit: usize,
) -> Result<(), Problem> {
    list.sort_unstable_by_key(key);
    list.dedup();
    Ok(limits::check(what, list.len(), limit)?)
}

impl Policy {
    /// A [`Policy::Simulation`].
    pub fn simulation(measurements: Vec<[u8; 32]>) -> Self {
        Self::Simulation { measurements }
    }

    /// A [`Policy::Dcap`].
    pub fn dcap(measurements: Vec<[u8; 32]>, tcb_statuses: Vec<TcbStatus>, collateral: Vec<u8>) -> Self {
        Self::Dcap { measurements, tcb_statuses, collateral }
    }

    /// The weakest kind of enclave that passes.
    pub fn kind(&self) -> EnclaveKind {
        match self {
            Self::Software => EnclaveKind::Software,
            Self::Simulation { .. } => EnclaveKind::Simulation,
            Self::Dcap { .. } => EnclaveKind::Dcap,
        }
    }

    /// Checks the limits, and sorts the lists, whose order means nothing.
    pub(super) fn normalize(&mut self) -> Result<(), Problem> {
        match self {
            Self::Software => Ok(()),
            Self::Simulation { measurements } => {
                as_set(measurements, Clone::clone, "measurements", MEASUREMENTS)
            }
            Self::Dcap { measurements, .. } if measurements.is_empty() => Err(Problem::NoMeasurement),
            Self::Dcap { measurements, tcb_statuses, collateral } => {
                as_set(measurements, Clone::clone, "measurements", MEASUREMENTS)?;
                as_set(tcb_statuses, |status| status.code(), "TCB statuses", TcbStatus::ALL.len())?;
                Ok(limits::check("bytes of collateral", collateral.len(), COLLATERAL)?)
            }
        }
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.u8(self.kind().code());
        if let Self::Simulation { measurements } | Self::Dcap { measurements, .. } = self {
            out.count(measurements.len()).raw(measurements.as_flattened());
        }
        if let Self::Dcap { tcb_statuses, collateral, .. } = self {
            out.count(tcb_statuses.len());
            for status in tcb_statuses {
                out.u8(status.code());
            }
            out.bytes(collateral);
        }
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let measurements = |reader: &mut Reader<'_>| reader.list(MEASUREMENTS, |r| Ok(*r.array()?));
        Ok(match EnclaveKind::from_code(reader.u8()?)? {
            EnclaveKind::Software => Self::Software,
            EnclaveKind::Simulation => Self::Simulation { measurements: measurements(reader)? },
            EnclaveKind::Dcap => Self::Dcap {
                measurements: measurements(reader)?,
                tcb_statuses: reader.list(TcbStatus::ALL.len(), |r| TcbStatus::from_code(r.u8()?))?,
                collateral: reader.bytes(COLLATERAL)?.into(),
            },
        })
    }
}
