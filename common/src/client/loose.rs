//! A loose key outside its committee: on its way in from an owner, or out to a recipient.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::random::fresh_seed;
use crate::base::codec::Codec;
use crate::base::message::Bytes;
use crate::base::wire::Format;
use crate::loose::{Deal, Record, Terms};
use crate::math::group::{Field, Group, Weierstrass, big_endian, from_big_endian};
use crate::math::lagrange::{coefficients, evaluate};
use crate::math::transcript::Transcript;
use crate::schemes::hpke::{Key, SecretKey};
use crate::schemes::input::Item;
use crate::ticket::Ticket;
use crate::{Committee, Error, Fingerprint, MemberId, Result, message, on_ecdsa_curve};

const PARCEL: Format = Format { what: "parcel", magic: *b"QRlp", version: 1 };

message! {
    /// One holder's part of an export.
    pub struct Parcel<'a> {
        /// The key.
        pub record: Record,
        /// The holder.
        pub member: MemberId,
        /// Its share, encrypted to the recipient under the label of the key's id.
        pub share: Bytes<'a>,
    }
}

fn encrypt(to: &[u8], seed: &[u8; 32], record: &Record, share: &[u8; 32]) -> Result<Vec<u8>> {
    let key = Key::parse(to).ok_or_else(|| Error::invalid("recipient", "it is not an X25519 public key"))?;
    key.encrypt(seed, record.id().as_bytes(), share)
}

/// `member`'s share of `record`, if `ciphertext` holds it.
pub fn open_share<G: Weierstrass>(
    key: &SecretKey,
    record: &Record,
    member: MemberId,
    ciphertext: &[u8],
) -> Option<Zeroizing<G::Scalar>> {
    let plain = key.open_each(&[Item { label: record.id().as_bytes(), data: ciphertext }]).pop()?;
    let plain = Zeroizing::new(plain.ok()?);
    let share = Zeroizing::new(G::Scalar::decode(plain.as_slice().try_into().ok()?)?);
    record.is_share::<G>(member, &share).then_some(share)
}

/// `member`'s parcel for `recipient`. The seed must be secret and never used again.
pub fn pack(
    record: &Record,
    member: MemberId,
    share: &[u8; 32],
    recipient: &[u8; 32],
    seed: &[u8; 32],
) -> Result<Vec<u8>> {
    let parcel =
        Parcel { record: record.clone(), member, share: encrypt(recipient, seed, record, share)?.into() };
    let mut out = PARCEL.writer(parcel.len());
    parcel.write(&mut out);
    Ok(out.finish())
}

/// Shares the big-endian ECDSA key `secret` out to each holder's offer. Gives the key's record, and the deal that every
/// holder is to import.
///
/// Compare the committee's fingerprint with one that you trust: whoever made it can read the key.
pub fn deal(
    committee: &Committee,
    terms: &Terms,
    secret: &[u8; 32],
    offers: &BTreeMap<MemberId, Vec<u8>>,
) -> Result<(Record, Vec<u8>)> {
    let ticket = Ticket { offers: offers.iter().map(|(&id, offer)| (id, offer[..].into())).collect() };
    terms.check(committee.signed())?;
    let seed = fresh_seed()?;
    let mut random = Transcript::new("loose deal").bytes(&*seed).stream();
    on_ecdsa_curve!(terms.scheme, |G| {
        let zero = Field::from_u128(0);
        let secret = from_big_endian::<<G as Group>::Scalar>(secret).filter(|secret| *secret != zero);
        let secret = secret
            .map(Zeroizing::new)
            .ok_or_else(|| Error::invalid("secret key", "it is zero, or not below the curve's order"))?;
        let coefficient = |degree| if degree == 0 { *secret } else { random.scalar() };
        let polynomial = Zeroizing::new(Vec::from_iter((0..terms.quorum.count()).map(coefficient)));
        let commitments = polynomial.iter().map(|coefficient| G::mul_base(coefficient).to_bytes()).collect();

        let mut deal =
            Deal { terms: terms.clone(), ticket: ticket.clone(), commitments, shares: BTreeMap::new() };
        let record = deal.record(committee.signed())?;
        for ((member, point), (_, offer)) in terms.points().zip(ticket.contents()) {
            let share = Zeroizing::new(evaluate(&polynomial, point).encode());
            deal.shares.insert(member, encrypt(offer, &random.array(), &record, &share)?.into());
        }
        let mut out = Deal::FORMAT.writer(deal.len());
        deal.write(&mut out);
        Ok((record, out.finish()))
    })
}

/// Whoever a loose key is exported to. Its secret is wiped when it is dropped.
pub struct Recipient(SecretKey);

impl Recipient {
    /// From 32 secret, uniform bytes.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(SecretKey::from_seed(seed))
    }

    /// What an export names it by.
    pub fn public(&self) -> [u8; 32] {
        self.0.public().try_into().unwrap_or_default()
    }

    /// The big-endian secret of the key `id`, once a quorum of `parcels` hold. The error says what is wrong with the others.
    pub fn open(&self, id: Fingerprint, parcels: &[impl AsRef<[u8]>]) -> Result<Zeroizing<[u8; 32]>> {
        fn read(id: Fingerprint, bytes: &[u8]) -> Option<Parcel<'_>> {
            let parcel = Parcel::from_bytes(PARCEL.what, PARCEL.reader(bytes).ok()?.rest()).ok()?;
            (parcel.record.id() == id).then_some(parcel)
        }
        let parcels: Vec<_> = parcels.iter().map(|bytes| read(id, bytes.as_ref())).collect();
        let Some(Parcel { record, .. }) = parcels.iter().flatten().next() else {
            return Err(Error::invalid("export", format!("none of these is a parcel of key {id}")));
        };
        on_ecdsa_curve!(record.terms.scheme, |G| self.combine::<G>(record, &parcels))
    }

    fn combine<G: Weierstrass>(
        &self,
        record: &Record,
        parcels: &[Option<Parcel<'_>>],
    ) -> Result<Zeroizing<[u8; 32]>> {
        // A vector that grew would leave copies behind.
        let (mut points, mut shares, mut wrong) = (Vec::new(), Vec::with_capacity(parcels.len()), Vec::new());
        for (number, parcel) in (1..).zip(parcels) {
            let open = |Parcel { member, share, .. }: &Parcel<'_>| {
                Some((record.terms.point(*member).ok()?, open_share::<G>(&self.0, record, *member, share)?))
            };
            match parcel.as_ref().and_then(open) {
                Some((point, _)) if points.contains(&point) => {}
                Some((point, share)) => {
                    points.push(point);
                    shares.push(share);
                }
                None => wrong.push(number),
            }
        }
        let (have, need) = (points.len(), record.terms.quorum.count());
        if have < need {
            let problem = format!(
                "{have} holders' parcels hold, and it takes {need}; wrong or for another recipient: {wrong:?}"
            );
            return Err(Error::invalid("export", problem));
        }
        let terms = coefficients::<G::Scalar>(&points).into_iter().zip(&shares);
        let secret = Zeroizing::new(
            terms.fold(Field::from_u128(0), |sum: G::Scalar, (factor, share)| sum + factor * **share),
        );
        match G::mul_base(&secret).to_bytes() == record.public {
            true => Ok(big_endian(&*secret).into()),
            false => Err(Error::invalid("export", "the shares do not give the public key")),
        }
    }
}
