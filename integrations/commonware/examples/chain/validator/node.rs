//! What a validator does with each input, and with each block that becomes final.

use std::path::Path;
use std::time::SystemTime;

use commonware_parallel::Sequential;
use quorate::setup::{Consent, Event, Step};
use quorate::testing::Dealer;
use quorate::{Backend, Coin, Decrypt, Evidence, Key, Member, Sign, storage};
use quorate_commonware::Verifier;
use quorate_commonware::epochs::{Action, Operator};

use super::Input;
use super::blocks::Blocks;
use super::proposals::Proposals;
use super::reader::Reader;
use super::store::Store;
use crate::block::{Item, Kind};
use crate::genesis::{CLIENT, Genesis, Secrets};
use crate::network::{Link, Message};
use crate::report::Report;
use crate::state::State;
use crate::{CHAIN, Digest, Peer, Result};

pub struct Node {
    id: u16,
    link: Link,
    store: Store,
    blocks: Blocks,
    proposals: Proposals,
    /// Its own entries and evidence that are not final yet.
    published: Vec<Item>,
    reader: Reader,
    operator: Operator,
    verifier: Verifier<Peer>,
    /// The height up to which it has acted on the final blocks.
    acted: u64,
    /// The height of the chain at the last tick, and the peer that it last asked.
    ticked: u64,
    asked: u16,
    /// Whether the next entry that it posts is its deal.
    is_dealing: bool,
    hangs_after_deal: bool,
    /// The mempool key in a broken enclave, which signs wrong shares.
    broken: Option<Key<Decrypt>>,
}

impl Node {
    /// Starts from whatever `home` holds. There is no other way to start, so a crash needs no special care.
    pub fn open(home: &Path, genesis: &Genesis, secrets: &Secrets, link: Link) -> Result<Self> {
        let (store, records) = Store::open(&home.join("blocks"))?;
        let (mut blocks, mut reader) = (Blocks::new(State::new(genesis)), Reader::default());
        for record in records {
            match record {
                Message::Block(block) => blocks.push(block, None)?,
                Message::Final(certificate) => blocks.attach(*certificate),
                Message::Shares(height, shares) => reader.restore(height, shares),
                _ => return Err("the file of blocks holds something else".into()),
            }
        }
        Report::Started.say(blocks.tip.height(), "");

        // The engine's quorum falls when a validator goes.
        let mut consent = Consent::default();
        consent.lower_quorum = true;
        let (votes, leaders) =
            (genesis.committee.key::<Sign>("votes")?, genesis.committee.key::<Coin>("leaders")?);
        Ok(Self {
            id: secrets.id,
            link,
            store,
            proposals: Proposals::default(),
            published: Vec::new(),
            operator: Operator::new(home.join("keys"), secrets.identity(), Backend::software(), consent),
            verifier: Verifier::new(
                CHAIN.as_bytes(),
                votes.public().clone(),
                Some(leaders.public().clone()),
            )?,
            acted: 0,
            ticked: 0,
            asked: secrets.id,
            is_dealing: false,
            hangs_after_deal: false,
            broken: None,
            blocks,
            reader,
        })
    }

    pub fn epoch(&self) -> u64 {
        self.blocks.tip.epoch()
    }

    /// Its member in the present epoch, if it has keys, and the block that this epoch builds on.
    pub fn seat(&mut self) -> Result<Option<(Member, Digest)>> {
        Ok(self
            .operator
            .member(self.blocks.tip.epochs.committee())?
            .map(|member| (member, self.blocks.genesis())))
    }

    pub fn take(&mut self, input: Input) -> Result {
        match input {
            Input::Message(from, message) => self.receive(from, message)?,
            Input::Question(question) => self.proposals.questions.push(*question),
            Input::Relay(digest) => {
                if let Some(block) = self.blocks.get(&digest) {
                    self.link.broadcast(&Message::Block(block.clone()));
                }
            }
            Input::Final(certificate) if self.blocks.is_news(&certificate) => {
                let records = self.blocks.certify(*certificate)?;
                self.keep(&records)?;
            }
            Input::Final(_) => {}
            Input::Scheme(event) => match *event {
                quorate_commonware::Event::Evidence(evidence) => self.accuse(&evidence),
                // Starting the process again is the cure for the others.
                event => return Err(format!("the enclave failed: {event:?}").into()),
            },
            Input::Hang => {
                self.hangs_after_deal = true;
                Report::WillHang.say(self.epoch(), "");
            }
            Input::Break => {
                let epoch = self.blocks.tip.epochs.committee().epoch();
                let (committee, sealed) = storage::read_member(self.operator.directory(epoch))?;
                let thief = Dealer::from_sealed(committee, [&sealed[..]])?;
                self.broken = Some(thief.broken_member(quorate::MemberId::new(self.id)?)?.key("mempool")?);
            }
        }
        Ok(())
    }

    fn receive(&mut self, from: u16, message: Message) -> Result {
        let mut answers = Vec::new();
        match message {
            Message::Item(item) => self.proposals.submit(item, &self.blocks.tip),
            Message::Letter(letter) => self.operator.receive(&letter),
            Message::Block(block) => self.blocks.insert(from, block),
            Message::Final(certificate) => {
                let mut rng = commonware_utils::sys_rng();
                if self.blocks.is_news(&certificate)
                    && certificate.verify(&mut rng, &self.verifier, &Sequential)
                {
                    self.take(Input::Final(certificate))?;
                }
            }
            Message::Shares(height, shares) => self.reader.offer(from, height, shares),
            Message::Successor(..) => {}
            Message::WantBlock(digest) => {
                answers.extend(self.blocks.get(&digest).cloned().map(Message::Block))
            }
            Message::WantBlocksAbove(height) => answers = self.blocks.above(height),
            Message::WantSharesAbove(height) => answers = self.reader.above(self.id, height),
            Message::WantSuccessor(epoch) => {
                let next =
                    self.blocks.tip.epochs.periods().find(|period| period.committee.epoch().get() > epoch);
                answers.extend(next.and_then(|next| {
                    let proof = next.succession.as_ref()?.to_bytes();
                    Some(Message::Successor(next.committee.to_json().into(), proof.into()))
                }));
            }
        }
        answers.iter().for_each(|answer| self.link.send(from, answer));
        Ok(())
    }

