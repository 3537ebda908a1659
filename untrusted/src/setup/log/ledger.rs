//! The chain's side of a run: which entries it admits, and when the run has succeeded.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::committee::{Body, Endorsements};
use quorate_common::internal::math::ed25519::VerifyingKey;
use quorate_common::internal::setup::{EnclaveKeys, Plan, Role};
use quorate_common::{Committee, EnclaveKind, Error, Fingerprint, MemberId, Succession};

use super::entry::{Endorsement, Envelope, Kind, OVERHEAD, brings_body, is_signed_by};
use crate::setup::steps::limits::keys_len;
use crate::setup::steps::operators;
use crate::setup::{Identity, Log, Roster, SetupError};

/// Where a run over a log stands. Every node that has the same blocks finds the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status<'a> {
    /// It may still succeed.
    Open,
    /// `n - absent` operators have endorsed this committee in time. The application switches to it.
    Succeeded(&'a Committee),
    /// The block at `until` is final, and the old epoch goes on. A committee file of this roster that
    /// turns up later means nothing.
    Abandoned,
}

/// Why a chain does not admit an entry.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EntryError {
    /// It is not an entry.
    #[error(transparent)]
    Unreadable(#[from] Error),
    /// It is for another run.
    #[error("the entry is for another roster")]
    OtherRoster,
    /// Its sender has no entry of this kind to post.
    #[error("the entry names member {0}, who has no such entry to post")]
    Stranger(MemberId),
    /// It is longer than any honest one of its kind.
    #[error("the entry is longer than any of its kind in this run")]
    TooLong,
    /// Its signature does not hold.
    #[error("member {0}'s operator did not sign the entry")]
    Forged(MemberId),
    /// The log has one of this kind from this sender. Honest members post again until they see theirs.
    #[error("the log already has such an entry from member {0}")]
    Repeated(MemberId),
    /// The run has ended, or has not yet succeeded and the entry is for after that.
    #[error("the run has ended, or the entry signs a succession before the run has succeeded")]
    OutOfTurn,
}

/// An entry that the ledger has admitted.
pub(super) struct Admitted {
    pub kind: Kind,
    pub from: MemberId,
    pub content: Arc<[u8]>,
}

/// What a chain knows of one run. It holds no secret, and depends on the final blocks alone.
///
/// It admits one entry of each kind from each operator, by signature and length. Members judge what
/// the entries say; the ledger only counts endorsements, and afterwards signatures of the succession.
#[derive(Clone)]
pub struct Ledger {
    plan: Arc<Plan>,
    log: Log,
    old: Option<Committee>,
    operators: Arc<BTreeMap<MemberId, VerifyingKey>>,
    height: Option<u64>,
    admitted: BTreeSet<(Kind, MemberId)>,
    /// Each fingerprint that has been endorsed, with its body once that has come.
    endorsed: BTreeMap<Fingerprint, (Option<Body>, Endorsements)>,
    committee: Option<Committee>,
    succession: Option<Succession>,
}

impl Ledger {
    /// The ledger of a run that has no entries yet. For a handover, `old` is the committee that hands over.
    ///
    /// # Errors
    ///
    /// If the roster names no chain, or does not follow `old`.
    pub fn new(roster: &Roster, old: Option<&Committee>) -> Result<Self, SetupError> {
        let log =
            roster.log().cloned().ok_or_else(|| SetupError::unfit("it names no chain; set its `log`"))?;
        let plan = Plan::new(roster.clone(), old.map(|old| old.body().clone()))?;
        Ok(Self {
            operators: operators(&plan)?.into(),
            plan: plan.into(),
            log,
            old: old.cloned(),
            height: None,
            admitted: BTreeSet::new(),
            endorsed: BTreeMap::new(),
            committee: None,
            succession: None,
        })
    }

    /// The run's roster.
    pub fn roster(&self) -> &Roster {
        &self.plan.roster
    }

