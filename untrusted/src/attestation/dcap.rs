//! Verifies a DCAP quote up to Intel's root key, with `dcap-qvl`.

use std::fmt::Display;

use dcap_qvl::quote::Quote;
use dcap_qvl::verify::QuoteVerifier;
use dcap_qvl::{QuoteCollateralV3, TcbInfo, intel};

use super::{AttestationError, Claims};

/// Collateral, and the processor family (FMSPC) that it is for.
pub(super) struct Entry {
    fmspc: String,
    collateral: QuoteCollateralV3,
}

/// An error with its causes. It may quote a peer's bytes.
fn text(error: impl Display) -> String {
    format!("{error:#}").escape_debug().take(300).collect()
}

/// Reads one object, or an array with one for each family of processors in the committee.
pub(super) fn collateral(json: &[u8]) -> Result<Vec<Entry>, AttestationError> {
    let unreadable = |error| AttestationError::Collateral(text(error));
    let all: Vec<QuoteCollateralV3> = match json.trim_ascii_start().first() {
        Some(b'[') => serde_json::from_slice(json).map_err(unreadable)?,
        _ => vec![serde_json::from_slice(json).map_err(unreadable)?],
    };
    if all.is_empty() {
        return Err(AttestationError::Collateral("the list is empty".into()));
    }
    all.into_iter()
        .map(|mut collateral| {
            // One machine's certificate, which would stand in for the one in every member's quote.
            collateral.pck_certificate_chain = None;
            let info: TcbInfo = serde_json::from_str(&collateral.tcb_info).map_err(unreadable)?;
            Ok(Entry { fmspc: info.fmspc, collateral })
        })
        .collect()
}

/// What a genuine quote says of its enclave, and the TCB status of its machine.
pub(super) fn verify(quote: &[u8], json: &[u8], at: u64) -> Result<(Claims, String), AttestationError> {
    let parsed = Quote::parse(quote).map_err(|_| AttestationError::Malformed)?;
    let fmspc = hex::encode_upper(intel::quote_fmspc(&parsed).map_err(|error| {
        AttestationError::Quote(format!(
            "it has no usable certificate; install libsgx-dcap-default-qpl ({})",
            text(error)
        ))
    })?);
    // `Claims::check` refuses a debug enclave, for every kind of evidence and with a reason of its own.
    let verifier = QuoteVerifier::new_prod().allow_debug(true);
    let mut refusal = AttestationError::NoCollateral(fmspc.clone());
    // Two entries can share a family, and differ in the authority whose revocation list they hold.
    for entry in collateral(json)?.iter().filter(|entry| entry.fmspc.eq_ignore_ascii_case(&fmspc)) {
        match verifier.verify(quote, &entry.collateral, at) {
            Ok(verified) => {
                let report = verified.report.as_sgx().ok_or(AttestationError::Malformed)?;
                let [flags, ..] = report.attributes;
                let claims = Claims { flags, measurement: report.mr_enclave, binding: report.report_data };
                return Ok((claims, verified.status));
            }
            Err(error) => refusal = AttestationError::Quote(text(error)),
        }
    }
    Err(refusal)
}
