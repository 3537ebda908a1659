//! Moving a committee from one build of the enclave to another.

use std::time::{Duration, SystemTime};

use super::{backend, specs, variant};
use crate::setup::{self, Consent, Draft, Local, Policy, Previous, Roster, Session, SetupError};
use crate::{Backend, Coin, Member, Progress, Scheme, Toss};

const COINS: [Scheme; 3] = [Scheme::SplitCoin, Scheme::SplitCoinBls, Scheme::CommonCoin];

fn hand_over(old: &Local, from: &Backend, to: &Backend, policy: Policy) -> Result<Local, SetupError> {
    let (start, round) = (SystemTime::now().try_into()?, Duration::from_secs(1));
    let roster = Roster::new(Draft::handover(&old.committee, start, round, policy))?;
    // With consent, only the roster and the enclaves stand between the keys and another image.
    let consent = Consent { images: true, ..Consent::default() };
    let sessions = old.members.iter().zip(old.open(from)?).map(|(member, keys)| {
        Session::handover(&roster, &member.identity, to, Previous::Member(keys), consent)
    });
    setup::run_local(sessions.collect::<Result<_, _>>()?)
}

/// One toss of each coin, which depends on the whole of its key.
fn coins(local: &Local, backend: &Backend) -> [[u8; 32]; 3] {
    let open =
        |at: usize| Member::from_sealed(local.committee.clone(), &local.members[at].sealed, backend).unwrap();
    let members = [open(0), open(2)];
    COINS.map(|scheme| {
        let request =
            |at: usize| members[at].key::<Coin>(scheme.name()).unwrap().request(Toss::new(b"", 1)).unwrap();
        let mut collector = request(0).collector();
        collector.insert(request(0).share().unwrap()).unwrap();
        match collector.add(request(1).share().unwrap()).unwrap() {
            Progress::Done(done) => *done.output.as_bytes(),
            _ => panic!("two shares are a quorum"),
        }
    })
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn keys_move_to_another_build_only_if_the_roster_names_it() {
    let (first, second) = (backend(), Backend::sgx(variant("other.so")).unwrap());
    let old = setup::local(3, 1, &specs(&COINS, 2), &first).unwrap();

    let new = hand_over(&old, &first, &second, second.policy().unwrap()).unwrap();
    assert_eq!(coins(&new, &second), coins(&old, &first));
    let error = Member::from_sealed(new.committee.clone(), &new.members[0].sealed, &first).unwrap_err();
    assert!(error.to_string().contains("another build"));

    let error = hand_over(&old, &first, &second, first.policy().unwrap()).unwrap_err();
    assert!(error.to_string().contains("measurement"), "{error}");
    let error = hand_over(&old, &first, &Backend::software(), Policy::Software).unwrap_err();
    assert!(error.to_string().contains("software"), "{error}");
}
