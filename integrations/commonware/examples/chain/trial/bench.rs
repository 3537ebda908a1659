//! The trial's means: it founds the chain, sends what clients send, and waits for things to happen.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant, SystemTime};

use commonware_runtime::tokio::Context;
use quorate::setup::{self, Draft, Policy, Roster, Session};
use quorate::storage::NewDirectory;
use quorate::{Backend, Decrypt, MemberId, PublicKey};

use super::Input;
use super::light_client::LightClient;
use super::processes::Processes;
use super::record::Record;
use crate::block::{Item, Kind, Stake};
use crate::genesis::{Addresses, CLIENT, Genesis, Secrets};
use crate::network::{self, Link, Message};
use crate::{CHAIN, Certificate, Result, state};

/// For the whole trial. It is far above what a busy machine needs, and only turns a hang into a failure.
const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);
/// A chain that makes no final block for this long has halted, even if it would go on later.
const LONGEST_GAP: Duration = Duration::from_secs(120);
/// Clients wait while this many payments are unread, so that a slow chain gets less work.
const IN_FLIGHT: usize = 3;

const TICK: Duration = Duration::from_millis(500);

pub struct Bench {
    pub processes: Processes,
    pub record: Record,
    pub client: LightClient,
    pub link: Link,
    /// The last certificate that a validator has sent.
    pub certificate: Option<Certificate>,
    /// Each payment that has been sent, with its ciphertext.
    pub payments: BTreeMap<Vec<u8>, Item>,
    /// Whether it sends new payments.
    pub is_paying: bool,
    /// Sent at each tick, besides the payments that nobody has read.
    pub repeated: Option<Message>,
    pub longest_gap: Duration,

    inputs: Receiver<Input>,
    secrets: Vec<Secrets>,
    /// The first committee's. No payment is ever encrypted with anything else.
    key: PublicKey<Decrypt>,
    stakes: u64,
    started: Instant,
    last_block: Instant,
    next_tick: Instant,
}

impl Bench {
    /// Makes a home for each of the validators up to `all`, and a first committee of those up to `founders`.
    pub fn found(context: &Context, root: &Path, founders: u16, all: u16) -> Result<Self> {
        let (inbox, inputs) = mpsc::channel();
        let mut processes = Processes::new(root, inbox.clone());
        let secrets = (0..=all).map(Secrets::generate).collect::<Result<Vec<_>>>()?;
        let address = |node: &Secrets| Ok((node.id, (node.peer(), processes.hold(node.id)?)));
        let addresses = secrets.iter().map(address).collect::<Result<Addresses>>()?;

        let made = first_committee(&secrets[1..=founders.into()])?;
        let genesis = Genesis { committee: made.committee, addresses };
        for node in &secrets[1..] {
            let home = processes.home(node.id);
            fs::create_dir(&home)?;
            genesis.write(&home)?;
            node.write(&home)?;
        }
        for member in made.members {
            let place = NewDirectory::new(processes.home(member.id.get()).join("keys/epoch-1"))?;
            place.write_member(&genesis.committee, &member.sealed)?;
        }

        processes.release(CLIENT);
        let deliver = Box::new(move |_, message| drop(inbox.send(Input::Message(message))));
        let (link, ..) = network::start(context, &secrets[usize::from(CLIENT)], &genesis.addresses, deliver);
        let now = Instant::now();
        Ok(Self {
            client: LightClient::new(&fs::read(processes.home(1).join("first.json"))?)?,
            key: genesis.committee.key::<Decrypt>("mempool")?.public().clone(),
            record: Record::default(),
            certificate: None,
            payments: BTreeMap::new(),
            is_paying: true,
            repeated: None,
            longest_gap: Duration::ZERO,
            stakes: 0,
            started: now,
            last_block: now,
            next_tick: now,
            processes,
            link,
            inputs,
            secrets,
        })
    }

