//! Coordinating ECDSA: one run at a time, whose letters are passed on round by round.
//!
//! A run that fails names no culprit. So each failure is a *strike* against all its signers, and the next run takes
//! those with the fewest. With one faulty member, that finds an honest set in the first `n` runs.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::action::Outcome;
use super::message::{Reply, ToCoordinator, ToSigner, Turn};
use super::strategy::{Desk, Strategy};
use crate::base::codec::Codec;
use crate::calls::signing::StepReply;
use crate::client::stock::Presigned;
use crate::math::transcript::Transcript;
use crate::schemes::ecdsa::{self, Part};
use crate::ticket::{OFFER_LIMIT, Ticket};
use crate::{MemberId, Protocol};

/// How many runs of one job may fail.
const BUDGET: u64 = 32;
/// The strikes for not answering, which unlike a failed check does name its member.
const SILENCE: u32 = 4;
/// More rounds of letters than any protocol has.
const ROUNDS: u8 = 16;

struct Run {
    turn: Turn,
    signers: Vec<MemberId>,
    answers: BTreeMap<MemberId, Answer>,
}

enum Answer {
    Letters(BTreeMap<MemberId, Vec<u8>>),
    Presigned,
    Part(Part),
    Lost,
    Failed,
}

pub(super) struct Relay {
    /// The strikes against each member who may sign.
    strikes: BTreeMap<MemberId, u32>,
    offers: BTreeMap<MemberId, Vec<u8>>,
    /// Each member's last offer that went into a ticket. It may arrive again.
    used: BTreeMap<MemberId, Vec<u8>>,
    /// Those who have let an invitation pass, and are not waited for.
    absent: BTreeSet<MemberId>,
    run: Option<Run>,
    /// Whether that run is the spending of a presignature.
    is_spending: bool,
    failures: u64,
    presignatures: usize,
}

impl Relay {
    pub fn new(desk: &mut Desk) -> Self {
        let job = desk.job.clone();
        let mut relay = Self {
            strikes: job.candidates().into_iter().map(|id| (id, 0)).collect(),
            offers: BTreeMap::new(),
            used: BTreeMap::new(),
            absent: BTreeSet::new(),
            run: None,
            is_spending: false,
            failures: 0,
            presignatures: 0,
        };
        let take = || {
            job.task
                .input
                .as_ref()
                .and_then(|_| job.state().memory.stock.take_presignature(job.task.key, &job.task.path))
        };
        let is_usable =
            |presigned: &Presigned| presigned.signers.iter().all(|id| relay.strikes.contains_key(id));
        match core::iter::from_fn(take).find(is_usable) {
            Some(Presigned { ticket, signers, .. }) => {
                desk.ask(signers.iter().copied(), &ToSigner::Spend(ticket));
                relay.is_spending = true;
                relay.run = Some(Run { turn: Turn { ticket, round: 0 }, signers, answers: BTreeMap::new() });
            }
            None => relay.invite(desk),
        }
        relay
    }

    /// Asks for the offers that the next run could use, or ends the job if there is to be none.
    fn invite(&mut self, desk: &mut Desk) {
        if desk.job.task.input.is_none() && self.presignatures >= desk.job.presignatures {
            desk.finish(Outcome::Presigned);
        } else if self.failures >= BUDGET {
            desk.finish(Outcome::Undecided);
        } else {
            desk.ask(
                self.strikes.keys().copied().filter(|id| !self.offers.contains_key(id)),
                &ToSigner::Invite([]),
            );
        }
    }

    fn fail(&mut self, desk: &mut Desk, members: &[MemberId], strikes: u32) {
        for &member in members {
            self.strikes.entry(member).and_modify(|sum| *sum += strikes);
        }
        // A presignature needs all its signers, so whoever spoiled this one would spoil its others too.
        if core::mem::take(&mut self.is_spending) {
            members.iter().for_each(|&member| desk.job.state().memory.stock.drop_presignatures_of(member));
        }
        self.failures += 1;
        self.invite(desk);
    }

    /// The signers of the next run, unless members with fewer strikes may still offer.
    fn choose(&self, desk: &Desk, need: usize) -> Option<Vec<MemberId>> {
        let round = Transcript::new("order of signers").bytes(desk.job.id().as_bytes()).number(self.failures);
        let mut ranked: Vec<_> = self.strikes.iter().filter(|(id, _)| !self.absent.contains(id)).collect();
        ranked
            .sort_by_cached_key(|&(id, strikes)| (*strikes, round.clone().number(id.get().into()).digest()));
        let most = ranked.get(need.checked_sub(1)?)?.1;
        let (mut signers, mut candidates) =
            (Vec::new(), ranked.iter().take_while(|(_, strikes)| *strikes <= most));
        while signers.len() < need {
            match candidates.next()? {
                (id, _) if self.offers.contains_key(id) => signers.push(**id),
                (_, strikes) if *strikes < most => return None,
                _ => {}
            }
        }
        signers.sort_unstable();
        Some(signers)
    }

    fn start_run(&mut self, desk: &mut Desk) {
        let job = desk.job.clone();
        let need = job.state().decoded.spec.signers();
        while self.strikes.len() >= need {
            let Some(signers) = (self.offers.len() >= need).then(|| self.choose(desk, need)).flatten() else {
                return;
            };
            let offers = signers.iter().filter_map(|id| Some((*id, &self.offers.get(id)?[..])));
            let Ok(unsigned) = job.interactive_key().map(|key| key.unsigned(offers.clone())) else { break };
            if unsigned.is_empty() {
                let ticket = Ticket { offers: offers.map(|(id, offer)| (id, offer.into())).collect() };
                let turn = Turn { ticket: ticket.name(job.id().as_bytes()), round: 0 };
                desk.ask(signers.iter().copied(), &ToSigner::Ticket(ticket));
                self.used.extend(signers.iter().filter_map(|id| self.offers.remove_entry(id)));
                self.run = Some(Run { turn, signers, answers: BTreeMap::new() });
                return;
            }
            self.strikes.retain(|id, _| !unsigned.contains(id));
            self.offers.retain(|id, _| !unsigned.contains(id));
        }
        desk.finish(Outcome::Undecided);
    }

