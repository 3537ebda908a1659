//! A round of `commonware-cryptography`'s threshold BLS, with signatures in G1 as ours are.
//!
//! Its members' public keys are precomputed, and under attack it checks neither its own share nor a
//! result whose shares it has checked.

use std::num::NonZeroU32;

use commonware_codec::{DecodeExt, Encode};
use commonware_cryptography::bls12381::dkg::feldman_desmedt::deal_anonymous;
use commonware_cryptography::bls12381::primitives::ops::{self, threshold};
use commonware_cryptography::bls12381::primitives::sharing::Mode;
use commonware_cryptography::bls12381::primitives::variant::{MinSig, PartialSignature};
use commonware_parallel::Sequential;
use commonware_utils::Faults;
use quorate_benches::{Side, timed};
use rand::seq::SliceRandom;

const NAMESPACE: &[u8] = b"bench";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checking {
    /// Combine first, and verify the result once.
    Result,
    /// Verify each of the quorum's shares.
    EachShare,
    /// `t` wrong shares come first. Combine, fail, and then verify each share.
    UnderAttack,
}

/// `n = 2t+1`, so the quorum `n-t` is `t+1`.
struct Minority;

impl Faults for Minority {
    fn max_faults(n: impl num_traits::ToPrimitive) -> u32 {
        (n.to_u32().unwrap() - 1) / 2
    }
}

/// One side for each of its two ways to number shares. Which is faster depends on `t`.
pub fn sides(t: u16, checking: Checking) -> [Side; 2] {
    [Mode::NonZeroCounter, Mode::RootsOfUnity].map(|numbering| side(t, numbering, checking))
}

fn side(t: u16, numbering: Mode, checking: Checking) -> Side {
    let n = NonZeroU32::new(2 * u32::from(t) + 1).unwrap();
    let (sharing, mut secrets) = deal_anonymous::<MinSig, Minority>(rand::rng(), numbering, n);
    sharing.precompute_partial_publics();
    let t = usize::from(t);
    let own_secret = secrets.remove(t);
    Box::new(move || {
        let message: [u8; 32] = rand::random();
        secrets.shuffle(&mut rand::rng());
        let faulty = if checking == Checking::UnderAttack { &secrets[t..] } else { &[] };
        let sign = |secret, message: &[u8]| threshold::sign_message::<MinSig>(secret, NAMESPACE, message);
        let wrong = faulty.iter().map(|secret| sign(secret, b"something else"));
        let wire: Vec<_> = wrong
            .chain(secrets[..t].iter().map(|secret| sign(secret, &message)))
            .map(|share| share.encode())
            .collect();

        let holds = |signature: &_| {
            ops::verify_message::<MinSig>(sharing.public(), NAMESPACE, &message, signature).is_ok()
        };
        let is_right = |share: &PartialSignature<MinSig>| {
            threshold::verify_message(&sharing, NAMESPACE, &message, share).is_ok()
        };
        let recover =
            |shares: &[PartialSignature<MinSig>]| threshold::recover(&sharing, shares, &Sequential).unwrap();
        let ((signature, named), time) = timed(|| {
            let own = sign(&own_secret, &message);
            std::hint::black_box(own.encode());
            let mut arriving =
                wire.iter().map(|bytes| PartialSignature::<MinSig>::decode(bytes.clone()).unwrap());
            let mut quorum: Vec<_> = [own].into_iter().chain(arriving.by_ref().take(t)).collect();
            if checking == Checking::EachShare {
                assert!(quorum.iter().all(is_right));
                return (recover(&quorum), 0);
            }
            let signature = recover(&quorum);
            if holds(&signature) {
                return (signature, 0);
            }
            let (right, wrong): (Vec<_>, Vec<_>) =
                quorum.split_off(1).into_iter().chain(arriving).partition(is_right);
            quorum.extend(right);
            (recover(&quorum), wrong.len())
        });
        assert!(holds(&signature) && named == faulty.len());
        time
    })
}
