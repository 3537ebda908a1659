//! The chain goes on under another committee, and under the same public keys.

use std::time::{Duration, SystemTime};

use commonware_consensus::simplex::types::{Nullify, Subject};
use commonware_consensus::types::{Epoch, Round, View};
use commonware_cryptography::certificate::{Attestation, Scheme as _};
use commonware_parallel::Sequential;
use commonware_utils::{Participant, test_rng};
use quorate::setup::{
    self, Consent, Draft, Identity, Local, Policy, Previous, Roster, RosterMember, Session,
};
use quorate::{Backend, Member};

use crate::cluster::{BLOCKS, simulate};
use crate::keys::*;
use crate::simulation::Digest;

fn open(made: &Local, member: u16) -> quorate::Result<Member> {
    let sealed = &made.members.iter().find(|made| made.id == id(member)).unwrap().sealed;
    Member::from_sealed(made.committee.clone(), sealed, &Backend::software())
}

/// Member 1 leaves, and 5 to 8 join: four validators become seven, and the quorum goes from 3 to 5.
fn hand_over(old: &Local, keys: Keys) -> Local {
    let joining = (5..=8).map(|member| (member, Identity::from_seed(&[member as u8; 32])));
    let operators: Vec<_> =
        old.members.iter().map(|member| (member.id.get(), member.identity.clone())).chain(joining).collect();
    let (start, round) = (SystemTime::now().try_into().unwrap(), Duration::from_secs(1));
    let mut draft = Draft::handover(&old.committee, start, round, Policy::Software);
    let entry = |(member, identity): &(u16, Identity)| RosterMember::new(id(*member), identity.public_key());
    (draft.members, draft.faults) = (operators[1..].iter().map(entry).collect(), 2);
    draft.leaving = vec![id(1)];
    draft.keys = keys.specs(7);
    let roster = Roster::new(draft).unwrap();

    let mut consent = Consent::default();
    consent.takeover = true;
    let sessions = operators.iter().map(|&(member, ref identity)| {
        let previous = match member {
            1..=4 => Previous::Member(open(old, member).unwrap()),
            _ => Previous::Committee(old.committee.clone()),
        };
        Session::handover(&roster, identity, &Backend::software(), previous, consent).unwrap()
    });
    setup::run_local(sessions.collect()).unwrap()
}

/// Whether `judge` takes `author`'s vote for its own, whichever seat it is sent from.
fn counts(author: &Scheme, judge: &Scheme) -> bool {
    let round = Round::new(Epoch::new(2), View::new(1));
    let signature = Nullify::sign::<Digest>(author, round).unwrap().attestation.signature;
    (0..7).map(Participant::new).any(|signer| {
        let vote = Attestation { signer, signature: signature.clone() };
        judge.verify_attestation::<_, Digest>(&mut test_rng(), Subject::Nullify { round }, &vote, &Sequential)
    })
}

#[test]
fn the_chain_keeps_finalizing_across_a_handover_under_the_same_public_keys() {
    for keys in [STANDARD, SPLIT_WITH_COIN, MAC] {
        let old = setup::local(4, 1, &keys.specs(4), &Backend::software()).unwrap();
        let outsider = light_client(&old.committee);
        simulate(&old.committee, 8, 100, async |mut cluster| {
            for member in 1..=4 {
                cluster.start(open(&old, member)).await;
            }
            cluster.finalize(BLOCKS / 2).await;
            let new = hand_over(&old, keys);
            cluster.finalize(5).await;

            cluster.genesis = cluster.assert_one_chain_for(&outsider);
            cluster.committee = new.committee.clone();
            for member in 1..=4 {
                cluster.crash(member).await;
            }
            // With two of the old members away, every quorum holds all four new ones.
            for member in 4..=8 {
                cluster.start(open(&new, member)).await;
            }
            cluster.finalize(BLOCKS / 2).await;
            cluster.assert_one_chain_for(&outsider);
            assert_eq!(cluster.agree().await, [0; 0]);

            let [before, after, judge] =
                [open(&old, 2), open(&new, 2), open(&new, 3)].map(|member| scheme(&member.unwrap()));
            assert!(counts(&after, &judge) && !counts(&before, &judge), "{keys:?}");
        });
    }
}
