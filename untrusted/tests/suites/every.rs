//! What holds for every suite.

use std::time::{Duration, SystemTime};

use quorate::setup::{
    self, Consent, Draft, Identity, Local, Policy, Previous, Roster, RosterMember, Session,
};
use quorate::{Backend, Error, Key, KeySpec, Member, MemberId, PublicKey, Scheme, Sign};

use crate::{ECDSA, HYBRID, assert_refused, deal, digest_spec, sign, spec};

/// Both a message and a digest.
const INPUT: &[u8] = &[7; 32];

fn specs() -> Vec<KeySpec> {
    let schemes =
        [Scheme::CommonSignature, Scheme::CommonSignatureBls].into_iter().chain(ECDSA).chain(HYBRID);
    schemes.map(spec).chain(ECDSA.map(digest_spec)).collect()
}

#[test]
fn every_member_gets_the_same_bytes_whatever_it_signed_before() {
    for spec in specs() {
        let mut keys = deal(&spec);
        assert_ne!(sign(&keys, &[8; 32]), sign(&keys, INPUT));
        let first = sign(&keys, INPUT);
        keys[0].public().verify(INPUT, first.as_bytes()).unwrap();
        for _ in 1..keys.len() {
            keys.rotate_left(1);
            assert_eq!(sign(&keys, INPUT), first);
        }
    }
}

#[test]
fn threads_that_share_an_fn_dsa_key_get_the_same_bytes() {
    let keys = deal(&spec(Scheme::CommonSignatureFnDsa1024Secp256k1));
    let sign_all = || (0..16).map(|i| sign(&keys, &[i])).collect::<Vec<_>>();
    let alone = sign_all();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(sign_all(), alone));
        }
    });
}

#[test]
fn keys_and_signatures_have_their_documented_lengths() {
    let lengths = [
        (32, 64),
        (96, 48),
        (33, 64),
        (33, 64),
        (1345, 2484),
        (65, 17_152),
        (1826, 1344),
        (33, 65),
        (33, 65),
    ];
    assert_eq!(specs().len(), lengths.len());
    for (spec, (public, signature)) in specs().into_iter().zip(lengths) {
        let keys = deal(&spec);
        assert_eq!(keys[0].public().raw().len(), public, "{}", spec.name);
        assert_eq!(sign(&keys, INPUT).as_bytes().len(), signature, "{}", spec.name);
        assert_eq!(spec.result_len(), signature, "{}", spec.name);
    }
}

#[test]
fn a_damaged_signature_is_refused() {
    for spec in specs() {
        let keys = deal(&spec);
        let (public, good) = (keys[0].public(), sign(&keys, INPUT).as_bytes().to_vec());
        let len = good.len();
        let mut bad = vec![vec![], good[1..].into(), good[..len - 1].into(), vec![0; len], vec![0xff; len]];
        bad.extend([[&good, &[0][..]].concat(), [&[0][..], &good].concat()]);
        // The byte 65 from the end closes a hybrid's first half: it is a hint count, or padding.
        for at in (0..len).step_by(len.div_ceil(32)).chain([len.saturating_sub(65), len - 1]) {
            let mut flipped = good.clone();
            flipped[at] ^= 1 << (at % 8);
            bad.push(flipped);
        }
        for signature in &bad {
            assert_refused(public.verify(INPUT, signature));
        }
        assert_refused(public.verify(&[8; 32], &good));

        public.verify_all(&[(INPUT, &good), (INPUT, &good)]).unwrap();
        assert_refused(public.verify_all(&[(INPUT, &good), (&[8; 32], &good), (INPUT, &good)]));
    }
}

#[test]
fn a_public_key_of_the_wrong_length_is_refused() {
    for spec in specs() {
        let public = deal(&spec)[0].public().clone();
        assert_eq!(PublicKey::<Sign>::from_bytes(&public.to_bytes()).unwrap(), public);
        let raw = public.raw();
        for bad in [&[], &raw[1..], &raw[..raw.len() - 1], &[raw, &[0]].concat(), &[&[0], raw].concat()] {
            let parsed = PublicKey::<Sign>::from_raw(spec.scheme, bad);
            assert!(matches!(parsed, Err(Error::Invalid { .. })), "{parsed:?}");
        }
    }
}

#[test]
fn only_ecdsa_has_der_and_only_ecdsa_and_ed25519_have_pem() {
    fn offered<T>(result: Result<T, Error>) -> bool {
        !matches!(result, Err(Error::Unsupported { .. }))
    }
    for spec in specs() {
        let keys = deal(&spec);
        let (public, signature, ecdsa) = (keys[0].public(), sign(&keys, INPUT), ECDSA.contains(&spec.scheme));
        assert_eq!(offered(signature.to_der()), ecdsa);
        assert_eq!(offered(public.verify_der(INPUT, &[])), ecdsa);
        assert_eq!(offered(public.to_pem()), ecdsa || spec.scheme == Scheme::CommonSignature);
        assert_eq!(signature.recovery_id().is_some(), spec.digests);
    }
}

#[test]
fn a_newcomer_signs_the_same_bytes_after_a_handover() {
    let backend = Backend::software();
    let open = |made: &Local| made.open(&backend).unwrap();
    let old = setup::local(3, 1, &specs(), &backend).unwrap();
    let before = open(&old);

    // Member 4 takes the place of member 3, who is gone.
    let newcomer = Identity::from_seed(&[4; 32]);
    let (start, round) = (SystemTime::now().try_into().unwrap(), Duration::from_secs(1));
    let mut draft = Draft::handover(&old.committee, start, round, Policy::Software);
    draft.members[2] = RosterMember::new(MemberId::new(4).unwrap(), newcomer.public_key());
    let roster = Roster::new(draft).unwrap();
    let sessions = [
        (&old.members[0].identity, Previous::Member(before[0].clone())),
        (&old.members[1].identity, Previous::Member(before[1].clone())),
        (&newcomer, Previous::Committee(old.committee.clone())),
    ]
    .map(|(identity, previous)| {
        Session::handover(&roster, identity, &backend, previous, Consent::default()).unwrap()
    });
    let mut after = open(&setup::run_local(sessions.into()).unwrap());
    after.reverse();
    assert_eq!(after[0].id().get(), 4);

    for spec in specs() {
        let keys = |members: &[Member]| -> Vec<Key<Sign>> {
            members.iter().map(|member| member.key(&spec.name).unwrap()).collect()
        };
        assert_eq!(keys(&after)[0].public(), keys(&before)[0].public());
        assert_eq!(sign(&keys(&after), INPUT), sign(&keys(&before), INPUT));
    }
}
