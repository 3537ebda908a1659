//! Members who are silent, lie or restart, and networks that lose and repeat.

use quorate::Evidence;
use quorate::signing::Outcome;
use quorate_common::internal::math::transcript::Transcript;

use super::network::{KIND, LOST, Network, OFFER, Packet, REPLY, SIGNED, TICKET};
use super::*;

/// Each pair of seven members.
fn pairs() -> impl Iterator<Item = [u16; 2]> {
    (1..7).flat_map(|first| (first + 1..=7).map(move |second| [first, second]))
}

fn is_among(packet: &Packet, members: &[u16]) -> bool {
    members.contains(&packet.signer.get())
}

#[test]
fn frost_signs_without_a_time_out_while_t_members_offer_and_then_fall_silent() {
    for (seed, (silent, quorum)) in (0..).zip(pairs().zip([3, 5].into_iter().cycle())) {
        let members = members(&dealer(ED25519, 7, 2, quorum), &[]);
        let done = Network::shuffled(&jobs(&members, ED25519), seed).run_with(|_, packet| {
            Vec::from_iter((packet.kind() != REPLY || !is_among(&packet, &silent)).then_some(packet))
        });
        done.signature();
        assert!(done.timeouts == 0 && done.tickets.len() <= 7 - usize::from(quorum) + 1, "{silent:?}");
    }
}

#[test]
fn frost_signs_while_t_enclaves_are_broken_and_convicts_only_those() {
    let mut convictions = 0;
    for (seed, (broken, scheme)) in (0..).zip(pairs().zip(FROST.into_iter().cycle())) {
        let dealer = dealer(scheme, 7, 2, 5);
        let path = path(if scheme == BIP340 { "m/3/tr" } else { "m" });
        let jobs: Vec<_> = jobs(&members(&dealer, &broken), scheme)
            .into_iter()
            .map(|job| job.path(&path).unwrap())
            .collect();
        let done = Network::shuffled(&jobs, seed).run();
        jobs[0].public().verify(MESSAGE, done.signature().as_bytes()).unwrap();
        assert!(done.timeouts == 0 && done.tickets.len() <= 3);
        for evidence in &done.evidence {
            let culprit =
                Evidence::from_bytes(&evidence.to_bytes()).unwrap().verify(dealer.committee()).unwrap();
            assert!(broken.contains(&culprit.get()));
            convictions += 1;
        }
    }
    assert!(convictions > pairs().count());
}

#[test]
fn a_convicted_member_is_in_no_later_ticket_and_too_many_leave_the_job_undecided() {
    let members = members(&dealer(ED25519, 3, 1, 2), &[2]);
    let first = Network::new(&jobs(&members, ED25519)).run();
    assert_eq!(members[0].convict(&first.evidence[0]), Ok(id(2)));
    let second = Network::new(&jobs(&members, ED25519)).run_with(|_, packet| {
        assert_ne!(packet.signer, id(2));
        vec![packet]
    });
    second.signature();

    let hopeless = super::members(&dealer(ED25519, 3, 1, 2), &[2, 3]);
    assert_eq!(Network::new(&jobs(&hopeless, ED25519)).run().outcome, Some(Outcome::Undecided));
}

#[test]
fn no_changed_evidence_convicts_and_neither_does_a_right_share() {
    let dealer = dealer(BIP340, 3, 1, 2);
    let mut right = None;
    let done = Network::new(&jobs(&members(&dealer, &[2]), BIP340)).run_with(|_, packet| {
        if packet.kind() == REPLY && packet.signer == id(1) {
            right.get_or_insert_with(|| packet.bytes[KIND + 39..][..96].to_vec());
        }
        vec![packet]
    });
    let bytes = done.evidence[0].to_bytes();
    let verify =
        |bytes: &[u8]| Evidence::from_bytes(bytes).and_then(|evidence| evidence.verify(dealer.committee()));
    assert_eq!(verify(&bytes), Ok(id(2)));
    for place in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[place] ^= 1;
        assert!(verify(&changed).is_err(), "byte {place}");
    }
    // The share begins at byte 9. Its member ends at byte 49 of it, and its body begins at byte 85.
    let mut framed = bytes.clone();
    framed[9 + 48] = 1;
    framed[9 + 85..][..96].copy_from_slice(&right.unwrap());
    let share = Evidence::from_bytes(&framed).unwrap().share().clone();
    let mut signed_again = share.body().to_vec();
    dealer.vouch(share.header(), &mut signed_again).unwrap();
    assert_eq!(signed_again, share.body(), "this is not member 1's share of that ticket");
    assert_says(verify(&framed), "does not show a signed share to be wrong");
}

