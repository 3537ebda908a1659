//! No input buys unbounded memory.

use allocation_counter::measure;
use quorate::{Committee, Error, Evidence, Flaw, Purpose, RefusalKind, Scheme, Share, Sign, Variant, limits};
use quorate_common::internal::base::wire::Writer;
use quorate_common::internal::calls as call;

use crate::rig::*;

#[track_caller]
fn assert_limit<T>(limit: usize, attempt: impl FnOnce() -> quorate::Result<T>) {
    let mut error = None;
    let memory = measure(|| error = attempt().err());
    assert!(matches!(error, Some(Error::Limit { limit: found, .. }) if found == limit), "{error:?}");
    assert!(memory.bytes_max < 4096, "{memory:?}");
}

fn item(label: usize, data: usize) -> Item {
    Item { label: vec![0; label], data: vec![0; data], truth: None }
}

#[test]
fn an_input_past_a_limit_is_refused_before_it_is_copied() {
    for case in every_case() {
        let request = case.request(0, &case.input(1));
        let start = |input: &[Item]| case.start(&Source::Committee, &[], input);
        let purpose = case.spec.scheme.purpose();
        let mut over = Vec::new();
        if purpose != Purpose::Sign {
            start(&[item(limits::LABEL, 8)]).unwrap();
            over.push((limits::LABEL, [item(limits::LABEL + 1, 8)]));
        }
        if purpose != Purpose::Coin {
            let limit = if case.decrypts() { limits::CIPHERTEXT } else { limits::INPUT };
            over.push((limit, [item(0, limit + 1)]));
        }
        for (limit, input) in over {
            assert_limit(limit, || start(&input));
        }
        let body = vec![0; (limits::BATCH + 2) * 96 + 1];
        assert_limit(body.len() - 1, || request.share_from_body(case.id(0), &body));
    }
    for case in cases(|case| case.decrypts() && !case.batch) {
        let (key, large) = (case.encryption_key(), vec![0; limits::INPUT + 1]);
        assert_limit(limits::INPUT, || key.encrypt(b"", &large));
        assert_limit(limits::LABEL, || key.encrypt(&large[..=limits::LABEL], b""));
    }
    let file = vec![0; limits::FILE + 1];
    assert_limit(limits::FILE, || Committee::from_json(&file));
    assert_limit(limits::FILE, || Evidence::from_bytes(&file));
}

#[test]
fn a_batch_is_limited_as_a_whole() {
    let key = DEALER.committee().key::<Sign>("standard-signature").unwrap();
    let limit = |result: quorate::Result<_>| match result {
        Err(Error::Limit { limit, .. }) => limit,
        other => panic!("{other:?}"),
    };
    key.batch(std::iter::repeat_n(&b""[..], limits::BATCH)).unwrap();
    assert_eq!(limit(key.batch(std::iter::repeat(&b""[..]))), limits::BATCH);
    assert_eq!(limit(key.batch([&[0][..], &vec![0; limits::INPUT]])), limits::INPUT);
    let signed = vec![(&b""[..], &b""[..]); limits::BATCH + 1];
    assert_limit(limits::BATCH, || key.public().verify_all(&signed));
}

#[test]
fn a_mempool_admits_no_ciphertext_that_a_request_would_refuse() {
    for case in cases(|case| case.spec.name == "common-encryption" && !case.batch) {
        let mut out = Writer::default();
        out.raw(&case.item(1).data[..POINTS + 32]).bytes(&vec![0; limits::CIPHERTEXT]);
        let input = [Item { data: out.finish(), ..case.item(1) }];
        assert_limit(limits::CIPHERTEXT, || case.start(&Source::Committee, &[], &input));
        assert_eq!(case.encryption_key().check(input[0].ciphertext()), Err(Flaw::Encoding));
    }
}

