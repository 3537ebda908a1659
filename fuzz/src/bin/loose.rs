//! Loose keys: the service's bodies, a deal, a parcel, a key's file, and a generation in which one holder sends anything.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../../cli/src/serve/session/mod.rs"]
mod session;

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use quorate::loose::{Keyring, Recipient, Step, Terms, deal};
use quorate::storage::NewDirectory;
use quorate::{Backend, KeySpec, Member, Quorum, Scheme};
use quorate_fuzz::{Tape, sow};
use session::loose::{Add, Export, Generate};
use tempfile::TempDir;

const SECRET: [u8; 32] = [7; 32];

static MEMBERS: LazyLock<(TempDir, Vec<Member>)> = LazyLock::new(|| {
    let key = KeySpec::new("coin", Scheme::StandardCoin, Quorum::new(2).unwrap());
    let (made, root) =
        (quorate::setup::local(3, 1, &[key], &Backend::software()).unwrap(), TempDir::new().unwrap());
    NewDirectory::new(root.path()).unwrap().write_local(&made).unwrap();
    let members = ["1", "2", "3"].map(|id| Member::open(root.path().join(id), &Backend::software()).unwrap());
    (root, members.into())
});

fn bodies(tape: &mut Tape<'_>, members: &[Member]) {
    let generate = br#"{"label":"07","scheme":"standard-signature-p256","quorum":2,"holders":[1,2,3],"protocol":"dkls"}"#;
    if let Ok(terms) =
        Generate::read(&tape.edit(generate)).and_then(|(ask, _)| ask.terms(members[0].committee()))
    {
        let _ = Keyring::of(&members[0]).unwrap().generate(&terms, b"");
    }
    let id = "07".repeat(32);
    let _ =
        Add::read(&tape.edit(format!(r#"{{"keys":["{id}","{id}"]}}"#).as_bytes())).map(|(ask, _)| ask.ids());
    let _ = Export::read(&tape.edit(format!(r#"{{"recipient":"{id}"}}"#).as_bytes()))
        .map(|(ask, _)| ask.recipient());
}

/// Whatever is accepted along the way, the key that comes out is the one that went in.
fn import_and_export(tape: &mut Tape<'_>, members: &[Member], rings: &[Keyring], terms: &Terms) {
    let offers =
        members.iter().zip(rings).map(|(member, ring)| (member.id(), ring.offer().unwrap())).collect();
    let (record, bytes) = deal(members[0].committee(), terms, &SECRET, &offers).unwrap();
    if rings[0].import(&tape.edit(&bytes)).is_err() {
        return;
    }
    rings[1].import(&bytes).unwrap();
    let path = MEMBERS.0.path().join(format!("2/loose/{}.sealed", record.id()));
    let file = std::fs::read(&path).unwrap();
    let kind = quorate::EnclaveKind::Software;
    let edited = tape.edit(quorate_edl::envelope::open(kind, &file).unwrap());
    std::fs::write(&path, quorate_edl::envelope::wrap(kind, &edited)).unwrap();

    let recipient = Recipient::from_seed(&[1; 32]);
    let keys = rings.iter().filter_map(|ring| ring.key(record.id()).ok());
    let parcels = Vec::from_iter(keys.map(|key| tape.edit(&key.export(&recipient.public()).unwrap())));
    assert!(recipient.open(record.id(), &parcels).ok().is_none_or(|secret| *secret == SECRET));
}

/// A key that anyone reports is on every holder's disk.
fn generation(tape: &mut Tape<'_>, members: &[Member], rings: &[Keyring], terms: &Terms) {
    let mut makings = Vec::from_iter(rings.iter().map(|ring| ring.generate(terms, b"").unwrap()));
    for place in (0..3).cycle().take(90) {
        match makings[place].poll() {
            Ok(Some(Step::Send { to, bytes })) => {
                let bytes = if place == 2 { tape.edit(&bytes) } else { bytes.to_vec() };
                let _ = makings[usize::from(to.get()) - 1].receive(members[place].id(), &bytes);
            }
            Ok(Some(Step::Done(record))) => assert!(rings.iter().all(|ring| ring.key(record.id()).is_ok())),
            _ => {}
        }
    }
}

fuzz_target!(init: sow((0..3).map(|part| vec![part])), |data: &[u8]| {
    let (mut tape, members) = (Tape(data), &MEMBERS.1);
    let rings = Vec::from_iter(members.iter().map(|member| Keyring::of(member).unwrap()));
    let mut terms = Terms::new(Scheme::StandardSignatureSecp256k1, Quorum::new(2).unwrap(), members.iter().map(Member::id));
    terms.exportable = true;
    match tape.below(3) {
        0 => bodies(&mut tape, members),
        1 => import_and_export(&mut tape, members, &rings, &terms),
        _ => generation(&mut tape, members, &rings, &terms),
    }
    rings.iter().for_each(|ring| ring.ids().unwrap().into_iter().for_each(|id| assert!(ring.delete(id).unwrap())));
});
