//! A committee, as applications hold it.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use super::decoded_key::DecodedKeys;
use crate::committee::{Body, Endorsements, SignedCommittee};
use crate::setup::{Draft, Policy, RosterMember, UnixTime};
use crate::{EnclaveKind, Epoch, Fingerprint, KeySpec, MemberId, Result};

/// A committee's members and public keys in one epoch, signed by all but [`absent`](Self::absent) of its operators.
///
/// The signatures are by the operators that the committee itself lists, so anyone can make a
/// committee that parses. Compare its [`fingerprint`](Self::fingerprint) with one that you trust.
///
/// Clones are cheap, and share their precomputed tables.
///
/// ```
/// # use quorate::{KeySpec, MemberId, Quorum, Scheme, Sign, testing::Dealer};
/// # let dealer = Dealer::new(7, 1..=3, 1, &[KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2)?)])?;
/// # let (json, trusted) = (dealer.committee().to_json(), dealer.committee().fingerprint().to_string());
/// let committee = quorate::Committee::from_json(json.as_bytes())?;
/// assert_eq!(committee.fingerprint(), trusted.parse()?);
///
/// assert_eq!((committee.size(), committee.faults()), (3, 1));
/// let votes = committee.key::<Sign>("votes")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Committee(Arc<Inner>);

struct Inner {
    signed: Arc<SignedCommittee>,
    decoded_keys: DecodedKeys,
}

#[doc(hidden)]
impl From<SignedCommittee> for Committee {
    fn from(signed: SignedCommittee) -> Self {
        Self(Arc::new(Inner {
            decoded_keys: DecodedKeys::new(signed.body().keys.len()),
            signed: signed.into(),
        }))
    }
}

impl Committee {
    #[doc(hidden)]
    pub fn new(body: Body, endorsements: Endorsements) -> Result<Self> {
        SignedCommittee::new(body, endorsements).map(Self::from)
    }

    #[doc(hidden)]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        SignedCommittee::from_bytes(bytes).map(Self::from)
    }

    #[doc(hidden)]
    pub fn to_bytes(&self) -> Vec<u8> {
        self.signed().to_bytes()
    }

    #[doc(hidden)]
    pub fn signed(&self) -> &Arc<SignedCommittee> {
        &self.0.signed
    }

    #[doc(hidden)]
    pub fn body(&self) -> &Body {
        self.signed().body()
    }

    pub(crate) fn decoded_keys(&self) -> &DecodedKeys {
        &self.0.decoded_keys
    }

    /// The name that the roster gave it. This is the operators' text: escape it before printing.
    pub fn name(&self) -> &str {
        &self.body().name
    }

    /// The hash of everything but the signatures.
    pub fn fingerprint(&self) -> Fingerprint {
        self.signed().fingerprint()
    }

    /// The epoch.
    pub fn epoch(&self) -> Epoch {
        self.body().epoch
    }

    /// The committee that handed over to this one.
    pub fn previous(&self) -> Option<Fingerprint> {
        self.body().previous
    }

    /// The chain on whose log it was made, if any. This is the operators' text: escape it before printing.
    pub fn chain(&self) -> Option<&str> {
        self.body().terms.as_ref()?.chain.as_deref()
    }

    /// The id of the roster that it was made from.
    pub fn roster_id(&self) -> [u8; 32] {
        self.body().roster
    }

    /// What its set-up accepted as an enclave.
    pub fn enclave_kind(&self) -> EnclaveKind {
        self.body().enclave
    }

    /// `n`: the members' total [weight](Self::weight), including that of those [left out](Self::left_out).
    pub fn size(&self) -> u16 {
        self.body().size()
    }

    /// What a member counts for in `n`, `t` and every quorum. It is 1 unless the roster said otherwise.
    pub fn weight(&self, member: MemberId) -> Option<u16> {
        let seated = self.signed().voters().get(member).and_then(|voter| voter.weight().try_into().ok());
        seated.or_else(|| Some(self.body().listed().into_iter().find(|listed| listed.id == member)?.weight))
    }

    /// Whether any member weighs more than 1. An engine that uses a key for certificates must then count its
    /// votes by these same weights.
    pub fn is_weighted(&self) -> bool {
        !self.body().weights().is_empty()
    }

    /// `t`: how much weight may be faulty.
    pub fn faults(&self) -> u16 {
        self.body().faults
    }

    /// How much weight may have failed to sign it, those left out included. It is the roster's
    /// `absent`, or `t` in a committee file of version 1.
    pub fn absent(&self) -> u16 {
        self.body().absent()
    }

    /// Whether the common key of this name came to this committee from where someone may have read it.
    /// The mark stays until the key is rotated.
    pub fn is_exposed(&self, key: &str) -> bool {
        self.body().is_exposed(key)
    }

    /// The [`MemberId`] of each member that holds keys, rising.
    pub fn members(&self) -> impl ExactSizeIterator<Item = MemberId> + Clone + '_ {
        self.body().members.iter().map(|seat| seat.id)
    }

    /// The [`MemberId`] of each of the roster's members that set-up left out.
    pub fn left_out(&self) -> impl ExactSizeIterator<Item = MemberId> + Clone + '_ {
        self.body().left_out.iter().copied()
    }

    /// A member's operator key (Ed25519).
    pub fn operator(&self, member: MemberId) -> Option<[u8; 32]> {
        self.body().members.get(self.body().position(member)?).map(|seat| seat.operator)
    }

    /// The [`KeySpec`] of each key, by rising name.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &KeySpec> + Clone {
        self.body().keys.iter().map(|key| &key.spec)
    }
}

/// Committees are equal when their fingerprints are, whoever signed each copy.
impl PartialEq for Committee {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}

impl Eq for Committee {}

impl fmt::Debug for Committee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Committee")
            .field("epoch", &self.epoch())
            .field("fingerprint", &self.fingerprint())
            .finish_non_exhaustive()
    }
}

impl Draft {
    /// A draft that hands `old`'s keys over to its members, and changes nothing else. Those who were
    /// left out are listed again, unless `old` is of version 1, which does not name their operators.
    /// Edit it to do more than refresh the shares.
    pub fn handover(old: &Committee, start: UnixTime, round: Duration, policy: Policy) -> Self {
        let body = old.body();
        let terms = body.terms.clone().unwrap_or_default();
        let seats = body.members.iter().map(|seat| (seat.id, seat.operator));
        let member = |(id, operator)| {
            let ppid = terms.ppids.iter().find_map(|&(pinned, ppid)| (pinned == id).then_some(ppid));
            RosterMember { id, operator, ppid, weight: old.weight(id).unwrap_or(1) }
        };
        Self {
            previous: Some(old.fingerprint()),
            absent: terms.absent,
            members: seats.chain(body.left_out_operators()).map(member).collect(),
            keys: old.keys().cloned().collect(),
            ..Self::new(old.name(), old.faults(), start, round, policy)
        }
    }
}