#[test]
fn the_enclave_holds_its_host_to_the_limits_and_to_the_shape_of_an_input() {
    for case in cases(|case| !case.batch) {
        let refused = |request: &[u8]| assert_eq!(refusal(&case.members[0], request), RefusalKind::Request);
        let sound = case.item(1);
        let mut inputs = vec![
            encode(false, &[]),
            encode(false, &[sound.clone(), sound.clone()]),
            [&[2], &encode(false, std::slice::from_ref(&sound))[1..]].concat(),
            encode(false, &[item(limits::LABEL + 1, 8)]),
            [vec![1], encode(true, &[item(0, 8)])[1..].repeat(limits::BATCH + 1)].concat(),
        ];
        match case.spec.scheme.purpose() {
            Purpose::Sign => inputs.push(encode(false, &[item(1, 8)])),
            Purpose::Coin => inputs.extend([7, 9].map(|len| encode(false, &[item(1, len)]))),
            _ => {}
        }
        inputs.iter().for_each(|input| refused(&case.share_call(input)));
        if case.is(Variant::Common) {
            let input = [sound];
            refused(&case.act_call(&input, &vec![approval(&case.share(0, &input)); limits::MEMBERS + 1]));
        }
    }
}

#[test]
fn an_enclave_approves_only_32_bytes_for_a_key_that_signs_digests() {
    for mut case in cases(|case| case.spec.scheme == Scheme::CommonSignatureSecp256k1) {
        case.spec.digests = true;
        let case = case.resized(1, [1], 0, 1);
        assert!(case.released(&[item(0, 32)]).is_some());
        for len in [0, 31, 33] {
            let request = case.share_call(&encode(case.batch, &[item(0, len)]));
            assert_eq!(refusal(&case.members[0], &request), RefusalKind::Request);
        }
    }
}

#[test]
fn a_call_is_refused_for_its_length_only_past_the_limit() {
    let member = DEALER.member(DEALER.committee().members().next().unwrap()).unwrap();
    for extra in [0, 1] {
        let reply = member.call(&vec![0; call::MAX_MESSAGE + extra]).unwrap();
        assert_eq!(call::payload(&reply).err().unwrap().to_string().contains("24 MiB"), extra == 1);
    }
}

#[test]
fn a_length_that_the_bytes_only_claim_allocates_nothing() {
    let case = every_case().next().unwrap();
    let (share, committee) = (case.share(0, &case.input(1)).to_bytes(), case.committee().to_bytes());
    for claim in [1u32 << 10, 1 << 22, u32::MAX].map(u32::to_be_bytes) {
        let memory = measure(|| {
            assert!(Share::from_bytes(&[&share[..81], &claim].concat()).is_err());
            assert!(Evidence::from_bytes(&[&b"QRev\x01"[..], &claim].concat()).is_err());
            for at in 5..100 {
                assert!(Committee::from_bytes(&[&committee[..at], &claim].concat()).is_err());
            }
        });
        assert!(memory.bytes_max < 4096, "{memory:?}");
    }
}

#[test]
fn a_flood_leaves_a_collectors_memory_bounded_and_its_result_right() {
    for case in cases(|case| !case.batch) {
        let input = case.input(1);
        let (shares, mut collector) = (case.shares(&input), case.request(4, &input).collector());
        // A committee builds its tables once, when it first checks a batch of signatures.
        drop(case.request(4, &input).verify_all(&shares));
        let mut fakes = shares.clone();
        let mut flood = |rounds: usize| {
            for _ in 0..rounds {
                for (seat, fake) in fakes.iter_mut().enumerate() {
                    *fake = if case.is_shared() {
                        case.forge(fake)
                    } else {
                        edit(fake, |body| body[0] = body[0].wrapping_add(1))
                    };
                    let long = edit(fake, |body| body.resize(1 << 14, 0));
                    let signed =
                        if seat < 2 && case.has_forensics() { case.vouch(fake) } else { fake.clone() };
                    assert!(collector.feed([&*fake, &long, &signed]).is_waiting());
                }
            }
        };
        // The first rounds fill each member's entries.
        flood(3);
        let growth = measure(|| flood(12)).bytes_current;
        assert!(growth < 2048, "{growth} bytes");
        assert!(collector.bad_shares().len() <= 5);
        assert_eq!(collector.feed(&shares[2..]).done().outputs, case.truth(&input));
    }
}
