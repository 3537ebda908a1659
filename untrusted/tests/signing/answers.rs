//! What one coordinator makes of answers that the test picks.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use quorate::signing::{Action, Coordinator, Outcome, Route, Signer};
use quorate::{Refusal, RefusalKind, limits};
use quorate_common::internal::base::message::Bytes;
use quorate_common::internal::calls::signing::{SigningCall, StepReply};
use quorate_common::internal::calls::{self, Codec};
use quorate_common::internal::client::EnclaveHandle;
use quorate_common::internal::ticket::{Name, OFFER_LIMIT, Ticket, quota};

use super::network::{ABORTED, INVITE, KIND, LETTERS, LOST, Network, OFFER, REPLY, TICKET};
use super::*;

const EVERYONE: [u16; 3] = [1, 2, 3];

/// A job that needs all of three members. Member 1 coordinates.
struct Table {
    job: Job,
    coordinator: Coordinator,
    signers: Vec<Signer>,
    /// The last question to each member.
    asked: BTreeMap<u16, Vec<u8>>,
    /// The name of the last ticket.
    ticket: Name,
    outcome: Option<Outcome>,
}

fn three(scheme: Scheme) -> Vec<Member> {
    members(&dealer(scheme, 3, 0, quorum_for_three(scheme)), &[])
}

fn presigning(members: &[Member], count: usize) -> Vec<Job> {
    members.iter().map(|member| member.key::<Sign>(P256.name()).unwrap().presign(count).unwrap()).collect()
}

impl Table {
    fn of(jobs: &[Job]) -> Self {
        let mut table = Self {
            job: jobs[0].clone(),
            coordinator: jobs[0].coordinate(),
            signers: jobs.iter().map(|job| job.approve().unwrap()).collect(),
            asked: BTreeMap::new(),
            ticket: [0; 32],
            outcome: None,
        };
        assert_eq!(table.poll(), Some(INVITE));
        table
    }

    fn invited(scheme: Scheme) -> Self {
        Self::of(&jobs(&three(scheme), scheme))
    }

    /// Has all offer, so that a ticket goes out.
    fn started(mut self) -> Self {
        self.answer_truly(&EVERYONE);
        assert_eq!(self.poll(), Some(TICKET));
        self
    }

    /// Lets the coordinator work. Gives the kind of the last message that it sends.
    fn poll(&mut self) -> Option<u8> {
        let mut kind = None;
        while let Some(action) = self.coordinator.poll() {
            match action {
                Action::Send { to, bytes } => {
                    if bytes[KIND] == TICKET {
                        let ticket = Ticket::from_bytes("ticket", &bytes[KIND + 1..]).unwrap();
                        self.ticket = ticket.name(self.job.id().as_bytes());
                    }
                    kind = Some(bytes[KIND]);
                    self.asked.insert(to.get(), bytes.to_vec());
                }
                Action::Done(outcome) => self.outcome = Some(outcome),
                _ => panic!("{action:?}"),
            }
        }
        kind
    }

    fn true_answer(&mut self, member: u16) -> Vec<u8> {
        let signer = &mut self.signers[usize::from(member) - 1];
        signer.receive(id(1), &self.asked[&member]).unwrap();
        let Some(Action::Send { bytes, .. }) = signer.poll() else { panic!("member {member} is silent") };
        bytes.to_vec()
    }

    fn answer_truly(&mut self, members: &[u16]) {
        for &member in members {
            let answer = self.true_answer(member);
            self.coordinator.receive(id(member), &answer).unwrap();
        }
    }

    fn say(&mut self, member: u16, kind: u8, fields: &[u8]) {
        let bytes = [&self.asked[&member][..KIND], &[kind], fields].concat();
        self.coordinator.receive(id(member), &bytes).unwrap();
    }

    /// Replies under ECDSA.
    fn reply(&mut self, member: u16, round: u8, step: &StepReply<'_>) {
        self.say(member, REPLY, &[&self.ticket[..], &[round], &step.to_bytes(), &[0]].concat());
    }

    fn waits_for(&self, member: u16) -> bool {
        self.coordinator.waiting_for().any(|awaited| awaited == id(member))
    }
}

fn zeros(len: usize) -> Bytes<'static> {
    vec![0; len].into()
}

/// A letter of `len` bytes from `member` to each of the others.
fn letters(member: u16, len: usize) -> StepReply<'static> {
    StepReply::Letters(
        EVERYONE.into_iter().filter(|&to| to != member).map(|to| (id(to), zeros(len))).collect(),
    )
}

