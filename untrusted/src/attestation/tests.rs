use quorate_trusted::Platform;

use super::AttestationError::*;
use super::*;
use crate::backend::Software;
use crate::setup;

const BINDING: [u8; 64] = [5; 64];
const MEASUREMENT: [u8; 32] = [6; 32];

fn software_evidence() -> Vec<u8> {
    let instance = Backend::software().start().unwrap();
    instance.quote(Software.attest(&instance.attestation_target().unwrap(), &BINDING).unwrap()).unwrap()
}

fn simulated_evidence(flags: u8) -> Vec<u8> {
    let mut report = [0; 432];
    report[48] = flags;
    report[64..96].copy_from_slice(&MEASUREMENT);
    report[320..384].copy_from_slice(&BINDING);
    [&[EnclaveKind::Simulation.code()], &report[..]].concat()
}

fn simulation(measurements: &[[u8; 32]]) -> Policy {
    Policy::simulation(measurements.into())
}

fn dcap_policy(measurement: [u8; 32], status: &str, collateral: &[u8]) -> Policy {
    Policy::dcap(vec![measurement], vec![status.parse().unwrap()], collateral.into())
}

#[test]
fn evidence_holds_only_for_the_keys_that_it_binds() {
    for (policy, evidence) in
        [(Policy::Software, software_evidence()), (simulation(&[]), simulated_evidence(5))]
    {
        assert_eq!(verify(&policy, &evidence, &BINDING, 0), Ok(()));
        assert_eq!(verify(&policy, &evidence, &[4; 64], 0), Err(Binding));
        for length in 0..evidence.len() {
            assert!(verify(&policy, &evidence[..length], &BINDING, 0).is_err());
        }
        assert!(verify(&policy, &[&evidence[..], &[0]].concat(), &BINDING, 0).is_err());
    }
}

#[test]
fn weaker_evidence_never_passes_a_stronger_policy() {
    let hardware = dcap_policy(MEASUREMENT, "UpToDate", b"{}");
    for (policy, mut evidence) in [
        (&simulation(&[]), software_evidence()),
        (&hardware, software_evidence()),
        (&hardware, simulated_evidence(5)),
    ] {
        assert!(matches!(verify(policy, &evidence, &BINDING, 0), Err(Kind { .. })));
        evidence[0] = policy.kind().code();
        assert!(verify(policy, &evidence, &BINDING, 0).is_err());
    }
}

#[test]
fn a_debug_enclave_or_an_unlisted_measurement_is_refused() {
    let check = |listed, flags| verify(&simulation(listed), &simulated_evidence(flags), &BINDING, 0);
    assert_eq!(check(&[[1; 32], MEASUREMENT], 5), Ok(()));
    assert_eq!(check(&[[1; 32]], 5), Err(Measurement(MEASUREMENT)));
    assert_eq!(check(&[MEASUREMENT], 7), Err(Debug));
    assert_eq!(check(&[], 7), Err(Debug));
}

#[test]
fn a_policy_that_cannot_be_applied_is_refused_before_set_up() {
    assert!("Revoked".parse::<setup::TcbStatus>().is_err());
    assert_eq!("uptodate".parse(), Ok(setup::TcbStatus::UpToDate));
    for collateral in ["", "{}", "[]", "[{}]"] {
        let error = check_policy(&dcap_policy(MEASUREMENT, "UpToDate", collateral.as_bytes())).unwrap_err();
        assert!(error.to_string().contains(if cfg!(feature = "dcap") {
            "collateral"
        } else {
            "--features dcap"
        }));
    }
}

/// A quote from real hardware, published with `dcap-qvl`.
#[cfg(feature = "dcap")]
mod real_quote {
    use serde_json::Value;

    use super::*;

    const STATUS: &str = "ConfigurationAndSWHardeningNeeded";
    /// 2025-07-01.
    const VALID: u64 = 1_751_328_000;
    const DAY: u64 = 86_400;

    #[derive(Clone)]
    struct Case {
        evidence: Vec<u8>,
        collateral: Value,
        measurement: [u8; 32],
        binding: [u8; 64],
        status: &'static str,
        at: u64,
    }

