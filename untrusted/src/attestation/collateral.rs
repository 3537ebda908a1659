//! Intel's collateral, and which of it decides.
//!
//! An entry has four signed documents, each with dates of its own. A roster may hold several entries,
//! fetched on different days. Of each document the newest alone decides, whichever entry holds it: an older
//! one knows nothing of later revocations.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::time::Duration;

use dcap_qvl::{QeIdentity, QuoteCollateralV3, TcbInfo};
use quorate_common::setup::UnixTime;
use x509_cert::certificate::Rfc5280;
use x509_cert::crl::CertificateList;
use x509_cert::der::{DateTime, Decode};
use x509_cert::name::Name;

use super::{AttestationError, CollateralFacts};

/// An error with its causes. It may quote a peer's bytes.
pub(super) fn text(error: impl Display) -> String {
    format!("{error:#}").escape_debug().take(300).collect()
}

fn unreadable(part: &str, error: impl Display) -> AttestationError {
    AttestationError::Collateral(format!("{part}: {}", text(error)))
}

/// Which edition of a document this is. Later editions compare greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edition {
    /// Intel goes on signing old evaluations, so a later date alone does not mean later knowledge.
    /// Revocation lists have none.
    evaluation: u32,
    from: u64,
    until: u64,
}

impl Edition {
    fn of_json(part: &str, evaluation: u32, from: &str, until: &str) -> Result<Self, AttestationError> {
        let seconds = |date: &str| match date.parse::<DateTime>() {
            Ok(date) => Ok(date.unix_duration().as_secs()),
            Err(_) => Err(unreadable(part, format_args!("{date} is not a date"))),
        };
        Ok(Self { evaluation, from: seconds(from)?, until: seconds(until)? })
    }

    /// Also gives the list's issuer.
    fn of_revocation_list(part: &str, der: &[u8]) -> Result<(Self, Name), AttestationError> {
        let list = CertificateList::<Rfc5280>::from_der(der).map_err(|error| unreadable(part, error))?;
        let list = list.tbs_cert_list;
        let from = list.this_update.to_unix_duration().as_secs();
        // A list is void in the second of its next update, and the other documents a second later.
        let until =
            list.next_update.map_or(u64::MAX, |next| next.to_unix_duration().as_secs().saturating_sub(1));
        Ok((Self { evaluation: 0, from, until }, list.issuer))
    }
}

struct Entry {
    documents: QuoteCollateralV3,
    info: TcbInfo,
    /// The authority whose revocation list the entry holds. Intel has two.
    authority: Name,
    tcb_info: Edition,
    qe_identity: Edition,
    root_crl: Edition,
    pck_crl: Edition,
}

impl Entry {
    fn new(documents: QuoteCollateralV3) -> Result<Self, AttestationError> {
        let mut info: TcbInfo =
            serde_json::from_str(&documents.tcb_info).map_err(|error| unreadable("tcb_info", error))?;
        let qe: QeIdentity =
            serde_json::from_str(&documents.qe_identity).map_err(|error| unreadable("qe_identity", error))?;
        if info.id != "SGX" || qe.id != "QE" {
            return Err(AttestationError::Collateral("it is for TDX or another technology, not SGX".into()));
        }
        let mut fmspc = [0; 6];
        hex::decode_to_slice(&info.fmspc, &mut fmspc).map_err(|error| unreadable("fmspc", error))?;
        info.fmspc = hex::encode_upper(fmspc);
        let (pck_crl, authority) = Edition::of_revocation_list("pck_crl", &documents.pck_crl)?;
        let (evaluation, qe_evaluation) = (info.tcb_evaluation_data_number, qe.tcb_evaluation_data_number);
        Ok(Self {
            tcb_info: Edition::of_json("tcb_info", evaluation, &info.issue_date, &info.next_update)?,
            qe_identity: Edition::of_json("qe_identity", qe_evaluation, &qe.issue_date, &qe.next_update)?,
            root_crl: Edition::of_revocation_list("root_ca_crl", &documents.root_ca_crl)?.0,
            pck_crl,
            authority,
            info,
            documents,
        })
    }

    fn validity(&self) -> Validity {
        Validity::of([self.tcb_info, self.qe_identity, self.root_crl, self.pck_crl])
    }
}

/// The seconds, both included, in which four documents are all valid.
struct Validity {
    from: u64,
    until: u64,
}

impl Validity {
    fn of(editions: [Edition; 4]) -> Self {
        Self {
            from: editions.iter().fold(0, |from, edition| from.max(edition.from)),
            until: editions.iter().fold(u64::MAX, |until, edition| until.min(edition.until)),
        }
    }