    /// Where the run stands.
    pub fn status(&self) -> Status<'_> {
        match &self.committee {
            Some(committee) => Status::Succeeded(committee),
            None if self.height >= Some(self.log.until) => Status::Abandoned,
            None => Status::Open,
        }
    }

    /// The proof that the new committee succeeds the old, once the old `n-t` have posted their signatures.
    /// The old epoch may retire only after that.
    pub fn succession(&self) -> Option<&Succession> {
        let enough = |proof: &&Succession| {
            self.plan.count_old(proof.signers(), self.plan.old_n_minus_t()).is_reached()
        };
        self.succession.as_ref().filter(enough)
    }

    /// The most bytes in an entry that it admits.
    pub fn max_entry_len(&self) -> usize {
        let limits =
            self.operators.keys().flat_map(|&member| Kind::ALL.map(|kind| kind.limit(&self.plan, member)));
        OVERHEAD + limits.max().unwrap_or(0)
    }

    /// About how many bytes an honest run puts on the log.
    pub fn expected_len(&self) -> usize {
        /// A DCAP quote, with its certificates.
        const QUOTE: usize = 4600;
        let plan = &self.plan;
        let members = plan.roster.members();
        let evidence = if plan.roster.policy().kind() == EnclaveKind::Dcap { QUOTE } else { 64 };
        let report = if plan.needs_contributions() { 2 * members.len() } else { 0 };
        let body = 66 * members.len() + keys_len(plan) * plan.voters.total();
        let from_new = members.iter().map(|member| member.id).map(|id| {
            let endorsement = 96 + if brings_body(plan, id) { body } else { 0 };
            let announcement = EnclaveKeys::LEN + 64 + evidence;
            announcement
                + plan.deal_len(Role::Fresh, id)
                + report
                + Kind::Certify.limit(plan, id)
                + endorsement
                + 5 * OVERHEAD
        });
        let from_old =
            plan.old_seats().map(|seat| plan.deal_len(Role::Carried, seat.id) + 2 * (64 + OVERHEAD));
        from_new.chain(from_old).sum()
    }

    /// Whether the next block could admit `entry`. Use this for a mempool, and to judge a proposal.
    pub fn check(&self, entry: &[u8]) -> Result<(), EntryError> {
        self.read(entry).map(drop)
    }

    fn read<'a>(&self, entry: &'a [u8]) -> Result<Envelope<'a>, EntryError> {
        let envelope = Envelope::peek(entry)?;
        let Envelope { roster, kind, from, to, .. } = envelope;
        if roster != self.roster().id() {
            return Err(EntryError::OtherRoster);
        }
        let operator =
            self.operators.get(&from).filter(|_| to.is_none() && kind.is_posted_by(&self.plan, from));
        let operator = operator.ok_or(EntryError::Stranger(from))?;
        let in_turn = match self.status() {
            Status::Open => kind != Kind::Succeed,
            // A late endorsement tells the others to stop sending that member letters.
            Status::Succeeded(_) => matches!(kind, Kind::Endorse | Kind::Succeed),
            Status::Abandoned => false,
        };
        if self.has(kind, from) {
            Err(EntryError::Repeated(from))
        } else if !in_turn {
            Err(EntryError::OutOfTurn)
        } else if envelope.content.0.len() > kind.limit(&self.plan, from) {
            Err(EntryError::TooLong)
        } else if !is_signed_by(entry, operator) {
            Err(EntryError::Forged(from))
        } else {
            Ok(envelope)
        }
    }

    /// Takes the entries of the final block at `height`, in their order, and passes over those that it
    /// does not admit. Blocks without entries may be skipped, though it then learns late that time has passed.
    ///
    /// # Errors
    ///
    /// If `height` is not above the last one. Nothing changes then.
    pub fn finalize(
        &mut self,
        height: u64,
        entries: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<(), Error> {
        self.admit(height, entries).map(drop)
    }

    pub(super) fn admit(
        &mut self,
        height: u64,
        entries: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<Vec<Admitted>, Error> {
        if let Some(last) = self.height.filter(|&last| last >= height) {
            return Err(Error::invalid("block", format!("height {height} does not come after {last}")));
        }
        self.height = Some(height);
        let mut admitted = Vec::new();
        for entry in entries {
            let Ok(Envelope { kind, from, content, .. }) = self.read(entry.as_ref()) else { continue };
            self.admitted.insert((kind, from));
            match kind {
                Kind::Endorse if self.committee.is_none() => _ = self.count_endorsement(from, &content),
                Kind::Succeed => _ = self.count_succession(from, &content),
                _ => {}
            }
            admitted.push(Admitted { kind, from, content: (*content).into() });
        }
        Ok(admitted)
    }

    fn count_endorsement(&mut self, from: MemberId, content: &[u8]) -> Option<()> {
        let Endorsement { fingerprint, signature, body } =
            Endorsement::from_bytes("endorsement", content).ok()?;
        let body = body.filter(|body| body.fingerprint() == fingerprint && body.roster == self.roster().id());
        let signed = self.operators.get(&from)?.verify(&Body::endorsement(&fingerprint), &signature);
        if !signed || body.is_none() && brings_body(&self.plan, from) {
            return None;
        }
        let (known, signatures) = self.endorsed.entry(fingerprint).or_default();
        signatures.push((from, signature));
        *known = known.take().or(body);

        // A member that is left out can sign too, but has no place in the committee file.
        let body = known.as_ref()?;
        signatures.retain(|&(signer, _)| body.position(signer).is_some());
        if self.plan.count(signatures.iter().map(|&(signer, _)| signer), self.plan.min_members()).is_reached()
        {
            let committee = Committee::new(body.clone(), signatures.clone()).ok()?;
            self.succession = self.old.as_ref().and_then(|old| Succession::new(old, &committee).ok());
            self.committee = Some(committee);
            self.endorsed.clear();
        }
        Some(())
    }

    fn count_succession(&mut self, from: MemberId, content: &[u8]) -> Option<()> {
        let (succession, signature) = (self.succession.as_mut()?, content.try_into().ok()?);
        self.operators
            .get(&from)?
            .verify(&succession.statement(), content)
            .then(|| succession.insert(from, signature))
    }

    /// The entry with which this old operator signs the succession, if it has that still to post.
    ///
    /// A [`Run`](super::Run) posts it too. This is for an operator who restarts after its run is done.
    ///
    /// There is none until the run has succeeded. If anyone signed earlier, the faulty could hold their
    /// own signatures back, and later complete a proof for a committee that was abandoned.
    pub fn succession_entry(&self, identity: &Identity) -> Option<Arc<[u8]>> {
        let (succession, new) = (self.succession.as_ref()?, self.committee.as_ref()?.body());
        let from = self.plan.old_seats().find(|seat| seat.operator == identity.public_key())?.id;
        let kept = self.plan.carried_keys().all(|(_, old)| new.keys.iter().any(|key| key.continues(old)));
        (kept && !self.has(Kind::Succeed, from)).then(|| {
            let content = identity.sign(&succession.statement()).to_vec().into();
            Envelope { roster: self.roster().id(), kind: Kind::Succeed, from, to: None, content }
                .sign(identity)
        })
    }

    /// Whether the log has `member`'s entry of this kind.
    pub(super) fn has(&self, kind: Kind, member: MemberId) -> bool {
        self.admitted.contains(&(kind, member))
    }

    /// The height of the last block that it was given.
    pub(super) fn height(&self) -> u64 {
        self.height.unwrap_or(0)
    }

    pub(super) fn patience(&self) -> u64 {
        self.log.patience
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ledger")
            .field("height", &self.height)
            .field("status", &self.status())
            .finish_non_exhaustive()
    }
}
