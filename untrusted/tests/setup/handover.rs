//! Changing a committee in one process.

use quorate::setup::{self, Change, Consent, Draft, HandoverError, Previous, Roster, Session, SetupError};
use quorate::{Approvals, Error, Fingerprint, Quorum, Rejection, Scheme};
use quorate_common::internal::math::group::{Group, Ristretto};
use quorate_common::internal::math::lagrange::Interpolator;
use quorate_common::internal::setup::Plan;

use crate::epochs::{consenting, first_epoch, hand_over, next_draft, session, unedited};
use crate::{backend, ciphertext, draft, every_scheme, id, identity, key, offer, open, result};

#[test]
fn every_scheme_keeps_its_key_and_no_share_crosses_the_epochs() {
    let old = first_epoch(&every_scheme(2));
    // Member 4 is gone, 3 leaves, 7 to 9 join, and `t` and every quorum rise.
    let draft = next_draft(&old, &[1, 2, 7, 8, 9], &[3], 2, &every_scheme(3));
    let changes = setup::changes(old[0].committee(), &Roster::new(draft.clone()).unwrap()).unwrap();
    assert_eq!(
        [&changes[0], &changes[1]].map(Change::to_string),
        ["n goes from 4 to 5", "t goes from 1 to 2"]
    );
    let new = open(&hand_over(&old, draft, consenting([false; 3])));
    let (before, after) = (old[0].committee(), new[0].committee());
    assert_eq!((after.epoch().get(), after.previous()), (2, Some(before.fingerprint())));
    assert_ne!(before.body().members[0].validity, after.body().members[0].validity);

    for (was, is) in before.body().keys.iter().zip(&after.body().keys) {
        let (spec, ciphertext) = (&is.spec, ciphertext(before, &is.spec.name));
        assert_eq!(was.public, is.public, "{}", spec.name);
        let expected = result(&old[2..], spec, &ciphertext);
        assert!(expected.is_some() && expected == result(&new[2..], spec, &ciphertext), "{}", spec.name);
        assert_eq!(result(&new[3..], spec, &ciphertext), None, "{}", spec.name);
        for (from, to) in [(&old[0], &new[1]), (&new[0], &old[1])] {
            let offered = offer(from, to, spec, &ciphertext);
            assert!(
                matches!(offered, Err(Error::Share { reason: Rejection::OtherEpoch { .. }, .. })),
                "{offered:?}"
            );
        }
    }
}

#[test]
fn old_and_new_key_shares_do_not_add_up_to_the_key() {
    let keys = [key("coin", Scheme::StandardCoin, 2)];
    let old = first_epoch(&keys);
    let new = hand_over(&old, next_draft(&old, &[1, 2, 3, 4], &[], 1, &keys), Consent::default());
    let (was, is) = (&old[0].committee().body().keys[0], &new.committee.body().keys[0]);
    let gives_the_key = |first: &[u8], second: &[u8]| {
        let points = [&first[..32], &second[32..64]].map(|bytes| Ristretto::from_bytes(bytes).unwrap());
        Interpolator::new(&[id(1), id(2)]).vartime_at_zero(&points).to_bytes()[..] == was.public
    };
    let (was, is) = (&was.verification, &is.verification);
    assert!(gives_the_key(was, was) && gives_the_key(is, is));
    assert!(!gives_the_key(was, is) && !gives_the_key(is, was));
}

#[test]
fn keys_pass_through_several_epochs_to_a_wholly_new_committee() {
    let mut keys = [key("coin", Scheme::CommonCoin, 2), key("votes", Scheme::SplitSignature, 2)];
    let first = first_epoch(&keys);
    let second = open(&hand_over(
        &first,
        next_draft(&first, &[5, 6, 7], &[1, 2, 4], 1, &keys),
        consenting([false; 3]),
    ));
    keys[0].approvals = Approvals::Mac;
    keys.iter_mut().for_each(|key| key.quorum = Quorum::new(1).unwrap());
    let mut weaker = consenting([true; 3]);
    weaker.weaker_checks = true;
    let third = open(&hand_over(&second, next_draft(&second, &[1], &[5, 7], 0, &keys), weaker));
    assert_eq!(third[0].committee().epoch().get(), 3);
    for spec in &keys {
        assert_eq!(result(&third, spec, &[]).unwrap(), result(&first, spec, &[]).unwrap());
    }
}

#[test]
fn an_unedited_handover_draft_changes_only_the_shares() {
    let keys = [key("coin", Scheme::CommonCoin, 2), key("votes", Scheme::SplitSignature, 3)];
    let old = first_epoch(&keys);
    let draft = unedited(old[0].committee());
    let mut reviewer = setup::Reviewer::default();
    reviewer.images.extend(backend().measurement());
    let changes = setup::review(old[0].committee(), &Roster::new(draft.clone()).unwrap(), &reviewer).unwrap();
    let carried = |change: &Change| matches!(change, Change::Carried { old, new, .. } if old == new);
    assert!(matches!(&changes[..], [Change::Policy { .. }, coin, votes] if carried(coin) && carried(votes)));

    let new = open(&hand_over(&old, draft, Consent::default()));
    assert_eq!(result(&new, &keys[1], &[]).unwrap(), result(&old, &keys[1], &[]).unwrap());
}