    fn check(&self, fmspc: &str, at: u64) -> Result<(), AttestationError> {
        let date = |seconds| match DateTime::from_unix_duration(Duration::from_secs(seconds)) {
            Ok(date) => date.to_string(),
            Err(_) => format!("Unix time {seconds}"),
        };
        if at > self.until {
            Err(AttestationError::Expired { fmspc: fmspc.into(), until: date(self.until), at: date(at) })
        } else if at < self.from {
            Err(AttestationError::NotYetValid { fmspc: fmspc.into(), from: date(self.from), at: date(at) })
        } else {
            Ok(())
        }
    }
}

/// All of a roster's collateral.
pub(super) struct Collateral(Vec<Entry>);

/// The documents that judge one machine.
pub(super) struct Newest<'a> {
    pub documents: QuoteCollateralV3,
    pub info: &'a TcbInfo,
}

impl Collateral {
    /// Reads one object, or an array with one for each family of processors in the committee.
    pub(super) fn from_json(json: &[u8]) -> Result<Self, AttestationError> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let other = |error| unreadable("it is not Intel's collateral", error);
        let all: Vec<QuoteCollateralV3> = match json.trim_ascii_start().first() {
            Some(b'[') => serde_json::from_slice(json).map_err(other)?,
            _ => vec![serde_json::from_slice(json).map_err(other)?],
        };
        if all.is_empty() {
            return Err(AttestationError::Collateral("the list is empty".into()));
        }
        all.into_iter().map(Entry::new).collect::<Result<_, _>>().map(Self)
    }

    /// The newest documents for a machine of this family and authority, if they are valid at `at`.
    pub(super) fn newest(
        &self,
        fmspc: &str,
        authority: &Name,
        at: u64,
    ) -> Result<Newest<'_>, AttestationError> {
        let entries = || self.0.iter();
        let tcb = (entries().filter(|entry| entry.info.fmspc == fmspc).max_by_key(|entry| entry.tcb_info))
            .ok_or_else(|| AttestationError::NoCollateral(fmspc.into()))?;
        let pck = (entries().filter(|entry| entry.authority == *authority).max_by_key(|entry| entry.pck_crl))
            .ok_or_else(|| AttestationError::NoRevocationList(text(authority)))?;
        let qe = entries().max_by_key(|entry| entry.qe_identity).unwrap_or(tcb);
        let root = entries().max_by_key(|entry| entry.root_crl).unwrap_or(tcb);
        Validity::of([tcb.tcb_info, qe.qe_identity, root.root_crl, pck.pck_crl]).check(fmspc, at)?;

        let documents = QuoteCollateralV3 {
            tcb_info: tcb.documents.tcb_info.clone(),
            tcb_info_signature: tcb.documents.tcb_info_signature.clone(),
            tcb_info_issuer_chain: tcb.documents.tcb_info_issuer_chain.clone(),
            qe_identity: qe.documents.qe_identity.clone(),
            qe_identity_signature: qe.documents.qe_identity_signature.clone(),
            qe_identity_issuer_chain: qe.documents.qe_identity_issuer_chain.clone(),
            root_ca_crl: root.documents.root_ca_crl.clone(),
            pck_crl: pck.documents.pck_crl.clone(),
            pck_crl_issuer_chain: pck.documents.pck_crl_issuer_chain.clone(),
            // One machine's certificate, which would stand in for the one in every member's quote.
            pck_certificate_chain: None,
        };
        Ok(Newest { documents, info: &tcb.info })
    }

    /// Each entry's family and authority.
    pub(super) fn families(&self) -> impl Iterator<Item = (&str, &Name)> {
        self.0.iter().map(|entry| (entry.info.fmspc.as_str(), &entry.authority))
    }

    /// Every advisory that a machine of these families could have.
    pub(super) fn advisories(&self) -> Vec<String> {
        let mut ids = BTreeSet::new();
        for entry in &self.0 {
            ids.extend(entry.info.tcb_levels.iter().flat_map(|level| level.advisory_ids.clone()));
            let qe = serde_json::from_str::<QeIdentity>(&entry.documents.qe_identity);
            ids.extend(qe.into_iter().flat_map(|qe| qe.tcb_levels).flat_map(|level| level.advisory_ids));
        }
        ids.into_iter().collect()
    }

    pub(super) fn facts(&self) -> Result<Vec<CollateralFacts>, AttestationError> {
        let time = |seconds| {
            UnixTime::new(Duration::from_secs(seconds)).map_err(|error| unreadable("a date", error))
        };
        let facts = |entry: &Entry| {
            let newer =
                |other: &Entry| other.info.fmspc == entry.info.fmspc && other.tcb_info > entry.tcb_info;
            let Validity { from, until } = entry.validity();
            Ok(CollateralFacts {
                fmspc: entry.info.fmspc.clone(),
                evaluation_number: entry.tcb_info.evaluation,
                valid_from: time(from)?,
                valid_until: time(until)?,
                superseded: self.0.iter().any(newer),
            })
        };
        self.0.iter().map(facts).collect()
    }
}
