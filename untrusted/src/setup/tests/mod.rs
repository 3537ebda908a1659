//! Attacks on set-up and handover: by a host on its enclave's byte interface, and by faulty members
//! in a simulated network or chain. They live in the crate because they forge its private messages.

mod adversary;
mod byte_choices;
mod byte_handover;
mod byte_setup;
mod byte_weights;
mod chain;
mod entries;
mod false_past;
mod faults;
mod first_image;
mod hosts;
mod judging;
mod lockstep;
mod logged;
mod messages;
mod model;
mod network;
mod pinned;
mod relaying;
mod rogue;
mod simulated;
mod small_order;
mod succeed;
mod zero_share;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use quorate_common::internal::calls as call;
use quorate_common::internal::committee::most_absent;
use quorate_common::internal::math::group::{Ristretto, Scalar};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::Plan;
use quorate_common::{
    Approvals, Coin, Committee, EnclaveKind, KeySpec, MemberId, Progress, Purpose, Quorum, Refusal, Scheme,
    Sign, Toss,
};
use quorate_trusted::testing::Secrets;
use quorate_trusted::{Enclave, Platform};
use zeroize::Zeroizing;

use super::steps::{NewEnclave, Steps};
use super::{Draft, Identity, Policy, Roster, RosterMember, Session, UnixTime};
use crate::Member;
use crate::backend::{Instance, Software};
use crate::member::Opened;

const START: Duration = Duration::from_secs(1_800_000_000);
const ROUND: Duration = Duration::from_secs(1);

const FOUR: &[u16] = &[1, 2, 3, 4];
const FIVE: &[u16] = &[1, 2, 5, 9, 700];
/// The smallest committee in which two members may be absent.
const SEVEN: &[u16] = &[1, 2, 3, 4, 5, 9, 700];

fn time(since_1970: Duration) -> UnixTime {
    UnixTime::new(since_1970).unwrap()
}

fn id(id: u16) -> MemberId {
    MemberId::new(id).unwrap()
}

fn stream(label: &str, seed: u64) -> Stream {
    Transcript::new("test").bytes(label.as_bytes()).number(seed).stream()
}

fn identity(member: MemberId) -> Identity {
    Identity::from_seed(&stream("operator", member.get().into()).array())
}

fn key(name: &str, scheme: Scheme, quorum: u16) -> KeySpec {
    KeySpec::new(name, scheme, Quorum::new(quorum).unwrap())
}

/// A key on each curve, and a common key that has no public key and uses the MAC root.
fn keys(quorum: u16) -> Vec<KeySpec> {
    let mut common = key("common", Scheme::CommonCoin, quorum);
    common.approvals = Approvals::Mac;
    vec![key("coin", Scheme::StandardCoin, quorum), common, key("votes", Scheme::SplitSignature, quorum)]
}

fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("QUORATE_SEEDS").map_or(default, |seeds| seeds.parse().unwrap())
}

/// The keys without the BLS one, for tests of many runs.
fn cheap_keys(quorum: u16) -> Vec<KeySpec> {
    keys(quorum)[..2].into()
}

/// The same and a new shared key, last by name, so that a handover's fresh deals hold shares too.
fn with_a_new_key(quorum: u16) -> Vec<KeySpec> {
    [cheap_keys(quorum), vec![key("new", Scheme::StandardCoin, quorum)]].concat()
}

fn secrets(sealed: &[u8]) -> Secrets {
    Secrets::unseal(&Software, sealed).unwrap()
}

/// Checks that nothing which is sealed in any of `sealed` shows in any of `messages`.
fn assert_no_secret_in<'a>(
    messages: impl Iterator<Item = &'a Arc<[u8]>>,
    sealed: impl Iterator<Item = &'a [u8]>,
) {
    let all = sealed.map(secrets).flat_map(|own| own.keys.into_iter().chain([own.validity, own.mac]));
    let (all, messages): (BTreeSet<[u8; 32]>, BTreeSet<_>) =
        (all.map(|secret| *secret).collect(), messages.collect());
    let beginnings = all.iter().fold(vec![false; 1 << 16], |mut found, &[a, b, ..]| {
        found[usize::from(u16::from_le_bytes([a, b]))] = true;
        found
    });
    for message in messages {
        for place in 0..message.len().saturating_sub(31) {
            if beginnings[message[place] as usize | (message[place + 1] as usize) << 8] {
                assert!(
                    !all.contains(message[place..].first_chunk().unwrap()),
                    "a secret travels in the clear"
                );
            }
        }
    }
}

/// A draft that lets as many members be absent as is safe.
fn draft(ids: &[u16], faults: u16, keys: Vec<KeySpec>) -> Draft {
    let mut draft = Draft::new("test", faults, time(START), ROUND, Policy::Software);
    draft.absent = most_absent(ids.len() as u16, faults);
    draft.members =
        ids.iter().map(|&member| RosterMember::new(id(member), identity(id(member)).public_key())).collect();
    draft.keys = keys;
    draft
}

