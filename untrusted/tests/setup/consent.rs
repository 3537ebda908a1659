//! What an old operator must agree to before a handover, and what nobody can.

use quorate::setup::{
    self, Change, Consent, Draft, HandoverError, Policy, Reviewer, Roster, RosterMember, SetupError,
    TcbStatus,
};
use quorate::{Approvals, Committee, EnclaveKind, Forensics, Member, Scheme};
use quorate_common::internal::committee::Body;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::setup::Plan;

use crate::epochs::{consenting, first_epoch, hand_over, next_draft, session, unedited};
use crate::{id, identity, key, open, result, seed};

#[test]
fn a_lower_quorum_a_drop_and_a_rotation_each_need_consent() {
    let coin = |name, quorum| key(name, Scheme::CommonCoin, quorum);
    let old = first_epoch(&[coin("dropped", 2), coin("lowered", 3), coin("rotated", 2)]);
    let keys = [coin("added", 2), coin("lowered", 2), coin("rotated", 2)];
    let mut draft = next_draft(&old, &[1, 2, 5], &[3], 1, &keys);
    draft.rotate = vec!["rotated".into()];
    let roster = Roster::new(draft.clone()).unwrap();

    let changes = setup::changes(old[0].committee(), &roster).unwrap();
    let lines: Vec<_> = changes
        .iter()
        .filter(|change| !matches!(change, Change::Policy { .. } | Change::Image(_)))
        .map(Change::to_string)
        .collect();
    let operator: String = identity(5).public_key().iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(
        lines,
        [
            "n goes from 4 to 3",
            "member 3 helps, and then leaves",
            "old member 4 is removed, and takes no part, which uses up one of the old t faults",
            &format!("member 5 joins, with operator key {operator}"),
            "key added is added: common-coin, quorum 2",
            "key lowered is carried over; its quorum falls from 3 to 2",
            "key rotated is rotated, so its public key changes: common-coin, quorum 2",
            "key dropped (common-coin) is dropped",
        ]
    );
    for (consent, name) in [
        (consenting([false, true, true]), "key lowered"),
        (consenting([true, false, true]), "key dropped"),
        (consenting([true, true, false]), "key rotated"),
    ] {
        // An old operator signs the authorization even if it leaves, or has lost its machine.
        for (held, member) in [(&old[..], 1), (&old[..], 3), (&old[1..], 1)] {
            let refused = session(held, &roster, member, consent).unwrap_err();
            assert!(
                matches!(&refused, SetupError::NeedsConsent(change) if change.to_string().starts_with(name))
            );
        }
    }
    session(&old, &roster, 5, Consent::default()).unwrap();

    let new = open(&hand_over(&old, draft, consenting([true; 3])));
    assert!(new[0].committee().keys().eq(&keys) && result(&new, &keys[0], &[]).is_some());
    assert_eq!(result(&new[1..], &keys[1], &[]).unwrap(), result(&old, &keys[1], &[]).unwrap());
    assert_ne!(result(&new, &keys[2], &[]).unwrap(), result(&old, &keys[2], &[]).unwrap());
}

/// The changes that need consent, as the operator reads them.
fn harmful(old: &Committee, draft: Draft, reviewer: &Reviewer) -> Vec<String> {
    let changes = setup::review(old, &Roster::new(draft).unwrap(), reviewer).unwrap();
    changes.iter().filter(|change| !Consent::default().covers(change)).map(Change::to_string).collect()
}

#[track_caller]
fn assert_needs(old: &[Member], draft: Draft, agree: fn(&mut Consent), words: &str) {
    let (roster, mut consent) = (Roster::new(draft).unwrap(), Consent::default());
    let refused = session(old, &roster, 1, consent).unwrap_err();
    assert!(
        matches!(&refused, SetupError::NeedsConsent(change) if change.to_string().contains(words)),
        "{refused}"
    );
    agree(&mut consent);
    session(old, &roster, 1, consent).unwrap();
}

