//! A signer whose enclave is broken, so that it can put anything into its encrypted letters.

use quorate_common::internal::math::group::{Group, Secp256k1, Weierstrass};
use quorate_trusted::testing::trial::Trial;

use super::*;

/// Why the run ends, once `change` has altered the last signer's letters of one round.
fn cause(protocol: Protocol, quorum: u16, round: usize, change: impl Fn(&mut Vec<u8>, MemberId)) -> String {
    let mut key = spec(SECP256K1, quorum);
    key.protocol = Some(protocol);
    let primes = [1, 2].map(primes::of);
    let trial = Trial { spec: &key, primes: &[&primes[0], &primes[1]] };
    let ended = trial.run(|number, to, letter| {
        if number == round {
            change(letter, to)
        }
    });
    ended.map_or_else(|refusal| refusal.detail, |()| "it is done".into())
}

#[test]
fn in_djnpo_each_wrong_value_that_could_leak_the_key_ends_the_run() {
    let cause = |round, change: &dyn Fn(&mut Vec<u8>, MemberId)| cause(Protocol::Djnpo, 3, round, change);
    assert_eq!(cause(1, &|_, _| ()), "it is done");
    // One member gets a wrong share of `k`, of `a` or of `b`.
    let wrong_share = |which: usize| cause(1, &|letter, to| letter[32 * which] ^= u8::from(to.get() == 4));
    assert!(wrong_share(0).contains("no polynomial") && wrong_share(1).contains("no polynomial"));
    assert!(wrong_share(2).contains("masked nonce"));

    let move_point = |letter: &mut Vec<u8>, _| {
        let point = letter.first_chunk_mut().unwrap();
        *point = (Secp256k1::from_coordinates(point).unwrap() + Secp256k1::generator()).coordinates();
    };
    assert!(cause(2, &move_point).contains("no polynomial"));
    assert!(cause(2, &|letter, _| letter[64] ^= 1).contains("masked nonce"));
    assert!(cause(3, &move_point).contains("no polynomial"));
    for round in 1..=3 {
        assert!(cause(round, &|letter, _| letter.fill(0xff)).contains("member 5's letter does not hold"));
    }
}

#[test]
fn in_dkls_a_wrong_seed_a_false_sender_and_a_wrong_last_share_each_end_the_run() {
    let flip = |round, byte: usize| cause(Protocol::Dkls, 2, round, |letter, _| letter[byte] ^= 1);
    assert!(flip(1, 0).contains("member 2's seed or base transfers"));
    assert!(flip(3, 0).contains("member 2's letter names another sender"));
    assert!(flip(5, 20).contains("a check of DKLs23 has failed"));
    assert!(cause(Protocol::Dkls, 2, 1, |letter, _| letter.push(0)).contains("not this round's message"));
}

#[test]
fn in_cggmp_a_modulus_that_is_too_long_or_negative_is_not_read() {
    for (field, digits) in [("N", "f"), ("hat_N", "-")] {
        let start = format!(r#""{field}":{{"radix":16,"value":""#);
        let cause = cause(Protocol::Cggmp, 2, 4, |letter, _| {
            *letter = str::from_utf8(letter).unwrap().replacen(&start, &format!("{start}{digits}"), 1).into();
        });
        assert!(cause.contains("member 2's letter is not this round's message"), "{cause}");
    }
}

#[test]
fn in_djnpo_the_sharings_of_zero_are_masks_and_not_zero_themselves() {
    let shares = std::cell::RefCell::new(std::collections::BTreeSet::new());
    cause(Protocol::Djnpo, 3, 1, |letter, _| shares.borrow_mut().extend(letter.as_chunks::<32>().0.to_vec()));
    assert_eq!(shares.borrow().len(), 4 * 5, "each of four others gets five shares, all different");
}