#[test]
fn an_offer_is_not_taken_from_a_stranger_or_if_it_is_too_long() {
    for scheme in [ED25519, P256] {
        let mut table = Table::invited(scheme);
        let offer = table.true_answer(2);
        assert_says(table.coordinator.receive(id(9), &offer), "not in the committee");
        assert_says(Route::of(&[offer, vec![0; limits::INPUT]].concat()), "bytes in a message of a job");
        table.say(2, OFFER, &zeros(OFFER_LIMIT + 1).to_bytes());
        assert!(table.waits_for(2), "{scheme}");
    }
}

#[test]
fn frost_keeps_a_members_first_offer() {
    let mut table = Table::invited(ED25519);
    table.answer_truly(&EVERYONE);
    table.say(2, OFFER, &zeros(128).to_bytes());
    assert_eq!(table.poll(), Some(TICKET));
}

#[test]
fn frost_takes_no_answer_to_another_ticket_or_with_too_long_an_offer() {
    let mut table = Table::invited(ED25519).started();
    for (ticket, offer_len) in [([7; 32], 128), (table.ticket, OFFER_LIMIT + 1)] {
        let offer = Some(zeros(offer_len)).to_bytes();
        table.say(2, REPLY, &[&ticket[..], &[0], &StepReply::Part(zeros(96)).to_bytes(), &offer].concat());
        table.say(2, LOST, &[&ticket[..], &offer].concat());
        assert!(table.waits_for(2), "an offer of {offer_len} bytes");
    }
    table.answer_truly(&EVERYONE);
    table.coordinator.tick(Duration::ZERO);
    table.poll();
    assert!(matches!(table.outcome, Some(Outcome::Signed(_))));
    assert_eq!(table.coordinator.deadline(), None);
}

#[test]
fn an_ecdsa_run_does_not_end_for_another_runs_failure_or_for_a_second_answer() {
    let mut table = Table::invited(P256).started();
    table.say(2, ABORTED, &[7; 32]);
    table.say(2, LOST, &[&[7; 32][..], &[0]].concat());
    table.answer_truly(&EVERYONE);
    let ticket = table.ticket;
    table.say(3, ABORTED, &ticket);
    assert_eq!(table.poll(), Some(LETTERS));
}

#[test]
fn one_failure_ends_an_ecdsa_run_and_its_offers_are_not_used_again() {
    let mut table = Table::invited(P256);
    let used = table.true_answer(2);
    let mut table = table.started();
    let ticket = table.ticket;
    table.say(3, ABORTED, &ticket);
    assert_eq!(table.poll(), Some(INVITE));
    table.coordinator.receive(id(2), &used).unwrap();
    assert!(table.waits_for(2));
}

#[test]
fn a_member_whose_ecdsa_offer_is_not_signed_is_no_longer_a_candidate() {
    let mut table = Table::invited(P256);
    table.answer_truly(&[1, 2]);
    table.say(3, OFFER, &zeros(96).to_bytes());
    assert_eq!((table.poll(), table.outcome), (None, Some(Outcome::Undecided)));
}

#[test]
fn letters_are_passed_on_only_if_there_is_one_of_a_fair_length_for_each_other_signer() {
    for (step, next) in [(letters(3, 256), LETTERS), (letters(3, 257), INVITE), (letters(2, 256), INVITE)] {
        let mut table = Table::invited(P256).started();
        table.answer_truly(&[1, 2]);
        table.reply(3, 0, &step);
        assert_eq!(table.poll(), Some(next));
    }
}

#[test]
fn signers_cannot_keep_a_run_going_for_ever() {
    let mut table = Table::invited(P256).started();
    let last = (0..=u8::MAX).find(|&round| {
        EVERYONE.into_iter().for_each(|member| table.reply(member, round, &letters(member, 1)));
        table.poll() == Some(INVITE)
    });
    assert_eq!(last, Some(16));
}

#[test]
fn a_presignature_is_stocked_only_if_it_was_asked_for_and_every_signer_has_it() {
    let members = three(P256);
    for (jobs, last, stocked) in [
        (jobs(&members, P256), StepReply::Presigned([]), 0),
        (presigning(&members, 1), letters(3, 1), 0),
        (presigning(&members, 1), StepReply::Presigned([]), 1),
    ] {
        let mut table = Table::of(&jobs).started();
        table.reply(1, 0, &StepReply::Presigned([]));
        table.reply(2, 0, &StepReply::Presigned([]));
        table.reply(3, 0, &last);
        table.poll();
        assert_eq!(table.job.key().presignatures(&path("m")), stocked);
    }
}

