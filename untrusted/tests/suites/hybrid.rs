//! A post-quantum scheme and ECDSA together.

use std::collections::BTreeSet;

use quorate::{Approvals, Error, PublicKey, Scheme, Sign, limits};

use crate::{HYBRID, assert_refused, deal, negate, sign, spec};

/// The post-quantum half, and the last `len` bytes.
fn halves(bytes: &[u8], len: usize) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.len() - len)
}

#[test]
fn both_halves_must_verify() {
    for scheme in HYBRID {
        let keys = deal(&spec(scheme));
        let (public, right, other) = (keys[0].public(), sign(&keys, b"pay"), sign(&keys, b"do not pay"));
        let (right, other) = (halves(right.as_bytes(), 64), halves(other.as_bytes(), 64));
        public.verify(b"pay", &[right.0, right.1].concat()).unwrap();
        for (first, second) in
            [(right.0, other.1), (other.0, right.1), (right.0, &[]), (&[], right.1), (right.1, right.0)]
        {
            assert_refused(public.verify(b"pay", &[first, second].concat()));
        }
    }
}

#[test]
fn the_ecdsa_half_signs_the_framed_message_and_not_the_bare_one() {
    let frames: [&[u8]; 3] = [
        b"quorate/mldsa44-secp256k1\0pay",
        b"quorate/slhdsa128f-secp256k1\0pay",
        b"quorate/fndsa1024-secp256k1\0pay",
    ];
    for (scheme, framed) in HYBRID.into_iter().zip(frames) {
        let keys = deal(&spec(scheme));
        let signature = sign(&keys, b"pay");
        let point = halves(keys[0].public().raw(), 33).1;
        let ecdsa = PublicKey::<Sign>::from_raw(Scheme::CommonSignatureSecp256k1, point).unwrap();
        ecdsa.verify(framed, halves(signature.as_bytes(), 64).1).unwrap();
        assert_refused(ecdsa.verify(b"pay", halves(signature.as_bytes(), 64).1));
    }
}

#[test]
fn a_high_s_in_the_ecdsa_half_is_refused() {
    for scheme in HYBRID {
        let keys = deal(&spec(scheme));
        let signature = sign(&keys, b"");
        keys[0].public().verify(b"", signature.as_bytes()).unwrap();
        let (rest, s) = halves(signature.as_bytes(), 32);
        assert_refused(keys[0].public().verify(b"", &[rest, &negate(scheme, s)].concat()));
    }
}

#[test]
fn one_seed_gives_each_suite_its_own_ecdsa_key() {
    let schemes = HYBRID.into_iter().chain([Scheme::CommonSignatureSecp256k1]);
    let points: BTreeSet<_> =
        schemes.map(|scheme| halves(deal(&spec(scheme))[0].public().raw(), 33).1.to_vec()).collect();
    assert_eq!(points.len(), 4);
}

#[test]
fn fn_dsa_never_repeats_a_salt_for_another_message() {
    let keys = deal(&spec(Scheme::CommonSignatureFnDsa1024Secp256k1));
    let salts: BTreeSet<_> = (0..8).map(|i| sign(&keys, &[i]).as_bytes()[1..41].to_vec()).collect();
    assert_eq!(salts.len(), 8);
}

#[test]
fn approvals_default_to_macs() {
    assert_eq!(HYBRID.map(|scheme| spec(scheme).approvals), [Approvals::Mac; 3]);
}

#[test]
fn a_batch_whose_signatures_would_not_fit_a_reply_is_refused_at_once() {
    let keys = deal(&spec(Scheme::CommonSignatureSlhDsa128fSecp256k1));
    let batch = |count| keys[0].batch(std::iter::repeat_n(&b""[..], count));
    let most = limits::INPUT / 17_152;
    batch(most).unwrap();
    assert!(matches!(batch(most + 1), Err(Error::Limit { .. })));
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[allow(unsafe_code)]
fn fn_dsa_refuses_to_sign_under_another_rounding_mode() {
    #[link(name = "m")]
    unsafe extern "C" {
        fn fesetround(mode: i32) -> i32;
    }
    let keys = deal(&spec(Scheme::CommonSignatureFnDsa1024Secp256k1));
    let before = sign(&keys, b"pay");
    // Downward, upward, and toward zero.
    for mode in [0x400, 0x800, 0xc00] {
        let mut collector = keys[0].request(b"pay").unwrap().collector();
        keys.iter().for_each(|key| collector.insert(key.request(b"pay").unwrap().share().unwrap()).unwrap());
        // SAFETY: `fesetround` touches no memory. The mode is this thread's alone, and only the
        // check under test computes in it.
        let (set, progress, _) = unsafe { (fesetround(mode), collector.poll(), fesetround(0)) };
        assert_eq!(set, 0);
        assert!(progress.unwrap_err().to_string().contains("rounding"));
        assert!(matches!(collector.poll(), Ok(quorate::Progress::Done(done)) if done.output == before));
    }
}
