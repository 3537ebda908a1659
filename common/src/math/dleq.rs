//! Chaum-Pedersen proofs that `key = x·G` and `imageⱼ = x·baseⱼ` for one `x`.
//!
//! Many pairs are folded into one with hashed factors, so a proof has one size. It carries its
//! commitments, not its challenge, so that many proofs can be checked in one sum.
//!
//! A member of weight `w` has `w` keys, each with its own `x` and its own images. Further hashed factors fold
//! the keys into one, and their images alike, so it too needs one proof.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::math::group::{Field, Group, RISTRETTO_GENERATOR, Ristretto, Scalar};
use crate::math::transcript::Transcript;

/// Two commitments and a response.
pub const PROOF_LEN: usize = 96;

/// What is proved, as bytes: all that the factors, the nonce and the challenge depend on.
pub struct Statement([u8; 64]);

impl Statement {
    /// `context` says who proves it, and for what. The rest are encoded points, back to back.
    pub fn new(context: &[u8], key: &[u8], bases: &[u8], images: &[u8]) -> Self {
        let transcript = Transcript::new("dleq").bytes(context).bytes(&RISTRETTO_GENERATOR);
        Self(transcript.bytes(key).bytes(bases).bytes(images).wide())
    }

    fn factors(&self, count: usize) -> Vec<Scalar> {
        Transcript::new("dleq weights").bytes(&self.0).batch_factors(count)
    }

    fn key_factors(&self, count: usize) -> Vec<Scalar> {
        match count {
            1 => [Scalar::ONE].into(),
            _ => Transcript::new("dleq units").bytes(&self.0).batch_factors(count),
        }
    }

    /// The logarithm of the folded key, from those of all keys.
    pub fn fold_secrets(&self, secrets: &[Scalar]) -> Zeroizing<Scalar> {
        Zeroizing::new(
            secrets.iter().zip(self.key_factors(secrets.len())).map(|(x, factor)| x * factor).sum(),
        )
    }

    fn challenge(&self, commitments: &[u8]) -> Scalar {
        Transcript::new("dleq challenge").bytes(&self.0).bytes(commitments).scalar()
    }

    /// Proves it, deterministically.
    pub fn prove(&self, secret: &Scalar, bases: &[Ristretto]) -> Vec<u8> {
        let nonce = Transcript::new("dleq nonce").bytes(secret.as_bytes()).bytes(&self.0);
        let nonce = Zeroizing::new(nonce.scalar::<Scalar>());
        let base = fold(&self.factors(bases.len()), bases);
        let commitments = [Ristretto::mul_base(&nonce), base * *nonce];
        let mut proof = Ristretto::encode_each(&commitments).into_flattened();
        let response = *nonce + self.challenge(&proof) * secret;
        proof.extend(response.encode());
        proof
    }
}

fn fold(factors: &[Scalar], points: &[Ristretto]) -> Ristretto {
    match points {
        [only] => *only,
        _ => crate::base::parallel::map_chunks(&factors.iter().zip(points).collect::<Vec<_>>(), |terms| {
            let (factors, points): (Vec<Scalar>, Vec<Ristretto>) = terms.iter().copied().unzip();
            [Ristretto::vartime_sum(&factors, &points)].into()
        })
        .into_iter()
        .sum(),
    }
}

/// One proof to check, with the points that its statement encodes.
pub struct Proof<'a> {
    /// The statement.
    pub statement: Statement,
    /// `x·G`, for each `x`.
    pub keys: &'a [Ristretto],
    /// `x·baseⱼ`, for each `x` in turn and each base.
    pub images: &'a [Ristretto],
    /// The proof.
    pub bytes: &'a [u8],
}

/// Whether every proof holds, all over the same `bases`.
#[must_use]
pub fn verify(bases: &[Ristretto], proofs: &[Proof<'_>]) -> bool {
    weighted_sum(bases, proofs).is_some_and(|sum| sum == Ristretto::identity())
}

/// `Σ y·(A + c·key - s·G) + z·(B + c·image - s·base)`, with fresh factors `y`, `z` for each proof.
fn weighted_sum(bases: &[Ristretto], proofs: &[Proof<'_>]) -> Option<Ristretto> {
    let transcript = proofs
        .iter()
        .fold(Transcript::new("dleq batch"), |t, proof| t.bytes(&proof.statement.0).bytes(proof.bytes));
    let factors = transcript.batch_factors::<Scalar>(2 * proofs.len());
    let (mut on_generator, mut on_bases) = (Scalar::ZERO, alloc::vec![Scalar::ZERO; bases.len()]);
    let (mut scalars, mut points) = (Vec::new(), Vec::new());
    let mut commitments = Vec::with_capacity(2 * proofs.len());
    for proof in proofs {
        commitments.extend(proof.bytes.as_chunks().0.first_chunk::<2>()?);
    }
    // A correction's base is a verification key, so it and the second commitment may be the identity.
    let decoded = Ristretto::decode_each_or_identity(&commitments);
    for ((proof, &[y, z]), &[a, b]) in proofs.iter().zip(factors.as_chunks().0).zip(decoded.as_chunks().0) {
        let ([a_bytes, _, s], []) = proof.bytes.as_chunks::<32>() else { return None };
        let (c, s) = (proof.statement.challenge(proof.bytes.get(..64)?), Scalar::decode(s)?);
        let folding = proof.statement.factors(bases.len());
        on_generator -= y * s;
        let zs = z * s;
        on_bases.iter_mut().zip(&folding).for_each(|(total, factor)| *total -= zs * factor);
        scalars.extend([y, z]);
        points.extend([a.filter(|_| *a_bytes != [0; 32])?, b?]);
        let units = proof.keys.iter().zip(proof.images.chunks(bases.len().max(1)));
        for ((&key, images), factor) in units.zip(proof.statement.key_factors(proof.keys.len())) {
            let c = c * factor;
            scalars.extend([y * c, z * c]);
            points.extend([key, fold(&folding, images)]);
        }
    }
    scalars.extend(on_bases.into_iter().chain([on_generator]));
    points.extend(bases.iter().copied().chain([Ristretto::generator()]));
    Some(Ristretto::vartime_sum(&scalars, &points))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_whose_nonce_is_zero_fails() {
        let (secret, bases) = (Scalar::from_u128(7), [Ristretto::hash(b"test", b"base")]);
        let statement = || Statement::new(b"", b"", b"", b"");
        let (keys, images) = (&[Ristretto::mul_base(&secret)], &[bases[0] * secret]);
        let holds = |bytes: &[u8]| verify(&bases, &[Proof { statement: statement(), keys, images, bytes }]);
        assert!(holds(&statement().prove(&secret, &bases)));
        assert!(!holds(&[[0; 32], [0; 32], (statement().challenge(&[0; 64]) * secret).encode()].concat()));
    }
}