/// The same for members with these ids and weights.
fn weighted(members: &[(u16, u16)], faults: u16, keys: Vec<KeySpec>) -> Draft {
    let (ids, weights): (Vec<_>, Vec<_>) = members.iter().copied().unzip();
    let mut draft = draft(&ids, faults, keys);
    draft.members.iter_mut().zip(&weights).for_each(|(member, &weight)| member.weight = weight);
    draft.absent = most_absent(weights.iter().sum(), faults);
    draft
}

/// Members 1 to 4, of whom one may be faulty.
fn four() -> Draft {
    draft(FOUR, 1, cheap_keys(2))
}

/// Old members 1 to 3 stay, 4 leaves, and 5 joins.
fn next_epoch() -> Draft {
    let mut draft = draft(&[1, 2, 3, 5], 1, cheap_keys(2));
    draft.leaving = vec![id(4)];
    draft
}

/// Ids and weights with `n = 10`. With `t = 3`, the heaviest may be absent.
const UNEQUAL: &[(u16, u16)] = &[(1, 1), (2, 3), (4, 2), (9, 1), (20, 2), (700, 1)];

/// A handover from those with `t = 3`. Member 700 leaves, 5 joins, and two others change their weights.
fn reweighed(keys: Vec<KeySpec>) -> Draft {
    let mut draft = weighted(&[(1, 2), (2, 2), (4, 2), (5, 3), (9, 1), (20, 2)], 4, keys);
    draft.leaving = vec![id(700)];
    draft
}

/// The software platform, with randomness from a seed, and claiming to be of any kind.
struct Seeded(EnclaveKind, Mutex<Stream>);

impl Seeded {
    fn start(kind: EnclaveKind, seed: u64) -> Arc<dyn Instance> {
        Arc::new(Enclave::new(Self(kind, Mutex::new(stream("enclave", seed)))))
    }

    /// The deal key that the enclave makes in its first call, as whoever breaks it would find it.
    fn deal_key(seed: u64) -> (Scalar, Ristretto) {
        let first = stream("enclave", seed).array::<32>();
        let mut rng = Transcript::new("set-up randomness").bytes(first.as_ref()).stream();
        let _validity = rng.array::<32>();
        let secret = rng.scalar();
        (secret, Ristretto::mul_base(&secret))
    }
}

impl Platform for Seeded {
    fn kind(&self) -> EnclaveKind {
        self.0
    }

    fn random(&self, out: &mut [u8]) -> Result<(), Refusal> {
        self.1.lock().unwrap().fill(out);
        Ok(())
    }

    fn seal(&self, secret: &[u8]) -> Result<Vec<u8>, Refusal> {
        Software.seal(secret)
    }

    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Refusal> {
        Software.unseal(sealed)
    }

    fn attest(&self, target: &[u8], binding: &[u8; 64]) -> Result<Vec<u8>, Refusal> {
        Software.attest(target, binding)
    }
}

fn plan(draft: &Draft, old: Option<&Committee>) -> Plan {
    Plan::new(Roster::new(draft.clone()).unwrap(), old.map(|old| old.body().clone())).unwrap()
}

/// A session that skips the checks of the clock and of earlier runs.
fn session(plan: Plan, member: MemberId, enclave: Arc<dyn Instance>, old: Option<Member>) -> Session {
    Session::new(Steps::new(plan, &identity(member), || Ok(NewEnclave(enclave)), old).unwrap()).unwrap()
}

fn open(enclave: Arc<dyn Instance>, committee: &Committee, sealed: &[u8]) -> Member {
    let mut request = call::start(call::OPEN, 0);
    let reply = enclave.call(request.bytes(sealed).raw(&committee.to_bytes()).as_bytes()).unwrap();
    let member = call::payload(&reply).unwrap().member().unwrap();
    Member::new(committee.clone(), Arc::new(Opened(member, enclave)))
}

/// Each key's result for a fixed input. Every member's share must verify, and every member must
/// reach that result, each from a quorum that starts at its own share.
fn results(members: &[Member]) -> Vec<Vec<u8>> {
    macro_rules! agreed {
        ($operation:ty, $name:expr, $input:expr) => {{
            let request = |member: &Member| member.key::<$operation>($name).unwrap().request($input).unwrap();
            let shares: Vec<_> = members.iter().map(|member| request(member).share().unwrap()).collect();
            let outputs = members.iter().zip(&shares).enumerate().map(|(first, (member, own))| {
                let verified = request(&members[0]).verify(own);
                assert!(matches!(verified, Ok(_) | Err(crate::Error::Unsupported { .. })), "{verified:?}");
                let mut collector = request(member).collector();
                let mut quorum = shares.iter().cycle().skip(first).take(shares.len());
                let done = quorum.find_map(|share| match collector.add(share.clone()).unwrap() {
                    Progress::Done(done) => Some(done.output),
                    _ => None,
                });
                done.expect("the members are no quorum").as_bytes().to_vec()
            });
            let mut outputs: Vec<_> = outputs.collect();
            outputs.dedup();
            assert_eq!(outputs.len(), 1, "members disagree on key {}", $name);
            outputs.remove(0)
        }};
    }
    let result = |spec: &KeySpec| match spec.scheme.purpose() {
        Purpose::Coin => agreed!(Coin, &spec.name, Toss::new(b"label", 7)),
        _ => agreed!(Sign, &spec.name, b"message"),
    };
    members[0].committee().keys().map(result).collect()
}
