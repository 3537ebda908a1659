//! What the signers of an interactive key agree on: a task, and a ticket that lists one offer from each of them.
//!
//! An *offer* is the public side of a secret that an enclave has just made and will use once: FROST's two
//! commitments, or an X25519 key for ECDSA's letters. It ends in the validity key's signature. A ticket's hash
//! names one execution of the protocol. No hash can name two, since each signer insists on an unused offer of its own.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use crate::base::codec::Codec;
use crate::base::message::Bytes;
use crate::base::sift::Expect;
use crate::committee::share::{Header, Subject};
use crate::committee::{KeyRecord, SignedCommittee};
use crate::math::curve::{CurveId, SEC1_LEN};
use crate::math::group::{Edwards, Group};
use crate::math::transcript::Transcript;
use crate::schemes::derive::{Derived, KeyPath};
use crate::{Error, KeySpec, MemberId, Protocol, Result, limits, message};

/// The hash of a task, of a ticket or of an offer.
pub type Name = [u8; 32];

/// The longest offer: two points of secp256k1, and a signature.
pub const OFFER_LIMIT: usize = 2 * SEC1_LEN + 64;

/// How many offers and open runs an enclave keeps for one coordinator, and again how many presignatures.
pub fn quota(members: usize) -> usize {
    (2048 / members.max(1)).max(4)
}

message! {
    /// What a job is to make.
    #[derive(Clone)]
    pub struct Task<'a> {
        /// The key's position in the committee.
        pub key: u8,
        /// The way from there to the key that signs.
        pub path: KeyPath,
        /// The message or the digest. A task without one makes presignatures.
        pub input: Option<Bytes<'a>>,
    }
}

message! {
    /// The signers of one execution.
    #[derive(Clone)]
    pub struct Ticket<'a> {
        /// The offer of each.
        pub offers: BTreeMap<MemberId, Bytes<'a>>,
    }
}

impl Task<'_> {
    /// Checks it against its key, and gives that key.
    pub fn check<'c>(&self, committee: &'c SignedCommittee) -> Result<InteractiveKey<'c>> {
        let key = InteractiveKey::new(committee, self.key)?;
        let KeySpec { scheme, digests, protocol, .. } = key.record.spec;
        match &self.input {
            Some(input) if digests && input.0.len() != 32 => {
                return Err(Error::invalid("digest", "this key signs exactly 32 bytes"));
            }
            Some(input) => limits::check("bytes of input", input.0.len(), limits::INPUT)?,
            None if !protocol.is_some_and(Protocol::presigns) => {
                return Err(scheme.unsupported("has no presignatures; only ECDSA by cggmp or djnpo does"));
            }
            // Whoever knows the nonce point and may then choose any digest can forge a signature of another.
            None if digests => {
                return Err(
                    scheme.unsupported("that signs digests cannot presign, since that allows forgery")
                );
            }
            None => {}
        }
        Ok(key)
    }

    /// Its hash, which covers the committee.
    pub fn name(&self, committee: &SignedCommittee) -> Name {
        Transcript::new("task").bytes(committee.fingerprint().as_bytes()).bytes(&self.to_bytes()).digest()
    }
}

impl Ticket<'_> {
    /// Its hash, which covers the task of this name.
    pub fn name(&self, task: &Name) -> Name {
        Transcript::new("ticket").bytes(task).bytes(&self.to_bytes()).digest()
    }

    /// Each signer's offer without its signature, by rising id.
    pub fn contents(&self) -> Vec<(MemberId, &[u8])> {
        let content = |offer: &'_ Bytes<'_>| offer.0.len().saturating_sub(64);
        self.offers.iter().map(|(&member, offer)| (member, offer.split_at(content(offer)).0)).collect()
    }
}

/// One of a committee's interactive keys.
#[derive(Clone, Copy)]
pub struct InteractiveKey<'c> {
    committee: &'c SignedCommittee,
    position: u8,
    /// Its public side.
    pub record: &'c KeyRecord,
}

impl<'c> InteractiveKey<'c> {
    /// The key at `position`, if it is interactive and this build has its protocol.
    pub fn new(committee: &'c SignedCommittee, position: u8) -> Result<Self> {
        let record = committee.body().keys.get(usize::from(position));
        let record =
            record.ok_or_else(|| Error::invalid("key", "the committee has none at this position"))?;
        if !record.spec.scheme.is_interactive() {
            return Err(record.spec.scheme.unsupported("takes one round, and has no jobs; start a request"));
        }
        record.spec.check_built().map(|()| Self { committee, position, record })
    }

    /// The key at the end of `path`.
    pub fn derive(&self, path: &KeyPath) -> Result<Derived> {
        Derived::new(self.record.spec.scheme, &self.record.public, &self.record.extended, path)
    }

    /// `member`'s verification key, if it may be a signer. One whose share is zero may not: it has arranged that
    /// itself, and the protocols are not made for it.
    pub fn signer_key(&self, member: MemberId) -> Option<&'c [u8]> {
        let key = self.record.verification_keys(self.committee.voters().get(member)?)?;
        let is_identity = match self.record.spec.scheme.row().curve? {
            CurveId::Edwards25519 => key == Edwards::identity().to_bytes(),
            _ => key.first() == Some(&0),
        };
        (!is_identity).then_some(key)
    }

    /// Checks that `ticket` lists exactly as many signers as the key takes. DJNPO20 leaks the key to a larger set.
    pub fn check_signers(&self, ticket: &Ticket<'_>) -> Result<()> {
        let (have, need) = (ticket.offers.len(), self.record.spec.signers());
        if have != need {
            return Err(Error::invalid(
                "ticket",
                format!("it lists {have} signers, and this key takes exactly {need}"),
            ));
        }
        match ticket
            .offers
            .iter()
            .find(|&(&member, offer)| self.signer_key(member).is_none() || offer.0.len() > OFFER_LIMIT)
        {
            Some((member, _)) => Err(Error::invalid(
                "ticket",
                format!("member {member} cannot sign, or its offer is too long"),
            )),
            None => Ok(()),
        }
    }

    /// The header of `member`'s share under the ticket of this name.
    pub fn header(&self, member: MemberId, ticket: &Name) -> Header {
        Header::new(self.committee, self.position, self.record.spec.scheme, member, ticket)
    }

    /// What the validity signatures of its offers are about. No ticket has this name.
    pub fn offer_subject(&self) -> Subject {
        self.header(MemberId::FIRST, &Transcript::new("offer").digest()).subject()
    }

    /// Those of `offers` that their members' enclaves did not sign.
    pub fn unsigned<'o>(&self, offers: impl Iterator<Item = (MemberId, &'o [u8])> + Clone) -> Vec<MemberId> {
        let verdicts = self.offer_subject().check(self.committee, offers.clone(), Expect::Good);
        offers.zip(verdicts).filter(|(_, is_signed)| !is_signed).map(|((member, _), _)| member).collect()
    }
}

/// The name under which an enclave keeps the secret of `offer` for the key at this position.
pub fn offer_name(key: u8, offer: &[u8]) -> Name {
    Transcript::new("offer name").number(key.into()).bytes(offer).digest()
}
