//! One holder's part in making a loose key: a generation's rounds, and then everyone's receipts.
//!
//! There is no coordinator, since a generation needs every holder anyway. Each holder's ticket is the offers that it got.
//! If a faulty one sends two, the tickets differ and no letter opens.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use quorate_common::internal::base::sift::Expect;
use quorate_common::internal::calls::Codec;
use quorate_common::internal::calls::loose::{Generating, LooseCall};
use quorate_common::internal::loose::{Record, Terms};
use quorate_common::internal::ticket::{Name, Ticket};
use quorate_common::{Error, Fingerprint, MemberId, Result};

use super::key::{LooseKey, ask, rest};
use super::message::Message;
use crate::{Member, Sealed};

/// Something for the driver of a [`Making`] to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Send these bytes, which hold no secret in the clear, over an authenticated link.
    Send {
        /// The recipient.
        to: MemberId,
        /// The message.
        bytes: Arc<[u8]>,
    },
    /// A quorum and `t` more holders have signed that the key is on their disks. Only now may anyone rely on it.
    Done(Record),
}

/// Makes one loose key. It writes to this member's directory, and does no other I/O.
pub struct Making {
    member: Member,
    directory: PathBuf,
    terms: Terms,
    name: Name,
    stage: Stage,
    /// The others' offers and letters, by round.
    rounds: BTreeMap<u8, BTreeMap<MemberId, Vec<u8>>>,
    /// The receipts that have yet to be checked.
    claims: BTreeMap<MemberId, (Fingerprint, [u8; 64])>,
    /// The holders whose receipts hold.
    stored_by: BTreeSet<MemberId>,
    sent: Vec<Step>,
    steps: VecDeque<Step>,
}

enum Stage {
    Offered { label: Name, offer: Vec<u8> },
    Round { ticket: Name, round: u8 },
    Stored(Record),
    Over,
}

/// What a call of a generation gives.
enum Reply {
    Letters(BTreeMap<MemberId, Vec<u8>>),
    Made(Sealed),
}

impl Making {
    fn new(member: &Member, directory: &Path, terms: &Terms, name: Name) -> Self {
        Self {
            member: member.clone(),
            directory: directory.into(),
            terms: terms.clone(),
            name,
            stage: Stage::Over,
            rounds: BTreeMap::new(),
            claims: BTreeMap::new(),
            stored_by: BTreeSet::new(),
            sent: Vec::new(),
            steps: VecDeque::new(),
        }
    }

    pub(super) fn generate(member: &Member, directory: &Path, terms: &Terms, label: Name) -> Result<Self> {
        let mut making =
            Self::new(member, directory, terms, terms.generation(member.committee().signed(), &label));
        let offer = ask(member, &LooseCall::Offer(false), rest)?;
        making.send_all(&Message::Round(0, &offer));
        making.stage = Stage::Offered { label, offer };
        Ok(making)
    }

    pub(super) fn stored(member: &Member, directory: &Path, key: &LooseKey) -> Self {
        let mut making = Self::new(member, directory, &key.record().terms, key.record().origin);
        making.announce(key);
        making
    }

    /// What its messages name it by. It is the same at every holder.
    pub fn name(&self) -> [u8; 32] {
        self.name
    }

    /// The name in a message, which is only a claim.
    pub fn name_of(message: &[u8]) -> Result<[u8; 32]> {
        Message::read(message).map(|(name, _)| name)
    }

    /// Takes a message from the holder `from`, whom the link must have authenticated. An error changes nothing.
    ///
    /// This member's own [receipt](Self::receipt) from an earlier making of the same name takes it to that key.
    pub fn receive(&mut self, from: MemberId, bytes: &[u8]) -> Result<()> {
        self.terms.point(from)?;
        let is_own = from == self.member.id();
        match Message::read(bytes)? {
            (name, _) if name != self.name => {
                return Err(Error::invalid("message", "it is for another making"));
            }
            (_, Message::Receipt(id, _)) if is_own && matches!(self.stage, Stage::Offered { .. }) => {
                let key = LooseKey::read(&self.member, &self.directory, id).ok();
                if let Some(key) = key.filter(|key| key.record().origin == self.name) {
                    self.steps.clear();
                    self.announce(&key);
                }
            }
            _ if is_own => {}
            (_, Message::Round(round, content)) => {
                drop(self.rounds.entry(round).or_default().insert(from, content.into()))
            }
            (_, Message::Receipt(id, signature)) => drop(self.claims.insert(from, (id, signature))),
        }
        Ok(())
    }

