//! Writes a release's files, from a real set-up and a real handover.

use std::fs;
use std::path::Path;
use std::time::Duration;

use quorate::setup::{
    self, Consent, Draft, Identity, Local, Policy, Previous, Roster, RosterMember, Session, UnixTime,
};
use quorate::storage::NewDirectory;
use quorate::testing::Dealer;
use quorate::{
    Approvals, Backend, Coin, Decrypt, Forensics, KeySpec, Member, MemberId, Protocol, Purpose, Quorum,
    Scheme, Sign,
};

use crate::samples::{Sample, batch, collect, single};

/// A session refuses a start that is long past.
pub const START: Duration = Duration::from_secs(221_845_392_000);

pub fn identity(id: u16) -> Identity {
    Identity::from_seed(&[id as u8; 32])
}

pub fn draft(ids: &[u16], keys: impl IntoIterator<Item = KeySpec>) -> Draft {
    let (start, round) = (UnixTime::new(START).unwrap(), Duration::from_secs(2));
    let mut draft = Draft::new("golden", 1, start, round, Policy::Software);
    let member = |&id: &u16| RosterMember::new(MemberId::new(id).unwrap(), identity(id).public_key());
    (draft.members, draft.keys) = (ids.iter().map(member).collect(), keys.into_iter().collect());
    draft
}

/// Every scheme, and each other setting once.
fn keys() -> impl Iterator<Item = KeySpec> {
    let key = |scheme: Scheme, suffix| {
        let mut key = KeySpec::new(format!("{scheme}{suffix}"), scheme, Quorum::new(2).unwrap());
        key.protocol = scheme.row().takes_protocol().then_some(Protocol::Djnpo);
        key
    };
    let mut others = [
        key(Scheme::SplitEncryption, ".combinatorial"),
        key(Scheme::CommonCoin, ".mac"),
        key(Scheme::CommonSignatureSecp256k1, ".digests"),
    ];
    (others[0].forensics, others[1].approvals, others[2].digests) =
        (Forensics::Combinatorial, Approvals::Mac, true);
    Scheme::ALL.iter().map(move |&scheme| key(scheme, "")).chain(others)
}

/// Member 300 is to join, but stays silent, and so is left out of the new committee.
pub fn hand_over(old: &[Member]) -> Local {
    let committee = old[0].committee();
    let mut draft = draft(&[1, 2, 7, 300], committee.keys().cloned());
    (draft.previous, draft.absent) = (Some(committee.fingerprint()), 1);
    let roster = Roster::new(draft).unwrap();
    let sessions = old.iter().map(|member| {
        let (identity, previous) = (identity(member.id().get()), Previous::Member(member.clone()));
        Session::handover(&roster, &identity, &Backend::software(), previous, Consent::default()).unwrap()
    });
    setup::run_local(sessions.collect()).unwrap()
}

/// The roster as the `quorate` command reads it.
fn spell(roster: &Roster) -> String {
    let mut text = String::from(
        "name = \"golden\"\nfaults = 1\nstart = 9000-01-01T00:00:00Z\nround = \"2s\"\n\n[attestation]\nkind = \"software\"\n",
    );
    for RosterMember { id, operator, .. } in roster.members() {
        let operator = hex::encode(operator);
        text += &format!(
            "\n[[member]]\nid = {id}\naddress = \"node-{id}.example:7001\"\noperator = \"{operator}\"\n"
        );
    }
    for KeySpec { name, scheme, quorum, approvals, forensics, digests, protocol, .. } in roster.keys() {
        text += &format!("\n[[key]]\nname = \"{name}\"\nscheme = \"{scheme}\"\nquorum = {quorum}\n");
        text += &format!("approvals = \"{approvals}\"\nforensics = \"{forensics}\"\ndigests = {digests}\n");
        text.extend(protocol.map(|protocol| format!("protocol = \"{protocol}\"\n")));
    }
    text
}

pub fn record(folder: &Path) {
    let roster = Roster::new(draft(&[1, 2, 7], keys())).unwrap();
    let sessions = [1, 2, 7].map(|id| Session::setup(&roster, &identity(id), &Backend::software()).unwrap());
    let first = setup::run_local(sessions.into()).unwrap();
    let second = hand_over(&first.open(&Backend::software()).unwrap());
    NewDirectory::new(folder.join("epoch-1")).unwrap().write_local(&first).unwrap();
    NewDirectory::new(folder.join("epoch-2")).unwrap().write_local(&second).unwrap();

    fs::write(folder.join("roster.toml"), spell(&roster)).unwrap();

    let sealed = second.members.iter().map(|member| &*member.sealed);
    let dealer = Dealer::from_sealed(second.committee.clone(), sealed).unwrap();
    for spec in second.committee.keys() {
        let folder = folder.join("keys").join(&spec.name);
        match spec.scheme.purpose() {
            _ if spec.scheme.is_interactive() => crate::jobs::record(&dealer, spec, &folder),
            Purpose::Sign => record_key::<Sign>(&dealer, spec, &folder),
            Purpose::Decrypt => record_key::<Decrypt>(&dealer, spec, &folder),
            _ => record_key::<Coin>(&dealer, spec, &folder),
        }
    }
}

fn record_key<O: Sample>(dealer: &Dealer, spec: &KeySpec, folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    let write = |file: &str, bytes: &[u8]| fs::write(folder.join(file), bytes).unwrap();
    let ids: Vec<_> = dealer.committee().members().collect();
    let key = |id| dealer.member(id).unwrap().key::<O>(&spec.name).unwrap();
    let first = key(ids[0]);
    let input = O::make(first.public());
    write("public-key", &first.public().to_bytes());
    write("input", &input);

    // Member 1's enclave is broken, wherever that leaves evidence.
    let broken = dealer.broken_member(ids[0]).unwrap().key::<O>(&spec.name).unwrap();
    let mut shares =
        Vec::from_iter(spec.scheme.has_forensics().then(|| single(&broken, &input).share().unwrap()));
    for &id in &ids[1..] {
        let share = single(&key(id), &input).share().unwrap();
        write(&format!("{id}.share"), &share.to_bytes());
        write(&format!("{id}.batch-share"), &batch(&key(id), &input).share().unwrap().to_bytes());
        shares.push(share);
    }
    let done = collect(&single(&first, &input), &shares);
    write("result", O::result(&done.output));
    O::extras(&done.output).into_iter().for_each(|(file, bytes)| write(file, &bytes));
    done.bad_shares.into_iter().for_each(|bad| write("evidence", &bad.evidence.unwrap().to_bytes()));
}
