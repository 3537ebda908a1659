//! Verifies a DCAP quote up to Intel's root key, with `dcap-qvl`.

use dcap_qvl::intel::{self, PckExtension};
use dcap_qvl::quote::Quote;
use dcap_qvl::verify::{QuoteVerifier, VerifiedReport};
use dcap_qvl::{INTEL_QE_VENDOR_ID, SvnComponent, TcbInfo, TcbStatus as Status};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::name::Name;

use super::collateral::{Collateral, text};
use super::tcb::{Outdated, Tcb};
use super::{AttestationError, Claims, CollateralFacts, Machine};

/// The machine's certificate in a quote, before anything is verified.
struct Certified {
    extension: PckExtension,
    authority: Name,
    machine: Machine,
}

impl Certified {
    fn read(quote: &[u8]) -> Result<Self, AttestationError> {
        let quote = Quote::parse(quote).map_err(|_| AttestationError::Malformed)?;
        let unusable = |error: &dyn std::fmt::Display| AttestationError::NoCertificate(text(error));
        let chain = intel::extract_cert_chain(&quote).map_err(|error| unusable(&error))?;
        let leaf = chain.first().ok_or_else(|| unusable(&"the chain is empty"))?;
        let extension = intel::parse_pck_extension(leaf).map_err(|error| unusable(&error))?;
        let certificate = Certificate::from_der(leaf).map_err(|error| unusable(&error))?;
        let machine = Machine {
            ppid: extension.ppid.as_slice().try_into().map_err(|_| unusable(&"its PPID is not 16 bytes"))?,
            fmspc: extension.fmspc,
            authority: intel::pck_ca(leaf).map_err(|error| unusable(&error))?.as_id_str(),
        };
        Ok(Self { extension, authority: certificate.tbs_certificate().issuer().clone(), machine })
    }
}

/// The machine that a quote claims to come from.
pub(crate) fn machine(quote: &[u8]) -> Result<Machine, AttestationError> {
    Ok(Certified::read(quote)?.machine)
}

/// What a genuine quote says of its enclave and its machine.
pub(super) fn verify(quote: &[u8], json: &[u8], at: u64) -> Result<(Claims, Machine, Tcb), AttestationError> {
    let Certified { extension, authority, mut machine } = Certified::read(quote)?;
    let collateral = Collateral::from_json(json)?;
    let newest = collateral.newest(&hex::encode_upper(machine.fmspc), &authority, at)?;
    // `Claims::check` refuses a debug enclave, for every kind of evidence and with a reason of its own.
    let verifier = QuoteVerifier::new_prod().allow_debug(true);
    let verified = (verifier.verify(quote, &newest.documents, at))
        .map_err(|error| AttestationError::Quote(with_remedy(text(error))))?;
    machine.ppid = verified.ppid.as_slice().try_into().map_err(|_| AttestationError::Malformed)?;
    let report = verified.report.as_sgx().ok_or(AttestationError::Malformed)?;
    let [flags, ..] = report.attributes;
    let claims = Claims { flags, measurement: report.mr_enclave, binding: report.report_data };
    let tcb = Tcb {
        status: verified.status.parse().map_err(|error| AttestationError::Quote(text(error)))?,
        outdated: outdated(&verified, newest.info, &extension),
        advisories: verified.advisory_ids,
    };
    Ok((claims, machine, tcb))
}

/// `dcap-qvl` has no typed errors, so these are known by their words. One that is missed still refuses.
fn with_remedy(cause: String) -> String {
    let remedies = [
        ("Revoked", "Intel has revoked this machine's keys, so use another machine"),
        ("QE ISVSVN", "update the package libsgx-ae-qe3"),
        ("No matching TCB level", "update the machine's firmware and the package libsgx-ae-pce"),
    ];
    match remedies.iter().find(|(words, _)| cause.contains(words)) {
        Some((_, remedy)) => format!("{cause}; {remedy}"),
        None => cause,
    }
}

fn outdated(verified: &VerifiedReport, info: &TcbInfo, certificate: &PckExtension) -> Outdated {
    let is_old = |status| matches!(status, Status::OutOfDate | Status::OutOfDateConfigurationNeeded);
    let mut outdated = Outdated { quoting_enclave: is_old(verified.qe_status.status), ..Outdated::default() };
    if is_old(verified.platform_status.status) {
        // The platform's status covers the microcode and the certification enclave. What the machine lacks
        // for the nearest current level tells them apart.
        let current = info
            .tcb_levels
            .iter()
            .filter(|level| !is_old(level.tcb_status) && level.tcb_status != Status::Revoked);
        let lacking = current
            .filter_map(|level| level.shortfalls(&certificate.cpu_svn, certificate.pce_svn, None).ok());
        let nearest = lacking.min_by_key(Vec::len).unwrap_or_default();
        outdated.certification_enclave = nearest.iter().any(|lack| lack.component == SvnComponent::PceSvn);
        outdated.firmware = nearest.len() != 1 || !outdated.certification_enclave;
    }
    outdated
}

