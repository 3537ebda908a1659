//! The public side of FROST (RFC 9591): adding signers' shares up, and telling a wrong one.
//!
//! Enclaves sign with the `frost-core` crate. The work here holds no secret, and uses our own arithmetic.

use alloc::boxed::Box;
use alloc::vec::Vec;

use k256::elliptic_curve::consts::U48;
use k256::hash2curve::{ExpandMsgXmd, hash_to_scalar};
use sha2::{Digest, Sha256, Sha512};

use super::derive::{Derived, tagged_hash};
use crate::math::group::{
    Edwards, Field, Group, Scalar, Secp256k1, Weierstrass, big_endian, from_big_endian,
};
use crate::math::lagrange::coefficients;
use crate::{MemberId, Scheme};

/// A signer's `zᵢ`, as its suite writes scalars.
pub type SignatureShare = [u8; 32];

/// What differs between the ciphersuites (section 6).
trait Suite: Group {
    /// The length of a commitment in an offer.
    const OFFERED_LEN: usize;
    /// Reads a commitment in an offer.
    fn read_offered(bytes: &[u8]) -> Option<Self>;
    /// `SerializeElement` of each of `points`, which were read from `offered`.
    fn serialize_each(points: &[Self], offered: &[&[u8]]) -> Vec<u8>;
    /// `SerializeScalar`.
    fn serialize_scalar(scalar: &Self::Scalar) -> [u8; 32];
    /// `DeserializeScalar`.
    fn deserialize_scalar(bytes: &[u8; 32]) -> Option<Self::Scalar>;
    /// `H1` of two parts.
    fn h1(prefix: &[u8], identifier: &[u8]) -> Self::Scalar;
    /// `H2` of a signature's first half, a public key and a message.
    fn h2(nonce: &[u8; 32], key: &[u8], message: &[u8]) -> Self::Scalar;
    /// `H4` with the label `msg`, or `H5` with `com`.
    fn labelled_hash(label: &str, data: &[u8]) -> Vec<u8>;
    /// The first half of a signature with this group commitment, and whether signers negate their nonces for it.
    fn signature_nonce(&self) -> ([u8; 32], bool);
}

const ED25519: &str = "FROST-ED25519-SHA512-v1";

/// Section 6.1. An offer holds an [eighth](Edwards::from_eighth) of each commitment.
impl Suite for Edwards {
    const OFFERED_LEN: usize = 32;

    fn read_offered(bytes: &[u8]) -> Option<Self> {
        Self::from_eighth(bytes.try_into().ok()?)
    }

    fn serialize_each(points: &[Self], _: &[&[u8]]) -> Vec<u8> {
        Self::encode_each(points).into_flattened()
    }

    fn serialize_scalar(scalar: &Scalar) -> [u8; 32] {
        scalar.encode()
    }

    fn deserialize_scalar(bytes: &[u8; 32]) -> Option<Scalar> {
        Field::decode(bytes)
    }

    fn h1(prefix: &[u8], identifier: &[u8]) -> Scalar {
        let hash = Sha512::new_with_prefix(ED25519)
            .chain_update("rho")
            .chain_update(prefix)
            .chain_update(identifier);
        Field::from_wide(&hash.finalize().into())
    }

    fn h2(nonce: &[u8; 32], key: &[u8], message: &[u8]) -> Scalar {
        Field::from_wide(
            &Sha512::new_with_prefix(nonce).chain_update(key).chain_update(message).finalize().into(),
        )
    }

    fn labelled_hash(label: &str, data: &[u8]) -> Vec<u8> {
        Sha512::new_with_prefix(ED25519).chain_update(label).chain_update(data).finalize().to_vec()
    }

    fn signature_nonce(&self) -> ([u8; 32], bool) {
        (self.to_bytes(), false)
    }
}

const BIP340: &str = "FROST-secp256k1-SHA256-TR-v1";

/// Section 6.5, with BIP-340's challenge and its even `y`, as the `frost-secp256k1-tr` crate has it.
impl Suite for Secp256k1 {
    const OFFERED_LEN: usize = Self::LEN;

    fn read_offered(bytes: &[u8]) -> Option<Self> {
        Self::from_bytes(bytes)
    }

    fn serialize_each(_: &[Self], offered: &[&[u8]]) -> Vec<u8> {
        offered.concat()
    }

    fn serialize_scalar(scalar: &k256::Scalar) -> [u8; 32] {
        big_endian(scalar)
    }

    fn deserialize_scalar(bytes: &[u8; 32]) -> Option<k256::Scalar> {
        from_big_endian(bytes)
    }

    /// Only an empty tag makes the hash fail.
    fn h1(prefix: &[u8], identifier: &[u8]) -> k256::Scalar {
        hash_to_scalar::<k256::Secp256k1, ExpandMsgXmd<Sha256>, U48>(
            &[prefix, identifier],
            &[BIP340.as_bytes(), b"rho"],
        )
        .unwrap_or_default()
    }

    fn h2(nonce: &[u8; 32], key: &[u8], message: &[u8]) -> k256::Scalar {
        let hash =
            tagged_hash("BIP0340/challenge").chain_update(nonce).chain_update(key).chain_update(message);
        Self::reduce(&hash.finalize().into())
    }

