//! A FROST signer (RFC 9591, section 5), from the `frost-core` crate.
//!
//! Our set-up makes the shares, and a member's id is its identifier. The crate's `sign` only borrows the nonces;
//! here they are used up.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use frost_core::keys::{KeyPackage, SigningShare, VerifyingShare};
use frost_core::round1::{Nonce, NonceCommitment, SigningCommitments, SigningNonces};
use frost_core::{Ciphersuite, Identifier, SigningPackage, VerifyingKey};
use frost_ed25519::Ed25519Sha512;
use frost_secp256k1_tr::Secp256K1Sha256TR;
use quorate_common::internal::committee::KeyRecord;
use quorate_common::internal::math::group::{Edwards, Field, Group, Scalar, Secp256k1, big_endian};
use quorate_common::internal::schemes::derive::Derived;
use quorate_common::{Refusal, Scheme};
use spin::Once;
use zeroize::Zeroizing;

use super::{Offer, Progress, Protocol, Start, abort};
use crate::keys::shared::decode;
use crate::state::Secret;

/// One of the crate's ciphersuites, and how it meets our encodings.
trait Suite: Ciphersuite + Send + Sync {
    /// The same group in our arithmetic.
    type Ours: Group;

    /// `SerializeScalar`.
    fn serialize(scalar: &<Self::Ours as Group>::Scalar) -> Secret;
    /// The commitment to `nonce`, as an offer holds it.
    fn write_offered(nonce: &Nonce<Self>, commitment: &NonceCommitment<Self>) -> Option<Vec<u8>>;
    /// Reads that, as an element of prime order.
    fn read_offered(bytes: &[u8]) -> Option<NonceCommitment<Self>>;
}

/// An offer holds an [eighth](Edwards::from_eighth) of each commitment.
impl Suite for Ed25519Sha512 {
    type Ours = Edwards;

    fn serialize(scalar: &Scalar) -> Secret {
        scalar.encode().into()
    }

    fn write_offered(nonce: &Nonce<Self>, _: &NonceCommitment<Self>) -> Option<Vec<u8>> {
        static EIGHTH: Once<Scalar> = Once::new();
        let nonce = Zeroizing::new(Scalar::decode(nonce.to_scalar().as_bytes())?);
        let eighth = Zeroizing::new(*nonce * *EIGHTH.call_once(|| Scalar::from_u128(8).inverse()));
        Some(Edwards::mul_base(&eighth).to_bytes().into())
    }

    /// The identity passes here, and `sign` refuses it.
    fn read_offered(bytes: &[u8]) -> Option<NonceCommitment<Self>> {
        let encoded = frost_curve25519::edwards::CompressedEdwardsY(bytes.try_into().ok()?);
        Some(NonceCommitment::new(encoded.decompress()?.mul_by_cofactor()))
    }
}

impl Suite for Secp256K1Sha256TR {
    type Ours = Secp256k1;

    fn serialize(scalar: &<Secp256k1 as Group>::Scalar) -> Secret {
        big_endian(scalar).into()
    }

    fn write_offered(_: &Nonce<Self>, commitment: &NonceCommitment<Self>) -> Option<Vec<u8>> {
        commitment.serialize().ok()
    }

    fn read_offered(bytes: &[u8]) -> Option<NonceCommitment<Self>> {
        NonceCommitment::deserialize(bytes).ok()
    }
}

/// `None` unless `secrets` are the logarithm of `verification_key`.
pub fn new(record: &KeyRecord, verification_key: &[u8], secrets: &[Secret]) -> Option<Arc<dyn Protocol>> {
    Some(match record.spec.scheme {
        Scheme::SplitSignatureBip340 => {
            Arc::new(Share::<Secp256K1Sha256TR>::new(record, verification_key, secrets)?)
        }
        _ => Arc::new(Share::<Ed25519Sha512>::new(record, verification_key, secrets)?),
    })
}

struct Share<S: Suite> {
    secret: Zeroizing<<S::Ours as Group>::Scalar>,
    /// The committee's key, as its scheme encodes it.
    public: Vec<u8>,
    /// What the crate needs to sign with that key itself. Making it takes as long as a signature.
    package: Once<Option<KeyPackage<S>>>,
}

impl<S: Suite> Share<S> {
    fn new(record: &KeyRecord, verification_key: &[u8], secrets: &[Secret]) -> Option<Self> {
        let secret = Zeroizing::new(*decode::<S::Ours>(verification_key, secrets)?.first()?);
        Some(Self { secret, public: record.public.clone(), package: Once::new() })
    }

    fn package(&self, member: Identifier<S>, key: &Derived, quorum: u16) -> Option<KeyPackage<S>> {
        let share = Zeroizing::new(key.share(*self.secret));
        let share = Zeroizing::new(SigningShare::deserialize(S::serialize(&share).as_ref()).ok()?);
        let public = VerifyingKey::deserialize(&key.point).ok()?;
        Some(KeyPackage::new(member, *share, VerifyingShare::from(*share), public, quorum))
    }

    /// `nonce_generate` (section 4.1). The crate's own leaves copies of the share on the heap.
    fn nonce(&self, random: &[u8]) -> Nonce<S> {
        Nonce::from_scalar(S::H3(&Zeroizing::new([random, S::serialize(&self.secret).as_ref()].concat())))
    }
}

impl<S: Suite> Protocol for Share<S> {
    /// Round one, `commit` (section 5.1).
    fn offer(self: Arc<Self>, random: &[u8; 64]) -> Result<(Box<dyn Offer>, Vec<u8>), Refusal> {
        let (hiding, binding) = random.split_at(32);
        let nonces = SigningNonces::from_nonces(self.nonce(hiding), self.nonce(binding));
        let hiding = S::write_offered(nonces.hiding(), nonces.commitments().hiding());
        let binding = S::write_offered(nonces.binding(), nonces.commitments().binding());
        let content = hiding.zip(binding).map(|(hiding, binding)| [hiding, binding].concat());
        Ok((Box::new(Nonces { share: self, nonces }), content.ok_or_else(|| abort("a nonce is zero"))?))
    }
}

struct Nonces<S: Suite> {
    share: Arc<Share<S>>,
    nonces: SigningNonces<S>,
}

impl<S: Suite> Offer for Nonces<S> {
    /// Round two, `sign` (section 5.2).
    fn start(self: Box<Self>, start: Start<'_>) -> Result<Progress, Refusal> {
        let failed = |error: frost_core::Error<S>| abort(format!("FROST refuses this ticket: {error}"));
        let mut commitments = BTreeMap::new();
        for &(member, offer) in start.offers {
            let (hiding, binding) = offer.split_at(offer.len() / 2);
            let (Some(hiding), Some(binding)) = (S::read_offered(hiding), S::read_offered(binding)) else {
                return Err(abort(format!("member {member}'s commitments are not points")));
            };
            commitments
                .insert(member.get().try_into().map_err(failed)?, SigningCommitments::new(hiding, binding));
        }
        let message = start.input.ok_or_else(|| abort("FROST has no presignatures"))?;

        let member = start.member.get().try_into().map_err(failed)?;
        let make = || self.share.package(member, start.key, start.spec.quorum.get());
        let derived;
        let package = if start.key.public() == self.share.public {
            self.share.package.call_once(make)
        } else {
            derived = make();
            &derived
        };
        let package = package.as_ref().ok_or_else(|| abort("the public key is not a point"))?;
        let share =
            frost_core::round2::sign(&SigningPackage::new(commitments, message), &self.nonces, package);
        Ok(Progress::Part(share.map_err(failed)?.serialize()))
    }
}
