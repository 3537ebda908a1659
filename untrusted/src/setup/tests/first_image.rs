//! Keys leave an SGX image only by a handover, so today's hosts must speak to the first release's.
//!
//! Its enclaves are played back from the golden files: any call but a recorded one fails the test.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::setup::Plan;
use quorate_common::{Committee, EnclaveKind, Forensics, Result, Scheme};

use super::{ROUND, START, Seeded, id, key, open, results, time};
use crate::Member;
use crate::backend::Instance;
use crate::setup::{Draft, HandoverError, Log, Policy, Roster, SetupError, changes, run_local};

fn golden(file: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/0.1.0/image").join(file)).unwrap()
}

/// An enclave of the first release, as the reply that it gave to each call.
struct Playback(BTreeMap<Vec<u8>, Vec<u8>>);

impl Instance for Playback {
    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let reply = self.0.get(request);
        Ok(reply.unwrap_or_else(|| panic!("the first image was never sent this call {}", request[0])).clone())
    }

    fn attestation_target(&self) -> Result<Vec<u8>> {
        panic!("an old enclave is not attested");
    }

    fn quote(&self, _: Vec<u8>) -> Result<Vec<u8>> {
        panic!("an old enclave is not attested");
    }
}

/// A new enclave whose evidence is a simulator's report.
struct Simulated(Arc<dyn Instance>);

impl Instance for Simulated {
    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        self.0.call(request)
    }

    fn attestation_target(&self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn quote(&self, binding: Vec<u8>) -> Result<Vec<u8>> {
        const INIT_AND_MODE64BIT: u8 = 0b101;
        let mut report = [0; 432];
        report[48] = INIT_AND_MODE64BIT;
        report[320..384].copy_from_slice(&binding);
        Ok([&[EnclaveKind::Simulation.code()], &report[..]].concat())
    }
}

fn old_members() -> Vec<Member> {
    let committee = Committee::from_json(&golden("committee.json")).unwrap();
    let member = |member| {
        let bytes = golden(&format!("{member}.calls"));
        let pair = |r: &mut Reader<'_>| Ok((r.bytes(usize::MAX)?.into(), r.bytes(usize::MAX)?.into()));
        let calls = Reader::new("calls", &bytes).list(usize::MAX, pair).unwrap();
        open(
            Arc::new(Playback(calls.into_iter().collect())),
            &committee,
            &golden(&format!("{member}.sealed")),
        )
    };
    committee.members().map(member).collect()
}

/// Each key's result, by name.
fn named_results(members: &[Member]) -> BTreeMap<String, String> {
    let names = members[0].committee().keys().map(|key| key.name.clone());
    names.zip(results(members).iter().map(hex::encode)).collect()
}

#[test]
fn the_first_image_opens_its_keys_and_hands_them_over_to_this_release() {
    let (old, roster) = (old_members(), Roster::from_bytes(&golden("next.roster")).unwrap());
    let session = |member: u16| {
        let plan = Plan::new(roster.clone(), Some(old[0].committee().body().clone())).unwrap();
        // These seeds give the enclave keys that the recorded resharings are encrypted to.
        let enclave = Simulated(Seeded::start(EnclaveKind::Simulation, 10 + u64::from(member)));
        super::session(plan, id(member), Arc::new(enclave), old.get(usize::from(member) - 1).cloned())
    };
    let made = run_local([1, 2, 3, 4, 9].map(session).into()).unwrap();
    let reopen = |sealed: &[u8]| open(Seeded::start(EnclaveKind::Simulation, 0), &made.committee, sealed);
    let after = named_results(&made.members.iter().map(|member| reopen(&member.sealed)).collect::<Vec<_>>());

    let recorded = String::from_utf8(golden("results")).unwrap();
    let before: BTreeMap<_, _> = recorded.lines().filter_map(|line| line.split_once(' ')).collect();
    let kept = after.iter().filter(|(name, result)| before.get(name.as_str()) == Some(&result.as_str()));
    assert_eq!(
        kept.map(|(name, _)| name).collect::<Vec<_>>(),
        ["coin", "common", "paper", "votes", "wallet"]
    );
}

#[test]
fn the_first_image_still_makes_the_shares_that_it_made() {
    let old = old_members();
    let share = |member: &Member| {
        member.key::<crate::Sign>("wallet").unwrap().request(b"message").unwrap().share().unwrap()
    };
    let mut collector = old[0].key::<crate::Sign>("wallet").unwrap().request(b"message").unwrap().collector();
    let progress = old[..3].iter().map(|member| collector.add(share(member)).unwrap()).last();
    let Some(crate::Progress::Done(done)) = progress else { panic!("three are a quorum") };
    assert!(String::from_utf8(golden("results")).unwrap().contains(&hex::encode(done.output.as_bytes())));
}

#[test]
fn a_roster_that_the_first_image_cannot_read_is_refused_beforehand() {
    let old = Committee::from_json(&golden("committee.json")).unwrap();
    let refusal = |change: fn(&mut Draft)| {
        let mut draft = Draft::handover(&old, time(START), ROUND, Policy::simulation(Vec::new()));
        change(&mut draft);
        changes(&old, &Roster::new(draft).unwrap()).err()
    };
    let unknown = |field| Some(SetupError::Handover(HandoverError::FirstImage(field)));
    assert_eq!(refusal(|_| ()), None);
    assert_eq!(refusal(|draft| draft.exposed.push("wallet".into())), unknown("`exposed`"));
    assert_eq!(refusal(|draft| draft.log = Some(Log::new("chain", 5, 50))), unknown("a run over a log"));
    let prove = |draft: &mut Draft| draft.keys[3].forensics = Forensics::Proved;
    assert_eq!(refusal(prove), unknown("`forensics = \"proved\"`"));
    let later = |draft: &mut Draft| draft.keys.push(key("later", Scheme::SplitSignatureEd25519, 2));
    assert_eq!(refusal(later), unknown(Scheme::SplitSignatureEd25519.name()));
}