#[test]
fn more_than_t_newcomers_and_weaker_checks_each_need_consent() {
    let keys = [key("coin", Scheme::CommonCoin, 2), key("votes", Scheme::SplitSignature, 2)];
    let old = first_epoch(&keys);
    let takeover = next_draft(&old, &[1, 2, 5, 6], &[3], 1, &keys);
    assert_needs(
        &old,
        takeover,
        |consent| consent.takeover = true,
        "2 of the members or units of weight are new",
    );

    let weakenings: [fn(&mut Draft); 2] = [
        |draft| draft.keys[0].approvals = Approvals::Mac,
        |draft| draft.keys[1].forensics = Forensics::Combinatorial,
    ];
    for weaken in weakenings {
        let mut draft = unedited(old[0].committee());
        weaken(&mut draft);
        assert_needs(&old, draft, |consent| consent.weaker_checks = true, "less strictly");
    }
}

/// A committee as SGX hardware would have made it, with member 1 pinned and one advisory accepted.
fn on_hardware(old: &Committee) -> Committee {
    let mut body = old.body().clone();
    body.enclave = EnclaveKind::Dcap;
    let terms = body.terms.as_mut().unwrap();
    terms.ppids = vec![(id(1), [1; 16])];
    (terms.tcb_statuses, terms.advisories) =
        (vec![TcbStatus::SwHardeningNeeded], vec!["INTEL-SA-00615".into()]);
    let statement = Body::endorsement(&body.fingerprint());
    let sign = |member: u16| (id(member), SigningKey::from_seed(&seed(member)).sign(&statement));
    Committee::from_json(Committee::new(body, [1, 2, 3, 4].map(sign).into()).unwrap().to_json().as_bytes())
        .unwrap()
}

fn dcap(images: &[u8], statuses: &[TcbStatus], advisories: &[&str]) -> Policy {
    Policy::dcap(images.iter().map(|&image| [image; 32]).collect(), statuses.into(), b"[]".into())
        .with_advisories(advisories.iter().map(|&id| id.into()).collect())
}

#[test]
fn a_foreign_image_a_new_status_a_new_advisory_and_a_lost_pin_each_need_consent() {
    use TcbStatus::*;
    let old = on_hardware(first_epoch(&[key("coin", Scheme::CommonCoin, 2)])[0].committee());
    let mut reviewer = Reviewer::default();
    reviewer.images.push([1; 32]);
    let under = |policy| {
        let mut draft = unedited(&old);
        draft.policy = policy;
        draft
    };
    let as_before = under(dcap(&[1], &[UpToDate, SwHardeningNeeded], &["intel-sa-00615"]));
    assert_eq!(harmful(&old, as_before.clone(), &reviewer), [""; 0]);

    let mut unpinned = as_before;
    unpinned.members[0].ppid = None;
    for (draft, words) in [
        (under(dcap(&[1, 2], &[UpToDate], &[])), "image 0202"),
        (under(dcap(&[1], &[OutOfDate], &[])), "OutOfDate"),
        (under(dcap(&[1], &[UpToDate], &["INTEL-SA-00828"])), "INTEL-SA-00828"),
        (unpinned, "no longer pinned"),
    ] {
        let lines = harmful(&old, draft, &reviewer);
        assert!(matches!(&lines[..], [line] if line.contains(words)), "{lines:?}");
    }
}

#[test]
fn a_policy_that_accepts_any_image_needs_consent() {
    let old = first_epoch(&[key("coin", Scheme::StandardCoin, 2)]);
    let mut draft = unedited(old[0].committee());
    draft.policy = Policy::simulation(Vec::new());
    assert_eq!(
        harmful(old[0].committee(), draft, &Reviewer::default()),
        ["any image at all may receive the keys"]
    );
}