    /// The next thing to do. The work happens here, and an error ends the making.
    pub fn poll(&mut self) -> Result<Option<Step>> {
        while self.steps.is_empty() && self.advance()? {}
        Ok(self.steps.pop_front())
    }

    /// Sends everything again, as links that lose messages need.
    pub fn repeat(&mut self) {
        self.steps.extend(self.sent.iter().cloned());
    }

    /// This member's message that it has stored the key, once it has. Give it to holders who ask after the end.
    pub fn receipt(&self) -> Option<Arc<[u8]>> {
        match self.sent.last().filter(|_| self.stored_by.contains(&self.member.id()))? {
            Step::Send { bytes, .. } => Some(bytes.clone()),
            Step::Done(_) => None,
        }
    }

    fn others(&self) -> Vec<MemberId> {
        self.terms.holders.iter().copied().filter(|&id| id != self.member.id()).collect()
    }

    fn send(&mut self, to: MemberId, message: &Message<'_>) {
        let step = Step::Send { to, bytes: message.write(&self.name) };
        self.sent.push(step.clone());
        self.steps.push_back(step);
    }

    fn send_all(&mut self, message: &Message<'_>) {
        self.others().into_iter().for_each(|to| self.send(to, message));
    }

    fn announce(&mut self, key: &LooseKey) {
        self.send_all(&Message::Receipt(key.record().id(), key.receipt));
        self.stored_by.insert(self.member.id());
        self.stage = Stage::Stored(key.record().clone());
    }

    /// Takes a step if all that it needs has come, and says so.
    fn advance(&mut self) -> Result<bool> {
        let round = match &self.stage {
            Stage::Offered { .. } => 0,
            Stage::Round { round, .. } => *round,
            Stage::Stored(record) => return Ok(self.count_receipts(record.clone())),
            Stage::Over => return Ok(false),
        };
        let Some(mail) = self.rounds.get(&round).filter(|mail| mail.len() + 1 == self.terms.holders.len())
        else {
            return Ok(false);
        };
        let mut mail: BTreeMap<_, _> = mail.iter().map(|(&from, bytes)| (from, bytes[..].into())).collect();
        let (ticket, call) = match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Offered { label, offer } => {
                mail.insert(self.member.id(), offer.into());
                let ticket = Ticket { offers: mail };
                (ticket.name(&self.name), LooseCall::Generate(((self.terms.clone(), label), ticket)))
            }
            Stage::Round { ticket, .. } => (ticket, LooseCall::Continue((ticket, mail))),
            Stage::Stored(_) | Stage::Over => return Ok(false),
        };
        let reply = ask(&self.member, &call, |reply| {
            Ok(match Generating::read(reply)? {
                Generating::Letters(letters) => {
                    Reply::Letters(letters.into_iter().map(|(to, it)| (to, it.into())).collect())
                }
                Generating::Made(sealed) => Reply::Made(sealed.to_vec().into()),
            })
        });
        match reply? {
            Reply::Letters(letters) => {
                letters.iter().for_each(|(&to, letter)| self.send(to, &Message::Round(round + 1, letter)));
                self.stage = Stage::Round { ticket, round: round + 1 };
            }
            Reply::Made(sealed) => self.announce(&LooseKey::store(&self.member, &self.directory, sealed)?),
        }
        Ok(true)
    }

    /// With `t` of those who signed lying, a quorum still has the key.
    fn count_receipts(&mut self, record: Record) -> bool {
        let (committee, id, claims) =
            (self.member.committee(), record.id(), std::mem::take(&mut self.claims));
        let claims =
            claims.iter().filter(|(_, claim)| claim.0 == id).map(|(&from, claim)| (from, &claim.1[..]));
        let verdicts = record.receipt_subject().check(committee.signed(), claims.clone(), Expect::Good);
        self.stored_by.extend(claims.zip(verdicts).filter(|(_, holds)| *holds).map(|((from, _), _)| from));
        let is_done = self.stored_by.len() >= usize::from(self.terms.quorum.get() + committee.faults());
        if is_done {
            self.steps.push_back(Step::Done(record));
            self.stage = Stage::Over;
        }
        is_done
    }
}

impl fmt::Debug for Making {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Making").field(&hex::encode(self.name)).finish()
    }
}
