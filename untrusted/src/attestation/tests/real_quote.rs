//! A quote from real hardware, published with `dcap-qvl`.

use std::time::Duration;
use std::{env, fs};

use serde_json::Value;

use super::*;

const STATUS: &str = "ConfigurationAndSWHardeningNeeded";
const ADVISORIES: [&str; 2] = ["INTEL-SA-00289", "INTEL-SA-00615"];
const FMSPC: &str = "00A067110000";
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
    advisories: Vec<String>,
    ppid: Option<[u8; 16]>,
    at: u64,
}

impl Case {
    fn load() -> Self {
        let folder = env::var_os("QUORATE_VECTORS").expect("QUORATE_VECTORS is not set");
        let read = |name| fs::read(std::path::Path::new(&folder).join("dcap").join(name)).unwrap();
        let mut binding = [0; 64];
        binding[..13].copy_from_slice(b"Hello, world!");
        let measurement =
            hex::decode("33d8736db756ed4997e04ba358d27833188f1932ff7b1d156904d3f560452fbb").unwrap();
        Self {
            evidence: [vec![EnclaveKind::Dcap.code()], read("sgx_quote")].concat(),
            collateral: serde_json::from_slice(&read("sgx_quote_collateral.json")).unwrap(),
            measurement: measurement.try_into().unwrap(),
            binding,
            status: STATUS,
            advisories: ADVISORIES.map(String::from).into(),
            ppid: None,
            at: VALID,
        }
    }

    fn with(&self, change: impl FnOnce(&mut Self)) -> Result<(), AttestationError> {
        let mut case = self.clone();
        change(&mut case);
        verify(&case.policy(), case.ppid, &case.evidence, &case.binding, case.at)
    }

    fn policy(&self) -> Policy {
        dcap_policy(self.measurement, self.status, self.collateral.to_string().as_bytes())
            .with_advisories(self.advisories.clone())
    }

    fn facts(&self, collateral: Value, at: u64) -> Result<Vec<CollateralFacts>, String> {
        let at = UnixTime::new(Duration::from_secs(at)).unwrap();
        collateral_facts(&Self { collateral, ..self.clone() }.policy(), at).map_err(|error| error.to_string())
    }