    /// Goes on from a round that every signer has answered. `None` if their answers do not fit together.
    fn conclude(&mut self, desk: &mut Desk, run: &Run) -> Option<()> {
        let (job, answers) = (desk.job.clone(), || run.answers.iter());
        match run.answers.values().next()? {
            Answer::Letters(_) => {
                let turn = Turn { round: run.turn.round + 1, ..run.turn };
                let sent = answers().map(|(&from, answer)| match answer {
                    Answer::Letters(letters) if turn.round <= ROUNDS => Some((from, letters)),
                    _ => None,
                });
                let sent: Vec<_> = sent.collect::<Option<_>>()?;
                for &to in &run.signers {
                    let letters =
                        sent.iter().filter_map(|(from, letters)| Some((*from, letters.get(&to)?[..].into())));
                    desk.ask([to], &ToSigner::Letters((turn, letters.collect())));
                }
                self.run = Some(Run { turn, signers: run.signers.clone(), answers: BTreeMap::new() });
            }
            Answer::Part(_) => {
                let parts = answers()
                    .map(|(_, answer)| if let Answer::Part(part) = answer { Some(*part) } else { None });
                let signature =
                    ecdsa::combine(&job.state().decoded.spec, &parts.collect::<Option<Vec<_>>>()?)?;
                desk.publish(job.task.input.as_ref().and_then(|_| job.accept(&signature).ok())?);
            }
            _ => {
                answers()
                    .all(|(_, answer)| matches!(answer, Answer::Presigned) && job.task.input.is_none())
                    .then_some(())?;
                let (key, path) = (job.task.key, job.task.path.clone());
                let presigned =
                    Presigned { key, path, ticket: run.turn.ticket, signers: run.signers.clone() };
                job.state().memory.stock.put_presignature(job.quota(), presigned);
                self.presignatures += 1;
                self.invite(desk);
            }
        }
        Some(())
    }
}

impl Run {
    /// What a signer's reply comes to. Letters are kept only if there is one of a fair length for each other signer.
    fn read(&self, from: MemberId, step: StepReply<'_>, protocol: Option<Protocol>) -> Answer {
        match step {
            StepReply::Letters(letters) => {
                let longest = protocol.map_or(0, Protocol::longest_letter);
                let fits = letters.keys().eq(self.signers.iter().filter(|&&id| id != from))
                    && letters.values().all(|letter| letter.0.len() <= longest);
                let kept = || letters.into_iter().map(|(to, letter)| (to, letter.into())).collect();
                if fits { Answer::Letters(kept()) } else { Answer::Failed }
            }
            StepReply::Presigned(_) => Answer::Presigned,
            StepReply::Part(part) => Part::from_bytes("part", &part).map_or(Answer::Failed, Answer::Part),
        }
    }
}

impl Strategy for Relay {
    fn receive(&mut self, desk: &mut Desk, from: MemberId, message: ToCoordinator<'_>) {
        let owed =
            self.run.as_mut().filter(|run| run.signers.contains(&from) && !run.answers.contains_key(&from));
        match (message, owed) {
            (ToCoordinator::Offer(offer), None) => {
                let is_new =
                    offer.0.len() <= OFFER_LIMIT && self.used.get(&from).is_none_or(|used| **used != *offer);
                if !is_new || !self.strikes.contains_key(&from) {
                    return;
                }
                self.offers.insert(from, offer.into());
                self.absent.remove(&from);
            }
            (ToCoordinator::Reply(Reply { turn, step, .. }), Some(run)) if turn == run.turn => {
                run.answers.insert(from, run.read(from, step, desk.job.state().decoded.spec.protocol));
            }
            (ToCoordinator::Lost((ticket, _)), Some(run)) if ticket == run.turn.ticket => {
                run.answers.insert(from, Answer::Lost);
            }
            (ToCoordinator::Aborted(ticket), Some(run)) if ticket == run.turn.ticket => {
                run.answers.insert(from, Answer::Failed);
            }
            _ => return,
        }
        desk.unanswered.remove(&from);
    }

    fn advance(&mut self, desk: &mut Desk) {
        let has_failed = |answer: &Answer| matches!(answer, Answer::Lost | Answer::Failed);
        let is_over =
            |run: &mut Run| run.answers.len() == run.signers.len() || run.answers.values().any(has_failed);
        if let Some(run) = self.run.take_if(is_over) {
            let lost = run.answers.iter().filter(|(_, answer)| matches!(answer, Answer::Lost));
            let lost: Vec<_> = lost.map(|(&id, _)| id).collect();
            if !lost.is_empty() {
                self.fail(desk, &lost, 1);
            } else if run.answers.values().any(has_failed) || self.conclude(desk, &run).is_none() {
                self.fail(desk, &run.signers, 1);
            }
        }
        if self.run.is_none() && !desk.is_done {
            self.start_run(desk);
        }
    }

    fn time_out(&mut self, desk: &mut Desk) {
        let silent: Vec<_> = desk.unanswered.keys().copied().collect();
        self.absent.extend(&silent);
        match self.run.take() {
            Some(run) => {
                let owing: Vec<_> = silent.into_iter().filter(|id| run.signers.contains(id)).collect();
                self.fail(desk, &owing, SILENCE);
            }
            None => desk.ask_again(),
        }
    }
}