#[test]
fn a_coordinator_stocks_no_more_presignatures_than_the_enclaves_keep() {
    let dealer = dealer(P256, 128, 1, 2);
    let members = EVERYONE.map(|member| dealer.member(id(member)).unwrap());
    for count in [quota(128), 1] {
        assert_eq!(Network::new(&presigning(&members, count)).run().outcome, Some(Outcome::Presigned));
    }
    assert_eq!(job(&members[0], P256).key().presignatures(&path("m")), quota(128));
}

#[test]
fn a_time_out_spoils_no_presignature_of_a_member_who_was_not_in_the_run() {
    let all = members(&dealer(P256, 4, 1, 2), &[]);
    let with = |third: usize| presigning(&[0, 1, third].map(|index| all[index].clone()), 1);
    assert_eq!(Network::new(&with(3)).run().outcome, Some(Outcome::Presigned));

    // Member 4 lets this job's invitation pass, and member 3 its ticket.
    let mut table = Table::of(&with(2)).started();
    table.answer_truly(&[1, 2]);
    assert!(table.waits_for(3) && table.waits_for(4));
    table.coordinator.tick(Duration::ZERO);
    table.coordinator.tick(table.coordinator.deadline().unwrap());
    assert_eq!(table.poll(), Some(INVITE));
    assert_eq!(table.job.key().presignatures(&path("m")), 1);
}

/// An enclave that makes offers, and refuses every step.
struct Refusing(Member, RefusalKind);

impl EnclaveHandle for Refusing {
    fn member(&self) -> MemberId {
        self.0.id()
    }

    fn call(&self, request: &[u8]) -> quorate::Result<Vec<u8>> {
        match SigningCall::from_bytes("call", request) {
            Ok(SigningCall::Step(_)) => Ok(calls::reply(Err(Refusal::new(self.1, "no step today")))),
            _ => self.0.call(request),
        }
    }
}

#[test]
fn a_signer_whose_platform_fails_tells_its_own_host_and_does_not_blame_the_run() {
    let members = three(P256);
    let receive = |kind| {
        let enclave = Arc::new(Refusing(members[1].clone(), kind));
        let key = members[1].committee().linked_key::<Sign>(P256.name(), Some(enclave), Default::default());
        let mut jobs = jobs(&members, P256);
        jobs[1] = key.unwrap().job(MESSAGE).unwrap();
        let Table { mut signers, asked, .. } = Table::of(&jobs).started();
        signers[1].receive(id(1), &asked[&2]).map(|()| signers[1].poll())
    };
    let aborted = receive(RefusalKind::Protocol);
    assert!(matches!(aborted, Ok(Some(Action::Send { bytes, .. })) if bytes[KIND] == ABORTED));
    assert_says(receive(RefusalKind::Platform), "no step today");
}

#[test]
fn a_signer_repeats_its_last_answer_and_ignores_an_earlier_request() {
    let mut table = Table::invited(P256).started();
    let ticket = table.asked[&2].clone();
    assert_eq!(table.true_answer(2), table.true_answer(2));
    table.answer_truly(&EVERYONE);
    assert_eq!(table.poll(), Some(LETTERS));
    table.answer_truly(&EVERYONE);
    table.signers[1].receive(id(1), &ticket).unwrap();
    assert!(table.signers[1].poll().is_none());
    assert_eq!(table.poll(), Some(LETTERS));
}

#[test]
fn the_others_sign_although_one_offer_is_not_signed() {
    let mut table = Table::of(&jobs(&members(&dealer(P256, 4, 1, 2), &[]), P256));
    table.answer_truly(&[1, 2]);
    table.say(3, OFFER, &zeros(96).to_bytes());
    assert_eq!((table.poll(), &table.outcome), (None, &None));
    table.answer_truly(&[4]);
    assert_eq!(table.poll(), Some(TICKET));
}

#[test]
fn a_presignature_with_a_signer_who_has_been_excluded_is_not_spent() {
    let all = members(&dealer(P256, 4, 1, 2), &[]);
    assert_eq!(Network::new(&presigning(&all[..3], 1)).run().outcome, Some(Outcome::Presigned));
    job(&all[0], P256).key().exclude(id(3));
    assert!(!Table::of(&jobs(&all, P256)).asked.contains_key(&3));
}
