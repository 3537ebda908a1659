//! What a committee records of its roster, which the next handover is compared with.

use quorate::Scheme;
use quorate_common::internal::committee::{Body, KeyRecord, Terms};

use crate::rig::*;

/// Five seats, a sixth member who is left out, and every term in use.
fn with_terms() -> Body {
    let terms = Terms {
        absent: 1,
        left_out_operators: vec![[6; 32]],
        exposed: vec!["b".into()],
        ppids: vec![(id(1), [1; 16]), (id(6), [6; 16])],
        tcb_statuses: Vec::new(),
        advisories: vec!["INTEL-SA-00615".into(), "A".repeat(64)],
        chain: Some("c".repeat(64)),
        weights: Vec::new(),
    };
    Body { left_out: vec![id(6)], terms: Some(terms), ..small_dealer().committee().body().clone() }
}

#[test]
fn a_committee_with_unsound_terms_is_refused_with_the_cause() {
    let sound = with_terms();
    sound.check().unwrap();
    let refused = |words: &str, change: &dyn Fn(&mut Terms)| {
        let mut body = sound.clone();
        change(body.terms.as_mut().unwrap());
        let error = body.check().unwrap_err().to_string();
        assert!(error.contains(words), "{error:?} does not say {words:?}");
    };
    refused("two committees", &|terms| terms.absent = 2);
    refused("than may be absent", &|terms| terms.absent = 0);
    refused("one operator key", &|terms| terms.left_out_operators.clear());
    refused("one operator key", &|terms| terms.left_out_operators.push([7; 32]));
    for name in ["a", "b", "c"] {
        refused("exposed keys", &|terms| terms.exposed.push(name.into()));
    }
    refused("exposed keys", &|terms| terms.exposed = vec!["a".into()]);
    refused("PPIDs", &|terms| terms.ppids.reverse());
    for member in [1, 7] {
        refused("PPIDs", &|terms| terms.ppids[1].0 = id(member));
    }
    for advisory in ["", "intel-sa-00615", "INTEL SA", "INTEL\u{1b}", &"A".repeat(65)] {
        refused("advisory", &|terms| terms.advisories.push(advisory.into()));
    }
    refused("chain's name", &|terms| terms.chain = Some("c".repeat(65)));
}

#[test]
fn only_the_key_that_is_marked_counts_as_exposed() {
    let body = with_terms();
    assert_eq!(["a", "b"].map(|key| body.is_exposed(key)), [false, true]);
}

#[test]
fn a_key_continues_only_one_of_its_own_name_scheme_and_secret() {
    let keys = with_terms().keys;
    let continues = |old: &KeyRecord, change: fn(&mut KeyRecord)| {
        let mut new = old.clone();
        change(&mut new);
        new.continues(old)
    };
    for old in &keys {
        assert!(continues(old, |_| ()));
        assert!(!continues(old, |new| new.spec.name = "c".into()));
        assert!(!continues(old, |new| new.spec.scheme = Scheme::SplitCoin));
        assert!(!continues(old, |new| new.public.push(0)));
    }
    assert!(continues(&keys[0], |new| new.verification[0] ^= 1), "a handover changes every share");
    assert!(!continues(&keys[1], |new| new.verification[0] ^= 1), "this coin has another seed");
}
