//! The calls that honest hosts make, recorded from enclaves that answer the same way every time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use quorate::setup::{Draft, Policy, Roster, RosterMember, UnixTime};
use quorate::{Committee, EnclaveKind, KeySpec, MemberId, Quorum, Refusal, Scheme};
use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::calls as call;
use quorate_common::internal::calls::setup as calls;
use quorate_common::internal::committee::Body;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::setup::{Dealers, EnclaveKeys, Plan, Table, write_signatures};
use quorate_trusted::{Enclave, Platform};
use zeroize::Zeroizing;

/// A platform whose randomness is a counter. Its sealing only masks, so that an edit to a sealed
/// file reaches the parser behind it, while a secret seen in a reply is still a leak.
pub struct Replayable(AtomicU64);

impl Replayable {
    pub fn new(run: u64) -> Self {
        Self(AtomicU64::new(run << 32))
    }
}

impl Platform for Replayable {
    fn kind(&self) -> EnclaveKind {
        EnclaveKind::Software
    }

    fn random(&self, out: &mut [u8]) -> Result<(), Refusal> {
        Transcript::new("fuzz").number(self.0.fetch_add(1, Ordering::Relaxed)).stream().fill(out);
        Ok(())
    }

    fn seal(&self, secret: &[u8]) -> Result<Vec<u8>, Refusal> {
        Ok(secret.iter().map(|byte| !byte).collect())
    }

    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Refusal> {
        self.seal(sealed).map(Zeroizing::new)
    }

    fn attest(&self, _target: &[u8], binding: &[u8; 64]) -> Result<Vec<u8>, Refusal> {
        Ok(binding.into())
    }
}

/// An enclave, and every call that it has accepted.
pub struct Host {
    pub run: u64,
    pub calls: Vec<Vec<u8>>,
    enclave: Enclave<Replayable>,
}

impl Host {
    pub fn new(run: u64) -> Self {
        Self { run, calls: Vec::new(), enclave: Enclave::new(Replayable::new(run)) }
    }

    pub fn send(&mut self, request: Vec<u8>) -> Vec<u8> {
        let reply = self.enclave.call(&request);
        self.calls.push(request);
        call::payload(&reply).unwrap().rest().into()
    }

    fn ask(&mut self, name: u8, write: impl FnOnce(&mut Writer) -> &mut Writer) -> Vec<u8> {
        let mut request = call::start(name, 0);
        write(&mut request);
        self.send(request.finish())
    }

    pub fn open(&mut self, sealed: &[u8], committee: &Committee) {
        self.ask(call::OPEN, |out| out.bytes(sealed).raw(&committee.to_bytes()));
    }
}

/// The strings that lie back to back in a reply.
fn parts(reply: &[u8]) -> Vec<Vec<u8>> {
    let mut reader = Reader::new("reply", reply);
    std::iter::from_fn(|| reader.bytes(call::MAX_MESSAGE).ok().map(Vec::from)).collect()
}

fn ids() -> [MemberId; 3] {
    [1, 2, 3].map(|id| MemberId::new(id).unwrap())
}

fn operator(id: MemberId) -> SigningKey {
    SigningKey::from_seed(&[id.get() as u8; 32])
}

fn signatures(statement: &[u8]) -> Vec<(MemberId, [u8; 64])> {
    ids().map(|id| (id, operator(id).sign(statement))).into()
}

fn signed<'a>(out: &'a mut Writer, statement: &[u8]) -> &'a mut Writer {
    write_signatures(out, &signatures(statement));
    out
}

/// Three members, with a key on each curve and a common one.
pub fn roster(previous: Option<&Committee>) -> Roster {
    let second = Duration::from_secs(1);
    let mut draft = Draft::new("fuzz", 1, UnixTime::new(second).unwrap(), second, Policy::Software);
    draft.previous = previous.map(Committee::fingerprint);
    draft.members = ids().map(|id| RosterMember::new(id, operator(id).public())).into();
    draft.keys = [Scheme::SplitEncryption, Scheme::SplitSignature, Scheme::CommonCoin]
        .map(|scheme| KeySpec::new(scheme.name(), scheme, Quorum::new(2).unwrap()))
        .into();
    Roster::new(draft).unwrap()
}

