//! Committees that must not be read.

use curve25519_dalek::constants::{ED25519_BASEPOINT_POINT, EIGHT_TORSION};
use quorate::testing::Dealer;
use quorate::{Approvals, Committee, Error, Forensics, KeySpec, MemberId, Quorum, Scheme};
use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::calls::Codec;
use quorate_common::internal::committee::Body;
use serde_json::{Value, json};

use crate::rig::*;

#[track_caller]
fn assert_refused(result: quorate::Result<Committee>, words: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(words), "{error:?} does not say {words:?}");
}

#[test]
fn a_quorum_lies_between_t_plus_one_and_n_minus_t() {
    assert!(Quorum::new(0).is_err() && MemberId::new(0).is_err() && "0".parse::<MemberId>().is_err());
    for (n, t) in (0..=7).flat_map(|n| (0..=4).map(move |t| (n, t))) {
        assert_eq!(Dealer::new(1, 1..=n, t, &[]).is_ok(), 2 * t < n, "{n} {t}");
        for q in 1..=8 {
            let fits = KeySpec::new("k", Scheme::SplitCoin, Quorum::new(q).unwrap()).check(n, t);
            assert_eq!(fits.is_ok(), t < q && q + t <= n, "{n} {t} {q}");
        }
    }
}

#[test]
fn signatures_do_not_make_an_unsound_committee_pass() {
    let dealer = small_dealer();
    let refused = |words, change: &dyn Fn(&mut Body)| assert_refused(amend(&dealer, change), words);
    refused("faults need", &|body| body.faults = 3);
    refused("t+1", &|body| body.keys[0].spec.quorum = Quorum::new(1).unwrap());
    refused("n-t", &|body| body.keys[0].spec.quorum = Quorum::new(5).unwrap());
    refused("more members are left out", &|body| body.left_out = vec![id(6), id(7)]);
    refused("previous", &|body| body.previous = Some(body.fingerprint()));
    refused("previous", &|body| body.epoch = body.epoch.next().unwrap());
    refused("ids repeat", &|body| body.members[1].id = id(1));
    refused("ids repeat", &|body| body.members.swap(0, 1));
    refused("ids repeat", &|body| body.left_out = vec![id(3)]);
    refused("ids repeat", &|body| (body.faults, body.left_out) = (2, vec![id(6), id(6)]));
    refused("key repeats", &|body| body.members[1].validity = body.members[0].validity);
    refused("key repeats", &|body| body.members[1].validity = endorse(body.clone()).0.members[0].operator);
    for point in [EIGHT_TORSION[0], EIGHT_TORSION[4], ED25519_BASEPOINT_POINT + EIGHT_TORSION[1]] {
        refused("prime order", &|body| body.members[2].validity = point.compress().0);
    }
    refused("names repeat", &|body| body.keys[1].spec.name = "a".into());
    refused("names repeat", &|body| body.keys.swap(0, 1));
    for name in ["", "a b", "a\n", "../a", &"a".repeat(65)] {
        refused("key name", &|body| body.keys[0].spec.name = name.into());
    }
    refused("bytes in a name", &|body| body.name = "n".repeat(65));
    refused("too many keys", &|body| body.keys = vec![body.keys[0].clone(); 65]);
    refused("too many members", &|body| body.left_out = (6..=1025).map(id).collect());
    refused("verification keys", &|body| body.keys[0].verification.truncate(4 * 32));
    refused("seed commitment", &|body| body.keys[1].verification.push(0));
    refused("wrong length", &|body| body.keys[0].public = vec![0; 4097]);
    refused("no approvals", &|body| body.keys[0].spec.approvals = Approvals::Mac);
    refused("no forensics", &|body| body.keys[0].spec.forensics = Forensics::Combinatorial);
    refused("digests", &|body| body.keys[1].spec.digests = true);

    let largest = amend(&dealer, |body| {
        (body.name, body.keys[0].spec.name, body.left_out) = ("n".repeat(64), "a".repeat(64), vec![id(6)]);
    });
    assert_eq!(largest.unwrap().size(), 6);
}

#[test]
fn a_committee_needs_n_minus_t_of_its_own_operators() {
    let (body, good) = endorse(small_dealer().committee().body().clone());
    let with = |last: &[(MemberId, [u8; 64])]| Committee::new(body.clone(), [&good[..3], last].concat());
    with(&good[4..]).unwrap();
    assert_refused(with(&[]), "needs n-t = 4");
    assert_refused(with(&good[..1]), "twice");
    assert_refused(with(&[(id(6), good[3].1)]), "not a member");
    assert_refused(with(&[(id(4), good[4].1)]), "does not hold");
    assert_refused(with(&[good[3], (id(5), [0; 64])]), "does not hold");

    // A member who is left out counts towards n, and cannot sign.
    let (body, good) = endorse(Body { left_out: vec![id(6)], ..body });
    assert_refused(Committee::new(body, good[..4].into()), "needs n-t = 5");
}