    impl Case {
        fn load() -> Option<Self> {
            let Some(folder) = env::var_os("QUORATE_VECTORS") else {
                eprintln!("skipped: QUORATE_VECTORS is not set");
                return None;
            };
            let read = |name| fs::read(std::path::Path::new(&folder).join("dcap").join(name)).unwrap();
            let mut binding = [0; 64];
            binding[..13].copy_from_slice(b"Hello, world!");
            let measurement =
                hex::decode("33d8736db756ed4997e04ba358d27833188f1932ff7b1d156904d3f560452fbb").unwrap();
            Some(Self {
                evidence: [vec![EnclaveKind::Dcap.code()], read("sgx_quote")].concat(),
                collateral: serde_json::from_slice(&read("sgx_quote_collateral.json")).unwrap(),
                measurement: measurement.try_into().unwrap(),
                binding,
                status: STATUS,
                at: VALID,
            })
        }

        fn with(&self, change: impl FnOnce(&mut Self)) -> Result<(), AttestationError> {
            let mut case = self.clone();
            change(&mut case);
            let policy = dcap_policy(case.measurement, case.status, case.collateral.to_string().as_bytes());
            check_policy(&policy)?;
            verify(&policy, &case.evidence, &case.binding, case.at)
        }

        fn edited(&self, field: &str, from: &str, to: &str) -> Value {
            let (mut collateral, text) = (self.collateral.clone(), self.collateral[field].as_str().unwrap());
            assert!(text.contains(from));
            collateral[field] = text.replace(from, to).into();
            collateral
        }
    }

    #[test]
    fn it_passes_only_a_policy_that_fits_it() {
        let Some(case) = Case::load() else { return };
        assert_eq!(case.with(|_| ()), Ok(()));
        assert_eq!(case.with(|case| case.measurement[31] ^= 1), Err(Measurement(case.measurement)));
        assert_eq!(case.with(|case| case.binding[63] ^= 1), Err(Binding));
        for status in
            setup::TcbStatus::ALL.iter().map(|status| status.name()).filter(|status| *status != STATUS)
        {
            assert_eq!(case.with(|case| case.status = status), Err(TcbStatus(STATUS.into())));
        }
    }

    #[test]
    fn collateral_counts_only_while_it_is_valid_and_unchanged() {
        let Some(case) = Case::load() else { return };
        let problem = |result: Result<(), AttestationError>| result.unwrap_err().to_string().to_lowercase();
        assert!(problem(case.with(|case| case.at += 20 * DAY)).contains("expired"));
        assert!(problem(case.with(|case| case.at -= 20 * DAY)).contains("future"));
        assert!(case.with(|case| case.at = u64::MAX).is_err());
        let flattering = case.edited("tcb_info", STATUS, "UpToDate");
        assert!(
            problem(case.with(|case| (case.collateral, case.status) = (flattering, "UpToDate")))
                .contains("signature")
        );
    }

    #[test]
    fn a_changed_byte_or_a_cut_is_refused() {
        let Some(case) = Case::load() else { return };
        // Every field up to the certificates, the debug flag at 97, and the machine's certificate.
        for at in (0..1053).step_by(7).chain([97]).chain((1100..2600).step_by(97)) {
            assert!(case.with(|case| case.evidence[at] ^= 2).is_err(), "byte {at}");
            assert!(case.with(|case| case.evidence.truncate(at)).is_err(), "length {at}");
        }
        assert_eq!(case.with(|case| case.evidence.resize(MAX_EVIDENCE + 1, 0)), Err(Malformed));
    }

    #[test]
    fn each_processor_family_is_judged_by_its_own_collateral() {
        let Some(case) = Case::load() else { return };
        let other = case.edited("tcb_info", "00A067110000", "00606A000000");
        assert_eq!(
            case.with(|case| case.collateral = other.clone()),
            Err(NoCollateral("00A067110000".into()))
        );
        assert_eq!(case.with(|case| case.collateral = vec![other, case.collateral.take()].into()), Ok(()));
    }

    #[test]
    fn a_certificate_in_the_collateral_does_not_replace_the_one_in_the_quote() {
        let Some(case) = Case::load() else { return };
        let chain = case.collateral["tcb_info_issuer_chain"].clone();
        assert_eq!(case.with(|case| case.collateral["pck_certificate_chain"] = chain), Ok(()));
    }
}
