//! ECDSA with an honest majority: Damgård, Jakobsen, Nielsen, Pagter and Østergaard, ePrint 2020/501.
//! US patent 11,757,657 describes it.
//!
//! With `t = quorum - 1`, exactly `2t + 1` signers take part, so that a product of two shares still interpolates.
//! They share a nonce `k` and a mask `a`, open `R = k·G` and `w = a·k`, and so hold shares of `1/k = a/w`. Any `t`
//! of them can make a run fail, but learn nothing.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::math::curve::SEC1_LEN;
use quorate_common::internal::math::group::{Field, Weierstrass, big_endian};
use quorate_common::internal::math::lagrange::{Interpolator, coefficients, evaluate};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::schemes::ecdsa::Part;
use quorate_common::{KeySpec, MemberId, Refusal, message, on_ecdsa_curve};
use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use super::ecdsa::{Ecdsa, only_share};
use super::{Letters, Presignature, Progress, Round, Start, abort};
use crate::state::Secret;

/// `None` unless `secrets` are the logarithm of `verification_key`.
pub fn new(spec: &KeySpec, verification_key: &[u8], secrets: &[Secret]) -> Option<Box<dyn Ecdsa>> {
    on_ecdsa_curve!(spec.scheme, |G| Some(Box::new(KeyShare::<G>(only_share::<G>(
        verification_key,
        secrets
    )?))))
}

struct KeyShare<G: Weierstrass>(Zeroizing<G::Scalar>);

/// One signer's shares of the run's five secrets. They are also the letter of round one.
#[derive(Zeroize, ZeroizeOnDrop)]
struct Shares<F: Field> {
    /// The nonce, of degree `t`.
    k: F,
    /// The mask, of degree `t`.
    a: F,
    /// Zero, of degree `2t`. It hides all of `a·k` but its value.
    b: F,
    /// Likewise, for the last round. With both, signers who are given different messages reveal nothing.
    d: F,
    e: F,
}

impl<F: Field> Shares<F> {
    fn to_letter(&self) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(Zeroizing::new([&self.k, &self.a, &self.b, &self.d, &self.e].map(F::encode)).concat())
    }

    fn add_letter(&mut self, letter: &[u8]) -> Option<()> {
        let (terms @ [_, _, _, _, _], []) = letter.as_chunks() else { return None };
        for (sum, term) in
            [&mut self.k, &mut self.a, &mut self.b, &mut self.d, &mut self.e].into_iter().zip(terms)
        {
            *sum = *sum + F::decode(term)?;
        }
        Some(())
    }
}

message! {
    /// The letter of round two.
    pub struct Opening {
        /// `Rᵢ = kᵢ·G`.
        pub nonce: [u8; 64],
        /// `wᵢ = aᵢ·kᵢ + bᵢ`.
        pub product: [u8; 32],
    }
}

struct Run<G: Weierstrass> {
    member: MemberId,
    /// By rising id.
    signers: Vec<MemberId>,
    /// The share `xᵢ` of the key that signs.
    key: Zeroizing<G::Scalar>,
    shares: Shares<G::Scalar>,
    stage: Stage<G>,
}

/// What this signer has sent last. None of it is secret.
enum Stage<G: Weierstrass> {
    Dealt,
    Opened(Vec<u8>),
    /// `Wᵢ = aᵢ·R`, with `R` and `w`.
    Masked([u8; 64], G, G::Scalar),
}

