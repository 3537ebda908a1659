//! What must hold whatever a host does with its enclave's byte interface.

use std::sync::Barrier;
use std::sync::atomic::Ordering;

use quorate::setup;
use quorate_common::internal::calls::signing::{SigningCall, Step, TakeStep};
use quorate_common::internal::calls::{self, Call, Codec, MakeShare};
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::group::{Edwards, Group};
use quorate_common::internal::ticket::{InteractiveKey, OFFER_LIMIT, Ticket, offer_name, quota};
use quorate_trusted::testing::Secrets;

use super::host::{Enclave, Run, assert_gone, task, ticket};
use super::network::Network;
use super::planted::{Planted, with_key};
use super::*;

/// Three members from a set-up. A signature needs all of them.
fn signers(scheme: Scheme) -> (setup::Local, Vec<Member>) {
    let made = setup::local(3, 0, &[spec(scheme, quorum_for_three(scheme))], &backend()).unwrap();
    let members = made.open(&backend()).unwrap();
    (made, members)
}

#[test]
fn an_offer_serves_only_in_the_instance_that_made_it() {
    for scheme in ALL {
        let (made, members) = signers(scheme);
        let clone =
            || Member::from_sealed(made.committee.clone(), &made.members[0].sealed, &backend()).unwrap();
        let (before, ticket) = (clone(), ticket(&members));
        assert_ne!(before.offer_to(1, 0).unwrap(), *ticket.offers[&id(1)]);
        for other in [before, clone()] {
            assert_gone(other.start(&task(Some(MESSAGE)), &ticket));
        }
        members[0].start(&task(Some(MESSAGE)), &ticket).unwrap();
    }
}

#[test]
fn an_offer_serves_once_whatever_else_changes() {
    for scheme in ALL {
        let members = signers(scheme).1;
        let first = ticket(&members);
        members[0].start(&task(Some(MESSAGE)), &first).unwrap();
        assert_gone(members[0].start(&task(Some(MESSAGE)), &first));
        assert_gone(members[0].start(&task(Some(b"another")), &first));
        let mut second = ticket(&members);
        second.offers.insert(id(1), first.offers[&id(1)].clone());
        assert_gone(members[0].start(&task(Some(MESSAGE)), &second));
        // Another member's offer is not its own, wherever it stands.
        second.offers.insert(id(1), second.offers[&id(2)].clone());
        assert_gone(members[0].start(&task(Some(MESSAGE)), &second));

        let third = ticket(&members);
        members[0].forget(offer_name(0, &third.offers[&id(1)]));
        assert_gone(members[0].start(&task(Some(MESSAGE)), &third));
    }
}

#[test]
fn of_many_calls_at_once_with_one_offer_or_presignature_exactly_one_succeeds() {
    let race = |call: &(dyn Fn(&[u8]) -> quorate::Result<Vec<u8>> + Sync)| {
        let barrier = Barrier::new(4);
        let racer = |message: u8| (barrier.wait(), call(&[message])).1.is_ok();
        let wins = std::thread::scope(|scope| {
            [0, 1, 2, 3].map(|i| scope.spawn(move || racer(i))).map(|it| it.join().unwrap())
        });
        assert_eq!(wins.iter().filter(|won| **won).count(), 1);
    };
    let (frost, ecdsa) = (signers(ED25519).1, signers(SECP256K1).1);
    for _ in 0..10 {
        let ticket = ticket(&frost);
        race(&|message| frost[0].start(&task(Some(message)), &ticket));
        let name = Run::start(&ecdsa, &task(None)).after(3).name;
        race(&|message| ecdsa[0].spend(name, &task(Some(message))));
    }
}

#[test]
fn a_ticket_with_the_wrong_signers_is_refused_and_uses_up_the_offer() {
    for scheme in ALL {
        let members = members(&dealer(scheme, 5, 1, 2), &[]);
        let signers = spec(scheme, 2).signers();
        let stranger = |ticket: &mut Ticket<'static>| {
            let (_, offer) = ticket.offers.pop_last().unwrap();
            ticket.offers.insert(id(9), offer);
        };
        type Change<'a> = &'a dyn Fn(&mut Ticket<'static>);
        let changes: [(Change<'_>, &str); 4] = [
            (&|ticket| drop(ticket.offers.pop_last()), "takes exactly"),
            (
                &|ticket| drop(ticket.offers.insert(id(5), members[4].offer_to(1, 0).unwrap().into())),
                "takes exactly",
            ),
            (&stranger, "member 9 cannot sign"),
            (
                &|ticket| drop(ticket.offers.insert(id(2), vec![0; OFFER_LIMIT + 1].into())),
                "its offer is too long",
            ),
        ];
        for (change, cause) in changes {
            let good = ticket(&members[..signers]);
            let mut bad = good.clone();
            change(&mut bad);
            assert_says(members[0].start(&task(Some(MESSAGE)), &bad), cause);
            assert_gone(members[0].start(&task(Some(MESSAGE)), &good));
        }
    }
}

/// An offer of member 2, as its broken enclave can sign it.
fn with_offer(dealer: &Dealer, signers: &[Member], content: &[u8]) -> Ticket<'static> {
    let subject = InteractiveKey::new(dealer.committee().signed(), 0).unwrap().offer_subject();
    let signature = SigningKey::from_seed(&dealer.secrets(id(2)).unwrap().validity)
        .sign(&subject.vouched(id(2), content));
    let mut ticket = ticket(signers);
    ticket.offers.insert(id(2), [content, &signature].concat().into());
    ticket
}