    /// The collateral with each of its four documents in turn dated `year`, which breaks that one's signature.
    fn redated(&self, year: &str) -> [Value; 4] {
        let json = |field| {
            self.edited(field, r#""issueDate":"2025-06-19"#, &format!(r#""issueDate":"{year}-06-20"#))
        };
        let list = |field, month_and_day: &str, later: &str| {
            let (from, to) = (format!("25{month_and_day}"), format!("{}{later}", &year[2..]));
            self.edited(field, &hex::encode(from), &hex::encode(to))
        };
        [
            json("tcb_info"),
            json("qe_identity"),
            list("pck_crl", "0619", "0620"),
            list("root_ca_crl", "0320", "0321"),
        ]
    }

    fn edited(&self, field: &str, from: &str, to: &str) -> Value {
        let (mut collateral, text) = (self.collateral.clone(), self.collateral[field].as_str().unwrap());
        assert!(text.contains(from));
        collateral[field] = text.replace(from, to).into();
        collateral
    }
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn it_passes_only_a_policy_that_fits_it() {
    let case = Case::load();
    assert_eq!(case.with(|_| ()), Ok(()));
    assert_eq!(case.with(|case| case.measurement[31] ^= 1), Err(Measurement(case.measurement)));
    assert_eq!(case.with(|case| case.binding[63] ^= 1), Err(Binding));
    for status in setup::TcbStatus::ALL.iter().map(|status| status.name()).filter(|status| *status != STATUS)
    {
        assert!(
            matches!(case.with(|case| case.status = status), Err(AttestationError::Tcb(refused)) if !refused.status_accepted)
        );
    }
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn collateral_counts_only_while_it_is_valid_and_unchanged() {
    let case = Case::load();
    let problem = |result: Result<(), AttestationError>| result.unwrap_err().to_string().to_lowercase();
    assert!(problem(case.with(|case| case.at += 20 * DAY)).contains("expired"));
    assert!(problem(case.with(|case| case.at -= 20 * DAY)).contains("valid only from"));
    assert!(case.with(|case| case.at = u64::MAX).is_err());
    let flattering = case.edited("tcb_info", STATUS, "UpToDate");
    assert!(
        problem(case.with(|case| (case.collateral, case.status) = (flattering, "UpToDate")))
            .contains("signature")
    );
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn a_changed_byte_or_a_cut_is_refused() {
    let case = Case::load();
    // Every field up to the certificates, the debug flag at 97, and the machine's certificate.
    for at in (0..1053).step_by(7).chain([97]).chain((1100..2600).step_by(97)) {
        assert!(case.with(|case| case.evidence[at] ^= 2).is_err(), "byte {at}");
        assert!(case.with(|case| case.evidence.truncate(at)).is_err(), "length {at}");
    }
    assert_eq!(case.with(|case| case.evidence.resize(MAX_EVIDENCE + 1, 0)), Err(Malformed));
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn each_processor_family_is_judged_by_its_own_collateral() {
    let case = Case::load();
    let other = case.edited("tcb_info", FMSPC, "00606A000000");
    assert_eq!(case.with(|case| case.collateral = other.clone()), Err(NoCollateral(FMSPC.into())));
    assert_eq!(case.with(|case| case.collateral = vec![other, case.collateral.take()].into()), Ok(()));
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn a_certificate_in_the_collateral_does_not_replace_the_one_in_the_quote() {
    let case = Case::load();
    let chain = case.collateral["tcb_info_issuer_chain"].clone();
    assert_eq!(case.with(|case| case.collateral["pck_certificate_chain"] = chain), Ok(()));
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn an_advisory_that_the_policy_does_not_list_is_refused_by_name() {
    let case = Case::load();
    for (at, id) in ADVISORIES.iter().enumerate() {
        let error = case.with(|case| drop(case.advisories.remove(at))).unwrap_err();
        assert!(error.to_string().contains(&format!("it has {id}, which")), "{error}");
    }
    let every = dcap::advisories(case.collateral.to_string().as_bytes()).unwrap();
    assert_eq!(case.with(|case| case.advisories = every), Ok(()));
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn a_pinned_member_passes_only_on_its_own_machine() {
    let case = Case::load();
    let found = machine(&case.evidence[1..]).unwrap();
    assert_eq!(
        (hex::encode(found.ppid).as_str(), found.authority),
        ("d04ec06d4e6d92dc90d0ad3cf5ee2ddf", "processor")
    );
    assert_eq!(case.with(|case| case.ppid = Some(found.ppid)), Ok(()));
    let mut pinned = found.ppid;
    pinned[15] ^= 1;
    assert_eq!(case.with(|case| case.ppid = Some(pinned)), Err(Ppid { found: found.ppid, pinned }));
}

/// Only Intel could sign newer collateral that revokes the machine. A newer document that fails for its
/// signature shows as well that the older one, which passes, is not asked.
#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn the_newest_of_each_document_decides_in_any_order() {
    let case = Case::load();
    let beside = |other: &Value| {
        let [first, last] = [[other, &case.collateral], [&case.collateral, other]]
            .map(|both| case.with(|case| case.collateral = both.into_iter().cloned().collect()).is_ok());
        assert_eq!(first, last);
        first
    };
    let evaluated = |number| case.edited("tcb_info", r#"Number":17"#, &format!(r#"Number":{number}"#));
    assert!(case.redated("2024").iter().chain([&evaluated(16)]).all(beside));
    assert!(!case.redated("2025").iter().chain([&evaluated(18)]).any(beside));

    // A later date does not make up for an earlier evaluation.
    let [redated, .., mut revocations, _] = case.redated("2025");
    assert!(beside(&Case { collateral: redated, ..case.clone() }.edited(
        "tcb_info",
        r#"Number":17"#,
        r#"Number":16"#
    )));
    // An authority has one list for all its families.
    revocations["tcb_info"] = case.edited("tcb_info", FMSPC, "00606A000000")["tcb_info"].take();
    assert!(!beside(&revocations));
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn collateral_is_described_or_refused_as_a_run_would_refuse_it() {
    let case = Case::load();
    let [last_year, ..] = case.redated("2024");
    let facts = case.facts(vec![last_year, case.collateral.clone()].into(), VALID).unwrap();
    assert_eq!(facts.iter().map(|entry| entry.superseded).collect::<Vec<_>>(), [true, false]);
    assert_eq!((facts[1].fmspc.as_str(), facts[1].evaluation_number), (FMSPC, 17));

    let (from, until) = (facts[1].valid_from.get().as_secs(), facts[1].valid_until.get().as_secs());
    for at in [from, until] {
        assert!(case.facts(case.collateral.clone(), at).is_ok());
        assert_eq!(case.with(|case| case.at = at), Ok(()));
    }
    let problem = |collateral: &Value, at| case.facts(collateral.clone(), at).unwrap_err();
    assert!(problem(&case.collateral, until + 1).contains("expired at 2025-07-19T10:01:18Z"));
    assert!(problem(&case.collateral, from - 1).contains("valid only from 2025-06-19T10:56:11Z"));
    let [tcb_info, qe_identity, _, root_list] = case.redated("2025");
    for changed in [tcb_info, qe_identity, root_list] {
        assert!(problem(&changed, VALID).contains("not as Intel signed it"));
    }
    assert!(problem(&case.edited("tcb_info", r#""SGX""#, r#""TDX""#), VALID).contains("TDX"));
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn collateral_of_another_quoting_enclave_authority_or_no_family_is_refused_by_name() {
    let case = Case::load();
    let problem = |collateral| case.with(|case| case.collateral = collateral).unwrap_err();
    assert!(problem(case.edited("qe_identity", r#""QE""#, r#""TD_QE""#)).to_string().contains("TDX"));
    assert!(
        matches!(problem(case.edited("tcb_info", FMSPC, "00A0")), Collateral(cause) if cause.contains("fmspc"))
    );
    let other_authority = case.edited("pck_crl", &hex::encode("Processor"), &hex::encode("Platforms"));
    assert!(matches!(problem(other_authority), NoRevocationList(_)));
}

#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn newer_collateral_supersedes_only_its_own_family() {
    let case = Case::load();
    let [newer, ..] = case.redated("2025");
    let other = Case { collateral: newer, ..case.clone() }.edited("tcb_info", FMSPC, "00606A000000");
    let both = Value::from(vec![case.collateral, other]).to_string();
    let facts = collateral::Collateral::from_json(both.as_bytes()).unwrap().facts().unwrap();
    assert_eq!(facts.iter().map(|entry| entry.superseded).collect::<Vec<_>>(), [false, false]);
}