    fn labelled_hash(label: &str, data: &[u8]) -> Vec<u8> {
        Sha256::new_with_prefix(BIP340).chain_update(label).chain_update(data).finalize().to_vec()
    }

    fn signature_nonce(&self) -> ([u8; 32], bool) {
        let [prefix, x @ ..] = self.to_bytes();
        (x, prefix == 3)
    }
}

/// One message, and the commitments of those who are to sign it.
pub trait Signing: Send + Sync {
    /// Whether `share` is the right one of the member with this verification key (section 5.4).
    fn is_right(&self, member: MemberId, verification_key: &[u8], share: &SignatureShare) -> bool;

    /// The signature that all signers' shares add up to (section 5.3). It is not checked.
    fn aggregate(&self, shares: &[SignatureShare]) -> Option<[u8; 64]>;
}

/// Computes the binding factors, the group commitment and the challenge. `offers` are each signer's two
/// commitments, by rising id. The error is a signer whose commitments are not valid.
pub fn signing(
    scheme: Scheme,
    key: &Derived,
    message: &[u8],
    offers: &[(MemberId, &[u8])],
) -> Result<Box<dyn Signing>, MemberId> {
    Ok(match scheme {
        Scheme::SplitSignatureBip340 => Box::new(SigningOn::<Secp256k1>::new(key, message, offers)?),
        _ => Box::new(SigningOn::<Edwards>::new(key, message, offers)?),
    })
}

struct SigningOn<S: Suite> {
    key: Derived,
    signers: Vec<MemberId>,
    /// Each signer's hiding commitment `Dᵢ` and binding commitment `Eᵢ`.
    commitments: Vec<[S; 2]>,
    /// `ρᵢ`.
    binding_factors: Vec<S::Scalar>,
    /// The signature's first half, from `R = Σ Dᵢ + ρᵢ·Eᵢ`.
    nonce: [u8; 32],
    negates_nonces: bool,
    /// `c`.
    challenge: S::Scalar,
}

impl<S: Suite> SigningOn<S> {
    fn new(key: &Derived, message: &[u8], offers: &[(MemberId, &[u8])]) -> Result<Self, MemberId> {
        let (mut commitments, mut offered) = (Vec::new(), Vec::new());
        for &(member, offer) in offers {
            let (hiding, binding) = offer.split_at_checked(S::OFFERED_LEN).ok_or(member)?;
            commitments
                .push([S::read_offered(hiding).ok_or(member)?, S::read_offered(binding).ok_or(member)?]);
            offered.extend([hiding, binding]);
        }
        let signers: Vec<_> = offers.iter().map(|offer| offer.0).collect();
        let identifier = |member: &MemberId| S::serialize_scalar(&Field::from_u128(member.get().into()));

        // Section 4.3, `encode_group_commitment_list`.
        let mut list = Vec::new();
        for (member, pair) in
            signers.iter().zip(S::serialize_each(commitments.as_flattened(), &offered).chunks(2 * S::LEN))
        {
            list.extend(identifier(member).iter().chain(pair));
        }
        // Section 4.4, `compute_binding_factors`.
        let prefix =
            [key.point.clone(), S::labelled_hash("msg", message), S::labelled_hash("com", &list)].concat();
        let binding_factors: Vec<_> =
            signers.iter().map(|member| S::h1(&prefix, &identifier(member))).collect();
        // Section 4.5, `compute_group_commitment`.
        let bindings: Vec<_> = commitments.iter().map(|&[_, binding]| binding).collect();
        let sum = commitments
            .iter()
            .fold(S::vartime_sum(&binding_factors, &bindings), |sum, &[hiding, _]| sum + hiding);
        // Section 4.6, `compute_challenge`.
        let (nonce, negates_nonces) = sum.signature_nonce();
        let challenge = S::h2(&nonce, key.public(), message);
        Ok(Self { key: key.clone(), signers, commitments, binding_factors, nonce, negates_nonces, challenge })
    }

    /// `Dᵢ + ρᵢ·Eᵢ + c·λᵢ·PKᵢ`, which a right share times the generator equals.
    fn expected(&self, member: MemberId, verification_key: &[u8]) -> Option<S> {
        let place = self.signers.binary_search(&member).ok()?;
        let (&[hiding, binding], &factor) = (self.commitments.get(place)?, self.binding_factors.get(place)?);
        let lambda = *coefficients::<S::Scalar>(&self.signers).get(place)?;
        let key = self.key.verification_key(S::from_bytes(verification_key)?);
        let [hiding, binding] = if self.negates_nonces { [-hiding, -binding] } else { [hiding, binding] };
        Some(hiding + S::vartime_sum(&[factor, self.challenge * lambda], &[binding, key]))
    }
}

impl<S: Suite> Signing for SigningOn<S> {
    fn is_right(&self, member: MemberId, verification_key: &[u8], share: &SignatureShare) -> bool {
        S::deserialize_scalar(share)
            .is_some_and(|z| self.expected(member, verification_key) == Some(S::mul_base(&z)))
    }

    fn aggregate(&self, shares: &[SignatureShare]) -> Option<[u8; 64]> {
        let sum = shares
            .iter()
            .try_fold(S::Scalar::from_u128(0), |sum, z| Some(sum + S::deserialize_scalar(z)?))?;
        [self.nonce, S::serialize_scalar(&sum)].as_flattened().try_into().ok()
    }
}