/// Describes collateral that can judge each of its families at `at`.
pub(super) fn facts(json: &[u8], at: u64) -> Result<Vec<CollateralFacts>, AttestationError> {
    let collateral = Collateral::from_json(json)?;
    for (fmspc, authority) in collateral.families() {
        // `dcap-qvl` verifies collateral only on its way through a quote, so it is given a blank one. If it
        // stumbles before it misses the machine's certificate, the collateral is at fault.
        let documents = collateral.newest(fmspc, authority, at)?.documents;
        let cause = QuoteVerifier::new_prod().verify(&blank_quote(), &documents, at).err().map(text);
        let signs = ["Signature is invalid", "certificate chain", "Certificate chain", "CRL", "parse certs"];
        if let Some(cause) = cause.filter(|cause| signs.iter().any(|sign| cause.contains(sign))) {
            return Err(AttestationError::Unsigned { fmspc: fmspc.into(), cause });
        }
    }
    collateral.facts()
}

/// A quote of version 3 whose report, signatures and certificates are all zero or empty.
fn blank_quote() -> Vec<u8> {
    const SIGNATURES: usize = 64 + 64 + 384 + 64 + 2 + 2 + 4;
    let version_and_key_type = [3, 0, 2, 0];
    let length = (SIGNATURES as u32).to_le_bytes();
    [&version_and_key_type[..], &[0; 8], &INTEL_QE_VENDOR_ID, &[0; 20 + 384], &length, &[0; SIGNATURES]]
        .concat()
}

/// Every advisory that this collateral could find in a machine.
pub(crate) fn advisories(json: &[u8]) -> Result<Vec<String>, AttestationError> {
    Ok(Collateral::from_json(json)?.advisories())
}

#[cfg(test)]
mod tests {
    use dcap_qvl::TcbStatusWithAdvisory;
    use serde_json::json;

    use super::*;

    #[test]
    fn an_old_machine_is_told_which_of_its_parts_is_old() {
        let level = |microcode: u8, pce: u16, status: &str| {
            let tcb = json!({ "sgxtcbcomponents": vec![json!({ "svn": microcode }); 16], "pcesvn": pce });
            json!({ "tcb": tcb, "tcbDate": "", "tcbStatus": status })
        };
        let info = json!({
            "id": "SGX", "version": 3, "issueDate": "", "nextUpdate": "", "fmspc": "", "pceId": "", "tcbType": 0,
            "tcbEvaluationDataNumber": 1, "tcbLevels": [level(5, 13, "SWHardeningNeeded"), level(1, 1, "OutOfDate")],
        });
        let info: TcbInfo = serde_json::from_value(info).unwrap();
        let old = |microcode: u8, pce_svn, platform, qe| {
            let verified = VerifiedReport {
                status: String::new(),
                advisory_ids: Vec::new(),
                report: Quote::parse(&blank_quote()).unwrap().report,
                ppid: Vec::new(),
                qe_status: TcbStatusWithAdvisory::new(qe, Vec::new()),
                platform_status: TcbStatusWithAdvisory::new(platform, Vec::new()),
            };
            let certificate = PckExtension {
                cpu_svn: [microcode; 16],
                pce_svn,
                ppid: Vec::new(),
                pce_id: Vec::new(),
                fmspc: [0; 6],
                sgx_type: 0,
                platform_instance_id: None,
                raw_extension: Vec::new(),
                dynamic_platform: None,
                cached_keys: None,
                smt_enabled: None,
            };
            let found = outdated(&verified, &info, &certificate);
            [found.firmware, found.certification_enclave, found.quoting_enclave]
        };
        assert_eq!(old(5, 13, Status::SWHardeningNeeded, Status::UpToDate), [false, false, false]);
        assert_eq!(old(5, 13, Status::SWHardeningNeeded, Status::OutOfDate), [false, false, true]);
        assert_eq!(old(5, 12, Status::OutOfDate, Status::UpToDate), [false, true, false]);
        assert_eq!(old(4, 13, Status::OutOfDate, Status::UpToDate), [true, false, false]);
        assert_eq!(old(4, 12, Status::OutOfDate, Status::OutOfDate), [true, true, true]);
    }
}