#[test]
fn a_failed_handover_can_be_tried_again() {
    let keys = [key("votes", Scheme::SplitSignature, 2)];
    let old = first_epoch(&keys);
    let roster = Roster::new(next_draft(&old, &[1, 2, 3, 5], &[], 1, &keys)).unwrap();
    let without_5 = (1..=3).map(|member| session(&old, &roster, member, Consent::default()).unwrap());
    assert!(matches!(setup::run_local(without_5.collect()), Err(SetupError::TooManyLeftOut { .. })));
    for _ in 0..2 {
        let new = open(&hand_over(&old, next_draft(&old, &[1, 2, 3, 5], &[], 1, &keys), Consent::default()));
        assert_eq!(result(&new, &keys[0], &[]).unwrap(), result(&old, &keys[0], &[]).unwrap());
    }
}

#[test]
fn a_roster_that_does_not_fit_the_old_committee_is_refused_with_the_cause() {
    let keys = [key("votes", Scheme::SplitSignature, 2), key("wallet", Scheme::CommonSignatureP256, 2)];
    let old = first_epoch(&keys);
    let refused = |change: &dyn Fn(&mut Draft)| {
        let mut draft = next_draft(&old, &[1, 2, 5], &[3], 1, &keys);
        change(&mut draft);
        match session(&old, &Roster::new(draft).unwrap(), 1, consenting([true; 3])) {
            Err(SetupError::Handover(error)) => error,
            other => panic!("{other:?}"),
        }
    };
    let too_few = HandoverError::TooFewOldMembers { have: 2, need: 3 };
    assert_eq!(refused(&|draft| draft.leaving.clear()), too_few);
    assert_eq!(
        refused(&|draft| draft.members[1].operator = identity(6).public_key()),
        too_few,
        "an id is no identity"
    );
    assert_eq!(refused(&|draft| draft.leaving.push(id(8))), HandoverError::NotAMember(id(8)));
    assert_eq!(
        refused(&|draft| draft.members[1].id = id(6)),
        HandoverError::OtherId { old: id(2), new: id(6) }
    );
    assert_eq!(refused(&|draft| draft.keys[1].digests = true), HandoverError::OtherInput("wallet".into()));
    let misspelt =
        |draft: &mut Draft| (draft.keys[0].name, draft.rotate) = ("vote".into(), vec!["vote".into()]);
    assert_eq!(refused(&misspelt), HandoverError::NothingToRotate("vote".into()));
    let renamed =
        |draft: &mut Draft| (draft.keys[1].name, draft.exposed) = ("purse".into(), vec!["purse".into()]);
    assert_eq!(refused(&renamed), HandoverError::NothingExposed("purse".into()));
    let (expected, found) = (Fingerprint::from_bytes([7; 32]), old[0].committee().fingerprint());
    assert_eq!(
        refused(&|draft| draft.previous = Some(expected)),
        HandoverError::OtherCommittee { expected, found }
    );
    assert!(matches!(
        refused(&|draft| draft.keys[0].scheme = Scheme::SplitCoinBls),
        HandoverError::OtherScheme { .. }
    ));

    let roster = Roster::new(next_draft(&old, &[1, 2, 5], &[3], 1, &keys)).unwrap();
    let borrowed = Session::handover(
        &roster,
        &identity(1),
        &backend(),
        Previous::Member(old[1].clone()),
        consenting([true; 3]),
    );
    assert_eq!(borrowed.unwrap_err(), SetupError::OtherMember(id(2)));
    assert_eq!(session(&old, &roster, 4, consenting([true; 3])).unwrap_err(), SetupError::NotInRoster);
}

#[test]
fn a_light_roster_is_refused_if_the_old_weights_make_its_resharings_too_large() {
    let keys = |count, quorum| {
        Vec::from_iter((0..count).map(|i| key(&format!("key{i}"), Scheme::StandardCoin, quorum)))
    };
    // A plan reads only the old weights, so the keys need not be shared at them.
    let mut old = first_epoch(&keys(9, 2))[0].committee().body().clone();
    (old.faults, old.terms.as_mut().unwrap().weights) = (333, vec![250; 4]);
    let refusal = |count, quorum| {
        let mut draft = draft(&[1, 2, 3, 4], 33, &keys(count, quorum));
        draft.members.iter_mut().for_each(|member| member.weight = 25);
        draft.previous = Some(old.fingerprint());
        Plan::new(Roster::new(draft).unwrap(), Some(old.clone())).err().map(|error| error.to_string())
    };
    assert_eq!(refusal(8, 34), None);
    assert!(refusal(9, 34).unwrap().contains("the heaviest member's resharing"));
    assert!(refusal(6, 67).unwrap().contains("402000 commitments"));
}
