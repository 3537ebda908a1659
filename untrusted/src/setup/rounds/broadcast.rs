//! The authenticated broadcast of Dolev and Strong (SIAM Journal on Computing 12, 1983), for all senders at once.
//!
//! A value counts in the `k`-th relaying round if `k` operators have signed it, its sender first.
//! Whoever accepts a value signs it and passes it on. After `f+1` rounds every honest member holds
//! the same values, because a chain that long has an honest signer, who told everyone.
//!
//! One more round follows the first. In it, members list the digests of what they hold, and
//! afterwards nobody is sent what it has listed. When all are honest, nothing is relayed at all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::{MemberId, Result};

use crate::setup::steps::{Parties, Verdict};
use crate::setup::{Identity, Reason, Step};

/// The round in which members list what they hold. In each later one, the round's number is the
/// length of a chain.
const HOLDINGS: usize = 1;

/// Two values convict a sender, so a third changes nothing.
const VALUES_PER_SENDER: usize = 2;

/// What each sender said, or why it said nothing.
pub type Verdicts = BTreeMap<MemberId, Verdict>;

/// A value, and the signatures that it has gathered.
#[derive(Clone)]
pub struct Value {
    pub body: Arc<[u8]>,
    digest: [u8; 32],
    chain: Vec<(MemberId, [u8; 64])>,
}

impl Value {
    /// A value that nobody has signed yet. No other run, step or sender has its digest.
    pub fn new(roster: &[u8; 32], step: Step, sender: MemberId, body: &[u8]) -> Self {
        let hash = Transcript::new("broadcast value")
            .bytes(roster)
            .number(step.number())
            .number(sender.get().into());
        Self { body: body.into(), digest: hash.bytes(body).digest(), chain: Vec::new() }
    }

    fn statement(&self) -> [u8; 64] {
        Transcript::new("broadcast").bytes(&self.digest).wide()
    }

    pub fn sign(&mut self, signer: MemberId, identity: &Identity) {
        self.chain.push((signer, identity.sign(&self.statement())));
    }

    /// A move that carries `values`.
    pub fn encode(values: &[&Self]) -> Vec<u8> {
        let mut out = Writer::default();
        out.count(values.len());
        for value in values {
            value.chain.write(out.bytes(&value.body));
        }
        out.finish()
    }
}

pub struct Broadcast {
    parties: Arc<Parties>,
    step: Step,
    /// The most bytes in each sender's value.
    limits: BTreeMap<MemberId, usize>,
    round: usize,
    /// What has been accepted of each sender.
    values: BTreeMap<MemberId, Vec<Value>>,
    /// What is still to be passed on, with this member's signature.
    relays: Vec<Value>,
    holdings: BTreeMap<MemberId, BTreeSet<[u8; 32]>>,
}

impl Broadcast {
    /// How many rounds one takes.
    pub fn rounds(faults: usize) -> usize {
        if faults == 0 { 1 } else { faults + 2 }
    }

    /// The most bytes in one move, given the limit of each sender's value.
    pub fn max_move(limits: impl Iterator<Item = usize>, faults: usize) -> usize {
        let values = limits.map(|limit| VALUES_PER_SENDER * (4 + limit + 4 + (faults + 1) * (2 + 64)));
        values.fold(4, usize::saturating_add)
    }

    pub fn new(
        parties: Arc<Parties>,
        step: Step,
        limits: BTreeMap<MemberId, usize>,
        own: Option<&[u8]>,
    ) -> Self {
        let values = limits.keys().map(|&id| (id, Vec::new())).collect();
        let mut broadcast =
            Self { parties, step, limits, round: 0, values, relays: Vec::new(), holdings: BTreeMap::new() };
        if let Some(body) = own {
            let me = broadcast.parties.me;
            broadcast.accept(me, Value::new(&broadcast.parties.roster, step, me, body));
        }
        broadcast
    }

