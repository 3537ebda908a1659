#[cfg(feature = "dcap")]
mod real_quote;

use quorate_trusted::Platform;

use super::AttestationError::*;
use super::*;
use crate::backend::Software;
use crate::{Backend, setup};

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
        assert_eq!(verify(&policy, None, &evidence, &BINDING, 0), Ok(()));
        assert_eq!(verify(&policy, None, &evidence, &[4; 64], 0), Err(Binding));
        for length in 0..evidence.len() {
            assert!(verify(&policy, None, &evidence[..length], &BINDING, 0).is_err());
        }
        assert!(verify(&policy, None, &[&evidence[..], &[0]].concat(), &BINDING, 0).is_err());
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
        assert!(matches!(verify(policy, None, &evidence, &BINDING, 0), Err(Kind { .. })));
        evidence[0] = policy.kind().code();
        assert!(verify(policy, None, &evidence, &BINDING, 0).is_err());
    }
}

#[test]
fn a_debug_enclave_or_an_unlisted_measurement_is_refused() {
    let check = |listed, flags| verify(&simulation(listed), None, &simulated_evidence(flags), &BINDING, 0);
    assert_eq!(check(&[[1; 32], MEASUREMENT], 5), Ok(()));
    assert_eq!(check(&[[1; 32]], 5), Err(Measurement(MEASUREMENT)));
    assert_eq!(check(&[MEASUREMENT], 7), Err(Debug));
    assert_eq!(check(&[], 7), Err(Debug));
}

/// The same pages have the same measurement in either mode.
#[test]
fn an_enclave_in_32_bit_mode_is_refused() {
    assert_eq!(verify(&simulation(&[MEASUREMENT]), None, &simulated_evidence(1), &BINDING, 0), Err(Mode32));
}

#[test]
fn only_a_quote_can_meet_a_pinned_ppid() {
    for (policy, evidence) in
        [(Policy::Software, software_evidence()), (simulation(&[]), simulated_evidence(5))]
    {
        assert_eq!(verify(&policy, Some([1; 16]), &evidence, &BINDING, 0), Err(NoPpid));
    }
}

#[test]
fn a_policy_that_cannot_be_applied_is_refused_before_set_up() {
    assert!("Revoked".parse::<setup::TcbStatus>().is_err());
    assert_eq!("uptodate".parse(), Ok(setup::TcbStatus::UpToDate));
    for collateral in ["", "{}", "[]", "[{}]", r#"{"error":"404"}"#] {
        let error =
            check_policy(&dcap_policy(MEASUREMENT, "UpToDate", collateral.as_bytes()), 0).unwrap_err();
        assert!(error.to_string().contains(if cfg!(feature = "dcap") {
            "collateral"
        } else {
            "--features dcap"
        }));
    }
}