    pub fn say(&self, text: impl std::fmt::Display) {
        println!("{:>4} s  height {:>4}  {text}", self.started.elapsed().as_secs(), self.record.height());
    }

    pub fn encrypt(&self, payment: &[u8]) -> Result<Item> {
        Ok(Item(Kind::Ciphertext, self.key.encrypt(CHAIN.as_bytes(), payment)?.into()))
    }

    /// Submits that a validator joins or leaves. The chain does the rest.
    pub fn stake(&mut self, id: u16, joins: bool) -> Result {
        let operator = joins.then(|| self.secrets[usize::from(id)].identity().public_key());
        let stake = Stake { number: self.stakes, member: MemberId::new(id)?, operator };
        self.repeated = Some(Message::Item(stake.sign(&self.secrets[usize::from(CLIENT)].network)));
        self.stakes += 1;
        Ok(())
    }

    /// Plays the clients until `holds`. Fails if blocks stop, a validator dies or disagrees, or time is up.
    pub fn wait(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> Result {
        while !holds(self) {
            if let Ok(input) = self.inputs.recv_timeout(TICK) {
                self.take(input)?;
            }
            if Instant::now() >= self.next_tick {
                self.tick()?;
            }
            if self.longest_gap.max(self.last_block.elapsed()) > LONGEST_GAP {
                return Err(
                    format!("blocks stopped at height {}, before {what}", self.record.height()).into()
                );
            }
            if self.started.elapsed() > TIME_LIMIT {
                return Err(format!("waited in vain until {what}").into());
            }
        }
        Ok(())
    }

    /// Takes all that has been said so far.
    pub fn drain(&mut self) -> Result {
        while let Ok(input) = self.inputs.try_recv() {
            self.take(input)?;
        }
        Ok(())
    }

    fn take(&mut self, input: Input) -> Result {
        let height = self.record.height();
        match input {
            Input::Line(id, line) => self.record.take(id, &line)?,
            // All validators answer, so most answers come too late to be the next.
            Input::Message(Message::Successor(file, proof)) => drop(self.client.follow(&file, &proof)),
            Input::Message(Message::Final(certificate)) => self.certificate = Some(*certificate),
            Input::Message(_) => {}
        }
        if self.record.height() > height {
            self.longest_gap = self.longest_gap.max(self.last_block.elapsed());
            self.last_block = Instant::now();
        }
        Ok(())
    }

    fn tick(&mut self) -> Result {
        self.next_tick = Instant::now() + TICK;
        self.processes.check_alive()?;
        if self.is_paying && self.payments.len() < self.record.plaintexts.len() + IN_FLIGHT {
            let payment = format!("payment {}", self.payments.len()).into_bytes();
            self.payments.insert(payment.clone(), self.encrypt(&payment)?);
        }
        let unread =
            self.payments.iter().filter(|(payment, _)| !self.record.plaintexts.contains_key(*payment));
        let messages = unread.map(|(_, item)| Message::Item(item.clone())).chain(self.repeated.clone());
        messages.for_each(|message| self.link.broadcast(&message));
        self.link.broadcast(&Message::WantSuccessor(self.client.committee().epoch().get()));
        Ok(())
    }
}

/// There is no chain yet to carry a run, so the founders' set-up is in this process.
fn first_committee(founders: &[Secrets]) -> Result<setup::Local> {
    let mut draft =
        Draft::new(CHAIN, 0, SystemTime::now().try_into()?, Duration::from_secs(10), Policy::Software);
    let validator = |node: &Secrets| Ok((MemberId::new(node.id)?, node.identity().public_key()));
    state::seat(&mut draft, &founders.iter().map(validator).collect::<Result<_>>()?)?;
    let roster = Roster::new(draft)?;
    let sessions =
        founders.iter().map(|node| Session::setup(&roster, &node.identity(), &Backend::software()));
    Ok(setup::run_local(sessions.collect::<std::result::Result<_, _>>()?)?)
}
