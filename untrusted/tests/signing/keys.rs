//! Making interactive keys, and handing them over.

use std::time::{Duration, SystemTime};

use quorate::setup::{self, Consent, Draft, Identity, Local, Previous, Roster, RosterMember, Session};
use quorate::signing::{Action, Outcome};
use quorate::testing::run_job;
use quorate::{Committee, PublicKey};

use super::planted::with_key;
use super::*;

fn identity(member: u16) -> Identity {
    Identity::from_seed(&[member as u8; 32])
}

fn draft(members: &[u16], keys: &[KeySpec]) -> Draft {
    let now = SystemTime::now().try_into().unwrap();
    let mut draft = Draft::new("test", 1, now, Duration::from_secs(1), backend().policy().unwrap());
    draft.members = members.iter().map(|&it| RosterMember::new(id(it), identity(it).public_key())).collect();
    draft.keys = keys.into();
    draft
}

fn addresses(committee: &Committee) -> [PublicKey<Sign>; 4] {
    ALL.map(|scheme| {
        let text = if scheme == ED25519 { "m" } else { "m/0/7" };
        committee.key::<Sign>(scheme.name()).unwrap().derive(&path(text)).unwrap()
    })
}

/// Member 3 leaves, members 5 and 9 join, and the quorum rises.
fn hand_over(old: &Local, rotate: &[Scheme]) -> Local {
    let mut draft = draft(&[1, 2, 4, 5, 9], &ALL.map(|scheme| spec(scheme, 3)));
    (draft.previous, draft.leaving) = (Some(old.committee.fingerprint()), vec![id(3)]);
    draft.rotate = rotate.iter().map(Scheme::to_string).collect();
    let (roster, members) = (Roster::new(draft).unwrap(), old.open(&backend()).unwrap());
    let mut consent = Consent::default();
    (consent.takeover, consent.rotate_keys) = (true, true);
    let sessions = [1, 2, 3, 4, 5, 9].map(|member| {
        let own = members.iter().find(|it| it.id() == id(member)).cloned();
        let previous = own.map_or_else(|| Previous::Committee(old.committee.clone()), Previous::Member);
        Session::handover(&roster, &identity(member), &backend(), previous, consent).unwrap()
    });
    setup::run_local(sessions.into()).unwrap()
}

#[test]
fn a_handover_refreshes_the_shares_and_keeps_every_address_unless_the_key_is_rotated() {
    let roster = Roster::new(draft(&[1, 2, 3, 4], &ALL.map(|scheme| spec(scheme, 2)))).unwrap();
    let sessions = [1, 2, 3, 4].map(|member| Session::setup(&roster, &identity(member), &backend()).unwrap());
    let old = setup::run_local(sessions.into()).unwrap();
    let new = hand_over(&old, &[P256]);
    let committee = Committee::from_json(new.committee.to_json().as_bytes()).unwrap();
    let (before, after) = (addresses(&old.committee), addresses(&committee));
    assert!(before[..3] == after[..3] && before[3] != after[3]);
    for (was, is) in old.committee.body().keys.iter().zip(&committee.body().keys) {
        assert_ne!(was.verification_key(0), is.verification_key(0));
        assert_eq!(was.extended.first_chunk::<32>() == is.extended.first_chunk(), is.spec.scheme != P256);
    }

    let (stayers, mut members) = (old.open(&backend()).unwrap(), new.open(&backend()).unwrap());
    members.reverse();
    for (scheme, address) in ALL.into_iter().zip(after) {
        let path = path(if scheme == ED25519 { "m" } else { "m/0/7" });
        let mut jobs: Vec<_> =
            jobs(&members, scheme).into_iter().map(|job| job.path(&path).unwrap()).collect();
        let Outcome::Signed(signature) = run_job(&jobs).unwrap().0 else { panic!("{scheme}") };
        address.verify(MESSAGE, signature.as_bytes()).unwrap();
        jobs[4] = job(&stayers[0], scheme).path(&path).unwrap();
        let mut stale = jobs.pop().unwrap().approve().unwrap();
        let Some(Action::Send { bytes, .. }) = jobs[0].coordinate().poll() else { panic!("{scheme}") };
        assert_says(stale.receive(id(2), &bytes), "for another committee");
    }
}

#[test]
fn a_roster_that_no_protocol_could_serve_names_the_remedy() {
    let refuse = |scheme, quorum, change: fn(&mut Draft), cause| {
        let mut draft = draft(&[1, 2, 3, 4], &[spec(scheme, quorum)]);
        change(&mut draft);
        assert_says(Roster::new(draft), cause);
    };
    refuse(ED25519, 1, |draft| draft.faults = 0, "at least 2");
    refuse(P256, 3, |_| (), "5 signers, and there are 4 members");
    refuse(P256, 2, |draft| draft.keys[0].protocol = None, "needs a protocol");
    refuse(BIP340, 2, |draft| draft.keys[0].protocol = Some(Protocol::Djnpo), "has no protocol to choose");
    refuse(BIP340, 2, |draft| draft.keys[0].digests = true, "cannot sign digests");
    refuse(ED25519, 3, |draft| (draft.members[0].weight, draft.faults) = (2, 2), "cannot have weights");
    assert_says(Dealer::weighted(1, [(1, 2), (2, 2), (3, 2)], 2, &[spec(ED25519, 3)]), "cannot have weights");
    assert_says(spec(P256, 129).check(300, 1), "limit is 255");
}

#[test]
fn a_committee_whose_extended_key_is_not_its_public_key_is_refused() {
    for scheme in [BIP340, SECP256K1] {
        let dealer = dealer(scheme, 3, 1, 2);
        with_key(&dealer, |key| key.extended[0] ^= 1).unwrap();
        let changes: [fn(&mut Vec<u8>); 4] = [|it| it[40] ^= 1, |it| it[32] = 4, Vec::clear, |it| it.push(0)];
        for change in changes {
            assert_says(with_key(&dealer, |key| change(&mut key.extended)), "extended key does not fit");
        }
    }
    assert_says(
        with_key(&dealer(ED25519, 3, 1, 2), |key| key.extended = vec![2; 65]),
        "extended key does not fit",
    );
}

#[test]
fn a_key_with_another_chain_code_does_not_continue_the_old_one() {
    let old = dealer(P256, 3, 1, 2).committee().body().keys[0].clone();
    let mut new = old.clone();
    assert!(new.continues(&old));
    new.extended[0] ^= 1;
    assert!(!new.continues(&old));
}

#[test]
fn a_path_from_numbers_has_at_most_32_steps() {
    KeyPath::new(&[0; 32]).unwrap();
    assert_says(KeyPath::new(&[0; 33]), "steps in a path");
}
