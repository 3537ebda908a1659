//! Sealed states that must not open, or must not be used.

use quorate::testing::Dealer;
use quorate::{Backend, Committee, Error, Member, RefusalKind};
use quorate_common::internal::calls as call;

use crate::rig::*;

#[test]
fn sealed_keys_open_only_whole_and_with_their_own_committee() {
    let dealer = small_dealer();
    let sealed = dealer.sealed(id(1)).unwrap();
    let refused = |committee: &Committee, sealed: &[u8]| {
        let error = Member::from_sealed(committee.clone(), sealed, &Backend::software()).unwrap_err();
        assert!(matches!(&error, Error::Enclave(refusal) if refusal.kind == RefusalKind::Sealed), "{error}");
    };
    refused(next_epoch(&dealer).committee(), &sealed);
    refused(dealer.committee(), &sealed[1..]);
    refused(dealer.committee(), &reseal(&sealed, |state| state.push(0)));
    refused(dealer.committee(), &reseal(&sealed, |state| state[38] = 6));
}

#[test]
fn an_open_enclave_takes_no_other_keys() {
    let (dealer, later) = (small_dealer(), next_epoch(&small_dealer()));
    let open = |dealer: &Dealer, member| {
        let mut request = call::start(call::OPEN, 0);
        request.bytes(&dealer.sealed(id(member)).unwrap()).raw(&dealer.committee().to_bytes());
        request.finish()
    };
    let member = dealer.member(id(1)).unwrap();
    assert_eq!(refusal(&member, &open(&dealer, 2)), RefusalKind::State);
    assert_eq!(refusal(&member, &open(&later, 1)), RefusalKind::State);
    assert_eq!(member.call(&open(&dealer, 1)).unwrap(), [0, 0, 1]);
}

#[test]
fn an_enclave_does_not_use_a_secret_that_the_committee_does_not_vouch_for() {
    for case in cases(|case| !case.batch) {
        let case = case.resized(1, 1..=3, 1, 2);
        let request = case.share_call(&encode(false, &case.input(1)));
        let sealed =
            reseal(&case.dealer.sealed(id(1)).unwrap(), |state| *state.iter_mut().nth_back(31).unwrap() ^= 1);
        let member = Member::from_sealed(case.committee().clone(), &sealed, &Backend::software()).unwrap();
        assert_eq!(refusal(&member, &request), RefusalKind::Sealed);
        if !case.is_shared() {
            let other_key = twin(&case.dealer, |body| body.keys[0].public.push(0));
            assert_eq!(refusal(&other_key.member(id(1)).unwrap(), &request), RefusalKind::Sealed);
        }
    }
}