#[test]
fn frost_refuses_commitments_that_are_the_identity_or_no_points() {
    let generator = Edwards::generator().to_bytes();
    // The identity, a point of order four, and a `y` that is on no point.
    let edwards = [1, 0, 2].map(|y| [&generator[..], &[y], &[0; 31]].concat());
    let secp256k1 = [vec![0; 66], vec![2; 65], vec![5; 66]];
    for (scheme, contents) in [(ED25519, edwards), (BIP340, secp256k1)] {
        let dealer = dealer(scheme, 3, 1, 2);
        let members = members(&dealer, &[]);
        for content in contents {
            let refusal =
                members[0].start(&task(Some(MESSAGE)), &with_offer(&dealer, &members[..2], &content));
            assert!(
                matches!(refusal, Err(quorate::Error::Enclave(it)) if it.kind == quorate::RefusalKind::Protocol)
            );
        }
    }
}

#[test]
fn ecdsa_sends_nothing_to_a_key_that_no_enclave_offered_or_that_hides_nothing() {
    let dealer = Dealer::new(1, 1..=3, 1, &[spec(P256, 2), spec(SECP256K1, 2)]).unwrap();
    let members = members(&dealer, &[]);
    let start = |ticket: &Ticket<'_>| members[0].start(&task(Some(MESSAGE)), ticket);
    start(&with_offer(&dealer, &members, &[9; 32])).unwrap();
    assert_says(start(&with_offer(&dealer, &members, &[0; 32])), "member 2 offers no X25519 key");

    let hosts_own = [&[9; 32], &members[1].offer_to(1, 0).unwrap()[32..]].concat();
    for offer in [hosts_own, members[2].offer_to(1, 0).unwrap(), members[1].offer_to(1, 1).unwrap()] {
        let mut ticket = ticket(&members);
        ticket.offers.insert(id(2), offer.into());
        assert_says(start(&ticket), "member 2's enclave did not sign its offer");
    }
    let mut other_key = ticket(&members);
    other_key.offers.insert(id(1), members[0].offer_to(1, 1).unwrap().into());
    assert_gone(start(&other_key));
}

#[test]
fn a_letter_opens_only_in_its_own_run_round_and_direction_and_a_failure_ends_the_run() {
    let members = signers(SECP256K1).1;
    let other = Run::start(&members, &task(Some(MESSAGE))).after(1);
    for case in 0..5 {
        let run = Run::start(&members, &task(Some(MESSAGE)));
        let (earlier, run) = (run.letters(1), run.after(1));
        let mut letters = run.letters(1);
        match case {
            0 => letters.insert(id(2), earlier[&id(2)].clone()),
            1 => letters.insert(id(2), other.letters(1)[&id(2)].clone()),
            2 => letters.insert(id(2), run.letters(2)[&id(1)].clone()),
            3 => letters.insert(id(2), run.letters(3)[&id(2)].clone()),
            _ => letters.remove(&id(2)),
        };
        assert_says(members[0].go_on(run.name, letters), "member 2's letter is missing, or does not open");
        assert_gone(members[0].go_on(run.name, run.letters(1)));
    }
}

#[test]
fn signers_who_are_given_different_messages_or_paths_cannot_read_each_others_letters() {
    let members = signers(SECP256K1).1;
    let mut derived = task(Some(MESSAGE));
    derived.path = path("m/1");
    for odd in [task(Some(b"another")), task(None), derived] {
        let (usual, ticket) = (task(Some(MESSAGE)), ticket(&members));
        let mut run = Run::start(&members, &usual);
        run.name = ticket.name(&usual.name(members[0].committee().signed()));
        run.replies = members
            .iter()
            .zip([&usual, &odd, &usual])
            .map(|(it, task)| (it.id(), it.start(task, &ticket).unwrap()))
            .collect();
        assert_says(
            members[0].go_on(run.name, run.letters(1)),
            "member 2's letter is missing, or does not open",
        );
    }
}

#[test]
fn a_presignature_serves_once_and_only_for_its_key_and_path() {
    let members = members(&Dealer::new(1, 1..=3, 1, &[spec(P256, 2), spec(SECP256K1, 2)]).unwrap(), &[]);
    let right = task(Some(MESSAGE));
    let (mut other_path, mut other_key) = (right.clone(), right.clone());
    (other_path.path, other_key.key) = (path("m/1"), 1);
    for wrong in [other_path, other_key, task(None)] {
        let name = Run::start(&members, &task(None)).after(3).name;
        assert_says(members[0].spend(name, &wrong), "with its own key and path");
        assert_gone(members[0].spend(name, &right));
        members[1].spend(name, &right).unwrap();
        assert_gone(members[1].spend(name, &right));
    }
    // A run that has its message never leaves a presignature, and one that is still open is none.
    for (task, rounds) in [(&right, 3), (&right, 2), (&task(None), 2)] {
        assert_gone(
            members[0]
                .spend(Run::start(&members, task).after(rounds).name, &super::host::task(Some(b"another"))),
        );
    }
}