/// One epoch's enclaves, opened with the keys that they made.
pub struct Generation {
    pub hosts: Vec<Host>,
    pub committee: Committee,
    pub sealed: Vec<Vec<u8>>,
}

/// Runs set-up, or a handover from `old`.
pub fn generate(old: Option<&mut Generation>) -> Generation {
    let previous = old.as_ref().map(|old| old.committee.clone());
    let plan = Plan::new(roster(previous.as_ref()), previous.as_ref().map(|old| old.body().clone())).unwrap();
    let roster = plan.roster.to_bytes();
    let mut hosts: Vec<Host> =
        (1..=3).map(|seat| Host::new(10 * plan.epoch().unwrap().get() + seat)).collect();

    let mut keys = BTreeMap::new();
    for (host, id) in hosts.iter_mut().zip(ids()) {
        let reply = host.ask(calls::BEGIN, |out| {
            out.member(id).bytes(&roster).u8(plan.old.is_some().into());
            plan.old.iter().for_each(|old| old.write(out));
            out.bytes(b"")
        });
        keys.insert(id, EnclaveKeys::read(&mut Reader::new("reply", &reply)).unwrap());
    }
    let table = Table::new(&plan, keys).unwrap();
    let mut listed = Writer::default();
    table.write(&mut listed);

    // Each is a role, a dealer, and its deal followed by a letter to each member.
    let mut deals = Vec::new();
    for (host, id) in hosts.iter_mut().zip(ids()) {
        deals.push((0, id, parts(&host.ask(calls::DEAL, |out| out.raw(listed.as_bytes())))));
    }
    for (host, id) in old.into_iter().flat_map(|old| &mut old.hosts).zip(ids()) {
        let statement = table.authorization(&plan);
        let reply =
            host.ask(calls::RELEASE, |out| signed(out.bytes(&roster).raw(listed.as_bytes()), &statement));
        deals.push((1, id, parts(&reply)));
    }
    let all = BTreeSet::from(ids());
    let resharers = if previous.is_some() { all.clone() } else { BTreeSet::new() };
    let dealers = Dealers { members: all.clone(), resharers, contributors: all };
    let mut fixed = Vec::new();
    for (seat, host) in hosts.iter_mut().enumerate() {
        for (role, dealer, parts) in &deals {
            host.ask(calls::CHECK, |out| {
                out.u8(*role).member(*dealer).bytes(&parts[0]).bytes(&parts[1 + seat])
            });
        }
        fixed.push(host.ask(calls::FIX, |out| {
            dealers.write(out);
            out
        }));
    }

    let outcome = dealers.outcome(&table, fixed[0].first_chunk().unwrap());
    let mut openings = Vec::new();
    for host in &mut hosts {
        for (id, reply) in ids().into_iter().zip(&fixed) {
            host.ask(calls::EXTRACTED, |out| out.member(id).raw(&reply[32..]));
        }
        openings.push(parts(&host.ask(calls::ACTIVATE, |out| signed(out, &outcome))));
    }
    let (mut sealed, mut committee) = (Vec::new(), None);
    for (seat, host) in hosts.iter_mut().enumerate() {
        for (id, letters) in ids().into_iter().zip(&openings) {
            host.ask(calls::OPENED, |out| out.member(id).bytes(&letters[seat]));
        }
        let reply = host.ask(calls::FINISH, |out| out);
        let mut reader = Reader::new("reply", &reply);
        sealed.push(reader.bytes(call::MAX_MESSAGE).unwrap().to_vec());
        let body = Body::read(&mut reader).unwrap();
        let endorsements = signatures(&Body::endorsement(&body.fingerprint()));
        host.open(&sealed[seat], committee.insert(Committee::new(body, endorsements).unwrap()));
    }
    Generation { hosts, committee: committee.unwrap(), sealed }
}