#[test]
fn a_common_key_enters_hardware_or_passes_a_conviction_only_rotated_or_marked() {
    let old = first_epoch(&[key("coin", Scheme::CommonCoin, 2), key("votes", Scheme::SplitSignature, 2)]);
    let old = old[0].committee();
    let (mut into_hardware, mut witness) = (unedited(old), Reviewer::default());
    into_hardware.policy = dcap(&[1], &[TcbStatus::UpToDate], &[]);
    witness.convicted.push(id(4));
    for (draft, reviewer) in [(into_hardware, Reviewer::default()), (unedited(old), witness)] {
        let review = |change: fn(&mut Draft)| {
            let mut draft = draft.clone();
            change(&mut draft);
            setup::review(old, &Roster::new(draft).unwrap(), &reviewer)
        };
        let refused = review(|_| ()).unwrap_err();
        assert!(
            matches!(&refused, SetupError::Handover(HandoverError::Exposed { key, .. }) if key == "coin")
        );
        review(|draft| draft.rotate.push("coin".into())).unwrap();
        let marked = review(|draft| draft.exposed.push("coin".into())).unwrap();
        assert!(marked.iter().any(|change| matches!(change, Change::Exposed(_))));
    }
}

#[test]
fn an_exposed_mark_needs_consent_and_stays_until_the_key_is_rotated() {
    let first = first_epoch(&[key("coin", Scheme::CommonCoin, 2), key("other", Scheme::CommonCoin, 2)]);
    let mut marking = unedited(first[0].committee());
    marking.exposed.push("coin".into());
    assert_needs(&first, marking.clone(), |consent| consent.exposed_keys = true, "exposed");
    let mut consent = Consent::default();
    consent.exposed_keys = true;
    let second = open(&hand_over(&first, marking, consent));

    let third = open(&hand_over(&second, unedited(second[0].committee()), Consent::default()));
    let stored = Committee::from_json(third[0].committee().to_json().as_bytes()).unwrap();
    assert!(stored.is_exposed("coin") && !stored.is_exposed("other"));

    let mut rotating = unedited(&stored);
    rotating.rotate.push("coin".into());
    assert!(!hand_over(&third, rotating, consenting([false, false, true])).committee.is_exposed("coin"));
}

/// An enclave makes its plan without the host's review.
#[test]
fn no_plan_takes_keys_out_of_hardware_or_an_unmarked_common_key_into_it() {
    let outside = first_epoch(&[key("coin", Scheme::CommonCoin, 2)])[0].committee().clone();
    let refusal = |old: &Committee, policy| {
        let mut draft = unedited(old);
        (draft.policy, draft.members[0].ppid) = (policy, None);
        Plan::new(Roster::new(draft).unwrap(), Some(old.body().clone())).err()
    };
    assert_eq!(
        refusal(&on_hardware(&outside), Policy::Software),
        Some(HandoverError::WeakerPolicy { old: EnclaveKind::Dcap, new: EnclaveKind::Software })
    );
    let unmarked = refusal(&outside, dcap(&[1], &[TcbStatus::UpToDate], &[]));
    assert!(matches!(unmarked, Some(HandoverError::Exposed { key, .. }) if key == "coin"));
}

#[test]
fn a_stranger_under_an_old_id_is_a_newcomer() {
    let old = first_epoch(&[key("coin", Scheme::StandardCoin, 2)]);
    let mut draft = unedited(old[0].committee());
    draft.members[3].operator = identity(8).public_key();
    draft.members.push(RosterMember::new(id(5), identity(5).public_key()));
    let changes = setup::changes(old[0].committee(), &Roster::new(draft).unwrap()).unwrap();
    assert!(changes.iter().any(|change| matches!(change, Change::Takeover { joining: 2, faults: 1, .. })));
}

#[test]
fn a_review_shows_a_new_name_and_takes_a_pinned_member_who_leaves_for_no_lost_pin() {
    let old = on_hardware(first_epoch(&[key("coin", Scheme::StandardCoin, 2)])[0].committee());
    let mut draft = unedited(&old);
    (draft.name, draft.policy) = ("another".into(), dcap(&[1], &[TcbStatus::UpToDate], &[]));
    draft.leaving.push(draft.members.remove(0).id);
    let changes = setup::changes(&old, &Roster::new(draft).unwrap()).unwrap();
    assert!(matches!(&changes[0], Change::Name(name) if name == "another"));
    assert!(!changes.iter().any(|change| matches!(change, Change::Unpinned(_))));
}
