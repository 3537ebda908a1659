//! ECDSA keys that sign digests.

use std::collections::BTreeSet;

use quorate::testing::Dealer;
use quorate::{Approvals, Error, Key, Progress, PublicKey, Rejection, Sign};
use sha2::{Digest, Sha256};

use crate::{ECDSA, HYBRID, assert_refused, deal, digest_spec, negate, sign, spec};

#[test]
fn the_digest_is_signed_as_it_is() {
    for scheme in ECDSA {
        let keys = deal(&digest_spec(scheme));
        let signature = sign(&keys, &Sha256::digest(b"pay"));
        let ordinary = PublicKey::<Sign>::from_raw(scheme, keys[0].public().raw()).unwrap();
        ordinary.verify(b"pay", &signature.as_bytes()[..64]).unwrap();
        assert_refused(ordinary.verify(b"pay", signature.as_bytes()));
    }
}

#[test]
fn only_the_right_recovery_id_with_the_low_s_is_accepted() {
    for scheme in ECDSA {
        let keys = deal(&digest_spec(scheme));
        let (public, mut seen) = (keys[0].public(), BTreeSet::new());
        // These include zero, and a digest above the order of the group.
        for digest in (0..=255).step_by(15).map(|byte| [byte; 32]) {
            let signature = sign(&keys, &digest);
            let (r, s, right) = (
                &signature.as_bytes()[..32],
                &signature.as_bytes()[32..64],
                signature.recovery_id().unwrap(),
            );
            seen.insert(right);
            for id in [0, 1, 2, 3, 4, 27, 28, 255] {
                assert_eq!(public.verify(&digest, &[r, s, &[id]].concat()).is_ok(), id == right);
                assert_refused(public.verify(&digest, &[r, &negate(scheme, s), &[id]].concat()));
            }
            assert_eq!(public.verify_der(&digest, &signature.to_der().unwrap()).unwrap(), signature);
        }
        assert_eq!(seen, [0, 1].into());
    }
}

#[test]
fn a_digest_has_exactly_32_bytes() {
    for scheme in ECDSA {
        let keys = deal(&digest_spec(scheme));
        // ECDSA itself reads all of these as the same number.
        let signature = sign(&keys, &[0; 32]);
        for other in [&[][..], &[0; 31], &[0; 33]] {
            assert!(matches!(keys[0].request(other), Err(Error::Invalid { what: "digest", .. })));
            assert_refused(keys[0].public().verify(other, signature.as_bytes()));
        }
    }
}

#[test]
fn one_seed_gives_different_keys_for_digests_and_messages() {
    for scheme in ECDSA {
        assert_ne!(deal(&digest_spec(scheme))[0].public().raw(), deal(&spec(scheme))[0].public().raw());
    }
}

#[test]
fn an_approval_of_a_digest_never_counts_for_a_message_nor_the_reverse() {
    let digest: [u8; 32] = Sha256::digest(b"pay").into();
    for (scheme, approvals) in
        ECDSA.into_iter().flat_map(|scheme| [(scheme, Approvals::Signed), (scheme, Approvals::Mac)])
    {
        let mut specs = [digest_spec(scheme), spec(scheme)];
        specs.iter_mut().for_each(|spec| spec.approvals = approvals);
        let dealer = Dealer::new(1, 1..=3, 1, &specs).unwrap();
        let members: Vec<_> = dealer.committee().members().map(|id| dealer.member(id).unwrap()).collect();
        let requests = |key: usize, input: &[u8]| -> Vec<_> {
            let keys = members.iter().map(|member| member.key(&specs[key].name).unwrap());
            keys.map(|key: Key<Sign>| key.request(input).unwrap()).collect()
        };
        let of_digest = requests(0, &digest);
        for of_message in [requests(1, b"pay"), requests(1, &digest)] {
            for (approved, wanted) in [(&of_digest, &of_message[0]), (&of_message, &of_digest[0])] {
                let mut collector = wanted.collector();
                for share in approved.iter().map(|request| request.share().unwrap()) {
                    // With the header that the host wants, only the enclave stands in the way.
                    collector.insert(wanted.share_from_body(share.member(), share.body()).unwrap()).unwrap();
                    assert!(matches!(
                        collector.insert(share),
                        Err(Error::Share { reason: Rejection::OtherKey, .. })
                    ));
                }
                assert!(matches!(collector.poll(), Ok(Progress::Waiting)));
                assert!(collector.bad_shares().count() >= 2);
            }
        }
    }
}

#[test]
fn a_hybrid_key_cannot_sign_digests() {
    for scheme in HYBRID {
        assert!(matches!(digest_spec(scheme).check(3, 1), Err(Error::Unsupported { .. })));
        let mut bytes = deal(&spec(scheme))[0].public().to_bytes();
        // After the magic, the version and the scheme.
        bytes[6] = 1;
        assert!(PublicKey::<Sign>::from_bytes(&bytes).is_err());
    }
}
