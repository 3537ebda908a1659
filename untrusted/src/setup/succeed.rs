//! An old operator's signature of the committee that follows its own, after a handover in rounds.

use quorate_common::internal::committee::most_absent;
use quorate_common::{Committee, Error, Fingerprint, MemberId, Succession};

use super::{Consent, Identity};
use crate::file::{self, at};

/// Why an operator has signed no succession.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SucceedError {
    /// The identity has no seat in the old committee.
    #[error("this identity is the operator of no member that holds the old committee's keys")]
    NotAnOperator,
    /// The new committee is not the old one's next epoch.
    #[error("it does not name the old committee as the epoch before its own")]
    NotTheSuccessor,
    /// The new committee was made over a log.
    #[error("it was made over a chain's log, and only that log shows whether its run succeeded")]
    MadeOverALog,
    /// The new committee's file is of version 1, and has too few signatures.
    #[error("{have} of its operators have signed it, and it needs {need}")]
    Unendorsed {
        /// The signatures in this copy.
        have: usize,
        /// `n - absent`, for the highest `absent` that a roster may have.
        need: usize,
    },
    /// This operator did not see the handover finish, and its [`Consent`] does not cover the result.
    #[error("this operator did not see that handover finish, and it makes changes that need consent")]
    NeedsConsent {
        /// The keys that it lacks, unless [`Consent::drop_keys`] is set.
        dropped: Vec<String>,
        /// The names under which it has other keys, unless [`Consent::rotate_keys`] is set.
        replaced: Vec<String>,
        /// At most `t` old operators have signed it, and [`Consent::takeover`] is not set.
        takeover: bool,
    },
    /// This operator has signed another successor of the same committee.
    #[error("this operator has signed another successor, {signed}, as {record} shows")]
    Fork {
        /// The first that it signed.
        signed: Fingerprint,
        /// The file that says so.
        record: String,
    },
    /// The identity's record is not on disk, or cannot be used.
    #[error(transparent)]
    Record(#[from] Error),
}

/// Signs, as one of `old`'s operators, that `new` succeeds it. The old `n-t` such signatures
/// [merge](Succession::merge) into a proof. Call it once the operators agree on `new`'s fingerprint.
///
/// Anyone can make a committee that names `old` and copies its public keys. So unless this operator has
/// endorsed `new`, or has [seen its handover finish](Identity::note_handover), `new` must keep every key
/// and be endorsed by more than `t` old operators, or else `consent` must cover that.
///
/// The identity's [record](Identity::with_record) holds `new`'s fingerprint before the signature exists. A
/// repeated call gives the same signature, and another successor of `old` gets one only with `allow_fork`.
///
/// A run over a log posts its own signatures: see [`Ledger::succession`](super::log::Ledger::succession).
pub fn succeed(
    old: &Committee,
    new: &Committee,
    identity: &Identity,
    consent: Consent,
    allow_fork: bool,
) -> Result<Succession, SucceedError> {
    let member = seat_of(old, identity.public_key()).ok_or(SucceedError::NotAnOperator)?;
    let mut succession = Succession::new(old, new).map_err(|_| SucceedError::NotTheSuccessor)?;
    if new.chain().is_some() {
        return Err(SucceedError::MadeOverALog);
    }
    // Version 1 does not record `absent`, and parses with `n-t`, which two committees of one roster can have.
    let have = weight(new, new.signed().endorsements().iter().map(|&(id, _)| id));
    let need = usize::from(new.size() - new.absent().min(most_absent(new.size(), new.faults())));
    if have < need {
        return Err(SucceedError::Unendorsed { have, need });
    }
    if !(endorsers(new).any(|operator| operator == identity.public_key()) || identity.has_seen(new)?) {
        review(old, new, consent)?;
    }
    record(old, new, identity, allow_fork)?;
    succession.insert(member, identity.sign(&succession.statement()));
    Ok(succession)
}

fn weight(committee: &Committee, members: impl Iterator<Item = MemberId>) -> usize {
    committee.signed().voters().count(members, 0).have()
}

fn seat_of(committee: &Committee, operator: [u8; 32]) -> Option<MemberId> {
    committee.members().find(|&id| committee.operator(id) == Some(operator))
}

fn endorsers(committee: &Committee) -> impl Iterator<Item = [u8; 32]> {
    committee.signed().endorsements().iter().filter_map(|&(id, _)| committee.operator(id))
}

/// Without the roster, a key that was rotated cannot be told from one that a forger has swapped.
fn review(old: &Committee, new: &Committee, consent: Consent) -> Result<(), SucceedError> {
    let (mut dropped, mut replaced) = (Vec::new(), Vec::new());
    for was in &old.body().keys {
        match new.body().keys.iter().find(|key| key.spec.name == was.spec.name) {
            None if !consent.drop_keys => dropped.push(was.spec.name.clone()),
            Some(key) if !key.continues(was) && !consent.rotate_keys => replaced.push(was.spec.name.clone()),
            _ => {}
        }
    }
    // Of more than `t`, one is honest, and endorsed only what a real handover made.
    let vouching = weight(old, endorsers(new).filter_map(|operator| seat_of(old, operator)));
    let takeover = vouching <= old.faults().into() && !consent.takeover;
    if takeover || !dropped.is_empty() || !replaced.is_empty() {
        return Err(SucceedError::NeedsConsent { dropped, replaced, takeover });
    }
    Ok(())
}

/// The first successor is the content of a mark that is named for `old`, so one of two calls that race fails.
fn record(
    old: &Committee,
    new: &Committee,
    identity: &Identity,
    allow_fork: bool,
) -> Result<(), SucceedError> {
    if identity.check_record()?.is_none() {
        return Err(
            Error::invalid("identity", "it keeps no record on disk; use `Identity::with_record`").into()
        );
    }
    let (mark, fingerprint) = (format!("succeeded-{}", old.fingerprint()), new.fingerprint().to_string());
    if let Some(path) = identity.record.add_holding(&mark, fingerprint.as_bytes())? {
        let content = file::read_regular(&path, "a fingerprint", 128).map_err(at(&path))?;
        let signed = String::from_utf8_lossy(&content).trim().parse::<Fingerprint>();
        let signed = signed.map_err(|error| error.in_file(path.display()))?;
        if signed != new.fingerprint() {
            if !allow_fork {
                return Err(SucceedError::Fork { signed, record: path.display().to_string() });
            }
            identity.record.add(&format!("{mark}-also-{fingerprint}"))?;
        }
    }
    Ok(identity.note_successor_of(old.fingerprint())?)
}
