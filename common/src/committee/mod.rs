//! The public description of a committee in one epoch.

mod body;
#[cfg(feature = "json")]
mod json;

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

pub use body::{Body, KeyRecord, Seat};

use crate::ed25519::{KeyRing, VerifyingKey};
use crate::wire::Format;
use crate::{EnclaveKind, Epoch, Error, Fingerprint, KeySpec, MemberId, Result, limits};

const FORMAT: Format = Format { what: "committee", magic: *b"QRcm", version: 1 };

/// Operators' signatures over a committee's fingerprint.
pub type Endorsements = Vec<(MemberId, [u8; 64])>;

/// A committee's members and public keys in one epoch, signed by at least `n-t` of its operators.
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
    body: Body,
    endorsements: Endorsements,
    fingerprint: Fingerprint,
    validity: KeyRing,
    #[cfg(not(quorate_enclave))]
    materials: crate::host::Materials,
}

impl Committee {
    /// Checks a body and its operators' signatures.
    #[doc(hidden)]
    pub fn new(body: Body, mut endorsements: Endorsements) -> Result<Self> {
        body.check()?;
        let invalid = |problem| Error::invalid("committee", problem);
        let key = |bytes, id: MemberId, role: &str| {
            VerifyingKey::from_bytes(bytes)
                .ok_or_else(|| invalid(format!("member {id}'s {role} key is not a point of prime order")))
        };
        let validity = body
            .members
            .iter()
            .map(|seat| key(&seat.validity, seat.id, "validity"))
            .collect::<Result<_>>()?;

        let fingerprint = body.fingerprint();
        let message = Body::endorsement(&fingerprint);
        endorsements.sort_unstable();
        if !endorsements.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(invalid("an operator signs it twice".into()));
        }
        for (id, signature) in &endorsements {
            let seat = body.position(*id).and_then(|position| body.members.get(position));
            let seat = seat.ok_or_else(|| invalid(format!("it is signed by {id}, who is not a member")))?;
            if !key(&seat.operator, *id, "operator")?.verify(&message, signature) {
                return Err(invalid(format!(
                    "operator {id}'s signature does not hold, so the file was changed; get a fresh copy"
                )));
            }
        }
        let need = usize::from(body.size() - body.faults);
        if endorsements.len() < need {
            return Err(invalid(format!(
                "{} operators sign it, and it needs n-t = {need}",
                endorsements.len()
            )));
        }
        Ok(Self(Arc::new(Inner {
            #[cfg(not(quorate_enclave))]
            materials: crate::host::Materials::new(body.keys.len()),
            body,
            endorsements,
            fingerprint,
            validity: KeyRing::new(validity),
        })))
    }

    /// Reads the binary encoding, which enclaves use.
    #[doc(hidden)]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = FORMAT.reader(bytes)?;
        let body = Body::read(&mut reader)?;
        let endorsements = reader.list(limits::MEMBERS, |r| Ok((r.member()?, *r.array()?)))?;
        reader.finish()?;
        Self::new(body, endorsements)
    }

    #[doc(hidden)]
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = FORMAT.writer(0);
        self.0.body.write(&mut out);
        out.count(self.0.endorsements.len());
        for (id, signature) in &self.0.endorsements {
            out.member(*id).raw(signature);
        }
        out.finish()
    }

    #[doc(hidden)]
    pub fn body(&self) -> &Body {
        &self.0.body
    }

    pub(crate) fn validity_keys(&self) -> &KeyRing {
        &self.0.validity
    }

    #[cfg(not(quorate_enclave))]
    pub(crate) fn materials(&self) -> &crate::host::Materials {
        &self.0.materials
    }

    /// The name that the roster gave it. This is the operators' text: escape it before printing.
    pub fn name(&self) -> &str {
        &self.0.body.name
    }

    /// The hash of everything but the signatures.
    pub fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint
    }

    /// The epoch.
    pub fn epoch(&self) -> Epoch {
        self.0.body.epoch
    }

    /// The committee that handed over to this one.
    pub fn previous(&self) -> Option<Fingerprint> {
        self.0.body.previous
    }

    /// The id of the roster that it was made from.
    pub fn roster_id(&self) -> [u8; 32] {
        self.0.body.roster
    }

    /// What its set-up accepted as an enclave.
    pub fn enclave_kind(&self) -> EnclaveKind {
        self.0.body.enclave
    }

    /// `n`: the members, including those [left out](Self::left_out).
    pub fn size(&self) -> u16 {
        self.0.body.size()
    }

    /// `t`: how many members may be faulty.
    pub fn faults(&self) -> u16 {
        self.0.body.faults
    }

    /// The [`MemberId`] of each member that holds keys, rising.
    pub fn members(&self) -> impl ExactSizeIterator<Item = MemberId> + Clone + '_ {
        self.0.body.members.iter().map(|seat| seat.id)
    }

    /// The [`MemberId`] of each of the roster's members that set-up left out.
    pub fn left_out(&self) -> impl ExactSizeIterator<Item = MemberId> + Clone + '_ {
        self.0.body.left_out.iter().copied()
    }

    /// A member's operator key (Ed25519).
    pub fn operator(&self, member: MemberId) -> Option<[u8; 32]> {
        self.0.body.members.get(self.0.body.position(member)?).map(|seat| seat.operator)
    }

    /// The [`KeySpec`] of each key, by rising name.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &KeySpec> + Clone {
        self.0.body.keys.iter().map(|key| &key.spec)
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
