//! What the adapter refuses to be configured with.

use commonware_codec::Encode;
use commonware_consensus::simplex::types::Subject;
use commonware_consensus::types::Round;
use commonware_cryptography::certificate::Scheme as _;
use quorate::Scheme::{SplitCoinBls, SplitSignature, StandardCoin};
use quorate::testing::Dealer;
use quorate::{KeySpec, Quorum};
use quorate_commonware::{Config, Error, width};

use crate::keys::*;
use crate::simulation::{Digest, NAMESPACE, peer, spec, validators};

#[test]
fn a_key_with_another_quorum_is_refused() {
    // Seven members that tolerate one fault may have any quorum from 2 to 6. The engine's is 5.
    for quorum in [4, 5, 6] {
        let odd = |name, scheme| KeySpec::new(name, scheme, Quorum::new(quorum).unwrap());
        let keys = [
            spec("votes", SplitSignature, 7),
            odd("odd-votes", SplitSignature),
            odd("odd-coin", SplitCoinBls),
        ];
        let member = Dealer::new(1, 1..=7, 1, &keys).unwrap().member(id(1)).unwrap();
        let config = |name| Config::new(NAMESPACE, member.key(name).unwrap());
        let odd_coin = config("votes").coin(member.key("odd-coin").unwrap());
        for (key, config) in [("odd-votes", config("odd-votes")), ("odd-coin", odd_coin)] {
            let refusal = Error::Quorum { key: key.into(), found: quorum, needed: 5, members: 7 };
            assert_eq!(
                Scheme::new(config, validators(member.committee())).err(),
                (quorum != 5).then_some(refusal)
            );
        }
    }
}

#[test]
fn a_weighted_committee_is_refused_though_its_quorum_is_the_engines() {
    let weights = [(1, 2), (2, 2), (3, 1), (4, 1), (5, 1)];
    let dealer = Dealer::weighted(1, weights, 2, &[spec("votes", SplitSignature, 7)]).unwrap();
    let (validator, observer) = (dealer.member(id(1)).unwrap().key("votes"), dealer.committee().key("votes"));
    for votes in [validator, observer] {
        let scheme = Scheme::new(Config::new(NAMESPACE, votes.unwrap()), validators(dealer.committee()));
        assert_eq!(scheme.err(), Some(Error::Weighted));
    }
}

#[test]
fn a_configuration_that_cannot_work_is_refused() {
    let keys =
        [spec("votes", SplitSignature, 4), spec("leaders", SplitCoinBls, 4), spec("plain", StandardCoin, 4)];
    let dealer = Dealer::new(1, 1..=4, 1, &keys).unwrap();
    let [member, other] = [1, 2].map(|member| dealer.member(id(member)).unwrap());
    let (config, all) =
        (Config::new(NAMESPACE, member.key("votes").unwrap()), validators(dealer.committee()));
    let refusal = |config| Scheme::new(config, all.clone()).unwrap_err();

    assert_eq!(refusal(config.clone().coin(member.key("plain").unwrap())), Error::CoinScheme(StandardCoin));
    assert_eq!(refusal(config.clone().coin(other.key("leaders").unwrap())), Error::MixedKeys);
    assert_eq!(refusal(Config::new(&[0; 513], member.key("votes").unwrap())), Error::Namespace(513));
    assert_eq!(Scheme::new(config.clone(), all.clone()).unwrap().elector().unwrap_err(), Error::NoCoin);

    for (last, named) in [(None, 4), (Some((3, 4)), 3), (Some((5, 4)), 5), (Some((4, 3)), 4)] {
        let list = all[..3].iter().cloned().chain(last.map(|(member, key)| (id(member), peer(key))));
        let error = Scheme::new(config.clone(), list).unwrap_err();
        assert!(matches!(error, Error::Validators { member, .. } if member == id(named)), "{error}");
    }
}

#[test]
fn each_width_is_exactly_what_its_keys_need() {
    let widths = [
        (STANDARD, width::STANDARD),
        (SPLIT, width::SPLIT),
        (COMMON, width::COMMON),
        (MAC, width::MAC),
        (STANDARD_WITH_COIN, 2 * width::STANDARD),
        (SPLIT_WITH_COIN, width::ANY),
    ];
    for (keys, needed) in widths {
        let member = keys.deal(4).member(id(1)).unwrap();
        let config = Config::new(NAMESPACE, member.key("votes").unwrap());
        let config = member.key("leaders").into_iter().fold(config, Config::coin);
        match quorate_commonware::Scheme::<_, { width::MAC }>::new(config, validators(member.committee())) {
            Ok(narrow) => {
                let vote = narrow.sign::<Digest>(Subject::Nullify { round: Round::zero() }).unwrap();
                assert_eq!(vote.signature.encode().len(), needed);
            }
            Err(error) => assert_eq!(error, Error::Width { needed, found: width::MAC }),
        }
    }
}