impl<G: Weierstrass> Ecdsa for KeyShare<G> {
    /// Round one: deal a summand of each secret (the paper's `RSS` and `ZSS`).
    fn start(&self, mut start: Start<'_>) -> Result<Progress, Refusal> {
        let signers: Vec<_> = start.offers.iter().map(|offer| offer.0).collect();
        let t = signers.len() / 2;
        let mut polynomial = |degree: usize, is_zero: bool| {
            let coefficient =
                |power| if is_zero && power == 0 { Field::from_u128(0) } else { start.random.scalar() };
            Zeroizing::new((0..=degree).map(coefficient).collect::<Vec<G::Scalar>>())
        };
        let [k, a] = [(); 2].map(|()| polynomial(t, false));
        let [b, d, e] = [(); 3].map(|()| polynomial(2 * t, true));
        let at = |id: MemberId| Shares {
            k: evaluate(&k, id),
            a: evaluate(&a, id),
            b: evaluate(&b, id),
            d: evaluate(&d, id),
            e: evaluate(&e, id),
        };
        let letters =
            signers.iter().filter(|&&id| id != start.member).map(|&id| (id, at(id).to_letter())).collect();
        let key = Zeroizing::new(start.key.share(*self.0));
        let run =
            Run::<G> { member: start.member, signers, key, shares: at(start.member), stage: Stage::Dealt };
        Ok(Progress::Letters(Box::new(run), letters))
    }
}

impl<G: Weierstrass> Round for Run<G> {
    fn step(mut self: Box<Self>, letters: &Letters) -> Result<Progress, Refusal> {
        let letter: Vec<u8>;
        (self.stage, letter) = match &self.stage {
            // Round two: add the summands up, and open `R` in the exponent and `w` in the clear.
            Stage::Dealt => {
                for (&from, letter) in letters {
                    self.shares.add_letter(letter).ok_or_else(|| malformed(from))?;
                }
                let Shares { k, a, b, .. } = &self.shares;
                let own = Opening { nonce: G::mul_base(k).coordinates(), product: (*a * *k + *b).encode() }
                    .to_bytes();
                (Stage::Opened(own.clone()), own)
            }
            // Round three: `POWOPEN` gives `R`, and `WMULOPEN` a `w` that is not yet to be trusted.
            Stage::Opened(own) => {
                let openings = self.read_each(own, letters, |letter| {
                    let Opening { nonce, product } = Opening::from_bytes("letter", letter).ok()?;
                    Some((nonce, G::Scalar::decode(&product)?))
                })?;
                let nonce = self.open(&openings.iter().map(|opening| opening.0).collect::<Vec<_>>())?;
                let terms = openings.iter().zip(coefficients::<G::Scalar>(&self.signers));
                let product =
                    terms.fold(G::Scalar::from_u128(0), |sum, (opening, lambda)| sum + opening.1 * lambda);
                let own = (nonce * self.shares.a).coordinates();
                (Stage::Masked(own, nonce, product), own.into())
            }
            // `W = a·R` comes from enough honest signers to be right. So `W = w·G` shows that `w = a·k`.
            Stage::Masked(own, nonce, product) => {
                let masked = self.open(&self.read_each(own, letters, |letter| letter.try_into().ok())?)?;
                if masked != G::mul_base(product) {
                    return Err(abort("a signer has sent a wrong share of the masked nonce"));
                }
                return self.presignature(nonce, product).map(Progress::Presigned);
            }
        };
        let letters = letters.keys().map(|&to| (to, letter.clone().into())).collect();
        Ok(Progress::Letters(self, letters))
    }
}

