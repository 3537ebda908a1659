//! The calls that honest hosts make, recorded from enclaves that answer the same way every time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use quorate::setup::{Draft, Log, Policy, Roster, RosterMember, UnixTime};
use quorate::{Committee, EnclaveKind, KeySpec, MemberId, Quorum, Refusal, Scheme};
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::calls as call;
use quorate_common::internal::calls::setup::{
    Activate, Begin, BeginReply, CheckDeal, DealReply, Extracted, FinishReply, FixReply, Letters, Receive,
    Release, SetupCall, TransferKind,
};
use quorate_common::internal::committee::Body;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::setup::{Dealers, Plan, Role};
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

    fn ask(&mut self, call: &SetupCall<'_>) -> Vec<u8> {
        self.send(call.to_bytes())
    }

    pub fn open(&mut self, sealed: &[u8], committee: &Committee) {
        let committee = committee.to_bytes();
        self.send(call::Call::Open(call::Open { sealed, committee: &committee }).to_bytes());
    }
}

fn read<'a, T: Codec<'a>>(reply: &'a [u8]) -> T {
    T::from_bytes("reply", reply).unwrap()
}

pub fn ids() -> [MemberId; 3] {
    [1, 2, 3].map(|id| MemberId::new(id).unwrap())
}

pub fn operator(id: MemberId) -> SigningKey {
    SigningKey::from_seed(&[id.get() as u8; 32])
}

fn signatures(statement: &[u8]) -> Vec<(MemberId, [u8; 64])> {
    ids().map(|id| (id, operator(id).sign(statement))).into()
}

/// Three members, with a key on each curve and a common one. A handover runs over a log.
pub fn roster(previous: Option<&Committee>) -> Roster {
    let second = Duration::from_secs(1);
    let mut draft = Draft::new("fuzz", 1, UnixTime::new(second).unwrap(), second, Policy::Software);
    draft.previous = previous.map(Committee::fingerprint);
    draft.log = previous.map(|_| Log::new("chain", 2, 30));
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
        let (roster, old) = (roster.as_slice().into(), plan.old.clone());
        let reply = host.ask(&SetupCall::Begin(Begin {
            member: id,
            roster,
            old,
            target: Vec::new().into(),
            seed: None,
        }));
        keys.insert(id, read::<BeginReply<'_>>(&reply).keys);
    }
    let table = plan.table(keys).unwrap();

    let mut deals = Vec::new();
    for (host, id) in hosts.iter_mut().zip(ids()) {
        deals.push((
            Role::Fresh,
            TransferKind::Contribution,
            id,
            host.ask(&SetupCall::Deal(table.enclaves.clone())),
        ));
    }
    for (host, id) in old.into_iter().flat_map(|old| &mut old.hosts).zip(ids()) {
        let (order, signatures) =
            (plan.release_order(&table).unwrap(), signatures(&plan.authorization(&table)));
        deals.push((
            Role::Carried,
            TransferKind::Seeds,
            id,
            host.ask(&SetupCall::Release(Release { order, signatures })),
        ));
    }
    let all = BTreeSet::from(ids());
    let resharers = if previous.is_some() { all.clone() } else { BTreeSet::new() };
    let dealers =
        Dealers { members: all.clone(), dealers: all.clone(), resharers, contributors: all.clone() };
    let mut fixed = Vec::new();
    for (seat, host) in hosts.iter_mut().enumerate() {
        for &(role, kind, dealer, ref reply) in &deals {
            let DealReply { deal, mut letters } = read(reply);
            host.ask(&SetupCall::Check(CheckDeal { role, dealer, deal }));
            host.ask(&SetupCall::Receive(Receive {
                kind,
                from: dealer,
                letter: letters.0.swap_remove(seat),
            }));
        }
        fixed.push(host.ask(&SetupCall::Fix(dealers.clone())));
    }

    let outcome = dealers.outcome(&table, &read::<FixReply<'_>>(&fixed[0]).deals);
    let mut forwarded = Vec::new();
    for host in &mut hosts {
        for (from, reply) in ids().into_iter().zip(&fixed) {
            host.ask(&SetupCall::Extracted(Extracted { from, keys: read::<FixReply<'_>>(reply).keys }));
        }
        forwarded = host
            .ask(&SetupCall::Activate(Activate { signatures: signatures(&outcome), lacking: all.clone() }));
    }
    let (mut sealed, mut committee) = (Vec::new(), None);
    for (host, letter) in hosts.iter_mut().zip(read::<Letters<'_>>(&forwarded).0) {
        host.ask(&SetupCall::Receive(Receive { kind: TransferKind::Forwarded, from: ids()[2], letter }));
        let reply = host.ask(&SetupCall::Finish([]));
        let FinishReply { sealed: keys, body } = read(&reply);
        let endorsements = signatures(&Body::endorsement(&body.fingerprint()));
        host.open(&keys, committee.insert(Committee::new(body, endorsements).unwrap()));
        sealed.push(keys.into());
    }
    Generation { hosts, committee: committee.unwrap(), sealed }
}