#[test]
fn a_host_that_spoils_its_shares_or_offers_holds_nothing_up_and_convicts_nobody() {
    // The second place is in an offer's commitments, and the third in its signature.
    for (scheme, (kind, place)) in
        FROST.into_iter().flat_map(|scheme| [(REPLY, 50), (OFFER, 9), (OFFER, 80)].map(|it| (scheme, it)))
    {
        let done =
            Network::new(&jobs(&members(&dealer(scheme, 3, 1, 2), &[]), scheme)).run_with(|_, mut packet| {
                if packet.kind() == kind && packet.signer == id(2) {
                    packet.bytes[KIND + place] ^= 1;
                }
                vec![packet]
            });
        done.signature();
        assert_eq!(
            (done.timeouts, done.evidence.len(), done.tickets.len()),
            (0, 0, 1 + usize::from(kind == REPLY))
        );
    }
}

#[test]
fn a_member_that_restarts_is_asked_again_and_signs() {
    for scheme in ALL {
        let dealer = dealer(scheme, 3, 0, quorum_for_three(scheme));
        let mut has_restarted = false;
        let done = Network::new(&jobs(&members(&dealer, &[]), scheme)).run_with(|network, packet| {
            if packet.kind() == TICKET
                && packet.signer == id(2)
                && !std::mem::replace(&mut has_restarted, true)
            {
                network.signers.insert(id(2), job(&dealer.member(id(2)).unwrap(), scheme).approve().unwrap());
                return Vec::new();
            }
            vec![packet]
        });
        done.signature();
        assert_eq!((done.timeouts, done.tickets.len()), (1, 2), "{scheme}");
    }
}

#[test]
fn a_member_that_keeps_losing_its_offer_may_replace_it_once() {
    let dealer = dealer(ED25519, 3, 0, 3);
    let mut lost = 0;
    let done = Network::new(&jobs(&members(&dealer, &[]), ED25519)).run_with(|network, packet| {
        if packet.kind() == TICKET && packet.signer == id(2) && lost < 5 {
            network.signers.insert(id(2), job(&dealer.member(id(2)).unwrap(), ED25519).approve().unwrap());
        }
        lost += usize::from(packet.kind() == LOST);
        vec![packet]
    });
    assert_eq!((done.tickets.len(), &done.outcome), (2, &None));
    assert_eq!(Vec::from_iter(done.coordinator.waiting_for()), [id(2)]);
}

#[test]
fn ecdsa_finds_the_honest_set_around_a_member_that_lies_garbles_or_falls_silent() {
    let dealer = dealer(SECP256K1, 4, 1, 2);
    for faulty in 1..=4 {
        let lies = Network::shuffled(&jobs(&members(&dealer, &[faulty]), SECP256K1), faulty.into()).run();
        assert!(
            lies.signature().as_bytes().len() == 64 && lies.tickets.len() <= 4 && lies.evidence.is_empty()
        );

        let honest = || Network::shuffled(&jobs(&members(&dealer, &[]), SECP256K1), faulty.into());
        let garbles = honest().run_with(|_, mut packet| {
            if packet.kind() == REPLY && is_among(&packet, &[faulty]) {
                *packet.bytes.iter_mut().nth_back(1).unwrap() ^= 1;
            }
            vec![packet]
        });
        assert!(
            garbles.signature().as_bytes().len() == 64 && garbles.tickets.len() <= 4 && garbles.timeouts == 0
        );

        let silent = honest().run_with(|_, packet| {
            Vec::from_iter((packet.kind() != REPLY || !is_among(&packet, &[faulty])).then_some(packet))
        });
        assert!(
            silent.signature().as_bytes().len() == 64 && silent.tickets.len() <= 2 && silent.timeouts <= 1
        );
    }
}