impl<G: Weierstrass> Run<G> {
    /// What each signer has sent, by rising id.
    fn read_each<T>(
        &self,
        own: &[u8],
        letters: &Letters,
        read: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Vec<T>, Refusal> {
        let letter =
            |id: &MemberId| if *id == self.member { Some(own) } else { letters.get(id).map(|it| &it[..]) };
        self.signers.iter().map(|id| letter(id).and_then(&read).ok_or_else(|| malformed(*id))).collect()
    }

    /// The paper's `POWOPEN`: `f(0)·P` from each signer's `f(xᵢ)·P`, if `f` has degree `t` and the result is not the
    /// identity. The `t + 1` honest signers alone fix such an `f`.
    ///
    /// The paper interpolates once for each further point. One sum shows the same: for any `g` of degree below `t`,
    /// `x·g(x)·f(x)` has degree `2t` at most and is zero at zero, and for a random `g` no other points pass.
    fn open(&self, encoded: &[[u8; 64]]) -> Result<G, Refusal> {
        let read =
            |(bytes, id): (&[u8; 64], &MemberId)| G::from_coordinates(bytes).ok_or_else(|| malformed(*id));
        let points = encoded.iter().zip(&self.signers).map(read).collect::<Result<Vec<_>, _>>()?;
        let t = self.signers.len() / 2;

        let mut hashes = Transcript::new("djnpo degree")
            .bytes(&self.signers.to_bytes())
            .bytes(encoded.as_flattened())
            .stream();
        let x_times_g: Vec<G::Scalar> =
            [Field::from_u128(0)].into_iter().chain((0..t).map(|_| hashes.scalar())).collect();
        let lambdas = coefficients::<G::Scalar>(&self.signers).into_iter().zip(&self.signers);
        let factors: Vec<_> = lambdas.map(|(lambda, &id)| lambda * evaluate(&x_times_g, id)).collect();
        if G::vartime_sum(&factors, &points) != G::identity() {
            return Err(abort("the signers' points lie on no polynomial of the key's degree"));
        }
        let opened =
            Interpolator::new(self.signers.split_at(t + 1).0).vartime_at_zero(points.split_at(t + 1).0);
        (opened != G::identity()).then_some(opened).ok_or_else(|| abort("a secret of the run is zero"))
    }

    /// With `hᵢ = aᵢ/w`, a signer's share of `s` is `m·hᵢ + r·hᵢ·xᵢ + m·dᵢ + eᵢ`. This collects its terms by `m`, and
    /// scales them so that the shares add up.
    fn presignature(&self, nonce: &G, product: &G::Scalar) -> Result<Box<dyn Presignature>, Refusal> {
        let nonce @ [_, x @ ..] = nonce.to_bytes();
        let lambdas = coefficients::<G::Scalar>(&self.signers).into_iter().zip(&self.signers);
        let lambda = lambdas.filter(|(_, id)| **id == self.member).map(|(lambda, _)| lambda).next();
        let (r, Shares { a, d, e, .. }) = (G::reduce(&x), &self.shares);
        let lambda =
            lambda.filter(|_| r != Field::from_u128(0)).ok_or_else(|| abort("the nonce gives r = 0"))?;
        let h = Zeroizing::new(*a * product.inverse());
        Ok(Box::new(Presigned::<G> {
            nonce,
            slope: Zeroizing::new(lambda * (*h + *d)),
            constant: Zeroizing::new(lambda * (r * *h * *self.key + *e)),
        }))
    }
}

/// A summand of `s`, as a function of the digest. Two of its values would reveal it.
struct Presigned<G: Weierstrass> {
    nonce: [u8; SEC1_LEN],
    slope: Zeroizing<G::Scalar>,
    constant: Zeroizing<G::Scalar>,
}

impl<G: Weierstrass> Presignature for Presigned<G> {
    /// Round four.
    fn sign(self: Box<Self>, digest: &[u8; 32]) -> Result<Part, Refusal> {
        Ok(Part {
            nonce: self.nonce,
            summand: big_endian(&(G::reduce(digest) * *self.slope + *self.constant)),
        })
    }
}

fn malformed(from: MemberId) -> Refusal {
    abort(format!("member {from}'s letter does not hold this round's points and scalars"))
}

#[cfg(test)]
mod tests {
    use quorate_common::internal::math::group::{Group, Secp256k1};

    use super::*;

    #[test]
    fn a_secret_that_is_zero_does_not_open() {
        let number = <Secp256k1 as Group>::Scalar::from_u128;
        let [k, a, b, d, e] = [number(1); 5];
        let signers = [1, 2, 3].map(|id| MemberId::new(id).unwrap());
        let (key, shares) = (Zeroizing::new(k), Shares { k, a, b, d, e });
        let run = Run::<Secp256k1> {
            member: signers[0],
            signers: signers.into(),
            key,
            shares,
            stage: Stage::Dealt,
        };
        let open =
            |values: [u128; 3]| run.open(&values.map(|it| Secp256k1::mul_base(&number(it)).coordinates()));
        assert!(open([2, 3, 4]).unwrap() == Secp256k1::generator());
        assert!(open([1, 2, 3]).err().unwrap().detail.contains("is zero"));
    }
}
