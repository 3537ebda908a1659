//! What Intel says of one machine, whether a policy accepts that, and what its operator can do.

use std::fmt;

use quorate_common::setup::TcbStatus;

/// MMIO stale data. The bridge that Intel's SDK generates has the defence, and `make enclave` looks for it.
const STALE_DATA: &str = "INTEL-SA-00615";
/// Load value injection.
const LVI: &str = "INTEL-SA-00334";

/// A machine's trusted computing base, as the collateral rates it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tcb {
    /// Of the machine and its quoting enclave together.
    pub status: TcbStatus,
    pub advisories: Vec<String>,
    pub outdated: Outdated,
}

/// The parts that have a later version. One status covers them all, and each has its own remedy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outdated {
    pub firmware: bool,
    pub certification_enclave: bool,
    pub quoting_enclave: bool,
}

/// A machine that a policy does not accept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Refused {
    pub tcb: Tcb,
    pub status_accepted: bool,
    /// The machine's advisories that the policy does not list.
    pub unlisted: Vec<String>,
}

impl Tcb {
    /// A status covers any number of flaws, so a policy must name the status and also each advisory.
    pub fn check(&self, statuses: &[TcbStatus], advisories: &[String]) -> Result<(), Refused> {
        let listed = |id: &String| advisories.iter().any(|listed| listed.eq_ignore_ascii_case(id));
        let unlisted: Vec<_> = self.advisories.iter().filter(|id| !listed(id)).cloned().collect();
        match statuses.contains(&self.status) {
            true if unlisted.is_empty() => Ok(()),
            status_accepted => Err(Refused { tcb: self.clone(), status_accepted, unlisted }),
        }
    }

    /// What would give the machine a better status. Nothing does, if all it needs is a hardened enclave.
    pub fn repairs(&self) -> Vec<&'static str> {
        use TcbStatus::*;
        let configuration = matches!(
            self.status,
            ConfigurationNeeded | ConfigurationAndSwHardeningNeeded | OutOfDateConfigurationNeeded
        );
        let repairs = [
            (
                self.outdated.quoting_enclave,
                "its quoting enclave is out of date: update the package libsgx-ae-qe3",
            ),
            (
                self.outdated.certification_enclave,
                "its certification enclave is out of date: update the package libsgx-ae-pce",
            ),
            (
                self.outdated.firmware,
                "its microcode is out of date: update its firmware, and refresh its certificate at the caching service",
            ),
            (
                configuration,
                "a firmware setting, such as hyper-threading, leaves it exposed: change it as its advisories say",
            ),
        ];
        repairs.into_iter().filter_map(|(needed, repair)| needed.then_some(repair)).collect()
    }

    /// How far Quorate's image meets the advisories, and the roster's lines that accept them.
    pub fn acceptance(&self) -> String {
        let defence = |id: &String| match id.as_str() {
            STALE_DATA => format!("every Quorate image has the defence against {id}"),
            LVI => format!("an image built with SGX_LVI=on has the defence against {id}"),
            _ => format!("Quorate claims no defence against {id}, so read that advisory first"),
        };
        let mut statuses = vec![TcbStatus::UpToDate.name(), self.status.name()];
        statuses.dedup();
        let lines = format!(
            "to accept it, the roster's [attestation] needs `tcb_statuses = {statuses:?}` and `advisories = {:?}`",
            self.advisories
        );
        self.advisories.iter().map(defence).chain([lines]).collect::<Vec<_>>().join("; ")
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the machine's TCB status is {}", self.tcb.status)?;
        if !self.status_accepted {
            write!(f, ", which the roster's `tcb_statuses` does not list")?;
        }
        if !self.unlisted.is_empty() {
            write!(
                f,
                ", and it has {}, which the roster's `advisories` does not list",
                self.unlisted.join(", ")
            )?;
        }
        match self.tcb.repairs() {
            repairs if repairs.is_empty() => write!(f, "; no update changes that; {}", self.tcb.acceptance()),
            repairs => write!(f, "; {}", repairs.join("; ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(ids: &[&str]) -> Vec<String> {
        ids.iter().map(ToString::to_string).collect()
    }

    fn xeon(advisories: &[&str]) -> Tcb {
        Tcb {
            status: TcbStatus::SwHardeningNeeded,
            advisories: ids(advisories),
            outdated: Outdated::default(),
        }
    }

    #[test]
    fn a_machine_passes_only_with_its_status_and_each_of_its_advisories_listed() {
        let (statuses, listed) = ([TcbStatus::SwHardeningNeeded], ids(&[STALE_DATA]));
        assert_eq!(xeon(&[STALE_DATA]).check(&statuses, &listed), Ok(()));
        assert!(xeon(&[STALE_DATA]).check(&[TcbStatus::UpToDate], &listed).is_err());
        let later = xeon(&[STALE_DATA, "INTEL-SA-09999"]).check(&statuses, &listed).unwrap_err();
        assert_eq!(later.unlisted, ["INTEL-SA-09999"]);
        assert!(later.to_string().contains("claims no defence against INTEL-SA-09999"));
    }

    #[test]
    fn a_machine_with_the_latest_firmware_is_given_the_lines_that_accept_it() {
        let message = xeon(&[STALE_DATA]).check(&[TcbStatus::UpToDate], &[]).unwrap_err().to_string();
        assert!(message.contains(r#"`tcb_statuses = ["UpToDate", "SWHardeningNeeded"]`"#), "{message}");
        assert!(message.contains(r#"`advisories = ["INTEL-SA-00615"]`"#), "{message}");
        assert!(!message.contains("firmware"), "{message}");
    }

    #[test]
    fn the_remedy_names_the_part_that_is_out_of_date_and_no_other() {
        let none = Outdated::default();
        let parts = [
            (Outdated { quoting_enclave: true, ..none }, "libsgx-ae-qe3"),
            (Outdated { certification_enclave: true, ..none }, "libsgx-ae-pce"),
            (Outdated { firmware: true, ..none }, "firmware"),
        ];
        for (outdated, remedy) in parts {
            let tcb = Tcb { status: TcbStatus::OutOfDate, advisories: Vec::new(), outdated };
            let message = tcb.check(&[TcbStatus::UpToDate], &[]).unwrap_err().to_string();
            for (_, word) in parts {
                assert_eq!(message.contains(word), word == remedy, "{message}");
            }
        }
    }
}