#[test]
fn the_enclave_itself_refuses_to_presign_digests_to_harden_a_path_and_to_make_a_share() {
    let mut digests = spec(SECP256K1, 2);
    digests.digests = true;
    let members = members(&Dealer::new(1, 1..=3, 1, &[digests]).unwrap(), &[]);
    assert_says(members[0].start(&task(None), &ticket(&members)), "allows forgery");
    assert_says(members[0].start(&task(Some(MESSAGE)), &ticket(&members)), "exactly 32 bytes");

    let mut derived = task(Some(&[0; 32]));
    derived.path = path("m/7");
    let mut call =
        SigningCall::Step(TakeStep { coordinator: id(1), step: Step::Start((derived, ticket(&members))) })
            .to_bytes();
    call[9] |= 0x80;
    assert_says(calls::payload(&members[0].send(&call)).map(drop), "hardened");

    let input = [&[0; 8][..], &[32], &[0; 32]].concat();
    let share = members[0].send(&Call::Share(MakeShare { key: 0, input: &input }).to_bytes());
    assert_says(calls::payload(&share).map(drop), "makes no shares");
}

#[test]
fn nothing_is_sealed_and_nothing_derives_from_the_mac_root() {
    for scheme in ALL {
        let dealer = dealer(scheme, 3, 1, 2);
        let plant = |member: u16, mac: u8| {
            let secrets = Secrets { mac: [mac; 32].into(), ..dealer.secrets(id(member)).unwrap().clone() };
            Planted::new(dealer.committee(), secrets)
        };
        let jobs = [1, 2, 3].map(|member| plant(member, member as u8).key().job(MESSAGE).unwrap());
        Network::new(&jobs).run().signature();

        let offer = |mac, random| {
            let enclave = plant(1, mac);
            enclave.machine.random.lock().unwrap().extend([random; 64]);
            enclave.offer_to(1, 0).unwrap()
        };
        assert!(offer(1, 7) == offer(2, 7) && offer(1, 7) != offer(1, 8));
    }
}

#[test]
fn a_forked_process_holds_none_of_its_parents_offers() {
    let dealer = dealer(ED25519, 3, 1, 2);
    let signers =
        [1, 2].map(|member| Planted::new(dealer.committee(), dealer.secrets(id(member)).unwrap().clone()));
    let inherited = ticket(&signers);
    signers[0].machine.process.store(1, Ordering::Relaxed);
    assert_gone(signers[0].start(&task(Some(MESSAGE)), &inherited));
    signers[1].start(&task(Some(MESSAGE)), &inherited).unwrap();
    signers[0].start(&task(Some(MESSAGE)), &ticket(&signers)).unwrap();
}

#[test]
fn a_coordinator_can_use_and_push_out_only_its_own_offers() {
    let members = members(&dealer(SECP256K1, 64, 1, 2), &[]);
    let (signers, task) = (&members[..3], task(Some(MESSAGE)));
    let presigned = Run::start(signers, &super::host::task(None)).after(3).name;
    let (oldest, next) = (ticket(signers), ticket(signers));
    assert_gone(members[0].step_for(2, Step::Start((task.clone(), next.clone()))));
    assert_gone(members[0].step_for(2, Step::Spend((presigned, task.clone()))));
    assert_says(members[0].offer_to(65, 0), "coordinator 65 is not a member");

    for (coordinator, offers) in [(2, 2 * quota(64)), (1, quota(64) - 1)] {
        (0..offers).for_each(|_| drop(members[0].offer_to(coordinator, 0).unwrap()));
    }
    assert_gone(members[0].start(&task, &oldest));
    members[0].start(&task, &next).unwrap();
    members[0].spend(presigned, &task).unwrap();
}

#[test]
fn a_member_whose_share_is_zero_is_never_a_signer() {
    for scheme in ALL {
        let dealer = dealer(scheme, 4, 1, 2);
        let identity = if scheme == ED25519 { Edwards::identity().to_bytes().into() } else { vec![0; 33] };
        let committee = with_key(&dealer, |key| {
            key.verification[identity.len()..][..identity.len()].copy_from_slice(&identity)
        });
        let plant = |member| {
            let mut secrets = dealer.secrets(id(member)).unwrap().clone();
            secrets.keys.iter_mut().filter(|_| member == 2).for_each(|share| share.fill(0));
            Planted::new(committee.as_ref().unwrap(), secrets)
        };
        let all = [1, 2, 3, 4].map(plant);
        let listed = ticket(&all[..spec(scheme, 2).signers()]);
        assert_says(all[0].start(&task(Some(MESSAGE)), &listed), "member 2 cannot sign");
        let done =
            Network::new(&all.map(|member| member.key().job(MESSAGE).unwrap())).run_with(|_, packet| {
                assert_ne!(packet.signer, id(2));
                vec![packet]
            });
        done.signature();
    }
}
