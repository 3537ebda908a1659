//! The Schnorr proofs of set-up. Each is a challenge followed by its responses, and each challenge
//! covers the caller's context, the statement and the prover's first message.

use zeroize::Zeroizing;

use crate::math::group::{Field, Group, Ristretto, Scalar};
use crate::math::pedersen::{Curve, Opening};
use crate::math::transcript::{Stream, Transcript};

/// A challenge and `N - 1` responses.
pub type Proof<const N: usize> = [[u8; 32]; N];

/// Reads a proof from `32·N` bytes.
pub fn read_proof<const N: usize>(reader: &mut crate::base::wire::Reader<'_>) -> crate::Result<Proof<N>> {
    let mut proof = [[0; 32]; N];
    for scalar in &mut proof {
        *scalar = *reader.array()?;
    }
    Ok(proof)
}

/// Reads `g·xᵢ`, which may be the identity. A member who deals last can make its own share zero, and
/// refusing that would let it stop a run whose keys it has seen.
pub fn read_verification_key<G: Group>(bytes: &[u8]) -> Option<G> {
    G::from_bytes(bytes).or_else(|| (bytes == G::identity().to_bytes().as_ref()).then(G::identity))
}

fn log_challenge(
    context: Transcript,
    pairs: &[(Ristretto, Ristretto)],
    first: impl Fn(&(Ristretto, Ristretto)) -> Ristretto,
) -> Scalar {
    pairs.iter().fold(context, |hash, pair| hash.point(&pair.0).point(&pair.1).point(&first(pair))).scalar()
}

/// Proves knowledge of one `x` with `point = base·x` for every `(base, point)`.
pub fn prove_log(
    context: Transcript,
    pairs: &[(Ristretto, Ristretto)],
    x: &Scalar,
    rng: &mut Stream,
) -> Proof<2> {
    let nonce = Zeroizing::new(rng.scalar::<Scalar>());
    let challenge = log_challenge(context, pairs, |&(base, _)| base * *nonce);
    [challenge.encode(), (*nonce + challenge * x).encode()]
}

/// Checks what [`prove_log`] made.
#[must_use]
pub fn log_holds(context: Transcript, pairs: &[(Ristretto, Ristretto)], proof: &Proof<2>) -> bool {
    let [Some(challenge), Some(z)] = proof.each_ref().map(Scalar::decode) else { return false };
    challenge
        == log_challenge(context, pairs, |&(base, point)| {
            Group::vartime_sum(&[z, -challenge], &[base, point])
        })
}

fn link_challenge<C: Curve>(context: Transcript, pairs: [(C::Commitment, C::Key); 2]) -> C::Scalar {
    let context = context.point(&C::blinding_base());
    pairs.iter().fold(context, |hash, (commitment, key)| hash.point(commitment).point(key)).scalar()
}

/// Gives `key = g·x`, and proves knowledge of `x` and `x'` with `commitment = g·x + h·x'` as well.
///
/// A proof of `x'` alone would let the prover add any multiple of `h` to the key.
pub fn prove_link<C: Curve>(
    context: Transcript,
    opening: &Opening<C>,
    rng: &mut Stream,
) -> (C::Key, Proof<3>) {
    let nonce = Opening::<C> { value: rng.scalar(), blinding: rng.scalar() };
    let key = C::Key::mul_base(&opening.value);
    let first = (nonce.commit(), C::Key::mul_base(&nonce.value));
    let challenge = link_challenge::<C>(context, [(opening.commit(), key), first]);
    let value = nonce.value + challenge * opening.value;
    let blinding = nonce.blinding + challenge * opening.blinding;
    (key, [challenge.encode(), value.encode(), blinding.encode()])
}

/// Checks what [`prove_link`] made.
#[must_use]
pub fn link_holds<C: Curve>(
    context: Transcript,
    commitment: C::Commitment,
    key: C::Key,
    proof: &Proof<3>,
) -> bool {
    let [Some(challenge), Some(value), Some(blinding)] = proof.each_ref().map(C::Scalar::decode) else {
        return false;
    };
    let first = (
        Group::vartime_sum(
            &[value, blinding, -challenge],
            &[Group::generator(), C::blinding_base(), commitment],
        ),
        Group::vartime_sum(&[value, -challenge], &[Group::generator(), key]),
    );
    challenge == link_challenge::<C>(context, [(commitment, key), first])
}
