//! What a loose key is to be, and who is to hold it.

use alloc::collections::BTreeSet;
use alloc::format;

use crate::base::codec::Codec;
use crate::base::sift::Expect;
use crate::committee::SignedCommittee;
use crate::committee::share::Subject;
use crate::math::transcript::Transcript;
use crate::ticket::{Name, Ticket};
use crate::{Error, KeySpec, MemberId, Protocol, Quorum, Result, Scheme, limits, message};

/// What every loose key is called where a key must have a name.
pub const KEY_NAME: &str = "loose";

/// Each holder's work and traffic in a generation grow with the others.
const MOST_HOLDERS: usize = 64;

message! {
    /// A loose key's settings. They never change.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct Terms {
        /// Shared ECDSA, on secp256k1 or P-256.
        pub scheme: Scheme,
        /// How it signs: by DKLs23 unless set, or by CGGMP.
        pub protocol: Protocol,
        /// From `t+1` to the number of holders less `t`.
        pub quorum: Quorum,
        /// Whether it signs 32-byte digests instead of messages.
        pub digests: bool,
        /// Whether a quorum may give the whole key away.
        pub exportable: bool,
        /// The members who have a share.
        pub holders: BTreeSet<MemberId>,
    }
}

impl Terms {
    /// A key that signs messages by DKLs23, and is never exported.
    pub fn new(scheme: Scheme, quorum: Quorum, holders: impl IntoIterator<Item = MemberId>) -> Self {
        let holders = holders.into_iter().collect();
        Self { scheme, protocol: Protocol::Dkls, quorum, digests: false, exportable: false, holders }
    }

    #[doc(hidden)]
    pub fn spec(&self) -> KeySpec {
        let spec = KeySpec::new(KEY_NAME, self.scheme, self.quorum);
        KeySpec { digests: self.digests, protocol: Some(self.protocol), ..spec }
    }

    #[doc(hidden)]
    pub fn check(&self, committee: &SignedCommittee) -> Result<()> {
        let invalid = |problem| Err(Error::invalid("loose key", problem));
        let (holders, t, quorum) = (self.holders.len(), usize::from(committee.body().faults), self.quorum);
        limits::check("holders of a loose key", holders, MOST_HOLDERS)?;
        if !self.scheme.row().takes_protocol() {
            return Err(self.scheme.unsupported("cannot be a loose key; only shared ECDSA can"));
        }
        if self.protocol == Protocol::Djnpo {
            return invalid("its protocol must be dkls or cggmp".into());
        }
        if let Some(stranger) = self.holders.iter().find(|&&id| committee.voters().get(id).is_none()) {
            return invalid(format!("holder {stranger} is not a member"));
        }
        if quorum.count() <= t.max(1) || quorum.count() + t > holders {
            return invalid(format!(
                "it has a quorum of {quorum} among {holders} holders; with t = {t}, the quorum must be at least {}, \
                 and the holders at least the quorum plus t",
                t.max(1) + 1
            ));
        }
        if !committee.body().weights().is_empty() {
            self.spec().check_weighted()?;
        }
        self.spec().check_built()
    }

    /// Checks the terms, and that `ticket` has an offer of this kind from each holder's enclave and no other.
    #[doc(hidden)]
    pub fn check_offers(
        &self,
        committee: &SignedCommittee,
        ticket: &Ticket<'_>,
        is_import: bool,
    ) -> Result<()> {
        self.check(committee)?;
        if !ticket.offers.keys().eq(&self.holders) {
            return Err(Error::invalid("offers", "there must be one from each holder, and no other"));
        }
        let offers = || ticket.offers.iter().map(|(&id, offer)| (id, &**offer));
        let verdicts = offer_subject(committee, is_import).check(committee, offers(), Expect::Good);
        match offers().zip(verdicts).find(|((_, offer), is_signed)| !is_signed || offer.len() != 32 + 64) {
            Some(((id, _), _)) => {
                Err(Error::invalid("offers", format!("member {id} did not sign its offer")))
            }
            None => Ok(()),
        }
    }

    /// Names the generation of a key with these terms.
    #[doc(hidden)]
    pub fn generation(&self, committee: &SignedCommittee, label: &Name) -> Name {
        let hash = Transcript::new("loose generation").bytes(committee.fingerprint().as_bytes());
        hash.bytes(&self.to_bytes()).bytes(label).digest()
    }

    /// Each holder, with the point at which its share lies.
    #[doc(hidden)]
    pub fn points(&self) -> impl Iterator<Item = (MemberId, MemberId)> {
        self.holders.iter().copied().zip((1..).map_while(|point| MemberId::new(point).ok()))
    }

    #[doc(hidden)]
    pub fn point(&self, member: MemberId) -> Result<MemberId> {
        let found = self.points().find(|(holder, _)| *holder == member).map(|(_, point)| point);
        found.ok_or_else(|| Error::invalid("loose key", format!("member {member} is not one of its holders")))
    }
}

/// What the signature of an offer is about. An import's offer is an HPKE key, and a generation's an X25519 key.
pub fn offer_subject(committee: &SignedCommittee, is_import: bool) -> Subject {
    Subject::other(
        Transcript::new("loose offer").bytes(committee.fingerprint().as_bytes()).number(is_import.into()),
    )
}