    fn accept(&mut self, sender: MemberId, value: Value) {
        if self.round + 1 < Self::rounds(self.parties.faults) || sender == self.parties.me {
            let mut relay = value.clone();
            relay.sign(self.parties.me, &self.parties.identity);
            self.relays.push(relay);
        }
        self.values.entry(sender).or_default().push(value);
    }

    /// This round's move for each of `recipients`.
    pub fn moves(&mut self, recipients: &BTreeSet<MemberId>) -> BTreeMap<MemberId, Vec<u8>> {
        if self.round == HOLDINGS {
            let digests: Vec<_> = self.values.values().flatten().map(|value| value.digest).collect();
            let mut out = Writer::default();
            out.count(digests.len()).raw(digests.as_flattened());
            return recipients.iter().map(|&to| (to, out.as_bytes().into())).collect();
        }
        let relays = std::mem::take(&mut self.relays);
        let lacks = |to, value: &Value| {
            value.chain.iter().all(|(signer, _)| *signer != to)
                && self.holdings.get(&to).is_none_or(|held| !held.contains(&value.digest))
        };
        let for_one = |to| Value::encode(&relays.iter().filter(|value| lacks(to, value)).collect::<Vec<_>>());
        recipients.iter().map(|&to| (to, for_one(to))).collect()
    }

    /// Takes a member's move in this round. Only a faulty member's is an error, and the first flaw
    /// ends the work on it.
    pub fn hear(&mut self, from: MemberId, bytes: &[u8]) -> Result<()> {
        let (mut reader, most) = (Reader::new("broadcast", bytes), VALUES_PER_SENDER * self.values.len());
        if self.round == HOLDINGS {
            self.holdings.insert(from, reader.list(most, |r| Ok(*r.array()?))?.into_iter().collect());
        } else {
            for _ in 0..reader.count(most)? {
                self.hear_value(&mut reader)?;
            }
        }
        reader.finish()
    }

    fn hear_value(&mut self, reader: &mut Reader<'_>) -> Result<()> {
        let (body, length) = (reader.bytes(usize::MAX)?, self.round.max(1));
        let chain = reader.list(length, |r| Ok((r.member()?, *r.array()?)))?;
        let signers: BTreeSet<_> = chain.iter().map(|(signer, _)| signer).collect();
        let sender = chain.first().filter(|_| signers.len() == length).map(|(sender, _)| *sender);
        let Some((sender, known)) = sender.and_then(|sender| Some((sender, self.values.get(&sender)?)))
        else {
            return Err(reader.invalid("a value has no sender, or too few distinct signers for its round"));
        };
        if self.limits.get(&sender).is_none_or(|&limit| body.len() > limit) {
            return Err(reader.invalid("a value is longer than its sender's may be"));
        }
        if known.len() == VALUES_PER_SENDER || known.iter().any(|value| *value.body == *body) {
            return Ok(());
        }
        let value = Value { chain, ..Value::new(&self.parties.roster, self.step, sender, body) };
        let statement = value.statement();
        if !value.chain.iter().all(|(signer, signature)| self.parties.signed(*signer, &statement, signature))
        {
            return Err(reader.invalid("a signature does not hold"));
        }
        self.accept(sender, value);
        Ok(())
    }

    /// Ends the round. Gives whether it was the last.
    pub fn end_round(&mut self) -> bool {
        self.round += 1;
        self.round == Self::rounds(self.parties.faults)
    }

    /// Whether an honest member lacked this member's own value after the first round.
    pub fn was_late(&self) -> bool {
        let own = self.values.get(&self.parties.me).and_then(|values| values.first());
        own.is_some_and(|own| {
            self.holdings.values().filter(|held| !held.contains(&own.digest)).count() > self.parties.faults
        })
    }

    pub fn verdicts(self) -> Verdicts {
        let verdict = |mut values: Vec<Value>| match values.pop() {
            None => Err(Reason::Silent(self.step)),
            Some(_) if !values.is_empty() => Err(Reason::Equivocated(self.step)),
            Some(value) => Ok(value.body),
        };
        self.values.into_iter().map(|(sender, values)| (sender, verdict(values))).collect()
    }
}
