//! ECDSA over messages.

use quorate::{PublicKey, Scheme, Sign};

use crate::{ECDSA, assert_refused, deal, negate, sign, spec};

/// A sequence of two integers, each given exactly as it is to be encoded.
fn der(r: &[u8], s: &[u8]) -> Vec<u8> {
    let field = |tag: u8, content: &[u8]| [&[tag, content.len() as u8], content].concat();
    field(0x30, &[field(2, r), field(2, s)].concat())
}

/// The shortest encoding of a positive integer.
fn integer(bytes: &[u8]) -> Vec<u8> {
    let digits = &bytes[bytes.iter().position(|&byte| byte != 0).unwrap()..];
    [&[0][..usize::from(digits[0] >> 7)], digits].concat()
}

#[test]
fn s_is_always_low_and_its_negation_is_refused() {
    for scheme in ECDSA {
        let keys = deal(&spec(scheme));
        let public = keys[0].public();
        for message in (0..32).map(|i| [i]) {
            let signature = sign(&keys, &message);
            let (r, s) = signature.as_bytes().split_at(32);
            let high = negate(scheme, s);
            assert!(s < &high[..]);
            public.verify(&message, signature.as_bytes()).unwrap();
            assert_refused(public.verify(&message, &[r, &high].concat()));
            assert_refused(public.verify_der(&message, &der(&integer(r), &integer(&high))));
        }
    }
}

#[test]
fn der_is_minimal_and_reads_back() {
    for scheme in ECDSA {
        let keys = deal(&spec(scheme));
        // Integers that need a leading zero, that need none, and that lose one.
        let mut unseen = vec![69, 70, 71];
        for message in (0..2048).map(u16::to_be_bytes) {
            let signature = sign(&keys, &message);
            let (encoded, (r, s)) = (signature.to_der().unwrap(), signature.as_bytes().split_at(32));
            assert_eq!(encoded, der(&integer(r), &integer(s)));
            if unseen.contains(&encoded.len()) {
                assert_eq!(keys[0].public().verify_der(&message, &encoded).unwrap(), signature);
                unseen.retain(|&len| len != encoded.len());
            }
            if unseen.is_empty() {
                break;
            }
        }
        assert!(unseen.is_empty(), "{unseen:?}");
    }
}

#[test]
fn only_strict_der_is_read() {
    for scheme in ECDSA {
        let keys = deal(&spec(scheme));
        let (public, signature) = (keys[0].public(), sign(&keys, b"pay"));
        let (good, (r, s)) = (signature.to_der().unwrap(), signature.as_bytes().split_at(32));
        for bad in [
            der(&[&[0], &integer(r)[..]].concat(), &integer(s)),
            der(&[&[1], r].concat(), &integer(s)),
            der(&[0], &[0]),
            [&good[..], &[0]].concat(),
            [&[0x30, 0x81], &good[1..]].concat(),
            signature.as_bytes().into(),
        ] {
            assert_refused(public.verify_der(b"pay", &bad));
        }
        (0..good.len()).for_each(|len| assert_refused(public.verify_der(b"pay", &good[..len])));
        assert_refused(public.verify_der(b"pay twice", &good));
    }
}

#[test]
fn a_public_key_must_be_a_compressed_point() {
    for scheme in ECDSA {
        let raw = deal(&spec(scheme))[0].public().raw().to_vec();
        // 5 is the tag of the "compact" form, which has the same length.
        for tag in [0, 1, 4, 5, 6] {
            assert!(PublicKey::<Sign>::from_raw(scheme, &[&[tag], &raw[1..]].concat()).is_err(), "{tag}");
        }
        assert!(PublicKey::<Sign>::from_raw(scheme, &[0]).is_err());
        assert!(PublicKey::<Sign>::from_raw(scheme, &[&[2][..], &[0xff; 32]].concat()).is_err());
    }
}

#[test]
fn a_pem_key_names_its_curve() {
    let pem = |scheme| deal(&spec(scheme))[0].public().to_pem().unwrap();
    // The base64 of the algorithm identifiers.
    assert!(
        pem(Scheme::CommonSignatureP256)
            .starts_with("-----BEGIN PUBLIC KEY-----\nMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE")
    );
    assert!(
        pem(Scheme::CommonSignatureSecp256k1)
            .starts_with("-----BEGIN PUBLIC KEY-----\nMFYwEAYHKoZIzj0CAQYFK4EEAAoDQgAE")
    );
}
