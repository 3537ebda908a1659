//! The Schnorr proofs of set-up, made non-interactive as Fiat and Shamir describe. Each challenge
//! covers the caller's context, the statement and the prover's first message.

use zeroize::Zeroizing;

use crate::math::group::{Field, Group, Ristretto, Scalar};
use crate::math::pedersen::{Curve, Opening};
use crate::math::transcript::{Stream, Transcript};
use crate::message;

/// A base, and that base times the secret.
type Pair = (Ristretto, Ristretto);

message! {
    /// A proof of knowledge of one `x` with `point = x·base` for every pair. With one pair this is
    /// Schnorr's proof, and with two it is Chaum and Pedersen's.
    #[derive(Clone)]
    pub struct LogProof {
        /// `c`.
        pub challenge: [u8; 32],
        /// `k + c·x`, for the nonce `k`.
        pub response: [u8; 32],
    }
}

fn log_challenge(context: Transcript, pairs: &[Pair], first: impl Fn(&Pair) -> Ristretto) -> Scalar {
    pairs.iter().fold(context, |hash, pair| hash.point(&pair.0).point(&pair.1).point(&first(pair))).scalar()
}

impl LogProof {
    /// The length of the encoding.
    pub const LEN: usize = 64;

    /// Proves it.
    pub fn new(context: Transcript, pairs: &[Pair], x: &Scalar, rng: &mut Stream) -> Self {
        let nonce = Zeroizing::new(rng.scalar::<Scalar>());
        let challenge = log_challenge(context, pairs, |&(base, _)| base * *nonce);
        Self { challenge: challenge.encode(), response: (*nonce + challenge * x).encode() }
    }

    /// Checks it: the first message must have been `response·base - c·point` for each pair.
    #[must_use]
    pub fn holds(&self, context: Transcript, pairs: &[Pair]) -> bool {
        let [Some(c), Some(response)] = [&self.challenge, &self.response].map(Scalar::decode) else {
            return false;
        };
        c == log_challenge(context, pairs, |&(base, point)| {
            Group::vartime_sum(&[response, -c], &[base, point])
        })
    }
}

message! {
    /// A proof of knowledge of `x` and `x'` with both `key = g·x` and `commitment = g·x + h·x'`.
    ///
    /// A proof of `x'` alone would let the prover add any multiple of `h` to the key.
    pub struct LinkProof {
        /// `c`.
        pub challenge: [u8; 32],
        /// `k + c·x`.
        pub value: [u8; 32],
        /// `k' + c·x'`.
        pub blinding: [u8; 32],
    }
}

fn link_challenge<C: Curve>(context: Transcript, pairs: [(C::Commitment, C::Key); 2]) -> C::Scalar {
    let context = context.point(&C::blinding_base());
    pairs.iter().fold(context, |hash, (commitment, key)| hash.point(commitment).point(key)).scalar()
}

impl LinkProof {
    /// The length of the encoding.
    pub const LEN: usize = 96;

    /// Proves it for the key and the commitment of `opening`.
    pub fn new<C: Curve>(context: Transcript, opening: &Opening<C>, rng: &mut Stream) -> Self {
        let nonce = Opening::<C> { value: rng.scalar(), blinding: rng.scalar() };
        let key = C::Key::mul_base(&opening.value);
        let first = (nonce.commit(), C::Key::mul_base(&nonce.value));
        let challenge = link_challenge::<C>(context, [(opening.commit(), key), first]);
        let value = (nonce.value + challenge * opening.value).encode();
        let blinding = (nonce.blinding + challenge * opening.blinding).encode();
        Self { challenge: challenge.encode(), value, blinding }
    }

    /// Checks it.
    #[must_use]
    pub fn holds<C: Curve>(&self, context: Transcript, commitment: C::Commitment, key: C::Key) -> bool {
        let scalars = [&self.challenge, &self.value, &self.blinding].map(C::Scalar::decode);
        let [Some(c), Some(value), Some(blinding)] = scalars else { return false };
        let first = (
            Group::vartime_sum(&[value, blinding, -c], &[Group::generator(), C::blinding_base(), commitment]),
            Group::vartime_sum(&[value, -c], &[Group::generator(), key]),
        );
        c == link_challenge::<C>(context, [(commitment, key), first])
    }
}