#[test]
fn no_byte_of_a_committee_can_change_unnoticed() {
    let committee = small_dealer().committee().clone();
    let bytes = committee.to_bytes();
    assert_ne!(&committee, DEALER.committee());
    assert_eq!(Committee::from_bytes(&bytes), Ok(committee));
    assert!(Committee::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(
            Committee::from_bytes(&changed).is_err() && Committee::from_bytes(&bytes[..at]).is_err(),
            "{at}"
        );
    }
}

#[test]
fn a_committee_file_is_read_strictly_and_quoted_safely() {
    let committee = small_dealer().committee().clone();
    let file: Value = serde_json::from_str(&committee.to_json()).unwrap();
    let with = |field: &str, value: Value| {
        let mut file = file.clone();
        file[field] = value;
        Committee::from_json(file.to_string().as_bytes())
    };
    assert_eq!(Committee::from_json(format!("\u{feff}{file}\r\n").as_bytes()).as_ref(), Ok(&committee));
    assert_refused(with("format", json!("roster")), "`format`");
    assert!(matches!(with("version", json!(200)), Err(Error::Version { found: 200, .. })));
    assert_refused(with("fingerprint", json!("00".repeat(32))), "`fingerprint`");
    assert_refused(with("roster", json!("00")), "`roster`");
    assert_refused(with("faults", json!(2)), "does not hold");
    assert_refused(with("enclave", json!("dcap")), "does not hold");
    assert_refused(with("left_out", json!(vec![9; 1025])), "at most 1024");
    assert_refused(with("left_out", json!(vec![9; 1024])), "too many members");
    assert_refused(with("\u{1b}[2J", json!(0)), "unknown field `\\u{1b}[2J`");
    assert_refused(with("enclave", json!("\u{1b}[2J")), "\\u{1b}[2J");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16: Vec<u8> = format!("\u{feff}{file}").encode_utf16().flat_map(order).collect();
        assert_eq!(Committee::from_json(&utf16).as_ref(), Ok(&committee));
    }
    assert_refused(Committee::from_json(&b"[".repeat(100_000)), "invalid committee");
}

#[test]
fn a_key_with_a_verification_key_that_is_no_point_cannot_be_used() {
    for case in cases(|case| case.is_shared() && !case.batch) {
        let (case, input) = (case.resized(1, 1..=3, 1, 2), case.input(1));
        let len = case.spec.scheme.row().curve.unwrap().key_len();
        // All ones, and the identity of G2 with a stray bit.
        for (first, rest) in [(0xff, 0xff), (0xc1, 0)] {
            let dealer = twin(&case.dealer, |body| {
                body.keys[0].verification[len..2 * len].fill(rest);
                body.keys[0].verification[len] = first;
            });
            let error = case.under(&dealer).start(&Source::Committee, &[], &input).err().unwrap();
            assert!(error.to_string().contains("verification key"));
        }
    }
}

#[test]
fn a_committee_may_lack_as_many_members_as_may_be_faulty() {
    let dealer = small_dealer();
    let with = |left_out: [u16; 2]| {
        amend(&dealer, |body| (body.faults, body.left_out) = (2, left_out.map(id).into()))
    };
    let committee = with([6, 7]).unwrap();
    assert_eq!(committee.operator(id(6)), None);
    assert_eq!(committee.operator(id(2)), Some(committee.body().members[1].operator));
    assert_refused(with([7, 6]), "rising order");
}

#[test]
fn public_keys_are_equal_across_epochs_and_differ_between_committees() {
    let key =
        |dealer: &Dealer| dealer.committee().key::<quorate::Coin>("standard-coin").unwrap().public().clone();
    let later = next_epoch(&DEALER);
    assert_eq!(later.committee().previous(), Some(DEALER.committee().fingerprint()));
    assert_eq!(key(&later), key(&DEALER));
    assert_ne!(&key(&DEALER), small_dealer().committee().key("a").unwrap().public());
}

#[test]
fn a_committee_must_state_the_version_that_its_fields_are_of() {
    let committee = small_dealer().committee().clone();
    let mut file: Value = serde_json::from_str(&committee.to_json()).unwrap();
    file["version"] = json!(if file["version"] == 1 { 2 } else { 1 });
    assert_refused(Committee::from_json(file.to_string().as_bytes()), "version 2 has the field `terms`");

    let mut body = committee.body().to_bytes();
    body[0] = 200;
    assert!(matches!(
        Body::read(&mut Reader::new("committee", &body)),
        Err(Error::Version { found: 200, .. })
    ));
}
