//! A committee's body with its operators' signatures: what an enclave knows of its committee.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use super::Body;
use super::quorum::Voters;
use crate::base::codec::Codec;
use crate::base::wire::{Reader, Writer};
use crate::math::ed25519::{KeyRing, VerifyingKey};
use crate::schemes::input::Input;
use crate::{Error, Fingerprint, KeySpec, MemberId, Result, limits};

const MAGIC: [u8; 4] = *b"QRcm";

/// Operators' signatures over one statement, such as a committee's fingerprint.
pub type Endorsements = Vec<(MemberId, [u8; 64])>;

/// The operators among `signatures` who signed `statement`. Only an operator's last entry is checked,
/// and each only when the iterator reaches it.
pub fn signers<'a>(
    signatures: &'a Endorsements,
    statement: &'a [u8; 64],
    operator: impl Fn(MemberId) -> Option<[u8; 32]> + 'a,
) -> impl Iterator<Item = MemberId> + 'a {
    let one_each: BTreeMap<_, _> = signatures.iter().map(|(id, signature)| (*id, signature)).collect();
    one_each.into_iter().filter_map(move |(id, signature)| {
        VerifyingKey::from_bytes(&operator(id)?)?.verify(statement, signature).then_some(id)
    })
}

fn key(bytes: &[u8; 32], id: MemberId, role: &str) -> Result<VerifyingKey> {
    VerifyingKey::from_bytes(bytes).ok_or_else(|| {
        Error::invalid("committee", format!("member {id}'s {role} key is not a point of prime order"))
    })
}

/// A body that enough of its operators have endorsed.
pub struct SignedCommittee {
    body: Body,
    endorsements: Endorsements,
    fingerprint: Fingerprint,
    validity: KeyRing,
    voters: Voters,
    heaviest: usize,
}

impl SignedCommittee {
    /// Checks a body and its operators' signatures.
    pub fn new(body: Body, mut endorsements: Endorsements) -> Result<Self> {
        body.check()?;
        let invalid = |problem| Error::invalid("committee", problem);
        let unsigned = Self::unsigned(body)?;
        let Self { body, fingerprint, voters, .. } = &unsigned;
        let message = Body::endorsement(fingerprint);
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
        let tally =
            voters.count(endorsements.iter().map(|&(id, _)| id), (body.size() - body.absent()).into());
        if !tally.is_reached() {
            let (have, need) = (tally.have(), tally.need());
            let rule = if body.terms.is_some() { "n - absent" } else { "n-t" };
            let who = if body.weights().is_empty() { "operators" } else { "units of weight" };
            return Err(invalid(format!("{have} {who} sign it, and it needs {rule} = {need}")));
        }
        Ok(Self { endorsements, ..unsigned })
    }

    /// For a body that the caller vouches for in another way.
    pub(crate) fn unsigned(body: Body) -> Result<Self> {
        let validity = body.members.iter().map(|seat| key(&seat.validity, seat.id, "validity"));
        let validity = KeyRing::new(validity.collect::<Result<_>>()?);
        let (fingerprint, voters) = (body.fingerprint(), body.voters());
        Ok(Self {
            body,
            endorsements: Vec::new(),
            fingerprint,
            validity,
            heaviest: voters.heaviest(),
            voters,
        })
    }

    /// Reads the binary encoding, which enclaves use.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new("committee", bytes);
        if *reader.array()? != MAGIC {
            return Err(reader.invalid("it does not begin with \"QRcm\""));
        }
        let body = Body::read(&mut reader)?;
        let endorsements = reader.list(limits::MEMBERS, |r| Ok((r.member()?, *r.array()?)))?;
        reader.finish()?;
        Self::new(body, endorsements)
    }

    /// The binary encoding.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer::default();
        self.body.write(out.raw(&MAGIC));
        self.endorsements.write(&mut out);
        out.finish()
    }

    /// All that the fingerprint covers.
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// Its seats, as they are counted.
    #[inline]
    pub fn voters(&self) -> &Voters {
        &self.voters
    }

    /// The greatest weight of a seat.
    pub fn heaviest(&self) -> usize {
        self.heaviest
    }

    /// Refuses a batch of which the heaviest member's share would be too long. Every member holds to that
    /// limit, so that all can serve the same requests.
    pub fn check_batch(&self, key: &KeySpec, input: Input) -> Result<Input> {
        let row = key.scheme.row();
        let most = row.most_points() / if row.curve.is_some() { self.heaviest.max(1) } else { 1 };
        limits::check("items in a batch under this key and these weights", input.len(), most).map(|()| input)
    }

    pub(crate) fn validity_keys(&self) -> &KeyRing {
        &self.validity
    }

    /// The hash of the body.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// The operators' signatures, by rising id.
    pub fn endorsements(&self) -> &Endorsements {
        &self.endorsements
    }
}
