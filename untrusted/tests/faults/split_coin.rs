//! A split coin has proofs unless its key asks for none, in so many words.

use quorate::testing::Dealer;
use quorate::{Approvals, Committee, Error, Forensics, KeySpec, Quorum, Scheme};
use quorate_common::internal::base::wire::{Reader, Writer};

use crate::rig::*;

fn spec(scheme: Scheme, forensics: Forensics) -> KeySpec {
    let mut spec = KeySpec::new("k", scheme, Quorum::new(2).unwrap());
    spec.forensics = forensics;
    spec
}

fn encode(spec: &KeySpec) -> Vec<u8> {
    let mut out = Writer::default();
    spec.write(&mut out);
    out.finish()
}

#[test]
fn by_default_a_broken_enclave_changes_no_coin_and_is_convicted() {
    let default = KeySpec::new("split-coin", Scheme::SplitCoin, Quorum::new(3).unwrap());
    assert_eq!(default.forensics, Forensics::Proved);
    for case in cases(|case| case.spec == default) {
        let (input, broken) = (case.input(1), case.dealer.broken_member(case.id(1)).unwrap());
        let mut shares = case.shares(&input);
        assert_eq!(shares[0].body().len(), 32 * input.len() + 96 + 64);
        shares[1] = case.start(&Source::Member(&broken), &[], &input).unwrap().share().unwrap();
        let done = case.collect(&input, &shares).done();
        assert_eq!((done.blamed(case.committee()), done.outputs), (vec![case.id(1)], case.truth(&input)));
    }
}

#[test]
fn proofs_do_not_change_the_coin() {
    let coins = [Forensics::Proved, Forensics::None].map(|forensics| {
        let dealer = Dealer::new(1, 1..=3, 1, &[spec(Scheme::SplitCoin, forensics)]).unwrap();
        let case = Case::all(&dealer).next().unwrap();
        case.truth(&case.input(1))
    });
    assert_eq!(coins[0], coins[1]);
}

#[test]
fn each_scheme_takes_only_its_own_forensics_even_after_a_round_trip() {
    for &scheme in Scheme::ALL.iter().filter(|scheme| !scheme.is_interactive()) {
        let allowed: &[Forensics] = match scheme {
            Scheme::SplitCoin => &[Forensics::Proved, Forensics::None],
            _ if scheme.has_forensics() => &[Forensics::Direct, Forensics::Combinatorial],
            _ => &[Forensics::Direct],
        };
        for &forensics in Forensics::ALL {
            let spec = spec(scheme, forensics);
            assert_eq!(spec.check(3, 1).is_ok(), allowed.contains(&forensics), "{scheme}, {forensics}");
            assert_eq!(KeySpec::read(&mut Reader::new("key", &encode(&spec))), Ok(spec));
        }
    }
    let error = Dealer::new(1, 1..=3, 1, &[spec(Scheme::SplitCoin, Forensics::Direct)]).unwrap_err();
    assert!(matches!(error, Error::Unsupported { .. }) && error.to_string().contains("`proved`, or `none`"));
}

#[test]
fn a_coin_without_proofs_keeps_the_code_that_the_first_release_gave_it() {
    for (forensics, code) in [(Forensics::None, 1), (Forensics::Proved, 3)] {
        let spec = spec(Scheme::SplitCoin, forensics);
        assert_eq!(encode(&spec), [0, 0, 0, 1, b'k', 8, 0, 2, 1, code, 0]);
        let json = Dealer::new(1, 1..=3, 1, std::slice::from_ref(&spec)).unwrap().committee().to_json();
        assert_eq!(Committee::from_json(json.as_bytes()).unwrap().keys().next(), Some(&spec));
    }
}

#[test]
fn a_setting_is_weaker_only_if_it_loses_a_protection() {
    use Forensics::{Combinatorial, Direct, None, Proved};
    for (weak, strong) in [(None, Proved), (Combinatorial, Direct)] {
        assert!(weak.is_weaker_than(strong) && !strong.is_weaker_than(weak) && !weak.is_weaker_than(weak));
    }
    for (scheme, weak, strong) in [
        (Scheme::CommonCoin, Approvals::Mac, Approvals::Signed),
        (Scheme::CommonSignatureMlDsa44Secp256k1, Approvals::Signed, Approvals::Mac),
    ] {
        assert!(weak.is_weaker_than(strong, scheme) && !strong.is_weaker_than(weak, scheme));
        assert!(!strong.is_weaker_than(strong, scheme));
    }
}
