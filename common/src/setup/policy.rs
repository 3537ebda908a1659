//! What counts as an enclave.

use alloc::string::String;
use alloc::vec::Vec;

use super::Problem;
use crate::base::wire::{Reader, Writer};
use crate::committee::TcbStatus;
use crate::committee::terms::{ADVISORIES, is_advisory, read_statuses, write_statuses};
use crate::{EnclaveKind, Result, limits};

const MEASUREMENTS: usize = 64;
const COLLATERAL: usize = 1 << 20;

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
        /// The ids of the advisories that a machine may be affected by, such as `INTEL-SA-00615`. A
        /// machine with any other is refused, whatever its status.
        advisories: Vec<String>,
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

    /// A [`Policy::Dcap`] that accepts no advisory.
    pub fn dcap(measurements: Vec<[u8; 32]>, tcb_statuses: Vec<TcbStatus>, collateral: Vec<u8>) -> Self {
        Self::Dcap { measurements, tcb_statuses, advisories: Vec::new(), collateral }
    }

    /// Makes a [`Policy::Dcap`] accept these advisories. Other policies judge none, and stay as they are.
    #[must_use]
    pub fn with_advisories(mut self, ids: Vec<String>) -> Self {
        if let Self::Dcap { advisories, .. } = &mut self {
            *advisories = ids;
        }
        self
    }

    #[doc(hidden)]
    pub fn tcb_statuses(&self) -> &[TcbStatus] {
        if let Self::Dcap { tcb_statuses, .. } = self { tcb_statuses } else { &[] }
    }

    #[doc(hidden)]
    pub fn advisories(&self) -> &[String] {
        if let Self::Dcap { advisories, .. } = self { advisories } else { &[] }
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
            Self::Dcap { measurements, tcb_statuses, advisories, collateral } => {
                advisories.iter_mut().for_each(|id| id.make_ascii_uppercase());
                if let Some(odd) = advisories.iter().find(|id| !is_advisory(id)) {
                    return Err(Problem::Advisory(odd.chars().take(limits::NAME).collect()));
                }
                as_set(advisories, Clone::clone, "advisories", ADVISORIES)?;
                as_set(measurements, Clone::clone, "measurements", MEASUREMENTS)?;
                as_set(tcb_statuses, |status| status.code(), "TCB statuses", TcbStatus::ALL.len())?;
                Ok(limits::check("bytes of collateral", collateral.len(), COLLATERAL)?)
            }
        }
    }

    /// Appends all but the advisories, which stand at the end of a roster.
    pub(super) fn write(&self, out: &mut Writer) {
        out.u8(self.kind().code());
        if let Self::Simulation { measurements } | Self::Dcap { measurements, .. } = self {
            out.count(measurements.len()).raw(measurements.as_flattened());
        }
        if let Self::Dcap { tcb_statuses, collateral, .. } = self {
            write_statuses(out, tcb_statuses);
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
                tcb_statuses: read_statuses(reader)?,
                advisories: Vec::new(),
                collateral: reader.bytes(COLLATERAL)?.into(),
            },
        })
    }
}