    /// Blocks are on disk before anything acts on them.
    fn keep(&mut self, records: &[Message]) -> Result {
        if !records.is_empty() {
            self.store.append(records)?;
            self.proposals.prune(&self.blocks.tip);
        }
        Ok(())
    }

    pub fn work(&mut self) -> Result {
        let records = self.blocks.catch_up()?;
        self.keep(&records)?;
        self.proposals.answer(self.id, &mut self.blocks);
        while self.acted < self.blocks.tip.height() {
            self.acted += 1;
            self.act_on(self.acted)?;
        }
        for evidence in self.reader.advance(&self.blocks, &mut self.store)? {
            self.accuse(&evidence);
        }
        let mut actions = Vec::new();
        let epochs = &self.blocks.tip.epochs;
        self.operator.poll(epochs, self.reader.height, SystemTime::now(), |action| actions.push(action))?;
        actions.into_iter().for_each(|action| self.carry_out(action));
        Ok(())
    }

    /// No share leaves before its block is final, so no one can order by what a transaction says.
    fn act_on(&mut self, height: u64) -> Result {
        let (block, epochs) =
            (self.blocks.at(height).ok_or("a final block is missing")?, &self.blocks.tip.epochs);
        Report::Final.say(height, format_args!("{} {}", block.round.0, block.digest()));
        if self.proposals.own.remove(&block.digest()) {
            Report::Led.say(block.round.0, "");
        }
        for bytes in block.all(Kind::Evidence).filter(|_| self.broken.is_none()) {
            Report::Convicted.say(height, hex::encode(bytes));
            let evidence = Evidence::from_bytes(bytes)?;
            if let Some(period) = epochs.periods().rfind(|period| evidence.verify(&period.committee).is_ok())
            {
                self.operator
                    .member(&period.committee)?
                    .map(|member| member.convict(&evidence))
                    .transpose()?;
            }
        }
        let committee = epochs.committee_at(height).ok_or("a block has no committee")?;
        if height > self.reader.height
            && block.ciphertexts().next().is_some()
            && let Some(member) = self.operator.member(committee)?
        {
            let key = self.broken.clone().map_or_else(|| member.key("mempool"), Ok)?;
            let share = key.batch(block.ciphertexts())?.share()?;
            self.link.broadcast(&Message::Shares(height, vec![share.clone()]));
            if self.broken.is_none() {
                self.reader.offer(self.id, height, vec![share]);
            }
        }
        Ok(())
    }

    fn carry_out(&mut self, action: Action) {
        let height = self.blocks.tip.height();
        match action {
            Action::Post(entry) => {
                self.publish(Item(Kind::Entry, entry.to_vec().into()));
                if std::mem::take(&mut self.is_dealing) && self.hangs_after_deal {
                    Report::Dealt.say(self.epoch(), "");
                    loop {
                        std::thread::park();
                    }
                }
            }
            Action::Send { to, letter } => self.link.send(to.get(), &Message::Letter(letter.to_vec().into())),
            Action::Resumed(epoch) => Report::Resumed.say(epoch.get(), ""),
            Action::Retired(epoch) => Report::Retired.say(epoch.get(), ""),
            Action::Event(event) => {
                if let Event::Phase { step, .. } = event {
                    self.is_dealing = step == Step::Deal;
                }
                Report::Note.say(height, event);
            }
            Action::Done(outcome) => {
                Report::Note.say(height, format_args!("done; left out: {:?}", outcome.left_out))
            }
            other => Report::Note.say(height, format_args!("{other:?}")),
        }
    }

    fn accuse(&mut self, evidence: &Evidence) {
        if self.broken.is_none() {
            self.publish(Item(Kind::Evidence, evidence.to_bytes().into()));
        }
    }

    fn publish(&mut self, item: Item) {
        self.link.broadcast(&Message::Item(item.clone()));
        self.proposals.submit(item.clone(), &self.blocks.tip);
        if !self.published.contains(&item) {
            self.published.push(item);
        }
    }

    /// A peer that was behind, or not connected, has dropped these. The operator would repeat its entries only
    /// after a quarter of the run's patience.
    pub fn publish_again(&mut self) {
        self.published.retain(|item| self.proposals.holds(item));
        self.published.iter().for_each(|item| self.link.broadcast(&Message::Item(item.clone())));
    }

    /// Asks for what it lacks: named blocks of everyone, and the rest of each other validator in turn.
    pub fn ask(&mut self, is_voting: bool) {
        for digest in std::mem::take(&mut self.blocks.wanted) {
            self.link.broadcast(&Message::WantBlock(digest));
        }
        let ids = self.link.addresses.keys().copied().filter(|&id| id != self.id && id != CLIENT);
        self.asked = ids.clone().find(|&id| id > self.asked).or(ids.min()).unwrap_or(self.id);
        let (height, decrypted) = (self.blocks.tip.height(), self.reader.height);
        if !is_voting || height == self.ticked {
            self.link.send(self.asked, &Message::WantBlocksAbove(height));
        }
        if decrypted < self.ticked {
            self.link.send(self.asked, &Message::WantSharesAbove(decrypted));
        }
        self.ticked = height;
    }
}