#[test]
fn ecdsa_is_undecided_after_its_budget_and_never_gives_a_wrong_signature() {
    let done = Network::new(&jobs(&members(&dealer(SECP256K1, 3, 1, 2), &[3]), SECP256K1)).run();
    assert_eq!((done.outcome, done.tickets.len()), (Some(Outcome::Undecided), 32));
    assert!(done.told.is_empty());
}

#[test]
fn a_presignature_that_a_restart_has_lost_costs_one_round_and_no_time_out() {
    let dealer = dealer(P256, 3, 1, 2);
    let mut members = members(&dealer, &[]);
    let key = |member: &Member| member.key::<Sign>(P256.name()).unwrap();
    Network::new(&Vec::from_iter(members.iter().map(|member| key(member).presign(3).unwrap()))).run();
    members[2] = dealer.member(id(3)).unwrap();
    let done = Network::new(&jobs(&members, P256)).run();
    done.signature();
    assert_eq!((done.rounds, done.timeouts, key(&members[0]).presignatures(&path("m"))), (6, 0, 0));
}

#[test]
fn too_few_approvals_give_no_signature_and_the_coordinator_names_who_is_missing() {
    for scheme in [ED25519, SECP256K1] {
        let needed = spec(scheme, 2).signers();
        let done = Network::new(&jobs(&members(&dealer(scheme, 4, 1, 2), &[])[..needed - 1], scheme)).run();
        assert!(done.outcome.is_none() && done.tickets.is_empty());
        assert!(done.coordinator.waiting_for().eq((needed as u16..=4).map(id)));
    }
}

#[test]
fn messages_that_are_lost_repeated_late_or_changed_only_delay_a_job() {
    for (seed, scheme) in (0..24).zip([ED25519, SECP256K1, BIP340].into_iter().cycle()) {
        let (mut random, mut seen) = (Transcript::new("test").number(seed).stream(), Vec::<Packet>::new());
        let network = Network::shuffled(&jobs(&members(&dealer(scheme, 5, 1, 2), &[]), scheme), seed);
        let done = network.run_with(|_, mut packet| {
            seen.push(packet.clone());
            let [fate, place, change] = random.array::<3>().map(usize::from);
            match fate % 32 {
                0 => Vec::new(),
                1..=3 => vec![packet.clone(), packet],
                4..=8 => vec![seen[place % seen.len()].clone(), packet],
                // Links are authenticated, so only a faulty member's messages change.
                9..=20 if packet.signer == id(5) => {
                    let place = (place * 256 + change) % packet.bytes.len();
                    packet.bytes[place] ^= 1 << (change % 8);
                    packet.bytes.truncate(if fate > 220 { place } else { usize::MAX });
                    vec![packet]
                }
                _ => vec![packet],
            }
        });
        done.signature();
        assert!(done.evidence.is_empty());
    }
}

#[test]
fn a_signer_takes_no_other_jobs_messages_no_strangers_and_no_false_signature() {
    let members = members(&dealer(ED25519, 3, 1, 2), &[]);
    let mut packets = Vec::new();
    Network::new(&jobs(&members, ED25519)).run_with(|_, packet| {
        packets.push(packet.clone());
        vec![packet]
    });
    let ticket = &packets.iter().find(|packet| packet.kind() == TICKET).unwrap().bytes;
    let mut other =
        members[1].key::<Sign>(ED25519.name()).unwrap().job(b"another").unwrap().approve().unwrap();
    assert_says(other.receive(id(1), ticket), "for another committee, key, path or input");

    let mut signer = job(&members[1], ED25519).approve().unwrap();
    assert_says(signer.receive(id(4), ticket), "not in the committee");
    let mut signed = packets.iter().find(|packet| packet.kind() == SIGNED).unwrap().bytes.clone();
    signed[KIND + 9] ^= 1;
    assert_says(signer.receive(id(1), &signed), "signature is not valid");
    assert_eq!((other.poll(), signer.poll()), (None, None));

    // Tickets that differ in their last byte.
    let mut flood =
        (0..=u8::MAX).map(|last| signer.receive(id(1), &[&ticket[..ticket.len() - 1], &[last]].concat()));
    assert_eq!(flood.position(|result| result.is_err()), Some(2 * 3 + 32));
}
